//! Many calls at once, back-pressure, timeouts, reconnecting and shutdown.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use avro_serde_rpc::{Client, ErrorKind, Limits, NoError, Server, Transport};
use bytes::Bytes;
use futures_util::future::try_join_all;
use http_body_util::{BodyExt, Full};
use pretty_assertions::assert_eq;
use tokio::task::JoinHandle;
use tokio::time::sleep;
use tower_service::Service;

use crate::mail::*;
use crate::raw::*;

type Connections = Arc<Mutex<Vec<JoinHandle<()>>>>;

/// A client on in-memory streams, and the server's task for each connection that it has made.
pub fn in_memory(server: &Server, transport: Transport, limits: Limits) -> (Client, Connections) {
    let (server, connections) = (server.clone(), Connections::default());
    let made = connections.clone();
    let connector = async move || {
        let (near, far) = tokio::io::duplex(4096);
        made.lock().unwrap().push(tokio::spawn(server.serve_connection(transport, far)));
        Ok(near)
    };
    let client = Client::builder(url(transport, 1), &protocol(V1)).connector(connector);
    (client.with_limits(limits).build().unwrap(), connections)
}

/// With the clock paused, returns once every other task is waiting.
pub async fn until_all_wait() {
    sleep(Duration::from_millis(1)).await;
}

#[tokio::test]
async fn many_large_calls_at_once_each_get_their_own_response() {
    let echo = async |request: Send| {
        if request.size % 3 == 0 {
            tokio::task::yield_now().await;
        }
        Err::<Receipt, _>(format!("{}{}", request.size, request.to))
    };
    let server = Server::new(&protocol(V1)).handle("send", echo).unwrap();
    for transport in TRANSPORTS {
        let (client, _) = in_memory(&server, transport, Limits::default());
        let calls = (0..600).map(|n| {
            let to = "x".repeat(n % 7 * 20_000);
            let call = send(&client, &to, n as i32);
            tokio::spawn(
                async move { assert!(call.await.unwrap_err().message() == format!("{n}{to}")) },
            )
        });
        try_join_all(calls).await.unwrap();
    }
}

#[tokio::test]
async fn netty_answers_out_of_order_and_sasl_in_order() {
    let (server, mut gate) = Gate::server();
    let (slow, fast) = (b"\x00\x08send\x08wait\x02", SEND);

    let mut raw = Raw::connected(&server, Transport::Netty).await;
    raw.send(u32::MAX, slow).await;
    raw.send(9, fast).await;
    assert_eq!(raw.receive().await, (9, RECEIPT.to_vec()));
    gate.started().await;
    gate.release(1);
    assert_eq!(raw.receive().await, (u32::MAX, vec![0, 0, 2]));

    let mut raw = Raw::connected(&server, Transport::Sasl).await;
    raw.send(0, slow).await;
    raw.send(0, fast).await;
    gate.started().await;
    gate.release(1);
    assert_eq!([raw.receive().await.1, raw.receive().await.1], [&[0, 0, 2], RECEIPT]);
}

#[tokio::test(start_paused = true)]
async fn calls_beyond_a_clients_limit_wait() {
    let two = Limits { max_calls_per_client: 2, ..Limits::default() };
    let on_client = TRANSPORTS.map(|transport| (transport, two, Limits::default()));
    let on_server = SOCKETS.map(|transport| (transport, Limits::default(), two));
    for (transport, client_limits, server_limits) in on_client.into_iter().chain(on_server) {
        let (server, mut gate) = Gate::server();
        let (client, _) = in_memory(&server.with_limits(server_limits), transport, client_limits);
        let calls: Vec<_> = (0..3).map(|n| tokio::spawn(send(&client, "wait", n))).collect();
        assert_eq!(gate.started().await + gate.started().await, 1);
        until_all_wait().await;
        assert!(gate.none_started());
        gate.release(3);
        let ids: Result<Vec<_>, _> = try_join_all(calls).await.unwrap().into_iter().collect();
        assert_eq!(ids.unwrap(), [0, 1, 2]);
    }
}

#[tokio::test(start_paused = true)]
async fn a_busy_server_refuses_calls_and_delays_one_way_messages() {
    let (server, mut gate) = Gate::server();
    let server = server.with_limits(Limits { max_calls_in_flight: 1, ..Limits::default() });
    let (client, _) = in_memory(&server, Transport::Netty, Limits::default());
    let waiting = tokio::spawn(send(&client, "wait", 1));
    gate.started().await;
    client.call::<_, (), NoError>("note", &Note { text: "kept".into() }).await.unwrap();
    let error = send(&client, "ada", 2).await.unwrap_err();
    assert!(error.message().contains("max_calls_in_flight"), "{error}");
    gate.release(1);
    waiting.await.unwrap().unwrap();
    until_all_wait().await;
    assert_eq!(client.call::<_, Vec<String>, ()>("notes", &()).await.unwrap(), ["kept"]);
}

#[tokio::test]
async fn a_full_server_refuses_connections_and_says_why() {
    for transport in TRANSPORTS {
        let server = server_v1().with_limits(Limits { max_connections: 1, ..Limits::default() });
        let url = url(transport, listen(&server, transport).await);
        let first = Client::connect(&url, &protocol(V1)).await.unwrap();
        let error = Client::connect(&url, &protocol(V1)).await.unwrap_err();
        assert!(error.to_string().contains("max_connections"), "{transport:?}: {error}");
        assert_eq!(send(&first, "ada", 1).await.unwrap(), 1);
    }
}

