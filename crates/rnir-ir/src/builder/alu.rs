//! Building ALU instructions.

use smallvec::SmallVec;

use super::arg::Form;
use super::literal::{Literal, Spelling};
use super::{Arg, Builder};
use crate::alu::for_each_alu_op;
use crate::{AluClass, AluOp, BaseType, Flags, Lanes, Op, Src, Swizzle, Type, Value};

macro_rules! methods {
    ($($(#[$doc:meta])* $number:literal $variant:ident $name:ident
        ($($operand:ident: $class:ident),*) -> $result:ident, $shape:ident $(($($detail:tt)*))?,
        [$($property:ident),*], $spirv:expr, $how:ident $evaluator:tt;)*) => {
        /// A method for each ALU opcode, as [`alu`](Self::alu) makes it. Conversions also take the
        /// bit size of their result.
        impl Builder<'_> {
            $(method!($shape $(#[$doc])* $variant $name $($operand)*);)*
        }
    };
}

macro_rules! method {
    (Gather $($by_hand:tt)*) => {};
    (Convert $($rest:tt)*) => { method!(Resize $($rest)*); };
    (Reshape $($rest:tt)*) => { method!(Resize $($rest)*); };
    (Resize $(#[$doc:meta])* $variant:ident $name:ident $operand:ident) => {
        $(#[$doc])*
        #[track_caller]
        pub fn $name(&mut self, $operand: impl Into<Arg>, bits: u32) -> Value {
            self.infer_alu(AluOp::$variant, Some(bits), &[$operand.into()])
        }
    };
    ($shape:ident $(#[$doc:meta])* $variant:ident $name:ident $($operand:ident)*) => {
        $(#[$doc])*
        #[track_caller]
        pub fn $name(&mut self, $($operand: impl Into<Arg>),*) -> Value {
            self.alu(AluOp::$variant, &[$($operand.into()),*])
        }
    };
}

for_each_alu_op!(methods);

macro_rules! swapped {
    ($($(#[$doc:meta])* $name:ident = $swapped:ident;)*) => {$(
        $(#[$doc])*
        #[track_caller]
        pub fn $name(&mut self, a: impl Into<Arg>, b: impl Into<Arg>) -> Value {
            self.$swapped(b, a)
        }
    )*};
}

/// The comparisons that have no opcode, since each is another with its operands swapped.
impl Builder<'_> {
    swapped! {
        /// `a > b` of floats, which is false with a NaN.
        fgt = flt;
        /// `a <= b` of floats, which is false with a NaN.
        fle = fge;
        /// `a > b` of floats, which is true with a NaN.
        fgtu = fltu;
        /// `a <= b` of floats, which is true with a NaN.
        fleu = fgeu;
        /// `a > b` of signed integers.
        igt = ilt;
        /// `a <= b` of signed integers.
        ile = ige;
        /// `a > b` of unsigned integers.
        ugt = ult;
        /// `a <= b` of unsigned integers.
        ule = uge;
    }
}

/// ALU instructions in general.
impl Builder<'_> {
    /// An ALU instruction with the builder's [marks](Self::alu_flags).
    ///
    /// Unless the opcode fixes them, the result is as wide as the widest per-component source and
    /// has the sources' bit size. A shorter source repeats its last component, so a scalar serves
    /// every component. A conversion gives 32 bits.
    ///
    /// # Panics
    /// If the opcode does not take sources of these shapes.
    #[track_caller]
    pub fn alu(&mut self, op: AluOp, args: &[Arg]) -> Value {
        self.infer_alu(op, None, args)
    }

    /// One `vec` of all the components of the arguments, in order. A single component is read by
    /// a `mov` instead, or is its own value, and literals alone give a constant.
    ///
    /// An integer literal becomes a float if another argument is known to be one. If none is, it
    /// stays an integer, and the vector is refused where floats are wanted.
    #[track_caller]
    pub fn vec(&mut self, args: impl IntoIterator<Item = impl Into<Arg>>) -> Value {
        let mut components = SmallVec::<[Arg; 4]>::new();
        for arg in args.into_iter().map(Into::into) {
            match self.arg_src(arg) {
                Ok(src) if src.swizzle.len() > 1 => components
                    .extend(src.swizzle.iter().map(|lane| Src::component(src.value, lane).into())),
                _ => components.push(arg),
            }
        }
        if let [only] = components[..] {
            return self.imm(only);
        }
        let literals = components.iter().all(|arg| matches!(arg.0, Form::Literal(_)));
        let folds = self.fold;
        self.fold |= literals;
        let vector = self.alu(AluOp::Vec, &components);
        self.fold = folds;
        vector
    }

    /// A [`vec`](Self::vec) of two arguments of different kinds, each with any number of components.
    #[track_caller]
    pub fn concat(&mut self, first: impl Into<Arg>, second: impl Into<Arg>) -> Value {
        self.vec([first.into(), second.into()])
    }

    /// A [`vec`](Self::vec) of three arguments of different kinds.
    #[track_caller]
    pub fn vec3(&mut self, x: impl Into<Arg>, y: impl Into<Arg>, z: impl Into<Arg>) -> Value {
        self.vec([x.into(), y.into(), z.into()])
    }

    /// A [`vec`](Self::vec) of four arguments of different kinds.
    #[track_caller]
    pub fn vec4(
        &mut self,
        x: impl Into<Arg>,
        y: impl Into<Arg>,
        z: impl Into<Arg>,
        w: impl Into<Arg>,
    ) -> Value {
        self.vec([x.into(), y.into(), z.into(), w.into()])
    }

    /// Some neighbouring components of a vector.
    #[track_caller]
    pub fn channels(&mut self, vector: Value, components: std::ops::Range<u32>) -> Value {
        self.imm(Src::new(vector, components.collect()))
    }

    /// An ALU instruction with exactly this type, these marks and these sources. Only debug builds
    /// check them.
    #[inline]
    #[track_caller]
    pub fn alu_with(&mut self, op: AluOp, ty: Type, flags: Flags, srcs: &[Src]) -> Value {
        self.debug_check_alu(op, ty, srcs);
        let op = self.module.alu_op(op, srcs.iter().map(|src| src.swizzle));
        let args: SmallVec<[Value; 4]> = srcs.iter().map(|src| src.value).collect();
        self.emit(op, ty, flags, &args)
    }

    /// Gives an instruction another ALU opcode and sources, where it stands.
    #[inline]
    #[track_caller]
    pub fn rewrite_alu(&mut self, inst: Value, op: AluOp, srcs: &[Src]) {
        self.debug_check_alu(op, self.result_type(inst), srcs);
        let op = self.module.alu_op(op, srcs.iter().map(|src| src.swizzle));
        let args: SmallVec<[Value; 4]> = srcs.iter().map(|src| src.value).collect();
        self.rewrite(inst, op, &args);
    }

    /// Changes one source of an ALU instruction.
    #[inline]
    #[track_caller]
    pub fn set_src(&mut self, inst: Value, position: usize, src: Src) {
        let Op::Alu(op, swizzles) = self.op(inst) else { panic!("expected an ALU instruction") };
        if let Some(swizzles) = swizzles.with(position, src.swizzle) {
            self.set_op(inst, Op::Alu(op, swizzles));
            self.set_arg(inst, position, src.value);
        } else {
            let mut srcs: SmallVec<[Src; 4]> = self.srcs(inst).collect();
            srcs[position] = src;
            self.rewrite_alu(inst, op, &srcs);
        }
    }

    /// An ALU source as a value: itself if it is unswizzled, and else a `mov`.
    #[inline]
    pub fn src_value(&mut self, src: Src) -> Value {
        if src == self.whole(src.value) {
            return src.value;
        }
        self.alu_with(AluOp::Mov, self.src_type(src), Flags::empty(), &[src])
    }

    /// One component of a vector.
    #[track_caller]
    pub fn channel(&mut self, vector: Value, component: u32) -> Value {
        self.imm(Src::component(vector, component))
    }

    #[track_caller]
    fn infer_alu(&mut self, op: AluOp, bits: Option<u32>, args: &[Arg]) -> Value {
        let mut srcs = SmallVec::<[Src; 4]>::new();
        // A bit for each operand that is a literal and became an integer other than zero.
        let mut integers = 0u32;
        for (operand, &arg) in args.iter().enumerate() {
            srcs.push(match self.arg_src(arg) {
                Ok(src) => {
                    if op.operand_class(operand) == AluClass::Float {
                        self.expect_floats(src);
                    }
                    src
                }
                Err(literal) => {
                    let ty = self.literal_type(op, args, operand, literal);
                    if ty.base() != BaseType::Float && literal.is_nonzero_integer() {
                        integers |= 1u32.unbounded_shl(operand as u32);
                    }
                    Src::component(self.literal(ty, literal), 0)
                }
            });
        }
        broadcast(op, &mut srcs);
        let mut types = SmallVec::<[Type; 4]>::new();
        for &src in &srcs {
            let (ty, width) = (self.ty(src.value), src.swizzle.len());
            types.push(if width == 0 { ty } else { ty.with_components(width) });
        }
        let inferred = match bits {
            Some(bits) => op.infer_with_bits(&types, bits),
            None => op.infer(&types),
        };
        let ty = match inferred {
            Ok(ty) => self.with_hint(op, ty, args),
            Err(error) => panic!("{error}"),
        };
        let folded = if self.fold { self.fold_alu(op, ty, &srcs) } else { None };
        let result = folded.unwrap_or_else(|| self.alu_with(op, ty, self.alu_flags, &srcs));
        if ty.base() == BaseType::Float {
            self.note_floats(result);
        }
        self.pass_on_integers(op, &srcs, integers, result);
        result
    }

    /// An opcode that only moves bits gives integers where its sources were written as such.
    fn pass_on_integers(&mut self, op: AluOp, srcs: &[Src], literals: u32, result: Value) {
        let of = |operand: usize| match literals >> operand & 1 {
            0 => self.spellings.integers(srcs[operand]),
            _ => u16::MAX,
        };
        let lanes = match op {
            AluOp::Mov => of(0),
            AluOp::Bcsel => of(1) | of(2),
            AluOp::Vec => (0..srcs.len()).fold(0, |lanes, lane| lanes | (of(lane) & 1) << lane),
            // It asks for the bits, and may have folded to its own source.
            AluOp::Bitcast => return self.spellings.forget(result),
            _ => return,
        };
        self.spellings.note(result, Spelling::Integers(lanes));
    }

    /// Whether an argument is known to be a float.
    pub(super) fn is_float(&self, arg: Arg) -> bool {
        match arg.0 {
            Form::Literal(literal) => matches!(literal, Literal::Float(_)),
            Form::Value(value) | Form::Src(Src { value, .. }) => {
                self.ty(value).base() == BaseType::Float || self.spellings.are_floats(value)
            }
        }
    }

    /// A literal is sized like the other operands of its class, except for counts of bits.
    #[track_caller]
    fn literal_type(&self, op: AluOp, args: &[Arg], operand: usize, literal: Literal) -> Type {
        let is_count = |operand: usize| {
            matches!(op, AluOp::Ishl | AluOp::Ishr | AluOp::Ushr) && operand == 1
                || op.is_per_component() && !op.operand_is_per_component(operand)
        };
        let class = op.operand_class(operand);
        let peers = || {
            let peers = (0..args.len()).filter(move |&other| {
                op.operand_class(other) == class && !is_count(other) && !is_count(operand)
            });
            peers.map(|other| args[other])
        };
        let peer = peers().find_map(|arg| self.arg_src(arg).ok()).map(|src| self.ty(src.value));
        let base = match class {
            AluClass::Float => BaseType::Float,
            AluClass::Any if peers().any(|peer| self.is_float(peer)) => BaseType::Float,
            _ if literal.ty() == Type::BOOL => return Type::BOOL,
            _ => BaseType::Uint,
        };
        Type::try_vector(base, peer.map_or(32, Type::bits), 1).unwrap_or(literal.ty())
    }

    /// Bits that are only moved take the hint of the first operand that has one. A constant has none,
    /// unless it was written as floats.
    fn with_hint(&self, op: AluOp, ty: Type, args: &[Arg]) -> Type {
        if !matches!(op, AluOp::Mov | AluOp::Vec | AluOp::Bcsel) {
            return ty;
        }
        let base = |&arg: &Arg| match arg.0 {
            Form::Value(value) | Form::Src(Src { value, .. }) if value.is_instruction() => {
                Some(self.ty(value).base())
            }
            _ => self.is_float(arg).then_some(BaseType::Float),
        };
        args[usize::from(op == AluOp::Bcsel)..]
            .iter()
            .find_map(base)
            .map_or(ty, |base| ty.with_base(base))
    }

    fn fold_alu(&mut self, op: AluOp, ty: Type, srcs: &[Src]) -> Option<Value> {
        let operand = |&src: &Src| {
            let whole = self.module.as_lanes(src.value)?;
            let picked = src.swizzle.iter().map(|lane| whole.get(lane as usize));
            Some(if src.swizzle.is_empty() {
                whole
            } else {
                Lanes::new(self.src_type(src), picked)
            })
        };
        let operands: SmallVec<[Lanes; 3]> = srcs.iter().map(operand).collect::<Option<_>>()?;
        Some(self.module.const_lanes(&op.evaluate(ty, &operands).defined()?))
    }

    #[inline]
    #[track_caller]
    fn debug_check_alu(&self, op: AluOp, ty: Type, srcs: &[Src]) {
        if cfg!(debug_assertions) {
            let types: SmallVec<[Type; 4]> = srcs.iter().map(|&src| self.src_type(src)).collect();
            if let Err(error) = op.check(ty, &types) {
                panic!("{error}");
            }
        }
    }
}

/// Lengthens each per-component source to the widest, by repeating its last component.
fn broadcast(op: AluOp, srcs: &mut [Src]) {
    let per_component = |operand: &usize| op.operand_is_per_component(*operand);
    let widths = (0..srcs.len()).filter(per_component).map(|operand| srcs[operand].swizzle.len());
    let width = widths.max().unwrap_or(0);
    for operand in (0..srcs.len()).filter(per_component) {
        let swizzle = srcs[operand].swizzle;
        if (1..width).contains(&swizzle.len()) {
            let lanes = (0..width).map(|position| swizzle.get(position.min(swizzle.len() - 1)));
            srcs[operand].swizzle = lanes.collect::<Swizzle>();
        }
    }
}
