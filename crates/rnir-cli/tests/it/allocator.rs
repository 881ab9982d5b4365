//! The command's allocator, which all these tests run on too.

#[path = "../../src/allocator.rs"]
mod by_size;

#[test]
fn a_block_keeps_its_contents_as_it_grows_and_shrinks() {
    let sizes = (4..22).flat_map(|bits| [(1 << bits) - 1, 1 << bits, (1 << bits) + 1]);
    let byte = |index: usize| (index % 251) as u8;
    let mut block = Vec::new();
    for size in sizes.clone().chain(sizes.rev()) {
        block.reserve_exact(size - block.len().min(size));
        block.extend((block.len()..size).map(byte));
        block.truncate(size);
        block.shrink_to_fit();
        assert!(block.iter().copied().eq((0..size).map(byte)), "at {size} bytes");
    }
}

#[test]
fn a_zeroed_block_has_nothing_of_an_earlier_one() {
    for size in (4..22).map(|bits| 1 << bits) {
        drop(std::hint::black_box(vec![0xff_u8; size]));
        let block = std::hint::black_box(vec![0_u8; size]);
        assert!(block.iter().all(|&byte| byte == 0), "at {size} bytes");
    }
}
