//! The playground's library as a WebAssembly module, for `web/worker.js`.
//!
//! Bytes cross through one buffer. The caller makes [`room`] and writes there, calls a function
//! that takes them, and reads any answer at [`start`] for [`length`] bytes.

use std::cell::RefCell;

use retrysim::playground::{DataFile, Refusal, Request};

thread_local! {
    static BUFFER: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
    static FILES: RefCell<Vec<DataFile>> = const { RefCell::new(Vec::new()) };
}

/// Makes the buffer this long, and gives its address.
#[unsafe(no_mangle)]
pub extern "C" fn room(length: usize) -> *mut u8 {
    BUFFER.set(vec![0; length]);
    start()
}

/// The address of the buffer.
#[unsafe(no_mangle)]
pub extern "C" fn start() -> *mut u8 {
    BUFFER.with_borrow_mut(Vec::as_mut_ptr)
}

/// The length of the buffer.
#[unsafe(no_mangle)]
pub extern "C" fn length() -> usize {
    BUFFER.with_borrow(Vec::len)
}

/// Takes a file for the next request: its name in so many bytes, and then its content.
#[unsafe(no_mangle)]
pub extern "C" fn add_file(name_length: usize) {
    let bytes = BUFFER.take();
    let (name, content) = bytes.split_at(name_length);
    FILES.with_borrow_mut(|files| {
        files.push((String::from_utf8_lossy(name).into(), content.into()))
    });
}

/// Takes a request in JSON, and leaves its answer, or else false and a refusal. A panic leaves a
/// refusal too, before it traps.
#[unsafe(no_mangle)]
pub extern "C" fn answer() -> bool {
    std::panic::set_hook(Box::new(|panic| refuse(&Refusal::internal(panic))));
    let request = serde_json::from_slice::<Request>(&BUFFER.take()).map_err(Refusal::unusable);
    let files = FILES.take();
    let answer = request.and_then(|request| {
        let control = request.control();
        request.with_files(files).answer(&control)
    });
    answer.map(|bytes| BUFFER.set(bytes)).inspect_err(refuse).is_ok()
}

fn refuse(refusal: &Refusal) {
    BUFFER.set(serde_json::to_vec(refusal).unwrap_or_default());
}
