//! A quick look at whether a rule can match, which spares the matcher nearly all its failures.
//!
//! It compares opcodes and ids, binds no names and composes no swizzles, so it may pass a rule that
//! the matcher then refuses. It misses a splat or a repeated name that only a swizzle further out makes one.

use rnir_ir::{Code, Op, Src, Swizzles, Value};

use super::RuleContext;
use super::splat::is_splat;
use super::table::{Needs, Node, Rule};

/// The golden ratio's bits, which carry every bit of a key into the top ones.
const SPREAD: u64 = 0x9e37_79b9_7f4a_7c15;

pub struct Prefilter<'a> {
    code: Code<'a>,
    context: &'a RuleContext<'a>,
    root: Value,
    /// Whether every matched instruction must go with its user.
    once: bool,
    /// A name that the pattern has twice, and the first of its places that was met.
    repeated: Option<u8>,
    first_place: Option<&'static Node>,
    /// A bit for each value that the name may stand for there, and in its other places.
    values: [u64; 2],
}

impl<'a> Prefilter<'a> {
    #[inline]
    pub fn allows(
        code: Code<'a>,
        context: &'a RuleContext<'a>,
        rule: &Rule,
        orders: [bool; 2],
        root: Value,
    ) -> bool {
        let (once, repeated) = (rule.needs.contains(Needs::ONCE), rule.repeated);
        let mut prefilter =
            Self { code, context, root, once, repeated, first_place: None, values: [0; 2] };
        let pattern = Node::at(rule.pattern);
        // Each order of the root's operands has values of its own for the repeated name.
        let mut fits_in_order = |swap| {
            prefilter.values = [0; 2];
            prefilter.operands_fit(pattern, root, swap)
                && (repeated.is_none() || prefilter.values[0] & prefilter.values[1] != 0)
        };
        orders[0] && fits_in_order(false) || orders[1] && fits_in_order(true)
    }

    #[inline]
    fn operands_fit(&mut self, node: Node, inst: Value, swap: bool) -> bool {
        let Op::Alu(_, swizzles) = self.code.op(inst) else { return false };
        // The sweep has been at every source, so none has a replacement to follow.
        let args = self.code.body().stored_args(inst);
        for (position, operand) in node.operands().iter().enumerate() {
            let position = position ^ usize::from(swap && position < 2);
            if !self.fits(operand, inst, args[position], (swizzles, position)) {
                return false;
            }
        }
        true
    }

    /// Tries both orders, since each adds to what the repeated name may stand for.
    #[inline(never)]
    fn instruction_fits(&mut self, node: &'static Node, user: Value, inst: Value) -> bool {
        if let Node::Named(_, inner) = *node {
            let once = std::mem::take(&mut self.once);
            let fits = self.instruction_fits(Node::get(inner), user, inst);
            self.once = once;
            return fits;
        }
        let Node::Alu(op, ..) = *node else { return true };
        self.code.op(inst).alu() == Some(op)
            && (!self.once || self.context.is_only_user(self.code, user, inst))
            && {
                let fits = self.operands_fit(*node, inst, false);
                let tries_other = op.is_commutative() && (!fits || self.repeated.is_some());
                fits | (tries_other && self.operands_fit(*node, inst, true))
            }
    }

    #[inline(always)]
    fn fits(
        &mut self,
        node: &'static Node,
        user: Value,
        value: Value,
        (swizzles, position): (Swizzles, usize),
    ) -> bool {
        let code = self.code;
        match *node {
            Node::Variable(name) => {
                if self.repeated == Some(name) {
                    let is_later = !std::ptr::eq(*self.first_place.get_or_insert(node), node);
                    let lane = code.module().swizzle(swizzles, position).get(0);
                    // Equal components of two constants match, so those go by their bits.
                    let bits = code.module().as_bits(value).map(|lanes| lanes[lane as usize]);
                    let key = bits.unwrap_or((4 * value.index().unwrap_or(0) as u32 + lane).into());
                    self.values[usize::from(is_later)] |= 1 << (key.wrapping_mul(SPREAD) >> 58);
                }
                true
            }
            Node::Constant(_) => value.is_constant(),
            Node::Undef => code.module().is_undef(value),
            Node::Splat(_) => {
                let swizzle = code.module().swizzle(swizzles, position);
                (swizzle.len() > 1 || user != self.root) && is_splat(code, Src::new(value, swizzle))
            }
            Node::Literal(literal) => code.module().as_bits(value).is_some_and(|lanes| {
                literal
                    .bits(code.module().constant_type(value).bits())
                    .is_some_and(|bits| lanes.contains(&bits))
            }),
            Node::Alu(op, ..) if code.op(value).alu() != Some(op) => false,
            Node::Named(..) | Node::Alu(..) => self.instruction_fits(node, user, value),
            Node::Bits(_) => false,
        }
    }
}
