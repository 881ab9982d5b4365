//! `lower-tex` and `lower-input-attachments`, against shaders that were lowered by hand.

use rnir::interp::{Binding, Image, Inputs};
use rnir::{Module, Type};
use rnir_testkit::{glsl_with, to_bytes};

use super::{assert_refused, assert_same, changed, lowered, run_passes, shader};
use crate::support::{assert_writes_valid_spirv, count, floats, output_of};

const PORTS: &str = "layout(location = 0) in vec4 p; layout(location = 1) in vec4 q; layout(location = 0) out vec4 color;";

fn fragment(uniform: &str, expression: &str) -> Module {
    shader(
        "frag",
        &format!(
            "{PORTS} layout(binding = 0) uniform {uniform} t; void main() {{ color = vec4({expression}); }}"
        ),
    )
}

#[test]
fn projectors_divide_coordinates_and_comparators() {
    for (uniform, expression) in [
        ("sampler2D", "textureProj(t, p)"),
        ("sampler1D", "textureProjLod(t, p.xy, 1)"),
        ("sampler3D", "textureProjOffset(t, p, ivec3(1, 0, -1))"),
        ("sampler2DShadow", "textureProjGrad(t, p, q.xy, q.zw)"),
    ] {
        let after = lowered(&fragment(uniform, expression), "lower-tex:projector", &[]);
        assert!(!after.to_string().contains("projector"), "{after}");
        assert_writes_valid_spirv(&after);
    }
}

#[test]
fn rectangles_become_2d() {
    let source = format!(
        "#version 460\n{PORTS} layout(binding = 0) uniform sampler2DRect t;
         void main() {{ color = textureProj(t, p) + textureGrad(t, p.xy, q.xy, q.zw) + texelFetch(t, ivec2(1, 0)) + textureSize(t).xyxy; }}"
    );
    let after = changed(
        &rnir::read(&to_bytes(&glsl_with("frag", &source, &[]))).unwrap(),
        "lower-tex:rect",
        &[],
    );
    assert!(!after.to_string().contains("Rect"), "{after}");
    assert_writes_valid_spirv(&after);
    let size = "vec2(textureSize(t, 0))";
    let by_hand = format!(
        "texture(t, p.xy / p.w / {size}) + textureGrad(t, p.xy / {size}, q.xy / {size}, q.zw / {size})
         + texelFetch(t, ivec2(1, 0), 0) + textureSize(t, 0).xyxy"
    );
    assert_same(&fragment("sampler2D", &by_hand), &after);
}

#[test]
fn gradients_become_the_level_of_the_longer() {
    let level = |x: &str, y: &str, size: &str| {
        format!("log2(max(length(({x}) * {size}), length(({y}) * {size})))")
    };
    let on_face = |d: &str| format!("({d}.xy * 9 - p.xy * {d}.z) / 81");
    let cases = [
        (
            "sampler1D",
            "textureGrad(t, p.x, q.x, q.y)",
            format!("textureLod(t, p.x, {})", level("q.x", "q.y", "textureSize(t, 0)")),
        ),
        (
            "sampler2DArray",
            "textureGrad(t, p.xyz, q.xy / 4, q.zw / 4)",
            format!(
                "textureLod(t, p.xyz, {})",
                level("q.xy / 4", "q.zw / 4", "textureSize(t, 0).xy")
            ),
        ),
        (
            "samplerCube",
            "textureGrad(t, vec3(p.x, 9, p.y), q.xzy * 9, q.wyz * 9)",
            format!(
                "textureLod(t, vec3(p.x, 9, p.y), {})",
                level(&on_face("q.xyz"), &on_face("q.wzy"), "4.5 * textureSize(t, 0)")
            ),
        ),
    ];
    for (uniform, expression, by_hand) in cases {
        let after = changed(&fragment(uniform, expression), "lower-tex:gradient", &["txd"]);
        assert_writes_valid_spirv(&after);
        assert_same(&fragment(uniform, &by_hand), &after);
    }
}

