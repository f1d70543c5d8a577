//! `check`, `setup` and `grade`.

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};

use super::arguments::{CheckArguments, CourseFlag, GradeArguments, PythonFlags, SetupArguments};
use super::{print, watch};
use crate::course::{Course, Lesson, Plan};
use crate::engine::ScriptOptions;
use crate::files::real_path;
use crate::grade::{self, GradeFormat, Weighted};
use crate::page::Exercise;
use crate::progress::Progress;
use crate::student::{self, Checkup, Request, Run, ScriptRunner, Syllabus};

pub fn show(course: &Course, lesson: &str, pages: &CourseFlag) -> Result<()> {
    print(&student::show(&Syllabus::new(course, pages.course.as_deref())?, lesson)?)
}

pub fn check(course: &Course, arguments: &CheckArguments) -> Result<bool> {
    let syllabus = syllabus(course, &arguments.pages, &arguments.python)?;
    let (lesson, folder) = (arguments.lesson.as_deref(), &arguments.folder.dir);
    let check = || {
        let checkup = student::check(
            &syllabus,
            lesson,
            folder,
            arguments
                .run
                .then(|| Run { python: arguments.python.options(), files: arguments.file.clone() }),
        )?;
        Ok((arguments.output.render(&checkup, Checkup::text)?, checkup.passes()))
    };
    if arguments.watch {
        lesson.map(|id| syllabus.find(id)).transpose()?;
        return watch::forever(std::slice::from_ref(folder), &[], watch::AFTER_A_SCRIPT, || {
            Ok((check()?.0, false))
        });
    }
    check().and_then(|(text, passes)| print(&text).map(|()| passes))
}

pub fn setup(course: &Course, arguments: SetupArguments) -> Result<()> {
    let syllabus = syllabus(course, &arguments.pages, &arguments.python)?;
    let request = Request {
        force: arguments.force,
        tables: arguments.table,
        python: arguments.python.options(),
    };
    print(&student::setup(&syllabus, &arguments.lesson, &arguments.folder.dir, &request)?)
}

pub fn grade(course: &Course, arguments: &GradeArguments) -> Result<()> {
    if let Some(feedback) = &arguments.feedback {
        let feedback = real_path(feedback)?;
        let holds_it =
            |folder: &&PathBuf| real_path(folder).is_ok_and(|it| feedback.starts_with(it));
        if let Some(folder) = arguments.folders.iter().find(holds_it) {
            bail!("--feedback would write into {}, which is only to be read", folder.display());
        }
    }
    let syllabus = syllabus(course, &arguments.pages, &arguments.python)?;
    ensure!(
        arguments.run || syllabus.on_servers().is_none(),
        "this course keeps its tables on servers, which no hand-in holds; grade the scripts with --run"
    );
    let lessons = chosen_lessons(&syllabus, arguments)?;
    let weights = arguments.weight.iter().map(|(id, weight)| Ok((&syllabus.find(id)?.id, *weight)));
    let weights: Vec<(&String, f64)> = weights.collect::<Result<_>>()?;
    for (id, _) in &weights {
        ensure!(
            lessons.iter().any(|it| it.id == **id),
            "--weight names {id}, which is not graded; add --lesson {id}"
        );
    }
    note_limits_of_grading(&syllabus, &lessons, arguments);
    let weight = |lesson: &Lesson| {
        let given = weights.iter().rfind(|(id, _)| **id == lesson.id).map(|(_, weight)| *weight);
        let entry = syllabus.entry(lesson);
        let tests = entry.page.exercises.iter().flat_map(|exercise| &exercise.tests);
        let points = tests.map(|test| test.points).reduce(|sum, points| sum + points);
        given.or_else(|| entry.settings.lesson(&lesson.id)?.weight).or(points).unwrap_or(1.0)
    };
    let weighted: Vec<Weighted> = lessons.iter().map(|&lesson| (lesson, weight(lesson))).collect();
    let python = ScriptOptions { is_sandboxed: true, ..arguments.python.options() };
    let runner = arguments.run.then(|| {
        crate::engine::require_sandbox()?;
        ScriptRunner::new(&syllabus, &lessons, python, Progress::on_stderr())
    });
    let jobs = arguments.jobs.or(std::thread::available_parallelism().ok()).map_or(1, usize::from);
    let book =
        grade::grade(&syllabus, &weighted, &arguments.folders, runner.transpose()?.as_ref(), jobs)?;
    if let Some(folder) = &arguments.feedback {
        book.write_feedback(folder)?;
    }
    if matches!(arguments.format, GradeFormat::Csv | GradeFormat::Junit | GradeFormat::Gradescope) {
        let say = |place| Progress::on_stderr().say(&format!("note: the page is false at {place}"));
        book.false_pages.iter().for_each(say);
    }
    print(&book.render(arguments.format)?)
}

