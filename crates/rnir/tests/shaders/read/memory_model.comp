#version 460
#pragma use_vulkan_memory_model
#extension GL_KHR_memory_scope_semantics : require
#extension GL_EXT_shader_atomic_float : require
#extension GL_EXT_shader_atomic_float2 : require
#extension GL_EXT_shader_atomic_int64 : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_shader_image_load_formatted : require
#extension GL_EXT_buffer_reference2 : require
#extension GL_EXT_buffer_reference_uvec2 : require
#extension GL_EXT_debug_printf : require
layout(local_size_x_id = 0) in;
layout(constant_id = 1) const int count = 2;
layout(buffer_reference) buffer Node;
layout(buffer_reference, buffer_reference_align = 16) buffer Node { Node next; uint value; };
layout(binding = 0) coherent buffer Data { uint n; float f; uint64_t wide; volatile int v; uvec2 address; Node first; uint tail[]; };
layout(binding = 1, r32ui) workgroupcoherent uniform uimageCubeArray counts;
layout(binding = 2) volatile uniform image2DMS samples;
shared uint local[count * 2];

void main() {
    for (Node node = first; uint64_t(node) != 0; node = node.next) n += node.value;
    Node(address).value = uvec2(first + 1).x + Node(wide).value;
    atomicStore(n, atomicLoad(local[1], gl_ScopeWorkgroup, gl_StorageSemanticsShared, gl_SemanticsAcquire), gl_ScopeDevice, 0, 0);
    f = atomicAdd(f, 1.0) + atomicMin(f, 2.0);
    wide = atomicMax(wide, 3ul) + atomicCompSwap(n, 1u, 2u) + tail.length() + v;
    imageStore(counts, ivec3(1), imageLoad(counts, ivec3(2)) + imageAtomicAdd(counts, ivec3(3), 1u));
    imageStore(samples, ivec2(1), 2, imageLoad(samples, imageSize(samples), imageSamples(samples)));
    controlBarrier(gl_ScopeWorkgroup, gl_ScopeWorkgroup, gl_StorageSemanticsShared, gl_SemanticsAcquireRelease);
    memoryBarrierBuffer();
    debugPrintfEXT("%u of %d", gl_WorkGroupSize.x, count);
}
