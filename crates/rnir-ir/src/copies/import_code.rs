//! Copying from one module into another: functions, and the whole shader.

use super::import::{Hollow, Importer};
use crate::{
    Body, CustomIntrinsic, EntryMode, EntryPoint, Function, FunctionId, GraphEntryPoint, IndicesId,
    LocationId, Module, Op, Param, ShaderInfo, Target, Value,
};

impl Importer<'_> {
    /// Copies the whole shader into a target that has no entry points, globals or functions yet.
    /// Of the specialization constants that it declares, those that are still open stay declared.
    pub fn module(&mut self) {
        let source = self.source;
        (self.target.options, self.target.limits) = (source.options, source.limits);
        self.target.info = ShaderInfo {
            name: self.map_debug_name(source.info.name),
            label: self.map_debug_name(source.info.label),
            ..source.info.clone()
        };
        let extensions = source.target.extensions.iter().map(|&name| self.map_name(name)).collect();
        self.target.target = Target { extensions, ..source.target.clone() };
        self.complete(|this| {
            source.globals().iter().for_each(|&var| _ = this.map_variable(var));
            source.functions().for_each(|function| _ = this.map_function(function));
        });
        if let Some(first) = source.debug_nodes().next() {
            self.complete(|this| this.copy_debug_node(first));
        }
        for entry in &source.entry_points {
            let copy = self.complete(|this| this.map_entry_point(entry));
            self.target.entry_points.push(copy);
        }
        for entry in &source.graph_entry_points {
            let mut copy =
                GraphEntryPoint::new(self.map_name(entry.name), self.function(entry.function));
            copy.interface = entry.interface.iter().map(|&var| self.variable(var)).collect();
            self.target.graph_entry_points.push(copy);
        }
        self.target.workgroup_size = source.workgroup_size.map(|size| self.constant(size));
        for &declared in &source.spec_constants {
            let copy = self.constant(declared);
            if self.target.is_open(copy) {
                self.target.spec_constants.push(copy);
            }
        }
    }

    fn map_entry_point(&mut self, entry: &EntryPoint) -> EntryPoint {
        let modes = entry
            .modes
            .iter()
            .map(|mode| EntryMode { mode: mode.mode, operands: self.map_operands(&mode.operands) });
        EntryPoint {
            modes: modes.collect(),
            name: self.map_name(entry.name),
            stage: entry.stage,
            function: self.map_function(entry.function),
            interface: entry.interface.iter().map(|&var| self.map_variable(var)).collect(),
        }
    }

    pub(super) fn map_function(&mut self, function: FunctionId) -> FunctionId {
        *self.functions[function.index()].get_or_insert_with(|| {
            let copy = self.target.add_function(Function::default());
            self.hollow.push(Hollow::Function(function, copy));
            copy
        })
    }

    pub(super) fn fill_function(&mut self, from: FunctionId, to: FunctionId) {
        let original = self.source.function(from);
        let mut copy = self.settle(|this| {
            let params = original.params.iter().map(|param| Param {
                ty: this.map_type(param.ty),
                attributes: this.map_attributes(&param.attributes),
            });
            Function {
                params: params.collect(),
                name: this.map_debug_name(original.name),
                result: this.map_type(original.result),
                inlining: original.inlining,
                annotations: this.map_annotations(&original.annotations),
                preamble: original.preamble.map(|preamble| this.map_function(preamble)),
                graph_type: original.graph_type.map(|ty| this.map_type(ty)),
                body: None,
            }
        });
        let body = match self.bodies.iter().position(|&(function, _)| function == from) {
            Some(position) => Some(self.bodies.swap_remove(position).1),
            None => original.body.as_ref().map(Body::dense_copy),
        };
        copy.body = body.map(|body| self.map_body(body));
        *self.target.function_mut(to) = copy;
    }

    fn map_body(&mut self, mut body: Body) -> Body {
        body.locals_mut().iter_mut().for_each(|local| *local = self.map_variable(*local));
        for inst in (0..body.bound() as u32).map(Value) {
            match body.op(inst) {
                Op::Alu(_, swizzles) if !swizzles.is_wide() => {}
                op => body.set_op(inst, self.copy_op(op, body.arg_count(inst))),
            }
            let ty = body.result_type(inst);
            if ty.index().is_some() {
                body.set_result_type(inst, self.settle(|this| this.map_type(ty)));
            }
            for arg in body.stored_args_mut(inst).iter_mut().filter(|arg| !arg.is_instruction()) {
                *arg = self.settle(|this| this.map_value(*arg));
            }
            if let Some(name) = body.value_name(inst) {
                body.set_value_name(inst, Some(self.map_name(name)));
            }
            if body.location_id(inst) != LocationId::NONE {
                body.set_location_id(inst, self.copy_location(body.location_id(inst)));
            }
        }
        if body.has_records() {
            self.copy_records(&mut body);
        }
        body
    }

    fn copy_op(&mut self, op: Op, arg_count: usize) -> Op {
        let source = self.source;
        let mut copy_generic = |id| {
            let generic = self.settle(|this| this.map_generic(source.generic(id)));
            self.target.intern_generic(generic)
        };
        match op {
            Op::Generic(id) => Op::Generic(copy_generic(id)),
            Op::GenericTerminator(id) => Op::GenericTerminator(copy_generic(id)),
            Op::Alu(alu, swizzles) if swizzles.is_wide() => {
                self.target.alu_op(alu, (0..arg_count).map(|at| source.swizzle(swizzles, at)))
            }
            Op::Intrinsic(intrinsic, id) => Op::Intrinsic(intrinsic, self.copy_indices(id)),
            Op::Tex(id) => Op::Tex(self.target.intern_tex(*source.tex(id))),
            Op::Call(callee) => Op::Call(self.map_function(callee)),
            Op::Custom(id, indices) => {
                let custom = self.settle(|this| this.map_custom(source.custom_intrinsic(id)));
                Op::Custom(self.target.declare_intrinsic(custom), self.copy_indices(indices))
            }
            _ => op,
        }
    }

    fn copy_indices(&mut self, id: IndicesId) -> IndicesId {
        if id == IndicesId::ZERO { id } else { self.target.intern_indices(self.source.indices(id)) }
    }

    fn map_custom(&mut self, custom: &CustomIntrinsic) -> CustomIntrinsic {
        CustomIntrinsic {
            name: self.map_name(custom.name),
            sources: custom.sources.iter().map(|&ty| self.map_type(ty)).collect(),
            result: self.map_type(custom.result),
            indices: custom.indices.iter().map(|&name| self.map_name(name)).collect(),
            ..*custom
        }
    }
}

impl Module {
    /// The same shader without the room of what was removed or is no longer used. Every id differs.
    pub fn compacted(&self) -> Self {
        let mut compact = Self::new();
        Importer::new(self, &mut compact).module();
        compact
    }

    /// Declares the capabilities and extensions of another module too, and takes its SPIR-V
    /// version if that is later, as code that is imported from it may need.
    pub fn widen_target(&mut self, other: &Self) {
        self.target.version = self.target.version.max(other.target.version);
        self.target.handle_bits = self.target.handle_bits.or(other.target.handle_bits);
        for &capability in &other.target.capabilities {
            if !self.target.capabilities.contains(&capability) {
                self.target.capabilities.push(capability);
            }
        }
        for &extension in &other.target.extensions {
            let extension = self.intern_name(other.text(extension));
            if !self.target.extensions.contains(&extension) {
                self.target.extensions.push(extension);
            }
        }
    }
}
