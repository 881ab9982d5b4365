#!/usr/bin/env python3
"""Writes crates/rnir-ir/src/spv/generated/ from the Khronos SPIR-V grammar.

The tables hold no pointers, only spans into each other, so that a process
that links them has nothing to relocate when it starts.
"""

import argparse
import json
import re
from collections.abc import Hashable, Iterable, Sequence
from pathlib import Path
from typing import Any

Entry = dict[str, Any]

OUTPUT = Path(__file__).resolve().parent.parent / "crates/rnir-ir/src/spv/generated"
# The enumerations that have a type in spv/mod.rs, and the masks that get a module of bits.
TYPES = """AddressingModel BuiltIn Capability Decoration Dim ExecutionMode ExecutionModel
GroupOperation ImageFormat MemoryModel Scope SourceLanguage StorageClass""".split()
MASKS = """FPFastMathMode FunctionControl ImageOperands LoopControl MemoryAccess MemorySemantics
SelectionControl""".split()
QUANTIFIERS = {None: "One", "?": "Optional", "*": "Many"}
# Every opcode of core SPIR-V is below this number and is found without a search.
DENSE_OPCODES = 512
NO_VERSION = 0xFF
NO_ROW = 0xFFFF


class Pool:
    """A table whose runs of items are stored once and named by a span."""

    def __init__(self) -> None:
        self.items: list[Any] = []
        self.starts: dict[tuple[Hashable, ...], int] = {(): 0}

    def span(self, items: Iterable[Hashable]) -> str:
        run = tuple(items)
        if run not in self.starts:
            self.starts[run] = len(self.items)
            self.items += run
        return f"S({self.starts[run]}, {len(run)})"


def screaming_snake(name: str) -> str:
    if re.fullmatch(r"\dD", name):
        return name[::-1]
    name = name.replace("NaN", "Nan").replace("OpenCL", "Opencl").replace("DPd", "Dpd")
    name = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z0-9])(?=[A-Z][a-z])", "_", name)
    return re.sub(r"(?<=\d)(?=(KHR|EXT|NV|AMD|INTEL|ARM|QCOM)$)", "_", name).upper()


def name_of(entry: Entry) -> str:
    return str(entry.get("opname") or entry["enumerant"])


def names_of(entry: Entry) -> list[str]:
    """Khronos renames what it adopts from a vendor, and code and text with the old name must still work."""
    return [name_of(entry), *entry.get("aliases", [])]


def value_of(entry: Entry) -> int:
    return int(str(entry.get("opcode", entry.get("value"))), 0)


def version_of(text: str | None) -> int:
    """The minor version of SPIR-V 1.x."""
    return NO_VERSION if text in (None, "None") else int(str(text).removeprefix("1."))


def class_of(entry: Entry) -> str:
    words = re.findall(r"[A-Za-z]+", entry.get("class", "@exclude"))
    return "Other" if words in (["exclude"], ["Reserved"]) else "".join(map(str.title, words))


def array(name: str, element: str, items: Sequence[object], per_line: int) -> str:
    lines = (items[at : at + per_line] for at in range(0, len(items), per_line))
    body = "".join(f"    {', '.join(map(str, line))},\n" for line in lines)
    return f"pub(in crate::spv) static {name}: [{element}; {len(items)}] = [\n{body}];\n\n"


def enumeration(doc: str, name: str, variants: Iterable[str]) -> str:
    body = "".join(f"    {variant},\n" for variant in variants)
    derives = "#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]\n#[non_exhaustive]"
    return f"/// {doc}\n{derives}\npub enum {name} {{\n{body}}}\n\n"


def names_source(groups: dict[str, list[Entry]], kinds: list[Entry]) -> str:
    types = sorted([*TYPES, "Glsl", "Opcode"])
    text = f"#![allow(missing_docs)]\n\nuse crate::spv::{{{', '.join(types)}}};\n\n"
    text += enumeration("What an operand's words mean.", "OperandKind", (k["kind"] for k in kinds))
    classes = sorted({class_of(entry) for entry in groups["Opcode"]})
    text += enumeration("The chapter of the specification that has an opcode.", "Class", classes)
    for group in types:
        text += f"impl {group} {{\n"
        for entry in groups[group]:
            prefix = "Op" if group == "Opcode" else ""
            for name in dict.fromkeys(screaming_snake(n.removeprefix(prefix)) for n in names_of(entry)):
                text += f"    pub const {name}: Self = Self({value_of(entry)});\n"
        text += "}\n\n"
    text += "pub(in crate::spv) mod masks {\n"
    for group in MASKS:
        text += f"    /// The bits of a `{group}` mask.\n"
        text += f"    pub mod {screaming_snake(group).lower()} {{\n"
        for entry in filter(value_of, groups[group]):
            for name in map(screaming_snake, names_of(entry)):
                text += f"        pub const {name}: u32 = {value_of(entry):#x};\n"
        text += "    }\n"
    return text + "}\n"


