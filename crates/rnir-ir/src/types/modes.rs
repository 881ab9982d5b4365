//! The kinds of memory that a variable lives in or a pointer may point to.

use std::fmt;

use crate::print::Names;
use crate::spv::StorageClass;

macro_rules! modes {
    ($($(#[doc = $doc:literal])* $mode:ident = $bit:literal, $class:literal;)*) => {
        bitflags::bitflags! {
            /// A set of kinds of memory. A variable has one; a generic pointer has several.
            #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
            pub struct Modes: u32 {
                $($(#[doc = $doc])* const $mode = 1 << $bit;)*
            }
        }

        /// Where modes share a storage class, the one that the class is read as comes first.
        const CLASSES: &[(Modes, u32)] = &[$((Modes::$mode, $class),)*];
    };
}

modes! {
    /// A stage's inputs, SPIR-V's built-in ones included.
    INPUT = 0, 1;
    /// A stage's outputs.
    OUTPUT = 1, 3;
    /// Locals of one call.
    FUNCTION = 2, 7;
    /// Handles and loose uniforms: SPIR-V's UniformConstant.
    UNIFORM = 3, 0;
    /// Uniform buffers.
    UBO = 4, 2;
    /// Storage buffers, also those that SPIR-V writes as a Uniform [`BlockKind::Buffer`](crate::BlockKind).
    SSBO = 5, 12;
    /// Push constants.
    PUSH_CONSTANT = 6, 9;
    /// Globals of one invocation.
    PRIVATE = 7, 6;
    /// Memory of one workgroup.
    SHARED = 8, 4;
    /// Memory behind buffer device addresses.
    GLOBAL = 9, 5349;
    /// Globals that keep the value of their initializer.
    CONSTANT = 10, 6;
    /// Values that the hardware provides.
    SYSTEM_VALUE = 11, 1;
    /// Texels, for atomics.
    IMAGE = 12, 11;
    /// What a shader passes to the rays that it traces.
    RAY_PAYLOAD = 13, 5338;
    /// What the tracing shader passed.
    INCOMING_RAY_PAYLOAD = 14, 5342;
    /// The attributes of an intersection.
    HIT_ATTRIBUTE = 15, 5339;
    /// What a shader passes to a callable shader.
    CALLABLE_DATA = 16, 5328;
    /// What the calling shader passed.
    INCOMING_CALLABLE_DATA = 17, 5329;
    /// The shader binding table's record.
    SHADER_RECORD = 18, 5343;
    /// What a task shader passes to its mesh shaders.
    TASK_PAYLOAD = 19, 5402;
    /// The attributes of a hit object.
    HIT_OBJECT_ATTRIBUTE = 20, 5411;
    /// The attributes of a hit object, in NVIDIA's extension.
    HIT_OBJECT_ATTRIBUTE_NV = 21, 5385;
    /// Colour attachments in tile memory.
    TILE_IMAGE = 22, 4172;
    /// Attachments of tile shading.
    TILE_ATTACHMENT = 23, 4491;
    /// Payloads of execution graph nodes.
    NODE_PAYLOAD = 24, 5068;
    /// OpenGL's atomic counters.
    ATOMIC_COUNTER = 25, 10;
}

impl Modes {
    /// The modes that nothing writes while a shader runs.
    pub const READ_ONLY: Self = Self::INPUT
        .union(Self::UNIFORM)
        .union(Self::UBO)
        .union(Self::PUSH_CONSTANT)
        .union(Self::CONSTANT)
        .union(Self::SYSTEM_VALUE)
        .union(Self::SHADER_RECORD);

    /// The modes that only the invocation itself can see.
    pub const LOCAL: Self = Self::FUNCTION.union(Self::PRIVATE);

    /// Whether a pointer into these modes may point into one of `modes`.
    #[inline]
    pub const fn may_be(self, modes: Self) -> bool {
        self.intersects(modes)
    }

    /// Whether a pointer into these modes can point only into `modes`.
    #[inline]
    pub const fn must_be(self, modes: Self) -> bool {
        !self.is_empty() && modes.contains(self)
    }

    /// As [`may_be`](Self::may_be), for code that knows nothing of generic pointers.
    ///
    /// # Panics
    /// If `mode` is not a single mode, or the pointer may point there and elsewhere too.
    #[track_caller]
    pub fn is(self, mode: Self) -> bool {
        assert!(mode.bits().is_power_of_two(), "expected a single mode, found {mode}");
        self.is_one_of(mode)
    }

    /// As [`may_be`](Self::may_be), for code that knows nothing of generic pointers.
    ///
    /// # Panics
    /// If the answer is yes and the pointer has several modes.
    #[track_caller]
    pub fn is_one_of(self, modes: Self) -> bool {
        let is_single = self.bits().is_power_of_two();
        assert!(is_single || !self.may_be(modes), "expected a single mode, found {self}");
        self.may_be(modes)
    }

    /// As [`may_be`](Self::may_be), for code that treats all of `modes` alike.
    ///
    /// # Panics
    /// If the pointer may point both inside and outside them.
    #[track_caller]
    pub fn is_in_set(self, modes: Self) -> bool {
        assert!(self.may_be(modes) == self.must_be(modes), "expected {modes}, found {self}");
        self.may_be(modes)
    }

    /// The mode that a storage class is read as, unless Vulkan has no such class.
    pub fn from_storage_class(class: StorageClass) -> Option<Self> {
        CLASSES.iter().find(|&&(_, number)| number == class.0).map(|&(mode, _)| mode)
    }

    /// The storage class of a single mode.
    pub fn storage_class(self) -> Option<StorageClass> {
        CLASSES.iter().find(|&&(mode, _)| mode == self).map(|&(_, number)| StorageClass(number))
    }
}

/// As the text spells them, such as `shared+global`.
impl fmt::Display for Modes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_empty() { f.write_str("no mode") } else { Names(*self, "+").fmt(f) }
    }
}
