//! `rnir reflect`.

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use anyhow::{Context, Result};
use rnir::inspect::{Binding, Field, Interface, Port, SpecConstant};
use rnir::{BaseType, Stage};
use serde_json::{Value, json};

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
            writeln!(out, "{:#}", json!({ "entry_points": each(&interfaces, interface_json) }))?;
        } else {
            for (position, interface) in interfaces.iter().enumerate() {
                out.write_all(if position == 0 { b"" } else { b"\n" })?;
                describe(&mut out, interface)?;
            }
        }
        Ok(out.flush()?)
    }
}

/// Vulkan's name of the stage, in lower case.
fn stage_name(stage: Stage) -> String {
    let name = match stage {
        Stage::TESSELLATION_CONTROL => "tessellation_control",
        Stage::TESSELLATION_EVALUATION => "tessellation_evaluation",
        Stage::GL_COMPUTE => "compute",
        Stage::TASK_EXT | Stage::TASK_NV => "task",
        Stage::MESH_EXT | Stage::MESH_NV => "mesh",
        Stage::RAY_GENERATION_KHR => "raygen",
        Stage::ANY_HIT_KHR => "any_hit",
        Stage::CLOSEST_HIT_KHR => "closest_hit",
        _ => stage.name().unwrap_or_default().trim_end_matches("KHR"),
    };
    name.to_lowercase()
}

fn qualifiers(port: &Port) -> Vec<String> {
    port.qualifiers.iter_names().map(|(name, _)| name.to_lowercase()).collect()
}

fn default_value(spec: &SpecConstant) -> Value {
    let default = spec.default;
    match default.ty().base() {
        BaseType::Bool => json!(default.get(0) != 0),
        BaseType::Uint => json!(default.get(0)),
        BaseType::Int => json!(default.signed(0)),
        BaseType::Float if default.ty().bits() == 64 => json!(default.float(0)),
        // The shortest digits that give the same 32 bits, so that 0.1 stays 0.1.
        BaseType::Float => json!((default.float(0) as f32).to_string().parse::<f64>().ok()),
    }
}

fn each<T>(items: &[T], convert: fn(&T) -> Value) -> Value {
    items.iter().map(convert).collect()
}

fn interface_json(interface: &Interface) -> Value {
    let mut json = json!({
        "name": interface.name,
        "stage": stage_name(interface.stage),
        "bindings": each(&interface.bindings, binding_json),
        "push_constants": each(&interface.push_constants, field_json),
        "inputs": each(&interface.inputs, port_json),
        "outputs": each(&interface.outputs, port_json),
        "spec_constants": each(&interface.spec_constants, |spec| json!({
            "id": spec.id,
            "name": spec.name,
            "type": format!("{:?}", spec.default.ty()),
            "default": default_value(spec),
        })),
    });
    if let Some(size) = interface.workgroup_size {
        json["workgroup_size"] = json!(size);
        json["workgroup_size_ids"] = json!(interface.workgroup_size_ids);
    }
    json
}

fn binding_json(binding: &Binding) -> Value {
    let mut json = field_json(&binding.variable);
    json["set"] = json!(binding.set);
    json["binding"] = json!(binding.binding);
    json["kind"] = json!(binding.kind.name());
    json["count"] = json!(binding.count);
    json["used"] = json!(binding.is_used);
    json["writable"] = json!(binding.is_writable);
    if let Some(index) = binding.input_attachment_index {
        json["input_attachment_index"] = json!(index);
    }
    json
}

fn port_json(port: &Port) -> Value {
    let mut json = field_json(&port.variable);
    json["component"] = json!(port.component);
    if let Some(index) = port.index {
        json["index"] = json!(index);
    }
    json["qualifiers"] = json!(qualifiers(port));
    json["used"] = json!(port.is_used);
    json
}

/// The name, the type, and those of the other keys that apply.
fn field_json(field: &Field) -> Value {
    let mut json = json!({ "name": field.name, "type": field.ty });
    let optional = [
        ("array", (!field.array.is_empty()).then(|| json!(field.array))),
        ("offset", field.offset.map(Value::from)),
        ("size", field.size.map(Value::from)),
        ("array_stride", field.array_stride.map(Value::from)),
        ("matrix_stride", field.matrix_stride.map(Value::from)),
        ("row_major", field.matrix_stride.map(|_| field.row_major.into())),
        ("location", field.location.map(Value::from)),
        ("built_in", field.built_in.map(|built_in| built_in.to_string().into())),
        ("members", (!field.members.is_empty()).then(|| each(&field.members, field_json))),
    ];
    for (key, value) in optional {
        value.into_iter().for_each(|value| json[key] = value);
    }
    json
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
