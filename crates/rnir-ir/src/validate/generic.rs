//! Generic instructions, types and decorations, against the SPIR-V grammar.

use super::{Check, Validator, expect_count, expect_shape, is_known};
use crate::spv::{Category, Class, Info, Opcode, OperandKind, leading_literals};
use crate::{Annotation, Attributes, Generic, GenericId, Module, Operand, Type};

/// Where a list of operands stands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum OperandSite {
    Instruction,
    Terminator,
    Constant,
    Type,
    /// A decoration of a variable.
    Variable,
    /// Any other decoration, or an execution mode.
    Declaration,
}

/// Each check gives the greatest height of the types and constants that the operands name.
impl Validator {
    /// Checks the payload of an instruction, once.
    pub(super) fn generic_op(
        &mut self,
        module: &Module,
        id: GenericId,
        place: OperandSite,
    ) -> Check {
        if self.generics.len() <= id.index() {
            self.generics.resize(id.index() + 1, 0);
        }
        if self.generics[id.index()] & 1 << place as u8 == 0 {
            self.generic(module, module.generic(id), place, 0)?;
            self.generics[id.index()] |= 1 << place as u8;
        }
        Ok(())
    }

    pub(super) fn generic(
        &mut self,
        module: &Module,
        generic: &Generic,
        place: OperandSite,
        level: u32,
    ) -> Check<u32> {
        let opcode = generic.opcode;
        let Some(info) = opcode.info() else { bail!("{opcode} is not a known SPIR-V opcode") };
        ensure!(may_stand(opcode, info, place), "{opcode} cannot stand here");
        ensure!(
            generic.set.is_some() == (opcode == Opcode::EXT_INST),
            "OpExtInst, and no other instruction, names an instruction set"
        );
        if !generic.annotations.is_empty() {
            ensure!(
                info.has_result_type() && place != OperandSite::Type,
                "only the result of an instruction or constant has decorations here"
            );
            let mut operands = generic.annotations.iter().flat_map(|found| &found.operands);
            ensure!(
                operands.all(|operand| matches!(operand, Operand::Literal(_) | Operand::Text(_))),
                "the decorations of a result name no ids"
            );
            self.annotations(module, &generic.annotations, OperandSite::Declaration, level)?;
        }
        match generic.set.and_then(|set| leading_literals(module.text(set))) {
            // The core grammar allows one literal, so the last of them stands for all.
            Some(count @ 1..) => {
                let (own, rest) = generic.operands.split_at_checked(count).unwrap_or_default();
                let are_literals = own.iter().all(|operand| matches!(operand, Operand::Literal(_)));
                ensure!(are_literals, "an extended instruction starts with its number");
                self.fit_grammar(info, true, rest)?;
            }
            _ => self.fit_grammar(info, generic.set.is_some(), &generic.operands)?,
        }
        self.operands(module, &generic.operands, place, level)
    }

    #[inline]
    pub(super) fn attributes(
        &mut self,
        module: &Module,
        attributes: &Attributes,
        place: OperandSite,
        level: u32,
    ) -> Check<u32> {
        ensure!(is_known(attributes.qualifiers), "a qualifier is not known");
        ensure!(attributes.component.unwrap_or(0) < 4, "a slot has only components 0 to 3");
        self.annotations(module, &attributes.annotations, place, level)
    }

    #[inline]
    pub(super) fn annotations(
        &mut self,
        module: &Module,
        annotations: &[Annotation],
        place: OperandSite,
        level: u32,
    ) -> Check<u32> {
        annotations.iter().try_fold(0, |height, Annotation { decoration, operands }| {
            Ok(self.enumerant(module, decoration.info(), operands, place, level)?.max(height))
        })
    }

    /// Checks a decoration or an execution mode, which may be newer than the grammar.
    pub(super) fn enumerant(
        &mut self,
        module: &Module,
        info: Option<&Info>,
        operands: &[Operand],
        place: OperandSite,
        level: u32,
    ) -> Check<u32> {
        if let Some(info) = info {
            self.fit_grammar(info, false, operands)?;
        }
        self.operands(module, operands, place, level)
    }

