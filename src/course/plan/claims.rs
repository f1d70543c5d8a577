//! Which of a module's claims a page is held to.

use anyhow::{Result, ensure};

use crate::course::{Claim, ProseStatement, Retirement};
use crate::page::Page;

/// The module's claims, each reduced to the statements that the page makes. If the page makes none of a
/// claim's statements, the claim keeps the one most like the page's prose, which is then reported as
/// gone. Such a claim is dropped instead if it is retired or belongs to another wording of the page.
pub fn of_page(all: &[Claim], page: &Page, retired: &[&Retirement]) -> Result<Vec<Claim>> {
    let names = |entry: &Retirement, claim: &Claim| {
        claim.statements.iter().any(|statement| statement.anchor.contains(&entry.text))
    };
    for entry in retired {
        ensure!(
            all.iter().any(|claim| names(entry, claim)),
            "{}: this `retired` entry names no claim of {}; its `text` must be words of an anchor",
            entry.place,
            page.name
        );
    }
    let mut claims = Vec::new();
    for claim in all {
        let is_made = |statement: &&ProseStatement| page.find_phrase(&statement.anchor).is_some();
        let mut statements: Vec<ProseStatement> =
            claim.statements.iter().filter(is_made).cloned().collect();
        let is_expected =
            claim.only_beside.as_ref().is_none_or(|words| page.find_phrase(words).is_some());
        if statements.is_empty() && is_expected && !retired.iter().any(|entry| names(entry, claim))
        {
            let nearest =
                claim.statements.iter().rev().max_by_key(|one| page.likeness(&one.anchor));
            statements.extend(nearest.cloned());
        }
        if !statements.is_empty() {
            claims.push(Claim { statements, ..claim.clone() });
        }
    }
    Ok(claims)
}
