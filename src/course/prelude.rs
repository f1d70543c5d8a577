//! A course's set-up code, which runs before a page in the page's own interpreter.

use anyhow::{Context, Result, ensure};
use toml::Spanned;

use super::Settings;
use crate::files::{link_out_of_the_course, stays_inside};
use crate::page::{Encoding, Language, MOST_BYTES};

#[derive(Clone, Debug, Hash)]
pub struct Prelude {
    /// The file's path, as written in `course.toml`.
    pub name: String,
    pub language: Language,
    pub code: String,
    /// The page's Python runs on a kernel, so the prelude also runs under IPython and can register a magic.
    pub is_for_ipython: bool,
}

impl Prelude {
    /// The course's preludes, and then the lesson's own.
    pub(super) fn all(
        settings: &Settings,
        lesson: &str,
        is_for_ipython: bool,
    ) -> Result<Vec<Self>> {
        let own = settings.lesson(lesson).into_iter().flat_map(|lesson| &lesson.prelude);
        let read = |name: &Spanned<String>| {
            let (language, code) = read(settings, name.get_ref()).map_err(|error| {
                settings.error(name, format!("the prelude `{}`: {error:#}", name.get_ref()))
            })?;
            Ok(Self { name: name.get_ref().clone(), language, code, is_for_ipython })
        };
        settings.prelude.iter().chain(own).map(read).collect()
    }
}

fn read(settings: &Settings, name: &str) -> Result<(Language, String)> {
    let language = Language::of_file(name).context("its name must end in .py, .sh or .sql")?;
    ensure!(
        language != Language::Sql || settings.sql(true).is_some(),
        "[sql] has to say what runs it"
    );
    let (file, course) = (settings.root.join(name), dunce::canonicalize(settings.root.join("."))?);
    ensure!(
        stays_inside(name) && link_out_of_the_course(&file, &course).is_none(),
        "it must be inside the course's folder"
    );
    let found = file.metadata().context("it cannot be read")?;
    ensure!(found.is_file() && found.len() <= MOST_BYTES, "it must be a file of at most 10 MiB");
    let (code, _) = Encoding::decode(&std::fs::read(&file)?).map_err(|it| it.in_file(name))?;
    Ok((language, code.replace("\r\n", "\n").replace('\r', "\n")))
}
