//! Calls of built-in functions: what each asks of its arguments beyond their types.

use rnir_ir::spv::{Opcode, memory_semantics as semantics};
use rnir_ir::{AluOp, BaseType, Intrinsic, Modes, Stage, TexOp, Type};
use smallvec::SmallVec;

use super::atomic::ORDERS;
use super::precision::highest;
use super::{Checker, Name};
use crate::builtins::{Atomic, Operation, PrecisionRule, Role, Roles, Signature};
use crate::dialect::{Need, ext};
use crate::qualifiers::{Marks, Precision};
use crate::report::Result;
use crate::token::Span;
use crate::tree::{Direction, ExprKind, Node};
use crate::types::{Dimension, ImageKind, Size, Ty};

impl<'a> Checker<'a, '_> {
    pub(super) fn call_built_in(
        &mut self,
        name: Name<'a>,
        signature: &Signature,
        arguments: &[Node<'a>],
        span: Span,
    ) -> Result<Node<'a>> {
        let Signature { operation, result, .. } = *signature;
        self.dialect().require(
            signature.need,
            span,
            format_args!("this call of `{}`", name.text),
        )?;
        let mut passed = SmallVec::<[Node; 8]>::from_slice(arguments);
        let has_buffer =
            matches!(operation, Operation::CooperativeLoad | Operation::CooperativeStore);
        for (position, &(ty, direction)) in signature.parameters.iter().enumerate() {
            // A format and the buffer of a cooperative matrix are no values.
            let is_read = matches!(operation, Operation::Atomic(Atomic::Load));
            let direction = if is_read { Direction::In } else { direction };
            if ty != Ty::String && !(has_buffer && position == 1) {
                passed[position] = self.pass(arguments[position], ty, direction)?;
            }
        }
        let precision = self.call_precision(signature, &passed);
        let base =
            passed.first().and_then(|first| first.ty.number()).map_or(BaseType::Float, Type::base);
        let op = match operation {
            Operation::Alu(ops) => (ops.pick(base), false),
            Operation::ReversedAlu(ops) => (ops.pick(base), true),
            Operation::Bitcast => (AluOp::Bitcast, false),
            _ => {
                self.check_operation(name, operation, &passed, span)?;
                let kind = ExprKind::BuiltIn(self.arena.alloc(operation), self.list(&passed));
                return Ok(self.node(kind, result, span, precision));
            }
        };
        Ok(self.alu_with(op, result, &passed, span, precision))
    }

    fn call_precision(&self, signature: &Signature, arguments: &[Node<'a>]) -> Precision {
        let (own, stated) = match signature.precision {
            PrecisionRule::Highest(count) => {
                (highest(&arguments[..arguments.len().min(count.into())]), None)
            }
            PrecisionRule::InEs(result) if self.dialect().is_es => (Precision::High, Some(result)),
            PrecisionRule::InEs(_) => (highest(arguments), None),
            PrecisionRule::Image => (highest(arguments), Some(highest(&arguments[..1]))),
        };
        if self.types().takes_precision(signature.result) {
            arguments.iter().for_each(|argument| self.spread_precision(argument, own));
        }
        self.precision_for(signature.result, stated.unwrap_or(own))
    }

    fn check_operation(
        &mut self,
        name: Name<'a>,
        operation: Operation,
        arguments: &[Node<'a>],
        span: Span,
    ) -> Result {
        if name.text.starts_with("subgroup") {
            self.check_subgroup(operation, arguments, span)?;
        }
        match operation {
            Operation::Texture(op, roles) => self.check_texture(op, roles, arguments, span),
            Operation::Atomic(atomic) => self.check_atomic(atomic, arguments, span),
            Operation::Interpolate(_) => {
                let mode = arguments[0].variable().map(|id| self.program[id].mode);
                ensure!(
                    mode == Some(Modes::INPUT),
                    arguments[0].span,
                    "only an input can be interpolated"
                );
                let is_part = matches!(arguments[0].kind, ExprKind::Swizzle(..))
                    || matches!(arguments[0].kind, ExprKind::Member(whole, _) if self.types().block(whole.ty).is_none());
                ensure!(
                    !is_part || !self.dialect().is_es,
                    arguments[0].span,
                    "in GLSL ES a part of a struct or vector cannot be interpolated"
                );
                Ok(())
            }
            Operation::Intrinsic(_)
                if name.text.starts_with("dFd") || name.text.starts_with("fwidth") =>
            {
                self.require_derivatives(span)
            }
            Operation::Barrier if self.dialect().stage == Stage::TESSELLATION_CONTROL => {
                self.in_plain_main(name)
            }
            Operation::ScopedBarrier => {
                let (scopes, rest) = arguments.split_at(arguments.len() - 2);
                scopes.iter().try_for_each(|scope| self.check_scope(scope))?;
                let order = self.check_semantics(rest[0], rest[1])?;
                ensure!(
                    order & semantics::VOLATILE == 0,
                    rest[1].span,
                    "a barrier cannot be volatile"
                );
                ensure!(
                    scopes.len() == 2 || order & ORDERS != 0,
                    rest[1].span,
                    "a memory barrier cannot be relaxed"
                );
                Ok(())
            }
            Operation::Generic(opcode) => self.check_instruction(name, opcode, arguments),
            Operation::WithPayload(opcode) => {
                let location = arguments[arguments.len() - 1];
                let number = self.known_integer(location, "the location of a payload")?;
                let is_declared = self.program.payload(opcode, number as u32).is_some();
                ensure!(
                    is_declared,
                    location.span,
                    "no payload of this kind has the location {number}"
                );
                Ok(())
            }
            Operation::Scoped(Opcode::READ_CLOCK_KHR, _) if !name.text.contains("2x32") => {
                self.dialect().require(Need::INT64, span, "a clock of 64 bits")
            }
            Operation::Printf => arguments[1..].iter().try_for_each(|argument| {
                let is_printable =
                    argument.ty.number().is_some() || matches!(argument.ty, Ty::Reference(_));
                ensure!(
                    is_printable,
                    argument.span,
                    "`{}` cannot be printed",
                    self.show(argument.ty)
                );
                self.readable(argument)
            }),
            Operation::CooperativeLoad | Operation::CooperativeStore => self
                .check_cooperative_access(
                    arguments,
                    matches!(operation, Operation::CooperativeLoad),
                ),
            Operation::CooperativeMulAdd => self.check_mul_add(arguments, span),
            _ => Ok(()),
        }
    }

    fn require_derivatives(&self, span: Span) -> Result {
        if self.program.has_derivatives() {
            return Ok(());
        }
        Err(error!(span, "this needs derivatives, which only fragment shaders have by themselves")
            .help("add `layout(derivative_group_quadsKHR) in;`"))
    }

    /// An error unless every invocation comes to a call.
    fn in_plain_main(&self, name: Name) -> Result {
        let is_plain = self.function.as_ref().is_some_and(|current| {
            Some(current.id) == self.program.main
                && !current.nesting.is_conditional
                && !current.has_return
        });
        ensure!(
            is_plain,
            name.span,
            "`{}` must be in `main`, outside control flow and before any `return`",
            name.text
        );
        Ok(())
    }

    fn check_subgroup(&self, operation: Operation, arguments: &[Node<'a>], span: Span) -> Result {
        ensure!(self.dialect().spirv >= 3, span, "subgroup operations need SPIR-V 1.3");
        let value = arguments.first().and_then(|first| first.ty.number()).unwrap_or(Type::BOOL);
        let need = match (value.bits(), value.base() == BaseType::Float) {
            (8, _) => Need::extension(ext::EXT_shader_subgroup_extended_types_int8),
            (16, false) => Need::extension(ext::EXT_shader_subgroup_extended_types_int16),
            (16, true) => Need::extension(ext::EXT_shader_subgroup_extended_types_float16),
            (64, false) => Need::extension(ext::EXT_shader_subgroup_extended_types_int64),
            _ => Need::NOTHING,
        };
        self.dialect().require(
            need,
            span,
            format_args!("a subgroup operation on `{}`", self.show(value.into())),
        )?;
        match (operation, arguments) {
            (Operation::Group(..), [_, cluster]) | (Operation::Scoped(..), [_, _, cluster]) => {
                let size = self.known_integer(cluster, "the size of a cluster")?;
                ensure!(
                    size.count_ones() == 1,
                    cluster.span,
                    "the size of a cluster is a power of 2"
                );
            }
            (
                Operation::Intrinsic(Intrinsic::ReadInvocation | Intrinsic::QuadBroadcast),
                [_, id],
            ) => {
                let is_allowed = self.dialect().spirv >= 5 || id.constant().is_some();
                ensure!(is_allowed, id.span, "before SPIR-V 1.5 the invocation must be a constant");
            }
            _ => {}
        }
        Ok(())
    }

    fn check_instruction(
        &mut self,
        name: Name<'a>,
        opcode: Opcode,
        arguments: &[Node<'a>],
    ) -> Result {
        match (opcode, arguments) {
            (Opcode::BEGIN_INVOCATION_INTERLOCK_EXT | Opcode::END_INVOCATION_INTERLOCK_EXT, _) => {
                self.in_plain_main(name)?;
                let is_next = self.interlock_calls
                    == u32::from(opcode == Opcode::END_INVOCATION_INTERLOCK_EXT);
                ensure!(is_next, name.span, "the interlock begins once, and then ends once");
                self.interlock_calls += 1;
            }
            (Opcode::EMIT_STREAM_VERTEX | Opcode::END_STREAM_PRIMITIVE, [stream]) => {
                ensure!(stream.constant().is_some(), stream.span, "the stream must be a constant");
            }
            (_, [query, committed, rest @ ..])
                if (query.ty, committed.ty) == (Ty::RayQuery, Ty::BOOL) =>
            {
                let is_known =
                    committed.constant().is_some_and(|it| !self.program.module.is_open(it));
                ensure!(
                    is_known,
                    committed.span,
                    "whether it is the committed intersection must be a constant"
                );
                if let [positions] = rest {
                    let wanted = self.program.types.array_of(Type::VEC3.into(), Size::Known(3));
                    ensure!(positions.ty == wanted, positions.span, "expected `vec3[3]`");
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn check_texture(
        &mut self,
        op: TexOp,
        roles: Roles,
        arguments: &[Node<'a>],
        span: Span,
    ) -> Result {
        let (Ty::Image(image), marks, at) =
            (arguments[0].ty, arguments[0].marks, arguments[0].span)
        else {
            return Ok(());
        };
        ensure!(
            op != TexOp::ImageLoad || !marks.contains(Marks::WRITE_ONLY),
            at,
            "this is `writeonly`"
        );
        ensure!(
            op != TexOp::ImageStore || !marks.contains(Marks::READ_ONLY),
            at,
            "this is `readonly`"
        );
        if image.kind == ImageKind::Texture
            && (op != TexOp::Txf || image.dimension != Dimension::Buffer)
        {
            let need = Need::extension(ext::EXT_samplerless_texture_functions);
            self.dialect().require(need, span, "using a texture without a sampler")?;
        }
        if op == TexOp::Lod || roles.iter().any(|role| role == Role::Bias) {
            self.require_derivatives(span)?;
        }
        for (role, &argument) in roles.iter().zip(&arguments[1..]) {
            let at = argument.span;
            match role {
                Role::Offset if op == TexOp::Tg4 && argument.constant().is_none() => {
                    self.dialect().require(
                        Need::GPU_SHADER5,
                        at,
                        "an offset that is no constant",
                    )?;
                }
                Role::Offset => {
                    ensure!(argument.constant().is_some(), at, "an offset must be a constant");
                    let is_near = op == TexOp::Tg4 || self.lies_within(argument.constant(), -8..8);
                    ensure!(is_near, at, "an offset lies between -8 and 7");
                }
                Role::Offsets => {
                    let wanted = self
                        .program
                        .types
                        .array_of(Type::I32.with_components(2).into(), Size::Known(4));
                    let offsets =
                        argument.constant().filter(|&it| !self.program.module.is_open(it));
                    let Some(offsets) = offsets.filter(|_| argument.ty == wanted) else {
                        bail!(at, "the offsets must be an `ivec2[4]` that is a constant");
                    };
                    for index in 0..4 {
                        let offset = self.constant_part(offsets, wanted, index);
                        ensure!(
                            self.lies_within(offset, -128..128),
                            at,
                            "an offset lies between -128 and 127"
                        );
                    }
                }
                Role::Component => {
                    let component = self.known_integer(argument, "the component")?;
                    ensure!((0..4).contains(&component), at, "the component is 0, 1, 2 or 3");
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Whether all that is known of a vector of `int` lies in a range.
    fn lies_within(&self, vector: Option<rnir_ir::Value>, range: std::ops::Range<i32>) -> bool {
        let lanes =
            vector.and_then(|vector| self.program.module.as_bits(vector)).unwrap_or_default();
        lanes.iter().all(|&lane| range.contains(&(lane as i32)))
    }

    fn check_cooperative_access(&mut self, arguments: &[Node<'a>], is_load: bool) -> Result {
        let (matrix, buffer) = (arguments[0], arguments[1]);
        ensure!(
            matches!(matrix.ty, Ty::Cooperative(_)),
            matrix.span,
            "expected a cooperative matrix"
        );
        let element = self.types().as_array(buffer.ty).and_then(|array| array.element.number());
        let mode = buffer.variable().map(|id| self.program[id].mode);
        let is_shared =
            buffer.is_behind_reference() || matches!(mode, Some(Modes::SSBO | Modes::SHARED));
        let is_numbers = element.is_some_and(|ty| ty.is_numeric() && ty.base() != BaseType::Bool);
        ensure!(
            is_shared && is_numbers,
            buffer.span,
            "expected an array of numbers in a buffer or in shared memory"
        );
        ensure!(
            arguments[4].constant().is_some(),
            arguments[4].span,
            "the layout must be a constant"
        );
        if is_load {
            return self.writable(matrix);
        }
        ensure!(!buffer.marks.contains(Marks::READ_ONLY), buffer.span, "this is `readonly`");
        Ok(())
    }

    fn check_mul_add(&self, arguments: &[Node<'a>], span: Span) -> Result {
        let matrices = [0, 1, 2]
            .map(|at| self.types().as_cooperative(arguments[at].ty).map(|it| it.parameters));
        let [Some(a), Some(b), Some(c)] = matrices else {
            bail!(span, "expected three cooperative matrices")
        };
        let known = |value| self.program.module.as_u32(value);
        let differ = |x, y| known(x).zip(known(y)).is_some_and(|(x, y)| x != y);
        ensure!(
            !(differ(a[2], b[1]) || differ(a[1], c[1]) || differ(b[2], c[2])),
            span,
            "the sizes of the matrices do not fit"
        );
        let has_use = [a, b, c]
            .iter()
            .zip(0..)
            .all(|(matrix, wanted)| known(matrix[3]).is_none_or(|it| it == wanted));
        ensure!(has_use, span, "the uses of the matrices must be A, B and accumulator");
        arguments[3..]
            .iter()
            .try_for_each(|operands| self.known_integer(operands, "the operands").map(drop))
    }
}
