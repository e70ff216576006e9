// usage: words [panic|overflow|thread-overflow]
// Allocates and computes on two named threads, and then fails as it is told to.
use std::{env, ptr, thread};

#[inline(never)]
fn make_boxes() -> Vec<Box<u64>> {
    let mut boxes = Vec::with_capacity(5000);
    boxes.extend((0..5000).map(Box::new));
    boxes
}

#[inline(never)]
fn scramble(boxes: &[Box<u64>]) -> u64 {
    let mut hash = 1u64;
    for _ in 0..20000 {
        for value in boxes {
            hash = (hash ^ **value).wrapping_mul(0x100000001b3).rotate_left(5);
        }
    }
    hash
}

#[inline(never)]
fn descend(depth: u64) -> u64 {
    let frame = [depth; 32];
    if unsafe { ptr::read_volatile(&frame) }[0] == u64::MAX {
        return 0;
    }
    unsafe { ptr::read_volatile(&*Box::new(depth)) };
    descend(depth + 1) + unsafe { ptr::read_volatile(&frame[1]) }
}

fn named<T: Send + 'static>(name: &str, work: fn() -> T) -> thread::JoinHandle<T> {
    thread::Builder::new().name(name.into()).spawn(work).unwrap()
}

fn main() {
    for worker in ["left", "right"].map(|name| named(name, || scramble(&make_boxes()))) {
        println!("{}", worker.join().unwrap());
    }
    match env::args().nth(1).as_deref() {
        Some("panic") => {
            println!("caught: {}", named("doomed", || panic!("on a thread")).join().is_err());
            panic!("in main");
        }
        Some("overflow") => println!("{}", descend(0)),
        Some("thread-overflow") => println!("{}", named("deep", || descend(0)).join().unwrap()),
        _ => {}
    }
}
