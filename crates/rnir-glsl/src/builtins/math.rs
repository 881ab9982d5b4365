//! The built-in functions that only compute.

use rnir_ir::AluOp::{self, *};
use rnir_ir::{BaseType, Type};

use super::overload::Slot::{Column, Like, Of, Row, S, Sum, T, Transposed};
use super::overload::*;
use super::{ByBase, Operation};
use crate::dialect::{Need, ext};
use crate::qualifiers::Precision::{High, Low, Medium};

const B: Slot = Of(Type::BOOL);
const I: Slot = Like(BaseType::Int);
const U: Slot = Like(BaseType::Uint);
const AN_INT: Slot = is(Type::I32);
const A_UINT: Slot = is(Type::U32);

const BITS: Need = Need::version(330, 0).or(ext::ARB_gpu_shader5);
const V400: Need = Need::version(400, 0).or(ext::ARB_gpu_shader5);
const DOT: Need = Need::extension(ext::EXT_integer_dot_product);

const fn alu(op: AluOp) -> Operation {
    by(op, op, op)
}

const fn by(float: AluOp, signed: AluOp, unsigned: AluOp) -> Operation {
    Operation::Alu(ByBase([float, signed, unsigned]))
}

const fn reversed(float: AluOp, signed: AluOp, unsigned: AluOp) -> Operation {
    Operation::ReversedAlu(ByBase([float, signed, unsigned]))
}

/// A function of each component, which has no form for doubles.
const fn transcendental(op: AluOp) -> Pattern {
    generic(HALF | FLOAT, T, &[T], alu(op))
}

const fn unary(op: AluOp) -> Pattern {
    generic(FLOATS, T, &[T], alu(op))
}

const fn comparison(scalars: Scalars, operation: Operation) -> Pattern {
    generic(scalars, B, &[T, T], operation).on(Shapes::Vectors)
}

const fn pack(from: &'static [Slot], op: AluOp) -> Pattern {
    fixed(A_UINT, from, alu(op)).in_es(High)
}

const fn unpack(components: u32, op: AluOp) -> Pattern {
    fixed(vector(Type::F32, components), &[A_UINT], alu(op))
}

const fn cast(to: Slot, from: &'static [Slot], need: Need) -> Pattern {
    fixed(to, from, Operation::Bitcast).needs(need)
}

const fn dot(scalars: Scalars, parameters: &'static [Slot]) -> Pattern {
    generic(scalars, Sum, parameters, Operation::IntegerDot).on(Shapes::Vectors).needs(DOT)
}

const fn packed_dot(result: Slot, parameters: &'static [Slot]) -> Pattern {
    fixed(result, parameters, Operation::IntegerDot).needs(DOT)
}

const VEC2: &[Slot] = &[is(Type::VEC2)];
const VEC4: &[Slot] = &[is(Type::VEC4)];
const I8X2: Slot = vector(I8, 2);
const I8X4: Slot = vector(I8, 4);
const U8X2: Slot = vector(U8, 2);
const U8X4: Slot = vector(U8, 4);
const I16X2: Slot = vector(I16, 2);
const I16X4: Slot = vector(I16, 4);
const U16X2: Slot = vector(U16, 2);
const U16X4: Slot = vector(U16, 4);
const I32X2: Slot = vector(Type::I32, 2);
const U32X2: Slot = vector(Type::U32, 2);
const F16X2: Slot = vector(Type::F16, 2);
const AN_I16: Slot = is(I16);
const A_U16: Slot = is(U16);
const AN_I64: Slot = is(I64);
const A_U64: Slot = is(Type::U64);
const A_DOUBLE: Slot = is(Type::F64);
const EXPONENT: Slot = Of(Type::I32);
const SIZED: Need = Need::EXPLICIT_TYPES;

