//! The global names that Python code binds, reads and changes.

use std::collections::{HashMap, HashSet};

use tree_sitter::Node;

use super::python::parse;

use crate::text::is_among;

const SCOPES: &str = "function_definition class_definition lambda list_comprehension set_comprehension \
    dictionary_comprehension generator_expression";
const DEEPEST_SCOPE: usize = 32;
const BUILTINS: &str = "abs all any ascii bin bool bytearray bytes callable chr complex dict dir divmod \
    enumerate filter float format frozenset getattr hasattr hash help hex id input int isinstance issubclass iter len list \
    map max min next object oct open ord pow print range repr reversed round set slice sorted str sum tuple type vars zip";

/// Whether `name` is one of the common functions and types that Python has without an import.
pub fn is_builtin(name: &str) -> bool {
    is_among(name, BUILTINS)
}

/// The global names of some code. A row is a line of the code, counted from 0.
#[derive(Default)]
pub struct Names<'a> {
    pub bound: Vec<Binding<'a>>,
    /// Each read of a global name, with its row.
    pub read: Vec<(&'a str, usize)>,
    /// The global names whose values the code may change in place: by a method call, an assignment to
    /// an item or attribute, `del`, or an operator such as `+=`.
    pub changed: Vec<&'a str>,
}

pub struct Binding<'a> {
    /// `*` for an import of everything.
    pub name: &'a str,
    /// The name has its value once this row has run.
    pub last_row: usize,
    pub is_import: bool,
}

impl<'a> Names<'a> {
    /// Code that is too long to parse gives no names.
    pub fn of(code: &'a str) -> Self {
        let mut names = Self::default();
        let Some(tree) = parse(code) else { return names };
        // For each scope, the index of the enclosing scope and the local names. Scope 0 is the top level.
        let mut scopes: Vec<(usize, HashSet<&str>)> = vec![Default::default()];
        let (mut reads, mut changes) = (Vec::new(), Vec::new());
        let mut waiting = vec![(tree.root_node(), 0)];
        while let Some((node, scope)) = waiting.pop() {
            let field = |name: &str| node.child_by_field_name(name);
            let mut children: Vec<Node> = node.named_children(&mut node.walk()).collect();
            changes.extend(changed_by(node).map(|name| (&code[name.byte_range()], scope)));
            let (targets, end) = match node.kind() {
                "identifier" => {
                    reads.push((&code[node.byte_range()], node.start_position().row, scope));
                    continue;
                }
                "assignment" => (Vec::from_iter(field("left")), node),
                "parameters" | "lambda_parameters" => (
                    children.iter().filter_map(|it| it.named_child(0).or(Some(*it))).collect(),
                    node,
                ),
                "for_statement" | "for_in_clause" => {
                    (Vec::from_iter(field("left")), field("right").unwrap_or(node))
                }
                "as_pattern" => (Vec::from_iter(field("alias")), node),
                "named_expression" | "function_definition" | "class_definition" => {
                    (Vec::from_iter(field("name")), node)
                }
                "global_statement" | "import_statement" => (children.clone(), node),
                "import_from_statement" => (children.iter().skip(1).copied().collect(), node),
                _ => (Vec::new(), node),
            };
            let is_import = node.kind().starts_with("import_");
            let bound = targets.iter().flat_map(|target| bound_by(*target, code));
            if scope == 0 || node.kind() == "global_statement" {
                let last_row = end.end_position().row;
                names.bound.extend(bound.map(|name| Binding { name, last_row, is_import }));
            } else {
                scopes[scope].1.extend(bound);
            }
            let member = match node.kind() {
                "attribute" => field("attribute"),
                "keyword_argument" => field("name"),
                _ => None,
            };
            let is_target = |child: &Node| child.kind() == "identifier" && targets.contains(child);
            children.retain(|child| !is_import && Some(*child) != member && !is_target(child));
            let mut inner = scope;
            if is_among(node.kind(), SCOPES) {
                inner = scopes.len();
                scopes.push((scope, HashSet::new()));
            }
            waiting.extend(children.into_iter().map(|child| (child, inner)));
        }
        let is_global = |name: &str, scope: usize| {
            let around = std::iter::successors(Some(scope), |&it| (it > 0).then(|| scopes[it].0));
            around.take(DEEPEST_SCOPE).all(|it| !scopes[it].1.contains(name))
        };
        names.read =
            reads.into_iter().filter(|it| is_global(it.0, it.2)).map(|it| (it.0, it.1)).collect();
        names.changed =
            changes.into_iter().filter(|it| is_global(it.0, it.1)).map(|it| it.0).collect();
        names
    }

    /// The names that the code reads before it binds them, and so must get from earlier code or the builtins.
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

/// The variable that `node` may change in place: the `a` of `a.append(1)`, `a.b[0] = 1`, `del a[0]` or
/// `a += 1`.
fn changed_by(node: Node) -> Option<Node> {
    let is_part = |target: &Node| matches!(target.kind(), "attribute" | "subscript");
    let target = match node.kind() {
        "call" => node.child_by_field_name("function").filter(is_part),
        "assignment" => node.child_by_field_name("left").filter(is_part),
        "augmented_assignment" => node.child_by_field_name("left"),
        "delete_statement" => node.named_child(0),
        _ => None,
    };
    let parts =
        std::iter::successors(
            target,
            |part| if is_part(part) { part.named_child(0) } else { None },
        );
    parts.last().filter(|root| root.kind() == "identifier")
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

    #[test]
    fn a_parameter_or_a_local_is_no_name_of_the_top_level() {
        let names = Names::of(
            "def f(a, b=one, *c):\n    d = [e for e in two]\n    d.append(a + c)\n    three[b] = 1\nfour += (lambda g: g)(0)",
        );
        let mut read = Vec::from_iter(names.given());
        read.sort_unstable();
        assert_eq!(
            (read, names.changed),
            (vec!["four", "one", "three", "two"], vec!["four", "three"])
        );
    }
}
