//! A target as a value: what one machine has.

use std::fmt;
use std::str::FromStr;

use crate::{AluClass, AluOp, BaseType, Intrinsic, Type};

bitflags::bitflags! {
    /// What a machine has besides opcodes and intrinsics. A target's text names each in lower case,
    /// with hyphens.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct TargetFeatures: u32 {
        /// Values of 8 bits.
        const BITS8 = 1 << 0;
        /// Integers and floats of 16 bits.
        const BITS16 = 1 << 1;
        /// Integers of 64 bits. Without them a global address is two words.
        const INT64 = 1 << 2;
        /// Its float opcodes on doubles. Without this only sums, products, `ffma`, comparisons and
        /// conversions take them.
        const DOUBLE_FUNCTIONS = 1 << 3;
        /// Registers for bools. Without them a bool is a 32-bit mask.
        const BOOLS = 1 << 4;
        /// Accesses to memory in other units than words.
        const SIZED_ACCESS = 1 << 5;
        /// `switch`.
        const SWITCH = 1 << 6;
        /// A `return` before the end of a function.
        const EARLY_RETURN = 1 << 7;
        /// Instructions in a loop's continue region.
        const CONTINUE_REGION = 1 << 8;
        /// Descriptors that differ within a subgroup.
        const NON_UNIFORM = 1 << 9;
        /// Subgroup operations on vectors, bools and sizes other than 32 bits.
        const SUBGROUP_TYPES = 1 << 10;
        /// The system values that are masks of a subgroup's invocations.
        const SUBGROUP_MASKS = 1 << 11;
        /// The global invocation id and the local invocation index, as system values.
        const DERIVED_IDS = 1 << 12;
        /// Accesses to several components of an input or output.
        const VECTOR_IO = 1 << 13;
        /// Bounds checks of its own on buffers, or no need of them.
        const BOUNDS_CHECKS = 1 << 14;
    }
}

/// How an access says which uniform or storage buffer it means.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum BufferFormat {
    /// A `resource_index` and an offset.
    #[default]
    Index,
    /// The four words of a `load_buffer_descriptor` and an offset.
    Descriptor,
    /// A global address.
    Global,
}

impl BufferFormat {
    const NAMES: [(&str, Self); 3] =
        [("index", Self::Index), ("descriptor", Self::Descriptor), ("global", Self::Global)];

    /// The format that a target's text calls so.
    pub fn from_name(name: &str) -> Option<Self> {
        Self::NAMES.iter().find(|(known, _)| *known == name).map(|&(_, format)| format)
    }
}

/// What a machine has: NIR's `nir_shader_compiler_options`. The default has every operation.
///
/// The optimizer's rules make nothing that a module's [options](crate::Module::options) lack, and
/// `classic:target=module` lowers whatever they lack. It parses from text and displays as that.
///
/// ```
/// # use rnir_ir as rnir;
/// use rnir::{AluOp, CompilerOptions};
///
/// let mut ours = CompilerOptions::minimal();
/// ours.set_opcode(AluOp::Fsat, true);
/// assert_eq!("like minimal\nhas fsat".parse(), Ok(ours));
/// assert!(!ours.has_opcode(AluOp::Fdiv));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct CompilerOptions {
    /// Whether the hardware's vertex id starts at zero, whatever the first vertex of the draw.
    pub vertex_id_zero_based: bool,
    /// Its bit sizes, control flow and other features.
    pub features: TargetFeatures,
    /// The most components of one ALU instruction at 32 bits.
    pub vector_width: u8,
    /// The most components of one ALU instruction at 16 bits.
    pub vector_width_16: u8,
    /// The most components of one access to memory.
    pub access_width: u8,
    /// The words of a ballot: 1, 2 or 4. A subgroup has no more invocations than those have bits.
    pub ballot_words: u8,
    /// The bytes that each buffer, and each other kind of memory, starts at a multiple of.
    pub memory_alignment: u32,
    /// The largest constant that an access can add to its offset.
    pub max_offset: u32,
    /// How uniform buffers are addressed.
    pub ubo_format: BufferFormat,
    /// How storage buffers are addressed.
    pub ssbo_format: BufferFormat,
    /// A bit for the number of each that it lacks.
    missing_opcodes: [u64; 4],
    missing_intrinsics: [u64; 2],
}

impl Default for CompilerOptions {
    fn default() -> Self {
        Self {
            vertex_id_zero_based: false,
            features: TargetFeatures::all(),
            vector_width: 4,
            vector_width_16: 4,
            access_width: 4,
            ballot_words: 4,
            memory_alignment: 16,
            max_offset: 0,
            ubo_format: BufferFormat::Index,
            ssbo_format: BufferFormat::Index,
            missing_opcodes: [0; 4],
            missing_intrinsics: [0; 2],
        }
    }
}

