//! Texture instructions name their image and sampler by address, once inlining has shown where the
//! handles were loaded. No handle then lives across control flow.

use rnir_ir::{Builder, Flags, Intrinsic, Modes, Op, TexSrc, Value};

use super::Simplified;
use crate::opt::tree::Values;

pub(super) fn see_through(b: &mut Builder, inst: Value) -> Simplified {
    let Op::Tex(id) = b.op(inst) else { return Simplified::Stays };
    for role in [TexSrc::Texture, TexSrc::Sampler] {
        let Some(position) = b.module().tex(id).position(role) else { continue };
        let handle = b.arg(inst, position);
        match b.op(handle) {
            Op::LOAD if names_descriptor(b, b.arg(handle, 0)) => {
                let address = b.arg(handle, 0);
                b.set_arg(inst, position, address);
            }
            Op::Intrinsic(Intrinsic::SampledImage, _)
                if role == TexSrc::Texture && !b.module().tex(id).has(TexSrc::Sampler) =>
            {
                let mut tex = *b.module().tex(id);
                tex.set_sources(tex.sources().chain([TexSrc::Sampler]));
                let args: Values = b.args(handle).chain(b.args(inst).skip(1)).collect();
                let op = Op::Tex(b.module_mut().intern_tex(tex));
                b.rewrite(inst, op, &args);
            }
            Op::Intrinsic(Intrinsic::ImageOf, _)
                if b.op(b.arg(handle, 0)).intrinsic() == Some(Intrinsic::SampledImage) =>
            {
                let image = b.arg(b.arg(handle, 0), 0);
                b.set_arg(inst, position, image);
            }
            _ => continue,
        }
        let flags = b.flags(inst) | b.flags(handle) & Flags::NON_UNIFORM;
        b.set_flags(inst, flags);
        return Simplified::Changed;
    }
    Simplified::Stays
}

fn names_descriptor(b: &Builder, address: Value) -> bool {
    b.modes(address) == Modes::UNIFORM && !b.pointee(address).is_void()
}
