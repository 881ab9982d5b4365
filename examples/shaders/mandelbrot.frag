#version 450
// The Mandelbrot set, for a square of 256 pixels. It needs no inputs.

layout(constant_id = 0) const int STEPS = 64;

layout(location = 0) out vec4 color;

vec2 square(vec2 z) {
    return vec2(z.x * z.x - z.y * z.y, 2.0 * z.x * z.y);
}

// The share of the steps that `c` takes to escape, or a negative number if it never does.
float escape(vec2 c) {
    vec2 z = c;
    for (int i = 0; i < STEPS; i++) {
        if (dot(z, z) > 4.0) return float(i) / float(STEPS);
        z = square(z) + c;
    }
    return -1.0;
}

void main() {
    float time = escape(gl_FragCoord.xy / 256.0 * 3.0 - vec2(2.2, 1.5));
    vec3 shade = 0.5 - 0.5 * cos(sqrt(max(time, 0.0)) * vec3(4.0, 5.5, 9.0));
    color = vec4(shade, 1.0);
}
