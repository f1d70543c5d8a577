//! Unpacks the work in a zip or a tar file.

use std::collections::{BTreeMap, HashSet};
use std::fs::File;
use std::io::{Read, Seek};
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use flate2::read::MultiGzDecoder;

use super::limits::{
    MOST_LEVELS, OF_A_STUDENT, OF_AN_ARCHIVE, Relevance, Tally, is_named_for_tables,
};
use super::uploads::{Upload, Uploader};
use crate::text::regex;
use crate::warehouse::{SQLITE_MAGIC, gzip};

const NO_ARCHIVE: &str = "it is neither a folder nor a whole zip file or .tar.gz";

/// For each student whose part of an archive was not fully unpacked, the reason.
pub type Refusals = BTreeMap<Uploader, String>;

pub fn is_archive(name: &str) -> bool {
    regex!(r"(?i)\.(?:zip|tar|tgz|tar\.gz)$").is_match(name)
}

pub struct Unpacker<'a> {
    /// The tally of the outermost archive, including all that is unpacked from nested archives.
    whole: &'a mut Tally,
    /// The tally of the files whose names do not identify a student.
    own: &'a mut Tally,
    of_each: BTreeMap<Uploader, Tally>,
    refusals: Refusals,
    folders: HashSet<PathBuf>,
}

impl<'a> Unpacker<'a> {
    pub fn new(whole: &'a mut Tally, own: &'a mut Tally) -> Self {
        let (of_each, refusals, folders) = Default::default();
        Self { whole, own, of_each, refusals, folders }
    }

    pub fn unpack(mut self, archive: &Path, top: &Path) -> Result<Refusals> {
        ensure!(archive.is_file(), "it is neither a folder nor a file");
        let (mut file, mut start) = (File::open(archive)?, Vec::new());
        (&mut file).take(2).read_to_end(&mut start)?;
        file.rewind()?;
        if gzip::is_packed(&start) {
            self.untar(MultiGzDecoder::new(file), top)?;
        } else if archive.extension().is_some_and(|end| end.eq_ignore_ascii_case("tar")) {
            self.untar(file, top)?;
        } else {
            let mut archive = zip::ZipArchive::new(file).context(NO_ARCHIVE)?;
            for index in 0..archive.len() {
                let member = archive.by_index(index)?;
                // Some Windows tools write backslashes in member names.
                let name = member.name()?.replace('\\', "/");
                if !member.is_symlink() {
                    self.unpack_member(&name, member.size(), member, top)?;
                }
            }
        }
        Ok(self.refusals)
    }

    fn untar(&mut self, stream: impl Read, top: &Path) -> Result<()> {
        // A tar file has no index, so even what is not unpacked has to be read through.
        let mut read = Tally::new(OF_AN_ARCHIVE);
        let mut archive = tar::Archive::new(stream.take(2 * read.bytes_left()));
        for member in archive.entries().context(NO_ARCHIVE)? {
            let member = member.context(NO_ARCHIVE)?;
            let (kind, size) = (member.header().entry_type(), member.size());
            read.add(0, size)?;
            let name = String::from_utf8_lossy(&member.path_bytes()).into_owned();
            if kind.is_dir() {
                self.unpack_member(&format!("{name}/"), 0, member, top)?;
            } else if kind.is_file() {
                self.unpack_member(&name, size, member, top)?;
            }
        }
        Ok(())
    }

    /// Unpacks one member below `top`. In a class's archive, an error in one student's file is recorded
    /// as a refusal of that student, and the other students' files are still unpacked.
    fn unpack_member(
        &mut self,
        name: &str,
        size: u64,
        content: impl Read,
        top: &Path,
    ) -> Result<()> {
        // The name that identifies the student may be the second component, since a download may wrap
        // everything in one folder.
        let mut parts = name.split('/').filter(|part| !matches!(*part, "" | ".")).take(2);
        let mut own_path = PathBuf::new();
        let upload = parts.find_map(|part| {
            own_path.push(part);
            Upload::of(part)
        });
        let is_plain = own_path.components().all(|part| matches!(part, Component::Normal(_)));
        let by = match upload {
            Some(upload) if is_plain && !own_path.starts_with("__MACOSX") => upload.by,
            _ => {
                return write_member(
                    name,
                    size,
                    content,
                    top,
                    [self.own, self.whole],
                    &mut self.folders,
                );
            }
        };
        let tally = self.of_each.entry(by.clone()).or_insert(Tally::new(OF_A_STUDENT));
        if !self.refusals.contains_key(&by)
            && let Err(error) =
                write_member(name, size, content, top, [tally, self.whole], &mut self.folders)
        {
            self.whole.check()?;
            self.refusals.insert(by, format!("{error:#}"));
        }
        // Create the student's folder even if none of their files is unpacked, so that they get a row in
        // the gradebook.
        if !top.join(&own_path).exists() {
            self.whole.add(0, 0)?;
            std::fs::create_dir_all(top.join(own_path))?;
        }
        Ok(())
    }
}

/// Writes one member to disk, and counts it in the tally of its student and in that of the whole archive.
/// `stated` is the size that the archive declares for the member.
fn write_member(
    name: &str,
    stated: u64,
    mut content: impl Read,
    top: &Path,
    [own, whole]: [&mut Tally; 2],
    folders: &mut HashSet<PathBuf>,
) -> Result<()> {
    let steps = paths_down_to(top, name)?;
    let part = steps.iter().map(|step| Relevance::of(step)).max().unwrap_or(Relevance::Ignored);
    let Some((target, above)) = steps.split_last() else { return Ok(()) };
    if name.ends_with('/') || part == Relevance::Ignored {
        return Ok(());
    }
    let damaged = || anyhow!("its file {name} is damaged");
    let mut start = Vec::new();
    (&mut content).take(SQLITE_MAGIC.len() as u64).read_to_end(&mut start).with_context(damaged)?;
    if part == Relevance::Hidden && start != SQLITE_MAGIC && !is_named_for_tables(name) {
        return Ok(());
    }
    let left = own.bytes_left().min(whole.bytes_left());
    let new_folders = above.iter().filter(|folder| folders.insert((*folder).clone())).count();
    for tally in [&mut *own, &mut *whole] {
        tally.add(steps.len(), stated)?;
        (0..new_folders).try_for_each(|_| tally.add(above.len(), 0))?;
    }
    std::fs::create_dir_all(target.with_file_name(""))?;
    let mut content = start.as_slice().chain(content).take(left + 1);
    let copied = std::io::copy(&mut content, &mut File::create(target)?).with_context(damaged)?;
    ensure!(copied >= stated, damaged());
    // A zip member may be larger than its declared size.
    whole.add_bytes(copied - stated).and(own.add_bytes(copied - stated))
}

/// Each folder on the way from `top` to a member, and then the member. The list ends one step
/// past the limit, so a path of any depth takes no longer to refuse.
fn paths_down_to(top: &Path, name: &str) -> Result<Vec<PathBuf>> {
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
