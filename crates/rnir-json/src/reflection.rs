//! Reflection as the JSON of `rnir reflect --json`.

use rnir::inspect::{Binding, Field, Interface, Port, SpecConstant};
use rnir::{BaseType, Stage};
use serde_json::{Value, json};

/// The whole document.
pub fn to_json(interfaces: &[Interface]) -> Value {
    json!({ "entry_points": each(interfaces, interface_json) })
}

/// Vulkan's name of the stage, in lower case.
pub fn stage_name(stage: Stage) -> String {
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

/// The qualifiers of an input or output, in lower case.
pub fn qualifiers(port: &Port) -> Vec<String> {
    port.qualifiers.iter_names().map(|(name, _)| name.to_lowercase()).collect()
}

/// The value that a constant has if the pipeline does not set it.
pub fn default_value(spec: &SpecConstant) -> Value {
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
