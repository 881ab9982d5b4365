//! The module, its variables, functions and entry points.

use rnir_ir::spv::{
    AddressingModel, BuiltIn, Capability, ExecutionMode, ExecutionModel, MemoryModel,
    SourceLanguage,
};
use rnir_ir::{
    Attributes, Body, EntryMode, EntryPoint, Function, FunctionId, GraphEntryPoint, Inlining,
    Modes, Param, Qualifiers, Value, Var, Variable,
};

use super::deferred::{Check, Extent};
use super::{Decoder, Fields, Result, Typed};
use crate::binary::codes::{SHORT_BITS, SHORT_ESCAPE, attributes, function, module, variable};

impl Decoder<'_> {
    pub(super) fn module(&mut self) -> Result<()> {
        let fields = self.fields(module::ALL)?;
        self.preface(fields)?;
        for _ in 0..self.count()? {
            self.known.functions.push(self.module.add_function(Function::default()));
        }
        self.variables(false)?;
        self.module.workgroup_size =
            self.when(fields.has(module::WORKGROUP_SIZE), Self::constant)?;
        if fields.has(module::SPEC_CONSTANTS) {
            self.module.spec_constants = self.list(Self::constant)?;
        }
        self.module.entry_points = self.list(Self::entry_point)?;
        if fields.has(module::GRAPH_ENTRY_POINTS) {
            self.module.graph_entry_points = self.list(Self::graph_entry_point)?;
        }
        self.when(fields.has(module::DEBUG_INFO), Self::debug_nodes)?;
        (0..self.known.functions.len()).try_for_each(|number| self.function(number))
    }

    fn preface(&mut self, fields: Fields) -> Result<()> {
        self.module.target.version = self.byte_array()?.into();
        self.module.target.capabilities = self.list(|this| this.number().map(Capability))?;
        if fields.has(module::EXTENSIONS) {
            self.module.target.extensions = self.list(Self::name)?;
        }
        if fields.has(module::MODELS) {
            self.module.target.addressing_model = AddressingModel(self.number()?);
            self.module.target.memory_model = MemoryModel(self.number()?);
        }
        if fields.has(module::SOURCE) {
            self.module.info.source = Some((SourceLanguage(self.number()?), self.number()?));
        }
        self.module.info.name = self.when(fields.has(module::NAME), Self::name)?;
        self.module.info.label = self.when(fields.has(module::LABEL), Self::name)?;
        self.module.info.internal = fields.has(module::INTERNAL);
        if fields.has(module::SIZES) {
            self.module.info.input_size = self.number()?;
            self.module.info.output_size = self.number()?;
            self.module.info.uniform_size = self.number()?;
            self.module.info.shared_size = self.number()?;
            self.module.info.scratch_size = self.number()?;
        }
        if fields.has(module::CONSTANT_DATA) {
            let size = self.number()?;
            self.module.info.constant_data = self.bytes(size as usize)?.to_vec();
        }
        self.module.target.handle_bits =
            self.when(fields.has(module::HANDLE_BITS), Self::number)?;
        Ok(())
    }

    fn variables(&mut self, are_locals: bool) -> Result<()> {
        let mut unfinished = Vec::new();
        let count = self.count()?;
        self.module.reserve_variables(count);
        for _ in 0..count {
            let (var, fields) = self.variable(are_locals)?;
            self.known
                .variables
                .push(Typed { value: var.into(), ty: self.module.address_type(var) });
            if fields.has(variable::INITIALIZER | variable::ANNOTATIONS) {
                unfinished.push((var, fields));
            }
        }
        for (var, fields) in unfinished {
            let initializer = self.when(fields.has(variable::INITIALIZER), Self::constant)?;
            let annotations = self.annotations(fields.has(variable::ANNOTATIONS))?;
            self.known.deferred.check_structure_unless(initializer.is_none_or(Value::is_constant));
            let variable = self.module.variable_mut(var);
            (variable.initializer, variable.attributes.annotations) = (initializer, annotations);
        }
        Ok(())
    }

    #[inline]
    fn variable(&mut self, is_local: bool) -> Result<(Var, Fields)> {
        let head = self.number()?;
        let fields = self.known_fields(head >> SHORT_BITS, variable::ALL)?;
        let mode = match head & SHORT_ESCAPE {
            SHORT_ESCAPE => self.number()?,
            short => short,
        };
        let mode = 1u32.checked_shl(mode).and_then(Modes::from_bits);
        let mode = mode.filter(|&mode| (mode == Modes::FUNCTION) == is_local);
        let (mode, ty) = (self.found(mode, "a mode that suits the variable")?, self.ty()?);
        let mut variable = match fields.has(variable::UNTYPED) {
            true => Variable::new_untyped(ty, mode),
            false => Variable::new(ty, mode),
        };
        variable.binding = self.when(fields.has(variable::BINDING), Self::number)?;
        variable.name = self.when(fields.has(variable::NAME), Self::name)?;
        self.plain_attributes(Fields(fields.0 / variable::LOCATION), &mut variable.attributes)?;
        variable.set = match fields.has(variable::SET) {
            true => self.optional()?,
            false => variable.binding.map(|_| 0),
        };
        variable.driver_location =
            self.when(fields.has(variable::DRIVER_LOCATION), Self::number)?;
        if fields.has(variable::STATE_SLOTS) {
            variable.state_slots = self.list(Self::state_slot)?;
        }
        variable.address_stride = self.when(fields.has(variable::ADDRESS_STRIDE), Self::number)?;
        let var = self.module.add_variable(variable);
        let has_size_limit =
            ty.index().is_some() && (Modes::LOCAL | Modes::CONSTANT).contains(mode);
        if has_size_limit
            || ty.is_void()
            || fields.has(variable::INITIALIZER | variable::ANNOTATIONS)
        {
            self.known.deferred.add(Check::Variable(var));
        }
        Ok((var, fields))
    }

    fn state_slot(&mut self) -> Result<[u16; 4]> {
        let mut slot = [0; 4];
        for token in &mut slot {
            let number = self.number()?;
            *token = self.narrow(number)?;
        }
        Ok(slot)
    }

    pub(super) fn attributes(&mut self, attributes: &mut Attributes) -> Result<()> {
        let fields = self.fields(attributes::ALL)?;
        self.plain_attributes(fields, attributes)?;
        attributes.annotations = self.annotations(fields.has(attributes::ANNOTATIONS))?;
        Ok(())
    }

    #[inline(always)]
    fn plain_attributes(&mut self, fields: Fields, attributes: &mut Attributes) -> Result<()> {
        attributes.location = self.when(fields.has(attributes::LOCATION), Self::number)?;
        attributes.built_in =
            self.when(fields.has(attributes::BUILT_IN), Self::number)?.map(BuiltIn);
        if fields.has(attributes::QUALIFIERS) {
            let qualifiers = Qualifiers::from_bits(self.number()?);
            attributes.qualifiers = self.found(qualifiers, "known qualifiers")?;
        }
        attributes.component = self.when(fields.has(attributes::COMPONENT), Self::number)?;
        self.known
            .deferred
            .check_structure_unless(attributes.component.is_none_or(|component| component < 4));
        Ok(())
    }

    fn entry_point(&mut self) -> Result<EntryPoint> {
        let (name, stage) = (self.name()?, ExecutionModel(self.number()?));
        let mut entry = EntryPoint::new(name, stage, self.function_id()?);
        entry.modes = self.list(|this| {
            Ok(EntryMode { mode: ExecutionMode(this.number()?), operands: this.operands()? })
        })?;
        entry.interface = self.list(Self::variable_id)?;
        Ok(entry)
    }

    fn graph_entry_point(&mut self) -> Result<GraphEntryPoint> {
        let mut entry = GraphEntryPoint::new(self.name()?, self.function_id()?);
        entry.interface = self.list(Self::variable_id)?;
        Ok(entry)
    }

    fn function(&mut self, number: usize) -> Result<()> {
        let fields = self.fields(function::ALL)?;
        let mut function = Function::default();
        function.name = self.when(fields.has(function::NAME), Self::name)?;
        if fields.has(function::PARAMS) {
            function.params = self.list(|this| {
                let mut param = Param::new(this.ty()?);
                this.attributes(&mut param.attributes)?;
                Ok(param)
            })?;
        }
        function.result = self.when(fields.has(function::RESULT), Self::ty)?.unwrap_or_default();
        if fields.has(function::ALWAYS_INLINE) {
            function.inlining = Inlining::Always;
        } else if fields.has(function::NEVER_INLINE) {
            function.inlining = Inlining::Never;
        }
        function.annotations = self.annotations(fields.has(function::ANNOTATIONS))?;
        function.preamble = self.when(fields.has(function::PREAMBLE), Self::function_id)?;
        function.graph_type = self.when(fields.has(function::GRAPH), Self::ty)?;
        if !fields.has(function::NO_BODY) {
            let globals = self.known.variables.len();
            self.when(fields.has(function::LOCALS), |this| this.variables(true))?;
            // Few instructions take less than two bytes.
            let room =
                (self.rest.len() / (self.known.functions.len() - number) / 2).min(1 << 16) + 2;
            let params = function.params.iter().map(|param| param.ty);
            let body = function.body.insert(Body::with_capacity(params, room));
            self.body(self.known.functions[number], function.result, body)?;
            if self.known.variables.len() > globals {
                let locals = self.known.variables.drain(globals..);
                body.locals_mut().extend(locals.filter_map(|local| local.value.as_var()));
            }
        }
        *self.module.function_mut(self.known.functions[number]) = function;
        Ok(())
    }

    #[inline(always)]
    pub(super) fn variable_id(&mut self) -> Result<Var> {
        let number = self.number()?;
        let address = self.known.variables.get(number as usize);
        self.found(address.and_then(|address| address.value.as_var()), "an earlier variable")
    }

    /// A function that may be run, and so take part in a recursion.
    pub(super) fn callee(&mut self) -> Result<FunctionId> {
        self.known.deferred.widen(Extent::Structure);
        self.function_id()
    }

    pub(super) fn function_id(&mut self) -> Result<FunctionId> {
        let number = self.number()?;
        self.found(self.known.functions.get(number as usize).copied(), "a function's number")
    }
}
