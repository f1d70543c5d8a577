//! Reads the statements, comments and literal values of Python code, with tree-sitter.

use tree_sitter::{Node, Parser, Tree};

use crate::text::regex;

/// Longer code is not parsed, since tree-sitter's error recovery is slow. Literal values are far shorter.
const LONGEST_CODE: usize = 256 << 10;
const DEEPEST_VALUE: usize = 64;

/// The statements and comments of some code. Rows count from 0, and columns are bytes.
#[derive(Default)]
pub struct Outline<'a> {
    /// In the order in which they start, so a compound statement comes before the statements in its body.
    pub statements: Vec<Statement<'a>>,
    pub comments: Vec<Comment<'a>>,
    /// What stands between the quotes of each string, or between the fields of an f-string.
    pub strings: Vec<&'a str>,
    pub is_valid: bool,
}

pub struct Statement<'a> {
    pub text: &'a str,
    pub row: usize,
    pub column: usize,
    pub last_row: usize,
    pub form: Form<'a>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Form<'a> {
    /// A call of `print`, and the fixed text that its output starts with.
    Print(&'a str),
    /// A statement that is only a string literal, with the string's text.
    Text(&'a str),
    /// A statement that is only a literal, such as `[1, 2]`, and so does nothing.
    Constant,
    /// An annotation with no value, `name: type`, which does nothing.
    Annotation,
    Expression,
    /// An assignment to a plain name of a value that is not a literal, or one by an operator such as `+=`.
    Computation,
    Other,
}

pub struct Comment<'a> {
    /// The comment's text, without the `#`.
    pub text: &'a str,
    pub row: usize,
    /// Whether the comment has its line to itself.
    pub is_alone: bool,
}

pub(super) fn parse(code: &str) -> Option<Tree> {
    if code.len() > LONGEST_CODE {
        return None;
    }
    let mut parser = Parser::new();
    parser.set_language(&tree_sitter_python::LANGUAGE.into()).ok()?;
    parser.parse(code, None)
}

/// `None` for code that is too long.
pub fn outline(code: &str) -> Option<Outline<'_>> {
    let tree = parse(code)?;
    let mut outline = Outline { is_valid: !tree.root_node().has_error(), ..Outline::default() };
    let mut waiting = vec![(tree.root_node(), "")];
    while let Some((node, parent)) = waiting.pop() {
        let (text, start) = (&code[node.byte_range()], node.start_position());
        if node.kind() == "comment" {
            let before = &code[node.start_byte() - start.column..node.start_byte()];
            let is_alone = before.trim().is_empty();
            outline.comments.push(Comment { text: &text[1..], row: start.row, is_alone });
        } else if node.kind() == "string_content" {
            outline.strings.push(text);
        } else if matches!(parent, "module" | "block") {
            let (last_row, form) = (node.end_position().row, form(node, code));
            let (row, column) = (start.row, start.column);
            outline.statements.push(Statement { text, row, column, last_row, form });
        }
        let children: Vec<Node> = node.named_children(&mut node.walk()).collect();
        waiting.extend(children.into_iter().rev().map(|child| (child, node.kind())));
    }
    Some(outline)
}

fn form<'a>(statement: Node, code: &'a str) -> Form<'a> {
    let ("expression_statement", Some(node)) = (statement.kind(), statement.named_child(0)) else {
        return Form::Other;
    };
    let field = |name: &str| node.child_by_field_name(name);
    let opening_text = |string: Node| {
        let content = string.named_child(1).filter(|part| part.kind() == "string_content");
        content.map_or("", |content| &code[content.byte_range()])
    };
    let is_print = |name: Node| regex!(r"(?:^|\.)p?print$").is_match(&code[name.byte_range()]);
    let has_fields = |string: Node| {
        string.named_children(&mut string.walk()).any(|part| part.kind() == "interpolation")
    };
    let is_constant = |node: Node| canonical(node, code, Calls::Refused, 0).is_some();
    match (node.kind(), field("left"), field("right")) {
        ("call", ..) if field("function").is_some_and(is_print) => {
            let first = field("arguments").and_then(|arguments| arguments.named_child(0));
            Form::Print(first.filter(|first| first.kind() == "string").map_or("", opening_text))
        }
        ("string", ..) if has_fields(node) => Form::Expression,
        ("string", ..) if statement.named_child_count() == 1 => Form::Text(opening_text(node)),
        ("assignment", _, None) => Form::Annotation,
        ("assignment", _, Some(value)) if is_constant(value) => Form::Other,
        ("assignment" | "augmented_assignment", Some(name), _) => {
            if name.kind() == "identifier" {
                Form::Computation
            } else {
                Form::Other
            }
        }
        _ if is_constant(statement) => Form::Constant,
        _ => Form::Expression,
    }
}

