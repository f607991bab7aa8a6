//! Cuts a byte stream into requests or responses.
//!
//! Both framings send a frame as buffers, each after its big-endian 4-byte length. The
//! specification's ends a frame with an empty buffer. Netty's starts it with a serial number and
//! a count of buffers.

use std::mem;
use std::task::{Context, Poll, ready};

use bytes::{Buf, BufMut, BytesMut};
use futures_util::SinkExt;
use tokio_util::codec::{Decoder, Encoder, Framed};

use super::{Stream, Transport};
use crate::error::{Error, Result};
use crate::limits::Limits;

/// With this much output unsent, a connection takes no further calls.
pub(crate) const OUTPUT_HIGH_WATER: usize = 64 << 10;

const MAX_READ_BYTES: usize = 64 << 10;

/// One request or response, with its buffers joined.
pub(crate) struct Frame {
    /// Zero in the specification's framing, which has no serial numbers.
    pub serial: u32,
    pub payload: Vec<u8>,
}

/// Reads and writes frames. It allocates for bytes that have arrived, never for a stated length.
pub(crate) struct Codec {
    is_netty: bool,
    max_bytes: usize,
    /// Whether a frame has begun. The fields below describe it.
    in_frame: bool,
    serial: u32,
    /// In Netty's framing, the buffers whose length is still to come.
    buffers_left: usize,
    /// The bytes of the current buffer that are still to come.
    bytes_left: usize,
    payload: Vec<u8>,
}

impl Codec {
    pub fn new(transport: Transport, limits: &Limits) -> Self {
        Self {
            is_netty: transport == Transport::Netty,
            max_bytes: limits.max_frame_bytes,
            in_frame: false,
            serial: 0,
            buffers_left: 0,
            bytes_left: 0,
            payload: Vec::new(),
        }
    }

    /// The serial number of the frame that is being read.
    pub fn serial(&self) -> u32 {
        self.serial
    }

    pub fn in_frame(&self) -> bool {
        self.in_frame
    }

    /// Appends a frame of one buffer. Java's Netty decoder never finishes a frame that has none.
    pub fn put(&self, output: &mut BytesMut, serial: u32, payload: &[u8]) {
        output.reserve(payload.len() + 12);
        if self.is_netty {
            output.put_u32(serial);
            output.put_u32(1);
        }
        if self.is_netty || !payload.is_empty() {
            output.put_u32(payload.len() as u32);
            output.put_slice(payload);
        }
        if !self.is_netty {
            output.put_u32(0);
        }
    }

    fn finish(&mut self) -> Frame {
        self.in_frame = false;
        Frame { serial: self.serial, payload: mem::take(&mut self.payload) }
    }
}

/// Refuses a frame of `size` bytes if that is above `max_bytes`.
pub(crate) fn check_size(size: usize, max_bytes: usize) -> Result<()> {
    if size <= max_bytes {
        return Ok(());
    }
    let what = format_args!("a frame of {size} bytes is above the limit of {max_bytes}");
    Err(Error::limit(what, "max_frame_bytes"))
}

impl Decoder for Codec {
    type Item = Frame;
    type Error = Error;

    fn decode(&mut self, input: &mut BytesMut) -> Result<Option<Frame>> {
        if !self.in_frame {
            if input.len() < if self.is_netty { 8 } else { 4 } {
                return Ok(None);
            }
            self.in_frame = true;
            if self.is_netty {
                self.serial = input.get_u32();
                self.buffers_left = input.get_u32() as usize;
                // Counting a byte for each buffer also bounds a stream of empty ones.
                check_size(self.buffers_left, self.max_bytes)?;
            }
        }
        loop {
            let arrived = self.bytes_left.min(input.len());
            self.payload.extend_from_slice(&input[..arrived]);
            input.advance(arrived);
            self.bytes_left -= arrived;
            if self.bytes_left > 0 {
                // A large frame takes fewer reads if the input grows with what has arrived.
                input.reserve(self.bytes_left.min(self.payload.len()).min(MAX_READ_BYTES));
                return Ok(None);
            }
            if self.is_netty && self.buffers_left == 0 {
                return Ok(Some(self.finish()));
            }
            if input.len() < 4 {
                return Ok(None);
            }
            self.bytes_left = input.get_u32() as usize;
            check_size(self.payload.len().saturating_add(self.bytes_left), self.max_bytes)?;
            if self.is_netty {
                self.buffers_left -= 1;
            } else if self.bytes_left == 0 {
                return Ok(Some(self.finish()));
            }
        }
    }

    fn decode_eof(&mut self, input: &mut BytesMut) -> Result<Option<Frame>> {
        match self.decode(input)? {
            None if self.in_frame || !input.is_empty() => {
                Err(Error::closed().context("in a frame"))
            }
            frame => Ok(frame),
        }
    }
}

impl Encoder<Frame> for Codec {
    type Error = Error;

    fn encode(&mut self, frame: Frame, output: &mut BytesMut) -> Result<()> {
        self.put(output, frame.serial, &frame.payload);
        Ok(())
    }
}

/// Adds a frame to a connection's output, however much is there already.
pub(crate) fn enqueue<S: Stream>(socket: &mut Framed<S, Codec>, frame: Frame) -> Result<()> {
    socket.start_send_unpin(frame)
}

/// Sends a connection's output, and then frees its buffer if a large frame has grown it.
pub(crate) fn poll_flush<S: Stream>(
    socket: &mut Framed<S, Codec>,
    cx: &mut Context<'_>,
) -> Poll<Result<()>> {
    ready!(socket.poll_flush_unpin(cx))?;
    if socket.write_buffer_mut().try_reclaim(4 * OUTPUT_HIGH_WATER) {
        *socket.write_buffer_mut() = BytesMut::new();
    }
    Poll::Ready(Ok(()))
}
