//! What both transports do with JSON-RPC before rmcp sees it: limits, batches, and clients' habits.

use serde_json::{Value, json};

pub(crate) const MAX_BYTES: usize = 1 << 20;
const MAX_BATCH: usize = 64;
const PARSE_ERROR: i32 = -32700;
pub(crate) const INVALID_REQUEST: i32 = -32600;

pub(crate) enum Incoming {
    One(Value),
    Batch(Vec<Value>),
}

/// The error is the reply to send.
pub(crate) fn parse(bytes: &[u8]) -> Result<Incoming, Value> {
    let refusal = |code, message: &str| Err(error(&Value::Null, code, message));
    match serde_json::from_slice(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes)) {
        Err(cause) => refusal(PARSE_ERROR, &format!("this is not valid JSON: {cause}")),
        Ok(Value::Array(batch)) if batch.is_empty() => refusal(INVALID_REQUEST, "the batch is empty"),
        Ok(Value::Array(batch)) if batch.len() > MAX_BATCH => {
            refusal(INVALID_REQUEST, &format!("the batch is past the limit of {MAX_BATCH} messages"))
        }
        Ok(Value::Array(batch)) => Ok(Incoming::Batch(batch.into_iter().map(tidied).collect())),
        Ok(message) => Ok(Incoming::One(tidied(message))),
    }
}

pub(crate) fn too_large() -> Value {
    error(&Value::Null, INVALID_REQUEST, &format!("the message is past the limit of {MAX_BYTES} bytes"))
}

pub(crate) fn error(id: &Value, code: i32, message: &str) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": message}})
}

/// Some clients send null for what is absent, and some models their arguments as a string.
fn tidied(mut message: Value) -> Value {
    if let Some(fields) =
        message.as_object_mut().filter(|fields| fields.get("params").is_some_and(Value::is_null))
    {
        fields.remove("params");
    }
    if let Some(arguments) = message.get_mut("params").and_then(|params| params.get_mut("arguments"))
        && let Some(text) = arguments.as_str()
        && let Ok(object @ Value::Object(_)) =
            serde_json::from_str(if text.trim().is_empty() { "{}" } else { text })
    {
        *arguments = object;
    }
    message
}
