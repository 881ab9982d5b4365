//! PNG files as textures and as render targets. Their bytes are the shader's numbers: no colour
//! space is applied.

use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use rnir::interp::{Binding, Image, Inputs, Outputs, Port, StageValues};
use rnir::{BaseType, Lanes, Modes, Module, Stage, Type};

const MAX_PIXELS: u64 = 1 << 22;

fn check_size([width, height]: [u32; 2]) -> Result<()> {
    ensure!(
        (1..=MAX_PIXELS).contains(&(u64::from(width) * u64::from(height))),
        "a picture has 1 to {MAX_PIXELS} pixels"
    );
    Ok(())
}

pub fn load(path: &Path) -> Result<Image> {
    let mut decoder = png::Decoder::new(BufReader::new(File::open(path)?));
    decoder.set_transformations(
        png::Transformations::normalize_to_color8() | png::Transformations::ALPHA,
    );
    let mut reader = decoder.read_info()?;
    check_size(reader.info().size().into())?;
    let mut bytes = vec![0; reader.output_buffer_size().context("the picture is too large")?];
    let frame = reader.next_frame(&mut bytes)?;
    let samples = frame.color_type.samples();
    let channels = if samples == 4 { [0, 1, 2, 3] } else { [0, 0, 0, 1] };
    Ok(Image::new([frame.width, frame.height, 1], |[x, y, _]| {
        let pixel = &bytes[y as usize * frame.line_size + x as usize * samples..];
        Lanes::from_floats(Type::VEC4, channels.map(|channel| f64::from(pixel[channel]) / 255.0))
    }))
}

/// What a full-screen quad would give each float input: (u, v, 0, 1), from 0 to 1 across the picture.
pub fn coordinates(module: &Module, [width, height]: [u32; 2]) -> Result<Vec<StageValues>> {
    check_size([width, height])?;
    let inputs = module.globals().iter().map(|&var| module.variable(var));
    let floats = inputs.filter(|input| {
        input.mode() == Modes::INPUT
            && input.ty().is_numeric()
            && input.ty().base() == BaseType::Float
    });
    let ports: Vec<_> = floats
        .filter_map(|input| {
            Some((
                Port::location(input.attributes.location?)
                    .component(input.attributes.component.unwrap_or(0)),
                input.ty(),
            ))
        })
        .collect();
    let pixel = |number: u32| {
        let [u, v] = [(number % width, width), (number / width, height)]
            .map(|(at, size)| (f64::from(at) + 0.5) / f64::from(size));
        ports.iter().fold(StageValues::default(), |values, &(port, ty)| {
            values.with(port, Lanes::from_floats(ty, [u, v, 0.0, 1.0]))
        })
    };
    Ok((0..width * height).map(pixel).collect())
}

/// The colours at location 0 of a fragment shader, or else the first storage image, as a PNG.
pub fn render(module: &Module, inputs: &Inputs, outputs: &Outputs) -> Result<Vec<u8>> {
    if inputs.entry_point(module)?.stage == Stage::FRAGMENT {
        let pixels = outputs.stage_outputs().iter().flat_map(|pixel| {
            let mut color = [0, 0, 0, if pixel.discarded { 0 } else { 255 }];
            for (port, scalar) in pixel.values.iter() {
                if let Some(channel) =
                    (0..4).position(|channel| port == Port::location(0).component(channel))
                {
                    color[channel] = byte(&scalar, 0);
                }
            }
            color
        });
        return encode(inputs.extent, &pixels.collect::<Vec<_>>());
    }
    let variables = module.globals().iter().map(|&var| module.variable(var));
    let image = variables
        .filter(|variable| module.image_of(variable.ty()).is_some_and(|image| image.storage))
        .filter(|variable| !variable.attributes.qualifiers.contains(rnir::Qualifiers::NON_WRITABLE))
        .find_map(|variable| outputs.image(Binding::new(variable.set?, variable.binding?)))
        .context("--png needs a fragment shader, or a storage image among the inputs")?;
    let [width, height, _] = image.size();
    let texels =
        (0..width * height).filter_map(|number| image.texel([number % width, number / width, 0]));
    encode(
        [width, height],
        &texels.flat_map(|texel| [0, 1, 2, 3].map(|lane| byte(&texel, lane))).collect::<Vec<_>>(),
    )
}

fn byte(lanes: &Lanes, lane: usize) -> u8 {
    match lanes.ty().base() {
        BaseType::Float => (lanes.float(lane) * 255.0).round() as u8,
        _ => lanes.get(lane).min(255) as u8,
    }
}

fn encode([width, height]: [u32; 2], pixels: &[u8]) -> Result<Vec<u8>> {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, width, height);
    encoder.set_color(png::ColorType::Rgba);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(pixels)?;
    writer.finish()?;
    Ok(file)
}
