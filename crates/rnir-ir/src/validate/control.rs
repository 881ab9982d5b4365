//! The tree of regions: terminators, jumps, phis and the constructs themselves.

use super::{Check, Validator, expect_count, expect_shape, is_known};
use crate::spv::OperandKind;
use crate::{
    Code, FunctionId, Intrinsic, Label, LabelKind, Op, Operand, Region, Step, Type, Value, Walk,
};

/// A region that the walk is in, and the labels that can be reached from it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Frame {
    region: Region,
    /// Where it stands among its construct's regions.
    position: usize,
    break_to: Option<Label>,
    continue_at: Option<Label>,
    switch_exit: Option<Label>,
    /// Whether it lies in a continue region, which nothing returns from.
    in_continue: bool,
    /// Whether it has passed, or lies in, a continue region's conditional break.
    past_break: bool,
}

impl Validator {
    pub(super) fn body<const INSTRUCTIONS: bool>(&mut self, code: Code, id: FunctionId) -> Check {
        let mut frame = Frame {
            region: code.root(),
            position: 0,
            break_to: None,
            continue_at: None,
            switch_exit: None,
            in_continue: false,
            past_break: false,
        };
        self.frames.clear();
        self.scopes.reset(&code);
        for param in code.params() {
            ensure!(is_known(code.flags(param)), "a flag is not known");
            self.scopes.define(param, code.root().label());
        }
        // The position of the region that the walk enters next.
        let mut position = 0;
        let mut walk = Walk::new(code.root());
        loop {
            if !INSTRUCTIONS && self.trusts_scopes && !frame.past_break {
                walk.skip_while(&code, |op| !bears_on_structure(op));
            }
            let Some(step) = walk.step(&code) else { return Ok(()) };
            match step {
                Step::Instruction(inst) => {
                    let checked = self.statement::<INSTRUCTIONS>(code, id, &mut frame, inst);
                    checked.map_err(|error| error.at(code, inst))?;
                    position = 0;
                }
                Step::Enter(region) => {
                    self.frames.push(frame);
                    frame = frame.nested(code, region, position);
                    self.enter(code, id, region)?;
                }
                Step::Leave(region) => {
                    self.scopes.set_open(region.label(), false);
                    position = frame.position + 1;
                    frame = self.frames.pop().unwrap_or(frame);
                }
                Step::Exit(construct) => {
                    let exit = code.exit(construct);
                    self.scopes.set_open(exit, false);
                    self.label(code, id, exit, frame.region.label())?;
                }
            }
        }
    }

    fn enter(&mut self, code: Code, id: FunctionId, region: Region) -> Check {
        let (label, owner) = (region.label(), code.owner(region.label()));
        // A loop's exit is open in both of its regions, which both see the body's phis.
        let scope = match owner {
            Some(owner) if code.label_kind(label) == LabelKind::Body => code.exit(owner),
            _ => label,
        };
        self.label(code, id, label, scope)?;
        self.scopes.set_open(label, true);
        self.scopes.set_open(scope, true);
        blame(code, owner, || {
            ensure!(code.first(region).is_some(), "a region must end in a terminator");
            Ok(())
        })
    }

    /// Checks the phis of a label and its list of jumps, and defines the phis in `scope`.
    fn label(&mut self, code: Code, id: FunctionId, label: Label, scope: Label) -> Check {
        for &phi in code.phis(label) {
            self.phi(code, id, label, phi).map_err(|error| error.at(code, phi))?;
        }
        code.phis(label).iter().for_each(|&phi| self.scopes.define(phi, scope));
        blame(code, code.owner(label), || {
            let are_placed = code.jumps(label).iter().all(|&jump| code.region_of(jump).is_some());
            ensure!(are_placed, "a jump to one of its labels was made, but is in no region");
            Ok(())
        })
    }

    fn phi(&mut self, code: Code, id: FunctionId, label: Label, phi: Value) -> Check {
        let (module, ty) = (code.module(), code.result_type(phi));
        ensure!(code.op(phi) == Op::Phi(label), "a phi cannot be rewritten");
        ensure!(is_known(code.flags(phi)), "a flag is not known");
        self.value_type(module, ty, 0)?;
        match (code.label_kind(label), code.arg_count(phi)) {
            (LabelKind::Root | LabelKind::Arm, _) => bail!("no jump comes here, so no phi can"),
            (LabelKind::Body | LabelKind::Case, 1) => {
                let on_entry = code.arg(phi, 0);
                if !self.trusts_scopes {
                    self.plain_use(code, id, on_entry)?;
                }
                self.operand(code, on_entry)?;
                expect_shape(module, "the value on entry", ty, code.ty(on_entry))
            }
            (LabelKind::Body | LabelKind::Case, _) => bail!("the phi needs one value on entry"),
            (_, 0) => Ok(()),
            _ => bail!("only a phi of a loop's body or of a case has a value on entry"),
        }
    }

