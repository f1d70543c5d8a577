//! Runs lessons on one bench, each from the state that it is meant to start from.

use anyhow::Result;

use super::Folders;
use super::evidence::{may_vary, note_varying};
use super::shared::{RunRequest, SharedRun, State};
use crate::course::Entry;
use crate::engine::{Onlooker, Pause, Start, Wording, Workbench};
use crate::expect::compare;
use crate::page::{Block, Language, Step};
use crate::record::{Ending, EngineKind, LessonRecord, StepRun};

pub struct Worker<'a> {
    pub shared: &'a SharedRun<'a>,
    pub bench: Workbench,
    /// The lessons that this worker ran only to rebuild a missing state, with their records.
    pub replayed: Vec<(usize, LessonRecord)>,
    /// The state in the working folder. `None` if that is unknown, or if code has changed it since.
    holds: Option<State>,
}

impl<'a> Worker<'a> {
    pub fn new(shared: &'a SharedRun<'a>, bench: Workbench) -> Self {
        Self { shared, bench, replayed: Vec::new(), holds: None }
    }

    /// Puts `state` into the working folder, running the lessons whose states are not in the store.
    pub fn reach(&mut self, state: State) -> Result<()> {
        let (mut missing, mut at) = (Vec::new(), state);
        while !self.restore(at)?
            && let Some(node) = at
        {
            missing.push(node);
            at = self.shared.graph.nodes[node].parent;
        }
        for node in missing.into_iter().rev() {
            let record = self.pass_through(node)?;
            self.replayed.push((node, record));
            self.shared.release_if_unused(self.shared.graph.nodes[node].parent);
        }
        Ok(())
    }

    /// Puts `state` into the working folder, if that needs no lesson to run. Returns whether it succeeded.
    pub fn restore(&mut self, state: State) -> Result<bool> {
        let (graph, states) = (&self.shared.graph, self.shared.states);
        match state.map(|node| &graph.nodes[node].key) {
            _ if self.holds == Some(state) => {}
            None => self.bench.clear()?,
            Some(key) if !states.has(key, &self.bench) => return Ok(false),
            Some(key) => {
                self.holds = None;
                if !states.restore(key, &mut self.bench)? {
                    return Ok(false);
                }
            }
        }
        self.holds = Some(state);
        Ok(true)
    }

    /// Saves the working folder, which holds `state`.
    pub fn save(&mut self, state: State) -> Result<()> {
        let Some(node) = state else { return Ok(()) };
        self.shared.states.save(&self.shared.graph.nodes[node].key, &mut self.bench)
    }

    /// Saves the state that a node has just left, for the lessons and the runs that will want it.
    pub fn keep(&mut self, index: usize) -> Result<()> {
        let node = &self.shared.graph.nodes[index];
        // A later run must meet a crash again, and not start from the state that it left.
        if node.is_storable && self.shared.is_sound(Some(index)) {
            self.shared.states.store(&node.key, &mut self.bench);
        }
        let is_reused =
            self.shared.request.options.folders == Folders::Reused && node.job.services.is_empty();
        if node.children.len() > 1 || is_reused { self.save(Some(index)) } else { Ok(()) }
    }

    /// Runs a lesson only for the state that it leaves.
    pub fn pass_through(&mut self, node: usize) -> Result<LessonRecord> {
        let record = self.run_lesson(node, &|_, _| ())?;
        self.keep(node)?;
        Ok(record)
    }

