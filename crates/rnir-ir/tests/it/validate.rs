//! The rules of the validator that only the API can break. Each bad module must also print.

use rnir_ir::spv::{Decoration, Dim, ExecutionModel, ImageFormat, Opcode};
use rnir_ir::{
    AluOp, Annotation, Body, Builder, EntryPoint, Flags, Function, Generic, ImageType, Intrinsic,
    Member, Modes, Module, Op, Operand, Qualifiers, StructType, Swizzle, Type, Validator, Value,
    Variable,
};

/// Checks the error of a function `(f32) -> void` after `spoil` has had it.
#[track_caller]
fn refused(words: &str, spoil: impl FnOnce(&mut Builder)) -> String {
    let mut module = Module::new();
    let id = module.add_function(Function::new([Type::F32], Type::VOID));
    spoil(&mut module.build(id));
    let error = module.validate().expect_err("the module was accepted").to_string();
    assert!(error.contains(words), "{error}\n{module}");
    assert!(module.to_string().contains("fn @0("));
    error
}

fn emit(b: &mut Builder, op: Op, ty: Type, args: &[Value]) -> Value {
    b.emit(op, ty, Flags::empty(), args)
}

fn global(b: &mut Builder, ty: Type) -> rnir_ir::Var {
    b.declare(Variable::new(ty, Modes::PRIVATE))
}

/// An `if` whose arms both jump to its exit.
fn branch(b: &mut Builder) -> Value {
    let truth = b.module_mut().const_bool(true);
    let branch = b.create_if(truth);
    b.place(branch);
    for arm in b.region_pair(branch) {
        let exit = b.exit(branch);
        b.append(arm, Op::Jump(exit), Type::VOID, Flags::empty(), &[]);
    }
    branch
}

#[test]
fn an_error_quotes_the_function_and_the_instruction() {
    let error = refused("", |b| {
        let x = b.param(0);
        let negated = b.fneg(x);
        b.fadd(negated, 1.0);
        b.remove(negated);
    });
    let expected = "in @0, `f32 %1 = fadd %2, 1.0`: \
                    %2 is not defined before this, in this region or one around it";
    assert_eq!(error, expected);
}

#[test]
fn regions_and_jumps() {
    refused("must end in a terminator", |b| {
        let end = b.terminator(b.root());
        b.remove(end);
    });
    refused("must end in a terminator", |b| {
        let (end, x) = (b.terminator(b.root()), b.param(0));
        b.fneg(x);
        b.remove(end);
    });
    refused("only an if's own arms", |b| {
        let (inst, end) = (branch(b), b.terminator(b.root()));
        let exit = b.exit(inst);
        b.rewrite(end, Op::Jump(exit), &[]);
    });
    refused("nothing jumps to a function", |b| {
        let (end, start) = (b.terminator(b.root()), b.root().label());
        b.rewrite(end, Op::Jump(start), &[]);
    });
    refused("is in no region", |b| {
        let inst = branch(b);
        let exit = b.exit(inst);
        b.create(Op::Jump(exit), Type::VOID, Flags::empty(), &[]);
    });
    refused("only by create_if", |b| {
        let inst = branch(b);
        let (op, truth) = (b.op(inst), b.arg(inst, 0));
        b.cursor = rnir_ir::Cursor::Start(b.region_pair(inst)[0]);
        emit(b, op, Type::VOID, &[truth]);
    });
    refused("a case has no selector", |b| {
        let selector = b.param(0);
        let switch = b.create_switch(selector);
        b.place(switch);
        b.add_case(switch, &[], true);
        b.add_case(switch, &[], false);
    });
}

#[test]
fn instructions() {
    refused("in no region's list", |b| _ = emit(b, Op::Param(0), Type::F32, &[]));
    refused("a flag is not known", |b| {
        b.emit(Op::Kill, Type::VOID, Flags::from_bits_retain(1 << 15), &[]);
    });
    refused("without a result", |b| {
        let inst = branch(b);
        emit(b, Op::LOAD, Type::F32, &[inst]);
    });
    refused("source 4 has no swizzle", |b| {
        let op = b.module_mut().alu_op(AluOp::Vec, [Swizzle::single(0); 4].into_iter());
        emit(b, op, Type::F32.with_components(8), &[b.param(0); 8]);
    });
    refused("only 0 constant indices", |b| {
        let indices = b.module_mut().intern_indices(&[1]);
        emit(b, Op::Intrinsic(Intrinsic::Demote, indices), Type::VOID, &[]);
    });
    refused("not a known SPIR-V opcode", |b| {
        let id = b.module_mut().intern_generic(Generic::new(Opcode(65535), []));
        emit(b, Op::Generic(id), Type::VOID, &[]);
    });
    refused("the function was removed", |b| {
        let callee = b.module_mut().add_function(Function::default());
        emit(b, Op::Call(callee), Type::VOID, &[]);
        b.module_mut().remove_function(callee);
    });
}

#[test]
fn ids_from_elsewhere() {
    let mut other = Module::new();
    let (ty, constant) = (other.sampler_type(), other.const_u32(1));
    let var = other.add_variable(Variable::new(ty, Modes::UNIFORM));
    let generic = other.intern_generic(Generic::new(Opcode::NOP, []));
    let value = Body::new([Type::F32; 9]).param(8);
    refused("another module", |b| _ = emit(b, Op::Construct, ty, &[]));
    refused("a constant of this module", |b| _ = emit(b, Op::LOAD, Type::F32, &[constant]));
    refused("neither a global nor", |b| _ = emit(b, Op::LOAD, Type::F32, &[var.into()]));
    refused("another function or module", |b| _ = emit(b, Op::Generic(generic), Type::VOID, &[]));
    refused("is not defined", |b| _ = emit(b, Op::LOAD, Type::F32, &[value]));
}

