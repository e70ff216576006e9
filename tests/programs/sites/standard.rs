// Allocates through Rust's standard library, and in its own methods for that library's traits and types.
use std::collections::{BTreeMap, HashMap};

fn keep<T>(value: T) {
    unsafe { std::ptr::read_volatile(&(&value as *const T)) };
}

#[inline(never)]
fn uses_lists() {
    let mut list = Vec::new();
    for i in 0..100 {
        list.push(vec![0u8; i + 1].to_vec());
    }
    keep(list.iter().map(|each| each.len()).collect::<Vec<_>>());
}

#[inline(never)]
fn uses_maps() {
    let (mut hash, mut tree) = (HashMap::new(), BTreeMap::new());
    for i in 0..100 {
        hash.insert(i, i);
        tree.insert(i, i);
    }
    keep((hash.clone(), tree));
}

#[inline(never)]
fn uses_strings() {
    for i in 0..100 {
        keep((i.to_string(), format!("{:40}", i), "text".to_owned().to_uppercase(), ["a", "b"].join(",")));
    }
}

trait Shout {
    fn shout(&self);
}

impl Shout for String {
    #[inline(never)]
    fn shout(&self) {
        keep(self.clone() + "!");
    }
}

struct Item;

impl Drop for Item {
    #[inline(never)]
    fn drop(&mut self) {
        keep(Box::new(7));
    }
}

fn main() {
    uses_lists();
    uses_maps();
    uses_strings();
    String::new().shout();
    drop(Item);
}
