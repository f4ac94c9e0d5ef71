//! Compression in pieces that can be joined as they are.
//!
//! A gzip file is [`Compression::opening`], any number of pieces, and [`Compression::closing`].
//! Each piece is raw deflate that ends on a byte boundary with no final block, so the whole is one
//! member: some readers stop silently after the first of several. A zstd piece is a frame.

use std::io::Write;
use std::mem;

use flate2::write::DeflateEncoder;
use serde::{Deserialize, Serialize};

use crate::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Compression {
    None,
    Gzip { level: u8 },
    Zstd { level: u8 },
}

impl Compression {
    /// The fastest level whose output, on extracted text, is safely within 7% of zlib's at level 6.
    pub const GZIP: Self = Self::Gzip { level: 3 };
    pub const ZSTD: Self = Self::Zstd { level: 3 };

    pub fn with_level(self, wanted: usize) -> Result<Self> {
        let refusal = match (self, u8::try_from(wanted)) {
            (Self::Gzip { .. }, Ok(level @ 1..=9)) => return Ok(Self::Gzip { level }),
            (Self::Zstd { .. }, Ok(level @ 1..=22)) => return Ok(Self::Zstd { level }),
            (Self::Gzip { .. }, _) => "gzip's levels are 1 to 9",
            (Self::Zstd { .. }, _) => "zstd's levels are 1 to 22",
            (Self::None, _) => "nothing is compressed; set compression to gzip or zstd",
        };
        Err(Error::Invalid(format!("compressionLevel is {wanted}, but {refusal}")))
    }

    pub(crate) fn suffix(self) -> &'static str {
        match self {
            Self::None => "",
            Self::Gzip { .. } => ".gz",
            Self::Zstd { .. } => ".zst",
        }
    }

    /// What comes before a file's first piece.
    pub(crate) fn opening(self) -> &'static [u8] {
        match self {
            // RFC 1952: deflate, with no name and no time, from an unknown system.
            Self::Gzip { .. } => &[0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 255],
            Self::None | Self::Zstd { .. } => &[],
        }
    }

    /// What comes after the pieces that have these checksums.
    pub(crate) fn closing(self, pieces: impl IntoIterator<Item = Checksum>) -> Vec<u8> {
        const EMPTY_FINAL_BLOCK: [u8; 2] = [3, 0];
        if !matches!(self, Self::Gzip { .. }) {
            return Vec::new();
        }
        let mut whole = crc32fast::Hasher::new();
        for Checksum { crc, length } in pieces {
            whole.combine(&crc32fast::Hasher::new_with_initial_len(crc, length));
        }
        // The format keeps only the low 32 bits of the length.
        let length = whole.total_len() as u32;
        [&EMPTY_FINAL_BLOCK[..], &whole.finalize().to_le_bytes(), &length.to_le_bytes()].concat()
    }
}

/// The CRC-32 and length of a gzip piece's text.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Checksum {
    crc: u32,
    length: u64,
}

/// Compresses one piece into memory, from where the caller takes it bit by bit.
pub(crate) enum Compressor {
    None(Vec<u8>),
    Gzip(DeflateEncoder<Vec<u8>>, crc32fast::Hasher),
    Zstd(zstd::Encoder<'static, Vec<u8>>),
}

impl Compressor {
    /// The output starts with `prefix`, as it is.
    pub fn new(compression: Compression, prefix: &[u8]) -> Result<Self> {
        let output = prefix.to_vec();
        Ok(match compression {
            Compression::None => Self::None(output),
            Compression::Gzip { level } => Self::Gzip(
                DeflateEncoder::new(output, flate2::Compression::new(level.into())),
                crc32fast::Hasher::new(),
            ),
            Compression::Zstd { level } => {
                let mut encoder = zstd::Encoder::new(output, level.into())?;
                encoder.include_checksum(true)?;
                Self::Zstd(encoder)
            }
        })
    }

    pub fn write(&mut self, text: &[u8]) -> Result<()> {
        match self {
            Self::None(output) => output.extend_from_slice(text),
            Self::Gzip(encoder, crc) => {
                crc.update(text);
                encoder.write_all(text)?;
            }
            Self::Zstd(encoder) => encoder.write_all(text)?,
        }
        Ok(())
    }

    /// The output since the last call.
    pub fn take(&mut self) -> Vec<u8> {
        mem::take(match self {
            Self::None(output) => output,
            Self::Gzip(encoder, _) => encoder.get_mut(),
            Self::Zstd(encoder) => encoder.get_mut(),
        })
    }

    /// Ends the piece, and gives the rest of the output.
    pub fn finish(self) -> Result<(Vec<u8>, Checksum)> {
        Ok(match self {
            Self::None(output) => (output, Checksum::default()),
            Self::Gzip(mut encoder, crc) => {
                // A sync flush, where `finish` would end the member.
                encoder.flush()?;
                let length = crc.total_len();
                (mem::take(encoder.get_mut()), Checksum { crc: crc.finalize(), length })
            }
            Self::Zstd(encoder) => (encoder.finish()?, Checksum::default()),
        })
    }
}

#[cfg(test)]
mod tests {
    use std::io::Read;

    use super::*;

    /// Noise fills the encoder's buffer in mid-flush. A flush that stops there loses a piece's end.
    #[test]
    fn pieces_that_do_not_compress_join_whole() {
        let mut random = fastrand::Rng::with_seed(5);
        let gzip = Compression::GZIP;
        let (mut file, mut text, mut checksums) = (gzip.opening().to_vec(), Vec::new(), Vec::new());
        for _ in 0..30 {
            let mut noise = vec![0; random.usize(..150_000)];
            random.fill(&mut noise);
            let mut compressor = Compressor::new(gzip, &[]).unwrap();
            compressor.write(&noise).unwrap();
            let (piece, checksum) = compressor.finish().unwrap();
            file.extend(piece);
            text.extend(noise);
            checksums.push(checksum);
        }
        file.extend(gzip.closing(checksums));
        let mut inflated = Vec::new();
        flate2::read::GzDecoder::new(&file[..]).read_to_end(&mut inflated).unwrap();
        assert!(inflated == text);
    }
}
