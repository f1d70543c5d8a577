//! The `lessoncheck` binary: the harness, with the Kiosko course compiled in.

#[path = "mod.rs"]
mod lessons;

fn main() -> std::process::ExitCode {
    lessoncheck::run(&lessons::course())
}