fn syllabus(course: &Course, pages: &CourseFlag, python: &PythonFlags) -> Result<Syllabus> {
    let reading = python.reading();
    if let Some(folder) = pages.course.as_ref().filter(|folder| folder.exists())
        && reading.is_sandboxed
    {
        // Reading the plan refuses a symlink that leaves the course, before any message can quote its target.
        Plan::read(course, &[folder], &reading)?;
    }
    Syllabus::new(course, pages.course.as_deref())
}

fn note_limits_of_grading(syllabus: &Syllabus, graded: &[&Lesson], arguments: &GradeArguments) {
    let is_left_out = |lesson: &&Lesson| {
        arguments.lesson.is_empty() && graded.iter().all(|it| it.id != lesson.id)
    };
    let left_out = syllabus.lessons.iter().filter(is_left_out).collect();
    let loose = graded.iter().copied().filter(|it| it.is_companion && !arguments.run).collect();
    let is_of_a_handout =
        |it: &&Lesson| syllabus.entry(it).page.exercises.iter().any(Exercise::is_withheld);
    let why =
        if arguments.run { "they name no file to hand in" } else { "only --run can judge them" };
    let notes: [(Vec<&Lesson>, &str); 3] = [
        (left_out, &format!("not graded, since {why}")),
        (
            graded.iter().copied().filter(is_of_a_handout).collect(),
            "graded without any hidden test, since --course names a handout",
        ),
        (
            loose,
            "judged by only some of their values, where --run would compare all that they print",
        ),
    ];
    for (lessons, note) in notes.iter().filter(|(lessons, _)| !lessons.is_empty()) {
        let ids: Vec<&str> = lessons.iter().map(|it| it.id.as_str()).collect();
        Progress::on_stderr().say(&format!("note: {note}: {}", ids.join(", ")));
    }
}

/// The lessons that `--lesson` names, or else every lesson whose work can be judged from a hand-in.
fn chosen_lessons<'a>(
    syllabus: &'a Syllabus,
    arguments: &GradeArguments,
) -> Result<Vec<&'a Lesson>> {
    let named: Vec<&Lesson> =
        arguments.lesson.iter().map(|id| syllabus.find(id)).collect::<Result<_>>()?;
    let is_chosen = |lesson: &&Lesson| match named.as_slice() {
        [] => {
            let entry = syllabus.entry(lesson);
            let has_script =
                arguments.run
                    && entry.page.steps.iter().any(|step| {
                        (step.file.is_some() && !step.hidden) || step.exercise.is_some()
                    });
            entry.is_selected && (has_script || !lesson.changes.is_empty())
        }
        named => named.iter().any(|it| it.id == lesson.id),
    };
    let lessons: Vec<&Lesson> = syllabus.lessons.iter().filter(is_chosen).collect();
    ensure!(
        !lessons.is_empty(),
        "no lesson has facts that show its work in a folder; exercises and scripts need --run, and a page that names no file needs --lesson too"
    );
    Ok(lessons)
}
