#version 450
// Counts the values of a buffer in 64 bins, first in shared memory.

layout(local_size_x = 64) in;

layout(set = 0, binding = 0, std430) readonly buffer Samples { float samples[]; };
layout(set = 0, binding = 1, std430) buffer Histogram { uint histogram[64]; };

shared uint bins[64];

uint bin_of(float value) {
    return uint(clamp(value, 0.0, 1.0) * 63.0);
}

void main() {
    uint lane = gl_LocalInvocationIndex;
    bins[lane] = 0u;
    barrier();

    for (uint i = gl_GlobalInvocationID.x; i < samples.length(); i += 64u * gl_NumWorkGroups.x) {
        atomicAdd(bins[bin_of(samples[i])], 1u);
    }
    barrier();

    if (bins[lane] != 0u) atomicAdd(histogram[lane], bins[lane]);
}
