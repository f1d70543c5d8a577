//! The day that the author last ran or changed the pages, for `as-of`.

use std::process::Command;

use chrono::{DateTime, NaiveDate, Utc};

use crate::adopt::init::pages::{CourseSurvey, SurveyedPage};
use crate::text::regex;

/// Pages changed within this many days are assumed to match today's releases.
const FEWEST_DAYS: i64 = 30;

pub fn suggestion(survey: &CourseSurvey) -> Option<String> {
    let stored = survey.lessons().filter_map(|found| last_run(survey, found)).max();
    let (day, evidence) = match stored {
        Some(day) => (day, "the notebooks were last run"),
        None => (last_commit(survey)?, "the pages' last commit was"),
    };
    ((Utc::now().date_naive() - day).num_days() >= FEWEST_DAYS).then(|| {
        format!("{evidence} on {day}. To install the releases of that day, add `as-of = \"{day}\"` under [python], or try `--as-of {day}`")
    })
}

/// The last day on which a cell of this notebook ran. JupyterLab, nbclient, papermill, Colab and
/// Databricks each store that time under their own keys.
fn last_run(survey: &CourseSurvey, found: &SurveyedPage) -> Option<NaiveDate> {
    found.path.extension().filter(|it| *it == "ipynb")?;
    let notebook: serde_json::Value =
        serde_json::from_slice(&std::fs::read(survey.folder.join(&found.path)).ok()?).ok()?;
    let time = regex!(concat!(
        r#""(?:iopub\.[\w.]+|shell\.[\w.]+|end_time|start_time|timestamp|finishTime|lastExecutedAt|execution_start)""#,
        r#":(?:"([0-9]{4}-[0-9]{2}-[0-9]{2})|([0-9]{13})\b)"#,
    ));
    let day = |found: regex::Captures| match found.get(1) {
        Some(day) => day.as_str().parse().ok(),
        None => Some(DateTime::from_timestamp_millis(found[2].parse().ok()?)?.date_naive()),
    };
    let cells = notebook["cells"].as_array()?.iter().map(|cell| cell["metadata"].to_string());
    cells.filter_map(|metadata| time.captures_iter(&metadata).filter_map(day).max()).max()
}

fn last_commit(survey: &CourseSurvey) -> Option<NaiveDate> {
    let mut git = Command::new("git");
    // `--no-show-signature` keeps git from running a signature program that the repository's config names.
    git.args(["--literal-pathspecs", "log", "-1", "--no-show-signature", "--format=%at", "--"]);
    git.args(survey.lessons().take(200).map(|found| &found.path)).current_dir(survey.folder);
    let seconds = String::from_utf8(git.output().ok()?.stdout).ok()?.trim().parse().ok()?;
    Some(DateTime::from_timestamp(seconds, 0)?.date_naive())
}
