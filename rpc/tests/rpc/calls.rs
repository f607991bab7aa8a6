//! Requests, responses and errors, with equal protocols and evolved ones.

use avro_serde::{AvroSchema, Value};
use avro_serde_rpc::{Client, Context, ErrorKind, Limits, Metadata, NoError, Server, Transport};
use pretty_assertions::assert_eq;
use serde::{Deserialize, Serialize};

use crate::mail::*;

#[tokio::test]
async fn a_call_gives_a_response_a_declared_error_or_an_undeclared_one() {
    for transport in TRANSPORTS {
        for (server, id) in [(server_v1(), 7), (server_v2(), 21)] {
            let client = connect(&server, transport, V1).await;
            assert_eq!(client.server_protocol().to_string(), server.protocol().to_string());
            assert_eq!(send(&client, "ada", 7).await.unwrap(), id);

            let request = Send { to: "nobody".into(), size: 1 };
            let error = client.call::<_, Receipt, Refused>("send", &request).await.unwrap_err();
            assert_eq!(error.declared(), Some(&Refused { reason: "no such user".into() }));

            let error = send(&client, "crash", 1).await.unwrap_err();
            assert_eq!((error.kind(), error.message()), (ErrorKind::Remote, "disk full"));
            client.ping().await.unwrap();
        }
    }
}

#[tokio::test]
async fn a_new_client_gets_its_protocols_defaults_from_an_old_server() {
    for transport in TRANSPORTS {
        let client = connect(&server_v1(), transport, V2).await;
        let call = async |to: &str| {
            let request = v2::Send { to: to.into(), size: 7, priority: 9 };
            client.call::<_, v2::Receipt, v2::Refused>("send", &request).await
        };
        assert_eq!(call("ada").await.unwrap(), v2::Receipt { id: 7, queue: "unknown".into() });
        let refused = v2::Refused { reason: "no such user".into(), code: -1 };
        assert_eq!(call("nobody").await.unwrap_err().declared(), Some(&refused));
    }
}

#[tokio::test]
async fn types_that_repeat_the_protocols_defaults_read_the_same() {
    #[derive(AvroSchema, Deserialize)]
    struct Parameters {
        #[avro(default = 3)]
        priority: i32,
        size: i32,
        to: String,
    }
    #[derive(AvroSchema, Deserialize)]
    struct OtherDefault {
        #[avro(default = 100)]
        priority: i32,
        size: i32,
        to: String,
    }
    let id = |priority: i32, size: i32, to: &str| {
        Ok::<_, NoError>(Receipt { id: i64::from(priority * size) + to.len() as i64 })
    };
    let server = || Server::new(&protocol(V2));
    for server in [
        server().handle("send", async move |r: Parameters| id(r.priority, r.size, &r.to)),
        server().handle("send", async move |r: OtherDefault| id(r.priority, r.size, &r.to)),
    ] {
        let client = connect(&server.unwrap(), Transport::Netty, V1).await;
        assert_eq!(send(&client, "ada", 10).await.unwrap(), 33);
    }
}

#[tokio::test]
async fn one_way_messages_run_in_order_and_get_no_response() {
    for transport in TRANSPORTS {
        let client = connect(&server_v2(), transport, V1).await;
        for text in ["a", "b"] {
            client.call::<_, (), NoError>("note", &Note { text: text.into() }).await.unwrap();
        }
        assert_eq!(client.call::<_, Vec<String>, ()>("notes", &()).await.unwrap(), ["a", "b"]);
    }
}