    fn operands(
        &mut self,
        module: &Module,
        operands: &[Operand],
        place: OperandSite,
        level: u32,
    ) -> Check<u32> {
        let is_code = matches!(place, OperandSite::Instruction | OperandSite::Terminator);
        let mut height = 0;
        for &operand in operands {
            match operand {
                Operand::Literal(_) | Operand::Text(_) | Operand::String(_) => {}
                Operand::Arg(ty) => {
                    ensure!(
                        is_code || place == OperandSite::Constant,
                        "only an operation has arguments"
                    );
                    height = height.max(self.value_type(module, ty, level)?.height);
                }
                Operand::Type(ty) => height = height.max(self.ty(module, ty, level)?.height),
                Operand::Constant(..) | Operand::Variable(_) if is_code => {
                    bail!("an instruction takes constants and variables as arguments")
                }
                Operand::Constant(value, ty) => {
                    self.ty(module, ty, level)?;
                    height = height.max(self.constant(module, value, level)?.height);
                    expect_shape(module, "a constant operand", ty, module.constant_type(value))?;
                }
                // Passes look for these in no other place before they remove what is unused.
                Operand::Variable(_) if place != OperandSite::Variable => {
                    bail!("only a variable's decoration can name a variable")
                }
                Operand::Function(_) if !is_code => {
                    bail!("only an instruction can name a function")
                }
                Operand::Variable(_) | Operand::Function(_) => self.mentioned.push(operand),
            }
        }
        Ok(height)
    }

    /// Checks that there is an id, a string or a literal wherever the grammar has one.
    fn fit_grammar(&mut self, info: &Info, has_set: bool, operands: &[Operand]) -> Check {
        // One word stands for each operand: the grammar looks only at literals.
        let word = |operand: &Operand| if let Operand::Literal(word) = *operand { word } else { 0 };
        self.words.clear();
        self.words.extend(has_set.then_some(0).into_iter().chain(operands.iter().map(word)));
        let mut misfit = None;
        let fits = info.classify(&self.words, |kind, position| {
            let Some(position) = position.checked_sub(has_set.into()) else { return };
            let is_right = match operands[position] {
                Operand::Text(_) => kind == OperandKind::LiteralString,
                _ if kind == OperandKind::LiteralString => false,
                Operand::Literal(_) => kind.category() != Category::Id,
                _ => kind.category() == Category::Id,
            };
            misfit = misfit.or((!is_right).then_some((position, kind)));
        });
        match (misfit, fits) {
            (Some((position, kind)), _) => bail!("operand {position} of {info:?} must be {kind:?}"),
            (None, Err(mismatch)) => bail!("the operands do not suit {info:?}: {mismatch}"),
            (None, Ok(())) => Ok(()),
        }
    }
}

pub(super) fn expect_args(
    module: &Module,
    generic: &Generic,
    args: impl ExactSizeIterator<Item = Type>,
) -> Check {
    expect_count(args.len(), generic.arg_types().count())?;
    for (position, (expected, found)) in generic.arg_types().zip(args).enumerate() {
        expect_shape(module, format_args!("argument {position}"), expected, found)?;
    }
    Ok(())
}

/// Keeps out the instructions that give a SPIR-V module its structure: those are the writer's.
fn may_stand(opcode: Opcode, info: &Info, place: OperandSite) -> bool {
    let is_type = info.name().starts_with("OpType");
    let is_constant =
        ["OpConstant", "OpSpecConstant"].iter().any(|&is| info.name().starts_with(is));
    let is_terminator = matches!(
        opcode,
        Opcode::IGNORE_INTERSECTION_KHR
            | Opcode::TERMINATE_RAY_KHR
            | Opcode::EMIT_MESH_TASKS_EXT
            | Opcode::ABORT_KHR
    );
    let is_structure = match info.class() {
        Class::Annotation | Class::Debug | Class::ModeSetting | Class::ControlFlow => true,
        Class::Function => info.name().starts_with("OpFunction"),
        Class::Extension => opcode != Opcode::EXT_INST,
        _ => matches!(opcode, Opcode::VARIABLE | Opcode::UNTYPED_VARIABLE_KHR | Opcode::UNDEF),
    };
    let is_operation = !(is_type || is_constant || is_terminator || is_structure);
    match place {
        OperandSite::Instruction => is_operation,
        OperandSite::Terminator => is_terminator,
        OperandSite::Constant => info.has_result_type() && (is_operation || is_constant),
        OperandSite::Type => is_type && info.has_result() && opcode != Opcode::TYPE_FUNCTION,
        OperandSite::Variable | OperandSite::Declaration => false,
    }
}
