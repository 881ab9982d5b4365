//! What the fuzz targets check.

pub mod program;

use rnir::{Form, Limits, Module, Pipeline};

/// Any bytes give an error or a valid module, which can be optimized, written, read back and lowered.
pub fn read_optimize_write(bytes: &[u8]) {
    // Lower limits keep a run short, and are met more often.
    let mut limits = Limits::default();
    (limits.instructions, limits.type_size, limits.id_bound) = (1 << 14, 1 << 12, 1 << 16);
    let Ok(mut module) = rnir::read_with_limits(bytes, &limits) else { return };
    write_and_read_back(&module, bytes.len());
    if Pipeline::optimize().with_validation(false).run(&mut module).is_ok() {
        write_and_read_back(&module, bytes.len() + 4);
    }
    // Lowering may refuse a module, but must leave it valid.
    let _ = Pipeline::new().then_named("classic").unwrap().with_validation(false).run(&mut module);
    if let Err(error) = module.validate() {
        panic!("invalid IR after lowering: {error}");
    }
}

/// Checks SPIR-V, and by `turn` one of the other forms.
fn write_and_read_back(module: &Module, turn: usize) {
    if let Err(error) = module.validate() {
        panic!("invalid IR: {error}");
    }
    for form in [Form::Spv, [Form::Nirb, Form::Nir][turn / 4 % 2]] {
        if let Ok(bytes) = rnir::write(module, form)
            && let Err(error) = rnir::read(&bytes)
        {
            panic!("{form:?} does not read back: {error}");
        }
    }
}
