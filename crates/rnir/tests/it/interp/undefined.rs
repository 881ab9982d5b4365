//! Undefined behaviour is reported where it starts, and only if it matters.

use rnir::interp::{Cause, Interpreter};

use super::{data_after, kernel, with_data};

#[test]
fn causes_are_traced_to_their_line() {
    let cases = [
        ("uint x;\nuint y = x + 1;\ndata[i] = y;", Cause::Uninitialized, "reaches an output"),
        ("bool b;\nbool c = !b;\nif (c) data[i] = 1;", Cause::Uninitialized, "decides a branch"),
        (
            "uint a[2] = {1, 2};\nuint x = a[data[2]];\ndata[i] = x;",
            Cause::StrayIndex,
            "reaches an output",
        ),
        ("uint a[2];\na[data[2]] = 1;", Cause::StrayIndex, "decides where a write goes"),
        ("\ndata[9] = 1;", Cause::OutOfBounds, "loses a write"),
        ("\nuint x = 1 / data[3];\ndata[i] = x;", Cause::Operands, "reaches an output"),
        (
            "\nuint x = subgroupShuffle(i, 5);\ndata[i] = x;",
            Cause::InactiveInvocation,
            "reaches an output",
        ),
        ("if (i == 0)\nbarrier();\nbarrier();", Cause::DivergentBarrier, "is run"),
        ("\ndata[0] = i + 1;", Cause::Race, "order of invocations"),
        ("if (i == 0) data[0] = 1; else\ndata[1] = data[0];", Cause::Race, "order of invocations"),
    ];
    for (body, cause, consequence) in cases {
        let outputs = Interpreter::new()
            .watch_races()
            .run(&kernel(2, "", body), &with_data(&[0, 0, 2, 0]))
            .unwrap();
        let first = outputs
            .undefined()
            .first()
            .unwrap_or_else(|| panic!("nothing was reported for {body}"));
        assert_eq!((first.cause, first.site.location.line), (cause, 2), "{body}");
        assert!(
            first.to_string().contains(":2: ") && first.to_string().contains(consequence),
            "{first}"
        );
    }
}

#[test]
fn undefined_values_that_do_not_matter_are_not_reported() {
    let module = kernel(
        1,
        "",
        "uvec2 partly; partly.x = 3; uvec2 doubled = partly * 2; data[0] = doubled.x;
         data[1] = mix(partly.y, 7u, data[3] == 0); data[2] = (partly.y & data[3]) + 1;
         uint unused = 1 / data[3];",
    );
    assert_eq!(data_after(&module, &with_data(&[0; 4])), [6, 7, 1, 0]);
}

#[test]
fn divergence_is_observed() {
    let module = kernel(4, "", "data[i] = (i / 4 + 20) * (i + 30);");
    let outputs = Interpreter::new().watch_divergence().run(&module, &with_data(&[0; 4])).unwrap();
    let alu = outputs
        .divergent_values()
        .filter_map(|(function, value)| module.code(function)?.op(value).alu());
    assert_eq!(alu.map(|op| op.name()).collect::<Vec<_>>(), ["iadd", "imul"]);
}
