#version 450
// A textured surface under a few point lights, with optional fog.

layout(constant_id = 0) const bool FOG = true;

struct Light {
    vec3 position;
    float radius;
    vec3 color;
};

layout(set = 0, binding = 0) uniform Scene {
    vec3 eye;
    int light_count;
    vec4 fog; // color and density
    Light lights[8];
} scene;
layout(set = 1, binding = 0) uniform sampler2D albedo_map;

layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec2 uv;
layout(location = 0) out vec4 color;

float falloff(float reach, float radius) {
    if (reach >= radius) return 0.0;
    float rest = 1.0 - reach / radius;
    return rest * rest;
}

vec3 shade(Light light, vec3 albedo) {
    vec3 to_light = light.position - position;
    vec3 halfway = normalize(normalize(to_light) + normalize(scene.eye - position));
    float diffuse = max(dot(normalize(normal), normalize(to_light)), 0.0);
    float specular = pow(max(dot(normalize(normal), halfway), 0.0), 32.0);
    return (albedo * diffuse + specular) * light.color * falloff(length(to_light), light.radius);
}

void main() {
    vec4 albedo = texture(albedo_map, uv);
    if (albedo.a < 0.5) discard;

    vec3 lit = albedo.rgb * 0.05;
    for (int i = 0; i < scene.light_count; i++) {
        lit += shade(scene.lights[i], albedo.rgb);
    }
    if (FOG) {
        lit = mix(scene.fog.rgb, lit, exp(-scene.fog.a * distance(scene.eye, position)));
    }
    color = vec4(lit, 1.0);
}
