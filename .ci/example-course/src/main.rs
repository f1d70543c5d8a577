//! A course of one lesson, in its own crate.

mod animals;

fn main() -> std::process::ExitCode {
    let course = lessoncheck::Course::new(include_str!("course.toml")).lesson(animals::lesson());
    lessoncheck::run(&course)
}
