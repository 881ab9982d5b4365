#version 450
// Places a mesh in the world, for lighting.frag.

layout(push_constant) uniform Transforms {
    mat4 model;
    mat4 view_projection;
} transforms;

layout(location = 0) in vec3 mesh_position;
layout(location = 1) in vec3 mesh_normal;
layout(location = 2) in vec2 mesh_uv;

layout(location = 0) out vec3 position;
layout(location = 1) out vec3 normal;
layout(location = 2) out vec2 uv;

void main() {
    vec4 world = transforms.model * vec4(mesh_position, 1.0);
    position = world.xyz;
    normal = mat3(transforms.model) * mesh_normal;
    uv = mesh_uv;
    gl_Position = transforms.view_projection * world;
}
