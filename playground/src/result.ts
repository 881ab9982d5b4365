// The right half of the page.

import { byId, make, options } from "./dom.js";
import { Editor } from "./editor.js";
import type { Output, Table } from "./messages.js";

/** Browsers draw pictures on the page's thread, so a larger one is only offered as a file. */
const LARGEST_PICTURE = 500_000;

const section = byId("result", HTMLElement);
const sizes = byId("sizes", HTMLElement);
const after = byId("after", HTMLSelectElement);
const picture = byId("picture", HTMLImageElement);
const pictureLink = byId("graph-link", HTMLAnchorElement);
const download = byId("download", HTMLButtonElement);
const ir = new Editor(byId("ir", HTMLElement), "IR");
let spirvUrl = "";

byId("views", HTMLElement).onchange = ({ target }): void => {
  for (const pane of section.querySelectorAll<HTMLElement>(".pane")) {
    pane.hidden = pane.id !== (target as HTMLInputElement).value;
  }
};

download.onclick = (): void => {
  Object.assign(make("a"), { href: spirvUrl, download: "shader.spv" }).click();
};

/** The number of passes after which the shader is to be shown, unless that is all of them. */
export function chosenPass(): number | undefined {
  return after.value === "" ? undefined : Number(after.value);
}

export function chooseLastPass(): void {
  after.value = "";
}

export function showBusy(): void {
  section.ariaBusy = "true";
  download.disabled = true;
  sizes.textContent = "Compiling…";
}

/** Without an output, the last one stays, dimmed. */
export function showResult(output: Output | undefined): void {
  section.ariaBusy = "false";
  section.classList.toggle("stale", !output);
  download.disabled = !output?.spirv;
  sizes.textContent = output
    ? describeSizes(output)
    : "There is no result until the errors are mended.";
  if (!output) return;

  showPasses(output.passes);
  ir.text = output.ir;
  byId("reflection", HTMLElement).replaceChildren(...output.reflection.map(makeTable));

  // As an image, an SVG document can neither run scripts nor load anything.
  URL.revokeObjectURL(pictureLink.href);
  pictureLink.href = URL.createObjectURL(output.picture);
  const isTooLarge = output.picture.size > LARGEST_PICTURE;
  pictureLink.textContent = `Download the picture${isTooLarge ? ", which is too large to show" : ""}`;
  picture.hidden = isTooLarge;
  if (!isTooLarge) picture.src = pictureLink.href;

  URL.revokeObjectURL(spirvUrl);
  spirvUrl = output.spirv ? URL.createObjectURL(new Blob([output.spirv])) : "";
}

function describeSizes({ sizeBefore, spirv }: Output): string {
  const before = `${sizeBefore.toLocaleString("en")} bytes before`;
  if (!spirv) return `${before}. SPIR-V cannot express the result.`;
  const share = Math.round((100 * spirv.length) / sizeBefore);
  return `${before}, ${spirv.length.toLocaleString("en")} after (${share}%)`;
}

function showPasses(passes: Output["passes"]): void {
  const chosen = after.value;
  const labels = passes.map(
    (it, index) => `${index + 1}. ${it.name}${it.changed ? "" : " (no change)"}`,
  );
  const entries = ["no pass", ...labels].map(
    (label, count) => [count === passes.length ? "" : String(count), label] as const,
  );
  after.replaceChildren(...options(entries));
  after.value = entries.some(([value]) => value === chosen) ? chosen : "";
}

function makeTable({ caption, rows }: Table): HTMLTableElement {
  const head = make("tr", ...["Place", "Name", "Type", "Details"].map((it) => make("th", it)));
  const body = rows.map((row) => make("tr", ...row.map((it) => make("td", it))));
  return make("table", make("caption", caption), ...(rows.length ? [head, ...body] : []));
}
