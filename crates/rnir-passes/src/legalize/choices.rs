//! Finds how the resources of one type travel through a function: which values and local variables
//! carry them, and which descriptors each of those can hold.
//!
//! Values that flow into each other form one [`Class`], whatever member or element they pass
//! through. That may offer a use more descriptors than can reach it, and the optimizer then removes
//! the cases that are never taken.

use rnir_ir::{Body, Builder, Code, Flags, Intrinsic, Modes, Op, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::resources::{find_leaf, is_derivation};

/// A selector is a vector of four: the number of an [`Origin`], and then its dynamic indices.
const MAX_INDICES: usize = 3;

/// How to name a resource anywhere in the function.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Origin {
    /// A variable's address or a constant.
    Fixed(Value),
    /// The index in this component of the selector.
    Index(u32),
    Derivation(Op, Type, Flags, Vec<Origin>),
}

impl Origin {
    /// That of a value, whose dynamic indices are added to a list.
    fn of(code: Code, value: Value, indices: &mut Vec<Value>) -> Option<Self> {
        if !value.is_instruction() {
            Some(Self::Fixed(value))
        } else if is_derivation(code, value) {
            let args = code.args(value).map(|arg| Self::of(code, arg, indices));
            let args = args.collect::<Option<_>>()?;
            Some(Self::Derivation(code.op(value), code.ty(value), code.flags(value), args))
        } else if code.ty(value).is_scalar() && indices.len() < MAX_INDICES {
            indices.push(value);
            Some(Self::Index(indices.len() as u32))
        } else {
            None
        }
    }

    /// Builds the resource that a selector stands for.
    pub fn build(&self, b: &mut Builder, selector: Value, marks: Flags) -> Value {
        match self {
            Self::Fixed(value) => *value,
            Self::Index(component) => b.channel(selector, *component),
            Self::Derivation(op, ty, flags, args) => {
                let marks = if self.is_indexed() { marks } else { Flags::empty() };
                let args: Vec<_> = args.iter().map(|arg| arg.build(b, selector, marks)).collect();
                b.emit(*op, *ty, *flags | marks, &args)
            }
        }
    }

    fn is_indexed(&self) -> bool {
        match self {
            Self::Fixed(_) => false,
            Self::Index(_) => true,
            Self::Derivation(.., args) => args.iter().any(Self::is_indexed),
        }
    }
}

/// Values and variables that may hold the same resources.
#[derive(Debug, Default)]
pub struct Class {
    pub origins: Vec<Origin>,
    /// [`Flags::NON_UNIFORM`], if the shader says so of any member.
    pub marks: Flags,
    /// Whether the invocations of a quad may choose differently.
    pub is_divergent: bool,
}

/// A resource that enters a class as an argument of a carrier.
pub struct Entry {
    pub user: Value,
    pub position: usize,
    /// The number of its origin in the class.
    pub number: u32,
    pub indices: Vec<Value>,
}

/// All that carries the resources of one type.
#[derive(Default)]
pub struct Choices {
    /// The instructions and phis whose type changes, and the stores and jumps that take them.
    pub carriers: Vec<Value>,
    pub entries: Vec<Entry>,
    /// Each instruction, with the position of an argument that is the address of a local resource.
    pub addressed: Vec<(Value, usize)>,
    parents: FxHashMap<Value, Value>,
    classes: FxHashMap<Value, Class>,
}

impl Choices {
    /// Those of a function, unless a resource comes from or goes to a place that cannot be changed.
    /// `analyzed` is the same body with its divergence marked.
    pub fn find(code: Code, analyzed: &Body, resource: Type) -> Option<Self> {
        let mut choices = Self::default();
        let holds = |ty| find_leaf(code.module(), ty, &|leaf| leaf == resource).is_some();
        let is_memory = |value| code.modes(value) == Modes::FUNCTION && holds(code.pointee(value));
        let is_relevant = |value| holds(code.ty(value)) || is_memory(value);
        let (mut carried, mut entering) = (FxHashSet::default(), Vec::new());
        let all: Vec<Value> = code.definitions().collect();
        for &inst in &all {
            let is_carrier = match code.op(inst) {
                Op::Phi(_) | Op::Select | Op::Construct | Op::Insert(_) => holds(code.ty(inst)),
                Op::Extract(_) | Op::CopyLogical => holds(code.ty(code.arg(inst, 0))),
                Op::DerefStruct(_) | Op::DerefArray => is_memory(code.arg(inst, 0)),
                Op::Intrinsic(Intrinsic::LoadDeref | Intrinsic::StoreDeref, _) => {
                    is_memory(code.arg(inst, 0))
                }
                Op::Jump(_) => code.args(inst).any(|arg| holds(code.ty(arg))),
                _ => false,
            };
            if is_carrier {
                choices.carriers.push(inst);
                carried.insert(inst);
            }
        }
        for &user in &all {
            for (position, arg) in code.args(user).enumerate().filter(|&(_, arg)| is_relevant(arg))
            {
                let is_carried = carried.contains(&arg) || arg.as_var().is_some() && is_memory(arg);
                if !carried.contains(&user) {
                    let takes_image = matches!(code.op(user), Op::Tex(_) | Op::DerefTexel);
                    if is_carried && takes_image && is_memory(arg) {
                        choices.addressed.push((user, position));
                    } else if is_carried
                        && (code.ty(arg) != resource || code.op(user).is_terminator())
                    {
                        return None;
                    }
                } else if is_carried {
                    choices.unite(receiver(code, user, position), arg);
                } else if !arg.is_constant() {
                    (code.ty(arg) == resource).then_some(())?;
                    entering.push((user, position, arg));
                }
            }
        }
        let mut numbers = FxHashMap::default();
        for (user, position, arg) in entering {
            let (root, mut indices) = (choices.root(receiver(code, user, position)), Vec::new());
            let origin = Origin::of(code, arg, &mut indices)?;
            let origins = &mut choices.classes.entry(root).or_default().origins;
            let number = *numbers.entry((root, origin.clone())).or_insert_with(|| {
                origins.push(origin);
                origins.len() as u32 - 1
            });
            choices.entries.push(Entry { user, position, number, indices });
        }
        for inst in choices.carriers.clone() {
            let chooser = match code.op(inst) {
                Op::DerefArray => code.arg(inst, 1),
                Op::Phi(_) | Op::Select => inst,
                _ => continue,
            };
            let class = choices.class_mut(inst);
            class.marks |= (code.flags(inst) | code.flags(chooser)) & Flags::NON_UNIFORM;
            class.is_divergent |= analyzed.flags(chooser).contains(Flags::DIVERGENT);
        }
        Some(choices)
    }

    /// The class of a carrier or a local variable.
    pub fn class_mut(&mut self, value: Value) -> &mut Class {
        let root = self.root(value);
        self.classes.entry(root).or_default()
    }

    /// Puts a value that is in no class yet, or whose class has no origins yet, in that of another.
    pub fn unite(&mut self, value: Value, other: Value) {
        let (value, other) = (self.root(value), self.root(other));
        if value != other {
            self.parents.insert(value, other);
        }
    }

    fn root(&mut self, mut value: Value) -> Value {
        while let Some(&parent) = self.parents.get(&value) {
            let grandparent = self.parents.get(&parent).copied().unwrap_or(parent);
            self.parents.insert(value, grandparent);
            value = grandparent;
        }
        value
    }
}

/// What holds the argument of a carrier afterwards.
fn receiver(code: Code, user: Value, position: usize) -> Value {
    match code.op(user) {
        Op::Jump(label) => code.phis(label)[position],
        _ => user,
    }
}
