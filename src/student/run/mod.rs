//! `--run`: a student's own scripts, on a scratch copy of the state that their lesson starts from.

mod diagnose;
mod files;
mod output;
mod work;

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

pub use files::{has_scripts, is_students_own, read_script};

use super::setup::replay;
use super::{Checkup, Code, Diagnosis, StudentFolder, Syllabus, diagnosis, evidence};
use crate::course::{Digests, Entry, Fact, Lesson};
use crate::engine::{Engine, Native, Script, ScriptOptions, Start, Workbench, has_sandbox};
use crate::files::create_plain_folders;
use crate::judge::judge_step;
use crate::progress::Progress;
use crate::record::{LessonRecord, Observation, StepRun};
use crate::report::{Check, Status};
use crate::run::note_varying;
use crate::text::clip;
use crate::warehouse::Warehouse;
use work::Work;

pub struct ScriptRunner(Script);

impl ScriptRunner {
    /// It uses the sandbox wherever there is one.
    pub fn new(
        course: &Syllabus,
        lessons: &[&Lesson],
        python: ScriptOptions,
        progress: Progress,
    ) -> Result<Self> {
        let is_asked_for =
            python.is_sandboxed || lessons.iter().any(|it| course.entry(it).settings.sandbox);
        let options = ScriptOptions {
            is_sandboxed: is_asked_for || has_sandbox(),
            never_forks: true,
            ..python
        };
        let mut script = Script::new(options, progress);
        let replayed = lessons.iter().flat_map(|it| course.prerequisites(it));
        script.prepare(replayed.chain(lessons.iter().copied()).map(|it| course.entry(it)))?;
        Ok(Self(script))
    }

    /// `examine` judges the student's own tables, which count if the lesson has no file of theirs to run.
    pub fn check(
        &self,
        student: &StudentFolder,
        lesson: &Lesson,
        examine: impl FnOnce() -> Result<Checkup>,
    ) -> Result<Checkup> {
        let (entry, mut checkup) =
            (student.course.entry(lesson), Checkup::of(student.course, lesson));
        let work = Work::find(entry, &student.path)?;
        let welcome = |name: &String| {
            format!(
                "The page gives some of its code no file name. Save that code as {name}, and it is checked too."
            )
        };
        if work.files.is_empty() && work.missing.is_empty() {
            checkup = examine()?;
            checkup.notes.retain(|note| !note.contains("--run"));
            checkup.notes.extend(work.welcome.iter().map(welcome));
            return Ok(checkup);
        }
        checkup
            .diagnoses
            .extend(work.missing.iter().map(|name| diagnose::missing_script(name, &student.path)));
        if checkup.diagnoses.is_empty() {
            let is_native = replay::is_native(student.course, lesson);
            checkup = self.run(student, lesson, &work, is_native)?;
            // The modules are quick, and their files have other bytes than those that the pages' code writes.
            if is_native && checkup.diagnoses.iter().any(|found| found.code == Code::OutputDiffers)
            {
                checkup = self.run(student, lesson, &work, false)?;
            }
        }
        checkup.diagnoses =
            checkup.diagnoses.into_iter().map(|found| found.made_in(lesson)).collect();
        checkup.status = if checkup.diagnoses.is_empty() {
            Status::of_all(&checkup.checks)
        } else {
            Status::Fail
        };
        if checkup.passes() && !student.is_handed_in && !examine().is_ok_and(|own| own.passes()) {
            let command = student.command(&format!("check {}", lesson.id));
            checkup.notes.push(format!("The scripts ran on a copy. Your own tables are not there yet: `{command}` says why."));
        }
        Ok(checkup)
    }

    fn run(
        &self,
        student: &StudentFolder,
        lesson: &Lesson,
        work: &Work,
        by_modules: bool,
    ) -> Result<Checkup> {
        let (course, entry) = (student.course, student.course.entry(lesson));
        let modules = files::modules(&student.path)?;
        let own_steps = work.files.iter().flat_map(|file| {
            work.steps[file.steps.clone()].iter().map(|step| (&file.name, &step.code))
        });
        let bench = self.bench(student, &modules.iter().chain(own_steps).collect::<Vec<_>>())?;
        let engine: &dyn Engine = if by_modules { &Native } else { &self.0 };
        let mut bench = replay::start_of(course, lesson, engine, bench)?;
        for (name, code) in &modules {
            let file = bench.work().join(name);
            create_plain_folders(&bench.work(), Path::new(name).parent().unwrap_or(Path::new("")))?;
            crate::files::remove_any(&file)?;
            std::fs::write(file, code)?;
        }

        let steps = self.0.run_steps(entry, "your code", &work.steps, &mut bench, Start::Fresh)?;
        let mut record =
            LessonRecord { steps, root: bench.seen_root().into(), ..Default::default() };
        if entry.page.is_recorded() {
            let mut own = entry.clone();
            own.page.steps.clone_from(&work.steps);
            for step in &mut own.page.steps {
                step.block = Some(Default::default());
            }
            let folders = record.path_pattern()?;
            note_varying(&own, &mut record.steps, &[], &bench, &folders);
        }
        let mut checkup = Checkup::of(course, lesson);
        judge_steps(entry, work, &record.steps, bench.seen_work(), &mut checkup);
        if checkup.checks.iter().all(|check| check.status != Status::Error) {
            judge_tables(student, lesson, &bench, &mut checkup);
        }
        Ok(checkup)
    }

