//! `verify`.

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};

use super::arguments::{Engines, VerifyArguments};
use super::{print, report_files, watch};
use crate::course::{Course, Entry, Plan};
use crate::engine::ScriptOptions;
use crate::engine::{AsOf, Halted};
use crate::judge;
use crate::progress::Progress;
use crate::record::EngineKind::{Native, Script};
use crate::report::{CheckKind, Report};
use crate::run::{Claims, Environments, Folders, Options, Results, Runner, Tables};

pub fn run(course: &Course, arguments: &VerifyArguments) -> Result<bool> {
    let mut reading = arguments.python.reading();
    if let Some(checkout) = &arguments.trust {
        ensure!(checkout.is_dir(), "--trust: {}: no such folder", checkout.display());
        reading.trusted = Some(dunce::canonicalize(checkout)?);
    }
    let read_plan = || -> Result<Plan> {
        let plan = Plan::read(course, &arguments.targets, &reading)?;
        report_files::check(&arguments.report, &plan, &arguments.python.options().with)?;
        Ok(plan)
    };
    let plan = read_plan()?;
    let mut runner = Runner::new(options(arguments, &plan)?, Progress::on_stderr());
    if arguments.watch {
        ensure!(
            !plan.paths.is_empty(),
            "--watch needs a PATH: the bundled pages are compiled in, and do not change"
        );
        runner.preview = Some(Box::new(|entry, record| {
            Progress::on_stderr().say(&judge::preview(entry, record))
        }));
        let with_settings = plan.entries.iter().filter(|entry| !entry.settings.name.is_empty());
        let roots = with_settings.map(|entry| entry.settings.root.join("."));
        let watched: std::collections::BTreeSet<PathBuf> =
            plan.paths.iter().cloned().chain(roots).collect();
        let written: Vec<PathBuf> = arguments.report.iter().map(|(_, file)| file.clone()).collect();
        return watch::forever(&Vec::from_iter(watched), &written, watch::AFTER_A_SAVE, || {
            let (report, halted) = verify(&mut runner, read_plan()?, arguments)?;
            halted.map_or(Ok(()), Err)?;
            report_files::write(&arguments.report, &report)?;
            Ok((
                report.render(arguments.format)?,
                report.lessons.iter().any(|lesson| !lesson.cached),
            ))
        });
    }

    let is_native = runner.options.engines == [Native];
    let can_be_compared =
        |entry: &Entry| entry.has_something_to_compare() && (!is_native || entry.module.is_some());
    let is_another_shards_turn = arguments.shard.is_some() && plan.selected().any(can_be_compared);
    crate::cleanup::report_when_interrupted();
    let (report, halted) = verify(&mut runner, plan, arguments)?;
    print(&report.render(arguments.format)?)?;
    report_files::write(&arguments.report, &report)?;
    halted.map_or(Ok(()), Err)?;
    if let Some(cause) = report.unanswered() {
        bail!("the tables could not be read: {cause}");
    }
    if !report.fails() && !report.compared_anything() {
        let hint = if is_native {
            "the native engine needs a lesson's Rust module; try --engine script"
        } else if report.checks().any(|check| check.kind == CheckKind::Block) {
            "each block was skipped or blocked, for the cause that is given above"
        } else if report.lessons.iter().all(|lesson| crate::page::is_recorded(&lesson.page)) {
            "no cell crashed, and none has a stored output; run the notebook in Jupyter and save it, or have `snapshot` record what it does"
        } else {
            "`list --blocks` shows how the pages were read, and `snapshot` records what their code does"
        };
        ensure!(is_another_shards_turn, "no expected block, fact or claim was compared: {hint}");
        Progress::on_stderr().say("warning: this shard has nothing to compare");
    }
    Ok(!report.fails())
}

fn verify(
    runner: &mut Runner,
    mut plan: Plan,
    arguments: &VerifyArguments,
) -> Result<(Report, Option<Halted>)> {
    if let Some((index, count)) = arguments.shard {
        plan.shard(index, count);
    }
    let (run, halted) = runner.run_until_halted(&plan)?;
    let mut report = judge::report(&plan, &run, arguments.strict, &runner.options);
    crate::update::advise(&mut report, &plan, &run);
    report.stopped = halted.as_ref().map(|halted| halted.cause.clone());
    Ok((report, halted))
}

fn options(arguments: &VerifyArguments, plan: &Plan) -> Result<Options> {
    let mut script = arguments.python.options();
    script.never_forks |= arguments.strict;
    let asks_for_python = arguments.matrix
        || script.is_sandboxed
        || script.python.is_some()
        || !script.with.is_empty()
        || script.as_of != AsOf::OfTheCourse;
    ensure!(
        !(arguments.matrix && arguments.engine == Some(Engines::Native)),
        "--matrix compares Python environments, so it needs the script engine"
    );
    let mut options = Options::new(match arguments.engine {
        Some(Engines::Both) => &[Native, Script],
        Some(Engines::Script) => &[Script],
        None if asks_for_python || !plan.paths.is_empty() => &[Script],
        Some(Engines::Native) | None => &[Native],
    });
    if options.engines.contains(&Script) {
        options.tables = Tables::Read;
    }
    if !arguments.no_cache && (arguments.cache || arguments.watch) {
        options.results = Results::Cached;
    }
    if arguments.matrix {
        options.environments = Environments::Matrix;
    }
    if arguments.no_claims {
        options.claims = Claims::Skipped;
    }
    if arguments.keep {
        options.folders = Folders::LeftOnDisk;
    } else if arguments.watch {
        options.folders = Folders::Reused;
    }
    let is_cached = options.results == Results::Cached;
    let script = ScriptOptions { may_lack_bash: true, is_cached, ..script };
    Ok(Options { script, jobs: arguments.jobs.map_or(options.jobs, usize::from), ..options })
}
