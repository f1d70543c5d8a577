//! A course of one lesson, in its own crate.

mod animals;

pub fn course() -> lessoncheck::Course {
    lessoncheck::Course::new(include_str!("course.toml")).lesson(animals::lesson())
}
