//! Each transport over TLS streams that the user makes.

use std::sync::{Arc, Mutex};

use avro_serde_rpc::{Client, ClientBuilder, ErrorKind, NoError, Server, Transport};
use pretty_assertions::assert_eq;
use rustls::crypto::CryptoProvider;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ClientConfig, RootCertStore, ServerConfig};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::mpsc;
use tokio_rustls::{TlsAcceptor, TlsConnector};

use crate::mail::*;

struct TlsServer {
    port: u16,
    certificate: CertificateDer<'static>,
    /// Gets an item whenever a connection has ended.
    closed: mpsc::UnboundedReceiver<()>,
}

#[allow(
    deprecated,
    reason = "`ring` has no post-quantum key exchange, which these tests do not need"
)]
fn provider() -> Arc<CryptoProvider> {
    Arc::new(rustls::crypto::ring::default_provider())
}

async fn listen_with_tls(server: Server, transport: Transport) -> TlsServer {
    let identity = rcgen::generate_simple_self_signed(["localhost".to_owned()]).unwrap();
    let certificate = identity.cert.der().clone();
    let key = PrivateKeyDer::Pkcs8(identity.signing_key.serialize_der().into());
    let config = ServerConfig::builder_with_provider(provider())
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_no_client_auth()
        .with_single_cert(vec![certificate.clone()], key);
    let acceptor = TlsAcceptor::from(Arc::new(config.unwrap()));
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let port = listener.local_addr().unwrap().port();
    let (has_closed, closed) = mpsc::unbounded_channel();
    tokio::spawn(async move {
        while let Ok((stream, _)) = listener.accept().await {
            let (server, accepted, has_closed) =
                (server.clone(), acceptor.accept(stream), has_closed.clone());
            tokio::spawn(async move {
                if let Ok(stream) = accepted.await {
                    server.serve_connection(transport, stream).await;
                }
                has_closed.send(()).ok();
            });
        }
    });
    TlsServer { port, certificate, closed }
}

fn builder(transport: Transport, port: u16, trusted: &CertificateDer<'static>) -> ClientBuilder {
    let mut roots = RootCertStore::empty();
    roots.add(trusted.clone()).unwrap();
    let config = ClientConfig::builder_with_provider(provider())
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_root_certificates(roots)
        .with_no_client_auth();
    let tls = TlsConnector::from(Arc::new(config));
    let url = url(transport, port).replace("http:", "https:");
    Client::builder(url, &protocol(V1)).connector(async move || {
        let stream = TcpStream::connect(("127.0.0.1", port)).await?;
        tls.connect("localhost".try_into().unwrap(), stream).await
    })
}

#[tokio::test]
async fn calls_of_any_size_arrive_and_the_connection_closes_cleanly() {
    for transport in TRANSPORTS {
        let errors = Arc::new(Mutex::new(Vec::new()));
        let log = errors.clone();
        let server = server_v2().on_error(move |error| log.lock().unwrap().push(error.to_string()));
        let mut tls = listen_with_tls(server, transport).await;
        let client = builder(transport, tls.port, &tls.certificate).connect().await.unwrap();
        assert_eq!(send(&client, "ada", 7).await.unwrap(), 21);
        assert_eq!(send(&client, "crash", 1).await.unwrap_err().message(), "disk full");

        // A TLS stream holds data back until it is flushed, if the socket cannot take it all.
        let note = Note { text: "x".repeat(8 << 20) };
        client.call::<_, (), NoError>("note", &note).await.unwrap();
        let notes = client.call::<_, Vec<String>, NoError>("notes", &()).await.unwrap();
        assert!(notes == [note.text], "{transport:?}");

        drop(client);
        tls.closed.recv().await.unwrap();
        assert_eq!(*errors.lock().unwrap(), [""; 0], "{transport:?}");
    }
}

#[tokio::test]
async fn a_shutdown_still_delivers_the_response_in_flight() {
    for transport in TRANSPORTS {
        let (server, mut gate) = Gate::server();
        let tls = listen_with_tls(server.clone(), transport).await;
        let client = builder(transport, tls.port, &tls.certificate).build().unwrap();
        let call = tokio::spawn(send(&client, "wait", 5));
        assert_eq!(gate.started().await, 5);
        let stopped = server.shutdown();
        gate.release(1);
        stopped.await;
        assert_eq!(call.await.unwrap().unwrap(), 5);
    }
}

#[tokio::test]
async fn a_call_is_not_sent_to_a_server_that_is_not_trusted() {
    let other = rcgen::generate_simple_self_signed(["localhost".to_owned()]).unwrap();
    for transport in TRANSPORTS {
        let tls = listen_with_tls(server_v1(), transport).await;
        let client = builder(transport, tls.port, other.cert.der()).build().unwrap();
        let error = send(&client, "ada", 7).await.unwrap_err();
        assert_eq!((error.kind(), error.may_have_run()), (ErrorKind::Connection, false));
        assert!(error.message().contains("certificate"), "{error}");
    }
}
