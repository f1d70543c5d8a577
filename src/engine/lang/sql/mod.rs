//! SQL: `queries.py` runs it, on an engine of its own or on a connection that the page's Python made.

use anyhow::Result;
use serde_json::{Value, json};

use super::driver::{Driver, DriverRequest};
use super::python::PythonInterpreter;
use super::{Interpreter, PageRun, prelude};
use crate::course::Prelude;
use crate::engine::{Job, JobStep};
use crate::page::Language;
use crate::record::StepRun;
use crate::syntax::sql;

const CLIENT: &str = include_str!("queries.py");

pub enum SqlInterpreter {
    /// SQL has its own process, which holds the connection. `None` while that process is not running.
    OwnEngine(Option<Box<Driver>>),
    GuestOf(PythonInterpreter),
}

pub fn is_connected(job: &Job) -> bool {
    job.sql.as_ref().is_some_and(|sql| sql.connection.is_some())
}

/// The SQL preludes wrapped in Python code, if SQL runs on a connection that the page's Python makes.
pub fn preludes_for_python(job: &Job) -> Vec<Prelude> {
    if !is_connected(job) {
        return Vec::new();
    }
    let as_python = |prelude: &Prelude| {
        // A JSON string is a Python string too.
        let texts = [
            CLIENT,
            &json!(job.sql).to_string(),
            &script(&prelude.code).to_string(),
            &prelude.name,
        ];
        let [client, options, script, name] = texts.map(|text| json!(text));
        let call = format!("client['run_prelude'](globals(), {options}, {script}, {name})");
        let code = format!("(lambda client: exec({client}, client) or {call})({{}})");
        Prelude { language: Language::Python, code, ..prelude.clone() }
    };
    prelude::written_in(job, Language::Sql).map(as_python).collect()
}

impl SqlInterpreter {
    pub fn new(job: &Job, python: &PythonInterpreter) -> Self {
        if is_connected(job) { Self::GuestOf(python.clone()) } else { Self::OwnEngine(None) }
    }
}

impl Interpreter for SqlInterpreter {
    fn takes(&self, step: &JobStep) -> bool {
        step.language == Language::Sql
    }

    fn prepare(&mut self, _: usize, page: &mut PageRun) -> Result<()> {
        if let Self::OwnEngine(driver) = self
            && prelude::written_in(page.job, Language::Sql).next().is_some()
        {
            *driver = Some(start(page)?);
        }
        Ok(())
    }

    fn run(
        &mut self,
        index: usize,
        step: &JobStep,
        page: &mut PageRun,
        _: &mut [StepRun],
    ) -> Result<StepRun> {
        let mut later = page.job.steps[index + 1..].iter();
        let is_next_sql = later.clone().next().is_some_and(|next| self.takes(next));
        let is_last = !later.any(|step| self.takes(step) && step.skip.is_none());
        let request = request(step, is_next_sql, page.job);
        match self {
            Self::GuestOf(python) => python.serve(request, index, step, page),
            Self::OwnEngine(kept) => {
                let mut driver = kept.take().map_or_else(|| start(page), Ok)?;
                let request = DriverRequest { is_last, ..request };
                let (run, _) = driver.run(request, step, page.wording.step(index), page)?;
                *kept = Some(driver).filter(|driver| !driver.is_gone);
                Ok(run)
            }
        }
    }
}

fn start(page: &mut PageRun) -> Result<Box<Driver>> {
    let process = page.launcher.python("", &page.launcher.env.folder, page.bench)?;
    let (mut driver, job) = (Driver::for_a_helper(process, page), page.job);
    prelude::run_each(prelude::written_in(job, Language::Sql), |step, wording| {
        Ok(driver.run(request(step, false, job), step, wording, page)?.0)
    })?;
    Ok(driver.into())
}

/// With `keeps_database`, a database's file stays open after the step.
fn request(step: &JobStep, keeps_database: bool, job: &Job) -> DriverRequest<'static> {
    let shown = match (step.has_block, job.shows_every_query) {
        (true, _) => "whole",
        (false, true) => "short",
        (false, false) => "",
    };
    let source = json!({"script": script(&step.code), "shown": shown, "releases": !keeps_database});
    let options = json!(job.sql).to_string();
    DriverRequest {
        mode: "sql",
        helper: CLIENT,
        options,
        source: source.to_string(),
        ..DriverRequest::default()
    }
}

/// The JSON for `queries.py`: the code and, for an engine that cannot split code itself, each statement
/// with its row.
fn script(code: &str) -> Value {
    let code = sql::without_style_commands(code);
    let statements =
        Vec::from_iter(sql::statements(&code).iter().map(|it| json!([it.row, it.text])));
    json!({"code": code, "statements": statements})
}
