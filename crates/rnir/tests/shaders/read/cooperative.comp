#version 460
#extension GL_KHR_cooperative_matrix : require
#extension GL_NV_cooperative_matrix2 : require
#extension GL_NV_cooperative_vector : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_bfloat16 : require
layout(local_size_x = 32) in;
layout(constant_id = 0) const int size = 16;
layout(binding = 0) buffer Halves { float16_t halves[]; };
layout(binding = 1) buffer Brains { bf16vec2 brains; float f; };
#define Matrix(use) coopmat<float16_t, gl_ScopeSubgroup, size, size, use>

float16_t twice(const in uint row, const in uint column, const in float16_t x) { return x + x; }

void main() {
    Matrix(gl_MatrixUseA) a;
    Matrix(gl_MatrixUseAccumulator) sum = Matrix(gl_MatrixUseAccumulator)(0.0);
    for (int i = 0; i < 4; i++) {
        coopMatLoad(a, halves, i, size, gl_CooperativeMatrixLayoutRowMajor);
        sum = coopMatMulAdd(-a * halves[0], Matrix(gl_MatrixUseB)(halves[1]), sum + sum);
    }
    for (int i = 0; i < sum.length(); i++) sum[i] += halves[i];
    coopMatPerElementNV(sum, sum, twice);
    coopMatStore(sum, halves, 0, size, gl_CooperativeMatrixLayoutRowMajor);

    coopvecNV<float16_t, 6> v;
    coopVecLoadNV(v, halves, 0);
    v[2] = v[1];
    coopVecStoreNV(max(v * v, coopvecNV<float16_t, 6>(1.0)), halves, 16);

    brains = bf16vec2(bfloat16_t(1.5), bfloat16_t(f + float(brains.y)));
}
