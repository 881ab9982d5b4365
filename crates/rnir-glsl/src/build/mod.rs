//! The builder: makes IR of a checked program, as NIR's `glsl_to_nir` does.
//!
//! Only the functions that `main` reaches are built. Locals stay variables, with their names, for the
//! optimizer to promote. Each instruction has the type that its expression has in GLSL.

mod arithmetic;
mod call;
mod debug;
mod debug_types;
mod entry_point;
mod expression;
mod features;
mod operation;
mod place;
mod statement;
mod texture;
mod variable;

use rnir_ir::spv::Opcode;
use rnir_ir::{Builder, Flags, Generic, Label, Module, Op, Operand, Type, Value};
use rustc_hash::FxHashMap;

use crate::limits;
use crate::options::Options;
use crate::preprocess::Unit;
use crate::report::Result;
use crate::token::Span;
use crate::tree::{Node, Program};
use crate::types::{Contents, Ty};

/// What the functions of one shader share while they are built.
struct Shader<'a> {
    program: Program<'a>,
    unit: &'a Unit<'a>,
    options: &'a Options,
    /// By variable, once it has been declared.
    slots: Vec<Option<place::Place>>,
    instances: FxHashMap<call::Instance, rnir_ir::FunctionId>,
    /// The functions that have been called but not built.
    unbuilt: Vec<(call::Instance, rnir_ir::FunctionId)>,
    /// The narrow types with which the shader does more than load, store and convert.
    computed: Contents,
    /// The instructions of the functions that are finished.
    instructions: usize,
    described: debug::Described,
}

/// Builds one function.
struct FunctionBuilder<'m, 's, 'a> {
    b: Builder<'m>,
    shader: &'s mut Shader<'a>,
    /// Whether control can come to the cursor. If not, the rest of the region is left out.
    is_reachable: bool,
    /// Where `break` and `continue` go.
    targets: [Option<Label>; 2],
    /// The target of each open compound assignment, and what it held once that has been read.
    updates: Vec<(place::Place, Option<Value>)>,
    /// The locals that hold constants so that those can be indexed.
    tables: FxHashMap<Value, Value>,
}

pub fn run<'a>(
    mut program: Program<'a>,
    unit: &'a Unit<'a>,
    options: &'a Options,
) -> Result<Module> {
    let mut module = std::mem::take(&mut program.module);
    let main = program.main.expect("the checker asks for `main`");
    let (span, slots) = (program[main].span, vec![None; program.variables.len()]);
    let (instances, unbuilt, computed) = (FxHashMap::default(), Vec::new(), Contents::empty());
    let mut shader = Shader {
        program,
        unit,
        options,
        slots,
        instances,
        unbuilt,
        computed,
        instructions: 0,
        described: debug::Described::default(),
    };
    shader.declare_stage(&mut module);
    shader.describe_sources(&mut module);
    let interface = shader.declare_interface(&mut module)?;
    let function =
        shader.instance(&mut module, call::Instance { function: main, handles: Vec::new() })?;
    while let Some((instance, id)) = shader.unbuilt.pop() {
        let b = module.build(id);
        let (targets, updates, tables) = ([None; 2], Vec::new(), FxHashMap::default());
        FunctionBuilder { b, shader: &mut shader, is_reachable: true, targets, updates, tables }
            .function(&instance)?;
    }
    shader.define_referents(&mut module)?;
    shader.declare_entry_point(&mut module, function, interface);
    shader.declare_arithmetic(&mut module);
    // The checker's limits are each below the IR's, but several together may pass one of those.
    module.validate().map_err(|error| {
        error!(span, "this shader cannot be held as IR").note(error.to_string())
    })?;
    Ok(module)
}

impl<'a> FunctionBuilder<'_, '_, 'a> {
    fn types(&self) -> &crate::types::Types<'a> {
        &self.shader.program.types
    }

    /// The IR's type for a value.
    #[inline]
    fn lower(&mut self, ty: Ty) -> Result<Type> {
        self.shader.program.types.lower(self.b.module_mut(), ty)
    }

    fn check_size(&self, span: Span) -> Result {
        let (count, limit) = (self.shader.instructions + self.b.bound(), limits::INSTRUCTIONS);
        ensure!(count <= limit, span, "the shader has more than {limit} instructions");
        Ok(())
    }

    /// Notes that something other than a load, store or conversion is done with a type.
    #[inline]
    fn note_computed(&mut self, ty: Type) {
        if matches!(ty.bits(), 8 | 16) {
            self.shader.computed |= Contents::of_number(ty);
        }
    }

    fn word(&mut self, number: u32) -> Value {
        self.b.module_mut().const_u32(number)
    }

    /// A SPIR-V instruction that the IR has no operation for, with literals after its arguments.
    fn generic(
        &mut self,
        opcode: Opcode,
        ty: Type,
        arguments: &[(Value, Type)],
        literals: &[u32],
    ) -> Value {
        let operands = arguments.iter().map(|&(_, ty)| Operand::Arg(ty));
        let generic =
            Generic::new(opcode, operands.chain(literals.iter().copied().map(Operand::Literal)));
        self.emit_generic(generic, ty, arguments)
    }

    fn emit_generic(&mut self, generic: Generic, ty: Type, arguments: &[(Value, Type)]) -> Value {
        arguments.iter().for_each(|&(_, ty)| self.note_computed(ty));
        let values: smallvec::SmallVec<[Value; 12]> =
            arguments.iter().map(|&(value, _)| value).collect();
        let op = Op::Generic(self.b.module_mut().intern_generic(generic));
        self.b.emit(op, ty, Flags::empty(), &values)
    }

    /// Ends the cursor's region.
    fn terminate(&mut self, op: Op, arguments: &[Value]) -> Value {
        let last = self.b.emit(op, Type::VOID, Flags::empty(), arguments);
        self.b.remove_after(last);
        (self.b.cursor, self.is_reachable) = (rnir_ir::Cursor::Before(last), false);
        last
    }

    fn add_flags(&mut self, inst: Value, flags: Flags) -> Value {
        if !flags.is_empty() {
            let flags = self.b.flags(inst) | flags;
            self.b.set_flags(inst, flags);
        }
        inst
    }
}

/// The mark of an instruction that gives an expression's value, if that may have only 16 bits.
#[inline]
fn relaxed(expr: Node) -> Flags {
    match expr.ty {
        Ty::Number(ty) if ty.bits() == 32 && expr.precision.get().is_relaxed() => {
            Flags::RELAXED_PRECISION
        }
        _ => Flags::empty(),
    }
}
