//! What the optimizer may assume about memory: which accesses it must leave alone, and which
//! addresses can overlap.

use rnir_ir::spv::{BuiltIn, Capability};
use rnir_ir::{
    AluOp, Attributes, Code, Modes, Module, Op, Operand, Qualifiers, Type, TypeKind, Value, Var,
};
use smallvec::SmallVec;

/// The qualifiers under which memory changes without a write that the function can see.
const UNSTEADY: Qualifiers = Qualifiers::VOLATILE.union(Qualifiers::COHERENT);

/// Built-in inputs that change within one invocation, by a demote or a reported intersection.
const CHANGING_BUILT_INS: [BuiltIn; 2] = [BuiltIn::HELPER_INVOCATION, BuiltIn::RAY_TMAX_KHR];

/// Finds the volatile and coherent qualifiers of variables and of the members of their types.
#[derive(Debug, Default)]
pub(super) struct Hazards {
    by_type: Vec<Option<Qualifiers>>,
}

impl Hazards {
    /// Gets ready for another module.
    pub fn reset(&mut self) {
        self.by_type.clear();
    }

    /// One volatile or coherent member counts for its whole variable.
    pub fn of_variable(&mut self, module: &Module, var: Var) -> Qualifiers {
        let variable = module.variable(var);
        of_attributes(&variable.attributes) | self.of_type(module, variable.ty())
    }

    /// Those of the variable or pointer that an address derives from.
    pub fn of_address(&mut self, code: Code, address: Value) -> Qualifiers {
        let root = code.deref_root(address);
        let of_origin = match code.op(root) {
            Op::Variable(var) => self.of_variable(code.module(), var),
            _ if code.modes(root) == Modes::GLOBAL => {
                self.of_type(code.module(), code.pointee(root))
            }
            // It may point into any variable of its modes.
            _ => {
                let (module, modes) = (code.module(), code.modes(root));
                let globals = module
                    .globals()
                    .iter()
                    .filter(|&&var| modes.contains(module.variable(var).mode()));
                globals.fold(self.of_type(module, code.pointee(root)), |found, &var| {
                    found | self.of_variable(module, var)
                })
            }
        };
        of_origin | of_generic_steps(code, root)
    }

    fn of_type(&mut self, module: &Module, ty: Type) -> Qualifiers {
        let Some(index) = ty.index() else { return Qualifiers::empty() };
        if let Some(&Some(known)) = self.by_type.get(index) {
            return known;
        }
        let found = match module.kind(ty) {
            TypeKind::Array(array) => self.of_type(module, array.element),
            TypeKind::Struct(definition) => {
                definition.members.iter().fold(Qualifiers::empty(), |found, member| {
                    found | of_attributes(&member.attributes) | self.of_type(module, member.ty)
                })
            }
            _ => Qualifiers::empty(),
        };
        self.by_type.resize(self.by_type.len().max(module.types().len()), None);
        self.by_type[index] = Some(found);
        found
    }
}

/// Those that decorate the generic instructions which made a pointer, as one into a descriptor heap.
fn of_generic_steps(code: Code, mut pointer: Value) -> Qualifiers {
    /// A longer chain counts as unsteady, which keeps this from being quadratic.
    const MAX_STEPS: usize = 16;
    let mut found = Qualifiers::empty();
    for _ in 0..MAX_STEPS {
        let Op::Generic(id) = code.op(pointer) else { return found };
        for annotation in &code.module().generic(id).annotations {
            found |=
                Qualifiers::from_decoration(annotation.decoration).unwrap_or_default() & UNSTEADY;
        }
        let Some(base) = code.args(pointer).find(|&arg| !code.modes(arg).is_empty()) else {
            return found;
        };
        pointer = code.deref_root(base);
    }
    UNSTEADY
}

pub(super) fn of_attributes(attributes: &Attributes) -> Qualifiers {
    let changes =
        attributes.built_in.is_some_and(|built_in| CHANGING_BUILT_INS.contains(&built_in));
    attributes.qualifiers & UNSTEADY
        | if changes { Qualifiers::COHERENT } else { Qualifiers::empty() }
}

/// Whether anything in the module may be declared with one of these qualifiers.
pub(super) fn declares(module: &Module, qualifiers: Qualifiers) -> bool {
    // What comes from a heap has no declaration, and carries its qualifiers itself.
    if module.target.capabilities.contains(&Capability::DESCRIPTOR_HEAP_EXT) {
        return true;
    }
    let members = module
        .types()
        .filter_map(|ty| module.as_struct(ty))
        .flat_map(|definition| &definition.members);
    let variables = module.globals().iter().map(|&var| &module.variable(var).attributes);
    variables
        .chain(members.map(|member| &member.attributes))
        .any(|found| found.qualifiers.intersects(qualifiers))
}

