//! Decides which of a student's files stands for each file that a lesson wants.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::path::Path;

use anyhow::{Result, bail};

use super::given::is_marked;
use super::own::{CodeFile, OwnCode, is_old_copy};
use super::wanted::{Wanted, WantedKind, wanted};
use crate::course::Lesson;
use crate::page::{Language, bare_lines, is_recorded};
use crate::student::StudentFolder;
use crate::student::setup::moves::names_in;
use crate::text::{closest, has_word, regex, some_of};

/// A file that has this percentage of the words of a page's script may be that script.
const LIKE_THE_PAGE: usize = 60;
const NEARLY_ALL: usize = 90;

/// A script that the lesson wants, with the student's files for it in running order.
pub struct MatchedScript {
    pub wanted: Wanted,
    pub sources: Vec<CodeFile>,
}

impl MatchedScript {
    pub fn code(&self) -> String {
        Vec::from_iter(self.sources.iter().map(CodeFile::code)).join("\n")
    }
}

#[derive(Default)]
pub struct ScriptMatches {
    pub parts: Vec<MatchedScript>,
    pub missing: Vec<Wanted>,
    /// Notes that say which files were used under another name or from another folder.
    pub notes: Vec<String>,
}

impl ScriptMatches {
    /// Matches the student's files to those that `lesson` wants. `chosen` are the files that `--file`
    /// names.
    pub fn of(
        student: &StudentFolder,
        own: &OwnCode,
        lesson: &Lesson,
        chosen: &[CodeFile],
    ) -> Result<Self> {
        let mut found = Self::default();
        let entry = student.course.entry(lesson);
        let scores =
            |it: &Wanted| it.kind == WantedKind::Exercise || entry.page.exercises.is_empty();
        for wanted in wanted(entry).into_iter().filter(|it| scores(it) || !student.is_handed_in) {
            match own.find(&wanted, student)? {
                Some(source) => found.add(wanted, source),
                None => found.missing.push(wanted),
            }
        }
        found.choose(chosen)?;
        for MatchedScript { wanted, sources } in &found.parts {
            let is_in_place = |source: &&CodeFile| {
                wanted.names.contains(&source.name)
                    || (wanted.name().contains('/') && source.path.ends_with(wanted.name()))
            };
            let others = sources.iter().filter(|source| !is_in_place(source));
            found
                .notes
                .extend(others.map(|it| format!("{} was taken for {}.", it.name, wanted.name())));
        }
        Ok(found)
    }

    /// One file may hold several of the page's scripts, and then runs once.
    fn add(&mut self, wanted: Wanted, source: CodeFile) {
        let holds_it = |part: &&mut MatchedScript| {
            part.sources[0].path == source.path && part.wanted.kind != WantedKind::Exercise
        };
        match self.parts.iter_mut().find(holds_it) {
            Some(part) if wanted.kind != WantedKind::Exercise => {
                part.wanted.steps.extend(wanted.steps);
                part.wanted.steps.sort_unstable();
            }
            _ => self.parts.push(MatchedScript { wanted, sources: vec![source] }),
        }
    }

