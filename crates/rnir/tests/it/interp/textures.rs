//! Filtering, levels, faces, queries and storage images.

use rnir::interp::{Binding, Filter, Image, Inputs, Sampler, Wrap};
use rnir::{Lanes, Type};

use super::{DATA, color, floats, run, shader};

/// Each texel holds its position and its level.
fn positions(sizes: &[[u32; 3]]) -> Image {
    let texel = |level: usize| {
        move |[x, y, z]: [u32; 3]| floats(&[x.into(), y.into(), z.into(), level as f64])
    };
    (1..sizes.len()).fold(Image::new(sizes[0], texel(0)), |image, level| {
        image.with_level(sizes[level], texel(level))
    })
}

fn check(kind: &str, image: Image, sampler: Sampler, cases: &[(&str, [f64; 4])]) {
    let stores: String = cases
        .iter()
        .enumerate()
        .map(|(row, (value, _))| format!("results[{row}] = {value};"))
        .collect();
    let source = format!(
        "layout(binding = 0) uniform {kind} t; layout(binding = 1) buffer Out {{ vec4 results[]; }};
         void main() {{ vec2 p = gl_FragCoord.xy; {stores} }}"
    );
    let (mut inputs, results) = (Inputs::default(), Binding::new(0, 1));
    inputs.images.insert(DATA, image);
    inputs.samplers.insert(DATA, sampler);
    inputs.buffers.insert(results, vec![0; 16 * cases.len()]);
    let words =
        rnir_testkit::to_words(run(&shader("frag", &source), &inputs).buffer(results).unwrap());
    for (found, (value, expected)) in words.chunks(4).zip(cases) {
        assert_eq!(
            Lanes::new(Type::VEC4, found.iter().map(|&word| word.into())),
            floats(expected),
            "{value}"
        );
    }
}

fn mipmapped() -> Image {
    positions(&[[4, 4, 1], [2, 2, 1], [1, 1, 1]])
}

#[test]
fn linear_filtering_and_levels() {
    let cases = [
        ("textureLod(t, vec2(0.5, 0.4375), 0)", [1.5, 1.25, 0.0, 0.0]),
        ("textureLod(t, vec2(0, 0.125), 0)", [1.5, 0.0, 0.0, 0.0]),
        ("textureLod(t, vec2(0.5), 0.25)", [1.25, 1.25, 0.0, 0.25]),
        ("textureLod(t, vec2(0.5), 9)", [0.0, 0.0, 0.0, 2.0]),
        ("texture(t, p / 2)", [0.0, 0.0, 0.0, 1.0]),
        ("texture(t, p / 4, 2)", [0.0, 0.0, 0.0, 2.0]),
        ("textureProj(t, vec3(p, 2))", [0.0, 0.0, 0.0, 1.0]),
        ("textureGrad(t, vec2(0.75), vec2(0), vec2(0, 0.5))", [1.0, 1.0, 0.0, 1.0]),
        ("textureLodOffset(t, vec2(0.125), 0, ivec2(2, -1))", [2.0, 3.0, 0.0, 0.0]),
        (
            "textureGather(t, vec2(0.5), 0) + 10 * textureGather(t, vec2(0.5), 1)",
            [21.0, 22.0, 12.0, 11.0],
        ),
        ("texelFetch(t, ivec2(1, 0), 1)", [1.0, 0.0, 0.0, 1.0]),
        ("vec4(textureSize(t, 1), textureQueryLevels(t), 0)", [2.0, 2.0, 3.0, 0.0]),
        ("textureQueryLod(t, p * 4).xyxy", [2.0, 4.0, 2.0, 4.0]),
    ];
    check("sampler2D", mipmapped(), Sampler::default(), &cases);
}

