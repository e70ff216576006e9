// Rust over a jemalloc that is linked in with the prefix _rjem_. It makes 1,001 allocations in `rows`, and touches none.
use std::alloc::{GlobalAlloc, Layout};
use std::hint::black_box;

extern "C" {
    fn _rjem_malloc(size: usize) -> *mut u8;
    fn _rjem_sdallocx(block: *mut u8, size: usize, flags: i32);
}

struct Jemalloc;

unsafe impl GlobalAlloc for Jemalloc {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        _rjem_malloc(layout.size())
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        _rjem_sdallocx(block, layout.size(), 0)
    }
}

#[global_allocator]
static ALLOCATOR: Jemalloc = Jemalloc;

#[inline(never)]
fn rows() -> Vec<Vec<u8>> {
    (0..1000).map(|_| Vec::with_capacity(10000)).collect()
}

fn main() {
    black_box(rows());
}
