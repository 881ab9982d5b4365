//! A back end's own lowering, for hardware that has a reciprocal but no division, in a pipeline
//! with rnir's passes.
//!
//! ```sh
//! cargo run --example custom_pass
//! ```

use std::error::Error;

use rnir::interp::Interpreter;
use rnir::{AluOp, CustomIntrinsic, Effects, Flags, Lanes, Module, Pipeline, Stage, Type};

/// Turns `a / b` into `a * rcp(b)`, wherever the shader allows it.
pub fn lower_division(module: &mut Module) -> bool {
    module.lower_alu(|b, inst, op| {
        let is_allowed = !b.flags(inst).intersects(Flags::EXACT | Flags::NO_RECIP);
        (op == AluOp::Fdiv && b.ty(inst) == Type::F32 && is_allowed).then(|| {
            let (rcp, divisor) = (declare_rcp(b.module_mut()), b.src_value(b.src(inst, 1)));
            let reciprocal = b.custom(rcp, &[divisor], &[]);
            b.fmul(b.src(inst, 0), reciprocal)
        })
    })
}

/// Without effects, the optimizer may merge equal reciprocals and drop unused ones.
fn declare_rcp(module: &mut Module) -> rnir::CustomId {
    let mut rcp = CustomIntrinsic::new(module.intern_name("rcp"), [Type::F32], Type::F32);
    rcp.effects = Effects::empty();
    module.declare_intrinsic(rcp)
}

/// An interpreter that knows what `rcp` does.
pub fn interpreter() -> Interpreter<'static> {
    Interpreter::new().on_intrinsic("rcp", |call| {
        Some(Lanes::from_floats(Type::F32, [1.0 / call.sources[0].float(0)]))
    })
}

/// Undoes the premultiplication of a colour by its alpha.
pub fn shader() -> Module {
    Module::build_shader(Stage::FRAGMENT, "unpremultiply", |b| {
        let (color, target) = (b.input("color", Type::VEC4, 0), b.output("target", Type::VEC3, 0));
        let color = b.load(color);
        let straight = b.fdiv(color.swizzle("rgb"), color.w());
        b.store(target, straight);
    })
}

/// Three divisions by one number become one reciprocal and three products.
pub fn lower(module: &mut Module) -> Result<bool, Box<dyn Error>> {
    let pipeline = Pipeline::new().then_named("scalarize")?.then("lower-division", lower_division);
    Ok(pipeline.then_named("cse,dce")?.run(module)?)
}

/// Lowers the shader, and checks that it still does the same.
pub fn main() -> Result<(), Box<dyn Error>> {
    let mut module = shader();
    let mut before = rnir::interp::Baseline::new(interpreter(), &module, 0..4);
    lower(&mut module)?;
    println!("{module}\n{} results agree with those before", before.check(&module)?);
    Ok(())
}
