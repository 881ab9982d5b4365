//! The arguments of atomic functions, and the scopes and semantics that they share with barriers.

use rnir_ir::spv::{ImageFormat, Scope, memory_semantics as semantics};
use rnir_ir::{AtomicOp, BaseType, Modes, Type};

use super::Checker;
use crate::builtins::Atomic;
use crate::dialect::{Need, ext};
use crate::qualifiers::{Key, Marks};
use crate::report::Result;
use crate::token::Span;
use crate::tree::Node;
use crate::types::{Image, Texel, Ty};

pub(super) const ORDERS: u32 = semantics::ACQUIRE | semantics::RELEASE | semantics::ACQUIRE_RELEASE;

impl<'a> Checker<'a, '_> {
    pub(super) fn check_atomic(
        &mut self,
        atomic: Atomic,
        arguments: &[Node<'a>],
        span: Span,
    ) -> Result {
        let (memory, at) = (arguments[0], arguments[0].span);
        let (data, address_count) = match memory.ty {
            Ty::Image(image) => {
                self.check_image_atomic(atomic, image, memory)?;
                (image.texel.ty(), 2 + usize::from(image.is_multisampled))
            }
            ty => {
                let behind =
                    if memory.is_behind_reference() { Modes::GLOBAL } else { Modes::FUNCTION };
                let mode = memory.variable().map_or(behind, |id| self.program[id].mode);

                let is_shared = mode
                    .intersects(Modes::SSBO | Modes::SHARED | Modes::GLOBAL | Modes::TASK_PAYLOAD);
                ensure!(is_shared, at, "an atomic operation needs a buffer or shared memory");
                let ty = ty.number().unwrap_or(Type::U32);
                // The forms with a scope come from an extension that has 64 bits by itself.
                if ty.bits() == 64 && ty.base() != BaseType::Float && arguments.len() <= 3 {
                    self.dialect().require(
                        Need::extension(ext::EXT_shader_atomic_int64),
                        span,
                        "a 64-bit atomic",
                    )?;
                }
                (ty, 1)
            }
        };
        let is_image_exchange = address_count > 1
            && matches!(atomic, Atomic::Combine(ops) if ops.0[0] == AtomicOp::Exchange);
        if data.base() == BaseType::Float && !is_image_exchange {
            self.dialect().require(
                Need::extension(ext::EXT_shader_atomic_float),
                span,
                "an atomic on floats",
            )?;
        }
        let [scope, orders @ ..] = &arguments[address_count + atomic.data_count()..] else {
            return Ok(());
        };
        self.check_scope(scope)?;
        for (position, pair) in orders.chunks(2).enumerate() {
            let forbidden = match (atomic, position) {
                (Atomic::Store, _) => ORDERS - semantics::RELEASE,
                (Atomic::Load, _) | (_, 1) => ORDERS - semantics::ACQUIRE,
                _ => 0,
            };
            let order = self.check_semantics(pair[0], pair[1])?;
            ensure!(
                order & forbidden == 0,
                pair[1].span,
                "this operation cannot have these semantics"
            );
        }
        Ok(())
    }

    fn check_image_atomic(&self, atomic: Atomic, image: Image, memory: Node<'a>) -> Result {
        let (at, marks) = (memory.span, memory.marks);
        ensure!(
            matches!(atomic, Atomic::Load) || !marks.contains(Marks::READ_ONLY),
            at,
            "this is `readonly`"
        );
        ensure!(
            matches!(atomic, Atomic::Store) || !marks.contains(Marks::WRITE_ONLY),
            at,
            "this is `writeonly`"
        );
        let (wanted, word) = match image.texel {
            Texel::Float => (ImageFormat::R32F, "r32f"),
            Texel::Int => (ImageFormat::R32I, "r32i"),
            Texel::Uint => (ImageFormat::R32UI, "r32ui"),
            Texel::Int64 => (ImageFormat::R64I, "r64i"),
            Texel::Uint64 => (ImageFormat::R64UI, "r64ui"),
        };
        let format =
            memory.variable().and_then(|id| self.program[id].qualifiers.layout.get(Key::Format));
        ensure!(
            format == Some(wanted.0),
            at,
            "an atomic operation needs an image of the format `{word}`"
        );
        Ok(())
    }

    pub(super) fn check_scope(&mut self, scope: Node<'a>) -> Result {
        let number = self.known_integer(scope, "a scope")?;
        ensure!(
            (1..=6).contains(&number),
            scope.span,
            "{number} is no scope, such as `gl_ScopeDevice`"
        );
        self.program.types.uses_vulkan_memory_model |= number == Scope::QUEUE_FAMILY.0.into();
        Ok(())
    }

    /// Checks the storage semantics and the semantics of one access, and gives the latter.
    pub(super) fn check_semantics(&mut self, storage: Node<'a>, order: Node<'a>) -> Result<u32> {
        use semantics::*;
        let (at, storage_at) = (order.span, storage.span);
        let storage = self.known_integer(storage, "the storage semantics")? as u32;
        let order = self.known_integer(order, "the semantics")? as u32;
        let classes = UNIFORM_MEMORY | WORKGROUP_MEMORY | IMAGE_MEMORY | OUTPUT_MEMORY;
        ensure!(storage & !classes == 0, storage_at, "these are no storage semantics");
        ensure!(
            order & !(ORDERS | MAKE_AVAILABLE | MAKE_VISIBLE | VOLATILE) == 0,
            at,
            "these are no semantics"
        );
        ensure!(
            (order & ORDERS).count_ones() <= 1,
            at,
            "only one of acquire, release and both can be given"
        );
        ensure!(
            (order & ORDERS == 0) == (storage == 0),
            at,
            "acquire and release go together with storage semantics"
        );
        ensure!(
            order & MAKE_AVAILABLE == 0 || order & (RELEASE | ACQUIRE_RELEASE) != 0,
            at,
            "making available needs a release"
        );
        ensure!(
            order & MAKE_VISIBLE == 0 || order & (ACQUIRE | ACQUIRE_RELEASE) != 0,
            at,
            "making visible needs an acquire"
        );
        self.program.types.uses_vulkan_memory_model |=
            order & !ORDERS != 0 || storage & OUTPUT_MEMORY != 0;
        Ok(order)
    }
}
