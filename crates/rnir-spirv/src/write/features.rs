//! The capabilities and extensions that the written module declares.

use rnir_ir::analysis::Features;
use rnir_ir::spv::{Capability, Info, Opcode};
use rnir_ir::{BaseType, Module, Type};
use smallvec::SmallVec;

use super::ModuleWriter;

/// Capabilities whose every use the writer sees, so that an unused one can be dropped.
const TRIMMABLE: &[Capability] = {
    use Capability as C;
    &[
        C::FLOAT16,
        C::FLOAT64,
        C::INT8,
        C::INT16,
        C::INT64,
        C::LINKAGE,
        C::INPUT_ATTACHMENT,
        C::SAMPLED1D,
        C::IMAGE1D,
        C::SAMPLED_BUFFER,
        C::IMAGE_BUFFER,
        C::SAMPLED_CUBE_ARRAY,
        C::IMAGE_CUBE_ARRAY,
        C::IMAGE_MS_ARRAY,
        C::STORAGE_IMAGE_MULTISAMPLE,
        C::STORAGE_IMAGE_EXTENDED_FORMATS,
        C::STORAGE_IMAGE_READ_WITHOUT_FORMAT,
        C::STORAGE_IMAGE_WRITE_WITHOUT_FORMAT,
        C::IMAGE_QUERY,
        C::IMAGE_GATHER_EXTENDED,
        C::MIN_LOD,
        C::SPARSE_RESIDENCY,
        C::DERIVATIVE_CONTROL,
        C::INTERPOLATION_FUNCTION,
        C::DEMOTE_TO_HELPER_INVOCATION,
        C::DRAW_PARAMETERS,
        C::GROUP_NON_UNIFORM,
        C::GROUP_NON_UNIFORM_VOTE,
        C::GROUP_NON_UNIFORM_ARITHMETIC,
        C::GROUP_NON_UNIFORM_BALLOT,
        C::GROUP_NON_UNIFORM_SHUFFLE,
        C::GROUP_NON_UNIFORM_SHUFFLE_RELATIVE,
        C::GROUP_NON_UNIFORM_CLUSTERED,
        C::GROUP_NON_UNIFORM_QUAD,
        C::RAY_QUERY_KHR,
        C::SHADER_CLOCK_KHR,
        C::FRAGMENT_SHADER_PIXEL_INTERLOCK_EXT,
        C::FRAGMENT_SHADER_SAMPLE_INTERLOCK_EXT,
        C::FRAGMENT_SHADER_SHADING_RATE_INTERLOCK_EXT,
    ]
};

/// What the module has asked for so far.
#[derive(Default)]
pub(super) struct Requirements {
    /// In order of first use.
    used: Vec<Capability>,
    extensions: Vec<&'static str>,
    /// Whether the module does not even declare Shader, as one that was built does. The writer then also adds
    /// what only a device checks, on which a module that was read has had its say.
    pub is_built: bool,
    features: Features,
    pub uses_addresses: bool,
}

impl Requirements {
    pub fn reset(&mut self, module: &Module) {
        use Capability as C;
        let declared = &module.target.capabilities;
        self.used.clear();
        self.extensions.clear();
        self.is_built = !declared.iter().any(|&capability| implies(capability, C::SHADER));
        self.uses_addresses = false;
        self.features = Features::of(module);
    }

    /// Whether a type has no constants, phis, bitcasts or parts, but only loads, stores and conversions.
    #[inline]
    pub fn is_storage_only(&self, ty: Type) -> bool {
        !self.features.can_compute(ty)
    }

    #[inline]
    pub fn has_storage_only(&self) -> bool {
        !self.features.can_compute_all()
    }

    /// The type in which values of a scalar or vector type are moved about.
    #[inline]
    pub fn movable(&self, ty: Type) -> Type {
        if self.is_storage_only(ty) && ty.is_numeric() { ty.with_bits(32) } else { ty }
    }
}

fn implies(declared: Capability, wanted: Capability) -> bool {
    let implied = || declared.info().map_or(&[][..], Info::capabilities);
    declared == wanted || implied().iter().any(|&next| implies(next, wanted))
}