#[tokio::test(start_paused = true)]
async fn a_timeout_fails_one_call_and_its_late_response_reaches_no_other() {
    for transport in TRANSPORTS {
        let (server, mut gate) = Gate::server();
        let (client, _) = in_memory(&server, transport, Limits::default());
        let error =
            send(&client.with_timeout(Duration::from_secs(1)), "wait", 1).await.unwrap_err();
        assert_eq!((error.kind(), error.may_have_run()), (ErrorKind::Timeout, true));
        assert_eq!(send(&client, "ada", 2).await.unwrap(), 2);

        tokio::time::timeout(Duration::from_secs(1), send(&client, "wait", 3)).await.unwrap_err();
        assert_eq!(send(&client, "ada", 4).await.unwrap(), 4);
        gate.release(2);
        assert_eq!(send(&client, "ada", 5).await.unwrap(), 5);
        assert_eq!((gate.started().await, gate.started().await, gate.none_started()), (1, 3, true));
    }
}

#[tokio::test(start_paused = true)]
async fn a_lost_call_is_not_sent_again_and_the_next_one_reconnects() {
    for transport in TRANSPORTS {
        let (server, mut gate) = Gate::server();
        let (client, connections) = in_memory(&server, transport, Limits::default());
        let lost = tokio::spawn(send(&client, "wait", 1));
        gate.started().await;
        connections.lock().unwrap()[0].abort();
        let error = lost.await.unwrap().unwrap_err();
        assert_eq!((error.kind(), error.may_have_run()), (ErrorKind::Connection, true));
        assert_eq!(send(&client, "ada", 2).await.unwrap(), 2);

        // The server closes the idle connection meanwhile.
        sleep(Limits::default().idle_timeout * 2).await;
        assert_eq!(send(&client, "ada", 3).await.unwrap(), 3);
        assert_eq!((connections.lock().unwrap().len(), gate.none_started()), (3, true));
    }
}

#[tokio::test(start_paused = true)]
async fn a_client_follows_a_server_that_restarts_with_another_protocol() {
    for transport in TRANSPORTS {
        let current = Arc::new(Mutex::new(server_v1()));
        let server = current.clone();
        let connector = async move || {
            let (near, far) = tokio::io::duplex(4096);
            tokio::spawn(server.lock().unwrap().serve_connection(transport, far));
            Ok(near)
        };
        let client = Client::builder(url(transport, 1), &protocol(V1)).connector(connector);
        let client = client.connect().await.unwrap();
        for (next, id) in [(server_v2(), 1), (server_v1(), 3), (server_v1(), 1)] {
            assert_eq!(send(&client, "ada", 1).await.unwrap(), id);
            let old = std::mem::replace(&mut *current.lock().unwrap(), next);
            old.shutdown().await;
        }
    }
}

#[tokio::test]
async fn shutdown_finishes_the_calls_in_flight() {
    for transport in TRANSPORTS {
        let (server, mut gate) = Gate::server();
        let client = connect(&server, transport, V1).await;
        let call = tokio::spawn(send(&client, "wait", 1));
        gate.started().await;
        let shutdown = tokio::spawn(server.shutdown());
        tokio::task::yield_now().await;
        assert!(!shutdown.is_finished());
        gate.release(1);
        assert_eq!(call.await.unwrap().unwrap(), 1);
        shutdown.await.unwrap();
    }
}

#[tokio::test(start_paused = true)]
async fn a_call_that_comes_during_shutdown_is_refused() {
    let (server, mut gate) = Gate::server();
    let (client, _) = in_memory(&server, Transport::Netty, Limits::default());
    tokio::spawn(send(&client, "wait", 1));
    gate.started().await;
    tokio::spawn(server.shutdown());
    until_all_wait().await;
    let error = send(&client, "ada", 2).await.unwrap_err();
    assert_eq!(error.message(), "in `send`: the server is shutting down");
}

#[tokio::test]
async fn serial_numbers_wrap_around_a_call_that_still_waits() {
    let (server, mut gate) = Gate::server();
    let unlimited = Limits { call_timeout: Duration::MAX, ..Limits::default() };
    let (client, connections) = in_memory(&server, Transport::Netty, unlimited);
    let waiting = tokio::spawn(send(&client, "wait", -1));
    gate.started().await;
    for n in 0..66_000 {
        assert_eq!(send(&client, "a", n).await.unwrap(), i64::from(n));
    }
    gate.release(1);
    assert_eq!((waiting.await.unwrap().unwrap(), connections.lock().unwrap().len()), (-1, 1));
}

#[tokio::test]
async fn the_server_is_a_tower_service() {
    let mut server = server_v1();
    let call = [&handshake(hash_of(&server), None, hash_of(&server)), SEND].concat();
    let body = Full::new(Bytes::from(frame(Transport::Http, 0, &call, 5)));
    let response = server.call(hyper::Request::post("/any").body(body).unwrap()).await.unwrap();
    let body = response.into_body().collect().await.unwrap().to_bytes();
    assert_eq!(body, frame(Transport::Http, 0, &[BOTH, RECEIPT].concat(), 100));

    let get = hyper::Request::get("/").body(Full::<Bytes>::default()).unwrap();
    assert_eq!(server.call(get).await.unwrap().status(), 405);
}
