//! Splits SQL into statements, whatever its dialect.

use std::borrow::Cow;

use crate::text::{is_among, regex};

/// The first words of statements that return rows.
const QUERIES: &str = "select with from values table show desc describe explain summarize pivot \
    unpivot pragma call execute";
const OTHER_STATEMENTS: &str = "abort add alter analyze attach begin cache checkpoint clear close \
    cluster comment commit copy create deallocate declare delete delimiter detach do drop end exec \
    export fetch force go grant import insert install load lock merge msck optimize prepare refresh \
    reindex release rename replace reset revoke rollback savepoint set start truncate uncache update \
    use vacuum";

pub struct SqlStatement<'a> {
    pub text: &'a str,
    /// The line of the code on which `text` starts, counted from 0.
    pub row: usize,
    /// The statement's words outside quotes, comments and brackets, in lower case and one space apart.
    words: String,
}

/// Removes the dot commands of `sqlite3` and DuckDB that only choose how a result is laid out, such as
/// `.mode box`. Results are compared in the same way in all of those layouts.
pub fn without_style_commands(code: &str) -> Cow<'_, str> {
    regex!(r"(?m)^\.(?:headers? +\w+|mode +(?:box|columns?|csv|duckbox|list|markdown|qbox|table|tabs)|(?:max)?width[- 0-9]*) *$")
        .replace_all(code, "")
}

/// Each word, punctuation mark and quoted text, with its byte offset. Comments are left out.
fn tokens(code: &str) -> impl Iterator<Item = (usize, &str)> {
    let token = regex!(
        r#"(?s)--[^\n]*|/\*.*?\*/|'(?:[^']|'')*'|"[^"]*"|`[^`]*`|(\$(?:[^\W\d]\w*)?\$)|\w+|\S"#
    );
    let mut done = 0;
    let next = move || {
        let found = token.captures_at(code, done)?;
        let start = found.get_match().start();
        done = found.get_match().end();
        if let Some(tag) = found.get(1).map(|tag| tag.as_str()) {
            done = code[done..].find(tag).map_or(code.len(), |length| done + length + tag.len());
        }
        Some((start, &code[start..done]))
    };
    let is_remark = |text: &str| ["--", "/*"].iter().any(|sign| text.starts_with(sign));
    std::iter::from_fn(next).filter(move |(_, text)| !is_remark(text))
}

pub fn statements(code: &str) -> Vec<SqlStatement<'_>> {
    let (mut all, mut words, mut start) = (Vec::new(), Vec::new(), None);
    let (mut depth, mut row, mut counted) = (0_usize, 0, 0);
    let mut end_at = |start: Option<usize>, end: usize, words: &mut Vec<String>| {
        let Some(start) = start else { return };
        (row, counted) = (row + code[counted..start].matches('\n').count(), start);
        all.push(SqlStatement {
            text: &code[start..end],
            row,
            words: std::mem::take(words).join(" "),
        });
    };
    for (place, token) in tokens(code) {
        // A trigger's body has statements of its own, and ends in `; END`.
        let is_in_trigger = || {
            words.iter().take(3).any(|word| word == "trigger")
                && words.iter().any(|word| word == "begin")
                && !words.ends_with(&[";".into(), "end".into()])
        };
        match token {
            ";" if !is_in_trigger() => {
                end_at(start.take(), place, &mut words);
                depth = 0;
                continue;
            }
            "(" => depth += 1,
            ")" => depth = depth.saturating_sub(1),
            quoted if quoted.starts_with(['\'', '"', '`', '$']) => {}
            word if depth == 0 => words.push(word.to_lowercase()),
            _ => {}
        }
        start.get_or_insert(place);
    }
    end_at(start, code.len(), &mut words);
    all
}

impl SqlStatement<'_> {
    /// Whether a client would show rows for this statement.
    pub fn is_query(&self) -> bool {
        let mut words = self.words.split(' ');
        self.text.starts_with('(')
            || words.next().is_some_and(|first| is_among(first, QUERIES))
            || words.any(|word| word == "returning")
    }
}

/// Whether a line may be where a statement, a comment or a client's command starts.
pub fn may_start_code(line: &str) -> bool {
    let line = line.trim_start();
    let word = line.split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap_or("");
    [QUERIES, OTHER_STATEMENTS].iter().any(|words| is_among(&word.to_lowercase(), words))
        || regex!(r"^(?:--(?:[^-]|$)|/|[.\\#!%{<$@]|\(\s*(?:[^\s0-9]|$))").is_match(line)
}

pub fn has_query(code: &str) -> bool {
    statements(&without_style_commands(code)).iter().any(SqlStatement::is_query)
}

/// The first command to the client itself, such as `.tables` or `\d`, that does more than choose a layout.
pub fn client_command(code: &str) -> Option<String> {
    let is_command = |it: &SqlStatement| regex!(r"^[.\\][a-z]").is_match(it.text);
    let code = without_style_commands(code);
    Some(statements(&code).into_iter().find(is_command)?.text.lines().next()?.trim().into())
}

pub fn asks_for_a_plan(code: &str) -> bool {
    statements(&without_style_commands(code)).iter().any(|it| it.words.starts_with("explain"))
}

/// Whether the order of the result's rows matters: a query has an outer `ORDER BY`, or is a `DESCRIBE`
/// or an `EXPLAIN`.
pub fn is_ordered(code: &str) -> bool {
    statements(&without_style_commands(code)).iter().any(|it| {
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
    fn a_tagged_quote_and_a_case_in_a_trigger_end_nothing() {
        let trigger = "create trigger t after insert on a begin select case when 1 then 2 end; end";
        let code = format!("select $a$ $$; $b$; $a$, $1;{trigger};");
        let found: Vec<_> = statements(&code).iter().map(|it| it.text).collect();
        assert_eq!(found, ["select $a$ $$; $b$; $a$, $1", trigger]);
    }

    #[test]
    fn only_the_outer_query_orders_the_result() {
        assert!(is_ordered("SELECT a FROM t ORDER\n BY a") && is_ordered("(from t order by a);"));
        assert!(!is_ordered("select rank() over (order by a), 'order by' from t -- order by"));
    }
}
