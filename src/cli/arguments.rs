//! The command line.

use std::path::PathBuf;
use std::time::Duration;

use chrono::NaiveDate;
use clap::{Args, Parser, Subcommand, ValueEnum, ValueHint};

use crate::course::{PlanOptions, parse_day};
use crate::engine::{AsOf, ScriptOptions};
use crate::report::ReportFormat;

const EXIT_CODES: &str = "Exit codes: 0 nothing is false; 1 a lesson or a student's work is wrong; 2 the check could not be made.";

/// Proves that a course's lessons are true.
#[derive(Parser)]
#[command(version, after_help = EXIT_CODES)]
pub struct CommandLine {
    #[command(subcommand)]
    pub command: CliCommand,
}

#[derive(Subcommand)]
pub enum CliCommand {
    /// Run lessons, and check what their pages promise
    Verify(VerifyArguments),
    /// Show the lessons in running order
    List {
        /// Lesson ids, pages or folders [default: the bundled course]
        #[arg(value_name = "LESSON|PATH")]
        targets: Vec<PathBuf>,
        /// Also show each step, its lines, and what is not run
        #[arg(long)]
        blocks: bool,
        #[command(flatten)]
        output: FormatFlag,
    },
    /// Rewrite false expected blocks from a run of the page's code
    Update {
        /// Pages or folders, then any lesson ids to choose among them
        #[arg(value_name = "PATH", required = true)]
        targets: Vec<PathBuf>,
        /// Print the diff, and write nothing
        #[arg(long)]
        dry_run: bool,
        #[command(flatten)]
        python: PythonFlags,
    },
    /// Write a first course.toml from what the pages show. Runs nothing
    Init {
        /// The folder of the pages
        #[arg(default_value = ".", value_hint = ValueHint::DirPath)]
        dir: PathBuf,
    },
    /// Record what the pages' code prints and the tables that it leaves, so that `verify` sees any change
    Snapshot {
        /// Pages or folders, then any lesson ids to choose among them
        #[arg(value_name = "PATH", required = true)]
        targets: Vec<PathBuf>,
        /// Print the diff, and write nothing
        #[arg(long)]
        dry_run: bool,
        #[command(flatten)]
        python: PythonFlags,
    },
    /// The same, and record what is false or crashes today too, so that only new faults fail
    Acknowledge {
        /// Pages or folders, then any lesson ids to choose among them
        #[arg(value_name = "PATH", required = true)]
        targets: Vec<PathBuf>,
        /// Why it is left as it is
        #[arg(long, value_name = "TEXT")]
        reason: String,
        /// Never run a step again that is stopped at a limit, such as a server. Other crashes are run each time
        #[arg(long)]
        skip_crashes: bool,
        #[command(flatten)]
        python: PythonFlags,
    },
    /// Find the release that made each false check false. Needs uv
    Why {
        /// Pages or folders, then any lesson ids to choose among them
        #[arg(value_name = "PATH", required = true)]
        targets: Vec<PathBuf>,
        /// Go back no further than this day, as in 2024-05-31 [default: the first release]
        #[arg(long, value_name = "DATE", value_parser = parse_day)]
        since: Option<NaiveDate>,
        #[command(flatten)]
        output: FormatFlag,
        #[command(flatten)]
        python: PythonFlags,
    },
    /// Turn plain-text pages into Markdown
    Import {
        /// Plain-text pages, or folders of them
        #[arg(value_name = "PAGE", required = true)]
        pages: Vec<PathBuf>,
        /// The folder for the new pages
        #[arg(long, value_name = "DIR", default_value = ".", value_hint = ValueHint::DirPath)]
        out: PathBuf,
    },
    /// For students: print a lesson's page
    Show {
        lesson: String,
        #[command(flatten)]
        pages: CourseFlag,
    },
    /// For students: check your own folder, without changing it
    Check(CheckArguments),
    /// For students: build the catalog and warehouse that a lesson starts from
    Setup(SetupArguments),
    /// For teachers: write the students' copy of a course, with no solution and no hidden test
    Handout {
        /// The course's folder
        #[arg(value_hint = ValueHint::DirPath)]
        path: PathBuf,
        /// A new folder for the copy
        #[arg(value_hint = ValueHint::DirPath)]
        dir: PathBuf,
    },
    /// For teachers: judge handed-in folders and archives, or a whole class's download
    Grade(GradeArguments),
    /// Draw tables, their snapshots and files as a tree
    Inspect {
        /// A folder with a catalog or with tables, a catalog file, a metadata file, a REST catalog's address, or a course whose [warehouse] has one
        #[arg(default_value = ".")]
        dir: PathBuf,
        #[command(flatten)]
        output: FormatFlag,
    },
    /// Print the completion script for a shell
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
pub struct VerifyArguments {
    /// Lesson ids, pages or folders. Beside a path, ids choose among its lessons [default: the bundled course]
    #[arg(value_name = "LESSON|PATH")]
    pub targets: Vec<PathBuf>,
    /// [default: script with a PATH or a Python option, else native]
    #[arg(long)]
    pub engine: Option<Engines>,
    /// Also fail on whatever was not judged
    #[arg(long)]
    pub strict: bool,
    /// The report on stdout
    #[arg(long, default_value = "text")]
    pub format: ReportFormat,
    /// Also write a report to a file, as in junit=report.xml; can be repeated
    #[arg(long, value_name = "FORMAT=FILE", value_parser = report_file)]
    pub report: Vec<(ReportFormat, PathBuf)>,
    /// Check again whenever a page or its data changes
    #[arg(long)]
    pub watch: bool,
    /// Check only part I of N, counted from 1
    #[arg(long, value_name = "I/N", value_parser = shard)]
    pub shard: Option<(usize, usize)>,
    /// How many independent chains of lessons run at once [default: the number of cores]
    #[arg(long, short, value_name = "N")]
    pub jobs: Option<std::num::NonZeroUsize>,
    /// Leave the working folders on disk, and say where
    #[arg(long)]
    pub keep: bool,
    /// Skip the statements of the prose
    #[arg(long)]
    pub no_claims: bool,
    #[command(flatten)]
    pub python: PythonFlags,
    /// For a pull request: take what course.toml opens and installs from this checkout of the main branch
    #[arg(long, value_name = "DIR", requires = "sandbox", value_hint = ValueHint::DirPath)]
    pub trust: Option<PathBuf>,
    /// Run every environment in course.toml, and show what differs
    #[arg(long)]
    pub matrix: bool,
    /// Run everything, even with --watch
    #[arg(long, overrides_with = "cache")]
    pub no_cache: bool,
    /// Reuse the runs of code that has not changed, as --watch does
    #[arg(long, overrides_with = "no_cache")]
    pub cache: bool,
}

#[derive(Args)]
pub struct CheckArguments {
    /// The lesson you just did [default: show how far you are]
    pub lesson: Option<String>,
    #[command(flatten)]
    pub folder: FolderFlag,
    /// Run your own scripts for the lesson, on a scratch copy of the tables that it starts from
    #[arg(long, requires = "lesson")]
    pub run: bool,
    /// Run these files as your work on the lesson, whatever their names
    #[arg(long, value_name = "FILE", num_args = 1.., requires = "run", value_hint = ValueHint::FilePath)]
    pub file: Vec<PathBuf>,
    /// Check again whenever the folder changes
    #[arg(long)]
    pub watch: bool,
    #[command(flatten)]
    pub pages: CourseFlag,
    #[command(flatten)]
    pub output: FormatFlag,
    #[command(flatten)]
    pub python: PythonFlags,
}

#[derive(Args)]
pub struct SetupArguments {
    /// The lesson you want to do next
    pub lesson: String,
    #[command(flatten)]
    pub folder: FolderFlag,
    /// Move an existing catalog and warehouse to a backup folder first
    #[arg(long)]
    pub force: bool,
    /// Rebuild only this table, and keep the others; can be repeated
    #[arg(long, value_name = "NAME", requires = "force")]
    pub table: Vec<String>,
    #[command(flatten)]
    pub pages: CourseFlag,
    #[command(flatten)]
    pub python: PythonFlags,
}

#[derive(Args)]
pub struct GradeArguments {
    /// A folder, a zip file or a .tar.gz for each student, or Moodle's or Canvas's download of a class
    #[arg(value_name = "DIR", required = true)]
    pub folders: Vec<PathBuf>,
    /// Grade this lesson; can be repeated [default: all whose work can be seen]
    #[arg(long, value_name = "ID")]
    pub lesson: Vec<String>,
    /// Run each student's scripts in the sandbox, and judge those in place of their tables
    #[arg(long)]
    pub run: bool,
    /// What a lesson scores, as in m1-l6=2; can be repeated [default: its weight in course.toml, or its tests' points, or 1]
    #[arg(long, value_name = "ID=POINTS", value_parser = weight)]
    pub weight: Vec<(String, f64)>,
    /// The report on stdout
    #[arg(long, default_value = "text")]
    pub format: crate::grade::GradeFormat,
    /// Also write a page for each student into this folder
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    pub feedback: Option<PathBuf>,
    /// How many folders are judged at once [default: the number of cores]
    #[arg(long, short, value_name = "N")]
    pub jobs: Option<std::num::NonZeroUsize>,
    #[command(flatten)]
    pub pages: CourseFlag,
    #[command(flatten)]
    pub python: PythonFlags,
}

#[derive(Args)]
pub struct CourseFlag {
    /// The folder of a course of pages [default: the bundled course]
    #[arg(long, value_name = "PATH", value_hint = ValueHint::DirPath)]
    pub course: Option<PathBuf>,
}

#[derive(Args)]
#[command(next_help_heading = "Script engine")]
pub struct PythonFlags {
    /// Use this interpreter as it is, and install nothing. With --with or --as-of, build on it instead
    #[arg(long, value_name = "PATH", value_hint = ValueHint::ExecutablePath)]
    python: Option<PathBuf>,
    /// Add a requirement or replace a pin, as in pyarrow==26.0.1; can be repeated
    #[arg(long, value_name = "REQUIREMENT")]
    with: Vec<String>,
    /// Resolve the requirements as they were on that day, as in 2024-05-31. Needs uv
    #[arg(long, value_name = "DATE", value_parser = parse_day)]
    as_of: Option<NaiveDate>,
    /// The time limit of each step [default: 120]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
    /// Start every script in a new interpreter, and never fork a warm one
    #[arg(long)]
    no_fork: bool,
    /// Keep the page's code away from your files and the network. Needs Linux and bubblewrap
    #[arg(long)]
    sandbox: bool,
}

#[derive(Args)]
pub struct FolderFlag {
    /// The folder where you do the lessons
    #[arg(long, default_value = ".", value_hint = ValueHint::DirPath)]
    pub dir: PathBuf,
}

#[derive(Args)]
pub struct FormatFlag {
    /// How to print the result
    #[arg(long, default_value = "text", value_parser = ["text", "json"])]
    format: String,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Engines {
    /// The lesson's Rust module does the worked example. Needs no Python
    Native,
    /// The page's own code runs, with your rights unless --sandbox is given
    Script,
    Both,
}

impl PythonFlags {
    pub fn reading(&self) -> PlanOptions {
        PlanOptions { is_sandboxed: self.sandbox, ..PlanOptions::default() }
    }

