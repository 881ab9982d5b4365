//! The types of numbers, and vectors from swizzles.

use std::fmt::Write;

use rnir::{AluClass, AluOp};

use super::{Assembly, parse, refusal, shader, written};

#[test]
fn a_vector_takes_its_shortest_form() {
    let cases: [(&str, [usize; 4]); 8] = [
        ("%a.w, %a.z, %a.y, %a.x", [1, 0, 0, 0]),
        ("%a.x, %b.y, %a.z, %b.x", [1, 0, 0, 0]),
        ("%a.x, %a.y, %a.z, 1.0", [0, 1, 0, 0]),
        ("%a.x, %s, %a.z, %a.y", [1, 1, 0, 0]),
        ("%s, %s, 0.5, %s", [0, 0, 1, 0]),
        ("%pair.x, %pair.y, %s, 1.0", [0, 0, 1, 0]),
        ("%a.y, %pair.x, %pair.y, %s", [0, 0, 1, 1]),
        ("%a.x, f32 undef, %a.z, %a.w", [0, 0, 0, 0]),
    ];
    for (lanes, [shuffles, inserts, constructs, extracts]) in cases {
        let body = format!(
            "%s = fdot %a, %b
             %h = pack_half_2x16 [1.0, 2.0]
             %pair = unpack_half_2x16 %h
             f32x4 %v = vec {lanes}
             store_deref @color, %v"
        );
        written(&shader("", &body)).has(&[
            ("OpVectorShuffle", shuffles),
            ("OpCompositeInsert", inserts),
            ("OpCompositeConstruct", constructs),
            ("OpCompositeExtract", extracts),
        ]);
    }
}

#[test]
fn every_mix_of_lanes_gives_the_same_vector() {
    const LANES: [&str; 7] = ["%a.", "%b.", "%u.", "%pair.", "%s", "2.5", "0.0"];
    let mut body = String::from("%s = fdot %a, %b\n%pair = fneg %b.zw\nu32x4 %sum0 = mov %u\n");
    let mixes = (0..LANES.len().pow(4)).step_by(5);
    for (number, mix) in mixes.clone().enumerate() {
        let lanes = [0, 1, 2, 3].map(|position| {
            let source = LANES[mix / LANES.len().pow(position) % LANES.len()];
            let lane = (position as usize + number % 3 * (number / 3 + position as usize)) % 4;
            match source {
                "%pair." => format!("{source}{}", ["x", "y"][lane % 2]),
                _ if source.ends_with('.') => format!("{source}{}", ["x", "y", "z", "w"][lane]),
                _ => source.to_owned(),
            }
        });
        _ = writeln!(body, "f32x4 %v{number} = vec {}", lanes.join(", "));
        _ = writeln!(body, "%scaled{number} = imul %sum{number}, 31");
        _ = writeln!(body, "%sum{} = iadd %scaled{number}, %v{number}", number + 1);
    }
    _ = writeln!(body, "store_deref @sums, %sum{}", mixes.count());
    written(&shader("var output u32x4 @sums (location=3)", &body));
}

#[test]
fn a_product_with_one_scalar_needs_no_splat() {
    let body = "%x = fmul %b.yyyy, %a\n%y = fmul %x, 2.0\nstore_deref @color, %y";
    written(&shader("", body)).has(&[
        ("OpVectorTimesScalar", 2),
        ("OpVectorShuffle", 0),
        ("OpConstantComposite", 0),
    ]);
}

#[test]
fn glue_is_shared_where_it_dominates_and_only_there() {
    let body = "
        %c = flt %a.x, 0.0
        if %c {
            %p = fadd %a.x, %b.y
            yield %p
        } else {
            %q = fsub %a.x, %b.z
            yield %q
        }
        f32 %r = phi
        %s = fmul %r, %a.x
        %v = fadd %a.wzyx, %s
        %w = fmul %a.wzyx, %v
        store_deref @color, %w";
    written(&shader("", body)).has(&[("OpCompositeExtract", 3), ("OpVectorShuffle", 1)]);
}

#[test]
fn a_value_keeps_its_type_and_a_signed_operation_gets_signed_ones() {
    let body = "
        u32 %sum = iadd %u.x, %i.x
        u32 %halved = ishr %sum, 1
        store_deref @int, %halved
        i32 %mask = iand %i.w, 255
        %quotient = udiv %mask, 7
        u32 %negated = ineg %quotient
        store_deref @uint, %negated";
    let assembly = written(&shader("", body));
    for start in
        ["OpIAdd %uint", "OpShiftRightArithmetic %int", "OpBitwiseAnd %int", "OpISub %uint"]
    {
        assert!(assembly.0.contains(start), "no {start} in:\n{}", assembly.0);
    }
    assembly.has(&[("OpBitcast", 2)]);
}

