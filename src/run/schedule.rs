//! Runs a plan on one engine: takes what it can from the cache, and runs the rest in parallel.

use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::Mutex;

use anyhow::Result;

use super::cache::Recalled;
use super::ledger::{Ledger, skipped};
use super::queue::Queue;
use super::shared::{RunRequest, SharedRun};
use super::side_by_side::{can_share, has_ports_in_common, has_work_to_share};
use super::stores::Stores;
use super::worker::Worker;
use super::{Folders, examine};
use crate::engine::{Halted, Start};
use crate::panics::locked;
use crate::record::Recorded;

/// Beyond four sandboxes, starting one costs more than it saves.
const MOST_SANDBOXES_OF_A_CHAIN: usize = 4;

#[derive(Clone, Copy)]
enum BenchTask {
    /// A node's lesson, and then all that follows it.
    Lesson(usize),
    /// A claim's Python: the node, and the index among the node's claims.
    Claim(usize, usize),
    /// Starts a sandbox like the node's, for the tasks that are to come.
    WarmUp(usize),
}

struct Schedule<'a> {
    shared: &'a SharedRun<'a>,
    stores: &'a Stores,
    ledger: Mutex<Ledger<'a>>,
    /// The cached records of the nodes that have not had their turn yet.
    recalled: Mutex<HashMap<usize, Recalled>>,
}

/// Returns a record for each reported lesson, and the cause if the run was halted.
pub fn run(request: RunRequest, stores: &Stores) -> Result<(Vec<Recorded>, Option<Halted>)> {
    let shared = SharedRun::new(request, stores.begin(request), &stores.states);
    let ledger = Ledger::new(&shared, stores.cache()).into();
    let schedule = Schedule { shared: &shared, stores, ledger, recalled: Mutex::default() };
    let (tasks, threads) = schedule.first_tasks();
    let mut result = Ok(());
    if !tasks.is_empty() {
        let queue = Queue::new(tasks);
        result = queue.work(threads, |task| schedule.perform(task, &queue));
        stores.trim();
    }
    // Drop the states that follow a crash or used an outside server. The next run must repeat the
    // crash, and the server may have changed by then.
    let nodes = shared.graph.nodes.iter().enumerate();
    let sound = nodes.filter(|(index, node)| node.is_repeatable && shared.is_sound(Some(*index)));
    let sound: HashSet<_> = sound.map(|(_, node)| node.key).collect();
    stores.states.release_all_but(|key| sound.contains(key));
    let halted = result.err().map(Halted::from_error).transpose()?;
    let mut ledger = locked(&schedule.ledger);
    halted.iter().for_each(|halted| ledger.fill_in(&halted.cause));
    Ok((ledger.take_records(), halted))
}