#[test]
fn variables() {
    refused("neither a global nor a local", |b| {
        let var = b.module_mut().add_variable(Variable::new(Type::F32, Modes::FUNCTION));
        b.load(var);
    });
    refused("declared twice", |b| {
        let var = b.declare(Variable::new(Type::F32, Modes::FUNCTION));
        b.locals_mut().push(var);
    });
    refused("have the mode `function`", |b| {
        let var = global(b, Type::F32);
        b.module_mut().retype_variable(var, Type::F32, Modes::FUNCTION);
    });
    refused("exactly one mode", |b| _ = b.declare(Variable::new(Type::F32, Modes::LOCAL)));
    refused("only by `retype_variable`", |b| {
        let var = global(b, Type::F32);
        *b.module_mut().variable_mut(var) = Variable::new(Type::U32, Modes::PRIVATE);
    });
    refused("declared before it", |b| {
        let ty = b.module_mut().pointer_to(Type::F32, Modes::PRIVATE);
        let (first, second) = (global(b, ty), global(b, Type::F32));
        b.module_mut().variable_mut(first).initializer = Some(second.into());
    });
    refused("a qualifier is not known", |b| {
        let var = global(b, Type::F32);
        b.module_mut().variable_mut(var).attributes.qualifiers = Qualifiers::from_bits_retain(!0);
    });
    refused("an operand is no global", |b| {
        let (var, gone) = (global(b, Type::F32), global(b, Type::F32));
        let operands = vec![Operand::Variable(gone)];
        let annotation = Annotation { decoration: Decoration::COUNTER_BUFFER, operands };
        b.module_mut().variable_mut(var).attributes.annotations.push(annotation);
        b.module_mut().retain_globals(|kept, _| kept == var);
    });
}

#[test]
fn types_and_constants() {
    refused("type depth limit", |b| {
        let ty = b.module_mut().add_struct(StructType::default());
        b.module_mut().define_struct(ty, StructType::new([Member::new(ty)]));
        global(b, ty);
    });
    refused("type depth limit", |b| {
        let ty = (0..100_000).fold(Type::F32, |element, _| b.module_mut().array_of(element, 1));
        global(b, ty);
    });
    refused("defined before another type holds it", |b| {
        let ty = b.module_mut().add_struct(StructType::default());
        let array = b.module_mut().array_of(ty, 2);
        b.module_mut().define_struct(ty, StructType::new([Member::new(Type::VEC4)]));
        global(b, array);
    });
    refused("`$0`: an element or member cannot be void", |b| {
        let ty = b.module_mut().add_struct(StructType::new([Member::new(Type::VOID)]));
        let pointer = b.module_mut().pointer_to(ty, Modes::GLOBAL);
        global(b, pointer);
    });
    refused("a pointer needs a mode", |b| {
        let ty = b.module_mut().pointer_to(Type::F32, Modes::empty());
        global(b, ty);
    });
    refused("not a known image format", |b| {
        let mut image = ImageType::new(Type::F32, Dim(1));
        image.format = ImageFormat(73);
        let ty = b.module_mut().image_type(image);
        global(b, ty);
    });
    refused("not a known image dimension", |b| {
        let ty = b.module_mut().image_type(ImageType::new(Type::F32, Dim(99)));
        global(b, ty);
    });
    for (words, ty) in [("must be a scalar", Type::VEC2), ("does not fit", Type::BOOL)] {
        refused(words, |b| {
            let spec = b.module_mut().add_spec_constant(ty, None, 2);
            b.module_mut().spec_constants.push(spec);
        });
    }
}

#[test]
fn the_module_as_a_whole() {
    refused("1.0 to 1.6", |b| b.module_mut().target.version = (2, 0));
    refused("U+0000", |b| _ = b.module_mut().intern_name("a\0b"));
    refused("the workgroup size", |b| {
        b.module_mut().workgroup_size = Some(b.module_mut().const_u32(1));
    });
    refused("can be kept", |b| {
        let one = b.module_mut().const_u32(1);
        b.module_mut().spec_constants.push(one);
    });
    refused("a parameter of the body", |b| {
        let x = b.param(0);
        b.set_result_type(x, Type::F64);
    });
    for (words, stage) in [("known stage", ExecutionModel(99)), ("globals", ExecutionModel::VERTEX)]
    {
        refused(words, |b| {
            let local = b.declare(Variable::new(Type::F32, Modes::FUNCTION));
            let module = b.module_mut();
            let id = module.add_function(Function::default());
            drop(module.build(id));
            let mut entry = EntryPoint::new(module.intern_name("main"), stage, id);
            entry.interface.push(local);
            module.entry_points.push(entry);
        });
    }
}

#[test]
fn a_long_chain_of_calls_takes_no_stack_and_a_validator_can_be_used_again() {
    let mut module = Module::new();
    let ids: Vec<_> = (0..20_000).map(|_| module.add_function(Function::default())).collect();
    for pair in ids.windows(2) {
        emit(&mut module.build(pair[0]), Op::Call(pair[1]), Type::VOID, &[]);
    }
    let mut validator = Validator::new();
    assert_eq!(validator.validate(&module), Ok(()));
    emit(&mut module.build(ids[19_999]), Op::Call(ids[0]), Type::VOID, &[]);
    assert_eq!(validator.validate(&module).unwrap_err().function(), Some(ids[19_999]));
}
