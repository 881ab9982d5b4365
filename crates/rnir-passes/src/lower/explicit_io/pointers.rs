//! Pointers that travel through phis, selects and calls do so as their bits.
//!
//! Afterwards every lowered chain starts at a variable or at a cast.

use rnir_ir::{Builder, Cursor, Flags, Modes, Module, Op, Rewrite, Type, Value, ValueMap};

use super::GENERIC;
use crate::PassError;
use crate::lower::support::{
    Job, Splitting, pointer_bits, pointer_bits_type, redirect_uses, split_phis,
};

/// The pointers into these modes cross jumps and calls as their bits.
struct Carried(Modes);

impl Carried {
    fn bits_type(&self, module: &Module, ty: Type) -> Option<Type> {
        let modes = module.as_pointer(ty)?.modes;
        modes.must_be(self.0).then(|| pointer_bits_type(modes))
    }

    fn has(&self, b: &Builder, value: Value) -> bool {
        b.modes(value).must_be(self.0)
    }
}

impl Splitting for Carried {
    fn piece_types(&self, b: &Builder, ty: Type) -> Option<Vec<Type>> {
        Some(vec![self.bits_type(b.module(), ty)?])
    }

    fn split(&self, b: &mut Builder, value: Value, pieces: &mut Vec<Value>) {
        pieces.push(pointer_bits(b, value));
    }

    fn join(&self, b: &mut Builder, ty: Type, pieces: &mut &[Value]) -> Value {
        cast(b, pieces[0], ty)
    }
}

pub fn cast(b: &mut Builder, bits: Value, pointer: Type) -> Value {
    b.emit(Op::DerefCast, pointer, Flags::empty(), &[bits])
}

/// Changes the declarations of functions. [`carry_as_bits`] then makes each body agree.
pub fn retype_signatures(module: &mut Module, carried: Modes) -> bool {
    let mut progress = false;
    for id in module.functions().collect::<Vec<_>>() {
        let function = module.function(id);
        let types = function.params.iter().map(|param| param.ty).chain([function.result]);
        let new: Vec<_> = types.map(|ty| Carried(carried).bits_type(module, ty)).collect();
        let function = module.function_mut(id);
        let places =
            function.params.iter_mut().map(|param| &mut param.ty).chain([&mut function.result]);
        for (place, new) in places.zip(new) {
            (*place, progress) = (new.unwrap_or(*place), progress || new.is_some());
        }
    }
    progress
}

pub fn carry_as_bits(b: &mut Builder, modes: Modes, job: &Job) -> Result<bool, PassError> {
    let carried = Carried(modes);
    for pointer in b.params().chain(b.definitions()).map(|value| b.modes(value)) {
        let is_generic = !pointer.bits().is_power_of_two();
        if is_generic && pointer.may_be(modes) && !pointer.must_be(modes & GENERIC) {
            return Err(job.error(format!(
                "a generic pointer into {pointer} needs all of them lowered, as global, shared or scratch memory"
            )));
        }
    }
    let progress = cast_parameters(b, &carried) | split_phis(b, &carried);
    Ok(b.rewrite_each(|b, inst| {
        let (op, ty) = (b.op(inst), b.ty(inst));
        let travels = b.args(inst).chain([inst]).any(|value| carried.has(b, value));
        if !(travels && matches!(op, Op::Select | Op::Call(_) | Op::Return)) {
            return Rewrite::Keep;
        }
        let mut args: Vec<Value> = b.args(inst).collect();
        for arg in &mut args {
            *arg = if carried.has(b, *arg) { pointer_bits(b, *arg) } else { *arg };
        }
        let Some(bits_type) = carried.bits_type(b.module(), ty) else {
            b.set_args(inst, &args);
            return Rewrite::Changed;
        };
        let bits = match op {
            Op::Select => b.bcsel(args[0], args[1], args[2]),
            _ => b.emit(op, bits_type, b.flags(inst), &args),
        };
        cast(b, bits, ty).into()
    }) | progress)
}

fn cast_parameters(b: &mut Builder, carried: &Carried) -> bool {
    let (mut casts, mut progress) = (ValueMap::new(), false);
    b.cursor = Cursor::Start(b.root());
    for param in b.params() {
        let ty = b.ty(param);
        if let Some(bits_type) = carried.bits_type(b.module(), ty) {
            b.set_result_type(param, bits_type);
            (casts[param], progress) = (Some(cast(b, param, ty)), true);
        }
    }
    if progress {
        redirect_uses(b, b.root(), &casts);
    }
    progress
}
