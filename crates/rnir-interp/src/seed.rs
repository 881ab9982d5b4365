//! Inputs that follow from a seed and from what a shader declares.

use std::collections::BTreeMap;

use rnir_ir::spv::Dim;
use rnir_ir::{
    BaseType, EntryPoint, ImageType, Index, Intrinsic, Lanes, Modes, Module, Stage, Type,
    float_to_bits,
};

use crate::address::Object;
use crate::machine::is_computed;
use crate::memory::{Memory, scalar_size};
use crate::program::{Program, Tables, Terminal, as_number};
use crate::scalar::Scalar;
use crate::{Binding, Error, Image, Inputs, StageValues};

/// Integers are drawn below this, and arrays of descriptors and sides of images are this long.
const RANGE: u32 = 8;
/// The most bytes of all buffers.
const MAX_BYTES: u64 = 1 << 25;

/// A well-mixed function of some numbers, which is the same on every host and in every version.
pub(crate) fn scramble(numbers: &[u64]) -> u64 {
    numbers.iter().fold(0, |state: u64, number| {
        let product =
            u128::from(state.wrapping_add(0x9e37_79b9_7f4a_7c15) ^ number) * 0xd6e8_feb8_6659_fd93;
        let folded = (product >> 64) as u64 ^ product as u64;
        folded.wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_right(32)
    })
}

/// A small scalar: a float from -2 to 2, mostly positive, or an integer that can index most arrays.
pub(crate) fn seeded_scalar(ty: Type, noise: u64) -> u64 {
    match ty.base() {
        BaseType::Bool => noise & 1,
        BaseType::Float => {
            let magnitude = (noise >> 40) as f64 / f64::from(1 << 23);
            float_to_bits(if noise.is_multiple_of(4) { -magnitude } else { magnitude }, ty.bits())
        }
        BaseType::Int | BaseType::Uint => (noise % u64::from(RANGE)) >> (noise >> 8 & 1),
    }
}

impl Inputs {
    /// Inputs for every buffer, image and stage input of an entry point, the same for the same seed.
    ///
    /// Floats lie between -2 and 2 and integers below 8, and specialization constants keep their
    /// defaults. With these inputs a run also gets past instructions that it cannot compute, such
    /// as tracing a ray: their results follow from the seed too.
    pub fn seeded(module: &Module, entry: &EntryPoint, seed: u64) -> Result<Self, Error> {
        let named = Self {
            entry: Some(module.text(entry.name).into()),
            stage: Some(entry.stage),
            seed: Some(seed),
            ..Self::default()
        };
        let program = Program::new(module, &named)?;
        let invocations: u32 = program.group_size.iter().product();
        let mut seeder = Seeder {
            tables: &program.tables,
            inputs: named.clone(),
            state: seed,
            bytes: 0,
            pointees: Vec::new(),
            invocations,
        };
        seeder.inputs.workgroups = [if invocations <= 32 { 2 } else { 1 }, 1, 1];
        seeder.inputs.extent = [4, 2];
        module.globals().iter().try_for_each(|&var| seeder.resource(var))?;
        seeder.lowered_resources()?;
        let items = match entry.stage {
            Stage::VERTEX | Stage::FRAGMENT => 8,
            _ => 2,
        };
        let inputs =
            program.storage.interface.variables.iter().filter(|variable| !variable.is_output);
        let terminals: BTreeMap<_, _> = inputs
            .flat_map(|variable| variable.terminals.values())
            .map(|terminal| (terminal.port, *terminal))
            .collect();
        seeder.inputs.stage_inputs = (0..items)
            .map(|item| seeder.stage_values(terminals.values(), item, entry.stage))
            .collect();
        // A block that is filled may point to more.
        while let Some(&pointee) = seeder.pointees.get(seeder.inputs.device_memory.len()) {
            let bytes = seeder.memory(pointee)?;
            seeder.inputs.add_device_memory(bytes);
        }
        Ok(seeder.inputs)
    }
}

struct Seeder<'a> {
    tables: &'a Tables<'a>,
    inputs: Inputs,
    state: u64,
    bytes: u64,
    /// The type in each block of device memory. All pointers to a type point to one block.
    pointees: Vec<Type>,
    invocations: u32,
}

