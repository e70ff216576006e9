//! Rust with generics, closures and a trait method.
use std::collections::BTreeMap;

mod tally {
    pub struct Counter(pub super::BTreeMap<String, usize>);

    impl Counter {
        #[inline(always)]
        fn bump(&mut self, word: &str) {
            *self.0.entry(word.to_string()).or_insert(0) += 1;
        }

        #[inline(never)]
        pub fn count(&mut self, text: &str) {
            text.split_whitespace().for_each(|word| self.bump(word));
        }
    }
}

fn main() {
    let mut counter = tally::Counter(BTreeMap::new());
    for argument in std::env::args() {
        counter.count(&argument);
    }
    println!("{:?}", counter.0);
}
