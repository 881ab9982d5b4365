// What the page and its worker tell each other.

import type { Bytes, Diagnostic, PassInfo, SpecConstant, Trace } from "rnir";

/** All that the result depends on, and so all that a link holds. */
export interface Project {
  source: string;
  /** A stage of GLSL, or `nir` for the IR's text. */
  language: string;
  passes: string;
  strip: boolean;
  /** Values by id, as typed. */
  constants: Record<string, string>;
}

export type Job =
  | {
      kind: "build";
      project: Project;
      /** The number of passes after which the shader is shown, unless that is all of them. */
      after: number | undefined;
      /** The binary file that the source is the text of, until that is edited. */
      original: Bytes | undefined;
    }
  | { kind: "disassemble"; shader: Bytes };

export interface Table {
  caption: string;
  rows: string[][];
}

export interface Output {
  sizeBefore: number;
  /** Nothing if the passes leave IR that SPIR-V cannot express. */
  spirv: Bytes | undefined;
  passes: Trace["passes"];
  ir: string;
  picture: Blob;
  reflection: Table[];
}

/** As much as a job got to. */
export interface Outcome {
  diagnostics: Diagnostic[];
  knownPasses?: PassInfo[];
  constants?: SpecConstant[];
  output?: Output;
  disassembly?: string;
}

export function failure(text: string): Diagnostic {
  return { severity: "error", message: text, file: null, line: null, column: null, text };
}
