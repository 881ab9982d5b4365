//! The disk cache.

use std::convert::Infallible;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use rnir::{Cache, Form, Optimizer, Specialization};

/// Asks for `key`, whose result is `size` copies of it, and tells whether it had to be built.
#[track_caller]
fn builds(cache: &Cache, key: u8, size: usize) -> bool {
    let mut has_built = false;
    let Ok(found) = cache.get_or_build(&[&[key]], || {
        has_built = true;
        Ok::<_, Infallible>(vec![key; size])
    });
    assert_eq!(found, vec![key; size]);
    has_built
}

fn files(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).unwrap().map(|file| file.unwrap().path())
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    files(folder).filter(|path| path.extension().unwrap() == "rnir-cache")
}

fn total(folder: &Path) -> u64 {
    entries(folder).map(|path| path.metadata().unwrap().len()).sum()
}

#[test]
fn a_result_is_built_once_and_an_error_is_not_kept() {
    let folder = tempfile::tempdir().unwrap();
    let cache = Cache::open(folder.path().join("new/cache")).unwrap();
    assert_eq!(cache.get_or_build(&[&[1]], || Err("broken")), Err("broken"));
    assert_eq!([1, 1, 2, 1].map(|key| builds(&cache, key, 10)), [true, false, true, false]);
    assert_eq!([3, 3].map(|key| builds(&cache, key, 0)), [true, false]);
}

#[test]
fn the_parts_of_a_key_do_not_run_together() {
    let folder = tempfile::tempdir().unwrap();
    let cache = Cache::open(&folder).unwrap();
    assert_eq!(cache.get_or_build(&[b"ab", b"c"], || Ok::<_, ()>(vec![1])), Ok(vec![1]));
    assert_eq!(cache.get_or_build(&[b"a", b"bc"], || Ok::<_, ()>(vec![2])), Ok(vec![2]));
}

#[test]
fn every_setting_of_an_optimizer_is_in_its_key() {
    let mut fast = rnir::OptimizeOptions::default();
    fast.fast_math = true;
    let keys = [
        Optimizer::new(),
        Optimizer::new().with_strip(true),
        Optimizer::new().with_form(Form::Nirb),
        Optimizer::new().with_options(fast),
        Optimizer::new().with_specialization(Specialization::new().set(0, 1)),
        Optimizer::new().with_specialization(Specialization::new().set(0, 2)),
        Optimizer::new().with_pipeline("lower-indirect-derefs:max-length=4".parse().unwrap()),
        Optimizer::new().with_pipeline("lower-indirect-derefs:max-length=5".parse().unwrap()),
    ]
    .map(|optimizer| optimizer.cache_key());
    assert_eq!(keys.iter().collect::<std::collections::HashSet<_>>().len(), keys.len());
}

#[test]
fn damage_costs_only_a_rebuild() {
    let damages: [fn(&mut Vec<u8>); 4] = [
        |bytes| bytes.clear(),
        |bytes| bytes.truncate(bytes.len() / 2),
        |bytes| *bytes.last_mut().unwrap() ^= 1,
        |bytes| bytes.push(0),
    ];
    let folder = tempfile::tempdir().unwrap();
    let cache = Cache::open(&folder).unwrap();
    builds(&cache, 1, 100);
    for damage in damages {
        for path in files(folder.path()) {
            let mut bytes = fs::read(&path).unwrap();
            damage(&mut bytes);
            fs::write(path, bytes).unwrap();
        }
        assert_eq!([1, 1].map(|key| builds(&cache, key, 100)), [true, false]);
    }
    fs::remove_dir_all(&folder).unwrap();
    assert!(builds(&cache, 1, 100));
}

#[test]
fn an_entry_under_another_name_is_not_believed() {
    let folder = tempfile::tempdir().unwrap();
    let cache = Cache::open(&folder).unwrap();
    assert_eq!([1, 2].map(|key| builds(&cache, key, 10)), [true; 2]);
    let paths: Vec<_> = entries(folder.path()).collect();
    fs::copy(&paths[0], &paths[1]).unwrap();
    assert_ne!(builds(&cache, 1, 10), builds(&cache, 2, 10));
}

#[test]
fn entries_that_were_used_longest_ago_go_first() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("notes.txt"), [0; 9000]).unwrap();
    let cache = Cache::open(&folder).unwrap().with_size_limit(3500);
    for key in 1..=3 {
        builds(&cache, key, 1000);
    }
    for path in entries(folder.path()) {
        let long_ago = SystemTime::now() - Duration::from_secs(3600);
        File::options().write(true).open(path).unwrap().set_modified(long_ago).unwrap();
    }
    assert_eq!([1, 3, 4].map(|key| builds(&cache, key, 1000)), [false, false, true]);
    assert_eq!([1, 3, 4, 2].map(|key| builds(&cache, key, 1000)), [false, false, false, true]);
    assert_eq!([5, 5].map(|key| builds(&cache, key, 4000)), [true; 2], "too large to keep");
    assert!((3000..=3500).contains(&total(folder.path())));
    assert!(folder.path().join("notes.txt").exists());
}

#[test]
fn many_users_stay_within_the_limit() {
    let folder = tempfile::tempdir().unwrap();
    std::thread::scope(|scope| {
        for user in 0..4 {
            let cache = Cache::open(&folder).unwrap().with_size_limit(5000);
            scope.spawn(move || {
                (0..200).for_each(|step| _ = builds(&cache, (step + user) % 40, 200))
            });
        }
    });
    assert!((1..=5000).contains(&total(folder.path())));
}
