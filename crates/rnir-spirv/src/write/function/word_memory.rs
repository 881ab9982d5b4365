//! Scratch memory and constant data. SPIR-V has no bytes to address, so each is an array of words.

use rnir_ir::spv::{Glsl, Opcode, StorageClass};
use rnir_ir::{BaseType, Index, Intrinsic, Src, Swizzle, Type, Value};

use super::{FunctionWriter, GlueScope, Written};
use crate::write::Id;
use crate::write::section::Words;

/// A number that is known, or else the id of an integer.
#[derive(Clone, Copy)]
enum Amount {
    Known(u32),
    Computed(Id),
}

/// A place in an array of words, in bytes.
#[derive(Clone, Copy)]
struct WordAddress {
    array: Id,
    offset: Amount,
    /// What is added to the offset.
    bytes: u32,
}

impl WordAddress {
    fn plus(self, bytes: u32) -> Self {
        Self { bytes: self.bytes.wrapping_add(bytes), ..self }
    }
}

const WORD_PAIR: Type = Type::U32.with_components(2);

impl FunctionWriter<'_, '_> {
    pub(super) fn load_words(&mut self, inst: Value, intrinsic: Intrinsic) {
        let array = match intrinsic {
            Intrinsic::LoadScratch => self.out.scratch_memory(),
            _ => self.out.constant_data(),
        };
        let start = self.position(inst, array, self.arg(inst, 0));
        let (shape, first_new) = (self.code.result_type(inst), self.out.bound);
        let scalar = match shape.bits() {
            64 => shape.component(),
            _ => self.out.features.movable(word_type(shape)),
        };
        let size = byte_size(shape);
        let lanes: Words = (0..shape.components())
            .map(|lane| self.load_scalar(start.plus(lane * size), shape.component(), scalar))
            .collect();
        let ty = scalar.with_components(shape.components());
        let value = match lanes[..] {
            [only] => Written::new(only, ty),
            _ => self.emit(Opcode::COMPOSITE_CONSTRUCT, ty, &lanes),
        };
        self.bind(inst, value, first_new);
    }

    /// Reads a scalar of the shape `stored`, and gives it as a `wanted`.
    fn load_scalar(&mut self, at: WordAddress, stored: Type, wanted: Type) -> Id {
        let word = self.load_word(at);
        match stored.bits() {
            1 => {
                let zero = self.out.any_integer(0);
                self.emit(Opcode::I_NOT_EQUAL, Type::BOOL, &[word, zero]).id
            }
            32 => word,
            64 => {
                let high = self.load_word(at.plus(4));
                let pair = self.emit(Opcode::COMPOSITE_CONSTRUCT, WORD_PAIR, &[word, high]);
                self.emit(Opcode::BITCAST, wanted, &[pair.id]).id
            }
            bits => {
                let operands = [word, self.bit_offset(at), self.out.any_integer(bits)];
                let field = self.emit(Opcode::BIT_FIELD_U_EXTRACT, Type::U32, &operands);
                if wanted.base() != BaseType::Float {
                    return self.convert(field, wanted.into());
                }
                let pair = if wanted == Type::F16 {
                    self.emit(Opcode::BITCAST, wanted.with_components(2), &[field.id])
                } else {
                    let operands = [self.out.glsl(), Glsl::UNPACK_HALF2X16.0, field.id];
                    self.emit(Opcode::EXT_INST, Type::VEC2, &operands)
                };
                self.emit(Opcode::COMPOSITE_EXTRACT, wanted, &[pair.id, 0]).id
            }
        }
    }

    pub(super) fn store_words(&mut self, inst: Value) {
        let (array, value) = (self.out.scratch_memory(), self.arg(inst, 0));
        let start = self.position(inst, array, self.arg(inst, 1));
        let (mask, size) =
            (self.code.index(inst, Index::WriteMask), byte_size(self.code.src_type(value)));
        for lane in (0..value.swizzle.len()).filter(|lane| mask == 0 || mask >> lane & 1 == 1) {
            self.store_scalar(start.plus(lane * size), value.then(Swizzle::single(lane)));
        }
    }

