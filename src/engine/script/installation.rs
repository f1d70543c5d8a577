//! A Python interpreter, and what is installed in it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, anyhow, ensure};
use serde::{Deserialize, Serialize};

use crate::files::{stamp, stamp_tree};
use crate::platform;

const DESCRIBE: &str = "import site, sys
assert sys.version_info >= (3, 8), 'Python 3.8 or newer is needed'
is_used = site.ENABLE_USER_SITE and site.USER_SITE in sys.path
print(sys.executable, sys.version.split()[0], site.USER_BASE if is_used else '', *filter(None, sys.path), sep='\\n')";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Installation {
    pub executable: PathBuf,
    pub version: String,
    /// Where `pip install --user` puts packages, if that place is in use. Steps get another HOME.
    pub user_base: Option<PathBuf>,
    import_paths: Vec<PathBuf>,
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

    /// Asks the program itself, since it may be a version manager's stand-in.
    pub fn describe(program: &Path) -> Result<Self> {
        let advice = || {
            format!(
                "{} is not a working Python 3; name another with --python PATH",
                program.display()
            )
        };
        let done = Command::new(program)
            .args(["-E", "-X", "utf8", "-c", DESCRIBE])
            .stdin(Stdio::null())
            .output()
            .with_context(advice)?;
        let text = String::from_utf8_lossy(&done.stdout);
        let lines: Vec<&str> = text.lines().collect();
        let complaint = String::from_utf8_lossy(&done.stderr);
        ensure!(
            done.status.success() && lines.len() > 3,
            "{} {}",
            advice(),
            complaint.lines().last().map(|line| format!("({line})")).unwrap_or_default()
        );
        Ok(Self {
            executable: lines[0].into(),
            version: lines[1].into(),
            user_base: Some(lines[2]).filter(|base| !base.is_empty()).map(PathBuf::from),
            import_paths: lines[3..].iter().map(PathBuf::from).collect(),
        })
    }

    /// Each installed package's version, by its name as an index spells it.
    pub fn packages(&self) -> BTreeMap<String, String> {
        let entries = self
            .import_paths
            .iter()
            .rev()
            .filter_map(|folder| folder.read_dir().ok())
            .flatten()
            .flatten();
        let package = |entry: std::fs::DirEntry| {
            let folder = entry.file_name().into_string().ok()?;
            let (name, version) = folder.strip_suffix(".dist-info")?.split_once('-')?;
            Some((name.to_lowercase().replace('_', "-"), version.to_string()))
        };
        entries.filter_map(package).collect()
    }

    /// Changes whenever the interpreter does, or any file of a package, even one edited by hand.
    pub fn fingerprint(&self) -> blake3::Hash {
        let mut key = blake3::Hasher::new();
        key.update(self.version.as_bytes());
        stamp(&mut key, &self.executable);
        // The standard library changes with the executable.
        self.import_paths
            .iter()
            .filter(|folder| !folder.join("os.py").exists())
            .for_each(|folder| stamp_tree(&mut key, folder));
        key.finalize()
    }
}
