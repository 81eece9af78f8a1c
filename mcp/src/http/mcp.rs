//! `/.api/mcp`. rmcp answers one message at a time, so a batch is taken apart here.

use std::sync::Arc;

use axum::body::{self, Body};
use axum::extract::{Request, State};
use axum::http::request::Parts;
use axum::http::{HeaderValue, Method, StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde_json::Value;
use symtrail_access::TokenScope;

use super::{Endpoints, authenticate, json};
use crate::messages::{self, INVALID_REQUEST, Incoming, MAX_BYTES};

pub(super) async fn serve(
    State(endpoints): State<Arc<Endpoints>>,
    request: Request,
) -> Result<Response, Response> {
    let (mut parts, body) = request.into_parts();
    let caller = authenticate::caller(&endpoints.access, &parts.headers, TokenScope::Mcp).await?;
    parts.extensions.insert(caller);
    // Both ways it is always JSON, whatever curl says.
    parts.headers.insert(header::ACCEPT, HeaderValue::from_static("application/json, text/event-stream"));
    parts.headers.insert(header::CONTENT_TYPE, HeaderValue::from_static("application/json"));
    parts.headers.remove(header::CONTENT_LENGTH);
    if parts.method != Method::POST {
        return Ok(endpoints.mcp.handle(Request::from_parts(parts, body)).await.into_response());
    }
    let bytes = body::to_bytes(body, MAX_BYTES)
        .await
        .map_err(|_| json(StatusCode::PAYLOAD_TOO_LARGE, &messages::too_large()))?;
    Ok(match messages::parse(&bytes).map_err(|reply| json(StatusCode::BAD_REQUEST, &reply))? {
        Incoming::One(message) => one(&endpoints, parts, &message).await,
        Incoming::Batch(batch) => {
            // In turn, so that a batch takes no more of the server than one call does.
            let mut replies = Vec::new();
            for message in batch {
                replies.extend(as_reply(one(&endpoints, parts.clone(), &message).await, &message).await);
            }
            if replies.is_empty() {
                StatusCode::ACCEPTED.into_response()
            } else {
                json(StatusCode::OK, &replies.into())
            }
        }
    })
}

async fn one(endpoints: &Endpoints, parts: Parts, message: &Value) -> Response {
    endpoints.mcp.handle(Request::from_parts(parts, Body::from(message.to_string()))).await.into_response()
}

/// None for a notification.
async fn as_reply(response: Response, message: &Value) -> Option<Value> {
    if response.status() == StatusCode::ACCEPTED {
        return None;
    }
    let bytes = body::to_bytes(response.into_body(), usize::MAX).await.unwrap_or_default();
    let refusal = |_| messages::error(&message["id"], INVALID_REQUEST, &String::from_utf8_lossy(&bytes));
    Some(serde_json::from_slice(&bytes).unwrap_or_else(refusal))
}
