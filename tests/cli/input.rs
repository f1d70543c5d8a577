//! Which files are pages, how they are decoded, and which files a command may write.
