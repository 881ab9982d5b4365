//! The results of `rnir run` as JSON, in the form of its input file.

use rnir::interp::{Outputs, StageValues};
use rnir::{BaseType, Lanes};
use serde_json::{Map, Value, json};

pub fn to_json(outputs: &Outputs) -> Value {
    let buffers = outputs.buffers().map(|(binding, bytes)| {
        json!({"set": binding.set, "binding": binding.binding, "element": binding.element, "hex": hex::encode(bytes)})
    });
    let items = outputs.stage_outputs().iter().map(|item| {
        let strips =
            item.strips.iter().map(|strip| strip.iter().map(stage_values).collect::<Value>());
        match item {
            _ if item.discarded => Value::Null,
            _ if !item.strips.is_empty() => json!({"strips": strips.collect::<Value>()}),
            _ => stage_values(&item.values),
        }
    });
    let undefined = outputs.undefined().iter().map(ToString::to_string);
    json!({"buffers": buffers.collect::<Value>(), "outputs": items.collect::<Value>(), "undefined": undefined.collect::<Value>()})
}

fn stage_values(values: &StageValues) -> Value {
    let entries = grouped(values).into_iter().map(|(name, scalars)| {
        let ty = scalars.iter().flatten().next().map(Lanes::ty).unwrap_or_default();
        (name, json!({format!("{ty:?}"): scalars.iter().map(|scalar| scalar.as_ref().map(|scalar| number(scalar, 0))).collect::<Vec<_>>()}))
    });
    entries.collect::<Map<_, _>>().into()
}

/// The scalars of each location and built-in, with gaps for those that are undefined.
pub fn grouped(values: &StageValues) -> Vec<(String, Vec<Option<Lanes>>)> {
    let scalars: Vec<_> = values.iter().collect();
    let groups = scalars.chunk_by(|(a, _), (b, _)| a.component(0) == b.component(0)).map(|group| {
        let (first, bits) = (group[0].0.component(0), group[0].1.ty().bits());
        let ports = (0..)
            .map(|lane| first.lane(lane, bits))
            .take_while(|&port| port <= group[group.len() - 1].0);
        let scalar = |port| {
            group.binary_search_by_key(&port, |&(port, _)| port).ok().map(|found| group[found].1)
        };
        (format!("{first:#}"), ports.map(scalar).collect())
    });
    groups.collect()
}

/// One lane as the shortest number that reads back the same. Infinities and NaN are strings.
pub fn number(lanes: &Lanes, lane: usize) -> Value {
    let (ty, float) = (lanes.ty(), lanes.float(lane));
    match ty.base() {
        BaseType::Bool => (lanes.get(lane) != 0).into(),
        BaseType::Uint => lanes.get(lane).into(),
        BaseType::Int => lanes.signed(lane).into(),
        BaseType::Float if !float.is_finite() => float.to_string().into(),
        BaseType::Float if ty.bits() == 64 => float.into(),
        BaseType::Float => (float as f32).to_string().parse().unwrap_or(float).into(),
    }
}
