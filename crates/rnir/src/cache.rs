//! A disk cache of built shaders.
//!
//! An entry is one file, named for the hash of its key. It starts with a checksum of key and
//! contents, so a reader needs no lock: an entry that is half written or damaged is a miss.
//! Writers take turns, by a lock on the file that counts the entries' bytes.

use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

const ENTRY_EXTENSION: &str = "rnir-cache";
const TOTAL_FILE: &str = "total.rnir-cache-size";
const DEFAULT_SIZE_LIMIT: u64 = 256 << 20;

/// A folder of results that any number of threads and processes may share.
///
/// Whatever goes wrong with it, such as a kill in mid-write, a damaged entry or a full disk, costs
/// only a rebuild. It touches no file but its own, and its folder may be deleted at any time.
///
/// ```
/// use rnir::{Cache, Optimizer};
///
/// # let folder = tempfile::tempdir()?;
/// # let spirv = std::fs::read("../../examples/shaders/lighting.frag.spv")?;
/// let cache = Cache::open(&folder)?.with_size_limit(64 << 20);
/// let mut optimizer = Optimizer::new();
/// let settings = optimizer.cache_key();
///
/// let key = [&spirv[..], &settings];
/// let built = cache.get_or_build(&key, || optimizer.run(&spirv).map(Vec::from))?;
/// let found = cache.get_or_build(&key, || Err("not built again"))?;
/// assert_eq!(built, found);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Cache {
    folder: PathBuf,
    size_limit: u64,
}

impl Cache {
    /// A cache of up to 256 MiB in a folder, which is made if it is missing.
    pub fn open(folder: impl AsRef<Path>) -> io::Result<Self> {
        fs::create_dir_all(&folder)?;
        Ok(Self { folder: folder.as_ref().to_owned(), size_limit: DEFAULT_SIZE_LIMIT })
    }

    /// Sets how many bytes the entries may take. To make room, those used longest ago go.
    #[must_use]
    pub fn with_size_limit(self, bytes: u64) -> Self {
        Self { size_limit: bytes, ..self }
    }

    /// What is stored for a key, or else what `build` gives, which is then stored. An error is not.
    ///
    /// The parts of `key` must cover all that the result depends on, except for rnir's version,
    /// which is added.
    pub fn get_or_build<E>(
        &self,
        key: &[&[u8]],
        build: impl FnOnce() -> Result<Vec<u8>, E>,
    ) -> Result<Vec<u8>, E> {
        let mut hasher = blake3::Hasher::new();
        for part in [env!("CARGO_PKG_VERSION").as_bytes()].iter().chain(key) {
            hasher.update(&(part.len() as u64).to_le_bytes()).update(part);
        }
        let key = hasher.finalize();
        let path = self.folder.join(format!("{key}.{ENTRY_EXTENSION}"));
        if let Some(contents) = self.load(&path, &key) {
            return Ok(contents);
        }
        let contents = build()?;
        // The caller has its result, whether or not it can be kept.
        let _ = self.store(&path, &[checksum(&key, &contents).as_bytes(), &contents[..]].concat());
        Ok(contents)
    }

    fn load(&self, path: &Path, key: &blake3::Hash) -> Option<Vec<u8>> {
        let mut file = File::open(path).ok()?;
        let (mut stated, mut contents) = ([0; blake3::OUT_LEN], Vec::new());
        file.metadata().ok().filter(|entry| entry.len() <= self.size_limit)?;
        file.read_exact(&mut stated).and_then(|()| file.read_to_end(&mut contents)).ok()?;
        // This marks it as used. Where that is not allowed, it is only evicted sooner.
        // Windows sets times only through a handle that may write.
        let file = if cfg!(windows) { File::options().write(true).open(path) } else { Ok(file) };
        let _ = file.and_then(|file| file.set_modified(SystemTime::now()));
        (checksum(key, &contents) == stated).then_some(contents)
    }

    fn store(&self, path: &Path, entry: &[u8]) -> io::Result<()> {
        let size = entry.len() as u64;
        let Some(room) = self.size_limit.checked_sub(size) else { return Ok(()) };
        let mut counter = (File::options().read(true).write(true).create(true).truncate(false))
            .open(self.folder.join(TOTAL_FILE))?;
        counter.lock()?;
        let total = match read_total(&mut counter) {
            Some(total) if total <= room => total,
            // A tenth more than needed, so that the folder is not listed again for each entry.
            Some(_) => self.evict_down_to(room.saturating_sub(self.size_limit / 10))?,
            None => self.evict_down_to(room)?,
        };
        // First, so that a kill leaves the total too high, which the next eviction mends.
        write_total(&mut counter, total + size)?;
        fs::write(path, entry).inspect_err(|_| drop(fs::remove_file(path)))
    }

    /// Removes the entries that were used longest ago, and returns the bytes of the rest.
    fn evict_down_to(&self, bytes: u64) -> io::Result<u64> {
        let files = fs::read_dir(&self.folder)?.filter_map(|file| {
            let path = file.ok()?.path();
            path.extension().filter(|&extension| extension == ENTRY_EXTENSION)?;
            let facts = path.metadata().ok()?;
            Some((facts.modified().ok()?, facts.len(), path))
        });
        let mut entries: Vec<_> = files.collect();
        entries.sort_unstable();
        let mut total = entries.iter().map(|(_, size, _)| size).sum();
        for (_, size, path) in entries {
            if total > bytes && fs::remove_file(path).is_ok() {
                total -= size;
            }
        }
        Ok(total)
    }
}

fn checksum(key: &blake3::Hash, contents: &[u8]) -> blake3::Hash {
    blake3::keyed_hash(key.as_bytes(), contents)
}

/// The total is stored with its complement, so that damage shows.
fn read_total(counter: &mut File) -> Option<u64> {
    let mut words = [[0; 8]; 2];
    counter.read_exact(words.as_flattened_mut()).ok()?;
    let [total, complement] = words.map(u64::from_le_bytes);
    (total == !complement).then_some(total)
}

fn write_total(counter: &mut File, total: u64) -> io::Result<()> {
    counter.rewind()?;
    counter.write_all([total, !total].map(u64::to_le_bytes).as_flattened())
}