#[inline]
fn has_bit(words: &[u64], number: u32) -> bool {
    words[number as usize / 64] >> (number % 64) & 1 == 1
}

fn set_bit(words: &mut [u64], number: u32, value: bool) {
    let word = &mut words[number as usize / 64];
    *word = *word & !(1 << (number % 64)) | u64::from(value) << (number % 64);
}

fn feature_names() -> impl Iterator<Item = (String, TargetFeatures)> {
    let features = TargetFeatures::all().iter_names();
    features.map(|(name, feature)| (name.to_lowercase().replace('_', "-"), feature))
}

impl CompilerOptions {
    /// A small scalar GPU with 32-bit numbers, of which the manual lists every instruction.
    pub fn minimal() -> Self {
        use AluOp::*;
        use Intrinsic::*;
        let mut options = Self {
            features: TargetFeatures::BOOLS
                | TargetFeatures::NON_UNIFORM
                | TargetFeatures::DERIVED_IDS
                | TargetFeatures::VECTOR_IO
                | TargetFeatures::BOUNDS_CHECKS,
            vector_width: 1,
            vector_width_16: 1,
            ballot_words: 1,
            ..Self::default()
        };
        let floats = [Fadd, Fmul, Ffma, Fneg, Fabs, Fmin, Fmax, Ffloor, Frcp, Fsqrt, Frsq];
        let functions = [Fexp2, Flog2, Fsin, Fcos, Flt, Fge, Feq, Fneu];
        let integers = [Iadd, Ineg, Imul, UmulHigh, Iand, Ior, Ixor, Inot, Ishl, Ishr, Ushr];
        let tests = [Ieq, Ine, Ilt, Ige, Ult, Uge, UfindMsb];
        let others = [Mov, Vec, Bcsel, Bitcast, F2i, F2u, I2f, U2f, PackHalf2x16, UnpackHalf2x16];
        // These go with the bit sizes that they convert, so only doubles keep any.
        let resizes = [F2f, F2fRtne, F2fRtz, I2i, U2u];
        let kept = [&floats[..], &functions, &integers, &tests, &others, &resizes].concat();
        AluOp::ALL.iter().for_each(|&op| options.set_opcode(op, kept.contains(&op)));
        for &intrinsic in Intrinsic::ALL {
            let has = match intrinsic {
                Ballot | Shuffle | Elect | ReadFirstInvocation => true,
                Fwidth | FwidthFine | FwidthCoarse | LoadOutput | DemoteIf | TerminateIf => false,
                _ => intrinsic.class() != crate::IntrinsicClass::Subgroup,
            };
            options.set_intrinsic(intrinsic, has);
        }
        options
    }

    /// Whether the machine has an opcode.
    #[inline]
    pub fn has_opcode(&self, op: AluOp) -> bool {
        !has_bit(&self.missing_opcodes, op.number())
    }

    /// Whether the machine has an opcode with a result of this type.
    #[inline]
    pub fn can_compute(&self, op: AluOp, result: Type) -> bool {
        use TargetFeatures as F;
        let is_basic =
            || matches!(op, AluOp::Fadd | AluOp::Fmul | AluOp::Ffma) || op.is_conversion();
        let needed = match (result.bits(), op.result_class()) {
            (8, _) => F::BITS8,
            (16, _) => F::BITS16,
            (64, AluClass::Float) if !is_basic() => F::DOUBLE_FUNCTIONS,
            (64, _) if result.base() != BaseType::Float => F::INT64,
            _ => F::empty(),
        };
        self.has_opcode(op) && self.features.contains(needed)
    }

    /// Says whether the machine has an opcode.
    pub fn set_opcode(&mut self, op: AluOp, has: bool) {
        set_bit(&mut self.missing_opcodes, op.number(), !has);
    }

    /// Whether the machine has an intrinsic.
    pub fn has_intrinsic(&self, intrinsic: Intrinsic) -> bool {
        !has_bit(&self.missing_intrinsics, intrinsic.number())
    }

    /// Says whether the machine has an intrinsic.
    pub fn set_intrinsic(&mut self, intrinsic: Intrinsic, has: bool) {
        set_bit(&mut self.missing_intrinsics, intrinsic.number(), !has);
    }

    /// The most components of one ALU instruction at a bit size.
    pub fn vector_width_at(&self, bits: u32) -> u32 {
        match bits {
            8 | 16 => self.vector_width_16.into(),
            64 => u32::from(self.vector_width / 2).max(1),
            _ => self.vector_width.into(),
        }
    }

