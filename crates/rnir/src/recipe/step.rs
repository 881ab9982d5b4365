//! The steps of a recipe, and the pipeline that they come to.

use super::flags::{LEGALIZE, OPTIMIZE};
use super::numbers::{SpecDefaults, integer};
use crate::passes::{self, LiveInputs, StructPacking};
use crate::spv::BuiltIn;
use crate::{OptimizeOptions, Pipeline};

/// So many optimizations in a row are a compiler's list of all that it wants, and no request for
/// each one alone.
const FULL_RUN: usize = 6;

#[derive(Clone, Debug)]
pub enum Step {
    Optimizations(&'static str),
    Pruning(&'static str),
    DropUnusedSpecConstants,
    DropUnusedVariables,
    DropUnusedFromInterface,
    /// A list that is known to parse.
    Transform(String),
    SetSpecDefaults(SpecDefaults),
    PackStruct(String, StructPacking),
    DropOutputStores(LiveInputs),
}

impl Step {
    /// That of a flag with a value, if it is such a flag.
    pub fn parse(flag: &str, value: &str) -> Result<Option<Self>, String> {
        let number = |text: &str| integer(text).and_then(|number| u32::try_from(number).ok());
        let pair = |text: &str| {
            let (first, second) = text.split_once(':')?;
            number(first).zip(number(second))
        };
        Ok(Some(match flag {
            "--set-spec-const-default-value" => Self::SetSpecDefaults(SpecDefaults::parse(value)?),
            "--convert-to-sampled-image" => {
                let pairs: Option<Vec<_>> = value.split_whitespace().map(pair).collect();
                let pairs =
                    pairs.filter(|it| !it.is_empty()).ok_or("expected pairs of SET:BINDING")?;
                let pass = |(set, binding)| format!("combine-sampler:set={set}:binding={binding},");
                Self::Transform(pairs.into_iter().map(pass).collect())
            }
            "--switch-descriptorset" => {
                let (from, to) = pair(value).ok_or("expected FROM:TO")?;
                Self::Transform(format!("switch-descriptor-set:from={from}:to={to}"))
            }
            "--modify-maximal-reconvergence" => match value {
                "add" => Self::Transform("maximal-reconvergence".into()),
                "remove" => Self::Transform("maximal-reconvergence:remove".into()),
                _ => return Err("expected add or remove".into()),
            },
            "--struct-packing" => {
                let (name, rule) = value.rsplit_once(':').ok_or("expected NAME:RULE")?;
                let packing = match rule.strip_suffix("EnhancedLayout").unwrap_or(rule) {
                    "std140" => StructPacking::Std140,
                    "std430" => StructPacking::Std430,
                    "scalar" => StructPacking::Scalar,
                    "hlslCbuffer" | "hlslCbufferPackOffset" => StructPacking::HlslCbuffer,
                    _ => return Err("the rule is std140, std430, hlslCbuffer or scalar".into()),
                };
                Self::PackStruct(name.into(), packing)
            }
            "--eliminate-dead-output-stores" => {
                let list =
                    |text: &str| text.split_whitespace().map(number).collect::<Option<Vec<_>>>();
                let lists = value.split_once(':').and_then(|it| list(it.0).zip(list(it.1)));
                let (locations, built_ins) = lists.ok_or("expected LOCATION ...:BUILT_IN ...")?;
                let mut live = LiveInputs::default();
                live.locations.extend(locations);
                live.built_ins.extend(built_ins.into_iter().map(BuiltIn));
                Self::DropOutputStores(live)
            }
            "--passes" => {
                value.parse::<Pipeline>().map_err(|error| error.to_string())?;
                Self::Transform(value.into())
            }
            _ => return Ok(None),
        }))
    }

    /// Whether `optimize` does all that this does.
    fn is_optimization(&self) -> bool {
        matches!(
            self,
            Self::Optimizations(_)
                | Self::Pruning(_)
                | Self::DropUnusedSpecConstants
                | Self::DropUnusedVariables
                | Self::DropUnusedFromInterface
        )
    }

    fn append_to(&self, pipeline: Pipeline, options: &OptimizeOptions) -> Pipeline {
        match self.clone() {
            Self::Optimizations(list) | Self::Pruning(list) => {
                pipeline.then_named(list).expect("registered passes")
            }
            Self::Transform(list) => pipeline.then_named(&list).expect("a checked list"),
            Self::SetSpecDefaults(values) => {
                pipeline.then("set-spec-defaults", move |module| values.apply(module))
            }
            Self::PackStruct(name, packing) => pipeline
                .then("pack-struct", move |module| passes::pack_struct(module, &name, packing)),
            Self::DropOutputStores(live) => pipeline.then("dead-output-stores", move |module| {
                passes::remove_dead_output_stores(module, &live)
            }),
            Self::DropUnusedSpecConstants if options.keep_spec_constants => pipeline,
            Self::DropUnusedSpecConstants => pipeline.then("dead-spec-constants", |module| {
                !std::mem::take(&mut module.spec_constants).is_empty()
            }),
            Self::DropUnusedVariables => {
                let mut options = options.clone();
                (options.keep_interface, options.keep_spec_constants) = (true, true);
                pipeline.then("dead-variables", move |module| {
                    passes::remove_dead_variables(module, &options)
                })
            }
            Self::DropUnusedFromInterface if options.keep_interface => pipeline,
            Self::DropUnusedFromInterface => pipeline.then("unused-interface", |module| {
                let entries = module.entry_points.iter_mut();
                entries.map(|entry| std::mem::take(&mut entry.interface).len()).sum::<usize>() > 0
            }),
        }
    }
}

/// The one pass that does the work of a run of optimizations, if the run asks for about that much.
fn fused(run: &[Step]) -> Option<&'static str> {
    let has = |name| run.iter().any(|step| matches!(step, Step::Pruning(list) if *list == name));
    let prunes = run.iter().any(|step| matches!(step, Step::Pruning(_)));
    let is_full = has(OPTIMIZE) || prunes && run.len() >= FULL_RUN;
    let inlines = run.iter().any(|step| matches!(step, Step::Optimizations("inline")));
    match (has(LEGALIZE), is_full, inlines) {
        (true, ..) => Some(LEGALIZE),
        (_, true, true) => Some("inline,optimize"),
        (_, true, false) => Some(OPTIMIZE),
        _ => None,
    }
}

pub fn pipeline(steps: &[Step], options: &OptimizeOptions) -> Pipeline {
    let mut pipeline = Pipeline::new();
    for run in steps.chunk_by(|a, b| a.is_optimization() && b.is_optimization()) {
        let whole = fused(run).map(|list| [Step::Pruning(list)]);
        for step in whole.as_ref().map_or(run, |whole| whole) {
            pipeline = step.append_to(pipeline, options);
        }
    }
    let keeps_all = !steps.iter().any(|step| matches!(step, Step::Pruning(_)));
    let mut options = options.clone();
    options.keep_bindings |= keeps_all;
    options.keep_interface |= keeps_all;
    options.keep_spec_constants |= keeps_all;
    pipeline.with_options(options)
}
