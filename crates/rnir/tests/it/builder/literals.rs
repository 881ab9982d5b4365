//! A literal comes out as the number that was written, or is refused.

use rnir::{BaseType, Builder, Module, Stage, Type, Value, args};

use super::{assert_panics, shader_of, value_of};
use crate::support::floats;

#[test]
fn integers_beside_floats_are_floats() {
    let makers: [fn(&mut Builder) -> Value; 5] = [
        |b| b.vec4(0.5, 0, -2, 1),
        |b| {
            let rgb = b.vec([0.5, 0.0, -2.0]);
            b.concat(rgb, 1)
        },
        |b| {
            let bgr = b.vec([-2.0, 0.0, 0.5]);
            let rgb = b.imm(bgr.swizzle("zyx"));
            b.concat(rgb, 1)
        },
        |b| {
            let (zero, half) = (b.undef(Type::F32), b.fmul(0.25, 2));
            let zero = b.bcsel(false, zero, 0);
            let vector = b.vec(args![zero, half, -2, 1]);
            b.imm(vector.swizzle("yxzw"))
        },
        |b| {
            b.fold = true;
            let half = b.fmul(0.25, 2);
            b.vec4(half, 0, -2, 1)
        },
    ];
    for make in makers {
        assert_eq!(value_of(Type::VEC4, make), floats(&[0.5, 0.0, -2.0, 1.0]));
    }
}

#[test]
fn integers_alone_stay_integers() {
    let found = value_of(Type::IVEC4, |b| {
        // Zeros of either kind are one constant, which must not make the 7 a float.
        let (origin, _) = (b.vec([0, 0]), b.vec([0.0, 0.0]));
        b.vec3(origin, 7, -1)
    });
    assert_eq!([0, 1, 2, 3].map(|lane| found.signed(lane)), [0, 0, 7, -1]);
    assert_eq!(value_of(Type::VEC2, |b| b.vec([0, 0])), floats(&[0.0, 0.0]));
    assert_eq!(value_of(Type::F32, |b| b.imm(0x4000_0000_u32)), floats(&[2.0]));
}

#[test]
fn integers_are_refused_where_floats_are_wanted() {
    let makers: [fn(&mut Builder) -> Value; 5] = [
        |b| b.vec([0, 1]),
        |b| {
            let raw = b.module_mut().const_u32(0x3f00_0000);
            b.concat(raw, 1)
        },
        |b| {
            let one = b.imm(1);
            b.concat(0.5, one)
        },
        |b| {
            let picked = b.bcsel(true, 1, 0);
            b.imm(picked.swizzle("xx"))
        },
        |b| {
            let condition = b.imm(true);
            b.if_else(condition, |b| b.vec([0, 0]), |b| b.vec([3, 4]))
        },
    ];
    let readers: [fn(&mut Builder, Value) -> Value; 4] = [
        |b, pair| {
            let output = b.output("result", Type::VEC2, 0);
            b.store(output, pair)
        },
        |b, pair| b.fadd(pair.y(), 0.5),
        |b, pair| b.ddx(pair),
        |b, pair| {
            let texture = b.texture_2d("picture", 0, 0);
            b.sample(texture, pair)
        },
    ];
    for (make, read) in makers.into_iter().flat_map(|make| readers.map(|read| (make, read))) {
        assert_panics("write 1.0 for 1", |b| {
            let pair = make(b);
            read(b, pair)
        });
    }
}

#[test]
fn a_pass_may_use_the_shaders_own_bits_as_floats() {
    let mut module = shader_of(Type::F32, |b| b.imm(f32::from_bits(1)));
    let mut b = module.build(module.entry_points[0].function);
    let (one, tiny) = (b.imm(1), b.module_mut().const_u32(1));
    assert_eq!(one, tiny);
    b.fneg(tiny);
}

#[test]
fn a_number_that_does_not_fit_is_refused() {
    let byte = Type::scalar(BaseType::Uint, 8);
    assert_panics("expected a u8, found the literal 256", |b| b.imm_as(byte, 256));
    assert_panics("expected a u8, found the literal -129", |b| b.imm_as(byte, -129));
    assert_panics("expected a u32, found the literal 4294967296", |b| b.iadd(1, 1_u64 << 32));
    assert_panics("expected a f16, found the literal 70000", |b| b.imm_as(Type::F16, 70000));
    assert_panics("expected a u32, found the literal 1.0", |b| {
        let vector = b.local("vector", Type::VEC2);
        b.deref_array(vector, 1.0)
    });
    let largest = value_of(Type::F32, |b| b.imm_as(Type::F32, u64::MAX));
    assert_eq!(largest, floats(&[u64::MAX as f64]));
}

#[test]
fn messages_spell_types_as_the_text_does() {
    assert_panics("expected a array<f32, 2>, found the literal 1", |b| {
        let pair = b.module_mut().array_of(Type::F32, 2);
        b.imm_as(pair, 1)
    });
    assert_panics("the value of ddx must be a scalar or vector of floats, not a ptr<", |b| {
        let address = b.local("x", Type::F32);
        b.ddx(Value::from(address))
    });
    let mut module = Module::build_shader(Stage::FRAGMENT, "empty", |_| {});
    let error = rnir::passes::lower_explicit_io(&mut module, rnir::Modes::INPUT).unwrap_err();
    assert!(error.to_string().contains("the mode `input` has no addresses"), "{error}");
    let error = rnir::read(b"fn @f(array<f32, 2> %a) { f32 %b = fneg %a }").unwrap_err();
    assert!(error.to_string().contains("but is an array"), "{error}");
}
