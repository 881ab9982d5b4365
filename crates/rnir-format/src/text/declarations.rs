//! The header, variables, entry points, signatures and users' intrinsics.

use rnir_ir::spv::{
    AddressingModel, Capability, ExecutionMode, ExecutionModel, MemoryModel, SourceLanguage,
};
use rnir_ir::{
    Body, CustomAccess, CustomIntrinsic, Divergence, Effects, EntryMode, EntryPoint, Flags,
    Function, FunctionId, GraphEntryPoint, Inlining, LocationId, Modes, Name, Param, Type, Var,
    Variable,
};

use super::attributes::flag;
use super::tokens::Bookmark;
use super::{Kind, Parsed, Parser, Symbols, Token, define, look_up};

/// The latest version of the format, which adds debug information. Text that states none has the first.
const VERSION: u32 = 2;
const MAX_INTRINSICS: usize = 1 << 16;
const MAX_INDICES: usize = 8;

/// A function whose signature has been read, and whose code has not.
pub(super) struct PendingBody<'t> {
    pub id: FunctionId,
    pub body: Body,
    pub params: Symbols<'t, rnir_ir::Value>,
    pub file: Option<Name>,
    pub start: Bookmark<'t>,
}

/// What belongs to a parameter's value in the body.
struct ParamValue<'t> {
    symbol: Option<Token<'t>>,
    flags: Flags,
    location: LocationId,
}

