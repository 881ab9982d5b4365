//! Any bytes give an error or valid IR.

use fastrand::Rng;
use rnir_testkit::{example_shaders, to_bytes};

use super::flow_graph::Graph;
use super::{compute, read, vocabulary};

fn samples() -> Vec<Vec<u32>> {
    let graphs = (0..6).map(|seed| compute(&Graph::new(seed).assembly()));
    let examples = example_shaders().into_iter().map(|(_, words)| words);
    graphs
        .chain(examples)
        .chain(vocabulary::compiled())
        .filter(|words| words.len() < 4000)
        .collect()
}

/// Changes one word, most often into something that the reader has to look at closely.
fn injure(words: &mut [u32], rng: &mut Rng) {
    let (at, other) = (rng.usize(1..words.len()), words[rng.usize(5..words.len())]);
    words[at] = match rng.u32(..8) {
        0 => words[at] ^ 1 << rng.u32(..32),
        1 => words[at].wrapping_add(rng.u32(..7)).wrapping_sub(3),
        2 => rng.choice([0, u32::MAX, 1 << 31, 0xffff]).unwrap(),
        _ if words[at] >> 16 != 0 => words[at] & !0xffff | rng.u32(..404),
        3 | 4 => other,
        _ => rng.u32(..words[3].clamp(1, 1000)),
    };
}

#[test]
fn damaged_modules_are_refused_or_valid() {
    let rounds = std::env::var("RNIR_SEEDS").map_or(150, |count| count.parse().unwrap());
    let (mut rng, mut accepted) = (Rng::with_seed(0), 0);
    for sample in samples() {
        for _ in 0..rounds {
            let mut words = sample.clone();
            (0..rng.u32(1..3)).for_each(|_| injure(&mut words, &mut rng));
            if let Ok(module) = rnir::read(&to_bytes(&words)) {
                assert_eq!(module.validate(), Ok(()));
                accepted += 1;
            }
        }
    }
    assert!(accepted > rounds, "the damage must often get past the reader");
}

#[test]
fn a_module_that_is_cut_anywhere_is_refused() {
    let bytes = to_bytes(&compute("OpStore %out %u1  OpReturn"));
    assert!((4..bytes.len()).all(|length| rnir::read(&bytes[..length]).is_err()));
}

#[test]
fn big_endian_reads_as_little_endian() {
    let (_, words) = example_shaders().remove(0);
    let swapped: Vec<u32> = words.iter().map(|word| word.swap_bytes()).collect();
    assert_eq!(read(&swapped).to_string(), read(&words).to_string());
}

#[test]
fn bytes_read_alike_at_any_alignment() {
    let (_, words) = example_shaders().remove(0);
    let expected = read(&words).to_string();
    for offset in 0..4 {
        let padded = [vec![0; offset], to_bytes(&words)].concat();
        assert_eq!(rnir::read(&padded[offset..]).unwrap().to_string(), expected);
    }
}

#[test]
fn a_bound_far_above_the_ids_changes_nothing() {
    let mut words = compute(&Graph::new(2).assembly());
    let expected = read(&words).to_string();
    words[3] = rnir::Limits::default().id_bound;
    assert_eq!(read(&words).to_string(), expected);
}

#[test]
fn a_refused_module_leaves_nothing_behind_for_the_next() {
    let good = to_bytes(&compute(&Graph::new(1).assembly()));
    let mut optimizer = rnir::Optimizer::new();
    let expected = optimizer.read(&good).unwrap().to_string();
    let mut rng = Rng::with_seed(0);
    for _ in 0..40 {
        let mut words = rnir_testkit::to_words(&good);
        injure(&mut words, &mut rng);
        _ = optimizer.read(&to_bytes(&words));
        assert_eq!(optimizer.read(&good).unwrap().to_string(), expected);
    }
}
