use std::sync::Arc;

use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use axum::response::Response;
use symtrail_access::{Access, Caller, TokenScope};

use super::refusal;

/// Accepts `Authorization: Bearer TOKEN` and `Authorization: token TOKEN`.
pub(super) async fn caller(
    access: &Access,
    headers: &HeaderMap,
    scope: TokenScope,
) -> Result<Arc<Caller>, Response> {
    let credential =
        headers.get(header::AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
    let is_ours =
        |scheme: &str| scheme.eq_ignore_ascii_case("bearer") || scheme.eq_ignore_ascii_case("token");
    let Some((_, secret)) = credential.filter(|(scheme, _)| is_ours(scheme)) else {
        return Err(challenge(
            "Bearer",
            "send `Authorization: Bearer TOKEN`; `symtrail token create` makes a token",
        ));
    };
    match access.authenticate(secret.trim()).await {
        Ok(Some(caller)) if caller.may(scope) => Ok(caller),
        Ok(Some(_)) => {
            Err(refusal(StatusCode::FORBIDDEN, &format!("the token lacks the scope {}", scope.name())))
        }
        Ok(None) => Err(challenge("Bearer error=\"invalid_token\"", "the token is unknown or was revoked")),
        Err(error) => {
            tracing::error!("cannot check a token: {error}");
            Err(refusal(
                StatusCode::INTERNAL_SERVER_ERROR,
                "the server could not check the token; its log says why",
            ))
        }
    }
}

fn challenge(value: &'static str, message: &str) -> Response {
    let mut response = refusal(StatusCode::UNAUTHORIZED, message);
    response.headers_mut().insert(header::WWW_AUTHENTICATE, HeaderValue::from_static(value));
    response
}
