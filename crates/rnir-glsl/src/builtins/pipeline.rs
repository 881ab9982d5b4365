//! The built-in functions that work on memory, on other invocations or on the pipeline.

use rnir_ir::AluOp::{self, *};
use rnir_ir::spv::{GroupOperation, Opcode, Scope, memory_semantics as semantics};
use rnir_ir::{AtomicOp, Intrinsic as In, Type};

use super::overload::Slot::{Argument, Is, T};
use super::overload::*;
use super::{Atomic, ByBase, Operation};
use crate::dialect::{Extensions, NEVER, Need, ext, stages};
use crate::types::Ty;

const A_BOOL: Slot = is(Type::BOOL);
const AN_INT: Slot = is(Type::I32);
const A_UINT: Slot = is(Type::U32);
const A_FLOAT: Slot = is(Type::F32);
const VEC2: Slot = is(Type::VEC2);
const VEC3: Slot = is(Type::VEC3);
const MAT4X3: Slot = is(Type::matrix(Type::VEC3, 4));
const BALLOT: Slot = vector(Type::U32, 4);
const QUERY: Slot = Is(Ty::RayQuery);
const SCENE: Slot = Is(Ty::AccelerationStructure);

const fn derivative(intrinsic: In, need: Need) -> Pattern {
    let need = need.within(stages::FRAGMENT | stages::WORKGROUP);
    generic(HALF | FLOAT, T, &[T], Operation::Intrinsic(intrinsic)).needs(need)
}

const CONTROLLED: Need = Need::version(450, NEVER).or(ext::ARB_derivative_control);

const fn interpolate(parameters: &'static [Slot], intrinsic: In) -> Pattern {
    let any = ext::OES_shader_multisample_interpolation | ext::ARB_gpu_shader5;
    generic(HALF | FLOAT, T, parameters, Operation::Interpolate(intrinsic))
        .needs(Need::version(400, 320).or(any).within(stages::FRAGMENT))
        .precision_of(1)
}

pub const ADD: Atomic = combine(AtomicOp::Fadd, AtomicOp::Iadd, AtomicOp::Iadd);
pub const MIN: Atomic = combine(AtomicOp::Fmin, AtomicOp::Imin, AtomicOp::Umin);
pub const MAX: Atomic = combine(AtomicOp::Fmax, AtomicOp::Imax, AtomicOp::Umax);
pub const AND: Atomic = Atomic::Combine(ByBase([AtomicOp::Iand; 3]));
pub const OR: Atomic = Atomic::Combine(ByBase([AtomicOp::Ior; 3]));
pub const XOR: Atomic = Atomic::Combine(ByBase([AtomicOp::Ixor; 3]));
pub const EXCHANGE: Atomic = Atomic::Combine(ByBase([AtomicOp::Exchange; 3]));

const fn combine(float: AtomicOp, signed: AtomicOp, unsigned: AtomicOp) -> Atomic {
    Atomic::Combine(ByBase([float, signed, unsigned]))
}

const WORDS: Scalars = INT | UINT | INT64 | UINT64;
const WORDS_AND_FLOATS: Scalars = WORDS | FLOAT | DOUBLE;

const fn atomic(scalars: Scalars, parameters: &'static [Slot], atomic: Atomic) -> Pattern {
    let result = if matches!(atomic, Atomic::Store) { VOID } else { T };
    let is_scoped = parameters.len() > 3;
    generic(scalars, result, parameters, Operation::Atomic(atomic))
        .on(Shapes::Only(1))
        .in_place()
        .needs(if is_scoped { Need::MEMORY_SCOPES } else { Need::version(430, 310) })
}

const SCOPED: &[Slot] = &[T, T, AN_INT, AN_INT, AN_INT];

pub const ALL_MEMORY: u32 = semantics::UNIFORM_MEMORY
    | semantics::WORKGROUP_MEMORY
    | semantics::ATOMIC_COUNTER_MEMORY
    | semantics::IMAGE_MEMORY;

