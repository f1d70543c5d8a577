//! A local index of wheels, and a machine that has no other.

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;

use serde_json::{Value, json};

use crate::support::*;

pub struct Index {
    server: Child,
    port: String,
    folder: Site,
    releases: Vec<Value>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Installer {
    Uv,
    Pip,
}

pub const INSTALLERS: [Installer; 2] = [Installer::Uv, Installer::Pip];

/// The module of this release has `value`, which is a Python expression.
pub fn release(name: &str, version: &str, day: &str, value: &str) -> Value {
    let time = format!("{day}T12:00:00Z");
    json!({"name": name, "version": version, "time": time, "code": format!("value = {value}\n")})
}

pub fn with(mut release: Value, key: &str, value: Value) -> Value {
    release[key] = value;
    release
}

/// The real program behind `python3`, and the 11 of its 3.11.
pub fn base_python() -> &'static (PathBuf, u32) {
    static PYTHON: LazyLock<(PathBuf, u32)> = LazyLock::new(|| {
        let code = "import os, sys; print(os.path.realpath(sys.executable), sys.version_info[1])";
        let said = Run::of(Command::new("python3").args(["-c", code])).exits(0).stdout;
        let (path, minor) = said.trim().rsplit_once(' ').unwrap();
        (path.into(), minor.parse().unwrap())
    });
    &PYTHON
}

fn uv() -> &'static Path {
    static UV: LazyLock<PathBuf> = LazyLock::new(|| {
        which::which("uv").unwrap_or_else(|_| {
            let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("uv");
            let install = "test -x \"$0/bin/uv\" || { python3 -m venv \"$0\" && \"$0/bin/pip\" install -q uv; }";
            Run::of(Command::new("sh").args(["-c", install]).arg(&folder)).exits(0);
            folder.join("bin/uv")
        })
    });
    &UV
}

/// A command that has one Python, a cache of its own, and no settings for pip or uv.
pub fn on_a_bare_machine(site: &Site, installer: Installer, arguments: &str) -> Command {
    let programs = site.temp().with_file_name(format!("{installer:?}"));
    if std::fs::create_dir(&programs).is_ok() {
        let tools = ["bash", "bwrap", "git", "sh"].map(|name| which::which(name).ok());
        let uv = (installer == Installer::Uv).then(|| uv().to_path_buf());
        for tool in tools.into_iter().chain([uv]).flatten() {
            std::os::unix::fs::symlink(&tool, programs.join(tool.file_name().unwrap())).unwrap();
        }
        std::os::unix::fs::symlink(&base_python().0, programs.join("python3")).unwrap();
    }
    let mut command = site.command(arguments);
    for (name, _) in std::env::vars()
        .filter(|it| ["PIP_", "UV_", "XDG_"].iter().any(|start| it.0.starts_with(start)))
    {
        command.env_remove(name);
    }
    let home = programs.with_extension("home");
    command
        .env("PATH", programs)
        .env("HOME", &home)
        .env("LESSONCHECK_CACHE_DIR", home.join("cache"));
    command.envs([
        ("UV_PYTHON_DOWNLOADS", "never"),
        ("UV_HTTP_RETRIES", "0"),
        ("PIP_RETRIES", "0"),
    ]);
    command
}

impl Index {
    pub fn of(releases: impl IntoIterator<Item = Value>) -> Self {
        let folder = Site::with(&[("log", "")]);
        let mut server = Command::new(&base_python().0)
            .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/package_index.py"))
            .args([folder.path("releases.json"), folder.path("log")])
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let port = BufReader::new(server.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let mut index = Self { server, port, folder, releases: Vec::new() };
        index.publish(releases);
        index
    }

    pub fn publish(&mut self, releases: impl IntoIterator<Item = Value>) {
        self.releases.extend(releases);
        self.folder.write("releases.json", json!(self.releases).to_string());
    }

    pub fn stop(&mut self) {
        self.server.kill().unwrap();
        self.server.wait().unwrap();
    }

    /// `form` is `simple`, `html`, `undated` or `files`.
    pub fn url(&self, form: &str) -> String {
        format!("http://127.0.0.1:{}/{form}", self.port)
    }

    /// Saves the wheel of a release, such as `till-2`, in a folder of the site.
    pub fn download(&self, release: &str, site: &Site, folder: &str) {
        let name = format!("{release}-py3-none-any.whl");
        let bytes =
            reqwest::blocking::get(self.url(&format!("files/{name}"))).unwrap().bytes().unwrap();
        site.write(&format!("{folder}/{name}"), bytes);
    }

    pub fn requests(&self) -> String {
        self.folder.read("log")
    }

    /// A command for which this is pip's index.
    pub fn command(&self, site: &Site, installer: Installer, arguments: &str) -> Command {
        let mut command = on_a_bare_machine(site, installer, arguments);
        command.env("PIP_INDEX_URL", self.url("simple"));
        command
    }

    pub fn run(&self, site: &Site, installer: Installer, arguments: &str) -> Run {
        Run::of(&mut self.command(site, installer, arguments))
    }
}

impl Drop for Index {
    fn drop(&mut self) {
        self.stop();
    }
}

/// A course of one page, which says that `code` prints `output`.
pub fn course(python: &str, code: &str, output: &str) -> Site {
    Site::with(&[("course.toml", &format!("[python]\n{python}\n")), ("p.md", &py(code, output))])
}

/// Puts Python 3.10 on the command's PATH, before or after the usual one.
pub fn with_the_older_python(command: &mut Command, is_first: bool) -> &mut Command {
    let older = PathBuf::from(std::env::var("LESSONCHECK_OLDER_PYTHON").unwrap());
    let usual = command.get_envs().find(|it| it.0 == "PATH").unwrap().1.unwrap().to_owned();
    let mut folders = [usual, older.parent().unwrap().into()];
    folders.rotate_left(usize::from(is_first));
    command.env("PATH", std::env::join_paths(folders).unwrap())
}
