//! What the parser accepts, and what the printer makes of it.

use std::fmt::Write;

use rnir_ir::{Limits, Modes, Module, Op, Type, Variable};

use crate::{SAMPLES, parsed};

#[test]
fn samples_print_as_they_are_stored() {
    for (name, text) in SAMPLES {
        let module = parsed(text);
        assert_eq!(module.validate(), Ok(()), "{name}");
        assert_eq!(module.to_string(), text, "{name}");
        assert_eq!(module.compacted().to_string(), text, "{name}, with other ids");
    }
}

#[test]
fn line_ends_tabs_comments_and_a_bom_change_nothing() {
    for (name, text) in SAMPLES {
        for variant in [
            text.replace('\n', "\r\n"),
            format!("\u{feff}{text}"),
            text.replace("    ", "\t").replace(" = ", "\t=\t"),
            text.replace('\n', " // a \"comment {\n\n"),
            text.replace(", ", ",\n").replace("escapes,\n", "escapes, "),
            text.replace("    ", "\u{a0}"),
            text.trim_end().into(),
        ] {
            assert_eq!(parsed(&variant).to_string(), text, "{name}");
        }
    }
}

#[test]
fn what_is_evident_may_be_left_out() {
    let short = "
        fn @f(f32x3 %v, f16 %h) -> f32 {
            %0 = fmul %v, %v.x
            %1 = fadd 1.0, %0
            %2 = deref_struct @s, 1
            store_deref %2, 0.5
            %3 = load_deref @s
            %4 = extract %3, 0
            %5 = call @g [1, 2], undef
            if %4 { return @pi }
            return %5
        }
        struct $S { bool on, f16 }
        var private $S @s = [true, 2.0]
        const f32 @pi = 3.14
        fn @g(u8x2, $S) -> f32";
    let whole = "\
struct $S {
    bool on
    f16
}

var private $S @s = [true, 2.0f16]

fn @f(f32x3 %v, f16 %h) -> f32 {
    f32x3 %0 = fmul %v, %v.xxx
    f32x3 %1 = fadd 1.0, %0
    %2 = deref_struct @s, 1
    store_deref %2, 0.5f16
    $S %3 = load_deref @s
    bool %4 = extract %3, 0
    f32 %5 = call @g [1u8, 2u8], $S undef
    if %4 {
        return 3.14
    }
    return %5
}

fn @g(u8x2, $S) -> f32
";
    assert_eq!(parsed(short).to_string(), whole);
}

#[test]
fn numbers_have_the_right_bits() {
    for (ty, number, bits) in [
        ("f32", "1.0", 0x3f80_0000),
        ("f32", "-0.0", 0x8000_0000),
        ("f32", "0", 0),
        ("f32", "1e-45", 1),
        ("f32", "2.5E+1", 0x41c8_0000),
        // Just above a tie, which a detour through 64 bits would round down.
        ("f32", "1.00000005960464477540", 0x3f80_0001),
        ("f16", "65504.0", 0x7bff),
        ("f64", "0.1", 0x3fb9_9999_9999_999a),
        ("f32", "0xffc00001", 0xffc0_0001),
        ("i8", "-128", 0x80),
        ("i32", "-1", 0xffff_ffff),
        ("u32", "0x1f32", 0x1f32),
        ("u64", "18446744073709551615", u64::MAX),
    ] {
        let module = parsed(&format!("var private {ty} @x = {number}"));
        let initializer = module.variable(module.globals()[0]).initializer.unwrap();
        assert_eq!(module.as_u64(initializer), Some(bits), "{ty} {number}");
    }
}

#[test]
fn all_bits_survive_in_every_type() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut module = Module::new();
    let small = |base, bits| Type::scalar(base, bits);
    let types = [Type::F16, Type::F32, Type::F64, Type::I32, Type::U32, Type::U64];
    for ty in types.into_iter().chain([8, 16, 64].map(|bits| small(rnir_ir::BaseType::Int, bits))) {
        for _ in 0..500 {
            let mut variable = Variable::new(ty, Modes::PRIVATE);
            let bits = random.u64(..).rotate_left(random.u32(..64)) >> random.u32(..8).pow(2);
            variable.initializer = Some(module.const_splat(ty, bits));
            module.add_variable(variable);
        }
    }
    let bits = |module: &Module| -> Vec<_> {
        let initializers = module.globals().iter().map(|&var| module.variable(var).initializer);
        initializers.map(|value| module.as_u64(value.unwrap())).collect()
    };
    assert_eq!(bits(&parsed(&module.to_string())), bits(&module));
}

