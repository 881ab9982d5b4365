//! The options of registered passes, and their values.

use std::fmt;

use rnir_ir::Modes;

use super::unknown;

#[derive(Clone, Copy, Debug)]
enum OptionKind {
    Flag,
    Number,
    Text,
    Choice(&'static [&'static str]),
    Modes,
}

/// An option of a registered pass. It displays as it is written, such as `max-length=N`.
#[derive(Clone, Copy, Debug)]
pub struct PassOption {
    name: &'static str,
    summary: &'static str,
    kind: OptionKind,
    default: Option<&'static str>,
}

impl PassOption {
    /// An option without a value.
    pub(crate) const fn flag(name: &'static str, summary: &'static str) -> Self {
        Self { name, summary, kind: OptionKind::Flag, default: None }
    }

    /// An unsigned integer.
    pub(crate) const fn number(name: &'static str, summary: &'static str) -> Self {
        Self { kind: OptionKind::Number, ..Self::flag(name, summary) }
    }

    /// Any text without a comma or a colon.
    pub(crate) const fn text(name: &'static str, summary: &'static str) -> Self {
        Self { kind: OptionKind::Text, ..Self::flag(name, summary) }
    }

    /// One of several words.
    pub(crate) const fn choice(
        name: &'static str,
        words: &'static [&'static str],
        summary: &'static str,
    ) -> Self {
        Self { kind: OptionKind::Choice(words), ..Self::flag(name, summary) }
    }

    /// A list of variable modes.
    pub(crate) const fn modes(name: &'static str, summary: &'static str) -> Self {
        Self { kind: OptionKind::Modes, ..Self::flag(name, summary) }
    }

    /// Gives it a default, written as a user would.
    pub(crate) const fn or(self, default: &'static str) -> Self {
        Self { default: Some(default), ..self }
    }

    /// The name.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// What it does, in one line.
    pub fn summary(&self) -> &'static str {
        self.summary
    }

    /// The value that it has unless one is given.
    pub fn default_value(&self) -> Option<&'static str> {
        self.default
    }

    fn parse(&self, text: Option<&str>) -> Result<Setting, String> {
        let name = self.name;
        match (self.kind, text) {
            (OptionKind::Flag, None) => Ok(Setting::Flag),
            (OptionKind::Flag, Some(_)) => Err(format!("`{name}` takes no value")),
            (_, None) => Err(format!("`{name}` needs a value, as in `{self}`")),
            (OptionKind::Number, Some(text)) => text
                .parse()
                .map(Setting::Number)
                .map_err(|_| format!("`{name}` is a whole number below 2^32, not `{text}`")),
            (OptionKind::Text, Some(text)) => Ok(Setting::Text(text.into())),
            (OptionKind::Choice(words), Some(text)) => {
                match words.iter().find(|&&word| word == text) {
                    Some(word) => Ok(Setting::Choice(word)),
                    None => Err(unknown(name, text, words)),
                }
            }
            (OptionKind::Modes, Some(text)) => {
                text.split('+').map(parse_mode).collect::<Result<_, _>>().map(Setting::Modes)
            }
        }
    }
}

impl fmt::Display for PassOption {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)?;
        match self.kind {
            OptionKind::Flag => Ok(()),
            OptionKind::Number => f.write_str("=N"),
            OptionKind::Text => f.write_str("=TEXT"),
            OptionKind::Choice(words) => write!(f, "={}", words.join("|")),
            OptionKind::Modes => f.write_str("=MODE+..."),
        }
    }
}

fn named_modes(modes: Modes) -> impl Iterator<Item = (String, Modes)> {
    modes.iter_names().map(|(name, mode)| (name.to_lowercase().replace('_', "-"), mode))
}

fn parse_mode(text: &str) -> Result<Modes, String> {
    let known = || named_modes(Modes::all());
    match known().find(|(name, _)| name == text) {
        Some((_, mode)) => Ok(mode),
        None => Err(unknown("mode", text, known().map(|(name, _)| name))),
    }
}

#[derive(Clone, Debug)]
enum Setting {
    Flag,
    Number(u32),
    Text(Box<str>),
    Choice(&'static str),
    Modes(Modes),
}

/// The checked values of one pass's options, defaults included, in the order of their declaration.
///
/// Asking for an option that the pass does not declare is a panic.
#[derive(Clone, Debug)]
pub(crate) struct Settings(Vec<(&'static str, Option<Setting>)>);

impl Settings {
    /// Reads items of the form `key=value` or `flag`. Of two with one name, the later holds.
    pub(crate) fn parse<'a>(
        options: &[PassOption],
        items: impl Iterator<Item = &'a str>,
    ) -> Result<Self, String> {
        let mut settings = Vec::with_capacity(options.len());
        for option in options {
            let default = option.default.map(|text| option.parse(Some(text))).transpose()?;
            settings.push((option.name, default));
        }
        for item in items {
            let (key, text) = item.split_once('=').map_or((item, None), |(k, v)| (k, Some(v)));
            let Some(index) = options.iter().position(|option| option.name == key) else {
                return Err(unknown("option", key, options.iter().map(PassOption::name)));
            };
            settings[index].1 = Some(options[index].parse(text)?);
        }
        Ok(Self(settings))
    }

    fn get(&self, name: &str) -> Option<&Setting> {
        self.0.iter().find(|(declared, _)| *declared == name).expect("a declared option").1.as_ref()
    }

    pub fn flag(&self, name: &str) -> bool {
        self.get(name).is_some()
    }

    /// The number, unless it has no default and was not given.
    pub fn number(&self, name: &str) -> Option<u32> {
        if let Setting::Number(number) = *self.get(name)? { Some(number) } else { None }
    }

    /// The text, unless it has no default and was not given.
    pub fn text(&self, name: &str) -> Option<&str> {
        if let Setting::Text(text) = self.get(name)? { Some(text) } else { None }
    }

    /// The chosen word, unless it has no default and was not given.
    pub fn choice(&self, name: &str) -> Option<&'static str> {
        if let Setting::Choice(word) = *self.get(name)? { Some(word) } else { None }
    }

    pub fn modes(&self, name: &str) -> Modes {
        if let Some(&Setting::Modes(modes)) = self.get(name) { modes } else { Modes::empty() }
    }
}

impl fmt::Display for Settings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|(name, setting)| match setting {
            None => Ok(()),
            Some(Setting::Flag) => write!(f, ":{name}"),
            Some(Setting::Number(number)) => write!(f, ":{name}={number}"),
            Some(Setting::Text(text)) => write!(f, ":{name}={text}"),
            Some(Setting::Choice(word)) => write!(f, ":{name}={word}"),
            Some(Setting::Modes(modes)) => {
                let names: Vec<_> = named_modes(*modes).map(|(name, _)| name).collect();
                write!(f, ":{name}={}", names.join("+"))
            }
        })
    }
}
