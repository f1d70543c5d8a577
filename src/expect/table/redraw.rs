//! Corrects a block that has tables, and redraws each changed table in the page's own style with
//! aligned columns.

use anyhow::Result;
use unicode_width::UnicodeWidthStr;

use super::parse::{self, BARS, TextTable, is_rule};
use super::spelling::SPACE;
use super::{BETWEEN_CELLS, BOTTOM, TOP, TextWithTables, paired};
use crate::expect::rewrite::{NewLine, Sample, rewrite_lines};
use crate::expect::{Output, Strictness};
use crate::text::regex;

/// Corrects the block `old` from two runs. `None` if the output has no table.
pub fn rewrite(
    old: &str,
    samples: &[Sample; 2],
    code: &str,
    strictness: &Strictness,
) -> Option<Result<Vec<NewLine>>> {
    let [first, second] = samples.each_ref().map(|sample| paired(old, sample.output, strictness));
    let is_paired = first.is_some() && second.is_some();
    let (page, printed) = match first.zip(second) {
        Some(((page, first, _), (_, second, _))) => (page, [first, second]),
        None => {
            let page = TextWithTables { tables: Vec::new(), ..TextWithTables::new(old, false) };
            (
                page,
                samples.each_ref().map(|sample| TextWithTables::new(&sample.output.shown(), false)),
            )
        }
    };
    if printed[0].tables.is_empty() {
        return None;
    }
    let ((text, origins), outputs) =
        (page.plain(), printed.each_ref().map(|side| Output::new(side.plain().0)));
    let samples = [0, 1].map(|run| Sample { output: &outputs[run], folders: samples[run].folders });
    let model = if is_paired { &page } else { &printed[0] };
    Some(rewrite_lines(&text, samples, code, strictness).map(|plain| {
        let (mut lines, mut rest) = (Vec::new(), &plain[..]);
        let as_it_was = |line: &NewLine| NewLine {
            kept: line.kept.map(|index| origins[index]),
            ..line.clone()
        };
        for table in &model.tables {
            let Some(top) = rest.iter().position(|line| line.text == TOP) else { break };
            let Some(length) = rest[top..].iter().position(|line| line.text.starts_with(BOTTOM))
            else {
                break;
            };
            let own = &rest[top..=top + length];
            lines.extend(rest[..top].iter().map(as_it_was));
            let is_same_size = length == table.rows.len() + 2 + usize::from(table.types.is_some());
            if is_paired && is_same_size && own.iter().all(|line| line.kept.is_some()) {
                lines.extend(
                    table
                        .lines
                        .clone()
                        .map(|line| NewLine { kept: Some(line), text: page.lines[line].clone() }),
                );
            } else {
                lines.extend(
                    draw(own, table, &model.lines)
                        .into_iter()
                        .map(|text| NewLine { kept: None, text }),
                );
            }
            rest = &rest[top + length + 1..];
        }
        lines.extend(rest.iter().map(as_it_was));
        lines
    }))
}

/// Redraws `plain`, a table in the plain style, in the style of `model`, which was parsed from `lines`.
fn draw(plain: &[NewLine], model: &TextTable, lines: &[String]) -> Vec<String> {
    let cells = |line: &NewLine| -> Option<Vec<String>> {
        let inner = line.text.strip_prefix("│ ")?.strip_suffix(" │")?;
        let escaped = |cell: &str| {
            let cell = cell.replace(SPACE, " ");
            if !matches!(model.style, parse::Style::Bars) { cell } else { cell.replace('|', "\\|") }
        };
        Some(inner.split(BETWEEN_CELLS).map(escaped).collect())
    };
    let body = &plain[1..plain.len() - 1];
    let columns = body.first().and_then(cells).map_or(1, |names| names.len());
    let left_out =
        |line: &NewLine| vec![if line.text == "..." { "..." } else { "…" }.to_string(); columns];
    let rows: Vec<Vec<String>> =
        body.iter().map(|line| cells(line).unwrap_or_else(|| left_out(line))).collect();
    let (heading, rows) = rows.split_at(rows.len().min(1 + usize::from(model.types.is_some())));
    let own = &lines[model.lines.clone()];
    if !own.iter().any(|line| is_rule(line)) {
        let has_header = model.rows.first().is_some_and(|first| first.line > model.header.line);
        let heading = if has_header { heading } else { &[] };
        return heading.iter().chain(rows).map(|row| listed(row, model.style)).collect();
    }
    let grid = Grid::new(&lines[model.header.line], heading, rows);
    let size = plain[plain.len() - 1].text.as_str();
    let mut drawn = Vec::new();
    let body_starts = (model.header.line..model.lines.end)
        .find(|&line| is_rule(&lines[line]) && !lines[line].starts_with(BARS));
    for line in model.lines.clone() {
        let (text, is_past_header) =
            (lines[line].as_str(), body_starts.is_some_and(|start| line > start));
        let is_last_rule = is_rule(text)
            && !lines[line + 1..model.lines.end]
                .iter()
                .any(|later| later.contains('|') || later.contains(BARS) || is_rule(later));
        if line == model.header.line {
            drawn.push(grid.row(&heading[0], true));
        } else if model.types.as_ref().is_some_and(|types| types.line == line) {
            drawn.push(grid.row(&heading[heading.len() - 1], true));
        } else if is_rule(text) && text.starts_with(BARS) && !is_past_header {
            drawn.push(grid.row(&vec!["---".into(); columns], true));
        } else if is_rule(text) && (!is_past_header || is_last_rule) {
            drawn.push(grid.rule(text));
        } else if model.size.as_ref().is_some_and(|size| size.line == line) && !text.contains(BARS)
        {
            let mut numbers = regex!("[0-9]+").find_iter(size).map(|number| number.as_str());
            drawn.push(
                regex!("[0-9_]+")
                    .replace_all(text, |old: &regex::Captures| {
                        numbers.next().unwrap_or(&old[0]).to_string()
                    })
                    .into(),
            );
        }
        if Some(line) == body_starts {
            drawn.extend(rows.iter().map(|row| grid.row(row, false)));
        }
    }
    drawn
}

