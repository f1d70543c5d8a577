//! Spreads independent pieces of work over the processor's cores.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};

/// The work is short, and each piece may hold a large page in memory, so more threads gain little.
const MOST_THREADS: usize = 4;
/// As much as the main thread has on Linux. The page parsers' limits on nesting assume that much.
const STACK_BYTES: usize = 8 << 20;

/// The result of `work` for each item, in the order of the items.
pub fn map<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    static CORES: LazyLock<usize> =
        LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));
    let next = AtomicUsize::new(0);
    let take_turns = || {
        Vec::from_iter(std::iter::from_fn(|| {
            let index = next.fetch_add(1, Ordering::Relaxed);
            Some((index, work(items.get(index)?)))
        }))
    };
    let mut results = std::thread::scope(|scope| {
        let start =
            |_| std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, take_turns);
        // This thread does the share of one that could not be started.
        let helpers =
            Vec::from_iter((1..items.len().min(*CORES).min(MOST_THREADS)).flat_map(start));
        let mut results = take_turns();
        for helper in helpers {
            results.extend(helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        results
    });
    results.sort_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}

#[test]
fn results_keep_the_order_of_the_items() {
    assert_eq!(map(&Vec::from_iter(0..1000), |n| n + 1), Vec::from_iter(1..=1000));
}
