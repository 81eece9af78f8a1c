//! The HTTP endpoints.

mod authenticate;
mod mcp;
mod origin;
mod scip;

use std::sync::Arc;

use axum::Router;
use axum::extract::State;
use axum::http::{StatusCode, header};
use axum::middleware::from_fn_with_state;
use axum::response::{IntoResponse, Response};
use axum::routing::{any, get, post};
pub(crate) use origin::Hosts;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use serde_json::{Value, json};
use symtrail_access::Access;

use crate::handler::Handler;
use crate::poll::Readiness;

pub(crate) const MCP_PATH: &str = "/.api/mcp";

struct Endpoints {
    access: Access,
    mcp: StreamableHttpService<Handler, NeverSessionManager>,
    readiness: Readiness,
    uploader: scip::Uploader,
}

pub(crate) fn router(handler: Handler, access: Access, readiness: Readiness, hosts: Hosts) -> Router {
    // Host and Origin are checked for every route, by `origin::check`.
    let config = StreamableHttpServerConfig::default()
        .with_legacy_session_mode(false)
        .with_json_response(true)
        .disable_allowed_hosts();
    let uploader = scip::Uploader::new(handler.service.clone());
    let service = StreamableHttpService::new(move || Ok(handler.clone()), Arc::default(), config);
    Router::new()
        .route(MCP_PATH, any(mcp::serve))
        .route(&format!("{MCP_PATH}/all"), any(mcp::serve))
        .route("/.api/scip/upload", post(scip::serve))
        .route("/healthz", get(async || "ok\n"))
        .route("/readyz", get(ready))
        .with_state(Arc::new(Endpoints { access, mcp: service, readiness, uploader }))
        .layer(from_fn_with_state(Arc::new(hosts), origin::check))
}

async fn ready(State(endpoints): State<Arc<Endpoints>>) -> (StatusCode, &'static str) {
    if *endpoints.readiness.borrow() {
        (StatusCode::OK, "ready\n")
    } else {
        (StatusCode::SERVICE_UNAVAILABLE, "indexing\n")
    }
}

/// The request's body may be unread, so the client must not send another on this connection.
fn refusal(status: StatusCode, message: &str) -> Response {
    ([(header::CONNECTION, "close")], json(status, &json!({"error": message}))).into_response()
}

fn json(status: StatusCode, body: &Value) -> Response {
    (status, [(header::CONTENT_TYPE, "application/json")], body.to_string()).into_response()
}
