/** Bytes that the caller owns. */
export type Bytes = Uint8Array<ArrayBuffer>;

/** SPIR-V, `.nir` or `.nirb`, known by its content. */
export type Shader = ArrayBuffer | ArrayBufferView;

/** An error or a warning, with as much of its place as is known. */
export interface Diagnostic {
  severity: "error" | "warning";
  message: string;
  file: string | null;
  /** From 1. */
  line: number | null;
  /** In code points, from 1. */
  column: number | null;
  /** The message as the command prints it, with the source that it speaks of. */
  text: string;
}

/** What an `#include` asks for. */
export interface Include {
  /** The text between the quotes or angle brackets. */
  path: string;
  /** The name of the file that includes it. */
  parent: string;
  /** Whether it is in quotes. */
  isRelative: boolean;
}

/** An included file with a name of its own. One name must mean one text. */
export interface Source {
  name: string;
  text: string | Uint8Array;
}

export interface CompileOptions {
  /** What messages call the source. It says the stage, as in `lit.frag`, unless `stage` does. */
  name?: string;
  /** `vert`, `frag`, `comp` and so on. */
  stage?: string;
  /** The name that the pipeline will ask for. By default it is `main`. */
  entry?: string;
  /** Macros. `null` defines one without a value. */
  defines?: Record<string, string | number | boolean | null>;
  /** Gives an included file at once, or nothing if there is none. */
  include?: (include: Include) => string | Uint8Array | Source | null | undefined;
  /** From `vulkan1.0` to `vulkan1.4`. By default it is `vulkan1.3`. */
  targetEnv?: string;
  /** Keep what a source debugger needs. */
  debugInfo?: boolean;
  /** Give a resource without a binding the lowest free one of its set. */
  autoBindUniforms?: boolean;
  /** Give an input or output without a location the next free one. */
  autoMapLocations?: boolean;
  onWarning?: (warning: Diagnostic) => void;
}

/** Values of specialization constants, by id or name. A string is read as `--spec` reads it. */
export type Constants = Record<string | number, boolean | number | bigint | string>;

export interface OptimizeOptions {
  /** A list as for `rnir opt --passes`. By default it is `optimize`. */
  passes?: string;
  /** Specialization constants to fix before the passes run. */
  constants?: Constants;
  /** Fix all other specialization constants at their defaults. */
  freezeRest?: boolean;
  /** The one entry point to keep. */
  entry?: string;
  /** Drop names and source locations. */
  strip?: boolean;
  /** Prefer small code to fast code. */
  optimizeSize?: boolean;
  /** Allow float rewrites that Vulkan does not, except in `precise` code. */
  fastMath?: boolean;
  keepBindings?: boolean;
  keepInterface?: boolean;
  keepSpecConstants?: boolean;
  /** The form of the result. By default it is `spv`. */
  emit?: "spv" | "nir" | "nirb";
}

/** A shader part of the way through its passes. */
export interface Trace {
  /** All passes that ran. A named pipeline such as `classic` appears as its passes. */
  passes: { name: string; changed: boolean }[];
  /** The IR as text. */
  ir: string;
  /** A picture of the control flow, as an SVG document. */
  svg: string;
}

export interface PassInfo {
  name: string;
  summary: string;
}

/** The JSON of `rnir reflect --json`, with its keys. */
export interface Reflection {
  entry_points: EntryPoint[];
}

/** What a pipeline must give to one entry point, and gets from it. */
export interface EntryPoint {
  name: string;
  stage: string;
  bindings: Binding[];
  push_constants: Field[];
  inputs: Port[];
  outputs: Port[];
  spec_constants: SpecConstant[];
  workgroup_size?: [number, number, number];
  workgroup_size_ids?: [number | null, number | null, number | null];
}

/** A variable or a member of a struct. It has only the keys that apply. */
export interface Field {
  name: string | null;
  type: string;
  array?: (number | null)[];
  offset?: number;
  size?: number;
  array_stride?: number;
  matrix_stride?: number;
  row_major?: boolean;
  location?: number;
  built_in?: string;
  members?: Field[];
}

/** A descriptor, or an array of them. */
export interface Binding extends Field {
  set: number;
  binding: number;
  kind: string;
  count: number | null;
  used: boolean;
  writable: boolean;
  input_attachment_index?: number;
}

/** An input or output of a stage. */
export interface Port extends Field {
  component: number;
  qualifiers: string[];
  used: boolean;
  index?: number;
}

/** A scalar that the pipeline may set. */
export interface SpecConstant {
  id: number;
  name: string | null;
  type: string;
  /** `null` if it is not finite. An integer beyond 53 bits is rounded. */
  default: boolean | number | null;
}
