//! The effects of generic instructions: all of them, unless this table knows better.
//!
//! An opcode is known by its class in the grammar or by being listed, so one that a newer grammar
//! adds starts out safe. `tests/generic-effects.txt` lists the result for each.

use crate::spv::{Class, Opcode};
use crate::{Effects, Generic, Module, TypeKind};

/// A function of the arguments, which may be undefined for some.
const PARTIAL: Effects = Effects::GUARDED;
/// A function of the arguments in all active invocations.
const COLLECTIVE: Effects = Effects::CONVERGENT.union(Effects::GUARDED);
/// It reads state that is its own, and that no load or store reaches.
const QUERY: Effects = Effects::READS.union(Effects::GUARDED);
/// It changes such state.
const STATEFUL: Effects = QUERY.union(Effects::KEEP);

pub(crate) fn generic_effects(module: &Module, generic: &Generic) -> Effects {
    let takes_pointer = generic.arg_types().any(|ty| module.as_pointer(ty).is_some());
    let is_cooperative = |ty| matches!(module.kind(ty), TypeKind::Generic(_));
    match generic.set.map(|set| module.text(set)) {
        Some("GLSL.std.450") if takes_pointer => Effects::all(),
        Some("GLSL.std.450" | "SPV_AMD_shader_trinary_minmax") => Effects::empty(),
        Some(set) if set.starts_with("NonSemantic.") => STATEFUL,
        Some(_) => Effects::all(),
        None if is_core_arithmetic(generic.opcode) => {
            if generic.arg_types().any(is_cooperative) {
                COLLECTIVE
            } else {
                PARTIAL
            }
        }
        None => match of_opcode(generic.opcode) {
            COLLECTIVE if takes_pointer => Effects::all(),
            effects => effects,
        },
    }
}

/// Whether SPIR-V 1.0 has this opcode for computing a value from others.
fn is_core_arithmetic(opcode: Opcode) -> bool {
    use Class::*;
    opcode.info().is_some_and(|info| {
        matches!(info.class(), Composite | Conversion | Arithmetic | RelationalAndLogical | Bit)
            && info.first_version() == Some(0)
    })
}

