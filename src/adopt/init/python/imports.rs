//! The packages that the pages' code shows it needs.

use std::collections::BTreeSet;
use std::path::Path;

use crate::adopt::init::InitDraft;
use crate::adopt::init::pages::{CourseSurvey, SurveyedPage};
use crate::course::requirements::{Requirement, Requirements};
use crate::text::{is_among, regex, some_of};

/// The modules of Python's standard library that lessons are likely to import, and IPython.
const STANDARD: &str = "__future__ abc argparse array ast asyncio atexit base64 binascii bisect builtins bz2 calendar \
    cmath codecs collections concurrent configparser contextlib contextvars copy csv ctypes dataclasses datetime decimal \
    difflib dis doctest email enum errno fnmatch fractions functools gc getpass glob graphlib gzip hashlib heapq hmac html \
    http importlib inspect io ipaddress itertools json keyword locale logging lzma math mimetypes multiprocessing numbers \
    operator os pathlib pdb pickle platform pprint queue random re secrets select shelve shlex shutil signal socket \
    sqlite3 ssl stat statistics string struct subprocess sys tarfile tempfile textwrap threading time timeit tomllib \
    traceback types typing unicodedata unittest urllib uuid warnings weakref xml zipfile zlib zoneinfo IPython";

/// Modules whose package is certain, as `module` or `module:package`. No other package is guessed from
/// an import, since that name on an index may belong to an unrelated project.
const WELL_KNOWN: &str = "altair avro boto3 datafusion deltalake duckdb faker fastavro matplotlib minio numpy \
    openpyxl pandas plotly polars pyarrow pydantic pyiceberg pyspark pytest pytz requests rich s3fs scipy \
    seaborn sqlalchemy statsmodels tabulate tqdm trino PIL:pillow bs4:beautifulsoup4 \
    dateutil:python-dateutil dotenv:python-dotenv psycopg2:psycopg2-binary sklearn:scikit-learn yaml:pyyaml";

/// PyIceberg's extras. Each row has the extra's name, a pattern for code that needs it, and the package
/// that it installs.
const EXTRAS: [(&str, &str, &str); 5] = [
    (
        "sql-sqlite",
        r#"sqlite:///|in-memory|InMemoryCatalog|SqlCatalog|type["']?\s*[=:]\s*["']sql["']"#,
        "sqlalchemy",
    ),
    ("sql-postgres", r"postgresql(?:\+psycopg2)?://", "psycopg2-binary"),
    ("pyarrow", r"\.(?:create_table|load_table|scan)\w*\(", "pyarrow"),
    ("pyiceberg-core", r"(?:Bucket|Truncate|Year|Month|Day|Hour)Transform\(", "pyiceberg-core"),
    ("hive", r"thrift://|HiveCatalog", "thrift"),
];

/// PyIceberg with its usual extras. Without them it can neither read rows nor open a SQLite catalog.
pub const USUAL_PYICEBERG: &str = "pyiceberg[sql-sqlite,pyarrow,pyiceberg-core]";

/// What the code needs and `known` does not supply.
pub fn lacking(
    survey: &CourseSurvey,
    code: &str,
    known: &Requirements,
    draft: &mut InitDraft,
) -> Vec<String> {
    let mut supplied = known.names();
    let extras = known.installed().filter_map(Requirement::named).flat_map(|it| it.extras);
    for extra in extras.map(|it| it.to_string()) {
        supplied.extend(EXTRAS.iter().filter(|it| it.0 == extra).map(|it| it.2.into()));
        supplied.push(extra);
    }
    let (mut found, mut unknown) = (Vec::new(), Vec::new());
    for module in imported(&survey.pages, survey.folder) {
        match package_of(&module) {
            _ if supplied.iter().any(|name| supplies(name, &module)) => {}
            Some(package) => found.push(package.to_string()),
            None => unknown.push(module),
        }
    }
    if !found.is_empty() {
        draft.doubts.push(format!(
            "no install line names {}, so they were taken from the imports, with no version",
            some_of(&found, 12)
        ));
    }
    if !unknown.is_empty() {
        draft.doubts.push(format!("the code imports {}, and no install line names that. Add the packages to `requirements` under [python]", some_of(&unknown, 12)));
    }
    if found.iter().chain(&supplied).any(|name| name == "pyiceberg") {
        let is_lacking = |package: &&str| !supplied.iter().chain(&found).any(|it| it == package);
        let extras = EXTRAS.iter().filter(|it| shows_extra(code, it.0) && is_lacking(&it.2));
        let extras = Vec::from_iter(extras.map(|it| it.0)).join(",");
        found
            .iter_mut()
            .filter(|it| *it == "pyiceberg")
            .for_each(|it| *it = USUAL_PYICEBERG.into());
        found.extend((!extras.is_empty()).then(|| format!("pyiceberg[{extras}]")));
    }
    found
}

