//! Prototypes and definitions of functions.

use rustc_hash::FxHashMap;

use super::scope::Entity;
use super::{Checker, Declarator, Name};
use crate::builtins::Family;
use crate::qualifiers::{Marks, Qualifiers, Storage};
use crate::report::Result;
use crate::token::Span;
use crate::tree::{Body, Direction, Function, FunctionId, Parameter, VariableId};
use crate::types::{Contents, Ty};

/// The declared functions of one name.
#[derive(Default)]
pub struct Overloads<'a> {
    pub in_order: Vec<FunctionId>,
    /// By the types of their parameters.
    pub by_types: FxHashMap<&'a [Ty], FunctionId>,
}

/// The state of the function whose body is being read.
pub struct Current {
    pub id: FunctionId,
    parameters: Vec<VariableId>,
    pub nesting: Nesting,
    pub has_return: bool,
}

/// What a statement stands in.
#[derive(Clone, Copy, Default)]
pub struct Nesting {
    pub is_in_loop: bool,
    pub is_in_switch: bool,
    /// Whether it is in any `if`, loop or `switch`.
    pub is_conditional: bool,
}

impl<'a> Checker<'a, '_> {
    fn parameter(&self, it: &Declarator<'a>) -> Result<Parameter<'a>> {
        let Declarator { name, ty, mut qualifiers } = *it;
        let direction = match qualifiers.storage {
            Storage::Plain | Storage::In => Direction::In,
            Storage::Out => Direction::Out,
            Storage::InOut => Direction::InOut,
            _ => bail!(qualifiers.span, "a parameter is `in`, `out` or `inout`"),
        };
        qualifiers.storage = Storage::Plain;
        let constancy = if direction == Direction::In { Marks::CONST } else { Marks::empty() };
        let marks = constancy | Marks::PRECISE | Marks::NON_UNIFORM | Marks::MEMORY;
        self.allow_only(&qualifiers, marks, &[], "this parameter")?;
        qualifiers.marks -= Marks::MEMORY - self.memory_marks(ty);
        ensure!(ty != Ty::Void, name.span, "a parameter cannot be `void`");
        let is_handle =
            self.types().has(ty, Contents::OPAQUE) && self.types().innermost(ty) != Ty::RayQuery;
        ensure!(
            !is_handle || direction == Direction::In,
            name.span,
            "`{}` can only be passed in",
            self.show(ty)
        );
        self.check_sized(ty, false, name.span)?;
        self.computable(ty, name.span)?;
        self.fits_a_value(ty, name.span)?;
        self.settle_precision(&mut qualifiers, ty, name.span)?;
        Ok(Parameter { ty, direction, qualifiers })
    }

    /// Declares a function, or finds its earlier prototype. `header` has the type of its result.
    pub fn declare_function(
        &mut self,
        mut header: Declarator<'a>,
        parameters: &[Declarator<'a>],
    ) -> Result<FunctionId> {
        let (name, result, span) = (header.name, header.ty, header.name.span);
        ensure!(
            self.scopes.is_global() || !self.dialect().is_es,
            span,
            "in GLSL ES a function is declared outside any other"
        );
        ensure!(
            header.qualifiers.storage == Storage::Plain,
            header.qualifiers.span,
            "a function's result has no storage"
        );
        self.allow_only(
            &header.qualifiers,
            Marks::CONST | Marks::PRECISE | Marks::NON_UNIFORM,
            &[],
            "a function's result",
        )?;
        ensure!(
            !self.types().has(result, Contents::OPAQUE),
            span,
            "a function cannot return `{}`",
            self.show(result)
        );
        self.check_sized(result, false, span)?;
        self.computable(result, span)?;
        self.fits_a_value(result, span)?;
        self.settle_precision(&mut header.qualifiers, result, span)?;
        let parameters =
            parameters.iter().map(|it| self.parameter(it)).collect::<Result<Vec<_>>>()?;
        if name.text == "main" {
            ensure!(
                parameters.is_empty() && result == Ty::Void,
                span,
                "`main` takes and returns nothing"
            );
        }
        if self.dialect().is_es
            && let Some(family) = Family::named(name.text)
        {
            let types: Vec<Ty> = parameters.iter().map(|it| it.ty).collect();
            let is_built_in = family
                .signatures(self.dialect(), &types)
                .iter()
                .any(|it| self.dialect().has(it.need));
            ensure!(!is_built_in, span, "in GLSL ES a built-in function cannot be overloaded");
        }
        if !matches!(
            self.scopes.get_here(name.symbol).map(|binding| binding.entity),
            Some(Entity::Functions)
        ) {
            self.bind(name, Entity::Functions)?;
        }

        let types = self.list(&parameters.iter().map(|it| it.ty).collect::<Vec<_>>());
        if let Some(id) =
            self.overloads.get(&name.symbol).and_then(|all| all.by_types.get(types).copied())
        {
            let first = &self.program[id];
            let key = |it: &Parameter| {
                (it.direction, it.qualifiers.precision, it.qualifiers.marks & Marks::CONST)
            };
            if first.result != result
                || !first.parameters.iter().map(key).eq(parameters.iter().map(key))
            {
                let error = error!(
                    span,
                    "`{}` has another result or other qualifiers than before", name.text
                );
                return Err(error.note_at(first.span, "the first declaration"));
            }
            self.program[id].qualifiers.marks |= header.qualifiers.marks;
            self.program[id].parameters = self.list(&parameters);
            return Ok(id);
        }
        let id = FunctionId(self.program.functions.len() as u32);
        let (parameters, qualifiers) = (self.list(&parameters), header.qualifiers);
        let function = Function {
            name: name.text,
            parameters,
            result,
            qualifiers,
            span,
            body: None,
            calls: Vec::new(),
        };
        self.program.functions.push(function);
        let overloads = self.overloads.entry(name.symbol).or_default();
        overloads.in_order.push(id);
        overloads.by_types.insert(types, id);
        if name.text == "main" {
            self.program.main = Some(id);
        }
        Ok(id)
    }

    /// Opens the scope of a function's body, with its parameters in it.
    pub fn begin_function(
        &mut self,
        id: FunctionId,
        name: Name,
        declared: &[Declarator<'a>],
    ) -> Result {
        ensure!(self.scopes.is_global(), name.span, "a function cannot be defined inside another");
        if self.program[id].body.is_some() {
            let error = error!(name.span, "`{}` is defined twice", name.text);
            return Err(error.note_at(self.program[id].span, "the first definition"));
        }
        self.program[id].span = name.span;
        self.scopes.open();
        let mut parameters = Vec::with_capacity(declared.len());
        for (Declarator { name, .. }, parameter) in declared.iter().zip(self.program[id].parameters)
        {
            let qualifiers = Qualifiers { storage: Storage::Plain, ..parameter.qualifiers };
            let variable = self.add_variable(name.text, parameter.ty, qualifiers, name.span);
            if !name.text.is_empty() {
                self.bind(*name, Entity::Variable(variable))?;
            }
            parameters.push(variable);
        }
        self.function =
            Some(Current { id, parameters, nesting: Nesting::default(), has_return: false });
        Ok(())
    }

    /// Closes a function whose statements start at `first`.
    pub fn end_function(&mut self, first: usize, span: Span) {
        self.scopes.close();
        let statements = self.take_statements(first);
        let Some(Current { id, parameters, has_return, .. }) = self.function.take() else { return };
        self.program[id].body = Some(Body { parameters: self.list(&parameters), statements, span });
        let Function { name, result, span, .. } = self.program[id];
        if result != Ty::Void && !has_return {
            self.reports.add(error!(span, "`{name}` has no `return`").silent());
        }
    }
}
