use proptest::prelude::*;

use super::*;
use crate::text::regex;

const A: &str = "0f8fad5b-d9cb-469f-a165-70867728950e";
const B: &str = "7c9e6679-7425-40de-944b-e07fc1f90ae7";

fn holds_with(expected: &str, actual: &str, strictness: &Strictness) -> bool {
    compare(expected, &Output::new(actual), strictness).holds()
}

fn holds(expected: &str, actual: &str) -> bool {
    holds_with(expected, actual, &Strictness::default())
}

fn difference(expected: &str, actual: &str) -> Difference {
    compare(expected, &Output::new(actual), &Strictness::default()).difference.unwrap()
}

fn is_partial(comparison: &Comparison) -> bool {
    comparison.difference.is_none() && !comparison.holds()
}

fn rewritten(old: &str, first: &str, second: &str) -> anyhow::Result<String> {
    let (first, second) = (Output::new(first), Output::new(second));
    let samples = [
        Sample { output: &first, folders: regex!("/tmp/one") },
        Sample { output: &second, folders: regex!("/tmp/second") },
    ];
    let lines = rewrite(old, samples, "", &Strictness::default())?;
    Ok(lines.into_iter().map(|line| line.text).collect::<Vec<_>>().join("\n"))
}

#[test]
fn lines_are_anchored_at_both_ends() {
    assert!(holds("rows = 40", "rows = 40\n"));
    for actual in ["rows = 400", "rows = 4", " rows = 40", "rows = 40\nmore", "more\nrows = 40", ""]
    {
        assert!(!holds("rows = 40", actual), "{actual:?}");
    }
    assert!(!holds("rows = <int>", "rows = 40!"));
    assert!(!holds("<int> rows", "x40 rows"));
    assert!(!holds("", "surprise"));
    assert!(!holds("a\nb", "a\n\nb"));
}

#[test]
fn line_ends_trailing_spaces_outer_blanks_and_colours_are_ignored() {
    assert!(holds("\na  \r\nb\n\n", "\n\n\x1b[1;31ma\x1b[0m \nb\t\r\n\n"));
    assert!(holds(r"C:\new\table \1", r"C:\new\table \1"));
}

#[test]
fn placeholders_are_typed() {
    let cases = [
        ("<uuid>", A, "0f8fad5b"),
        ("<your-uuid>", B, "None"),
        ("<snapshot_id>", "812", "None"),
        ("<snapshot-id from your run, any value>", "-77", "7.5"),
        ("<snapshot_id: from your run>", "812", "None"),
        ("<int:my-own_label>", "40", "x"),
        ("<int:not a label>", "<int:not a label>", "40"),
        ("<timestamp>", "2026-08-03 08:14:00.123+00:00", "yesterday"),
        ("<timestamp>", "1790000000123", "40"),
        ("<timestamp>", "Dec  5 10:41", "Dec"),
        ("<size>", "3.2K", "big"),
        ("<path>", "file:///tmp/a", "None"),
        ("<int>", "40", "4.0"),
        ("<non-printable-byte>", "\u{fffd}", "x"),
        ("<class 'int'>", "<class 'int'>", "40"),
        ("<snapshot_idea>", "<snapshot_idea>", "40"),
        ("^A", "\x01", "\x02"),
        ("^A", "^A", "A"),
    ];
    for (pattern, good, bad) in cases {
        assert!(holds(&format!("x {pattern} y"), &format!("x {good} y")), "{pattern} {good}");
        assert!(!holds(&format!("x {pattern} y"), &format!("x {bad} y")), "{pattern} {bad}");
    }
}

#[test]
fn a_course_adds_placeholders() {
    let mut strictness = Strictness::default();
    strictness.placeholders.add("order", "ORD-[0-9]{4}|none").unwrap();
    assert!(holds_with("<order>!", "ORD-1001!", &strictness));
    assert!(!holds_with("<order>!", "ORD-1001", &strictness));
    let mut heir = Strictness::default();
    heir.placeholders.inherit(&strictness.placeholders);
    assert!(holds_with("<order>", "none", &heir));
    for (name, regex) in [("uuid", "x"), ("a b", "x"), ("any", ".*"), ("bad", "(")] {
        assert!(strictness.placeholders.add(name, regex).is_err(), "{name}");
    }
}

