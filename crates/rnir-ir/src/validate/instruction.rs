//! The shapes of one instruction, wherever it stands.

use smallvec::SmallVec;

use super::generic::{OperandSite, expect_args};
use super::types::expect_parts;
use super::{Check, Validator, expect_count, expect_kind, expect_shape, is_integer, is_known};
use crate::{
    AluOp, Code, CustomId, IndicesId, Modes, Module, Op, PointerType, Swizzles, Type, TypeKind,
    Value,
};

/// An instruction whose arguments are known to exist.
#[derive(Clone, Copy)]
pub(super) struct Instruction<'a> {
    pub code: Code<'a>,
    pub module: &'a Module,
    pub inst: Value,
    pub result: Type,
    /// The types of the arguments.
    pub args: &'a [Type],
}

impl Validator {
    #[inline]
    pub(super) fn operand(&mut self, code: Code, arg: Value) -> Check<Type> {
        if arg.is_constant() {
            self.check_constant(code.module(), arg)?;
        } else {
            ensure!(code.has_value(arg), "an argument belongs to another function or module");
        }
        Ok(code.ty(arg))
    }

    pub(super) fn instruction(&mut self, code: Code, inst: Value) -> Check {
        let (module, op, result) = (code.module(), code.op(inst), code.result_type(inst));
        ensure!(code.has_op(op), "the operation belongs to another function or module");
        ensure!(is_known(code.flags(inst)), "a flag is not known");
        if result.index().is_some() {
            self.value_type(module, result, 0)?;
        }
        let mut args = SmallVec::<[Type; 16]>::new();
        for arg in code.args(inst) {
            args.push(self.operand(code, arg)?);
        }
        if let Op::Alu(alu, swizzles) = op {
            return check_alu(module, alu, swizzles, result, &mut args);
        }
        let this = Instruction { code, module, inst, result, args: &args };
        match op {
            Op::Intrinsic(intrinsic, indices) => self.intrinsic(this, intrinsic, indices),
            Op::DerefStruct(_) | Op::DerefArray | Op::DerefWildcard => this.part_deref(op),
            Op::DerefPtrAsArray | Op::DerefCast | Op::DerefTexel => this.other_deref(op),
            Op::Construct | Op::Extract(_) | Op::Insert(_) | Op::Select => this.composite(op),
            Op::CopyLogical => {
                let [source] = this.take()?;
                let is_aggregate =
                    matches!(module.kind(result), TypeKind::Array(_) | TypeKind::Struct(_));
                expect_kind(module, "the result", is_aggregate, "an array or a struct", result)?;
                self.expect_alike(module, result, source)
            }
            Op::Tex(id) => this.tex(module.tex(id)),
            Op::Call(callee) => {
                ensure!(module.has_function(callee), "the function was removed");
                let callee = module.function(callee);
                this.signature(callee.params.iter().map(|param| param.ty), callee.result)
            }
            Op::Custom(id, indices) => self.custom(this, id, indices),
            Op::Generic(id) | Op::GenericTerminator(id) => {
                let place = if op.is_terminator() {
                    OperandSite::Terminator
                } else {
                    OperandSite::Instruction
                };
                self.generic_op(module, id, place)?;
                let generic = module.generic(id);
                if generic.opcode.info().is_some_and(|info| !info.has_result_type()) {
                    this.gives(Type::VOID)?;
                }
                expect_args(module, generic, args.iter().copied())
            }
            Op::If(_) => this.signature([Type::BOOL].into_iter(), Type::VOID),
            Op::Switch(_) => {
                let [selector] = this.take()?;
                this.integer("the selector", selector)?;
                this.gives(Type::VOID)
            }
            Op::Jump(_) | Op::Return => this.gives(Type::VOID),
            Op::Loop(_) | Op::Kill | Op::Terminate | Op::Unreachable => {
                this.signature(std::iter::empty(), Type::VOID)
            }
            Op::Phi(_) if code.region_of(inst).is_none() => Ok(()),
            Op::Alu(..) | Op::Constant | Op::Variable(_) | Op::Param(_) | Op::Phi(_) => {
                bail!("constants, variables, parameters and phis are in no region's list")
            }
        }
    }

