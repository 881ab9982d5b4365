import { Rnir } from "./rnir.js";

export * from "./rnir.js";

/** Loads the compiler, by default from the `rnir.wasm` beside this file. */
export async function load(
  wasm: string | URL = new URL("rnir.wasm", import.meta.url),
): Promise<Rnir> {
  const response = await fetch(wasm);
  if (!response.ok) throw new Error(`cannot load ${wasm}: status ${response.status}`);
  // Compiling while it streams would need every server to know the media type.
  return new Rnir(await WebAssembly.compile(await response.arrayBuffer()));
}
