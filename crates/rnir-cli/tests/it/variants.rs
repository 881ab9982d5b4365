//! `rnir variants`.

use serde_json::{Value, json};

use crate::sandbox::Sandbox;

const SHADER: &str = "#version 450
layout(constant_id = 0) const bool FOG = false;
layout(constant_id = 3) const int DENSITY = 1;
layout(constant_id = 4) const float GAIN = 1.5;
layout(location = 0) in float depth;
layout(location = 0) out float color;
void main() { color = GAIN * (FOG ? exp(depth * float(DENSITY)) : depth); }";

fn index(sandbox: &Sandbox, folder: &str) -> Vec<Value> {
    serde_json::from_slice(&sandbox.get(format!("{folder}/index.json"))).unwrap()
}

fn assembly(sandbox: &Sandbox, folder: &str, item: &Value) -> String {
    sandbox.assembly(&format!("{folder}/{}", item["file"].as_str().unwrap()))
}

#[test]
fn each_distinct_result_is_written_once() {
    let sandbox = Sandbox::new();
    let line = "rnir variants a.frag --spec 0=false,true --spec 3=1,2,4";
    sandbox.put("a.frag", SHADER).ok(&format!("{line} -o one -j1 && {line} -o many -j3"));
    let index = index(&sandbox, "one");
    assert_eq!((index.len(), &index[4]["spec"]), (6, &json!({"0": true, "3": 2})));
    assert!(index[..3].iter().all(|item| item["file"] == index[0]["file"]));
    assert_eq!(sandbox.list("one").len(), 1 + 3 + 1);
    for item in &index {
        let assembly = assembly(&sandbox, "one", item);
        assert_eq!(assembly.contains(" Exp"), item["spec"]["0"] == true);
        assert_eq!(assembly.matches("SpecId").count(), 1, "GAIN stays open");
    }
    sandbox.ok("diff -r one many");
}

#[test]
fn a_list_chooses_combinations() {
    let sandbox = Sandbox::new();
    let list = "\u{feff}[{\"FOG\": true, \"GAIN\": 0.25},\r\n {\"0\": false}]";
    sandbox.put("a.frag", SHADER).put("list.json", list);
    sandbox.ok("rnir variants a.frag --list list.json --freeze --strip -o first");
    let index = index(&sandbox, "first");
    assert_eq!(index[0]["spec"], json!({"FOG": true, "GAIN": 0.25}));
    let assembly = assembly(&sandbox, "first", &index[0]);
    assert!(
        assembly.contains("0.25") && !assembly.contains("Spec") && !assembly.contains("OpName")
    );
    sandbox.ok("rnir variants a.frag --list first/index.json --freeze --strip -o again");
    sandbox.ok("diff -r first again");
}

#[test]
fn mistakes_leave_no_output() {
    let sandbox = Sandbox::new();
    sandbox.put("a.frag", SHADER).put("list.json", "[{\"0\": tru}]");
    let many: Vec<_> = (0..300).map(|value| value.to_string()).collect();
    let many = format!("--spec 3={0} --spec 4={0}", many.join(","));
    for (flags, words) in [
        ("--spec FOGG=true", "no specialization constant `FOGG`"),
        ("--spec 0=true --spec 0=false", "twice"),
        ("--spec 3=1,0.5", "with {\"3\":0.5}"),
        ("--list list.json", "list.json: expected ident at line 1"),
        (&many, "limit of 65536 variants"),
    ] {
        sandbox.fails(&format!("rnir variants a.frag {flags} -o out"), &[words]);
        assert_eq!(sandbox.list(""), ["a.frag", "list.json"]);
    }
}

const WITH_MACROS: &str = "#version 450
layout(location = 0) out vec2 color;
#if FOG
layout(constant_id = 0) const bool THICK = false;
void main() { color = TINT * (THICK ? 2.0 : 3.0); }
#else
void main() { color = vec2(0); }
#endif";

#[test]
fn macros_multiply_with_constants() {
    let sandbox = Sandbox::new();
    let line =
        "rnir variants a.frag -D FOG=0,1 -D 'TINT=vec2(1, 5),vec2(7)' --spec 0=false,true --strip";
    sandbox.put("a.frag", WITH_MACROS).ok(&format!("{line} -o one -j1 && {line} -o many -j3"));
    let index = index(&sandbox, "one");
    assert_eq!((index.len(), sandbox.list("one").len()), (8, 1 + 4 + 1));
    assert_eq!(index[5]["defines"], json!({"FOG": "1", "TINT": "vec2(1, 5)"}));
    assert!(assembly(&sandbox, "one", &index[5]).contains("%float_10"));
    sandbox.ok("rnir variants a.frag --list one/index.json --strip -o listed");
    sandbox.ok("diff -r one many && diff -r one listed");
}

#[test]
fn a_bad_permutation_is_named_once_and_nothing_is_written() {
    let sandbox = Sandbox::new();
    sandbox.put("a.frag", WITH_MACROS).ok("rnir convert a.frag -o a.spv");
    let words = ["a.frag:5", "with -D FOG=1"];
    let errors = sandbox.fails("rnir variants a.frag -D FOG=0,1,2 -o out", &words);
    assert!(!errors.contains("FOG=2"), "{errors}");
    sandbox.fails("rnir variants a.frag -D FOG=0 --spec 0=true -o out", &["no specialization"]);
    sandbox.fails("rnir variants a.frag -D FOG=0 -D FOG=1 -o out", &["twice"]);
    sandbox.fails("rnir variants a.spv -D FOG=0,1 -o out", &["macros need source"]);
    assert_eq!(sandbox.list(""), ["a.frag", "a.spv"]);
}
