//! `check --run` passes a lesson's right code, and fails it once it crashes or prints a wrong value.

use anyhow::{Context, Result, ensure};
use regex::Regex;
use serde_json::Value;

pub fn check(id: &str) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let run = |arguments: &[&str]| -> Result<Value> {
        let mut command = assert_cmd::cargo::cargo_bin_cmd!();
        let output =
            command.args(arguments).args(["--format", "json"]).current_dir(&folder).output()?;
        serde_json::from_slice(&output.stdout).with_context(|| format!("{output:?}"))
    };
    let listing = run(&["list", id])?;
    let mut lessons = listing["lessons"].as_array().into_iter().flatten();
    let page = lessons
        .find(|lesson| lesson["id"] == id)
        .and_then(|it| it["page"].as_str())
        .context("no page")?;
    let files = typed_files(
        id,
        &std::fs::read_to_string(format!("{}/{page}", env!("CARGO_MANIFEST_DIR")))?,
    );
    for (name, code) in &files {
        std::fs::write(folder.path().join(name), code)?;
    }
    // An exercise prints nothing, so the script to spoil is the last one that does.
    let is_example =
        |(name, code): &&(String, String)| !name.ends_with(".py") || code.contains("print(");
    let (name, right) = files.iter().rfind(is_example).context("no code")?;
    let (crashing, wrong) = match name.rsplit('.').next() {
        Some("sh") => (format!("nonsense\n{right}"), right.replace("head -c", "tail -c")),
        Some("sql") => (format!("nonsense;\n{right}"), right.replace("sum(", "max(")),
        Some("ipynb") => {
            (right.replace("Path.cwd", "nonsense"), right.replace("count(store)", "index(store)"))
        }
        _ => (format!("nonsense\n{right}"), right.replacen("print(", "print('wrong', ", 1)),
    };
    for (code, status, diagnosis) in [
        (right, "pass", None),
        (&crashing, "fail", Some("script-crashed")),
        (&wrong, "fail", Some("output-differs")),
    ] {
        std::fs::write(folder.path().join(name), code)?;
        let report = run(&["check", id, "--run"])?;
        ensure!(
            report["status"] == status && report["diagnoses"][0]["code"].as_str() == diagnosis,
            "{report:#}"
        );
    }
    Ok(())
}

/// The files of a student who types in all of a page's code.
fn typed_files(id: &str, page: &str) -> Vec<(String, String)> {
    if page.starts_with('{') {
        return vec![(format!("{id}.ipynb"), page.into())];
    }
    let mut files: Vec<(String, String)> = Vec::new();
    for fence in Regex::new(r"(?s)```(python|sh|bash|sql)\n((?:# (\w+\.py)\n)?.*?)```")
        .unwrap()
        .captures_iter(page)
    {
        match (fence.get(3), files.last_mut()) {
            (Some(name), _) => files.push((name.as_str().into(), fence[2].into())),
            (None, Some((_, code))) => *code += &fence[2],
            (None, None) => {
                files.push((format!("{id}.{}", fence[1].replace("bash", "sh")), fence[2].into()))
            }
        }
    }
    files
}
