//! The input file of `rnir run`.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use rnir::interp::{Binding, Filter, Image, Inputs, Port, Sampler, StageValues, Wrap};
use rnir::spv::BuiltIn;
use rnir::{BaseType, Lanes, Type, float_to_bits};
use serde::Deserialize;
use serde_json::Value;

use super::picture;
use crate::files;

/// The most bytes of a buffer, and a 64th of the most texels of an image.
const MAX_SIZE: u64 = 1 << 28;

/// Numbers, under a key that says how they are written.
type Data = BTreeMap<String, Value>;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Request {
    workgroups: Option<[u32; 3]>,
    extent: Option<[u32; 2]>,
    subgroup_size: Option<u32>,
    push_constants: Option<Data>,
    buffers: Vec<Resource>,
    images: Vec<Resource>,
    samplers: Vec<SamplerRequest>,
    inputs: Option<Vec<BTreeMap<String, Data>>>,
}

#[derive(Deserialize)]
struct Resource {
    #[serde(default)]
    set: u32,
    binding: u32,
    #[serde(default)]
    element: u32,
    #[serde(flatten)]
    data: Data,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct SamplerRequest {
    set: u32,
    binding: u32,
    element: u32,
    filter: Option<String>,
    wrap: Option<String>,
}

impl Request {
    pub fn read(path: &Path) -> Result<Self> {
        let mut bytes = Vec::new();
        files::read_into(path, &mut bytes)?;
        Ok(serde_json::from_slice(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes))?)
    }

    pub fn gives_stage_inputs(&self) -> bool {
        self.inputs.is_some()
    }

    pub fn apply(self, inputs: &mut Inputs) -> Result<()> {
        inputs.workgroups = self.workgroups.unwrap_or(inputs.workgroups);
        inputs.extent = self.extent.unwrap_or(inputs.extent);
        inputs.subgroup_size = self.subgroup_size.unwrap_or(inputs.subgroup_size);
        if let Some(data) = self.push_constants {
            inputs.push_constants = bytes(data).context("push constants")?;
        }
        for Resource { set, binding, element, data } in self.buffers {
            let binding = Binding { set, binding, element };
            inputs.buffers.insert(binding, bytes(data).context(binding)?);
        }
        for Resource { set, binding, element, data } in self.images {
            let binding = Binding { set, binding, element };
            inputs.images.insert(binding, image(data).context(binding)?);
        }
        for SamplerRequest { set, binding, element, filter, wrap } in self.samplers {
            let binding = Binding { set, binding, element };
            inputs
                .samplers
                .insert(binding, sampler(filter.as_deref(), wrap.as_deref()).context(binding)?);
        }
        if let Some(items) = self.inputs {
            inputs.stage_inputs = items.into_iter().map(stage_values).collect::<Result<_>>()?;
        }
        Ok(())
    }
}

/// The one entry that is left, if any is.
fn only_entry(mut data: Data) -> Result<Option<(String, Value)>> {
    let entry = data.pop_first();
    if let (Some((first, _)), Some((second, _))) = (&entry, data.pop_first()) {
        bail!("`{first}` and `{second}` are both given: to mix types, list them under `parts`");
    }
    Ok(entry)
}

fn bytes(mut data: Data) -> Result<Vec<u8>> {
    let size: Option<u64> =
        data.remove("size").map(serde_json::from_value).transpose().context("size")?;
    let mut bytes = match only_entry(data)? {
        None => Vec::new(),
        Some((key, text)) if key == "hex" => {
            hex::decode(text.as_str().context("`hex` must be a string")?).context("hex")?
        }
        Some((key, parts)) if key == "parts" => {
            let mut joined = Vec::new();
            for part in serde_json::from_value::<Vec<Data>>(parts).context("parts")? {
                joined.append(&mut bytes(part)?);
                ensure!(
                    joined.len() as u64 <= MAX_SIZE,
                    "the parts have more than {MAX_SIZE} bytes"
                );
            }
            joined
        }
        Some((key, list)) => {
            let (ty, numbers) = numbers(&key, &list)?;
            let size = if ty == Type::BOOL { 4 } else { ty.bits() as usize / 8 };
            numbers.iter().flat_map(|bits| bits.to_le_bytes().into_iter().take(size)).collect()
        }
    };
    if let Some(size) = size {
        ensure!(
            (bytes.len() as u64..=MAX_SIZE).contains(&size),
            "`size` must be from {} to {MAX_SIZE}",
            bytes.len()
        );
        bytes.resize(size as usize, 0);
    }
    Ok(bytes)
}

