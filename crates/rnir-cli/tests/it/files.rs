//! Files, folders and streams.

use crate::sandbox::{LIGHTING, Sandbox};

fn with_shaders(names: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new();
    for name in names {
        sandbox.put(name, LIGHTING);
    }
    sandbox
}

#[test]
fn forms_are_known_by_content_and_chosen_by_extension() {
    let s = with_shaders(&["a.nir"]);
    s.ok("rnir opt a.nir -o b.spv && rnir convert b.spv -o c.NIR && rnir convert c.NIR -o d.nirb");
    s.ok("rnir convert d.nirb -o e.nir --emit spv && rnir convert - -o - < d.nirb > f");
    assert!(s.get("d.nirb").starts_with(b"NIRB"));
    assert_eq!(s.ok("rnir convert b.spv --emit nir").into_bytes(), s.get("c.NIR"));
    assert_eq!(s.get("e.nir"), s.get("f"));
    assert!(s.assembly("f").contains("OpEntryPoint Fragment"));
    s.ok("rnir validate b.spv c.NIR d.nirb");
}

#[test]
fn a_folder_gives_a_folder_with_the_same_names() {
    let s = with_shaders(&["in/a.frag.spv", "in/deep/er/B.SPV", "in/тень 影.spv", "in/notes.txt"]);
    s.ok("rnir opt in -o new/out --emit nirb && mkdir old && rnir opt in -o old --emit nirb");
    assert_eq!(s.list("new"), ["out/a.frag.nirb", "out/deep/er/B.nirb", "out/тень 影.nirb"]);
    s.ok("diff -r new/out old");
}

#[test]
fn threads_and_earlier_shaders_do_not_change_the_output() {
    let s = Sandbox::new();
    for (name, words) in rnir_testkit::example_shaders() {
        for copy in 0..3 {
            s.put(format!("in/{copy}/{name}.spv"), rnir_testkit::to_bytes(&words));
        }
    }
    s.ok("rnir opt in -o one -j 1 && rnir opt in -o many -j 5 && diff -r one many");
    s.ok("for f in in/2/*; do rnir opt $f -o - | cmp - one/2/${f##*/} || exit; done");
}

#[test]
fn a_bad_file_gets_one_line_and_stops_no_other() {
    let s = with_shaders(&["in/good.spv"]);
    s.put("in/cut.spv", &LIGHTING[..400])
        .put("in/typo.nir", "what is\nthis\n")
        .put("in/empty.nirb", "");
    for command in ["opt in -o out", "validate in"] {
        let errors =
            s.fails(&format!("rnir {command}"), &["in/cut.spv", "in/typo.nir", "in/empty.nirb"]);
        assert_eq!(errors.lines().count(), 3, "{errors}");
    }
    assert_eq!(s.list("out"), ["good.spv"]);
}

#[test]
fn two_inputs_with_one_output_are_both_refused() {
    let s = with_shaders(&["in/a.spv", "in/a.nirb", "in/b.spv"]);
    s.fails("rnir opt in -o out", &["in/a.spv", "in/a.nirb", "one output, out/a.spv"]);
    assert_eq!(s.list("out"), ["b.spv"]);
}

#[test]
fn an_output_folder_inside_the_input_is_not_read() {
    let s = with_shaders(&["in/a.spv"]);
    s.ok(
        "ln -s .. in/up && rnir opt in -o in/out && rm in/up && cd in && rnir opt . -o ../in/out/",
    );
    assert_eq!(s.list("in"), ["a.spv", "out/a.spv"]);
}

#[test]
fn the_output_may_be_the_input() {
    let s = with_shaders(&["in/a.spv", "b.spv", "c.spv"]);
    s.ok("chmod 640 b.spv && ln -s c.spv link.spv && rnir opt b.spv -o expected.spv");
    s.ok("rnir opt in -o in && rnir opt b.spv -o b.spv && rnir opt link.spv -o link.spv");
    for name in ["in/a.spv", "b.spv", "c.spv"] {
        assert_eq!(s.get(name), s.get("expected.spv"));
    }
    assert!(s.ok("test -L link.spv && ls -l b.spv").starts_with("-rw-r-----"));
}

#[test]
fn a_failed_write_leaves_nothing_and_harms_nothing() {
    let s = with_shaders(&["in/a.spv"]);
    for target in ["in/a.spv -o in/a.spv", "in/a.spv -o b.spv", "in -o in", "in -o out"] {
        s.fails(&format!("ulimit -f 1; rnir opt {target}"), &["in/a.spv", "cannot write"]);
        assert_eq!(s.list(""), ["in/a.spv"]);
        assert_eq!(s.get("in/a.spv"), LIGHTING);
    }
    s.fails("rnir opt in/a.spv -o missing/a.spv", &["cannot write missing/a.spv"]);
    s.fails("rnir opt in -o in/a.spv", &["a folder is needed"]);
    s.fails("rnir opt absent.spv -o a.spv", &["absent.spv"]);
}

#[test]
fn a_pipe_is_written_to_and_not_replaced() {
    let s = with_shaders(&["a.spv"]);
    s.ok("mkfifo pipe && { cat pipe > got & rnir opt a.spv -o pipe; wait; } && test -p pipe");
    s.assembly("got");
}

#[test]
fn a_closed_pipe_ends_the_command_quietly() {
    let s = with_shaders(&["a.spv"]);
    for arguments in
        [&["convert", "a.spv", "--emit", "nir"][..], &["passes"], &["completions", "zsh"]]
    {
        let (_, writer) = std::io::pipe().unwrap();
        let mut command = std::process::Command::new(crate::sandbox::RNIR);
        let output =
            command.args(arguments).current_dir(s.path("")).stdout(writer).output().unwrap();
        assert!(
            matches!(output.status.code(), Some(0 | 1)) && output.stderr.is_empty(),
            "{output:?}"
        );
    }
}

#[test]
fn other_kinds_of_file_are_named() {
    for (contents, kind) in [
        (&b""[..], "an empty file"),
        (b"; SPIR-V\n; Version: 1.0\n", "SPIR-V assembly"),
        (b"\xef\xbb\xbf\r\n\tOpCapability Shader", "SPIR-V assembly"),
        (b"DXBC\x01\x02", "DXIL"),
        (b"// Licence\n#version 450\n", "GLSL"),
        (b"\x00\x01\x02\x03", "unknown magic number"),
    ] {
        let s = Sandbox::new();
        s.put("x.spv", contents).fails("rnir opt x.spv -o y.spv", &["x.spv", kind]);
    }
}

#[test]
fn batches_keep_each_file_with_its_own_output_or_error() {
    let s = Sandbox::new();
    // The lengths are odd, and together they fill many batches.
    let text = |n: usize| format!("entry Vertex @{}{n}\nfn @{0}{n}() {{}}", "f".repeat(1001 * n));
    for n in 10..60 {
        s.put(format!("in/{n}.nir"), if n % 7 == 0 { "broken".into() } else { text(n) });
    }
    let errors = s.fails("rnir convert in -o out --emit nir -j 1", &[]);
    let named: Vec<_> = errors.lines().map(|line| &line["error: in/".len()..][..2]).collect();
    assert_eq!(named, ["14", "21", "28", "35", "42", "49", "56"]);
    assert_eq!(s.list("out").len(), 43);
    s.ok("for f in out/*; do rnir convert in/${f##*/} --emit nir | cmp - $f || exit; done");
}
