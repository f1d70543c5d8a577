//! Local copies of the objects in an S3 store, each fetched when it is first read.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use rusty_s3::actions::ListObjectsV2;
use rusty_s3::{Bucket, Credentials, S3Action, UrlStyle};

use super::Remote;
use super::http::{Endpoint, is_not_found};
use crate::cleanup::TempFolder;
use crate::text::regex;
use crate::warehouse::view::{FileError, Unsupported};

/// The limit on the size of all local copies together.
const MOST_BYTES: u64 = 2 << 30;
const MOST_PAGES: usize = 1000;
const SIGNED_FOR: Duration = Duration::from_secs(600);

pub struct Store {
    /// `None` unless the user gave an address: there is no default.
    endpoint: Option<Endpoint>,
    region: String,
    keys: Option<Credentials>,
    copies: TempFolder,
    fetched: Cell<u64>,
    /// For each location whose metadata a REST catalog was asked for: the local file that holds the
    /// reply, or the error.
    given: RefCell<HashMap<String, Result<PathBuf, FileError>>>,
}

impl Store {
    pub fn new(remote: &Remote) -> Result<Self> {
        let setting = |name: &str| {
            remote.property(&format!("s3.{name}")).or(remote.property(&format!("client.{name}")))
        };
        let keys = setting("access-key-id").zip(setting("secret-access-key"));
        let endpoint = |url: &str| Endpoint::new(&url.parse()?, remote);
        Ok(Self {
            endpoint: remote.property("s3.endpoint").map(endpoint).transpose()?,
            region: setting("region").unwrap_or("us-east-1").into(),
            keys: keys.map(|(id, secret)| match setting("session-token") {
                Some(token) => Credentials::new_with_token(id, secret, token),
                None => Credentials::new(id, secret),
            }),
            copies: TempFolder::new(&std::env::temp_dir(), "lessoncheck-objects-", false)?,
            fetched: Cell::new(0),
            given: RefCell::default(),
        })
    }

    /// Stores metadata that a catalog sent, or its error, so that a read of `location` gives that result.
    pub fn give(&self, location: &str, content: Result<String>) -> Result<()> {
        let file = self.copies.path().join(format!(".given-{}", self.given.borrow().len()));
        let file = match content {
            Ok(text) => Ok(std::fs::write(&file, text).map(|()| file)?),
            Err(error) => Err(FileError::of_server(location, &error)),
        };
        self.given.borrow_mut().entry(location.into()).or_insert(file);
        Ok(())
    }

    pub fn given(&self, location: &str) -> Option<Result<PathBuf, FileError>> {
        self.given.borrow().get(location).cloned()
    }

    /// The path of an object's local copy, whether or not it has been fetched. `None` if `location` is
    /// not in S3, or if no endpoint is set.
    pub fn path(&self, location: &str) -> Option<PathBuf> {
        let (bucket, key) = self.endpoint.as_ref().and(split(location))?;
        Some(self.copies.path().join(bucket).join(key))
    }

    /// The original location of the local copy at `path`.
    pub fn location(&self, path: &Path) -> Option<String> {
        let inside = path.strip_prefix(self.copies.path()).ok()?;
        let given = self.given.borrow();
        let given = given.iter().find(|(_, file)| file.as_deref() == Ok(path));
        Some(given.map_or_else(
            || format!("s3://{}", crate::files::with_slashes(inside)),
            |(location, _)| location.clone(),
        ))
    }

