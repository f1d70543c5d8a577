//! What differs between the environments of a matrix.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::{Check, CheckKind, LessonReport, Report, Status};

/// A check whose verdict depends on the environment.
#[derive(Clone, Debug, Serialize)]
pub struct Drift {
    pub lesson: String,
    pub page: String,
    pub line: Option<usize>,
    pub check: String,
    /// The check's status in each environment, by the environment's name.
    pub statuses: BTreeMap<String, Status>,
}

/// The drift of `check`, if `status` gives another status than the check's own for any of `runs`.
fn drift(
    runs: &[&LessonReport],
    check: &Check,
    status: impl Fn(&LessonReport) -> Option<Status>,
) -> Option<Drift> {
    let statuses: BTreeMap<String, Status> =
        runs.iter().filter_map(|run| Some((run.environment.clone()?, status(run)?))).collect();
    statuses.values().any(|&status| status != check.status).then(|| Drift {
        lesson: runs[0].id.clone(),
        page: runs[0].page.clone(),
        line: check.line,
        check: check.label(),
        statuses,
    })
}

impl Report {
    fn environment_names(&self) -> Vec<&str> {
        let names: BTreeSet<&str> =
            self.lessons.iter().filter_map(|lesson| lesson.environment.as_deref()).collect();
        names.into_iter().collect()
    }

    /// Each lesson's runs, one for each environment.
    fn runs_by_lesson(&self) -> Vec<Vec<&LessonReport>> {
        let runs: Vec<&LessonReport> =
            self.lessons.iter().filter(|lesson| lesson.environment.is_some()).collect();
        runs.chunk_by(|a, b| (&a.id, &a.page) == (&b.id, &b.page)).map(<[_]>::to_vec).collect()
    }

    pub fn find_drift(&self) -> Vec<Drift> {
        let mut found = Vec::new();
        for runs in self.runs_by_lesson() {
            // The page's checks are paired across runs by index. A snapshot has one check for each
            // change, so the number of its checks varies, and they are paired by line and reason.
            let is_of_page = |check: &&Check| check.kind != CheckKind::Snapshot;
            let of_page =
                runs[0].checks.iter().filter(is_of_page).enumerate().map(|(index, check)| {
                    drift(&runs, check, |run| {
                        Some(run.checks.get(index).filter(is_of_page)?.status)
                    })
                });
            found.extend(of_page.flatten());
            let all = runs.iter().flat_map(|run| &run.checks);
            let changes = all.filter(|check| !is_of_page(check) && check.status == Status::Fail);
            let changes: BTreeMap<_, _> = changes.map(|it| ((it.line, &it.reason), it)).collect();
            found.extend(changes.into_iter().filter_map(|(place, check)| {
                let has_it =
                    |run: &LessonReport| run.checks.iter().any(|it| (it.line, &it.reason) == place);
                drift(&runs, check, |run| {
                    Some(if has_it(run) { Status::Fail } else { Status::Pass })
                })
            }));
        }
        found
    }

    /// A table with a heading row, a row for each lesson and a column for each environment. Below a
    /// lesson come its checks that differ. `None` if no environment has a name.
    pub(super) fn matrix(&self) -> Option<Vec<Vec<String>>> {
        let names = Some(self.environment_names()).filter(|names| !names.is_empty())?;
        let row = |first: String, status: &dyn Fn(&str) -> Option<Status>| {
            std::iter::once(first)
                .chain(
                    names
                        .iter()
                        .map(|name| status(name).map_or("-".into(), |status| status.to_string())),
                )
                .collect()
        };
        let mut table: Vec<Vec<String>> =
            vec![["lesson"].iter().chain(&names).map(|name| name.to_string()).collect()];
        for runs in self.runs_by_lesson() {
            table.push(row(runs[0].id.clone(), &|name| {
                Some(runs.iter().find(|run| run.environment.as_deref() == Some(name))?.status)
            }));
            for drift in self
                .drift
                .iter()
                .filter(|drift| (&drift.lesson, &drift.page) == (&runs[0].id, &runs[0].page))
            {
                table.push(row(format!("↳ differs: {}", drift.check), &|name| {
                    drift.statuses.get(name).copied()
                }));
            }
        }
        Some(table)
    }

    /// One line for each package whose version is not the same everywhere.
    pub(super) fn drift_notes(&self) -> Vec<String> {
        let packages: BTreeSet<&String> =
            self.environments.iter().flat_map(|environment| environment.packages.keys()).collect();
        let describe = |package: &String| {
            let versions: Vec<(&str, &str)> = (self.environments.iter())
                .filter_map(|one| {
                    Some((
                        one.packages.get(package).map_or("absent", String::as_str),
                        one.name.as_deref()?,
                    ))
                })
                .collect();
            let listed: Vec<String> =
                versions.iter().map(|(version, name)| format!("{version} in {name}")).collect();
            versions
                .iter()
                .any(|(version, _)| *version != versions[0].0)
                .then(|| format!("{package} differs: {}", listed.join(", ")))
        };
        let calm = self
            .drift
            .is_empty()
            .then(|| "no verdict differs between the environments".to_string());
        packages.into_iter().filter_map(describe).chain(calm).collect()
    }
}