table! { NAMES, find, Pattern;
    "radians" => transcendental(Fradians);
    "degrees" => transcendental(Fdegrees);
    "sin" => transcendental(Fsin);
    "cos" => transcendental(Fcos);
    "tan" => transcendental(Ftan);
    "asin" => transcendental(Fasin);
    "acos" => transcendental(Facos);
    "atan" => transcendental(Fatan), generic(HALF | FLOAT, T, &[T, T], alu(Fatan2));
    "sinh" => transcendental(Fsinh);
    "cosh" => transcendental(Fcosh);
    "tanh" => transcendental(Ftanh);
    "asinh" => transcendental(Fasinh);
    "acosh" => transcendental(Facosh);
    "atanh" => transcendental(Fatanh);
    "pow" => generic(HALF | FLOAT, T, &[T, T], alu(Fpow));
    "exp" => transcendental(Fexp);
    "log" => transcendental(Flog);
    "exp2" => transcendental(Fexp2);
    "log2" => transcendental(Flog2);
    "sqrt" => unary(Fsqrt);
    "inversesqrt" => unary(Frsq);

    "abs" => generic(FLOATS | SIGNED, T, &[T], by(Fabs, Iabs, Iabs));
    "sign" => generic(FLOATS | SIGNED, T, &[T], by(Fsign, Isign, Isign));
    "floor" => unary(Ffloor);
    "trunc" => unary(Ftrunc);
    "round" => unary(Fround);
    "roundEven" => unary(FroundEven);
    "ceil" => unary(Fceil);
    "fract" => unary(Ffract);
    "mod" => generic(FLOATS, T, &[T, T], alu(Fmod)),
        generic(FLOATS, T, &[T, S], alu(Fmod)).on(Shapes::Vectors);
    "modf" => generic(FLOATS, T, &[T, T], Operation::Pair(ModfFract, ModfWhole)).writes_from(1);
    "min" => generic(NUMBERS, T, &[T, T], by(Fmin, Imin, Umin)),
        generic(NUMBERS, T, &[T, S], by(Fmin, Imin, Umin)).on(Shapes::Vectors);
    "max" => generic(NUMBERS, T, &[T, T], by(Fmax, Imax, Umax)),
        generic(NUMBERS, T, &[T, S], by(Fmax, Imax, Umax)).on(Shapes::Vectors);
    "clamp" => generic(NUMBERS, T, &[T, T, T], by(Fclamp, Iclamp, Uclamp)),
        generic(NUMBERS, T, &[T, S, S], by(Fclamp, Iclamp, Uclamp)).on(Shapes::Vectors);
    "mix" => generic(FLOATS, T, &[T, T, T], alu(Flrp)),
        generic(FLOATS, T, &[T, T, S], alu(Flrp)).on(Shapes::Vectors),
        generic(FLOATS, T, &[T, T, B], reversed(Bcsel, Bcsel, Bcsel)),
        generic(INTEGERS | BOOL, T, &[T, T, B], reversed(Bcsel, Bcsel, Bcsel))
            .needs(Need::version(450, 0));
    "step" => generic(FLOATS, T, &[T, T], alu(Fstep)),
        generic(FLOATS, T, &[S, T], alu(Fstep)).on(Shapes::Vectors);
    "smoothstep" => generic(FLOATS, T, &[T, T, T], alu(Fsmoothstep)),
        generic(FLOATS, T, &[S, S, T], alu(Fsmoothstep)).on(Shapes::Vectors);
    "isnan" => generic(FLOATS, B, &[T], alu(Fisnan));
    "isinf" => generic(FLOATS, B, &[T], alu(Fisinf));
    "fma" => generic(FLOATS, T, &[T, T, T], alu(Ffma))
        .needs(Need::GPU_SHADER5.or(ext::ARB_gpu_shader_fp64));
    "frexp" => generic(FLOATS, T, &[T, EXPONENT], Operation::Pair(FrexpSig, FrexpExp))
        .writes_from(1).needs(V400.or(ext::ARB_gpu_shader_fp64)).in_es(High),
        generic(HALF, T, &[T, I], Operation::Pair(FrexpSig, FrexpExp)).writes_from(1);
    "ldexp" => generic(FLOATS, T, &[T, EXPONENT], alu(Ldexp))
        .needs(V400.or(ext::ARB_gpu_shader_fp64)).in_es(High);

    "floatBitsToInt" => generic(FLOAT, I, &[T], Operation::Bitcast).needs(BITS).in_es(High);
    "floatBitsToUint" => generic(FLOAT, U, &[T], Operation::Bitcast).needs(BITS).in_es(High);
    "intBitsToFloat" => generic(FLOAT, T, &[I], Operation::Bitcast).needs(BITS).in_es(High);
    "uintBitsToFloat" => generic(FLOAT, T, &[U], Operation::Bitcast).needs(BITS).in_es(High);
    "doubleBitsToInt64" => generic(DOUBLE, I, &[T], Operation::Bitcast).needs(Need::INT64);
    "doubleBitsToUint64" => generic(DOUBLE, U, &[T], Operation::Bitcast).needs(Need::INT64);
    "int64BitsToDouble" => generic(DOUBLE, T, &[I], Operation::Bitcast).needs(Need::INT64);
    "uint64BitsToDouble" => generic(DOUBLE, T, &[U], Operation::Bitcast).needs(Need::INT64);
    "halfBitsToInt16" | "float16BitsToInt16" => generic(HALF, I, &[T], Operation::Bitcast);
    "halfBitsToUint16" | "float16BitsToUint16" => generic(HALF, U, &[T], Operation::Bitcast);
    "int16BitsToHalf" | "int16BitsToFloat16" => generic(HALF, T, &[I], Operation::Bitcast);
    "uint16BitsToHalf" | "uint16BitsToFloat16" => generic(HALF, T, &[U], Operation::Bitcast);

    "packUnorm2x16" => pack(VEC2, PackUnorm2x16).needs(V400);
    "packSnorm2x16" => pack(VEC2, PackSnorm2x16).needs(Need::version(420, 0));
    "packHalf2x16" => pack(VEC2, PackHalf2x16).needs(Need::version(420, 0));
    "packUnorm4x8" => pack(VEC4, PackUnorm4x8).needs(V400);
    "packSnorm4x8" => pack(VEC4, PackSnorm4x8).needs(V400);
    "unpackUnorm2x16" => unpack(2, UnpackUnorm2x16).needs(V400).in_es(High);
    "unpackSnorm2x16" => unpack(2, UnpackSnorm2x16).needs(Need::version(420, 0)).in_es(High);
    "unpackHalf2x16" => unpack(2, UnpackHalf2x16).needs(Need::version(420, 0)).in_es(Medium);
    "unpackUnorm4x8" => unpack(4, UnpackUnorm4x8).needs(V400).in_es(Medium);
    "unpackSnorm4x8" => unpack(4, UnpackSnorm4x8).needs(V400).in_es(Medium);
    "packDouble2x32" => fixed(A_DOUBLE, &[U32X2], alu(PackDouble2x32)).needs(Need::DOUBLE);
    "unpackDouble2x32" => fixed(U32X2, &[A_DOUBLE], alu(UnpackDouble2x32)).needs(Need::DOUBLE);
    "packFloat2x16" => cast(A_UINT, &[F16X2], Need::FLOAT16);
    "unpackFloat2x16" => cast(F16X2, &[A_UINT], Need::FLOAT16);
    "packInt2x16" => cast(AN_INT, &[I16X2], Need::INT16);
    "packUint2x16" => cast(A_UINT, &[U16X2], Need::INT16);
    "packInt4x16" => cast(AN_I64, &[I16X4], Need::INT16);
    "packUint4x16" => cast(A_U64, &[U16X4], Need::INT16);
    "unpackInt2x16" => cast(I16X2, &[AN_INT], Need::INT16);
    "unpackUint2x16" => cast(U16X2, &[A_UINT], Need::INT16);
    "unpackInt4x16" => cast(I16X4, &[AN_I64], Need::INT16);
    "unpackUint4x16" => cast(U16X4, &[A_U64], Need::INT16);
    "packInt2x32" => cast(AN_I64, &[I32X2], Need::INT64);
    "packUint2x32" => cast(A_U64, &[U32X2], Need::INT64);
    "unpackInt2x32" => cast(I32X2, &[AN_I64], Need::INT64);
    "unpackUint2x32" => cast(U32X2, &[A_U64], Need::INT64);
    "pack16" => cast(AN_I16, &[I8X2], SIZED), cast(A_U16, &[U8X2], SIZED);
    "pack32" => cast(AN_INT, &[I8X4], SIZED), cast(A_UINT, &[U8X4], SIZED),
        cast(AN_INT, &[I16X2], SIZED), cast(A_UINT, &[U16X2], SIZED);
    "pack64" => cast(AN_I64, &[I16X4], SIZED), cast(A_U64, &[U16X4], SIZED),
        cast(AN_I64, &[I32X2], SIZED), cast(A_U64, &[U32X2], SIZED);
    "unpack8" => cast(I8X2, &[AN_I16], SIZED), cast(U8X2, &[A_U16], SIZED),
        cast(I8X4, &[AN_INT], SIZED), cast(U8X4, &[A_UINT], SIZED);
    "unpack16" => cast(I16X2, &[AN_INT], SIZED), cast(U16X2, &[A_UINT], SIZED),
        cast(I16X4, &[AN_I64], SIZED), cast(U16X4, &[A_U64], SIZED);
    "unpack32" => cast(I32X2, &[AN_I64], SIZED), cast(U32X2, &[A_U64], SIZED);

    "length" => generic(FLOATS, S, &[T], alu(Flength));
    "distance" => generic(FLOATS, S, &[T, T], alu(Fdistance));
    "dot" => generic(FLOATS, S, &[T, T], alu(Fdot)).on(Shapes::Vectors),
        generic(FLOATS, S, &[T, T], alu(Fmul)).on(Shapes::Only(1));
    "cross" => generic(FLOATS, T, &[T, T], alu(Fcross)).on(Shapes::Only(3));
    "normalize" => unary(Fnormalize);
    "faceforward" => generic(FLOATS, T, &[T, T, T], alu(Ffaceforward));
    "reflect" => generic(FLOATS, T, &[T, T], alu(Freflect));
    "refract" => generic(FLOATS, T, &[T, T, S], alu(Frefract));

    "matrixCompMult" => generic(FLOATS, T, &[T, T], alu(Fmul)).on(Shapes::Matrices);
    "outerProduct" => generic(FLOATS, T, &[Column, Row], alu(OuterProduct)).on(Shapes::Matrices);
    "transpose" => generic(FLOATS, Transposed, &[T], alu(Transpose)).on(Shapes::Matrices);
    "determinant" => generic(FLOATS, S, &[T], alu(Determinant)).on(Shapes::Squares)
        .needs(Need::version(150, 0));
    "inverse" => unary(Inverse).on(Shapes::Squares);

    "lessThan" => comparison(NUMBERS, by(Flt, Ilt, Ult));
    "greaterThanEqual" => comparison(NUMBERS, by(Fge, Ige, Uge));
    "greaterThan" => comparison(NUMBERS, reversed(Flt, Ilt, Ult));
    "lessThanEqual" => comparison(NUMBERS, reversed(Fge, Ige, Uge));
    "equal" => comparison(NUMBERS | BOOL, by(Feq, Ieq, Ieq));
    "notEqual" => comparison(NUMBERS | BOOL, by(Fneu, Ine, Ine));
    "any" => generic(BOOL, S, &[T], alu(Any)).on(Shapes::Vectors);
    "all" => generic(BOOL, S, &[T], alu(All)).on(Shapes::Vectors);
    "not" => generic(BOOL, T, &[T], alu(Inot)).on(Shapes::Vectors);

    "uaddCarry" => generic(UINT, T, &[T, T, T], Operation::Pair(Iadd, UaddCarry))
        .writes_from(2).needs(V400).in_es(High);
    "usubBorrow" => generic(UINT, T, &[T, T, T], Operation::Pair(Isub, UsubBorrow))
        .writes_from(2).needs(V400).in_es(High);
    "umulExtended" => generic(UINT, VOID, &[T, T, T, T], Operation::MultiplyExtended)
        .writes_from(2).needs(V400).in_es(High);
    "imulExtended" => generic(INT, VOID, &[T, T, T, T], Operation::MultiplyExtended)
        .writes_from(2).needs(V400).in_es(High);
    "bitfieldExtract" =>
        generic(INTEGERS, T, &[T, AN_INT, AN_INT], by(Mov, IbitfieldExtract, UbitfieldExtract))
            .needs(V400).precision_of(1);
    "bitfieldInsert" => generic(INTEGERS, T, &[T, T, AN_INT, AN_INT], alu(BitfieldInsert))
        .needs(V400).precision_of(2);
    "bitfieldReverse" => generic(INTEGERS, T, &[T], alu(BitfieldReverse)).needs(V400).in_es(High);
    "bitCount" => generic(INTEGERS, I, &[T], alu(BitCount)).needs(V400).in_es(Low);
    "findLSB" => generic(INTEGERS, I, &[T], alu(FindLsb)).needs(V400).in_es(Low);
    "findMSB" => generic(INTEGERS, I, &[T], by(Mov, IfindMsb, UfindMsb)).needs(V400).in_es(Low);

    "dotEXT" => dot(INTEGERS, &[T, T]), dot(SIGNED, &[T, U]), dot(SIGNED, &[U, T]);
    "dotAccSatEXT" => dot(INTEGERS, &[T, T, Sum]), dot(SIGNED, &[T, U, Sum]),
        dot(SIGNED, &[U, T, Sum]);
    "dotPacked4x8EXT" => packed_dot(A_UINT, &[A_UINT, A_UINT]), packed_dot(AN_INT, &[AN_INT, AN_INT]),
        packed_dot(AN_INT, &[AN_INT, A_UINT]), packed_dot(AN_INT, &[A_UINT, AN_INT]);
    "dotPacked4x8AccSatEXT" => packed_dot(A_UINT, &[A_UINT, A_UINT, A_UINT]),
        packed_dot(AN_INT, &[AN_INT, AN_INT, AN_INT]), packed_dot(AN_INT, &[AN_INT, A_UINT, AN_INT]),
        packed_dot(AN_INT, &[A_UINT, AN_INT, AN_INT]);
}