#[test]
fn any_name_survives_on_one_line() {
    let names =
        ["", "0", "7up", "a#1", "a", "a", "\"", "\\", "\\n", "x\ny\r", "//", "}", "π\u{2028}"];
    let mut module = Module::new();
    for name in names.map(Some).into_iter().chain([None]) {
        let mut variable = Variable::new(Type::F32, Modes::PRIVATE);
        variable.name = name.map(|name| module.intern_name(name));
        module.add_variable(variable);
    }
    let text = module.to_string();
    assert_eq!(text.lines().count(), names.len() + 1);
    let module = parsed(&text);
    let found = module.globals().iter().map(|&var| module.variable(var).name);
    let found: Vec<_> = found.map(|name| name.map(|name| module.text(name))).collect();
    assert_eq!(found, [&names.map(Some)[..], &[None]].concat());
}

#[test]
fn lists_keep_their_order_whatever_is_named_first() {
    let module = parsed(
        "entry Vertex @z interface @c, @a
         fn @y() { call @x }
         fn @x() {}
         fn @z() {}
         var input f32 @a
         var ssbo f32 @b (CounterBuffer(var @c))
         var ssbo f32 @c",
    );
    let text = |name: Option<_>| module.text(name.unwrap());
    let names = |vars: &[_]| vars.iter().map(|&var| text(module.variable(var).name)).collect();
    let functions: String = module.functions().map(|id| text(module.function(id).name)).collect();
    let lists: [String; 3] =
        [names(module.globals()), names(&module.entry_points[0].interface), functions];
    assert_eq!(lists, ["abc", "ca", "yxz"]);
}

#[test]
fn jumps_go_to_the_innermost_construct() {
    let module = parsed("fn @f() {\nloop {\nloop { break }\nbreak }\n}");
    let code = module.code(module.functions().next().unwrap()).unwrap();
    let loops = code.walk(code.root()).filter(|&inst| matches!(code.op(inst), Op::Loop(_)));
    let breaks: Vec<_> = loops.map(|inst| code.jumps(code.exit(inst)).len()).collect();
    assert_eq!(breaks, [1, 1]);
}

#[test]
fn an_empty_module_has_text() {
    assert_eq!(parsed(&Module::new().to_string()).to_string(), "nir 1\n");
}

#[test]
fn shared_parts_and_deep_nesting_keep_the_text_small() {
    let mut text = String::from("struct $0 { u32 }\nconst $0 @0 = [7]\n");
    for level in 1..=18 {
        let below = level - 1;
        writeln!(text, "struct ${level} {{ ${below}, ${below} }}").unwrap();
        writeln!(text, "const ${level} @{level} = [@{below}, @{below}]").unwrap();
    }
    text += "var private $18 @tree = @18";
    assert!(parsed(&text).to_string().len() < 2000);

    let depth = Limits::default().nesting as usize;
    let text = format!("fn @f() {{ {} {} }}", "if true {\n".repeat(depth), "}\n".repeat(depth));
    let printed = parsed(&text).to_string();
    assert!(printed.len() < 300 * depth);
    assert_eq!(parsed(&printed).to_string(), printed);
}

#[test]
fn the_deepest_type_survives() {
    let mut module = Module::new();
    let depth = module.limits.type_depth - 1;
    let ty = (0..depth).fold(Type::F32, |element, _| module.array_of(element, 1));
    module.add_variable(Variable::new(ty, Modes::PRIVATE));
    let again = parsed(&module.to_string());
    assert_eq!(again.type_depth(again.variable(again.globals()[0]).ty()), depth);
}

/// Whatever the parser makes of a damaged sample is valid, and prints as text that reads the same.
#[test]
fn damaged_text_is_refused_or_valid() {
    let mut random = fastrand::Rng::with_seed(2);
    let (mut accepted, mut refused) = (0, 0);
    for (_, text) in SAMPLES.into_iter().flat_map(|sample| [sample; 100]) {
        let mut pieces: Vec<&str> = text.split_inclusive(|c: char| !c.is_alphanumeric()).collect();
        let (at, other) = (random.usize(..pieces.len()), pieces[random.usize(..pieces.len())]);
        match random.u32(..5) {
            0 => pieces[at] = "",
            1 => pieces.truncate(at),
            2 => pieces.insert(at, other),
            3 => pieces[at] = "4294967295 ",
            _ => pieces[at] = other,
        }
        let damaged = pieces.concat();
        let Ok(module) = rnir_format::parse(&damaged, &Limits::default()) else {
            refused += 1;
            continue;
        };
        accepted += 1;
        assert_eq!(module.validate(), Ok(()), "{damaged}");
        let printed = module.to_string();
        assert_eq!(parsed(&printed).to_string(), printed);
    }
    assert!(accepted > 20 && refused > 200, "{accepted} accepted and {refused} refused");
}

#[test]
fn the_examples_in_the_manual_parse() {
    let pages =
        [include_str!("../../../../docs/text-format.md"), include_str!("../../../../docs/ir.md")];
    let examples = pages.iter().flat_map(|page| page.split("```nir").skip(1));
    let modules: Vec<_> = examples.map(|rest| parsed(rest.split("```").next().unwrap())).collect();
    assert_eq!(modules.len(), 3);
}
