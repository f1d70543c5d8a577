//! Unpacks the work in a zip file that a student handed in.

use std::collections::HashSet;
use std::io::Read;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::limits::{MOST_BYTES, MOST_LEVELS, Part, Tally, is_named_for_tables};
use crate::cleanup::TempFolder;
use crate::warehouse::SQLITE_MAGIC;

pub fn unzip(file: &Path) -> Result<TempFolder> {
    ensure!(file.is_file(), "it is neither a folder nor a file");
    let mut archive = zip::ZipArchive::new(std::fs::File::open(file)?)
        .context("it is neither a folder nor a whole zip file")?;
    let top = TempFolder::new(&std::env::temp_dir(), "lessoncheck-", false)?;
    let (mut tally, mut folders) = (Tally::default(), HashSet::new());
    for index in 0..archive.len() {
        let mut member = archive.by_index(index)?;
        // Some of Windows' tools write its own slashes.
        let name = member.name()?.replace('\\', "/");
        let steps = steps_to(top.path(), &name)?;
        let part = steps.iter().map(|step| Part::of(step)).max().unwrap_or(Part::Ignored);
        if name.ends_with('/') || member.is_symlink() || part == Part::Ignored {
            continue;
        }
        let damaged = || format!("its file {name} is damaged");
        let mut start = Vec::new();
        (&mut member)
            .take(SQLITE_MAGIC.len() as u64)
            .read_to_end(&mut start)
            .with_context(damaged)?;
        if part == Part::Hidden && start != SQLITE_MAGIC && !is_named_for_tables(&name) {
            continue;
        }
        let Some((target, above)) = steps.split_last() else { continue };
        let (left, stated) = (MOST_BYTES - tally.bytes, member.size());
        tally.add(steps.len(), stated)?;
        for folder in above {
            if folders.insert(folder.clone()) {
                tally.add(above.len(), 0)?;
            }
        }
        std::fs::create_dir_all(target.with_file_name(""))?;
        let mut content = start.as_slice().chain(member).take(left + 1);
        let copied = std::io::copy(&mut content, &mut std::fs::File::create(target)?);
        // The size that a zip states may be a lie.
        tally.add_bytes(copied.with_context(damaged)?.saturating_sub(stated))?;
    }
    Ok(top)
}

/// Each folder on the way from `top` to a member, and then the member. The list ends one step
/// past the limit, so a path of any depth takes no longer to refuse.
fn steps_to(top: &Path, name: &str) -> Result<Vec<PathBuf>> {
    let (mut steps, mut path) = (Vec::new(), top.to_path_buf());
    let parts = Path::new(name).components().filter(|part| *part != Component::CurDir);
    for part in parts.take(MOST_LEVELS + 1) {
        ensure!(
            matches!(part, Component::Normal(_)),
            "its file {name} would land outside its folder"
        );
        path.push(part);
        steps.push(path.clone());
    }
    Ok(steps)
}