    /// Matches each chosen file to the wanted script of the same name, or else to the script whose code
    /// is most similar.
    fn choose(&mut self, chosen: &[CodeFile]) -> Result<()> {
        let mut own: Vec<MatchedScript> = Vec::new();
        for source in chosen {
            let code = source.code();
            let all =
                self.missing.iter().chain(self.parts.iter().chain(&own).map(|part| &part.wanted));
            let fit = |wanted: &&Wanted| {
                let is_missing = self.missing.iter().any(|it| it.name() == wanted.name());
                let is_needed = is_missing && wanted.kind != WantedKind::Unnamed;
                (
                    wanted.has_the_name_of(&source.name),
                    wanted.may_be(&code),
                    is_needed,
                    wanted.likeness(&code),
                )
            };
            let best = all
                .filter(|wanted| wanted.is_in_the_language_of(&source.name))
                .max_by_key(fit)
                .cloned();
            let Some(wanted) = best else {
                let all = self.missing.iter().chain(self.parts.iter().map(|part| &part.wanted));
                let names = some_of(&Vec::from_iter(all.map(Wanted::name)), 4);
                bail!("{} is not in the language of this lesson's code: {names}", source.name);
            };
            self.missing.retain(|it| it.name() != wanted.name());
            self.parts.retain(|part| part.wanted.name() != wanted.name());
            match own.iter_mut().find(|part| part.wanted.name() == wanted.name()) {
                Some(part) => part.sources.push(source.clone()),
                None => own.push(MatchedScript { wanted, sources: vec![source.clone()] }),
            }
        }
        self.parts.extend(own);
        // A chosen file may also contain scripts that are still missing.
        for wanted in std::mem::take(&mut self.missing) {
            let holds_it = |source: &&CodeFile| {
                wanted.is_in_the_language_of(&source.name) && wanted.may_be(&source.code())
            };
            match chosen.iter().find(holds_it) {
                Some(source) => self.add(wanted, source.clone()),
                None => self.missing.push(wanted),
            }
        }
        Ok(())
    }
}

impl OwnCode {
    /// The student's file for `wanted`. An untouched starter is returned only if no other file has their
    /// work.
    pub fn find(&self, wanted: &Wanted, student: &StudentFolder) -> Result<Option<CodeFile>> {
        let named = self.by_name(wanted, student)?;
        if named.as_ref().is_some_and(|it| !student.course.is_untouched(wanted.name(), &it.text)) {
            return Ok(named);
        }
        let mut found = self.in_a_notebook(wanted, student);
        // In a hand-in, take the best guess, since the student cannot be asked which file is meant.
        if student.is_handed_in && found.is_none() {
            let near = self
                .near_miss(wanted, student)
                .and_then(|name| self.read(&self.in_place(&name)?).ok());
            found = self.by_content(wanted, student).or(near.filter(|it| wanted.may_be(&it.text)));
        }
        Ok(found.or(named))
    }

    /// The cell of an exercise, in the student's copy of the lesson's notebook.
    fn in_a_notebook(&self, wanted: &Wanted, student: &StudentFolder) -> Option<CodeFile> {
        let notebooks = self
            .names
            .iter()
            .filter(|name| wanted.kind == WantedKind::Exercise && is_recorded(name));
        let mut cells = notebooks.flat_map(|name| self.read(name).ok()?.cell_for(wanted.name()));
        cells.find(|cell| !student.course.is_untouched(wanted.name(), &cell.text))
    }

    /// The name of a script that an editor, a browser or a typo has changed: `till.py.txt`,
    /// `till (1).py`, `til.py`.
    pub fn near_miss(&self, wanted: &Wanted, student: &StudentFolder) -> Option<String> {
        let name = wanted.name().to_lowercase();
        let (stem, extension) = name.rsplit_once('.')?;
        let is_near = |own: &String| {
            let plain = own.to_lowercase();
            let plain = plain.trim_end_matches(".txt").strip_suffix(&format!(".{extension}"));
            plain.is_some_and(|plain| {
                let added = regex!(r"(?:\.\w+| ?\([0-9]+\)|[-_ ]+(?:[0-9]+|copy))$");
                closest(stem, [plain, &added.replace(plain, "")]).is_some()
            })
        };
        let names = names_in(&student.path).ok()?.into_iter();
        names.filter(is_near).find(|own| !student.course.names_a_file(own))
    }

    /// The file with the name that the page gives `wanted`, at the page's path or in another folder.
    fn by_name(&self, wanted: &Wanted, student: &StudentFolder) -> Result<Option<CodeFile>> {
        let in_place = wanted.names.iter().find_map(|name| self.in_place(name));
        let in_place = in_place.map(|name| self.read(&name)).transpose()?;
        let is_begun = |source: &CodeFile| {
            !is_marked(&source.text) && !student.course.is_untouched(wanted.name(), &source.text)
        };
        if in_place.as_ref().is_some_and(is_begun) {
            return Ok(in_place);
        }
        let namesakes = self.names.iter().filter(|name| wanted.has_the_name_of(name));
        // Another project may have a file of that name too, which must not be run.
        let others = namesakes
            .flat_map(|name| self.read(name))
            .filter(is_begun)
            .filter(|source| student.is_handed_in || wanted.may_be(&source.code()));
        let elsewhere = others.max_by_key(|source| rank(wanted, source));
        Ok(elsewhere.or(in_place.filter(|source| !is_marked(&source.text))))
    }