/// The capability for computing with a type, if it needs one.
pub(super) fn arithmetic_capability(ty: Type) -> Option<Capability> {
    match (ty.base() == BaseType::Float, ty.bits()) {
        (true, 16) => Some(Capability::FLOAT16),
        (true, 64) => Some(Capability::FLOAT64),
        (false, 8) => Some(Capability::INT8),
        (false, 16) => Some(Capability::INT16),
        (false, 64) => Some(Capability::INT64),
        _ => None,
    }
}

impl ModuleWriter<'_> {
    /// Whether the module itself declares a capability, or one that implies it.
    pub(super) fn declares(&self, wanted: Capability) -> bool {
        self.module.target.capabilities.iter().any(|&declared| implies(declared, wanted))
    }

    pub(super) fn declares_extension(&self, wanted: &str) -> bool {
        self.module.target.extensions.iter().any(|&name| self.module.text(name) == wanted)
    }

    #[inline]
    pub(super) fn require(&mut self, capability: Capability) {
        if !self.features.used.contains(&capability) {
            self.features.used.push(capability);
        }
    }

    /// Requires the capability of an opcode or enumerant: of several, one that is there anyway.
    #[inline]
    pub(super) fn require_for(&mut self, info: Option<&Info>) {
        match info.map_or(&[][..], Info::capabilities) {
            [] | [Capability::SHADER, ..] => {}
            &[only] => self.require(only),
            choices => self.require_one_of(choices),
        }
    }

    pub(super) fn require_one_of(&mut self, choices: &[Capability]) {
        let present = |choice: &&Capability| {
            self.declares(**choice)
                || self.features.used.iter().any(|&used| implies(used, **choice))
        };
        // Kernel comes first in some lists, and no shader may have it.
        let fit = |choice: &&Capability| **choice != Capability::KERNEL;
        if let Some(&choice) = choices.iter().find(present).or_else(|| choices.iter().find(fit)) {
            self.require(choice);
        }
    }

    /// Requires an extension, unless the module's version has taken it in.
    pub(super) fn require_extension_before(&mut self, minor_version: u8, extension: &'static str) {
        if self.minor_version < minor_version
            && !self.features.extensions.contains(&extension)
            && !self.declares_extension(extension)
        {
            self.features.extensions.push(extension);
        }
    }

    pub(super) fn write_features(&mut self, trim: bool) {
        let (module, target) = (self.module, &self.module.target);
        let mut kept = SmallVec::<[Capability; 16]>::new();
        let mut dropped = SmallVec::<[Capability; 16]>::new();
        for &capability in &target.capabilities {
            let unused = || !self.features.used.contains(&capability);
            let list = if trim && TRIMMABLE.contains(&capability) && unused() {
                &mut dropped
            } else {
                &mut kept
            };
            if !list.contains(&capability) {
                list.push(capability);
            }
        }
        let used = std::mem::take(&mut self.features.used);
        for &wanted in [Capability::SHADER].iter().chain(&used) {
            if !kept.contains(&wanted) && !kept.iter().any(|&known| implies(known, wanted)) {
                self.enable(wanted);
                kept.push(wanted);
            }
        }
        self.features.used = used;

        if kept.contains(&Capability::KERNEL) || kept.contains(&Capability::ADDRESSES) {
            self.fail("it uses a feature that only OpenCL kernels have");
        }
        for capability in &kept {
            self.sections.features.add(Opcode::CAPABILITY, [capability.0], &[]);
        }
        let brings = |list: &[Capability], extension: &str| {
            let mut extensions = list.iter().filter_map(|c| c.info()).flat_map(Info::extensions);
            extensions.any(|name| name == extension)
        };
        let declared = target.extensions.iter().map(|&name| module.text(name));
        for extension in declared.chain(self.features.extensions.iter().copied()) {
            if !brings(&dropped, extension) || brings(&kept, extension) {
                self.sections.features.add_text(Opcode::EXTENSION, [], extension);
            }
        }
    }

    /// Makes sure that the module's version, or an extension, has a capability that is being added.
    fn enable(&mut self, capability: Capability) {
        let Some(info) = capability.info() else { return };
        let since = info.first_version().unwrap_or(u8::MAX);
        if self.minor_version >= since || info.extensions().any(|e| self.declares_extension(e)) {
            return;
        }
        match info.extensions().next() {
            Some(extension) => self.require_extension_before(since, extension),
            None if since == u8::MAX => {}
            None => _ = self.fail(format_args!("{capability} needs SPIR-V 1.{since}")),
        }
    }
}