#[test]
fn a_label_stands_for_one_value() {
    assert!(holds("<uuid>\n<uuid>", &format!("{A}\n{B}")));
    assert!(holds("<uuid:a>\n<uuid:b> <uuid:a>", &format!("{A}\n{B} {A}")));
    assert!(difference("<uuid:a>\n<uuid:a>", &format!("{A}\n{B}")).cause.contains("two different"));
    assert!(holds("...\n<uuid:a>\n...\nlast <uuid:a>", &format!("{A}\n{B}\nlast {B}")));
    assert!(!holds("...\n<uuid:a>\n...\nlast <uuid:a>", &format!("{A}\n{A}\nlast {B}")));
}

#[test]
fn wildcards_compose() {
    assert!(holds("a...o", "a foo"));
    assert!(!holds("a...o", "a\nfoo"));
    assert!(holds("...\nid <int>", "x\nid y\nid 4"));
    assert!(holds("a\n...\nb", "a\nb"));
    assert!(!holds("a\n...\na", "a"));
    assert!(!holds("a\n...\nb", "a\nb\nc"));
    assert!(!holds("a\n...", "x\na"));
    assert!(!holds("...\nb\n...\na\n...", "a\nb"));
    assert!(is_partial(&compare("...", &Output::new("x"), &Strictness::default())));
}

#[test]
fn many_wildcards_and_a_late_mismatch_finish() {
    assert!(!holds(&("a...".repeat(200) + "b"), &"a".repeat(20_000)));
    assert!(!holds(&("a\n...\n".repeat(500) + "b"), &"a\n".repeat(50_000)));
    assert!(!holds(&format!("...\n{}b\n...", "a\n".repeat(5_000)), &"a\n".repeat(100_000)));
}

#[test]
fn the_literal_ends_of_a_line_do_not_overlap() {
    assert!(holds("ab...bc", "abbc") && !holds("ab...bc", "abc"));
}

#[test]
fn a_block_may_have_more_patterns_than_are_kept_compiled() {
    let block =
        |value: &str| (0..600).map(|row| format!("{value} r{row} {value}\n")).collect::<String>();
    assert!(holds(&block("<int>"), &block("7")));
    assert!(!holds(&block("<int>"), &block("7").replace("r599 7", "r599 x")));
}

#[test]
fn loose_spacing_and_any_order_are_opt_in() {
    let loose = Strictness { spacing: crate::expect::Spacing::Loose, ..Strictness::default() };
    assert!(holds_with("a  <int>", " a \t 1", &loose));
    assert!(!holds_with("a b", "ab", &loose));
    let any_order = Strictness { any_order: true, ..Strictness::default() };
    assert!(!holds("a\nb", "b\na"));
    assert!(holds_with("x...\nx<int>\nb", "b\nx1\nxy", &any_order));
    assert!(holds_with("...\nx...\n<int>...\n...1", "x1\n2\nxy\nz", &any_order));
    assert!(holds_with("...\nx<int>", "x1", &any_order));
    assert!(!holds_with("a\na\nb", "a\nb\nb", &any_order));
    assert!(!holds_with("a\nb", "b\na\nc", &any_order));
    assert!(!holds_with("x<int>\nx<int>", "x1\nxy", &any_order));
    assert!(!holds_with("a <int:n>\nb <int:n>", "b 1\na 2", &any_order));
}

#[test]
fn bytes_that_are_not_utf8_are_compared() {
    let output = Output::from_bytes(b"Obj\x01\xe0\x80!");
    let judge = |expected| compare(expected, &output, &Strictness::default());
    assert!(judge("Obj^A<non-printable-byte><non-printable-byte>!").holds());
    assert!(judge("Obj^A<non-printable-byte>!").difference.is_some());
}

#[test]
fn an_unjudged_line_is_partial_and_its_start_still_counts() {
    let mut output = Output::new("rows: 40\n");
    output.push_unjudged("size: ", "the writer decides");
    output.push_unjudged("Obj\x01", "the writer decides");
    let judge = |expected| compare(expected, &output, &Strictness::default());
    assert!(is_partial(&judge("rows: 40\nsize: 3273\nObj^A^N")));
    for wrong in [
        "rows: 41\nsize: 1\nObj^A",
        "rows: 40\nbytes: 1\nObj^A",
        "rows: 40\nsize: 1\nObj^B",
        "rows: 40\nsize: 1\nObj",
        "rows: 40",
    ] {
        assert!(judge(wrong).difference.is_some(), "{wrong}");
    }
}