/// Whether a variable starts out with the address of another.
pub(super) fn holds_address(module: &Module, var: Var) -> bool {
    module.variable(var).initializer.is_some_and(|value| !value.is_constant())
}

/// Whether an operation runs another function, which may touch any memory.
pub(super) fn runs_other_code(module: &Module, op: Op) -> bool {
    let names_function = |operand: &Operand| matches!(operand, Operand::Function(_));
    match op {
        Op::Call(_) => true,
        Op::Generic(id) => module.generic(id).operands.iter().any(names_function),
        _ => false,
    }
}

/// Whether another variable can name the same memory: buffers can, and shared blocks all do.
pub(super) fn can_be_aliased(module: &Module, var: Var) -> bool {
    let variable = module.variable(var);
    let is_block = || {
        module.as_struct(variable.ty()).is_some_and(|found| found.block != rnir_ir::BlockKind::None)
    };
    match variable.mode() {
        Modes::SSBO | Modes::GLOBAL => true,
        Modes::SHARED if variable.is_untyped() || is_block() => true,
        _ => variable.attributes.qualifiers.contains(Qualifiers::ALIASED),
    }
}

/// Whether two addresses, both visible at one point, can overlap.
pub(super) fn may_alias(code: Code, a: Value, b: Value) -> bool {
    let ((root, a), (other_root, b)) = (steps(code, a), steps(code, b));
    if root != other_root {
        let is_shared = |root| code.modes(root) == Modes::SHARED;
        let is_generic = |root| code.modes(root).bits().count_ones() > 1;
        let kinds_meet =
            is_shared(root) == is_shared(other_root) || is_generic(root) || is_generic(other_root);
        // A pointer that is no variable may derive from the restricted one.
        let are_variables = root.as_var().is_some() && other_root.as_var().is_some();
        return kinds_meet
            && !(are_variables && (is_restrict(code, root) || is_restrict(code, other_root)));
    }
    let mut pairs = a.iter().rev().zip(b.iter().rev());
    // Two elements of an array of descriptors may be bound to one buffer, at any offsets.
    let is_descriptor_array = code.modes(root) == Modes::SSBO
        && root.as_var().is_some()
        && code.module().as_array(code.pointee(root)).is_some();
    if is_descriptor_array
        && pairs.next().is_some_and(|(&a, &b)| code.args(a).nth(1) != code.args(b).nth(1))
    {
        return true;
    }
    !pairs.any(|(&a, &b)| match (code.op(a), code.op(b)) {
        (Op::DerefStruct(a), Op::DerefStruct(b)) => a != b,
        (Op::DerefArray, Op::DerefArray) => {
            let ((a, a_offset), (b, b_offset)) =
                (split_index(code, code.arg(a, 1)), split_index(code, code.arg(b, 1)));
            a == b && a_offset != b_offset
        }
        _ => false,
    })
}

/// Whether the root is a variable that is declared to alias no other variable.
fn is_restrict(code: Code, root: Value) -> bool {
    let Some(variable) = root.as_var().map(|var| code.module().variable(var)) else { return false };
    let is_marked = |attributes: &Attributes| attributes.qualifiers.contains(Qualifiers::RESTRICT);
    let members = code.module().as_struct(variable.ty()).map_or(&[][..], |block| &block.members);
    is_marked(&variable.attributes)
        || !members.is_empty() && members.iter().all(|member| is_marked(&member.attributes))
}

/// The root of an address and its derefs, from the inside out.
fn steps(code: Code, mut address: Value) -> (Value, SmallVec<[Value; 6]>) {
    let mut steps = SmallVec::new();
    while matches!(code.op(address), Op::DerefStruct(_) | Op::DerefArray | Op::DerefWildcard) {
        steps.push(address);
        address = code.arg(address, 0);
    }
    (address, steps)
}

/// An index as a dynamic part plus a constant.
fn split_index(code: Code, index: Value) -> (Option<rnir_ir::Src>, u64) {
    if let Some(number) = code.module().as_u64(index) {
        return (None, number);
    }
    match code.op(index).alu() {
        Some(AluOp::Iadd) if let Some(offset) = code.module().as_u64(code.arg(index, 1)) => {
            (Some(code.src(index, 0)), offset)
        }
        _ => (Some(code.whole(index)), 0),
    }
}
