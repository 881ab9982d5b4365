//! Decodes the commonest instructions once, so that running them asks nothing of the IR.

use std::ops::Range;

use rnir_ir::{
    AluOp, Effects, Index, Intrinsic, IntrinsicClass, Label, LabelKind, Modes, Op, Region, Swizzle,
    Type, Value,
};
use rustc_hash::FxHashMap;

use super::{Plan, Program};
use crate::scalar::Data;

/// Where a scalar is: a register, or past those one of the program's fixed scalars.
pub(crate) type Source = usize;

/// A plain load or store of a scalar or vector.
#[derive(Clone, Debug)]
pub(crate) struct Transfer {
    pub address: Source,
    /// The scalars that are loaded into or stored.
    pub scalars: Range<Source>,
    pub component: Type,
    pub stride: u32,
}

/// An instruction, as the machine runs it.
#[derive(Clone, Debug, Default)]
pub(crate) enum Decoded {
    /// With the type and the scalars of each source, after its swizzle.
    Alu(AluOp, Type, Box<[(Type, Box<[Source]>)]>),
    /// A `mov` or a `vec`.
    Gather(Box<[Source]>),
    Load(Transfer),
    Store(Transfer),
    Member {
        parent: Source,
        offset: i64,
    },
    /// An element at an index that is stray from `length` on.
    Element {
        parent: Source,
        index: Source,
        length: u64,
        stride: u32,
    },
    /// With the first instruction of each arm.
    If {
        condition: Source,
        arms: [Value; 2],
    },
    /// With the instruction that it leads to.
    Jump {
        label: Label,
        kind: LabelKind,
        target: Value,
        args: Box<[Range<Source>]>,
    },
    /// It needs other invocations.
    Meeting,
    #[default]
    Other,
}

pub(super) struct Decoder<'p> {
    program: &'p Program<'p>,
    /// The constants and addresses that decoded instructions read.
    pub fixed: Data,
    starts: FxHashMap<Value, Source>,
}

impl<'p> Decoder<'p> {
    pub fn new(program: &'p Program<'p>) -> Self {
        Self { program, fixed: Data::new(), starts: FxHashMap::default() }
    }

    pub fn decode(&mut self, plan: &Plan, inst: Value) -> Decoded {
        let (code, tables) = (plan.code, &self.program.tables);
        let first = |region: Region| code.first(region).expect("a region has a terminator");
        let stored = || plan.pointee(code.arg(inst, 0));
        // An array of buffers is no memory that an address could step through.
        let picks_buffer = || {
            code.arg(inst, 0).as_var().is_some()
                && code.modes(inst).intersects(Modes::UBO | Modes::SSBO)
        };
        match code.op(inst) {
            Op::Alu(op, _) => {
                let sources = code.srcs(inst).map(|src| {
                    let whole = self.sources(plan, src.value);
                    let swizzle = if src.swizzle.is_empty() {
                        Swizzle::identity(whole.len() as u32)
                    } else {
                        src.swizzle
                    };
                    (
                        code.src_type(src),
                        swizzle
                            .iter()
                            .map(|component| whole.start + component as usize)
                            .collect::<Box<_>>(),
                    )
                });
                match op {
                    AluOp::Mov | AluOp::Vec => {
                        Decoded::Gather(sources.flat_map(|(_, scalars)| scalars).collect())
                    }
                    _ => Decoded::Alu(op, code.result_type(inst), sources.collect()),
                }
            }
            Op::Intrinsic(intrinsic @ (Intrinsic::LoadDeref | Intrinsic::StoreDeref), _)
                if stored().ty.is_numeric() && code.index(inst, Index::WriteMask) == 0 =>
            {
                let is_load = intrinsic == Intrinsic::LoadDeref;
                let transfer = Transfer {
                    address: self.sources(plan, code.arg(inst, 0)).start,
                    scalars: self.sources(plan, if is_load { inst } else { code.arg(inst, 1) }),
                    component: stored().ty.component(),
                    stride: tables.stride(stored()),
                };
                if is_load { Decoded::Load(transfer) } else { Decoded::Store(transfer) }
            }
            Op::DerefStruct(member) => Decoded::Member {
                parent: self.sources(plan, code.arg(inst, 0)).start,
                offset: tables.part(stored(), member.into()).1,
            },
            Op::DerefArray if !picks_buffer() => {
                let negative = 1 << (code.ty(code.arg(inst, 1)).bits().min(32) - 1);
                Decoded::Element {
                    parent: self.sources(plan, code.arg(inst, 0)).start,
                    index: self.sources(plan, code.arg(inst, 1)).start,
                    length: tables
                        .length(stored().ty)
                        .map_or(negative, |length| negative.min(length.into())),
                    stride: tables.stride(stored()),
                }
            }
            Op::If(_) => Decoded::If {
                condition: self.sources(plan, code.arg(inst, 0)).start,
                arms: code.region_pair(inst).map(first),
            },
            Op::Jump(label) => {
                let after_construct = || code.next(code.owner(label)?);
                let target = code.label_region(label).map(first).or_else(after_construct);
                Decoded::Jump {
                    label,
                    kind: code.label_kind(label),
                    target: target.expect("a region ends in a terminator"),
                    args: code.args(inst).map(|arg| self.sources(plan, arg)).collect(),
                }
            }
            op if needs_others(op, code.effects(inst)) => Decoded::Meeting,
            _ => Decoded::Other,
        }
    }

    fn sources(&mut self, plan: &Plan, value: Value) -> Range<Source> {
        if value.is_instruction() {
            return plan.slot(value).registers.clone();
        }
        let scalars = self.program.fixed_value(value);
        let start = *self.starts.entry(value).or_insert_with(|| {
            self.fixed.extend_from_slice(scalars);
            self.program.register_count + self.fixed.len() - scalars.len()
        });
        start..start + scalars.len()
    }
}

fn needs_others(op: Op, effects: Effects) -> bool {
    match op {
        // The neighbours' inputs are known without waiting for them.
        Op::Intrinsic(intrinsic, _) if intrinsic.class() == IntrinsicClass::Interpolation => false,
        Op::Intrinsic(..) | Op::Tex(_) => effects.contains(Effects::CONVERGENT),
        _ => false,
    }
}
