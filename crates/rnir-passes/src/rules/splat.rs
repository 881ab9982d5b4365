//! Sources whose components are all the same.

use rnir_ir::{Code, Src};

/// Whether all components of a source are the same.
#[inline]
pub fn is_splat(code: Code, src: Src) -> bool {
    src.swizzle.is_splat()
        || code
            .module()
            .as_bits(src.value)
            .is_some_and(|lanes| lanes.iter().all(|&lane| lane == lanes[0]))
}

pub fn lane_of(src: Src, lane: u32) -> Src {
    Src::component(src.value, src.swizzle.get(lane))
}