/// Whether the code needs this extra of some package, or speaks of it.
pub fn shows_extra(code: &str, extra: &str) -> bool {
    let sign =
        EXTRAS.iter().find(|it| it.0 == extra).map_or(regex::escape(extra), |it| it.1.into());
    let sign = if sign == extra { format!(r"(?i)(?:\b|_){sign}(?:\b|_)") } else { sign };
    regex::Regex::new(&sign).is_ok_and(|sign| sign.is_match(code))
}

/// Whether the code imports this package, or runs a program of its name.
pub fn shows_package(code: &str, name: &str) -> bool {
    crate::text::has_word(code, name) || modules_in(code).any(|module| supplies(name, module))
}

/// Whether `package` seems to provide `module`, judging by the names: `python-dotenv` provides `dotenv`.
fn supplies(package: &str, module: &str) -> bool {
    let plain = module.to_lowercase().replace('_', "-");
    let core = package.strip_prefix("python-").or(package.strip_prefix("py"));
    package_of(module) == Some(package)
        || [Some(package), core].contains(&Some(&plain))
        || package.strip_suffix("-binary") == Some(&plain)
        || (package_of(module).is_none() && package.split('-').any(|part| part == plain))
}

fn package_of(module: &str) -> Option<&'static str> {
    let mut pairs = WELL_KNOWN.split_whitespace().map(|it| it.split_once(':').unwrap_or((it, it)));
    pairs.find(|(known, _)| *known == module).map(|(_, package)| package)
}

/// The modules that the pages import or convert data to, except Python's and the course's own.
fn imported(pages: &[SurveyedPage], folder: &Path) -> BTreeSet<String> {
    let is_own = |module: &str, page: &Path| {
        let mut saved = pages
            .iter()
            .flat_map(|found| &found.page.steps)
            .filter_map(|step| step.file.as_deref());
        let is_beside = |name: String| {
            folder.join(&name).exists() || folder.join(page).with_file_name(name).exists()
        };
        saved.any(|file| file.split(['/', '.']).next() == Some(module))
            || is_beside(format!("{module}.py"))
            || is_beside(format!("{module}/__init__.py"))
    };
    let mut all = BTreeSet::new();
    for SurveyedPage { path, code, .. } in pages {
        let conversions = regex!(r"\.to_?([Pp]andas|polars|duckdb)\(").captures_iter(code);
        all.extend(conversions.map(|found| found[1].to_lowercase()));
        all.extend(
            modules_in(code)
                .filter(|module| !is_among(module, STANDARD) && !is_own(module, path))
                .map(String::from),
        );
    }
    all
}

/// The top-level modules that `code` imports. A pattern is used instead of the Python parser, since
/// `code` mixes languages, and an import inside a string, as in `python -c "…"`, needs its package too.
pub fn modules_in(code: &str) -> impl Iterator<Item = &str> {
    let imports = regex!(r"(?m)(?:^|;)\s*(?:import +([\w., ]+)|from +(\w+)[\w.]* +import\b)");
    let lists = imports.captures_iter(code).map(|found| found.extract::<1>().1[0]);
    lists
        .flat_map(|list| list.split(','))
        .filter_map(|item| item.split([' ', '.']).find(|it| !it.is_empty()))
}
