//! The entry points of the fuzz targets in `.ci/fuzz`. A property test in this file keeps them working.

use crate::expect::varying::{Evidence, Varying, as_stored, find};
use crate::expect::{
    Output, Query, Rounding, Sample, Spacing, Strictness, compare, redact, rewrite,
};
use crate::page::Page;
use crate::text::regex;

/// Reads any bytes as a page of each format.
pub fn page(bytes: &[u8]) {
    for extension in crate::page::extensions().filter_map(|list| list.split(' ').next()) {
        let Ok(page) = Page::from_bytes(&format!("page.{extension}"), bytes) else { continue };
        assert_eq!(page.with_blocks(&[]), page.source);
        drop((page.to_markdown(), page.find_phrase("a ... b")));
        for (step, block) in
            page.steps.iter().filter_map(|step| Some((step, step.block.as_ref()?))).take(3)
        {
            let lines = vec![crate::expect::NewLine { kept: None, text: "```".into() }];
            drop((step.shown_exception(), page.with_blocks(&[(block, lines)])));
        }
    }
}

/// Splits the bytes at the first NUL into a block and an output. The first byte sets the strictness.
pub fn matcher(bytes: &[u8]) {
    let Some((flags, rest)) = bytes.split_first() else { return };
    let (block, printed) = rest.split_at(rest.iter().position(|&byte| byte == 0).unwrap_or(0));
    let (block, output) =
        (String::from_utf8_lossy(block), Output::from_bytes(printed.get(1..).unwrap_or_default()));
    let spacing = if flags & 1 == 1 { Spacing::Loose } else { Spacing::Exact };
    let strictness = Strictness { spacing, any_order: flags & 2 == 2, ..Strictness::default() };
    let holds = |block: &str, strictness: &Strictness| {
        compare(block, &output, strictness).difference.is_none()
    };
    holds(&block, &strictness);
    holds(&block, &Strictness { query: Some(Query::Unordered), ..strictness.clone() });
    holds(&block, &Strictness { rounding: Rounding::ToShownDigits, ..strictness.clone() });
    let varying: Vec<Varying> = (find(output.text(), &["/tmp/work"]).into_iter())
        .map(|it| Varying {
            shape: it.shape,
            text: output.text()[it.range].into(),
            evidence: Evidence::Now,
        })
        .collect();
    drop(as_stored(output.text(), &block, &varying, &Default::default()));
    crate::syntax::sql::is_ordered(&block);
    let folders = regex!("/tmp/work");
    if let Ok(lines) =
        rewrite(&block, [(); 2].map(|()| Sample { output: &output, folders }), "", &strictness)
    {
        assert!(holds(
            &lines.into_iter().map(|line| line.text).collect::<Vec<_>>().join("\n"),
            &strictness
        ));
    }
    // Redacted output must match the output itself, unless the output may repeat a labelled placeholder
    // or end a line in an escape code.
    if !output.text().contains(['<', '\x1b']) {
        assert!(holds(&redact(output.text(), folders, &[7], &[]), &Strictness::default()));
    }
}

#[cfg(test)]
proptest::proptest! {
    #![proptest_config(crate::seeded(300))]

    #[test]
    fn no_bytes_make_a_parser_or_the_matcher_panic(bytes: Vec<u8>) {
        page(&bytes);
        matcher(&bytes);
    }
}

#[test]
fn a_nul_in_a_cell_does_not_split_it() {
    matcher(b"\x00old\x00| a | \x00b |\n|---|---|\n| 1 | 2 |");
}