const fn memory_barrier(scope: Option<Scope>, storage: u32, need: Need) -> Pattern {
    fixed(VOID, &[], Operation::MemoryBarrier(scope, storage)).needs(need)
}

const BARRIERS: Need = Need::version(420, 310);
const IN_WORKGROUP: Need = Need::stage(stages::WORKGROUP);

const BASIC: Need = Need::extension(ext::KHR_shader_subgroup_basic);
const VOTE: Extensions = ext::KHR_shader_subgroup_vote;
const BALLOTS: Extensions = ext::KHR_shader_subgroup_ballot;
const SHUFFLE: Extensions = ext::KHR_shader_subgroup_shuffle;
const RELATIVE: Extensions = ext::KHR_shader_subgroup_shuffle_relative;
const ROTATE: Extensions = ext::KHR_shader_subgroup_rotate;
const QUAD: Extensions = ext::KHR_shader_subgroup_quad;

const fn subgroup(result: Slot, parameters: &'static [Slot], op: In, any: Extensions) -> Pattern {
    fixed(result, parameters, Operation::Intrinsic(op)).needs(Need::extension(any))
}

/// A function that gives another invocation's value.
const fn exchange(parameters: &'static [Slot], operation: Operation, any: Extensions) -> Pattern {
    generic(NUMBERS | BOOL, T, parameters, operation).needs(Need::extension(any))
}

const fn bit_count(operation: GroupOperation) -> Pattern {
    fixed(A_UINT, &[BALLOT], Operation::Indexed(In::BallotBitCount, operation.0))
        .needs(Need::extension(BALLOTS))
}

/// The types that a reduction takes, and its opcodes.
type Reduction = (Scalars, [AluOp; 3]);

const SUM: Reduction = (NUMBERS, [Fadd, Iadd, Iadd]);
const PRODUCT: Reduction = (NUMBERS, [Fmul, Imul, Imul]);
const LEAST: Reduction = (NUMBERS, [Fmin, Imin, Umin]);
const MOST: Reduction = (NUMBERS, [Fmax, Imax, Umax]);
const EVERY: Reduction = (INTEGERS | BOOL, [Iand; 3]);
const SOME: Reduction = (INTEGERS | BOOL, [Ior; 3]);
const PARITY: Reduction = (INTEGERS | BOOL, [Ixor; 3]);

const fn group(intrinsic: In, (scalars, ops): Reduction) -> Pattern {
    generic(scalars, T, &[T], Operation::Group(intrinsic, ByBase(ops)))
        .needs(Need::extension(ext::KHR_shader_subgroup_arithmetic))
}

const fn clustered((scalars, ops): Reduction) -> Pattern {
    generic(scalars, T, &[T, A_UINT], Operation::Group(In::Reduce, ByBase(ops)))
        .needs(Need::extension(ext::KHR_shader_subgroup_clustered))
}

const fn instruction(result: Slot, parameters: &'static [Slot], op: Opcode, need: Need) -> Pattern {
    fixed(result, parameters, Operation::Generic(op)).needs(need)
}

const fn clock(result: Slot, scope: Scope, extension: Extensions) -> Pattern {
    fixed(result, &[], Operation::Scoped(Opcode::READ_CLOCK_KHR, scope))
        .needs(Need::extension(extension))
}

const GEOMETRY: Need = Need::stage(stages::GEOMETRY);
const STREAMS: Need = Need::version(400, NEVER).or(ext::ARB_gpu_shader5).within(stages::GEOMETRY);
const INTERLOCK: Need =
    Need::extension(ext::ARB_fragment_shader_interlock).within(stages::FRAGMENT);
const VOTES: Need = Need::version(460, NEVER);
const QUAD_CONTROL: Need = Need::extension(ext::EXT_shader_quad_control);
const COOPERATIVE: Need = Need::extension(ext::KHR_cooperative_matrix);
const QUERIES: Need = Need::extension(ext::EXT_ray_query);

/// A function of a ray query alone.
const fn query(result: Slot, opcode: Opcode) -> Pattern {
    instruction(result, &[QUERY], opcode, QUERIES)
}

