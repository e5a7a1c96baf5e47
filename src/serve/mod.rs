//! The playground: one page, and the few requests that it makes. It touches no file.

mod catalog;
mod controls;
mod edit;
mod guard;
mod refusal;
mod scenario_text;
mod simulate;
mod turns;

use std::io;
use std::net::TcpListener;
use std::sync::Arc;

use axum::extract::rejection::JsonRejection;
use axum::extract::{DefaultBodyLimit, Path, State};
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router, middleware};
use serde::Deserialize;
use serde_json::{Value, json};

use refusal::Refusal;
pub use refusal::SCENARIO_BYTES;
pub use scenario_text::ScenarioText;
use turns::{Ticket, Turns};

/// Room for a scenario in which JSON must escape every character.
const BODY_BYTES: usize = 8 * SCENARIO_BYTES;

macro_rules! page_files {
    ($($name:literal),*) => { &[$(($name, include_str!(concat!("page/", $name)))),*] };
}

const PAGE_FILES: &[(&str, &str)] = page_files![
    "index.html",
    "icon.svg",
    "page.css",
    "results.css",
    "main.js",
    "address.js",
    "api.js",
    "controls.js",
    "dom.js",
    "editor.js",
    "layout.js",
    "player.js",
    "results.js",
    "scene.js",
    "side.js",
    "stage.js",
    "tokens.js"
];

struct Server {
    catalog: Value,
    turns: Turns,
}

type Shared = State<Arc<Server>>;
type Posted<T> = Result<Json<T>, JsonRejection>;

/// Serves until the process ends. The page opens on `opening`, or else on a bundled scenario.
pub fn listen(listener: TcpListener, opening: Option<ScenarioText>) -> io::Result<()> {
    let server = Arc::new(Server { catalog: catalog::all(opening), turns: Turns::default() });
    let routes = Router::new()
        .route("/", get(async || page_file(Path("index.html".into())).await))
        .route("/{name}", get(page_file))
        .route("/api/catalog", get(async |server: Shared| Json(server.catalog.clone())))
        .route("/api/edit", post(edit))
        .route("/api/run", post(run))
        .route("/api/sheet", post(sheet))
        .fallback(async || Refusal::not_found())
        .layer(DefaultBodyLimit::max(BODY_BYTES))
        .layer(middleware::from_fn(guard::admit))
        .with_state(server);
    listener.set_nonblocking(true)?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    runtime
        .block_on(async { axum::serve(tokio::net::TcpListener::from_std(listener)?, routes).await })
}

async fn page_file(Path(name): Path<String>) -> Result<Response, Refusal> {
    let (_, content) =
        PAGE_FILES.iter().find(|(known, _)| *known == name).ok_or_else(Refusal::not_found)?;
    let kind = match name.rsplit('.').next() {
        Some("html") => "text/html; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("svg") => "image/svg+xml",
        _ => "text/javascript; charset=utf-8",
    };
    Ok(([(CONTENT_TYPE, kind)], *content).into_response())
}

#[derive(Deserialize)]
struct EditRequest {
    source: ScenarioText,
    #[serde(default)]
    changes: edit::Changes,
}

/// Writes what the controls changed into the text, and reads the controls back from it.
async fn edit(request: Posted<EditRequest>) -> Result<Json<Value>, Refusal> {
    let EditRequest { source, changes } = request?.0;
    let source = edit::apply(source, &changes)?;
    // The text goes back even if it has a mistake, which the next change may mend.
    Ok(Json(match controls::read(&source) {
        Ok(controls) => json!({ "text": source.text, "controls": controls }),
        Err(mistake) => json!({ "text": source.text, "mistake": mistake }),
    }))
}

#[derive(Deserialize)]
struct RunRequest {
    ticket: Ticket,
    source: ScenarioText,
    /// Whether one replication will do, if all of them would take a while.
    #[serde(default)]
    preview: bool,
}

async fn run(server: Shared, request: Posted<RunRequest>) -> Result<Response, Refusal> {
    let RunRequest { ticket, source, preview } = request?.0;
    let work = move |control: &_| simulate::result(&source, preview, control);
    let body = server.turns.take(ticket, work).await?;
    Ok(([(CONTENT_TYPE, "application/json")], body).into_response())
}

#[derive(Deserialize)]
struct SheetRequest {
    ticket: Ticket,
    source: ScenarioText,
    sheet: String,
}

async fn sheet(server: Shared, request: Posted<SheetRequest>) -> Result<Response, Refusal> {
    let SheetRequest { ticket, source, sheet } = request?.0;
    let work = move |control: &_| simulate::sheet(&source, &sheet, control);
    let body = server.turns.take(ticket, work).await?;
    Ok(([(CONTENT_TYPE, "text/csv; charset=utf-8")], body).into_response())
}
