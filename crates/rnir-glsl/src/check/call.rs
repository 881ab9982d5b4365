//! Calls: choosing among overloads, and passing the arguments.

use smallvec::SmallVec;

use super::convert::Distance;
use super::scope::Entity;
use super::{Checker, Name};
use crate::builtins::{Family, Signature};
use crate::qualifiers::Marks;
use crate::report::{Report, Result};
use crate::token::Span;
use crate::tree::{Direction, ExprKind, FunctionId, Node};
use crate::types::{Contents, Ty};

/// How many candidates an error lists.
const LISTED: usize = 12;

type Parameters = SmallVec<[(Ty, Direction); 6]>;

#[derive(Clone)]
enum Candidate {
    Declared(FunctionId),
    BuiltIn(Signature),
}

impl<'a> Checker<'a, '_> {
    /// `name(arguments)`.
    pub fn call(&mut self, name: Name<'a>, arguments: &[Node<'a>], span: Span) -> Result<Node<'a>> {
        match self.scopes.get(name.symbol) {
            Some(binding) if !matches!(binding.entity, Entity::Functions | Entity::Block) => {
                let error = error!(name.span, "`{}` is not a function here", name.text);
                return Err(error.note_at(binding.span, "it is this"));
            }
            _ => {}
        }
        let mut types: SmallVec<[Ty; 8]> = arguments.iter().map(|argument| argument.ty).collect();
        if name.text == "debugPrintfEXT" {
            types.truncate(1);
        }
        match self.resolve(name, &types, span)? {
            Candidate::Declared(id) => self.call_declared(id, arguments, span),
            Candidate::BuiltIn(signature) => self.call_built_in(name, &signature, arguments, span),
        }
    }

    fn resolve(&self, name: Name<'a>, types: &[Ty], span: Span) -> Result<Candidate> {
        let overloads = self.overloads.get(&name.symbol);
        if let Some(&id) = overloads.and_then(|all| all.by_types.get(types)) {
            return Ok(Candidate::Declared(id));
        }
        let declared = overloads.map_or(&[][..], |all| &all.in_order);
        let family = Family::named(name.text);
        if let Some(signature) = family.and_then(|family| family.exact(self.dialect(), types)) {
            return Ok(Candidate::BuiltIn(signature));
        }
        if family.is_none() && declared.is_empty() {
            return Err(self.undeclared(name, "function"));
        }
        // A built-in that the shader cannot use is chosen only to say what it lacks.
        let is_wanted = |it: &Signature| declared.is_empty() || self.dialect().has(it.need);
        let built_in =
            family.map(|family| family.signatures(self.dialect(), types)).unwrap_or_default();
        let built_in = built_in.into_iter().filter(is_wanted).map(Candidate::BuiltIn);
        let candidates: Vec<_> =
            declared.iter().copied().map(Candidate::Declared).chain(built_in).collect();
        self.best(name, &candidates, types, span).cloned()
    }

    /// The candidate that needs no longer conversion for any argument than another does.
    fn best<'c>(
        &self,
        name: Name<'a>,
        all: &'c [Candidate],
        types: &[Ty],
        span: Span,
    ) -> Result<&'c Candidate> {
        let viable: SmallVec<[_; 4]> = all
            .iter()
            .filter_map(|candidate| Some((candidate, self.distances(candidate, types)?)))
            .collect();
        let is_no_worse = |a: &[Distance], b: &[Distance]| a.iter().zip(b).all(|(a, b)| a <= b);
        let Some((mut best, mut shortest)) =
            viable.first().map(|(first, distances)| (*first, distances))
        else {
            return Err(self.no_overload(name, all.iter(), types, span, "no overload of"));
        };
        for (candidate, distances) in &viable {
            if distances != shortest && is_no_worse(distances, shortest) {
                (best, shortest) = (candidate, distances);
            }
        }
        // Among equals, a declared function hides a built-in, and the first built-in wins.
        let is_rival = |(candidate, distances): &(&Candidate, SmallVec<[Distance; 8]>)| {
            let is_tied = distances == shortest && matches!(candidate, Candidate::Declared(_));
            !std::ptr::eq(*candidate, best) && (is_tied || !is_no_worse(shortest, distances))
        };
        if viable.iter().any(is_rival) {
            let candidates = viable.iter().map(|(candidate, _)| *candidate);
            return Err(self.no_overload(
                name,
                candidates,
                types,
                span,
                "more than one overload of",
            ));
        }
        Ok(best)
    }

    fn parameters(&self, candidate: &Candidate) -> Parameters {
        match candidate {
            Candidate::Declared(id) => {
                self.program[*id].parameters.iter().map(|it| (it.ty, it.direction)).collect()
            }
            Candidate::BuiltIn(signature) => signature.parameters.clone(),
        }
    }

    fn distances(&self, candidate: &Candidate, types: &[Ty]) -> Option<SmallVec<[Distance; 8]>> {
        let parameters = self.parameters(candidate);
        let distance =
            |(&(parameter, direction), &argument): (&(Ty, Direction), &Ty)| match direction {
                Direction::In => self.distance(argument, parameter),
                Direction::Out => self.distance(parameter, argument),
                Direction::InOut | Direction::InPlace => {
                    (argument == parameter).then_some(Distance::Exact)
                }
            };
        parameters
            .iter()
            .zip(types)
            .map(distance)
            .collect::<Option<_>>()
            .filter(|_| parameters.len() == types.len())
    }

    #[cold]
    fn no_overload<'c>(
        &self,
        name: Name<'a>,
        candidates: impl ExactSizeIterator<Item = &'c Candidate>,
        types: &[Ty],
        span: Span,
        quantity: &str,
    ) -> Report {
        let list = |parameters: &mut dyn Iterator<Item = (Ty, Direction)>| {
            let word = |direction| match direction {
                Direction::In => "",
                Direction::Out => "out ",
                Direction::InOut | Direction::InPlace => "inout ",
            };
            let words =
                parameters.map(|(ty, direction)| format!("{}{}", word(direction), self.show(ty)));
            words.collect::<Vec<_>>().join(", ")
        };
        let given = list(&mut types.iter().map(|&ty| (ty, Direction::In)));
        let error = error!(span, "{quantity} `{}` takes ({given})", name.text);
        let (count, mut text) = (candidates.len(), String::from("the candidates are:"));
        for candidate in candidates.take(LISTED) {
            let result = match candidate {
                Candidate::Declared(id) => self.program[*id].result,
                Candidate::BuiltIn(signature) => signature.result,
            };
            let parameters = list(&mut self.parameters(candidate).into_iter());
            text += &format!("\n{} {}({parameters})", self.show(result), name.text);
        }
        match count {
            0 => error.note("its first argument is a texture or an image, of a kind that it suits"),
            1..=LISTED => error.note(text),
            _ => error.note(format!("{text}\nand {} more", count - LISTED)),
        }
    }

    /// An argument as its parameter takes it.
    pub(super) fn pass(
        &mut self,
        argument: Node<'a>,
        ty: Ty,
        direction: Direction,
    ) -> Result<Node<'a>> {
        if direction == Direction::In {
            return self.coerce(argument, ty);
        }
        self.writable(argument)?;
        if direction != Direction::Out {
            self.readable(argument)?;
        }
        Ok(argument)
    }

    fn call_declared(
        &mut self,
        id: FunctionId,
        arguments: &[Node<'a>],
        span: Span,
    ) -> Result<Node<'a>> {
        let mut passed = SmallVec::<[Node; 8]>::new();
        for (&argument, parameter) in arguments.iter().zip(self.program[id].parameters) {
            if !self.types().has(parameter.ty, Contents::OPAQUE) {
                passed.push(self.pass(argument, parameter.ty, parameter.direction)?);
                continue;
            }
            let at = argument.span;
            let is_combined = matches!(argument.root().kind, ExprKind::Combine(..));
            ensure!(
                !is_combined,
                at,
                "a texture gets its sampler only in the call of a built-in function"
            );
            let dropped =
                argument.marks & (Marks::MEMORY - Marks::RESTRICT - parameter.qualifiers.marks);
            ensure!(dropped.is_empty(), at, "the parameter lacks a memory qualifier that this has");
            passed.push(argument);
        }
        match &self.function {
            Some(current) => self.program[current.id].calls.push((id, span)),
            None => self.initializer_calls.push((id, span)),
        }
        let (result, precision) = (self.program[id].result, self.program[id].qualifiers.precision);
        Ok(self.node(ExprKind::Call(id, self.list(&passed)), result, span, precision))
    }
}
