//! `verify --trust DIR`: the settings that open the sandbox, pass variables, start services or install
//! packages are taken from another checkout.

use std::path::Path;

use anyhow::{Result, ensure};

use super::Settings;
use crate::course::requirements::Requirements;

impl Settings {
    /// These settings, with every key that reaches beyond the sandbox taken from `checkout`.
    ///
    /// `place` is this course's folder, relative to the top of either checkout.
    pub fn trusting(self, checkout: &Path, place: &Path) -> Result<Self> {
        let mut files = place.ancestors().map(|folder| checkout.join(folder).join("course.toml"));
        let file = files.find(|file| file.is_file());
        let mut trusted = file.as_deref().map(Self::read).transpose()?.unwrap_or_default();

        // A relative path would lead into the checkout that is not trusted.
        trusted.read_requirements(checkout)?;
        let mut all = trusted.python.requirements.list.clone();
        for environment in trusted.environments.values_mut() {
            let with = Requirements::of_packages(&environment.with, &[&trusted.root, checkout])?;
            environment.with = with.list.iter().map(|it| it.text.clone()).collect();
            all.extend(with.list);
        }
        for requirement in all {
            ensure!(
                requirement.local_path().is_none_or(|path| Path::new(path).is_absolute()),
                "{}: there is nothing to install at `{}`",
                trusted.name,
                requirement.text
            );
        }
        let allowed = &mut trusted.sandbox_allows;
        for folder in allowed.read.iter_mut().chain(&mut allowed.write) {
            *folder = trusted.root.join(&folder).to_string_lossy().into();
        }
        Ok(Self {
            python: trusted.python,
            environments: trusted.environments,
            pass_env: trusted.pass_env,
            sandbox_allows: trusted.sandbox_allows,
            spark: trusted.spark,
            services: trusted.services,
            warehouse: trusted.warehouse,
            layout: trusted.layout,
            ..self
        })
    }
}
