//! `combine-sampler`: an image and the sampler with its binding become a combined image sampler.
//!
//! ```text
//! tex texture=@albedo, sampler=@linear, ...    =>    tex texture=@albedo, ...
//! ```

use rnir_ir::{
    Builder, Flags, IndicesId, Intrinsic, Modes, Module, Op, Rewrite, TexSrc, Type, TypeKind,
    Value, Var,
};

use super::support::{globals_where, inline_if_passed, origin};
use crate::PassError;
use crate::legalize::branching::set_sources;
use crate::legalize::resources::{describe, remove_unused_derivations};
use crate::lower::support::Job;
use crate::pass::{PassContext, PassInfo, PassOption};

pub(crate) const PASSES: &[PassInfo] = &[PassInfo::new(
    NAME,
    "Makes the image and the sampler at one binding a combined image sampler",
    |module, PassContext { settings, .. }| {
        let [set, binding] = ["set", "binding"].map(|it| settings.number(it).unwrap_or_default());
        combine_sampler(module, set, binding)
    },
)
.with_options(&[
    PassOption::number("set", "The descriptor set").or("0"),
    PassOption::number("binding", "The binding").or("0"),
])];

const NAME: &str = "combine-sampler";

/// Makes the image at a binding a combined image sampler, which also stands for the sampler there.
/// That sampler stays declared, and unused. A module that passes either to a function is inlined.
///
/// # Errors
/// If the binding has several images or samplers, a sampler and no image, or a sampler that is
/// also used with another image.
pub fn combine_sampler(module: &mut Module, set: u32, binding: u32) -> Result<bool, PassError> {
    let bound = |is_kind: fn(TypeKind) -> bool| {
        globals_where(module, |var| {
            let variable = module.variable(var);
            (variable.set, variable.binding) == (Some(set), Some(binding))
                && is_kind(module.kind(variable.ty()))
        })
    };
    let images = bound(|kind| matches!(kind, TypeKind::Image(image) if !image.storage));
    let (image, sampler) = match (&images[..], &bound(|kind| kind == TypeKind::Sampler)[..]) {
        ([], []) => return Ok(false),
        (&[image], samplers @ ([] | [_])) => (image, samplers.first().copied()),
        _ => {
            let reason = "must have one sampled image, and at most one sampler";
            return Err(PassError::new(NAME, format!("set {set}, binding {binding} {reason}")));
        }
    };
    Job::all_or_nothing(NAME, module, |module, job| {
        inline_if_passed(module, |var| var == image || Some(var) == sampler)?;
        let ty = module.variable(image).ty();
        let pair = Pair { image, sampler, ty };
        let combined = module.sampled_image_type(ty);
        module.retype_variable(image, combined, Modes::UNIFORM);
        module.try_for_each_body(|b| {
            b.rewrite_each(|b, inst| pair.rewrite(b, inst));
            remove_unused_derivations(b);
            match b.definitions().find_map(|user| pair.misused_by(b, user)) {
                None => Ok(true),
                Some(var) => {
                    let name = describe(b.module(), var);
                    Err(job.error(format!("{name} is also used apart from its pair")))
                }
            }
        })
    })
}

struct Pair {
    image: Var,
    sampler: Option<Var>,
    /// The type that the image had.
    ty: Type,
}

impl Pair {
    fn is_sampler(&self, b: &Builder, value: Value) -> bool {
        self.sampler.is_some() && origin(b.code(), value) == self.sampler
    }

    fn load_image(&self, b: &mut Builder) -> Value {
        let combined = b.load(self.image);
        let op = Op::Intrinsic(Intrinsic::ImageOf, IndicesId::ZERO);
        b.emit(op, self.ty, Flags::empty(), &[combined])
    }

    fn rewrite(&self, b: &mut Builder, inst: Value) -> Option<Rewrite> {
        let first = b.args(inst).next().filter(|&it| origin(b.code(), it) == Some(self.image))?;
        match b.op(inst) {
            Op::Tex(id) => {
                let (sampler, mut sources) =
                    (b.tex_src(inst, TexSrc::Sampler)?, b.tex_sources(inst));
                if self.is_sampler(b, sampler) {
                    sources.retain(|&(role, _)| role != TexSrc::Sampler);
                    sources[0].1 = self.image.into();
                } else if first == self.image.into() {
                    sources[0].1 = self.load_image(b);
                }
                set_sources(b, inst, *b.module().tex(id), sources);
                Some(Rewrite::Changed)
            }
            Op::Intrinsic(Intrinsic::LoadDeref, _) => Some(self.load_image(b).into()),
            Op::Intrinsic(Intrinsic::SampledImage, _)
                if self.is_sampler(b, b.arg(inst, 1))
                    && b.ty(inst) == b.pointee(self.image.into()) =>
            {
                Some(b.load(self.image).into())
            }
            _ => None,
        }
    }

    /// The variable of the pair that an instruction still uses as what it was.
    fn misused_by(&self, b: &Builder, user: Value) -> Option<Var> {
        let takes_combined = matches!(b.op(user), Op::Tex(_) | Op::LOAD);
        let mut vars = b.args(user).filter_map(Value::as_var);
        vars.find(|&var| Some(var) == self.sampler || var == self.image && !takes_combined)
    }
}