    pub fn options(&self) -> ScriptOptions {
        ScriptOptions {
            python: self.python.clone(),
            with: self.with.clone(),
            as_of: self.as_of.map_or(AsOf::OfTheCourse, AsOf::Day),
            timeout: self.timeout,
            never_forks: self.no_fork,
            is_sandboxed: self.sandbox,
            ..ScriptOptions::default()
        }
    }
}

impl FormatFlag {
    pub fn render<T: serde::Serialize>(
        &self,
        result: &T,
        text: impl Fn(&T) -> String,
    ) -> anyhow::Result<String> {
        if self.format == "json" { crate::report::json(result) } else { Ok(text(result)) }
    }
}

fn report_file(text: &str) -> Result<(ReportFormat, PathBuf), String> {
    let (format, file) = text
        .split_once('=')
        .filter(|(_, file)| !file.is_empty())
        .ok_or("write it as FORMAT=FILE, such as junit=report.xml")?;
    let names: Vec<_> =
        ReportFormat::value_variants().iter().filter_map(ReportFormat::to_possible_value).collect();
    let unknown = |_| {
        crate::text::unknown(
            "format",
            format,
            &names.iter().map(|name| name.get_name()).collect::<Vec<_>>(),
        )
    };
    Ok((ReportFormat::from_str(format, true).map_err(unknown)?, file.into()))
}

fn weight(text: &str) -> Result<(String, f64), &'static str> {
    let parts =
        text.rsplit_once('=').and_then(|(id, points)| Some((id.into(), points.parse().ok()?)));
    parts
        .filter(|(_, points)| (0.0..1e9).contains(points))
        .ok_or("write it as ID=POINTS, such as m1-l6=2")
}

fn shard(text: &str) -> Result<(usize, usize), &'static str> {
    let numbers = text
        .split_once('/')
        .and_then(|(index, count)| Some((index.parse().ok()?, count.parse().ok()?)));
    numbers
        .filter(|(index, count)| (1..=*count).contains(index))
        .ok_or("write it as I/N, with I from 1 to N")
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    text.parse()
        .ok()
        .filter(|&seconds: &f64| seconds > 0.0 && seconds < 1e9)
        .map(Duration::from_secs_f64)
        .ok_or("give a number of seconds above 0")
}
