//! Judges the working folder that a lesson left: its facts, and the claims that only read.

use std::cell::OnceCell;
use std::path::PathBuf;

use anyhow::Result;

use super::claims::statements;
use crate::course::{Claim, Digests, Entry, Fact, Probe};
use crate::engine::NO_MODULE;
use crate::report::{Check, Status};
use crate::warehouse::Warehouse;

/// A claim whose Python has yet to run, and that code.
pub type Experiment<'a> = (&'a Claim, &'a str);

pub struct State<'a> {
    entry: &'a Entry,
    folder: PathBuf,
    /// The files that the lesson started from.
    before: Digests,
    has_python: bool,
    /// The status and reason that every check gets, if the lesson was not done.
    unjudged: Option<(Status, String)>,
    warehouse: OnceCell<Result<Warehouse>>,
}

impl<'a> State<'a> {
    pub fn new(
        entry: &'a Entry,
        folder: PathBuf,
        before: Digests,
        blocker: Option<String>,
        has_python: bool,
    ) -> Self {
        let unjudged = match blocker {
            Some(reason) => Some((Status::Blocked, reason)),
            None if entry.module.is_none() && !has_python => {
                Some((Status::Skipped, NO_MODULE.into()))
            }
            None => None,
        };
        Self { entry, folder, before, has_python, unjudged, warehouse: OnceCell::new() }
    }

    pub fn judge_facts(&self) -> Vec<Check> {
        self.entry.facts.iter().map(|fact| self.judge(Check::about(fact), fact)).collect()
    }

    /// The claims that need no Python to run, judged, and those that do.
    pub fn judge_claims(self, are_wanted: bool) -> (Vec<Check>, Vec<Experiment<'a>>) {
        let (mut checks, mut experiments) = (Vec::new(), Vec::new());
        for claim in &self.entry.claims {
            let stated = statements(self.entry, claim).map(|(check, _)| check);
            match (self.why_left_out(claim, are_wanted), &claim.probe) {
                (Some((status, reason)), _) => {
                    checks.extend(stated.map(|check| check.with(status, &reason)));
                }
                (None, Probe::Fact(fact)) => {
                    checks.extend(stated.map(|check| self.judge(check, fact)))
                }
                (None, Probe::Python(code)) => experiments.push((claim, code.as_str())),
            }
        }
        (checks, experiments)
    }

    fn why_left_out(&self, claim: &Claim, is_wanted: bool) -> Option<(Status, String)> {
        let is_stated = claim
            .statements
            .iter()
            .all(|(anchor, _)| self.entry.page.find_phrase(anchor).is_some());
        let reason = match &claim.probe {
            _ if !is_stated => {
                "the prose no longer has these words; remove the claim or change its anchor"
            }
            _ if !is_wanted => "--no-claims was given",
            Probe::Python(_) if !self.has_python => {
                "it is about what Python does; --engine script judges it"
            }
            _ => return self.unjudged.clone(),
        };
        Some((Status::Skipped, reason.into()))
    }

    fn judge(&self, check: Check, fact: &Fact) -> Check {
        if let Some((status, reason)) = &self.unjudged {
            return check.with(*status, reason);
        }
        let open = || Warehouse::open(&self.folder, self.entry.settings.layout());
        match self.warehouse.get_or_init(open) {
            Ok(warehouse) => check.found(&fact.judge(warehouse, &self.before)),
            Err(error) => check.with(Status::Fail, format!("{error:#}")),
        }
    }
}
