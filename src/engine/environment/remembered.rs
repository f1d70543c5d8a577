//! Keeps the description of a user's virtual environment, so that a cached run starts no Python at all.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::Installation;
use crate::files;

#[derive(Serialize, Deserialize)]
struct Remembered {
    installation: Installation,
    /// The description holds for as long as these two do.
    fingerprint: [u8; 32],
    venv_settings: String,
}

/// [`Installation::describe`], with the installation's fingerprint.
pub fn described(program: &Path) -> Result<(Installation, blake3::Hash)> {
    let place = settings_of_a_closed_venv(program).zip(file_for(program));
    if let Some((venv_settings, file)) = &place
        && let Ok(stored) = std::fs::read(file)
        && let Ok(known) = serde_json::from_slice::<Remembered>(&stored)
        && known.venv_settings == *venv_settings
        && known.installation.fingerprint() == known.fingerprint
    {
        return Ok((known.installation, known.fingerprint.into()));
    }
    let installation = Installation::describe(program)?;
    let fingerprint = installation.fingerprint();
    // A program that starts some other Python may choose another one the next time.
    if let Some((venv_settings, file)) = place
        && installation.executable == program
    {
        let installation = installation.clone();
        let known = Remembered { installation, fingerprint: fingerprint.into(), venv_settings };
        // A cache that cannot be written costs only time.
        let _ = std::fs::create_dir_all(file.with_file_name(""))
            .and_then(|()| std::fs::write(file, serde_json::to_vec(&known)?));
    }
    Ok((installation, fingerprint))
}

/// The text of `pyvenv.cfg`, if the environment sees no packages of the system or of the user. Only
/// then do its own files decide where it imports from.
fn settings_of_a_closed_venv(program: &Path) -> Option<String> {
    let settings = std::fs::read_to_string(program.ancestors().nth(2)?.join("pyvenv.cfg")).ok()?;
    settings.lines().any(|line| line == "include-system-site-packages = false").then_some(settings)
}

fn file_for(program: &Path) -> Option<PathBuf> {
    let name = blake3::hash(program.as_os_str().as_encoded_bytes()).to_hex();
    Some(files::cache_folder().ok()?.join("results").join(format!("python-{name}")))
}