#[test]
fn a_listing_is_judged_by_its_file_names() {
    let mut output = Output::default();
    output.set_listing(vec![format!("{A}.avro"), "b.json".into()], "the layout is ls's");
    let judge = |expected| compare(expected, &output, &Strictness::default());
    assert!(is_partial(&judge("dir/<uuid>.avro: Avro\nb.json 1.1K")));
    assert!(is_partial(&judge("b.json\n...")));
    assert!(judge("b.json").difference.is_some());
    assert!(judge("<uuid>.avro\nb.json\nc.json").difference.is_some());
}

#[test]
fn a_diff_shows_only_real_differences() {
    let found = difference("id <uuid>\n<uuid> has 41 rows", &format!("id {A}\n{B} has 40 rows"));
    let lines: Vec<_> = found.lines.iter().map(|line| (line.side, line.text.as_str())).collect();
    assert_eq!(
        lines,
        [
            (Side::Both, "id <uuid>"),
            (Side::Page, "<uuid> has 41 rows"),
            (Side::Output, "<uuid> has 40 rows")
        ]
    );
    assert_eq!(
        (found.offset, found.cause.as_str()),
        (1, "the page has `41` where the output has `40`")
    );
    assert_eq!(difference("\na\nb\nc", "a\nc").offset, 2);
    assert_eq!(difference("a\nc", "a\nb\nc").cause, "1 line printed but not on the page");
    assert_eq!(difference("a\nb\nc", "a\nc").cause, "1 line on the page but not printed");
}

#[test]
fn differences_that_look_the_same_are_made_visible() {
    let spacing = difference("('kiosko', )", "('kiosko',)");
    assert!(spacing.cause.contains("only the spacing"));
    assert_eq!(spacing.lines[0].text, "('kiosko',·)");
    assert_eq!(difference("a\u{a0}b", "a b").lines[0].text, "a\\u{a0}b");
    assert!(difference("c\u{430}t", "cat").cause.contains("U+0430"));
}

#[test]
fn tracebacks_keep_earlier_output_type_and_message() {
    let cpython = "hi\nTraceback (most recent call last):\n  File \"/me/x.py\", line 2\n    f()\na.b.Oops: no\nmore";
    assert_eq!(Frameless::new(cpython).text, "hi\na.b.Oops: no\nmore");
    assert_eq!(Frameless::new(cpython).original_row(1), 4);
    assert_eq!(ShownException::parse(cpython).unwrap().text, "a.b.Oops: no\nmore");
    let ipython = "---------\nKeyError      Traceback (most recent call last)\nCell In[1], line 1\nelse:\n\nKeyError: 'x'";
    assert_eq!(Frameless::new(ipython).text, "KeyError: 'x'");
    assert_eq!(ShownException::parse("ValueError: bad").unwrap().kind, "ValueError");
    assert_eq!(ShownException::parse("rows: 40"), None);
}

#[test]
fn redaction_keeps_business_values() {
    let text = format!(
        "/tmp/one/{A} 123456789012345678 987654321098765432 2026-08-03T08:14:00 106.15 1790000000123"
    );
    assert_eq!(
        redact(&text, regex!("/tmp/one"), &[123456789012345678], &[1790000000123]),
        "<path>/<uuid> <snapshot_id> 987654321098765432 2026-08-03T08:14:00 106.15 <timestamp>"
    );
}

#[test]
fn a_rewrite_changes_only_the_false_value() {
    let new = rewritten(
        "keep  \n1 <your-uuid> <size> 2",
        &format!("keep\n3 {A} 3.2K 4"),
        &format!("keep\n3 {B} 9K 4"),
    );
    assert_eq!(new.unwrap(), "keep  \n3 <your-uuid> <size> 4");
    assert_eq!(rewritten("...\nrows 41", "a\nb\nrows 40", "c\nrows 40").unwrap(), "...\nrows 40");
}

