//! What a notebook may store in place of one of the run's folders.

use crate::text::regex;

/// The length of the random part of a temp name: 10 characters for `mktemp`, and 8 for Python's `tempfile`.
const MADE_UP_CHARACTERS: usize = 10;

/// The paths in `text` that a printer has cut short with dots, as pandas and polars do.
pub fn cut_paths(text: &str) -> impl Iterator<Item = &str> {
    regex!(r#"/[^/\s'"|│┆,][^\s'"|│┆,…]*?(?:\.\.\.|…)"#).find_iter(text).map(|path| path.as_str())
}

/// The path without its trailing dots. `None` if it is not cut short.
pub fn before_cut(path: &str) -> Option<&str> {
    path.strip_suffix("...").or(path.strip_suffix('…'))
}

/// Whether a printer has cut this path short, inside the name of `root` or below it.
pub fn is_cut_path_of(root: &str, path: &str) -> bool {
    before_cut(path).is_some_and(|start| {
        start.starts_with(root) || (start.len() > "/tmp/".len() && root.starts_with(start))
    })
}

/// The possible lengths of the folder that `stored` starts with in place of the run's folder `own`,
/// shortest first.
///
/// `words` is the text that follows `own` in the output.
pub fn lengths(own: &str, stored: &str, words: &str) -> Vec<usize> {
    // A folder's name may contain single spaces, but no punctuation that would end a path in a sentence.
    let path = regex!(
        r#"^(?:[A-Za-z]:)?(?:[/\\]+[^\s/\\'"(),;:<>|\[\]{}]+(?: [^\s/\\'"(),;:<>|\[\]{}]+){0,3})+"#
    );
    let path = path.find(&stored[..stored.floor_char_boundary(1000)]).map_or("", |it| it.as_str());
    let fits = |&end: &usize| {
        let folder = &path[..end];
        let is_whole =
            end > 1 && !path[end..].starts_with(char::is_alphanumeric) && !folder.ends_with(' ');
        is_whole
            && match (before_cut(own), own.rsplit_once('/')) {
                (Some(_), _) => before_cut(folder).is_some(),
                (_, Some((parent, name))) if parent.ends_with("tmp") => {
                    is_made_up_like(name, last_name(folder))
                }
                _ => words.starts_with('/') || !is_file(last_name(folder)),
            }
    };
    path.char_indices().map(|(end, _)| end).chain([path.len()]).filter(fits).collect()
}

/// The reason to doubt that the folder `stored` corresponds to `own`, although it fits. `rest` is
/// the output after `own`.
pub fn doubt(own: &str, stored: &str, rest: &str) -> Option<String> {
    if let Some((own, start)) = before_cut(own).zip(before_cut(stored)) {
        // The two working folders differ in length, so the path below them is cut at different places.
        let below = own.split_once("/work/").map_or("", |(_, below)| below);
        let agrees = |(slash, _): (usize, _)| {
            let theirs = &start[slash + 1..];
            theirs.len().min(below.len()) > 1
                && (below.starts_with(theirs) || theirs.starts_with(below))
        };
        return (!start.match_indices('/').any(agrees))
            .then(|| format!("`{stored}` is cut short, and too little of it is left to compare"));
    }
    (!rest.starts_with(['/', '\\', '\'', '"']) && last_name(stored).contains(' '))
        .then(|| format!("`{stored}` may be a folder, or a folder and more words"))
}

fn last_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

/// Whether two temp names have the same prefix and suffix.
fn is_made_up_like(own: &str, stored: &str) -> bool {
    let shared = |pairs: &mut dyn Iterator<Item = (u8, u8)>| {
        pairs.take_while(|(one, other)| one == other).count()
    };
    let prefix = shared(&mut own.bytes().zip(stored.bytes()));
    let suffix = shared(&mut own.bytes().rev().zip(stored.bytes().rev()));
    own.len().max(stored.len()) <= prefix + suffix + MADE_UP_CHARACTERS
        && (is_file(own) == is_file(stored))
}

fn is_file(name: &str) -> bool {
    regex!(concat!(
        r"(?i)\.(?:csv|tsv|parquet|avro|orc|jsonl?|txt|db|sqlite3?|duckdb|py|ipynb|log|xlsx?|zip|gz",
        r"|ya?ml|toml|png|pkl)\b"
    ))
    .is_match(name)
}
