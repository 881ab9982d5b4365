//! `rnir stats`.

use std::collections::BTreeMap;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};

use crate::files::{self, Input, SourceArgs};
use crate::table;
use crate::threads::Threads;

const METRICS: [&str; 6] = ["alu", "texture", "memory", "branches", "peak_live", "bytes"];

/// A number for each of the metrics.
type Counts = [u64; METRICS.len()];

/// Count the work in shaders, or show what got better and worse between two builds
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  rnir stats shaders/
  rnir stats shader.spv optimized.spv
  rnir stats main/ branch/ --fail-over 2%     Fail if a total grew by more than 2%")]
pub struct Stats {
    /// A shader, or a folder of them
    old: PathBuf,
    /// What to compare it with. Folders pair their files by relative name, less the extension
    new: Option<PathBuf>,
    /// Print JSON, for programs
    #[arg(long)]
    json: bool,
    /// Fail if a total grew by more than this, such as 2%
    #[arg(long, value_name = "PERCENT", requires = "new", value_parser = percentage)]
    fail_over: Option<f64>,
    /// Hold each shader to --fail-over, and not only the totals
    #[arg(long, requires = "fail_over")]
    each: bool,
    #[command(flatten)]
    threads: Threads,
}

struct Shader {
    name: PathBuf,
    counts: Counts,
}

/// One shader in two builds, or the totals of both.
struct Pair {
    name: String,
    old: Counts,
    new: Counts,
}

struct Comparison {
    pairs: Vec<Pair>,
    total: Pair,
    removed: Vec<String>,
    added: Vec<String>,
}

impl Stats {
    pub fn run(self) -> Result<()> {
        let mut out = BufWriter::new(io::stdout().lock());
        let Some(new) = &self.new else {
            let (shaders, read) = self.measure(&self.old)?;
            if !shaders.is_empty() {
                list(&mut out, &shaders, self.json)?;
            }
            out.flush()?;
            return read;
        };
        let ((before, read_old), (after, read_new)) =
            (self.measure(&self.old)?, self.measure(new)?);
        read_old.and(read_new)?;
        ensure!(self.old.is_dir() == new.is_dir(), "compare two files, or two folders");
        let comparison = Comparison::new(before, after, new.is_dir())?;
        if self.json {
            writeln!(out, "{:#}", comparison.json())?;
        } else {
            comparison.describe(&mut out)?;
        }
        out.flush()?;
        let Some(limit) = self.fail_over else { return Ok(()) };
        let held = if self.each { &comparison.pairs[..] } else { &[] };
        for pair in held.iter().chain([&comparison.total]) {
            if let Some(metric) = (0..METRICS.len()).find(|&metric| pair.growth(metric) > limit) {
                bail!("{}: {} is over the limit of {limit}%", pair.name, pair.change(metric));
            }
        }
        Ok(())
    }

    /// The shaders at a path that can be read, and whether all can.
    fn measure(&self, root: &Path) -> Result<(Vec<Shader>, Result<()>)> {
        let paths = files::find_shaders(&[root.into()])?;
        ensure!(!paths.is_empty(), "{}: there is no shader in it", root.display());
        let jobs: Vec<_> = paths.into_iter().map(|path| (path, OnceLock::new())).collect();
        let read = self.threads.for_each(&jobs, |(path, counts)| {
            _ = counts.set(count(path).with_context(|| files::name(path))?);
            Ok(())
        });
        let shaders = jobs.into_iter().filter_map(|(path, counts)| {
            let name = if root.is_dir() { path.strip_prefix(root).ok()?.into() } else { path };
            Some(Shader { name, counts: counts.into_inner()? })
        });
        Ok((shaders.collect(), read))
    }
}

fn percentage(text: &str) -> Result<f64, &'static str> {
    let number = text.strip_suffix('%').unwrap_or(text).trim().parse::<f64>().ok();
    number.filter(|it| it.is_finite() && *it >= 0.0).ok_or("expected a percentage, such as 2%")
}

fn count(path: &Path) -> Result<Counts> {
    let bytes = Input::open(path, &SourceArgs::default())?.bytes;
    let stats = rnir::inspect::stats(&rnir::read(&bytes)?);
    let size = bytes.len() as u64;
    Ok([stats.alu, stats.texture, stats.memory, stats.branches, stats.peak_live, size])
}

fn sum(all: impl Iterator<Item = Counts>) -> Counts {
    all.fold(Counts::default(), |sum, it| std::array::from_fn(|at| sum[at].saturating_add(it[at])))
}

fn counts_json(counts: Counts) -> Value {
    METRICS.into_iter().zip(counts).collect()
}

fn row(first: impl ToString, rest: impl IntoIterator<Item = impl ToString>) -> Vec<String> {
    [first.to_string()].into_iter().chain(rest.into_iter().map(|cell| cell.to_string())).collect()
}