/// Samples one texel, whose planes hold these bytes, and gives the colour in bytes.
fn rgb_of(options: &str, planes: &[[f64; 4]]) -> [f64; 4] {
    let module = changed(
        &fragment("sampler2D", "textureLod(t, vec2(0.5), 0)"),
        &format!("lower-tex:{options}"),
        &[],
    );
    assert_eq!(count(&module, "txl"), planes.len());
    let plane =
        |bytes: &[f64; 4]| Image::new([1, 1, 1], |_| floats(&bytes.map(|byte| byte / 255.0)));
    let mut inputs = Inputs::default();
    inputs
        .images
        .insert(Binding::new(0, 0), plane(&[0.0; 4]).with_planes(planes.iter().map(plane)));
    let color = output_of(&module, &inputs, Type::VEC4);
    [0, 1, 2, 3].map(|lane| color.float(lane) * 255.0)
}

#[test]
fn yuv_gives_the_primaries() {
    let check = |options, planes: &[[f64; 4]], [r, g, b]: [f64; 3]| {
        let found = rgb_of(options, planes);
        let is_near = found
            .iter()
            .zip([r, g, b, 255.0])
            .all(|(found, expected)| (found - expected).abs() < 1.5);
        assert!(is_near, "{options}: {found:?}");
    };
    let x = |byte| [byte, 1.0, 2.0, 3.0];
    check("yuv=y-uv", &[x(16.0), [128.0, 128.0, 0.0, 0.0]], [0.0, 0.0, 0.0]);
    check("yuv=y-uv:binding=0", &[x(81.0), [90.0, 240.0, 0.0, 0.0]], [255.0, 0.0, 0.0]);
    check("yuv=y-u-v:space=bt709", &[x(173.0), x(42.0), x(26.0)], [0.0, 255.0, 0.0]);
    check("yuv=yx-xuxv:space=bt2020", &[x(29.0), [0.0, 240.0, 0.0, 119.0]], [0.0, 0.0, 255.0]);
    check("yuv=y-u-v:full-range", &[x(150.0), x(44.0), x(21.0)], [0.0, 255.0, 0.0]);

    let mut module = fragment("sampler2D", "texture(t, p.xy)");
    assert!(!run_passes(&mut module, "lower-tex:yuv=y-uv:binding=1"));
    assert_refused(&module, "lower-tex", "name what to lower");
}

#[test]
fn subpass_loads_become_fetches() {
    let attachment = |kind: &str, load: &str| {
        let declaration =
            format!("layout(input_attachment_index = 1, binding = 0) uniform {kind} t;");
        shader(
            "frag",
            &format!("{PORTS} {declaration} void main() {{ color = {load} + gl_FragCoord; }}"),
        )
    };
    for (option, layer) in [("layer", "gl_Layer"), ("view", "gl_ViewIndex"), ("zero", "0")] {
        for (kind, load, texture, last) in [
            ("subpassInput", "subpassLoad(t)", "texture2DArray", 0),
            ("subpassInputMS", "subpassLoad(t, 1)", "texture2DMSArray", 1),
        ] {
            let after = changed(
                &attachment(kind, load),
                &format!("lower-input-attachments:layer={option}"),
                &["image_load"],
            );
            let text = after.to_string();
            assert!(
                !text.contains("InputAttachment")
                    && text.matches("built_in=FragCoord").count() == 1,
                "{text}"
            );
            assert_writes_valid_spirv(&after);
            let by_hand =
                format!("texelFetch(t, ivec3(gl_FragCoord.xy, {layer}), {last}) + gl_FragCoord");
            assert_same(&fragment(texture, &by_hand), &after);
        }
    }
}

#[test]
fn null_attachments_change_their_type_too() {
    let text = "
        capability Shader
        capability InputAttachment
        var output f32x4 @color (location=0)
        entry Fragment @main (OriginUpperLeft)
        fn @main() {
            %image = load_deref ptr<uniform, image<f32, SubpassData, storage>> null
            f32x4 %texel = image_load texture=%image, coord=[0, 0]
            store_deref @color, %texel
        }";
    let module = rnir::read(text.as_bytes()).unwrap();
    let after = changed(&module, "lower-input-attachments", &["image_load"]);
    assert!(after.to_string().contains("ptr<uniform, image<f32, 2D, arrayed>> null"), "{after}");
}
