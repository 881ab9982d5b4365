//! `lower-undef-to-zero`: an undefined number is zero.
//!
//! ```text
//! %0 = vec %x, undef              =>  %0 = vec %x, 0.0
//! ```

use rnir_ir::{Module, Value};

use crate::pass::PassInfo;

pub(crate) const PASSES: &[PassInfo] =
    &[PassInfo::new("lower-undef-to-zero", "Makes undefined numbers zero", |module, _| {
        Ok(lower_undef_to_zero(module))
    })];

/// Replaces each undefined scalar and vector by zeros.
pub fn lower_undef_to_zero(module: &mut Module) -> bool {
    module.for_each_body(|b| {
        let mut progress = false;
        for user in b.definitions().collect::<Vec<Value>>() {
            for position in 0..b.arg_count(user) {
                let (arg, ty) = (b.arg(user, position), b.ty(b.arg(user, position)));
                if b.module().is_undef(arg) && ty.is_numeric() {
                    let zero = b.module_mut().const_null(ty);
                    b.set_arg(user, position, zero);
                    progress = true;
                }
            }
        }
        progress
    })
}
