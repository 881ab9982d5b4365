//! `lower-composites`: matrix, struct and array values become vectors.
//!
//! ```text
//! %0 = load_deref @matrix         =>  %0 = deref_array @matrix, 0
//! %1 = mat_times_vec %0, %v           %1 = load_deref %0
//!                                     %2 = deref_array @matrix, 1
//!                                     %3 = load_deref %2
//!                                     %4 = fmul %3, %v.yy
//!                                     %5 = ffma %1, %v.xx, %4
//! ```
//!
//! Inline first: a composite that crosses a call is still put together on one side and taken apart
//! on the other, as is one that a generic instruction takes or gives. Handles and arrays of open
//! length stay whole.

use rnir_ir::{AluOp, Builder, Flags, Intrinsic, Module, Op, Rewrite, Src, Type, Value};
use smallvec::SmallVec;

use super::support::{
    Job, Splitting, composite_parts, lower_bodies, part_of, split_access, split_phis,
};
use crate::PassError;
use crate::pass::PassInfo;

pub(crate) const PASSES: &[PassInfo] = &[PassInfo::new(
    "lower-composites",
    "Turns matrix, struct and array values into vectors",
    |module, _| lower_composites(module),
)];

/// Turns matrix, struct and array values into their scalars and vectors: their loads, stores, phis
/// and selects, and all matrix arithmetic, which keeps its float restrictions. A product that has
/// none becomes a chain of `ffma`; any other keeps every bit.
pub fn lower_composites(module: &mut Module) -> Result<bool, PassError> {
    let mut job = Job::new("lower-composites", module);
    lower_bodies(module, |b| {
        let phis = b.definitions().filter(|&phi| matches!(b.op(phi), Op::Phi(_)));
        let size =
            |phi| b.phi_sources(phi).count() as u64 * u64::from(b.module().scalar_count(b.ty(phi)));
        job.grow(phis.filter(|&phi| !b.ty(phi).is_numeric()).map(size).sum())?;
        Ok(split_phis(b, &Leaves) | b.try_rewrite_each(|b, inst| lower(b, inst, &mut job))?)
    })
}

/// Every composite becomes a `construct` of its parts, which goes once its users have taken those.
fn lower(b: &mut Builder, inst: Value, job: &mut Job) -> Result<Rewrite, PassError> {
    let (op, ty) = (b.op(inst), b.ty(inst));
    let count = composite_parts(b.module(), ty);
    Ok(match (op, count) {
        (Op::Intrinsic(Intrinsic::LoadDeref | Intrinsic::StoreDeref, _), _) => {
            split_access(b, inst, job)?
        }
        (Op::Alu(op, _), _) => lower_matrix_op(b, inst, op).into(),
        (Op::Extract(index), _) => {
            let whole = b.arg(inst, 0);
            match b.op(whole) {
                Op::Construct => b.arg(whole, index as usize).into(),
                Op::Constant => b.module_mut().constant_part(whole, index).into(),
                _ => Rewrite::Keep,
            }
        }
        (Op::Insert(position), Some(count)) => {
            job.grow(count.into())?;
            let (whole, new) = (b.arg(inst, 0), b.arg(inst, 1));
            let part = |index| if index == position { new } else { part_of(b, whole, index) };
            let parts: Vec<Value> = (0..count).map(part).collect();
            b.construct(ty, &parts).into()
        }
        (Op::Select | Op::CopyLogical, Some(_)) => {
            job.grow(b.module().scalar_count(ty).into())?;
            let args: SmallVec<[Value; 3]> = b.args(inst).collect();
            match args[..] {
                [condition, yes, no] => {
                    zip(b, ty, [yes, no], &|b, _, [yes, no]| b.select(condition, yes, no))
                }
                _ => zip(b, ty, [args[0]], &|b, ty, [leaf]| {
                    if ty.same_shape(b.ty(leaf)) {
                        leaf
                    } else {
                        b.emit(op, ty, b.flags(inst), &[leaf])
                    }
                }),
            }
            .into()
        }
        _ => Rewrite::Keep,
    })
}

/// A composite of what `leaf` makes of the matching leaves of others.
fn zip<const N: usize>(
    b: &mut Builder,
    ty: Type,
    wholes: [Value; N],
    leaf: &dyn Fn(&mut Builder, Type, [Value; N]) -> Value,
) -> Value {
    by_parts(b, ty, |b, index, ty| {
        let parts = wholes.map(|whole| part_of(b, whole, index));
        zip(b, ty, parts, leaf)
    })
    .unwrap_or_else(|| leaf(b, ty, wholes))
}

/// A composite of what `part` makes for each position and type, unless `ty` is a leaf.
fn by_parts(
    b: &mut Builder,
    ty: Type,
    mut part: impl FnMut(&mut Builder, u32, Type) -> Value,
) -> Option<Value> {
    let mut parts = Vec::new();
    for index in 0..composite_parts(b.module(), ty)? {
        parts.push(part(b, index, b.module().part_type(ty, index)?));
    }
    Some(b.construct(ty, &parts))
}

/// Composites cross jumps as their leaves.
struct Leaves;

