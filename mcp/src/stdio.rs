//! MCP's stdio transport: a message or a batch on each line. rmcp's own knows no batches.

use std::io::{self, BufRead, Read, Write};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;

use rmcp::RoleServer;
use rmcp::model::{ClientJsonRpcMessage, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use serde::Deserialize;
use serde_json::Value;
use tokio::sync::mpsc;

use crate::messages::{self, INVALID_REQUEST, Incoming, MAX_BYTES};

pub(crate) struct Stdio {
    received: mpsc::Receiver<ClientJsonRpcMessage>,
    batches: Arc<Batches>,
}

/// The batches whose replies are not all there yet.
#[derive(Default)]
struct Batches(Mutex<Vec<Batch>>);

#[derive(Default)]
struct Batch {
    awaited: Vec<Value>,
    replies: Vec<Value>,
}

impl Stdio {
    pub(crate) fn start() -> Self {
        let ((sender, received), batches) = (mpsc::channel(1), Arc::<Batches>::default());
        let shared = batches.clone();
        thread::spawn(move || read(&shared, |message| sender.blocking_send(message).is_ok()));
        Self { received, batches }
    }
}

impl Transport<RoleServer> for Stdio {
    type Error = io::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        let batches = self.batches.clone();
        async move {
            let message = serde_json::to_value(message)?;
            match message.get("id").filter(|_| message.get("method").is_none()).cloned() {
                Some(id) => batches.settle(&id, Some(message)),
                None => write(&message),
            }
        }
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        self.received.recv().await
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Batches {
    /// Takes the reply to a request, or with None its cancellation, after which none will come.
    fn settle(&self, id: &Value, reply: Option<Value>) -> io::Result<()> {
        let mut batches = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let Some(index) = batches.iter().position(|batch| batch.awaited.contains(id)) else {
            return reply.map_or(Ok(()), |reply| write(&reply));
        };
        batches[index].awaited.retain(|other| other != id);
        batches[index].replies.extend(reply);
        if batches[index].awaited.is_empty() { batches.remove(index).finish() } else { Ok(()) }
    }
}

impl Batch {
    fn finish(self) -> io::Result<()> {
        if self.replies.is_empty() { Ok(()) } else { write(&self.replies.into()) }
    }
}

/// Passes each message to `deliver`, until the input ends or that returns false.
fn read(batches: &Batches, deliver: impl Fn(ClientJsonRpcMessage) -> bool) -> io::Result<()> {
    let (mut input, mut line) = (io::stdin().lock(), Vec::new());
    loop {
        line.clear();
        if input.by_ref().take(MAX_BYTES as u64 + 1).read_until(b'\n', &mut line)? == 0 {
            return Ok(());
        }
        let parsed = if line.len() > MAX_BYTES && !line.ends_with(b"\n") {
            input.skip_until(b'\n')?;
            Err(messages::too_large())
        } else if line.trim_ascii().is_empty() {
            continue;
        } else {
            messages::parse(&line)
        };
        let (values, is_batch) = match parsed {
            Ok(Incoming::One(value)) => (vec![value], false),
            Ok(Incoming::Batch(values)) => (values, true),
            Err(reply) => {
                write(&reply)?;
                continue;
            }
        };
        let (mut batch, mut valid) = (Batch::default(), Vec::new());
        for value in &values {
            let id = value.get("id").filter(|_| value.get("method").is_some());
            match ClientJsonRpcMessage::deserialize(value) {
                Ok(_) if id.is_some_and(|id| batch.awaited.contains(id)) => {
                    batch.replies.push(messages::error(
                        &value["id"],
                        INVALID_REQUEST,
                        "this id is in the batch twice",
                    ));
                }
                Ok(message) => {
                    batch
                        .awaited
                        .extend(id.filter(|_| matches!(message, ClientJsonRpcMessage::Request(_))).cloned());
                    valid.push((value, message));
                }
                Err(_) => batch.replies.push(messages::error(
                    &value["id"],
                    INVALID_REQUEST,
                    "this is not a JSON-RPC message of MCP",
                )),
            }
        }
        match (is_batch, batch.awaited.is_empty()) {
            (false, _) => batch.replies.iter().try_for_each(write)?,
            (true, true) => batch.finish()?,
            (true, false) => batches.0.lock().unwrap_or_else(PoisonError::into_inner).push(batch),
        }
        for (value, message) in valid {
            if value["method"] == "notifications/cancelled" {
                batches.settle(&value["params"]["requestId"], None)?;
            }
            if !deliver(message) {
                return Ok(());
            }
        }
    }
}

fn write(message: &Value) -> io::Result<()> {
    io::stdout().lock().write_all(format!("{message}\n").as_bytes())
}
