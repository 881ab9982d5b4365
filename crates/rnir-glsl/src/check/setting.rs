//! Declarations that are only qualifiers, such as `layout(triangles) in;`. They set something for the
//! whole shader, or the defaults of later blocks and outputs.

use rnir_ir::spv::{BuiltIn, ExecutionMode as Mode};
use rnir_ir::{Stage, Type, Value};

use super::Checker;
use crate::dialect::{Extensions, Need, ext, stages};
use crate::qualifiers::{Key, Layout, LayoutEntry, Marks, Qualifiers, Storage};
use crate::report::Result;
use crate::token::Span;
use crate::types::Ty;

#[derive(Default)]
pub struct Defaults<'a> {
    uniform: Layout<'a>,
    buffer: Layout<'a>,
    shared: Layout<'a>,
    output: Layout<'a>,
}

const INHERITED: &[Key] = &[Key::Packing, Key::RowMajor, Key::XfbBuffer, Key::Stream];

impl<'a> Checker<'a, '_> {
    /// A declaration's layout, with the defaults for what it leaves out.
    pub(super) fn with_defaults(&self, qualifiers: &Qualifiers<'a>) -> Layout<'a> {
        let (layout, defaults) = (qualifiers.layout, &self.defaults);
        let outer = match qualifiers.storage {
            // These two have a packing of their own.
            _ if layout.has(Key::PushConstant) || layout.has(Key::ShaderRecord) => {
                let outer =
                    if layout.has(Key::PushConstant) { defaults.uniform } else { defaults.buffer };
                return self.inheriting(layout, outer, &[Key::RowMajor]);
            }
            Storage::Uniform => defaults.uniform,
            Storage::Buffer => defaults.buffer,
            Storage::Shared => defaults.shared,
            Storage::Out => defaults.output,
            _ => Layout::default(),
        };
        self.inheriting(layout, outer, INHERITED)
    }

    pub fn declare_settings(&mut self, qualifiers: &Qualifiers<'a>) -> Result {
        let (storage, span) = (qualifiers.storage, qualifiers.span);
        ensure!(self.scopes.is_global(), span, "this must be outside any function");
        let is_bare =
            qualifiers.marks == Marks::empty() && qualifiers.precision == Default::default();
        ensure!(is_bare, span, "these qualifiers need something to apply to");
        ensure!(
            storage != Storage::Plain || qualifiers.layout.has(Key::PrimitiveCulling),
            span,
            "expected a storage, such as `in`"
        );
        for &entry in qualifiers.layout.0 {
            let is_output =
                matches!(Mode(entry.value), Mode::OUTPUT_LINE_STRIP | Mode::OUTPUT_TRIANGLE_STRIP);
            match (entry.key, storage) {
                (
                    Key::Packing | Key::RowMajor,
                    Storage::Uniform | Storage::Buffer | Storage::Shared,
                )
                | (Key::XfbBuffer | Key::Stream, Storage::Out) => self.set_default(storage, entry),
                (Key::XfbStride, Storage::Out) => {}
                (Key::Primitive, Storage::Out) => self.set_output_primitive(entry)?,
                (Key::LocalSize(axis), Storage::In) => self.set_local_size(axis, entry)?,
                (Key::Primitive, Storage::In)
                    if !is_output && !self.dialect().is_in(stages::MESH) =>
                {
                    self.set(entry)?
                }
                (Key::LocalSizeId(_), Storage::In) => {
                    self.check_size_is_unused(entry)?;
                    self.set(entry)?;
                }
                (
                    Key::Invocations | Key::Spacing | Key::VertexOrder | Key::Interlock,
                    Storage::In,
                )
                | (Key::Derivatives | Key::Alone(_), Storage::In)
                | (Key::Vertices | Key::MaxVertices | Key::MaxPrimitives, Storage::Out)
                | (Key::PrimitiveCulling, Storage::Plain) => self.set(entry)?,
                _ => bail!(
                    entry.span,
                    "`{}` cannot stand alone with this storage",
                    self.spelling(entry.span)
                ),
            }
        }
        // This extension's mode brings early tests with it, and the other's must be given them.
        if let Some(entry) = qualifiers.layout.entry(Key::Alone(Mode::POST_DEPTH_COVERAGE))
            && self.dialect().enables(ext::ARB_post_depth_coverage)
        {
            self.set_mode(Mode::EARLY_FRAGMENT_TESTS, entry.span)?;
        }
        self.capture(
            &Qualifiers { layout: self.with_defaults(qualifiers), ..*qualifiers },
            None,
            Ty::Void,
        )
        .map(drop)
    }

    fn set_default(&mut self, storage: Storage, entry: LayoutEntry) {
        let mut defaults = std::mem::take(&mut self.defaults);
        let layout = match storage {
            Storage::Uniform => &mut defaults.uniform,
            Storage::Buffer => &mut defaults.buffer,
            Storage::Shared => &mut defaults.shared,
            _ => &mut defaults.output,
        };
        *layout = self.with_entry(*layout, entry);
        self.defaults = defaults;
    }

    /// Sets something for the whole shader. It may be repeated, but not changed.
    pub(super) fn set(&mut self, entry: LayoutEntry) -> Result {
        if let Some(first) = Layout(&self.program.settings).entry(entry.key) {
            if first.value == entry.value {
                return Ok(());
            }
            return Err(error!(entry.span, "this contradicts an earlier layout")
                .note_at(first.span, "which is here"));
        }
        self.program.settings.push(entry);
        std::mem::take(&mut self.interface.waiting)
            .into_iter()
            .try_for_each(|id| self.size_by_layout(id))
    }

    pub(super) fn set_mode(&mut self, mode: Mode, span: Span) -> Result {
        self.set(LayoutEntry { key: Key::Alone(mode), value: mode.0, span })
    }

    fn set_output_primitive(&mut self, entry: LayoutEntry) -> Result {
        let mode = match (Mode(entry.value), self.dialect().stage) {
            (Mode::INPUT_POINTS, _) => Mode::OUTPUT_POINTS,
            (Mode::INPUT_LINES, Stage::MESH_EXT) => Mode::OUTPUT_LINES_EXT,
            (Mode::TRIANGLES, Stage::MESH_EXT) => Mode::OUTPUT_TRIANGLES_EXT,
            (strip @ (Mode::OUTPUT_LINE_STRIP | Mode::OUTPUT_TRIANGLE_STRIP), _) => strip,
            _ => bail!(entry.span, "this stage cannot put out `{}`", self.spelling(entry.span)),
        };
        self.set(LayoutEntry { key: Key::OutputPrimitive, value: mode.0, ..entry })
    }

    fn set_local_size(&mut self, axis: u8, entry: LayoutEntry) -> Result {
        let is_compute = self.dialect().stage == Stage::GL_COMPUTE;
        let most = if is_compute { [1024, 1024, 64][usize::from(axis)] } else { 128 };
        ensure!(
            entry.value <= most,
            entry.span,
            "`{}` is at most {most}",
            self.spelling(entry.span)
        );
        self.check_size_is_unused(entry)?;
        self.set(entry)
    }

    fn check_size_is_unused(&self, entry: LayoutEntry) -> Result {
        let is_news = self.program.setting(entry.key).is_none();
        ensure!(
            self.program.workgroup_size.is_none() || !is_news,
            entry.span,
            "`gl_WorkGroupSize` has been used before this"
        );
        Ok(())
    }

    /// `gl_WorkGroupSize`, with a specialization constant for each axis that has an id.
    pub(super) fn workgroup_size(&mut self, span: Span) -> Result<Value> {
        self.dialect().require(Need::stage(stages::WORKGROUP), span, "`gl_WorkGroupSize`")?;
        if let Some(size) = self.program.workgroup_size {
            return Ok(size);
        }
        let axes = [0, 1, 2].map(|axis| {
            let size = self.program.setting(Key::LocalSize(axis)).unwrap_or(1);
            let (id, module) =
                (self.program.setting(Key::LocalSizeId(axis)), &mut self.program.module);
            if id.is_none() {
                return module.const_u32(size);
            }
            let value = module.add_spec_constant(Type::U32, id, size.into());
            module.spec_constants.push(value);
            value
        });
        let size = self.program.module.const_composite(Type::U32.with_components(3), &axes);
        Ok(*self.program.workgroup_size.insert(size))
    }

    /// An error unless the shader has the layouts that its stage must have. Adds those that have defaults.
    pub(super) fn settle_settings(&mut self, span: Span) -> Result {
        let required: &[(Key, &str)] = match self.dialect().stage {
            Stage::TESSELLATION_CONTROL => &[(Key::Vertices, "layout(vertices = 3) out;")],
            Stage::TESSELLATION_EVALUATION => &[(Key::Primitive, "layout(triangles) in;")],
            Stage::GEOMETRY => &[
                (Key::Primitive, "layout(triangles) in;"),
                (Key::OutputPrimitive, "layout(triangle_strip) out;"),
                (Key::MaxVertices, "layout(max_vertices = 3) out;"),
            ],
            Stage::MESH_EXT => &[
                (Key::OutputPrimitive, "layout(triangles) out;"),
                (Key::MaxVertices, "layout(max_vertices = 3) out;"),
                (Key::MaxPrimitives, "layout(max_primitives = 1) out;"),
            ],
            _ => &[],
        };
        if let Some((_, example)) =
            required.iter().find(|(key, _)| self.program.setting(*key).is_none())
        {
            bail!(span, "a shader of this stage needs a layout such as `{example}`");
        }
        let defaults: &[(Key, u32)] = match self.dialect().stage {
            Stage::TESSELLATION_EVALUATION => &[
                (Key::Spacing, Mode::SPACING_EQUAL.0),
                (Key::VertexOrder, Mode::VERTEX_ORDER_CCW.0),
            ],
            Stage::GEOMETRY => &[(Key::Invocations, 1)],
            _ if self.interlock_calls > 0 => {
                &[(Key::Interlock, Mode::PIXEL_INTERLOCK_ORDERED_EXT.0)]
            }
            _ => &[],
        };
        for &(key, value) in defaults {
            if self.program.setting(key).is_none() {
                self.set(LayoutEntry { key, value, span })?;
            }
        }
        let settings = Layout(&self.program.settings);
        for variable in self.program.variables.iter().filter(|variable| variable.is_used) {
            let wanted = match variable.built_in {
                Some(BuiltIn::PRIMITIVE_POINT_INDICES_EXT) => Mode::OUTPUT_POINTS,
                Some(BuiltIn::PRIMITIVE_LINE_INDICES_EXT) => Mode::OUTPUT_LINES_EXT,
                Some(BuiltIn::PRIMITIVE_TRIANGLE_INDICES_EXT) => Mode::OUTPUT_TRIANGLES_EXT,
                _ => continue,
            };
            ensure!(
                settings.get(Key::OutputPrimitive) == Some(wanted.0),
                variable.span,
                "the shader puts out other primitives"
            );
        }
        if let Some(entry) = settings.entry(Key::Alone(Mode::POST_DEPTH_COVERAGE)) {
            ensure!(
                settings.has(Key::Alone(Mode::EARLY_FRAGMENT_TESTS)),
                entry.span,
                "this needs `early_fragment_tests`"
            );
        }
        if let Some(entry) = settings
            .entry(Key::Derivatives)
            .filter(|_| !(0..3).any(|axis| settings.has(Key::LocalSizeId(axis))))
        {
            let [x, y, z] = [0, 1, 2].map(|axis| settings.get(Key::LocalSize(axis)).unwrap_or(1));
            let is_quads = Mode(entry.value) == Mode::DERIVATIVE_GROUP_QUADS_KHR;
            let fits = if is_quads { x % 2 == 0 && y % 2 == 0 } else { x * y * z % 4 == 0 };
            ensure!(
                fits,
                entry.span,
                "a workgroup of {x} by {y} by {z} cannot be divided into these groups of four"
            );
        }
        let lacks_groups = self.dialect().enables(ext::KHR_compute_shader_derivatives)
            && !settings.has(Key::Derivatives);
        if self.dialect().is_in(stages::WORKGROUP) {
            ensure!(
                !lacks_groups || self.dialect().extensions == Extensions::MAX,
                span,
                "derivatives need a layout such as `layout(derivative_group_quadsKHR) in;`"
            );
            self.workgroup_size(span)?;
        }
        Ok(())
    }
}
