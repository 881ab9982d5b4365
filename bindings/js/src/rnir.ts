import { Host, type Includer, toBytes } from "./host.js";
import type {
  Bytes,
  CompileOptions,
  Constants,
  Diagnostic,
  OptimizeOptions,
  PassInfo,
  Reflection,
  Shader,
  Trace,
} from "./types.js";

export type * from "./types.js";

type Reply<T> = { value: T } | { error: { text: string; diagnostics: Diagnostic[] } };

/** A shader or an option is wrong. The place is that of the first error. */
export class RnirError extends Error {
  override readonly name = "RnirError";
  readonly diagnostics: Diagnostic[];
  readonly file: string | null;
  readonly line: number | null;
  readonly column: number | null;

  constructor(text: string, diagnostics: Diagnostic[]) {
    super(text);
    const first = diagnostics.find((it) => it.severity === "error");
    this.diagnostics = diagnostics;
    this.file = first?.file ?? null;
    this.line = first?.line ?? null;
    this.column = first?.column ?? null;
  }
}

/** The compiler, which `load` gives. Its calls are synchronous, and throw `RnirError`. */
export class Rnir {
  readonly #module: WebAssembly.Module;
  #idle: Host | undefined;

  constructor(module: WebAssembly.Module) {
    this.#module = module;
  }

  /** Compiles GLSL to SPIR-V that is not yet optimized. */
  compile(source: string | Uint8Array, options: CompileOptions = {}): Bytes {
    const { name = "shader", defines = {}, include, onWarning, ...rest } = options;
    const macros = Object.entries(defines).map(([macro, value]) =>
      // `#if` takes no `true`.
      value === null ? macro : `${macro}=${typeof value === "boolean" ? Number(value) : value}`,
    );
    const includer: Includer = (request) => {
      const found = include?.(request) ?? undefined;
      if (found instanceof Promise) throw new TypeError("`include` cannot be asynchronous");
      const isText = typeof found === "string" || found instanceof Uint8Array;
      return isText ? { name: request.path, text: found } : found;
    };
    const request = { compile: inSnakeCase({ ...rest, name, defines: macros }) };
    const [value, spirv] = this.#call<{ warnings: Diagnostic[] }>(request, source, includer);
    for (const warning of value.warnings) onWarning?.(warning);
    return spirv;
  }

  /** Optimizes a shader, as `rnir opt` does. */
  optimize(shader: Shader, options: OptimizeOptions = {}): Bytes {
    return this.#call({ optimize: forOptimizer(options) }, shader)[1];
  }

  /** Fixes specialization constants, and removes the code that dies with them. */
  specialize(
    shader: Shader,
    constants: Constants,
    options: Omit<OptimizeOptions, "constants"> = {},
  ): Bytes {
    return this.optimize(shader, { ...options, constants });
  }

  /** Lists the bindings, inputs, outputs and constants of each entry point. */
  reflect(shader: Shader): Reflection {
    return this.#call<Reflection>("reflect", shader)[0];
  }

  /** Shows a shader after so many of the passes, or by default after all. */
  trace(shader: Shader, options: OptimizeOptions & { after?: number } = {}): Trace {
    const { after = 0xffff_ffff, ...rest } = options;
    return this.#call<Trace>({ trace: { options: forOptimizer(rest), after } }, shader)[0];
  }

  /** The passes that the `passes` option can name. */
  passes(): PassInfo[] {
    return this.#call<PassInfo[]>("passes", "")[0];
  }

  #call<T>(request: unknown, input: string | Shader, includer?: Includer): [T, Bytes] {
    // The instance comes back only from a call that ends well. So a call from inside `include`
    // gets its own, and so does the next one after an exception or a lack of memory.
    const host = this.#idle ?? new Host(this.#module);
    this.#idle = undefined;
    const [json, bytes] = host.call(JSON.stringify(request), toBytes(input), includer);
    this.#idle = host;
    const reply: Reply<T> = JSON.parse(json);
    if ("error" in reply) throw new RnirError(reply.error.text, reply.error.diagnostics);
    return [reply.value, bytes];
  }
}

function forOptimizer({ constants = {}, ...rest }: OptimizeOptions): object {
  const texts = Object.entries(constants).map(([key, value]) => [
    key,
    Object.is(value, -0) ? "-0" : String(value),
  ]);
  return inSnakeCase({ ...rest, constants: texts });
}

function inSnakeCase(options: object): object {
  const rename = (key: string): string => key.replace(/[A-Z]/g, "_$&").toLowerCase();
  return Object.fromEntries(Object.entries(options).map(([key, value]) => [rename(key), value]));
}
