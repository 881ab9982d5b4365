//! Instruction selection: each IR instruction becomes one of the machine's or none, with a new
//! register for each component of each value.

use std::collections::HashMap;

use rnir::analysis::{AccessKind, MemoryAccess};
use rnir::spv::BuiltIn;
use rnir::{AluOp, AtomicOp, Code, Index, Intrinsic, LabelKind, Modes, Op, Src, Step, Value};

use super::isa::{Instruction, Memory, Opcode, Operand, Register, descriptor};

pub fn select(code: Code) -> Result<Vec<Instruction>, String> {
    let mut selector = Selector { code, operands: HashMap::new(), next: 0, output: Vec::new() };
    for step in code.steps(code.root()) {
        match step {
            Step::Enter(region) if code.label_kind(region.label()) == LabelKind::Root => {}
            Step::Enter(region) => selector.control(Opcode::Label(region.index()), vec![]),
            Step::Exit(construct) => {
                selector.control(Opcode::Label(code.exit(construct).index()), vec![])
            }
            Step::Instruction(inst) => (selector.instruction(inst))
                .ok_or_else(|| format!("this GPU cannot run {}", code.quote(inst)))?,
            Step::Leave(_) => {}
        }
    }
    Ok(selector.output)
}

struct Selector<'a> {
    code: Code<'a>,
    operands: HashMap<Value, Vec<Operand>>,
    next: Register,
    output: Vec<Instruction>,
}

impl Selector<'_> {
    fn read(&self, src: Src) -> Vec<Operand> {
        let known = self.code.module().as_bits(src.value);
        let lane = |lane: u32| match self.operands.get(&src.value) {
            Some(operands) => operands[lane as usize],
            None => Operand::Number(known.map_or(0, |bits| bits[lane as usize] as u32)),
        };
        src.swizzle.iter().map(lane).collect()
    }

    fn read_all(&self, values: impl IntoIterator<Item = Value>) -> Vec<Operand> {
        values.into_iter().flat_map(|value| self.read(self.code.whole(value))).collect()
    }

    fn new_registers(&mut self, inst: Value) -> Vec<Register> {
        let first = self.next;
        self.next += self.code.ty(inst).components();
        self.operands.insert(inst, (first..self.next).map(Operand::Register).collect());
        (first..self.next).collect()
    }

    fn emit(&mut self, inst: Value, opcode: Opcode, sources: Vec<Operand>) {
        let results = self.new_registers(inst);
        self.output.push(Instruction { opcode, results, sources });
    }

    fn control(&mut self, opcode: Opcode, sources: Vec<Operand>) {
        if let (Opcode::Label(label), Some(last)) = (opcode, self.output.last())
            && last.opcode == Opcode::Jump(label)
        {
            self.output.pop();
        }
        self.output.push(Instruction { opcode, results: Vec::new(), sources });
    }

    fn copy(&mut self, to: Vec<Register>, from: Vec<Operand>) {
        self.output.extend(to.into_iter().zip(from).map(|(to, from)| Instruction {
            opcode: Opcode::Alu(AluOp::Mov),
            results: vec![to],
            sources: vec![from],
        }));
    }

    fn instruction(&mut self, inst: Value) -> Option<()> {
        let code = self.code;
        (code.ty(inst).is_void() || matches!(code.ty(inst).bits(), 1 | 32)).then_some(())?;
        match code.op(inst) {
            Op::Alu(op, _) => {
                let mut sources: Vec<_> = code.srcs(inst).flat_map(|src| self.read(src)).collect();
                match op {
                    AluOp::Mov | AluOp::Vec => _ = self.operands.insert(inst, sources),
                    AluOp::PackHalf2x16 | AluOp::UnpackHalf2x16 => return None,
                    AluOp::Inot if code.ty(inst).bits() == 1 => {
                        sources.push(Operand::Number(1));
                        self.emit(inst, Opcode::Alu(AluOp::Ixor), sources);
                    }
                    _ => self.emit(inst, Opcode::Alu(op), sources),
                }
            }
            // `imad` is the only intrinsic that this GPU's rules make.
            Op::Custom(..) => self.emit(inst, Opcode::MultiplyAdd, self.read_all(code.args(inst))),
            Op::Intrinsic(intrinsic, _) => self.intrinsic(inst, intrinsic)?,
            Op::If(_) => {
                let otherwise = code.region_pair(inst)[1].index();
                self.control(Opcode::JumpUnless(otherwise), self.read_all(code.args(inst)));
            }
            Op::Loop(_) => {}
            Op::Jump(label) => self.control(Opcode::Jump(label.index()), vec![]),
            Op::Return | Op::Unreachable => self.control(Opcode::End, vec![]),
            _ => return None,
        }
        Some(())
    }

    fn intrinsic(&mut self, inst: Value, intrinsic: Intrinsic) -> Option<()> {
        let (code, mut args) = (self.code, self.read_all(self.code.args(inst)));
        let index = |index| code.index(inst, index);
        match intrinsic {
            Intrinsic::DeclReg => _ = self.new_registers(inst),
            // A copy, since the register may be written while the value is still wanted.
            Intrinsic::LoadReg => {
                let to = self.new_registers(inst);
                self.copy(to, args);
            }
            Intrinsic::StoreReg => {
                let to = args.split_off(args.len() / 2).into_iter().filter_map(|it| match it {
                    Operand::Register(register) => Some(register),
                    Operand::Number(_) => None,
                });
                self.copy(to.collect(), args);
            }
            Intrinsic::ResourceIndex => {
                args.push(Operand::Number(descriptor(index(Index::Set), index(Index::Binding))));
                self.emit(inst, Opcode::Alu(AluOp::Iadd), args);
            }
            Intrinsic::GetSsboSize => self.emit(inst, Opcode::BufferSize, args),
            Intrinsic::LoadSystemValue => {
                let known =
                    [BuiltIn::LOCAL_INVOCATION_ID, BuiltIn::WORKGROUP_ID, BuiltIn::NUM_WORKGROUPS];
                let built_in = known.into_iter().find(|it| it.0 == index(Index::BuiltIn))?;
                self.emit(inst, Opcode::Special(built_in), args);
            }
            Intrinsic::ControlBarrier => self.control(Opcode::Barrier, args),
            // Every write is seen at once.
            Intrinsic::MemoryBarrier => {}
            _ => {
                let access = MemoryAccess::of(code, inst)?;
                let memory = match access.modes {
                    Modes::UBO | Modes::SSBO => Memory::Buffer,
                    Modes::PUSH_CONSTANT => Memory::Push,
                    Modes::CONSTANT => Memory::Constant,
                    Modes::SHARED => Memory::Shared,
                    Modes::FUNCTION => Memory::Scratch,
                    _ => return None,
                };
                let base = index(Index::Base);
                let opcode = match access.kind {
                    AccessKind::Load => Opcode::Load(memory, base),
                    AccessKind::Store => {
                        args.rotate_left(access.ty.components() as usize);
                        Opcode::Store(memory, base)
                    }
                    AccessKind::Atomic if code.source(inst, "comparator").is_some() => {
                        Opcode::CompareExchange(memory, base)
                    }
                    AccessKind::Atomic => {
                        Opcode::Atomic(memory, base, AtomicOp::from_number(index(Index::AtomicOp))?)
                    }
                };
                self.emit(inst, opcode, args);
            }
        }
        Some(())
    }
}
