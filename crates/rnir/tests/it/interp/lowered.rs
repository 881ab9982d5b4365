//! Lowered intrinsics and users' own, built by hand so that no pass is trusted.

use rnir::Intrinsic::*;
use rnir::interp::{Error, Inputs, Interpreter, Port, StageValues};
use rnir::spv::BuiltIn;
use rnir::{
    AtomicOp, Builder, CustomIntrinsic, Flags, Function, Index, Intrinsic, Lanes, Module, Stage,
    Type, Value,
};
use rnir_testkit::to_bytes;

use super::{color, data_after, floats, run, with_data};

fn emit(
    b: &mut Builder,
    intrinsic: Intrinsic,
    ty: Type,
    args: &[Value],
    indices: &[(Index, u32)],
) -> Value {
    let op = b.module_mut().intrinsic_op(intrinsic, indices);
    b.emit(op, ty, Flags::empty(), args)
}

/// A compute shader that stores the words that `build` gives in its buffer.
fn storing(build: impl FnOnce(&mut Builder, Value) -> Vec<Value>) -> Module {
    let module = Module::build_shader(Stage::GL_COMPUTE, "lowered", |b| {
        let zero = b.imm(0u32);
        let buffer = emit(b, ResourceIndex, Type::U32, &[zero], &[]);
        for (word, value) in (0u32..).zip(build(b, buffer)) {
            let offset = b.imm(4 * word);
            emit(b, StoreSsbo, Type::VOID, &[value, buffer, offset], &[]);
        }
    });
    module.validate().unwrap();
    module
}

#[test]
fn explicit_memory() {
    let mut inputs = with_data(&[0, 0, 0, 0, 0, 0, 0, 0, 50]);
    inputs.push_constants = to_bytes(&[0, 0, 33]);
    let address = inputs.add_device_memory(to_bytes(&[0, 44]));
    let module = storing(|b, buffer| {
        let info = &mut b.module_mut().info;
        (info.scratch_size, info.shared_size, info.constant_data) = (8, 8, to_bytes(&[0, 22]));
        let [zero, four, last] = [0u32, 4, 32].map(|number| b.imm(number));
        let pair = b.module_mut().const_bits(Type::U32.with_components(2), &[10, 11]);
        let far = b.module_mut().const_bits(Type::U64, &[address + 4]);
        emit(b, StoreScratch, Type::VOID, &[four, zero], &[]);
        emit(b, StoreScratch, Type::VOID, &[pair, zero], &[(Index::WriteMask, 2)]);
        emit(b, StoreShared, Type::VOID, &[pair, zero], &[]);
        emit(
            b,
            SharedAtomic,
            Type::U32,
            &[four, four],
            &[(Index::AtomicOp, AtomicOp::Isub.number())],
        );
        vec![
            emit(b, LoadScratch, Type::U32, &[zero], &[]),
            emit(b, LoadScratch, Type::U32, &[four], &[]),
            emit(b, LoadShared, Type::U32, &[four], &[]),
            emit(b, LoadConstant, Type::U32, &[zero], &[(Index::Base, 4)]),
            emit(b, LoadPushConstant, Type::U32, &[four], &[(Index::Base, 4)]),
            emit(b, LoadGlobal, Type::U32, &[far], &[]),
            emit(b, GetSsboSize, Type::U32, &[buffer], &[]),
            emit(
                b,
                SsboAtomic,
                Type::U32,
                &[buffer, last, four],
                &[(Index::AtomicOp, AtomicOp::Exchange.number())],
            ),
        ]
    });
    assert_eq!(data_after(&module, &inputs), [4, 11, 7, 22, 33, 44, 36, 50, 4]);
}

#[test]
fn registers_system_values_and_preambles() {
    let mut module = storing(|b, _| {
        let register = emit(b, DeclReg, Type::U32, &[], &[]);
        let [one, two] = [1u32, 2].map(|number| b.imm(number));
        let [first, second] = [one, two].map(|value| {
            emit(b, StoreReg, Type::VOID, &[value, register], &[]);
            emit(b, LoadReg, Type::U32, &[register], &[])
        });
        let count = b.load_system_value(BuiltIn::NUM_WORKGROUPS, 0, Type::U32.with_components(3));
        vec![
            first,
            second,
            b.channel(count, 1),
            emit(b, LoadPreamble, Type::U32, &[], &[(Index::Base, 3)]),
        ]
    });
    let preamble = module.add_function(Function::new([], Type::VOID));
    module.function_mut(module.entry_points[0].function).preamble = Some(preamble);
    let nine = module.const_u32(9);
    emit(&mut module.build(preamble), StorePreamble, Type::VOID, &[nine], &[(Index::Base, 3)]);
    let mut inputs = with_data(&[0; 4]);
    inputs.workgroups = [1, 5, 1];
    let outputs = Interpreter::new().run(&module, &inputs).unwrap();
    assert_eq!(outputs.buffer(super::DATA).unwrap(), to_bytes(&[1, 2, 5, 9]));
}

#[test]
fn driver_locations_lead_back_to_locations() {
    let module = Module::build_shader(Stage::VERTEX, "lowered", |b| {
        let pair = b.array_of(Type::VEC4, 2);
        for (var, slot) in [(b.input("pair", pair, 6), 1), (b.output("color", Type::VEC4, 0), 4)] {
            b.module_mut().variable_mut(var).driver_location = Some(slot);
        }
        let [zero, one] = [0u32, 1].map(|number| b.imm(number));
        let high = emit(
            b,
            LoadInput,
            Type::VEC2,
            &[one],
            &[(Index::Base, 1), (Index::Component, 2), (Index::Range, 2)],
        );
        for component in [0, 2] {
            emit(
                b,
                StoreOutput,
                Type::VOID,
                &[high, zero],
                &[(Index::Base, 4), (Index::Component, component)],
            );
        }
    });
    let mut inputs = Inputs::default();
    inputs.stage_inputs =
        vec![StageValues::default().with(Port::location(7), floats(&[1.0, 2.0, 3.0, 4.0]))];
    assert_eq!(color(&run(&module, &inputs), 0), Some([3.0, 4.0, 3.0, 4.0]));
}

#[test]
fn handlers_give_meaning_to_users_intrinsics() {
    let module = storing(|b, _| {
        let mut declaration =
            CustomIntrinsic::new(b.module_mut().intern_name("scale"), [Type::U32], Type::U32);
        declaration.indices.push(b.module_mut().intern_name("factor"));
        let (scale, six) = (b.module_mut().declare_intrinsic(declaration), b.imm(6u32));
        vec![b.custom(scale, &[six], &[7])]
    });
    let names = module.custom_intrinsics().map(|id| module.text(module.custom_intrinsic(id).name));
    assert_eq!(names.collect::<Vec<_>>(), ["scale"]);
    let inputs = with_data(&[0]);
    let mut scaling = Interpreter::new().on_intrinsic("scale", |call| {
        Some(Lanes::splat(call.result, call.sources[0].get(0) * u64::from(call.indices[0])))
    });
    assert_eq!(
        scaling.run(&module, &inputs).unwrap().buffer(super::DATA).unwrap(),
        to_bytes(&[42])
    );
    assert!(matches!(Interpreter::new().run(&module, &inputs), Err(Error::Unsupported(_))));
    assert!(matches!(
        Interpreter::new().on_intrinsic("scale", |_| None).run(&module, &inputs),
        Err(Error::Inputs(_))
    ));
}
