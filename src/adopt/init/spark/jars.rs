//! `[spark]`, and the PySpark that goes with its jars.

use std::collections::BTreeSet;

use toml_edit::{Array, value};

use super::super::pages::{SurveyedPage, groups};
use super::super::services::Servers;
use super::super::{CourseSurvey, InitDraft};
use super::conf::Conf;
use crate::course::ServiceKind;
use crate::course::requirements::Requirements;
use crate::text::regex;

/// Versions of Spark, each with its Scala version and a release of Iceberg that supports it.
/// The first is the default.
const RUNTIMES: [&str; 5] =
    ["3.5_2.12:1.10.1", "3.3_2.12:1.8.1", "3.4_2.12:1.10.1", "4.0_2.13:1.10.1", "4.1_2.13:1.11.0"];
const USUAL_PYSPARK: &str = "pyspark==3.5.10";

/// Writes `[spark]` and requires a matching PySpark. `conf` holds the settings of the prelude's
/// session, if there is a prelude.
pub fn work_out(
    survey: &CourseSurvey,
    required: &Requirements,
    servers: &Servers,
    conf: Option<&Conf>,
    draft: &mut InitDraft,
) {
    let asks_for_packages = |found: &SurveyedPage| {
        found.code.contains("spark.jars") || found.code.contains("--packages")
    };
    let artifacts = regex!(r"\b((?:org|com|io|net|software)\.[-\w.]+:[-\w.]+:[0-9][-\w.]*)");
    let asking = survey.lessons().filter(|found| asks_for_packages(found));
    let packages: BTreeSet<String> =
        asking.flat_map(|found| groups(artifacts, &found.code)).collect();
    let assumes_jars = |found: &SurveyedPage| {
        found.code.contains("org.apache.iceberg.spark") && !asks_for_packages(found)
    };
    let needs_jars =
        survey.lessons().any(assumes_jars) || conf.is_some_and(|conf| conf.has("iceberg"));
    if conf.is_none() && packages.is_empty() && !needs_jars {
        return;
    }
    let of_the_pages = packages.iter().find(|it| it.contains(":iceberg-spark-runtime-")).cloned();
    let runtime = of_the_pages.unwrap_or_else(|| runtime_for_the_pin(survey, required));
    let version = groups(regex!(r"runtime-([0-9]+\.[0-9]+)_"), &runtime).concat();
    draft.requirements.push(if version == "3.5" {
        USUAL_PYSPARK.into()
    } else {
        format!("pyspark=={version}.*")
    });

    if needs_jars {
        let mut jars = vec![runtime.clone()];
        if let Some(store) = servers.first(ServiceKind::Minio) {
            let release = runtime.rsplit(':').next().unwrap_or_default();
            jars.push(format!("org.apache.iceberg:iceberg-aws-bundle:{release}"));
            let [user, password] = store.keys();
            for (name, text) in [
                ("AWS_ACCESS_KEY_ID", user),
                ("AWS_SECRET_ACCESS_KEY", password),
                ("AWS_REGION", "us-east-1"),
            ] {
                draft.env.entry(name.into()).or_insert(text.into());
            }
        }
        if survey.has("jdbc:postgresql") || conf.is_some_and(|conf| conf.has("jdbc:postgresql")) {
            jars.push("org.postgresql:postgresql:42.7.7".into());
        }
        draft.table("spark")["jars"] = value(Array::from_iter(jars));
    }
    if !packages.is_empty() {
        draft.table("spark")["packages"] = value(Array::from_iter(packages));
    }
}

/// Iceberg's runtime for the PySpark that readers are told to install.
fn runtime_for_the_pin(survey: &CourseSurvey, required: &Requirements) -> String {
    let listed =
        Vec::from_iter(required.list.iter().filter_map(|it| Some(it.named()?.to_string())));
    let mut texts = listed.iter().chain(survey.pages.iter().map(|found| &found.page.source));
    let pin =
        texts.find_map(|text| groups(regex!(r"pyspark[\w\[\],]*==([0-9]+\.[0-9]+)"), text).pop());
    let runtime = pin.and_then(|pin| RUNTIMES.iter().find(|runtime| runtime.starts_with(&pin)));
    format!("org.apache.iceberg:iceberg-spark-runtime-{}", runtime.unwrap_or(&RUNTIMES[0]))
}
