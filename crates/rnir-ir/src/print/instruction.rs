//! One instruction.

use super::Printer;
use super::symbols::{Quoted, Word};
use crate::spv::{BuiltIn, GroupOperation, OperandKind, Scope};
use crate::{
    Access, AluClass, AluOp, AtomicOp, BaseType, Code, ImageType, Index, Intrinsic, Label,
    LabelKind, Location, Op, PointerType, Qualifiers, Swizzle, Swizzles, Tex, TexOp, TexSrc, Type,
    Value, ValueKind,
};

impl Printer<'_> {
    pub(super) fn instruction(&mut self, code: Code, inst: Value) {
        let (op, ty) = (code.op(inst), code.result_type(inst));
        if !code.has_parts_of(inst) {
            return self.text("<an instruction from another module>");
        }
        if !ty.is_void() {
            if !has_implied_type(code, inst) {
                self.ty(ty);
                self.text(" ");
            }
            self.local(code, inst);
            self.text(" = ");
        }
        self.operation(code, inst);
        self.parenthesized(|printer| {
            printer.fields(code, inst);
            printer.flags(code.flags(inst));
        });
        self.location(code, inst);
        if let (Op::DerefStruct(position), Some(parent)) = (op, code.args(inst).next())
            && let Some(definition) = self.module.as_struct(code.pointee(parent))
            && let Some(name) = definition.members.get(position as usize).and_then(|part| part.name)
        {
            put!(self, " // {}", Word(self.module.text(name)));
        }
    }

    pub(super) fn local(&mut self, code: Code, value: Value) {
        let symbol = self.values.symbol(self.module, value, code.value_name(value));
        put!(self, "{symbol}");
    }

    pub(super) fn location(&mut self, code: Code, inst: Value) {
        self.place(code.location_id(inst));
    }

    pub(super) fn place(&mut self, location: crate::LocationId) {
        let location = self.module.location(location);
        if location == Location::default() {
            return;
        }
        self.text(" at ");
        if std::mem::replace(&mut self.file, location.file) != location.file {
            match location.file {
                Some(file) => put!(self, "{}:", Quoted(self.module.text(file))),
                None => self.text("none:"),
            }
        }
        put!(self, "{}:{}", location.line, location.column);
        if (location.end_line, location.end_column) != (0, 0) {
            put!(self, " to {}:{}", location.end_line, location.end_column);
        }
        for (word, id) in [(" in ", location.scope), (" inlined ", location.inlined_at)] {
            if let Some(id) = id {
                self.text(word);
                self.debug_id(id);
            }
        }
        if location.spirv_offset != 0 {
            put!(self, " word {}", location.spirv_offset);
        }
    }

    fn operation(&mut self, code: Code, inst: Value) {
        let (module, op) = (self.module, code.op(inst));
        match op {
            Op::Alu(alu, swizzles) => return self.alu(code, inst, alu, swizzles),
            Op::Tex(id) => return self.tex(code, inst, module.tex(id)),
            Op::Generic(id) | Op::GenericTerminator(id) => {
                self.text(if op.is_terminator() { "end " } else { "" });
                let args: Vec<Value> = code.args(inst).collect();
                return self.generic(module.generic(id), Some(code), &args);
            }
            _ => self.text(mnemonic(code, op)),
        }
        match op {
            Op::Call(callee) => {
                self.text(" ");
                self.function_name(callee);
            }
            Op::Custom(id, _) => {
                self.text(" ");
                self.custom_name(id);
            }
            _ => {}
        }
        self.spaced_list(code.args(inst).enumerate(), |printer, (position, arg)| {
            let hint =
                if op == Op::Return { printer.result } else { arg_hint(code, inst, position) };
            printer.value(code, arg, hint.unwrap_or(Type::I32));
        });
        if let Op::Extract(part) | Op::Insert(part) | Op::DerefStruct(part) = op {
            self.entry(part);
        }
    }

    fn value(&mut self, code: Code, value: Value, like: Type) {
        if value.is_instruction() { self.local(code, value) } else { self.global(value, like) }
    }

    fn alu(&mut self, code: Code, inst: Value, alu: AluOp, swizzles: Swizzles) {
        self.text(alu.name());
        let result = code.result_type(inst);
        self.spaced_list(code.args(inst).enumerate(), |printer, (position, arg)| {
            let like = match alu.operand_class(position) {
                AluClass::Any => result,
                AluClass::Float => Type::F32,
                AluClass::Unsigned => Type::U32,
                AluClass::Int if result.base() == BaseType::Uint => Type::U32,
                _ => Type::I32,
            };
            printer.value(code, arg, like);
            let swizzle = printer.module.try_swizzle(swizzles, position).unwrap_or_default();
            let is_broadcast = arg.is_constant()
                && code.ty(arg).is_scalar()
                && alu.operand_is_per_component(position)
                && swizzle == Swizzle::splat(0, result.components());
            if swizzle != code.whole(arg).swizzle && !is_broadcast {
                printer.text(".");
                printer.components(swizzle.iter(), swizzle.mask() > 0xf);
            }
        });
    }

    pub(super) fn components(&mut self, components: impl Iterator<Item = u32>, is_wide: bool) {
        let letters: &[u8] = if is_wide { b"abcdefghijklmnop" } else { b"xyzw" };
        self.out.extend(components.map(|component| char::from(letters[component as usize])));
    }

    fn tex(&mut self, code: Code, inst: Value, tex: &Tex) {
        self.text(tex.op.name());
        let mut roles = tex.sources();
        self.spaced_list(code.args(inst), |printer, arg| {
            let role = roles.next();
            put!(printer, "{}=", role.map_or("<surplus>", TexSrc::name));
            let like = match role {
                Some(TexSrc::Texel) => tex.texel,
                Some(role) if tex.takes_float(role) => Type::F32,
                _ => Type::I32,
            };
            printer.value(code, arg, like);
        });
    }

    /// The entries that an instruction has besides its flags.
    fn fields(&mut self, code: Code, inst: Value) {
        let module = self.module;
        match code.op(inst) {
            Op::Intrinsic(intrinsic, id) => {
                for (&index, &value) in intrinsic.indices().iter().zip(module.indices(id)) {
                    self.index(index, value);
                }
            }
            Op::Custom(custom, id) => {
                let names = &module.custom_intrinsic(custom).indices;
                for (&name, &value) in names.iter().zip(module.indices(id)) {
                    self.count(Word(module.text(name)), value);
                }
            }
            Op::Tex(id) => {
                let texture =
                    code.args(inst).next().filter(|_| module.tex(id).has(TexSrc::Texture));
                let image = texture.and_then(|texture| module.image_of(code.ty(texture)));
                self.tex_fields(module.tex(id), image);
            }
            op if op.exit().is_some() => match (op, code.control_words(inst)) {
                (_, []) => {}
                (Op::Loop(_), [1]) => self.entry("unroll"),
                (Op::Loop(_), [2]) => self.entry("dont_unroll"),
                (_, [1]) => self.entry("flatten"),
                (_, [2]) => self.entry("dont_flatten"),
                (_, words) => self.entry(format_args!("control={words:?}")),
            },
            _ => {}
        }
    }

    fn index(&mut self, index: Index, value: u32) {
        let name = index.name();
        let alu = AluOp::from_number(value);
        match index {
            Index::AtomicOp if let Some(op) = AtomicOp::from_number(value) => {
                self.field(name, Some(op.name()));
            }
            Index::ReductionOp if alu.is_some() => self.field(name, alu),
            Index::BuiltIn => self.field(name, Some(BuiltIn(value))),
            Index::GroupOperation => self.field(name, Some(GroupOperation(value))),
            _ if value == 0 => {}
            Index::Scope | Index::SrcScope | Index::ExecutionScope => {
                self.field(name, Some(Scope(value)));
            }
            Index::Access | Index::SrcAccess if let Some(access) = Access::from_bits(value) => {
                self.flag_field(name, access);
            }
            Index::Interpolation if let Some(qualifiers) = Qualifiers::from_bits(value) => {
                self.flag_field(name, qualifiers);
            }
            Index::WriteMask if value <= 0xffff => {
                self.field(name, Some(""));
                self.components((0..16).filter(|bit| value >> bit & 1 == 1), value > 0xf);
            }
            Index::Semantics | Index::UnequalSemantics => {
                let bits = (0..32).map(|bit| value & 1 << bit).filter(|&bit| bit != 0);
                self.field(name, Some(""));
                for (position, bit) in bits.enumerate() {
                    self.text(if position == 0 { "" } else { "+" });
                    match OperandKind::MemorySemantics.enumerant(bit) {
                        Some(info) => self.text(info.name()),
                        None => put!(self, "{bit}"),
                    }
                }
            }
            _ => self.count(name, value),
        }
    }

    /// The fields that neither the image's type nor a default settles.
    fn tex_fields(&mut self, tex: &Tex, image: Option<ImageType>) {
        let image = image.as_ref();
        let dim = image.is_none_or(|image| image.dim != tex.dim).then_some(tex.dim);
        self.field("dim", dim);
        if image.is_none_or(|image| image.texel != tex.texel) {
            self.entry(format_args!("texel={:?}", tex.texel));
        }
        let is_arrayed = image.is_some_and(|image| image.arrayed);
        self.field("arrayed", (tex.is_array != is_arrayed).then_some(tex.is_array));
        self.field(
            "shadow",
            (tex.is_shadow != tex.has(TexSrc::Comparator)).then_some(tex.is_shadow),
        );
        self.switch("sparse", tex.is_sparse);
        let gathers = tex.op == TexOp::Tg4 && !tex.is_shadow;
        self.field("component", (gathers || tex.component != 0).then_some(tex.component));
        if let Some(offsets) = tex.gather_offsets {
            self.entry(format_args!("gather_offsets={offsets:?}"));
        }
        self.count("texture_index", tex.texture_index);
        self.count("sampler_index", tex.sampler_index);
        self.count("texture_array_size", tex.texture_array_size);
        self.switch("can_speculate", tex.can_speculate);
        self.switch("sign_extend", tex.sign_extend == Some(true));
        self.switch("zero_extend", tex.sign_extend == Some(false));
        self.index(Index::Access, tex.access.bits());
        self.index(Index::Scope, tex.scope);
        self.count("backend_flags", tex.backend_flags);
    }
}

