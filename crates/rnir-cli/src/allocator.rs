//! Takes large blocks from mimalloc, and small ones from the system.
//!
//! mimalloc keeps its memory in huge pages and reuses it, which spares large shaders most page
//! faults. But clearing the first such pages takes longer than optimizing a small shader does.

#![expect(unsafe_code, reason = "an allocator; docs/performance.md has its gain")]

use std::alloc::{GlobalAlloc, Layout, System};

use mimalloc::MiMalloc;

/// A shader of some thousand instructions has tables of this size.
const LARGE: usize = 128 << 10;

#[global_allocator]
static ALLOCATOR: BySize = BySize;

struct BySize;

#[inline(always)]
fn owner(size: usize) -> &'static dyn GlobalAlloc {
    if size < LARGE { &System } else { &MiMalloc }
}

// SAFETY: a block always comes back with the size that it has, so it returns to the allocator that
// made it. Each call passes on its caller's guarantees.
unsafe impl GlobalAlloc for BySize {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        unsafe { owner(layout.size()).alloc(layout) }
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        unsafe { owner(layout.size()).alloc_zeroed(layout) }
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        unsafe { owner(layout.size()).dealloc(block, layout) }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        if (layout.size() < LARGE) == (size < LARGE) {
            return unsafe { owner(size).realloc(block, layout, size) };
        }
        // SAFETY: the caller vouches for `size`, and the two blocks are distinct and hold what is copied.
        unsafe {
            let moved = self.alloc(Layout::from_size_align_unchecked(size, layout.align()));
            if !moved.is_null() {
                moved.copy_from_nonoverlapping(block, layout.size().min(size));
                self.dealloc(block, layout);
            }
            moved
        }
    }
}
