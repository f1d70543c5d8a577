//! What runs the pages' SQL.

use super::pages::{SurveyedPage, groups};
use super::{CourseSurvey, InitDraft};
use crate::page::Language;
use crate::text::regex;

/// Each SQL engine, with a pattern for syntax that is typical of its dialect.
const ENGINES: [(&str, &str); 8] = [
    ("spark", r"\bUSING (?:iceberg|parquet|delta)\b|\bTBLPROPERTIES\b|\bCALL \S*system\."),
    (
        "duckdb",
        r"\b(?:read_(?:csv|parquet|json)\w*|iceberg_scan)\(|^(?:INSTALL|LOAD) \w+;|\bFROM '",
    ),
    ("sqlite", r"\bAUTOINCREMENT\b|\bsqlite_\w+"),
    ("trino", r"\bWITH \(\s*(?:format|partitioning) ="),
    ("postgres", r"\bSERIAL\b|\bpg_\w+"),
    ("mysql", r"\bAUTO_INCREMENT\b"),
    ("flink", r"'connector' *="),
    ("snowflake", r"\bEXTERNAL_VOLUME\b"),
];

pub fn has_sql(found: &SurveyedPage) -> bool {
    found.page.steps.iter().any(|step| step.language == Language::Sql)
}

/// Writes `[sql]` if the pages show what runs their SQL. Returns whether that is Spark.
pub fn work_out(survey: &CourseSurvey, draft: &mut InitDraft) -> bool {
    let with_sql: Vec<&SurveyedPage> = survey.lessons().filter(|found| has_sql(found)).collect();
    let Some(first) = with_sql.first() else { return false };
    let connection = |found: &SurveyedPage| {
        let made = regex!(r"(?m)^(\w+) *= *[(\s]*(?:SparkSession\b|(?:duckdb|sqlite3)\.connect\()");
        groups(made, &found.code).into_iter().next()
    };
    let is_shared = |name: &String| with_sql.iter().all(|it| connection(it).as_ref() == Some(name));
    let (key, name) = match (connection(first), likeliest_engine(survey, &with_sql)) {
        (Some(name), _) if is_shared(&name) => ("connection", name),
        (_, Some("spark")) => ("connection", "spark".into()),
        (_, Some(engine @ ("duckdb" | "sqlite"))) => ("engine", engine.into()),
        (_, engine) => {
            let cause = engine.map_or("the pages do not show what runs it".into(), |it| {
                format!("it seems to be for {it}")
            });
            draft.doubts.push(format!(
                "{} has SQL, and {cause}. It is skipped until [sql] says what runs it",
                first.page.name
            ));
            return false;
        }
    };
    draft.table("sql")[key] = toml_edit::value(&name);
    name == "spark"
}

/// The engine that scores at least twice as high as any other, by its dialect in the code and by
/// mentions of its name.
fn likeliest_engine(survey: &CourseSurvey, with_sql: &[&SurveyedPage]) -> Option<&'static str> {
    let score = |(engine, dialect): (&'static str, &str)| {
        let dialect = regex::Regex::new(&format!("(?im){dialect}")).ok()?;
        let in_code: usize =
            with_sql.iter().map(|found| dialect.find_iter(&found.code).count()).sum();
        let mentions =
            |found: &SurveyedPage| found.page.source.to_lowercase().matches(engine).count();
        let nearby: usize = with_sql.iter().map(|found| mentions(found)).sum();
        let elsewhere = usize::from(survey.pages.iter().any(|found| mentions(found) > 0));
        Some((5 * in_code + nearby + elsewhere, engine))
    };
    let mut scores: Vec<_> = ENGINES.into_iter().filter_map(score).collect();
    scores.sort();
    let ((best, engine), (next, _)) = (scores.pop()?, scores.pop()?);
    (best > 0 && best >= 2 * next).then_some(engine)
}
