//! Gives a query's result the page's layout and row order, since the result has no style of its own.

use super::parse::{Style, TextRow};
use super::size::{Count, Size};
use super::spelling::{LINE_BREAK, NARROWEST_COLUMN};
use super::{Strictness, TextTable, partners};
use crate::expect::{Forgiven, Rule};

/// Adjusts both tables to what the page's client shows: joins wrapped rows, hides columns, and
/// drops blank rows that cannot be seen.
pub fn lay_out_as_on_the_page(page: &mut TextTable, result: &mut TextTable) {
    join_wrapped_rows(page, result);
    hide_columns(page, result);
    // An empty line at either end of a block cannot be seen.
    let is_lost = |result: &TextTable, row: Option<&TextRow>| {
        !page.style.has_borders()
            && result.rows.len() > page.rows.len()
            && row.is_some_and(TextRow::is_blank)
    };
    let has_separators = page.header.cells.len() > 1
        && page.rows.first().is_some_and(|first| first.line < page.header.line + 2);
    while !has_separators && is_lost(result, result.rows.last()) {
        result.rows.pop();
    }
    let starts_the_block = page.rows.first().is_some_and(|first| first.line == 0);
    while !has_separators && starts_the_block && is_lost(result, result.rows.first()) {
        result.rows.remove(0);
    }
}

/// Joins the page's lines that belong to one wrapped row. When any row takes several lines, a
/// client puts a border or an empty line between all rows, which shows where each row starts.
fn join_wrapped_rows(page: &mut TextTable, result: &TextTable) {
    let cells = || result.rows.iter().flat_map(|row| &row.cells);
    if page.rows.len() <= result.rows.len()
        || !cells().any(|cell| cell.contains(LINE_BREAK) || cell.len() > NARROWEST_COLUMN)
    {
        return;
    }
    if page.style == Style::Bare && cells().any(|cell| cell.contains(LINE_BREAK)) {
        let mut is_after_a_gap = false;
        page.rows.retain_mut(|row| {
            row.is_under_a_rule = std::mem::replace(&mut is_after_a_gap, row.is_blank());
            !is_after_a_gap
        });
    }
    if result.rows.len() != 1 && !page.rows.iter().skip(1).any(|row| row.is_under_a_rule) {
        return;
    }
    page.rows.dedup_by(|next, row| {
        let continues = !next.is_under_a_rule && !next.is_blank() && !row.cells.is_empty();
        for (cell, more) in row.cells.iter_mut().zip(&next.cells) {
            if continues && !more.is_empty() {
                cell.extend([LINE_BREAK, more]);
            }
        }
        continues
    });
}

/// Hides the columns of `result` that the page hides. DuckDB and polars print one column of `…` in
/// place of the columns that do not fit.
fn hide_columns(page: &TextTable, result: &mut TextTable) {
    let (shown, all) = (page.header.cells.len(), result.header.cells.len());
    if all < shown {
        return;
    }
    let Some(first) = page.header.cells.iter().position(|name| name == "…") else { return };
    result.size = Some(Size { line: 0, counts: vec![(Count::Columns, all.to_string())] });
    let hide = |row: &mut TextRow, model: Option<&TextRow>| {
        // Some versions leave the column's cells empty.
        let is_empty = model.and_then(|model| model.cells.get(first)).is_some_and(String::is_empty);
        if row.cells.len() == all {
            row.cells.splice(first..=first + all - shown, [if is_empty { "" } else { "…" }.into()]);
        }
    };
    hide(&mut result.header, None);
    result.types.iter_mut().for_each(|types| hide(types, page.types.as_ref()));
    result.rows.iter_mut().for_each(|row| hide(row, page.rows.first()));
}

/// Sorts the rows of `result` into the page's order. A row that matches no row of the page goes in
/// the place of an unmatched row of the page, or at the page's `...`, or else at the end.
pub fn order_as_on_the_page(
    page: &TextTable,
    result: &mut TextTable,
    strictness: &Strictness,
    forgiven: &mut Forgiven,
) {
    let partners = partners(&page.rows, &result.rows, strictness);
    let mut places: Vec<usize> = partners.iter().flatten().copied().collect();
    places.sort_unstable();
    for (partner, place) in partners.iter().flatten().zip(places).take(1000) {
        forgiven.add(Rule::RowOrder, &result.rows[*partner].plain(), &result.rows[place].plain());
    }
    let mut rows: Vec<_> = std::mem::take(&mut result.rows).into_iter().map(Some).collect();
    let placed: Vec<_> = partners.iter().map(|partner| rows.get_mut((*partner)?)?.take()).collect();
    let mut spare: Vec<_> = rows.into_iter().flatten().collect();
    spare.sort_by(|one, other| one.cells.cmp(&other.cells));
    for (written, row) in page.rows.iter().zip(placed) {
        let shared = |place: &usize| {
            spare[*place]
                .cells
                .iter()
                .zip(&written.cells)
                .filter(|(one, other)| one == other)
                .count()
        };
        match (row, (0..spare.len().min(1000)).rev().max_by_key(shared)) {
            (Some(row), _) => result.rows.push(row),
            (None, _) if written.is_gap => result.rows.append(&mut spare),
            (None, Some(likeliest)) => result.rows.push(spare.remove(likeliest)),
            (None, None) => {}
        }
    }
    result.rows.append(&mut spare);
}
