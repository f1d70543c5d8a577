//! Drives the real binary. A test that needs Python has `python` in its path.

mod cells;
#[path = "../../lessons/mod.rs"]
mod lessons;
mod support;

mod adopting;
mod broken_modules;
mod cache;
mod environments;
mod faults;
mod init;
mod init_python;
mod input;
mod long_runs;
mod native;
mod order;
mod package_index;
mod promises;
mod python_advice;
mod python_causes;
mod python_copies;
mod python_course;
mod python_examples;
mod python_exercises;
mod python_forking;
mod python_grades;
mod python_inspect;
mod python_interpreters;
mod python_kernels;
mod python_kinds;
mod python_notebooks;
mod python_reading;
mod python_release;
mod python_remote;
mod python_services;
mod python_snapshots;
mod python_sql;
mod python_steps;
mod python_students;
mod python_tables;
mod python_typing;
mod python_world;
mod reports;
mod runs;
#[cfg(target_os = "linux")]
mod sandbox;
mod setup_safety;
mod shell_steps;
mod snapshots;
mod stored_states;
mod students;
mod terminal;
mod update;
mod watch;
mod why;
