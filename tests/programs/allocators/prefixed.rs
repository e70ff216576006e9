// Rust over a jemalloc that is linked in with a prefix, as a program or as a library that exports only `work`.
use std::alloc::{GlobalAlloc, Layout};
use std::cell::RefCell;

extern "C" {
    fn _rjem_malloc(size: usize) -> *mut u8;
    fn _rjem_realloc(block: *mut u8, size: usize) -> *mut u8;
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
    unsafe fn realloc(&self, block: *mut u8, _: Layout, size: usize) -> *mut u8 {
        _rjem_realloc(block, size)
    }
}

#[global_allocator]
static ALLOCATOR: Jemalloc = Jemalloc;

thread_local!(static KEPT: RefCell<Vec<Vec<u8>>> = RefCell::new(Vec::new()));

#[inline(never)]
fn rows() -> Vec<Vec<u8>> {
    let mut rows = Vec::with_capacity(1000);
    for _ in 0..1000 {
        rows.push(Vec::with_capacity(10000));
    }
    rows
}

#[no_mangle]
pub extern "C" fn work() {
    let made = rows();
    KEPT.with(|kept| *kept.borrow_mut() = made);
}

#[allow(dead_code)]
fn main() {
    work();
}
