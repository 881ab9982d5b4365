#version 450
#extension GL_GOOGLE_include_directive : require
#include "curve.glsl"

layout(binding = 0) uniform sampler2D scene;
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;

void main() {
    color = vec4(tone_curve(texture(scene, uv).rgb * EXPOSURE), 1.0);
}
