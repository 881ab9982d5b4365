//! The header, variables, entry points, signatures and users' intrinsics.

use super::Printer;
use super::attributes::Names;
use super::symbols::{Namespace, Quoted, Word};
use crate::{CustomId, EntryPoint, FunctionId, Inlining, Target, Type, Var};

impl Printer<'_> {
    /// The target and the shader's information, less what is at its default.
    pub(super) fn header(&mut self) {
        let module = self.module;
        let (target, info, default) = (&module.target, &module.info, Target::default());
        self.text(if self.debug.nodes().is_empty() { "" } else { "nir 2\n" });
        if target.version != default.version {
            put!(self, "spirv {}.{}\n", target.version.0, target.version.1);
        }
        for capability in &target.capabilities {
            put!(self, "capability {capability}\n");
        }
        for &extension in &target.extensions {
            put!(self, "extension {}\n", Quoted(module.text(extension)));
        }
        if target.addressing_model != default.addressing_model {
            put!(self, "addressing_model {}\n", target.addressing_model);
        }
        if target.memory_model != default.memory_model {
            put!(self, "memory_model {}\n", target.memory_model);
        }
        if let Some(bits) = target.handle_bits {
            put!(self, "handle_bits {bits}\n");
        }
        for (keyword, name) in [("name", info.name), ("label", info.label)] {
            if let Some(name) = name {
                put!(self, "{keyword} {}\n", Quoted(module.text(name)));
            }
        }
        if let Some((language, version)) = info.source {
            put!(self, "source {language} {version}\n");
        }
        self.text(if info.internal { "internal\n" } else { "" });
        for (keyword, size) in [
            ("input_size", info.input_size),
            ("output_size", info.output_size),
            ("uniform_size", info.uniform_size),
            ("shared_size", info.shared_size),
            ("scratch_size", info.scratch_size),
        ] {
            if size != 0 {
                put!(self, "{keyword} {size}\n");
            }
        }
        for line in info.constant_data.chunks(16) {
            self.text("constant_data");
            line.iter().for_each(|byte| put!(self, " {byte:02x}"));
            self.text("\n");
        }
    }

    pub(super) fn global_variables(&mut self) {
        for &var in self.module.globals() {
            self.variable(var);
            self.text("\n");
        }
    }

    pub(super) fn variable_name(&mut self, var: Var) {
        if var.index() >= self.module.variable_bound() {
            return self.text("<a variable from another module>");
        }
        let symbol = self.globals.symbol(self.module, var.into(), self.module.variable(var).name);
        put!(self, "{symbol}");
    }

    pub(super) fn variable(&mut self, var: Var) {
        if var.index() >= self.module.variable_bound() {
            return self.variable_name(var);
        }
        let variable = self.module.variable(var);
        put!(self, "var {} ", Names(variable.mode(), "+"));
        self.ty(variable.ty());
        self.text(" ");
        self.variable_name(var);
        self.parenthesized(|printer| {
            printer.switch("untyped", variable.is_untyped());
            printer.field("set", variable.set);
            printer.field("binding", variable.binding);
            printer.field("address_stride", variable.address_stride);
            printer.field("driver_location", variable.driver_location);
            printer.attributes(&variable.attributes);
            for tokens in &variable.state_slots {
                printer.entry(format_args!("state_slot={tokens:?}"));
            }
        });
        if let Some(initializer) = variable.initializer {
            self.text(" = ");
            self.global_of_type(initializer, variable.ty());
        }
    }

    /// What the pipeline sees of the module, besides its variables.
    pub(super) fn interface(&mut self) {
        let module = self.module;
        if !module.spec_constants.is_empty() {
            self.text("keep ");
            self.list(&module.spec_constants, |printer, &spec| printer.global(spec, Type::U32));
            self.text("\n");
        }
        if let Some(size) = module.workgroup_size {
            self.text("workgroup_size ");
            self.global(size, Type::U32);
            self.text("\n");
        }
        for entry in &module.entry_points {
            self.entry_point(entry);
            self.text("\n");
        }
        for entry in &module.graph_entry_points {
            put!(self, "graph_entry {} ", Quoted(module.text(entry.name)));
            self.function_name(entry.function);
            self.text(if entry.interface.is_empty() { "" } else { " interface" });
            self.spaced_list(&entry.interface, |printer, &var| printer.variable_name(var));
            self.text("\n");
        }
    }

    pub(super) fn entry_point(&mut self, entry: &EntryPoint) {
        let module = self.module;
        put!(self, "entry {} ", entry.stage);
        let function = module.has_function(entry.function).then(|| module.function(entry.function));
        if function.and_then(|function| function.name) != Some(entry.name) {
            put!(self, "{} ", Quoted(module.text(entry.name)));
        }
        self.function_name(entry.function);
        self.parenthesized(|printer| {
            entry.modes.iter().for_each(|mode| printer.enumerant(mode.mode, &mode.operands));
        });
        self.text(if entry.interface.is_empty() { "" } else { " interface" });
        self.spaced_list(&entry.interface, |printer, &var| printer.variable_name(var));
    }

    pub(super) fn function_name(&mut self, id: FunctionId) {
        if !self.module.has_function(id) {
            return self.text("<a removed function>");
        }
        let symbol = self.functions.symbol(self.module, id, self.module.function(id).name);
        put!(self, "{symbol}");
    }

    pub(super) fn function(&mut self, id: FunctionId) {
        let (function, code) = (self.module.function(id), self.module.code(id));
        (self.values, self.file, self.result) = (Namespace::new('%'), None, Some(function.result));
        self.text("fn ");
        self.function_name(id);
        self.text("(");
        self.list(function.params.iter().enumerate(), |printer, (position, param)| {
            let value = code.and_then(|code| Some((code, code.params().nth(position)?)));
            printer.ty(param.ty);
            if let Some((code, value)) = value {
                printer.text(" ");
                printer.local(code, value);
            }
            printer.parenthesized(|printer| {
                printer.attributes(&param.attributes);
                value.inspect(|&(code, value)| printer.flag_field("marks", code.flags(value)));
            });
            value.inspect(|&(code, value)| printer.location(code, value));
        });
        self.result(function.result);
        self.parenthesized(|printer| {
            printer.switch("inline", function.inlining == Inlining::Always);
            printer.switch("dont_inline", function.inlining == Inlining::Never);
            if let Some(preamble) = function.preamble {
                printer.entry("preamble=");
                printer.function_name(preamble);
            }
            if let Some(ty) = function.graph_type {
                printer.entry("graph=");
                printer.ty(ty);
            }
            printer.annotations(&function.annotations);
        });
        if let Some(listing) = &mut self.listing {
            listing.start_function(id, &self.out);
        }
        if let Some(code) = code {
            self.text(" {\n");
            self.body(code, 1);
            self.text("}");
        }
        self.text("\n");
    }

    /// The name of an intrinsic of the user's own, which its first use declares.
    pub(super) fn custom_name(&mut self, id: CustomId) {
        let (module, is_declared) = (self.module, self.intrinsics.knows(&id));
        let custom = module.custom_intrinsic(id);
        let symbol = self.intrinsics.symbol(module, id, Some(custom.name));
        put!(self, "{symbol}");
        if is_declared {
            return;
        }
        self.declare(|printer| {
            put!(printer, "intrinsic {symbol}(");
            printer.list(&custom.sources, |printer, &ty| printer.ty(ty));
            printer.result(custom.result);
            printer.parenthesized(|printer| {
                printer.flags(custom.effects);
                let divergence = match custom.divergence {
                    crate::Divergence::Always => None,
                    crate::Divergence::Sources => Some("sources"),
                    crate::Divergence::AfterFirst => Some("after_first"),
                };
                printer.field("divergence", divergence);
                if let Some(access) = custom.access {
                    printer.field("memory", Some(Names(access.modes, "+")));
                    printer.field("offset", Some(access.offset));
                }
                for &index in &custom.indices {
                    printer.field("index", Some(Word(module.text(index))));
                }
            });
        });
    }

    /// Ends a list of parameters.
    fn result(&mut self, result: Type) {
        self.text(")");
        if !result.is_void() {
            self.text(" -> ");
            self.ty(result);
        }
    }
}
