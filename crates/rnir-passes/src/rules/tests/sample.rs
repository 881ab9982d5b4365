//! Random code that fits a pattern, and random inputs for it.

use fastrand::Rng;
use rnir_ir::{
    AluClass, AluOp, BaseType, Builder, Code, Flags, Lanes, Op, Src, Swizzle, Type, Value,
    float_to_bits,
};

use crate::rules::table::{MAX_NAMES, Node};

/// Which numbers to draw.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Numbers {
    Any,
    /// Floats of a moderate size, for which rounding errors stay small.
    Moderate,
    /// Finite floats of this bit size whose sums and products overflow, underflow or cancel.
    Extreme(u32),
}

pub struct Sampler {
    rng: Rng,
    numbers: Numbers,
    /// The last extreme float, which the next may nearly equal.
    last: f64,
    names: [Option<Src>; MAX_NAMES],
    /// What the last instance takes as inputs.
    params: Vec<Value>,
}

impl Sampler {
    pub fn new(numbers: Numbers) -> Self {
        let names = [None; MAX_NAMES];
        Self { rng: Rng::with_seed(1), numbers, last: 1.0, names, params: Vec::new() }
    }

    /// Builds the pattern with random types, swizzles, constants and orders of operands, unless
    /// the types that it drew do not fit together.
    pub fn instance(&mut self, b: &mut Builder, pattern: Node) -> Option<Value> {
        self.names.fill(None);
        self.params.clear();
        let ty = self.any_type();
        Some(self.grow(b, pattern, ty)?.value)
    }

    /// A value for each parameter of the last instance. Some are equal, as comparisons need.
    pub fn inputs(&mut self, code: Code) -> Vec<(Value, Lanes)> {
        let mut inputs: Vec<(Value, Lanes)> = Vec::new();
        for param in self.params.clone() {
            let ty = code.ty(param);
            let earlier =
                inputs.last().filter(|(_, lanes)| lanes.ty() == ty && self.rng.u8(..6) == 0);
            inputs.push((param, earlier.map_or_else(|| self.lanes(ty), |&(_, lanes)| lanes)));
        }
        inputs
    }

    fn grow(&mut self, b: &mut Builder, node: Node, ty: Type) -> Option<Src> {
        let (name, src) = match node {
            Node::Variable(name) | Node::Constant(name)
                if self.names[usize::from(name)].is_some() =>
            {
                return self.names[usize::from(name)].filter(|&src| b.src_type(src).same_shape(ty));
            }
            Node::Splat(name) => {
                let scalar =
                    if self.rng.bool() { Node::Variable(name) } else { Node::Constant(name) };
                let scalar = self.grow(b, scalar, ty.is_vector().then(|| ty.component())?)?;
                return Some(scalar.then(Swizzle::splat(0, ty.components())));
            }
            Node::Variable(name) => (name, self.param(b, ty)),
            Node::Constant(name) => (name, constant(b, self.lanes(ty))?),
            Node::Named(name, inner) => (name, self.grow(b, Node::at(inner), ty)?),
            Node::Literal(literal) => {
                return constant(b, Lanes::splat(ty, literal.bits(ty.bits())?));
            }
            Node::Undef => {
                let undef = b.undef(ty);

                return Some(b.whole(undef));
            }
            Node::Alu(op, ..) => return self.alu(b, op, node.operands(), ty),
            Node::Bits(_) => return None,
        };
        self.names[usize::from(name)] = Some(src);
        Some(src)
    }

    fn alu(&mut self, b: &mut Builder, op: AluOp, operands: &[Node], ty: Type) -> Option<Src> {
        if ty.is_vector() && matches!(op, AluOp::Fdot | AluOp::Flength) {
            return Some(
                self.alu(b, op, operands, ty.component())?.then(Swizzle::splat(0, ty.components())),
            );
        }
        let types = (0..12).find_map(|_| {
            let first = self.related_type(ty);
            let rest = (1..operands.len()).map(|_| {
                let base = self.pick(&[first, ty]);
                self.related_type(base)
            });
            let types: Vec<_> = std::iter::once(first).chain(rest).collect();
            op.check(ty, &types).is_ok().then_some(types)
        })?;
        let srcs = operands.iter().zip(types).map(|(&operand, ty)| self.grow(b, operand, ty));
        let mut srcs: Vec<_> = srcs.collect::<Option<_>>()?;
        if op.is_commutative() && self.rng.bool() {
            srcs.swap(0, 1);
        }
        // Computing the components backward and reading them backward changes nothing.
        let backward = op.is_per_component() && ty.is_vector() && self.rng.bool();
        let reversal: Swizzle = (0..ty.components()).rev().collect();
        for (position, src) in srcs.iter_mut().enumerate() {
            if backward && op.operand_is_per_component(position) {
                *src = src.then(reversal);
            }
        }
        // No rule brings in a sign that its match lacks, so integers come with either.
        let is_integer =
            matches!(op.result_class(), AluClass::Int | AluClass::Signed | AluClass::Unsigned)
                && ty.bits() > 1;
        let ty =
            if is_integer { ty.with_base(self.pick(&[BaseType::Int, BaseType::Uint])) } else { ty };
        let inst = b.alu_with(op, ty, Flags::empty(), &srcs);
        Some(if backward { Src::new(inst, reversal) } else { b.whole(inst) })
    }

