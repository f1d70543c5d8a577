//! Drives the real binary. A test that needs Python has `python` in its path.

#[path = "../../lessons/mod.rs"]
mod lessons;
mod support;

mod broken_modules;
mod cache;
mod faults;
mod native;
mod order;
mod promises;
mod python_course;
mod python_forking;
mod python_inspect;
mod python_steps;
mod python_students;
mod reports;
mod shell_steps;
mod students;
mod update;
mod watch;
