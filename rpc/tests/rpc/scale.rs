//! Very many and very large calls, each test in a process with capped memory and CPU time.
//!
//! The streams are in memory and the clock is paused, so a timeout comes only if every task waits.

use std::collections::BTreeMap;

use avro_serde::Value;
use avro_serde_rpc::{Client, Limits, NoError, Server, Transport};
use futures_util::future::try_join_all;
use pretty_assertions::assert_eq;

use crate::confine::confined_to;
use crate::connections::{in_memory, until_all_wait};
use crate::mail::*;
use crate::raw::*;
use crate::text::list;

fn confined(seconds: u32, mebibytes: u32, test: impl AsyncFn(Transport) + std::marker::Send) {
    confined_to(seconds, mebibytes, move || {
        for transport in TRANSPORTS {
            let mut runtime = tokio::runtime::Builder::new_current_thread();
            runtime.enable_all().start_paused(true).build().unwrap().block_on(test(transport));
        }
    });
}

fn client(server: &Server, transport: Transport) -> Client {
    in_memory(server, transport, Limits::default()).0
}

fn client_of(text: &str, server: &Server, transport: Transport) -> Client {
    let server = server.clone();
    let connector = async move || Ok(Raw::new(&server, transport).stream);
    Client::builder(url(transport, 1), &protocol(text)).connector(connector).build().unwrap()
}

#[test]
#[ignore = "makes 120,000 connections"]
fn ten_times_the_most_connections_are_refused_and_the_first_ones_go_on() {
    confined(120, 512, async |transport| {
        let (server, most) = (server_v1(), Limits::default().max_connections);
        let call = [&handshake(hash_of(&server), None, hash_of(&server)), SEND].concat();
        let mut held = Vec::new();
        for _ in 0..most {
            held.push(Raw::open(&server, transport).await);
        }
        for _ in 0..9 * most {
            let mut refused = Raw::new(&server, transport);
            match transport {
                Transport::Sasl => refused.write(SASL_START).await,
                _ => refused.send(0, &call).await,
            }
            let answer = refused.read_to_end().await;
            assert!(contains(&answer, "max_connections"), "{transport:?}: {answer:?}");
        }
        for raw in &mut held {
            assert_eq!(raw.call(&call).await, [BOTH, RECEIPT].concat());
        }
    });
}

#[test]
fn a_thousand_connections_that_only_claim_a_large_frame_reserve_nothing() {
    confined(20, 256, async |transport| {
        let (server, size) = (server_v1(), 15_u32 << 20);
        let head = format!("POST / HTTP/1.1\r\nhost: test\r\ncontent-length: {}\r\n\r\n", size + 8);
        let head = match transport {
            Transport::Netty => &[0, 0, 0, 1, 0, 0, 0, 1],
            Transport::Sasl => &[][..],
            _ => head.as_bytes(),
        };
        let mut held = Vec::new();
        for _ in 0..1000 {
            let mut raw = Raw::open(&server, transport).await;
            raw.write(&[head, &size.to_be_bytes(), &[0; 100]].concat()).await;
            held.push(raw);
        }
        until_all_wait().await;
        assert_eq!(send(&client(&server, transport), "ada", 7).await.unwrap(), 7);
    });
}

#[test]
fn ten_times_the_most_calls_of_a_client_all_get_their_own_response() {
    confined(20, 256, async |transport| {
        let client = client(&server_v1(), transport);
        let count = 10 * Limits::default().max_calls_per_client as i32;
        let calls = (0..count).map(|size| tokio::spawn(send(&client, "ada", size)));
        let ids = try_join_all(calls).await.unwrap().into_iter().map(Result::unwrap);
        assert!(ids.eq(0..i64::from(count)));
    });
}

/// A server whose `notes` gives one text of `size` bytes.
fn server_of_large_responses(size: usize) -> Server {
    let notes = async move |(): ()| Ok::<_, NoError>(vec!["x".repeat(size)]);
    let send = async |request: Send| Ok::<_, Refused>(Receipt { id: request.to.len() as i64 });
    Server::new(&protocol(V1)).handle("notes", notes).unwrap().handle("send", send).unwrap()
}

