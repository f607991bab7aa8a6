//! The negotiation that opens a SASL socket, for the anonymous mechanism.

use tokio::io::{AsyncReadExt, AsyncWriteExt};

use super::Stream;
use crate::error::{Error, ErrorKind, Result, quoted};

const START: u8 = 0;
const FAIL: u8 = 2;
const COMPLETE: u8 = 3;
const ANONYMOUS: &str = "ANONYMOUS";

/// The longest mechanism name, trace text or failure text that is read.
const MAX_FIELD_BYTES: u32 = 4096;

/// The client's side.
pub(crate) async fn start(stream: &mut impl Stream) -> Result<()> {
    send(stream, &command(START, &[ANONYMOUS, ""])).await?;
    match stream.read_u8().await? {
        COMPLETE => read_field(stream).await.map(drop),
        FAIL => {
            let reason = read_field(stream).await?;
            Err(Error::new(ErrorKind::Connection, reason).context("the server refused"))
        }
        other => Err(unexpected(other)),
    }
}

/// The server's side. On an error, the caller sends [`failure`].
pub(crate) async fn accept(stream: &mut impl Stream) -> Result<()> {
    match stream.read_u8().await? {
        START => {}
        other => return Err(unexpected(other)),
    }
    let mechanism = read_field(stream).await?;
    if !mechanism.eq_ignore_ascii_case(ANONYMOUS) {
        let text = format!("the SASL mechanism is {}, not ANONYMOUS", quoted(&mechanism));
        return Err(Error::invalid_data(text));
    }
    read_field(stream).await?;
    send(stream, &command(COMPLETE, &[""])).await
}

/// The command that ends a negotiation without success.
pub(crate) fn failure(reason: &str) -> Vec<u8> {
    command(FAIL, &[reason])
}

fn command(status: u8, fields: &[&str]) -> Vec<u8> {
    let mut bytes = vec![status];
    for field in fields {
        bytes.extend((field.len() as u32).to_be_bytes());
        bytes.extend(field.as_bytes());
    }
    bytes
}

async fn send(stream: &mut impl Stream, command: &[u8]) -> Result<()> {
    stream.write_all(command).await?;
    Ok(stream.flush().await?)
}

async fn read_field(stream: &mut impl Stream) -> Result<String> {
    let length = stream.read_u32().await?;
    if length > MAX_FIELD_BYTES {
        let text = format_args!("a SASL field of {length} bytes is longer than {MAX_FIELD_BYTES}");
        return Err(Error::invalid_data(text));
    }
    let mut field = vec![0; length as usize];
    stream.read_exact(&mut field).await?;
    Ok(String::from_utf8_lossy(&field).into_owned())
}

fn unexpected(status: u8) -> Error {
    Error::invalid_data(format_args!("unexpected SASL status {status}; is this another transport?"))
}
