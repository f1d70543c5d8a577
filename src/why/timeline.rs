//! The releases of the packages that a course runs on, in the order that they came out.
//!
//! A *moment* is a point in that order: the number of releases that are out. At today's moment, each
//! package has the version that the lessons ran with. Earlier moments undo releases, and later moments
//! add the releases that the course's pins exclude. A *stop* is a moment that the search tries before
//! it bisects.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use chrono::{DateTime, NaiveDate, Utc};
use pep508_rs::pep440_rs::Version;

use crate::engine::{Limits, Release, Trials};
use crate::record::{PYTHON, Versions};

/// With up to this many moments, every moment is a stop, so all are tried before a check is called
/// never true.
const MOST_TRIED_ONE_BY_ONE: usize = 128;
/// A longer timeline has at least this many stops, spread evenly.
const FEWEST_STOPS: usize = 12;

pub type TimelineIndex = usize;

struct DatedRelease {
    time: DateTime<Utc>,
    package: String,
    release: Release,
}

pub struct Timeline {
    events: Vec<DatedRelease>,
    first: TimelineIndex,
    pub today: TimelineIndex,
    /// The packages that the course names.
    named: Vec<String>,
    /// The main packages: those that the code names, and the requirements unless they are very many.
    /// Each of their feature releases gets a stop.
    main: Vec<String>,
    /// The packages for which the index gives no upload times. They keep today's version at every moment.
    pub undated: Versions,
    /// The moments at which the search tests whether a check holds.
    stops: BTreeSet<TimelineIndex>,
}

impl Timeline {
    pub fn of(
        trials: &mut Trials,
        today: &Versions,
        named: Vec<String>,
        main: Vec<String>,
        since: Option<NaiveDate>,
    ) -> Result<Self> {
        let (mut events, mut later, mut undated) = (Vec::new(), Vec::new(), Versions::new());
        for (package, version) in today.iter().filter(|it| it.0 != PYTHON) {
            let (current, releases) = (version.parse::<Version>()?, trials.releases(package)?);
            if !releases.iter().any(|it| it.version == current && it.time.is_some()) {
                undated.insert(package.clone(), version.clone());
                continue;
            }
            let is_taken = |it: &&Release| {
                it.version == current
                    || is_stable(it)
                    || (current.any_prerelease() && !it.is_yanked)
            };
            let (before, after): (Vec<_>, _) =
                releases.iter().filter(is_taken).partition(|it| it.version <= current);
            events.extend(events_in_version_order(package, before));
            later.extend(events_in_version_order(package, after));
        }
        events.sort_by_key(|event| event.time);
        later.sort_by_key(|event| event.time);
        let before_any =
            events.iter().position(|it| named.is_empty() || named.contains(&it.package));
        // Go by the day, since a package's dependencies may be uploaded minutes after the package.
        let start = before_any.map(|place| events[place].time.date_naive()).max(since);
        let first = events.iter().take_while(|it| Some(it.time.date_naive()) < start).count();
        let (first, today) = (first.max(before_any.map_or(0, |it| it + 1)), events.len());
        events.append(&mut later);
        let mut timeline =
            Self { events, first, today, named, main, undated, stops: BTreeSet::new() };
        timeline.stops = timeline.choose_stops();
        Ok(timeline)
    }

    /// Two lists of stops that both start today: one into the past, and one through the later releases.
    pub fn directions(&self) -> [Vec<TimelineIndex>; 2] {
        [
            self.stops.range(..=self.today).rev().copied().collect(),
            self.stops.range(self.today..).copied().collect(),
        ]
    }

    pub fn is_tried_one_by_one(&self) -> bool {
        self.stops.len() > self.events.len() - self.first
    }

    /// The day of the last release before `moment`.
    pub fn day(&self, moment: TimelineIndex) -> Option<NaiveDate> {
        Some(self.events.get(moment.checked_sub(1)?)?.time.date_naive())
    }

    /// The newest release of each package at `moment`.
    pub fn newest(&self, moment: TimelineIndex) -> BTreeMap<&str, &Release> {
        self.events[..moment].iter().map(|it| (it.package.as_str(), &it.release)).collect()
    }

    pub fn is_next_to_a_main_release(&self, moment: TimelineIndex) -> bool {
        let around = [moment.checked_sub(1), Some(moment)].into_iter().flatten();
        around.filter_map(|place| self.events.get(place)).any(|it| self.main.contains(&it.package))
    }

    /// The packages that the course names and that had no release yet at `moment`.
    pub fn unreleased(&self, moment: TimelineIndex) -> Vec<String> {
        let newest = self.newest(moment);
        let is_unreleased = |name: &&String| {
            !newest.contains_key(name.as_str()) && !self.undated.contains_key(*name)
        };
        self.named.iter().filter(is_unreleased).cloned().collect()
    }

