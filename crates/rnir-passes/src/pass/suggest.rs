//! The message for a name that does not exist.

/// Says that `word` is no known `what`, with the nearest that is, or else with all of them.
pub(crate) fn unknown(
    what: &str,
    word: &str,
    known: impl IntoIterator<Item: AsRef<str>>,
) -> String {
    /// The similarity below which a suggestion misleads more than it helps.
    const NEAR: f64 = 0.7;
    let known: Vec<String> = known.into_iter().map(|name| name.as_ref().into()).collect();
    let scored = known.iter().map(|name| (strsim::jaro(word, name), name));
    match scored.max_by(|a, b| a.0.total_cmp(&b.0)) {
        None => format!("unknown {what} `{word}`; there are none"),
        Some((NEAR.., nearest)) => format!("unknown {what} `{word}`; did you mean `{nearest}`?"),
        Some(_) => format!("unknown {what} `{word}`; expected one of: {}", known.join(", ")),
    }
}
