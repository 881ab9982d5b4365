//! Matches a run-time rule's pattern against an instruction.

use rnir_ir::analysis::known_lanes;
use rnir_ir::{Code, Effects, Flags, IndicesId, Op, Src, Value, ValueMap};
use smallvec::{SmallVec, smallvec};

use super::compile::{Node, NodeId, Rule, literal_bits};
use crate::rules::splat::{is_splat, lane_of};
use crate::rules::table::Needs;

pub struct Match {
    /// What each name stands for, with the swizzles on the way to it applied.
    pub names: SmallVec<[Option<Src>; 4]>,
    /// The marks of all matched instructions, merged.
    pub flags: Flags,
}

/// `swaps` has a bit for each commutative instruction, in the order met, that is read swapped.
pub fn find(
    code: Code,
    rule: &Rule,
    root: Value,
    swaps: u32,
    uses: &ValueMap<u32>,
) -> Option<Match> {
    let found = Match { names: smallvec![None; rule.names.len()], flags: code.flags(root) };
    let mut matcher = Matcher { code, rule, root, swaps, uses, found };
    (code.ty(root).is_numeric() && matcher.matches(rule.pattern, code.whole(root)))
        .then_some(matcher.found)
}

struct Matcher<'a> {
    code: Code<'a>,
    rule: &'a Rule,
    root: Value,
    swaps: u32,
    uses: &'a ValueMap<u32>,
    found: Match,
}

impl Matcher<'_> {
    fn matches(&mut self, node: NodeId, src: Src) -> bool {
        let (code, inst, module) = (self.code, src.value, self.code.module());
        let is_whole = || code.ty(inst).is_scalar() || src == code.whole(inst);
        match (&self.rule.nodes[node], code.op(inst)) {
            _ if !code.ty(inst).is_numeric() => false,
            (&Node::Variable(name), _) => self.bind(name, src),
            (&Node::Constant(name), _) => module.as_bits(inst).is_some() && self.bind(name, src),
            (&Node::Splat(name), _) => {
                src.swizzle.len() > 1 && is_splat(code, src) && self.bind(name, lane_of(src, 0))
            }
            (&Node::Named(name, inner), _) => self.bind(name, src) && self.matches(inner, src),
            (&Node::Literal(literal), _) => known_lanes(code, src).is_some_and(|lanes| {
                let bits = literal_bits(literal, lanes.ty().bits());
                lanes.as_slice().iter().all(|&lane| Some(lane) == bits)
            }),
            (Node::Undef, _) => module.is_undef(inst),
            (&Node::Alu(op, bits, ref operands), Op::Alu(found, _)) => {
                let fits = found == op
                    && bits.is_none_or(|bits| bits == code.ty(inst).bits())
                    && operands.len() == code.arg_count(inst)
                    && (op.is_per_component() || is_whole());
                let is_swapped = op.is_commutative() && self.swaps & 1 == 1;
                self.swaps >>= u32::from(op.is_commutative());
                fits && self.note(inst)
                    && operands.iter().enumerate().all(|(position, &operand)| {
                        let position = position ^ usize::from(is_swapped && position < 2);
                        let inner = code.src(inst, position);
                        let is_seen_through = op.operand_is_per_component(position);
                        let inner = if is_seen_through { inner.then(src.swizzle) } else { inner };
                        self.matches(operand, inner)
                    })
            }
            (Node::Custom(name, operands), Op::Custom(id, IndicesId::ZERO)) => {
                let custom = module.custom_intrinsic(id);
                module.text(custom.name) == name
                    && (custom.effects - Effects::GUARDED).is_empty()
                    && operands.len() == code.arg_count(inst)
                    && is_whole()
                    && self.note(inst)
                    && (operands.iter().zip(code.args(inst)))
                        .all(|(&operand, arg)| self.matches(operand, code.whole(arg)))
            }
            _ => false,
        }
    }

    /// Counts an instruction as matched, unless the rule wants it unshared and it is not.
    fn note(&mut self, inst: Value) -> bool {
        self.found.flags = self.found.flags.merge(self.code.flags(inst));
        !self.rule.needs.contains(Needs::ONCE) || inst == self.root || self.uses[inst] <= 1
    }

    fn bind(&mut self, name: usize, src: Src) -> bool {
        let known = *self.found.names[name].get_or_insert(src);
        let lanes = |src| known_lanes(self.code, src);
        known == src || lanes(known).is_some_and(|known| Some(known) == lanes(src))
    }
}
