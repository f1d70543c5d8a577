//! Names the setting that would cure a crash.

use std::path::Path;

use crate::course::Entry;
use crate::expect::varying::{Shape, copyable};
use crate::page::{Copied, Step};
use crate::record::{Ending, LessonRecord, StepRun};
use crate::syntax::names::Names;
use crate::text::{first_group, has_word, regex};

/// A step that crashed, with what is needed to suggest a cure.
struct CrashedStep<'a> {
    entry: &'a Entry,
    place: usize,
    step: &'a Step,
    run: &'a StepRun,
    /// The cause of the crash, followed by the step's stderr.
    complaint: String,
    is_sandboxed: bool,
    /// The temp folder that holds the lesson's working folder.
    root: &'a Path,
}

/// Advice on the setting that would help the step at index `place`, which crashed with `cause`.
pub fn cure(entry: &Entry, record: &LessonRecord, place: usize, cause: &str) -> Option<String> {
    let (step, run) = (entry.page.steps.get(place)?, record.steps.get(place)?);
    let complaint = format!("{cause}\n{}", run.stderr);
    let crash = CrashedStep {
        entry,
        place,
        step,
        run,
        complaint,
        is_sandboxed: record.is_from_a_sandbox(),
        root: &record.root,
    };
    let cures = [
        limit, template, label, name, jar, variable, package, bucket, server, typed_id, tab, file,
        table,
    ];
    cures.iter().find_map(|cure| cure(&crash))
}

impl CrashedStep<'_> {
    /// The first group of `pattern` that has any text in the complaint.
    fn named(&self, pattern: &regex::Regex) -> Option<&str> {
        first_group(pattern.captures(&self.complaint)?)
    }
}

fn limit(crash: &CrashedStep) -> Option<String> {
    let Ending::Stopped(cause) = &crash.run.ending else { return None };
    let key = match cause {
        _ if cause.contains(crate::record::TIMED_OUT) => "`timeout`",
        _ if cause.contains("memory limit") => "`memory-mib` under [sandbox-allows]",
        _ => return None,
    };
    Some(format!("if it needs more, raise {key} in course.toml"))
}

fn template(crash: &CrashedStep) -> Option<String> {
    let variable = regex!(r"\{\{ +[\w.]+ +\}\}").find(&crash.step.code)?.as_str();
    Some(format!(
        "if the page's site fills in `{variable}`, give its value under [replace] in course.toml"
    ))
}

fn label(crash: &CrashedStep) -> Option<String> {
    let mut labelled =
        crash.entry.settings.compiled_placeholders.labelled(&crash.step.code).into_iter();
    let is_shown = |label: &String| {
        crash.step.copies.iter().any(|(_, it)| *it == Copied::Label(label.clone()))
    };
    let (_, label) = labelled.find(|(_, label)| !is_shown(label))?;
    Some(format!("no block above has a placeholder with the label `{label}`"))
}

fn name(crash: &CrashedStep) -> Option<String> {
    if let Some(magic) = crash.named(regex!(r"magic (?:function )?`(%+\w+)` not found")) {
        return Some(format!(
            "if readers have `{magic}` from the start, register it in a `prelude` in course.toml"
        ));
    }
    let name = crash.run.undefined_name()?;
    let binds = |step: &Step| Names::of(&step.code).bound.iter().any(|it| it.name == name);
    // If a step above mentions the name, a magic or an `exec` there may have been meant to set it.
    let is_named_above =
        crash.entry.page.steps[..crash.place].iter().any(|it| has_word(&it.code, name));
    (!is_named_above && !crash.entry.page.steps.iter().any(binds)).then(|| {
        format!("no step of the page sets `{name}`; if readers have it from the start, set it in a `prelude` in course.toml")
    })
}

fn jar(crash: &CrashedStep) -> Option<String> {
    if let Some(package) = crash.named(regex!(r"unresolved dependency: ([\w.-]+#[\w.-]+;[\w.-]+)"))
    {
        let package = package.replace(['#', ';'], ":");
        return Some(format!(
            "`packages = [\"{package}\"]` under [spark] in course.toml fetches that beforehand"
        ));
    }
    let class = crash.named(regex!(r"(?:ClassNotFoundException|NoClassDefFoundError|Cannot find catalog plugin class for catalog '\w+'): ([\w./]+)"))?;
    Some(format!(
        "Spark lacks `{class}`; name the jar that has it in `jars` under [spark] in course.toml"
    ))
}

fn variable(crash: &CrashedStep) -> Option<String> {
    let of_pyiceberg = crash.named(regex!(r"URI missing.*(PYICEBERG_CATALOG__\w+)"));
    let of_python = || {
        let key = crash.named(regex!(r"(?m)^KeyError: '(\w+)'"))?;
        crash.complaint.contains("environ").then_some(key)
    };
    let name = of_pyiceberg
        .or_else(of_python)
        .or_else(|| crash.named(regex!(r"(\w+): unbound variable")))?;
    Some(format!("set `{name}` under [env] in course.toml, or pass your own with `pass-env`"))
}

