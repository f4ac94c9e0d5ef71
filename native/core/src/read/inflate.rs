//! Decompression, by the leading bytes and never by the name.

use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::mem;

use flate2::bufread::GzDecoder;

pub type Stream<'a> = Box<dyn BufRead + Send + 'a>;

/// Enough leading bytes to tell a [`Codec`].
const MAGIC: u64 = 10;

/// An upload tool that compresses whatever it is given adds a layer to a compressed file.
const MOST_LAYERS: usize = 2;

const BUFFER: usize = 128 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Codec {
    Gzip,
    Zstd,
    Bzip2,
    /// Recognised only to be refused, since it would pass for a page with no matches.
    Xz,
}

impl Codec {
    pub fn of(head: &[u8]) -> Option<Self> {
        match head {
            [0x1f, 0x8b, ..] => Some(Self::Gzip),
            // The second is a skippable frame, which is how pzstd starts.
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Some(Self::Zstd),
            // A text may start with "BZh9", but not go on with the mark of a block or of the end.
            [b'B', b'Z', b'h', b'1'..=b'9', rest @ ..]
                if rest.starts_with(b"1AY&SY") || rest.starts_with(b"\x17rE8P\x90") =>
            {
                Some(Self::Bzip2)
            }
            [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => Some(Self::Xz),
            _ => None,
        }
    }

    fn decoder(self, input: Stream<'_>) -> io::Result<Stream<'_>> {
        Ok(match self {
            Self::Gzip => named("gzip", Members(GzDecoder::new(input))),
            Self::Zstd => named("zstd", zstd::Decoder::with_buffer(input)?),
            Self::Bzip2 => named("bzip2", bzip2::bufread::MultiBzDecoder::new(input)),
            Self::Xz => {
                let cause =
                    "it is compressed with xz, which Trawl does not read; use gzip, zstd or bzip2";
                return Err(io::Error::other(cause));
            }
        })
    }
}

/// The bytes of `input`, inflated if they are compressed. Damaged or cut data ends in an error.
pub fn stream<'a>(input: impl BufRead + Send + 'a) -> io::Result<Stream<'a>> {
    let mut stream: Stream<'a> = Box::new(input);
    for _ in 0..MOST_LAYERS {
        let Some(codec) = Codec::of(&peek(&mut stream, MAGIC)?) else { break };
        stream = codec.decoder(stream)?;
    }
    Ok(stream)
}

/// The next `count` bytes, or as many as there are. They stay in the stream.
pub fn peek(stream: &mut Stream<'_>, count: u64) -> io::Result<Vec<u8>> {
    if let Some(head) = stream.fill_buf()?.get(..count as usize) {
        return Ok(head.to_vec());
    }
    let mut head = Vec::new();
    stream.take(count).read_to_end(&mut head)?;
    let rest = mem::replace(stream, Box::new(io::empty()));
    *stream = Box::new(Cursor::new(head.clone()).chain(rest));
    Ok(head)
}

/// Passes over the bytes that are `padding`, and says whether anything follows.
pub(super) fn skip_padding(stream: &mut Stream<'_>, padding: &[u8]) -> io::Result<bool> {
    loop {
        let bytes = stream.fill_buf()?;
        let count = bytes.iter().take_while(|byte| padding.contains(byte)).count();
        if count == 0 {
            return Ok(!bytes.is_empty());
        }
        stream.consume(count);
    }
}

/// Every member of a gzip file. Unlike `MultiGzDecoder` it takes the zeros that tar pads with.
struct Members<'a>(GzDecoder<Stream<'a>>);

impl Read for Members<'_> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        loop {
            let count = self.0.read(into)?;
            if count > 0 || into.is_empty() || !skip_padding(self.0.get_mut(), b"\0")? {
                return Ok(count);
            }
            let input = mem::replace(self.0.get_mut(), Box::new(io::empty()));
            self.0.reset(input);
        }
    }
}

/// Buffers a decoder, and makes its errors say which format is damaged.
pub(super) fn named<'a>(format: &'static str, decoder: impl Read + Send + 'a) -> Stream<'a> {
    Box::new(BufReader::with_capacity(BUFFER, Named { format, decoder }))
}

struct Named<R> {
    format: &'static str,
    decoder: R,
}

impl<R: Read> Read for Named<R> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        self.decoder.read(into).map_err(|error| {
            let fault = match error.kind() {
                io::ErrorKind::UnexpectedEof => "is truncated",
                _ => "cannot be inflated",
            };
            io::Error::other(format!("its {} data {fault} ({error})", self.format))
        })
    }
}
