// Lays out a shader's reflection as tables of text.

import type { EntryPoint, Field, Reflection } from "rnir";
import type { Table } from "./messages.js";

/** Laying out more rows than this would hold up the page. */
const MOST_ROWS = 1000;

export function tables(reflection: Reflection): Table[] {
  const shown: Table[] = [];
  let room = MOST_ROWS;
  for (const entry of reflection.entry_points) {
    const size = entry.workgroup_size
      ? `, in workgroups of ${entry.workgroup_size.join(" × ")}`
      : "";
    const all = rowsOf(entry);
    shown.push({ caption: `${entry.stage} shader ${entry.name}${size}`, rows: all.slice(0, room) });
    room -= all.length + 1;
    if (room < 0) return [...shown, { caption: "`rnir reflect` shows the rest.", rows: [] }];
  }
  return shown;
}

function rowsOf(entry: EntryPoint): string[][] {
  return [
    ...entry.bindings.flatMap((it) =>
      fieldRows(`set ${it.set} binding ${it.binding}`, it, [it.kind]),
    ),
    ...entry.push_constants.flatMap((it) => fieldRows("push constants", it, [])),
    ...entry.inputs.flatMap((it) => fieldRows("input", it, it.qualifiers)),
    ...entry.outputs.flatMap((it) => fieldRows("output", it, it.qualifiers)),
    ...entry.spec_constants.map((it) => [
      `constant ${it.id}`,
      it.name ?? "-",
      it.type,
      `default ${it.default}`,
    ]),
  ];
}

function fieldRows(place: string, field: Field, notes: string[], indent = ""): string[][] {
  const keys = ["built_in", "location", "offset", "size", "array_stride", "matrix_stride"] as const;
  const facts = keys
    .filter((key) => key in field)
    .map((key) => `${key.replace("_", " ")} ${field[key]}`);
  if (field.row_major) facts.push("row major");
  const lengths = (field.array ?? []).map((length) => `[${length ?? ""}]`).join("");
  return [
    [place, indent + (field.name ?? "-"), field.type + lengths, [...notes, ...facts].join(", ")],
    ...(field.members ?? []).flatMap((member) => fieldRows("", member, [], `${indent}    `)),
  ];
}
