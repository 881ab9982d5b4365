//! `place-interlocks`: a fragment shader gets one critical section, which covers all that it had.
//!
//! DXC puts each access to a rasterizer-ordered view in a section of its own, and an invocation
//! may enter only one. Inline first: only the sections in an entry point's own function are seen.

use rnir_ir::analysis::ancestor_in;
use rnir_ir::spv::{Capability, Opcode};
use rnir_ir::{Builder, Code, Cursor, Flags, Generic, Module, Op, Type, Value};

use crate::pass::PassInfo;

pub(crate) const PASSES: &[PassInfo] = &[PassInfo::new(
    "place-interlocks",
    "Merges a fragment shader's critical sections into one",
    |module, _| Ok(place_interlocks(module)),
)];

const BEGIN: Opcode = Opcode::BEGIN_INVOCATION_INTERLOCK_EXT;
const END: Opcode = Opcode::END_INVOCATION_INTERLOCK_EXT;

/// Makes each entry point begin and end its invocation interlock once, outside all control flow.
pub fn place_interlocks(module: &mut Module) -> bool {
    has_stray_interlocks(module)
        && module.for_each_body(|b| b.module().is_entry(b.function()) && merge(b))
}

pub(super) fn has_stray_interlocks(module: &Module) -> bool {
    let is_interlock = |capability: &Capability| {
        matches!(
            *capability,
            Capability::FRAGMENT_SHADER_PIXEL_INTERLOCK_EXT
                | Capability::FRAGMENT_SHADER_SAMPLE_INTERLOCK_EXT
                | Capability::FRAGMENT_SHADER_SHADING_RATE_INTERLOCK_EXT
        )
    };
    let mut bodies = module.functions().filter_map(|id| module.code(id));
    module.target.capabilities.iter().any(is_interlock)
        && bodies.any(|code| !is_placed(code, &marks(code)))
}

fn opcode(code: Code, inst: Value) -> Option<Opcode> {
    if let Op::Generic(id) = code.op(inst) { Some(code.module().generic(id).opcode) } else { None }
}

/// The beginnings and ends, in order.
fn marks(code: Code) -> Vec<Value> {
    code.walk(code.root()).filter(|&inst| matches!(opcode(code, inst), Some(BEGIN | END))).collect()
}

fn is_placed(code: Code, marks: &[Value]) -> bool {
    let placed = marks.iter().map(|&mark| (opcode(code, mark), code.region_of(mark)));
    marks.is_empty() || placed.eq([BEGIN, END].map(|opcode| (Some(opcode), Some(code.root()))))
}

fn merge(b: &mut Builder) -> bool {
    let (marks, root) = (marks(b.code()), b.root());
    if is_placed(b.code(), &marks) {
        return false;
    }
    let [first, last] = [marks[0], marks[marks.len() - 1]].map(|mark| ancestor_in(b, mark, root));
    let begin = emit(b, BEGIN, Cursor::Before(first));
    let end = emit(b, END, Cursor::After(last));
    let section = b.walk(root).skip_while(|&inst| inst != begin).take_while(|&inst| inst != end);
    for exit in section.filter(|&inst| b.op(inst) == Op::Return).collect::<Vec<_>>() {
        emit(b, END, Cursor::Before(exit));
    }
    marks.into_iter().for_each(|mark| b.remove(mark));
    true
}

fn emit(b: &mut Builder, opcode: Opcode, at: Cursor) -> Value {
    b.cursor = at;
    let op = Op::Generic(b.module_mut().intern_generic(Generic::new(opcode, [])));
    b.emit(op, Type::VOID, Flags::empty(), &[])
}