fn listed(cells: &[String], style: parse::Style) -> String {
    let parse::Style::List(separator) = style else { return cells.join("  ") };
    let quoted = |cell: &String| match separator == ',' && cell.contains([',', '"']) {
        true => format!("\"{}\"", cell.replace('"', "\"\"")),
        false => cell.clone(),
    };
    Vec::from_iter(cells.iter().map(quoted)).join(&separator.to_string())
}

struct Grid {
    /// The border at both ends of a row.
    edge: String,
    /// The separator between two cells.
    joint: String,
    padding: usize,
    /// Each column's width, and whether its cells are right-aligned.
    columns: Vec<(usize, bool)>,
}

impl Grid {
    fn new(header: &str, heading: &[Vec<String>], rows: &[Vec<String>]) -> Self {
        let is_bar = |c: &char| *c == '|' || BARS.contains(c);
        let edge: String = header.chars().take(1).filter(is_bar).collect();
        let inner = header.chars().skip(1).find(is_bar).map(String::from);
        let is_spark = edge == "|" && !header.ends_with(" |");
        let is_bare = inner.is_none() && !header.starts_with(' ');
        let column = |place: usize| {
            let cells = |rows: &'_ [Vec<String>]| {
                rows.iter().filter_map(|row| row.get(place)).cloned().collect::<Vec<_>>()
            };
            let width = cells(heading)
                .iter()
                .chain(&cells(rows))
                .map(|cell| cell.width())
                .max()
                .unwrap_or(0);
            let is_number = |cell: &String| {
                regex!(r"^(?:-?[0-9][0-9.,e]*|<(?:int|snapshot_id)>|NULL|null|\.\.\.|…|)$")
                    .is_match(cell)
            };
            (width.max(3), is_spark || cells(rows).iter().all(is_number))
        };
        Self {
            joint: inner.unwrap_or(if is_bare { "  " } else { "|" }.into()),
            padding: usize::from(!is_spark && !is_bare),
            columns: (0..heading.first().map_or(0, Vec::len)).map(column).collect(),
            edge,
        }
    }

    fn row(&self, cells: &[String], is_heading: bool) -> String {
        let padding = " ".repeat(self.padding);
        let cell = |(cell, &(width, is_right)): (&String, &(usize, bool))| {
            let fill = " ".repeat(width.saturating_sub(cell.width()));
            let is_right = is_right && !(is_heading && self.padding > 0);
            if is_right {
                format!("{padding}{fill}{cell}{padding}")
            } else {
                format!("{padding}{cell}{fill}{padding}")
            }
        };
        let cells: Vec<String> = cells.iter().zip(&self.columns).map(cell).collect();
        format!("{0}{1}{0}", self.edge, cells.join(&self.joint)).trim_end().into()
    }

    /// A horizontal border like `model`, with the new column widths. Markdown's alignment colons are kept.
    fn rule(&self, model: &str) -> String {
        let model = if model.contains('|') { model.replace(' ', "") } else { model.into() };
        let runs: Vec<regex::Match> = regex!(":?[-=─━═╌]+:?").find_iter(&model).collect();
        let (Some(first), Some(last)) = (runs.first(), runs.last()) else { return model };
        let left = &model[..first.start()];
        let joint = runs.get(1).map_or_else(
            || match left {
                "┌" | "╭" => "┬",
                "├" => "┼",
                "╞" => "╪",
                "└" | "╰" => "┴",
                "" if self.padding == 0 => "  ",
                "" => "+",
                same => same,
            },
            |second| &model[first.end()..second.start()],
        );
        let run = |(place, (width, _)): (usize, &(usize, bool))| {
            let old = runs.get(place).unwrap_or(last).as_str();
            let [start, end] =
                [old.starts_with(':'), old.ends_with(':')].map(|has| if has { ":" } else { "" });
            let fill: String = old.trim_matches(':').chars().take(1).collect();
            format!(
                "{start}{}{end}",
                fill.repeat(width + 2 * self.padding - start.len() - end.len())
            )
        };
        let runs_now: Vec<String> = self.columns.iter().enumerate().map(run).collect();
        format!("{left}{}{}", runs_now.join(joint), &model[last.end()..])
    }
}
