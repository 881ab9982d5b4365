//! Collecting a declaration's qualifiers, and refusing those that it cannot have.

use smallvec::SmallVec;

use super::{Checker, Name};
use crate::dialect::{Need, stages};
use crate::keyword::Keyword;
use crate::names::most_similar;
use crate::qualifiers::{
    FORMATS, Key, LAYOUT_WORDS, Layout, LayoutEntry, Marks, Precision, Qualifiers, Storage,
    layout_word,
};
use crate::report::Result;
use crate::token::Span;
use crate::tree::Node;

impl<'a> Checker<'a, '_> {
    /// Adds a qualifier that is one word.
    pub fn add_qualifier(
        &mut self,
        to: &mut Qualifiers<'a>,
        keyword: Keyword,
        span: Span,
    ) -> Result {
        let (word, dialect) = (self.spelling(span), self.dialect());
        let storage = match keyword {
            Keyword::Storage(storage) => storage,
            Keyword::Attribute | Keyword::Varying => {
                if dialect.is_es || dialect.version >= 420 {
                    return Err(error!(span, "this version of GLSL has no `{word}`")
                        .help("use `in` or `out`"));
                }
                let is_output = keyword == Keyword::Varying && dialect.is_in(stages::VERTEX);
                if is_output { Storage::Out } else { Storage::In }
            }
            Keyword::Precision(precision) => {
                ensure!(to.precision == Precision::None, span, "there is a precision already");
                to.precision = precision;
                return Ok(());
            }
            Keyword::Mark(mark) => {
                let groups = [Marks::INTERPOLATION, Marks::AUXILIARY, Marks::COHERENCE];
                let rivals = groups.into_iter().find(|group| group.contains(mark)).unwrap_or(mark);
                ensure!(
                    !to.marks.intersects(rivals),
                    span,
                    "`{word}` repeats or contradicts an earlier qualifier"
                );
                to.marks |= mark;
                self.has_precise |= mark == Marks::PRECISE;
                return Ok(());
            }
            _ => return Ok(()),
        };
        to.storage = match (to.storage, storage) {
            (Storage::Plain, _) => storage,
            (Storage::In, Storage::Out) | (Storage::Out, Storage::In) => Storage::InOut,
            _ => bail!(span, "`{word}` contradicts an earlier qualifier"),
        };
        Ok(())
    }

    /// Adds one entry of `layout(...)`. It overrides an earlier one with the same key.
    pub fn add_layout(
        &mut self,
        to: &mut Qualifiers<'a>,
        name: Name,
        given: Option<Node<'a>>,
    ) -> Result {
        let Name { text, span, .. } = name;
        let Some((key, fixed, need)) =
            layout_word(text).or_else(|| layout_word(&text.to_ascii_lowercase()))
        else {
            let similar = most_similar(text, LAYOUT_WORDS.iter().chain(&FORMATS).copied());
            let similar =
                if matches!(text, "shared" | "packed") { Some("std140") } else { similar };
            return Err(
                error!(span, "Vulkan's GLSL has no layout qualifier `{text}`").suggest(similar)
            );
        };
        self.dialect().require(need, span, format_args!("`{text}`"))?;
        let value = match (fixed, given) {
            (Some(value), None) => value,
            (None, Some(given)) => self.layout_value(key, text, given)?,
            (Some(_), Some(given)) => bail!(given.span, "`{text}` takes no value"),
            (None, None) => bail!(span, "`{text}` needs a value, as in `{text} = 1`"),
        };
        let contradicts =
            key == Key::Derivatives && to.layout.get(key).is_some_and(|it| it != value);
        ensure!(!contradicts, span, "invocations form either quads or lines, and not both");
        self.program.has_streams |= key == Key::Stream && value > 0;
        to.layout = self.with_entry(to.layout, LayoutEntry { key, value, span });
        Ok(())
    }

    fn layout_value(&self, key: Key, word: &str, given: Node<'a>) -> Result<u32> {
        let (value, span) =
            (self.known_integer(given, "the value of a layout qualifier")?, given.span);
        let (least, most) = match key {
            Key::Location => (0, 4094),
            Key::Component | Key::XfbBuffer => (0, 3),
            Key::Index => (0, 1),
            Key::InputAttachmentIndex => (0, 254),
            Key::XfbOffset | Key::XfbStride => (0, 1 << 16),
            Key::MaxVertices | Key::MaxPrimitives => (0, 256),
            Key::LocalSize(_) | Key::Vertices | Key::Invocations => (1, i32::MAX),
            _ => (0, i32::MAX),
        };
        ensure!(value >= least, span, "`{word}` is at least {least}");
        ensure!(value <= most.into(), span, "`{word}` is at most {most}");
        let is_alignment = matches!(key, Key::Align | Key::BufferReferenceAlign);
        ensure!(!is_alignment || value.count_ones() == 1, span, "`{word}` is a power of 2");
        Ok(value as u32)
    }

    pub(super) fn with_entry(&self, layout: Layout<'a>, entry: LayoutEntry) -> Layout<'a> {
        let others = layout.0.iter().copied().filter(|other| other.key != entry.key);
        Layout(self.list(&others.chain([entry]).collect::<SmallVec<[_; 8]>>()))
    }

    pub(super) fn without_key(&self, layout: Layout<'a>, key: Key) -> Layout<'a> {
        let others = layout.0.iter().copied().filter(|other| other.key != key);
        Layout(self.list(&others.collect::<SmallVec<[_; 8]>>()))
    }

    /// A layout with those entries of another that have one of some keys, unless it has its own.
    pub(super) fn inheriting(
        &self,
        own: Layout<'a>,
        outer: Layout<'a>,
        keys: &[Key],
    ) -> Layout<'a> {
        let inherited =
            outer.0.iter().filter(|entry| keys.contains(&entry.key) && !own.has(entry.key));
        inherited.fold(own, |layout, &entry| self.with_entry(layout, entry))
    }

    /// An error if a declaration has other marks or layout keys than these. `what` is the thing declared.
    pub(super) fn allow_only(
        &self,
        qualifiers: &Qualifiers,
        marks: Marks,
        keys: &[Key],
        what: &str,
    ) -> Result {
        if let Some(entry) = qualifiers.layout.0.iter().find(|entry| !keys.contains(&entry.key)) {
            bail!(entry.span, "`{}` cannot be applied to {what}", self.spelling(entry.span));
        }
        let unwanted = qualifiers.marks - marks;
        if unwanted.is_empty() {
            return Ok(());
        }
        let is_unwanted = |span: &Span| {
            let keyword = crate::keyword::keyword(self.spelling(*span));
            matches!(keyword, Some((Keyword::Mark(mark), _)) if unwanted.contains(mark))
        };
        let words =
            (qualifiers.span.first..=qualifiers.span.last).map(|token| Span::of(token as usize));
        let span = words.into_iter().find(is_unwanted).unwrap_or(qualifiers.span);
        bail!(span, "`{}` cannot be applied to {what}", self.spelling(span))
    }

    /// An error unless the stage can have variables of a storage.
    pub(super) fn check_storage(&self, qualifiers: &Qualifiers) -> Result {
        use stages::*;
        let (stages, what) = match qualifiers.storage {
            Storage::Plain => return Ok(()),
            Storage::InOut => bail!(qualifiers.span, "only a parameter can be `inout`"),
            Storage::In => (GRAPHICS - MESH - TASK, "an input"),
            Storage::Out => (GRAPHICS - TASK, "an output"),
            Storage::Uniform => (ALL, "a uniform"),
            Storage::Buffer => (ALL, "a buffer"),
            Storage::Shared => (WORKGROUP, "`shared`"),
            Storage::RayPayload => (TRACING | ANY_HIT, "`rayPayloadEXT`"),
            Storage::RayPayloadIn => (HIT | MISS, "`rayPayloadInEXT`"),
            Storage::HitAttribute => (HIT | INTERSECTION, "`hitAttributeEXT`"),
            Storage::CallableData => (TRACING | CALLABLE, "`callableDataEXT`"),
            Storage::CallableDataIn => (CALLABLE, "`callableDataInEXT`"),
            Storage::TaskPayload => (MESH | TASK, "`taskPayloadSharedEXT`"),
        };
        ensure!(
            self.scopes.is_global(),
            qualifiers.span,
            "{what} must be declared outside any function"
        );
        self.dialect().require(Need::stage(stages), qualifiers.span, what)
    }
}
