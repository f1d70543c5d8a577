//! Which delete files apply to which data file, as in "Scan Planning" in the Iceberg specification.

use std::collections::HashMap;

use iceberg::spec::DataContentType;

use super::DataFile;
use super::metadata::Metadata;

pub struct Deletes {
    /// The delete files that refer to a single data file, by the location of that data file.
    of_one_file: HashMap<String, Vec<DataFile>>,
    /// The other delete files, each with whether it applies to every partition.
    others: Vec<(DataFile, bool)>,
}

impl Deletes {
    pub fn new(files: Vec<DataFile>, metadata: &Metadata) -> Self {
        let mut deletes = Self { of_one_file: HashMap::new(), others: Vec::new() };
        for file in files {
            let is_unpartitioned = (metadata.spec(file.spec_id))
                .is_ok_and(|fields| fields.iter().all(|field| field.transform == "void"));
            let is_global = is_unpartitioned && file.content == DataContentType::EqualityDeletes;
            match file.referenced.clone() {
                Some(data) => deletes.of_one_file.entry(data).or_default().push(file),
                None => deletes.others.push((file, is_global)),
            }
        }
        deletes
    }

    pub fn of(&self, data: &DataFile) -> Vec<&DataFile> {
        let nearby = self.others.iter().filter(|(file, is_global)| {
            *is_global || (file.spec_id == data.spec_id && file.partition == data.partition)
        });
        let named = self.of_one_file.get(&data.location).into_iter().flatten();
        let is_equality = |file: &DataFile| file.content == DataContentType::EqualityDeletes;
        let mut files: Vec<&DataFile> = (named.chain(nearby.map(|(file, _)| file)))
            .filter(|file| {
                file.sequence > data.sequence
                    || (file.sequence == data.sequence && !is_equality(file))
            })
            .collect();
        // A deletion vector holds all of a data file's deleted positions, so it replaces position deletes.
        if files.iter().any(|file| file.format == "PUFFIN") {
            files.retain(|file| file.format == "PUFFIN" || is_equality(file));
        }
        files
    }
}
