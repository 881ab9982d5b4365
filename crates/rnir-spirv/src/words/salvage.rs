//! Mends what an HLSL front end writes and the IR cannot hold, so that legalization can begin.
//!
//! glslang declares matrices of integers and vectors of one component, and gets the types of some
//! assignments wrong. It counts on the optimizer to remove them. So dead code goes here, by a mark
//! and sweep that looks at no type, and the matrices that are left become arrays.

use rnir_ir::spv::{Class, Decoration, Opcode, StorageClass};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{BOUND, HEADER, Instruction, parse};

const MAGIC: u32 = 0x0723_0203;

/// A module without its dead code and unused descriptors, and with arrays for its matrices of
/// integers. There is none if the bytes are no SPIR-V in little-endian order.
pub fn salvage(bytes: &[u8]) -> Option<Vec<u8>> {
    let words: Vec<u32> = bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect();
    let header = words.get(..HEADER).filter(|header| header[0] == MAGIC)?;
    let (instructions, places) = parse(&words)?;
    let definitions = instructions.iter().filter_map(|it| Some((it.result?, it))).collect();
    let module = Module { words: &words, places: &places, definitions };
    let (is_live, live_ids) = module.mark(&instructions);
    let live = || instructions.iter().zip(&is_live).filter(|it| *it.1).map(|it| it.0);

    let mut output = header.to_vec();
    let has_layout = live().any(|inst| module.lays_out_integer_matrix(inst));
    for inst in live() {
        let mut own = words[inst.words.clone()].to_vec();
        if inst.opcode == Opcode::ENTRY_POINT {
            let listed =
                places[inst.ids.clone()].get(1).map_or(own.len(), |at| at - inst.words.start);
            let interface = own.split_off(listed);
            own.extend(interface.into_iter().filter(|id| live_ids.contains(id)));
        } else if let Some(integer) = module.matrix_integer(inst).filter(|_| !has_layout) {
            let length = output[BOUND];
            output[BOUND] = length.checked_add(1)?;
            output.extend([4 << 16 | u32::from(Opcode::CONSTANT.0), integer, length, own[3]]);
            (own[0], own[3]) = (Opcode::TYPE_ARRAY.0.into(), length);
        }
        own[0] = (own.len() as u32) << 16 | own[0] & 0xffff;
        output.extend(own);
    }
    Some(output.into_iter().flat_map(u32::to_le_bytes).collect())
}

struct Module<'a> {
    words: &'a [u32],
    places: &'a [usize],
    definitions: FxHashMap<u32, &'a Instruction>,
}

impl Module<'_> {
    /// A word of an instruction, or 0 if it is too short.
    fn word(&self, inst: &Instruction, position: usize) -> u32 {
        self.words[inst.words.clone()].get(position).copied().unwrap_or_default()
    }

    /// What defines the id in a word of an instruction, if it has this opcode.
    fn operand(&self, inst: &Instruction, position: usize, opcode: Opcode) -> Option<&Instruction> {
        self.definitions.get(&self.word(inst, position)).copied().filter(|it| it.opcode == opcode)
    }

    /// The local variable that a store writes to.
    fn local_written(&self, store: &Instruction) -> Option<u32> {
        let mut address = *self.definitions.get(&self.word(store, 1))?;
        // Only an earlier chain is followed, so that a cycle ends.
        while address.opcode == Opcode::ACCESS_CHAIN {
            let base = *self.definitions.get(&self.word(address, 3))?;
            address = (base.words.start < address.words.start).then_some(base)?;
        }
        let is_local = StorageClass(self.word(address, 3)) == StorageClass::FUNCTION;
        address.result.filter(|_| address.opcode == Opcode::VARIABLE && is_local)
    }

    /// The id on which it depends whether an instruction is needed, unless it always is.
    fn needed_for(&self, inst: &Instruction, function: Option<u32>) -> Option<u32> {
        use Class::*;
        let class = inst.opcode.info().map_or(Other, |info| info.class());
        let storage = StorageClass(self.word(inst, 3));
        match (inst.opcode, class) {
            (Opcode::NAME | Opcode::MEMBER_NAME, _) | (_, Annotation) => Some(self.word(inst, 1)),
            (Opcode::VARIABLE, _)
                if [StorageClass::INPUT, StorageClass::OUTPUT].contains(&storage) =>
            {
                None
            }
            (Opcode::STORE, _) => self.local_written(inst).or(function),
            (Opcode::VARIABLE | Opcode::ACCESS_CHAIN | Opcode::LOAD, _) => inst.result,
            (_, TypeDeclaration | ConstantCreation | Composite | Arithmetic | Conversion | Bit)
            | (_, RelationalAndLogical) => inst.result,
            _ => function,
        }
    }

    /// Which instructions are needed, and the ids that they name.
    fn mark(&self, instructions: &[Instruction]) -> (Vec<bool>, FxHashSet<u32>) {
        let mut waiting = FxHashMap::<u32, Vec<usize>>::default();
        let (mut pending, mut function) = (Vec::new(), None);
        for (position, inst) in instructions.iter().enumerate() {
            function = if inst.opcode == Opcode::FUNCTION { inst.result } else { function };
            match self.needed_for(inst, function) {
                Some(id) => waiting.entry(id).or_default().push(position),
                None => pending.push(position),
            }
        }
        let (mut is_live, mut live_ids) = (vec![false; instructions.len()], FxHashSet::default());
        while let Some(position) = pending.pop() {
            let inst = &instructions[position];
            is_live[position] = true;
            // Being listed in an interface is no use.
            let count = if inst.opcode == Opcode::ENTRY_POINT { 1 } else { usize::MAX };
            for id in self.places[inst.ids.clone()].iter().take(count).map(|&at| self.words[at]) {
                live_ids.insert(id);
                pending.extend(waiting.remove(&id).unwrap_or_default());
            }
        }
        (is_live, live_ids)
    }

    /// The type of the components, if an instruction declares a matrix of 32-bit integers.
    fn matrix_integer(&self, inst: &Instruction) -> Option<u32> {
        (inst.opcode == Opcode::TYPE_MATRIX && inst.words.len() == 4).then_some(())?;
        let integer =
            self.operand(self.operand(inst, 2, Opcode::TYPE_VECTOR)?, 2, Opcode::TYPE_INT)?;
        integer.result.filter(|_| self.word(integer, 2) == 32)
    }

    /// Whether an instruction gives a stride to such a matrix, or to an array that may hold one.
    /// An array in its place would not lie in a buffer as the matrix does.
    fn lays_out_integer_matrix(&self, inst: &Instruction) -> bool {
        let is_stride = inst.opcode == Opcode::MEMBER_DECORATE
            && Decoration(self.word(inst, 3)) == Decoration::MATRIX_STRIDE;
        let block = self.operand(inst, 1, Opcode::TYPE_STRUCT).filter(|_| is_stride);
        block.is_some_and(|block| {
            let position = (self.word(inst, 2) as usize).saturating_add(2);
            let matrix = self.operand(block, position, Opcode::TYPE_MATRIX);
            matrix.is_none_or(|matrix| self.matrix_integer(matrix).is_some())
        })
    }
}
