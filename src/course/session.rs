//! What a native step works with: the warehouse, and a place to print.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::sync::mpsc;

use anyhow::{Context, Result, anyhow};

use crate::expect::Output;
use crate::warehouse::{Layout, ParquetFile, Table, Warehouse, Writer};

/// One lesson's working folder.
pub struct Session {
    folder: PathBuf,
    home: PathBuf,
    layout: Option<Layout>,
    writer: Option<Writer>,
    /// The first view that was opened. Later views are reloaded from it, and share the files that it
    /// has read.
    first_view: OnceCell<Warehouse>,
    output: Output,
}

impl Session {
    /// Works in `folder`, and stores paths as if that were `home`.
    pub(crate) fn new(folder: &Path, home: &Path, layout: Option<&Layout>) -> Self {
        Self {
            folder: folder.into(),
            home: home.into(),
            layout: layout.cloned(),
            writer: None,
            first_view: OnceCell::new(),
            output: Output::default(),
        }
    }

    pub(crate) fn take_output(&mut self) -> Output {
        std::mem::take(&mut self.output)
    }

    /// Prints a line, or several.
    pub fn print(&mut self, text: impl Display) {
        self.output.push_line(&text.to_string());
    }

    /// Prints the start of a line whose rest only the page's own tools can produce.
    pub fn print_unjudged(&mut self, start: &str, why: &str) {
        self.output.push_unjudged(start, why);
    }

    /// Stands for the whole output of a tool that lists these file names in a layout of its own.
    pub fn print_listing<'a>(&mut self, names: impl IntoIterator<Item = &'a str>, why: &str) {
        self.output.set_listing(names.into_iter().map(str::to_string).collect(), why);
    }

    /// The writer. The first call creates the catalog file if there is none.
    pub fn write(&mut self) -> Result<&Writer> {
        Ok(self.writer()?)
    }

    fn writer(&mut self) -> Result<&mut Writer> {
        let layout = self
            .layout
            .as_ref()
            .context("course.toml needs a [warehouse] section before a step can write")?;
        let writer = self
            .writer
            .take()
            .map_or_else(|| Writer::open(&self.folder, &self.home, layout), Ok)?;
        Ok(self.writer.insert(writer))
    }

    /// The warehouse as it is on disk now.
    pub fn warehouse(&self) -> Result<Warehouse> {
        if let Some(first) = self.first_view.get() {
            return first.reload();
        }
        let view = Warehouse::open(&self.folder, self.layout.as_ref())?;
        self.first_view.get_or_init(|| view).reload()
    }

    /// One table as it is on disk now.
    pub fn table(&self, name: &str) -> Result<Table> {
        self.warehouse()?.table(name)
    }

    /// A Parquet file in the working folder.
    pub fn parquet(&self, file: &str) -> Result<ParquetFile> {
        ParquetFile::open(&self.folder.join(file)).with_context(|| format!("cannot read {file}"))
    }

    /// Counts `table`'s rows over and over on another thread while `write` runs. Returns how
    /// often each count was seen.
    ///
    /// After each commit the writer waits for `reads_per_commit` reads, so no state that a commit
    /// publishes can be missed by luck.
    pub fn read_while(
        &mut self,
        table: &str,
        reads_per_commit: usize,
        write: impl FnOnce(&Writer) -> Result<()>,
    ) -> Result<BTreeMap<usize, usize>> {
        let (folder, layout) = (self.folder.clone(), self.layout.clone());
        let writer = self.writer()?;
        let (commits, seen_commits) = mpsc::channel::<mpsc::Sender<()>>();
        writer.after_commit = Some(Box::new(move || {
            let (resume, resumed) = mpsc::channel();
            // The wait also ends when the reader has failed and dropped its end.
            let _ = commits.send(resume).map(|()| resumed.recv());
        }));
        let read = move || {
            let (first, mut counts) = (Warehouse::open(&folder, layout.as_ref())?, BTreeMap::new());
            loop {
                let waiting = match seen_commits.try_recv() {
                    Err(mpsc::TryRecvError::Disconnected) => return Ok(counts),
                    received => received.ok(),
                };
                for _ in 0..if waiting.is_some() { reads_per_commit } else { 1 } {
                    *counts.entry(first.reload()?.table(table)?.row_count()?).or_default() += 1;
                }
            }
        };
        std::thread::scope(|scope| {
            let reader = scope.spawn(read);
            let written = crate::panics::catch(|| write(writer));
            writer.after_commit = None;
            written.and(reader.join().unwrap_or_else(|_| Err(anyhow!("the reader stopped"))))
        })
    }
}
