import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { load, RnirError } from "rnir";

const root = fileURLToPath(new URL("../../..", import.meta.url));
const shaders = join(root, "examples/shaders");
const lighting = join(shaders, "lighting.frag");
const command = (...args) =>
  new Uint8Array(execFileSync(process.env.RNIR ?? join(root, "target/debug/rnir"), args));
const rnir = await load();
const spirv = rnir.compile(readFileSync(lighting), { name: lighting });
const text = (bytes) => new TextDecoder().decode(bytes);
const TINTED = `#version 450
#include "tint.glsl"
layout(location = 0) out vec4 color;
void main() { color = vec4(TINT); }`;

test("every example gives the bytes that the command does", () => {
  for (const name of readdirSync(shaders).map((it) => join(shaders, it))) {
    const file = readFileSync(name);
    const shader = name.endsWith(".spv") ? file : rnir.compile(file, { name });
    assert.deepEqual(rnir.optimize(shader), command("opt", name, "-o", "-"), name);
  }
});

test("options, constants and reflection agree with the command", () => {
  assert.deepEqual(
    rnir.optimize(new Uint32Array(spirv.buffer), { strip: true, fastMath: true, emit: "nirb" }),
    command("opt", lighting, "--strip", "--fast-math", "--emit", "nirb"),
  );
  const fixed = command("opt", lighting, "--spec", "FOG=false", "-o", "-");
  assert.deepEqual(rnir.specialize(spirv, { FOG: false }), fixed);
  assert.deepEqual(rnir.specialize(spirv.buffer, { 0: 0n }), fixed);
  assert.deepEqual(rnir.reflect(spirv), JSON.parse(text(command("reflect", lighting, "--json"))));
  const { version } = JSON.parse(readFileSync(join(root, "bindings/js/package.json")));
  assert.equal(text(command("--version")).trim(), `rnir ${version}`);
});

test("includes come from the callback, which may use the compiler too", () => {
  const asked = [];
  const include = (request) => {
    asked.push(request);
    return `const float TINT = LEVEL * ${rnir.reflect(spirv).entry_points.length}.0;`;
  };
  const shader = rnir.compile(TINTED, { name: "a.frag", include, defines: { LEVEL: 0.75 } });
  assert.match(text(rnir.optimize(shader, { emit: "nir" })), /0\.75/);
  assert.deepEqual(asked, [{ path: "tint.glsl", parent: "a.frag", isRelative: true }]);
  assert.throws(() => rnir.compile(TINTED, { name: "a.frag" }), { file: "a.frag", line: 2 });
});

test("an error has the included file and its line", () => {
  const include = () => ({ name: "lib/tint.glsl", text: "\nconst float TINT = nothing;" });
  const place = { name: "RnirError", file: "lib/tint.glsl", line: 2, column: 20 };
  assert.throws(() => rnir.compile(TINTED, { stage: "frag", include }), place);
});

test("the callback's exception comes through, and the compiler still works", () => {
  const include = () => {
    throw new SyntaxError("mine");
  };
  assert.throws(() => rnir.compile(TINTED, { stage: "frag", include }), SyntaxError);
  assert.throws(() => rnir.compile(TINTED, { stage: "frag", include: async () => "" }), TypeError);
  assert.deepEqual(rnir.compile(readFileSync(lighting, "utf8"), { name: lighting }), spirv);
});

test("warnings go to their callback", () => {
  const lines = [];
  const source = "#version 450\nvoid main() { switch (1) { case 1: } }";
  rnir.compile(source, { stage: "vert", onWarning: (warning) => lines.push(warning.line) });
  assert.deepEqual(lines, [2]);
});

test("bad input and wrong options are errors", () => {
  assert.throws(() => rnir.optimize(spirv.subarray(0, 50)), RnirError);
  assert.throws(() => rnir.optimize(spirv, { stirp: true }), /unknown field `stirp`/);
  assert.throws(() => rnir.specialize(spirv, { FOGG: true }), /no specialization constant `FOGG`/);
  assert.throws(() => rnir.compile("", { name: "a.frag.hlsl" }), /only GLSL/);
  assert.throws(() => rnir.optimize(7), TypeError);
});

test("a trace shows the shader after any pass", () => {
  const passes = "inline,promote-vars,dce";
  const after = (count) => rnir.trace(spirv, { passes, after: count });
  assert.deepEqual(
    after(0).passes.map((it) => it.name),
    passes.split(","),
  );
  assert.equal(after(0).ir, text(command("convert", lighting, "--emit", "nir")));
  assert.equal(
    after(2).ir,
    text(command("opt", lighting, "--passes", "inline,promote-vars", "--emit", "nir")),
  );
  assert.match(after(3).svg, /^<svg/);
  assert.ok(rnir.passes().some((it) => it.name === "inline"));
});
