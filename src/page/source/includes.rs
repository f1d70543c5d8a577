//! Reads the files that a page includes. Nothing outside the course is opened.

use std::cell::{Cell, RefCell};
use std::path::{Path, PathBuf};

use super::encoding::Charset;
use super::excerpt;
use super::limit::{MOST_BYTES, read_limited};
use super::lines::lines_with_ends;
use crate::files::link_out_of_the_course;
use crate::text::dedent;

/// Where a page's included files are looked for, and how they are decoded. The default finds no file.
#[derive(Clone, Debug, Default)]
pub struct IncludeFolders {
    /// The page's folder, then each parent folder up to the course's folder.
    nearest_first: Vec<PathBuf>,
    pub charset: Charset,
    is_sandboxed: bool,
}

pub struct Includes<'a> {
    folders: &'a IncludeFolders,
    /// The size of all files included so far, which has the same limit as a page.
    bytes_read: Cell<u64>,
    files_read: RefCell<Vec<PathBuf>>,
    /// The first error in an included file that makes the whole page unreadable.
    refusal: RefCell<Option<anyhow::Error>>,
}

impl IncludeFolders {
    pub fn new(page: &Path, course: Option<&Path>, charset: Charset, is_sandboxed: bool) -> Self {
        let real = |folder: &Path| dunce::canonicalize(Path::new(".").join(folder)).ok();
        let mut nearest_first = Vec::new();
        if let Some(folder) = page.parent().and_then(real) {
            let top = course.and_then(real).filter(|top| folder.starts_with(top));
            let top = top.as_deref().unwrap_or(&folder);
            let inside = folder.ancestors().take_while(|above| above.starts_with(top));
            nearest_first.extend(inside.map(Path::to_path_buf));
        }
        Self { nearest_first, charset, is_sandboxed }
    }

    fn places(&self, name: &str) -> impl Iterator<Item = PathBuf> {
        self.nearest_first.iter().map(move |folder| folder.join(name.trim_start_matches('/')))
    }

    fn find(&self, name: &str) -> Option<PathBuf> {
        let top = self.nearest_first.last()?;
        let mut real = self.places(name).filter_map(|place| dunce::canonicalize(place).ok());
        real.find(|file| file.starts_with(top) && file.is_file())
    }

    fn link_out(&self, name: &str) -> Option<anyhow::Error> {
        let top = self.nearest_first.last()?;
        self.places(name).find_map(|place| link_out_of_the_course(&place, top))
    }
}

impl<'a> Includes<'a> {
    pub fn new(folders: &'a IncludeFolders) -> Self {
        let (bytes_read, files_read, refusal) = Default::default();
        Self { folders, bytes_read, files_read, refusal }
    }

    /// The files that were read, or why the page is refused.
    pub fn finish(self) -> anyhow::Result<Vec<PathBuf>> {
        self.refusal.into_inner().map_or(Ok(self.files_read.into_inner()), Err)
    }

    fn refuse_page(&self, error: anyhow::Error) {
        self.refusal.borrow_mut().get_or_insert(error);
    }

    /// The text of `file`, `file:first:last` or `file:section`, or the reason why it cannot be read.
    pub fn read(&self, reference: &str) -> Result<String, String> {
        let (name, part) = reference.split_once([':', '#']).unwrap_or((reference, ""));
        self.read_part(name, |lines| excerpt::by_name(lines, part))
    }

    /// The lines of a file that `choose` picks, or the reason why they cannot be read.
    pub fn read_part(
        &self,
        name: &str,
        choose: impl for<'t> FnOnce(&[&'t str]) -> Option<Vec<&'t str>>,
    ) -> Result<String, String> {
        let refusal = |why: &str| format!("it includes `{name}`, which {why}");
        let Some(file) = self.folders.find(name) else {
            if self.folders.is_sandboxed
                && let Some(error) = self.folders.link_out(name)
            {
                self.refuse_page(error);
            }
            return Err(refusal(
                "is not in the course; put a course.toml in a folder that holds both",
            ));
        };
        self.files_read.borrow_mut().push(file.clone());
        if self.bytes_read.get() > MOST_BYTES {
            return Err(refusal("takes the page past its limit of 10 MiB"));
        }
        let bytes =
            read_limited(&file).map_err(|error| refusal(&format!("cannot be read: {error:#}")))?;
        let (text, _) = self.folders.charset.decode(&bytes).map_err(|error| {
            self.refuse_page(error.in_page(&file.to_string_lossy()));
            refusal("is not text")
        })?;
        self.bytes_read.set(self.bytes_read.get() + text.len() as u64);

        let lines: Vec<&str> = lines_with_ends(&text).map(|(line, _)| line).collect();
        let chosen = choose(&lines).ok_or_else(|| {
            refusal("has no such part; include it whole, by lines or by a section")
        })?;
        Ok(dedent(&chosen.join("\n")))
    }
}