#[test]
fn nearest_filtering_and_wrapping() {
    let wraps = [
        (Wrap::Repeat, 1.0, 3.0),
        (Wrap::MirroredRepeat, 2.0, 0.0),
        (Wrap::ClampToEdge, 3.0, 0.0),
        (Wrap::ClampToBorder, 0.0, 0.0),
    ];
    for (wrap, x, y) in wraps {
        let cases = [("textureLod(t, vec2(1.3, -0.1), 0.5)", [x, y, 0.0, 0.0])];
        check("sampler2D", mipmapped(), Sampler::new(Filter::Nearest, wrap), &cases);
    }
}

#[test]
fn other_shapes_of_texture() {
    let (linear, nearest) = (Sampler::default(), Sampler::new(Filter::Nearest, Wrap::Repeat));
    check(
        "sampler3D",
        positions(&[[2; 3]]),
        linear,
        &[("texture(t, vec3(0.25, 0.75, 0.5))", [0.0, 1.0, 0.5, 0.0])],
    );
    let layered = [
        ("texture(t, vec2(0.5, 1.6))", [0.5, 0.0, 2.0, 0.0]),
        ("textureSize(t, 0).xyxy", [2.0, 3.0, 2.0, 3.0]),
    ];
    check("sampler1DArray", positions(&[[2, 1, 3]]), linear, &layered);
    let faces = [
        ("texture(t, vec4(2, 1, -1, 0))", [1.0, 0.0, 0.0, 0.0]),
        ("texture(t, vec4(-1, -2, -1, 0))", [0.0, 1.0, 3.0, 0.0]),
        ("texture(t, vec4(1, -1, -2, 1))", [0.0, 1.0, 11.0, 0.0]),
        ("textureSize(t, 0).xyzz", [2.0; 4]),
    ];
    check("samplerCubeArray", positions(&[[2, 2, 12]]), nearest, &faces);
    let shadow = [(
        "vec4(texture(t, vec3(0.625, 0.5, 0.5)), textureGather(t, vec2(0.5), 0.5).xyz)",
        [0.75, 0.0, 1.0, 1.0],
    )];
    check("sampler2DShadow", positions(&[[2, 2, 1]]), linear, &shadow);
    let samples = Image::multisampled([1; 3], 4, |_, sample| floats(&[sample.into(); 4]));
    check(
        "sampler2DMS",
        samples,
        linear,
        &[("texelFetch(t, ivec2(0), 3) + textureSamples(t)", [7.0; 4])],
    );
}

#[test]
fn separate_samplers_attachments_and_storage_images() {
    let module = shader(
        "frag",
        "layout(binding = 0) uniform texture2D t[2]; layout(binding = 1) uniform sampler s;
         layout(binding = 2, input_attachment_index = 0) uniform subpassInput below;
         layout(binding = 3, r32ui) uniform uimage2D counts; layout(location = 0) out vec4 color;
         vec4 pick(texture2D image) { return texture(sampler2D(image, s), vec2(0.4)); }
         void main() {
             color = pick(t[1]) + 10 * subpassLoad(below);
             imageAtomicAdd(counts, ivec2(0), 5);
             if (gl_FragCoord.x > 1) imageStore(counts, ivec2(1, 0), imageLoad(counts, ivec2(0)) + 1);
         }",
    );
    let (mut inputs, counts) = (Inputs::default(), Binding::new(0, 3));
    inputs.extent = [2, 1];
    inputs.images.insert(DATA.element(1), positions(&[[4, 4, 1]]));
    inputs.samplers.insert(Binding::new(0, 1), Sampler::new(Filter::Nearest, Wrap::Repeat));
    inputs.images.insert(Binding::new(0, 2), positions(&[[2, 1, 1]]));
    inputs.images.insert(counts, Image::new([2, 1, 1], |_| Lanes::zero(Type::U32)));
    let outputs = run(&module, &inputs);
    assert_eq!(color(&outputs, 1), Some([11.0, 1.0, 0.0, 0.0]));
    assert_eq!(
        [0, 1].map(|x| outputs.image(counts).unwrap().texel([x, 0, 0]).unwrap().get(0)),
        [10, 11]
    );
}
