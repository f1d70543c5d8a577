//! The names that some Python binds at its top level, and those that it reads.

use std::collections::HashMap;

use tree_sitter::Node;

use super::python::parse;

const BUILTINS: &str = "abs all any ascii bin bool bytearray bytes callable chr complex dict dir divmod \
    enumerate filter float format frozenset getattr hasattr hash help hex id input int isinstance issubclass iter len list \
    map max min next object oct open ord pow print range repr reversed round set slice sorted str sum tuple type vars zip";

/// Whether it is one of the functions and types that Python has with no import.
pub fn is_builtin(name: &str) -> bool {
    crate::text::is_among(name, BUILTINS)
}

/// Rows count from 0.
#[derive(Default)]
pub struct Names<'a> {
    pub bound: Vec<Binding<'a>>,
    /// Each name that is read, with its row.
    pub read: Vec<(&'a str, usize)>,
}

pub struct Binding<'a> {
    /// `*` for an import of everything.
    pub name: &'a str,
    /// The name has its value once this row has run.
    pub last_row: usize,
    pub is_import: bool,
}

impl<'a> Names<'a> {
    /// Code that is too long to parse has none.
    pub fn of(code: &'a str) -> Self {
        let mut names = Self::default();
        let Some(tree) = parse(code) else { return names };
        let mut waiting = vec![(tree.root_node(), true)];
        while let Some((node, is_global)) = waiting.pop() {
            let field = |name: &str| node.child_by_field_name(name);
            let mut children: Vec<Node> = node.named_children(&mut node.walk()).collect();
            let (targets, end) = match node.kind() {
                "identifier" => {
                    names.read.push((&code[node.byte_range()], node.start_position().row));
                    continue;
                }
                "assignment" => (Vec::from_iter(field("left")), node),
                "for_statement" => (Vec::from_iter(field("left")), field("right").unwrap_or(node)),
                "as_pattern" => (Vec::from_iter(field("alias")), node),
                "named_expression" | "function_definition" | "class_definition" => {
                    (Vec::from_iter(field("name")), node)
                }
                "global_statement" | "import_statement" => (children.clone(), node),
                "import_from_statement" => (children.iter().skip(1).copied().collect(), node),
                _ => (Vec::new(), node),
            };
            let is_import = node.kind().starts_with("import_");
            if is_global || node.kind() == "global_statement" {
                let last_row = end.end_position().row;
                let bound = targets.iter().flat_map(|target| bound_by(*target, code));
                names.bound.extend(bound.map(|name| Binding { name, last_row, is_import }));
            }
            let member = match node.kind() {
                "attribute" => field("attribute"),
                "keyword_argument" => field("name"),
                _ => None,
            };
            let is_target = |child: &Node| child.kind() == "identifier" && targets.contains(child);
            children.retain(|child| !is_import && Some(*child) != member && !is_target(child));
            let has_own_scope = matches!(node.kind(), "function_definition" | "class_definition");
            waiting.extend(children.into_iter().map(|child| (child, is_global && !has_own_scope)));
        }
        names
    }

    /// The names that it reads before it binds them itself.
    pub fn given(&self) -> impl Iterator<Item = &'a str> {
        let mut first_bound = HashMap::new();
        for binding in &self.bound {
            let row = first_bound.entry(binding.name).or_insert(binding.last_row);
            *row = binding.last_row.min(*row);
        }
        let is_own =
            move |name: &str, row: usize| first_bound.get(name).is_some_and(|own| *own < row);
        self.read.iter().filter(move |(name, row)| !is_own(name, *row)).map(|(name, _)| *name)
    }
}

fn bound_by<'a>(target: Node, code: &'a str) -> Vec<&'a str> {
    let (mut names, mut waiting) = (Vec::new(), vec![target]);
    while let Some(node) = waiting.pop() {
        match node.kind() {
            "identifier" | "wildcard_import" => names.push(&code[node.byte_range()]),
            "aliased_import" => waiting.extend(node.child_by_field_name("alias")),
            "dotted_name" => waiting.extend(node.named_child(0)),
            "attribute" | "subscript" => {}
            _ => waiting.extend(node.named_children(&mut node.walk())),
        }
    }
    names
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_the_top_level_binds_is_bound() {
        let code = "import a.x, y as b\nfrom z import c\nd, (e, f) = one.two(key=three)\nfour.five = 1\n\
            with six as g:\n    for h in seven: pass\ndef i():\n    global j\n    local = 1";
        let names = Names::of(code);
        let mut bound: Vec<&str> = names.bound.iter().map(|it| it.name).collect();
        bound.sort_unstable();
        assert_eq!(bound.concat(), "abcdefghij");
        let is_read = |name| names.read.iter().any(|(read, _)| *read == name);
        assert!(["one", "three", "four", "six", "seven"].into_iter().all(is_read));
        assert!(!["two", "key", "five", "z", "local"].into_iter().any(is_read));
    }
}
