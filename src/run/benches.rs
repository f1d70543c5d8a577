//! Hands out the benches that lessons run on, and takes them back.

use std::collections::HashMap;
use std::sync::Mutex;

use anyhow::Result;

use super::Folders;
use super::shared::SharedRun;
use crate::cleanup::TempFolder;
use crate::engine::Workbench;
use crate::panics::locked;

#[derive(Default)]
pub struct Benches {
    /// The benches that are kept for the next run, by the first page of their chain.
    reused: Mutex<HashMap<String, Workbench>>,
    /// Idle benches, kept so that another task can reuse their sandbox.
    spare: Mutex<Vec<Workbench>>,
}

impl Benches {
    /// A bench for work that starts with `page`.
    pub fn take(&self, page: &str, shared: &SharedRun) -> Result<Workbench> {
        if let Some(bench) = locked(&self.reused).remove(page).or_else(|| locked(&self.spare).pop())
        {
            return Ok(bench);
        }
        let options = shared.request.options;
        let (prefix, is_kept) = (&options.prefix, options.folders == Folders::LeftOnDisk);
        if shared.request.engine.is_confined() {
            return Ok(Workbench::new(prefix, is_kept)?.confined_in(options.padding()));
        }
        // Stored states are valid only under the chain's fixed folder name. If another run is using
        // that name, take a random one.
        let name = shared.states.stored.as_ref().map(|stored| stored.bench_name(prefix, page));
        match name.and_then(|name| TempFolder::named(&std::env::temp_dir(), &name).ok()) {
            Some(folder) => Ok(Workbench::within(folder)?.repeatable()),
            None => Workbench::new(prefix, is_kept),
        }
    }

    pub fn give_back(&self, page: &str, mut bench: Workbench, folders: Folders) -> Result<()> {
        match folders {
            Folders::Reused => {
                bench.stop_services()?;
                locked(&self.reused).insert(page.into(), bench);
            }
            Folders::LeftOnDisk => {
                bench.stop_services()?;
                bench.tidy();
            }
            Folders::Removed | Folders::Inventoried if bench.is_confined() => {
                bench.tidy();
                locked(&self.spare).push(bench);
            }
            Folders::Removed | Folders::Inventoried => {}
        }
        Ok(())
    }
}