    /// Downloads the object at `location`, if it is in S3 and has no local copy yet.
    pub fn fetch(&self, location: &str) -> Result<(), FileError> {
        let Some(path) = self.path(location).filter(|path| !path.is_file()) else { return Ok(()) };
        let download = || -> Result<()> {
            let (endpoint, bucket, key) = self.bucket(location)?;
            let url = bucket.get_object(self.keys.as_ref(), key).sign(SIGNED_FOR);
            let mut file = tempfile::NamedTempFile::new_in(self.copies.path())?;
            let left = MOST_BYTES - self.fetched.get();
            self.fetched.set(
                self.fetched.get()
                    + endpoint.fetch(|| endpoint.client.get(url.clone()), left, &mut file)?,
            );
            std::fs::create_dir_all(path.with_file_name(""))?;
            file.persist(&path)?;
            Ok(())
        };
        download().map_err(|error| {
            if is_not_found(&error, &["NoSuchKey", "NoSuchBucket"]) {
                FileError::Missing(location.into())
            } else {
                FileError::of_server(location, &error)
            }
        })
    }

    /// The [`Self::path`] of every object under a folder, sorted.
    pub fn list(&self, folder: &str) -> Result<Vec<PathBuf>, FileError> {
        let list = || -> Result<Vec<PathBuf>> {
            let (endpoint, bucket, key) = self.bucket(folder)?;
            let mut action = bucket.list_objects_v2(self.keys.as_ref());
            action.with_prefix(if key.is_empty() { String::new() } else { format!("{key}/") });
            let mut paths = Vec::new();
            for _ in 0..MOST_PAGES {
                let (url, mut body) = (action.sign(SIGNED_FOR), Vec::new());
                endpoint.fetch(|| endpoint.client.get(url.clone()), 16 << 20, &mut body)?;
                let page = ListObjectsV2::parse_response(&String::from_utf8_lossy(&body))?;
                let keys = page
                    .contents
                    .iter()
                    .map(|object| &object.key)
                    .filter(|key| !key.ends_with('/'));
                paths.extend(
                    keys.filter_map(|key| self.path(&format!("s3://{}/{key}", bucket.name()))),
                );
                let Some(token) = page.next_continuation_token else {
                    paths.sort();
                    return Ok(paths);
                };
                action.with_continuation_token(token);
            }
            bail!(Unsupported(format!("a list of files with more than {MOST_PAGES} pages")))
        };
        list().map_err(|error| FileError::of_server(folder, &error))
    }

    /// The endpoint, the bucket and the key of `location`. The bucket's name goes into the URL's path,
    /// so that no name in a table's metadata can change the host.
    fn bucket<'a>(&self, location: &'a str) -> Result<(&Endpoint, Bucket, &'a str)> {
        let (endpoint, (name, key)) =
            self.endpoint.as_ref().zip(split(location)).context("it is not in S3")?;
        let mut url = endpoint.url.clone();
        url.set_path(&format!("{}/", endpoint.url.path().trim_end_matches('/')));
        Ok((
            endpoint,
            Bucket::new(url, UrlStyle::Path, name.to_string(), self.region.clone())?,
            key,
        ))
    }
}

/// The bucket and the key of an S3 location. `None` for any other location, and for names that would
/// put the local copy outside the folder of copies.
fn split(location: &str) -> Option<(&str, &str)> {
    let found =
        regex!(r"^s3[an]?://([A-Za-z0-9][-\w.]*)(?:/([^/\\][^\\]*?))?/*$").captures(location)?;
    let (bucket, key) = (found.get(1)?.as_str(), found.get(2).map_or("", |key| key.as_str()));
    let is_plain =
        |part: &str| !([".", ".."].contains(&part) || cfg!(windows) && part.contains(':'));
    key.split('/').all(is_plain).then_some((bucket, key))
}

#[cfg(test)]
mod tests {
    use super::split;

    #[test]
    fn only_a_plain_key_in_s3_has_a_copy() {
        assert_eq!(split("s3a://lake/a/b=1%3A2/c/"), Some(("lake", "a/b=1%3A2/c")));
        for other in
            ["s3://lake/a/../../x", "s3://lake//etc/x", "s3://../x", "s3://a@b/x", "http://lake/a"]
        {
            assert_eq!(split(other), None, "{other}");
        }
    }
}