fn mnemonic(code: Code, op: Op) -> &'static str {
    match op {
        Op::Constant | Op::Variable(_) | Op::Param(_) => "<a value that belongs in no region>",
        Op::Phi(_) => "phi",
        Op::Alu(alu, _) => alu.name(),
        Op::Construct => "construct",
        Op::Extract(_) => "extract",
        Op::Insert(_) => "insert",
        Op::Select => "select",
        Op::CopyLogical => "copy_logical",
        Op::DerefStruct(_) => "deref_struct",
        Op::DerefArray => "deref_array",
        Op::DerefWildcard => "deref_wildcard",
        Op::DerefPtrAsArray => "deref_ptr_as_array",
        Op::DerefCast => "deref_cast",
        Op::DerefTexel => "deref_texel",
        Op::Intrinsic(intrinsic, _) => intrinsic.name(),
        Op::Tex(id) => code.module().tex(id).op.name(),
        Op::Call(_) => "call",
        Op::Generic(_) | Op::GenericTerminator(_) => "generic",
        Op::Custom(..) => "intrinsic",
        Op::If(_) => "if",
        Op::Loop(_) => "loop",
        Op::Switch(_) => "switch",
        Op::Jump(label) => jump_mnemonic(code, label),
        Op::Return => "return",
        Op::Kill => "kill",
        Op::Terminate => "terminate",
        Op::Unreachable => "unreachable",
    }
}