def tables_source(groups: dict[str, list[Entry]], kinds: list[Entry]) -> str:
    names, operands, capabilities, extensions = Pool(), Pool(), Pool(), Pool()
    capability_values = {
        name: value_of(entry) for entry in groups["Capability"] for name in names_of(entry)
    }

    def row(entry: Entry) -> str:
        listed = entry.get("operands", entry.get("parameters", []))
        present = [operand["kind"] for operand in listed]
        results = ["IdResultType", "IdResult"]
        spans = [
            names.span(name_of(entry)),
            operands.span(
                f"O(K::{operand['kind']}, {QUANTIFIERS[operand.get('quantifier')]})"
                for operand in listed
                if operand["kind"] not in results
            ),
            capabilities.span(f"C({capability_values[c]})" for c in entry.get("capabilities", [])),
            extensions.span(names.span(name) for name in entry.get("extensions", [])),
        ]
        versions = [version_of(entry.get("version", "1.0")), version_of(entry.get("lastVersion"))]
        result_words = sum(kind in present for kind in results)
        return (
            f"row({value_of(entry)}, [{', '.join(spans)}], {versions}, "
            f"{result_words}, {class_of(entry)})"
        )

    rows: list[str] = []
    spans: dict[str, str] = {}
    for group, entries in groups.items():
        spans[group] = f"S({len(rows)}, {len(entries)})"
        rows += map(row, entries)
    every_entry = [entry for entries in groups.values() for entry in entries]
    pairs = {(old, name_of(entry)) for entry in every_entry for old in names_of(entry)[1:]}
    aliases = [f"({names.span(old)}, {names.span(new)})" for old, new in sorted(pairs)]
    opcode_rows = {value_of(entry): at for at, entry in enumerate(groups["Opcode"])}
    all_names = "".join(names.items)
    name_lines = (all_names[at : at + 96] for at in range(0, len(all_names), 96))

    text = "use super::{Class::*, OperandKind as K};\nuse crate::spv::Capability as C;\n"
    text += "use crate::spv::grammar::{Category, Info, Operand as O, Quantifier::*, Span as S, row};\n\n"
    text += f"pub(in crate::spv) const OPCODES: S = {spans['Opcode']};\n"
    text += f"pub(in crate::spv) const GLSL: S = {spans['Glsl']};\n\n"
    text += 'pub(in crate::spv) const NAMES: &str = "\\\n' + "\\\n".join(name_lines) + '";\n\n'
    by_kind = [f"(Category::{kind['category']}, {spans[kind['kind']]})" for kind in kinds]
    text += array("KINDS", "(Category, S)", by_kind, 2)
    dense = [opcode_rows.get(opcode, NO_ROW) for opcode in range(DENSE_OPCODES)]
    text += array("CORE_OPCODE_ROWS", "u16", dense, 14)
    text += array("ALIASES", "(S, S)", aliases, 3)
    text += array("OPERANDS", "O", operands.items, 3)
    text += array("CAPABILITIES", "C", capabilities.items, 10)
    text += array("EXTENSIONS", "S", extensions.items, 6)
    return text + array("ROWS", "Info", rows, 1).removesuffix("\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("headers", type=Path, help="include/spirv/unified1 of SPIRV-Headers")
    headers: Path = parser.parse_args().headers
    core = json.loads((headers / "spirv.core.grammar.json").read_text())
    glsl = json.loads((headers / "extinst.glsl.std.450.grammar.json").read_text())

    kinds: list[Entry] = core["operand_kinds"]
    # Opcodes come first, so that an opcode's place in its group is its row.
    groups = {"Opcode": core["instructions"], "Glsl": glsl["instructions"]}
    groups |= {kind["kind"]: kind.get("enumerants", []) for kind in kinds}
    groups = {group: sorted(entries, key=value_of) for group, entries in groups.items()}

    version = f"{core['major_version']}.{core['minor_version']}, revision {core['revision']}"
    header = (
        "// Generated by tools/generate_grammar.py. Do not edit.\n"
        f"// From the grammar of SPIR-V {version}, and of GLSL.std.450.\n"
        f"// {core['copyright'][0]} {core['copyright'][1]}.\n\n"
    )
    module = "mod names;\npub(super) mod tables;\n\n"
    module += "pub(super) use names::masks;\npub use names::{Class, OperandKind};\n"
    (OUTPUT / "mod.rs").write_text(header + module)
    (OUTPUT / "names.rs").write_text(header + names_source(groups, kinds))
    (OUTPUT / "tables.rs").write_text(header + tables_source(groups, kinds))


if __name__ == "__main__":
    main()
