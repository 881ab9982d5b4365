//! A body together with its module, to read.

use std::ops::Deref;

use super::Body;
use crate::Module;

/// A view of a function's code. It derefs to the [`Body`], and adds what needs the module.
///
/// ```
/// # use rnir_ir as rnir;
/// use rnir::{AluOp, Module, Stage, Type};
///
/// let module = Module::build_shader(Stage::FRAGMENT, "square", |b| {
///     let (source, target) = (b.input("x", Type::F32, 0), b.output("y", Type::F32, 0));
///     let x = b.load(source);
///     let square = b.fmul(x, x);
///     b.store(target, square);
/// });
/// let code = module.code(module.entry_points[0].function).unwrap();
/// let is_product = |&inst: &_| code.op(inst).alu() == Some(AluOp::Fmul);
/// let product = code.walk(code.root()).find(is_product).unwrap();
/// assert_eq!(code.ty(product), Type::F32);
/// assert_eq!(code.uses().count(&code, code.arg(product, 0)), 2);
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Code<'a> {
    module: &'a Module,
    body: &'a Body,
}

impl<'a> Code<'a> {
    /// A view of a body that belongs to `module`.
    #[inline]
    pub fn new(module: &'a Module, body: &'a Body) -> Self {
        Self { module, body }
    }

    /// The module.
    #[inline]
    pub fn module(&self) -> &'a Module {
        self.module
    }

    /// The body.
    #[inline]
    pub fn body(&self) -> &'a Body {
        self.body
    }

    typed_accessors!();
}

impl Deref for Code<'_> {
    type Target = Body;

    #[inline]
    fn deref(&self) -> &Body {
        self.body
    }
}

/// The questions about values that a [`Code`] and a builder both answer.
macro_rules! typed_accessors {
    () => {
        /// The type of any value.
        #[inline]
        pub fn ty(&self, value: $crate::Value) -> $crate::Type {
            if value.is_instruction() {
                return self.result_type(value);
            }
            match value.as_var() {
                Some(var) => self.module().address_type(var),
                None => self.module().constant_type(value),
            }
        }

        /// A source of an ALU instruction.
        ///
        /// # Panics
        /// If it is no ALU instruction, or has fewer sources.
        #[inline(always)]
        #[track_caller]
        pub fn src(&self, inst: $crate::Value, position: usize) -> $crate::Src {
            let $crate::Op::Alu(_, swizzles) = self.op(inst) else {
                panic!("expected an ALU instruction")
            };
            $crate::Src::new(self.arg(inst, position), self.module().swizzle(swizzles, position))
        }

        /// The sources of an ALU instruction.
        #[inline]
        pub fn srcs(
            &self,
            inst: $crate::Value,
        ) -> impl ExactSizeIterator<Item = $crate::Src> + Clone {
            (0..self.arg_count(inst)).map(move |position| self.src(inst, position))
        }

        /// A value as an ALU source that reads all of it.
        #[inline]
        pub fn whole(&self, value: $crate::Value) -> $crate::Src {
            $crate::Src::new(value, $crate::Swizzle::whole(self.ty(value)))
        }

        /// The type of an ALU source, after its swizzle.
        #[inline]
        pub fn src_type(&self, src: $crate::Src) -> $crate::Type {
            let ty = self.ty(src.value);
            if src.swizzle.is_empty() { ty } else { ty.with_components(src.swizzle.len()) }
        }

        /// A constant index of an intrinsic, or zero if it has none of that name.
        #[inline]
        pub fn index(&self, inst: $crate::Value, index: $crate::Index) -> u32 {
            self.module().index_of(self.op(inst), index)
        }

        /// A source of an intrinsic by its name in `Intrinsic::source_names`, if it has one.
        pub fn source(&self, inst: $crate::Value, name: &str) -> Option<$crate::Value> {
            let names = self.op(inst).intrinsic()?.source_names();
            Some(self.arg(inst, names.iter().position(|&known| known == name)?))
        }

        /// A source of a texture instruction, if it is one and has that source.
        pub fn tex_src(
            &self,
            inst: $crate::Value,
            source: $crate::TexSrc,
        ) -> Option<$crate::Value> {
            let $crate::Op::Tex(id) = self.op(inst) else { return None };
            Some(self.arg(inst, self.module().tex(id).position(source)?))
        }

        /// What an instruction does besides giving a result.
        #[inline]
        pub fn effects(&self, inst: $crate::Value) -> $crate::Effects {
            self.module().effects(self.op(inst))
        }

        /// The type that an address points to. It is void for an untyped pointer and for other values.
        #[inline]
        pub fn pointee(&self, address: $crate::Value) -> $crate::Type {
            self.module()
                .as_pointer(self.ty(address))
                .map_or($crate::Type::VOID, |pointer| pointer.pointee)
        }

        /// The modes that an address may point into. Other values have none.
        #[inline]
        pub fn modes(&self, address: $crate::Value) -> $crate::Modes {
            self.module()
                .as_pointer(self.ty(address))
                .map_or($crate::Modes::empty(), |pointer| pointer.modes)
        }

        /// Where a chain of member, element and wildcard derefs starts: at a variable, or at a
        /// pointer that was made some other way.
        #[inline]
        pub fn deref_root(&self, mut address: $crate::Value) -> $crate::Value {
            while matches!(
                self.op(address),
                $crate::Op::DerefStruct(_) | $crate::Op::DerefArray | $crate::Op::DerefWildcard
            ) {
                address = self.arg(address, 0);
            }
            address
        }
    };
}
pub(crate) use typed_accessors;
