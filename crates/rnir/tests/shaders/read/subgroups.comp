#version 460
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_clustered : require
#extension GL_KHR_shader_subgroup_quad : require
#extension GL_KHR_shader_subgroup_rotate : require
#extension GL_KHR_shader_subgroup_shuffle : require
#extension GL_KHR_shader_subgroup_shuffle_relative : require
#extension GL_KHR_shader_subgroup_vote : require
#extension GL_NV_shader_subgroup_partitioned : require
#extension GL_AMD_shader_ballot : require
#extension GL_AMD_shader_trinary_minmax : require
#extension GL_ARB_shader_group_vote : require
layout(local_size_x = 32) in;
layout(binding = 0) buffer Data { vec2 f; int i; uint u; };

void main() {
    bool b = subgroupElect() || subgroupAllEqual(f) || subgroupAllEqual(i) || subgroupXor(u > 2u);
    uvec4 ballot = subgroupBallot(subgroupAny(b) && anyInvocationARB(b));
    u = subgroupBallotExclusiveBitCount(ballot) + subgroupBallotFindMSB(ballot) + subgroupMax(u);
    i = subgroupInclusiveMin(i) + subgroupClusteredAnd(i, 4) + subgroupQuadSwapDiagonal(i);
    f = subgroupExclusiveMul(f) + subgroupShuffleUp(f, u) + subgroupBroadcast(f, 3) + subgroupQuadBroadcast(f, 1);
    f += subgroupRotate(f, u) + subgroupPartitionedAddNV(f, subgroupPartitionNV(i));
    f = mid3(f, swizzleInvocationsAMD(f, uvec4(1, 0, 3, 2)), addInvocationsNonUniformAMD(f));
}