    fn custom(&mut self, this: Instruction, id: CustomId, indices: IndicesId) -> Check {
        let (module, custom) = (this.module, this.module.custom_intrinsic(id));
        for &ty in custom.sources.iter().chain([&custom.result]) {
            self.check_type(module, ty)?;
        }
        ensure!(is_known(custom.effects), "an effect is not known");
        if let Some(access) = custom.access {
            let (offset, is_store) = (usize::from(access.offset), custom.result.is_void());
            let is_offset = |ty: &Type| [Type::U32, Type::U64].contains(&ty.shape());
            let has_offset = custom.sources.get(offset).is_some_and(is_offset);
            ensure!(has_offset && !(is_store && offset == 0), "an access needs an offset");
            let data = if is_store { custom.sources[0] } else { custom.result };
            ensure!(data.is_numeric() && data.bits() > 1, "an access is of integers or floats");
            ensure!(!access.modes.is_empty() && is_known(access.modes), "an access needs modes");
        }
        let names = &custom.indices;
        let are_distinct = (0..names.len()).all(|last| !names[..last].contains(&names[last]));
        ensure!(are_distinct, "two constant indices have one name");
        expect_no_surplus(module, indices, names.len())?;
        this.signature(custom.sources.iter().copied(), custom.result)
    }
}

#[inline]
fn check_alu(
    module: &Module,
    alu: AluOp,
    swizzles: Swizzles,
    result: Type,
    sources: &mut [Type],
) -> Check {
    for (position, ty) in sources.iter_mut().enumerate() {
        let Some(swizzle) = module.try_swizzle(swizzles, position) else {
            bail!("source {position} has no swizzle")
        };
        if !ty.is_numeric() {
            ensure!(swizzle.is_empty(), "source {position} is no vector, and cannot be swizzled");
        } else if !swizzle.is_identity(ty.components()) {
            let (width, count) = (ty.components(), swizzle.len());
            ensure!(
                u32::from(swizzle.mask()) >> width == 0,
                "the swizzle of source {position} reads past the end of {ty}"
            );
            let Some(swizzled) = Type::try_vector(ty.base(), ty.bits(), count) else {
                bail!("the swizzle of source {position} has {count} components, not 1-5, 8 or 16")
            };
            *ty = swizzled;
        }
    }
    alu.check(result, sources).or_else(|error| bail!("{error}"))
}

pub(super) fn expect_no_surplus(module: &Module, indices: IndicesId, count: usize) -> Check {
    let are_zero = module.indices(indices)[count..].iter().all(|&value| value == 0);
    ensure!(are_zero, "it has only {count} constant indices");
    Ok(())
}