    fn set_named(&mut self, name: &str, has: bool) -> Result<(), String> {
        if let Some(op) = AluOp::from_name(name) {
            self.set_opcode(op, has);
        } else if let Some(intrinsic) = Intrinsic::from_name(name) {
            self.set_intrinsic(intrinsic, has);
        } else if let Some((_, feature)) = feature_names().find(|(known, _)| known == name) {
            self.features.set(feature, has);
        } else if name == "zero-based-vertex-id" {
            self.vertex_id_zero_based = has;
        } else {
            return Err(format!("`{name}` is no opcode, intrinsic or feature"));
        }
        Ok(())
    }

    fn read_line(&mut self, key: &str, words: &[&str]) -> Result<(), String> {
        let value = words.join(" ");
        let refuse = |expected: &str| format!("`{key}` is {expected}, not `{value}`");
        let number = |expected: &str, fits: fn(u32) -> bool| {
            value.parse().ok().filter(|&number| fits(number)).ok_or_else(|| refuse(expected))
        };
        let width = || number("1 to 4", |width| matches!(width, 1..=4)).map(|width| width as u8);
        let format =
            || BufferFormat::from_name(&value).ok_or_else(|| refuse("index, descriptor or global"));
        match key {
            "like" if value == "minimal" => *self = Self::minimal(),
            "like" => return Err(refuse("followed by `minimal`")),
            "has" | "lacks" => {
                words.iter().try_for_each(|name| self.set_named(name, key == "has"))?
            }
            "vector-width" => self.vector_width = width()?,
            "vector-width-16" => self.vector_width_16 = width()?,
            "access-width" => self.access_width = width()?,
            "ballot-words" => {
                self.ballot_words = number("1, 2 or 4", |words| matches!(words, 1 | 2 | 4))? as u8
            }
            "memory-alignment" => {
                let fits = |bytes: u32| bytes >= 4 && bytes.is_power_of_two();
                self.memory_alignment = number("a power of two from 4 on", fits)?
            }
            "max-offset" => self.max_offset = number("a number of bytes", |_| true)?,
            "ubo-format" => self.ubo_format = format()?,
            "ssbo-format" => self.ssbo_format = format()?,
            _ => return Err(format!("a target has no `{key}`")),
        }
        Ok(())
    }
}

/// A line of a target's text is wrong.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {reason}")]
pub struct TargetError {
    line: usize,
    reason: String,
}

/// Each line changes the default: `like minimal`, `has NAME...`, `lacks NAME...`, or a field with
/// hyphens in its name and its value. A comment starts with `//`.
impl FromStr for CompilerOptions {
    type Err = TargetError;

    fn from_str(text: &str) -> Result<Self, TargetError> {
        let mut options = Self::default();
        for (text, line) in text.trim_start_matches('\u{feff}').lines().zip(1..) {
            let code = text.split("//").next().unwrap_or_default();
            if let [key, words @ ..] = &code.split_whitespace().collect::<Vec<_>>()[..] {
                options.read_line(key, words).map_err(|reason| TargetError { line, reason })?;
            }
        }
        Ok(options)
    }
}

impl fmt::Display for CompilerOptions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let opcodes = AluOp::ALL.iter().filter(|&&op| !self.has_opcode(op));
        let intrinsics = Intrinsic::ALL.iter().filter(|&&it| !self.has_intrinsic(it));
        let features = feature_names().filter(|&(_, feature)| !self.features.contains(feature));
        let missing: Vec<String> = (features.map(|(name, _)| name))
            .chain(opcodes.map(|op| op.name().into()))
            .chain(intrinsics.map(|intrinsic| intrinsic.name().into()))
            .collect();
        missing.chunks(6).try_for_each(|names| writeln!(f, "lacks {}", names.join(" ")))?;
        if self.vertex_id_zero_based {
            writeln!(f, "has zero-based-vertex-id")?;
        }
        let name = |format: BufferFormat| BufferFormat::NAMES[format as usize].0;
        writeln!(f, "vector-width {}", self.vector_width)?;
        writeln!(f, "vector-width-16 {}", self.vector_width_16)?;
        writeln!(f, "access-width {}", self.access_width)?;
        writeln!(f, "ballot-words {}", self.ballot_words)?;
        writeln!(f, "memory-alignment {}", self.memory_alignment)?;
        writeln!(f, "max-offset {}", self.max_offset)?;
        writeln!(f, "ubo-format {}", name(self.ubo_format))?;
        writeln!(f, "ssbo-format {}", name(self.ssbo_format))
    }
}
