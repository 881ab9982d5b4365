//! The ALU opcodes. Everything that rnir knows about one is in its entry here.

/// Hands the whole table to the macro `$callback`, which should match
///
/// ```text
/// $($(#[$doc:meta])* $number:literal $variant:ident $name:ident
///     ($($operand:ident: $class:ident),*) -> $result:ident, $shape:expr, [$($property:ident),*],
///     $spirv:expr, $how:ident $evaluator:tt;)*
/// ```
///
/// - The number is the entry's position, and the binary format stores it: add at the end.
/// - `vec` alone names no operands, because it takes any number.
/// - The classes are those of `AluClass`, and the shape is a `shape::Rule`.
/// - `each(..)` computes one component from operands of the types in `eval::scalar`, and may ask
///   for the result's bit size as `|bits|`. `whole(..)` names a function of entire operands.
macro_rules! for_each_alu_op {
    ($callback:ident) => { $callback! {
        // Moves.

        /// A copy, which applies its operand's swizzle.
        0 Mov mov(a: Any) -> Any, Same, [], Nothing, each(a.u);
        /// A vector of the scalar operands.
        1 Vec vec() -> Any, Gather, [], Core(80), whole(moves::gather);
        /// `a` where `condition` holds, else `b`.
        2 Bcsel bcsel(condition: Bool, a: Any, b: Any) -> Any, Select, [], Core(169), each(if condition.u != 0 { a.u } else { b.u });
        /// The component at a dynamic index, which must be in range.
        3 VectorExtract vector_extract(vector: Any, index: Int) -> Any, Extract, [Partial], Core(77), whole(moves::extract);
        /// The vector with a new component at a dynamic index, which must be in range.
        4 VectorInsert vector_insert(vector: Any, component: Any, index: Int) -> Any, Insert, [Partial], Core(78), whole(moves::insert);
        /// The same bits in another shape, with the lowest in the first component.
        5 Bitcast bitcast(a: Any) -> Any, Reshape, [], Core(124), whole(moves::bitcast);

        // Float arithmetic and comparisons.

        /// `a + b`.
        6 Fadd fadd(a: Float, b: Float) -> Float, Same, [Commutative, Associative, CorrectlyRounded], Core(129), each(a + b);
        /// `a - b`.
        7 Fsub fsub(a: Float, b: Float) -> Float, Same, [CorrectlyRounded], Core(131), each(a - b);
        /// `a * b`.
        8 Fmul fmul(a: Float, b: Float) -> Float, Same, [Commutative, Associative, CorrectlyRounded], Core(133), each(a * b);
        /// `a / b`.
        9 Fdiv fdiv(a: Float, b: Float) -> Float, Same, [], Core(136), each(a / b);
        /// `a - b * trunc(a / b)`: the remainder with the sign of `a`.
        10 Frem frem(a: Float, b: Float) -> Float, Same, [], Core(140), each((a - b * (a / b).map(libm::trunc)).unless(b == 0.0));
        /// `a - b * floor(a / b)`: the remainder with the sign of `b`.
        11 Fmod fmod(a: Float, b: Float) -> Float, Same, [], Core(141), each((a - b * (a / b).map(libm::floor)).unless(b == 0.0));
        /// `-a`.
        12 Fneg fneg(a: Float) -> Float, Same, [CorrectlyRounded], Core(127), each(-a);
        /// `a * b + c`, which a driver may round once or twice.
        13 Ffma ffma(a: Float, b: Float, c: Float) -> Float, Same, [Commutative], Glsl(50), each(a.mul_add(b, c));
        /// `a < b`, and false for NaN.
        14 Flt flt(a: Float, b: Float) -> Bool, Compare, [], Core(184), each(a < b);
        /// `a >= b`, and false for NaN.
        15 Fge fge(a: Float, b: Float) -> Bool, Compare, [], Core(190), each(a >= b);
        /// `a == b`, and false for NaN.
        16 Feq feq(a: Float, b: Float) -> Bool, Compare, [Commutative], Core(180), each(a == b);
        /// `a != b`, and false for NaN.
        17 Fneo fneo(a: Float, b: Float) -> Bool, Compare, [Commutative], Core(182), each(a != b && !a.unordered(b));
        /// `a < b`, and true for NaN.
        18 Fltu fltu(a: Float, b: Float) -> Bool, Compare, [], Core(185), each(a < b || a.unordered(b));
        /// `a >= b`, and true for NaN.
        19 Fgeu fgeu(a: Float, b: Float) -> Bool, Compare, [], Core(191), each(a >= b || a.unordered(b));
        /// `a == b`, and true for NaN.
        20 Fequ fequ(a: Float, b: Float) -> Bool, Compare, [Commutative], Core(181), each(a == b || a.unordered(b));
        /// `a != b`, and true for NaN.
        21 Fneu fneu(a: Float, b: Float) -> Bool, Compare, [Commutative], Core(183), each(a != b);
        /// Whether `a` is NaN.
        22 Fisnan fisnan(a: Float) -> Bool, Compare, [], Core(156), each(a.is_nan());
        /// Whether `a` is infinite.
        23 Fisinf fisinf(a: Float) -> Bool, Compare, [], Core(157), each(a.value().is_infinite());

        // Integer arithmetic, which wraps.

        /// `a + b`.
        24 Iadd iadd(a: Int, b: Int) -> Int, Same, [Commutative, Associative], Core(128), each(a.u.wrapping_add(b.u));
        /// `a - b`.
        25 Isub isub(a: Int, b: Int) -> Int, Same, [], Core(130), each(a.u.wrapping_sub(b.u));
        /// The low half of `a * b`.
        26 Imul imul(a: Int, b: Int) -> Int, Same, [Commutative, Associative], Core(132), each(a.u.wrapping_mul(b.u));
        /// `-a`.
        27 Ineg ineg(a: Int) -> Int, Same, [Signed], Core(126), each(a.u.wrapping_neg());
        /// The magnitude of a signed integer.
        28 Iabs iabs(a: Int) -> Int, Same, [Signed], Glsl(5), each(a.s.unsigned_abs());
        /// -1, 0 or 1, by the sign of `a`.
        29 Isign isign(a: Int) -> Int, Same, [Signed], Glsl(7), each(a.s.signum());
        /// Unsigned `a / b`. `b` must not be 0.
        30 Udiv udiv(a: Unsigned, b: Unsigned) -> Unsigned, Same, [Partial, Unsigned], Core(134), each(a.u.checked_div(b.u));
        /// Signed `a / b`, rounded toward zero. `b` must not be 0, nor the quotient overflow.
        31 Idiv idiv(a: Int, b: Int) -> Int, Same, [Partial, Signed], Core(135), each(a.divides_by(b).then(|| a.s / b.s));
        /// The remainder of `udiv`.
        32 Umod umod(a: Unsigned, b: Unsigned) -> Unsigned, Same, [Partial, Unsigned], Core(137), each(a.u.checked_rem(b.u));
        /// The remainder of `idiv`, with the sign of `a`.
        33 Irem irem(a: Int, b: Int) -> Int, Same, [Partial, Signed], Core(138), each(a.divides_by(b).then(|| a.s % b.s));
        /// The signed remainder with the sign of `b`, defined where `idiv` is.
        34 Imod imod(a: Int, b: Int) -> Int, Same, [Partial, Signed], Core(139), each(a.divides_by(b).then(|| a.floored_rem(b)));
        /// The signed minimum.
        35 Imin imin(a: Int, b: Int) -> Int, Same, [Commutative, Associative, Signed], Glsl(39), each(a.s.min(b.s));
        /// The signed maximum.
        36 Imax imax(a: Int, b: Int) -> Int, Same, [Commutative, Associative, Signed], Glsl(42), each(a.s.max(b.s));
        /// The unsigned minimum.
        37 Umin umin(a: Int, b: Int) -> Int, Same, [Commutative, Associative, Unsigned], Glsl(38), each(a.u.min(b.u));
        /// The unsigned maximum.
        38 Umax umax(a: Int, b: Int) -> Int, Same, [Commutative, Associative, Unsigned], Glsl(41), each(a.u.max(b.u));
        /// `imin(imax(a, low), high)`, undefined if `low > high`.
        39 Iclamp iclamp(a: Int, low: Int, high: Int) -> Int, Same, [Signed], Glsl(45), each(a.s.max(low.s).min(high.s).unless(low.s > high.s));
        /// `umin(umax(a, low), high)`, undefined if `low > high`.
        40 Uclamp uclamp(a: Int, low: Int, high: Int) -> Int, Same, [Unsigned], Glsl(44), each(a.u.max(low.u).min(high.u).unless(low.u > high.u));
        /// 1 if unsigned `a + b` overflows, else 0.
        41 UaddCarry uadd_carry(a: Unsigned, b: Unsigned) -> Unsigned, Same, [Commutative, Unsigned], CoreMember(149, 1), each(b.u > a.mask() - a.u);
        /// 1 if unsigned `a - b` underflows, else 0.
        42 UsubBorrow usub_borrow(a: Unsigned, b: Unsigned) -> Unsigned, Same, [Unsigned], CoreMember(150, 1), each(a.u < b.u);
        /// The high half of unsigned `a * b`.
        43 UmulHigh umul_high(a: Unsigned, b: Unsigned) -> Unsigned, Same, [Commutative, Unsigned], CoreMember(151, 1), each(((a.u as u128 * b.u as u128) >> a.bits) as u64);
        /// The high half of signed `a * b`.
        44 ImulHigh imul_high(a: Signed, b: Signed) -> Signed, Same, [Commutative, Signed], CoreMember(152, 1), each(((a.s as i128 * b.s as i128) >> a.bits) as i64);

        // Logic and integer comparisons.

        /// `a & b`, of integers or bools.
        45 Iand iand(a: Int, b: Int) -> Int, Same, [Commutative, Associative], Logical(199, 167), each(a.u & b.u);
        /// `a | b`, of integers or bools.
        46 Ior ior(a: Int, b: Int) -> Int, Same, [Commutative, Associative], Logical(197, 166), each(a.u | b.u);
        /// `a ^ b`, of integers or bools.
        47 Ixor ixor(a: Int, b: Int) -> Int, Same, [Commutative, Associative], Logical(198, 165), each(a.u ^ b.u);
        /// Every bit of an integer or bool, inverted.
        48 Inot inot(a: Int) -> Int, Same, [], Logical(200, 168), each(!a.u);
        /// `a == b`, of integers or bools.
        49 Ieq ieq(a: Int, b: Int) -> Bool, Compare, [Commutative], Logical(170, 164), each(a.u == b.u);
        /// `a != b`, of integers or bools.
        50 Ine ine(a: Int, b: Int) -> Bool, Compare, [Commutative], Logical(171, 165), each(a.u != b.u);
        /// Signed `a < b`.
        51 Ilt ilt(a: Int, b: Int) -> Bool, Compare, [Signed], Core(177), each(a.s < b.s);
        /// Signed `a >= b`.
        52 Ige ige(a: Int, b: Int) -> Bool, Compare, [Signed], Core(175), each(a.s >= b.s);
        /// Unsigned `a < b`.
        53 Ult ult(a: Int, b: Int) -> Bool, Compare, [Unsigned], Core(176), each(a.u < b.u);
        /// Unsigned `a >= b`.
        54 Uge uge(a: Int, b: Int) -> Bool, Compare, [Unsigned], Core(174), each(a.u >= b.u);
        /// Whether any component holds.
        55 Any any(a: Bool) -> Bool, Reduce(2), [], Core(154), whole(moves::any);
        /// Whether every component holds.
        56 All all(a: Bool) -> Bool, Reduce(2), [], Core(155), whole(moves::all);

        // Bits. Counts and offsets have any bit size.

        /// `a << count`, undefined from a count of the bit size on.
        57 Ishl ishl(a: Int, count: Int) -> Int, Shift, [], Core(196), each(a.shifted(count, |n| a.u << n));
        /// `a >> count` with copies of the sign, undefined from a count of the bit size on.
        58 Ishr ishr(a: Int, count: Int) -> Int, Shift, [Signed], Core(195), each(a.shifted(count, |n| (a.s >> n) as u64));
        /// `a >> count` with zeros, undefined from a count of the bit size on.
        59 Ushr ushr(a: Int, count: Int) -> Int, Shift, [Unsigned], Core(194), each(a.shifted(count, |n| a.u >> n));
        /// `base` with a field replaced by the low bits of `insert`, undefined if the field sticks out.
        60 BitfieldInsert bitfield_insert(base: Int, insert: Int, offset: Int, count: Int) -> Int, Field, [], Core(201), each(base.with_field(insert, offset, count));
        /// A field of `base`, sign-extended, and undefined if it sticks out.
        61 IbitfieldExtract ibitfield_extract(base: Int, offset: Int, count: Int) -> Int, Field, [Signed], Core(202), each(base.field(offset, count).map(|field| field.s));
        /// A field of `base`, zero-extended, and undefined if it sticks out.
        62 UbitfieldExtract ubitfield_extract(base: Int, offset: Int, count: Int) -> Int, Field, [Unsigned], Core(203), each(base.field(offset, count).map(|field| field.u));
        /// The bits in reverse order.
        63 BitfieldReverse bitfield_reverse(base: Int) -> Int, Same, [], Core(204), each(base.u.reverse_bits() >> (64 - base.bits));
        /// The number of set bits, in a result of any bit size.
        64 BitCount bit_count(a: Int) -> Int, Convert, [], Core(205), each(u64::from(a.u.count_ones()));
        /// The position of the lowest set bit, or -1.
        65 FindLsb find_lsb(a: Int) -> Int, Same, [], Glsl(73), each(highest_bit(a.u & a.u.wrapping_neg()));
        /// The position of the highest bit that differs from the sign, or -1.
        66 IfindMsb ifind_msb(a: Int) -> Int, Same, [Signed], Glsl(74), each(highest_bit((a.s ^ (a.s >> 63)) as u64));
        /// The position of the highest set bit, or -1.
        67 UfindMsb ufind_msb(a: Int) -> Int, Same, [Unsigned], Glsl(75), each(highest_bit(a.u));

        // Conversions, to the bit size of the result.

        /// A float of another size, rounded as the driver likes.
        68 F2f f2f(a: Float) -> Float, Resize, [], Core(115), each(|bits| Float::new(a.value(), bits));
        /// A float of another size, rounded to nearest even.
        69 F2fRtne f2f_rtne(a: Float) -> Float, Resize, [], Core(115), each(|bits| Float::new(a.value(), bits));
        /// A float of another size, rounded toward zero.
        70 F2fRtz f2f_rtz(a: Float) -> Float, Resize, [], Core(115), each(|bits| Float::toward_zero(a.value(), bits));
        /// A signed integer, rounded toward zero, which must fit.
        71 F2i f2i(a: Float) -> Signed, Convert, [Signed, Partial], Core(110), each(|bits| a.to_integer(-1 << (bits - 1), 1 << (bits - 1)));
        /// An unsigned integer, rounded toward zero, which must fit.
        72 F2u f2u(a: Float) -> Unsigned, Convert, [Unsigned, Partial], Core(109), each(|bits| a.to_integer(0, 1 << bits));
        /// The float nearest to a signed integer.
        73 I2f i2f(a: Int) -> Float, Convert, [Signed], Core(111), each(|bits| Float::from_integer(a.s.into(), bits));
        /// The float nearest to an unsigned integer.
        74 U2f u2f(a: Int) -> Float, Convert, [Unsigned], Core(112), each(|bits| Float::from_integer(a.u.into(), bits));
        /// An integer of another size, sign-extended or cut.
        75 I2i i2i(a: Int) -> Signed, Resize, [Signed], Core(114), each(a.s);
        /// An integer of another size, zero-extended or cut.
        76 U2u u2u(a: Int) -> Unsigned, Resize, [Unsigned], Core(113), each(a.u);
        /// `a` rounded to a 16-bit float and back, with subnormals flushed to zero.
        77 Fquantize2f16 fquantize2f16(a: Float) -> Float, Same, [], Core(116), each(a.quantized());

        // Functions of each component.

        /// The magnitude.
        78 Fabs fabs(a: Float) -> Float, Same, [CorrectlyRounded], Glsl(4), each(a.abs());
        /// -1, 0 or 1, by the sign of `a`.
        79 Fsign fsign(a: Float) -> Float, Same, [CorrectlyRounded], Glsl(6), each(a.map(|x| if x == 0.0 { x } else { x.signum() }).unless(a.is_nan()));
        /// `a` rounded down.
        80 Ffloor ffloor(a: Float) -> Float, Same, [CorrectlyRounded], Glsl(8), each(a.map(libm::floor));
        /// `a` rounded up.
        81 Fceil fceil(a: Float) -> Float, Same, [CorrectlyRounded], Glsl(9), each(a.map(libm::ceil));
        /// `a` rounded toward zero.
        82 Ftrunc ftrunc(a: Float) -> Float, Same, [CorrectlyRounded], Glsl(3), each(a.map(libm::trunc));
        /// The nearest whole number, with ties going as the driver likes.
        83 Fround fround(a: Float) -> Float, Same, [], Glsl(1), each(a.map(libm::rint));
        /// The nearest whole number, with ties going to the even one.
        84 FroundEven fround_even(a: Float) -> Float, Same, [CorrectlyRounded], Glsl(2), each(a.map(libm::rint));
        /// `a - floor(a)`.
        85 Ffract ffract(a: Float) -> Float, Same, [], Glsl(10), each(a - a.map(libm::floor));
        /// The square root, undefined below 0.
        86 Fsqrt fsqrt(a: Float) -> Float, Same, [], Glsl(31), each(a.sqrt().unless(a < 0.0));
        /// `1 / sqrt(a)`, defined above 0.
        87 Frsq frsq(a: Float) -> Float, Same, [], Glsl(32), each((a.like(1.0) / a.sqrt()).unless(a <= 0.0));
        /// e to the power `a`.
        88 Fexp fexp(a: Float) -> Float, Same, [], Glsl(27), each(a.map(libm::exp));
        /// 2 to the power `a`.
        89 Fexp2 fexp2(a: Float) -> Float, Same, [], Glsl(29), each(a.map(libm::exp2));
        /// The natural logarithm, defined above 0.
        90 Flog flog(a: Float) -> Float, Same, [], Glsl(28), each(a.map(libm::log).unless(a <= 0.0));
        /// The logarithm to base 2, defined above 0.
        91 Flog2 flog2(a: Float) -> Float, Same, [], Glsl(30), each(a.map(libm::log2).unless(a <= 0.0));
        /// `a` to the power `b`, undefined if `a < 0`, or if `a == 0` and `b <= 0`.
        92 Fpow fpow(a: Float, b: Float) -> Float, Same, [], Glsl(26), each(a.map(|x| libm::pow(x, b.value())).unless(a < 0.0 || a == 0.0 && b <= 0.0));
        /// Degrees as radians.
        93 Fradians fradians(a: Float) -> Float, Same, [], Glsl(11), each(a * a.like(PI / 180.0));
        /// Radians as degrees.
        94 Fdegrees fdegrees(a: Float) -> Float, Same, [], Glsl(12), each(a * a.like(180.0 / PI));
        /// The sine.
        95 Fsin fsin(a: Float) -> Float, Same, [], Glsl(13), each(a.map(libm::sin));
        /// The cosine.
        96 Fcos fcos(a: Float) -> Float, Same, [], Glsl(14), each(a.map(libm::cos));
        /// The tangent.
        97 Ftan ftan(a: Float) -> Float, Same, [], Glsl(15), each(a.map(libm::tan));
        /// The arc sine, defined from -1 to 1.
        98 Fasin fasin(a: Float) -> Float, Same, [], Glsl(16), each(a.map(libm::asin).unless(a.abs() > 1.0));
        /// The arc cosine, defined from -1 to 1.
        99 Facos facos(a: Float) -> Float, Same, [], Glsl(17), each(a.map(libm::acos).unless(a.abs() > 1.0));
        /// The arc tangent.
        100 Fatan fatan(a: Float) -> Float, Same, [], Glsl(18), each(a.map(libm::atan));
        /// The angle of the point (`x`, `y`), undefined at the origin.
        101 Fatan2 fatan2(y: Float, x: Float) -> Float, Same, [], Glsl(25), each(y.map(|y| libm::atan2(y, x.value())).unless(x == 0.0 && y == 0.0));
        /// The hyperbolic sine.
        102 Fsinh fsinh(a: Float) -> Float, Same, [], Glsl(19), each(a.map(libm::sinh));
        /// The hyperbolic cosine.
        103 Fcosh fcosh(a: Float) -> Float, Same, [], Glsl(20), each(a.map(libm::cosh));
        /// The hyperbolic tangent.
        104 Ftanh ftanh(a: Float) -> Float, Same, [], Glsl(21), each(a.map(libm::tanh));
        /// The inverse hyperbolic sine.
        105 Fasinh fasinh(a: Float) -> Float, Same, [], Glsl(22), each(a.map(libm::asinh));
        /// The inverse hyperbolic cosine, undefined below 1.
        106 Facosh facosh(a: Float) -> Float, Same, [], Glsl(23), each(a.map(libm::acosh).unless(a < 1.0));
        /// The inverse hyperbolic tangent, defined between -1 and 1.
        107 Fatanh fatanh(a: Float) -> Float, Same, [], Glsl(24), each(a.map(libm::atanh).unless(a.abs() >= 1.0));
        /// The minimum, undefined for NaN.
        108 Fmin fmin(a: Float, b: Float) -> Float, Same, [Commutative, Associative], Glsl(37), each(a.min(b).unless(a.unordered(b)));
        /// The maximum, undefined for NaN.
        109 Fmax fmax(a: Float, b: Float) -> Float, Same, [Commutative, Associative], Glsl(40), each(a.max(b).unless(a.unordered(b)));
        /// The minimum, or the operand that is not NaN.
        110 Nmin nmin(a: Float, b: Float) -> Float, Same, [Commutative, Associative], Glsl(79), each(a.min(b));
        /// The maximum, or the operand that is not NaN.
        111 Nmax nmax(a: Float, b: Float) -> Float, Same, [Commutative, Associative], Glsl(80), each(a.max(b));
        /// `fmin(fmax(a, low), high)`, undefined if `low > high`.
        112 Fclamp fclamp(a: Float, low: Float, high: Float) -> Float, Same, [], Glsl(43), each(a.max(low).min(high).unless(low > high || a.is_nan() || low.unordered(high)));
        /// `nmin(nmax(a, low), high)`, undefined if `low > high`.
        113 Nclamp nclamp(a: Float, low: Float, high: Float) -> Float, Same, [], Glsl(81), each(a.max(low).min(high).unless(low > high));
        /// `a * (1 - t) + b * t`: GLSL's `mix`.
        114 Flrp flrp(a: Float, b: Float, t: Float) -> Float, Same, [], Glsl(46), each(a * (t.like(1.0) - t) + b * t);
        /// 0 if `x < edge`, else 1.
        115 Fstep fstep(edge: Float, x: Float) -> Float, Same, [], Glsl(48), each(x.like(if x < edge { 0.0 } else { 1.0 }));
        /// A cubic rise from 0 at `low` to 1 at `high`, undefined if `low >= high`.
        116 Fsmoothstep fsmoothstep(low: Float, high: Float, x: Float) -> Float, Same, [], Glsl(49), each(x.smoothstep(low, high));
        /// `a` times 2 to the power `exponent`, undefined if that or the exponent is too large.
        117 Ldexp ldexp(a: Float, exponent: Int) -> Float, Shift, [], Glsl(53), each(a.ldexp(exponent.s));
        /// The significand of a finite `a`: zero, or from 0.5 up to 1 in magnitude.
        118 FrexpSig frexp_sig(a: Float) -> Float, Same, [], GlslMember(52, 0), each(a.map(|x| libm::frexp(x).0).unless(!a.value().is_finite()));
        /// The exponent that goes with `frexp_sig`.
        119 FrexpExp frexp_exp(a: Float) -> Signed, Convert, [], GlslMember(52, 1), each(i64::from(libm::frexp(a.value()).1).unless(!a.value().is_finite()));
        /// The fraction of `a`, with its sign.
        120 ModfFract modf_fract(a: Float) -> Float, Same, [], GlslMember(36, 0), each(a.map(|x| libm::modf(x).0));
        /// The whole part of `a`, with its sign.
        121 ModfWhole modf_whole(a: Float) -> Float, Same, [], GlslMember(36, 1), each(a.map(libm::trunc));

        // Packing. The first component has the lowest bits.

        /// Four floats from -1 to 1 as signed bytes.
        122 PackSnorm4x8 pack_snorm_4x8(a: Float) -> Int, Fixed(Type::VEC4, Type::U32), [Packing], Glsl(54), whole(packing::pack_snorm);
        /// Four floats from 0 to 1 as unsigned bytes.
        123 PackUnorm4x8 pack_unorm_4x8(a: Float) -> Int, Fixed(Type::VEC4, Type::U32), [Packing], Glsl(55), whole(packing::pack_unorm);
        /// Two floats from -1 to 1 as signed 16-bit integers.
        124 PackSnorm2x16 pack_snorm_2x16(a: Float) -> Int, Fixed(Type::VEC2, Type::U32), [Packing], Glsl(56), whole(packing::pack_snorm);
        /// Two floats from 0 to 1 as unsigned 16-bit integers.
        125 PackUnorm2x16 pack_unorm_2x16(a: Float) -> Int, Fixed(Type::VEC2, Type::U32), [Packing], Glsl(57), whole(packing::pack_unorm);
        /// Two floats as 16-bit floats.
        126 PackHalf2x16 pack_half_2x16(a: Float) -> Int, Fixed(Type::VEC2, Type::U32), [Packing], Glsl(58), whole(packing::pack_half);
        /// The 64-bit float that two words spell.
        127 PackDouble2x32 pack_double_2x32(a: Int) -> Float, Fixed(Type::U32.with_components(2), Type::F64), [Packing], Glsl(59), whole(moves::bitcast);
        /// The inverse of `pack_snorm_4x8`.
        128 UnpackSnorm4x8 unpack_snorm_4x8(a: Int) -> Float, Fixed(Type::U32, Type::VEC4), [Packing], Glsl(63), whole(packing::unpack_snorm);
        /// The inverse of `pack_unorm_4x8`.
        129 UnpackUnorm4x8 unpack_unorm_4x8(a: Int) -> Float, Fixed(Type::U32, Type::VEC4), [Packing], Glsl(64), whole(packing::unpack_unorm);
        /// The inverse of `pack_snorm_2x16`.
        130 UnpackSnorm2x16 unpack_snorm_2x16(a: Int) -> Float, Fixed(Type::U32, Type::VEC2), [Packing], Glsl(60), whole(packing::unpack_snorm);
        /// The inverse of `pack_unorm_2x16`.
        131 UnpackUnorm2x16 unpack_unorm_2x16(a: Int) -> Float, Fixed(Type::U32, Type::VEC2), [Packing], Glsl(61), whole(packing::unpack_unorm);
        /// The inverse of `pack_half_2x16`.
        132 UnpackHalf2x16 unpack_half_2x16(a: Int) -> Float, Fixed(Type::U32, Type::VEC2), [Packing], Glsl(62), whole(packing::unpack_half);
        /// The inverse of `pack_double_2x32`.
        133 UnpackDouble2x32 unpack_double_2x32(a: Float) -> Int, Fixed(Type::F64, Type::U32.with_components(2)), [Packing], Glsl(65), whole(moves::bitcast);

        // Vectors and matrices. Sums run from the first component to the last.

        /// The dot product.
        134 Fdot fdot(a: Float, b: Float) -> Float, Reduce(2), [Commutative], Core(148), whole(linear::dot);
        /// `sqrt(dot(a, a))`.
        135 Flength flength(a: Float) -> Float, Reduce(1), [], Glsl(66), whole(linear::length);
        /// `length(a - b)`.
        136 Fdistance fdistance(a: Float, b: Float) -> Float, Reduce(1), [Commutative], Glsl(67), whole(linear::distance);
        /// The cross product.
        137 Fcross fcross(a: Float, b: Float) -> Float, Cross, [], Glsl(68), whole(linear::cross);
        /// `a / length(a)`.
        138 Fnormalize fnormalize(a: Float) -> Float, Whole, [], Glsl(69), whole(linear::normalize);
        /// `normal` if `dot(reference, incident) < 0`, else `-normal`.
        139 Ffaceforward ffaceforward(normal: Float, incident: Float, reference: Float) -> Float, Whole, [], Glsl(70), whole(linear::face_forward);
        /// `incident - 2 * dot(normal, incident) * normal`.
        140 Freflect freflect(incident: Float, normal: Float) -> Float, Whole, [], Glsl(71), whole(linear::reflect);
        /// The refracted direction for the scalar ratio `eta`, or zero at total reflection.
        141 Frefract frefract(incident: Float, normal: Float, eta: Float) -> Float, Refract, [], Glsl(72), whole(linear::refract);
        /// The determinant of a square matrix.
        142 Determinant determinant(matrix: Float) -> Float, Determinant, [], Glsl(33), whole(linear::determinant);
        /// The inverse of a square matrix, undefined if it has none.
        143 Inverse inverse(matrix: Float) -> Float, Square, [], Glsl(34), whole(linear::inverse);
        /// A matrix times a scalar.
        144 MatTimesScalar mat_times_scalar(matrix: Float, scalar: Float) -> Float, Scale, [], Core(143), whole(linear::scale);
        /// A matrix times a column vector.
        145 MatTimesVec mat_times_vec(matrix: Float, vector: Float) -> Float, MatrixVector, [], Core(145), whole(linear::product);
        /// A row vector times a matrix.
        146 VecTimesMat vec_times_mat(vector: Float, matrix: Float) -> Float, VectorMatrix, [], Core(144), whole(linear::row_product);
        /// The matrix product.
        147 MatTimesMat mat_times_mat(left: Float, right: Float) -> Float, MatrixMatrix, [], Core(146), whole(linear::product);
        /// A column vector times a row vector.
        148 OuterProduct outer_product(column: Float, row: Float) -> Float, Outer, [], Core(147), whole(linear::outer_product);
        /// The matrix with rows and columns swapped.
        149 Transpose transpose(matrix: Float) -> Float, Transpose, [CorrectlyRounded], Core(84), whole(linear::transpose);

        // What lowering makes for machines that have it. SPIR-V gets the formula.
        /// `1 / a`.
        150 Frcp frcp(a: Float) -> Float, Same, [], Nothing, each(a.like(1.0) / a);
        /// `nclamp(a, 0, 1)`, and so 0 for NaN.
        151 Fsat fsat(a: Float) -> Float, Same, [], Nothing, each(a.max(a.like(0.0)).min(a.like(1.0)));
    }};
}

pub(crate) use for_each_alu_op;
