// Runs the compiler, away from the page's thread.

import { type Bytes, type Diagnostic, load, type Rnir, RnirError } from "rnir";
import wasm from "rnir/rnir.wasm";
import { failure, type Job, type Outcome } from "./messages.js";
import { tables } from "./reflection.js";

const loading = load(new URL(wasm, import.meta.url));

self.onmessage = async ({ data: job }: MessageEvent<Job>): Promise<void> => {
  const outcome: Outcome = { diagnostics: [] };
  try {
    const rnir = await loading;
    self.postMessage("started");
    if (job.kind === "build") build(rnir, job, outcome);
    else
      outcome.disassembly = new TextDecoder().decode(
        rnir.optimize(job.shader, { passes: "", emit: "nir" }),
      );
  } catch (error) {
    outcome.diagnostics.push(...diagnosticsOf(error));
  }
  self.postMessage(outcome);
};

function diagnosticsOf(error: unknown): Diagnostic[] {
  return error instanceof RnirError ? error.diagnostics : [failure(String(error))];
}

function build(rnir: Rnir, job: Job & { kind: "build" }, outcome: Outcome): void {
  const { source, language, passes, strip } = job.project;
  outcome.knownPasses = rnir.passes();
  const onWarning = (warning: Diagnostic): number => outcome.diagnostics.push(warning);
  const shader =
    language === "nir"
      ? (job.original ?? rnir.optimize(new TextEncoder().encode(source), { passes: "" }))
      : rnir.compile(source, { name: `shader.${language}`, onWarning });

  const reflection = rnir.reflect(shader);
  outcome.constants = reflection.entry_points[0]?.spec_constants ?? [];
  // A value may be left over from a constant that has been deleted.
  const ids = new Set(outcome.constants.map((it) => String(it.id)));
  const values = Object.entries(job.project.constants).filter(([id]) => ids.has(id));
  const options = { passes, strip, constants: Object.fromEntries(values) };

  const trace = rnir.trace(shader, { ...options, after: job.after });
  let spirv: Bytes | undefined;
  try {
    spirv = rnir.optimize(shader, options);
  } catch (error) {
    outcome.diagnostics.push(...diagnosticsOf(error));
  }
  outcome.output = {
    sizeBefore: shader.length,
    spirv,
    passes: trace.passes,
    ir: trace.ir,
    picture: new Blob([trace.svg], { type: "image/svg+xml" }),
    reflection: tables(reflection),
  };
}
