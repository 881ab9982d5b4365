//! The installed CMake package and pkg-config file.

use std::fs;
use std::process::Command;

use rnir_testkit::tool;

use crate::{CRATE, built_libraries, succeeds};

const PROGRAM: &str =
    "#include <stdio.h>\n#include <rnir.h>\nint main(void) { puts(rnir_version()); }";

const PROJECT: &str = "cmake_minimum_required(VERSION 3.22)
project(user C)
find_package(rnir 0.1 REQUIRED)
add_executable(shared main.c)
target_link_libraries(shared rnir::rnir)
add_executable(static main.c)
target_link_libraries(static rnir::rnir_static)";

#[test]
fn an_installation_is_found_by_cmake_and_pkg_config_after_it_has_moved() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    let cmake = |arguments: &[&str]| succeeds(tool("cmake").args(arguments).current_dir(&folder));
    let prebuilt = format!("-DRNIR_LIBRARY_DIR={}", built_libraries());
    cmake(&["-S", CRATE, "-B", "rnir", &prebuilt, "-DCMAKE_INSTALL_LIBDIR=lib"]);
    cmake(&["--install", "rnir", "--prefix", "first"]);
    fs::rename(path("first"), path("prefix")).unwrap();

    fs::write(path("main.c"), PROGRAM).unwrap();
    fs::write(path("CMakeLists.txt"), PROJECT).unwrap();
    cmake(&["-B", "build", &format!("-DCMAKE_PREFIX_PATH={}", path("prefix").display())]);
    cmake(&["--build", "build"]);
    let by_hand =
        "cc main.c -o build/found $(pkg-config --cflags --libs rnir) -Wl,-rpath,$PWD/prefix/lib";
    let mut shell = Command::new("sh");
    shell.env("PKG_CONFIG_PATH", path("prefix/lib/pkgconfig"));
    succeeds(shell.args(["-c", by_hand]).current_dir(&folder));
    for program in ["build/shared", "build/static", "build/found"] {
        let output = succeeds(Command::new(path(program)).env_remove("LD_LIBRARY_PATH"));
        assert_eq!(output.stdout.trim_ascii(), env!("CARGO_PKG_VERSION").as_bytes());
    }
}
