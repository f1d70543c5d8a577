//! `[python]`: what the pages tell their readers to install, and what else their code needs.

mod date;
mod files;
mod imports;
mod install_lines;
mod list;
mod optional;

use std::collections::BTreeSet;
use std::path::PathBuf;

use toml_edit::{Array, value};

pub use imports::{USUAL_PYICEBERG, modules_in};

use super::compose::Compose;
use super::{CourseSurvey, InitDraft, preload};
use crate::course::requirements::{Declared, Named, Requirement, Requirements};
use crate::files::with_slashes;
use crate::text::{is_among, posix_word, regex, without_passwords};
use install_lines::InstallLine;
use list::List;

/// The options that replace the user's package index, or add another.
const INDEXES: &str = "index-url extra-index-url index find-links no-index source";

/// Options that are not copied from an install line, since they would apply to all of a course's packages.
const NOT_KEPT: &str = "pre prerelease no-deps exclude-newer no-binary only-binary resolution";

/// Extras that bring a whole engine, which pages list whether or not they use it.
const ENGINES: &str = "bodo daft ray";

pub struct PythonDraft<'a> {
    survey: &'a CourseSurvey<'a>,
    /// The code of all lessons, without the install lines.
    code: String,
    list: List<'a>,
}

impl<'a> PythonDraft<'a> {
    /// Collects requirements from the pages' install lines and the course's files. `inherited` are the
    /// bundled course's requirements.
    pub fn of(survey: &'a CourseSurvey, compose: &Compose, inherited: &'a Requirements) -> Self {
        let lines = survey.lessons().flat_map(|found| found.code.lines());
        let code =
            Vec::from_iter(lines.filter(|it| !install_lines::is_install_line(it))).join("\n");
        let mut python = Self { survey, code, list: List::new(survey.folder, inherited) };
        let mut lines = install_lines::of(&survey.pages);
        for line in lines.extract_if(.., |line| line.is_for_conda) {
            python.doubt(
                &line,
                format!("{} with conda, which was left out", line.arguments.packages.join(" ")),
            );
        }
        lines.retain_mut(|line| python.is_needed(line));
        python.take_index(&mut lines);
        let names_files =
            lines.iter().any(|line| line.arguments.values_of("requirement").count() > 0);
        lines.iter().for_each(|line| python.take_files(line));
        if !names_files || python.list.read().files.is_empty() {
            for file in files::usual(survey, compose, lines.is_empty()) {
                python.list.add_file("-r", &file);
            }
        }
        for file in files::scripts(survey) {
            python.list.add_file("-r", &file);
        }
        lines.iter().for_each(|line| python.take_packages(line));
        python.take_scripts_on_pages();
        python
    }

    pub fn requirements(&self) -> Requirements {
        self.list.read()
    }

    /// Adds what the code and the other settings need, and writes the table.
    pub fn finish(mut self, draft: &mut InitDraft) {
        for text in std::mem::take(&mut draft.requirements) {
            // A version that the pages ask for wins.
            let needed = Requirement::new(&text);
            let is_pinned = needed.name().is_some_and(|name| self.requirements().pins(&name));
            self.list.add_package(&if is_pinned { needed.unpinned() } else { needed }.text);
        }
        for text in imports::lacking(self.survey, &self.code, &self.requirements(), draft) {
            self.list.add_package(&text);
        }
        let all = self.requirements();
        draft.doubts.append(&mut self.list.doubts);
        let is_unread = |file: &PathBuf| {
            dunce::canonicalize(self.survey.folder.join(file))
                .is_ok_and(|it| !all.files.contains(&it))
        };
        draft.doubt(files::all(self.survey).filter(is_unread).map(|it| with_slashes(&it)), |files| {
            format!("nothing is installed from {files}. `\"-r FILE\"` among the `requirements` takes the pins of a requirements file")
        });
        draft.doubts.extend(date::suggestion(self.survey));
        if !self.list.entries.is_empty() {
            draft.table("python")["requirements"] = value(Array::from_iter(&self.list.entries));
        }
        let preload = preload::of(self.survey, &all);
        if !preload.is_empty() && !draft.exports_variables() {
            draft.table("python")["preload"] = value(Array::from_iter(preload));
        }
    }

    /// Removes from `line` the optional packages and extras that no code uses. Returns whether to keep
    /// the line.
    fn is_needed(&mut self, line: &mut InstallLine) -> bool {
        let mut left_out = Vec::new();
        // A required line may follow a remark about something else that is optional. So a line is not
        // doubted if the code uses a package that it lists without extras.
        let is_used = |text: &String| {
            text.parse::<Named>().is_ok_and(|it| {
                it.extras.is_empty() && imports::shows_package(&self.code, it.name.as_ref())
            })
        };
        let is_doubtful = line.is_optional && !line.arguments.packages.iter().any(is_used);
        line.arguments.packages.retain_mut(|text| {
            let Ok(mut named) = text.parse::<Named>() else { return !is_doubtful };
            if is_doubtful && !imports::shows_package(&self.code, named.name.as_ref()) {
                left_out.push(text.clone());
                return false;
            }
            let is_spare = |extra: &mut pep508_rs::ExtraName| {
                (line.is_optional || is_among(extra.as_ref(), ENGINES))
                    && !imports::shows_extra(&self.code, extra.as_ref())
            };
            let spare = Vec::from_iter(named.extras.extract_if(.., is_spare));
            if !spare.is_empty() {
                left_out.extend(spare.iter().map(|extra| format!("{}[{extra}]", named.name)));
                *text = named.to_string();
            }
            true
        });
        if !left_out.is_empty() {
            self.doubt(
                line,
                format!("{}, which seems optional, and was left out", left_out.join(" ")),
            );
        }
        !is_doubtful || !line.arguments.packages.is_empty()
    }

