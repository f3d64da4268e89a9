// Sorts and hashes on two threads for a number of rounds.
use std::collections::HashMap;

#[inline(never)]
fn count_words(rounds: usize) -> usize {
    let mut counts = HashMap::new();
    for round in 0..rounds {
        let mut words: Vec<String> = (0..10000).map(|i| format!("w{}", (i * 7919 + round) % 5000)).collect();
        words.sort();
        for word in words {
            *counts.entry(word).or_insert(0) += 1;
        }
    }
    counts.len()
}

fn main() {
    let rounds = std::env::args().nth(1).unwrap().parse().unwrap();
    let other = std::thread::spawn(move || count_words(rounds));
    assert_eq!(count_words(rounds), other.join().unwrap());
}
