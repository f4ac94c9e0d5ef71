//! Writing an object of unknown length in bounded memory.

use std::mem::take;
use std::sync::Arc;

use async_trait::async_trait;
use bytes::Bytes;
use tokio::task::JoinSet;

use super::Caller;
use super::multipart::{Creation, Multipart};
use crate::{ErrorKind, IfExists, Result, Upload};

const FIRST_PART_SIZE: usize = 8 << 20;
/// Parts double in size after each this many, so that the most parts hold 484 GiB.
const PARTS_OF_ONE_SIZE: usize = 2000;
const MOST_PARTS: usize = 10_000;
const PARTS_IN_FLIGHT: usize = 2;

/// Sends parts while its writer makes the next. An object of one part is one plain request.
pub(super) struct Streamed {
    caller: Caller,
    key: String,
    buffer: Vec<u8>,
    multipart: Option<Arc<Multipart>>,
    sending: JoinSet<Result<(usize, String)>>,
    /// One for each part begun; empty until the store has acknowledged it.
    receipts: Vec<String>,
}

impl Streamed {
    pub fn new(caller: Caller, key: &str) -> Self {
        let (buffer, multipart, sending, receipts) = Default::default();
        Self { caller, key: key.to_owned(), buffer, multipart, sending, receipts }
    }

    fn part_size(&self) -> usize {
        FIRST_PART_SIZE << (self.receipts.len() / PARTS_OF_ONE_SIZE)
    }

    async fn send_buffer(&mut self) -> Result<Arc<Multipart>> {
        let part = self.receipts.len();
        if part == MOST_PARTS {
            let cause = "a task may write at most 484 GiB to one object; use more partitions";
            return Err(self.caller.error(ErrorKind::Invalid, &self.key, cause));
        }
        let multipart = match &self.multipart {
            Some(multipart) => multipart.clone(),
            None => {
                let creation = Creation::new(&self.caller, &self.key, IfExists::Replace);
                self.multipart.insert(Arc::new(Multipart::begin(creation).await?)).clone()
            }
        };
        self.wait_until_sending(PARTS_IN_FLIGHT - 1).await?;
        let (sender, bytes) = (multipart.clone(), take(&mut self.buffer).into());
        self.sending.spawn(async move { Ok((part, sender.put_part(part, bytes).await?)) });
        self.receipts.push(String::new());
        Ok(multipart)
    }

    async fn wait_until_sending(&mut self, parts: usize) -> Result<()> {
        while self.sending.len() > parts
            && let Some(sent) = self.sending.join_next().await
        {
            let panicked = |panic| self.caller.error(ErrorKind::Unavailable, &self.key, panic);
            let (part, receipt) = sent.map_err(panicked)??;
            self.receipts[part] = receipt;
        }
        Ok(())
    }
}

#[async_trait]
impl Upload for Streamed {
    async fn write(&mut self, mut chunk: Bytes) -> Result<()> {
        while !chunk.is_empty() {
            if self.buffer.len() == self.part_size() {
                self.send_buffer().await?;
                self.buffer.reserve_exact(self.part_size());
            }
            let room = self.part_size() - self.buffer.len();
            self.buffer.extend_from_slice(&chunk.split_to(room.min(chunk.len())));
        }
        Ok(())
    }

    async fn finish(mut self: Box<Self>) -> Result<()> {
        if self.multipart.is_none() {
            let bytes = take(&mut self.buffer).into();
            return self.caller.put(&self.key, bytes, IfExists::Replace).await;
        }
        let multipart = self.send_buffer().await?;
        self.wait_until_sending(0).await?;
        multipart.complete(&self.receipts).await
    }
}
