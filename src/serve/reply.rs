//! Answers and refusals as HTTP.

use axum::Json;
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use retrysim::playground::{Refusal, RefusalKind};

pub fn reply(content_type: &'static str, answer: Result<impl IntoResponse, Refusal>) -> Response {
    answer.map_or_else(refused, |body| ([(CONTENT_TYPE, content_type)], body).into_response())
}

pub fn refused(refusal: Refusal) -> Response {
    let status = match refusal.kind {
        RefusalKind::Unusable => StatusCode::UNPROCESSABLE_ENTITY,
        RefusalKind::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
        RefusalKind::NotFound => StatusCode::NOT_FOUND,
        RefusalKind::Forbidden => StatusCode::FORBIDDEN,
        RefusalKind::Busy => StatusCode::SERVICE_UNAVAILABLE,
        RefusalKind::Internal => StatusCode::INTERNAL_SERVER_ERROR,
    };
    (status, Json(refusal)).into_response()
}
