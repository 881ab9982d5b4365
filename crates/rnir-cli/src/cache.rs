//! The flags of the disk cache.

use std::path::PathBuf;

use anyhow::{Context, Result};
use rnir::Cache;

#[derive(clap::Args)]
#[command(next_help_heading = "Cache")]
pub struct CacheArgs {
    /// Keep results in this folder, and reuse those for the same input and flags
    #[arg(long, value_name = "DIR", conflicts_with = "ObserverArgs")]
    cache: Option<PathBuf>,
    /// The most that the cache holds, in bytes or with K, M or G [default: 256M]
    #[arg(long, value_name = "SIZE", requires = "cache", value_parser = parse_size)]
    cache_size: Option<u64>,
}

impl CacheArgs {
    pub fn open(&self) -> Result<Option<Cache>> {
        let Some(folder) = &self.cache else { return Ok(None) };
        let cache = Cache::open(folder)
            .with_context(|| format!("cannot use {} as a cache", folder.display()))?;
        Ok(Some(self.cache_size.into_iter().fold(cache, Cache::with_size_limit)))
    }
}

fn parse_size(text: &str) -> Result<u64> {
    let scaled = [(['K', 'k'], 1 << 10), (['M', 'm'], 1 << 20), (['G', 'g'], 1 << 30)]
        .into_iter()
        .find_map(|(suffix, unit)| Some((text.strip_suffix(suffix)?, unit)));
    let (digits, unit) = scaled.unwrap_or((text, 1));
    let size = digits.parse().ok().and_then(|count: u64| count.checked_mul(unit));
    size.context("expected a size such as 500000, 64M or 2G")
}
