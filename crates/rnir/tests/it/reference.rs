//! The manual's reference page is made from the tables. `RNIR_BLESS=1` writes it.

use std::fmt::Write;
use std::path::Path;
use std::{env, fs};

use rnir::{AluOp, AtomicOp, Index, Intrinsic, TexOp, TexSrc, passes};

const HEAD: &str = "# Reference

Every pass and operation, made from rnir's own tables. [Passes](passes.md) and [The IR](ir.md) explain them.
";

fn table(
    title: &str,
    note: &str,
    head: &[&str],
    rows: impl Iterator<Item = Vec<String>>,
) -> String {
    let mut text = format!("\n## {title}\n\n{note}\n\n| {} |\n", head.join(" | "));
    writeln!(text, "|{}", "---|".repeat(head.len())).unwrap();
    for row in rows {
        let cells: Vec<_> = row.iter().map(|cell| cell.replace('|', "\\|")).collect();
        writeln!(text, "| {} |", cells.join(" | ")).unwrap();
    }
    text
}

fn list<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

/// A description without rustdoc's links, which lead nowhere from the manual.
fn plain(description: &str) -> String {
    let mut parts = description.split("](");
    let first = parts.next().unwrap().to_owned();
    let text = parts.fold(first, |text, part| text + part.split_once(')').unwrap().1);
    text.replace("[`", "`").replace("`]", "`")
}

macro_rules! described {
    ($title:literal, $note:literal, $table:ty) => {
        table(
            $title,
            $note,
            &["Name", "Means"],
            <$table>::ALL
                .iter()
                .map(|item| vec![format!("`{}`", item.name()), plain(item.description())]),
        )
    };
}

fn pass_row(pass: &passes::PassInfo) -> Vec<String> {
    let options = pass.options().iter().map(|option| {
        let default = option.default_value().map(|value| format!(" [{value}]"));
        format!("`{option}`{}: {}", default.unwrap_or_default(), option.summary())
    });
    let options = options.collect::<Vec<_>>().join("<br>");
    let spirv = if pass.keeps_spirv() { "yes" } else { "no" };
    vec![format!("`{}`", pass.name()), pass.summary().into(), options, spirv.into()]
}

fn alu_row(op: &AluOp) -> Vec<String> {
    let properties = [
        (op.is_commutative(), "commutative"),
        (op.is_associative(), "associative"),
        (!op.is_per_component(), "whole vectors"),
        (!op.can_speculate(), "guarded"),
    ];
    let properties = list(properties.iter().filter(|(has, _)| *has).map(|(_, name)| name));
    vec![format!("`{op}({})`", list(op.operand_names())), plain(op.description()), properties]
}

fn intrinsic_row(intrinsic: &Intrinsic) -> Vec<String> {
    vec![
        format!("`{}({})`", intrinsic.name(), list(intrinsic.source_names())),
        plain(intrinsic.description()),
        list(intrinsic.indices().iter().map(|index| format!("`{}`", index.name()))),
        list(intrinsic.effects().iter_names().map(|(name, _)| name.to_lowercase())),
    ]
}

#[test]
fn the_reference_is_up_to_date() {
    let page = [
        HEAD.into(),
        table(
            "Passes",
            "Defaults are in brackets. The last column says whether the result can still be written as SPIR-V.",
            &["Pass", "Does", "Options", "SPIR-V"],
            passes::registered().iter().map(pass_row),
        ),
        table(
            "ALU opcodes",
            "Each works on one component at a time, unless it takes whole vectors. A guarded one never runs\nahead of its branch.",
            &["Opcode", "Gives", "Properties"],
            AluOp::ALL.iter().map(alu_row),
        ),
        table(
            "Intrinsics",
            "From `load_system_value` on, they are what lowering leaves. `rnir::Effects` explains the last column.",
            &["Intrinsic", "Does", "Indices", "Effects"],
            Intrinsic::ALL.iter().map(intrinsic_row),
        ),
        described!("Constant indices", "Each is 0 unless it is given.", Index),
        described!("Atomic operations", "The values of `atomic_op`.", AtomicOp),
        described!("Texture operations", "Each takes some of the sources below.", TexOp),
        described!("Texture sources", "An instruction has them in this order.", TexSrc),
    ]
    .concat();
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs/reference.md");
    match env::var_os("RNIR_BLESS") {
        Some(_) => fs::write(path, page).unwrap(),
        None => assert!(
            fs::read_to_string(path).unwrap().lines().eq(page.lines()),
            "run with RNIR_BLESS=1"
        ),
    }
}