/// Valid code has only one label of each kind in reach, so the kind names the target.
fn jump_mnemonic(code: Code, label: Label) -> &'static str {
    match code.label_kind(label) {
        LabelKind::Root | LabelKind::Arm => "<a jump to the start of a region>",
        LabelKind::IfExit => "yield",
        LabelKind::Body => "repeat",
        LabelKind::Continue => "continue",
        LabelKind::LoopExit => "break",
        LabelKind::Case => "fallthrough",
        LabelKind::SwitchExit => "break_switch",
    }
}

/// A type whose base says how a constant argument reads best.
fn arg_hint(code: Code, inst: Value, position: usize) -> Option<Type> {
    let (module, result) = (code.module(), code.result_type(inst));
    match code.op(inst) {
        Op::Phi(_) | Op::Select => Some(result),
        Op::Switch(_) => Some(Type::U32),
        Op::Construct => module.part_type(result, position as u32),
        Op::Insert(part) => module.part_type(result, part),
        Op::Jump(label) => code.phis(label).get(position).map(|&phi| code.result_type(phi)),
        Op::Call(callee) if module.has_function(callee) => {
            module.function(callee).params.get(position).map(|param| param.ty)
        }
        Op::Custom(id, _) => module.custom_intrinsic(id).sources.get(position).copied(),
        Op::Intrinsic(Intrinsic::StoreReg, _) => code.args(inst).nth(1).map(|reg| code.ty(reg)),
        Op::Intrinsic(intrinsic, _) => match intrinsic.sources().get(position)? {
            ValueKind::Pointee => Some(code.pointee(code.arg(inst, 0))),
            ValueKind::Float => Some(Type::F32),
            ValueKind::Numeric if result.is_numeric() && result != Type::BOOL => Some(result),
            _ => None,
        },
        _ => None,
    }
}

/// Whether a deref has the type that its parent's type leads to.
fn has_implied_type(code: Code, inst: Value) -> bool {
    let (module, ty) = (code.module(), code.result_type(inst));
    let Some(parent) = code.args(inst).next() else { return false };
    let position = match code.op(inst) {
        Op::DerefStruct(member) => member,
        Op::DerefArray | Op::DerefWildcard => 0,
        Op::DerefPtrAsArray => return ty == code.ty(parent),
        _ => return false,
    };
    let part = module.part_type(code.pointee(parent), position);
    part.is_some_and(|part| {
        module.as_pointer(ty) == Some(PointerType::new(part, code.modes(parent)))
    })
}
