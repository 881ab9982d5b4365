// The controls, and the way from an edit to a result.

import type { Bytes, Diagnostic, SpecConstant } from "rnir";
import { Compiler } from "./compiler.js";
import { byId, make, options } from "./dom.js";
import { Editor } from "./editor.js";
import { fromFragment, toFragment } from "./link.js";
import type { Project } from "./messages.js";
import { EXAMPLES, FIRST_EXAMPLE, LANGUAGES, newProject, PIPELINES } from "./presets.js";
import { chooseLastPass, chosenPass, showBusy, showResult } from "./result.js";

/** The pause in typing after which a build starts, in milliseconds. */
const PAUSE = 150;
const MOST_CONSTANTS = 500;
const LARGEST_FILE = 16 << 20;

const language = byId("language", HTMLSelectElement);
const passes = byId("passes", HTMLInputElement);
const strip = byId("strip", HTMLInputElement);
const example = byId("example", HTMLSelectElement);
const file = byId("file", HTMLInputElement);
const link = byId("link", HTMLInputElement);
const notice = byId("notice", HTMLElement);
const builder = new Compiler();
const disassembler = new Compiler();
const editor = new Editor(byId("source", HTMLElement), "Source", () => {
  original = undefined;
  scheduleBuild();
});

let constants: Project["constants"] = {};
let shownConstants = "";
let original: Bytes | undefined;
let timer: number | undefined;
/** Counts changes, so that a result for an older project is dropped. */
let revision = 0;

function project(): Project {
  return {
    source: editor.text,
    language: language.value,
    passes: passes.value,
    strip: strip.checked,
    constants,
  };
}

function open(it: Project): void {
  language.value = LANGUAGES.has(it.language) ? it.language : "frag";
  passes.value = it.passes;
  strip.checked = it.strip;
  constants = { ...it.constants };
  shownConstants = "";
  original = undefined;
  editor.setLanguage(language.value);
  editor.text = it.source;
  chooseLastPass();
  scheduleBuild();
}

function scheduleBuild(): void {
  revision += 1;
  link.hidden = true;
  notice.textContent = "";
  showBusy();
  clearTimeout(timer);
  timer = setTimeout(build, PAUSE);
}

async function build(): Promise<void> {
  const asked = revision;
  const outcome = await builder.run({
    kind: "build",
    project: project(),
    after: chosenPass(),
    original,
  });
  if (!outcome || asked !== revision) return;
  const pipelines = byId("pipelines", HTMLDataListElement);
  if (outcome.knownPasses && pipelines.options.length === 0) {
    const single = outcome.knownPasses.map((it) => [it.name, it.summary] as const);
    pipelines.append(...options([...PIPELINES, ...single]));
  }
  if (outcome.constants) showConstants(outcome.constants);
  showProblems(outcome.diagnostics);
  showResult(outcome.output);
}

function showProblems(diagnostics: Diagnostic[]): void {
  editor.mark(diagnostics);
  const items = diagnostics.map((it) => {
    const place = it.line === null ? "" : ` at line ${it.line}`;
    const button = make("button", `${it.severity}${place}: ${it.message.slice(0, 1000)}`);
    button.className = it.severity;
    button.onclick = (): void => editor.goTo(it);
    return make("li", button);
  });
  byId("problems", HTMLElement).replaceChildren(...items);
}

function showConstants(list: SpecConstant[]): void {
  // New fields would take the focus from one that is being typed in.
  if (JSON.stringify(list) === shownConstants) return;
  shownConstants = JSON.stringify(list);
  const fields = list.slice(0, MOST_CONSTANTS).map((it) => {
    const input = make("input");
    input.placeholder = String(it.default);
    input.value = constants[it.id] ?? "";
    input.oninput = (): void => {
      if (input.value.trim()) constants[it.id] = input.value.trim();
      else delete constants[it.id];
      scheduleBuild();
    };
    return make("label", `${it.name ?? `id ${it.id}`} (${it.type}) `, input);
  });
  byId("constant-fields", HTMLElement).replaceChildren(...fields);
  byId("constants", HTMLElement).hidden = fields.length === 0;
}

async function openFile(chosen: File): Promise<void> {
  if (chosen.size > LARGEST_FILE) {
    notice.textContent = `${chosen.name} is over ${LARGEST_FILE >> 20} MiB. Use the rnir command.`;
    return;
  }
  const bytes = new Uint8Array(await chosen.arrayBuffer());
  const extensions = chosen.name.toLowerCase().split(".").slice(1).reverse();
  if (extensions[0] !== "spv" && extensions[0] !== "nirb" && !bytes.includes(0)) {
    const stated = extensions.find((it) => LANGUAGES.has(it));
    const guessed = language.value === "nir" ? "frag" : language.value;
    return open(newProject(new TextDecoder().decode(bytes), stated ?? guessed));
  }
  notice.textContent = `Opening ${chosen.name}…`;
  const outcome = await disassembler.run({ kind: "disassemble", shader: bytes });
  if (outcome?.disassembly !== undefined) {
    open(newProject(outcome.disassembly, "nir"));
    original = bytes;
  } else if (outcome) {
    notice.textContent = `Cannot open ${chosen.name}: ${outcome.diagnostics[0]?.message}`;
  }
}

/** Returns whether the address holds a project. */
async function openLink(): Promise<boolean> {
  const shared = await fromFragment(location.hash).catch(() => undefined);
  if (shared) open(shared);
  return shared !== undefined;
}

function reportDamagedLink(): void {
  if (location.hash) notice.textContent = "This link is damaged or cut short.";
}

language.append(...options(LANGUAGES));
example.append(...options(Array.from(EXAMPLES.keys(), (name) => [name, name] as const)));

language.onchange = (): void => {
  editor.setLanguage(language.value);
  scheduleBuild();
};
passes.oninput = (): void => {
  chooseLastPass();
  scheduleBuild();
};
strip.onchange = scheduleBuild;
byId("after", HTMLSelectElement).onchange = scheduleBuild;
example.onchange = (): void => {
  const chosen = EXAMPLES.get(example.value);
  if (chosen) open(chosen);
};
byId("open", HTMLButtonElement).onclick = (): void => file.click();
file.onchange = async (): Promise<void> => {
  const chosen = file.files?.[0];
  if (chosen) await openFile(chosen);
  // Or else choosing the same file again would be no change.
  file.value = "";
};
byId("share", HTMLButtonElement).onclick = async (): Promise<void> => {
  history.replaceState(null, "", await toFragment(project()));
  link.value = location.href;
  link.hidden = false;
  link.select();
  try {
    await navigator.clipboard.writeText(link.value);
    notice.textContent = "The link is copied.";
  } catch {
    notice.textContent = "Copy this link.";
  }
};
window.onhashchange = async (): Promise<void> => {
  if (!(await openLink())) reportDamagedLink();
};

if (!(await openLink())) {
  open(FIRST_EXAMPLE);
  reportDamagedLink();
}
