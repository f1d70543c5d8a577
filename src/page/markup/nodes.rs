//! Compact storage for a page's nodes. A [`Node`] takes hundreds of bytes, while a paragraph may be as short
//! as three bytes.

use super::node::{Markup, Node};
use crate::page::promise::contents::{MOST_ITEMS, too_many_items};
use crate::page::promise::flaw::Parsed;

/// How many of the newest `forms` are searched for one to share. A page has few forms, and repeats them.
const RECENT_FORMS: usize = 32;

#[derive(Debug)]
pub struct Nodes<Sort = Markup> {
    items: Vec<StoredNode>,
    /// The text of every node, one after the other.
    texts: String,
    /// The nodes with their text removed and their line set to 0. Nodes that differ only in text and line
    /// share one form.
    forms: Vec<Node<Sort>>,
    /// The line of the first node that was left out, since there were too many forms.
    overflow: Option<usize>,
}

/// One stored node. A page is at most 10 MiB, so 32 bits are enough for each field.
#[derive(Debug)]
struct StoredNode {
    line: u32,
    /// Where the node's text ends in `texts`.
    end: u32,
    /// The index of the node's form in `forms`.
    form: u32,
}

impl<Sort> Default for Nodes<Sort> {
    fn default() -> Self {
        Self { items: Vec::new(), texts: String::new(), forms: Vec::new(), overflow: None }
    }
}

impl<Sort: Clone + PartialEq> Nodes<Sort> {
    pub fn push(&mut self, mut node: Node<Sort>) {
        if self.forms.len() > MOST_ITEMS {
            self.overflow.get_or_insert(node.span.line);
            return;
        }
        self.texts += &std::mem::take(&mut node.text);
        let line = std::mem::take(&mut node.span.line);
        // Store the fence's lines relative to `line`. The opening fence is above `line`, so its offset wraps
        // around, and `get` wraps it back.
        node.span.fence = node
            .span
            .fence
            .map(|(first, last)| (first.wrapping_sub(line), last.wrapping_sub(line)));
        let mut recent = (0..self.forms.len()).rev().take(RECENT_FORMS);
        let form =
            recent.find(|&form| is_same_form(&self.forms[form], &node)).unwrap_or_else(|| {
                self.forms.push(node);
                self.forms.len() - 1
            });
        self.items.push(StoredNode {
            line: line as u32,
            end: self.texts.len() as u32,
            form: form as u32,
        });
    }

    /// These nodes, or an error if the page had too many to store.
    pub fn whole(self) -> Parsed<Self> {
        match self.overflow {
            Some(line) => too_many_items(line),
            None => Ok(self),
        }
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = Node<Sort>> + ExactSizeIterator {
        self.starting_at(0)
    }

    pub fn starting_at(
        &self,
        first: usize,
    ) -> impl DoubleEndedIterator<Item = Node<Sort>> + ExactSizeIterator {
        (first..self.items.len()).map(|index| self.get(index))
    }

    /// The kind, the first line and the text of each node, with no copy made.
    pub fn kinds_and_texts(&self) -> impl Iterator<Item = (&Sort, usize, &str)> {
        self.items.iter().enumerate().map(|(index, item)| {
            (&self.forms[item.form as usize].kind, item.line as usize, self.text(index))
        })
    }

    fn text(&self, index: usize) -> &str {
        let start = index.checked_sub(1).map_or(0, |before| self.items[before].end);
        &self.texts[start as usize..self.items[index].end as usize]
    }

    fn get(&self, index: usize) -> Node<Sort> {
        let item = &self.items[index];
        let (mut node, line) = (self.forms[item.form as usize].clone(), item.line as usize);
        node.text = self.text(index).into();
        node.span.line = line;
        node.span.fence = node
            .span
            .fence
            .map(|(first, last)| (first.wrapping_add(line), last.wrapping_add(line)));
        node
    }
}

impl<Sort: Clone + PartialEq> Extend<Node<Sort>> for Nodes<Sort> {
    fn extend<All: IntoIterator<Item = Node<Sort>>>(&mut self, nodes: All) {
        nodes.into_iter().for_each(|node| self.push(node));
    }
}

fn is_same_form<Sort: PartialEq>(one: &Node<Sort>, other: &Node<Sort>) -> bool {
    // Every field is named, so that a new one cannot be forgotten here.
    let Node { kind, text: _, span, title, marks, kernel, stored } = one;
    (kind, span, title, marks) == (&other.kind, &other.span, &other.title, &other.marks)
        && *kernel == other.kernel
        && stored.is_none()
        && other.stored.is_none()
}
