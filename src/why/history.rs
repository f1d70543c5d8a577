//! The versions that a course's requirements resolve to at each moment of the timeline.

use std::collections::{BTreeMap, HashMap};

use anyhow::Result;
use chrono::NaiveDate;

use super::timeline::{Timeline, TimelineIndex};
use crate::course::{Entry, requirements::Requirement};
use crate::engine::{Limits, Minor, Needs, Release, ScriptOptions, Trials};
use crate::progress::Progress;
use crate::record::{PYTHON, Versions};
use crate::text::{count, has_word};

/// With more requirements than this, the list is taken for a frozen environment. Then only the packages
/// that the code names count as main packages.
const MOST_MAIN_PACKAGES: usize = 8;

pub struct History {
    pub trials: Trials,
    pub timeline: Timeline,
    /// The versions that the lessons ran on, without the packages that no requirement pulls in.
    pub today: Versions,
    /// The versions at each moment that was resolved so far. `None` where the resolution failed.
    resolved: HashMap<TimelineIndex, Option<Versions>>,
    /// The releases of packages that the requirements pull in at some other moment, but not today.
    former: BTreeMap<String, Vec<Release>>,
}

impl History {
    /// `installed` has the versions that `lessons` ran on. Returns `None` if the lessons need no Python.
    pub fn of(
        lessons: &[&Entry],
        installed: &Versions,
        options: &ScriptOptions,
        since: Option<NaiveDate>,
        progress: &Progress,
    ) -> Result<Option<Self>> {
        let needs = Vec::from_iter(lessons.iter().filter_map(|entry| Needs::of(entry, options)));
        let (Some(last), Some(python)) = (needs.last(), installed.get(PYTHON)) else {
            return Ok(None);
        };
        let mut requirements = last.requirements.clone();
        let mut named = requirements.names();
        for needs in &needs {
            let client = (!needs.kernels.is_empty()).then_some("jupyter-client");
            requirements
                .list
                .extend(needs.tools.iter().copied().chain(client).map(Requirement::new));
            named.extend(needs.tools.iter().filter(|it| **it == "duckdb").map(|it| it.to_string()));
        }
        let mut trials = Trials::new(options.python.as_deref(), Minor::of(python), &requirements)?;
        let today = trials.resolve(trials.base, &pinned(installed))?;
        named.retain(|name| today.contains_key(name));
        progress.say(&format!("reading the releases of {}", count(today.len() - 1, "package")));

        let is_in_code = |name: &&String| {
            let module = name.replace('-', "_");
            lessons.iter().flat_map(|it| &it.page.steps).any(|step| has_word(&step.code, &module))
        };
        let mut main = Vec::from_iter(today.keys().filter(is_in_code).cloned());
        if named.len() <= MOST_MAIN_PACKAGES {
            main.extend(named.iter().cloned());
        }
        let timeline = Timeline::of(&mut trials, &today, named, main, since)?;
        let resolved = HashMap::from([(timeline.today, Some(today.clone()))]);
        Ok(Some(Self { trials, timeline, today, resolved, former: BTreeMap::new() }))
    }

    /// The cached result of [`Self::at`], or `None` if `moment` has not been resolved yet.
    pub fn known(&self, moment: TimelineIndex) -> Option<Option<&Versions>> {
        self.resolved.get(&moment).map(Option::as_ref)
    }

    /// Resolves the requirements at `moment`, or gives `None` if that fails. Today's Python is used
    /// wherever the releases support it, so that only the packages differ between runs.
    pub fn at(&mut self, moment: TimelineIndex) -> Result<Option<Versions>> {
        if let Some(known) = self.resolved.get(&moment) {
            return Ok(known.clone());
        }
        let (base, day) = (self.trials.base, self.timeline.day(moment).unwrap_or_default());
        let mut versions = self.resolve_on(base, moment)?;
        if versions.as_ref().is_none_or(|it| self.falls_short(it, moment)) {
            let then = Minor::newest_on(day);
            let others: Vec<Minor> = if moment > self.timeline.today {
                self.trials.other_pythons().into_iter().filter(|it| *it > base).collect()
            } else {
                // A new Python has few wheels in its first months, so the one before it is tried too.
                Minor::all().rev().filter(|it| then < base && *it <= then).take(2).collect()
            };
            for minor in others {
                let other = self.resolve_on(minor, moment)?;
                if other
                    .as_ref()
                    .is_some_and(|it| versions.is_none() || !self.falls_short(it, moment))
                {
                    versions = other;
                    break;
                }
            }
        }
        self.resolved.insert(moment, versions.clone());
        Ok(versions)
    }

    /// Today's packages on another Python, if all of them have wheels for it.
    pub fn today_on(&mut self, minor: Minor) -> Option<Versions> {
        let as_wheels = self.timeline.limits(self.timeline.today, &BTreeMap::new()).as_wheels;
        self.trials.resolve(minor, &Limits { as_wheels, ..pinned(&self.today) }).ok()
    }

    fn resolve_on(&mut self, minor: Minor, moment: TimelineIndex) -> Result<Option<Versions>> {
        loop {
            let limits = self.timeline.limits(moment, &self.former);
            let mut resolved = self.trials.resolve(minor, &limits);
            let omitted = self.timeline.unreleased(moment);
            // A package that was not released yet may conflict with the others, and the lesson may not
            // need it. So try again without such packages.
            if resolved.is_err() && !omitted.is_empty() {
                resolved = self.trials.resolve(minor, &Limits { omitted, ..limits });
            }
            let Ok(versions) = resolved else {
                return self.trials.check_the_index().map(|()| None);
            };
            let is_new = |name: &&String| {
                !self.today.contains_key(*name) && !self.former.contains_key(*name)
            };
            let new = Vec::from_iter(versions.keys().filter(is_new).cloned());
            if new.is_empty() {
                return Ok(Some(versions));
            }
            for package in new {
                let releases = self.trials.releases(&package)?.to_vec();
                self.former.insert(package, releases);
            }
        }
    }

    /// Whether the resolver had to go back to an older release of a package that the course names.
    fn falls_short(&self, versions: &Versions, moment: TimelineIndex) -> bool {
        self.timeline.newest(moment).iter().filter(|it| self.timeline.names(it.0)).any(
            |(name, newest)| {
                versions
                    .get(*name)
                    .is_some_and(|it| it.parse().ok().as_ref() != Some(&newest.version))
            },
        )
    }
}

fn pinned(versions: &Versions) -> Limits {
    let packages = versions.iter().filter(|it| it.0 != PYTHON);
    Limits {
        constraints: packages.map(|(name, it)| format!("{name}=={it}")).collect(),
        ..Limits::default()
    }
}
