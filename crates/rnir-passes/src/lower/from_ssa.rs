//! `from-ssa`: phis become registers.
//!
//! ```text
//! loop {                          =>  u32 %i = decl_reg
//!     u32 %i = phi 0                  store_reg 0, %i
//!     ...                             loop {
//! } continue {                            ...
//!     %next = iadd %i, 1              } continue {
//!     repeat %next                        %0 = load_reg %i
//! }                                       %next = iadd %0, 1
//!                                         store_reg %next, %i
//!                                     }
//! ```
//!
//! Run `divergence` first, so that uniform and divergent values get registers of their own. All
//! other values stay SSA, and a register is read anew just before each use.

use std::ops::Range;

use crate::pass::PassInfo;
use rnir_ir::{Builder, Cursor, Flags, Intrinsic, Label, Module, Op, Step, Type, Value, ValueMap};

pub(crate) const PASSES: &[PassInfo] =
    &[PassInfo::new("from-ssa", "Turns phis into registers", |module, _| Ok(from_ssa(module)))
        .leaving_spirv()];

/// Replaces phis by `decl_reg`, `load_reg` and `store_reg`. Where one phi feeds another and their
/// lives do not overlap they share a register, which saves the move.
pub fn from_ssa(module: &mut Module) -> bool {
    module.for_each_body(|b| {
        let phis: Vec<Value> =
            b.definitions().filter(|&phi| matches!(b.op(phi), Op::Phi(_))).collect();
        if phis.is_empty() {
            return false;
        }
        let registers = declare_registers(b, &phis);
        b.rewrite_each(|b, inst| {
            leave_ssa(b, inst, &registers);
            true
        });
        for phi in phis {
            if let Op::Phi(label) = b.op(phi) {
                b.retain_phis(label, |_, _| false);
            }
        }
        true
    })
}

/// The register of each phi.
type Registers = ValueMap<Option<Value>>;

/// For each phi, the steps of a walk during which its register must be left alone: from where it
/// arrives to its last use, or to the end of a loop that uses it again in each round.
///
/// A jump writes the register earlier, but nothing runs between a jump and its label.
fn lives(b: &Builder) -> ValueMap<Range<u32>> {
    let mut ends = ValueMap::<u32>::new();
    for (now, step) in (0..).zip(b.steps(b.root())) {
        if let Step::Exit(construct) = step {
            ends[construct] = now;
        }
    }
    let (mut lives, mut loops) = (ValueMap::<Range<u32>>::new(), Vec::<Range<u32>>::new());
    for (now, step) in (0..).zip(b.steps(b.root())) {
        let arriving = match step {
            Step::Instruction(inst) => {
                let entering = entering_phis(b, inst);
                let used = b.args(inst).chain(entering.iter().map(|&phi| b.arg(phi, 0)));
                for phi in used.filter(|&arg| matches!(b.op(arg), Op::Phi(_))) {
                    let life = &mut lives[phi];
                    let repeated =
                        loops.get(loops.partition_point(|around| around.start <= life.start));
                    life.end = life.end.max(repeated.map_or(now, |around| around.end));
                }
                loops.extend(matches!(b.op(inst), Op::Loop(_)).then(|| now..ends[inst]));
                entering
            }
            Step::Enter(region) => b
                .phis(region.label())
                .iter()
                .copied()
                .filter(|&phi| b.arg_count(phi) == 0)
                .collect(),
            Step::Exit(construct) => {
                loops.pop_if(|around| around.end == now);
                b.phis(b.exit(construct)).to_vec()
            }
            Step::Leave(_) => continue,
        };
        arriving.into_iter().for_each(|phi| lives[phi] = now..now + 1);
    }
    lives
}

/// The phis that take a value when a construct is entered.
fn entering_phis(b: &Builder, inst: Value) -> Vec<Value> {
    let phis = b.regions(inst).iter().flat_map(|region| b.phis(region.label()));
    phis.copied().filter(|&phi| b.arg_count(phi) == 1).collect()
}

