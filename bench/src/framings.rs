//! Container files, framed messages and JSON, all of orders.

use std::hint::black_box;
use std::io::Cursor;

use apache_avro::reader::datum::GenericDatumReader;
use apache_avro::types::Value as Theirs;
use avro_serde::Accessor;
use avro_serde::container::{Codec, Reader, WriterBuilder};
use avro_serde::json::{Format, ToJson};
use avro_serde::message::{self, Framing, SchemaId, SchemaStore};
use serde_avro_fast::object_container_file_encoding as fast;

use crate::entrants::{Workload, json};
use crate::harness::{APACHE, ARROW, FAST, FLOOR, OURS, Pass, Suite};
use crate::records::{self, COUNT, borrowed, owned};

pub fn run(suite: &mut Suite) {
    let orders = records::orders();
    let data = Workload::of(&orders);
    for codec in [Codec::Null, Codec::Snappy, Codec::Zstandard, Codec::Deflate] {
        let name = format!("read file, {codec}");
        if suite.wants(&name) {
            let file = write(&data, &orders, codec, Vec::new());
            suite.contest(&name, COUNT, borrowed_readers(&file, &orders));
        }
    }
    if suite.wants("read file, null, owned") {
        let file = write(&data, &orders, Codec::Null, Vec::new());
        suite.contest("read file, null, owned", COUNT, owned_readers(&file, &orders));
    }
    if suite.wants("read file, deflate, two threads") {
        parallel(suite, &data, &orders);
    }
    if suite.wants("read file, checkpoint at each record") {
        checkpoints(suite, &data, &orders);
    }
    for (name, copies) in [("resume small file", 1), ("resume large file", 20)] {
        if suite.wants(name) {
            resume(suite, name, &data, &vec![&orders[..]; copies].concat());
        }
    }
    for (name, path, lines) in [
        ("first item by accessor", "lines[0].cents", 1),
        ("every item by accessor", "lines[*].cents", usize::MAX),
    ] {
        if suite.wants(name) {
            accessor(suite, (name, path, lines), &data, &orders);
        }
    }
    if suite.wants("write file, null") {
        writers(suite, &data, &orders);
    }
    if suite.wants("decode order, Confluent") {
        confluent(suite, &data, &orders);
    }
    if suite.wants("order to JSON") {
        to_json(suite, &data, &orders);
    }
}

fn write(data: &Workload, orders: &[owned::Order], codec: Codec, sink: Vec<u8>) -> Vec<u8> {
    let mut writer = WriterBuilder::new(&data.schema).codec(codec).build(sink).unwrap();
    orders.iter().for_each(|order| writer.append(order).unwrap());
    writer.finish().unwrap()
}

/// A pass that gives the wrapping sum of the ids that it read, which must be `orders`' own.
fn summing<'a>(
    name: &'static str,
    orders: &[owned::Order],
    mut sum: impl FnMut() -> i64 + 'a,
) -> Pass<'a> {
    assert_eq!(sum(), orders.iter().map(|order| order.id).sum::<i64>(), "{name}");
    (name, Box::new(move || _ = black_box(sum())))
}

fn sum_block(block: avro_serde::container::Block<'_>) -> i64 {
    block.records::<borrowed::Order<'_>>().map(|order| black_box(&order).as_ref().unwrap().id).sum()
}

fn sum_blocks(file: &[u8]) -> i64 {
    let (mut reader, mut sum) = (Reader::new(file).unwrap(), 0);
    while let Some(block) = reader.next_block().unwrap() {
        sum += sum_block(block);
    }
    sum
}

/// `arrow-avro` reads into columns, and the others into records.
fn borrowed_readers<'a>(file: &'a [u8], orders: &[owned::Order]) -> Vec<Pass<'a>> {
    let arrow = summing(ARROW, orders, move || {
        let batches = arrow_avro::reader::ReaderBuilder::new().build(file).unwrap();
        batches
            .map(|batch| batch.unwrap().column(0).to_data().buffer::<i64>(0).iter().sum::<i64>())
            .sum()
    });
    let mut entrants = owned_readers(file, orders);
    entrants[0] = summing(OURS, orders, move || sum_blocks(file));
    entrants.push(arrow);
    entrants
}

