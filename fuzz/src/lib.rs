//! What the fuzz targets check.

pub mod program;

use rnir::{Form, Limits, Module, Pipeline};

/// What the registered passes do only when asked.
const PASSES_WITH_OPTIONS: [&str; 5] = [
    "specialize:freeze",
    "lower-tex:projector:rect:gradient",
    "lower-tex:yuv=y-uv",
    "lower-indirect-derefs:modes=input+output+shared",
    "lower-explicit-io:modes=function+private+shared+global",
];

/// Any bytes give an error or a valid module, which any pass takes and whose forms read back.
pub fn read_optimize_write(bytes: &[u8]) {
    // Lower limits keep a run short, and are met more often.
    let mut limits = Limits::default();
    (limits.instructions, limits.type_size, limits.id_bound) = (1 << 14, 1 << 12, 1 << 16);
    let Ok(mut module) = rnir::read_with_limits(bytes, &limits) else { return };
    write_and_read_back(&module, bytes.len());
    let passes = rnir::passes::registered();
    let passes = passes.iter().map(|pass| pass.name()).chain(PASSES_WITH_OPTIONS);
    let chosen =
        passes.cycle().nth(bytes.iter().map(|&byte| usize::from(byte)).sum::<usize>() % 256);
    stays_valid(module.clone(), chosen.unwrap());
    if Pipeline::optimize().with_validation(false).run(&mut module).is_ok() {
        write_and_read_back(&module, bytes.len() + 4);
    }
    stays_valid(module, "classic");
}

/// A pass may refuse a module, but must leave it valid.
fn stays_valid(mut module: Module, pass: &str) {
    let _ = pass.parse::<Pipeline>().unwrap().with_validation(false).run(&mut module);
    if let Err(error) = module.validate() {
        panic!("invalid IR after {pass}: {error}");
    }
}

/// Checks SPIR-V, and by `turn` one of the other forms.
pub fn write_and_read_back(module: &Module, turn: usize) {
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