/// A function of a ray query's committed or candidate intersection.
const fn hit(result: Slot, opcode: Opcode) -> Pattern {
    instruction(result, &[QUERY, A_BOOL], opcode, QUERIES)
}

const A_U64: Slot = is(Type::U64);
const MATRIX_AT: &[Slot] = &[Argument(0), Argument(1), A_UINT, A_UINT, AN_INT];
const MATRIX_AT_64: &[Slot] = &[Argument(0), Argument(1), A_U64, A_UINT, AN_INT];
const MATRICES: &[Slot] = &[Argument(0), Argument(1), Argument(2)];

table! { NAMES, find, Pattern;
    "dFdx" => derivative(In::Ddx, Need::NOTHING);
    "dFdy" => derivative(In::Ddy, Need::NOTHING);
    "fwidth" => derivative(In::Fwidth, Need::NOTHING);
    "dFdxFine" => derivative(In::DdxFine, CONTROLLED);
    "dFdyFine" => derivative(In::DdyFine, CONTROLLED);
    "fwidthFine" => derivative(In::FwidthFine, CONTROLLED);
    "dFdxCoarse" => derivative(In::DdxCoarse, CONTROLLED);
    "dFdyCoarse" => derivative(In::DdyCoarse, CONTROLLED);
    "fwidthCoarse" => derivative(In::FwidthCoarse, CONTROLLED);
    "interpolateAtCentroid" => interpolate(&[T], In::InterpDerefAtCentroid);
    "interpolateAtSample" => interpolate(&[T, AN_INT], In::InterpDerefAtSample);
    "interpolateAtOffset" => interpolate(&[T, VEC2], In::InterpDerefAtOffset);
    "helperInvocationEXT" => fixed(A_BOOL, &[], Operation::Intrinsic(In::IsHelperInvocation))
        .needs(Need::extension(ext::EXT_demote_to_helper_invocation).within(stages::FRAGMENT));
    "beginInvocationInterlockARB" =>
        instruction(VOID, &[], Opcode::BEGIN_INVOCATION_INTERLOCK_EXT, INTERLOCK);
    "endInvocationInterlockARB" =>
        instruction(VOID, &[], Opcode::END_INVOCATION_INTERLOCK_EXT, INTERLOCK);
    "sparseTexelsResidentARB" =>
        subgroup(A_BOOL, &[AN_INT], In::SparseTexelsResident, ext::ARB_sparse_texture2);

    "EmitVertex" => fixed(VOID, &[], Operation::Intrinsic(In::EmitVertex)).needs(GEOMETRY);
    "EndPrimitive" => fixed(VOID, &[], Operation::Intrinsic(In::EndPrimitive)).needs(GEOMETRY);
    "EmitStreamVertex" => instruction(VOID, &[AN_INT], Opcode::EMIT_STREAM_VERTEX, STREAMS);
    "EndStreamPrimitive" => instruction(VOID, &[AN_INT], Opcode::END_STREAM_PRIMITIVE, STREAMS);
    "SetMeshOutputsEXT" => instruction(VOID, &[A_UINT, A_UINT], Opcode::SET_MESH_OUTPUTS_EXT,
        Need::MESH.within(stages::MESH));
    "EmitMeshTasksEXT" => fixed(VOID, &[A_UINT, A_UINT, A_UINT], Operation::EmitMeshTasks)
        .needs(Need::MESH.within(stages::TASK));

    "atomicAdd" => atomic(WORDS_AND_FLOATS, &[T, T], ADD), atomic(WORDS_AND_FLOATS, SCOPED, ADD);
    "atomicMin" => atomic(WORDS, &[T, T], MIN), atomic(WORDS, SCOPED, MIN);
    "atomicMax" => atomic(WORDS, &[T, T], MAX), atomic(WORDS, SCOPED, MAX);
    "atomicAnd" => atomic(WORDS, &[T, T], AND), atomic(WORDS, SCOPED, AND);
    "atomicOr" => atomic(WORDS, &[T, T], OR), atomic(WORDS, SCOPED, OR);
    "atomicXor" => atomic(WORDS, &[T, T], XOR), atomic(WORDS, SCOPED, XOR);
    "atomicExchange" => atomic(WORDS_AND_FLOATS, &[T, T], EXCHANGE),
        atomic(WORDS_AND_FLOATS, SCOPED, EXCHANGE);
    "atomicCompSwap" => atomic(WORDS, &[T, T, T], Atomic::CompareSwap),
        atomic(WORDS, &[T, T, T, AN_INT, AN_INT, AN_INT, AN_INT, AN_INT], Atomic::CompareSwap);
    "atomicLoad" => atomic(WORDS_AND_FLOATS, &[T, AN_INT, AN_INT, AN_INT], Atomic::Load);
    "atomicStore" => atomic(WORDS_AND_FLOATS, SCOPED, Atomic::Store);

    "barrier" => fixed(VOID, &[], Operation::Barrier)
        .needs(Need::stage(stages::WORKGROUP | stages::CONTROL));
    "controlBarrier" => fixed(VOID, &[AN_INT, AN_INT, AN_INT, AN_INT], Operation::ScopedBarrier)
        .needs(Need::MEMORY_SCOPES);
    "memoryBarrier" => memory_barrier(None, ALL_MEMORY, BARRIERS),
        fixed(VOID, &[AN_INT, AN_INT, AN_INT], Operation::ScopedBarrier).needs(Need::MEMORY_SCOPES);
    "memoryBarrierBuffer" => memory_barrier(None, semantics::UNIFORM_MEMORY, BARRIERS);
    "memoryBarrierImage" => memory_barrier(None, semantics::IMAGE_MEMORY, BARRIERS);
    "memoryBarrierShared" => memory_barrier(None, semantics::WORKGROUP_MEMORY, IN_WORKGROUP);
    "groupMemoryBarrier" => memory_barrier(Some(Scope::WORKGROUP), ALL_MEMORY, IN_WORKGROUP);

    "anyInvocation" => instruction(A_BOOL, &[A_BOOL], Opcode::SUBGROUP_ANY_KHR, VOTES);
    "allInvocations" => instruction(A_BOOL, &[A_BOOL], Opcode::SUBGROUP_ALL_KHR, VOTES);
    "allInvocationsEqual" => instruction(A_BOOL, &[A_BOOL], Opcode::SUBGROUP_ALL_EQUAL_KHR, VOTES);
    "subgroupBarrier" => fixed(VOID, &[], Operation::SubgroupBarrier).needs(BASIC);
    "subgroupMemoryBarrier" => memory_barrier(Some(Scope::SUBGROUP), ALL_MEMORY, BASIC);
    "subgroupMemoryBarrierBuffer" =>
        memory_barrier(Some(Scope::SUBGROUP), semantics::UNIFORM_MEMORY, BASIC);
    "subgroupMemoryBarrierImage" =>
        memory_barrier(Some(Scope::SUBGROUP), semantics::IMAGE_MEMORY, BASIC);
    "subgroupMemoryBarrierShared" => memory_barrier(Some(Scope::SUBGROUP),
        semantics::WORKGROUP_MEMORY, BASIC.within(stages::WORKGROUP));
    "subgroupElect" => subgroup(A_BOOL, &[], In::Elect, ext::KHR_shader_subgroup_basic);
    "subgroupAll" => subgroup(A_BOOL, &[A_BOOL], In::VoteAll, VOTE);
    "subgroupAny" => subgroup(A_BOOL, &[A_BOOL], In::VoteAny, VOTE);
    "subgroupAllEqual" => generic(NUMBERS | BOOL, A_BOOL, &[T], Operation::AllEqual)
        .needs(Need::extension(VOTE));
    "subgroupBallot" => subgroup(BALLOT, &[A_BOOL], In::Ballot, BALLOTS);
    "subgroupInverseBallot" => subgroup(A_BOOL, &[BALLOT], In::InverseBallot, BALLOTS);
    "subgroupBallotBitExtract" => subgroup(A_BOOL, &[BALLOT, A_UINT], In::BallotBitExtract, BALLOTS);
    "subgroupBallotBitCount" => bit_count(GroupOperation::REDUCE);
    "subgroupBallotInclusiveBitCount" => bit_count(GroupOperation::INCLUSIVE_SCAN);
    "subgroupBallotExclusiveBitCount" => bit_count(GroupOperation::EXCLUSIVE_SCAN);
    "subgroupBallotFindLSB" => subgroup(A_UINT, &[BALLOT], In::BallotFindLsb, BALLOTS);
    "subgroupBallotFindMSB" => subgroup(A_UINT, &[BALLOT], In::BallotFindMsb, BALLOTS);
    "subgroupBroadcast" => exchange(&[T, A_UINT], Operation::Intrinsic(In::ReadInvocation), BALLOTS);
    "subgroupBroadcastFirst" => exchange(&[T], Operation::Intrinsic(In::ReadFirstInvocation), BALLOTS);
    "subgroupShuffle" => exchange(&[T, A_UINT], Operation::Intrinsic(In::Shuffle), SHUFFLE);
    "subgroupShuffleXor" => exchange(&[T, A_UINT], Operation::Intrinsic(In::ShuffleXor), SHUFFLE);
    "subgroupShuffleUp" => exchange(&[T, A_UINT], Operation::Intrinsic(In::ShuffleUp), RELATIVE);
    "subgroupShuffleDown" => exchange(&[T, A_UINT], Operation::Intrinsic(In::ShuffleDown), RELATIVE);
    "subgroupRotate" => exchange(&[T, A_UINT],
        Operation::Scoped(Opcode::GROUP_NON_UNIFORM_ROTATE_KHR, Scope::SUBGROUP), ROTATE);
    "subgroupClusteredRotate" => exchange(&[T, A_UINT, A_UINT],
        Operation::Scoped(Opcode::GROUP_NON_UNIFORM_ROTATE_KHR, Scope::SUBGROUP), ROTATE);
    "subgroupQuadBroadcast" => exchange(&[T, A_UINT], Operation::Intrinsic(In::QuadBroadcast), QUAD);
    "subgroupQuadSwapHorizontal" => exchange(&[T], Operation::Indexed(In::QuadSwap, 0), QUAD);
    "subgroupQuadSwapVertical" => exchange(&[T], Operation::Indexed(In::QuadSwap, 1), QUAD);
    "subgroupQuadSwapDiagonal" => exchange(&[T], Operation::Indexed(In::QuadSwap, 2), QUAD);
    "subgroupQuadAll" =>
        instruction(A_BOOL, &[A_BOOL], Opcode::GROUP_NON_UNIFORM_QUAD_ALL_KHR, QUAD_CONTROL);
    "subgroupQuadAny" =>
        instruction(A_BOOL, &[A_BOOL], Opcode::GROUP_NON_UNIFORM_QUAD_ANY_KHR, QUAD_CONTROL);

    "subgroupAdd" => group(In::Reduce, SUM);
    "subgroupMul" => group(In::Reduce, PRODUCT);
    "subgroupMin" => group(In::Reduce, LEAST);
    "subgroupMax" => group(In::Reduce, MOST);
    "subgroupAnd" => group(In::Reduce, EVERY);
    "subgroupOr" => group(In::Reduce, SOME);
    "subgroupXor" => group(In::Reduce, PARITY);
    "subgroupInclusiveAdd" => group(In::InclusiveScan, SUM);
    "subgroupInclusiveMul" => group(In::InclusiveScan, PRODUCT);
    "subgroupInclusiveMin" => group(In::InclusiveScan, LEAST);
    "subgroupInclusiveMax" => group(In::InclusiveScan, MOST);
    "subgroupInclusiveAnd" => group(In::InclusiveScan, EVERY);
    "subgroupInclusiveOr" => group(In::InclusiveScan, SOME);
    "subgroupInclusiveXor" => group(In::InclusiveScan, PARITY);
    "subgroupExclusiveAdd" => group(In::ExclusiveScan, SUM);
    "subgroupExclusiveMul" => group(In::ExclusiveScan, PRODUCT);
    "subgroupExclusiveMin" => group(In::ExclusiveScan, LEAST);
    "subgroupExclusiveMax" => group(In::ExclusiveScan, MOST);
    "subgroupExclusiveAnd" => group(In::ExclusiveScan, EVERY);
    "subgroupExclusiveOr" => group(In::ExclusiveScan, SOME);
    "subgroupExclusiveXor" => group(In::ExclusiveScan, PARITY);
    "subgroupClusteredAdd" => clustered(SUM);
    "subgroupClusteredMul" => clustered(PRODUCT);
    "subgroupClusteredMin" => clustered(LEAST);
    "subgroupClusteredMax" => clustered(MOST);
    "subgroupClusteredAnd" => clustered(EVERY);
    "subgroupClusteredOr" => clustered(SOME);
    "subgroupClusteredXor" => clustered(PARITY);

    "clock2x32ARB" => clock(vector(Type::U32, 2), Scope::SUBGROUP, ext::ARB_shader_clock);
    "clockARB" => clock(A_U64, Scope::SUBGROUP, ext::ARB_shader_clock);
    "clockRealtime2x32EXT" =>
        clock(vector(Type::U32, 2), Scope::DEVICE, ext::EXT_shader_realtime_clock);
    "clockRealtimeEXT" => clock(A_U64, Scope::DEVICE, ext::EXT_shader_realtime_clock);
    "debugPrintfEXT" => fixed(VOID, &[Is(Ty::String)], Operation::Printf)
        .needs(Need::extension(ext::EXT_debug_printf)).precision_of(0);

    "coopMatLoad" => fixed(VOID, MATRIX_AT, Operation::CooperativeLoad).needs(COOPERATIVE),
        fixed(VOID, MATRIX_AT_64, Operation::CooperativeLoad).needs(COOPERATIVE);
    "coopMatStore" => fixed(VOID, MATRIX_AT, Operation::CooperativeStore).needs(COOPERATIVE),
        fixed(VOID, MATRIX_AT_64, Operation::CooperativeStore).needs(COOPERATIVE);
    "coopMatMulAdd" => fixed(Argument(2), MATRICES, Operation::CooperativeMulAdd).needs(COOPERATIVE),
        fixed(Argument(2), &[Argument(0), Argument(1), Argument(2), AN_INT],
            Operation::CooperativeMulAdd).needs(COOPERATIVE);

    "traceRayEXT" => fixed(VOID,
        &[SCENE, A_UINT, A_UINT, A_UINT, A_UINT, A_UINT, VEC3, A_FLOAT, VEC3, A_FLOAT, AN_INT],
        Operation::WithPayload(Opcode::TRACE_RAY_KHR))
        .needs(Need::RAY_TRACING.within(stages::TRACING));
    "executeCallableEXT" =>
        fixed(VOID, &[A_UINT, AN_INT], Operation::WithPayload(Opcode::EXECUTE_CALLABLE_KHR))
            .needs(Need::RAY_TRACING.within(stages::TRACING | stages::CALLABLE));
    "reportIntersectionEXT" => instruction(A_BOOL, &[A_FLOAT, A_UINT],
        Opcode::REPORT_INTERSECTION_KHR, Need::RAY_TRACING.within(stages::INTERSECTION));

    "rayQueryInitializeEXT" => instruction(VOID,
        &[QUERY, SCENE, A_UINT, A_UINT, VEC3, A_FLOAT, VEC3, A_FLOAT],
        Opcode::RAY_QUERY_INITIALIZE_KHR, QUERIES);
    "rayQueryTerminateEXT" => query(VOID, Opcode::RAY_QUERY_TERMINATE_KHR);
    "rayQueryGenerateIntersectionEXT" =>
        instruction(VOID, &[QUERY, A_FLOAT], Opcode::RAY_QUERY_GENERATE_INTERSECTION_KHR, QUERIES);
    "rayQueryConfirmIntersectionEXT" => query(VOID, Opcode::RAY_QUERY_CONFIRM_INTERSECTION_KHR);
    "rayQueryProceedEXT" => query(A_BOOL, Opcode::RAY_QUERY_PROCEED_KHR);
    "rayQueryGetRayTMinEXT" => query(A_FLOAT, Opcode::RAY_QUERY_GET_RAY_T_MIN_KHR);
    "rayQueryGetRayFlagsEXT" => query(A_UINT, Opcode::RAY_QUERY_GET_RAY_FLAGS_KHR);
    "rayQueryGetWorldRayOriginEXT" => query(VEC3, Opcode::RAY_QUERY_GET_WORLD_RAY_ORIGIN_KHR);
    "rayQueryGetWorldRayDirectionEXT" => query(VEC3, Opcode::RAY_QUERY_GET_WORLD_RAY_DIRECTION_KHR);
    "rayQueryGetIntersectionCandidateAABBOpaqueEXT" =>
        query(A_BOOL, Opcode::RAY_QUERY_GET_INTERSECTION_CANDIDATE_AABB_OPAQUE_KHR);
    "rayQueryGetIntersectionTypeEXT" => hit(A_UINT, Opcode::RAY_QUERY_GET_INTERSECTION_TYPE_KHR);
    "rayQueryGetIntersectionTEXT" => hit(A_FLOAT, Opcode::RAY_QUERY_GET_INTERSECTION_TKHR);
    "rayQueryGetIntersectionInstanceCustomIndexEXT" =>
        hit(AN_INT, Opcode::RAY_QUERY_GET_INTERSECTION_INSTANCE_CUSTOM_INDEX_KHR);
    "rayQueryGetIntersectionInstanceIdEXT" =>
        hit(AN_INT, Opcode::RAY_QUERY_GET_INTERSECTION_INSTANCE_ID_KHR);
    "rayQueryGetIntersectionInstanceShaderBindingTableRecordOffsetEXT" => hit(A_UINT,
        Opcode::RAY_QUERY_GET_INTERSECTION_INSTANCE_SHADER_BINDING_TABLE_RECORD_OFFSET_KHR);
    "rayQueryGetIntersectionGeometryIndexEXT" =>
        hit(AN_INT, Opcode::RAY_QUERY_GET_INTERSECTION_GEOMETRY_INDEX_KHR);
    "rayQueryGetIntersectionPrimitiveIndexEXT" =>
        hit(AN_INT, Opcode::RAY_QUERY_GET_INTERSECTION_PRIMITIVE_INDEX_KHR);
    "rayQueryGetIntersectionBarycentricsEXT" =>
        hit(VEC2, Opcode::RAY_QUERY_GET_INTERSECTION_BARYCENTRICS_KHR);
    "rayQueryGetIntersectionFrontFaceEXT" =>
        hit(A_BOOL, Opcode::RAY_QUERY_GET_INTERSECTION_FRONT_FACE_KHR);
    "rayQueryGetIntersectionObjectRayDirectionEXT" =>
        hit(VEC3, Opcode::RAY_QUERY_GET_INTERSECTION_OBJECT_RAY_DIRECTION_KHR);
    "rayQueryGetIntersectionObjectRayOriginEXT" =>
        hit(VEC3, Opcode::RAY_QUERY_GET_INTERSECTION_OBJECT_RAY_ORIGIN_KHR);
    "rayQueryGetIntersectionObjectToWorldEXT" =>
        hit(MAT4X3, Opcode::RAY_QUERY_GET_INTERSECTION_OBJECT_TO_WORLD_KHR);
    "rayQueryGetIntersectionWorldToObjectEXT" =>
        hit(MAT4X3, Opcode::RAY_QUERY_GET_INTERSECTION_WORLD_TO_OBJECT_KHR);
    "rayQueryGetIntersectionTriangleVertexPositionsEXT" =>
        instruction(VOID, &[QUERY, A_BOOL, Argument(2)],
            Opcode::RAY_QUERY_GET_INTERSECTION_TRIANGLE_VERTEX_POSITIONS_KHR,
            Need::extension(ext::EXT_ray_tracing_position_fetch)).writes_from(2);
}