    /// Adopts the index options if all install lines agree on them, since a course has one set of
    /// indexes. Otherwise drops each line that has index options, so that its packages are never
    /// requested from the wrong index.
    fn take_index(&mut self, lines: &mut Vec<InstallLine>) {
        let indexes = |line: &InstallLine| -> BTreeSet<(String, String)> {
            line.arguments.options.iter().filter(|it| is_among(&it.0, INDEXES)).cloned().collect()
        };
        let of_course = lines.first().map(indexes).unwrap_or_default();
        // Poetry knows a source by a name, and only its own settings have the address.
        let is_shared = lines.iter().all(|line| indexes(line) == of_course)
            && of_course.iter().all(|it| it.0 != "source");
        for line in lines.extract_if(.., |line| !is_shared && !indexes(line).is_empty()) {
            let options =
                indexes(&line).into_iter().map(|(name, value)| format!("--{name} {value}"));
            let (packages, options) =
                (line.arguments.packages.join(" "), Vec::from_iter(options).join(" "));
            self.doubt(&line, format!("{packages} with `{}`, which cannot serve the whole course, so that was left out. `--index-url URL` can be an entry of `requirements`", without_passwords(options.trim())));
        }
        if !is_shared {
            return;
        }
        for (name, value) in of_course {
            let name = if name == "index" { "extra-index-url" } else { &name };
            let value = if value.is_empty() { value } else { format!(" {}", posix_word(&value)) };
            self.list.add_entry(format!("--{name}{value}"));
        }
    }

    fn take_files(&mut self, line: &InstallLine) {
        for (flag, option) in [("-r", "requirement requirements-from-script"), ("-c", "constraint")]
        {
            for name in line.arguments.values_of(option) {
                match self.file_named(line, name) {
                    Some(file) => self.list.add_file(flag, &file),
                    None => self
                        .doubt(line, format!("from `{name}`, a file that is not in this folder")),
                }
            }
        }
    }

    fn take_packages(&mut self, line: &InstallLine) {
        let arguments = &line.arguments;
        let is_a_blank = regex!(
            r"(?i)^(?:(?:your|my|some|any|the|example)[-_]?)?(?:package|library|module|project)(?:[-_]?name|[-_]?[0-9])?\b[^-]*$"
        );
        for text in arguments.packages.iter().chain(arguments.values_of("editable")) {
            let requirement = Requirement::new(text);
            let place = requirement.local_path().and_then(|it| self.file_named(line, it));
            match place {
                Some(place) => {
                    let place = format!("./{}", with_slashes(&place));
                    let place = place.trim_end_matches("/.").trim_end_matches('/');
                    self.list.add_entry(requirement.moved_to(place.as_ref()).text)
                }
                None if requirement.named().is_some() && !is_a_blank.is_match(text) => {
                    self.list.add_package(text)
                }
                None => {
                    self.doubt(line, format!("`{}`, which was left out", without_passwords(text)))
                }
            }
        }
        for (option, value) in arguments.options.iter().filter(|it| is_among(&it.0, NOT_KEPT)) {
            self.doubt(
                line,
                format!(
                    "with `{}`, an option that was not kept",
                    format!("--{option} {value}").trim()
                ),
            );
        }
        for (option, word) in &arguments.unclear {
            self.doubt(
                line,
                format!("with the unknown option `{option}`, so `{word}` after it was left out"),
            );
        }
    }

    fn take_scripts_on_pages(&mut self) {
        for found in self.survey.lessons() {
            for step in &found.page.steps {
                match Declared::of_script(&found.page.name, &step.code) {
                    Ok(declared) => declared.iter().flat_map(|it| &it.dependencies).for_each(|it| self.list.add_package(it)),
                    Err(_) => self.list.doubts.push(format!(
                        "{}:{}: the script's own list of requirements was left out, as pip cannot follow it",
                        found.page.name,
                        found.page.line_in_file(step.line)
                    )),
                }
            }
        }
    }

    /// Finds a file that an install line names, first in the folder of the page's `cd` and then without
    /// it. The `cd` may lead into the course's own folder, as after `git clone`.
    fn file_named(&self, line: &InstallLine, name: &str) -> Option<PathBuf> {
        let mut names = [line.folder.join(name), name.into()].into_iter();
        names.find_map(|name| files::named(self.survey, &line.page.path, &name))
    }

    fn doubt(&mut self, line: &InstallLine, what: String) {
        self.list.doubts.push(format!("{} installs {what}", line.page.page.name));
    }
}