    fn param(&mut self, b: &mut Builder, ty: Type) -> Src {
        let whole = if ty.is_numeric() { ty.with_components(4) } else { ty };
        let param = b.create(Op::Param(self.params.len() as u32), whole, Flags::empty(), &[]);
        self.params.push(param);
        let count = if ty.is_numeric() { ty.components() } else { 0 };
        let (start, step) = (self.rng.u32(..4), self.pick(&[0, 1, 1, 3]));
        Src::new(param, (0..count).map(|lane| (start + lane * step) % 4).collect())
    }

    fn any_type(&mut self) -> Type {
        let bits = match self.numbers {
            Numbers::Extreme(bits) => self.pick(&[1, bits, bits, bits]),
            _ => self.pick(&[1, 8, 16, 32, 32, 64]),
        };
        let ty = sized(bits, self.pick(&[1, 1, 1, 2, 3, 4]));
        let matrix = Type::try_matrix(ty, self.rng.u32(2..=4));
        matrix.filter(|_| self.rng.u8(..4) == 0).unwrap_or(ty)
    }

    fn related_type(&mut self, ty: Type) -> Type {
        let (bits, count) = (ty.bits(), self.rng.u32(2..=4));
        let matrix = |rows, columns| Type::try_matrix(sized(bits, rows), columns).unwrap_or(ty);
        match self.rng.u8(..10) {
            0 => sized(1, ty.components()),
            1 | 2 => sized(self.pick(&[8, 16, 32, 64]), ty.components()),
            3 => sized(bits, self.pick(&[1, 1, count])),
            4 => matrix(self.pick(&[ty.components(), count]), self.pick(&[ty.components(), count])),
            5 => self.any_type(),
            _ => ty,
        }
    }

    fn lanes(&mut self, ty: Type) -> Lanes {
        if ty.is_numeric() && self.rng.bool() {
            return Lanes::splat(ty, self.scalar(ty.bits()));
        }
        Lanes::new(ty, std::iter::repeat_with(|| self.scalar(ty.bits())))
    }

    fn scalar(&mut self, bits: u32) -> u64 {
        if self.numbers == Numbers::Extreme(bits) {
            return float_to_bits(self.extreme(bits), bits);
        }
        let mask = u64::MAX >> (64 - bits);
        let sign = self.pick(&[1.0, 1.0, -1.0]);
        let kinds = if bits < 16 {
            0..7
        } else if self.numbers == Numbers::Moderate {
            7..10
        } else {
            0..12
        };
        let float = match self.rng.u8(kinds) {
            0 => return self.pick(&[0, 1, 2, mask, mask - 1, mask >> 1, !(mask >> 1)]),
            1 => return self.rng.u64(..4),
            2 => return self.rng.u64(..=u64::from(bits)),
            3 => return 1 << self.rng.u32(..bits),
            4 => return mask >> self.rng.u32(..bits),
            5 => return mask << self.rng.u32(..bits),
            6 => return self.rng.u64(..),
            7 => self.pick(&[0.0, 0.25, 0.5, 1.0, 2.0, 3.0]),
            8 | 9 => 0.25 + 3.0 * self.rng.f64(),
            _ => self.pick(&[0.0, 1e-7, 1e-30, 65504.0, 1e30, f64::INFINITY, f64::NAN]),
        };
        float_to_bits(sign * float, bits)
    }

    fn extreme(&mut self, bits: u32) -> f64 {
        let (limit, precision) = if bits == 16 { (14, 10) } else { (126, 23) };
        let exponent = match self.rng.u8(..8) {
            0 => limit - self.rng.i32(0..3),
            1 => limit / 2 + self.rng.i32(-1..3),
            2 => self.rng.i32(0..=limit),
            3 | 4 => self.rng.i32(0..3),
            5 => return self.pick(&[0.0, 0.5, 1.0, -1.0]),
            _ => {
                let steps = f64::from(self.rng.i32(-2..=2));
                return self.pick(&[1.0, -1.0])
                    * self.last
                    * (1.0 + steps * 0.5f64.powi(precision));
            }
        };
        let significand = if self.rng.u8(..3) == 0 { 1.0 } else { 1.0 + self.rng.f64() };
        self.last = significand * 2f64.powi(self.pick(&[exponent, -exponent]));
        self.pick(&[1.0, -1.0]) * self.last
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }
}

fn sized(bits: u32, components: u32) -> Type {
    let base = match bits {
        1 => BaseType::Bool,
        8 => BaseType::Uint,
        _ => BaseType::Float,
    };
    Type::vector(base, bits, components)
}

fn constant(b: &mut Builder, lanes: Lanes) -> Option<Src> {
    let ty = Some(lanes.ty()).filter(|ty| ty.is_numeric())?;
    let constant = b.module_mut().const_bits(ty, lanes.as_slice());
    Some(b.whole(constant))
}
