//! Matches a rule's pattern against an instruction.

use rnir_ir::{AluOp, Code, Flags, LabelKind, Op, Src, Swizzle, Value};
use smallvec::SmallVec;

use super::RuleContext;
use super::splat::{is_splat, lane_of};
use super::table::{MAX_NAMES, Node, Rule};

/// What a pattern found.
///
/// Swizzles are pushed down through the matched instructions, so a named source has a component
/// for each of the root's, unless an instruction between them works on whole vectors.
#[derive(Default)]
pub struct Match {
    names: [Option<Src>; MAX_NAMES],
    /// The marks of all matched instructions, merged.
    pub flags: Flags,
    /// The matched instructions that nothing needs once the root is replaced.
    pub freed: SmallVec<[Value; 4]>,
    /// Whether some matched instruction is not among those.
    pub shared: bool,
    /// Whether a splat was matched. Such a rule only regroups, so it must save work to ever end.
    pub regroups: bool,
}

impl Match {
    #[inline]
    pub fn named(&self, name: u8) -> Src {
        self.names[usize::from(name)].expect("the build script checks that names are bound")
    }
}

/// Finds the ways in which a rule matches, by trying both orders of commutative operands.
pub struct Matcher {
    pattern: Node,
    root: Value,
    /// A bit for each commutative instruction, in the order met, whose operands are tried swapped.
    /// `None` when no order is left.
    swaps: Option<u32>,
    met: u32,
    found: Match,
}

impl Matcher {
    #[inline]
    pub fn new(rule: &Rule, root: Value) -> Self {
        let pattern = Node::at(rule.pattern);
        Self { pattern, root, swaps: Some(0), met: 0, found: Match::default() }
    }

    /// The next match.
    pub fn next(&mut self, code: Code, context: &RuleContext) -> Option<&Match> {
        loop {
            let swaps = self.swaps?;
            (self.met, self.found) =
                (0, Match { flags: code.flags(self.root), ..Match::default() });
            let matched = self.matches(code, context, self.pattern, code.whole(self.root), None);
            // Backtrack to the last choice that still has its other side to try.
            let open = !swaps & ((1 << self.met) - 1);
            self.swaps = open.checked_ilog2().map(|last| swaps & ((1 << last) - 1) | 1 << last);
            if matched {
                return Some(&self.found);
            }
        }
    }

    /// `user` is the instruction that reads `src`, if that goes.
    fn matches(
        &mut self,
        code: Code,
        context: &RuleContext,
        node: Node,
        src: Src,
        user: Option<Value>,
    ) -> bool {
        match node {
            Node::Variable(name) => self.bind(code, name, src),
            Node::Constant(name) => {
                code.module().as_bits(src.value).is_some() && self.bind(code, name, src)
            }
            Node::Splat(name) => {
                self.found.regroups = true;
                src.swizzle.len() > 1
                    && is_splat(code, src)
                    && self.bind(code, name, lane_of(src, 0))
            }
            Node::Literal(literal) => code.module().as_bits(src.value).is_some_and(|lanes| {
                let bits = literal.bits(code.ty(src.value).bits());
                src.swizzle.iter().all(|lane| Some(lanes[lane as usize]) == bits)
            }),
            Node::Undef => code.module().is_undef(src.value),
            Node::Named(name, inner) => {
                self.bind(code, name, src)
                    && self.matches(code, context, Node::at(inner), src, None)
            }
            Node::Alu(op, ..) => {
                let Op::Alu(found, swizzles) = code.op(src.value) else { return false };
                if found != op
                    || !reads_through(code, op, src)
                    || context.must_stay(code, src.value, op)
                {
                    return false;
                }
                let user = self.note(code, context, src.value, user).then_some(src.value);
                let swapped = op.is_commutative() && self.choose();
                node.operands().iter().enumerate().all(|(position, &operand)| {
                    let position = position ^ usize::from(swapped && position < 2);
                    let mut swizzle = code.module().swizzle(swizzles, position);
                    if src.value != self.root && op.operand_is_per_component(position) {
                        swizzle = swizzle.then(src.swizzle);
                    }
                    let inner = Src::new(code.arg(src.value, position), swizzle);
                    self.matches(code, context, operand, inner, user)
                })
            }
            Node::Bits(_) => false,
        }
    }

    /// Counts an instruction as matched, and tells whether it goes with its user.
    fn note(
        &mut self,
        code: Code,
        context: &RuleContext,
        inst: Value,
        user: Option<Value>,
    ) -> bool {
        let freed = inst == self.root
            || user.is_some_and(|user| context.is_only_user(code, user, inst))
                && !enters_loop(code, inst, self.root);
        self.found.flags = self.found.flags.merge(code.flags(inst));
        self.found.shared |= !freed;
        if freed && !self.found.freed.contains(&inst) {
            self.found.freed.push(inst);
        }
        freed
    }

    fn choose(&mut self) -> bool {
        self.met += 1;
        self.swaps.is_some_and(|swaps| swaps >> (self.met - 1) & 1 != 0)
    }

    fn bind(&mut self, code: Code, name: u8, src: Src) -> bool {
        let known = *self.found.names[usize::from(name)].get_or_insert(src);
        known == src || equal_constants(code, known, src)
    }
}

/// Whether a source can be seen as `op` of other sources. A swizzle moves onto the operands of an
/// instruction that computes each component alone, and only repeats a scalar.
fn reads_through(code: Code, op: AluOp, src: Src) -> bool {
    op.is_per_component() || code.ty(src.value).is_scalar() || src == code.whole(src.value)
}

/// Whether `user` is in a loop that `inst` is not in, so that work which moved to it would repeat.
fn enters_loop(code: Code, inst: Value, user: Value) -> bool {
    let around = code.region_of(user).into_iter().flat_map(|region| code.ancestors(region));
    let mut between = around.take_while(|&region| Some(region) != code.region_of(inst));
    between.any(|region| {
        matches!(code.label_kind(region.label()), LabelKind::Body | LabelKind::Continue)
    })
}

fn equal_constants(code: Code, a: Src, b: Src) -> bool {
    let read = |lanes, swizzle: Swizzle| {
        swizzle.iter().map(move |lane| <[u64]>::get(lanes, lane as usize))
    };
    let module = code.module();
    module.as_bits(a.value).zip(module.as_bits(b.value)).is_some_and(|(left, right)| {
        code.src_type(a) == code.src_type(b) && read(left, a.swizzle).eq(read(right, b.swizzle))
    })
}
