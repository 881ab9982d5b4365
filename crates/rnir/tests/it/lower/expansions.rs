//! Every opcode at every bit size, lowered for the minimal target, against its evaluator.

use fastrand::Rng;
use rnir::interp::{Binding, Inputs, Interpreter};
use rnir::spv::BuiltIn;
use rnir::{
    AluClass, AluOp, BaseType, Builder, Flags, Index, Intrinsic, Lanes, Module, Pipeline, Stage,
    Type, Value, float_to_bits, nest,
};

const CASES: u32 = 192;
/// Each case has 16 bytes for each operand, and then for its result.
const STRIDE: u32 = 80;

/// The types of an opcode's result and operands, for each bit size that it takes.
fn signatures(op: AluOp) -> Vec<(Type, Vec<Type>)> {
    let sized = |bits, components| Type::vector(BaseType::Uint, bits, components);
    let mut found = Vec::new();
    for (bits, components) in [(8, 1), (16, 1), (32, 1), (64, 1), (32, 2), (32, 4)] {
        let operand = |position| match op.operand_class(position) {
            AluClass::Bool => Type::BOOL,
            _ if op == AluOp::Ldexp && position == 1 => Type::U32,
            _ => sized(bits, components),
        };
        let operands: Vec<_> = (0..op.arity().unwrap_or(0)).map(operand).collect();
        let results = match op.is_conversion() {
            true => [8, 16, 32, 64].map(|bits| sized(bits, 1)).to_vec(),
            false => op.infer(&operands).into_iter().collect(),
        };
        // GLSL has no transcendental functions of doubles.
        let is_function = (AluOp::Fexp..=AluOp::Fatanh).contains(&op) || op == AluOp::Fquantize2f16;
        if (op.is_packing() || op.is_per_component() && components == 1)
            && !(is_function && bits == 64)
        {
            let fitting = results.into_iter().filter(|&it| op.check(it, &operands).is_ok());
            found.extend(fitting.map(|it| (it, operands.clone())));
        }
    }
    found
}

/// `constant` takes the place of the second operand.
fn shader(op: AluOp, result: Type, operands: &[Type], constant: Option<u64>) -> Module {
    Module::build_shader(Stage::GL_COMPUTE, "", |b| {
        b.set_workgroup_size([CASES, 1, 1]);
        let buffer = nest!(b.intrinsic(Intrinsic::ResourceIndex, Type::U32, &[b.imm(0)], &[]));
        let start = nest!(
            b.imul(b.load_system_value(BuiltIn::LOCAL_INVOCATION_INDEX, 0, Type::U32), STRIDE)
        );
        let load = |b: &mut Builder, position: u32, ty: Type| -> Value {
            let sources = [buffer, b.iadd(start, 16 * position)];
            let stored = if ty == Type::BOOL { Type::U32 } else { ty };
            let value = b.intrinsic(Intrinsic::LoadSsbo, stored, &sources, &[(Index::Align, 16)]);
            if ty == Type::BOOL { b.ine(value, 0) } else { value }
        };
        let mut values: Vec<_> = (0..).zip(operands).map(|(at, &ty)| load(b, at, ty)).collect();
        if let Some(bits) = constant {
            values[1] = b.module_mut().const_splat(operands[1], bits);
        }
        let srcs: Vec<_> = values.iter().map(|&value| b.whole(value)).collect();
        let is_float = op.result_class() == AluClass::Float;
        let ty = if is_float { result.with_base(BaseType::Float) } else { result };
        let value = b.alu_with(op, ty, Flags::empty(), &srcs);
        let value = if result == Type::BOOL { b.bcsel(value, 1, 0) } else { value };
        let sources = [value, buffer, b.iadd(start, 64)];
        b.intrinsic(Intrinsic::StoreSsbo, Type::VOID, &sources, &[(Index::Align, 16)]);
    })
}

/// The error that a float result may have, in units of the last place at 1 or at the result if that
/// is larger. All are within what Vulkan allows. Opcodes that are not listed are exact.
fn tolerance(op: AluOp) -> f64 {
    use AluOp::*;
    match op {
        Fdiv | Frcp | Fsqrt | Frsq | Ffma | Fradians | Fdegrees => 2.0,
        UnpackSnorm4x8 | UnpackUnorm4x8 | UnpackSnorm2x16 | UnpackUnorm2x16 => 1.0,
        Flog | Ftan | Fasin | Facos | Fatan | Fatan2 | Fexp | Fsinh | Fcosh | Ftanh | Fasinh => 8.0,
        Fpow | Facosh | Fatanh | Flrp | Fsmoothstep | Frem | Fmod => 16.0,
        _ => 0.0,
    }
}