/// The canonical spelling of a literal value such as `[1,"a"]` or `Point(x=1)`. Two texts that differ
/// only in spaces, in quotes or in the order of a set get the same spelling. `None` if `text` is not
/// such a value.
pub fn value(text: &str) -> Option<String> {
    // The parser is slow to give up on prose. In a literal, two words stand side by side only inside a
    // string.
    if regex!(r#"\A[^'"\#]*[A-Za-z] +[A-Za-z]"#).is_match(text) {
        return None;
    }
    let tree = parse(text)?;
    let root = tree.root_node();
    let is_one = !root.has_error() && root.named_child_count() == 1;
    let statement =
        root.named_child(0).filter(|one| is_one && one.kind() == "expression_statement");
    canonical(statement?, text, Calls::Allowed, 0)
}

#[derive(Clone, Copy, PartialEq)]
enum Calls {
    Allowed,
    Refused,
}

fn canonical(node: Node, code: &str, calls: Calls, depth: usize) -> Option<String> {
    if depth > DEEPEST_VALUE {
        return None;
    }
    let text = &code[node.byte_range()];
    let inner = |child: Node| canonical(child, code, calls, depth + 1);
    let parts = || node.named_children(&mut node.walk()).map(inner).collect::<Option<Vec<_>>>();
    let field = |name: &str| node.child_by_field_name(name);
    Some(match node.kind() {
        "integer" | "float" | "true" | "false" | "none" => text.into(),
        "ellipsis" if depth > 1 => text.into(),
        "unary_operator" if text.starts_with('-') => format!("-{}", parts()?.concat()),
        "string" => {
            let quoted = regex!(r#"(?s)\A(b?)(?:'(.*)'|"(.*)")\z"#).captures(text)?;
            let content = quoted.get(2).or(quoted.get(3))?.as_str();
            format!("{}'{}'", &quoted[1], content.replace("\\'", "'").replace("\\\"", "\""))
        }
        "expression_statement" if node.child_count() == 1 => parts()?.concat(),
        "tuple" | "argument_list" | "expression_statement" => format!("({},)", parts()?.join(",")),
        "list" => format!("[{}]", parts()?.join(",")),
        "dictionary" => format!("{{{}}}", parts()?.join(",")),
        "pair" => parts()?.join(":"),
        "set" => {
            let mut members = parts()?;
            members.sort();
            format!("{{{}}}", members.join(","))
        }
        "keyword_argument" => {
            format!("{}={}", &code[field("name")?.byte_range()], inner(field("value")?)?)
        }
        "call" if calls == Calls::Allowed => {
            let name = &code[field("function")?.byte_range()];
            regex!(r"^[A-Za-z_][A-Za-z0-9_.]*$").find(name)?;
            format!("{name}{}", inner(field("arguments")?)?)
        }
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_spellings_of_a_value_agree_and_two_values_do_not() {
        let same = [("[1,\"a\"]", "[1, 'a']"), ("{2, 1}", "{1, 2}"), ("P(x = -1)", "P(x=-1)")];
        for (one, other) in same.into_iter().chain([("P('two words')", "P(\"two words\")")]) {
            assert!(value(one).is_some() && value(one) == value(other), "{one}");
        }
        for (one, other) in [("1", "1.0"), ("[1, 2]", "[2, 1]"), ("(1,)", "1"), ("'a b'", "'ab'")] {
            assert_ne!(value(one), value(other));
        }
        for text in ["add them", "x", "f(x)", "1 + 1", "(1)", "", &"[".repeat(9000)] {
            assert_eq!(value(text), None, "{text}");
        }
    }
}
