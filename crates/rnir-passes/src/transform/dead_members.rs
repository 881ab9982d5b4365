//! `remove-dead-members`: the members of structs that nothing reads go.
//!
//! The others keep their offsets, so a buffer is filled as before.

use rnir_ir::{Builder, Code, Constant, Intrinsic, Modes, Module, Op, Rewrite, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::support::bodies;
use crate::pass::PassInfo;

pub(crate) const PASSES: &[PassInfo] = &[PassInfo::new(
    "remove-dead-members",
    "Removes the unused members of uniform buffers, push constants and private structs",
    |module, _| Ok(remove_dead_members(module)),
)];

/// The memory whose structs need not match those of other stages, or of the writes to it.
const SHRINKABLE: Modes =
    Modes::UBO.union(Modes::PUSH_CONSTANT).union(Modes::LOCAL).union(Modes::SHARED);

/// Removes the members that no instruction names, except from the structs that are stored or copied
/// whole, and those in inputs, outputs, storage buffers and other memory that a pipeline shares.
/// A struct keeps at least one member.
pub fn remove_dead_members(module: &mut Module) -> bool {
    let mut live = Liveness::default();
    live.find(module);
    // For each struct that shrinks, the old positions of the members that stay.
    let mut kept = FxHashMap::<Type, Vec<u32>>::default();
    for ty in module.types().filter(|ty| !live.wholes.contains(ty)) {
        let Some(mut definition) = module.as_struct(ty).cloned() else { continue };
        let count = definition.members.len() as u32;
        let mut stay: Vec<u32> =
            (0..count).filter(|&it| live.members.contains(&(ty, it))).collect();
        stay.extend(stay.is_empty().then_some(0));
        if (stay.len() as u32) < count {
            definition.members =
                stay.iter().map(|&it| definition.members[it as usize].clone()).collect();
            module.define_struct(ty, definition);
            kept.insert(ty, stay);
        }
    }
    module.lower_instructions(|b, inst| renumber(b, inst, &kept));
    !kept.is_empty()
}

#[derive(Default)]
struct Liveness {
    /// The types of which all stays, at any depth.
    wholes: FxHashSet<Type>,
    members: FxHashSet<(Type, u32)>,
}

impl Liveness {
    fn find(&mut self, module: &Module) {
        for ty in module.types() {
            if module.as_pointer(ty).is_some_and(|pointer| !SHRINKABLE.contains(pointer.modes)) {
                self.keep(module, ty);
            }
        }
        for var in module.globals().iter().map(|&var| module.variable(var)) {
            if var.is_untyped() {
                self.keep(module, var.ty());
            }
        }
        for constant in module.constants() {
            if let Constant::Composite(parts) | Constant::Operation(_, parts) =
                module.constant(constant)
            {
                let types = parts.iter().chain([&constant]).map(|&it| module.constant_type(it));
                types.for_each(|ty| self.keep(module, ty));
            }
        }
        for function in module.functions().map(|id| module.function(id)) {
            // Another module sees what is imported or exported.
            if !function.annotations.is_empty() {
                let types = function.params.iter().map(|param| param.ty);
                types.chain([function.result]).for_each(|ty| self.keep(module, ty));
            }
        }
        for code in bodies(module) {
            code.walk(code.root()).for_each(|inst| self.visit(code, inst));
        }
    }

    fn visit(&mut self, code: Code, inst: Value) {
        match code.op(inst) {
            Op::DerefStruct(member) => {
                _ = self.members.insert((code.pointee(code.arg(inst, 0)), member))
            }
            Op::Extract(member) => _ = self.members.insert((code.ty(code.arg(inst, 0)), member)),
            Op::DerefArray | Op::Construct | Op::Insert(_) | Op::Select => {}
            Op::Jump(_) | Op::Call(_) | Op::Return | Op::Intrinsic(Intrinsic::LoadDeref, _) => {}
            op => {
                code.args(inst).chain([inst]).for_each(|it| self.keep(code.module(), code.ty(it)));
                let Op::Generic(id) = op else { return };
                for operand in &code.module().generic(id).operands {
                    if let rnir_ir::Operand::Type(ty) = *operand {
                        self.keep(code.module(), ty);
                    }
                }
            }
        }
    }

    fn keep(&mut self, module: &Module, ty: Type) {
        let ty = module.innermost_element(module.as_pointer(ty).map_or(ty, |it| it.pointee));
        if let Some(definition) = module.as_struct(ty).filter(|_| self.wholes.insert(ty)) {
            // What a member points to is kept by its own pointer type, if at all.
            let held = definition.members.iter().filter(|it| module.as_pointer(it.ty).is_none());
            held.for_each(|member| self.keep(module, member.ty));
        }
    }
}

fn renumber(b: &mut Builder, inst: Value, kept: &FxHashMap<Type, Vec<u32>>) -> Option<Rewrite> {
    let position =
        |ty: Type, member| Some(kept.get(&ty)?.binary_search(&member).map(|it| it as u32));
    let mut args: Vec<Value> = b.args(inst).collect();
    let op = match b.op(inst) {
        Op::DerefStruct(member) => Op::DerefStruct(position(b.pointee(args[0]), member)?.ok()?),
        Op::Extract(member) => Op::Extract(position(b.ty(args[0]), member)?.ok()?),
        Op::Insert(member) => match position(b.ty(inst), member)? {
            Ok(member) => Op::Insert(member),
            Err(_) => return Some(args[0].into()),
        },
        Op::Construct => {
            args = kept.get(&b.ty(inst))?.iter().map(|&member| args[member as usize]).collect();
            Op::Construct
        }
        _ => return None,
    };
    b.rewrite(inst, op, &args);
    Some(Rewrite::Changed)
}
