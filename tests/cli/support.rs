use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;

/// A folder to run the binary in, with a temp folder of its own.
pub struct Site(tempfile::TempDir);

pub struct Run {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Site {
    pub fn new() -> Self {
        let site = Self(tempfile::tempdir().unwrap());
        std::fs::create_dir(site.path("")).unwrap();
        std::fs::create_dir(site.temp()).unwrap();
        site
    }

    pub fn with(files: &[(&str, &str)]) -> Self {
        let site = Self::new();
        files.iter().for_each(|(name, text)| site.write(name, text));
        site
    }

    pub fn path(&self, name: &str) -> PathBuf {
        dunce::canonicalize(self.0.path()).unwrap().join("site").join(name)
    }

    pub fn temp(&self) -> PathBuf {
        self.0.path().join("temp")
    }

    pub fn is_temp_empty(&self) -> bool {
        self.temp().read_dir().unwrap().next().is_none()
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), bytes).unwrap();
    }

    /// A Python project whose package `shop`, and whose command `shop`, give `number`.
    pub fn write_project(&self, folder: &str, number: &str) {
        let project = "[project]\nname = 'shop'\nversion = '1'\nscripts.shop = 'shop:main'\n\
            [tool.setuptools]\npackages = ['shop']";
        self.write(&format!("{folder}/pyproject.toml"), project);
        self.write(
            &format!("{folder}/shop/__init__.py"),
            format!("def main():\n    print({number})\n"),
        );
    }

    /// Saves the scripts of a bundled lesson, each `(right, typed)` of `slips` mistyped. Returns their names.
    pub fn type_scripts(&self, id: &str, slips: &[(&str, &str)]) -> Vec<String> {
        let typed = slips.iter().fold(page(id), |page, (right, typed)| {
            assert!(page.contains(right), "{id} has no {right}");
            page.replacen(right, typed, 1)
        });
        let mut names: Vec<String> = Vec::new();
        for fence in regex::Regex::new(r"(?s)```python\n((?:# (\w+\.py)\n)?.*?)```")
            .unwrap()
            .captures_iter(&typed)
        {
            names.extend(fence.get(2).map(|name| name.as_str().into()));
            let name = names.last().unwrap();
            self.write(
                name,
                if fence.get(2).is_some() { String::new() } else { self.read(name) } + &fence[1],
            );
        }
        names
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// `arguments` are split at spaces. `CI` is set, so nothing is cached or forked.
    pub fn command(&self, arguments: &str) -> Command {
        let copy = std::env::var_os("LESSONCHECK_TESTED_BINARY");
        let mut command = Command::new(copy.unwrap_or(assert_cmd::cargo::cargo_bin!().into()));
        command.args(arguments.split(' ')).current_dir(self.path("")).stdin(Stdio::null());
        command
            .env("TMPDIR", self.temp())
            .env("CI", "1")
            .env_remove("GITHUB_WORKSPACE")
            .env_remove("CLICOLOR_FORCE");
        command
    }

    /// `verify` as an author runs it, where scripts may be forked, but with no cache.
    pub fn at_a_desk(&self, arguments: &str) -> Run {
        Run::of(
            self.command(&format!("verify {arguments} --no-cache --format json")).env_remove("CI"),
        )
    }

    pub fn run(&self, arguments: &str) -> Run {
        Run::of(&mut self.command(arguments))
    }

    pub fn json(&self, arguments: &str) -> Run {
        self.run(&format!("{arguments} --format json"))
    }
}

impl Run {
    pub fn of(command: &mut Command) -> Self {
        let Output { status, stdout, stderr } = command.output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { code: status.code().unwrap_or(-1), stdout: text(stdout), stderr: text(stderr) }
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "\n{}\n{}", self.essentials(), self.stderr);
        self
    }

    /// A JSON report without the checks that pass, which would bury the cause in a CI log.
    fn essentials(&self) -> String {
        let Ok(report) = serde_json::from_str::<Value>(&self.stdout) else {
            return self.stdout.clone();
        };
        let mut lessons = items(&report["lessons"]);
        for checks in lessons.iter_mut().filter_map(|lesson| lesson["checks"].as_array_mut()) {
            checks.retain(|check| check["status"] != "pass");
        }
        lessons.retain(|lesson| lesson["status"] != "pass" || !items(&lesson["checks"]).is_empty());
        if lessons.is_empty() { self.stdout.clone() } else { format!("{:#}", Value::from(lessons)) }
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(
            self.stdout.contains(text) || self.stderr.contains(text),
            "no {text:?} in\n{}\n{}",
            self.stdout,
            self.stderr
        );
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|_| panic!("{}\n{}", self.stdout, self.stderr))
    }

    pub fn checks(&self) -> Vec<Value> {
        items(&self.json()["lessons"]).iter().flat_map(|lesson| items(&lesson["checks"])).collect()
    }

    /// Each check's status, one space apart.
    pub fn statuses(&self) -> String {
        column(&self.checks(), "status")
    }

    pub fn verdicts(&self) -> [String; 3] {
        ["kind", "line", "status"].map(|field| column(&self.checks(), field))
    }

    /// One field of each lesson, one space apart.
    pub fn lessons(&self, field: &str) -> String {
        column(&items(&self.json()["lessons"]), field)
    }

    pub fn with_status(&self, status: &str) -> Vec<Value> {
        self.checks().into_iter().filter(|check| check["status"] == status).collect()
    }
}

pub fn items(array: &Value) -> Vec<Value> {
    array.as_array().cloned().unwrap_or_default()
}

