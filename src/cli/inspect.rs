//! `inspect`: decides whether the argument is a REST catalog's address, a course, or a path to tables.

use std::path::Path;

use anyhow::Result;

use crate::course::Settings;
use crate::warehouse::remote::Remote;
use crate::warehouse::survey::{self, Survey, survey_remote};

pub fn survey(target: &Path) -> Result<Survey> {
    let text = target.to_string_lossy();
    if text.starts_with("http://") || text.starts_with("https://") {
        let named = Remote::new(Some(&text), Default::default())?;
        // Use the current course's token only if the address is that of the course's own catalog.
        let own = remote_of(Path::new("."))?.filter(|own| own.catalog == named.catalog);
        return survey_remote(Path::new("."), &own.unwrap_or(named));
    }
    let folder =
        if target.ends_with("course.toml") { target.with_file_name(".") } else { target.into() };
    match remote_of(&folder)? {
        Some(remote) => survey_remote(&folder, &remote),
        None => survey::survey(target),
    }
}

fn remote_of(folder: &Path) -> Result<Option<Remote>> {
    let file = folder.join("course.toml");
    if file.is_file() { Settings::read(&file)?.remote() } else { Ok(None) }
}