#[tokio::test]
async fn values_work_on_both_sides() {
    let handler = async |request: Value| -> Result<Value, Value> {
        assert_eq!(request["priority"], 3);
        let (send, json) = (protocol(V2), avro_serde::json::from_plain_str::<Value>);
        let send = send.message("send").unwrap();
        if request["to"] == "nobody" {
            return Err(json(r#"{"code": 1, "reason": "no"}"#, send.errors()).unwrap());
        }
        Ok(json(r#"{"queue": "q", "id": 4}"#, send.response()).unwrap())
    };
    let server = Server::new(&protocol(V2)).handle("send", handler).unwrap();
    let client = connect(&server, Transport::Netty, V1).await;
    let call = async |to: &str| {
        let request = Value::Map(vec![("size".into(), 1.into()), ("to".into(), to.into())]);
        client.call::<_, Value, Value>("send", &request).await
    };
    assert_eq!(call("ada").await.unwrap().to_string(), r#"{"id":4}"#);
    let error = call("nobody").await.unwrap_err();
    assert_eq!(error.declared().unwrap().to_string(), r#"{"reason":"no"}"#);
}

const ERRORS: &str = r#"{"protocol": "P", "namespace": "n", "types": [
    {"type": "error", "name": "Full", "fields": [{"name": "text", "type": "string"}]},
    {"type": "error", "name": "Gone", "fields": [{"name": "text", "type": "string"}]}
], "messages": {
    "fail": {"request": [{"name": "text", "type": "string"}], "response": "null", "errors": ["Full", "Gone"]},
    "empty": {"request": [], "response": "null"}
}}"#;

#[derive(AvroSchema, Serialize, Deserialize, Debug, PartialEq)]
struct Full {
    text: String,
}

#[derive(AvroSchema, Serialize, Deserialize, Debug, PartialEq)]
struct Gone {
    text: String,
}

#[derive(AvroSchema, Serialize, Deserialize, Debug, PartialEq)]
enum Either {
    Gone(Gone),
    Full(Full),
    Other(String),
}

#[tokio::test]
async fn several_declared_errors_are_told_apart_by_name() {
    let fail = async |Note { text }: Note| -> Result<(), Either> {
        Err(match &*text {
            "full" => Either::Full(Full { text }),
            "gone" => Either::Gone(Gone { text }),
            _ => Either::Other(text),
        })
    };
    let server = Server::new(&protocol(ERRORS)).handle("fail", fail).unwrap();
    let note = |text: &str| Note { text: text.into() };
    let client = connect(&server, Transport::Sasl, ERRORS).await;
    let call = async |text| client.call::<_, (), Either>("fail", &note(text)).await.unwrap_err();
    assert_eq!(call("full").await.declared(), Some(&Either::Full(Full { text: "full".into() })));
    assert_eq!(call("gone").await.declared(), Some(&Either::Gone(Gone { text: "gone".into() })));
    assert_eq!(call("odd").await.failure().unwrap().message(), "odd");

    // An error that the Rust type or the client's protocol lacks is never taken for another.
    let gone = r#"the server answered with an error: n.Gone {"text":"gone"}"#;
    let old = connect(&server, Transport::Sasl, &ERRORS.replace(r#", "Gone"]"#, "]")).await;
    for client in [&client, &old] {
        let call = async |text| client.call::<_, (), Full>("fail", &note(text)).await.unwrap_err();
        assert_eq!(call("full").await.declared(), Some(&Full { text: "full".into() }));
        assert_eq!(call("gone").await.to_string(), gone);
        let error = client.call::<_, (), NoError>("fail", &note("gone")).await.unwrap_err();
        assert_eq!(error.to_string(), gone);
        let error = client.call::<_, (), ()>("fail", &note("gone")).await.unwrap_err();
        assert_eq!(error.to_string(), gone);
    }
}

#[tokio::test]
async fn any_empty_type_stands_for_no_parameters_and_no_errors() {
    #[derive(AvroSchema, Serialize, Deserialize)]
    struct Unit;
    #[derive(AvroSchema, Serialize, Deserialize)]
    struct Braces {}
    #[derive(AvroSchema, Serialize, Deserialize, Debug)]
    enum Never {}

    let server = || Server::new(&protocol(ERRORS));
    for server in [
        server().handle("empty", async |(): ()| Ok::<_, ()>(())),
        server().handle("empty", async |_: Unit| Ok::<_, Never>(())),
        server().handle("empty", async |_: Braces| Ok::<_, String>(())),
        server().handle("empty", async |_: Value| Ok::<_, Value>(Value::Null)),
    ] {
        let server = server.unwrap();
        let client = connect(&server, Transport::Netty, ERRORS).await;
        client.call::<_, (), ()>("empty", &()).await.unwrap();
        client.call::<_, (), Never>("empty", &Unit).await.unwrap();
        client.call::<_, Value, Value>("empty", &Braces {}).await.unwrap();

        let newer = ERRORS
            .replace(r#""request": []"#, r#""request": [{"name": "text", "type": "string"}]"#);
        let client = connect(&server, Transport::Netty, &newer).await;
        client.call::<_, (), ()>("empty", &Note { text: "dropped".into() }).await.unwrap();
    }
    let server = server().handle("empty", async |(): ()| Err::<(), _>(())).unwrap();
    let client = connect(&server, Transport::Netty, ERRORS).await;
    let error = client.call::<_, (), ()>("empty", &()).await.unwrap_err();
    assert_eq!(error.failure().unwrap().message(), "the call failed");
}

#[tokio::test]
async fn metadata_travels_both_ways() {
    let handler = async |(): (), call: Context| {
        assert!(call.peer_addr().unwrap().ip().is_loopback());
        assert!(!format!("{call:?}").contains("116"));
        let both = [&call.handshake_metadata()["user"][..], &call.metadata()["trace"]].concat();
        call.set_response_metadata("seen", both);
        Err::<(), _>("no".to_owned())
    };
    let server = Server::new(&protocol(ERRORS)).handle_with_context("empty", handler).unwrap();
    let entry = |name: &str, value: &str| Metadata::from([(name.into(), value.into())]);
    for transport in TRANSPORTS {
        let url = url(transport, listen(&server, transport).await);
        let client =
            Client::builder(url, &protocol(ERRORS)).handshake_metadata(entry("user", "ada"));
        let (client, trace) = (client.connect().await.unwrap(), entry("trace", "t1"));
        let response = client.call_with_metadata::<_, (), ()>("empty", &(), &trace).await;
        assert_eq!(response.metadata, entry("seen", "adat1"));
        assert_eq!(response.result.unwrap_err().failure().unwrap().message(), "no");
    }
}

#[tokio::test]
async fn a_message_that_does_not_resolve_leaves_the_others_usable() {
    let changed = V1
        .replace(r#""name": "size", "type": "int""#, r#""name": "size", "type": "long""#)
        .replace(r#""name": "text""#, r#""name": "other", "aliases": ["text"]"#)
        .replace(r#""messages": {"#, r#""messages": {"new": {"request": [], "response": "null"},"#);
    #[derive(AvroSchema, Serialize)]
    struct Other {
        other: &'static str,
    }
    for transport in TRANSPORTS {
        let client = connect(&server_v1(), transport, &changed).await;
        let error = send(&client, "ada", 1).await.unwrap_err();
        assert!(error.message().contains("cannot read the request"), "{error}");
        let error = client.call::<_, (), ()>("note", &Other { other: "lost" }).await.unwrap_err();
        assert!(error.to_string().contains("text"), "{error}");
        let error = client.call::<_, (), ()>("new", &()).await.unwrap_err();
        assert!(
            error.to_string().ends_with("the server's protocol has no message `new`"),
            "{error}"
        );
        assert_eq!(client.call::<_, Vec<String>, ()>("notes", &()).await.unwrap(), [""; 0]);
    }
}

#[tokio::test]
async fn a_socket_refuses_a_message_that_is_one_way_on_one_side_only() {
    for transport in SOCKETS {
        let client = connect(&server_v1(), transport, &V1.replace("true", "false")).await;
        let error = client.call::<_, (), ()>("note", &Note { text: "a".into() }).await.unwrap_err();
        assert_eq!(error.to_string(), "`note` is one-way in only one of the two protocols");
    }
}

#[tokio::test]
async fn mistakes_in_a_server_are_reported() {
    let error = |result: avro_serde_rpc::Result<Server>| result.unwrap_err().to_string();
    let handler = async |_: Note| Ok::<_, NoError>("no receipt");
    let server = || Server::new(&protocol(V1));
    assert_eq!(
        error(server().handle("x", handler)),
        "the protocol `example.Mail` has no message `x`"
    );
    assert_eq!(error(server_v1().handle("note", handler)), "`note` has a handler already");
    assert!(
        error(server().handle("send", handler)).starts_with("the handler of `send` cannot take")
    );

    let server = server().handle("send", async |_: Send| Ok::<_, NoError>("no receipt")).unwrap();
    let client = connect(&server, Transport::Http, V1).await;
    let error = send(&client, "ada", 1).await.unwrap_err();
    assert!(error.message().contains("does not fit the server's protocol"), "{error}");
    let error = client.call::<_, Value, ()>("notes", &()).await.unwrap_err();
    let expected = "in `notes`: the server has no handler for this message";
    assert_eq!(error.failure().unwrap().message(), expected);
}

#[test]
fn a_bad_url_is_refused_without_showing_its_secrets() {
    for (url, expected) in [
        ("localhost:1", "a URL starts with http://, netty:// or sasl://, and then a host"),
        ("ftp://localhost:1", "`ftp` is no transport: use http, netty or sasl"),
        ("netty://localhost", "the URL needs a port, from 1 to 65535"),
        ("http://localhost:99999", "the URL needs a port, from 1 to 65535"),
        ("https://localhost", "https:// needs a `connector` that gives a TLS stream"),
        (
            "http://a:secret@localhost",
            "a URL cannot hold credentials: send them in a header or metadata",
        ),
    ] {
        let builder = Client::builder(url, &protocol(V1)).header("authorization", "secret");
        assert!(!format!("{builder:?}").contains("secret"));
        assert_eq!(Client::builder(url, &protocol(V1)).build().unwrap_err().to_string(), expected);
    }
    let builder = Client::builder("http://localhost", &protocol(V1)).header("a", "b\r\nc: d");
    assert_eq!(builder.build().unwrap_err().to_string(), "the header `a` has an invalid value");
}

#[test]
fn a_raised_depth_applies_to_requests_responses_and_errors() {
    #[derive(AvroSchema, Serialize, Deserialize, Debug, PartialEq)]
    struct Link {
        next: Option<Box<Link>>,
    }
    #[derive(AvroSchema, Serialize, Deserialize, Debug, PartialEq)]
    struct Chain {
        link: Link,
    }
    const CLIENT: &str = r#"{"protocol": "Chains", "types": [
        {"type": "record", "name": "Link", "fields": [{"name": "next", "type": ["null", "Link"]}]},
        {"type": "error", "name": "Chain", "fields": [{"name": "link", "type": "Link"}]}
    ], "messages": {
        "echo": {"request": [{"name": "link", "type": "Link"}], "response": "Link"},
        "fail": {"request": [{"name": "link", "type": "Link"}], "response": "null", "errors": ["Chain"]}
    }}"#;
    // The Rust type lacks this parameter, so the server converts the request through a `Value`.
    let evolved = CLIENT.replacen(
        r#""request": ["#,
        r#""request": [{"name": "n", "type": "int", "default": 0},"#,
        1,
    );
    let link = || (0..300).fold(Link { next: None }, |next, _| Link { next: Some(next.into()) });
    let values = avro_serde::Limits { max_depth: 400, ..Default::default() };
    let limits = Limits { values, ..Limits::default() };
    let calls = async move || {
        let echo = async |chain: Chain| Ok::<_, NoError>(chain.link);
        let fail = async |chain: Chain| Err::<(), _>(chain);
        let server = Server::new(&protocol(&evolved)).handle("echo", echo).unwrap();
        let server = server.handle("fail", fail).unwrap().with_limits(limits);
        let url = url(Transport::Netty, listen(&server, Transport::Netty).await);
        let builder = || Client::builder(&url, &protocol(CLIENT));
        let (client, chain) =
            (builder().with_limits(limits).build().unwrap(), Chain { link: link() });
        assert_eq!(client.call::<_, Link, NoError>("echo", &chain).await.unwrap(), link());
        let error = client.call::<_, (), Chain>("fail", &chain).await.unwrap_err();
        assert_eq!(error.declared(), Some(&chain));

        let client = builder().build().unwrap();
        let error = client.call::<_, Link, NoError>("echo", &chain).await.unwrap_err();
        assert!(error.to_string().contains("max_depth"), "{error}");
    };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let thread = std::thread::Builder::new().stack_size(64 << 20);
    thread.spawn(move || runtime.block_on(calls())).unwrap().join().unwrap();
}

#[tokio::test]
async fn the_empty_answer_to_a_ping_is_one_netty_buffer() {
    let mut raw = crate::raw::Raw::connected(&server_v1(), Transport::Netty).await;
    raw.send(9, &[0, 0]).await;
    assert_eq!(raw.read(12).await, [0, 0, 0, 9, 0, 0, 0, 1, 0, 0, 0, 0]);
}
