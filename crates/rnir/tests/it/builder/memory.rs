//! Loads, stores, copies, atomics and system values.

use rnir::interp::{Binding, Inputs};
use rnir::spv::BuiltIn;
use rnir::{AluOp, AtomicOp, Builder, Index, Intrinsic, Modes, Module, Stage, Type};
use rnir_testkit::{to_bytes, to_words};

use super::{assert_panics, value_of};
use crate::support::{assert_writes_valid_spirv, floats, run};

/// Runs four invocations of a compute shader on a buffer at binding 0.
fn words_after(words: &[u32], build: impl FnOnce(&mut Builder)) -> Vec<u32> {
    let module = Module::build_shader(Stage::GL_COMPUTE, "test", |b| {
        b.set_workgroup_size([4, 1, 1]);
        build(b);
    });
    assert_writes_valid_spirv(&module);
    let mut inputs = Inputs::default();
    inputs.buffers.insert(Binding::new(0, 0), to_bytes(words));
    to_words(run(&module, &inputs).buffer(Binding::new(0, 0)).unwrap())
}

#[test]
fn a_mask_is_clipped_to_the_width() {
    let stored = value_of(Type::VEC3, |b| {
        let local = b.local("v", Type::VEC3);
        b.store(local, 1.0);
        let masked = b.store_masked(local, 2.0, 0b1111_1101).unwrap();
        assert_eq!(b.index(masked, Index::WriteMask), 0b101);
        assert_eq!(b.store_masked(local, 3.0, 0b1000), None);
        b.load(local)
    });
    assert_eq!(stored, floats(&[2.0, 1.0, 2.0]));
}

#[test]
fn a_copy_goes_between_layouts() {
    let after = words_after(&[0, 0, 0, 0, 5, 6, 7, 8], |b| {
        let list = b.array_of(Type::U32, 4);
        let data = b.storage_buffer("data", 0, 0, &[("out", list), ("in", list)]);
        let (local, from, to) =
            (b.local("local", list), b.deref_member(data, "in"), b.deref_member(data, "out"));
        b.copy(local, from);
        let own = b.load_built_in(BuiltIn::LOCAL_INVOCATION_INDEX);
        let opposite = b.isub(3, own);
        let (to, from) = (b.deref_array(to, own), b.deref_array(local, opposite));
        b.copy(to, from);
    });
    assert_eq!(after, [8, 7, 6, 5, 5, 6, 7, 8]);
}

#[test]
fn atomics_subgroups_and_system_values() {
    let after = words_after(&[100, 2, 0], |b| {
        let data = b.storage_buffer(
            "data",
            0,
            0,
            &[("sum", Type::U32), ("flag", Type::U32), ("scan", Type::U32)],
        );
        let id = b.load_system_value(BuiltIn::LOCAL_INVOCATION_ID, 0, Type::U32.with_components(3));
        let [sum, flag, scan] = [0, 1, 2].map(|member| b.deref_struct(data, member));
        b.atomic(AtomicOp::Iadd, sum, id.x());
        b.atomic_swap(flag, id.x(), 9);
        let below = b.exclusive_scan(AluOp::Iadd, id.x());
        let last = b.read_invocation(below, 3);
        b.atomic(AtomicOp::Umax, scan, last);
    });
    assert_eq!(after, [106, 9, 3]);
}

#[test]
fn mode_tests() {
    let (generic, local) = (Modes::SHARED | Modes::GLOBAL, Modes::LOCAL);
    assert!(generic.may_be(Modes::SHARED) && !generic.must_be(Modes::SHARED));
    assert!(generic.must_be(generic | local) && generic.is_in_set(generic | local));
    assert!(!generic.is(Modes::UBO) && !generic.is_one_of(local) && !generic.is_in_set(local));
    assert!(Modes::PRIVATE.is(Modes::PRIVATE) && Modes::PRIVATE.is_one_of(local));
    assert_panics("expected a single mode", |_| generic.is(Modes::SHARED));
    assert_panics("expected a single mode", |_| generic.is_one_of(generic));
    assert_panics("expected shared, found shared+global", |_| generic.is_in_set(Modes::SHARED));
}

#[test]
fn misuse_says_what_was_expected() {
    assert_panics("expected a f32x4 for FragCoord", |b| {
        b.load_system_value(BuiltIn::FRAG_COORD, 0, Type::VEC2)
    });
    assert_panics("expected a f32x3, found a u32", |b| {
        let (local, one) = (b.local("v", Type::VEC3), b.imm(1.0));
        b.store(local, one)
    });
    assert_panics("expected a f32x2 to copy", |b| {
        let (to, from) = (b.local("to", Type::VEC2), b.local("from", Type::VEC3));
        b.copy(to, from)
    });
    assert_panics("the offset of load_scratch must be", |b| {
        let offset = b.imm_as(Type::U64, 0);
        b.intrinsic(Intrinsic::LoadScratch, Type::F32, &[offset], &[])
    });
}
