//! A client that writes its own bytes, over an in-memory stream.

use avro_serde::{AvroSchema, Schema};
use avro_serde_rpc::{Server, Transport};
use md5::{Digest, Md5};
use serde::Serialize;
use tokio::io::{AsyncReadExt, AsyncWriteExt, DuplexStream, duplex};

pub const SASL_START: &[u8] = b"\0\0\0\0\x09ANONYMOUS\0\0\0\0";

/// The answer to a handshake that was right about both protocols.
pub const BOTH: &[u8] = &[0, 0, 0, 0];

/// A `send` of the first version, for `a` with the size 7, and its response.
pub const SEND: &[u8] = b"\x00\x08send\x02a\x0e";
pub const RECEIPT: &[u8] = &[0, 0, 14];

pub fn datum<T: AvroSchema + Serialize + ?Sized>(value: &T) -> Vec<u8> {
    avro_serde::to_vec(value, Schema::of::<T>().unwrap()).unwrap()
}

pub fn md5(text: &str) -> [u8; 16] {
    Md5::digest(text).into()
}

pub fn hash_of(server: &Server) -> [u8; 16] {
    md5(&server.protocol().to_string())
}

pub fn handshake(client: [u8; 16], text: Option<&str>, server: [u8; 16]) -> Vec<u8> {
    [&client[..], &datum(&text), &server, &[0]].concat()
}

pub fn contains(bytes: &[u8], text: &str) -> bool {
    String::from_utf8_lossy(bytes).contains(text)
}

/// A frame with a buffer for each `chunk` bytes of `payload`.
pub fn frame(transport: Transport, serial: u32, payload: &[u8], chunk: usize) -> Vec<u8> {
    let length = |n: usize| (n as u32).to_be_bytes();
    let buffers = payload.chunks(chunk).flat_map(|part| [&length(part.len()), part].concat());
    let buffers: Vec<u8> = buffers.collect();
    match transport {
        Transport::Netty => {
            [&serial.to_be_bytes()[..], &length(payload.chunks(chunk).len()), &buffers].concat()
        }
        _ => [&buffers[..], &length(0)].concat(),
    }
}

pub fn post(body: &[u8]) -> Vec<u8> {
    let head = format!("POST / HTTP/1.1\r\nhost: test\r\ncontent-length: {}\r\n\r\n", body.len());
    [head.as_bytes(), body].concat()
}

pub struct Raw {
    pub stream: DuplexStream,
    transport: Transport,
}

impl Raw {
    /// A connection on which nothing has been sent.
    pub fn new(server: &Server, transport: Transport) -> Self {
        let (stream, far) = duplex(1 << 16);
        tokio::spawn(server.serve_connection(transport, far));
        Self { stream, transport }
    }

    /// A connection that is ready for a handshake.
    pub async fn open(server: &Server, transport: Transport) -> Self {
        let mut raw = Self::new(server, transport);
        if transport == Transport::Sasl {
            raw.write(SASL_START).await;
            assert_eq!(raw.read(5).await, [3, 0, 0, 0, 0]);
        }
        raw
    }

    /// A socket whose handshake has succeeded, with the server's own protocol.
    pub async fn connected(server: &Server, transport: Transport) -> Self {
        let mut raw = Self::open(server, transport).await;
        let ping = [handshake(hash_of(server), None, hash_of(server)), vec![0, 0]].concat();
        assert_eq!(raw.call(&ping).await, BOTH);
        raw
    }

    pub async fn write(&mut self, bytes: &[u8]) {
        self.stream.write_all(bytes).await.unwrap();
    }

    pub async fn read(&mut self, length: usize) -> Vec<u8> {
        let mut bytes = vec![0; length];
        self.stream.read_exact(&mut bytes).await.unwrap();
        bytes
    }

    pub async fn read_to_end(&mut self) -> Vec<u8> {
        let mut bytes = Vec::new();
        self.stream.read_to_end(&mut bytes).await.unwrap();
        bytes
    }

    /// Sends `payload` in buffers of three bytes, so that most values are cut.
    pub async fn send(&mut self, serial: u32, payload: &[u8]) {
        let frame = frame(self.transport, serial, payload, 3);
        self.write(&if self.transport == Transport::Http { post(&frame) } else { frame }).await;
    }

    /// The serial number and payload of the next response.
    pub async fn receive(&mut self) -> (u32, Vec<u8>) {
        let (mut serial, mut buffers, mut payload) = (0, u32::MAX, Vec::new());
        if self.transport == Transport::Http {
            let mut head = Vec::new();
            while !head.ends_with(b"\r\n\r\n") {
                head.extend(self.read(1).await);
            }
            assert!(head.starts_with(b"HTTP/1.1 200 OK\r\ncontent-type: avro/binary\r\n"));
        } else if self.transport == Transport::Netty {
            serial = self.stream.read_u32().await.unwrap();
            buffers = self.stream.read_u32().await.unwrap();
        }
        for _ in 0..buffers {
            match self.stream.read_u32().await.unwrap() {
                0 => break,
                length => payload.extend(self.read(length as usize).await),
            }
        }
        (serial, payload)
    }

    pub async fn call(&mut self, payload: &[u8]) -> Vec<u8> {
        self.send(0, payload).await;
        self.receive().await.1
    }
}
