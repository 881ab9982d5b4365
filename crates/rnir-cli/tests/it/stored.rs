//! `rnir hash`, `--cache` and `--round-trip-each-pass`.

use crate::sandbox::{LIGHTING, Sandbox};

#[test]
fn a_hash_ignores_the_form_and_the_names() {
    let sandbox = Sandbox::new();
    sandbox.put("in/a.spv", LIGHTING);
    sandbox.ok("cd in && rnir convert a.spv -o b.nir && rnir convert a.spv -o c.nirb --strip");
    sandbox.ok("rnir opt in/a.spv -o in/d.spv");
    let output = sandbox.ok("rnir hash in");
    let (hashes, names): (Vec<_>, Vec<_>) = output.lines().map(|line| line.split_at(64)).unzip();
    assert_eq!(names, ["  in/a.spv", "  in/b.nir", "  in/c.nirb", "  in/d.spv"]);
    assert!(hashes[0] == hashes[1] && hashes[1] == hashes[2] && hashes[2] != hashes[3]);

    let run = sandbox.put("bad.nirb", "NIRB\x07....").sh("rnir hash bad.nirb in/a.spv");
    assert_eq!((run.status, run.stdout.lines().count()), (Some(1), 1));
    assert!(run.stderr.contains("bad.nirb") && run.stderr.contains("version 7"), "{run:?}");
}

#[test]
fn the_cache_gives_what_the_optimizer_does() {
    let sandbox = Sandbox::new();
    sandbox.put("a.spv", LIGHTING).put("renamed.spv", LIGHTING);
    let flags = ["", "--strip", "--emit nirb", "--passes inline", "--fast-math"];
    for (entries, flags) in (1..).zip(flags) {
        sandbox.ok(&format!("rnir opt a.spv -o plain.out {flags}"));
        for input in ["a.spv", "renamed.spv"] {
            sandbox.ok(&format!("rnir opt {input} -o cached.out --cache c {flags}"));
            assert!(sandbox.get("cached.out") == sandbox.get("plain.out"), "{flags}");
            assert_eq!(sandbox.list("c").len(), entries + 1, "{flags}");
        }
    }
}

#[test]
fn processes_share_a_cache_that_is_damaged_and_too_small() {
    let sandbox = Sandbox::new();
    sandbox.put("a.spv", LIGHTING).ok("rnir opt a.spv -o plain.spv --cache c");
    sandbox.ok("for f in c/*; do head -c 9 $f > cut; mv cut $f; done");
    sandbox.ok("for n in 1 2 3 4; do for f in '' --strip --fast-math -Os; do \
        rnir opt a.spv -o out$n$f.spv --cache c --cache-size 8K $f; done & done; wait");
    for n in 1..=4 {
        assert!(sandbox.get(format!("out{n}.spv")) == sandbox.get("plain.spv"));
    }
    let total: usize =
        sandbox.list("c").iter().map(|name| sandbox.get(format!("c/{name}")).len()).sum();
    assert!((1000..8192 + 100).contains(&total), "{total}");
}

#[test]
fn wrong_cache_flags_are_explained() {
    let sandbox = Sandbox::new();
    sandbox.put("a.spv", LIGHTING);
    sandbox.fails("rnir opt a.spv -o b.spv --cache a.spv", &["cannot use a.spv as a cache"]);
    for (flags, words) in [("--cache-size lots", "such as"), ("--time-passes", "cannot be used")] {
        let run = sandbox.sh(&format!("rnir opt a.spv -o b.spv --cache c {flags}"));
        assert!(run.status != Some(0) && run.stderr.contains(words), "{run:?}");
    }
}

#[test]
fn round_trips_between_passes_change_nothing() {
    let sandbox = Sandbox::new();
    let line = "rnir opt a.spv --passes inline,optimize,scalarize";
    sandbox.put("a.spv", LIGHTING).ok(&format!("{line} -o plain.spv"));
    for way in ["nirb", "nir", "clone"] {
        sandbox.ok(&format!("{line} -o copied.spv --round-trip-each-pass {way}"));
        assert!(sandbox.get("copied.spv") == sandbox.get("plain.spv"), "{way}");
    }
}