#[test]
fn a_rewrite_writes_new_values_of_the_run_as_placeholders() {
    let now = chrono::Utc::now().format("%Y-%m-%d %H:%M:%S");
    let line =
        |id, snapshot, folder| format!("{id} {snapshot} {folder}/x {now} 2020-08-03 08:14:00 \x01");
    let new = rewritten(
        "old",
        &line(A, "8123456789012345678", "/tmp/one"),
        &line(B, "712345678901234567", "/tmp/second"),
    );
    assert_eq!(new.unwrap(), "<uuid> <snapshot_id> <path>/x <timestamp> 2020-08-03 08:14:00 ^A");
}

#[test]
fn a_rewrite_refuses_what_differs_between_runs() {
    assert!(
        rewritten("x", "took 0.31", "took 0.32").unwrap_err().to_string().contains("took 0.32")
    );
    assert!(rewritten("x", "a", "a\nb").is_err());
    assert!(rewritten("x", "a", "a b").is_err());
    assert!(rewritten("n 1\nx", "n 1\ny", "n 2\ny").is_err());
}

fn printed() -> impl Strategy<Value = String> {
    let word = prop_oneof![
        "[a-z]{1,4}",
        "[0-9]{1,19}",
        "[ \t]{1,3}",
        "\n{1,2}",
        "[-<>^.:/\\\\`é\x01]",
        Just(A.to_string()),
        Just("<uuid>".to_string()),
        Just("...".to_string()),
        Just("/tmp/one".to_string()),
    ];
    prop::collection::vec(word, 0..14).prop_map(|words| words.concat())
}

proptest! {
    #![proptest_config(crate::seeded(400))]

    #[test]
    fn output_matches_its_own_redaction(text in printed()) {
        let redacted = redact(&text, regex!("/tmp/one"), &[1, 42], &[]);
        let comparison = compare(&redacted, &Output::new(text), &Strictness::default());
        prop_assert!(comparison.difference.is_none(), "{redacted:?}");
    }

    #[test]
    fn a_rewrite_holds_and_is_idempotent(old in printed(), text in printed()) {
        let second = text.replace("/tmp/one", "/tmp/second");
        let new = match rewritten(&old, &text, &second) {
            Ok(new) => new,
            Err(refusal) => {
                prop_assert!(old.contains('<') && refusal.to_string().contains("where the block has `<"));
                return Ok(());
            }
        };
        let comparison = compare(&new, &Output::new(text.clone()), &Strictness::default());
        prop_assert!(comparison.difference.is_none());
        prop_assert_eq!(rewritten(&new, &text, &second).unwrap().trim_end().to_string(), new.trim_end());
    }
}

/// Lines that clients print, in any order.
fn client_lines() -> impl Strategy<Value = String> {
    let lines = [
        "",
        " ",
        "\x1b[0m",
        "a",
        "1",
        "a|b",
        "1|",
        "\"a,b\",1",
        "...",
        "-",
        "---",
        "-  -",
        "a  b",
        "|---|",
        "| a | … |",
        "+-+",
        " | 1 |",
        "┌─┐",
        "│ a │",
        "│   │",
        "│ … │",
        "├─┤",
        "└─┘",
        "(1 row)",
        "  2 rows",
        "Error: no",
        "東  1",
    ];
    prop::collection::vec(prop::sample::select(lines.to_vec()), 0..8)
        .prop_map(|lines| lines.join("\n"))
}

fn query_results() -> impl Strategy<Value = String> {
    let results = [
        "┌─┐\n│ a │\n│ any │\n├─┤\n└─┘",
        "┌─┐\n│ a │\n│ str │\n├─┤\n│ NULL │\n│ 7\\n7 │\n└─┘",
        "┌─┐\n│ a │ b │\n│ real │ int │\n├─┤\n│ 1.5 │ 7 │\n└─┘",
    ];
    prop::collection::vec(prop::sample::select(results.to_vec()), 1..4)
        .prop_map(|all| all.join("\n"))
}

proptest! {
    #![proptest_config(crate::seeded(2000))]

    #[test]
    fn no_block_without_its_values_holds_for_a_result(page in client_lines(), results in query_results()) {
        let strictness = Strictness { query: Some(Query::Unordered), ..Strictness::default() };
        let output = Output::new(results.clone());
        let holds = compare(&page, &output, &strictness).holds();
        prop_assert!(!(holds && results.contains('7') && !page.contains(['.', '…'])));
        let samples = [(); 2].map(|()| Sample { output: &output, folders: regex!("/tmp/one") });
        drop(rewrite(&page, samples, "", &strictness));
    }
}
