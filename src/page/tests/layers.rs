//! The files of `page/` import each other in one direction.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use crate::text::regex;

/// A module's path below `page`, as in `format/markdown`, with the paths of those that it names.
type ModuleImports = BTreeMap<String, BTreeSet<String>>;

fn imports() -> ModuleImports {
    let top = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/page");
    let mut sources = BTreeMap::new();
    for entry in walkdir::WalkDir::new(&top).into_iter().map(Result::unwrap) {
        let path = entry.path().strip_prefix(&top).unwrap().to_string_lossy().replace('\\', "/");
        if !path.starts_with("tests")
            && let Some(module) = path.strip_suffix(".rs")
        {
            let module = module.trim_end_matches("mod").trim_end_matches('/').to_string();
            sources.insert(module, std::fs::read_to_string(entry.path()).unwrap());
        }
    }
    let named_by = |module: &str, source: &str| {
        let mut named = BTreeSet::new();
        let paths = regex!(r"\b(crate::page|super|self|mod)(?:::| )((?:\w+::)*)(\w+|\{[^}]*\})");
        for found in paths.captures_iter(source.split("#[cfg(test)]").next().unwrap()) {
            let start = match &found[1] {
                "crate::page" => "",
                "super" => module.rsplit_once('/').map_or("", |(parent, _)| parent),
                _ => module,
            };
            for name in found[3].trim_matches(['{', '}']).split_terminator(',').map(str::trim) {
                let path = format!("{start}/{}{name}", &found[2]).replace("::", "/");
                let above = Path::new(path.trim_start_matches('/')).ancestors();
                let mut above = above.map(|path| path.to_str().unwrap().to_string());
                named.extend(above.find(|path| sources.contains_key(path) && !name.is_empty()));
            }
        }
        named.remove(module);
        named
    };
    sources.iter().map(|(module, source)| (module.clone(), named_by(module, source))).collect()
}

/// The modules that are in a circle, or that import one.
fn in_a_circle(mut left: ModuleImports) -> Vec<String> {
    let is_leaf = |left: &ModuleImports, named: &BTreeSet<String>| {
        named.iter().all(|it| !left.contains_key(it))
    };
    while let Some((leaf, _)) = left.iter().find(|(_, named)| is_leaf(&left, named)) {
        left.remove(&leaf.clone());
    }
    left.into_keys().collect()
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    let mut imports = imports();
    assert_eq!(in_a_circle(imports.clone()), [""; 0]);
    imports.get_mut("promise/step").unwrap().insert("document".into());
    assert!(in_a_circle(imports).contains(&"document".into()));
}

#[test]
fn only_the_page_itself_imports_the_reading() {
    for (module, named) in imports() {
        let may = ["", "document", "import", "student_copy"].contains(&&*module)
            || module.starts_with("reading");
        assert!(may || named.iter().all(|it| !it.starts_with("reading")), "{module}");
    }
}
