//! Turns off SQLite's `fsync` for the catalogs being written, for the reason given in `storage`.
//!
//! The official catalog takes no pragmas, so they are set by a hook that SQLite calls for every
//! new connection. It leaves all other databases alone.

use std::ffi::{c_char, c_int};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, Once, PoisonError};

use rusqlite::auto_extension::{init_auto_extension, register_auto_extension};
use rusqlite::{Connection, ffi};

static FILES: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

fn files() -> MutexGuard<'static, Vec<PathBuf>> {
    FILES.lock().unwrap_or_else(PoisonError::into_inner)
}

/// While this lives, new connections to its file do not flush.
pub struct Unflushed(PathBuf);

impl Unflushed {
    pub fn new(file: &Path) -> Self {
        static HOOK: Once = Once::new();
        // SAFETY: the hook opens no connection and registers no hook. If it cannot be set, writes are only slower.
        HOOK.call_once(|| _ = unsafe { register_auto_extension(hook) });
        files().push(file.into());
        Self(file.into())
    }
}

impl Drop for Unflushed {
    fn drop(&mut self) {
        let mut files = files();
        if let Some(own) = files.iter().position(|file| *file == self.0) {
            files.swap_remove(own);
        }
    }
}

unsafe extern "C" fn hook(
    connection: *mut ffi::sqlite3,
    error: *mut *mut c_char,
    _: *const ffi::sqlite3_api_routines,
) -> c_int {
    // SAFETY: both pointers are SQLite's own, passed on unchanged.
    unsafe { init_auto_extension(connection, error, configure) }
}

fn configure(connection: Connection) -> rusqlite::Result<()> {
    let is_listed =
        connection.path().is_some_and(|path| files().iter().any(|file| file == Path::new(path)));
    if is_listed && !connection.is_readonly(rusqlite::DatabaseName::Main)? {
        // This fails if another writer holds the file, which must not fail the connection.
        let _ = connection.execute_batch("PRAGMA synchronous = OFF; PRAGMA journal_mode = MEMORY");
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_listed_file_skips_flushing_and_only_while_it_is_listed() {
        let folder = tempfile::tempdir().unwrap();
        let at = |name: &str| dunce::canonicalize(folder.path()).unwrap().join(name);
        let flushes = |name: &str| -> bool {
            let connection = Connection::open(at(name)).unwrap();
            connection.pragma_query_value(None, "synchronous", |row| row.get(0)).unwrap()
        };
        let listed = Unflushed::new(&at("a.db"));
        assert!(!flushes("a.db") && flushes("b.db"));
        drop(listed);
        assert!(flushes("a.db"));
    }
}
