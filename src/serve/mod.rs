//! The playground over HTTP: its page, and the library's answers to it. It touches no file.

mod guard;
mod reply;
mod turns;

use std::io;
use std::net::TcpListener;
use std::sync::Arc;

use axum::extract::rejection::JsonRejection;
use axum::extract::{DefaultBodyLimit, Path, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router, middleware};
use retrysim::playground::{self, Refusal, Request, SCENARIO_BYTES, ScenarioText};
use serde_json::Value;

use reply::{refused, reply};
use turns::Turns;

/// Room for a scenario in which JSON must escape every character.
const BODY_BYTES: usize = 8 * SCENARIO_BYTES;

macro_rules! page_files {
    ($($name:literal),*) => { &[$(($name, include_str!(concat!("page/", $name)))),*] };
}

#[rustfmt::skip]
const PAGE_FILES: &[(&str, &str)] = page_files![
    "index.html", "icon.svg", "page.css", "results.css", "address.js", "advice.js", "api.js",
    "charts.js", "clock.js", "controls.js", "curve.js", "dom.js", "downloads.js", "editor.js",
    "files.js", "follow.js", "layout.js", "lesson.js", "main.js", "picker.js", "player.js",
    "results.js", "scene.js", "side.js", "stage.js", "status.js", "tokens.js", "transport.js",
    "undo.js", "workers.js"
];

struct Server {
    catalog: Value,
    turns: Turns,
}

/// Serves until the process ends. The page opens on `opening`, or else on a bundled scenario.
pub fn listen(listener: TcpListener, opening: Option<ScenarioText>) -> io::Result<()> {
    let server = Server { catalog: playground::catalog(opening), turns: Turns::default() };
    let routes = Router::new()
        .route("/", get(async || page_file(Path("index.html".into())).await))
        .route("/{name}", get(page_file))
        .route("/api", post(answer))
        .fallback(async || refused(Refusal::not_found()))
        .layer(DefaultBodyLimit::max(BODY_BYTES))
        .layer(middleware::from_fn(guard::admit))
        .with_state(Arc::new(server));
    listener.set_nonblocking(true)?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    runtime
        .block_on(async { axum::serve(tokio::net::TcpListener::from_std(listener)?, routes).await })
}

async fn page_file(Path(name): Path<String>) -> Response {
    let file = PAGE_FILES.iter().find(|(known, _)| *known == name);
    let kind = match name.rsplit('.').next() {
        Some("html") => "text/html; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("svg") => "image/svg+xml",
        _ => "text/javascript; charset=utf-8",
    };
    reply(kind, file.map(|(_, content)| *content).ok_or_else(Refusal::not_found))
}

async fn answer(
    server: State<Arc<Server>>,
    request: Result<Json<Request>, JsonRejection>,
) -> Response {
    match request {
        Ok(Json(request)) if request.is_for_catalog() => Json(&server.catalog).into_response(),
        Ok(Json(request)) => {
            let is_csv = request.is_for_csv();
            let kind = if is_csv { "text/csv; charset=utf-8" } else { "application/json" };
            reply(kind, server.turns.take(request).await)
        }
        Err(rejection) if rejection.status() == StatusCode::PAYLOAD_TOO_LARGE => {
            refused(Refusal::too_large())
        }
        Err(rejection) => refused(Refusal::unusable(rejection.body_text())),
    }
}