/// The scalar type of a name such as `f32`, and the bits of each number in a list.
fn numbers(name: &str, list: &Value) -> Result<(Type, Vec<u64>)> {
    let bases = [BaseType::Bool, BaseType::Uint, BaseType::Int, BaseType::Float];
    let mut types = bases
        .into_iter()
        .flat_map(|base| [1, 8, 16, 32, 64].map(|bits| Type::try_vector(base, bits, 1)))
        .flatten();
    let ty = (types.find(|ty| format!("{ty:?}") == name)).with_context(|| {
        format!("unknown key `{name}`: expected a type such as u32, i16 or f32")
    })?;
    let bits = |number: &Value| match ty.base() {
        BaseType::Bool => number.as_bool().map(u64::from),
        BaseType::Uint => {
            number.as_u64().filter(|&number| Lanes::splat(ty, number).get(0) == number)
        }
        BaseType::Int => number
            .as_i64()
            .filter(|&number| Lanes::splat(ty, number as u64).signed(0) == number)
            .map(|number| number as u64),
        // JSON has no infinity or NaN, so those come as strings.
        BaseType::Float => number
            .as_f64()
            .or_else(|| number.as_str()?.parse().ok())
            .map(|number| float_to_bits(number, ty.bits())),
    };
    let list = list.as_array().with_context(|| format!("`{name}` must be a list"))?;
    let checked =
        list.iter().map(|number| bits(number).with_context(|| format!("{number} is no {name}")));
    Ok((ty, checked.collect::<Result<_>>()?))
}

fn image(mut data: Data) -> Result<Image> {
    let size = data.remove("size");
    let (key, content) = only_entry(data)?.context("expected `png`, or texels such as `f32`")?;
    if key == "png" {
        ensure!(size.is_none(), "a `png` has its own size");
        let path = content.as_str().context("`png` must be a path")?;
        return picture::load(Path::new(path)).context(path.to_owned());
    }
    let given: Vec<u32> =
        serde_json::from_value(size.context("expected a `size`")?).context("size")?;
    let size = [0, 1, 2].map(|axis| given.get(axis).copied().unwrap_or(1));
    let count = size.iter().fold(1u64, |count, &axis| count.saturating_mul(axis.into()));
    ensure!(
        given.len() <= 3 && (1..=MAX_SIZE / 64).contains(&count),
        "`size` must be up to three numbers, for 1 to {} texels",
        MAX_SIZE / 64
    );
    let (ty, numbers) = numbers(&key, &content)?;
    ensure!(
        ty != Type::BOOL && [4, 4 * count].contains(&(numbers.len() as u64)),
        "expected 4 numbers for each texel, or 4 for all"
    );
    let mut numbers = numbers.into_iter().cycle();
    Ok(Image::new(size, |_| Lanes::new(ty.with_components(4), numbers.by_ref().take(4))))
}

fn sampler(filter: Option<&str>, wrap: Option<&str>) -> Result<Sampler> {
    let filter = match filter {
        None | Some("linear") => Filter::Linear,
        Some("nearest") => Filter::Nearest,
        Some(other) => bail!("unknown filter `{other}`: expected linear or nearest"),
    };
    let wrap = match wrap {
        None | Some("repeat") => Wrap::Repeat,
        Some("mirror") => Wrap::MirroredRepeat,
        Some("edge") => Wrap::ClampToEdge,
        Some("border") => Wrap::ClampToBorder,
        Some(other) => bail!("unknown wrap `{other}`: expected repeat, mirror, edge or border"),
    };
    Ok(Sampler::new(filter, wrap))
}

fn stage_values(inputs: BTreeMap<String, Data>) -> Result<StageValues> {
    let mut values = StageValues::default();
    for (name, data) in inputs {
        let context = || format!("input `{name}`");
        let (key, list) = only_entry(data).with_context(context)?.with_context(context)?;
        let (ty, numbers) = numbers(&key, &list).with_context(context)?;
        let first = port(&name).with_context(context)?;
        for (lane, bits) in (0..).zip(numbers) {
            values.set(first.lane(lane, ty.bits()), Lanes::splat(ty, bits));
        }
    }
    Ok(values)
}

/// A location or a built-in, with the vertex in brackets if it has one: `2`, `Position[1]`.
fn port(name: &str) -> Result<Port> {
    let (place, vertex) =
        name.strip_suffix(']').and_then(|name| name.split_once('[')).unwrap_or((name, "0"));
    let port = place
        .parse()
        .ok()
        .map(Port::location)
        .or_else(|| BuiltIn::from_name(place).map(Port::built_in));
    Ok(port
        .context("expected a location, or a built-in such as FragCoord")?
        .vertex(vertex.parse()?))
}
