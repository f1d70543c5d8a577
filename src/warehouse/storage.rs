//! Local storage for the `iceberg` crate, which lets the crate open only the paths that are given here.
//!
//! Most warehouses are thrown away, so nothing is flushed to disk here. `setup` flushes its warehouse
//! itself. It writes into a staging folder while storing the final paths, so that the warehouse can be
//! moved into place whole.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use async_trait::async_trait;
use bytes::Bytes;
use futures::stream::BoxStream;
use iceberg::io::{
    FileIO, FileIOBuilder, FileMetadata, FileRead, FileWrite, InputFile, LocalFsStorage,
    OutputFile, Storage, StorageConfig, StorageFactory,
};
use iceberg::{Error, ErrorKind, Result};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Disk {
    /// Every location starts with `prefix`, which stands for `folder`.
    Under { prefix: String, folder: PathBuf },
    /// The file for each location.
    Listed(Arc<HashMap<String, PathBuf>>),
}

impl Disk {
    pub fn io(self) -> FileIO {
        FileIOBuilder::new(Arc::new(self)).build()
    }

    fn local(&self, location: &str) -> Result<String> {
        let path = match self {
            Self::Under { prefix, folder } => {
                location.strip_prefix(prefix).map(|rest| format!("{}{rest}", folder.display()))
            }
            Self::Listed(files) => files.get(location).map(|path| path.display().to_string()),
        };
        path.ok_or_else(|| {
            Error::new(ErrorKind::Unexpected, format!("{location} is outside this folder"))
        })
    }
}

#[typetag::serde(name = "lessoncheck")]
impl StorageFactory for Disk {
    fn build(&self, _: &StorageConfig) -> Result<Arc<dyn Storage>> {
        Ok(Arc::new(self.clone()))
    }
}

#[async_trait]
#[typetag::serde(name = "lessoncheck")]
impl Storage for Disk {
    async fn exists(&self, location: &str) -> Result<bool> {
        LocalFsStorage::new().exists(&self.local(location)?).await
    }

    async fn metadata(&self, location: &str) -> Result<FileMetadata> {
        LocalFsStorage::new().metadata(&self.local(location)?).await
    }

    async fn read(&self, location: &str) -> Result<Bytes> {
        LocalFsStorage::new().read(&self.local(location)?).await
    }

    async fn reader(&self, location: &str) -> Result<Box<dyn FileRead>> {
        LocalFsStorage::new().reader(&self.local(location)?).await
    }

    async fn write(&self, location: &str, bytes: Bytes) -> Result<()> {
        LocalFsStorage::new().write(&self.local(location)?, bytes).await
    }

    async fn writer(&self, location: &str) -> Result<Box<dyn FileWrite>> {
        Ok(Box::new(Buffered { path: self.local(location)?, bytes: Vec::new() }))
    }

    async fn delete(&self, location: &str) -> Result<()> {
        LocalFsStorage::new().delete(&self.local(location)?).await
    }

    async fn delete_prefix(&self, location: &str) -> Result<()> {
        LocalFsStorage::new().delete_prefix(&self.local(location)?).await
    }

    async fn delete_stream(&self, mut locations: BoxStream<'static, String>) -> Result<()> {
        while let Some(location) = futures::StreamExt::next(&mut locations).await {
            self.delete(&location).await?;
        }
        Ok(())
    }

    fn new_input(&self, location: &str) -> Result<InputFile> {
        Ok(InputFile::new(Arc::new(self.clone()), location.to_string()))
    }

    fn new_output(&self, location: &str) -> Result<OutputFile> {
        Ok(OutputFile::new(Arc::new(self.clone()), location.to_string()))
    }
}

struct Buffered {
    path: String,
    bytes: Vec<u8>,
}

#[async_trait]
impl FileWrite for Buffered {
    async fn write(&mut self, bytes: Bytes) -> Result<()> {
        self.bytes.extend_from_slice(&bytes);
        Ok(())
    }

    async fn close(&mut self) -> Result<FileMetadata> {
        let size = self.bytes.len() as u64;
        LocalFsStorage::new().write(&self.path, std::mem::take(&mut self.bytes).into()).await?;
        Ok(FileMetadata { size })
    }
}