#[test]
fn one_constant_serves_as_an_index_and_as_a_signed_value() {
    let text = "
        var output array<i32, 2> @out (location=0)
        entry Vertex @main
        fn @main() {
            %second = deref_array @out, 1
            store_deref %second, 1
            %first = deref_array @out, 0
            store_deref %first, 2
        }";
    written(text).has(&[("OpTypeInt", 1), ("OpConstant", 3)]);
}

#[test]
fn a_sum_and_its_carry_are_one_instruction() {
    let body = "
        %sum = iadd %u.x, %u.y
        %carry = uadd_carry %u.x, %u.y
        %both = ixor %sum, %carry
        store_deref @uint, %both";
    written(&shader("", body)).has(&[("OpIAddCarry", 1), ("OpIAdd", 0)]);
}

/// The operands come in the type that each opcode wants least.
#[test]
fn every_opcode_takes_operands_of_any_type() {
    let (mut body, mut count) = (String::from("%c = flt %a, %b\n"), 0);
    for &op in AluOp::ALL.iter().filter(|op| op.is_per_component() && !op.is_conversion()) {
        let sources = (0..op.arity().unwrap()).map(|position| {
            let source = match op.operand_class(position) {
                AluClass::Bool => "%c",
                AluClass::Float | AluClass::Unsigned => "%i",
                _ => ["%a", "%u"][position % 2],
            };
            format!("{source}.{}", if op.operand_is_per_component(position) { "wzx" } else { "y" })
        });
        _ = writeln!(body, "%r{count} = {op} {}", sources.collect::<Vec<_>>().join(", "));
        if op.result_class() != AluClass::Bool {
            _ = writeln!(body, "%m{count} = mov %r{count}.y\nstore_deref @int, %m{count}");
        }
        count += 1;
    }
    assert!(count > 90);
    Assembly::of(&parse(&shader("", &body)));
}

#[test]
fn before_version_1_4_selects_go_part_by_part() {
    let body = "
        %c = flt %a.x, %b.x
        %v = bcsel %c.xxxx, %a, %b
        $Pair %first = construct %v, 1
        $Pair %either = select %c, %first, $Pair null
        %part = extract %either, 0
        store_deref @color, %part";
    for (version, selects) in [("1.3", 3), ("1.4", 2)] {
        let declarations = format!("spirv {version}\nstruct $Pair {{\nf32x4\nu32\n}}");
        written(&shader(&declarations, body)).has(&[("OpSelect", selects)]);
    }
}

#[test]
fn a_change_deep_in_a_value_is_one_insert() {
    let body = "
        array<f32x4, 2> %rows = construct %a, %b
        $Table %table = construct %rows
        %inner = extract %table, 0
        %row = extract %inner, 1
        f32x4 %new_row = vec %row.x, 7.0, %row.z, %row.w
        %new_inner = insert %inner, %new_row, 1
        %new_table = insert %table, %new_inner, 0
        %again = extract %new_table, 0
        %changed = extract %again, 1
        store_deref @color, %changed";
    written(&shader("struct $Table {\narray<f32x4, 2>\n}", body))
        .has(&[("OpCompositeInsert", 1), ("OpCompositeExtract", 1)]);
}

#[test]
fn storage_only_numbers_are_moved_as_wide_ones() {
    let declarations = "
        capability Shader
        capability StorageBuffer16BitAccess
        struct $Halves (block) {
            f16x4 floats (offset=0)
            i16 signed (offset=8)
            u16 unsigned (offset=10)
        }
        var ssbo $Halves @halves (set=0, binding=0)";
    let text = shader(
        declarations,
        "%floats = deref_struct @halves, 0
         %signed = deref_struct @halves, 1
         %unsigned = deref_struct @halves, 2
         %old = load_deref %floats
         f16x4 %mixed = vec %old.y, 0.5f16, %old.x, %old.x
         %c = flt %a.x, 0.0
         %new = bcsel %c.xxxx, %mixed, [1.0f16, 2.0f16, 3.0f16, 4.0f16]
         store_deref %floats, %new
         %s = load_deref %signed
         store_deref %unsigned, %s
         store_deref %signed, -2i16
         f32 %wide = i2f %s
         %splat = mov %wide.xxxx
         store_deref @color, %splat",
    );

    written(&text).has(&[("Float16", 0), ("Int16", 0)]);
}

#[test]
fn a_vector_too_wide_for_shaders_is_refused() {
    let body = "f32x8 %v = fadd %a.xyzwxyzw, %b.xyzwxyzw\n%w = mov %v.xyzw\nstore_deref @color, %w";
    assert!(refusal(&shader("", body)).contains("8 components"));
}
