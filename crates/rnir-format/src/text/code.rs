//! A body: its tree of regions, its jumps and its phis. Nesting takes no recursion.

use rnir_ir::{Body, Code, Cursor, Flags, FunctionId, Label, LabelKind, Op, Region, Type, Value};

use super::declarations::PendingBody;
use super::{Parsed, Parser, Token, define};

/// A body as far as it has been read.
pub(super) struct Draft<'t> {
    pub id: FunctionId,
    pub body: Body,
    here: Frame,
    around: Vec<Frame>,
    /// The label that the last line opened, or gave a phi.
    phi_label: Option<Label>,
    /// The next case, if a jump has named it before its text.
    fallen_into: Option<Region>,
    locals: Vec<Token<'t>>,
    places: Vec<usize>,
}

/// An open region, and the innermost constructs around it.
#[derive(Clone, Copy)]
struct Frame {
    region: Region,
    inner_loop: Option<Value>,
    inner_switch: Option<Value>,
}

/// What stands before the `=` of an instruction.
#[derive(Clone, Copy)]
pub(super) struct Destination<'t> {
    pub ty: Option<Type>,
    pub symbol: Option<Token<'t>>,
}

impl<'t> Parser<'t> {
    pub(super) fn body(&mut self, pending: PendingBody<'t>) -> Parsed {
        let PendingBody { id, body, params, file, start } = pending;
        (self.values, self.file) = (params, file);
        self.go_to(start);
        let mut draft = Draft {
            id,
            here: Frame { region: body.root(), inner_loop: None, inner_switch: None },
            body,
            around: Vec::new(),
            phi_label: None,
            fallen_into: None,
            locals: Vec::new(),
            places: Vec::new(),
        };
        let mut is_open = true;
        while is_open {
            let first = self.token;
            if self.take("}") {
                is_open = self.close_region(&mut draft)?;
            } else {
                self.statement(&mut draft)?;
            }
            draft.places.resize(draft.body.bound(), first.start);
            let limit = self.module.limits.instructions;
            if self.instructions + draft.body.bound() > limit as usize {
                return Err(
                    first.fault(format!("the code exceeds the instruction limit of {limit}"))
                );
            }
        }
        for local in draft.locals {
            self.globals.remove(local.text);
        }
        self.instructions += draft.body.bound();
        self.places.values.insert(id, draft.places);
        self.module.function_mut(id).body = Some(draft.body);
        Ok(())
    }

    fn statement(&mut self, draft: &mut Draft<'t>) -> Parsed {
        let (first, phi_label) = (self.token, draft.phi_label.take());
        if self.take("var") {
            let (symbol, variable) = self.variable(true)?;
            let var = self.module.add_variable(variable);
            draft.body.locals_mut().push(var);
            draft.locals.push(symbol);
            symbol.answers_for(self.validator.check_variable(&self.module, var))?;
            define(&mut self.globals, symbol, var.into())?;
            return self.end_of_line();
        }
        if matches!(first.text, "if" | "loop" | "switch") {
            return self.construct(draft);
        }
        if matches!(first.text, "debug_value" | "debug_address") {
            return self.record(&mut draft.body, draft.here.region);
        }
        let target = self.target()?;
        let inst = if self.token.text == "phi" {
            draft.phi_label = phi_label;
            self.phi(draft, target)?
        } else {
            let inst = self.instruction(draft, target)?;
            draft.body.insert(inst, draft.end());
            inst
        };
        let location = self.location()?;
        draft.body.set_location_id(inst, location);
        self.end_of_line()?;
        let code = Code::new(&self.module, &draft.body);
        first.answers_for(self.validator.check_instruction(code, inst))?;
        let Some(symbol) = target.symbol else { return Ok(()) };
        if draft.body.result_type(inst).is_void() {
            return Err(symbol.fault("this instruction has no result"));
        }
        draft.body.set_value_name(inst, self.debug_name(symbol)?);
        define(&mut self.values, symbol, inst)
    }

