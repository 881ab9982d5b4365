//! One instruction: its operation, its operands, and its type where the text leaves that out.

use rnir_ir::{
    AluClass, AluOp, Code, Flags, Intrinsic, Location, LocationId, Op, Src, Swizzle, Tex, TexOp,
    TexSrc, Type, Value, ValueKind,
};
use smallvec::SmallVec;

use super::code::{Destination, Draft};
use super::{Kind, Parsed, Parser, Token, look_up};

pub(super) type Args = SmallVec<[Value; 4]>;

/// An instruction that has been read.
pub(super) struct Parts {
    pub op: Op,
    pub args: Args,
    pub flags: Flags,
}

impl Parser<'_> {
    /// Makes an instruction that is in no region yet.
    pub(super) fn instruction(&mut self, draft: &mut Draft, target: Destination) -> Parsed<Value> {
        let (keyword, stated) = (self.token, target.ty.unwrap_or_default());
        let Parts { op, args, flags } = if let Some(alu) = AluOp::from_name(keyword.text) {
            self.advance();
            self.alu(draft, alu, stated)?
        } else if let Some(op) = TexOp::from_name(keyword.text) {
            self.advance();
            self.tex(draft, op, keyword)?
        } else if self.take("end") || keyword.text.starts_with("Op") {
            let (generic, args) = self.generic()?;
            let id = self.module.intern_generic(generic);
            let op =
                if keyword.text == "end" { Op::GenericTerminator(id) } else { Op::Generic(id) };
            self.fields(op, args.into())?
        } else {
            self.plain(draft, stated)?
        };
        if self.at_operand() {
            return Err(self.expected("`,` or the end of the line"));
        }
        let inst = draft.body.create(op, stated, flags, &args);
        if target.ty.is_none() && target.symbol.is_some() {
            let ty = self.implied_type(draft, inst, keyword)?;
            draft.body.set_result_type(inst, ty);
        }
        Ok(inst)
    }

    pub(super) fn location(&mut self) -> Parsed<LocationId> {
        if !self.take_on_line("at") {
            return Ok(LocationId::NONE);
        }
        if !self.token.is_number() {
            self.file = if self.take("none") { None } else { Some(self.string()?) };
            self.expect(":")?;
        }
        let line = self.integer()?;
        self.expect(":")?;
        let mut location = Location::new(self.file, line, self.integer()?);
        if self.take_on_line("to") {
            location.end_line = self.integer()?;
            self.expect(":")?;
            location.end_column = self.integer()?;
        }
        location.scope = self.take_on_line("in").then(|| self.debug_id()).transpose()?;
        location.inlined_at = self.take_on_line("inlined").then(|| self.debug_id()).transpose()?;
        if self.take_on_line("word") {
            location.spirv_offset = self.integer()?;
        }
        Ok(self.module.intern_location(location))
    }

    fn code<'a>(&'a self, draft: &'a Draft) -> Code<'a> {
        Code::new(&self.module, &draft.body)
    }

    /// An instruction whose operands are bare values.
    fn plain(&mut self, draft: &mut Draft, stated: Type) -> Parsed<Parts> {
        let keyword = self.advance();
        let mut op = match keyword.text {
            "construct" => Op::Construct,
            "extract" => Op::Extract(0),
            "insert" => Op::Insert(0),
            "select" => Op::Select,
            "copy_logical" => Op::CopyLogical,
            "deref_struct" => Op::DerefStruct(0),
            "deref_array" => Op::DerefArray,
            "deref_wildcard" => Op::DerefWildcard,
            "deref_ptr_as_array" => Op::DerefPtrAsArray,
            "deref_cast" => Op::DerefCast,
            "deref_texel" => Op::DerefTexel,
            "return" => Op::Return,
            "kill" => Op::Kill,
            "terminate" => Op::Terminate,
            "unreachable" => Op::Unreachable,
            "call" => Op::Call(self.function_name()?),
            "intrinsic" => {
                let symbol = self.symbol('@')?;
                let id = look_up(&self.intrinsics, symbol, "intrinsic that is declared")?;
                Op::Custom(id, rnir_ir::IndicesId::ZERO)
            }
            word => match (Intrinsic::from_name(word), draft.jump_target(keyword)?) {
                (Some(intrinsic), _) => self.module.intrinsic_op(intrinsic, &[]),
                (_, Some(label)) => Op::Jump(label),
                _ => return Err(keyword.is_not("an instruction")),
            },
        };
        let mut args = Args::new();
        match &mut op {
            Op::Extract(part) | Op::DerefStruct(part) | Op::Insert(part) => {
                for _ in 0..if keyword.text == "insert" { 2 } else { 1 } {
                    args.push(self.value(Type::VOID)?);
                    self.expect(",")?;
                }
                *part = self.integer()?;
            }
            _ if self.at_operand() => self.separated(",", |parser| {
                let expected = parser.expected_type(draft, op, stated, &args).unwrap_or_default();
                parser.value(expected).map(|arg| args.push(arg))
            })?,
            _ => {}
        }
        self.fields(op, args)
    }

    /// The type of the argument after `args`, where the instruction settles it.
    fn expected_type(&self, draft: &Draft, op: Op, stated: Type, args: &[Value]) -> Option<Type> {
        let (module, position) = (&self.module, args.len());
        match op {
            Op::Construct => module.part_type(stated, position as u32),
            Op::Jump(label) => {
                draft.body.phis(label).get(position).map(|&phi| draft.body.result_type(phi))
            }
            Op::Return => Some(module.function(draft.id).result),
            Op::Call(callee) => module.function(callee).params.get(position).map(|param| param.ty),
            Op::Custom(id, _) => module.custom_intrinsic(id).sources.get(position).copied(),
            Op::Intrinsic(intrinsic, _) => match intrinsic.sources().get(position)? {
                ValueKind::Pointee => Some(self.code(draft).pointee(*args.first()?)),
                ValueKind::Float => Some(Type::F32),
                _ => None,
            },
            _ => None,
        }
    }

    fn alu(&mut self, draft: &Draft, alu: AluOp, stated: Type) -> Parsed<Parts> {
        let mut sources = SmallVec::<[Src; 4]>::new();
        self.separated(",", |parser| {
            let expected = match alu.operand_class(sources.len()) {
                AluClass::Float => Type::F32,
                AluClass::Any if stated.is_numeric() && !alu.is_conversion() => stated.component(),
                _ => Type::VOID,
            };
            let value = parser.value(expected)?;
            let swizzle = parser.take(".").then(|| parser.swizzle()).transpose()?;
            sources.push(swizzle.map_or(parser.code(draft).whole(value), |it| Src::new(value, it)));
            Ok(())
        })?;
        // A scalar serves every component.
        let per_component = (0..sources.len()).filter(|&it| alu.operand_is_per_component(it));
        let widest = per_component.clone().map(|it| sources[it].swizzle.len()).max().unwrap_or(1);
        let width = if stated.is_numeric() { stated.components() } else { widest };
        for position in per_component {
            if sources[position].swizzle.len() == 1 {
                sources[position].swizzle = Swizzle::splat(sources[position].swizzle.get(0), width);
            }
        }
        let op = self.module.alu_op(alu, sources.iter().map(|source| source.swizzle));
        self.fields(op, sources.iter().map(|source| source.value).collect())
    }

    /// Letters from `xyzw`, or from `a` to `p`.
    pub(super) fn swizzle(&mut self) -> Parsed<Swizzle> {
        self.word("up to 16 components, from xyzw or from a to p", |word| {
            let mut alphabets =
                ["xyzw", "abcdefghijklmnop"].into_iter().filter(|_| word.len() <= 16);
            alphabets.find_map(|all| word.chars().map(|it| Some(all.find(it)? as u32)).collect())
        })
    }

    fn tex(&mut self, draft: &Draft, op: TexOp, keyword: Token) -> Parsed<Parts> {
        let mut tex = Tex::new(op, &rnir_ir::ImageType::new(Type::VOID, rnir_ir::spv::Dim::D2));
        let mut sources = SmallVec::<[(TexSrc, Value); 4]>::new();
        while self.token.kind == Kind::Word && self.at_operand() && sources.is_empty()
            || !sources.is_empty() && self.take(",")
        {
            let token = self.token;
            let role = self.word("a source, such as `texture` or `coord`", TexSrc::from_name)?;
            if sources.iter().any(|&(known, _)| known == role) {
                return Err(token.fault(format!("{token} is given twice")));
            }
            self.expect("=")?;
            sources.push((
                role,
                self.value(if tex.takes_float(role) { Type::F32 } else { Type::VOID })?,
            ));
        }
        sources.sort_unstable();
        if let Some(&(TexSrc::Texture, texture)) = sources.first() {
            let image = self.module.image_of(self.code(draft).ty(texture));
            let message = "`texture` must be an image or its address";
            tex = Tex::new(op, &image.ok_or_else(|| keyword.fault(message))?);
        }
        tex.set_sources(sources.iter().map(|&(role, _)| role));
        tex.is_shadow = tex.has(TexSrc::Comparator);
        self.tex_fields(tex, sources.iter().map(|&(_, value)| value).collect())
    }

    fn implied_type(&mut self, draft: &Draft, inst: Value, keyword: Token) -> Parsed<Type> {
        let (code, module) = (self.code(draft), &self.module);
        let arg = |position| code.args(inst).nth(position).map(|arg| code.ty(arg));
        let parent = arg(0).and_then(|ty| module.as_pointer(ty));
        let ty = match code.op(inst) {
            Op::Alu(alu, _) => {
                let swizzled = |src: Src| match code.ty(src.value) {
                    ty if ty.is_numeric() => {
                        Type::try_vector(ty.base(), ty.bits(), src.swizzle.len())
                    }
                    ty => Some(ty),
                };
                let types: Option<Vec<Type>> = code.srcs(inst).map(swizzled).collect();
                let inferred = types.map(|types| alu.infer(&types)).transpose();
                inferred.map_err(|error| keyword.fault(error.to_string()))?
            }
            op @ (Op::DerefStruct(_) | Op::DerefArray | Op::DerefWildcard) => {
                let position = if let Op::DerefStruct(member) = op { member } else { 0 };
                let part = parent.and_then(|parent| module.part_type(parent.pointee, position));
                let message = "expected the address of something with such a part";
                let (part, parent) = part.zip(parent).ok_or_else(|| keyword.fault(message))?;
                Some(self.module.pointer_to(part, parent.modes))
            }
            Op::Extract(position) => arg(0).and_then(|whole| module.part_type(whole, position)),
            Op::DerefPtrAsArray | Op::Insert(_) => arg(0),
            Op::Select => arg(1),
            Op::Call(callee) => Some(module.function(callee).result),
            Op::Custom(id, _) => Some(module.custom_intrinsic(id).result),
            Op::Intrinsic(intrinsic, _) => match intrinsic.result() {
                ValueKind::Void => Some(Type::VOID),
                ValueKind::Pointee => parent.map(|parent| parent.pointee),
                ValueKind::First => arg(0),
                ValueKind::Bool => Some(Type::BOOL),
                ValueKind::Ballot => Some(Type::UVEC4),
                ValueKind::Int => Some(Type::U32),
                ValueKind::Words(count) => Some(Type::U32.with_components(count.into())),
                _ => None,
            },
            _ => None,
        };
        ty.ok_or_else(|| keyword.fault("the result needs its type, before its name"))
    }
}
