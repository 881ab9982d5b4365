//! A snapshot of every generic opcode's effects, which shows what a new grammar changes.

use std::path::Path;
use std::{env, fs};

use rnir_ir::spv::Opcode;
use rnir_ir::{Effects, Generic, Module, Op};

/// `RNIR_BLESS=1` writes the snapshot.
#[test]
fn generic_opcodes_have_the_listed_effects() {
    let (mut module, mut listing) = (Module::new(), String::new());
    for opcode in (0..=u16::MAX).map(Opcode).filter(|opcode| opcode.name().is_some()) {
        let generic = module.intern_generic(Generic::new(opcode, []));
        let effects = module.effects(Op::Generic(generic));
        let names: Vec<_> = effects.iter_names().map(|(name, _)| name.to_lowercase()).collect();
        let names = match effects {
            _ if effects == Effects::all() => "all".into(),
            _ if effects.is_empty() => "none".into(),
            _ => names.join(" "),
        };
        listing += &format!("{opcode}: {names}\n");
    }
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/generic-effects.txt");
    match env::var_os("RNIR_BLESS") {
        Some(_) => fs::write(path, listing).unwrap(),
        None => assert!(
            fs::read_to_string(path).unwrap().lines().eq(listing.lines()),
            "run with RNIR_BLESS=1, and read the difference"
        ),
    }
}
