//! The `course.toml` that `init` is writing, and what it has to tell the author.

use std::collections::{BTreeMap, BTreeSet};

use toml_edit::{Array, DocumentMut, Item, Table, Value, value};

use crate::text::some_of;

/// The order of the keys and tables in the file.
const KEYS: &str = "format exclude order data sandbox prelude example-values tabs lessons env replace \
    python spark sql services warehouse";

#[derive(Default)]
pub struct InitDraft {
    items: BTreeMap<&'static str, Item>,
    pub data: BTreeSet<String>,
    pub env: BTreeMap<String, String>,
    pub replace: BTreeMap<String, String>,
    /// Packages that the drafted settings need, whether or not the pages mention them.
    pub requirements: Vec<String>,
    /// Notes for the author on what `init` guessed or could not work out.
    pub doubts: Vec<String>,
}

impl InitDraft {
    pub fn set(&mut self, key: &'static str, to: impl Into<Value>) {
        self.items.insert(key, value(to));
    }

    /// An empty list is left out.
    pub fn set_list(&mut self, key: &'static str, list: Vec<String>) {
        if !list.is_empty() {
            self.set(key, Array::from_iter(list));
        }
    }

    /// The table under `key`. It is written to the file only if it is not empty.
    pub fn table(&mut self, key: &'static str) -> &mut Item {
        self.items.entry(key).or_insert_with(|| {
            let mut table = Table::new();
            table.set_implicit(true);
            Item::Table(table)
        })
    }

    /// Whether the course gets services, Spark or variables of its own. Its scripts are then never forked.
    pub fn exports_variables(&self) -> bool {
        !self.env.is_empty()
            || ["services", "spark"].iter().any(|key| {
                self.items.get(key).and_then(Item::as_table).is_some_and(|it| !it.is_empty())
            })
    }

    /// Adds a note for the author, unless `things` is empty. `sentence` gets the things as one short list.
    pub fn doubt(
        &mut self,
        things: impl IntoIterator<Item = String>,
        sentence: impl Fn(&str) -> String,
    ) {
        let things = Vec::from_iter(BTreeSet::from_iter(things));
        if !things.is_empty() {
            self.doubts.push(sentence(&some_of(&things, 6)));
        }
    }

    pub fn text(&mut self) -> String {
        let is_inside_another = |name: &&String| {
            self.data
                .iter()
                .any(|other| other != *name && std::path::Path::new(name).starts_with(other))
        };
        self.set_list(
            "data",
            self.data.iter().filter(|name| !is_inside_another(name)).cloned().collect(),
        );
        for (key, pairs) in [("env", self.env.clone()), ("replace", self.replace.clone())] {
            pairs.into_iter().for_each(|(name, text)| self.table(key)[&name] = value(text));
        }
        let mut document = DocumentMut::new();
        for key in KEYS.split_whitespace() {
            document.extend(self.items.get(key).map(|item| (key, item.clone())));
        }
        document.to_string()
    }
}
