//! A command that is ended in the middle of a folder.

use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Stdio};

use crate::sandbox::{LIGHTING, RNIR, Sandbox};

const FILES: usize = 200;
const ARGUMENTS: &str = "opt in -o out --cache cache -j 2";

fn with_inputs() -> Sandbox {
    let sandbox = Sandbox::new();
    for number in 0..FILES {
        // The generator's word makes each a cache entry of its own, with the same output.
        let mut shader = LIGHTING.to_vec();
        shader[8] = number as u8;
        sandbox.put(format!("in/{number}.spv"), shader);
    }
    sandbox
}

/// Sends a signal once the first result is in the cache, and returns the one that ended the command.
fn signal_midway(sandbox: &Sandbox, mut command: Command, signal: &str) -> Option<i32> {
    command.args(ARGUMENTS.split(' ')).current_dir(sandbox.path("")).stdin(Stdio::null());
    let mut child = command.spawn().unwrap();
    while sandbox.path("cache").read_dir().map_or(0, Iterator::count) < 3 {
        assert_eq!(child.try_wait().unwrap(), None, "it ended before it had cached anything");
        std::thread::yield_now();
    }
    sandbox.ok(&format!("kill -s {signal} {}", child.id()));
    child.wait().unwrap().signal()
}

/// Checks that each output is whole, and returns their number.
fn whole_outputs(sandbox: &Sandbox) -> usize {
    sandbox.ok("rnir opt in/0.spv -o expected.spv");
    let mut outputs = sandbox.list("");
    outputs.retain(|name| name.starts_with("out/") && name.ends_with(".spv"));
    for name in &outputs {
        assert!(sandbox.get(name) == sandbox.get("expected.spv"), "{name} is not whole");
    }
    outputs.len()
}

#[test]
fn an_interrupt_or_hangup_leaves_only_whole_files() {
    for (signal, number) in [("HUP", 1), ("INT", 2), ("TERM", 15)] {
        let sandbox = with_inputs();
        let ended_by = signal_midway(&sandbox, Command::new(RNIR), signal);
        let count = whole_outputs(&sandbox);
        let is_right = ended_by == Some(number) && count > 0 || count == FILES;
        assert!(is_right, "{signal}: {ended_by:?}, {count} outputs");
        assert!(!sandbox.list("").iter().any(|name| name.contains("unfinished")));
    }
}

#[test]
fn a_signal_that_the_parent_ignores_stays_ignored() {
    let (sandbox, mut shell) = (with_inputs(), Command::new("sh"));
    shell.args(["-c", r#"trap '' HUP; exec "$0" "$@""#, RNIR]);
    assert_eq!(signal_midway(&sandbox, shell, "HUP"), None);
    assert_eq!(whole_outputs(&sandbox), FILES);
}

#[test]
fn a_kill_costs_only_a_second_run() {
    for folder_exists in [false, true] {
        let sandbox = with_inputs();
        if folder_exists {
            sandbox.ok("mkdir out");
        }
        signal_midway(&sandbox, Command::new(RNIR), "KILL");
        whole_outputs(&sandbox);
        sandbox.ok(&format!("rnir {ARGUMENTS}"));
        assert_eq!(whole_outputs(&sandbox), FILES);
    }
}