fn owned_readers<'a>(file: &'a [u8], orders: &[owned::Order]) -> Vec<Pass<'a>> {
    fn sum<E: std::fmt::Debug>(orders: impl Iterator<Item = Result<owned::Order, E>>) -> i64 {
        orders.map(|order| black_box(&order).as_ref().unwrap().id).sum()
    }
    let read: Vec<owned::Order> =
        Reader::new(file).unwrap().records().collect::<Result<_, _>>().unwrap();
    assert_eq!(json(&read), json(orders));
    vec![
        summing(OURS, orders, move || sum(Reader::new(file).unwrap().records())),
        summing(FAST, orders, move || sum(fast::Reader::from_slice(file).unwrap().deserialize())),
        summing(APACHE, orders, move || {
            sum(apache_avro::Reader::new(file).unwrap().into_deser_iter())
        }),
    ]
}

/// The floor is one thread.
fn parallel(suite: &mut Suite, data: &Workload, orders: &[owned::Order]) {
    let orders = [orders; 5].concat();
    let file = write(data, &orders, Codec::Deflate, Vec::new());
    _ = rayon::ThreadPoolBuilder::new().num_threads(2).build_global();
    let two = || {
        Reader::new(&file[..])
            .unwrap()
            .par_blocks(|block| Ok(sum_block(block)))
            .map(Result::unwrap)
            .sum()
    };
    let entrants = vec![summing(OURS, &orders, two), summing(FLOOR, &orders, || sum_blocks(&file))];
    suite.contest("read file, deflate, two threads", orders.len(), entrants);
}

/// The floor takes no checkpoints.
fn checkpoints(suite: &mut Suite, data: &Workload, orders: &[owned::Order]) {
    let file = write(data, orders, Codec::Null, Vec::new());
    let sum = |takes_checkpoints: bool| {
        let (mut reader, mut sum) = (Reader::new(&file[..]).unwrap(), 0);
        while let Some(order) = reader.next_record::<borrowed::Order<'_>>().unwrap() {
            sum += black_box(&order).id;
            black_box(takes_checkpoints.then(|| reader.checkpoint()));
        }
        sum
    };
    let entrants = vec![summing(OURS, orders, || sum(true)), summing(FLOOR, orders, || sum(false))];
    suite.contest("read file, checkpoint at each record", COUNT, entrants);
}

/// Opens a file and reads its last 100 orders. `apache-avro` must read its way there.
fn resume(suite: &mut Suite, name: &str, data: &Workload, orders: &[owned::Order]) {
    let file = write(data, orders, Codec::Zstandard, Vec::new());
    let (done, rest) = orders.split_at(orders.len() - 100);
    let mut reader = Reader::new(&file[..]).unwrap();
    done.iter().for_each(|_| _ = reader.next_datum().unwrap());
    let checkpoint = reader.checkpoint();
    let ours = summing(OURS, rest, || {
        let mut reader = Reader::new(Cursor::new(&file)).unwrap().resume(&checkpoint).unwrap();
        reader.records::<owned::Order>().map(|order| order.unwrap().id).sum()
    });
    let theirs = summing(APACHE, rest, || {
        let orders = apache_avro::Reader::new(&file[..]).unwrap().into_deser_iter::<owned::Order>();
        orders.skip(done.len()).map(|order| order.unwrap().id).sum()
    });
    suite.contest(name, 1, vec![ours, theirs]);
}

/// Adds up the cents of each order's first `lines` lines. `apache-avro` must read whole values.
fn accessor(
    suite: &mut Suite,
    (name, path, lines): (&str, &str, usize),
    data: &Workload,
    orders: &[owned::Order],
) {
    fn field<'a>(record: &'a Theirs, name: &str) -> &'a Theirs {
        let Theirs::Record(fields) = record else { panic!("expected a record") };
        &fields.iter().find(|(found, _)| found == name).unwrap().1
    }
    let accessor = Accessor::new(&data.schema, path).unwrap();
    let reader = GenericDatumReader::builder(&data.apache).build().unwrap();
    let sum = |order: &owned::Order| order.lines.iter().take(lines).map(|line| line.cents).sum();
    let expected = json(&orders.iter().map(sum).collect::<Vec<i64>>());
    let ours = data.reader(OURS, &expected, |datum| match lines {
        1 => accessor.get::<Option<i64>>(datum).map(Option::unwrap_or_default),
        _ => accessor.get::<Vec<i64>>(datum).map(|cents| cents.iter().sum()),
    });
    let theirs = data.reader(APACHE, &expected, |mut datum| {
        let cents =
            |line: &Theirs| if let Theirs::Long(cents) = field(line, "cents") { *cents } else { 0 };
        let order = reader.read_value(&mut datum)?;
        let Theirs::Array(all) = field(&order, "lines") else { panic!("expected an array") };
        Ok::<i64, apache_avro::Error>(all.iter().take(lines).map(cents).sum())
    });
    suite.contest(name, COUNT, [ours, theirs].into_iter().flatten().collect());
}

