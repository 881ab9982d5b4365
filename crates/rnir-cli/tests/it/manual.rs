//! The commands in the manual, run as they are written. Its Rust code runs as doctests of `rnir`.

use std::fs;

use crate::sandbox::{LIGHTING, ROOT, Sandbox};

/// The contents of a page's code blocks in one language.
fn blocks(page: &str, language: &str) -> Vec<String> {
    let text = fs::read_to_string(format!("{ROOT}/{page}")).unwrap();
    let fenced = text.split("\n```").skip(1).step_by(2);
    fenced.filter_map(|block| Some(block.strip_prefix(&format!("{language}\n"))?.into())).collect()
}

#[test]
fn every_command_in_the_manual_runs_without_a_warning() {
    let docs = fs::read_dir(format!("{ROOT}/docs")).unwrap();
    let docs = docs.map(|entry| format!("docs/{}", entry.unwrap().file_name().display()));
    let mut count = 0;
    for page in docs.filter(|name| name.ends_with(".md")).chain(["README.md".into()]) {
        let s = Sandbox::new();
        s.put("shader.spv", LIGHTING).put("shaders/a.spv", LIGHTING).put("shaders/b.spv", LIGHTING);
        s.ok(&format!("mkdir target examples && cp -R '{ROOT}/examples/shaders' '{ROOT}/examples/cmake' examples"));
        for block in blocks(&page, "sh") {
            let block = block.replace("cargo run --release -- ", "rnir ");
            // Building and testing are for `.ci/run`.
            if !["cargo ", "./test.sh", "npm ", "pip "].iter().any(|it| block.contains(it)) {
                let run = s.sh(&format!("set -e; HOME=$PWD\n{block}"));
                assert!(
                    run.status == Some(0) && !run.stderr.contains("warning"),
                    "{block}: {run:#?}"
                );
                count += 1;
            }
        }
    }
    assert!(count >= 10, "only {count} blocks were found");
}

#[test]
fn the_interpreter_takes_the_manual_s_input_file() {
    let s = Sandbox::new();
    s.put("in.json", &blocks("docs/interpreter.md", "json")[0]);
    s.ok(&format!(
        "rnir run '{ROOT}/examples/shaders/mandelbrot.frag' --png albedo.png --size 2x2"
    ));
    s.put(
        "double.comp",
        "#version 450
         layout(binding = 0) buffer Data { uint data[]; };
         void main() { data[gl_WorkGroupID.x] *= 2; }",
    );
    assert!(
        s.ok("rnir run double.comp --input in.json --json").contains("020000000400000003000000")
    );
}

#[test]
fn the_walk_through_the_architecture_shows_what_the_passes_give() {
    let page = fs::read_to_string(format!("{ROOT}/docs/architecture.md")).unwrap();
    let steps = page.split("\n### ").filter_map(|section| {
        let (heading, text) = section.split_once('\n')?;
        Some((heading.split('`').nth(1)?, text.split("```").nth(1)?.strip_prefix("text\n")?))
    });
    let checked = steps.map(|(passes, listing)| {
        let command =
            format!("rnir opt '{ROOT}/examples/shaders/fade.frag' --emit nir --passes {passes}");
        assert!(Sandbox::new().ok(&command).ends_with(listing), "after {passes}");
    });
    assert_eq!(checked.collect::<Vec<()>>().len(), 4);
}
