//! A Python interpreter, and what is installed in it.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, anyhow, ensure};
use pep508_rs::pep440_rs::VersionSpecifiers;
use serde::{Deserialize, Serialize};

use crate::text::regex;
use crate::{platform, stamp};

const DESCRIBE: &str = "import site, sys
assert sys.version_info >= (3, 8), 'Python 3.8 or newer is needed'
is_used = site.ENABLE_USER_SITE and site.USER_SITE in sys.path
print(sys.executable, sys.version.split()[0], site.USER_BASE if is_used else '', sys.prefix, sys.base_prefix, *filter(None, sys.path), sep='\\n')";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Installation {
    pub executable: PathBuf,
    pub version: String,
    /// Where `pip install --user` puts packages, if that place is in use. Steps get another HOME.
    pub user_base: Option<PathBuf>,
    /// `sys.prefix` and `sys.base_prefix`, then those of the environment that this one is layered on, if any.
    pub prefixes: Vec<PathBuf>,
    import_paths: Vec<PathBuf>,
    /// The local projects that were built and installed into this environment.
    pub sources: Vec<PathBuf>,
    /// The `bin` folder of the environment that this one is layered on. See [`Self::put_on`].
    pub more_programs: Option<PathBuf>,
}

impl Installation {
    /// The program that `--python` names, or else the Python on PATH.
    pub fn find(chosen: Option<&Path>) -> Result<PathBuf> {
        match chosen {
            Some(folder) if folder.join(platform::VENV_PYTHON).is_file() => Ok(std::path::absolute(folder.join(platform::VENV_PYTHON))?),
            Some(path) => which::which(path).map_err(|_| anyhow!("--python {}: no such program; give the path of a Python 3", path.display())),
            None => platform::PYTHON_NAMES.iter().find_map(|name| which::which(name).ok()).context(
                "no Python: python3 is not on PATH. Install Python 3, name one with --python PATH, or use --engine native",
            ),
        }
    }

    /// Runs `program` to learn its real path, version and import paths, since it may be a version
    /// manager's shim.
    pub fn describe(program: &Path) -> Result<Self> {
        let advice = || {
            format!(
                "{} is not a working Python 3; name another with --python PATH",
                program.display()
            )
        };
        let done = Command::new(program)
            .args(["-E", "-B", "-X", "utf8", "-c", DESCRIBE])
            .stdin(Stdio::null())
            .output()
            .with_context(advice)?;
        let text = String::from_utf8_lossy(&done.stdout);
        let lines: Vec<&str> = text.lines().collect();
        let complaint = String::from_utf8_lossy(&done.stderr);
        ensure!(
            done.status.success() && lines.len() > 5,
            "{} {}",
            advice(),
            complaint.lines().last().map(|line| format!("({line})")).unwrap_or_default()
        );
        Ok(Self {
            executable: lines[0].into(),
            version: lines[1].into(),
            sources: Vec::new(),
            more_programs: None,
            user_base: Some(lines[2]).filter(|base| !base.is_empty()).map(PathBuf::from),
            prefixes: lines[3..5].iter().map(PathBuf::from).collect(),
            import_paths: lines[5..].iter().map(PathBuf::from).collect(),
        })
    }

    /// Makes this environment find the packages and the programs of `other` after its own.
    pub fn put_on(self, other: &Self) -> Result<Self> {
        let own = self
            .import_paths
            .iter()
            .find(|folder| is_for_packages(folder))
            .context("the environment has no folder for packages")?;
        let theirs: Vec<_> =
            other.import_paths.iter().filter(|folder| is_for_packages(folder)).collect();
        let lines = format!(
            "import site; list(map(site.addsitedir, {}))\n",
            serde_json::to_string(&theirs)?
        );
        std::fs::write(own.join("lessoncheck.pth"), lines)?;
        let mut both = Self::describe(&self.executable)?;
        both.prefixes.extend(other.prefixes.iter().cloned());
        both.more_programs = other.executable.parent().map(Into::into);
        Ok(both)
    }

    /// The version of each installed package, by the package's normalised name.
    pub fn packages(&self) -> BTreeMap<String, String> {
        self.distributions().map(|(name, version, _)| (name, version)).collect()
    }

    /// The text of an installed package's `METADATA` file, which lists what its extras require.
    pub fn metadata_of(&self, package: &str) -> Option<String> {
        let (.., folder) = self.distributions().filter(|(name, ..)| name == package).last()?;
        std::fs::read_to_string(folder.join("METADATA")).ok()
    }

