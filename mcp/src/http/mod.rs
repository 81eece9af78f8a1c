//! The HTTP endpoints.

mod authenticate;
mod origin;

use std::sync::Arc;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::{HeaderValue, StatusCode, header};
use axum::middleware::from_fn_with_state;
use axum::response::{IntoResponse, Response};
use axum::routing::{any, get};
pub(crate) use origin::Hosts;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use serde_json::json;
use symtrail_access::{Access, TokenScope};

use crate::handler::Handler;
use crate::poll::Readiness;

pub(crate) const MCP_PATH: &str = "/.api/mcp";
const MAX_BODY_BYTES: usize = 1 << 20;

struct Endpoints {
    access: Access,
    mcp: StreamableHttpService<Handler, NeverSessionManager>,
    readiness: Readiness,
}

pub(crate) fn router(handler: Handler, access: Access, readiness: Readiness, hosts: Hosts) -> Router {
    // Host and Origin are checked for every route, by `origin::check`.
    let config = StreamableHttpServerConfig::default()
        .with_legacy_session_mode(false)
        .with_json_response(true)
        .disable_allowed_hosts()
        .with_max_request_body_bytes(MAX_BODY_BYTES);
    let service = StreamableHttpService::new(move || Ok(handler.clone()), Arc::default(), config);
    Router::new()
        .route(MCP_PATH, any(mcp))
        .route(&format!("{MCP_PATH}/all"), any(mcp))
        .route("/healthz", get(async || "ok\n"))
        .route("/readyz", get(ready))
        .with_state(Arc::new(Endpoints { access, mcp: service, readiness }))
        .layer(from_fn_with_state(Arc::new(hosts), origin::check))
}

async fn mcp(State(endpoints): State<Arc<Endpoints>>, mut request: Request) -> Result<Response, Response> {
    let caller = authenticate::caller(&endpoints.access, request.headers(), TokenScope::Mcp).await?;
    request.extensions_mut().insert(caller);
    // Replies are always JSON, so a client need not also accept event streams.
    request
        .headers_mut()
        .insert(header::ACCEPT, HeaderValue::from_static("application/json, text/event-stream"));
    Ok(endpoints.mcp.handle(request).await.into_response())
}

async fn ready(State(endpoints): State<Arc<Endpoints>>) -> (StatusCode, &'static str) {
    if *endpoints.readiness.borrow() {
        (StatusCode::OK, "ready\n")
    } else {
        (StatusCode::SERVICE_UNAVAILABLE, "indexing\n")
    }
}

fn refusal(status: StatusCode, message: &str) -> Response {
    (status, [(header::CONTENT_TYPE, "application/json")], json!({"error": message}).to_string())
        .into_response()
}
