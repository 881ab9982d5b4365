//! The directives, apart from conditionals and the definitions of macros.

use super::macros::Meaning;
use super::{Directive, Effect, Preprocessor, Version};
use crate::dialect::{Extensions, extension_named, with_implied};
use crate::include::Include;
use crate::limits;
use crate::names::most_similar;
use crate::options::stage_of_name;
use crate::report::{Report, Result};
use crate::source_map::Place;
use crate::token::{Kind, Token};

const DIRECTIVES: [&str; 14] = [
    "define",
    "undef",
    "if",
    "ifdef",
    "ifndef",
    "elif",
    "else",
    "endif",
    "include",
    "version",
    "extension",
    "pragma",
    "line",
    "error",
];

pub fn too_much_source(at: Place) -> Report {
    error!(at, "the sources have more than {} bytes", limits::SOURCE_BYTES).fatal()
}

impl<'a> Preprocessor<'a, '_> {
    /// Reads the line after a `#`, and does what it says.
    #[inline(never)]
    pub(super) fn obey_directive(&mut self, hash: Token) {
        let directive = self.next_in_line();
        let name = self.spelling(directive);
        let obeyed = match name {
            "" => return,
            "define" => self.define(false),
            "undef" => self.undefine(),
            "if" | "ifdef" | "ifndef" => self.open_conditional(directive),
            "elif" | "else" | "endif" => self.end_group(directive),
            "include" => self.include(directive),
            "version" => self.version(hash, directive),
            "extension" => self.extension(directive),
            "pragma" => self.pragma(directive),
            "line" => self.line(),
            "error" => Err(error!(directive, "#error {}", self.file.lexer.skip_line())),
            _ => Err(error!(directive, "there is no directive `#{name}`")
                .suggest(most_similar(name, DIRECTIVES.into_iter()))),
        };
        // An included file may hold the `#version`.
        self.has_begun |= name != "include";
        let is_in_new_file = name == "include" && obeyed.is_ok();
        if !is_in_new_file {
            self.file.lexer.skip_line();
        }
        self.reports.absorb(obeyed);
    }

    /// Keeps a directive for the later stages, with the tokens that follow its name.
    fn keep(&mut self, effect: Effect, directive: Token, rest: &[Token]) {
        let end = rest.last().unwrap_or(&directive).place().end;
        self.unit.directives.push(Directive {
            before: self.unit.tokens.len(),
            effect,
            place: Place { end, ..directive.place() },
            tokens: self.arena.alloc_slice_copy(&[&[directive], rest].concat()),
        });
    }

    fn spellings(&self, tokens: &[Token]) -> Vec<&'a str> {
        tokens.iter().map(|&token| self.spelling(token)).collect()
    }

    fn version(&mut self, hash: Token, directive: Token) -> Result {
        ensure!(!self.has_begun, directive, "`#version` must come before anything else");
        let tokens = self.rest_of_line();
        let place = Place { end: tokens.last().unwrap_or(&directive).place().end, ..hash.place() };
        let (number, profile) = match self.spellings(&tokens)[..] {
            [number] => (number.parse().unwrap_or(0), None),
            [number, profile] => (number.parse().unwrap_or(0), Some(profile)),
            _ => {
                bail!(place, "expected a version and perhaps a profile, as in `#version 460 core`")
            }
        };
        let is_es = profile == Some("es");
        self.unit.version = Some(Version { number, is_es, place });
        self.keep(Effect::Nothing, directive, &tokens);
        match (number, profile) {
            (140, None)
            | (
                150 | 330 | 400 | 410 | 420 | 430 | 440 | 450 | 460,
                None | Some("core" | "compatibility"),
            ) => {}
            (310 | 320, Some("es")) => {
                let is_first = self.unit.sources.locate(hash.position).line == 1;
                ensure!(is_first, place, "in GLSL ES, `#version` must be on the first line");
            }
            _ => {
                let known = "140, 150, 330 and 400 to 460, and 310 es and 320 es";
                let error = error!(place, "Vulkan takes no such version of GLSL");
                return Err(error.note(format!("it takes {known}")));
            }
        }
        Ok(())
    }

    fn extension(&mut self, directive: Token) -> Result {
        let tokens = self.rest_of_line();
        let [name, ":", behavior] = self.spellings(&tokens)[..] else {
            bail!(directive, "expected `#extension NAME : require`, `enable`, `warn` or `disable`");
        };
        let is_on = match behavior {
            "require" | "enable" => {
                ensure!(name != "all", tokens[2], "`all` can only be `warn` or `disable`");
                true
            }
            "warn" => true,
            "disable" => false,
            _ => bail!(tokens[2], "expected `require`, `enable`, `warn` or `disable`"),
        };
        let extensions = match extension_named(name) {
            Some(extension) => with_implied(extension),
            None if name == "all" => Extensions::MAX,
            None => {
                ensure!(tokens[0].kind == Kind::Identifier, tokens[0], "expected an extension");
                if is_on {
                    self.unit.foreign_extension.get_or_insert(name);
                    self.macros.set(tokens[0].symbol, Meaning::Number(1));
                }
                0
            }
        };
        let effect = if is_on { Effect::Enable(extensions) } else { Effect::Disable(extensions) };
        self.keep(effect, directive, &tokens);
        Ok(())
    }

    fn pragma(&mut self, directive: Token) -> Result {
        let tokens = self.rest_of_line();
        let effect = match self.spellings(&tokens)[..] {
            ["once"] => {
                self.once.insert(self.unit.sources.text(self.file.number));
                return Ok(());
            }
            ["shader_stage", "(", name, ")"] => {
                let Some(stage) = stage_of_name(name) else {
                    bail!(tokens[2], "`{name}` is no stage, such as `vertex` or `fragment`");
                };
                let agrees = self.declared_stage.replace(stage).is_none_or(|first| first == stage);
                ensure!(agrees, tokens[2], "an earlier pragma has said another stage");
                self.unit.stage = self.options.stage.or(Some(stage));
                Effect::Nothing
            }
            ["optimize" | "debug", "(", _, ")"] => Effect::Nothing,
            [name @ ("shader_stage" | "optimize" | "debug"), ..] => {
                bail!(tokens[0], "`#pragma {name}` takes one word in parentheses");
            }
            ["STDGL", "invariant", "(", "all", ")"] => Effect::InvariantAll,
            ["STDGL"] | ["STDGL", "invariant", ..] => {
                bail!(tokens[0], "expected `#pragma STDGL invariant(all)`")
            }
            ["use_storage_buffer"] => Effect::UseStorageBuffer,
            ["use_vulkan_memory_model"] => Effect::UseVulkanMemoryModel,
            _ => Effect::Nothing,
        };
        self.keep(effect, directive, &tokens);
        Ok(())
    }

    fn line(&mut self) -> Result {
        let tokens = self.operands_of_line()?;
        let mut rest = &tokens[..];
        let line = self.evaluate(&mut rest)?.max(0) as u32;
        let (name, number) = match rest[0].kind {
            Kind::End => (None, None),
            Kind::String => {
                let quoted = self.spelling(rest[0]);
                rest = &rest[1..];
                (Some(&quoted[1..quoted.len() - 1]), None)
            }
            _ => (None, Some(self.evaluate(&mut rest)? as u32)),
        };
        ensure!(rest[0].kind == Kind::End, rest[0], "`#line` takes nothing more");
        // Before version 3.30 the number is that of the directive's own line.
        let is_old = self.unit.version.is_some_and(|version| version.number < 300);
        let position = self.file.lexer.position();
        self.unit.sources.renumber(position, line + u32::from(is_old), name, number);
        Ok(())
    }

    fn include(&mut self, directive: Token) -> Result {
        let lexer = &mut self.file.lexer;
        let quoted = lexer.delimited(b'"', b'"');
        let Some((path, place)) = quoted.or_else(|| lexer.delimited(b'<', b'>')) else {
            bail!(directive, "expected a file's name in quotes or in angle brackets");
        };
        self.expect_end_of_line("include")?;
        if self.outer_files.len() >= limits::INCLUDE_DEPTH {
            let error =
                error!(place, "includes are nested more than {} deep", limits::INCLUDE_DEPTH);
            return Err(error.help("a file that includes itself needs a guard").fatal());
        }
        let sources = &mut self.unit.sources;
        let from = sources.name(self.file.number);
        let outer: Vec<_> =
            self.outer_files.iter().rev().map(|it| sources.name(it.number)).collect();
        let include = Include { path, is_relative: quoted.is_some(), from, outer: &outer };
        // What follows a missing file would be full of errors that are none.
        let source = (self.includer.include(include))
            .map_err(|reason| error!(place, "cannot include `{path}`: {reason}").fatal())?;
        self.includes += 1;
        if self.includes > limits::INCLUDES {
            return Err(error!(place, "there are more than {} includes", limits::INCLUDES).fatal());
        }
        if sources.bytes() + source.bytes.len() > limits::SOURCE_BYTES {
            return Err(too_much_source(place));
        }
        let file = sources.add_file(self.arena, &source);
        if self.once.is_empty() || !self.once.contains(sources.text(file)) {
            self.open_file(file, Some(place));
        }
        Ok(())
    }
}
