// Runs the WebAssembly module. `../wasm/src/lib.rs` is the other side, and describes the imports.

import type { Bytes, Include, Shader, Source } from "./types.js";

export type Includer = (include: Include) => Source | undefined;

interface Exports {
  memory: WebAssembly.Memory;
  call(): void;
}

export function toBytes(data: string | Shader): Uint8Array {
  if (typeof data === "string") return new TextEncoder().encode(data);
  if (ArrayBuffer.isView(data))
    return new Uint8Array(data.buffer, data.byteOffset, data.byteLength);
  if (data instanceof ArrayBuffer) return new Uint8Array(data);
  throw new TypeError(`expected text or bytes, found ${Object.prototype.toString.call(data)}`);
}

/** One instance of the module. A call that throws leaves its memory unfit for another. */
export class Host {
  readonly #exports: Exports;
  #toModule: Uint8Array[] = [];
  #fromModule: Bytes[] = [];
  #includer: Includer | undefined;

  constructor(module: WebAssembly.Module) {
    // Addresses above 2 GiB arrive as negative numbers.
    const view = (address: number, length: number): Bytes =>
      new Uint8Array(this.#exports.memory.buffer, address >>> 0, length >>> 0);
    const host = {
      next_length: (): number => this.#toModule[0]?.length ?? 0,
      take: (to: number): void => {
        const bytes = this.#toModule.shift();
        if (bytes) view(to, bytes.length).set(bytes);
      },
      give: (from: number, length: number): void => {
        this.#fromModule.push(view(from, length).slice());
      },
      include: (isRelative: number): boolean => {
        const [path, parent] = [this.#nextText(), this.#nextText()];
        const found = this.#includer?.({ path, parent, isRelative: isRelative !== 0 });
        if (found) this.#toModule = [toBytes(found.name), toBytes(found.text)];
        return found !== undefined;
      },
    };
    this.#exports = new WebAssembly.Instance(module, { host }).exports as unknown as Exports;
  }

  /** Returns the JSON and the bytes of the reply. */
  call(request: string, input: Uint8Array, includer?: Includer): [string, Bytes] {
    this.#toModule = [toBytes(request), input];
    this.#includer = includer;
    this.#exports.call();
    return [this.#nextText(), this.#fromModule.shift() ?? new Uint8Array()];
  }

  #nextText(): string {
    return new TextDecoder().decode(this.#fromModule.shift());
  }
}
