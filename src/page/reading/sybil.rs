//! The comments that tell Sybil, a tool for testing documentation, what to run.

use super::part::Part;
use crate::page::promise::language::Language;
use crate::page::promise::marks::Marks;
use crate::text::{dedent, regex};

/// Python that forgets every variable, as `clear-namespace` does.
const CLEAR: &str =
    "__ = [globals().pop(name) for name in list(globals()) if not name.startswith('__')]";

pub enum Order {
    /// Code that readers do not see, with its language and its first line.
    Run(Language, String, usize),
    SkipNext(Marks),
    SkipFromHere(Marks),
    EndSkipping,
}

/// `None` for a comment that is not meant for Sybil.
pub fn order_in(comment: &Part) -> Option<Order> {
    // Sybil's manual writes its comments with three hyphens too.
    let text = comment.text.trim_start_matches('-').trim_end_matches('-');
    let (head, body) = text.split_once('\n').unwrap_or((text, ""));
    if head.trim() == "clear-namespace" {
        return Some(Order::Run(Language::Python, CLEAR.into(), comment.span.line));
    }
    if let Some(found) = regex!(r"^ *invisible-code(?:-block)?::? *(\w+) *$").captures(head) {
        let (language, code) = (Language::tagged(&found[1])?, dedent(body));
        let blank = code.lines().take_while(|line| line.trim().is_empty()).count();
        let code = code.trim_start_matches('\n').into();
        return Some(Order::Run(language, code, comment.span.line + 1 + blank));
    }
    let (_, [action, rest]) =
        regex!(r#"^ *skip::? *(next|start|end)((?: +["'i].*)?) *$"#).captures(head)?.extract();
    let marks = match rest.trim().strip_prefix("if") {
        Some(condition) => Marks::skipped_if(condition),
        None => Marks { skip: Some(format!("it is marked `skip: {action}`")), ..Marks::default() },
    };
    Some(match action {
        "next" => Order::SkipNext(marks),
        "start" => Order::SkipFromHere(marks),
        _ => Order::EndSkipping,
    })
}
