//! `rnir reflect`.

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use anyhow::{Context, Result};
use rnir::inspect::{Field, Interface};
use rnir_json::reflection::{default_value, qualifiers, stage_name, to_json};

use crate::{files, table};

/// List a shader's bindings, block layouts, inputs, outputs and specialization constants
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  rnir reflect shader.spv
  rnir reflect shader.spv --json | jq '.entry_points[0].bindings'")]
pub struct Reflect {
    /// The shader
    shader: PathBuf,
    /// Print JSON, for programs
    #[arg(long)]
    json: bool,
}

impl Reflect {
    pub fn run(self) -> Result<()> {
        let interfaces = rnir::inspect::reflect(&files::load(&self.shader)?)
            .with_context(|| files::name(&self.shader))?;
        let mut out = BufWriter::new(io::stdout().lock());
        if self.json {
            writeln!(out, "{:#}", to_json(&interfaces))?;
        } else {
            for (position, interface) in interfaces.iter().enumerate() {
                out.write_all(if position == 0 { b"" } else { b"\n" })?;
                describe(&mut out, interface)?;
            }
        }
        Ok(out.flush()?)
    }
}

fn describe(out: &mut impl Write, interface: &Interface) -> io::Result<()> {
    write!(out, "{} shader {:?}", stage_name(interface.stage), interface.name)?;
    if let Some([x, y, z]) = interface.workgroup_size {
        write!(out, ", in workgroups of {x} x {y} x {z}")?;
    }
    writeln!(out)?;
    let mut rows = Vec::new();
    let unused = |is_used: bool| (!is_used).then(|| "unused".to_string());
    for binding in &interface.bindings {
        let place = format!("set {} binding {}", binding.set, binding.binding);
        let writable = binding.is_writable.then(|| "writable".into());
        let index = binding.input_attachment_index.map(|it| format!("input attachment index {it}"));
        let notes = [Some(binding.kind.name().into()), index, writable, unused(binding.is_used)];
        add_rows(&mut rows, place, &binding.variable, notes.into_iter().flatten().collect(), 0);
    }
    for block in &interface.push_constants {
        add_rows(&mut rows, "push constants".into(), block, Vec::new(), 0);
    }
    for (direction, ports) in [("input", &interface.inputs), ("output", &interface.outputs)] {
        for port in ports {
            let component = (port.component > 0).then(|| format!("component {}", port.component));
            let index = port.index.map(|index| format!("index {index}"));
            let notes = component
                .into_iter()
                .chain(index)
                .chain(qualifiers(port))
                .chain(unused(port.is_used));
            add_rows(&mut rows, direction.into(), &port.variable, notes.collect(), 0);
        }
    }
    for spec in &interface.spec_constants {
        let (name, ty) =
            (spec.name.clone().unwrap_or_default(), format!("{:?}", spec.default.ty()));
        let default = format!("default {}", default_value(spec));
        rows.push(vec![format!("  constant {}", spec.id), name, ty, default]);
    }
    table::write(out, &rows, 4)
}

/// A row for a field, and one for each member in it.
fn add_rows(
    rows: &mut Vec<Vec<String>>,
    place: String,
    field: &Field,
    mut notes: Vec<String>,
    depth: usize,
) {
    let numbers = [
        ("location", field.location),
        ("offset", field.offset),
        ("size", field.size),
        ("stride", field.array_stride),
        (if field.row_major { "row stride" } else { "column stride" }, field.matrix_stride),
    ];
    let facts = numbers.iter().filter_map(|&(name, number)| Some(format!("{name} {}", number?)));
    notes.splice(..0, field.built_in.map(|it| format!("built-in {it}")).into_iter().chain(facts));
    let length = |length: &Option<u32>| length.map_or("[]".into(), |length| format!("[{length}]"));
    let name = format!("{}{}", "  ".repeat(depth), field.name.as_deref().unwrap_or("-"));
    let ty = field.ty.clone() + &field.array.iter().map(length).collect::<String>();
    rows.push(vec![format!("  {place}"), name, ty, notes.join(", ")]);
    for member in &field.members {
        add_rows(rows, String::new(), member, Vec::new(), depth + 1);
    }
}
