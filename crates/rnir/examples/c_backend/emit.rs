//! The C for the instructions of a classic shader.

use rnir::spv::BuiltIn;
use rnir::{AluOp, AtomicOp, Code, Index, Intrinsic, LabelKind, Op, Region, Step, Value};

use super::alu;

/// The statements of a function, or else what cannot be said in them.
pub fn body(code: Code) -> Result<String, String> {
    let (emitter, mut text, mut depth) = (Emitter { code }, String::new(), 1);
    for step in code.steps(code.root()) {
        let lines = match step {
            Step::Enter(region) | Step::Leave(region) if region == code.root() => continue,
            Step::Enter(region) => vec![emitter.opening(region) + "{"],
            Step::Leave(_) => vec!["}".into()],
            Step::Exit(construct) => emitter.exit(construct),
            Step::Instruction(inst) => emitter
                .instruction(inst)
                .ok_or_else(|| format!("this back end has no C for `{}`", code.quote(inst)))?,
        };
        for line in lines {
            depth -= usize::from(line.starts_with('}'));
            text += &format!("{}{line}\n", "    ".repeat(depth));
            depth += usize::from(line.ends_with('{'));
        }
    }
    Ok(text)
}

struct Emitter<'a> {
    code: Code<'a>,
}

impl Emitter<'_> {
    /// One component of a value, which is a C variable of its own.
    fn scalar(&self, value: Value, lane: u32) -> String {
        match (value.index(), self.code.module().as_bits(value)) {
            (Some(index), _) => format!("v{index}_{lane}"),
            (None, Some(lanes)) => format!("{}u", lanes[lane as usize]),
            (None, None) => "0u".into(),
        }
    }

    fn arg(&self, inst: Value, position: usize) -> String {
        self.scalar(self.code.arg(inst, position), 0)
    }

    fn lanes(&self, value: Value) -> std::ops::Range<u32> {
        0..self.code.ty(value).components()
    }

    fn define(
        &self,
        inst: Value,
        component: impl Fn(u32) -> Option<String>,
    ) -> Option<Vec<String>> {
        let line =
            |lane| Some(format!("uint32_t {} = {};", self.scalar(inst, lane), component(lane)?));
        self.lanes(inst).map(line).collect()
    }

    /// What stands before the block of a region.
    fn opening(&self, region: Region) -> String {
        let (code, label) = (self.code, region.label());
        match (code.label_kind(label), code.owner(label)) {
            (LabelKind::Arm, Some(branch)) if code.regions(branch)[0] == region => {
                format!("if ({}) ", self.arg(branch, 0))
            }
            (LabelKind::Arm, _) => "else ".into(),
            (LabelKind::Case, _) => {
                let cases =
                    code.case_literals(region).iter().map(|literal| format!("case {literal}u: "));
                let default = code.is_default_case(region).then(|| "default: ".into());
                cases.chain(default).collect()
            }
            _ => format!("l{}: ", label.index()),
        }
    }

    fn exit(&self, construct: Value) -> Vec<String> {
        let label = format!("l{}:;", self.code.exit(construct).index());
        match self.code.op(construct) {
            Op::If(_) => Vec::new(),
            Op::Switch(_) => vec!["}".into(), label],
            _ => vec![label],
        }
    }

    fn instruction(&self, inst: Value) -> Option<Vec<String>> {
        let code = self.code;
        let mut types = code.args(inst).chain([inst]).map(|value| code.ty(value));
        if !types.all(|ty| ty.is_void() || ty.is_numeric() && matches!(ty.bits(), 1 | 32)) {
            return None;
        }
        match code.op(inst) {
            Op::Alu(op, _) => self.define(inst, |lane| self.arithmetic(inst, op, lane)),
            Op::Intrinsic(intrinsic, _) => self.intrinsic(inst, intrinsic),
            Op::If(_) | Op::Loop(_) => Some(Vec::new()),
            Op::Switch(_) => Some(vec![format!("switch ({}) {{", self.arg(inst, 0))]),
            // C falls out of an `if`, and into the next case.
            Op::Jump(label)
                if matches!(code.label_kind(label), LabelKind::IfExit | LabelKind::Case) =>
            {
                Some(Vec::new())
            }
            Op::Jump(label) => Some(vec![format!("goto l{};", label.index())]),
            Op::Return | Op::Unreachable => Some(vec!["return;".into()]),
            _ => None,
        }
    }

    fn arithmetic(&self, inst: Value, op: AluOp, lane: u32) -> Option<String> {
        let read = |src: rnir::Src, lane| self.scalar(src.value, src.swizzle.get(lane));
        match op {
            AluOp::Mov => Some(read(self.code.src(inst, 0), lane)),
            AluOp::Vec => Some(read(self.code.src(inst, lane as usize), 0)),
            _ => {
                let operands: Vec<String> = self.code.srcs(inst).map(|src| read(src, 0)).collect();
                alu::expression(op, &operands, self.code.ty(inst).bits() == 1)
            }
        }
    }

    fn intrinsic(&self, inst: Value, intrinsic: Intrinsic) -> Option<Vec<String>> {
        use Intrinsic::*;
        let (code, index) = (self.code, |index| self.code.index(inst, index));
        let word = |lane| self.word(inst, intrinsic, lane);
        match intrinsic {
            DeclReg => self.define(inst, |_| Some("0".into())),
            LoadReg => self.define(inst, |lane| Some(self.scalar(code.arg(inst, 0), lane))),
            StoreReg => self.store(inst, |lane| self.scalar(code.arg(inst, 1), lane)),
            LoadSystemValue => {
                self.define(inst, |lane| system_value(BuiltIn(index(Index::BuiltIn)), lane))
            }
            ResourceIndex
                if index(Index::Set) == 0 && code.module().as_u32(code.arg(inst, 0)) == Some(0) =>
            {
                self.define(inst, |_| Some(index(Index::Binding).to_string()))
            }
            GetSsboSize => {
                self.define(inst, |_| Some(format!("buffer({}).size", self.arg(inst, 0))))
            }
            LoadUbo | LoadSsbo | LoadShared | LoadScratch | LoadConstant => {
                self.define(inst, |lane| Some(word(lane)))
            }
            StoreSsbo | StoreShared | StoreScratch => self.store(inst, word),
            SsboAtomic | SharedAtomic => {
                let function = atomic_function(AtomicOp::from_number(index(Index::AtomicOp))?)?;
                let data = self.arg(inst, code.arg_count(inst) - 1);
                self.define(inst, |_| {
                    Some(format!("{function}(&{}, {data}, __ATOMIC_SEQ_CST)", word(0)))
                })
            }
            ControlBarrier => Some(vec!["pthread_barrier_wait(&barrier);".into()]),
            MemoryBarrier => Some(vec!["__atomic_thread_fence(__ATOMIC_SEQ_CST);".into()]),
            _ => None,
        }
    }

    /// Assigns the components of a store's first source that its mask has.
    fn store(&self, inst: Value, place: impl Fn(u32) -> String) -> Option<Vec<String>> {
        let (value, mask) = (self.code.arg(inst, 0), self.code.index(inst, Index::WriteMask));
        let written = self.lanes(value).filter(|lane| mask == 0 || mask >> lane & 1 == 1);
        Some(
            written
                .map(|lane| format!("{} = {};", place(lane), self.scalar(value, lane)))
                .collect(),
        )
    }

    /// The word of memory that holds one component of an access.
    fn word(&self, inst: Value, intrinsic: Intrinsic, lane: u32) -> String {
        use Intrinsic::*;
        let source = |name| self.code.source(inst, name).map(|value| self.scalar(value, 0));
        let memory = match (intrinsic, source("buffer")) {
            (_, Some(buffer)) => format!("buffer({buffer})"),
            (LoadScratch | StoreScratch, _) => "MEMORY(self->scratch)".into(),
            (LoadConstant, _) => "MEMORY(constant_data)".into(),
            _ => "MEMORY(shared)".into(),
        };
        let constant = self.code.index(inst, Index::Base) + 4 * lane;
        format!("*word({memory}, {} + {constant})", source("offset").unwrap_or_default())
    }
}