    fn store_scalar(&mut self, at: WordAddress, value: Src) {
        let own = self.own_form(value).ty;
        let word = match own.bits() {
            1 => {
                let operands = [
                    self.integer(value),
                    self.out.scalar(Type::U32, 1),
                    self.out.scalar(Type::U32, 0),
                ];
                self.emit(Opcode::SELECT, Type::U32, &operands).id
            }
            32 => self.typed(value, Type::U32),
            64 => {
                let whole = self.typed(value, own);
                let pair = self.emit(Opcode::BITCAST, WORD_PAIR, &[whole]).id;
                let [low, high] = [0, 1]
                    .map(|half| self.emit(Opcode::COMPOSITE_EXTRACT, Type::U32, &[pair, half]).id);
                self.store_word(at.plus(4), high);
                low
            }
            bits => {
                self.out.variables.splits_scratch_words = true;
                let field = match own.base() {
                    BaseType::Float => self.half_bits(value),
                    _ => self.typed(value, Type::U32),
                };
                let operands =
                    [self.load_word(at), field, self.bit_offset(at), self.out.any_integer(bits)];
                self.emit(Opcode::BIT_FIELD_INSERT, Type::U32, &operands).id
            }
        };
        self.store_word(at, word);
    }

    /// The bits of a 16-bit float in a word, without the 16-bit integers that the device may lack.
    fn half_bits(&mut self, value: Src) -> Id {
        let ty = self.out.features.movable(Type::F16);
        let float = self.typed(value, ty);
        let pair =
            self.emit(Opcode::COMPOSITE_CONSTRUCT, ty.with_components(2), &[float, float]).id;
        if ty == Type::F16 {
            return self.emit(Opcode::BITCAST, Type::U32, &[pair]).id;
        }
        let operands = [self.out.glsl(), Glsl::PACK_HALF2X16.0, pair];
        self.emit(Opcode::EXT_INST, Type::U32, &operands).id
    }

    fn position(&mut self, inst: Value, array: Id, offset: Src) -> WordAddress {
        let offset = match self.module.as_bits(offset.value) {
            Some(lanes) => Amount::Known(lanes[offset.swizzle.get(0) as usize] as u32),
            None => Amount::Computed(self.integer(offset)),
        };
        WordAddress { array, offset, bytes: self.code.index(inst, Index::Base) }
    }

    fn load_word(&mut self, at: WordAddress) -> Id {
        let address = self.word_address(at);
        self.emit(Opcode::LOAD, Type::U32, &[address]).id
    }

    fn store_word(&mut self, at: WordAddress, word: Id) {
        let address = self.word_address(at);
        self.statement(Opcode::STORE, &[address, word]);
    }

    fn word_address(&mut self, at: WordAddress) -> Id {
        let sum = self.apply(Opcode::I_ADD, at.offset, at.bytes % 4);
        let index = self.apply(Opcode::SHIFT_RIGHT_LOGICAL, sum, 2);
        let index = self.apply(Opcode::I_ADD, index, at.bytes / 4);
        let operands = [at.array, self.amount_id(index)];
        let word = self.out.type_id(Type::U32);
        let pointer = self.out.pointer_id(StorageClass::PRIVATE, word);
        self.glue_as(Opcode::ACCESS_CHAIN, pointer, &operands, GlueScope::Region)
    }

    /// Where in its word a position lies, in bits.
    fn bit_offset(&mut self, at: WordAddress) -> Id {
        let sum = self.apply(Opcode::I_ADD, at.offset, at.bytes % 4);
        let byte = self.apply(Opcode::BITWISE_AND, sum, 3);
        let bits = self.apply(Opcode::SHIFT_LEFT_LOGICAL, byte, 3);
        self.amount_id(bits)
    }

    fn apply(&mut self, opcode: Opcode, amount: Amount, number: u32) -> Amount {
        match (amount, opcode) {
            (_, Opcode::I_ADD) if number == 0 => amount,
            (Amount::Known(known), Opcode::I_ADD) => Amount::Known(known.wrapping_add(number)),
            (Amount::Known(known), Opcode::BITWISE_AND) => Amount::Known(known & number),
            (Amount::Known(known), Opcode::SHIFT_LEFT_LOGICAL) => Amount::Known(known << number),
            (Amount::Known(known), _) => Amount::Known(known >> number),
            (Amount::Computed(id), _) => {
                let operands = [id, self.out.any_integer(number)];
                Amount::Computed(self.glue(opcode, Type::U32, &operands).id)
            }
        }
    }

    fn amount_id(&mut self, amount: Amount) -> Id {
        match amount {
            Amount::Known(number) => self.out.any_integer(number),
            Amount::Computed(id) => id,
        }
    }
}

/// The scalar type that a value of up to 32 bits is read in.
fn word_type(shape: Type) -> Type {
    if shape.bits() == 32 { Type::U32 } else { shape.component() }
}

/// The bytes of one component. A bool takes a word.
fn byte_size(shape: Type) -> u32 {
    if shape.bits() == 1 { 4 } else { shape.bits() / 8 }
}
