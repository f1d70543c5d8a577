//! Facts that a page declares in TOML.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::Deserialize;
use toml::Spanned;

use super::description::describe;
use super::{Aspect, Fact, Finding, TableFacts, table};
use crate::course::toml_file::TomlSource;
use crate::page::HiddenFacts;
use crate::text::regex;
use crate::warehouse::{Column, FileKind, Operation};

type Maybe<T> = Option<Spanned<T>>;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct Declared {
    rows: Maybe<usize>,
    schema: Maybe<Vec<String>>,
    sum: BTreeMap<String, Spanned<f64>>,
    nulls: BTreeMap<String, Spanned<usize>>,
    partitions: Maybe<usize>,
    live: Live,
    history: Maybe<Vec<Operation>>,
    files: BTreeMap<FileKind, Spanned<usize>>,
    format_version: Maybe<usize>,
    partitioning: Maybe<Vec<String>>,
    snapshots: Maybe<usize>,
    branches: Maybe<Vec<String>>,
    tags: Maybe<Vec<String>>,
    properties: BTreeMap<String, Spanned<String>>,
    at: BTreeMap<Spanned<String>, Declared>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Live {
    data: Maybe<usize>,
    deletes: Maybe<usize>,
}

/// Each fact, with the byte offset of its value in the TOML text.
#[derive(Default)]
struct Facts(Vec<(usize, Fact)>);

impl Facts {
    fn add<'a, T: Clone + std::fmt::Debug + 'a>(
        &mut self,
        values: impl IntoIterator<Item = &'a Spanned<T>>,
        fact: impl Fn(T) -> Fact,
    ) {
        for value in values {
            let declared = Some(format!("{:?}", value.get_ref()));
            self.0.push((value.span().start, Fact { declared, ..fact(value.get_ref().clone()) }));
        }
    }
}

pub fn parse(page: &str, hidden: &HiddenFacts) -> Result<Vec<Fact>> {
    let source = TomlSource { name: page, first_line: hidden.line, text: &hidden.toml };
    if let Some(bare) = regex!(r"(?m)^\[([-A-Za-z0-9_]+\.[-A-Za-z0-9_.]+)\]").captures(source.text)
    {
        return Err(source.error(
            bare.get_match().start(),
            format!("quote the table's name: [\"{}\"]", &bare[1]),
        ));
    }
    let mut all = Vec::new();
    for (name, declared) in source.parse::<BTreeMap<Spanned<String>, Declared>>()? {
        let about = table(name.get_ref());
        let mut facts =
            [declared.about_rows(&about, source)?.0, declared.about_the_table(&about).0].concat();
        for (reference, then) in &declared.at {
            let about = about.clone().at(reference.get_ref());
            let found = then.about_rows(&about, source)?.0;
            if found.is_empty() || !then.about_the_table(&about).0.is_empty() || !then.at.is_empty()
            {
                let cause =
                    "under `at`, give some of rows, schema, sum, nulls, partitions and live";
                return Err(source.error(reference.span().start, cause));
            }
            facts.extend(found);
        }
        if facts.is_empty() {
            let blank = about
                .fact("facts", Aspect::Blank, |table| Ok(Finding::equal("", describe(table)?)));
            facts.push((name.span().start, blank));
        }
        all.extend(facts);
    }
    all.sort_by_key(|(start, _)| source.line(*start));
    let placed = |(start, fact)| Fact {
        line: Some(source.line(start)),
        is_midway: hidden.is_midway,
        ..fact
    };
    Ok(all.into_iter().map(placed).collect())
}

impl Declared {
    /// The facts that can differ between snapshots of the table. Only these are allowed under `at`.
    fn about_rows(&self, table: &TableFacts, source: TomlSource) -> Result<Facts> {
        let (about, mut facts) = (|| table.clone(), Facts::default());
        facts.add(&self.rows, |count| about().rows(count));
        if let Some(schema) = &self.schema {
            let columns: Option<Vec<Column>> =
                schema.get_ref().iter().map(|text| column(text)).collect();
            let cause = "write each column as \"name: required type\" or \"name: optional type\"";
            let columns = columns.ok_or_else(|| source.error(schema.span().start, cause))?;
            facts.add([schema], |_| about().columns(columns.clone()));
        }
        for (column, total) in &self.sum {
            let written = source.text[total.span()].replace(['_', '+'], "");
            let is_plain = regex!(r"^-?[0-9.]+$").is_match(&written);
            facts.add([total], |number| {
                about().sum_as_written(
                    column,
                    if is_plain { written.clone() } else { number.to_string() },
                )
            });
        }
        for (column, count) in &self.nulls {
            facts.add([count], |count| about().nulls(column, count));
        }
        facts.add(&self.partitions, |count| about().partitions(count));
        facts.add(&self.live.data, |count| about().live_data_files(count));
        facts.add(&self.live.deletes, |count| about().live_delete_files(count));
        Ok(facts)
    }

    fn about_the_table(&self, table: &TableFacts) -> Facts {
        let (about, mut facts) = (|| table.clone(), Facts::default());
        facts.add(&self.history, |operations| about().history(operations));
        for (kind, count) in &self.files {
            facts.add([count], |count| about().files(*kind, count));
        }
        facts.add(&self.format_version, |version| about().format_version(version));
        facts.add(&self.partitioning, |fields| about().partitioning(fields));
        facts.add(&self.snapshots, |count| about().snapshots(count));
        facts.add(&self.branches, |names| about().branches(names));
        facts.add(&self.tags, |names| about().tags(names));
        for (key, value) in &self.properties {
            facts.add([value], |value| about().property(key, &value));
        }
        facts
    }
}

fn column(text: &str) -> Option<Column> {
    let (name, rest) = text.split_once(':')?;
    match rest.trim().split_once(' ')? {
        ("required", kind) => Some(Column::required(name.trim(), kind.trim())),
        ("optional", kind) => Some(Column::optional(name.trim(), kind.trim())),
        _ => None,
    }
}
