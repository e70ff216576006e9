// Names outside ASCII, and others that are hard to write. Each function is called at least once.
#![allow(uncommon_codepoints, mixed_script_confusables)]
use std::fmt;

mod größe {
    #[inline(never)]
    pub fn berechne_ü(count: usize) -> Vec<u8> {
        vec![1; count]
    }
}

#[derive(Default)]
struct Ñandú(u64);

impl fmt::Display for Ñandú {
    #[inline(never)]
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "<{}>", self.0)
    }
}

trait Weigh {
    fn weigh(&self) -> String;
}

impl Weigh for [u8; 4] {
    #[inline(never)]
    fn weigh(&self) -> String {
        format!("{:?}", self)
    }
}

impl Weigh for *const fn(u8) -> u8 {
    #[inline(never)]
    fn weigh(&self) -> String {
        format!("{:?}", self)
    }
}

#[inline(never)]
fn 计算𠮷<T: Default>(count: usize) -> Box<(T, usize)> {
    Box::new((T::default(), count))
}

#[no_mangle]
#[inline(never)]
pub extern "C" fn unmangled(count: usize) -> usize {
    count.to_string().len()
}

fn main() {
    let count = std::env::args().count();
    let closure: Box<dyn Fn() -> String> = Box::new(move || [count as u8; 4].weigh());
    let pointer = count as *const fn(u8) -> u8;
    let lengths = größe::berechne_ü(count).len() + unmangled(count) + pointer.weigh().len();
    println!("{} {} {}", lengths, 计算𠮷::<Ñandú>(count).0, closure());
}
