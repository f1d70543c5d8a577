//! Maps the paths stored in a catalog onto the folder being read.
//!
//! Iceberg stores paths as they were typed, so they outlive a move, a copy or a change of system.

use std::path::{Path, PathBuf};

use crate::files::Mount;

/// Where a stored path leads.
#[derive(Clone, Debug, PartialEq)]
pub enum Placement {
    /// Into the folder being read, or into an S3 store that the course names.
    Here,
    /// To this other folder, where the file does not exist.
    Moved(String),
    /// To this other folder, where the file exists.
    Outside(String),
    /// To a server that the course does not name.
    Remote,
}

/// Maps `location` to a file inside `root`, and says where the stored path itself leads.
///
/// The file is `None` if no candidate stays inside `root`. A file that is returned may not exist.
pub fn locate(root: &Path, location: &str) -> (Option<PathBuf>, Placement) {
    let Some(stored) = local_path(location) else { return (None, Placement::Remote) };
    let is_foreign = has_drive(&stored) && !Path::new(&stored).is_absolute();
    let path = root.join(&stored);
    if !is_foreign && let Some(inside) = inside(root, &path) {
        // A relative path may start from the folder above, where the script ran.
        if !inside.exists()
            && let Some(file) = root.parent().and_then(|up| self::inside(root, &up.join(&stored)))
            && file.exists()
        {
            return (Some(file), Placement::Here);
        }
        // If `root` is a table's own folder, the path may start further up, so try each of its suffixes.
        let tails = stored.match_indices('/').map(|(slash, _)| root.join(&stored[slash + 1..]));
        let is_lost = Path::new(&stored).is_relative() && !inside.exists();
        let found = tails
            .filter(|tail| is_lost && tail.exists())
            .find_map(|tail| self::inside(root, &tail));
        return (found.or(Some(inside)), Placement::Here);
    }
    let exists = !is_foreign && path.exists();
    let placed = |folder: &str| {
        if exists { Placement::Outside(folder.into()) } else { Placement::Moved(folder.into()) }
    };
    // The path leads out of `root`, so look for a suffix of it inside `root`. Prefer a suffix that
    // exists in full, and then the one with the most leading parts that exist.
    let tails =
        stored.match_indices('/').map(|(slash, _)| (&stored[..slash], &stored[slash + 1..]));
    let parts_found = |tail: &str| {
        let ends = tail.match_indices('/').map(|(slash, _)| slash).chain([tail.len()]);
        ends.take_while(|&end| root.join(&tail[..end]).exists()).count()
    };
    let candidates = tails
        .filter(|(_, tail)| {
            !tail.starts_with('/') && (tail.contains('/') || root.join(tail).is_file())
        })
        .map(|(folder, tail)| (folder, tail, parts_found(tail)))
        .filter(|(.., found)| *found > 0);
    let is_whole = |tail: &str, found: usize| found == tail.split('/').count();
    match candidates
        .min_by_key(|&(_, tail, found)| (!is_whole(tail, found), std::cmp::Reverse(found)))
    {
        Some((folder, tail, _)) => (inside(root, &root.join(tail)), placed(folder)),
        None => (None, placed(stored.rsplit_once('/').map_or("", |(folder, _)| folder))),
    }
}

/// Like [`locate`], for a path that was stored inside a sandbox. `None` if it is under none of the `mounts`.
pub fn locate_mounted(mounts: &[Mount], location: &str) -> Option<(Option<PathBuf>, Placement)> {
    let stored = local_path(location)?;
    let (mount, path) = mounts.iter().find_map(|it| Some((it, it.real_path(stored.as_ref())?)))?;
    Some(match inside(&mount.real, &path) {
        Some(file) => (Some(file), Placement::Here),
        None => (None, Placement::Outside(stored)),
    })
}

/// The path in a `file:` location, with `/` between its parts. It is never percent-decoded.
fn local_path(location: &str) -> Option<String> {
    let path = match location.strip_prefix("file:") {
        Some(rest) => rest.strip_prefix("//").unwrap_or(rest),
        None if location.contains("://") => return None,
        None => location,
    };
    let path = path.strip_prefix('/').filter(|rest| has_drive(rest)).unwrap_or(path);
    Some(if has_drive(path) || path.starts_with(".\\") {
        path.replace('\\', "/")
    } else {
        path.to_string()
    })
}

fn has_drive(path: &str) -> bool {
    matches!(path.as_bytes(), [letter, b':', b'/' | b'\\', ..] if letter.is_ascii_alphabetic())
}

/// `path` with its symbolic links resolved, if the result is inside `root`.
pub fn inside(root: &Path, path: &Path) -> Option<PathBuf> {
    let (real, rest) = path.ancestors().find_map(|known| {
        Some((dunce::canonicalize(known).ok()?, path.strip_prefix(known).ok()?))
    })?;
    let is_plain = rest.components().all(|part| matches!(part, std::path::Component::Normal(_)));
    let whole = if rest.as_os_str().is_empty() { real } else { real.join(rest) };
    (is_plain && whole.starts_with(root)).then_some(whole)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stored_paths_map_onto_the_folder() {
        let temp = tempfile::tempdir().unwrap();
        let base = dunce::canonicalize(temp.path()).unwrap();
        let root = base.join("a%20b");
        for folder in [&root, &base.join("original")] {
            std::fs::create_dir_all(folder.join("w/t")).unwrap();
            std::fs::write(folder.join("w/t/f"), "").unwrap();
        }
        let (file, at, base) =
            (Some(root.join("w/t/f")), root.display(), crate::files::with_slashes(&base));
        for here in [
            format!("file://{at}/w/t/f"),
            format!("file:{at}/w/t/f"),
            format!("{at}/w/t/f"),
            "file://./w/t/f".into(),
        ] {
            assert_eq!(locate(&root, &here), (file.clone(), Placement::Here), "{here}");
        }
        assert_eq!(
            locate(&root, r"file://C:\me\w/t/f"),
            (file.clone(), Placement::Moved("C:/me".into()))
        );
        assert_eq!(
            locate(&root, "file:///gone/w/x/w/t/f"),
            (file.clone(), Placement::Moved("/gone/w/x".into()))
        );
        assert_eq!(
            locate(&root, &format!("{base}/original/w/t/f")),
            (file, Placement::Outside(format!("{base}/original")))
        );
        assert_eq!(locate(&root, "s3://bucket/w/t/f"), (None, Placement::Remote));
        assert_eq!(locate(&root, &format!("{at}/w/../../original/secret")).0, None);
    }
}
