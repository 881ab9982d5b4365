//! Which values an instruction may use.

use super::declarations::Home;
use super::{Check, Validator};
use crate::print::Item;
use crate::{Body, Code, FunctionId, Intrinsic, Label, Op, Value, ValueKind};

/// Which values are visible. Each is defined under a label, and is visible while that is open.
#[derive(Clone, Debug, Default)]
pub(super) struct Scopes {
    definitions: Vec<Definition>,
    is_open: Vec<bool>,
}

#[derive(Clone, Copy, Debug)]
struct Definition {
    scope: u32,
    kind: Kind,
}

/// Who may use a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    Plain,
    Void,
    Register,
    /// An address with a wildcard in its chain.
    Wildcard,
}

impl Scopes {
    pub fn reset(&mut self, body: &Body) {
        self.definitions.clear();
        self.definitions.resize(body.bound(), Definition { scope: u32::MAX, kind: Kind::Void });
        self.is_open.clear();
        self.is_open.resize(body.label_bound(), false);
    }

    #[inline]
    pub fn set_open(&mut self, scope: Label, is_open: bool) {
        self.is_open[scope.index()] = is_open;
    }

    /// Makes a phi or parameter visible.
    #[inline]
    pub fn define(&mut self, value: Value, scope: Label) {
        self.definitions[value.0 as usize] = Definition { scope: scope.0, kind: Kind::Plain };
    }

    #[inline]
    fn visible(&self, value: Value) -> Option<Kind> {
        let definition = self.definitions.get(value.0 as usize)?;
        (*self.is_open.get(definition.scope as usize)?).then_some(definition.kind)
    }
}

impl Validator {
    /// Checks that an instruction may use each of its arguments, and makes it visible.
    #[inline]
    pub(super) fn uses(&mut self, code: Code, id: FunctionId, inst: Value, scope: Label) -> Check {
        let op = code.op(inst);
        let mut kind = match op {
            Op::DerefWildcard => Kind::Wildcard,
            Op::Intrinsic(Intrinsic::DeclReg, _) => Kind::Register,
            _ if code.result_type(inst).is_void() => Kind::Void,
            _ => Kind::Plain,
        };
        for (position, arg) in code.args(inst).enumerate() {
            match self.argument(code, id, arg)? {
                Kind::Plain => {}
                Kind::Void => bail!("argument {position} is an instruction without a result"),
                Kind::Register => ensure!(
                    op.intrinsic().and_then(|user| user.sources().get(position))
                        == Some(&ValueKind::Register),
                    "only load_reg and store_reg may use a register"
                ),
                Kind::Wildcard => match op {
                    Op::DerefStruct(_) | Op::DerefArray | Op::DerefWildcard => {
                        kind = Kind::Wildcard
                    }
                    Op::Intrinsic(Intrinsic::CopyDeref, _) => {}
                    _ => bail!("only copy_deref may use an address with a wildcard"),
                },
            }
        }
        self.scopes.definitions[inst.0 as usize] = Definition { scope: scope.0, kind };
        Ok(())
    }

    /// Checks a phi's value on entry.
    pub(super) fn plain_use(&mut self, code: Code, id: FunctionId, arg: Value) -> Check {
        ensure!(self.argument(code, id, arg)? == Kind::Plain, "a phi cannot take this value");
        Ok(())
    }

    #[inline]
    fn argument(&self, code: Code, id: FunctionId, arg: Value) -> Check<Kind> {
        if arg.is_instruction() {
            let Some(kind) = self.scopes.visible(arg) else {
                let name = code.module().quote(Item::Value(code, arg));
                bail!("{name} is not defined before this, in this region or one around it")
            };
            return Ok(kind);
        }
        if let Some(var) = arg.as_var() {
            let home = self.homes.get(var.index()).copied();
            ensure!(
                home == Some(Home::Globals) || home == Some(Home::Locals(id)),
                "`{}` is neither a global nor a local of this function",
                code.module().quote(Item::Variable(var))
            );
        }
        Ok(Kind::Plain)
    }
}
