//! Splits SQL into statements, whatever its dialect.

use crate::text::regex;

pub struct Statement<'a> {
    pub text: &'a str,
    /// The row that `text` starts on.
    pub row: usize,
    /// Its words outside quotes, comments and brackets, in lower case and one space apart.
    words: String,
}

pub fn statements(code: &str) -> Vec<Statement<'_>> {
    let token =
        regex!(r#"(?s)--[^\n]*|/\*.*?\*/|'(?:[^']|'')*'|"[^"]*"|`[^`]*`|\$\$.*?\$\$|\w+|\S"#);
    let (mut all, mut words, mut start) = (Vec::new(), Vec::new(), None);
    let (mut depth, mut row, mut counted) = (0_usize, 0, 0);
    let mut end_at = |start: Option<usize>, end: usize, words: &mut Vec<String>| {
        let Some(start) = start else { return };
        (row, counted) = (row + code[counted..start].matches('\n').count(), start);
        all.push(Statement {
            text: &code[start..end],
            row,
            words: std::mem::take(words).join(" "),
        });
    };
    for found in token
        .find_iter(code)
        .filter(|it| !it.as_str().starts_with("--") && !it.as_str().starts_with("/*"))
    {
        // A trigger's body has statements of its own.
        let is_in_trigger = || {
            words.iter().take(3).any(|word| word == "trigger")
                && words.iter().any(|word| word == "begin")
                && words.last().is_some_and(|word| word != "end")
        };
        match found.as_str() {
            ";" if !is_in_trigger() => {
                end_at(start.take(), found.start(), &mut words);
                depth = 0;
                continue;
            }
            "(" => depth += 1,
            ")" => depth = depth.saturating_sub(1),
            quoted if quoted.starts_with(['\'', '"', '`', '$']) => {}
            word if depth == 0 => words.push(word.to_lowercase()),
            _ => {}
        }
        start.get_or_insert(found.start());
    }
    end_at(start, code.len(), &mut words);
    all
}

impl Statement<'_> {
    /// Whether a client would show rows for it.
    pub fn is_query(&self) -> bool {
        self.text.starts_with('(')
            || regex!(r"^(?:select|with|from|values|table|show|desc|describe|explain|summarize|pivot|unpivot|pragma|call)\b|\breturning\b").is_match(&self.words)
    }
}

pub fn has_query(code: &str) -> bool {
    statements(code).iter().any(Statement::is_query)
}

/// Whether the order of its results' rows is part of what they say.
pub fn is_ordered(code: &str) -> bool {
    statements(code).iter().any(|it| {
        match it.text.trim_end().strip_prefix('(').and_then(|inner| inner.strip_suffix(')')) {
            Some(inner) if it.words.is_empty() => {
                is_ordered(inner.trim_start_matches(['(', ' ', '\t', '\n']))
            }
            _ => {
                it.is_query()
                    && regex!(r"\border by\b|^(?:desc|describe|explain)\b").is_match(&it.words)
            }
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_semicolon_outside_quotes_comments_and_triggers_ends_a_statement() {
        let code = "-- a;\nselect ';' /* ; */;;\ncreate trigger t after insert on a begin select 1; end;\n\nselect 2";
        let found: Vec<_> = statements(code).iter().map(|it| (it.row, it.is_query())).collect();
        assert_eq!(found, [(1, true), (2, false), (4, true)]);
    }

    #[test]
    fn only_the_outer_query_orders_the_result() {
        assert!(is_ordered("SELECT a FROM t ORDER\n BY a") && is_ordered("(from t order by a);"));
        assert!(!is_ordered("select rank() over (order by a), 'order by' from t -- order by"));
    }
}
