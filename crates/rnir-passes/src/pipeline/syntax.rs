//! Reads lists of passes: `name:key=value:flag,name`.

use rnir_ir::CompilerOptions;

use super::{Action, Scheduled};
use crate::pass::{Definition, PassInfo, Settings, unknown};

/// A list of passes names a pass, option or value that does not exist.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct PipelineError(String);

pub(super) fn parse(
    list: &str,
    registry: &[PassInfo],
    passes: &mut Vec<Scheduled>,
) -> Result<(), PipelineError> {
    for written in list.split(',').filter(|written| !written.trim().is_empty()) {
        let mut items = split_at_colons(written).map(str::trim);
        let name = items.next().unwrap_or_default();
        let Some(pass) = registry.iter().find(|pass| pass.name() == name) else {
            return Err(PipelineError(unknown("pass", name, registry.iter().map(PassInfo::name))));
        };
        let settings = Settings::parse(pass.options(), items)
            .map_err(|reason| PipelineError(format!("{name}: {reason}")))?;
        match pass.definition {
            Definition::Function(run) => passes
                .push(Scheduled { name: pass.name().into(), action: Action::Named(run, settings) }),
            Definition::Optimizer => {
                passes.push(Scheduled { name: pass.name().into(), action: Action::Optimize });
            }
            Definition::Sequence(list, None) => parse(list, registry, passes)?,
            Definition::Sequence(plain, Some(for_target)) => {
                let target = settings.text("target");
                if let Some(source) = target.filter(|&source| source != "module") {
                    let options = read_target(source)
                        .map_err(|reason| PipelineError(format!("{name}: {source}: {reason}")))?;
                    let action = Action::SetTarget(source.into(), options);
                    passes.push(Scheduled { name: "set-target".into(), action });
                }
                parse(target.map_or(plain, |_| for_target), registry, passes)?
            }
        }
    }
    Ok(())
}

/// A colon in front of a slash is that of a drive letter, since no option starts with one.
fn split_at_colons(text: &str) -> impl Iterator<Item = &str> {
    let colons = text.match_indices(':').map(|(at, _)| at);
    let ends = colons.filter(|at| !text[at + 1..].starts_with(['/', '\\'])).chain([text.len()]);
    ends.scan(0, |start, end| Some(&text[std::mem::replace(start, end + 1)..end]))
}

fn read_target(source: &str) -> Result<CompilerOptions, String> {
    if source == "minimal" {
        return Ok(CompilerOptions::minimal());
    }
    let text = std::fs::read_to_string(source)
        .map_err(|error| format!("a target is `minimal`, `module` or a file: {error}"))?;
    text.parse::<CompilerOptions>().map_err(|error| error.to_string())
}

#[cfg(test)]
mod tests {
    use rnir_ir::{Modes, Module};

    use super::*;
    use crate::Pipeline;
    use crate::passes::{PassOption, registered};

    const REGISTRY: &[PassInfo] = &[
        PassInfo::new("plain", "", |_, _| Ok(false)),
        PassInfo::sequence("both", "", "plain,tuned:fast"),
        PassInfo::new("tuned", "", |_, call| {
            let settings = call.settings;
            Ok(settings.flag("fast")
                && settings.number("limit") == Some(7)
                && settings.choice("space") == Some("bt709")
                && settings.modes("modes") == Modes::UBO | Modes::PUSH_CONSTANT)
        })
        .with_options(&[
            PassOption::flag("fast", ""),
            PassOption::number("limit", "").or("64"),
            PassOption::choice("space", &["bt601", "bt709"], ""),
            PassOption::modes("modes", "").or("function+private"),
        ]),
    ];

    fn pipeline(list: &str) -> Result<Pipeline, String> {
        let mut pipeline = Pipeline::new();
        parse(list, REGISTRY, &mut pipeline.passes).map_err(|error| error.to_string())?;
        Ok(pipeline)
    }

    #[test]
    fn values_reach_the_pass() {
        let run = |list| pipeline(list).unwrap().run(&mut Module::new()).unwrap();
        assert!(run("tuned:limit=1:fast:modes=ubo+push-constant:space=bt709:limit=7"));
        assert!(!run("tuned:fast:modes=ubo+push-constant:space=bt709"));
    }

    #[test]
    fn sequences_and_defaults_are_spelt_out() {
        let spelt = pipeline(" both, plain ,").unwrap().to_string();
        assert_eq!(spelt, "plain,tuned:fast:limit=64:modes=function+private,plain");
    }

    #[test]
    fn a_path_keeps_its_drive_letter() {
        let error = r"classic:target=Q:\absent.target".parse::<Pipeline>().unwrap_err();
        assert!(error.to_string().starts_with(r"classic: Q:\absent.target: "), "{error}");
    }

    #[test]
    fn mistakes_are_explained() {
        for (list, message) in [
            ("tuend", "unknown pass `tuend`; did you mean `tuned`?"),
            ("xyz", "unknown pass `xyz`; expected one of: plain, both, tuned"),
            ("plain:fast", "plain: unknown option `fast`; there are none"),
            ("tuned:limt=3", "tuned: unknown option `limt`; did you mean `limit`?"),
            ("tuned:limit", "tuned: `limit` needs a value, as in `limit=N`"),
            ("tuned:limit=-1", "tuned: `limit` is a whole number below 2^32, not `-1`"),
            ("tuned:fast=1", "tuned: `fast` takes no value"),
            ("tuned:space=bt708", "tuned: unknown space `bt708`; did you mean `bt709`?"),
            ("tuned:modes=ubo+privat", "tuned: unknown mode `privat`; did you mean `private`?"),
        ] {
            assert_eq!(pipeline(list).unwrap_err(), message);
        }
    }

    #[test]
    fn every_registered_pass_parses_with_its_defaults() {
        for pass in registered() {
            let spelt = pass.name().parse::<Pipeline>().unwrap().to_string();
            assert_eq!(spelt.parse::<Pipeline>().unwrap().to_string(), spelt);
        }
    }
}
