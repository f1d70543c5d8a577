//! The scratch folder that a student's code runs in: the lesson's start, with their files in it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use crate::course::Lesson;
use crate::engine::{Engine, Native, Script, Workbench};
use crate::files::with_slashes;
use crate::student::scripts::{CodeFile, MatchedScript, OwnCode, WantedKind};
use crate::student::setup::replay::{self, Solutions};
use crate::student::{StudentFolder, Syllabus};
use crate::syntax::imports::Imports;

/// The student's files that are put into a lesson's run, by the paths that the pages give them.
pub struct OwnFiles {
    files: BTreeMap<String, CodeFile>,
    /// The lesson's own scripts. They are not written to the bench in advance, but run as steps.
    scripts: Vec<CodeFile>,
}

impl OwnFiles {
    pub fn of(
        student: &StudentFolder,
        lesson: &Lesson,
        own: &OwnCode,
        parts: &[MatchedScript],
    ) -> Result<Self> {
        let course = student.course;
        let scripts =
            || parts.iter().flat_map(|part| part.sources.iter().map(|it| (part.wanted.name(), it)));
        let mut files = own.modules(scripts())?;
        // A file named like a library would shadow that library in the page's own code and tests.
        files.retain(|name, _| !course.imports(name) || course.names_a_file(name));
        for earlier in course.prerequisites(lesson) {
            let wanted = course.wanted()[course.place(earlier)].iter();
            for wanted in
                wanted.filter(|it| it.kind == WantedKind::Exercise || course.imports(it.name()))
            {
                files.extend(
                    own.find(wanted, student)?.map(|source| (wanted.name().into(), source)),
                );
            }
        }
        Ok(Self { files, scripts: scripts().map(|(_, source)| source.clone()).collect() })
    }

    /// The student's code for the exercises of earlier lessons.
    pub fn solutions(&self) -> Solutions {
        self.files.iter().map(|(name, source)| (name.clone(), source.code())).collect()
    }

    /// The lesson's scripts, and each file that they or `page_code` import, however indirectly.
    pub fn used_by<'a>(&self, page_code: impl Iterator<Item = &'a String>) -> Vec<PathBuf> {
        let mut used: BTreeSet<&PathBuf> = self.scripts.iter().map(|it| &it.path).collect();
        let mut waiting: Vec<Imports> = page_code.map(|code| Imports::of(code, "")).collect();
        waiting.extend(self.scripts.iter().map(|it| Imports::of(&it.code(), &it.name)));
        while let Some(imports) = waiting.pop() {
            for (name, source) in self.files.iter().filter(|(name, _)| imports.uses(name)) {
                if used.insert(&source.path) {
                    waiting.push(Imports::of(&source.code(), name));
                }
            }
        }
        used.into_iter().cloned().collect()
    }

    /// The student's own name for the file that is called `name` in the run.
    pub fn own_name(&self, name: &str) -> Option<&str> {
        Some(&self.files.get(name)?.name)
    }

    /// A bench at the start of `lesson`. It has the student's files, and no solution of the course's.
    pub fn bench(
        &self,
        script: &Script,
        student: &StudentFolder,
        lesson: &Lesson,
        by_modules: bool,
    ) -> Result<Workbench> {
        let engine: &dyn Engine = if by_modules { &Native } else { script };
        let bench = self.empty_bench(student, script.is_confined())?;
        let solutions = self.solutions();
        let bench = replay::start_of(student.course, lesson, engine, bench, &solutions)?;
        replay::remove_solutions(student.course, lesson, &bench)?;
        for (name, code) in &solutions {
            replay::write_file(&bench, name, code)?;
        }
        Ok(bench)
    }

    /// An empty bench, from which no path in the student's code can lead to their real folder. Fails if
    /// the code contains that folder's path and there is no sandbox.
    pub fn empty_bench(&self, student: &StudentFolder, is_confined: bool) -> Result<Workbench> {
        let bench = Workbench::new("lessoncheck-", false)?;
        let own = [
            dunce::canonicalize(&student.path)?,
            std::path::absolute(&student.path)?.components().collect(),
        ];
        let sources: Vec<&CodeFile> = self.scripts.iter().chain(self.files.values()).collect();
        let holder = |path: &Path| {
            let path = with_slashes(path);
            let holds_it =
                |it: &&&CodeFile| it.code().replace("\\\\", "/").replace('\\', "/").contains(&path);
            sources.iter().find(holds_it).map(|source| &source.name)
        };
        let held = own.iter().find_map(|path| Some((path, holder(path)?)));
        match (is_confined, held) {
            (true, Some((path, _))) => Ok(bench.confined().seen_at(path)),
            (true, None) => Ok(match folder_elsewhere(student.course, &sources) {
                Some(path) => bench.confined().seen_at(&path),
                None => bench.confined(),
            }),
            (false, Some((path, name))) => bail!(
                "{name} was not run: it holds the path {}, so it could change your own files, and there is no sandbox here. Write a relative path, or install bubblewrap",
                path.display()
            ),
            (false, None) => Ok(bench),
        }
    }
}

/// The absolute folder in which the code expects its catalog, if the code was written on another
/// computer.
fn folder_elsewhere(course: &Syllabus, sources: &[&CodeFile]) -> Option<PathBuf> {
    let layout = course.layout.as_ref()?;
    let names = [&layout.file, &layout.folder].map(|name| regex::escape(name)).join("|");
    let named = regex::Regex::new(&format!(r#"["':]/*(/\w[^"'{{}}\n]*?)/(?:{names})\b"#)).ok()?;
    let folders = sources.iter().flat_map(|source| named.captures_iter(&source.text));
    // The bench is mounted at this path, so any other existing folder could hide a part of the system.
    let is_free = |path: &PathBuf| !path.exists() || path.join(&layout.file).is_file();
    let folders = folders.map(|found| PathBuf::from(&found[1]));
    folders.filter(is_free).find(|path| !path.to_string_lossy().contains(".."))
}
