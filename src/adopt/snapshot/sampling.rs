//! Runs lessons again and again, until a draft of each one's snapshot has held for long enough.

use std::collections::BTreeMap;
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Result, bail};

use super::draft::About;
use super::evidence::Route;
use super::{columns, draft};
use crate::course::{Entry, Plan};
use crate::engine::ScriptOptions;
use crate::judge;
use crate::judge::snapshot::{Observations, fits};
use crate::progress::Progress;
use crate::record::{EngineKind, LessonRecord, Versions};
use crate::report::Check;
use crate::run::{Options, Runner, Tables};
use crate::snapshot::{Content, LessonSnapshot};

/// Prefixes for the temp folder. The runs take turns with a usual path, a long one and one as short as
/// a sandbox's, to reveal a size or a width that depends on the path. The long prefix is random, so
/// that it also changes the size of compressed files.
const PREFIXES: [&str; 3] = [
    "lessoncheck-",
    "lessoncheck-Zq7k3Vx9wB5mJ4tYc8Hs2NfRg6LdPa0XeKu1oWiEyCbTvQnMjGhAlUrDzSp-",
    "l",
];
/// The path of a Unix socket is limited to about 100 bytes, and services and `multiprocessing` create
/// sockets.
const LONGEST_PREFIX_FOR_SOCKETS: usize = 40;
const FEWEST_RUNS: usize = 3;
const MOST_RUNS: usize = 30;
/// After this long, a draft that one run has fitted is accepted, even if its lesson draws random numbers.
const PATIENCE: Duration = Duration::from_secs(300);

/// One run of one lesson.
pub struct SampleRun {
    pub record: LessonRecord,
    /// When the whole run started and ended.
    pub lifetime: (SystemTime, SystemTime),
}

/// What is known of one lesson so far.
#[derive(Default)]
pub struct Sampled {
    /// The runs that the draft is made from. A run that fits the draft adds nothing, and is dropped.
    pub samples: Vec<SampleRun>,
    pub draft: LessonSnapshot,
    /// The check or table behind each section of the draft.
    pub subjects: Vec<About>,
    /// Each check that failed or was acknowledged in some run, keyed by its index. It is judged with
    /// the old snapshot.
    pub faults: BTreeMap<usize, Check>,
    /// How many runs in a row have fitted the draft.
    quiet_runs: usize,
    pub is_steady: bool,
    pub versions: Versions,
}

pub struct Sampler<'a> {
    /// The original plan, with the old snapshots.
    plan: &'a Plan,
    /// The plan for the next run. It has the drafts as snapshots, and selects only the lessons that
    /// must run again.
    next: Plan,
    runner: Runner,
    progress: Progress,
    never_forks: bool,
    runs: usize,
    started: Instant,
    /// What is known of each lesson, keyed by its index in the plan.
    pub lessons: BTreeMap<usize, Sampled>,
}

impl<'a> Sampler<'a> {
    pub fn new(plan: &'a Plan, script: &ScriptOptions, progress: Progress) -> Self {
        let mut next = plan.clone();
        // Start without the old snapshots, so that whatever they leave out must be shown again to vary.
        for file in next.entries.iter_mut().filter_map(|entry| entry.snapshot.as_mut()) {
            file.content = Content::Missing;
        }
        let options = Options {
            script: script.clone(),
            tables: Tables::Sampled,
            ..Options::new(&[EngineKind::Script])
        };
        Self {
            plan,
            next,
            runner: Runner::new(options, progress.clone()),
            progress,
            never_forks: script.never_forks,
            runs: 0,
            started: Instant::now(),
            lessons: BTreeMap::new(),
        }
    }

    pub fn is_done(&self) -> bool {
        self.runs >= MOST_RUNS || self.next.selected().next().is_none()
    }

    /// Stops running a lesson whose snapshot will not be written.
    pub fn give_up(&mut self, lesson: usize) {
        self.next.entries[lesson].is_selected = false;
    }

    /// Runs each lesson whose draft is not steady yet.
    pub fn run(&mut self) -> Result<()> {
        let prefix = PREFIXES[self.runs % PREFIXES.len()];
        let makes_sockets = |entry: &Entry| {
            entry.settings.has_services() || entry.page.source.contains("multiprocessing")
        };
        let longest = match self.plan.entries.iter().any(makes_sockets) {
            true => LONGEST_PREFIX_FOR_SOCKETS,
            false => prefix.len(),
        };
        self.runner.options.prefix = prefix.chars().take(longest).collect();
        if self.runs > 0 {
            self.progress.say(&format!("run {}, to see what varies", self.runs + 1));
        }
        // The first run does not fork. Forks share their memory addresses, which would then seem
        // constant, and a fork can pass where a new interpreter would fail.
        self.runner.options.script.never_forks = self.never_forks || self.runs == 0;
        let start = SystemTime::now();
        let run = self.runner.run(&self.next)?;
        let lifetime = (start, SystemTime::now());
        self.runs += 1;
        for lesson in run.lessons {
            if let Some(cause) = lesson.record.silent_server() {
                bail!("the tables could not be read, so nothing was changed: {cause}");
            }
            let versions = lesson.python.iter().flat_map(|python| python.all_versions());
            self.lessons.entry(lesson.entry).or_default().versions = versions.collect();
            self.take(lesson.entry, SampleRun { record: lesson.record, lifetime });
        }
        Ok(())
    }

    fn take(&mut self, place: usize, sample: SampleRun) {
        let entry = &self.plan.entries[place];
        let earlier = self.plan.route_to(place).into_iter().filter_map(|it| self.lessons.get(&it));
        let route = Route::new(self.plan, place, &Vec::from_iter(earlier.map(|it| &it.draft)));
        let lesson = self.lessons.entry(place).or_default();
        for (place, check) in judge::checks(entry, &sample.record).into_iter().enumerate() {
            let is_worse = |known: &Check| check.fails(false) && !known.fails(false);
            if (check.fails(false) || check.acknowledged.is_some())
                && lesson.faults.get(&place).is_none_or(is_worse)
            {
                lesson.faults.insert(place, check);
            }
        }
        // The first two runs are always kept, since in a single run a number may equal a file's size by
        // chance.
        if lesson.samples.len() >= 2 && holds(entry, &sample.record, &lesson.draft) {
            lesson.quiet_runs += 1;
        } else {
            lesson.samples.push(sample);
            lesson.quiet_runs = 0;
            columns::settle(&mut lesson.samples, &route);
            (lesson.draft, lesson.subjects) = draft::of(&route, &lesson.samples);
        }
        let wanted =
            if self.started.elapsed() > PATIENCE { 1 } else { route.quiet_runs_for(&lesson.draft) };
        lesson.is_steady = self.runs >= FEWEST_RUNS && lesson.quiet_runs >= wanted;
        let next = &mut self.next.entries[place];
        next.is_selected = !lesson.is_steady;
        if let Some(file) = &mut next.snapshot {
            file.content = Content::Read(lesson.draft.clone().into());
        }
    }
}

fn holds(entry: &Entry, record: &LessonRecord, draft: &LessonSnapshot) -> bool {
    fits(draft, &Observations::of(entry, record, &judge::judged(entry, record), Some(draft)))
}