impl<'t> Parser<'t> {
    pub(super) fn declaration(&mut self) -> Parsed<Option<PendingBody<'t>>> {
        let keyword = self.advance();
        match keyword.text {
            "fn" => return self.function(),
            "var" => self.global()?,
            "struct" => self.struct_declaration()?,
            "type" => self.type_declaration()?,
            "const" => self.constant_declaration()?,
            "intrinsic" => self.intrinsic_declaration()?,
            "debug_set" => self.debug_set = Some(self.string()?),
            "debug" => self.debug_node()?,
            "entry" => self.entry_point(keyword)?,
            "graph_entry" => self.graph_entry_point()?,
            "keep" => self.separated(",", Self::kept_constant)?,
            "workgroup_size" => {
                let ty = Type::U32.with_components(3);
                let size = self.constant(ty)?;
                self.expect_type(keyword, ty, size)?;
                self.module.workgroup_size = Some(size);
            }
            _ => self.header_line(keyword)?,
        }
        Ok(None)
    }

    fn header_line(&mut self, keyword: Token) -> Parsed {
        match keyword.text {
            "nir" => {
                let version: u32 = self.integer()?;
                if !(1..=VERSION).contains(&version) {
                    let message = format!(
                        "this is version {version} of the format, and this rnir reads up to {VERSION}"
                    );
                    return Err(keyword.fault(message));
                }
            }
            "spirv" => {
                let minor =
                    |word: &str| word.strip_prefix("1.")?.parse().ok().filter(|&it| it <= 6);
                self.module.target.version = (1, self.word("a version from 1.0 to 1.6", minor)?);
            }
            "capability" => {
                let capability =
                    self.enumerant("a capability", Capability::from_name, Capability)?;
                self.module.target.capabilities.push(capability);
            }
            "extension" => {
                let extension = self.string()?;
                self.module.target.extensions.push(extension);
            }
            "addressing_model" => {
                self.module.target.addressing_model = self.enumerant(
                    "an addressing model",
                    AddressingModel::from_name,
                    AddressingModel,
                )?;
            }
            "memory_model" => {
                self.module.target.memory_model =
                    self.enumerant("a memory model", MemoryModel::from_name, MemoryModel)?;
            }
            "handle_bits" => self.module.target.handle_bits = Some(self.integer()?),
            "name" => self.module.info.name = Some(self.string()?),
            "label" => self.module.info.label = Some(self.string()?),
            "source" => {
                let language =
                    self.enumerant("a language", SourceLanguage::from_name, SourceLanguage)?;
                self.module.info.source = Some((language, self.integer()?));
            }
            "internal" => self.module.info.internal = true,
            "input_size" => self.module.info.input_size = self.integer()?,
            "output_size" => self.module.info.output_size = self.integer()?,
            "uniform_size" => self.module.info.uniform_size = self.integer()?,
            "shared_size" => self.module.info.shared_size = self.integer()?,
            "scratch_size" => self.module.info.scratch_size = self.integer()?,
            "constant_data" => {
                while !self.token.starts_line {
                    let byte =
                        self.word("a byte in hex", |word| u8::from_str_radix(word, 16).ok())?;
                    self.module.info.constant_data.push(byte);
                }
            }
            _ => return Err(keyword.is_not("a declaration, such as `fn`, `var` or `entry`")),
        }
        Ok(())
    }

    fn kept_constant(&mut self) -> Parsed {
        let (first, spec) = (self.token, self.constant(Type::VOID)?);
        if !self.module.is_open(spec) {
            return Err(first.is_not("a specialization constant"));
        }
        self.module.spec_constants.push(spec);
        Ok(())
    }

    fn global(&mut self) -> Parsed {
        let (symbol, variable) = self.variable(false)?;
        let var = self.globals.get(symbol.text).and_then(|value| value.as_var());
        let var = var.ok_or_else(|| symbol.fault("a variable's name belongs on its first line"))?;
        if var.index() != self.places.globals.len() {
            return Err(symbol.defined_twice());
        }
        self.places.globals.push(symbol.start);
        let (ty, mode) = (variable.ty(), variable.mode());
        *self.module.variable_mut(var) = variable;
        self.module.retype_variable(var, ty, mode);
        symbol.answers_for(self.validator.check_variable(&self.module, var))
    }

    /// What follows `var`.
    pub(super) fn variable(&mut self, is_local: bool) -> Parsed<(Token<'t>, Variable)> {
        let mode = match is_local {
            true => self.expect("function").map(|()| Modes::FUNCTION)?,
            false => self.word("the mode of a global, such as `input` or `private`", |word| {
                flag(word).filter(|&mode| mode != Modes::FUNCTION)
            })?,
        };
        let (ty, symbol) = (self.ty()?, self.symbol('@')?);
        let is_untyped = self.token.text == "(" && self.second().text == "untyped";
        let mut variable =
            if is_untyped { Variable::new_untyped(ty, mode) } else { Variable::new(ty, mode) };
        variable.name = self.debug_name(symbol)?;
        self.parenthesized(|parser| {
            let mut slot = None;
            let is_known = is_untyped && parser.take("untyped")
                || parser.count("set", &mut variable.set)?
                || parser.count("binding", &mut variable.binding)?
                || parser.count("address_stride", &mut variable.address_stride)?
                || parser.count("driver_location", &mut variable.driver_location)?
                || parser.field("state_slot", &mut slot, |it| it.tuple::<u16, 4>(Self::integer))?
                || parser.attribute(&mut variable.attributes)?;
            variable.state_slots.extend::<Option<[u16; 4]>>(slot);
            Ok(is_known)
        })?;
        if self.take("=") {
            variable.initializer = Some(self.value(ty)?);
        }
        Ok((symbol, variable))
    }

    fn entry_point(&mut self, keyword: Token) -> Parsed {
        let stage = self.word("a stage, such as Vertex or GLCompute", ExecutionModel::from_name)?;
        let name = (self.token.kind == Kind::String).then(|| self.string()).transpose()?;
        let symbol = self.symbol('@')?;
        let Some(name) = name.or(self.debug_name(symbol)?) else {
            return Err(symbol.fault("the entry point needs a name in quotes before this"));
        };
        let mut entry = EntryPoint::new(name, stage, look_up(&self.functions, symbol, "function")?);
        self.parenthesized(|parser| {
            let mode =
                parser.enumerant("an execution mode", ExecutionMode::from_name, ExecutionMode)?;
            entry.modes.push(EntryMode { mode, operands: parser.enumerant_operands()? });
            Ok(true)
        })?;
        entry.interface = self.interface()?;
        self.module.entry_points.push(entry);
        self.places.entry_points.push(keyword.start);
        Ok(())
    }

    fn graph_entry_point(&mut self) -> Parsed {
        let mut entry = GraphEntryPoint::new(self.string()?, self.function_name()?);
        entry.interface = self.interface()?;
        self.module.graph_entry_points.push(entry);
        Ok(())
    }

    fn interface(&mut self) -> Parsed<Vec<Var>> {
        let mut interface = Vec::new();
        if self.take("interface") {
            self.separated(",", |parser| parser.global_variable().map(|var| interface.push(var)))?;
        }
        Ok(interface)
    }

    fn function(&mut self) -> Parsed<Option<PendingBody<'t>>> {
        let symbol = self.symbol('@')?;
        self.expect("(")?;
        let id = look_up(&self.functions, symbol, "function")?;
        if self.places.functions.insert(id, symbol.start).is_some() {
            return Err(symbol.defined_twice());
        }
        self.file = None;
        let (params, values): (_, Vec<_>) = self.list(")", |it, _| it.param())?.into_iter().unzip();
        let mut function = Function::new([], self.result()?);
        (function.name, function.params) = (self.debug_name(symbol)?, params);
        self.parenthesized(|parser| {
            Ok(parser.switch("inline", &mut function.inlining, Inlining::Always)
                || parser.switch("dont_inline", &mut function.inlining, Inlining::Never)
                || parser.field("preamble", &mut function.preamble, Self::function_name)?
                || parser.field("graph", &mut function.graph_type, Self::ty)?
                || parser.annotation(&mut function.annotations)?)
        })?;
        let mut body = Body::new(function.params.iter().map(|param| param.ty));
        *self.module.function_mut(id) = function;
        if self.token.text != "{" {
            return Ok(None);
        }
        let mut params = Symbols::default();
        for (value, ParamValue { symbol, flags, location }) in body.params().zip(values) {
            body.set_flags(value, flags);
            body.set_location_id(value, location);
            if let Some(symbol) = symbol {
                body.set_value_name(value, self.debug_name(symbol)?);
                define(&mut params, symbol, value)?;
            }
        }
        Ok(Some(PendingBody { id, body, params, file: self.file, start: self.skip_braces()? }))
    }

    pub(super) fn function_name(&mut self) -> Parsed<FunctionId> {
        let symbol = self.symbol('@')?;
        look_up(&self.functions, symbol, "function")
    }

    fn param(&mut self) -> Parsed<(Param, ParamValue<'t>)> {
        let (mut param, mut flags) = (Param::new(self.ty()?), Flags::empty());
        let symbol = self.token.is_symbol('%').then(|| self.advance());
        self.parenthesized(|parser| {
            Ok(parser.field("marks", &mut flags, |parser| parser.flag_set::<Flags>("a flag"))?
                || parser.attribute(&mut param.attributes)?)
        })?;
        Ok((param, ParamValue { symbol, flags, location: self.location()? }))
    }

    fn result(&mut self) -> Parsed<Type> {
        if self.take("->") { self.ty() } else { Ok(Type::VOID) }
    }

    /// Passes over a body, and gives the place after its opening brace.
    fn skip_braces(&mut self) -> Parsed<Bookmark<'t>> {
        let (open, start, mut braces) = (self.advance(), self.bookmark(), 1usize);
        while braces > 0 {
            let token = self.advance();
            match (token.kind, token.text) {
                (Kind::End, _) => return Err(open.fault("this function lacks a `}`")),
                (Kind::UnclosedString, _) => return Err(token.is_not("a string")),
                (_, "{") => braces += 1,
                (_, "}") => braces -= 1,
                _ => {}
            }
        }
        Ok(start)
    }

    fn divergence(&mut self) -> Parsed<Divergence> {
        let token = self.advance();
        match token.text {
            "sources" => Ok(Divergence::Sources),
            "after_first" => Ok(Divergence::AfterFirst),
            _ => Err(token.is_not("`sources` or `after_first`")),
        }
    }

    fn intrinsic_declaration(&mut self) -> Parsed {
        let symbol = self.symbol('@')?;
        let name = self.debug_name(symbol)?.ok_or_else(|| symbol.is_not("a name"))?;
        self.expect("(")?;
        let sources = self.list(")", |parser, _| parser.ty())?;
        let mut custom = CustomIntrinsic::new(name, sources, self.result()?);
        custom.effects = Effects::empty();
        let (mut modes, mut offset) = (Modes::empty(), 0);
        self.parenthesized(|parser| {
            let mut index = None;
            let is_known = parser.flag(&mut custom.effects)
                || parser.field("divergence", &mut custom.divergence, Self::divergence)?
                || parser.field("memory", &mut modes, |it| it.flag_set::<Modes>("a mode"))?
                || parser.field("offset", &mut offset, Self::integer::<u8>)?
                || parser.field("index", &mut index, Self::name)?;
            custom.indices.extend::<Option<Name>>(index);
            Ok(is_known)
        })?;
        custom.access = (!modes.is_empty()).then(|| CustomAccess::new(modes, offset));
        if custom.indices.len() > MAX_INDICES {
            return Err(symbol.fault(format!("an intrinsic has at most {MAX_INDICES} indices")));
        }
        if self.intrinsics.len() == MAX_INTRINSICS {
            return Err(symbol.fault(format!("a module has at most {MAX_INTRINSICS} intrinsics")));
        }
        define(&mut self.intrinsics, symbol, self.module.declare_intrinsic(custom))
    }
}