impl Instruction<'_> {
    #[inline]
    pub fn take<const COUNT: usize>(&self) -> Check<[Type; COUNT]> {
        expect_count(self.args.len(), COUNT)?;
        Ok(std::array::from_fn(|position| self.args[position]))
    }

    #[inline]
    pub fn gives(&self, expected: Type) -> Check {
        expect_shape(self.module, "the result", expected, self.result)
    }

    #[inline]
    pub fn pointer(&self, what: &str, ty: Type) -> Check<PointerType> {
        match self.module.as_pointer(ty) {
            Some(pointer) => Ok(pointer),
            None => {
                bail!("{what} must be an address, but is {}", self.module.type_text(ty))
            }
        }
    }

    #[inline]
    fn integer(&self, what: &str, ty: Type) -> Check {
        expect_kind(self.module, what, is_integer(ty), "a scalar integer", ty)
    }

    fn signature(&self, params: impl ExactSizeIterator<Item = Type>, result: Type) -> Check {
        expect_count(self.args.len(), params.len())?;
        for (position, (expected, &found)) in params.zip(self.args).enumerate() {
            expect_shape(self.module, format_args!("argument {position}"), expected, found)?;
        }
        self.gives(result)
    }

    fn composite(&self, op: Op) -> Check {
        let module = self.module;
        let whole = if let Op::Extract(_) = op { self.take::<1>()?[0] } else { self.result };
        ensure!(!whole.is_numeric(), "scalars and vectors take mov, vec and bcsel instead");
        match op {
            Op::Extract(position) => self.gives(self.part(whole, position)?),
            Op::Insert(position) => {
                self.signature([whole, self.part(whole, position)?].into_iter(), whole)
            }
            Op::Select => {
                ensure!(!whole.is_void(), "a value cannot be void");
                self.signature([Type::BOOL, whole, whole].into_iter(), whole)
            }
            _ => expect_parts(module, whole, self.args.iter().copied()),
        }
    }

    fn part(&self, whole: Type, position: u32) -> Check<Type> {
        let is_inside = self.module.part_count(whole).is_none_or(|count| position < count);
        match self.module.part_type(whole, position) {
            Some(part) if is_inside => Ok(part),
            _ => bail!("{} has no part {position}", self.module.type_text(whole)),
        }
    }

    #[inline]
    fn part_deref(&self, op: Op) -> Check {
        let module = self.module;
        expect_count(self.args.len(), if op == Op::DerefArray { 2 } else { 1 })?;
        let PointerType { pointee, modes, .. } = self.pointer("the parent", self.args[0])?;
        let (fits, kind, position) = match (op, module.kind(pointee)) {
            (Op::DerefStruct(member), kind) => {
                (matches!(kind, TypeKind::Struct(_)), "a struct", member)
            }
            (_, TypeKind::Array(_) | TypeKind::Matrix) => (true, "", 0),
            (Op::DerefArray, _) => (pointee.is_vector(), "an array, a matrix or a vector", 0),
            _ => (false, "an array or a matrix", 0),
        };
        expect_kind(module, "what the parent points to", fits, kind, pointee)?;
        if op == Op::DerefArray {
            self.integer("the index", self.args[1])?;
        }
        self.points_to(self.part(pointee, position)?, modes)
    }

    fn other_deref(&self, op: Op) -> Check {
        let module = self.module;
        let result = self.pointer("the result", self.result)?;
        match op {
            Op::DerefPtrAsArray => {
                let [parent, index] = self.take()?;
                let parent = self.pointer("the parent", parent)?;
                ensure!(!parent.pointee.is_void(), "an untyped pointer has no neighbours");
                self.integer("the index", index)?;
                self.points_to(parent.pointee, parent.modes)
            }
            Op::DerefCast => {
                let [source] = self.take()?;
                let fits = module.as_pointer(source).is_some()
                    || source.is_numeric()
                        && matches!((source.bits(), source.components()), (64, 1) | (32, 2));
                let kind = "a pointer, a 64-bit integer or two 32-bit ones";
                expect_kind(module, "the source", fits, kind, source)
            }
            _ => {
                let [image, coord, sample] = self.take()?;
                let image = self.pointer("the image", image)?.pointee;
                let is_image = matches!(module.kind(image), TypeKind::Image(_));
                expect_kind(module, "what it points to", is_image, "an image", image)?;
                let are_integers = coord.is_numeric() && coord.bits() > 1;
                expect_kind(module, "the coordinates", are_integers, "integers", coord)?;
                self.integer("the sample", sample)?;
                let is_texel = result.modes == Modes::IMAGE && result.pointee.is_numeric();
                let kind = "a pointer to a number in the mode `image`";
                expect_kind(module, "the result", is_texel, kind, self.result)
            }
        }
    }

    #[inline]
    fn points_to(&self, pointee: Type, modes: Modes) -> Check {
        let result = self.pointer("the result", self.result)?;
        ensure!(result.modes == modes, "a deref must have the modes of its parent");
        ensure!(
            result.pointee == pointee,
            "the result must point to {}, but points to {}",
            self.module.type_text(pointee),
            self.module.type_text(result.pointee)
        );
        Ok(())
    }
}
