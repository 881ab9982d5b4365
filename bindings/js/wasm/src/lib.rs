//! The WebAssembly module of the npm package. `../src/host.ts` is the other side.
//!
//! Only byte strings cross, so no generator of bindings is needed. Rust owns all memory: it tells
//! the host where to copy a string to, or from.

// Elsewhere its imports could not be linked, but they can be linted.
#![cfg(any(target_family = "wasm", clippy))]
#![expect(unsafe_code, reason = "the boundary with JavaScript")]

use rnir::glsl::{Include, Source};

#[link(wasm_import_module = "host")]
unsafe extern "C" {
    /// The length of the next string that the host has for us.
    safe fn next_length() -> usize;
    /// Copies that string to memory, and goes on to the next.
    fn take(to: *mut u8);
    /// Hands the host a copy of a string.
    fn give(from: *const u8, length: usize);
    /// Looks for the path and the includer's name that were given last. If it finds the file, the
    /// next strings are its name and its text.
    safe fn include(is_relative: bool) -> bool;
}

fn receive() -> Vec<u8> {
    let mut bytes = vec![0; next_length()];
    // SAFETY: the host writes just as many bytes as it said.
    unsafe { take(bytes.as_mut_ptr()) };
    bytes
}

fn send(bytes: &[u8]) {
    // SAFETY: the host only reads the slice, and keeps no view of it.
    unsafe { give(bytes.as_ptr(), bytes.len()) };
}

fn ask_host(request: Include) -> Result<Source, String> {
    send(request.path.as_bytes());
    send(request.from.as_os_str().as_encoded_bytes());
    if !include(request.is_relative) {
        return Err("the `include` option gave no such file".into());
    }
    Ok(Source::new(&*String::from_utf8_lossy(&receive()), receive()))
}

/// Takes a request and its input, and gives the JSON and the bytes of the reply.
#[unsafe(no_mangle)]
pub extern "C" fn call() {
    let reply = rnir_json::call(&receive(), &receive(), &ask_host);
    send(reply.json.as_bytes());
    send(&reply.bytes);
}