    #[inline]
    fn statement<const INSTRUCTIONS: bool>(
        &mut self,
        code: Code,
        id: FunctionId,
        frame: &mut Frame,
        inst: Value,
    ) -> Check {
        let op = code.op(inst);
        if INSTRUCTIONS || !self.trusts_scopes {
            self.uses(code, id, inst, frame.region.label())?;
        }
        let is_control = op.is_terminator() || op.exit().is_some();
        if INSTRUCTIONS || is_control {
            self.instruction(code, inst)?;
        }
        match (op.is_terminator(), code.next(inst)) {
            (true, Some(_)) => bail!("a terminator must be the last instruction of its region"),
            (false, None) => bail!("a region must end in a terminator"),
            _ => {}
        }
        if frame.past_break && !matches!(op, Op::Jump(_)) {
            let is_register = matches!(
                op.intrinsic(),
                Some(Intrinsic::DeclReg | Intrinsic::LoadReg | Intrinsic::StoreReg)
            );
            ensure!(
                is_register || code.effects(inst).is_empty(),
                "nothing in or after a continue region's conditional break may have an effect"
            );
        }
        match op {
            Op::Call(_) => self.calls.add(code.module(), id, op),
            Op::Generic(generic) => {
                for operand in &code.module().generic(generic).operands {
                    if let Operand::Function(callee) = *operand {
                        ensure!(code.module().has_function(callee), "the function was removed");
                    }
                }
                self.calls.add(code.module(), id, op);
            }
            _ if op.is_terminator() => terminator(code, id, frame, inst)?,
            _ if is_control => self.construct(code, frame, inst)?,
            _ => {}
        }
        Ok(())
    }

    fn construct(&mut self, code: Code, frame: &mut Frame, construct: Value) -> Check {
        let (op, exit, limit) =
            (code.op(construct), code.exit(construct), code.module().limits.nesting);
        let kind = match op {
            Op::If(_) => LabelKind::IfExit,
            Op::Loop(_) => LabelKind::LoopExit,
            _ => LabelKind::SwitchExit,
        };
        ensure!(
            code.owns(construct, exit) && code.label_kind(exit) == kind,
            "a construct is made only by create_if, create_loop and create_switch"
        );
        ensure!(
            self.frames.len() <= limit as usize,
            "control flow is nested past the nesting limit of {limit}"
        );
        self.construct_fields(code, construct)?;
        if kind == LabelKind::IfExit && code.label_kind(frame.region.label()) == LabelKind::Continue
        {
            let breaks = code.region_pair(construct).map(|arm| {
                code.last(arm).map(|last| code.op(last)) == frame.break_to.map(Op::Jump)
            });
            ensure!(breaks != [true; 2], "only one arm may break from a continue region");
            frame.past_break = breaks.contains(&true);
        }
        Ok(())
    }

    #[inline]
    pub(super) fn construct_fields(&mut self, code: Code, construct: Value) -> Check {
        let op = code.op(construct);
        let control = match op {
            Op::Loop(_) => OperandKind::LoopControl,
            _ => OperandKind::SelectionControl,
        };
        control_words(control, code.control_words(construct))?;
        if let Op::Switch(_) = op { self.cases(code, construct) } else { Ok(()) }
    }

    fn cases(&mut self, code: Code, switch: Value) -> Check {
        let (cases, bits) = (code.regions(switch), code.ty(code.arg(switch, 0)).bits());
        let defaults = cases.iter().filter(|&&case| code.is_default_case(case)).count();
        ensure!(defaults == 1, "a switch has exactly one default case, not {defaults}");
        self.literals.clear();
        for &case in cases {
            let literals = code.case_literals(case);
            ensure!(!literals.is_empty() || code.is_default_case(case), "a case has no selector");
            self.literals.extend_from_slice(literals);
        }
        self.literals.sort_unstable();
        if let Some(largest) = self.literals.last() {
            ensure!(largest.unbounded_shr(bits) == 0, "case {largest} does not fit in {bits} bits");
        }
        if let Some(pair) = self.literals.windows(2).find(|pair| pair[0] == pair[1]) {
            bail!("case {} occurs twice", pair[0]);
        }
        Ok(())
    }
}

