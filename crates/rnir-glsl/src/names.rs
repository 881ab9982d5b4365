//! Interned spellings of identifiers, numbers and strings.

use rustc_hash::FxHashMap;

/// A spelling. Equal spellings have equal symbols, which are dense, so tables by symbol are vectors.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Symbol(u32);

impl Symbol {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// The spellings of one shader. The default symbol is the empty one.
pub struct Names<'a> {
    symbols: FxHashMap<&'a str, Symbol>,
    texts: Vec<&'a str>,
}

impl<'a> Names<'a> {
    pub fn new() -> Self {
        const USUAL_COUNT: usize = 200;
        let symbols = FxHashMap::with_capacity_and_hasher(USUAL_COUNT, Default::default());
        let mut names = Self { symbols, texts: Vec::with_capacity(USUAL_COUNT) };
        names.intern("");
        names
    }

    #[inline]
    pub fn intern(&mut self, text: &'a str) -> Symbol {
        *self.symbols.entry(text).or_insert_with(|| {
            self.texts.push(text);
            Symbol(self.texts.len() as u32 - 1)
        })
    }

    /// The symbol of a spelling, if the shader has it anywhere.
    pub fn find(&self, text: &str) -> Option<Symbol> {
        self.symbols.get(text).copied()
    }

    #[inline]
    pub fn text(&self, symbol: Symbol) -> &'a str {
        self.texts[symbol.index()]
    }

    pub fn count(&self) -> usize {
        self.texts.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = (Symbol, &'a str)> {
        (0..).map(Symbol).zip(self.texts.iter().copied())
    }
}

/// The candidate that `wrong` is most likely a misspelling of.
pub fn most_similar<'c>(wrong: &str, candidates: impl Iterator<Item = &'c str>) -> Option<&'c str> {
    /// Comparing takes time in the product of the lengths.
    const LONGEST: usize = 100;
    let allowed = wrong.len().max(3) / 3;
    let distance = |candidate: &str| match candidate.eq_ignore_ascii_case(wrong) {
        true => 0,
        false => strsim::osa_distance(wrong, candidate),
    };
    candidates
        .filter(|&candidate| candidate != wrong && candidate.len() <= LONGEST)
        .filter(|candidate| candidate.len().abs_diff(wrong.len()) <= allowed)
        .map(|candidate| (distance(candidate), candidate))
        .filter(|&(distance, _)| distance <= allowed && distance < wrong.len())
        .min()
        .map(|(_, candidate)| candidate)
}
