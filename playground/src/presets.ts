// What the page's lists offer.

import histogram from "../../examples/shaders/histogram.comp";
import lightingFragment from "../../examples/shaders/lighting.frag";
import lightingVertex from "../../examples/shaders/lighting.vert";
import mandelbrot from "../../examples/shaders/mandelbrot.frag";
import type { Project } from "./messages.js";

/** The label of each language, by the extension of its files. */
export const LANGUAGES: ReadonlyMap<string, string> = new Map([
  ["vert", "GLSL vertex"],
  ["tesc", "GLSL tessellation control"],
  ["tese", "GLSL tessellation evaluation"],
  ["geom", "GLSL geometry"],
  ["frag", "GLSL fragment"],
  ["comp", "GLSL compute"],
  ["task", "GLSL task"],
  ["mesh", "GLSL mesh"],
  ["rgen", "GLSL ray generation"],
  ["rint", "GLSL intersection"],
  ["rahit", "GLSL any hit"],
  ["rchit", "GLSL closest hit"],
  ["rmiss", "GLSL miss"],
  ["rcall", "GLSL callable"],
  ["nir", "IR text"],
]);

const STEP_BY_STEP =
  "inline,remove-dead-functions,split-vars,promote-vars,copy-prop,constant-fold,algebraic,cse,simplify-branches,peephole-select,dce";

/** The label of each list of passes. */
export const PIPELINES: ReadonlyMap<string, string> = new Map([
  [STEP_BY_STEP, "The optimizer's main steps, one by one"],
]);

export function newProject(source: string, language: string, passes = "optimize"): Project {
  return { source, language, passes, strip: false, constants: {} };
}

export const FIRST_EXAMPLE: Project = newProject(lightingFragment, "frag");

export const EXAMPLES: ReadonlyMap<string, Project> = new Map([
  ["Lighting", FIRST_EXAMPLE],
  ["Lighting's vertex shader", newProject(lightingVertex, "vert")],
  ["Histogram", newProject(histogram, "comp")],
  ["Mandelbrot, pass by pass", newProject(mandelbrot, "frag", STEP_BY_STEP)],
  ["Lighting, lowered for a GPU", newProject(lightingFragment, "frag", "classic")],
]);