#[test]
fn a_call_of_15_mebibytes_passes_each_way_and_one_of_64_fails_alone() {
    confined(30, 512, async |transport| {
        for (size, fits) in [(15 << 20, true), (64 << 20, false)] {
            let client = client(&server_of_large_responses(size), transport);
            let sent = send(&client, &"x".repeat(size), 0).await.map(|length| length as usize);
            let received = client.call::<_, Vec<String>, NoError>("notes", &()).await;
            let received = received.map(|notes| notes[0].len()).map_err(|it| it.to_string());
            for outcome in [sent.map_err(|error| error.to_string()), received] {
                match outcome {
                    Ok(length) => assert_eq!((length, fits), (size, true)),
                    Err(error) => assert!(!fits && error.contains("max_frame_bytes"), "{error}"),
                }
            }
            assert_eq!(send(&client, "ada", 0).await.unwrap(), 3);
        }
    });
}

/// The cap leaves no room for each connection to keep the buffer of its largest call.
#[test]
fn idle_connections_keep_nothing_of_their_large_calls() {
    confined(30, 128, async |transport| {
        let size = 4 << 20;
        let server = server_of_large_responses(size);
        let clients: Vec<_> = (0..40).map(|_| client(&server, transport)).collect();
        for client in &clients {
            assert_eq!(send(client, &"x".repeat(size), 0).await.unwrap(), size as i64);
            let notes = client.call::<_, Vec<String>, NoError>("notes", &()).await.unwrap();
            assert_eq!(notes[0].len(), size);
        }
    });
}

#[test]
fn a_call_in_300_000_buffers_is_read() {
    confined(20, 128, async |transport| {
        let server = server_v1();
        let hello = handshake(hash_of(&server), None, hash_of(&server));
        let call = [&hello[..], b"\x00\x08send", &datum(&"x".repeat(900_000)), &[14]].concat();
        assert_eq!(Raw::open(&server, transport).await.call(&call).await, [BOTH, RECEIPT].concat());
    });
}

/// The cap leaves no room to keep them all.
#[test]
#[ignore = "sends 200 MB of protocols"]
fn ten_times_as_many_protocols_as_are_cached_are_served() {
    confined(120, 48, async |transport| {
        let server = server_v1();
        for at in 0..10 * Limits::default().max_cached_protocols as i32 {
            let text = V1.replacen('{', &format!(r#"{{"doc": "{at}{}","#, "x".repeat(100_000)), 1);
            assert_eq!(
                send(&client_of(&text, &server, transport), "ada", at).await.unwrap(),
                i64::from(at)
            );
        }
    });
}

/// A protocol whose messages all take and return one record.
fn many_messages(name: &str, messages: usize, fields: usize) -> String {
    let fields = list(fields, |at| format!(r#"{{"name":"f{at}","type":"int","default":0}}"#));
    let message = |at| {
        format!(
            r#""m{at}":{{"request":[{{"name":"r","type":["null","R"],"default":null}}],"response":["null","R"]}}"#
        )
    };
    format!(
        r#"{{"protocol":"{name}","types":[{{"type":"record","name":"R","fields":[{fields}]}}],"messages":{{{}}}}}"#,
        list(messages, message)
    )
}

#[test]
fn a_protocol_of_3_000_messages_that_share_a_wide_record_is_not_resolved_for_each() {
    confined(30, 256, async |transport| {
        let server = Server::new(&protocol(&many_messages("Old", 3_000, 3_000)));
        let server =
            server.handle("m2999", async |_: Value| Ok::<_, NoError>(Value::Null)).unwrap();
        let client = client_of(&many_messages("New", 3_000, 3_001), &server, transport);
        let response =
            client.call::<_, Value, NoError>("m2999", &BTreeMap::<String, ()>::new()).await;
        assert_eq!(response.unwrap(), Value::Null);
    });
}

#[test]
fn a_protocol_of_10_megabytes_is_refused() {
    confined(30, 256, async |transport| {
        let text = V1.replacen('{', &format!(r#"{{"doc": "{}","#, "x".repeat(10_000_000)), 1);
        let server = server_v1();
        let call = [handshake([0; 16], Some(&text), hash_of(&server)), SEND.to_vec()].concat();
        let (mut raw, frame) =
            (Raw::open(&server, transport).await, frame(transport, 0, &call, 8192));
        raw.write(&if transport == Transport::Http { post(&frame) } else { frame }).await;
        assert!(contains(&raw.read_to_end().await, "max_protocol_bytes"));
    });
}
