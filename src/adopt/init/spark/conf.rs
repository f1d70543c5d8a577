//! The settings of the Spark session that a course's readers are given.

use super::super::compose::Compose;
use super::super::services::Servers;
use super::super::{CourseSurvey, InitDraft};
use crate::course::ServiceKind;
use crate::text::regex;

const CATALOG: &str = "spark.sql.catalog.";
const ICEBERG_CATALOG: &str = "org.apache.iceberg.spark.SparkCatalog";
const EXTENSIONS: &str = "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions";

/// Spark settings in the order that they were added. The first value given for a key wins.
#[derive(Default)]
pub struct Conf(Vec<(String, String)>);

impl Conf {
    /// The settings of the course's Spark image: from a `spark-defaults.conf`, or else the usual
    /// image's settings for a REST catalog.
    pub fn of_the_image(compose: &Compose, servers: &Servers) -> Self {
        let mut conf = Self::default();
        if let Some(text) = compose.text_of("spark-defaults.conf") {
            conf.add_matches(
                regex!(r"(?m)^(spark\.[-\w.]+)[ \t=]+(\S+)"),
                &servers.with_ports(&text),
            );
        } else if let Some(rest) = servers.first(ServiceKind::IcebergRest) {
            conf.add_catalog("demo", &[("type", "rest"), ("uri", &rest.endpoint())]);
            if let Some(store) = servers.first(ServiceKind::Minio) {
                let files = [
                    ("io-impl", "org.apache.iceberg.aws.s3.S3FileIO"),
                    ("s3.endpoint", &store.endpoint()),
                ];
                conf.add_catalog("demo", &files);
            }
            conf.add("spark.sql.defaultCatalog", "demo");
        }
        conf
    }

    /// Adds the settings that the pages pass with `--conf`, or set on their own sessions.
    pub fn with_the_pages(mut self, survey: &CourseSurvey, draft: &mut InitDraft) -> Self {
        for found in &survey.pages {
            let text = found.page.lines().join("\n");
            self.add_matches(regex!(r#"--conf +["']?(spark\.[-\w.]+)=([^\s"'\\]+)"#), &text);
            self.add_matches(
                regex!(r#"\.(?:config|set)\(\s*["'](spark\.[-\w.]+)["'],\s*["']([^"'\n]+)["']"#),
                &text,
            );
        }
        // A catalog with no `catalog-impl`, whose `type` is `hive` or unset, needs a Hive metastore.
        let is_usable = |name: &str| {
            let value = |key: &str| self.get(&format!("{CATALOG}{name}.{key}"));
            value("type").is_some_and(|kind| kind != "hive") || value("catalog-impl").is_some()
        };
        let of_iceberg =
            self.0.iter().filter(|(_, class)| class.starts_with("org.apache.iceberg.spark.Spark"));
        let names = of_iceberg.filter_map(|(key, _)| key.strip_prefix(CATALOG));
        let of_hive: Vec<String> = names.filter(|name| !is_usable(name)).map(Into::into).collect();
        self.0.retain(|(key, value)| {
            let catalog = key.strip_prefix(CATALOG).and_then(|rest| rest.split('.').next());
            let catalog = catalog.or((key == "spark.sql.defaultCatalog").then_some(value));
            catalog.is_none_or(|name| of_hive.iter().all(|other| other != name))
        });
        draft.doubt(of_hive, |names| {
            format!(
                "the Spark catalog {names} needs a Hive metastore, and the prelude leaves it out"
            )
        });
        let is_on_iceberg =
            survey.pages.iter().any(|it| it.page.source.to_lowercase().contains("iceberg"));
        if is_on_iceberg && !self.has(ICEBERG_CATALOG) {
            let named = survey.all(regex!(
                r#"(?i)\b(?:(?:TABLE|INTO|EXISTS)\s+|(?:writeTo|table)\(["'])(\w+)\.\w+\.\w+"#
            ));
            let name = named.first().map_or("local", String::as_str);
            self.add_catalog(name, &[("type", "hadoop"), ("warehouse", "$PWD/warehouse")]);
            self.add("spark.sql.defaultCatalog", name);
            draft.doubts.push(format!(
                "nothing shows what the Spark catalog `{name}` is, so the prelude makes it a folder"
            ));
        }
        if self.has("org.apache.iceberg") {
            self.add("spark.sql.extensions", EXTENSIONS);
        }
        self
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn has(&self, text: &str) -> bool {
        self.0.iter().any(|(_, value)| value.contains(text))
    }

    /// Python that makes the session.
    pub fn session(&self) -> String {
        let quoted = |text: &str| serde_json::Value::from(text).to_string();
        let line = |(key, value): &(String, String)| {
            // A folder of the reader's machine or container moves into the lesson's own.
            let is_folder = key.contains(".warehouse")
                && (!value.contains("://") || value.starts_with("file:"));
            let value = match value.trim_end_matches('/').rsplit('/').next() {
                Some(name) if is_folder => format!("os.path.abspath({})", quoted(name)),
                _ => quoted(value),
            };
            format!("    .config({}, {value})\n", quoted(key))
        };
        let settings: String = self.0.iter().map(line).collect();
        let import = if settings.contains("os.path") { "import os\n\n" } else { "" };
        format!(
            "\"\"\"What readers have before a page starts. `lessoncheck init` wrote this, for you to edit.\"\"\"\n\n\
            {import}from pyspark.sql import SparkSession\n\n\
            # With one core, a table gets the same files on every machine.\n\
            spark = (\n    SparkSession.builder.master(\"local[1]\")\n    .config(\"spark.ui.enabled\", \"false\")\n\
            {settings}    .getOrCreate()\n)\nsc = spark.sparkContext\n"
        )
    }

    fn get(&self, key: &str) -> Option<&str> {
        self.0.iter().find(|(own, _)| own == key).map(|(_, value)| value.as_str())
    }

    fn add(&mut self, key: &str, value: &str) {
        if self.get(key).is_none() {
            self.0.push((key.into(), value.into()));
        }
    }

    fn add_catalog(&mut self, name: &str, properties: &[(&str, &str)]) {
        self.add(&format!("{CATALOG}{name}"), ICEBERG_CATALOG);
        properties
            .iter()
            .for_each(|(key, value)| self.add(&format!("{CATALOG}{name}.{key}"), value));
    }

    /// Adds the key and value of each match, if the key affects tables. Other keys configure a cluster,
    /// its logs and its jars.
    fn add_matches(&mut self, pattern: &regex::Regex, text: &str) {
        let pairs = pattern.captures_iter(text).map(|found| found.extract::<2>().1);
        for [key, value] in pairs
            .filter(|[key, _]| key.starts_with("spark.sql.") || key.starts_with("spark.hadoop.fs."))
        {
            self.add(key, value);
        }
    }
}
