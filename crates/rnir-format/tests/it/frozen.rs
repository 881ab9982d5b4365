//! The stored files of each version, which every later release must read. Nothing rewrites them.

use std::fs;
use std::path::Path;

use rnir_format::{decode, encode};
use rnir_ir::{Limits, Module};

use crate::{coverage, parsed};

/// The CRC-32 of each `.nir` file and of its `.nirb`. A line never changes: a new opcode or field
/// gets a new pair of files.
const FROZEN: &[(&str, u32, u32)] = &[
    ("version-1/alu", 0xe09a_a30e, 0x2e83_ef68),
    ("version-1/codes", 0xbd8e_b053, 0xe3a6_5d63),
    ("version-1/control", 0x221e_fa9c, 0x6255_dd03),
    ("version-1/declarations", 0x2eda_74dc, 0x63e4_82d0),
    ("version-1/graphs", 0x85c9_3699, 0x0c21_fa8b),
    ("version-1/intrinsics", 0x5332_c595, 0xe043_56a0),
    ("version-1/memory", 0x7ccd_507e, 0x8472_99c5),
    ("version-1/plain", 0x03f0_5b5e, 0x2e1a_9048),
    ("version-1/results", 0x598d_484a, 0x9d17_7ceb),
    ("version-1/shorthand", 0x92aa_3734, 0xa732_2b05),
    ("version-1/targets", 0x9619_1525, 0xe556_6a65),
    ("version-1/textures", 0x1486_34d1, 0xfa5e_d194),
    ("version-2/debug", 0x28e6_6ebd, 0x8464_90cf),
];

fn stored(name: &str, extension: &str) -> Vec<u8> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests");
    fs::read(folder.join(name).with_extension(extension)).unwrap()
}

fn from_text(name: &str) -> Module {
    parsed(str::from_utf8(&stored(name, "nir")).unwrap())
}

fn from_binary(name: &str) -> Module {
    decode(&stored(name, "nirb"), &Limits::default())
        .unwrap_or_else(|error| panic!("{name}: {error}"))
}

#[test]
fn the_files_are_as_they_were_frozen() {
    for &(name, text, binary) in FROZEN {
        let found = ["nir", "nirb"].map(|extension| crc32fast::hash(&stored(name, extension)));
        assert_eq!(found, [text, binary], "{name} was changed: restore it");
    }
}

#[test]
fn they_keep_their_meaning_and_their_bytes() {
    for &(name, ..) in FROZEN {
        let meaning = from_text(name);
        assert_eq!(from_binary(name).to_string(), meaning.to_string(), "{name}");
        let is_same = encode(&meaning).unwrap() == stored(name, "nirb");
        assert!(is_same, "{name}: its bytes, and so its hash, changed");
    }
}

#[test]
fn they_use_everything_in_both_forms() {
    for read in [from_text, from_binary] {
        coverage::require_everything(FROZEN.iter().map(|&(name, ..)| read(name)));
    }
}
