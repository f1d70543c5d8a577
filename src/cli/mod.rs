//! The commands, and their exit codes.

mod arguments;
mod inspect;
mod pages;
mod report_files;
mod students;
mod verify;
mod watch;

use std::io::Write;
use std::process::ExitCode;

use anyhow::{Context, Result, anyhow};
use clap::{CommandFactory, FromArgMatches};

use crate::adopt::{self, Recording};
use crate::course::{Course, Plan, PlanOptions};
use crate::handout::handout;
use crate::progress::Progress;
use crate::report::listing::Listing;
use crate::report::style::{RED, paint};
use crate::text::{inert, program_name};
use crate::why::{self, Findings};
use arguments::{CliCommand, CommandLine};

const SOMETHING_IS_FALSE: u8 = 1;
const COULD_NOT_CHECK: u8 = 2;

/// Runs the command line for `course`. This is the whole `main` of a course's binary.
pub fn run(course: &Course) -> ExitCode {
    // PowerShell and cmd leave patterns such as `class/*` for the program to expand.
    let matches = CommandLine::command().name(program_name()).get_matches_from(wild::args_os());
    let arguments = CommandLine::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    crate::cleanup::on_interrupt();
    match execute(course, arguments.command) {
        _ if crate::cleanup::is_interrupted() => crate::cleanup::INTERRUPTED.into(),
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => SOMETHING_IS_FALSE.into(),
        Err(error) => {
            complain(&error);
            COULD_NOT_CHECK.into()
        }
    }
}

/// Runs a command. `Ok(false)` means that it found something false, which is exit code 1.
fn execute(course: &Course, command: CliCommand) -> Result<bool> {
    match command {
        CliCommand::Verify(arguments) => verify::run(course, &arguments),
        CliCommand::Update { targets, dry_run, python } => {
            pages::update(&plan(course, &targets, &python.reading())?, python.options(), dry_run)
        }
        CliCommand::Init { dir } => print(&adopt::init(course, &dir)?).map(|()| true),
        CliCommand::Snapshot { targets, dry_run, python } => {
            let request =
                Recording { is_dry_run: dry_run, python: python.options(), ..Recording::default() };
            pages::record(course, &targets, &request)
        }
        CliCommand::Acknowledge { targets, reason, skip_crashes, python } => {
            let request = Recording {
                reason: Some(reason),
                skips_endless_steps: skip_crashes,
                is_dry_run: false,
                python: python.options(),
            };
            pages::record(course, &targets, &request)
        }
        CliCommand::Why { targets, since, output, python } => {
            let plan = plan(course, &targets, &python.reading())?;
            crate::cleanup::report_when_interrupted();
            let findings = why::explain(&plan, python.options(), since, &Progress::on_stderr())?;
            print(&output.render(&findings, Findings::text)?)?;
            findings.stopped.map_or(Ok(findings.causes.is_empty()), |cause| Err(anyhow!(cause)))
        }
        CliCommand::Import { pages, out } => pages::import(&pages, &out).map(|()| true),
        CliCommand::List { targets, blocks, output } => {
            let listing = Listing::new(&plan(course, &targets, &PlanOptions::default())?);
            print(&output.render(&listing, |listing| listing.text(blocks))?).map(|()| true)
        }
        CliCommand::Show { lesson, pages } => {
            students::show(course, &lesson, &pages).map(|()| true)
        }
        CliCommand::Handout { path, dir } => print(&handout(course, &path, &dir)?).map(|()| true),
        CliCommand::Check(arguments) => students::check(course, &arguments),
        CliCommand::Setup(arguments) => students::setup(course, arguments).map(|()| true),
        CliCommand::Grade(arguments) => students::grade(course, &arguments).map(|()| true),
        CliCommand::Inspect { dir, output } => {
            let survey = inspect::survey(&dir)?;
            print(&output.render(&survey, crate::report::inspect::text)?)?;
            survey.verdict()
        }
        CliCommand::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(
                shell,
                &mut CommandLine::command(),
                program_name(),
                &mut script,
            );
            print(&String::from_utf8_lossy(&script)).map(|()| true)
        }
    }
}

/// Reads the plan and prints its notes to stderr, for a command that has no report to put them in.
fn plan(course: &Course, targets: &[std::path::PathBuf], reading: &PlanOptions) -> Result<Plan> {
    let plan = Plan::read(course, targets, reading)?;
    for note in &plan.notes {
        Progress::on_stderr().say(&format!("note: {note}"));
    }
    Ok(plan)
}

/// Writes to stdout, and drops the colours where they are not wanted. A closed pipe is not an error.
fn print(text: &str) -> Result<()> {
    try_print(text).map(drop)
}

/// Like [`print()`], but returns `false` if the reader has closed the pipe.
fn try_print(text: &str) -> Result<bool> {
    let mut stdout = anstream::stdout().lock();
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == std::io::ErrorKind::BrokenPipe => Ok(false),
        written => written.map(|()| true).context("cannot write the report"),
    }
}

fn complain(error: &anyhow::Error) {
    let _ = writeln!(
        anstream::stderr(),
        "{}: {}",
        paint(RED.bold(), "error"),
        inert(&format!("{error:#}"))
    );
}