/// Workgroups lie along x alone.
fn system_value(built_in: BuiltIn, axis: u32) -> Option<String> {
    let local =
        ["self->index % SIZE_X", "self->index / SIZE_X % SIZE_Y", "self->index / SIZE_X / SIZE_Y"];
    let local = local.get(axis as usize)?;
    Some(match (built_in, axis) {
        (BuiltIn::LOCAL_INVOCATION_INDEX, _) => "self->index".into(),
        (BuiltIn::GLOBAL_INVOCATION_ID, 0) => format!("workgroup * SIZE_X + {local}"),
        (BuiltIn::GLOBAL_INVOCATION_ID | BuiltIn::LOCAL_INVOCATION_ID, _) => local.to_string(),
        (BuiltIn::WORKGROUP_ID, _) => if axis == 0 { "workgroup" } else { "0" }.into(),
        (BuiltIn::NUM_WORKGROUPS, _) => if axis == 0 { "workgroups" } else { "1" }.into(),
        _ => return None,
    })
}

fn atomic_function(op: AtomicOp) -> Option<&'static str> {
    Some(match op {
        AtomicOp::Iadd => "__atomic_fetch_add",
        AtomicOp::Isub => "__atomic_fetch_sub",
        AtomicOp::Iand => "__atomic_fetch_and",
        AtomicOp::Ior => "__atomic_fetch_or",
        AtomicOp::Ixor => "__atomic_fetch_xor",
        AtomicOp::Exchange => "__atomic_exchange_n",
        _ => return None,
    })
}