fn writers(suite: &mut Suite, data: &Workload, orders: &[owned::Order]) {
    fn pass<'a>(
        name: &'static str,
        orders: &[owned::Order],
        write: impl Fn(Vec<u8>) -> Vec<u8> + 'a,
    ) -> Pass<'a> {
        let mut file = write(Vec::new());
        assert_eq!(sum_blocks(&file), orders.iter().map(|order| order.id).sum::<i64>(), "{name}");
        let pass = move || {
            file.clear();
            file = write(std::mem::take(&mut file));
        };
        (name, Box::new(pass))
    }
    let entrants = vec![
        pass(OURS, orders, |sink| write(data, orders, Codec::Null, sink)),
        pass(FAST, orders, |sink| {
            fast::write_all(&data.fast, fast::Compression::Null, sink, orders).unwrap()
        }),
        pass(APACHE, orders, |sink| {
            let mut writer = apache_avro::Writer::new(&data.apache, sink).unwrap();
            writer.extend_ser(orders).unwrap();
            writer.into_inner().unwrap()
        }),
    ];
    suite.contest("write file, null", COUNT, entrants);
}

/// The floor is the bare datum.
fn confluent(suite: &mut Suite, data: &Workload, orders: &[owned::Order]) {
    let (store, id) = (SchemaStore::new(), SchemaId::Confluent(42));
    store.insert(id, &data.schema).unwrap();
    let writer = message::Writer::new(Framing::Confluent, id, &data.schema).unwrap();
    let messages: Vec<Box<[u8]>> =
        orders.iter().map(|order| writer.encode(order).unwrap()[..].into()).collect();
    let mut reader = message::Reader::new(Framing::Confluent, &store);
    let framed = summing(OURS, orders, move || {
        messages
            .iter()
            .map(|bytes| {
                black_box(&reader.decode::<borrowed::Order<'_>>(bytes)).as_ref().unwrap().id
            })
            .sum()
    });
    let bare = summing(FLOOR, orders, || {
        let read = |datum| avro_serde::from_slice::<borrowed::Order<'_>>(datum, &data.schema);
        data.datums.iter().map(|datum| black_box(&read(datum)).as_ref().unwrap().id).sum()
    });
    suite.contest("decode order, Confluent", COUNT, vec![framed, bare]);
}

fn to_json(suite: &mut Suite, data: &Workload, orders: &[owned::Order]) {
    let (transcoder, reader) = (
        ToJson::new(&data.schema, Format::Plain),
        GenericDatumReader::builder(&data.apache).build().unwrap(),
    );
    let ours = |datum: &[u8], text: &mut Vec<u8>| transcoder.transcode(datum, text).unwrap();
    let theirs = |mut datum: &[u8], text: &mut Vec<u8>| {
        let value = serde_json::Value::try_from(reader.read_value(&mut datum).unwrap()).unwrap();
        serde_json::to_writer(text, &value).unwrap();
    };
    type Transcode<'a> = &'a dyn Fn(&[u8], &mut Vec<u8>);
    let writers: [(_, Transcode<'_>); 2] = [(OURS, &ours), (APACHE, &theirs)];
    let entrants = writers.map(|(name, write)| {
        let mut text = Vec::new();
        for (datum, order) in data.datums.iter().zip(orders) {
            text.clear();
            write(datum, &mut text);
            let parse = |text: &[u8]| serde_json::from_slice::<serde_json::Value>(text).unwrap();
            assert_eq!(parse(&text), parse(&serde_json::to_vec(order).unwrap()), "{name}");
        }
        data.pass(name, move |datum| {
            text.clear();
            write(datum, &mut text);
        })
    });
    suite.contest("order to JSON", COUNT, entrants.into());
}
