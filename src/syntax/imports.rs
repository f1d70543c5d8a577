//! Finds the files that Python code imports or runs, with tree-sitter.

use tree_sitter::Node;

use super::python::parse;
use crate::text::regex;

/// The paths of the files that some code uses. The files need not exist.
#[derive(Default)]
pub struct Imports {
    pub imported: Vec<String>,
    /// The files that the code runs as scripts.
    pub run: Vec<String>,
}

impl Imports {
    /// `name` is the path of the file that holds `code`. Relative imports are resolved from there.
    pub fn of(code: &str, name: &str) -> Self {
        let mut found = Self::default();
        let is_worth_parsing = code.contains("import") || code.contains(".py");
        let Some(tree) = is_worth_parsing.then(|| parse(code)).flatten() else { return found };
        let text = |node: Node| &code[node.byte_range()];
        // Set once the current statement has named a way to run Python, such as `sys.executable` or
        // `exec`. The next `.py` file in the statement then counts as run.
        let mut starts_python = false;
        let mut waiting = vec![tree.root_node()];
        while let Some(node) = waiting.pop() {
            match node.kind() {
                "import_statement" | "import_from_statement" => found.add(node, code, name),
                "attribute" => starts_python |= text(node) == "sys.executable",
                "identifier" => starts_python |= matches!(text(node), "run_path" | "exec"),
                "string_content" => {
                    starts_python |= regex!(r"^python[0-9.]*\b").is_match(text(node));
                    if starts_python && let Some(file) = regex!(r"[-\w./]+\.py\b").find(text(node))
                    {
                        found.run.push(file.as_str().trim_start_matches("./").into());
                        starts_python = false;
                    }
                }
                kind if kind.ends_with("_statement") => starts_python = false,
                _ => {}
            }
            let children: Vec<Node> = node.named_children(&mut node.walk()).collect();
            waiting.extend(children.into_iter().rev());
        }
        // IPython's `%run` and `!python` are not Python syntax, so the parser has no node for them.
        let magics = regex!(r"(?m)^[ \t]*[%!](?:run|python[0-9.]*) +(?:\./)?([-\w./]+\.py)\b");
        found.run.extend(magics.captures_iter(code).map(|magic| magic[1].into()));
        found
    }

    fn add(&mut self, statement: Node, code: &str, name: &str) {
        let from = statement.child_by_field_name("module_name");
        let from = from.map_or("", |module| &code[module.byte_range()]);
        let dots = from.len() - from.trim_start_matches('.').len();
        let folders: Vec<&str> = name.split('/').collect();
        let base = if dots == 0 { &[] } else { &folders[..folders.len().saturating_sub(dots)] };
        let package = format!("{}.{from}", base.join("."));
        self.imported.extend(files_of(&package));
        for member in statement.children_by_field_name("name", &mut statement.walk()) {
            let member = member.child_by_field_name("name").unwrap_or(member);
            self.imported.extend(files_of(&format!("{package}.{}", &code[member.byte_range()])));
        }
    }

    pub fn uses(&self, file: &str) -> bool {
        self.imported.iter().chain(&self.run).any(|path| path == file)
    }
}

/// The files that an import of `module` may read. Importing `a.b` runs `a/__init__.py` too.
pub fn files_of(module: &str) -> Vec<String> {
    let parts: Vec<&str> = module.split('.').filter(|part| !part.is_empty()).collect();
    let paths = (1..=parts.len()).map(|length| parts[..length].join("/"));
    paths.flat_map(|path| [format!("{path}.py"), format!("{path}/__init__.py")]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_code_uses_a_file_and_a_comment_or_a_string_does_not() {
        let using = [
            "import os, till as t",
            "from till import *",
            "def f():\n    from till import (\n        total,\n    )",
            "subprocess.run([\n    sys.executable,\n    './till.py',\n])",
            "os.system('python3 till.py')",
            "exec(open('till.py').read())",
            "%run till.py",
        ];
        for code in using {
            assert!(Imports::of(code, "a.py").uses("till.py"), "{code}");
        }
        let naming = ["# import till", "'''\nimport till\n'''", "exec('1')\nprint('till.py')"];
        for code in naming {
            assert!(!Imports::of(code, "a.py").uses("till.py"), "{code}");
        }
        assert!(Imports::of("from . import till", "shop/a.py").uses("shop/till.py"));
    }
}