impl Frame {
    /// The frame of a region directly inside this one.
    fn nested(self, code: Code, region: Region, position: usize) -> Self {
        let mut frame = Self { region, position, ..self };
        let Some(construct) = code.owner(region.label()) else { return frame };
        let (kind, exit) = (code.label_kind(region.label()), Some(code.exit(construct)));
        if matches!(kind, LabelKind::Body | LabelKind::Continue) {
            let is_body = kind == LabelKind::Body;
            (frame.break_to, frame.switch_exit) = (exit, None);
            frame.continue_at = code.natural_successor(region).filter(|_| is_body);
            frame.in_continue |= !is_body;
            return frame;
        }
        if kind == LabelKind::Case {
            frame.switch_exit = exit;
        }
        if self.continue_at.is_none() && !self.past_break {
            frame.break_to = None;
        }
        frame
    }

    fn reach(&self, code: Code, label: Label) -> Check {
        let (target, rule) = match code.label_kind(label) {
            LabelKind::Root | LabelKind::Arm => (None, "nothing jumps to a function or an arm"),
            LabelKind::IfExit => {
                (code.natural_successor(self.region), "only an if's own arms yield to it")
            }
            LabelKind::Body => {
                (code.natural_successor(self.region), "only a loop's continue region repeats it")
            }
            LabelKind::Continue => {
                (self.continue_at, "a continue comes from the loop's body, across no other loop")
            }
            LabelKind::LoopExit => (
                self.break_to,
                "a break crosses no other loop, and in a continue region no more than one if",
            ),
            LabelKind::SwitchExit => (self.switch_exit, "a switch's break crosses only ifs"),
            LabelKind::Case => {
                let siblings = code.owner(self.region.label()).map(|owner| code.regions(owner));
                let next = siblings.and_then(|siblings| siblings.get(self.position + 1));
                (next.map(|next| next.label()), "only the end of the case before falls through")
            }
        };
        ensure!(target == Some(label), "the jump cannot reach its target: {rule}");
        Ok(())
    }
}

/// Whether an operation is control flow or may name a function.
#[inline]
fn bears_on_structure(op: Op) -> bool {
    op.is_terminator() || op.exit().is_some() || matches!(op, Op::Call(_) | Op::Generic(_))
}

fn terminator(code: Code, id: FunctionId, frame: &Frame, inst: Value) -> Check {
    let module = code.module();
    match code.op(inst) {
        Op::Jump(label) => {
            frame.reach(code, label)?;
            let (phis, found) = (code.phis(label), code.arg_count(inst));
            ensure!(phis.len() == found, "expected a value for {} phis, found {found}", phis.len());
            for (position, (&phi, arg)) in phis.iter().zip(code.args(inst)).enumerate() {
                let what = format_args!("the value for phi {position}");
                expect_shape(module, what, code.result_type(phi), code.ty(arg))?;
            }
            Ok(())
        }
        Op::Unreachable if code.label_kind(frame.region.label()) != LabelKind::Continue => Ok(()),
        _ if frame.in_continue => bail!("a continue region is left only by repeat or break"),
        Op::Return => {
            let result = module.function(id).result;
            expect_count(code.arg_count(inst), (!result.is_void()).into())?;
            let found = code.args(inst).next().map_or(Type::VOID, |arg| code.ty(arg));
            expect_shape(module, "the result", result, found)
        }
        _ => Ok(()),
    }
}

fn control_words(kind: OperandKind, words: &[u32]) -> Check {
    let Some((&mask, parameters)) = words.split_first() else { return Ok(()) };
    let mut expected = 0;
    for bit in (0..32).map(|bit| mask & 1 << bit).filter(|&bit| bit != 0) {
        let Some(info) = kind.enumerant(bit) else { bail!("{bit} is not a known {kind:?}") };
        expected += info.operands().len();
    }
    ensure!(parameters.len() == expected, "the control mask takes {expected} parameters");
    Ok(())
}

/// Lays a fault of a region or label at its construct, unless it is the root's.
#[inline]
fn blame(code: Code, construct: Option<Value>, check: impl FnOnce() -> Check) -> Check {
    check().map_err(|error| match construct {
        Some(construct) => error.at(code, construct),
        None => error,
    })
}