    /// Whether a lesson that does not run at `moment` is unlikely to run at any earlier one.
    pub fn is_before_a_main_package(&self, moment: TimelineIndex) -> bool {
        !self.is_tried_one_by_one()
            && self.unreleased(moment).iter().any(|it| self.main.contains(it))
    }

    pub fn names(&self, package: &str) -> bool {
        self.named.iter().any(|name| name == package)
    }

    /// The constraints that restrict the resolver to the releases of `moment`. `others` has the
    /// releases of packages that are not needed today, but are at some other moment.
    pub fn limits(&self, moment: TimelineIndex, others: &BTreeMap<String, Vec<Release>>) -> Limits {
        let (mut limits, mut newest) = (Limits::default(), self.newest(moment));
        for DatedRelease { package, release, .. } in &self.events[moment..] {
            // A package that is not out yet gets its first release, so that the others can go back further.
            newest.entry(package).or_insert(release);
        }
        for (package, releases) in others {
            let is_out = |it: &&Release| it.time.map(|it| it.date_naive()) <= self.day(moment);
            let mut stable = releases.iter().filter(|it| is_stable(it));
            newest.extend(
                stable.clone().rfind(is_out).or(stable.next()).map(|it| (package.as_str(), it)),
            );
        }
        for (package, release) in newest {
            // A resolver takes a yanked release only when it is pinned.
            let operator =
                if release.is_yanked || release.version.is_local() { "==" } else { "<=" };
            limits.constraints.push(format!("{package}{operator}{}", release.version));
            limits.as_wheels.extend(release.has_wheels.then(|| package.into()));
        }
        limits.constraints.extend(self.undated.iter().map(|(name, it)| format!("{name}=={it}")));
        limits
    }

    /// Chooses the stops. A short timeline has one at every moment. A long one has one in each feature
    /// release of the main packages, such as 1.26, and more wherever those lie far apart.
    fn choose_stops(&self) -> BTreeSet<TimelineIndex> {
        let all = self.first..=self.events.len();
        if all.clone().count() <= MOST_TRIED_ONE_BY_ONE {
            return all.collect();
        }
        let mut stops = BTreeSet::from([self.today, self.events.len()]);
        // Each package's current feature release, and the moment at which that began.
        let mut current: BTreeMap<&str, (&[u64], TimelineIndex)> = BTreeMap::new();
        for (moment, event) in
            self.events.iter().enumerate().filter(|it| self.main.contains(&it.1.package))
        {
            let numbers = event.release.version.release();
            let series = &numbers[..numbers.len().min(2)];
            if current.get(event.package.as_str()).is_none_or(|old| old.0 != series)
                && let Some((_, start)) = current.insert(&event.package, (series, moment + 1))
                && moment >= self.first
                && stops.range(start..=moment).next().is_none()
            {
                stops.insert(moment);
            }
        }
        let stride = all.clone().count() / FEWEST_STOPS;
        for moment in all.step_by(stride) {
            if stops.range(moment..moment + stride).next().is_none() {
                stops.insert(moment);
            }
        }
        stops
    }
}

/// Whether a resolver would pick `release` without a pin: it is neither yanked nor a pre-release.
pub fn is_stable(release: &Release) -> bool {
    !release.is_yanked && !release.version.any_prerelease()
}

/// The events of one package's `releases`, in the order of their versions. A late patch to an older
/// series is dated back to the next higher version, so that the times rise too.
fn events_in_version_order(package: &str, releases: Vec<&Release>) -> Vec<DatedRelease> {
    let dated = releases.into_iter().filter_map(|it| Some((it.time?, it)));
    let mut events: Vec<DatedRelease> = Vec::new();
    for (time, release) in dated.rev() {
        let time = events.last().map_or(time, |newer| newer.time.min(time));
        events.push(DatedRelease { time, package: package.into(), release: release.clone() });
    }
    events.reverse();
    events
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_history_has_a_stop_in_each_feature_release_of_a_main_package() {
        let event = |(package, version): (&str, String)| {
            let release = Release {
                version: version.parse().unwrap(),
                time: None,
                has_wheels: true,
                is_yanked: false,
            };
            DatedRelease { time: DateTime::default(), package: package.into(), release }
        };
        // `main` has three patches to each of its 20 feature releases, between the releases of `other`.
        let pair = |n: usize| {
            [
                ("main", format!("1.{}.{}", n / 3, n % 3)),
                ("other", format!("{n}.0")),
                ("other", format!("{n}.1")),
            ]
        };
        let events = Vec::from_iter((0..60).flat_map(pair).map(event));
        let (today, named, main) = (events.len(), Vec::new(), vec!["main".into()]);
        let timeline = Timeline {
            events,
            first: 1,
            today,
            named,
            main,
            undated: Versions::new(),
            stops: BTreeSet::new(),
        };
        let versions = timeline
            .choose_stops()
            .into_iter()
            .map(|it| timeline.newest(it)["main"].version.to_string());
        assert_eq!(Vec::from_iter(versions), Vec::from_iter((0..20).map(|it| format!("1.{it}.2"))));
    }
}
