#version 460
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_integer_dot_product : require
#extension GL_EXT_expect_assume : require
#extension GL_EXT_control_flow_attributes2 : require
#extension GL_EXT_control_flow_attributes : require
layout(binding = 0) buffer Data { vec3 f; ivec3 e; uvec2 u; dvec2 d; f16vec2 h; i8vec4 b; int64_t l; mat2x3 m; };
layout(constant_id = 0) const uint count = 2;
const uvec2 open = uvec2(count * 2u, 3u);

void main() {
    vec3 whole;
    f = modf(f, whole) + whole + frexp(f, e) + ldexp(f, e) + refract(f, f.zyx, f.x);
    u = uaddCarry(u, open, u) + usubBorrow(u, open.yx, u);
    imulExtended(e, e, e, e);
    d = mix(d, d.yx, greaterThan(d, dvec2(h))) + packDouble2x32(u);
    h = unpackFloat2x16(u.x) + f16vec2(b.xy);
    l = pack64(e.xy) << b.z;
    e.x = dotEXT(b, b) + dotPacked4x8EXT(e.y, e.z) + bitCount(u.x);
    m = outerProduct(f, f.xy) * 2.0 + m * inverse(transpose(m) * m);
    float scratch[count];
    [[partial_count(2), dependency_length(4)]] for (uint i = 0u; expectEXT(i < count, true); i++) scratch[i] = f[i];
    [[flatten]] if (isnan(f.x)) f.y = scratch[u.x];
}
