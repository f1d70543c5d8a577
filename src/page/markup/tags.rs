//! The tags of verbatim text that is not code to run. Formats share them, since all use Pygments' names.

pub const TERMINAL: &str = "console shell-session shellsession sh-session terminal";
pub const OUTPUT: &str = "output error log stdout stderr traceback pytb testoutput result";
pub const TEXT: &str = "text txt plaintext plain none nohighlight no-highlight parsed-literal ansi";
pub const DATA: &str = "json jsonl ndjson csv tsv";
pub const SETTINGS: &str = "yaml yml toml ini cfg conf config properties env dotenv xml html css scss jsonc json5 hcl \
    markdown md mdx rst diff patch dockerfile docker makefile make gitignore requirements jinja jinja2 nginx proto protobuf";
pub const DRAWINGS: &str = "mermaid dot graphviz plantuml puml d2 svgbob tree math latex tex bibtex toctree image contents";
/// The names of elements that set a remark apart, in any format.
pub const NOTES: &str = "admonition alert aside attention callout caution challenge danger deprecated discussion epigraph \
    exercise hint important info instructor keypoints margin note seealso sidebar solution spoiler tip todo topic versionadded versionchanged warning";
