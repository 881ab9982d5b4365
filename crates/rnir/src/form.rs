//! The three forms of a stored shader, and how to tell them apart.

use std::fmt;
use std::path::Path;
use std::str::FromStr;

use crate::Error;

const SPIRV_MAGIC: u32 = 0x0723_0203;

/// A form in which a shader is stored. It displays and parses as its file extension.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Form {
    /// SPIR-V, which drivers take.
    #[default]
    Spv,
    /// The IR as text, for people.
    Nir,
    /// The IR in its compact binary form, for caches.
    Nirb,
}

impl Form {
    const ALL: [Self; 3] = [Self::Spv, Self::Nir, Self::Nirb];

    /// The file extension, without a dot.
    pub fn extension(self) -> &'static str {
        match self {
            Self::Spv => "spv",
            Self::Nir => "nir",
            Self::Nirb => "nirb",
        }
    }

    /// The form that a path's extension stands for, in any case.
    pub fn of_path(path: impl AsRef<Path>) -> Option<Self> {
        let extension = path.as_ref().extension()?;
        Self::ALL.into_iter().find(|form| extension.eq_ignore_ascii_case(form.extension()))
    }

    /// The form that these bytes seem to have. Only reading them shows whether they are valid.
    pub fn of_bytes(bytes: &[u8]) -> Option<Self> {
        Self::detect(bytes).ok()
    }

    /// The form of these bytes, or else what they seem to be.
    pub(crate) fn detect(bytes: &[u8]) -> Result<Self, &'static str> {
        if bytes.starts_with(&SPIRV_MAGIC.to_le_bytes())
            || bytes.starts_with(&SPIRV_MAGIC.to_be_bytes())
        {
            return Ok(Self::Spv);
        }
        if bytes.starts_with(b"NIRB") {
            return Ok(Self::Nirb);
        }
        let start = first_token(bytes);
        let is_text = |byte: &u8| !byte.is_ascii_control() || byte.is_ascii_whitespace();
        match FOREIGN.iter().find(|(magic, _)| start.starts_with(magic)) {
            Some((_, what)) => Err(what),
            None if bytes.is_empty() => Err("an empty file"),
            None if bytes.iter().take(64).all(is_text) => Ok(Self::Nir),
            None => Err("binary data with an unknown magic number"),
        }
    }
}

/// How other files begin that people take for shaders.
const FOREIGN: &[(&[u8], &str)] = &[
    (b";", ASSEMBLY),
    (b"OpCapability", ASSEMBLY),
    (b"DXBC", "DXIL or DXBC; compile the HLSL with `dxc -spirv`"),
    (b"BC\xc0\xde", "LLVM bitcode, such as bare DXIL"),
    (b"MTLB", "a Metal library"),
    (b"LOMS", "SMOL-V; decode it to SPIR-V"),
    (b"#version", "GLSL source; give it a stage's extension, such as .frag, to have it compiled"),
    (b"\x1f\x8b", "a gzip archive"),
    (b"PK\x03\x04", "a zip archive"),
    (b"version https://git-lfs", "a Git LFS pointer; run `git lfs pull`"),
    (b"\xff\xfe", UTF_16),
    (b"\xfe\xff", UTF_16),
];
const ASSEMBLY: &str = "SPIR-V assembly; assemble it with spirv-as";
const UTF_16: &str = "UTF-16 text; save it as UTF-8";

/// The bytes after any byte order mark, blank space and line comments.
fn first_token(bytes: &[u8]) -> &[u8] {
    let mut rest = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes).trim_ascii_start();
    while rest.starts_with(b"//") {
        let end = rest.iter().position(|&byte| byte == b'\n').unwrap_or(rest.len());
        rest = rest[end..].trim_ascii_start();
    }
    rest
}

impl fmt::Display for Form {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.extension())
    }
}

impl FromStr for Form {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let found = Self::ALL.into_iter().find(|form| text.eq_ignore_ascii_case(form.extension()));
        found.ok_or_else(|| Error::Argument("the forms are spv, nir and nirb".into()))
    }
}
