//! Building ALU instructions.

use smallvec::SmallVec;

use super::Builder;
use crate::{AluOp, Flags, Src, Swizzle, Type, Value};

impl Builder<'_> {
    /// An ALU instruction with exactly this type, these marks and these sources. Only debug builds
    /// check them.
    #[inline]
    #[track_caller]
    pub fn alu_exact(&mut self, op: AluOp, ty: Type, flags: Flags, srcs: &[Src]) -> Value {
        self.debug_check_alu(op, ty, srcs);
        let op = self.module.alu_op(op, srcs.iter().map(|src| src.swizzle));
        let args: SmallVec<[Value; 4]> = srcs.iter().map(|src| src.value).collect();
        self.emit(op, ty, flags, &args)
    }

    /// Gives an instruction another ALU opcode and sources, where it stands.
    #[inline]
    #[track_caller]
    pub fn rewrite_alu(&mut self, inst: Value, op: AluOp, srcs: &[Src]) {
        self.debug_check_alu(op, self.result_type(inst), srcs);
        let op = self.module.alu_op(op, srcs.iter().map(|src| src.swizzle));
        let args: SmallVec<[Value; 4]> = srcs.iter().map(|src| src.value).collect();
        self.rewrite(inst, op, &args);
    }

    /// An ALU source as a value: itself if it is unswizzled, and else a `mov`.
    #[inline]
    pub fn src_value(&mut self, src: Src) -> Value {
        if src == self.whole(src.value) {
            return src.value;
        }
        self.alu_exact(AluOp::Mov, self.src_type(src), Flags::empty(), &[src])
    }

    /// One component of a vector.
    #[track_caller]
    pub fn channel(&mut self, vector: Value, component: u32) -> Value {
        self.src_value(Src::new(vector, Swizzle::single(component)))
    }

    #[inline]
    #[track_caller]
    fn debug_check_alu(&self, op: AluOp, ty: Type, srcs: &[Src]) {
        if cfg!(debug_assertions) {
            let types: SmallVec<[Type; 4]> = srcs.iter().map(|&src| self.src_type(src)).collect();
            if let Err(error) = op.check(ty, &types) {
                panic!("{error}");
            }
        }
    }
}
