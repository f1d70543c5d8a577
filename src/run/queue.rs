//! A queue of tasks that run in parallel, and that may add more tasks.

use std::collections::VecDeque;
use std::sync::{Condvar, Mutex, PoisonError};

use crate::panics::locked;
use anyhow::Result;

pub struct Queue<T> {
    state: Mutex<QueueState<T>>,
    changed: Condvar,
}

struct QueueState<T> {
    waiting: VecDeque<T>,
    under_way: usize,
    has_failed: bool,
}

/// A guard that counts a task as running until it is dropped, even by a panic.
struct TaskGuard<'a, T>(&'a Queue<T>);

impl<T> Drop for TaskGuard<'_, T> {
    fn drop(&mut self) {
        locked(&self.0.state).under_way -= 1;
        self.0.changed.notify_all();
    }
}

impl<T: Send> Queue<T> {
    pub fn new(tasks: Vec<T>) -> Self {
        let state = QueueState { waiting: tasks.into(), under_way: 0, has_failed: false };
        Self { state: state.into(), changed: Condvar::new() }
    }

    pub fn push(&self, task: T) {
        locked(&self.state).waiting.push_back(task);
        self.changed.notify_one();
    }

    /// Runs every task on `threads` threads, including the caller's. After an error, no new task starts.
    pub fn work(&self, threads: usize, work: impl Fn(T) -> Result<()> + Sync) -> Result<()> {
        let worker = || {
            while let Some((task, _turn)) = self.next() {
                work(task).inspect_err(|_| locked(&self.state).has_failed = true)?;
            }
            Ok(())
        };
        std::thread::scope(|scope| {
            let helpers: Vec<_> = (1..threads).map(|_| scope.spawn(worker)).collect();
            helpers.into_iter().fold(worker(), |result, helper| {
                result.and(helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            })
        })
    }

    fn next(&self) -> Option<(T, TaskGuard<'_, T>)> {
        let may_get_one =
            |state: &mut QueueState<T>| state.waiting.is_empty() && state.under_way > 0;
        let mut state = self
            .changed
            .wait_while(locked(&self.state), may_get_one)
            .unwrap_or_else(PoisonError::into_inner);
        let task = if state.has_failed { None } else { state.waiting.pop_front() }?;
        state.under_way += 1;
        Some((task, TaskGuard(self)))
    }
}
