//! Lists all that `rnir` exports, from a folder of rustdoc's JSON. `scripts/list-api.sh` runs it.
//!
//! `public-api` stops at a re-export from another crate, so each inner crate is listed too, and cut
//! down to what `rnir` names. A signature with a type that users cannot name is an error.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use public_api::PublicApi;
use regex_lite::{Captures, Regex};

const CRATES: [&str; 7] =
    ["rnir", "rnir_format", "rnir_glsl", "rnir_interp", "rnir_ir", "rnir_passes", "rnir_spirv"];

/// Lines to leave out: paths, traits that are absent or that nobody should lean on, and the
/// iterators and traits that `bitflags` adds to a set of flags.
const NOT_PROMISED: &str = r"^pub (use|mod) |^impl\S* !|bitflags|::Internal =|::Primitive =|::Bits =|\b(Freeze|StructuralPartialEq|\w*Unpin|\w*UnwindSafe) for ";

/// An item that `rnir` re-exports by name, or that is in a module which it re-exports whole.
const EXPORTED: &str = r"^pub use rnir::(.+)|^(?:#\[.*?\] )*pub (?:fn|struct|enum|trait|const) rnir_\w+::((?:analysis|passes)::\w+)(?:[(< ]|$)";

/// Marks a path that users cannot write.
const HIDDEN: char = '§';

fn main() -> Result<()> {
    let folder = PathBuf::from(std::env::args_os().nth(1).context("usage: list-api FOLDER")?);
    let apis = CRATES.iter().map(|name| load(&folder, name)).collect::<Result<Vec<_>>>()?;
    let mut listing = Listing::new(&apis)?;
    for api in &apis {
        listing.add(api);
    }
    let text = listing.finish();
    print!("{text}");
    let leaks: Vec<_> = text.lines().filter(|line| line.contains(HIDDEN)).collect();
    ensure!(leaks.is_empty(), "rnir does not export what is marked:\n{}", leaks.join("\n"));
    Ok(())
}

fn load(folder: &Path, name: &str) -> Result<PublicApi> {
    public_api::Builder::from_rustdoc_json(folder.join(name).with_extension("json"))
        .omit_blanket_impls(true)
        .include_function_parameter_names(true)
        .build()
        .with_context(|| format!("{name}: `public-api` must match this toolchain's rustdoc"))
}

/// One top-level export.
#[derive(Default)]
struct Export {
    lines: Vec<String>,
    traits: BTreeSet<String>,
}

struct Listing {
    /// The path under `rnir` of each name that it re-exports.
    reexports: HashMap<String, String>,
    exports: BTreeMap<String, Export>,
    path: Regex,
    trait_impl: Regex,
    not_promised: Regex,
    repr: Regex,
}

impl Listing {
    fn new(apis: &[PublicApi]) -> Result<Self> {
        let exported = Regex::new(EXPORTED)?;
        let paths = apis.iter().flat_map(PublicApi::items).filter_map(|item| {
            let line = item.to_string();
            let path =
                exported.captures(&line)?.iter().skip(1).flatten().next()?.as_str().to_owned();
            // The front end has an `Error` and an `Options` of its own.
            let name = if path.starts_with("glsl::") { &path } else { path.rsplit("::").next()? };
            Some((name.to_owned(), path))
        });
        Ok(Self {
            reexports: paths.collect(),
            exports: BTreeMap::new(),
            path: Regex::new(r"\b([a-z]\w*)::((?:[a-z]\w*::)*)(\w+)")?,
            trait_impl: Regex::new(r"^impl(?:<.*?>)? (.+) for (.+?)(?: where .*)?$")?,
            not_promised: Regex::new(NOT_PROMISED)?,
            repr: Regex::new(r"#\[repr\(.*?\)\] ")?,
        })
    }

    /// A path as users write it, less `rnir::`, so that moving an item changes no line.
    fn shorten(&self, path: &Captures<'_>) -> String {
        let (krate, modules, name) = (&path[1], &path[2], &path[3]);
        let innermost = modules.rsplit("::").nth(1).unwrap_or_default();
        // `spv` has an `Operand` of its own.
        let is_spv = modules.starts_with("spv::");
        let exported =
            |name| self.reexports.get(name).filter(|at| at.starts_with("spv::") == is_spv);
        match krate {
            "std" | "core" | "alloc" => name.into(),
            "rnir" => format!("{modules}{name}"),
            _ if !CRATES.contains(&krate) => format!("{HIDDEN}{}", &path[0]),
            "rnir_glsl" => {
                let exported = self.reexports.get(&format!("glsl::{name}"));
                exported.cloned().unwrap_or_else(|| format!("{HIDDEN}{}", &path[0]))
            }
            _ if innermost == "sealed" => "Sealed".into(),
            _ if let Some(path) = exported(name) => path.clone(),
            _ if let Some(module) = exported(innermost)
                && is_spv =>
            {
                format!("{module}::{name}")
            }
            _ => format!("{HIDDEN}{}", &path[0]),
        }
    }

    fn add(&mut self, api: &PublicApi) {
        // Items come in order: a type, its fields, and then each `impl` before its members.
        let (mut subject, mut trait_impl) = (String::new(), None);
        for item in api.items() {
            let whole = item.to_string();
            let line = self.path.replace_all(&whole, |path: &Captures<'_>| self.shorten(path));
            let parts = self.trait_impl.captures(&line);
            let is_trait_member = trait_impl.is_some() && item.parent_id() == trait_impl;
            if parts.is_some() {
                trait_impl = Some(item.id());
            }
            let is_implied = is_trait_member && line.starts_with("pub fn");
            let is_heading = parts.is_none() && line.starts_with("impl");
            if is_implied || is_heading || self.not_promised.is_match(&line) {
                continue;
            }
            if let (None, false, Some(path)) = (&parts, is_trait_member, self.path.captures(&whole))
            {
                subject = self.shorten(&path);
            }
            let export = self.exports.entry(subject.clone()).or_default();
            match parts {
                Some(parts) if parts[2].split('<').next() == Some(&subject) => {
                    export.traits.insert(parts[1].into());
                }
                _ => export.lines.push(self.repr.replace(&line, "").into()),
            }
        }
    }

    fn finish(self) -> String {
        let shown = self.exports.into_iter().filter(|(name, _)| !name.starts_with(HIDDEN));
        let blocks = shown.map(|(name, Export { mut lines, traits })| {
            // The declaration stays first.
            lines[1..].sort();
            lines.dedup();
            if !traits.is_empty() {
                lines.push(format!("impl {} for {name}", Vec::from_iter(traits).join(" + ")));
            }
            lines.join("\n") + "\n"
        });
        blocks.collect::<Vec<_>>().join("\n")
    }
}
