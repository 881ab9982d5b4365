#version 450

layout(local_size_x = 64) in;
layout(binding = 0) buffer Values { float values[]; };

float scaled(float value) {
    return value * FACTOR;
}

void main() {
    values[gl_GlobalInvocationID.x] = scaled(values[gl_GlobalInvocationID.x]);
}
