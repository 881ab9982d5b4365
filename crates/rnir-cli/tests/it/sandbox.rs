//! A temporary folder to run the command in.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use rnir_testkit::{assert_valid, disassemble, to_words, tools_folder};

pub const RNIR: &str = env!("CARGO_BIN_EXE_rnir");

/// The checkout.
pub const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

/// A fragment shader with functions, a loop and names.
pub const LIGHTING: &[u8] = include_bytes!("../../../../examples/shaders/lighting.frag.spv");

pub struct Sandbox(tempfile::TempDir);

#[derive(Debug)]
pub struct Run {
    /// `None` if a signal ended it.
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Sandbox {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn put(&self, name: impl AsRef<Path>, contents: impl AsRef<[u8]>) -> &Self {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
        self
    }

    #[track_caller]
    pub fn get(&self, name: impl AsRef<Path>) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    /// The assembly of a SPIR-V file, which must be valid.
    #[track_caller]
    pub fn assembly(&self, name: &str) -> String {
        let words = to_words(&self.get(name));
        assert_valid(&words);
        disassemble(&words)
    }

    /// The relative names of all files in a folder, hidden ones too, sorted.
    pub fn list(&self, folder: &str) -> Vec<String> {
        let root = self.path(folder);
        let entries =
            walkdir::WalkDir::new(&root).sort_by_file_name().into_iter().map(Result::unwrap);
        let files = entries.filter(|entry| !entry.file_type().is_dir());
        files.map(|file| file.path().strip_prefix(&root).unwrap().display().to_string()).collect()
    }

    /// Runs a line of `sh` in the folder, with `rnir` and the Khronos tools on the `PATH`.
    pub fn sh(&self, line: &str) -> Run {
        let ours = [Path::new(RNIR).parent().unwrap(), tools_folder()].map(PathBuf::from);
        let inherited = env::var_os("PATH").unwrap_or_default();
        let path = env::join_paths(ours.into_iter().chain(env::split_paths(&inherited))).unwrap();
        let mut shell = Command::new("sh");
        shell.args(["-c", line]).current_dir(&self.0).env("PATH", path).env_remove("RNIR_GLSLANG");
        let output = shell.output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr]
            .map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        Run { status: output.status.code(), stdout, stderr }
    }

    /// Runs a line that must succeed without a word on standard error, and returns what it prints.
    #[track_caller]
    pub fn ok(&self, line: &str) -> String {
        let run = self.sh(line);
        assert!(run.status == Some(0) && run.stderr.is_empty(), "{line}: {run:#?}");
        run.stdout
    }

    /// Runs a line that must end with status 1 and mention each of `words`, and returns its errors.
    #[track_caller]
    pub fn fails(&self, line: &str, words: &[&str]) -> String {
        let run = self.sh(line);
        let mentions_all = words.iter().all(|word| run.stderr.contains(word));
        assert!(run.status == Some(1) && mentions_all, "{line}: {run:#?}");
        run.stderr
    }
}
