//! `--feedback`: one HTML page for each student, which names no other student.

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Context, Result};
use askama::Template;

use super::{Gradebook, StudentRow};
use crate::files::write_atomically;
use crate::text::inert;

const LONGEST_NAME: usize = 100;

#[derive(Template)]
#[template(path = "feedback.html", config = "src/report/askama.toml")]
struct FeedbackHtml<'a> {
    student: &'a StudentRow,
}

impl Gradebook {
    pub fn write_feedback(&self, folder: &Path) -> Result<()> {
        std::fs::create_dir_all(folder)
            .with_context(|| format!("cannot create {}", folder.display()))?;
        let mut taken = HashSet::new();
        for student in &self.students {
            let stem = file_stem(student);
            let mut names = (1..)
                .map(|count| if count == 1 { stem.clone() } else { format!("{stem}-{count}") });
            // On some file systems, two names that differ only in case are the same file.
            let name = names.find(|name| taken.insert(name.to_lowercase())).unwrap_or_default();
            let page = inert(&FeedbackHtml { student }.render()?);
            write_atomically(&folder.join(format!("{name}.html")), page.as_bytes())?;
        }
        Ok(())
    }
}

/// A student chooses the name of their hand-in, so only its letters and digits are kept.
fn file_stem(student: &StudentRow) -> String {
    let name = match student.name.as_ref().zip(student.id.as_ref()) {
        Some((name, id)) => format!("{name}_{id}"),
        None => Path::new(&student.folder).file_name().unwrap_or_default().display().to_string(),
    };
    let plain: String =
        name.chars().map(|c| if c.is_alphanumeric() || c == '-' { c } else { '_' }).collect();
    match plain[..plain.floor_char_boundary(LONGEST_NAME)].trim_matches(['_', '-']) {
        "" => "student".into(),
        stem => stem.into(),
    }
}