impl Schedule<'_> {
    /// The first task of each chain that has work to do, and the number of threads that are worth starting.
    fn first_tasks(&self) -> (Vec<BenchTask>, usize) {
        let (mut ledger, mut recalled) = (locked(&self.ledger), locked(&self.recalled));
        let (mut tasks, mut first_to_share) = (Vec::new(), None);
        for chain in self.shared.graph.chains() {
            recalled.extend(chain.iter().filter_map(|&node| Some((node, ledger.recall(node)?))));
            let has_work = |node: &&usize| !matches!(recalled.get(node), Some(Recalled::All(_)));
            let work: Vec<usize> = chain.iter().filter(has_work).copied().collect();
            if work.is_empty() {
                for node in chain {
                    if let Some(Recalled::All(record)) = recalled.remove(&node) {
                        ledger.take_over(node, record);
                    }
                }
            } else {
                tasks.push(BenchTask::Lesson(chain[0]));
                first_to_share = first_to_share
                    .or(work.into_iter().find(|&it| has_work_to_share(self.shared, it)));
            }
        }
        let wanted = tasks.len().max(first_to_share.map_or(0, |_| MOST_SANDBOXES_OF_A_CHAIN));
        let jobs =
            if has_ports_in_common(self.shared) { 1 } else { self.shared.request.options.jobs };
        let threads = jobs.min(wanted);
        if let Some(node) = first_to_share
            && !self.shared.entry(node).settings.has_services()
        {
            tasks.resize(tasks.len().max(threads), BenchTask::WarmUp(node));
        }
        (tasks, threads)
    }

    /// Runs `first` on one bench, and then all the tasks after it that cannot move to another bench.
    fn perform(&self, first: BenchTask, queue: &Queue<BenchTask>) -> Result<()> {
        let (BenchTask::Lesson(node) | BenchTask::Claim(node, _) | BenchTask::WarmUp(node)) = first;
        let (shared, page) = (self.shared, &self.shared.entry(node).page.name);
        let mut worker = Worker::new(shared, self.stores.benches.take(page, shared)?);
        let (mut tasks, mut done) = (VecDeque::from([first]), Vec::new());
        while let Some(task) = tasks.pop_front() {
            match task {
                BenchTask::Lesson(node) => {
                    let claims = self.lesson(&mut worker, node)?;
                    self.line_up_what_follows(node, claims, &mut tasks, queue);
                    shared.remove_user(shared.graph.nodes[node].parent);
                    done.push(node);
                }
                BenchTask::Claim(node, claim) => {
                    let observation = examine::experiment(&mut worker, node, claim)?;
                    locked(&self.ledger).answer(node, claim, observation);
                    shared.remove_user(shared.state_for(node, claim));
                }
                BenchTask::WarmUp(node) => {
                    let (engine, entry) = (shared.request.engine, shared.entry(node));
                    engine.run_steps(entry, "", &[], &mut worker.bench, Start::Quick)?;
                }
            }
            for (node, record) in worker.replayed.drain(..) {
                locked(&self.ledger).add_replayed(node, record);
            }
        }
        let folders = shared.request.options.folders;
        if folders == Folders::LeftOnDisk {
            done.retain(|&node| shared.lack_of(node).is_none());
            worker.reach(done.last().copied())?;
            let folder = worker.bench.work().display().to_string();
            locked(&self.ledger).kept.extend(done.into_iter().map(|node| (node, folder.clone())));
        }
        self.stores.benches.give_back(page, worker.bench, folders)
    }

    /// Records a node. Returns the claims whose Python has yet to run.
    fn lesson(&self, worker: &mut Worker, index: usize) -> Result<Vec<usize>> {
        let node = &self.shared.graph.nodes[index];
        if let Some(lack) = self.shared.lack_of(index) {
            locked(&self.ledger).take_over(index, skipped(self.shared.entry(index), &lack));
            self.shared.note_lack(index, lack);
            return Ok(Vec::new());
        }
        // Cached records were made on a state with no crash behind it, and are valid only on such a state.
        let may_recall = self.shared.is_sound(node.parent);
        let recalled = locked(&self.recalled).remove(&index);
        let stored = match recalled {
            Some(Recalled::All(record)) if may_recall => {
                locked(&self.ledger).take_over(index, record);
                self.shared.note_ending(index, None);
                return Ok(Vec::new());
            }
            Some(Recalled::Steps(record)) if may_recall => Some(record),
            _ => None,
        };
        if !node.is_reported {
            let record = worker.pass_through(index)?;
            locked(&self.ledger).add_unreported(index, &record);
            return Ok(Vec::new());
        }
        let examined = examine::lesson(worker, index, stored).inspect_err(|error| {
            // The halt may come from an earlier lesson that was run again to rebuild its state.
            let is_own = |halted: &&Halted| halted.lesson == self.shared.entry(index).id;
            if let Some(halted) = error.downcast_ref().filter(is_own) {
                locked(&self.ledger).add_cut_short(index, &halted.runs, &halted.cause);
            }
        })?;
        let claims = examined.experiments.clone();
        locked(&self.ledger).add(index, examined);
        Ok(claims)
    }

    /// Adds a node's claims and children to this bench's `own` tasks, or to the `queue` that any bench
    /// takes from.
    fn line_up_what_follows(
        &self,
        node: usize,
        claims: Vec<usize>,
        own: &mut VecDeque<BenchTask>,
        queue: &Queue<BenchTask>,
    ) {
        let mut next: Vec<BenchTask> = Vec::new();
        for claim in claims {
            self.shared.add_user(self.shared.state_for(node, claim));
            // Saving the state for a claim stops the services, so the claim goes last, where no lesson
            // can notice.
            if self.shared.entry(node).settings.has_services() {
                own.push_back(BenchTask::Claim(node, claim));
            } else {
                next.push(BenchTask::Claim(node, claim));
            }
        }
        let mut children =
            self.shared.graph.nodes[node].children.iter().map(|&it| BenchTask::Lesson(it));
        if can_share(self.shared, node) {
            children.next().into_iter().for_each(|first| own.push_front(first));
            children.chain(next).for_each(|task| queue.push(task));
        } else {
            next.into_iter().chain(children).rev().for_each(|task| own.push_front(task));
        }
    }
}
