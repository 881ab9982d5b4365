//! The rules as the build script compiles them.

use rnir_ir::{AluOp, Body, Flags, Value, float_to_bits};

use super::signature::Signature;

/// `pattern => replacement if condition [needs]`, each expression by its position in [`NODES`].
pub struct Rule {
    pub pattern: u16,
    pub replacement: u16,
    pub condition: Option<u16>,
    pub needs: Needs,
    /// A variable that occurs twice in the pattern, if one does.
    pub repeated: Option<u8>,
    pub signature: Signature,
}

/// A part of an expression. Names are numbered within their rule, below [`MAX_NAMES`].
#[derive(Clone, Copy, Debug)]
pub enum Node {
    /// The same number in every component.
    Literal(Literal),
    Undef,
    /// Any source, and the same one wherever the name recurs.
    Variable(u8),
    /// As `Variable`, for a constant whose bits are known.
    Constant(u8),
    /// As `Variable`, for a vector whose components are all the same. It names that scalar.
    Splat(u8),
    /// Names whatever the node at this position matches.
    Named(u8, u16),
    /// The bit size of a named source, as an integer literal.
    Bits(u8),
    /// An opcode, the position of its first operand, and the number of operands.
    Alu(AluOp, u16, u8),
}

pub const MAX_NAMES: usize = 6;

impl Node {
    #[inline]
    pub const fn at(position: u16) -> Self {
        *Self::get(position)
    }

    #[inline]
    pub const fn get(position: u16) -> &'static Self {
        &NODES[position as usize]
    }

    #[inline]
    pub const fn operands(self) -> &'static [Self] {
        match self {
            Self::Alu(_, first, count) => {
                NODES.split_at(first as usize).1.split_at(count as usize).0
            }
            _ => &[],
        }
    }
}

/// A number that takes its bit size from where it stands.
#[derive(Clone, Copy, Debug)]
pub enum Literal {
    Bool(bool),
    /// An integer. 0 and -1 also serve as false and true.
    Int(i32),
    IntMin,
    IntMax,
    Float(f32),
}

impl Literal {
    /// Its bits at a size of 32.
    pub const fn word(self) -> u32 {
        match self {
            Self::Bool(truth) => truth as u32,
            Self::Int(number) => number as u32,
            Self::IntMin => i32::MIN as u32,
            Self::IntMax => i32::MAX as u32,
            Self::Float(number) => number.to_bits(),
        }
    }

    /// Its bits at a size, if it exists there.
    #[inline]
    pub fn bits(self, size: u32) -> Option<u64> {
        let mask = u64::MAX.unbounded_shr(64 - size);
        match self {
            Self::Bool(truth) => (size == 1).then_some(truth.into()),
            Self::Int(number) => Some(number as u64 & mask),
            Self::IntMin => Some(mask ^ mask >> 1),
            Self::IntMax => Some(mask >> 1),
            Self::Float(number) if size == 32 => Some(number.to_bits().into()),
            Self::Float(number) => (size >= 16).then(|| float_to_bits(number.into(), size)),
        }
    }
}

bitflags::bitflags! {
    /// What a rule needs beyond its pattern. One that needs no permission keeps every bit.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Needs: u16 {
        /// It may change the sign of a zero.
        const ZERO = Flags::KEEP_SIGNED_ZERO.bits();
        /// It may be wrong where there is an infinity.
        const INF = Flags::KEEP_INF.bits();
        /// It may be wrong where there is a NaN.
        const NAN = Flags::KEEP_NAN.bits();
        /// Both of those.
        const FINITE = Self::INF.bits() | Self::NAN.bits();
        /// It regroups, and so rounds differently.
        const REASSOC = Flags::NO_REASSOC.bits() | Self::INEXACT.bits();
        /// It trades a quotient for a product.
        const RECIP = Flags::NO_RECIP.bits() | Self::REASSOC.bits();
        /// It uses some other law of real numbers.
        const TRANSFORM = Flags::NO_TRANSFORM.bits() | Self::REASSOC.bits();
        /// What follows from any change in rounding.
        const INEXACT = Flags::NO_CONTRACT.bits() | Self::ZERO.bits() | Self::FINITE.bits();
        /// Real shaders can tell the difference, so the user must ask for it.
        const FAST = 1 << 14;
        /// It pays only if every matched instruction goes.
        const ONCE = 1 << 15;
    }
}

impl Needs {
    /// Whether instructions with these marks may be rewritten.
    #[inline]
    pub fn allowed_by(self, flags: Flags) -> bool {
        !flags.intersects(Flags::from_bits_truncate(self.bits()) | Flags::EXACT)
    }
}

/// As much of an operand as decides which rules are worth trying.
#[derive(Clone, Copy)]
enum OperandKind {
    Alu(AluOp),
    Constant,
    Other,
}

/// The rules that may match an instruction, in order, each with whether it may with the first two
/// operands as they are, and swapped.
#[inline(always)]
pub fn candidates(
    body: &Body,
    inst: Value,
    op: AluOp,
) -> impl Iterator<Item = (&'static Rule, [bool; 2])> + use<> {
    let args = body.stored_args(inst);
    let kind = |position| match args.get::<usize>(position) {
        Some(arg) if arg.is_constant() => OperandKind::Constant,
        Some(&arg) => body.op(arg).alu().map_or(OperandKind::Other, OperandKind::Alu),
        None => OperandKind::Other,
    };
    let (a, b, c) = (kind(0), kind(1), kind(2));
    let equal = |first, second| args.get(first) == args.get::<usize>(second);
    let (start, straight) = dispatch(op, [a, b, c], [equal(0, 1), equal(1, 2)]);
    let swapped =
        if op.is_commutative() { dispatch(op, [b, a, c], [equal(0, 1), equal(0, 2)]).1 } else { 0 };
    let mut set = straight | swapped;
    std::iter::from_fn(move || {
        let lowest = (set != 0).then(|| set.trailing_zeros())?;
        let bit = set & set.wrapping_neg();
        set ^= bit;
        Some((&RULES[start + lowest as usize], [straight & bit != 0, swapped & bit != 0]))
    })
}

include!(concat!(env!("OUT_DIR"), "/rules.rs"));
