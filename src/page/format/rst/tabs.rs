//! Finds the groups of tabs, as sphinx-tabs, sphinx-inline-tabs and sphinx-design write them.

use std::collections::HashMap;

use super::indent;
use crate::page::markup::format::Tab;
use crate::page::markup::nodes::Nodes;
use crate::page::source::lines::IndexedLines;
use crate::text::{first_group, regex};

pub fn groups(lines: &IndexedLines, nodes: &Nodes) -> Vec<Vec<Tab>> {
    let opening = regex!(
        r"^\s*\.\. +(?:(?:tab|tab-item|group-tab):: +(.+)|code-tab:: +(?:\S+ +(.+)|(\S+)))$"
    );
    if !lines.iter().any(|line| opening.is_match(line)) {
        return Vec::new();
    }
    let ends: HashMap<usize, usize> = nodes.iter().filter_map(|node| node.span.fence).collect();
    let mut groups: Vec<Vec<Tab>> = Vec::new();
    // The column and the group of each tab that has begun and not ended.
    let mut open: Vec<(usize, usize)> = Vec::new();
    // The last line that was not blank, or the closing line of the verbatim text that started there.
    let mut last = 0;
    let indents = (1..)
        .zip(lines.iter())
        .filter_map(|(number, line)| Some((number, line, indent::of(line)?)));
    for (number, line, column) in indents.chain([(usize::MAX, "", 0)]) {
        if number <= last {
            continue;
        }
        let mut neighbour = None;
        while let Some((own, group)) = open.pop_if(|(own, _)| *own >= column) {
            groups[group]
                .last_mut()
                .into_iter()
                .for_each(|tab| tab.lines = *tab.lines.start()..=last);
            neighbour = (own == column).then_some(group);
        }
        if let Some(label) = opening.captures(line.trim_end()).and_then(first_group) {
            groups.extend(neighbour.is_none().then(Vec::new));
            let group = neighbour.unwrap_or(groups.len() - 1);
            groups[group].push(Tab { label: label.into(), lines: number..=number });
            open.push((column, group));
        }
        last = ends.get(&number).copied().unwrap_or(number);
    }
    groups.retain(|group| group.len() > 1);
    groups
}
