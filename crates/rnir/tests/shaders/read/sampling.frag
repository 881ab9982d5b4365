#version 460
#extension GL_ARB_sparse_texture2 : require
#extension GL_ARB_sparse_texture_clamp : require
#extension GL_AMD_texture_gather_bias_lod : require
#extension GL_EXT_samplerless_texture_functions : require
layout(binding = 0) uniform sampler1D line;
layout(binding = 1) uniform sampler2D flat_;
layout(binding = 2) uniform sampler2DArrayShadow layers;
layout(binding = 3) uniform samplerCubeArrayShadow cubes;
layout(binding = 4) uniform isampler3D volume;
layout(binding = 5) uniform usampler2DMSArray samples;
layout(binding = 6) uniform samplerBuffer texels;
layout(binding = 7) uniform sampler2DShadow depth;
layout(binding = 8) uniform texture2D plain;
layout(binding = 9) uniform sampler linear;
layout(binding = 10, input_attachment_index = 0) uniform subpassInputMS attachment;
layout(constant_id = 0) const int shift = 1;
layout(location = 0) in vec4 p;
layout(location = 1) flat in ivec4 i;
layout(location = 0) out vec4 colour;

void main() {
    const ivec2 corners[4] = ivec2[](ivec2(-1, 2), ivec2(3, -4), ivec2(0), ivec2(5));
    vec4 sum = textureProj(line, p.xy) + textureProj(line, p, 0.5) + textureProjLod(flat_, p, 1.0);
    sum += textureProjGradOffset(flat_, p.xyz, p.xy, p.zw, ivec2(1, 2));
    sum += textureOffset(flat_, p.xy, ivec2(shift));
    sum += texture(layers, p) + texture(cubes, p, 0.5) + textureProj(depth, p);
    sum += textureGather(flat_, p.xy, 2) + textureGatherOffset(flat_, p.xy, i.xy);
    sum += textureGatherOffsets(flat_, p.xy, corners, 1) + textureGather(depth, p.xy, p.z);
    sum += textureGatherLodAMD(flat_, p.xy, p.z) + textureClampARB(flat_, p.xy, p.w);
    sum += texelFetchOffset(volume, i.xyz, i.w, ivec3(1)) + texelFetch(samples, i.xyz, i.w);
    sum += texelFetch(texels, i.x) + texelFetch(plain, i.xy, 0) + subpassLoad(attachment, i.x);
    sum += texture(sampler2D(plain, linear), p.xy);
    sum.xyz += textureSize(cubes, 1) + textureSize(samples) + textureQueryLevels(volume);
    sum.xy += textureQueryLod(layers, p.xy) + textureSamples(samples) + textureSize(texels);

    vec4 texel;
    float compared;
    int code = sparseTextureARB(flat_, p.xy, texel) | sparseTextureARB(depth, p.xyz, compared);
    sum += texel + compared;
    code |= sparseTextureGatherARB(flat_, p.xy, texel, 3);
    if (sparseTexelsResidentARB(code)) sum += texel;
    sum += interpolateAtSample(p, i.x) + interpolateAtOffset(p.y, p.zw) + interpolateAtCentroid(p);
    colour = sum + dFdxFine(p) + fwidthCoarse(p);
}
