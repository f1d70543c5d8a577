//! What a plan is run on: each engine, and for the script engine each of its environments.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};

use super::{Environments, Options};
use crate::course::Plan;
use crate::course::requirements::{Requirement, Requirements};
use crate::engine::AsOf;
use crate::record::EngineKind;

pub struct Target {
    pub engine: EngineKind,
    pub environment: Option<String>,
    /// The requirements that replace the course's.
    pub with: Vec<String>,
    pub as_of: AsOf,
}

impl Target {
    pub fn all(plan: &Plan, options: &Options) -> Result<Vec<Self>> {
        let mut targets = Vec::new();
        if options.engines.contains(&EngineKind::Native) {
            let (with, as_of) = Default::default();
            targets.push(Self { engine: EngineKind::Native, environment: None, with, as_of });
        }
        if options.engines.contains(&EngineKind::Script) {
            let (with, as_of) = (options.script.with.clone(), options.script.as_of);
            let usual = Self { engine: EngineKind::Script, environment: None, with, as_of };
            match options.environments {
                Environments::OfTheCourse => targets.push(usual),
                Environments::Matrix => targets.extend(usual.in_each_environment(plan)?),
            }
        }
        Ok(targets)
    }

    fn in_each_environment(&self, plan: &Plan) -> Result<Vec<Self>> {
        let named: BTreeMap<_, _> =
            plan.entries.iter().flat_map(|it| &it.settings.environments).collect();
        ensure!(
            !named.is_empty(),
            "--matrix needs an [environments.NAME] section in course.toml for each environment"
        );
        let mut targets = Vec::new();
        for (name, environment) in named {
            let own = Requirements::of_packages(&environment.with, &[])?;
            let with = Requirements::of_packages(&self.with, &[])?.replaced_by(&own);
            let as_of = match environment.as_of {
                Some(day) => AsOf::Day(day),
                // Under the course's date, an environment for the newest release would never see one.
                None if self.as_of == AsOf::OfTheCourse
                    && own.list.iter().any(has_no_upper_bound) =>
                {
                    AsOf::Today
                }
                None => self.as_of,
            };
            let with = with.list.into_iter().map(|it| it.text).collect();
            targets.push(Self {
                engine: self.engine,
                environment: Some(name.clone()),
                with,
                as_of,
            });
        }
        Ok(targets)
    }
}

fn has_no_upper_bound(requirement: &Requirement) -> bool {
    let (version, _marker) = requirement.text.split_once(';').unwrap_or((&requirement.text, ""));
    requirement.is_of_an_index() && !["<", "~=", "=="].iter().any(|it| version.contains(it))
}
