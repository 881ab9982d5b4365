//! The entry point and its execution modes.

use rnir_ir::spv::{BuiltIn, Capability, ExecutionMode as Mode};
use rnir_ir::{
    AluClass, EntryMode, EntryPoint, Flags, FunctionId, Modes, Module, Operand, Qualifiers, Stage,
    Type, Var,
};

use super::Shader;
use super::features::{require, require_extension};
use crate::qualifiers::{Key, LayoutEntry};

impl Shader<'_> {
    pub(super) fn declare_entry_point(
        &self,
        module: &mut Module,
        function: FunctionId,
        interface: Vec<Var>,
    ) {
        let name = module.intern_name(self.options.entry_name.as_deref().unwrap_or("main"));
        let mut entry = EntryPoint::new(name, self.program.dialect.stage, function);
        entry.interface = interface;
        let mut add = |mode, number: Option<u32>| {
            entry.modes.push(EntryMode {
                mode,
                operands: number.into_iter().map(Operand::Literal).collect(),
            });
        };
        if self.program.dialect.stage == Stage::FRAGMENT {
            add(Mode::ORIGIN_UPPER_LEFT, None);
        }
        if self.program.feedback_strides[0].is_some() {
            add(Mode::XFB, None);
        }
        for &var in module.globals() {
            match module.variable(var).attributes.built_in {
                Some(BuiltIn::FRAG_DEPTH) => add(Mode::DEPTH_REPLACING, None),
                Some(BuiltIn::FRAG_STENCIL_REF_EXT) => add(Mode::STENCIL_REF_REPLACING_EXT, None),
                _ => {}
            }
        }
        for &LayoutEntry { key, value, .. } in &self.program.settings {
            match key {
                Key::Vertices | Key::MaxVertices => add(Mode::OUTPUT_VERTICES, Some(value)),
                Key::MaxPrimitives => add(Mode::OUTPUT_PRIMITIVES_EXT, Some(value)),
                Key::Invocations => add(Mode::INVOCATIONS, Some(value)),
                Key::PixelCenterInteger => add(Mode::PIXEL_CENTER_INTEGER, None),
                Key::Depth if Mode(value) == Mode::DEPTH_REPLACING => {}
                Key::Primitive
                | Key::OutputPrimitive
                | Key::Spacing
                | Key::VertexOrder
                | Key::Depth
                | Key::Interlock
                | Key::Derivatives
                | Key::Alone(_) => {
                    require_for_mode(module, Mode(value));
                    add(Mode(value), None);
                }
                _ => {}
            }
        }
        self.declare_workgroup_size(module, &mut entry);
        module.entry_points.push(entry);
        keep_invariant(module);
    }

    fn declare_workgroup_size(&self, module: &mut Module, entry: &mut EntryPoint) {
        let Some(size) = self.program.workgroup_size else { return };
        if module.is_open(size) && self.program.dialect.spirv >= 6 {
            let axes = (0..3).filter_map(|axis| module.constant_part(size, axis));
            let operands = axes.map(|axis| Operand::Constant(axis, Type::U32)).collect();
            entry.modes.push(EntryMode { mode: Mode::LOCAL_SIZE_ID, operands });
            return;
        }
        entry.set_workgroup_size(
            [0, 1, 2].map(|axis| self.program.setting(Key::LocalSize(axis)).unwrap_or(1)),
        );
        module.workgroup_size = module.is_open(size).then_some(size);
    }
}

fn require_for_mode(module: &mut Module, mode: Mode) {
    match mode {
        Mode::PIXEL_INTERLOCK_ORDERED_EXT | Mode::PIXEL_INTERLOCK_UNORDERED_EXT => {
            require(module, Capability::FRAGMENT_SHADER_PIXEL_INTERLOCK_EXT);
        }
        Mode::SAMPLE_INTERLOCK_ORDERED_EXT | Mode::SAMPLE_INTERLOCK_UNORDERED_EXT => {
            require(module, Capability::FRAGMENT_SHADER_SAMPLE_INTERLOCK_EXT);
        }
        Mode::DERIVATIVE_GROUP_QUADS_KHR => {
            require(module, Capability::COMPUTE_DERIVATIVE_GROUP_QUADS_KHR)
        }
        Mode::DERIVATIVE_GROUP_LINEAR_KHR => {
            require(module, Capability::COMPUTE_DERIVATIVE_GROUP_LINEAR_KHR)
        }
        Mode::SUBGROUP_UNIFORM_CONTROL_FLOW_KHR => {
            require_extension(module, "SPV_KHR_subgroup_uniform_control_flow")
        }
        Mode::MAXIMALLY_RECONVERGES_KHR => {
            require_extension(module, "SPV_KHR_maximal_reconvergence")
        }
        _ => {}
    }
}

/// If an output is `invariant`, forbids the rewrites by which equal expressions in two shaders could
/// come to differ, as the SPIR-V reader does.
fn keep_invariant(module: &mut Module) {
    let is_invariant = |&var: &Var| {
        let variable = module.variable(var);
        let block = module.as_struct(module.innermost_element(variable.ty()));
        let members =
            block.into_iter().flat_map(|block| &block.members).map(|member| &member.attributes);
        let mut all = members.chain([&variable.attributes]);
        variable.mode() == Modes::OUTPUT
            && all.any(|attributes| attributes.qualifiers.contains(Qualifiers::INVARIANT))
    };
    if !module.globals().iter().any(is_invariant) {
        return;
    }
    let rewrites = Flags::NO_CONTRACT | Flags::NO_REASSOC | Flags::NO_RECIP | Flags::NO_TRANSFORM;
    for function in module.functions().collect::<Vec<_>>() {
        let mut b = module.build(function);
        for inst in b.ids() {
            let op = b.op(inst).alu();
            if op.is_some_and(|op| {
                [op.result_class(), op.operand_class(0)].contains(&AluClass::Float)
            }) {
                let flags = b.flags(inst) | rewrites;
                b.set_flags(inst, flags);
            }
        }
    }
}
