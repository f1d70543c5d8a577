//! File operations that several layers share.

mod cache;
mod replace;

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

pub use cache::cache_folder;
pub use replace::{Replacement, real_path, write_atomically};

use crate::platform;

/// Starts the name of a folder that `setup` moves old files to.
pub const BACKUP_PREFIX: &str = "lessoncheck-backup-";

/// How a copy treats symlinks.
#[derive(Clone, Copy, PartialEq)]
pub enum Links<'a> {
    /// Symlinks stay symlinks. Hard links, pipes, and the modes and times of folders are preserved too.
    Kept,
    /// A symlink's target is copied, so nothing done to the copy reaches the original.
    Followed,
    /// Like `Followed`, but a symlink that leads out of this folder is an error.
    Within(&'a Path),
}

/// A folder that code in a sandbox knows under another path.
#[derive(Clone, Debug)]
pub struct Mount {
    pub seen: PathBuf,
    pub real: PathBuf,
}

impl Mount {
    pub fn real_path(&self, seen: &Path) -> Option<PathBuf> {
        Some(self.real.join(seen.strip_prefix(&self.seen).ok()?))
    }
}

/// Copies a file or a folder with its permissions and times, over whatever is at `to`.
pub fn copy_tree(from: &Path, to: &Path, links: Links) -> Result<()> {
    copy_tree_with(from, to, links, &mut copy_file)
}

/// Makes a new file with the bytes, the permissions and the time of `source`.
pub fn copy_file(source: &Path, target: &Path) -> std::io::Result<()> {
    let (found, mut copy) = (fs::metadata(source)?, fs::File::create_new(target)?);
    std::io::copy(&mut fs::File::open(source)?, &mut copy)?;
    copy.set_modified(found.modified()?)?;
    copy.set_permissions(found.permissions())
}

/// [`copy_tree`], with another way to make each file.
pub fn copy_tree_with(
    from: &Path,
    to: &Path,
    links: Links,
    copy_file: &mut dyn FnMut(&Path, &Path) -> std::io::Result<()>,
) -> Result<()> {
    let target_of = |path: &Path| -> PathBuf {
        to.join(path.strip_prefix(from).unwrap_or(path)).components().collect()
    };
    let link_up = |link: &Path, levels: usize| {
        remove_file(&target_of(link))?;
        platform::symlink(Path::new(&format!("./{}", "../".repeat(levels))), &target_of(link), true)
    };
    let mut entries = walkdir::WalkDir::new(from).follow_links(links != Links::Kept).into_iter();
    let (mut folders, mut first_names) = (Vec::new(), HashMap::new());
    while let Some(entry) = entries.next() {
        let entry = match entry {
            // A symlink to an ancestor of `from` becomes a symlink to the folder that holds the copy.
            Ok(entry) if leads_above(&entry, from) => {
                entries.skip_current_dir();
                link_up(entry.path(), entry.depth())?;
                continue;
            }
            Ok(entry) => entry,
            Err(error) => match (error.path(), error.loop_ancestor()) {
                (Some(link), Some(ancestor)) => {
                    let depth = |path: &Path| path.components().count();
                    link_up(link, depth(link).saturating_sub(depth(ancestor) + 1))?;
                    continue;
                }
                (Some(link), None) if link.is_symlink() && !link.exists() => continue,
                _ => return Err(error.into()),
            },
        };
        let (source, target) = (entry.path(), target_of(entry.path()));
        if let Links::Within(folder) = links
            && (entry.depth() == 0 || entry.path_is_symlink())
        {
            anyhow::ensure!(
                dunce::canonicalize(source)?.starts_with(dunce::canonicalize(folder)?),
                "{} leads out of the course's folder, so it is not copied into the sandbox",
                source.display()
            );
        }
        let mut copy = || -> std::io::Result<()> {
            // Remove what is at the target first, since writing through a symlink would change the file
            // behind it.
            if !fs::symlink_metadata(&target).is_ok_and(|found| found.is_dir()) {
                remove_file(&target)?;
            }
            let exact = (links == Links::Kept).then(|| entry.metadata()).transpose()?;
            let shared = exact.as_ref().and_then(platform::shared_inode);
            if entry.file_type().is_dir() {
                fs::create_dir_all(&target)?;
                if let Some(found) = exact
                    && entry.depth() > 0
                {
                    folders.push((target.clone(), found));
                }
            } else if entry.file_type().is_symlink() {
                platform::symlink(&fs::read_link(source)?, &target, source.is_dir())?;
            } else if let Some(first) = shared.and_then(|inode| first_names.get(&inode)) {
                fs::hard_link(first, &target)?;
            } else if entry.file_type().is_file() {
                copy_file(source, &target)?;
                first_names.extend(shared.map(|inode| (inode, target.clone())));
            } else if let Some(found) = exact {
                platform::copy_pipe(&found, &target)?;
            }
            Ok(())
        };
        copy().with_context(|| format!("cannot copy {}", source.display()))?;
    }
    // Folders get their times and modes last, since adding a file changes the folder's time and needs
    // write permission.
    for (folder, found) in folders.iter().rev() {
        let _ = fs::File::open(folder).and_then(|folder| folder.set_modified(found.modified()?));
        fs::set_permissions(folder, found.permissions())?;
    }
    Ok(())
}

