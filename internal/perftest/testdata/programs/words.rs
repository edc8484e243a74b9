// Iterators, closures and generic collections, most of which are inlined.
use std::collections::BTreeMap;

#[inline(never)]
fn generate(n: u64) -> Vec<u64> {
    (0..n).map(|i| i.wrapping_mul(0x9e3779b97f4a7c15) >> 44).collect()
}

#[inline(never)]
fn tally(keys: &[u64]) -> usize {
    let mut counts = BTreeMap::new();
    keys.iter().for_each(|k| *counts.entry(k % 50_000).or_insert(0) += 1);
    counts.len()
}

#[inline(never)]
fn order(mut keys: Vec<u64>) -> u64 {
    keys.sort_by_key(|k| k.reverse_bits());
    keys[keys.len() / 2]
}

fn main() {
    let total: u64 = (0..4).map(|i| generate(600_000 + i)).map(|k| tally(&k) as u64 + order(k)).sum();
    println!("{total}");
}
