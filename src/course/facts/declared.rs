//! Facts that a page declares in TOML.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::Deserialize;
use toml::Spanned;

use super::{Fact, table};
use crate::course::toml_file::Source;
use crate::page::HiddenFacts;
use crate::text::regex;
use crate::warehouse::{Column, FileKind, Operation};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Declared {
    rows: Option<Spanned<usize>>,
    schema: Option<Spanned<Vec<String>>>,
    history: Option<Spanned<Vec<Operation>>>,
    files: BTreeMap<FileKind, Spanned<usize>>,
    sum: BTreeMap<String, Spanned<f64>>,
    nulls: BTreeMap<String, Spanned<usize>>,
}

pub fn parse(page: &str, hidden: &HiddenFacts) -> Result<Vec<Fact>> {
    let source = Source { name: page, first_line: hidden.line, text: &hidden.toml };
    if let Some(bare) = regex!(r"(?m)^\[([-A-Za-z0-9_]+\.[-A-Za-z0-9_.]+)\]").captures(source.text)
    {
        return Err(source.error(
            bare.get_match().start(),
            format!("quote the table's name: [\"{}\"]", &bare[1]),
        ));
    }
    let mut facts = Vec::new();
    for (name, declared) in source.parse::<BTreeMap<String, Declared>>()? {
        let (about, known) = (|| table(&name), facts.len());
        let mut add = |span: std::ops::Range<usize>, fact: Fact| {
            facts.push(Fact { line: Some(source.line(span.start)), ..fact })
        };
        if let Some(rows) = &declared.rows {
            add(rows.span(), about().rows(*rows.get_ref()));
        }
        if let Some(schema) = &declared.schema {
            let columns: Option<Vec<Column>> =
                schema.get_ref().iter().map(|text| column(text)).collect();
            let cause = "write each column as \"name: required type\" or \"name: optional type\"";
            add(
                schema.span(),
                about().columns(columns.ok_or_else(|| source.error(schema.span().start, cause))?),
            );
        }
        if let Some(history) = &declared.history {
            add(history.span(), about().history(history.get_ref().clone()));
        }
        for (kind, count) in &declared.files {
            add(count.span(), about().files(*kind, *count.get_ref()));
        }
        for (column, total) in &declared.sum {
            add(total.span(), about().sum(column, *total.get_ref()));
        }
        for (column, count) in &declared.nulls {
            add(count.span(), about().nulls(column, *count.get_ref()));
        }
        if facts.len() == known {
            return Err(source.error(0, format!("no fact is declared for {name}")));
        }
    }
    facts.sort_by_key(|fact| fact.line);
    Ok(facts)
}

fn column(text: &str) -> Option<Column> {
    let (name, rest) = text.split_once(':')?;
    match rest.trim().split_once(' ')? {
        ("required", kind) => Some(Column::required(name.trim(), kind.trim())),
        ("optional", kind) => Some(Column::optional(name.trim(), kind.trim())),
        _ => None,
    }
}