fn list(out: &mut impl Write, shaders: &[Shader], as_json: bool) -> io::Result<()> {
    let total = sum(shaders.iter().map(|shader| shader.counts));
    if as_json {
        let shaders = shaders.iter().map(|shader| {
            let mut json = counts_json(shader.counts);
            json["name"] = json!(shader.name.to_string_lossy());
            json
        });
        let json = json!({ "shaders": shaders.collect::<Value>(), "total": counts_json(total) });
        return writeln!(out, "{json:#}");
    }
    let mut rows = vec![row("shader", METRICS)];
    rows.extend(shaders.iter().map(|shader| row(shader.name.display(), shader.counts)));
    rows.extend((shaders.len() > 1).then(|| row("total", total)));
    table::write(out, &rows, 1)
}

impl Pair {
    /// In percent. Growth from nothing is infinite.
    fn growth(&self, metric: usize) -> f64 {
        let (old, new) = (self.old[metric] as f64, self.new[metric] as f64);
        if old == new { 0.0 } else { (new - old) * 100.0 / old }
    }

    fn percent(&self, metric: usize) -> String {
        match self.growth(metric) {
            0.0 => "same".into(),
            f64::INFINITY => "new".into(),
            growth => format!("{growth:+.1}%"),
        }
    }

    fn change(&self, metric: usize) -> String {
        let (old, new) = (self.old[metric], self.new[metric]);
        format!("{} {old} -> {new} ({})", METRICS[metric], self.percent(metric))
    }

    /// The metrics that grew, or else those that shrank.
    fn changed(&self, for_the_worse: bool) -> impl Iterator<Item = usize> {
        let sign = if for_the_worse { 1.0 } else { -1.0 };
        (0..METRICS.len()).filter(move |&metric| sign * self.growth(metric) > 0.0)
    }

    fn json(&self) -> Value {
        let names = |worse| self.changed(worse).map(|metric| METRICS[metric]).collect::<Vec<_>>();
        let (old, new) = (counts_json(self.old), counts_json(self.new));
        json!({ "name": self.name, "old": old, "new": new, "better": names(false), "worse": names(true) })
    }
}

impl Comparison {
    fn new(before: Vec<Shader>, after: Vec<Shader>, are_folders: bool) -> Result<Self> {
        let by_stem = |shaders: Vec<Shader>| {
            let mut map = BTreeMap::new();
            for Shader { name, counts } in shaders {
                let stem = if are_folders { name.with_extension("") } else { PathBuf::new() };
                if let Some((other, _)) = map.insert(stem, (files::name(&name), counts)) {
                    bail!("{other} and {} differ only in their extension", name.display());
                }
            }
            Ok(map)
        };
        let (mut before, mut pairs, mut added) = (by_stem(before)?, Vec::new(), Vec::new());
        for (stem, (name, new)) in by_stem(after)? {
            match before.remove(&stem) {
                Some((_, old)) => pairs.push(Pair { name, old, new }),
                None => added.push(name),
            }
        }
        ensure!(!pairs.is_empty(), "the folders have no shader in common");
        let (old, new) = (sum(pairs.iter().map(|it| it.old)), sum(pairs.iter().map(|it| it.new)));
        let removed = before.into_values().map(|(name, _)| name).collect();
        Ok(Self { pairs, total: Pair { name: "total".into(), old, new }, removed, added })
    }

    fn json(&self) -> Value {
        json!({
            "shaders": self.pairs.iter().map(Pair::json).collect::<Value>(),
            "total": self.total.json(),
            "added": self.added,
            "removed": self.removed,
        })
    }

    /// The shaders that changed, and last the totals, where a terminal leaves them in view.
    fn describe(&self, out: &mut impl Write) -> io::Result<()> {
        let mut rows = Vec::new();
        for (label, worse) in [("better", false), ("worse", true)] {
            for pair in self.pairs.iter().filter(|_| self.pairs.len() > 1) {
                let changes: Vec<_> = pair.changed(worse).map(|it| pair.change(it)).collect();
                rows.extend(
                    (!changes.is_empty()).then(|| row(label, [&pair.name, &changes.join(", ")])),
                );
            }
        }
        rows.extend(self.added.iter().map(|name| row("added", [name])));
        rows.extend(self.removed.iter().map(|name| row("removed", [name])));
        rows.extend((!rows.is_empty()).then(Vec::new));
        table::write(out, &rows, 3)?;

        let mut rows = vec![row("", ["old", "new", "change", "better", "worse"])];
        for (metric, name) in METRICS.into_iter().enumerate() {
            let shaders = |worse| {
                let changed = |pair: &&Pair| pair.changed(worse).any(|it| it == metric);
                self.pairs.iter().filter(changed).count().to_string()
            };
            let [old, new] = [self.total.old, self.total.new].map(|it| it[metric].to_string());
            rows.push(row(
                name,
                [old, new, self.total.percent(metric), shaders(false), shaders(true)],
            ));
        }
        table::write(out, &rows, 1)
    }
}