    /// The `Requires-Python` range of each installed package that has one.
    pub fn supported_pythons(&self) -> Vec<VersionSpecifiers> {
        let of_package = |(.., folder): (String, String, PathBuf)| {
            let metadata = std::fs::read_to_string(folder.join("METADATA")).ok()?;
            regex!(r"(?m)^Requires-Python:(.*)").captures(&metadata)?[1].parse().ok()
        };
        self.distributions().filter_map(of_package).collect()
    }

    /// The name, version and `.dist-info` folder of each installed package. If a name occurs twice, the
    /// later entry is the one that Python imports.
    fn distributions(&self) -> impl Iterator<Item = (String, String, PathBuf)> {
        let folders = self.import_paths.iter().rev().filter_map(|folder| folder.read_dir().ok());
        folders.flatten().flatten().filter_map(|entry| {
            let folder = entry.file_name().into_string().ok()?;
            let (name, version) = folder.strip_suffix(".dist-info")?.split_once('-')?;
            Some((super::plain_name(name), version.to_string(), entry.path()))
        })
    }

    /// A hash that changes whenever the interpreter or any file of a package does, even by a manual edit.
    pub fn fingerprint(&self) -> blake3::Hash {
        let mut key = blake3::Hasher::new();
        key.update(self.version.as_bytes());
        stamp::file(&mut key, &self.executable);
        // The standard library is skipped, since it changes only together with the executable.
        for folder in self.import_paths.iter().filter(|folder| !folder.join("os.py").exists()) {
            if is_for_packages(folder) {
                stamp::packages(&mut key, folder);
            } else {
                stamp::source(&mut key, folder);
            }
        }
        for project in self.editable_projects().iter().chain(&self.sources) {
            stamp::source(&mut key, project);
        }
        key.finalize()
    }

    /// The projects that were installed with `pip install -e`, and so are read where they are.
    fn editable_projects(&self) -> Vec<PathBuf> {
        let project = |entry: std::fs::DirEntry| {
            entry.path().extension().filter(|extension| *extension == "dist-info")?;
            let origin = std::fs::read(entry.path().join("direct_url.json")).ok()?;
            let origin: serde_json::Value = serde_json::from_slice(&origin).ok()?;
            if origin["dir_info"]["editable"] != true {
                return None;
            }
            url::Url::parse(origin["url"].as_str()?).ok()?.to_file_path().ok()
        };
        let folders = self.import_paths.iter().filter_map(|folder| folder.read_dir().ok());
        let mut projects: Vec<PathBuf> = folders.flatten().flatten().filter_map(project).collect();
        projects.sort();
        projects
    }

    /// The paths that this Python reads to start and to import, which a sandbox has to mount. Of a
    /// user's project, only the importable packages and modules are listed.
    pub fn files(&self) -> Vec<PathBuf> {
        let follow = |link: &PathBuf| Some(link.parent()?.join(link.read_link().ok()?));
        let is_plain = |path: &PathBuf| path.components().all(|part| part != Component::ParentDir);
        let links = std::iter::successors(Some(self.executable.clone()), follow).take(16);
        let mut files: Vec<PathBuf> = links.filter(is_plain).collect();
        for prefix in &self.prefixes {
            let real = dunce::canonicalize(prefix).unwrap_or(prefix.clone());
            let parts = ["bin", "lib", "lib64", "pyvenv.cfg", "ssl/cacert.pem", "ssl/cert.pem"];
            files.extend(parts.iter().flat_map(|part| [prefix.join(part), real.join(part)]));
        }
        let projects = self.editable_projects().into_iter().flat_map(|it| [it.join("src"), it]);
        for folder in self.import_paths.iter().cloned().chain(projects) {
            if is_for_packages(&folder) || folder.is_file() {
                files.push(folder);
            } else if !files.iter().any(|known| folder.starts_with(known)) {
                let entries = folder.read_dir().into_iter().flatten().flatten();
                // A link in a project may come from a pull request, and lead anywhere.
                let paths = entries.map(|entry| entry.path()).filter(|path| !path.is_symlink());
                files.extend(paths.filter(|path| is_importable(path)));
            }
        }
        files.sort();
        files
    }
}

fn is_for_packages(folder: &Path) -> bool {
    folder.ends_with("site-packages") || folder.ends_with("dist-packages")
}

fn is_importable(path: &Path) -> bool {
    path.join("__init__.py").is_file()
        || path.extension().is_some_and(|extension| extension == "py" || extension == "so")
}