    /// One where no path in `code` can lead to the student's own folder.
    fn bench(&self, student: &StudentFolder, code: &[(&String, &String)]) -> Result<Workbench> {
        let bench = Workbench::new("lessoncheck-", false)?;
        let own = [
            dunce::canonicalize(&student.path)?,
            std::path::absolute(&student.path)?.components().collect(),
        ];
        let holder = |path: &Path| {
            let path = crate::files::with_slashes(path);
            code.iter()
                .find(|(_, text)| text.replace("\\\\", "/").replace('\\', "/").contains(&path))
                .map(|(name, _)| name)
        };
        let held = own.iter().find_map(|path| Some((path, holder(path)?)));
        match (self.0.is_confined(), held) {
            (true, Some((path, _))) => Ok(bench.confined().seen_at(path)),
            (true, None) => Ok(match folder_elsewhere(student.course, code) {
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

/// The folder that the code takes its catalog to be in, if that was on another computer.
fn folder_elsewhere(course: &Syllabus, code: &[(&String, &String)]) -> Option<PathBuf> {
    let layout = course.layout.as_ref()?;
    let names = [&layout.file, &layout.folder].map(|name| regex::escape(name)).join("|");
    let named = regex::Regex::new(&format!(r#"["':]/*(/\w[^"'{{}}\n]*?)/(?:{names})\b"#)).ok()?;
    let folders = code
        .iter()
        .flat_map(|(_, text)| named.captures_iter(text))
        .map(|found| PathBuf::from(&found[1]));
    // Any other that exists here could hide part of the system.
    let is_free = |path: &PathBuf| !path.exists() || path.join(&layout.file).is_file();
    folders.filter(is_free).find(|path| !path.to_string_lossy().contains(".."))
}

fn judge_steps(entry: &Entry, work: &Work, runs: &[StepRun], folder: &Path, checkup: &mut Checkup) {
    let mut checks: Vec<(usize, Check)> = Vec::new();
    for file in &work.files {
        let verdict = output::judge(
            entry,
            file,
            &work.steps[file.steps.clone()],
            &runs[file.steps.clone()],
            folder,
        );
        checks.extend(verdict.checks.into_iter().map(|check| (file.steps.start, check)));
        checkup.notes.extend(
            verdict
                .has_more
                .then(|| format!("{} also prints lines that the page does not show.", file.name)),
        );
    }
    // The page's own commands may run the student's files, or look at what those left.
    for &(place, on_page) in &work.borrowed {
        let (step, run) = (&entry.page.steps[on_page], &runs[place]);
        let check = Check { help: None, ..judge_step(entry, step, run) };
        match check.status {
            Status::Error if crate::judge::snapshot::is_known_crash(entry, step) => {}
            Status::Error => checks.push((place, output::crash(check, step, run, folder))),
            Status::Fail if crate::judge::is_acknowledged(entry, &check) => {}
            Status::Fail | Status::Pass if step.written_block().is_some() => {
                checks.push((place, check))
            }
            _ => {}
        }
    }
    checks.sort_by_key(|(place, _)| *place);
    checkup.checks.extend(checks.into_iter().map(|(_, check)| check));
    // What comes after the first problem may only follow from it.
    checkup.diagnoses.extend(
        checkup.checks.iter().find_map(|check| diagnose::of_check(check, &entry.page.name)),
    );
}

fn judge_tables(
    student: &StudentFolder,
    lesson: &Lesson,
    bench: &Workbench,
    checkup: &mut Checkup,
) {
    let course = student.course;
    let facts: Vec<&Fact> = lesson.student_facts().chain(&lesson.sign).collect();
    let warehouse =
        Warehouse::open_mounted(&bench.work(), &bench.mounts(), course.layout.as_ref(), None)
            .map(Warehouse::without_strays);
    for fact in facts {
        let observation = match &warehouse {
            Ok(warehouse) => Observation::from(&fact.judge(warehouse, &Digests::new())),
            Err(error) => error.into(),
        };
        let check = Check::about(fact).observed(&observation);
        if check.status == Status::Fail && checkup.diagnoses.is_empty() {
            let found = if check.actual.is_empty() {
                check.reason.clone().unwrap_or_default()
            } else {
                check.actual.clone()
            };
            let message = format!(
                "Your scripts do not leave the tables as the lesson does ({}: {}).",
                check.label(),
                clip(&found, 200)
            );
            let cause = match &observation {
                Observation::Found(it) => evidence::mistyped_line(student, lesson, &it.mismatches),
                _ => None,
            };
            let diagnosis = Diagnosis::new(
                Code::FactDiffers,
                message,
                found,
                check.expected.clone(),
                cause.as_deref().unwrap_or(diagnosis::NO_EVIDENCE),
            );
            checkup.diagnoses.push(
                diagnosis.fixed_by("Compare the code that writes with the page's.".into(), None),
            );
        }
        checkup.checks.push(check);
    }
}
