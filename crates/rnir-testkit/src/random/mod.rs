//! Random structured GLSL compute programs whose results are defined bit for bit.
//!
//! Every variable is initialized, indices and shift counts are masked, divisors are positive, loops
//! count a variable that their bodies cannot assign, and floats hold only small whole numbers, which
//! no permitted reordering can round. Expressions have no side effects, so their order is of no concern.

mod expression;
mod statement;

use fastrand::Rng;

/// The number of 32-bit words in each buffer of a [`random_program`].
pub const RANDOM_BUFFER_WORDS: usize = 32;

/// The source of a compute shader of one invocation, the same for the same seed.
///
/// It reads and writes two storage buffers of [`RANDOM_BUFFER_WORDS`] words, at bindings 0 and 1 of
/// set 0. They may hold anything, and may be the same buffer.
pub fn random_program(seed: u64) -> String {
    let mut generator = Generator {
        rng: Rng::with_seed(seed),
        source: String::new(),
        indent: 0,
        variables: Vec::new(),
        functions: Vec::new(),
        returns: None,
        names: 0,
    };
    generator.program();
    generator.source
}

#[derive(Clone, Copy, PartialEq)]
enum Type {
    Uint,
    Int,
    Bool,
    Uvec2,
    Uvec4,
    Ivec3,
    Array,
    Record,
}

impl Type {
    const ALL: [Self; 8] = [
        Self::Uint,
        Self::Int,
        Self::Bool,
        Self::Uvec2,
        Self::Uvec4,
        Self::Ivec3,
        Self::Array,
        Self::Record,
    ];

    fn name(self) -> &'static str {
        match self {
            Self::Uint => "uint",
            Self::Int => "int",
            Self::Bool => "bool",
            Self::Uvec2 => "uvec2",
            Self::Uvec4 => "uvec4",
            Self::Ivec3 => "ivec3",
            Self::Array => "uint[4]",
            Self::Record => "Record",
        }
    }

    /// A `uint` expression that depends on every part of the variable `name`.
    fn digest(self, name: &str) -> String {
        match self {
            Self::Uint | Self::Int | Self::Bool => format!("uint({name})"),
            Self::Uvec2 => format!("({name}.x * 3u + {name}.y)"),
            Self::Ivec3 => format!("uint({name}.x * 5 + {name}.y * 3 + {name}.z)"),
            Self::Uvec4 | Self::Array => {
                format!("({name}[0] * 7u + {name}[1] * 5u + {name}[2] * 3u + {name}[3])")
            }
            Self::Record => {
                let parts =
                    RECORD_MEMBERS.map(|(ty, member)| ty.digest(&format!("{name}.{member}")));
                format!("({})", parts.join(" ^ "))
            }
        }
    }
}

const RECORD_MEMBERS: [(Type, &str); 3] =
    [(Type::Int, "count"), (Type::Uvec2, "pair"), (Type::Array, "list")];

#[derive(Clone)]
struct Variable {
    name: String,
    ty: Type,
    assignable: bool,
}

#[derive(Clone)]
struct Function {
    name: String,
    result: Type,
    input: Type,
    inout: Type,
}

struct Generator {
    rng: Rng,
    source: String,
    indent: usize,
    /// The variables in scope, innermost last.
    variables: Vec<Variable>,
    /// The functions that are complete. Only they are called, so nothing recurses.
    functions: Vec<Function>,
    /// The result type of the function being generated.
    returns: Option<Type>,
    names: u32,
}

impl Generator {
    fn program(&mut self) {
        self.line("#version 450");
        self.line("layout(local_size_x = 1) in;");
        for (binding, name) in ["front", "back"].into_iter().enumerate() {
            self.line(&format!(
                "layout(set = 0, binding = {binding}, std430) buffer Block{binding} {{ uint {name}[{RANDOM_BUFFER_WORDS}]; }};"
            ));
        }
        let members = RECORD_MEMBERS.map(|(ty, member)| format!("{} {member};", ty.name()));
        self.line(&format!("struct Record {{ {} }};", members.join(" ")));
        self.line("uint state = 1u;");
        self.variables.push(Variable { name: "state".into(), ty: Type::Uint, assignable: true });
        for _ in 0..self.rng.u32(1..4) {
            self.function();
        }
        self.returns = None;
        self.block("void main()", |this| {
            for ty in Type::ALL {
                this.declare(ty);
            }
            this.statements(10, statement::Context::FUNCTION);
            for (slot, variable) in this.variables.clone().iter().enumerate() {
                this.line(&format!(
                    "back[{}] += {};",
                    slot % RANDOM_BUFFER_WORDS,
                    variable.ty.digest(&variable.name)
                ));
            }
        });
    }

    fn function(&mut self) {
        let function = Function {
            name: self.name("f"),
            result: self.any_type(),
            input: self.any_type(),
            inout: self.any_type(),
        };
        let Function { name, result, input, inout } = &function;
        self.returns = Some(*result);
        self.block(
            &format!(
                "{} {name}({} given, inout {} lent)",
                result.name(),
                input.name(),
                inout.name()
            ),
            |this| {
                this.variables.push(Variable {
                    name: "given".into(),
                    ty: *input,
                    assignable: true,
                });
                this.variables.push(Variable { name: "lent".into(), ty: *inout, assignable: true });
                this.statements(4, statement::Context::FUNCTION);
                this.return_statement();
            },
        );
        self.functions.push(function);
    }

    fn line(&mut self, text: &str) {
        self.source.extend(["    ".repeat(self.indent).as_str(), text, "\n"]);
    }

    /// Writes `head { body }`, with a scope of its own.
    fn block(&mut self, head: &str, body: impl FnOnce(&mut Self)) {
        self.line(format!("{head} {{").trim_start());
        let outer = self.variables.len();
        self.indent += 1;
        body(self);
        self.indent -= 1;
        self.variables.truncate(outer);
        self.line("}");
    }

    fn name(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        // Not `usize`, whose sequence depends on the host.
        choices[self.rng.u32(..choices.len() as u32) as usize].clone()
    }

    fn one_in(&mut self, odds: u32) -> bool {
        self.rng.u32(..odds) == 0
    }

    fn any_type(&mut self) -> Type {
        if self.one_in(3) { Type::Uint } else { self.pick(&Type::ALL) }
    }
}
