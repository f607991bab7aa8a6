//! The main job of each crate.

use avro_serde::container::{Codec, Reader, WriterBuilder};
use avro_serde::{AvroSchema, Schema};
use avro_serde_registry::{blocking::Registry, fake::FakeRegistry};
use avro_serde_rpc::{Context, Failure};

include!(concat!(env!("OUT_DIR"), "/schemas.rs"));

use shop::{Order, PlaceRequest, ShopClient, ShopService};

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

fn main() -> Outcome {
    let (order, schema) = (Order::new(7), Schema::of::<Order>()?);
    assert_eq!(avro_serde::to_vec(&order, schema)?, b"\x0e\x06WEB");
    println!("avro_serde_cli: ok");

    let file = write_and_read(&order, schema)?;
    println!("avro_serde, avro_serde_derive: ok");

    let mut batches = avro_serde_arrow::BatchReader::new(Reader::new(&file[..])?)?;
    let batch = batches.next().ok_or("no batch")??;
    assert_eq!((batch.num_rows(), batch.num_columns()), (1, 2));
    println!("avro_serde_arrow: ok");

    let idl = avro_serde_idl::read("schemas/shop.avdl")?;
    assert_eq!(
        idl.named_type("Order").ok_or("no Order")?.canonical_form(),
        schema.canonical_form()
    );
    println!("avro_serde_idl: ok");

    let server = FakeRegistry::start()?;
    let registry = Registry::new(server.url())?;
    registry.register("orders-value", schema)?;
    let message = registry.writer("orders-value", schema)?.encode(&order)?;
    assert_eq!(registry.reader().decode::<Order>(&message)?, order);
    println!("avro_serde_registry: ok");

    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    assert_eq!(runtime.block_on(place(order))?, 7);
    println!("avro_serde_rpc: ok");
    Ok(())
}

/// Writes a file, reads it into a later version of the type, and returns it.
fn write_and_read(order: &Order, schema: &Schema) -> Outcome<Vec<u8>> {
    #[derive(AvroSchema, serde::Deserialize, Debug, PartialEq)]
    #[avro(name = "Order", namespace = "shop")]
    struct Later {
        id: i64,
        #[avro(default = 1)]
        count: i32,
    }

    let mut writer = WriterBuilder::new(schema).codec(Codec::Zstandard).build(Vec::new())?;
    writer.append(order)?;
    let file = writer.finish()?;
    let read = Reader::new(&file[..])?.records().collect::<Result<Vec<Later>, _>>()?;
    assert_eq!(read, [Later { id: 7, count: 1 }]);
    Ok(file)
}

async fn place(order: Order) -> Outcome<i64> {
    struct Till;

    impl ShopService for Till {
        async fn place(&self, request: PlaceRequest, _: Context) -> Result<i64, Failure> {
            Ok(request.order.id)
        }
    }

    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
    let url = format!("http://{}/", listener.local_addr()?);
    tokio::spawn(Till.into_server()?.serve_http(listener));
    Ok(ShopClient::connect(&url).await?.place(&PlaceRequest::new(order)).await?)
}
