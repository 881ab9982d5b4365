//! The binary form.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

use rnir_format::{decode, decode_function, encode, encode_function, round_trip};
use rnir_ir::{
    Access, AluClass, AluOp, AtomicOp, Effects, Flags, Intrinsic, Limits, Member, Modes, Module,
    Qualifiers, StructType, TexOp, TexSrc, Type, ValueKind, Variable,
};

use crate::{SAMPLES, parsed, sample};

fn in_crate(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

#[track_caller]
fn decoded(bytes: &[u8]) -> Module {
    decode(bytes, &Limits::default()).unwrap_or_else(|error| panic!("{error}"))
}

#[track_caller]
fn refusal(bytes: &[u8], limits: &Limits) -> String {
    decode(bytes, limits).expect_err("the bytes were accepted").to_string()
}

/// A file with a right header and these contents.
fn sealed(contents: &[u8]) -> Vec<u8> {
    [b"NIRB\x01", &crc32fast::hash(contents).to_le_bytes()[..], contents].concat()
}

/// A file with one function that takes nothing, and these bytes as its body.
fn with_body(body: &[u8]) -> Vec<u8> {
    sealed(&[&[0, 1, 3, 0, 1, 0, 0, 0], body].concat())
}

#[test]
fn every_kind_of_instruction_and_field_survives() {
    for (name, text) in SAMPLES {
        assert_eq!(decoded(&encode(&parsed(text)).unwrap()).to_string(), text, "{name}");
    }
}

#[test]
fn the_example_in_the_specification_is_right() {
    let page = fs::read_to_string(in_crate("../../docs/binary-format.md")).unwrap();
    let mut blocks = page[page.find("## An example").unwrap()..].split("```").skip(1).step_by(2);
    let [text, dump] = [(); 2].map(|()| blocks.next().unwrap().strip_prefix("text").unwrap());
    let digits = dump.lines().flat_map(|line| line.split("  ").next().unwrap().split_whitespace());
    let bytes: Vec<_> = digits.map(|byte| u8::from_str_radix(byte, 16).unwrap()).collect();
    assert_eq!(format!("{:02x?}", encode(&parsed(text)).unwrap()), format!("{bytes:02x?}"));
}

/// `RNIR_BLESS=1` writes the tables. Numbers may only be added.
#[test]
fn the_specification_lists_every_number() {
    fn bits(names: impl Iterator<Item = (&'static str, u32)>) -> Vec<String> {
        let single = names.filter(|(_, bit)| bit.is_power_of_two());
        single.map(|(name, bit)| format!("{} `{}`", bit.ilog2(), name.to_lowercase())).collect()
    }
    macro_rules! bits {
        ($set:ty) => {
            bits(<$set>::all().iter_names().map(|(name, bit)| (name, bit.bits().into())))
        };
    }
    macro_rules! numbers {
        ($enum:ty) => {
            <$enum>::ALL.iter().map(|item| format!("{} `{}`", item.number(), item.name())).collect()
        };
    }
    let alu = AluOp::ALL.iter().map(|op| {
        let mark = match op.result_class() {
            AluClass::Bool => "b",
            AluClass::Float => "f",
            AluClass::Signed => "s",
            AluClass::Unsigned => "u",
            _ => "",
        };
        let arity = op.arity().map_or("any".into(), |arity| arity.to_string());
        format!("{} `{op}` ({arity}{mark})", op.number())
    });
    let mut tables = String::from("## Tables\n");
    for (title, items) in [
        ("ALU opcodes, with their number of sources and their mark", alu.collect::<Vec<_>>()),
        ("Texture operations", numbers!(TexOp)),
        ("Texture sources, by bit and in the order of the values", numbers!(TexSrc)),
        ("Atomic operations", numbers!(AtomicOp)),
        ("Modes, by bit", bits!(Modes)),
        ("Qualifiers, by bit", bits!(Qualifiers)),
        ("Flags, by bit", bits!(Flags)),
        ("Access flags, by bit", bits!(Access)),
        ("Effects, by bit", bits!(Effects)),
    ] {
        let lines: Vec<_> = items.chunks(4).map(|line| line.join(", ")).collect();
        write!(tables, "\n**{title}:**\n{}.\n", lines.join(",\n")).unwrap();
    }
    tables +=
        "\n| Number | Intrinsic | Sources | Indices | Predicted type |\n|---|---|---|---|---|\n";
    for intrinsic in Intrinsic::ALL {
        let predicted = match intrinsic.result() {
            ValueKind::Pointee => "pointee",
            ValueKind::First => "first",
            ValueKind::Bool => "bool",
            _ => "void",
        };
        let indices: Vec<_> = intrinsic.indices().iter().map(|index| index.name()).collect();
        let (sources, indices) = (intrinsic.source_names().join(", "), indices.join(", "));
        let (number, name) = (intrinsic.number(), intrinsic.name());
        writeln!(tables, "| {number} | `{name}` | {sources} | {indices} | {predicted} |").unwrap();
    }

    let path = in_crate("../../docs/binary-format.md");
    let page = fs::read_to_string(&path).unwrap();
    let (prose, stated) = page.split_at(page.find("## Tables").unwrap());
    match env::var_os("RNIR_BLESS") {
        Some(_) => fs::write(path, [prose, &tables].concat()).unwrap(),
        None => assert!(stated == tables, "the tables are out of date: run with RNIR_BLESS=1"),
    }
}

#[test]
fn bytes_do_not_depend_on_history() {
    for (name, text) in SAMPLES {
        let module = parsed(text);
        // Garbage in every table, and then everything under other ids.
        let mut other = Module::new();
        other.intern_name("unused");
        let unused = other.array_of(Type::F16, 7);
        other.const_null(unused);
        other.add_variable(Variable::new(unused, Modes::FUNCTION));
        rnir_ir::Importer::new(&module, &mut other).module();
        assert!(encode(&other).unwrap() == encode(&module).unwrap(), "{name}");
    }
}

#[test]
fn long_distances_and_high_numbers_survive() {
    let mut text = String::from("struct $Wide {\n");
    (0..40).for_each(|_| text += "f32\n");
    text += "}\nvar private $Wide @wide\n";
    (0..200).for_each(|n| writeln!(text, "var private array<f32, {}> @v{n}", n + 1).unwrap());
    text += "fn @f(f32 %x) {\n%whole = load_deref @wide\n";
    for n in 0..200 {
        writeln!(text, "%a{n} = deref_array @v{n}, {n}\n%s{n} = fmul %x, {n}.37").unwrap();
        writeln!(text, "store_deref %a{n}, %s{n}\n%m{n} = deref_struct @wide, {}", n % 40).unwrap();
        writeln!(text, "%e{n} = extract %whole, {}\n%t{n} = fadd %e{n}, {}.37", n % 40, n / 2)
            .unwrap();
    }
    let module = parsed(&(text + "}"));
    assert_eq!(decoded(&encode(&module).unwrap()).to_string(), module.to_string());
}

#[test]
fn a_long_chain_of_pointers_needs_no_recursion() {
    let mut module = Module::new();
    let mut ty = Type::U32;
    for _ in 0..20_000 {
        let pointer = module.pointer_to(ty, Modes::GLOBAL);
        ty = module.add_struct(StructType::new([Member::new(pointer)]));
    }
    module.add_variable(Variable::new(ty, Modes::PUSH_CONSTANT));
    let bytes = encode(&module).unwrap();
    assert!(encode(&decoded(&bytes).compacted()).unwrap() == bytes);
}

#[test]
fn a_function_is_stored_with_only_what_it_refers_to() {
    let module = parsed(
        "constant_data 01 02 03 04
        var private f32 @unused
        var private f32 @scale
        entry Fragment @main
        fn @main() {\n f32 %y = call @outer 1.0\n store_deref @unused, %y\n }
        fn @inner(f32 %x) -> f32 {\n %s = load_deref @scale\n %y = fmul %x, %s\n return %y\n }
        fn @outer(f32 %x) -> f32 {\n f32 %y = call @inner %x\n return %y\n }",
    );
    let bytes = encode_function(&module, module.functions().last().unwrap()).unwrap();
    let (alone, function) = decode_function(&bytes, &Limits::default()).unwrap();
    let name = |name: Option<_>| alone.text(name.unwrap());
    assert_eq!(name(alone.function(function).name), "outer");
    assert_eq!(alone.functions().count(), 2);
    let globals: Vec<_> =
        alone.globals().iter().map(|&var| name(alone.variable(var).name)).collect();
    assert_eq!((globals, alone.info.constant_data.len()), (vec!["scale"], 0));

    let whole = decode_function(&encode(&module).unwrap(), &Limits::default());
    assert!(whole.unwrap_err().to_string().contains("a whole shader"));
}

#[test]
fn a_round_trip_keeps_what_is_not_stored() {
    let mut module = parsed(sample("control"));
    (module.options.vertex_id_zero_based, module.limits.nesting) = (true, 9);
    round_trip(&mut module).unwrap();
    assert_eq!((module.options.vertex_id_zero_based, module.limits.nesting), (true, 9));
    assert_eq!(module.to_string(), sample("control"));
}

#[test]
fn the_header_is_checked() {
    let (good, limits) = (encode(&parsed(sample("control"))).unwrap(), Limits::default());
    let changed = |at: usize| [&good[..at], &[good[at] + 2], &good[at + 1..]].concat();
    assert!(refusal(&changed(0), &limits).contains("not a .nirb file"));
    assert!(refusal(&changed(4), &limits).contains("version 3"));
    assert!(refusal(&changed(9), &limits).contains("checksum"));
    assert!(refusal(&sealed(&[&good[9..], &[0]].concat()), &limits).contains("end of the file"));
    for length in 0..good.len() {
        refusal(&good[..length], &limits);
        refusal(&sealed(&good[9..length.max(9)]), &limits);
    }
}

#[test]
fn invalid_shaders_are_refused() {
    let limits = Limits::default();
    decoded(&with_body(&[8, 125, 1, 48, 236, 255]));
    for (body, words) in [
        (&[236][..], "ends too soon"),
        (&[255], "expected a terminator"),
        (&[236, 236, 255], "the end of the body"),
        (&[227, 255], "a jump to a construct around it"),
        (&[12, 0, 236, 255], "a visible value"),
        (&[12, 125 + 128, 1, 1, 236, 255], "a swizzle that suits"),
        (&[8, 125, 1, 48, 248, 14, 236, 255], "result of fmul"),
        (&[210, 125, 1, 236, 255], "must be an address"),
        (&[221, 125, 1, 224, 224, 236, 255], "must be bool"),
        // A value of the first arm, used in the second.
        (&[221, 126, 0, 1, 1, 12, 125, 1, 224, 12, 0, 224, 236, 255], "a visible value"),
        // A loop's phi that starts with another of its phis.
        (&[222, 220, 5, 125, 1, 220, 5, 0], "from outside"),
        (&[220, 5, 236, 255], "no jump comes here"),
        (&[221, 126, 0, 1, 1, 239, 239, 220, 27, 2, 13, 236, 255], "a runtime array is no value"),
        (&[222, 220, 1, 125, 1, 227, 227, 236, 255], "the value on entry"),
        (&[222, 227, 227, 220, 5, 236, 255], "a value for 1 phis"),
        (&[222, 233, 1, 125, 1, 233, 1, 48, 220, 1, 236, 255], "the value for phi 0"),
        (&[222, 225, 227, 236, 255], "only a loop's continue region repeats"),
        (&[222, 226, 226, 236, 255], "a continue comes from the loop's body"),
        (&[222, 226, 236, 236, 255], "left only by repeat or break"),
        (&[222, 226, 238, 236, 255], "left only by repeat or break"),
        (&[222, 226, 221, 126, 0, 1, 1, 227, 227, 225, 236, 255], "only one arm may break"),
        (&[222, 253, 1, 8, 227, 227, 236, 255], "the control mask takes"),
        // A switch's break out of a loop inside it.
        (&[223, 125, 1, 1, 1, 222, 229], "a jump to a construct around it"),
        (&[223, 125, 1, 2, 1, 1, 229, 229, 236, 255], "exactly one default"),
        (&[237, 125, 1, 255], "expected 0 arguments"),
        (&[241, 0, 0x82, 0x02, 0, 0, 255], "cannot stand here"),
        (&[202, 1, 126, 1, 14, 248, 17, 236, 255], "expected 2 parts"),
        // An OpExtInst that names the function that it is in.
        (&[217, 0, 25, 3, 2, 2, 13, 0, 0, 248, 13, 236, 255], "recursion"),
        (&[216, 0, 0, 236, 255], "recursion"),
        (&[202, 0xff, 0xff, 0xff, 0xff, 0x0f, 236, 255], "ends too soon"),
        // A struct that holds itself.
        (&[12, 126, 1, 28, 0, 1, 0, 36], "a type that is defined before"),
    ] {
        let message = refusal(&with_body(body), &limits);
        assert!(message.contains(words), "{body:?}: {message}");
    }
}

#[test]
fn invalid_globals_are_refused() {
    for (globals, words) in [
        (&[1, 5, 28, 0, 2, 0, 27, 2, 13, 0, 13][..], "only the last member"),
        (&[1, 5, 28, 0, 1, 0, 0], "cannot be void"),
        (&[1, 5, 28, 0, 1, 64, 13, 16, 1, 36, 0], "is missing"),
        (&[1, 5, 31, 13, 0, 0], "needs a mode"),
        // The first starts with the address of the second.
        (&[2, 0x85, 0x10, 31, 13, 32, 0, 5, 13, 97], "declared before it"),
    ] {
        let file = sealed(&[&[0, 1, 3, 0, 0], globals, &[0]].concat());
        let message = refusal(&file, &Limits::default());
        assert!(message.contains(words), "{globals:?}: {message}");
    }
}

#[test]
fn a_parameter_cannot_change_its_type_after_a_use() {
    // The parameter is an f32. In a loop it is stated as an f32x2 and read, and then as an f32.
    let body = [222, 219, 248, 14, 12, 0, 227, 227, 219, 248, 13, 236, 255];
    let file = sealed(&[&[0, 1, 3, 0, 1, 0, 0, 4, 1, 13, 0][..], &body].concat());
    assert!(refusal(&file, &Limits::default()).contains("no more parameters"));
}

#[test]
fn the_limits_on_types_hold_as_in_the_validator() {
    let mut module = parsed(sample("plain"));
    let bytes = encode(&module).unwrap();
    let mut accepted = 0;
    for (depth, size) in [(255, 0), (255, 1), (255, 2), (0, 9), (1, 9), (2, 9), (3, 9), (4, 9)] {
        (module.limits.type_depth, module.limits.type_size) = (depth, size);
        assert_eq!(decode(&bytes, &module.limits).is_ok(), module.validate().is_ok());
        accepted += u32::from(module.validate().is_ok());
    }
    assert_eq!(accepted, 3);
}

#[test]
fn limits_are_named() {
    let limits = Limits::default();
    assert!(refusal(&with_body(&[222; 5000]), &limits).contains("nesting"));
    let arrays = [&[12, 126, 1][..], &[27, 0].repeat(5000)].concat();
    assert!(refusal(&with_body(&arrays), &limits).contains("type depth"));

    let good = encode(&parsed(sample("alu"))).unwrap();
    let (mut few_bytes, mut few_instructions) = (limits, limits);
    (few_bytes.file_size, few_instructions.instructions) = (100, 10);
    assert!(refusal(&good, &few_bytes).contains("file size"));
    assert!(refusal(&good, &few_instructions).contains("instructions"));
}

/// Whether the contents are accepted. If so, they must be valid IR that can be stored again.
fn is_accepted(contents: &[u8]) -> bool {
    let Ok(module) = decode(&sealed(contents), &Limits::default()) else { return false };
    module.validate().unwrap();
    let again = encode(&module).unwrap();
    assert!(encode(&decoded(&again)).unwrap() == again);
    true
}

#[test]
fn whatever_decodes_is_valid_and_can_be_stored_again() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut accepted = 0;
    for (_, text) in SAMPLES {
        let good = encode(&parsed(text)).unwrap();
        for _ in 0..1000 {
            let mut contents = good[9..].to_vec();
            let at = random.usize(..contents.len());
            match random.u8(..4) {
                0 => contents[at] = random.u8(..),
                1 => contents[at] ^= 1 << random.u8(..8),
                2 => contents.insert(at, random.u8(..)),
                _ => _ = contents.remove(at),
            }
            accepted += u32::from(is_accepted(&contents));
        }
    }
    assert!(accepted > 100, "only {accepted} damaged files got as far as the validator");
}

/// This sample has what the decoder vouches for by itself, without the validator.
#[test]
fn no_change_of_one_byte_or_one_type_gets_invalid_code_past_the_decoder() {
    let good = encode(&parsed(sample("plain"))).unwrap().split_off(9);
    let mut accepted = 0;
    for at in 0..good.len() {
        let (before, after) = good.split_at(at);
        for byte in 0..=u8::MAX {
            accepted += u32::from(is_accepted(&[before, &[byte], &after[1..]].concat()));
        }
        for ty in 0..48 {
            accepted += u32::from(is_accepted(&[before, &[248, ty], after].concat()));
        }
    }
    assert!(accepted > 1000, "only {accepted} damaged files were accepted");
}
