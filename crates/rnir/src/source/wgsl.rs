//! WGSL, through naga.

use std::fs;
use std::path::Path;

use naga::back::pipeline_constants::process_overrides;
use naga::back::{PipelineConstants, spv};
use naga::proc::{BoundsCheckPolicies, BoundsCheckPolicy};
use naga::valid::{ValidationFlags, Validator};

use super::{Compiled, SourceOptions};

pub(super) fn compile(path: &Path, options: &SourceOptions) -> Result<Compiled, String> {
    let source = fs::read_to_string(path).map_err(|error| error.to_string())?;
    let source = source.strip_prefix('\u{feff}').unwrap_or(&source);
    let name = path.display().to_string();
    let failed = |messages: String| format!("naga failed:\n{}", messages.trim_end());

    let module = naga::front::wgsl::parse_str(source)
        .map_err(|error| failed(error.emit_to_string_with_path(source, &name)))?;
    let info = Validator::new(ValidationFlags::all(), spv::supported_capabilities())
        .validate(&module)
        .map_err(|error| failed(error.emit_to_string_with_path(source, &name)))?;

    let entry = options.entry.as_deref().map(|wanted| {
        let found = module.entry_points.iter().find(|entry| entry.name == wanted);
        found
            .map(|entry| (entry.stage, wanted))
            .ok_or(format!("no entry point is named `{wanted}`"))
    });
    let entry = entry.transpose()?;
    let overrides = overrides(&module, options)?;
    let (module, info) =
        process_overrides(&module, &info, entry, &overrides).map_err(|error| error.to_string())?;

    // Spelt out, because naga's default flags differ between debug and release builds.
    let flags = spv::WriterFlags::DEBUG
        | spv::WriterFlags::LABEL_VARYINGS
        | spv::WriterFlags::CLAMP_FRAG_DEPTH;
    let lang_version = options.target_env.spirv_version();
    let bounds_check_policies = bounds_checks(&module);
    let settings =
        spv::Options { lang_version, flags, bounds_check_policies, ..spv::Options::default() };
    let pipeline = entry.map(|(shader_stage, name)| spv::PipelineOptions {
        shader_stage,
        entry_point: name.into(),
    });
    let words = spv::write_vec(&module, &info, &settings, pipeline.as_ref())
        .map_err(|error| error.to_string())?;
    let spirv = words.iter().flat_map(|word| word.to_le_bytes()).collect();
    Ok(Compiled { spirv, dependencies: vec![path.into()], warnings: String::new() })
}

/// WGSL promises that an index out of range touches nothing else. Clamping it is one of the ways
/// that WGSL allows, and adds no branch.
fn bounds_checks(module: &naga::Module) -> BoundsCheckPolicies {
    use BoundsCheckPolicy::{Restrict, Unchecked};
    // SPIR-V cannot ask for the length of such an array.
    let has_unsized_binding_array = module.types.iter().any(|(_, ty)| {
        matches!(ty.inner, naga::TypeInner::BindingArray { size: naga::ArraySize::Dynamic, .. })
    });
    let binding_array = if has_unsized_binding_array { Unchecked } else { Restrict };
    BoundsCheckPolicies { index: Restrict, buffer: Restrict, image_load: Restrict, binding_array }
}

/// WGSL has no macros, so definitions give values to its `override` declarations, by name or id.
fn overrides(module: &naga::Module, options: &SourceOptions) -> Result<PipelineConstants, String> {
    let parse = |define: &String| {
        let (name, text) = define.split_once('=').unwrap_or((define, "1"));
        let value = text.parse::<bool>().map(f64::from).or(text.parse());
        // naga knows one that has an id by that alone.
        let named = module.overrides.iter().find(|(_, found)| found.name.as_deref() == Some(name));
        let key = named.and_then(|(_, found)| found.id).map_or(name.into(), |id| id.to_string());
        Ok((key, value.map_err(|_| format!("override `{name}` cannot be `{text}`"))?))
    };
    options.defines.iter().map(parse).collect()
}