impl Seeder<'_> {
    fn scalar(&mut self, ty: Type) -> u64 {
        self.state = scramble(&[self.state]);
        let Some(pointer) = self.tables.module.as_pointer(ty) else {
            return seeded_scalar(as_number(ty), self.state);
        };
        let known = self.pointees.iter().position(|&pointee| pointee == pointer.pointee);
        let block = known.unwrap_or_else(|| {
            self.pointees.push(pointer.pointee);
            self.pointees.len() - 1
        });
        Object::Common(block + 1).address()
    }

    /// The bytes of a buffer that holds a type, or else words.
    fn memory(&mut self, ty: Type) -> Result<Vec<u8>, Error> {
        let tables = self.tables;
        let last = tables
            .module
            .as_struct(ty)
            .and_then(|block| block.members.last())
            .map_or(ty, |member| member.ty);
        let is_open = tables.length(last).is_none();
        let open = tables.module.as_array(last).filter(|_| is_open);
        let (stride, scalars) = open
            .map_or((0, 0), |array| (tables.stride(last.into()), tables.scalars(array.element)));
        let length = (4 * self.invocations).clamp(256, 1024).min((1 << 16) / stride.max(1)).max(1);
        let [size, work] = [(tables.bytes(ty.into()), stride), (tables.scalars(ty), scalars)]
            .map(|(fixed, each)| u64::from(fixed) + u64::from(each) * u64::from(length));
        let size = if ty.is_void() { 4096 } else { size };
        self.bytes += size.max(work);
        if self.bytes > MAX_BYTES {
            return Err(Error::TooLarge("its buffers"));
        }
        let mut memory = Memory::default();
        memory.reset(size as u32);
        let mut fill = |offset: u64, ty| {
            memory.write(offset as u32, as_number(ty), Scalar::new(self.scalar(ty)));
        };
        if ty.is_void() {
            (0..size)
                .step_by(scalar_size(Type::U32) as usize)
                .for_each(|offset| fill(offset, Type::U32));
        }
        tables.visit(ty.into(), 0, length, &mut fill);
        Ok(memory.into_bytes())
    }

    fn resource(&mut self, var: rnir_ir::Var) -> Result<(), Error> {
        let (module, variable) = (self.tables.module, self.tables.module.variable(var));
        let (ty, count) = match module.as_array(variable.ty()) {
            Some(array) => {
                (array.element, self.tables.length(variable.ty()).unwrap_or(RANGE).min(RANGE))
            }
            None => (variable.ty(), 1),
        };
        for binding in (0..count).map(|element| Binding::of(variable).element(element)) {
            match (variable.mode(), module.image_of(ty)) {
                (Modes::UBO | Modes::SSBO, _) => {
                    let bytes = self.memory(ty)?;
                    extend(self.inputs.buffers.entry(binding).or_default(), &bytes);
                }
                (Modes::PUSH_CONSTANT, _) => {
                    let bytes = self.memory(ty)?;
                    extend(&mut self.inputs.push_constants, &bytes);
                }
                (Modes::UNIFORM, Some(image)) if self.inputs.images.len() < 1024 => {
                    let image = self.image(image);
                    self.inputs.images.insert(binding, image);
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Gives words to the buffers that lowered code reads and no variable describes.
    fn lowered_resources(&mut self) -> Result<(), Error> {
        let module = self.tables.module;
        for code in module.functions().filter_map(|id| module.code(id)) {
            for inst in code.walk(code.root()) {
                let binding =
                    Binding::new(code.index(inst, Index::Set), code.index(inst, Index::Binding));
                match code.op(inst).intrinsic() {
                    Some(Intrinsic::ResourceIndex)
                        if !self.inputs.buffers.contains_key(&binding) =>
                    {
                        let bytes = self.memory(Type::VOID)?;
                        self.inputs.buffers.insert(binding, bytes);
                    }
                    Some(Intrinsic::LoadPushConstant) if self.inputs.push_constants.is_empty() => {
                        self.inputs.push_constants = self.memory(Type::VOID)?;
                    }
                    _ => {}
                }
            }
        }
        Ok(())
    }

    fn image(&mut self, ty: ImageType) -> Image {
        let texel = if ty.texel.is_scalar() { ty.texel } else { Type::F32 };
        let layers = if ty.arrayed { 2 } else { 1 };
        let size = |level: u32| {
            let side = RANGE >> level;
            match ty.dim {
                Dim::D1 => [side, 1, layers],
                Dim::BUFFER => [RANGE * RANGE, 1, 1],
                Dim::D3 => [side, side / 2, side / 2],
                Dim::CUBE => [side, side, 6 * layers],
                _ => [2 * side, side, layers],
            }
        };
        let mut draw =
            |_| Lanes::new(texel.with_components(4), [(); 4].map(|()| self.scalar(texel)));
        let image =
            Image::multisampled(size(0), if ty.multisampled { 4 } else { 1 }, |position, _| {
                draw(position)
            });
        let has_levels =
            !(ty.multisampled || ty.storage || matches!(ty.dim, Dim::BUFFER | Dim::RECT));
        (1..if has_levels { 3 } else { 1 })
            .fold(image, |image, level| image.with_level(size(level), &mut draw))
    }

    fn stage_values<'t>(
        &mut self,
        terminals: impl Iterator<Item = &'t Terminal>,
        item: u32,
        stage: Stage,
    ) -> StageValues {
        let mut values = StageValues::default();
        let [x, y] = [item % self.inputs.extent[0], item / self.inputs.extent[0]];
        for &Terminal { port, ty, is_flat } in terminals {
            if port.as_built_in().is_some_and(|(built_in, _)| is_computed(built_in)) {
                continue;
            }
            // Built-ins mostly describe the draw, so they are the same throughout.
            let noise =
                |salt: u32| scramble(&[self.inputs.seed.unwrap_or(0), port.key(), salt.into()]);
            let bits = match stage {
                _ if !ty.is_scalar() => self.scalar(ty),
                _ if port.as_built_in().is_some() => seeded_scalar(ty, noise(0)),
                Stage::FRAGMENT if is_flat || ty.base() != BaseType::Float => {
                    seeded_scalar(ty, noise(x / 2))
                }
                // A plane, gentle enough that derivatives pick among the levels of a texture.
                Stage::FRAGMENT => {
                    let [base, dx, dy] =
                        [0, 1, 2].map(|salt| f64::from_bits(seeded_scalar(Type::F64, noise(salt))));
                    float_to_bits(base + (dx * f64::from(x) + dy * f64::from(y)) / 12.0, ty.bits())
                }
                _ => self.scalar(ty),
            };
            values.set_scalar(port, as_number(ty), Scalar::new(bits));
        }
        values
    }
}

/// Adds the bytes that a buffer lacks, where several variables describe it.
fn extend(buffer: &mut Vec<u8>, bytes: &[u8]) {
    buffer.extend(bytes.iter().skip(buffer.len()));
}
