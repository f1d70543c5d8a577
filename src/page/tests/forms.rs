//! Tests of the ways to write code and output that need more detail than the cases in `tests/readings` show.

use super::*;

const CODE: &str = "```python\nprint(7)\n```\n";

#[test]
fn a_directives_options_are_no_code_and_name_its_file() {
    let options = markdown("```{code-block} python\n:caption: a.py\n:linenos:\n\nf()\n```");
    assert_eq!((options.steps[0].line, options.steps[0].file.as_deref()), (5, Some("a.py")));
}

#[test]
fn a_command_under_a_lead_in_names_the_script_above() {
    let run = markdown(&format!("{CODE}Output:\n```bat\nC:\\shop>py count.py\n7\n```"));
    assert_eq!(pairs(&run), [("print(7)", None), ("python count.py", Some("7"))]);
    assert_eq!(run.steps[0].file.as_deref(), Some("count.py"));
}

#[test]
fn statements_go_on_as_doctest_and_idle_show_them() {
    let session = |text: &str| markdown(&format!("```pycon\n{text}\n```"));
    let idle = session(">>> if x:\n        f()\n    else:\n        g()\n\n  7\n>>>");
    assert_eq!(pairs(&idle), [("if x:\n    f()\nelse:\n    g()", Some("  7"))]);
    assert_eq!(pairs(&session(">>> [1,\n  2]\n[1, 2]")), [("[1,\n  2]", Some("[1, 2]"))]);
    assert_eq!(
        pairs(&session(">>> # a\n...\n>>> x = 1\n...\n>>> x\n1")),
        [("x = 1", Some("")), ("x", Some("1"))]
    );
    assert!(session(">>> f()  #doctest:+ELLIPSIS,+SKIP\n7").steps[0].marks.skip.is_some());
    assert!(session(">>> f('# doctest: +SKIP')\n7").steps[0].marks.skip.is_none());
}

#[test]
fn prose_under_code_can_name_it() {
    let page = markdown(&format!("{CODE}Save this as `a.py` and run it:\n```sh\npython a.py\n```"));
    assert_eq!(page.steps[0].file.as_deref(), Some("a.py"));
}

#[test]
fn a_plain_heading_is_told_by_its_shape() {
    let after_block = |line: &str| {
        let page = plain(&format!(
            "print('Sum is', 1)\n\nOutput:\n\n1\n\n{line}\n\nThat is all there is to say of it."
        ));
        let block = page.steps[0].block.clone().unwrap();
        (block.text.lines().count(), block.maybe_more.is_some())
    };
    assert_eq!(after_block("Paso 2 — Seguir"), (1, false));
    assert_eq!(after_block("Sum is high"), (3, false));
    assert_eq!(after_block("Loaded 41 rows"), (3, false));
    assert_eq!(after_block("Cleaning up"), (1, true));
    assert_eq!(after_block("Step 1: loaded 41 rows"), (1, true));
}

#[test]
fn a_page_with_too_many_fences_or_too_long_a_fence_is_refused() {
    assert!(
        error(&format!("```\n{}```", "a\n".repeat(1_500_001)))
            .starts_with("p.md:2: this code or output is longer")
    );
    assert!(error(&format!("```sh\n{}\n```", "ls ".repeat(500_001))).contains("500,000 words"));
    let page = "```yaml\n```\n".repeat(crate::page::promise::contents::MOST_ITEMS + 2);
    assert!(error(&page).starts_with("p.md:300004: the page has more than the limit of 150,000"));
}

#[test]
fn deep_front_matter_is_refused() {
    assert!(error(&format!("---\na:\n{}x\n---", "- ".repeat(25_000))).contains("64 levels"));
}

#[test]
fn a_page_longer_than_a_window_of_the_parser_keeps_its_lines_and_its_blocks() {
    let output = "    row\n\n".repeat(40_000);
    for filler in ["Some words.\n\n", "- an item\n", "> a quote\n", "words in a line "] {
        let prose = filler.repeat(300_000 / filler.len());
        let text = format!("{prose}\n\nThe end.\n\n```sh\nrows\n```\n\nOutput:\n\n{output}");
        let page = Page::parse("p.md", &text).unwrap();
        let end = prose.matches('\n').count() + 3;
        assert_eq!(page.find_phrase("the end"), Some(end), "{filler}");
        let block = page.steps[0].block.as_ref().unwrap();
        assert_eq!((block.span.line, block.text.matches("row").count()), (end + 8, 40_000));
    }
}
