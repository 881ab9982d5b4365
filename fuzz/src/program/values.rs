//! Operands and arithmetic.

use rnir::{AluClass, AluOp, BaseType, Builder, Lanes, Src, Type, Value};

use super::Program;

const INTEGERS: [u32; 12] = [0, 1, 2, 3, 4, 8, 31, 255, 0xff00, 1 << 31, u32::MAX >> 1, u32::MAX];
const FLOATS: [f64; 8] = [0.0, 1.0, -1.0, 0.5, 2.0, -0.0, 3.25, 1e9];

impl Program<'_> {
    /// One of the latest values whose type suits.
    pub(super) fn recent(&mut self, b: &Builder, suits: impl Fn(Type) -> bool) -> Option<Value> {
        let skipped = self.below(6);
        self.values
            .iter()
            .rev()
            .copied()
            .filter(|&value| suits(b.ty(value)))
            .take(skipped + 1)
            .last()
    }

    /// A value of any type: one in scope, a constant, or one put together from parts.
    pub(super) fn value(&mut self, b: &mut Builder, ty: Type) -> Value {
        if ty.is_numeric() {
            let src = self.src(b, ty);
            return b.src_value(src);
        }
        match self.recent(b, |other| other == ty) {
            Some(value) if self.below(4) != 3 => value,
            _ => self.construct(b, ty),
        }
    }

    /// An integer under `bound`.
    pub(super) fn index(&mut self, b: &mut Builder, bound: u32) -> Value {
        if self.below(3) != 2 {
            return b.imm(self.below(bound as usize) as u32);
        }
        let any = self.value(b, Type::U32);
        b.umod(any, bound)
    }

    fn construct(&mut self, b: &mut Builder, ty: Type) -> Value {
        let count = b.module().part_count(ty).unwrap();
        let parts = (0..count).map(|index| {
            let part = b.module().part_type(ty, index).unwrap();
            self.value(b, part)
        });
        let parts: Vec<_> = parts.collect();
        b.construct(ty, &parts)
    }

    /// Floats never serve as integers, whose bits would tell one NaN from another.
    fn src(&mut self, b: &mut Builder, ty: Type) -> Src {
        let kind = |ty: Type| (ty.is_numeric(), ty.bits(), ty.base() == BaseType::Float);
        let value = match (self.below(8), self.recent(b, |other| kind(other) == kind(ty))) {
            _ if ty.is_matrix() => self.value(b, ty),
            (7, _) if ty.is_vector() => self.construct(b, ty),
            (0..=4, Some(value)) => {
                let (width, start, step) =
                    (b.ty(value).components(), self.below(4), self.below(4) + 1);
                return Src::new(
                    value,
                    (0..ty.components())
                        .map(|lane| (start as u32 + lane * step as u32) % width)
                        .collect(),
                );
            }
            (0..=4, None) => self.input(b, ty),
            _ => self.constant(b, ty),
        };
        b.whole(value)
    }

    /// A value that the optimizer cannot know.
    fn input(&mut self, b: &mut Builder, ty: Type) -> Value {
        let words: Vec<_> = (0..ty.components()).map(|_| self.load_word(b)).collect();
        let words = b.vec(words);
        let value = match ty.base() {
            BaseType::Bool => b.ilt(words, 3),
            BaseType::Float => b.i2f(words, 32),
            _ => words,
        };
        self.values.push(value);
        value
    }

    fn constant(&mut self, b: &mut Builder, ty: Type) -> Value {
        let (start, step) = (self.below(256), self.pick(&[0, 0, 1, 5]));
        let choices = (0..).map(|lane| start + lane * step);
        let lanes = match ty.base() {
            BaseType::Float => Lanes::from_floats(ty, choices.map(|at| FLOATS[at % FLOATS.len()])),
            _ => Lanes::new(ty, choices.map(|at| INTEGERS[at % INTEGERS.len()].into())),
        };
        // Constants have no base type of their own.
        let constant = b.module_mut().const_lanes(&lanes);
        b.alu_with(AluOp::Mov, ty, b.alu_flags, &[b.whole(constant)])
    }

    /// Any opcode that takes 32-bit operands.
    pub(super) fn alu(&mut self, b: &mut Builder) {
        let (op, width) = (self.pick(AluOp::ALL), self.pick(&[1, 1, 2, 3, 4]));
        let free = self.pick(&[Type::U32, Type::I32, Type::F32, Type::BOOL]);
        let Some(types) = operand_types(op, free, width) else { return };
        let mut srcs: Vec<_> = types.iter().map(|&ty| self.src(b, ty)).collect();
        for (position, src) in srcs.iter_mut().enumerate() {
            if let Some((mask, least)) = defined_range(op, position, width) {
                let masked = b.iand(*src, mask);
                let bounded = b.ior(masked, least);
                *src = b.whole(bounded);
            }
        }
        let value = b.alu_with(op, op.infer(&types).unwrap(), b.alu_flags, &srcs);
        self.values.push(value);
    }

    /// Takes a part out of a value, or puts one in.
    pub(super) fn take_apart(&mut self, b: &mut Builder) {
        let Some(whole) = self.recent(b, |ty| !ty.is_scalar()) else { return };
        let index = self.below(b.module().part_count(b.ty(whole)).unwrap() as usize) as u32;
        let value = if self.below(2) == 0 {
            b.extract(whole, index)
        } else {
            let part = self.value(b, b.module().part_type(b.ty(whole), index).unwrap());
            b.with_part(whole, index, part)
        };
        self.values.push(value);
    }
}

/// The first mix of vectors, scalars and matrices that an opcode takes. `free` is the scalar for
/// operands of no fixed class.
fn operand_types(op: AluOp, free: Type, width: u32) -> Option<Vec<Type>> {
    let count = op.arity()? as u32;
    (0..3u32.pow(count)).find_map(|mix| {
        let types = (0..count).map(|position| {
            let scalar = match op.operand_class(position as usize) {
                AluClass::Any => free,
                AluClass::Float => Type::F32,
                AluClass::Bool => Type::BOOL,
                _ if free == Type::BOOL && op.spirv_for_bools().is_some() => free,
                _ => Type::U32,
            };
            match mix / 3u32.pow(position) % 3 {
                0 => Some(scalar.with_components(width)),
                1 => Some(scalar),
                _ => Type::try_matrix(scalar.with_components(width), width),
            }
        });
        types
            .collect::<Option<Vec<_>>>()
            .filter(|types| op.infer(types).is_ok_and(|ty| ty.bits() <= 32))
    })
}

/// The bits to keep and to set in an operand for the opcode to be defined.
fn defined_range(op: AluOp, position: usize, width: u32) -> Option<(u32, u32)> {
    use AluOp::*;
    match (op, position) {
        (Udiv | Idiv | Umod | Irem | Imod, 1) => Some((0xff, 4)),
        (Ishl | Ishr | Ushr | Ldexp, 1) => Some((31, 0)),
        (UbitfieldExtract | IbitfieldExtract, 1..) | (BitfieldInsert, 2..) => Some((15, 0)),
        (VectorExtract, 1) | (VectorInsert, 2) => Some((width - 1, 0)),
        _ => None,
    }
}
