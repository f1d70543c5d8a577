//! Reads the `.env` files beside a compose file.

use std::path::Path;

use super::compose::ComposeVariables;
use super::pages::text_of;
use crate::course::secrets_in;
use crate::text::regex;

/// Reads the variables of the file `name`, or of its example file, such as `.env.example`, if there is
/// one. A real file that git ignores is not read, since it may hold keys that must not get into
/// `course.toml`. If the real file is read, its secrets are added to `private`.
pub fn dotenv(folder: &Path, name: &str, private: &mut Vec<String>) -> ComposeVariables {
    let real = dunce::canonicalize(folder).unwrap_or(folder.into());
    let ignores = |above: &Path| {
        let (rules, _) = ignore::gitignore::Gitignore::new(above.join(".gitignore"));
        rules.matched_path_or_any_parents(real.join(name), false).is_ignore()
    };
    if !crate::files::stays_inside(name) {
        return ComposeVariables::new();
    }
    let is_shared = !real.ancestors().any(ignores);
    let names = [".example", ".sample", ".template"].map(|end| format!("{name}{end}"));
    let example = names.iter().find_map(|name| text_of(&folder.join(name)));
    let is_example = example.is_some();
    let text = match example {
        Some(text) => text,
        None if is_shared => text_of(&folder.join(name)).unwrap_or_default(),
        None => String::new(),
    };
    let lines = regex!(r#"(?m)^(?:export +)?(\w+) *= *(?:"([^"\n]*)"|'([^'\n]*)'|([^\s#]*))"#);
    let all: ComposeVariables =
        lines.captures_iter(&text).map(|it| it.extract::<2>().1.map(String::from).into()).collect();
    if !is_example {
        private.extend(all.iter().flat_map(|(name, value)| secrets_in(name, value)));
    }
    all
}
