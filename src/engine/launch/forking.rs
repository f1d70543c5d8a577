//! Whether a script could tell that it was forked from a parent with packages loaded.

use std::collections::HashSet;
use std::path::PathBuf;

/// Code with one of these words may depend on what happens while packages load, or on what is loaded.
const WORDS_THAT_RULE_OUT_FORKING: [&str; 20] = [
    "%env",
    "%set_env",
    "%cd",
    "%pushd",
    "environ",
    "putenv",
    "dotenv",
    "chdir",
    "expanduser",
    ".home()",
    "sys.modules",
    "sys.path",
    "meta_path",
    "importlib",
    "multiprocessing",
    "ProcessPool",
    "os.fork",
    "warnings",
    "logging",
    "import gc",
];

/// Whether `code` might behave differently in a fork. `modules` are the modules that the parent has
/// loaded, and `folders` are the folders that the script reads from.
pub fn could_tell(code: &str, modules: &HashSet<String>, folders: &[PathBuf]) -> bool {
    let tells = |code: &str| WORDS_THAT_RULE_OUT_FORKING.iter().any(|word| code.contains(word));
    // Packages may read dotfiles while they load, and a local module may shadow a preloaded one.
    let interferes = |entry: walkdir::DirEntry| {
        let name = entry.file_name().to_string_lossy();
        let module = name.strip_suffix(".py");
        let is_imported = |module: &str| entry.depth() > 1 || code.contains(module);
        let helper_tells = || {
            !entry.file_type().is_file()
                || std::fs::read_to_string(entry.path()).is_ok_and(|helper| tells(&helper))
        };
        (entry.depth() == 1 && (name.starts_with('.') || modules.contains(module.unwrap_or(&name))))
            || (module.is_some_and(is_imported) && helper_tells())
    };
    let entries = |folder| walkdir::WalkDir::new(folder).min_depth(1).max_depth(3);
    tells(code) || folders.iter().flat_map(entries).flatten().any(interferes)
}

/// Whether `modules` has a package that looks for a Jupyter kernel while it loads, to choose how to
/// draw. In the fork server, it found none.
pub fn looks_for_a_kernel(modules: &HashSet<String>) -> bool {
    ["matplotlib", "tqdm"].iter().any(|name| modules.contains(*name))
}