/// Whether `entry` is a symlink to `root` or to a folder above it. Following it could copy the whole disk.
pub fn leads_above(entry: &walkdir::DirEntry, root: &Path) -> bool {
    let is_above = || {
        Some(dunce::canonicalize(root).ok()?.starts_with(dunce::canonicalize(entry.path()).ok()?))
    };
    entry.depth() > 0
        && entry.path_is_symlink()
        && entry.file_type().is_dir()
        && is_above() == Some(true)
}

/// The error for a sandboxed run, if a symlink takes `file` out of `course`, which is a canonical path.
pub fn link_out_of_the_course(file: &Path, course: &Path) -> Option<anyhow::Error> {
    let is_inside = |path: &Path| {
        dunce::canonicalize(Path::new(".").join(path)).map(|real| real.starts_with(course)).ok()
    };
    if is_inside(file)? {
        return None;
    }
    // The message names only the symlink, since even the names of the files behind it may be private.
    let is_the_way_out =
        |part: &&Path| part.is_symlink() && part.parent().and_then(is_inside) == Some(true);
    let link = file.ancestors().find(is_the_way_out)?;
    Some(anyhow::anyhow!(
        "{} leads out of the course's folder, so it is not read under the sandbox",
        link.display()
    ))
}

/// Creates the folders from `root` down to `relative`, in place of any link among them.
pub fn create_plain_folders(root: &Path, relative: &Path) -> std::io::Result<()> {
    let mut folder = root.to_path_buf();
    for part in relative.components() {
        folder.push(part);
        if folder.is_symlink() {
            remove_file(&folder)?;
        }
        fs::create_dir_all(&folder)?;
    }
    Ok(())
}

/// Removes a file or a link, if there is one.
pub fn remove_file(path: &Path) -> std::io::Result<()> {
    match platform::remove_file_or_link(path) {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(()),
        result => result,
    }
}

/// Makes `folder` an empty folder, apart from the `kept` paths. An existing folder is not recreated, so
/// a mount of it stays valid.
pub fn empty_folder(folder: &Path, kept: &[PathBuf]) -> std::io::Result<()> {
    if !fs::symlink_metadata(folder).is_ok_and(|found| found.is_dir()) {
        remove_file(folder)?;
        return fs::create_dir(folder);
    }
    platform::make_writable(folder);
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if !kept.contains(&path) {
            remove_any(&path)?;
        }
    }
    Ok(())
}

/// Removes a file, a link or a folder, if there is one.
pub fn remove_any(path: &Path) -> std::io::Result<()> {
    if path.is_dir() && !path.is_symlink() { remove_tree(path) } else { remove_file(path) }
}

/// Removes a folder, even if a lesson made part of it read-only.
pub fn remove_tree(folder: &Path) -> std::io::Result<()> {
    let deadline = Instant::now() + platform::TIME_TO_RELEASE_FILES;
    loop {
        match try_to_remove_tree(folder) {
            Err(_) if Instant::now() < deadline => std::thread::sleep(Duration::from_millis(20)),
            result => return result,
        }
    }
}

fn try_to_remove_tree(folder: &Path) -> std::io::Result<()> {
    match fs::remove_dir_all(folder) {
        Err(error) if error.kind() == std::io::ErrorKind::PermissionDenied => {
            for entry in walkdir::WalkDir::new(folder)
                .into_iter()
                .flatten()
                .filter(|entry| !entry.path_is_symlink())
            {
                platform::make_writable(entry.path());
            }
            fs::remove_dir_all(folder)
        }
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(()),
        result => result,
    }
}

/// A path with `/` between its parts, on every system.
pub fn with_slashes(path: &Path) -> String {
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

/// Whether a relative path stays inside the folder that it is joined to.
pub fn stays_inside(path: &str) -> bool {
    use std::path::Component::{CurDir, Normal};
    let is_plain = Path::new(path).components().all(|part| matches!(part, Normal(_) | CurDir));
    is_plain && !path.is_empty() && !path.contains(['\\', ':']) && !path.starts_with('~')
}