fn declare_registers(b: &mut Builder, phis: &[Value]) -> Registers {
    // A group of phis is known by its leader, whose life spans them all.
    let (mut lives, mut leaders) = (lives(b), ValueMap::<Option<Value>>::new());
    let kind = |b: &Builder, phi| (b.ty(phi).shape(), b.flags(phi) & Flags::DIVERGENT);
    let mut feeds = ValueMap::<Option<Value>>::new();
    for &phi in phis {
        b.phi_sources(phi)
            .filter(|source| source.is_instruction())
            .for_each(|source| _ = feeds[source].get_or_insert(phi));
        let related =
            b.phi_sources(phi).chain(feeds[phi]).filter(|&other| kind(b, other) == kind(b, phi));
        let earlier = related.filter_map(|other| leaders[other]);
        let leader = earlier
            .filter(|&leader| lives[leader].end <= lives[phi].start)
            .max_by_key(|&leader| lives[leader].end);
        if let Some(leader) = leader {
            lives[leader].end = lives[phi].end;
        }
        leaders[phi] = leader.or(Some(phi));
    }
    let mut registers = Registers::new();
    b.cursor = Cursor::Start(b.root());
    for &phi in phis {
        let shared = leaders[phi].and_then(|leader| registers[leader]);
        registers[phi] = shared.or_else(|| {
            let register = b.intrinsic(Intrinsic::DeclReg, b.ty(phi), &[], &[]);
            let (flags, name) = (b.flags(phi) & Flags::DIVERGENT, b.value_name(phi));
            b.set_flags(register, flags);
            b.set_value_name(register, name);
            Some(register)
        });
    }
    registers
}

/// Makes an instruction read registers in place of phis, and write those of the phis that it feeds.
fn leave_ssa(b: &mut Builder, inst: Value, registers: &Registers) {
    let copies: Vec<(Value, Value)> = match b.op(inst) {
        Op::Jump(label) => jump_copies(b, inst, label),
        _ => {
            for position in 0..b.arg_count(inst) {
                if let Some(register) = registers[b.arg(inst, position)] {
                    let value = load(b, register);
                    b.set_arg(inst, position, value);
                }
            }
            entering_phis(b, inst).into_iter().map(|phi| (phi, b.arg(phi, 0))).collect()
        }
    };
    let mut moves = Vec::new();
    let mut writes = Vec::new();
    for (phi, source) in copies {
        let to = registers[phi].expect("each phi has a register");
        match registers[source] {
            Some(from) if from != to => moves.push((to, from)),
            None if !b.module().is_undef(source) => writes.push((to, source)),
            _ => {}
        }
    }
    move_in_parallel(b, &moves);
    writes.into_iter().for_each(|(to, value)| store(b, to, value));
}

fn jump_copies(b: &Builder, jump: Value, label: Label) -> Vec<(Value, Value)> {
    b.phis(label).iter().copied().zip(b.args(jump)).collect()
}

/// Orders moves `(to, from)` between registers so that each reads what was there before them all.
fn move_in_parallel(b: &mut Builder, moves: &[(Value, Value)]) {
    let mut targets: Vec<(Value, usize)> = moves.iter().map(|&(to, _)| to).zip(0..).collect();
    targets.sort_unstable();
    let writer =
        |register| Some(targets[targets.binary_search_by_key(&register, |&(to, _)| to).ok()?].1);
    // For each move, how many others have yet to read the register that it writes.
    let mut readers = vec![0; moves.len()];
    moves.iter().filter_map(|&(_, from)| writer(from)).for_each(|blocked| readers[blocked] += 1);
    let mut done = vec![false; moves.len()];
    for breaks_cycles in [false, true] {
        for first in 0..moves.len() {
            if done[first] || readers[first] > 0 && !breaks_cycles {
                continue;
            }
            // In a cycle, a value keeps what the first move overwrites until the last one needs it.
            let saved = breaks_cycles.then(|| (moves[first].0, load(b, moves[first].0)));
            let mut next = Some(first);
            while let Some(current) = next {
                let (to, from) = moves[current];
                let value = saved
                    .filter(|&(register, _)| register == from)
                    .map_or_else(|| load(b, from), |(_, value)| value);
                store(b, to, value);
                done[current] = true;
                next = writer(from).filter(|&blocked| {
                    readers[blocked] -= 1;
                    readers[blocked] == 0 && !done[blocked]
                });
            }
        }
    }
}

fn load(b: &mut Builder, register: Value) -> Value {
    let (value, flags) =
        (b.intrinsic(Intrinsic::LoadReg, b.ty(register), &[register], &[]), b.flags(register));
    b.set_flags(value, flags);
    value
}

fn store(b: &mut Builder, register: Value, value: Value) {
    b.intrinsic(Intrinsic::StoreReg, Type::VOID, &[value, register], &[]);
}