fn of_opcode(opcode: Opcode) -> Effects {
    use Opcode as O;
    match opcode {
        O::PTR_EQUAL
        | O::PTR_NOT_EQUAL
        | O::FMA_KHR
        | O::S_DOT
        | O::U_DOT
        | O::SU_DOT
        | O::S_DOT_ACC_SAT
        | O::U_DOT_ACC_SAT
        | O::SU_DOT_ACC_SAT
        | O::COOPERATIVE_MATRIX_LENGTH_KHR
        | O::COOPERATIVE_MATRIX_LENGTH_NV => Effects::empty(),
        O::PTR_DIFF
        | O::UNTYPED_ACCESS_CHAIN_KHR
        | O::UNTYPED_IN_BOUNDS_ACCESS_CHAIN_KHR
        | O::UNTYPED_PTR_ACCESS_CHAIN_KHR
        | O::UNTYPED_IN_BOUNDS_PTR_ACCESS_CHAIN_KHR
        | O::UNTYPED_ARRAY_LENGTH_KHR
        | O::CONVERT_U_TO_ACCELERATION_STRUCTURE_KHR
        | O::COMPOSITE_CONSTRUCT_REPLICATE_EXT
        | O::BUFFER_POINTER_EXT
        | O::UNTYPED_IMAGE_TEXEL_POINTER_EXT
        | O::CONVERT_U_TO_IMAGE_NV
        | O::CONVERT_U_TO_SAMPLER_NV
        | O::CONVERT_U_TO_SAMPLED_IMAGE_NV => PARTIAL,
        O::RAY_QUERY_GET_INTERSECTION_TYPE_KHR
        | O::RAY_QUERY_GET_INTERSECTION_TRIANGLE_VERTEX_POSITIONS_KHR
        | O::RAY_QUERY_GET_INTERSECTION_CLUSTER_ID_NV
        | O::RAY_QUERY_GET_INTERSECTION_SPHERE_POSITION_NV
        | O::RAY_QUERY_GET_INTERSECTION_SPHERE_RADIUS_NV
        | O::RAY_QUERY_GET_INTERSECTION_LSS_POSITIONS_NV
        | O::RAY_QUERY_GET_INTERSECTION_LSS_RADII_NV
        | O::RAY_QUERY_GET_INTERSECTION_LSS_HIT_VALUE_NV
        | O::RAY_QUERY_GET_RAY_T_MIN_KHR
        | O::RAY_QUERY_GET_RAY_FLAGS_KHR
        | O::RAY_QUERY_GET_INTERSECTION_TKHR
        | O::RAY_QUERY_GET_INTERSECTION_INSTANCE_CUSTOM_INDEX_KHR
        | O::RAY_QUERY_GET_INTERSECTION_INSTANCE_ID_KHR
        | O::RAY_QUERY_GET_INTERSECTION_INSTANCE_SHADER_BINDING_TABLE_RECORD_OFFSET_KHR
        | O::RAY_QUERY_GET_INTERSECTION_GEOMETRY_INDEX_KHR
        | O::RAY_QUERY_GET_INTERSECTION_PRIMITIVE_INDEX_KHR
        | O::RAY_QUERY_GET_INTERSECTION_BARYCENTRICS_KHR
        | O::RAY_QUERY_GET_INTERSECTION_FRONT_FACE_KHR
        | O::RAY_QUERY_GET_INTERSECTION_CANDIDATE_AABB_OPAQUE_KHR
        | O::RAY_QUERY_GET_INTERSECTION_OBJECT_RAY_DIRECTION_KHR
        | O::RAY_QUERY_GET_INTERSECTION_OBJECT_RAY_ORIGIN_KHR
        | O::RAY_QUERY_GET_WORLD_RAY_DIRECTION_KHR
        | O::RAY_QUERY_GET_WORLD_RAY_ORIGIN_KHR
        | O::RAY_QUERY_GET_INTERSECTION_OBJECT_TO_WORLD_KHR
        | O::RAY_QUERY_GET_INTERSECTION_WORLD_TO_OBJECT_KHR => QUERY,
        O::RAY_QUERY_INITIALIZE_KHR
        | O::RAY_QUERY_TERMINATE_KHR
        | O::RAY_QUERY_GENERATE_INTERSECTION_KHR
        | O::RAY_QUERY_CONFIRM_INTERSECTION_KHR
        | O::RAY_QUERY_PROCEED_KHR
        | O::RAY_QUERY_IS_SPHERE_HIT_NV
        | O::RAY_QUERY_IS_LSS_HIT_NV => STATEFUL,
        O::SUBGROUP_BALLOT_KHR
        | O::SUBGROUP_FIRST_INVOCATION_KHR
        | O::SUBGROUP_ALL_KHR
        | O::SUBGROUP_ANY_KHR
        | O::SUBGROUP_ALL_EQUAL_KHR
        | O::GROUP_NON_UNIFORM_ROTATE_KHR
        | O::SUBGROUP_SHUFFLE_INTEL
        | O::SUBGROUP_SHUFFLE_DOWN_INTEL
        | O::SUBGROUP_SHUFFLE_UP_INTEL
        | O::SUBGROUP_SHUFFLE_XOR_INTEL => COLLECTIVE,
        // These are generic where an offset or a component is no constant yet.
        O::IMAGE_GATHER | O::IMAGE_DREF_GATHER => COLLECTIVE,
        O::IMAGE_SPARSE_GATHER | O::IMAGE_SPARSE_DREF_GATHER => COLLECTIVE,
        _ if opcode.info().is_some_and(|info| info.class() == Class::NonUniform) => COLLECTIVE,
        _ => Effects::all(),
    }
}
