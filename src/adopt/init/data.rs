//! The files in a course's folder that its code names.

use std::collections::BTreeSet;
use std::path::Path;

use super::requirements::modules_in;
use super::{Found, code_of};
use crate::files::stays_inside;
use crate::text::{regex, some_of};
use crate::warehouse::table_paths;

pub fn named_by(pages: &[Found], folder: &Path, doubts: &mut Vec<String>) -> Vec<String> {
    let saved: Vec<&str> = pages
        .iter()
        .flat_map(|(_, page)| &page.steps)
        .filter_map(|step| step.file.as_deref())
        .collect();
    let tables = table_paths(folder);
    let (mut data, mut leftovers, mut out_of_reach) =
        (BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
    for (path, page) in pages {
        for name in
            paths_in(&code_of(page)).into_iter().filter(|name| !saved.contains(&name.as_str()))
        {
            let holds_a_page =
                pages.iter().any(|(other, page)| page.is_lesson() && other.starts_with(&name));
            if !(stays_inside(&name) && folder.join(&name).exists()) {
                out_of_reach
                    .extend(folder.join(path).with_file_name(&name).is_file().then_some(name));
            } else if tables
                .iter()
                .any(|table| table.iter().next() == Path::new(&name).iter().next())
            {
                leftovers.insert(name);
            } else if !holds_a_page {
                data.insert(name);
            }
        }
    }
    let listed = |names: BTreeSet<String>| {
        Some(some_of(&Vec::from_iter(names), 6)).filter(|text| !text.is_empty())
    };
    doubts.extend(listed(leftovers).map(|names| {
        format!("{names} holds tables, perhaps from a run of yours, and is not under `data`")
    }));
    doubts.extend(listed(out_of_reach).map(|names| format!("code finds {names} from its page's own folder, and `data` starts at this one. Run `init` in that folder instead")));
    let is_inside_another = |name: &&String| {
        data.iter().any(|other| other != *name && Path::new(name).starts_with(other))
    };
    data.iter().filter(|name| !is_inside_another(name)).cloned().collect()
}

/// Whatever in `code` may be a relative path. A pattern gives its folder.
fn paths_in(code: &str) -> BTreeSet<String> {
    let code = regex!(r"(?m)^\s*#.*").replace_all(code, "");
    let quoted = regex!(r#""([^"\n]+)"|'([^'\n]+)'"#)
        .captures_iter(&code)
        .map(|found| found.extract::<1>().1[0]);
    let bare = regex!(r"[-\w.*/]*[./][-\w.*/]*").find_iter(&code).map(|word| word.as_str());
    let plain = |word: &str| {
        let parts =
            word.trim_start_matches("./").split('/').take_while(|part| !part.contains(['*', '{']));
        parts.collect::<Vec<_>>().join("/").trim_end_matches('/').to_string()
    };
    let modules = modules_in(&code).flat_map(|module| [format!("{module}.py"), module.into()]);
    let names = quoted.chain(bare).map(plain).chain(modules);
    names
        .filter(|name| {
            name.contains(char::is_alphanumeric)
                && !name.starts_with('/')
                && (!name.starts_with('.') || name.starts_with("../"))
        })
        .collect()
}
