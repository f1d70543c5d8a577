//! Tells the elements that only lay out a page from those that may show output in a way of their own.

use crate::page::markup::node::Markup;
use crate::page::markup::tags;
use crate::text::{first_group, is_among, regex};

const IMAGES: &str = "img image picture figure svg video canvas iframe";
const LAYOUT: &str = "a b body br center col column columns dd details dl dt em h1 h2 h3 h4 h5 h6 hr i include li link meta ol p \
    panel raw script section small span step steps strong style sub summary sup tab tabitem table tabs tbody td th thead tr ul";

/// The markup for the image or unknown element that a wrapper's line starts, if it starts either.
pub fn unknown_in(line: &str) -> Option<Markup> {
    let name =
        regex!(r"^<([A-Za-z][-\w.]*)|^\{(?:%|\{[<%])-? *(\w[-\w]*)|^:::+ *\{?\.?([A-Za-z][-\w]*)");
    let name = name.captures(line).and_then(first_group)?.to_lowercase();
    if line.contains("<img") || is_among(&name, IMAGES) {
        return Some(Markup::Image);
    }
    let class = regex!(r#"\bclass(?:Name)?=["']([^"']*)"#).captures(line).and_then(first_group);
    let names = if name == "div" { class.unwrap_or("section") } else { &name };
    let is_known = |word: &str| {
        is_among(word, LAYOUT) || is_among(word, tags::NOTES) || word.starts_with("end")
    };
    let is_closed = line.contains("</") || line.trim_end().ends_with("/>");
    (!names.split([' ', '-', '_']).any(is_known)).then_some(Markup::Element { is_open: !is_closed })
}
