//! Finds the Jupyter kernels that are installed on this machine, where Jupyter itself would.

use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};
use std::path::{Path, PathBuf};

use etcetera::BaseStrategy;
use serde::{Deserialize, Serialize};

use super::tools::files_of;
use crate::engine::environment::Installation;
use crate::page::Kernel;
use crate::stamp;

/// A `kernel.json`, with the program in `argv` resolved to a full path.
#[derive(Clone, Serialize, Deserialize)]
pub struct KernelSpec {
    argv: Vec<String>,
    #[serde(default)]
    language: String,
    #[serde(default)]
    env: BTreeMap<String, String>,
    #[serde(default)]
    interrupt_mode: String,
    #[serde(skip_deserializing)]
    resource_dir: PathBuf,
}

impl KernelSpec {
    /// Finds the kernel by its name. If the page only prefers that name, any kernel for the language will do.
    pub fn find(kernel: &Kernel, python: &Installation) -> Option<Self> {
        let mut installed = Vec::new();
        for folder in data_folders(python) {
            let entries = folder.join("kernels").read_dir().into_iter().flatten().flatten();
            let mut folders = Vec::from_iter(entries.map(|entry| entry.path()));
            folders.sort();
            installed.extend(folders.iter().filter_map(|folder| Self::read(folder, python)));
        }
        let is_named = |spec: &&Self| {
            spec.resource_dir
                .file_name()
                .is_some_and(|name| name.eq_ignore_ascii_case(&kernel.name))
        };
        let speaks_it = |spec: &&Self| {
            kernel.is_only_preferred && spec.language.eq_ignore_ascii_case(&kernel.language)
        };
        installed.iter().find(is_named).or_else(|| installed.iter().find(speaks_it)).cloned()
    }

    /// Reads the `kernel.json` in `folder`. `None` if it is unreadable or its program is not installed.
    fn read(folder: &Path, python: &Installation) -> Option<Self> {
        let text = std::fs::read(folder.join("kernel.json")).ok()?;
        let mut spec: Self = serde_json::from_slice(&text).ok()?;
        spec.resource_dir = std::path::absolute(folder).ok()?;
        let program =
            spec.argv.first()?.replace("{resource_dir}", &spec.resource_dir.to_string_lossy());
        // For a kernel in `PREFIX/share/jupyter/kernels`, look for the program in `PREFIX/bin` first.
        let own = spec.resource_dir.ancestors().nth(4).map(|prefix| prefix.join("bin"));
        let path = match which::which_in(&program, own, folder) {
            Ok(path) => path,
            Err(_) if program.starts_with("python") => python.executable.clone(),
            Err(_) => which::which(&program).ok()?,
        };
        spec.argv[0] = path.to_string_lossy().into();
        Some(spec)
    }

    /// The paths that a sandbox must mount to run this kernel.
    pub fn files(&self) -> Vec<PathBuf> {
        let program = Path::new(&self.argv[0]);
        let real = dunce::canonicalize(program).unwrap_or(program.into());
        let mut files = [files_of(&real), self.named_files().collect()].concat();
        files.push(self.resource_dir.clone());
        // A virtual environment's Python is a symlink that leads out of the environment, so ask it for
        // its files.
        if program.file_name().is_some_and(|name| name.to_string_lossy().starts_with("python")) {
            files.extend(Installation::describe(program).iter().flat_map(Installation::files));
        }
        files
    }

    fn named_files(&self) -> impl Iterator<Item = PathBuf> {
        self.argv.iter().map(PathBuf::from).filter(|path| path.is_absolute() && path.is_file())
    }
}

impl Hash for KernelSpec {
    fn hash<H: Hasher>(&self, state: &mut H) {
        let mut files = blake3::Hasher::new();
        let history = self.resource_dir.ancestors().nth(4).map(|it| it.join("conda-meta/history"));
        self.named_files().chain(history).for_each(|file| stamp::file(&mut files, &file));
        (&self.argv, &self.env, files.finalize()).hash(state);
    }
}

/// Jupyter's data folders, in search order. Environments on PATH are included, since the reader's own
/// Jupyter may be in one.
fn data_folders(python: &Installation) -> Vec<PathBuf> {
    let listed = |name: &str| {
        let paths = std::env::var_os(name).unwrap_or_default();
        Vec::from_iter(std::env::split_paths(&paths).filter(|path| !path.as_os_str().is_empty()))
    };
    let shared = |prefix: &Path| prefix.join("share/jupyter");
    let mut folders = listed("JUPYTER_PATH");
    folders.extend(python.prefixes.iter().map(|prefix| shared(prefix)));
    folders.extend(listed("JUPYTER_DATA_DIR"));
    if let Ok(user) = etcetera::choose_base_strategy() {
        folders.extend([user.data_dir().join("jupyter"), user.home_dir().join("Library/Jupyter")]);
    }
    let programs = listed("PATH").into_iter().filter(|folder| folder.is_absolute());
    folders.extend(programs.filter_map(|folder| folder.parent().map(shared)));
    folders.extend(["/usr/local", "/usr"].map(|prefix| shared(Path::new(prefix))));
    folders
}