fn package(crash: &CrashedStep) -> Option<String> {
    let module = crash.named(regex!(r"No module named '(\w+)"))?;
    Some(format!(
        "add the package that has `{module}` to `requirements` under [python] in course.toml, or its file to `data`"
    ))
}

fn bucket(crash: &CrashedStep) -> Option<String> {
    regex!("NoSuchBucket|NO_SUCH_BUCKET|specified bucket does not exist")
        .is_match(&crash.complaint)
        .then(|| "if readers have the bucket from the start, name it in `buckets` under [services] in course.toml".into())
}

fn server(crash: &CrashedStep) -> Option<String> {
    let unresolved = regex!(
        r"name resolution|Name or service not known|UnknownHost|(?:resolve|translate) host|nodename nor"
    );
    let is_unresolved = unresolved.is_match(&crash.complaint);
    let mut own_names = crash.entry.settings.services().flat_map(|(name, it)| it.host_names(name));
    let is_named = |host: &String| has_word(&crash.complaint, host);
    if is_unresolved
        && !crash.is_sandboxed
        && let Some(host) = own_names.find(is_named)
    {
        return Some(format!(
            "`{host}` is a host name only in the sandbox; set `sandbox = true` in course.toml"
        ));
    }
    (is_unresolved || regex!(r"(?i)connection refused|unreachable|connect to (?:server|the endpoint)").is_match(&crash.complaint)).then(|| {
        let hidden = if crash.is_sandboxed { "; the sandbox hides your network, unless [sandbox-allows] opens it" } else { "" };
        format!("[services] in course.toml starts a server, and [replace] puts a file in place of a download{hidden}")
    })
}

fn typed_id(crash: &CrashedStep) -> Option<String> {
    let mut ids = copyable(&crash.step.code)
        .into_iter()
        .filter(|it| matches!(it.shape, Shape::Id | Shape::Uuid));
    let code = &crash.step.code;
    let id = &code[ids.find(|it| crash.complaint.contains(&code[it.range.clone()]))?.range];
    let mut blocks = crash.entry.page.steps[..crash.place].iter().filter_map(Step::written_block);
    Some(match blocks.any(|block| block.text.contains(id)) {
        true if crash.step.has_example_values => return None,
        true => format!(
            "with `example-values = true` in course.toml, `{id}` stands for the id that this run printed above"
        ),
        false => format!(
            "`{id}` is from the author's run, and no output above shows it; [replace] in course.toml can put code in its place"
        ),
    })
}

fn tab(crash: &CrashedStep) -> Option<String> {
    let adaptation = &crash.entry.settings.adaptation;
    let mut groups =
        crash.entry.page.tabs.iter().filter(|group| adaptation.chosen(group).is_none());
    let group =
        groups.find(|group| group[1..].iter().any(|tab| tab.lines.contains(&crash.step.line)))?;
    Some(format!(
        "every tab of this group ran; `tabs = [{:?}]` in course.toml runs only that one",
        group[0].label
    ))
}

fn file(crash: &CrashedStep) -> Option<String> {
    let path = crash.named(regex!(concat!(
        r#"(?m)(?:No such file or directory: |Failed to open local file |Read-only file system: |Permission denied: )'([^'\n]+)'"#,
        r"|^FileNotFoundError: ([^\s\[]\S*)$|^\w+: (?:cannot \w+ )?'?([^:'\n]+)'?: No such file|Path does not exist: (?:file:)?(\S*\w)",
        r"|(unable to open database file)|Mkdirs failed to create (?:file:)?(\S+)",
    )))?;
    let is_absolute = path.starts_with('/') && !Path::new(path).starts_with(crash.root);
    let is_temporary = ["/tmp/", "/var/folders/"].iter().any(|folder| path.starts_with(folder));
    let advice = if is_absolute && !is_temporary {
        format!(
            "`{path}` is outside the lesson's folder; move it there with [replace] and `data` in course.toml"
        )
    } else {
        "a lesson finds only what earlier ones left, and its data; see `order` and `data` in course.toml".into()
    };
    let hidden =
        "; this ran in the sandbox, which hides your own files unless [sandbox-allows] opens them";
    Some(advice + if is_absolute && crash.is_sandboxed { hidden } else { "" })
}

fn table(crash: &CrashedStep) -> Option<String> {
    regex!(r"NoSuch(?:Table|Namespace)(?:Error|Exception)|(?:TABLE_OR_VIEW|SCHEMA)_NOT_FOUND")
        .is_match(&crash.complaint)
        .then(|| "if another page makes it, put that page first with `order` in course.toml; if no page does, use a `prelude`".into())
}
