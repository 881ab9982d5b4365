//! `lower-io-to-temporaries`: outputs are written once, at the end, and never read.
//!
//! ```text
//! store_output %x, 0              =>  store_deref @output, %x
//! %0 = load_output 0                  %0 = load_deref @output
//!                                     ...
//!                                     %1 = load_deref @output
//!                                     store_output %1, 0
//! ```
//!
//! It works on what `lower-io` leaves, and `promote-vars` removes most of its private variables. A
//! geometry shader writes them before each vertex. Tessellation control and mesh shaders share
//! their outputs between invocations, and stay as they are.

use std::collections::{BTreeMap, BTreeSet};

use rnir_ir::analysis::CallGraph;
use rnir_ir::spv::Opcode;
use rnir_ir::{
    Builder, Code, FunctionId, Index, Intrinsic, Modes, Module, Op, Rewrite, Stage, Type, Value,
    Var, Variable,
};

use super::support::{FOR_TARGET, gather};
use crate::PassError;
use crate::pass::PassInfo;

pub(crate) const PASSES: &[PassInfo] = &[PassInfo::new(
    "lower-io-to-temporaries",
    "Keeps outputs in variables until the end; for a target, those that are read back",
    |module, context| match context.settings.flag("for-target") {
        true if module.options.has_intrinsic(Intrinsic::LoadOutput) => Ok(false),
        only_read => lower_io_to_temporaries(module, only_read),
    },
)
.with_options(&[FOR_TARGET])];

/// One component of the slots of an output: their base and number, the component and its bit size.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Column {
    base: u32,
    range: u32,
    component: u32,
    bits: u32,
}

/// The type that an access to an output has, and the column of each component that it touches.
fn columns(code: Code, inst: Value) -> Option<(Type, Vec<(u32, Column)>)> {
    let ty = match code.op(inst).intrinsic()? {
        Intrinsic::LoadOutput => code.ty(inst),
        Intrinsic::StoreOutput => code.ty(code.arg(inst, 0)),
        _ => return None,
    };
    let [base, range, first, mask] =
        [Index::Base, Index::Range, Index::Component, Index::WriteMask]
            .map(|it| code.index(inst, it));
    let lanes = (0..ty.components()).filter(|lane| mask == 0 || mask >> lane & 1 == 1);
    let column = |lane| Column {
        base,
        range,
        component: first + lane * ty.bits().div_ceil(32),
        bits: ty.bits(),
    };
    Some((ty, lanes.map(|lane| (lane, column(lane))).collect()))
}

/// Keeps outputs in private variables, which are written out before each vertex is emitted, or else
/// when the entry point returns. With `only_read`, those that are never read back stay.
///
/// # Errors
/// If accesses to one slot name different bases, as after `fold-io-offsets`.
pub fn lower_io_to_temporaries(module: &mut Module, only_read: bool) -> Result<bool, PassError> {
    let graph = CallGraph::new(module);
    let shares =
        |stage| matches!(stage, Stage::TESSELLATION_CONTROL | Stage::MESH_EXT | Stage::MESH_NV);
    let entries = module.entry_points.iter().filter(|entry| !shares(entry.stage));
    let entries: BTreeMap<FunctionId, Stage> = entries.map(|it| (it.function, it.stage)).collect();
    let accesses = |module: &Module, root: &[FunctionId]| {
        let mut found = Vec::new();
        for code in
            graph.post_order(root.iter().copied()).into_iter().filter_map(|it| module.code(it))
        {
            for (inst, (ty, columns)) in
                code.walk(code.root()).filter_map(|it| Some((it, columns(code, it)?)))
            {
                let slot = code.source(inst, "offset").and_then(|offset| module.as_u32(offset));
                let is_store = code.ty(inst).is_void();
                found.extend(
                    columns.into_iter().map(|(_, it)| (it, ty.component(), slot, is_store)),
                );
            }
        }
        found
    };
    let roots: Vec<FunctionId> = entries.keys().copied().collect();
    let all = accesses(module, &roots);
    let read: BTreeSet<u32> = all.iter().filter(|it| !it.3).map(|it| it.0.base).collect();
    let spans: BTreeSet<(u32, u32)> = all.iter().map(|it| (it.0.base, it.0.range)).collect();
    let overlaps = |(&(base, range), &(next, _)): (&(u32, u32), &(u32, u32))| {
        range == 0 || next < base.saturating_add(range)
    };
    if (!only_read || !read.is_empty())
        && (spans.iter().zip(spans.iter().skip(1)).any(overlaps)
            || spans.iter().any(|it| it.1 == 0))
    {
        let reason = "outputs overlap or have no range: run it before `fold-io-offsets`";
        return Err(PassError::new("lower-io-to-temporaries", reason));
    }
    let mut temporaries = BTreeMap::new();
    for &(column, ty, ..) in all.iter().filter(|it| !only_read || read.contains(&it.0.base)) {
        temporaries.entry(column).or_insert_with(|| {
            let array = module.array_of(ty, column.range);
            module.add_variable(Variable::new(array, Modes::PRIVATE))
        });
    }
    let mut written = BTreeMap::<FunctionId, BTreeSet<(Column, u32)>>::new();
    for &root in &roots {
        let stores = accesses(module, &[root])
            .into_iter()
            .filter(|it| it.3 && temporaries.contains_key(&it.0));
        let slots = |column: Column, slot: Option<u32>| {
            slot.map_or(0..column.range, |it| it..it.saturating_add(1).min(column.range))
        };
        let stores: Vec<_> = stores
            .flat_map(|(it, _, slot, _)| slots(it, slot).map(move |slot| (it, slot)))
            .collect();
        graph
            .post_order([root])
            .into_iter()
            .for_each(|it| written.entry(it).or_default().extend(&stores));
    }
    Ok(module.for_each_body(|b| {
        let Some(written) = written.get(&b.function()) else { return false };
        let ends_vertex = entries.get(&b.function()).is_some_and(|&stage| stage != Stage::GEOMETRY);
        b.rewrite_each(|b, inst| {
            let emits = match b.op(inst) {
                Op::Return => ends_vertex,
                Op::Generic(id) => b.module().generic(id).opcode == Opcode::EMIT_STREAM_VERTEX,
                op => op.intrinsic() == Some(Intrinsic::EmitVertex),
            };
            if emits {
                written
                    .iter()
                    .for_each(|&(column, slot)| write_out(b, column, slot, temporaries[&column]));
                return Some((!written.is_empty()).into());
            }
            redirect(b, inst, &temporaries)
        })
    }))
}

fn write_out(b: &mut Builder, column: Column, slot: u32, temporary: Var) {
    let element = b.deref_array(temporary, slot);
    let sources = [b.load(element), b.imm(slot)];
    let Column { base, range, component, .. } = column;
    let indices = [(Index::Base, base), (Index::Range, range), (Index::Component, component)];
    b.intrinsic(Intrinsic::StoreOutput, Type::VOID, &sources, &indices);
}

fn redirect(b: &mut Builder, inst: Value, temporaries: &BTreeMap<Column, Var>) -> Option<Rewrite> {
    let (_, columns) = columns(b.code(), inst)?;
    let (offset, mut loaded) = (b.source(inst, "offset")?, Vec::new());
    for (lane, column) in columns {
        let element = b.deref_array(*temporaries.get(&column)?, offset);
        match b.source(inst, "value") {
            Some(value) => _ = rnir_ir::nest!(b.store(element, b.channel(value, lane))),
            None => loaded.push(b.load(element)),
        }
    }
    Some(if loaded.is_empty() { Rewrite::Remove } else { gather(b, &loaded).into() })
}