impl Splitting for Leaves {
    fn piece_types(&self, b: &Builder, ty: Type) -> Option<Vec<Type>> {
        let parts = (0..composite_parts(b.module(), ty)?)
            .filter_map(|index| b.module().part_type(ty, index));
        Some(
            parts
                .flat_map(|part| self.piece_types(b, part).unwrap_or_else(|| vec![part]))
                .collect(),
        )
    }

    fn split(&self, b: &mut Builder, value: Value, pieces: &mut Vec<Value>) {
        let Some(count) = composite_parts(b.module(), b.ty(value)) else {
            return pieces.push(value);
        };
        for index in 0..count {
            let part = part_of(b, value, index);
            self.split(b, part, pieces);
        }
    }

    fn join(&self, b: &mut Builder, ty: Type, pieces: &mut &[Value]) -> Value {
        by_parts(b, ty, |b, _, part| self.join(b, part, pieces))
            .unwrap_or_else(|| *pieces.split_off_first().expect("a piece for each leaf"))
    }
}

type Columns = SmallVec<[Value; 4]>;

fn lower_matrix_op(b: &mut Builder, inst: Value, op: AluOp) -> Option<Value> {
    use AluOp::*;
    let (ty, flags) = (b.ty(inst), b.flags(inst));
    if !ty.is_matrix() && !b.args(inst).any(|arg| b.ty(arg).is_matrix()) {
        return None;
    }
    let (first, last) = (b.src(inst, 0), b.src(inst, b.arg_count(inst) - 1));
    let mut columns_of = |matrix: Value| -> Columns {
        (0..b.ty(matrix).columns()).map(|column| part_of(b, matrix, column)).collect()
    };
    let (left, right) = (columns_of(first.value), columns_of(last.value));
    let lane = |src: Src, position| Src::component(src.value, src.swizzle.get(position));
    match op {
        MatTimesVec => Some(combine(b, &left, last, flags)),
        VecTimesMat => {
            let dots: Columns = right.iter().map(|&column| b.fdot(first, column)).collect();
            Some(b.vec(dots))
        }
        Determinant => Some(Matrix(&left).minor(b, 0, 0)),
        Inverse => Some(Matrix(&left).inverse(b, ty)),
        MatTimesScalar => by_parts(b, ty, |b, column, _| b.fmul(left[column as usize], last)),
        MatTimesMat => by_parts(b, ty, |b, column, _| {
            combine(b, &left, b.whole(right[column as usize]), flags)
        }),
        OuterProduct => by_parts(b, ty, |b, column, _| b.fmul(first, lane(last, column))),
        Transpose => by_parts(b, ty, |b, row, _| {
            b.vec(left.iter().map(|&column| Src::component(column, row)))
        }),
        _ => None,
    }
}

/// The sum of the columns, each times its weight.
fn combine(b: &mut Builder, columns: &[Value], weights: Src, flags: Flags) -> Value {
    let weight = |column: usize| Src::component(weights.value, weights.swizzle.get(column as u32));
    if flags.intersects(Flags::FLOAT_RESTRICTIONS) {
        let first = b.fmul(columns[0], weight(0));
        return (1..columns.len()).fold(first, |sum, column| {
            let term = b.fmul(columns[column], weight(column));
            b.fadd(sum, term)
        });
    }
    // The last weight is often 1, and its product then folds away.
    let last = columns.len() - 1;
    let start = b.fmul(columns[last], weight(last));
    (0..last).rfold(start, |sum, column| b.ffma(columns[column], weight(column), sum))
}

/// A square matrix, by its columns.
struct Matrix<'a>(&'a [Value]);

impl Matrix<'_> {
    /// The determinant without the columns and rows whose bits are set, along the first column left.
    fn minor(&self, b: &mut Builder, columns: u32, rows: u32) -> Value {
        let (size, column) = (self.0.len() as u32, columns.trailing_ones());
        let element = |row| Src::component(self.0[column as usize], row);
        if rows.count_ones() + 1 == size {
            return b.imm(element(rows.trailing_ones()));
        }
        let mut sum = None;
        for (position, row) in (0..size).filter(|row| rows >> row & 1 == 0).enumerate() {
            let rest = self.minor(b, columns | 1 << column, rows | 1 << row);
            let term = b.fmul(element(row), rest);
            let op = if position % 2 == 0 { AluOp::Fadd } else { AluOp::Fsub };
            sum = Some(sum.map_or(term, |sum: Value| b.alu(op, &[sum.into(), term.into()])));
        }
        sum.expect("a minor has rows")
    }

    fn inverse(&self, b: &mut Builder, ty: Type) -> Value {
        let determinant = self.minor(b, 0, 0);
        let scale = b.fdiv(1.0, determinant);
        let column = |column: u32| {
            let cofactor = |row: u32| {
                let minor = self.minor(b, 1 << row, 1 << column);
                if (row + column).is_multiple_of(2) { minor } else { b.fneg(minor) }
            };
            let cofactors: Columns = (0..ty.components()).map(cofactor).collect();
            let cofactors = b.vec(cofactors);
            b.fmul(cofactors, scale)
        };
        let columns: Columns = (0..ty.columns()).map(column).collect();
        b.construct(ty, &columns)
    }
}
