//! Builds a valid compute shader from any bytes. It ends, and its results land in one buffer.

mod control;
mod memory;
mod values;

use rnir::{Builder, Flags, Function, FunctionId, Modes, Module, Stage, Type, Value};

/// The length of the buffer's array, in words.
const WORDS: u32 = 16;

/// The shader that these bytes choose. Zeros, and running out, choose the simplest.
pub fn build(bytes: &[u8]) -> Module {
    Module::build_shader(Stage::GL_COMPUTE, "fuzz", |b| {
        b.set_workgroup_size([1, 1, 1]);
        let words = b.array_of(Type::U32, WORDS);
        let buffer = b.storage_buffer("data", 0, 0, &[("words", words)]).into();
        let types = memory::types(b);
        let mut program = Program { bytes, buffer, types, ..Program::empty(buffer) };
        for mode in [Modes::PRIVATE, Modes::PRIVATE, Modes::SHARED] {
            program.declare(b, mode);
        }
        for _ in 0..program.below(3) {
            // A callee gets only a share of the bytes, or none would be left to call it with.
            let (share, rest) = program.bytes.split_at(program.bytes.len() / 3);
            program.bytes = share;
            program.function(b.module_mut());
            program.bytes = rest;
        }
        program.body(b);
        program.call(b);
        for position in 0..program.values.len().min(4) {
            let value = program.values[program.values.len() - 1 - position];
            program.emit_result(b, value);
        }
    })
}

struct Program<'a> {
    bytes: &'a [u8],
    buffer: Value,
    /// The types that variables may have.
    types: Vec<Type>,
    /// The values and the addresses of variables that the cursor sees.
    values: Vec<Value>,
    variables: Vec<Value>,
    functions: Vec<FunctionId>,
    depth: u32,
}

impl Program<'_> {
    fn empty(buffer: Value) -> Self {
        let (types, values, variables, functions) = Default::default();
        Self { bytes: &[], buffer, types, values, variables, functions, depth: 0 }
    }

    /// A number under `bound`, which is at most 256.
    fn below(&mut self, bound: usize) -> usize {
        self.bytes.split_off_first().map_or(0, |&byte| usize::from(byte) % bound)
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    /// A function of a number and an address, which gives a number.
    fn function(&mut self, module: &mut Module) {
        let pointee = self.pick(&self.types.clone());
        let params = [Type::U32, module.pointer_to(pointee, Modes::FUNCTION)];
        let function = module.add_function(Function::new(params, Type::U32));
        let (mut b, globals) = (module.build(function), self.variables.len());
        let outer = std::mem::replace(&mut self.values, vec![b.param(0)]);
        self.variables.push(b.param(1));
        self.body(&mut b);
        self.leave(&mut b);
        self.values = outer;
        self.variables.truncate(globals);
        self.functions.push(function);
    }

    fn body(&mut self, b: &mut Builder) {
        // Only rewrites that keep every bit are allowed, so results can be compared exactly.
        b.alu_flags = Flags::FLOAT_RESTRICTIONS - Flags::EXACT;
        for _ in 0..self.below(4) {
            self.declare(b, Modes::FUNCTION);
        }
        self.statements(b, 32);
    }

    fn statements(&mut self, b: &mut Builder, most: usize) {
        for _ in 0..=self.below(most) {
            match self.below(if self.depth < 4 { 16 } else { 12 }) {
                0..=4 => self.alu(b),
                5 | 6 => self.load(b),
                7 | 8 => self.store(b),
                9 => self.take_apart(b),
                10 => self.call(b),
                11 => {
                    let value = self.recent(b, |_| true).unwrap_or_else(|| b.imm(0));
                    self.emit_result(b, value);
                }
                12 | 13 => self.branch(b),
                14 => self.repeat(b),
                _ => self.switch(b),
            }
        }
    }
}