pub fn column(rows: &[Value], field: &str) -> String {
    rows.iter()
        .map(|row| row[field].as_str().map_or(row[field].to_string(), String::from))
        .collect::<Vec<_>>()
        .join(" ")
}

/// A step of a page, with a block unless `output` is empty.
pub fn step(language: &str, code: &str, output: &str) -> String {
    let block = if output.is_empty() { String::new() } else { format!("```text\n{output}\n```\n") };
    format!("```{language}\n{code}\n```\n{block}")
}

pub fn sh(code: &str, output: &str) -> String {
    step("sh", code, output)
}

pub fn py(code: &str, output: &str) -> String {
    step("python", code, output)
}

pub fn mark(directive: &str) -> String {
    format!("<!-- lessoncheck: {directive} -->\n")
}

pub fn verify_page(parts: &[String], options: &str) -> Run {
    Site::with(&[("p.md", &parts.concat())]).json(format!("verify p.md {options}").trim())
}

/// The bundled page of a lesson.
pub fn page(id: &str) -> String {
    let declaration = format!("Lesson::new(\"{id}\",");
    let files = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("lessons")
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let is_module = |path: &PathBuf| {
        std::fs::read_to_string(path).is_ok_and(|code| code.contains(&declaration))
    };
    let module = files.into_iter().find(is_module).unwrap();
    let read = |extension| std::fs::read_to_string(module.with_extension(extension)).ok();
    read("md").or_else(|| read("ipynb")).unwrap()
}

#[track_caller]
pub fn edited(id: &str, from: &str, to: &str) -> String {
    assert!(page(id).contains(from), "{id} has no {from:?}");
    page(id).replacen(from, to, 1)
}

pub fn line_of(text: &str, needle: &str) -> usize {
    text.lines().position(|line| line.contains(needle)).unwrap() + 1
}

/// Every file's bytes and every folder, by path.
pub fn contents(folder: &Path) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
    let paths = walkdir::WalkDir::new(folder).into_iter().map(|entry| entry.unwrap().into_path());
    paths
        .map(|path| (path.strip_prefix(folder).unwrap().into(), std::fs::read(&path).ok()))
        .collect()
}

/// The first file under `folder` whose path has `part`.
pub fn find(folder: &Path, part: &str) -> PathBuf {
    let is_it = |(path, bytes): &(PathBuf, Option<Vec<u8>>)| {
        bytes.is_some() && path.to_string_lossy().contains(part)
    };
    folder.join(contents(folder).into_iter().find(is_it).unwrap().0)
}

/// Waits for something that another process does. The limit only keeps a failure from hanging.
#[track_caller]
pub fn eventually(mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < Duration::from_secs(90), "it never happened");
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// A shell command that leaves a child running, and writes its id to `file`.
pub fn lingering_child(file: &Path) -> String {
    let file = file.display();
    format!("sleep 600 & echo $! > {file}.new; mv {file}.new {file}")
}

/// Whether the process whose id is in `file` has ended. One that nobody has reaped counts as ended.
pub fn has_ended(file: &Path) -> bool {
    let id = std::fs::read_to_string(file).unwrap();
    match std::fs::read_to_string(format!("/proc/{}/stat", id.trim())) {
        Ok(status) => status.contains(") Z "),
        Err(_) => !Command::new("sh")
            .args(["-c", &format!("kill -0 {id}")])
            .output()
            .unwrap()
            .status
            .success(),
    }
}

pub fn signal(name: &str, process: u32) {
    assert!(
        Command::new("sh")
            .args(["-c", &format!("kill -s {name} {process}")])
            .status()
            .unwrap()
            .success()
    );
}

/// Runs Python with the course's packages, and returns what it printed.
#[track_caller]
pub fn pyiceberg(folder: &Path, with: &[&str], code: &str) -> String {
    let python = lessoncheck::testing::python(&crate::lessons::course(), with).unwrap();
    let start = "import os, pyarrow as pa\nfrom pyiceberg.catalog import load_catalog\n\
        def connect(name='kiosko', file='kiosko_catalog.db', folder='kiosko_warehouse'):\n    \
        return load_catalog(name, type='sql', uri=f'sqlite:///{file}', warehouse=f'file://{os.getcwd()}/{folder}')\n";
    Run::of(
        Command::new(python)
            .args(["-c", &format!("{start}{code}")])
            .current_dir(folder)
            .env("HOME", folder),
    )
    .exits(0)
    .stdout
}

/// A port on loopback that nothing listened on a moment ago.
pub fn free_port() -> u16 {
    std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

/// A notebook that has been run. Each cell is its code and its stdout.
pub fn notebook(cells: &[(&str, &str)]) -> String {
    let cell = |(code, stdout): &(&str, &str)| {
        let stream = serde_json::json!({"output_type": "stream", "name": "stdout", "text": stdout});
        let outputs = Vec::from_iter((!stdout.is_empty()).then_some(stream));
        serde_json::json!({"cell_type": "code", "execution_count": 1, "metadata": {}, "source": code, "outputs": outputs})
    };
    let cells = Vec::from_iter(cells.iter().map(cell));
    format!(
        "{:#}",
        serde_json::json!({"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4})
    )
}

/// Each file's path and bytes.
pub type Members = Vec<(String, Vec<u8>)>;

pub fn zipped(members: impl IntoIterator<Item = (String, Vec<u8>)>) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (name, bytes) in members {
        archive.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        std::io::Write::write_all(&mut archive, &bytes).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

pub fn zip(site: &Site, name: &str, members: impl IntoIterator<Item = (String, Vec<u8>)>) {
    site.write(name, zipped(members));
}
