//! Whether some modules together use every kind of instruction and every field.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Debug;

use rnir_ir::{
    Access, AluOp, AtomicOp, Effects, Flags, Index, Intrinsic, Modes, Module, Op, Qualifiers,
    TexOp, TexSrc,
};

use crate::{SAMPLES, parsed};

/// The variants of the enums that have no list of their own.
const VARIANTS: [(&str, &str); 4] = [
    (
        "op",
        "Phi Alu Construct Extract Insert Select CopyLogical DerefStruct DerefArray DerefWildcard \
        DerefPtrAsArray DerefCast DerefTexel Intrinsic Tex Call Generic Custom If Loop Switch Jump \
        Return Kill Terminate Unreachable GenericTerminator",
    ),
    ("jump", "IfExit Body Continue LoopExit Case SwitchExit"),
    ("type", "Array Struct Pointer Image Sampler SampledImage Generic"),
    ("constant", "Bits Undef Null Composite Spec Operation"),
];

/// Each field of these must take two values, so a field that is added later needs a sample too.
const RECORDS: &str = "ShaderInfo Target EntryPoint GraphEntryPoint EntryMode Variable Attributes \
    Annotation Function Param ArrayType StructType Member PointerType ImageType Tex Generic \
    CustomIntrinsic Location";

/// The variants that the fields of those records must show between them.
const FIELD_VALUES: [(&str, &str); 4] = [
    ("length", "Known Spec Runtime"),
    ("block", "None Interface Buffer"),
    ("inlining", "Default Always Never"),
    ("operands", "Literal Arg Text String Type Constant Variable Function"),
];

#[derive(Default)]
struct Seen {
    kinds: BTreeSet<(&'static str, String)>,
    /// The values of each field of each record.
    fields: BTreeMap<(String, String), BTreeSet<String>>,
}

/// The words of a text, in order.
fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

impl Seen {
    fn kind(&mut self, family: &'static str, item: impl Debug) {
        self.kinds.insert((family, words(&format!("{item:?}")).next().unwrap().into()));
    }

    fn bits(&mut self, family: &'static str, set: impl bitflags::Flags) {
        self.kinds.extend(set.iter_names().map(|(name, _)| (family, name.into())));
    }

    /// Finds the fields of the records in a derived `Debug` text, which has private ones too.
    fn records(&mut self, item: impl Debug) {
        let text = format!("{item:#?}");
        let depth = |line: &str| line.len() - line.trim_start().len();
        let lines: Vec<_> = text.lines().collect();
        for (at, line) in lines.iter().enumerate() {
            let name = line.strip_suffix(" {").and_then(|start| words(start).last());
            let Some(name) = name.filter(|&name| words(RECORDS).any(|record| record == name))
            else {
                continue;
            };
            let inside: Vec<_> =
                lines[at + 1..].iter().take_while(|inner| depth(inner) > depth(line)).collect();
            let is_field = |inner: &str| depth(inner) == depth(line) + 4 && inner.contains(": ");
            for field in inside.chunk_by(|_, next| !is_field(next)) {
                let field: String = field.iter().map(|line| line.trim()).collect();
                let (key, value) = field.split_once(": ").unwrap();
                self.fields.entry((name.into(), key.into())).or_default().insert(value.into());
            }
        }
    }

    fn module(&mut self, module: &Module) {
        self.records(module);
        module.types().for_each(|ty| self.kind("type", module.kind(ty)));
        module.constants().for_each(|value| self.kind("constant", module.constant(value)));
        for variable in module.globals().iter().map(|&var| module.variable(var)) {
            self.bits("mode", variable.mode());
        }
        for id in module.custom_intrinsics() {
            self.bits("effect", module.custom_intrinsic(id).effects);
        }
        for code in module.functions().filter_map(|id| module.code(id)) {
            code.locals().iter().for_each(|&var| self.bits("mode", module.variable(var).mode()));
            for inst in code.definitions() {
                self.bits("flag", code.flags(inst));
                self.op(module, code.op(inst));
                if let Op::Jump(label) = code.op(inst) {
                    self.kind("jump", code.label_kind(label));
                }
            }
        }
    }

    fn op(&mut self, module: &Module, op: Op) {
        self.kind("op", op);
        match op {
            Op::Alu(alu, _) => self.kind("alu", alu),
            Op::Tex(id) => {
                self.kind("tex", module.tex(id).op);
                module.tex(id).sources().for_each(|source| self.kind("source", source));
            }
            Op::Intrinsic(intrinsic, _) => {
                self.kind("intrinsic", intrinsic);
                for &index in intrinsic.indices() {
                    let value = module.index_of(op, index);
                    match index {
                        Index::AtomicOp => {
                            self.kind("atomic", AtomicOp::from_number(value).unwrap())
                        }
                        Index::Access | Index::SrcAccess => {
                            self.bits("access", Access::from_bits_retain(value))
                        }
                        _ => {}
                    }
                    if value != 0 {
                        self.kind("index", index);
                    }
                }
            }
            _ => {}
        }
    }

    fn everything() -> Self {
        let mut all = Self::default();
        for (family, names) in VARIANTS {
            all.kinds.extend(words(names).map(|name| (family, name.into())));
        }
        AluOp::ALL.iter().for_each(|op| all.kind("alu", op));
        Intrinsic::ALL.iter().for_each(|intrinsic| all.kind("intrinsic", intrinsic));
        Index::ALL.iter().for_each(|index| all.kind("index", index));
        AtomicOp::ALL.iter().for_each(|op| all.kind("atomic", op));
        TexOp::ALL.iter().for_each(|op| all.kind("tex", op));
        TexSrc::ALL.iter().for_each(|source| all.kind("source", source));
        all.bits("flag", Flags::all());
        all.bits("mode", Modes::all());
        all.bits("access", Access::all());
        all.bits("effect", Effects::all());
        all
    }

    /// Whether a field of this name ever held this word.
    fn has_value(&self, field: &str, word: &str) -> bool {
        let values =
            self.fields.iter().filter(|((_, key), _)| key == field).flat_map(|(_, all)| all);
        values.flat_map(|value| words(value)).any(|found| found == word)
    }
}

#[track_caller]
pub fn require_everything(modules: impl Iterator<Item = Module>) {
    let mut seen = Seen::default();
    // What is interned but unused is not stored, and must not count.
    modules.for_each(|module| seen.module(&module.compacted()));

    let everything = Seen::everything().kinds;
    let mut missing: Vec<_> = everything
        .difference(&seen.kinds)
        .map(|(family, name)| format!("the {family} {name}"))
        .collect();
    let absent = words(RECORDS).filter(|name| seen.fields.keys().all(|(record, _)| record != name));
    missing.extend(absent.map(|record| format!("any {record}")));
    let constant = seen.fields.iter().filter(|(_, values)| values.len() < 2);
    missing.extend(constant.map(|((record, field), _)| format!("a second {record}::{field}")));
    let qualifiers = Qualifiers::all().iter_names().map(|(name, _)| ("qualifiers", name));
    let variants =
        FIELD_VALUES.iter().flat_map(|&(field, all)| words(all).map(move |word| (field, word)));
    let unused = qualifiers.chain(variants).filter(|(field, word)| !seen.has_value(field, word));
    missing.extend(unused.map(|(field, word)| format!("{word} in {field}")));
    assert!(missing.is_empty(), "no sample has {}", missing.join(", "));
}

#[test]
fn samples_use_everything() {
    require_everything(SAMPLES.iter().map(|(_, text)| parsed(text)));
}
