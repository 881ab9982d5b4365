#version 460
layout(triangles, invocations = 2) in;
layout(points, max_vertices = 4) out;
layout(location = 0, stream = 1, xfb_buffer = 1, xfb_offset = 0, xfb_stride = 16) out vec4 captured;

void main() {
    captured = gl_in[gl_InvocationID].gl_Position;
    EmitStreamVertex(1);
    EndStreamPrimitive(1);
}
