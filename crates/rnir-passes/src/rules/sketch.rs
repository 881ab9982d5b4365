//! A quick look at whether a rule can match, which spares the matcher nearly all its failures.
//!
//! It compares opcodes and ids, binds no names and composes no swizzles, so it may pass a rule that
//! the matcher then refuses.

use rnir_ir::{Code, Op, Src, Swizzles, Value};

use super::Context;
use super::components::is_uniform;
use super::table::{Needs, Node, Rule};

pub struct Sketch<'a> {
    code: Code<'a>,
    context: &'a Context<'a>,
    root: Value,
    /// Whether every matched instruction must go with its user.
    once: bool,
    /// A name that the pattern has twice, and the first of its places that was met.
    repeated: Option<u8>,
    first_place: Option<&'static Node>,
    /// A bit for each value that the name may stand for there, and in its other places.
    values: [u64; 2],
}

impl<'a> Sketch<'a> {
    #[inline]
    pub fn allows(code: Code<'a>, context: &'a Context<'a>, rule: &Rule, root: Value) -> bool {
        let (once, repeated) = (rule.needs.contains(Needs::ONCE), rule.repeated);
        let mut sketch =
            Self { code, context, root, once, repeated, first_place: None, values: [0; 2] };
        sketch.operands_fit(Node::at(rule.pattern), root)
            && (repeated.is_none() || sketch.values[0] & sketch.values[1] != 0)
    }

    fn operands_fit(&mut self, node: Node, inst: Value) -> bool {
        let Op::Alu(op, swizzles) = self.code.op(inst) else { return false };
        let (nodes, args) = (node.operands(), self.code.body().stored_args(inst));
        let mut fits = |node: usize, position: usize| {
            self.fits(&nodes[node], inst, args[position], (swizzles, position))
        };
        if !op.is_commutative() {
            return (0..nodes.len()).all(|position| fits(position, position));
        }
        // Both orders are tried, since each adds to what the repeated name may stand for.
        (fits(0, 0) && fits(1, 1)) | (fits(0, 1) && fits(1, 0)) && (nodes.len() < 3 || fits(2, 2))
    }

    #[inline]
    fn fits(
        &mut self,
        node: &'static Node,
        user: Value,
        value: Value,
        (swizzles, position): (Swizzles, usize),
    ) -> bool {
        let (code, value) = (self.code, self.code.resolve(value));
        match *node {
            Node::Variable(name) => {
                if self.repeated == Some(name) {
                    let is_later = !std::ptr::eq(*self.first_place.get_or_insert(node), node);
                    // Equal components of two constants match, so all constants share a bit.
                    self.values[usize::from(is_later)] |=
                        1 << value.index().map_or(63, |index| index % 63);
                }
                true
            }
            Node::Constant(_) | Node::Undef => value.is_constant(),
            Node::Splat(_) => {
                let swizzle = code.module().swizzle(swizzles, position);
                (swizzle.len() > 1 || user != self.root)
                    && is_uniform(code, Src::new(value, swizzle))
            }
            Node::Literal(literal) => code.module().as_bits(value).is_some_and(|lanes| {
                literal
                    .bits(code.module().constant_type(value).bits())
                    .is_some_and(|bits| lanes.contains(&bits))
            }),
            Node::Named(_, inner) => {
                let once = std::mem::take(&mut self.once);
                let fits = self.fits(Node::get(inner), user, value, (swizzles, position));
                self.once = once;
                fits
            }
            Node::Alu(op, ..) => {
                code.op(value).alu() == Some(op)
                    && (!self.once || self.context.is_only_user(code, user, value))
                    && self.operands_fit(*node, value)
            }
            Node::Bits(_) => false,
        }
    }
}