    fn target(&mut self) -> Parsed<Destination<'t>> {
        let ty = self.at_type().then(|| self.ty()).transpose()?;
        if ty.is_none() && !self.token.is_symbol('%') {
            return Ok(Destination { ty, symbol: None });
        }
        let symbol = Some(self.symbol('%')?);
        self.expect("=")?;
        Ok(Destination { ty, symbol })
    }

    fn phi(&mut self, draft: &mut Draft, target: Destination) -> Parsed<Value> {
        let keyword = self.advance();
        let (Some(label), Some(ty)) = (draft.phi_label, target.ty) else {
            return Err(keyword.fault(
                "a phi states its type, and stands at the start of a region or after a construct",
            ));
        };
        let on_entry = self.at_operand().then(|| self.value(ty)).transpose()?;
        let (phi, mut flags) = (draft.body.push_phi(label, ty, on_entry), Flags::empty());
        self.parenthesized(|parser| Ok(parser.flag(&mut flags)))?;
        draft.body.set_flags(phi, flags);
        Ok(phi)
    }

    /// The first line of an `if`, `loop` or `switch`.
    fn construct(&mut self, draft: &mut Draft) -> Parsed {
        let keyword = self.advance();
        let (construct, [prefer, avoid]) = match keyword.text {
            "loop" => (draft.body.create_loop(), ["unroll", "dont_unroll"]),
            "if" => (draft.body.create_if(self.value(Type::BOOL)?), ["flatten", "dont_flatten"]),
            _ => (draft.body.create_switch(self.value(Type::VOID)?), ["flatten", "dont_flatten"]),
        };
        draft.body.insert(construct, draft.end());
        let (mut flags, mut control) = (Flags::empty(), Vec::new());
        self.parenthesized(|parser| {
            Ok(parser.flag(&mut flags)
                || parser.switch(prefer, &mut control, vec![1])
                || parser.switch(avoid, &mut control, vec![2])
                || parser.field("control", &mut control, |parser| {
                    parser.expect("[")?;
                    parser.list("]", |parser, _| parser.integer::<u32>())
                })?)
        })?;
        draft.body.set_flags(construct, flags);
        draft.body.set_control_words(construct, &control);
        draft.body.set_location_id(construct, self.location()?);
        self.expect("{")?;
        draft.around.push(draft.here);
        match keyword.text {
            "switch" => {
                draft.here.inner_switch = Some(construct);
                return self.case(draft, construct);
            }
            "loop" => draft.here.inner_loop = Some(construct),
            _ => {}
        }
        draft.open(draft.body.region_pair(construct)[0]);
        Ok(())
    }

    fn case(&mut self, draft: &mut Draft, switch: Value) -> Parsed {
        if !self.take("case") {
            return Err(self.token.is_not("`case`"));
        }
        let bits = Code::new(&self.module, &draft.body).ty(draft.body.arg(switch, 0)).bits();
        let (mut literals, mut is_default) = (Vec::new(), false);
        self.separated(",", |parser| {
            if parser.token.text.starts_with('-') && bits > 1 {
                let (token, number) = (parser.token, parser.integer::<i64>()?);
                if number >> (bits - 1) < -1 {
                    return Err(token.fault(format!("{token} does not fit in {bits} bits")));
                }
                literals.push(number as u64 & u64::MAX >> (64 - bits));
            } else if !parser.switch("default", &mut is_default, true) {
                literals.push(parser.integer()?);
            }
            Ok(())
        })?;
        self.expect("{")?;
        let case =
            draft.fallen_into.take().unwrap_or_else(|| draft.body.add_case(switch, &[], false));
        draft.body.set_case(case, &literals, is_default);
        draft.open(case);
        Ok(())
    }

    /// Goes on after a closing brace, and tells whether the body does.
    fn close_region(&mut self, draft: &mut Draft) -> Parsed<bool> {
        let region = draft.here.region;
        draft.terminate(region);
        let Some(construct) = draft.body.owner(region.label()) else { return Ok(false) };
        if let Op::Switch(_) = draft.body.op(construct) {
            if draft.fallen_into.is_some() || !self.take("}") {
                return self.case(draft, construct).map(|()| true);
            }
        } else if let [first, second] = draft.body.region_pair(construct)
            && first == region
        {
            let keyword =
                if draft.here.inner_loop == Some(construct) { "continue" } else { "else" };
            if self.token.text == keyword && self.second().text == "{" {
                self.advance();
                self.advance();
                draft.open(second);
                return Ok(true);
            }
            draft.terminate(second);
        }
        draft.here = draft.around.pop().unwrap_or(draft.here);
        draft.phi_label = Some(draft.body.exit(construct));
        self.end_of_line().map(|()| true)
    }
}

impl Draft<'_> {
    /// The place after all that the open region holds.
    fn end(&self) -> Cursor {
        let terminator =
            self.body.last(self.here.region).filter(|&last| self.body.op(last).is_terminator());
        terminator.map_or(Cursor::End(self.here.region), Cursor::After)
    }

    fn open(&mut self, region: Region) {
        (self.here.region, self.phi_label) = (region, Some(region.label()));
    }

    /// Gives a region the terminator that its end implies, unless it has one.
    fn terminate(&mut self, region: Region) {
        if !self.body.last(region).is_some_and(|last| self.body.op(last).is_terminator()) {
            let op = self.body.natural_successor(region).map_or(Op::Return, Op::Jump);
            self.body.append(region, op, Type::VOID, Flags::empty(), &[]);
        }
    }

    /// The label that a word jumps to, if it is a jump.
    pub fn jump_target(&mut self, keyword: Token) -> Parsed<Option<Label>> {
        let Frame { region, inner_loop, inner_switch } = self.here;
        let (kind, body) = (self.body.label_kind(region.label()), &mut self.body);
        let only_in = |wanted| body.natural_successor(region).filter(|_| kind == wanted);
        let (label, place) = match keyword.text {
            "yield" => (only_in(LabelKind::Arm), "at the end of an arm of an `if`"),
            "repeat" => (only_in(LabelKind::Continue), "at the end of a continue region"),
            "break" => (inner_loop.map(|inner| body.exit(inner)), "in a loop"),
            "continue" => (inner_loop.map(|inner| body.region_pair(inner)[1].label()), "in a loop"),
            "break_switch" => (inner_switch.map(|inner| body.exit(inner)), "in a switch"),
            "fallthrough" => {
                let switch = inner_switch.filter(|_| kind == LabelKind::Case);
                self.fallen_into = switch.map(|switch| body.add_case(switch, &[], false));
                (self.fallen_into.map(Region::label), "at the end of a case")
            }
            _ => return Ok(None),
        };
        label.map(Some).ok_or_else(|| keyword.fault(format!("{keyword} stands only {place}")))
    }
}