    /// The path of a file with the name that the page gives `wanted`, whatever the file holds.
    pub fn namesake(&self, wanted: &Wanted) -> Option<String> {
        self.names.iter().find(|name| wanted.has_the_name_of(name)).cloned()
    }

    /// Among the files whose names no lesson uses, the file whose code is most like that of `wanted`.
    pub fn by_content(&self, wanted: &Wanted, student: &StudentFolder) -> Option<CodeFile> {
        let is_free = |name: &&String| {
            wanted.is_in_the_language_of(name) && !student.course.names_a_file(name)
        };
        let sources = self.names.iter().filter(is_free).flat_map(|name| self.read(name));
        let is_it = |source: &CodeFile| {
            let code = source.code();
            let is_closer = |other: &Wanted| {
                other.kind == wanted.kind && other.likeness(&code) > wanted.likeness(&code)
            };
            let of_another_lesson = student.course.wanted().iter().any(|files| {
                files.iter().any(is_closer) && files.iter().all(|it| it.text != wanted.text)
            });
            let is_given = is_marked(&code) || student.course.is_untouched(wanted.name(), &code);
            wanted.may_be(&code)
                && !of_another_lesson
                && !is_given
                && source.cell_for(wanted.name()).is_none()
        };
        sources.filter(is_it).max_by_key(|source| rank(wanted, source))
    }
}

/// A sort key for the files that may be `wanted`. The best candidate has the greatest key.
fn rank(wanted: &Wanted, source: &CodeFile) -> (bool, usize, Reverse<usize>) {
    let folders = source.name.rsplit_once('/').map_or("", |(folders, _)| folders);
    // Length breaks a tie, since a later lesson's version of a script has all the words of the earlier
    // version and is longer.
    let length = source.text.len().abs_diff(wanted.text.len());
    (!is_old_copy(folders), wanted.likeness(&source.code()), Reverse(length))
}

impl Wanted {
    pub fn has_the_name_of(&self, path: &str) -> bool {
        self.names.iter().any(|name| Path::new(name).file_name() == Path::new(path).file_name())
    }

    /// Whether `later` is the same script, with nearly all of this one's code and more.
    pub fn grows_into(&self, later: &Self) -> bool {
        [self.kind, later.kind] == [WantedKind::Named; 2]
            && self.name() == later.name()
            && later.text.len() > self.text.len()
            && self.likeness(&later.text) >= NEARLY_ALL
    }

    fn is_in_the_language_of(&self, name: &str) -> bool {
        match is_recorded(name) {
            true => matches!(self.language, Language::Python | Language::Other),
            false => Language::of_file(name) == Some(self.language),
        }
    }

    /// The percentage of this script's distinct words that `code` also has.
    fn likeness(&self, code: &str) -> usize {
        let words = |code: &str| -> HashSet<String> {
            let lines = code.lines().filter(|line| !bare_lines(line).is_empty());
            lines
                .flat_map(|line| regex!(r"\w+").find_iter(line))
                .map(|it| it.as_str().into())
                .collect()
        };
        let own = words(&self.text);
        100 * own.intersection(&words(code)).count() / own.len().max(1)
    }

    /// Whether `code` looks like an attempt at this script or exercise.
    fn may_be(&self, code: &str) -> bool {
        if self.kind != WantedKind::Exercise {
            return self.likeness(code) >= LIKE_THE_PAGE;
        }
        // Students solve an exercise in their own words, so look only for a definition of a name that its
        // starter or tests use.
        let mut defined = regex!(r"(?m)^(?:def|class) +(\w+)").captures_iter(code);
        defined.any(|name| has_word(&self.text, &name[1]))
    }
}
