//! The options at the top of a fence: MyST's `:name: value` lines or YAML, and Quarto's `#|` lines.

use yaml_rust2::Yaml;

use super::tag::Info;
use crate::page::markup::node::Node;
use crate::text::is_among;

/// Options are looked for in at most this many lines at the top of a fence.
const MOST_LINES: usize = 1000;

/// The name and value of each option. A list value is stored as its items, separated by spaces.
pub struct FenceOptions(Vec<(String, String)>);

impl FenceOptions {
    /// Takes MyST's options off the node's text. Quarto's are comments, and stay.
    pub fn take(info: &Info, node: &mut Node) -> Self {
        let lines: Vec<&str> = node.text.lines().take(MOST_LINES).collect();
        let (mut options, mut length) = (Vec::new(), 0);
        if info.directive.is_some() && lines.first() == Some(&"---") {
            length = lines[1..].iter().position(|line| *line == "---").map_or(0, |end| end + 2);
            options = of_yaml(&lines[length.min(1)..length.saturating_sub(1)]);
        } else if info.directive.is_some() {
            options.extend(lines.iter().map_while(|line| pair(line.trim().strip_prefix(':')?)));
            length = options.len();
        }
        options.extend(of_yaml(&Vec::from_iter(
            lines.iter().map_while(|line| line.strip_prefix("#|")),
        )));
        if length > 0 {
            length += usize::from(lines.get(length).is_some_and(|line| line.trim().is_empty()));
            node.text = node.text.splitn(length + 1, '\n').nth(length).unwrap_or("").into();
            node.span.line += length;
        }
        Self(options)
    }

    pub fn get(&self, names: &str) -> Option<&str> {
        self.0.iter().find(|(name, _)| is_among(name, names)).map(|(_, value)| value.as_str())
    }
}

fn pair(line: &str) -> Option<(String, String)> {
    let (name, value) = line.trim().split_once(':')?;
    Some((name.to_string(), value.trim().trim_matches(['"', '\'']).to_string()))
}

/// Parses options as YAML. If that gives no mapping, as with Quarto's `#|eval:false`, each line is read as
/// `name:value`.
fn of_yaml(lines: &[&str]) -> Vec<(String, String)> {
    fn text(value: &Yaml) -> String {
        match value {
            Yaml::Boolean(is_on) => is_on.to_string(),
            Yaml::Array(items) => Vec::from_iter(items.iter().map(text)).join(" "),
            _ => crate::yaml::scalar(value).unwrap_or_default(),
        }
    }
    if lines.is_empty() {
        return Vec::new();
    }
    match crate::yaml::load(&lines.join("\n")) {
        Ok(Yaml::Hash(pairs)) => {
            pairs.iter().map(|(name, value)| (text(name), text(value))).collect()
        }
        _ => lines.iter().filter_map(|line| pair(line)).collect(),
    }
}
