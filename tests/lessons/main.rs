//! Kiosko's test suite, with two more tests for each lesson: its wrong pages, and a student's scripts.

#[path = "../../lessons/mod.rs"]
mod lessons;
mod mutants;
mod own_scripts;

fn main() -> std::process::ExitCode {
    lessoncheck::suite!(lessons::course())
        .for_each_lesson("python_wrong_pages", mutants::check)
        .for_each_lesson("python_own_scripts", own_scripts::check)
        .run()
}