    /// Runs one lesson's steps on its parent's state.
    pub fn run_lesson(&mut self, index: usize, pause: &Pause) -> Result<LessonRecord> {
        let RunRequest { engine, progress, .. } = self.shared.request;
        let (node, entry) = (&self.shared.graph.nodes[index], self.shared.entry(index));
        self.reach(node.parent)?;
        progress.starting(&format!("{} ({})", entry.id, engine.kind()));
        // A state that an earlier run saved would not match the record that this run is about to make.
        self.shared.states.remove(&node.key, &self.bench);
        let has_varying = node.is_reported && entry.page.steps.iter().any(may_vary);
        let may_run_twice = has_varying
            && engine.kind() == EngineKind::Script
            && !entry.settings.has_outside_server();
        // Save the starting state for a possible second run. That is rare and saving would stop the
        // services, so with services the earlier lessons are replayed instead.
        if node.job.may_fork() || (may_run_twice && node.job.services.is_empty()) {
            self.save(node.parent)?;
        }
        let has_error = |runs: &[StepRun]| {
            entry.page.steps.iter().zip(runs).any(|(step, run)| run.crash(step).is_some())
        };
        let work = |asking: &[usize], bench: &mut Workbench, start| {
            node.job.data.copy_to(bench)?;
            let wording = Wording::of_page(entry).with_terminals_at(asking);
            engine.run(&node.job, wording, bench, start, Onlooker { pause, progress })
        };
        let mut asking = Vec::new();
        // Only a run reveals which commands ask for input. The whole lesson then starts over with
        // terminals for them, so that no command runs twice on one state.
        let mut run = |worker: &mut Self| loop {
            let runs = worker
                .confirmed(node.parent, has_error, |bench, start| work(&asking, bench, start))?;
            let known = asking.len();
            asking.extend(unanswered(entry, &runs));
            asking.sort_unstable();
            asking.dedup();
            if asking.len() == known || entry.settings.has_outside_server() {
                return anyhow::Ok(runs);
            }
        };
        let blocker = self.shared.blocker_of(index);
        let steps = match &blocker {
            Some(reason) => {
                vec![StepRun::ended(Ending::Blocked(reason.clone())); entry.page.steps.len()]
            }
            None => run(self)?,
        };
        let mut record =
            LessonRecord { steps, root: self.bench.seen_root().into(), ..Default::default() };
        if has_varying {
            let folders = record.path_pattern()?;
            if note_varying(entry, &mut record.steps, &[], &self.bench, &folders) && may_run_twice {
                let second = run(self)?;
                let first = std::mem::replace(&mut record.steps, second);
                note_varying(entry, &mut record.steps, &first, &self.bench, &folders);
            }
        }
        self.holds = Some(Some(index));
        let mut steps = entry.page.steps.iter().zip(&record.steps);
        if let Some(first) = steps.position(|(step, run)| run.crash(step).is_some())
            && let Some(lack) = node.job.lack_shown_by(&record.steps[first])
        {
            let lack = format!("lesson {} {lack}", entry.id);
            record.steps[first..].fill(StepRun::ended(Ending::Skipped(lack.clone())));
            self.shared.note_lack(index, lack);
        } else if record.steps.iter().any(|run| run.is_left_undone) {
            let advice = crate::platform::HOW_TO_GET_BASH;
            self.shared.note_lack(index, format!("lesson {} needs bash; {advice}", entry.id));
        }
        // Typed answers come from the blocks, which are not part of the key, so such a run cannot be cached.
        let has_asked = record.steps.iter().any(|run| run.was_answered || run.reads_input);
        if has_error(&record.steps) || has_asked {
            self.shared.note_unrepeatable(index);
        }
        self.shared.note_ending(index, blocker.or_else(|| blocking_crash(entry, &record)));
        Ok(record)
    }

    /// Does `work` on a state, and again in fresh processes if forking may be why it failed.
    pub fn confirmed(
        &mut self,
        state: State,
        has_error: impl Fn(&[StepRun]) -> bool,
        work: impl Fn(&mut Workbench, Start) -> Result<Vec<StepRun>>,
    ) -> Result<Vec<StepRun>> {
        let mut runs = Vec::new();
        for start in [Start::Quick, Start::Fresh] {
            self.reach(state)?;
            self.holds = None;
            runs = work(&mut self.bench, start)?;
            if !(runs.iter().any(|run| run.is_forked) && has_error(&runs)) {
                break;
            }
        }
        Ok(runs)
    }
}

/// The lines of the shell steps that waited for a key, and whose blocks may show the answers.
fn unanswered(entry: &Entry, runs: &[StepRun]) -> Vec<usize> {
    let lacks_answers = |(step, run): &(&Step, &StepRun)| {
        let is_false = |block: &Block| {
            !compare(&block.text, &run.output, &entry.strictness(&step.marks)).holds()
        };
        step.language == Language::Shell
            && run.wanted_a_key()
            && step.written_block().is_some_and(is_false)
    };
    entry.page.steps.iter().zip(runs).filter(lacks_answers).map(|(step, _)| step.line).collect()
}

/// The message that blocks later lessons, if this lesson crashed. An acknowledged crash blocks nothing.
fn blocking_crash(entry: &Entry, record: &LessonRecord) -> Option<String> {
    record.new_crash(entry).map(|place| format!("{} had an error at {place}", entry.id))
}
