import { readFile } from "node:fs/promises";
import { Rnir } from "./rnir.js";

export * from "./rnir.js";

/** Loads the compiler, by default from the `rnir.wasm` beside this file. */
export async function load(
  wasm: string | URL = new URL("rnir.wasm", import.meta.url),
): Promise<Rnir> {
  return new Rnir(await WebAssembly.compile(new Uint8Array(await readFile(wasm))));
}