fn draw(rng: &mut Rng, op: AluOp, position: usize, bits: u32) -> u64 {
    let mask = u64::MAX >> (64 - bits);
    let sign = if rng.bool() { 1.0 } else { -1.0 };
    let edges = [0.0, 0.5, 1.0, 1.5, 2.5, 0.499_999_97, 65504.0, 65520.0, 8_388_607.5, 1e-7, 1e-40];
    let edges =
        [&edges[..], &[4_294_967_296.0, 1e18, 1e-310, 1e300, f64::INFINITY, f64::NAN]].concat();
    match (op.operand_class(position), rng.u8(..6)) {
        (AluClass::Float, 0 | 1) if tolerance(op) == 0.0 => {
            float_to_bits(sign * rng.choice(edges).unwrap(), bits)
        }
        (AluClass::Float, 2) if tolerance(op) == 0.0 => rng.u64(..=mask),
        (AluClass::Float, 3) => float_to_bits(sign * (0.01 + rng.f64()), bits),
        (AluClass::Float, _) => float_to_bits(sign * (0.25 + 4.0 * rng.f64()), bits),
        (_, 0) => rng.choice([0, 1, mask, mask - 1, mask >> 1, mask ^ mask >> 1]).unwrap(),
        (_, 1 | 2) => rng.u64(..=u64::from(bits)) & mask,
        (_, 3) => rng.u64(..=mask) >> rng.u32(..bits),
        (_, 4) => rng.u64(..300).wrapping_neg() & mask,
        _ => rng.u64(..=mask),
    }
}

fn check(op: AluOp, result: Type, operands: &[Type], constant: Option<u64>) -> Result<(), String> {
    let mut module = shader(op, result, operands, constant);
    let pipeline = "classic:target=minimal".parse::<Pipeline>().unwrap();
    pipeline.with_validation(false).run(&mut module).map_err(|error| error.to_string())?;
    module.validate().map_err(|error| error.to_string())?;
    let (mut rng, mut bytes) = (Rng::with_seed(7), vec![0; (CASES * STRIDE) as usize]);
    let size = |ty: Type| if ty == Type::BOOL { 4 } else { ty.bits() as usize / 8 };
    let mut cases = Vec::new();
    for case in bytes.chunks_mut(STRIDE as usize) {
        let operand = |(position, &ty): (usize, &Type)| {
            let drawn = || {
                constant.filter(|_| position == 1).unwrap_or(draw(
                    &mut rng,
                    op,
                    position,
                    ty.bits(),
                ))
            };
            let value = Lanes::new(ty, std::iter::repeat_with(drawn));
            for (lane, bits) in case[16 * position..].chunks_mut(size(ty)).zip(value.as_slice()) {
                lane.copy_from_slice(&bits.to_le_bytes()[..size(ty)]);
            }
            value
        };
        cases.push(operands.iter().enumerate().map(operand).collect::<Vec<_>>());
    }
    let mut inputs = Inputs::default();
    inputs.buffers.insert(Binding::new(0, 0), bytes);
    let outputs = Interpreter::new().run(&module, &inputs).map_err(|error| error.to_string())?;
    let (after, mut compared) = (outputs.buffer(Binding::new(0, 0)).unwrap(), 0);
    for (sources, case) in cases.iter().zip(after.chunks(STRIDE as usize)) {
        let Some(expected) = op.evaluate(result, sources).defined() else { continue };
        let bits =
            |lane: &[u8]| lane.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
        let found = Lanes::new(result, case[64..].chunks(size(result)).map(bits));
        let agrees = |lane| {
            let (want, got) = (expected.float(lane), found.float(lane));
            let unit = 0.5f64.powi([10, 23, 52][result.bits() as usize / 32]);
            expected.get(lane) == found.get(lane)
                || op.result_class() == AluClass::Float
                    && (want.is_nan() && got.is_nan()
                        || (want - got).abs() <= tolerance(op) * unit * want.abs().clamp(1.0, f64::MAX)
                        // Vulkan lets `ldexp` flush what is subnormal.
                        || op == AluOp::Ldexp && (want - got).abs() < 1e-38)
        };
        if !(0..expected.count()).all(agrees) {
            return Err(format!("{sources:x?} gives {found:x?} and not {expected:x?}"));
        }
        compared += 1;
    }
    if compared > 0 { Ok(()) } else { Err("it is never defined".into()) }
}

fn assert_all(cases: impl Iterator<Item = (AluOp, Option<u64>)>) {
    let mut faults = Vec::new();
    for (op, constant) in cases {
        for (result, operands) in signatures(op) {
            let constant = constant.map(|bits| bits & u64::MAX >> (64 - operands[0].bits()));
            let fault = check(op, result, &operands, constant).err();
            faults.extend(fault.map(|fault| format!("{result} {op} {operands:?}: {fault}")));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn integer_opcodes_keep_every_bit() {
    assert_all(AluOp::ALL.iter().filter(|op| !op.is_float()).map(|&op| (op, None)));
}

#[test]
fn float_opcodes_keep_their_precision() {
    assert_all(AluOp::ALL.iter().filter(|op| op.is_float()).map(|&op| (op, None)));
}

#[test]
fn division_by_constants_is_exact() {
    let divisors = [1, 3, 7, 8, 641, u64::MAX - 6, u64::MAX];
    assert_all(
        [AluOp::Udiv, AluOp::Imod].into_iter().flat_map(|op| divisors.map(|it| (op, Some(it)))),
    );
}
