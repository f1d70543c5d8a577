use proptest::prelude::*;

use super::*;

fn with_output(lines: &str) -> Result<LessonSnapshot, text::Damage> {
    let end = "== end: 0 blocks, 0 facts and 0 claims were judged";
    LessonSnapshot::parse(&format!(
        "---\n---\nlesson a, snapshot format 1\n== step b\n{lines}\n{end}"
    ))
}

fn output(lines: &str) -> Field {
    let lines: Vec<String> = lines.lines().map(|line| format!("| {line}")).collect();
    with_output(&lines.join("\n")).unwrap().sections.remove(0).fields.remove(0)
}

#[test]
fn a_mask_takes_its_own_type_and_nothing_beside_it() {
    let digest = Digest::of(&["a", "took 1.5 s"], &[crate::expect::varying::ValueType::Duration]);
    let cases = [
        ("rows: <number> of 5", "rows: -1.5 of 5", "rows: none of 5"),
        ("<number> of 5", "12 of 5", "12 of 55"),
        ("a <varies> z", "a b c z", "a b z c"),
        ("<lt>uuid>", "<uuid>", "5051ed8a-2583-41ad-8414-5b9e9ddacd9c"),
        ("  a", "  a", "a"),
        ("a\n<any lines>\nz", "a\nb\nc\nz", "a"),
        ("<any lines>\nm\n<any lines>\nz", "a\nm\nm\nz", "a\nn\nz"),
        ("<in any order, but for the first 1 and the last 0>\nh\na\nb", "h\nb\na", "a\nh\nb"),
        ("<in any order>\n<varies>\nb", "b\nx", "x\ny"),
        ("<in any order>\n['a', 'b']", "['b', 'a']", "['b', 'b']"),
        (
            "<with any padding>\n+---+\n| <number> | a b |",
            "+-------+\n|  12|a  b|",
            "+-----+\n|12|ab|",
        ),
        (&digest.to_string(), "a\ntook 12 ms", "b\ntook 12 ms"),
    ];
    for (stored, right, wrong) in cases {
        assert!(output(stored).fits(right) && !output(stored).fits(wrong), "{stored}");
    }
}

#[test]
fn labels_keep_equal_ids_equal_and_different_ones_apart() {
    let field = output("<snapshot_id:1> <snapshot_id:2>\n<snapshot_id:1>");
    let holds = |text| field.bind(text, &mut MaskLabels::default()).is_none();
    assert_eq!(["7 8\n7", "7 8\n8", "7 8\n9", "7 7\n7"].map(holds), [true, false, false, false]);
}

#[test]
fn a_file_that_is_cut_or_spoiled_anywhere_is_damaged() {
    let whole = with_output("known why\nverdict false\n| 1\n! 2").unwrap().as_file();
    let saved_on_windows = whole.replace('\n', " \r\n");
    assert_eq!(LessonSnapshot::parse(&saved_on_windows).unwrap().as_file(), whole);
    for end in 0..whole.trim_end().len() {
        assert!(LessonSnapshot::parse(&whole[..end]).is_err(), "{}", &whole[..end]);
    }
    for lines in ["<<<<<<< HEAD", "words", "! 2\n| 1", "== what"] {
        assert!(with_output(lines).is_err_and(|damage| damage.line > 4), "{lines}");
    }
    assert!(LessonSnapshot::parse(&whole.replace("format 1", "format 2")).is_err());
    assert!(LessonSnapshot::parse(&whole.repeat(2)).is_err());
}

proptest! {
    #![proptest_config(crate::seeded(300))]

    #[test]
    fn any_output_is_read_back_as_it_was_written(
        lines in prop::collection::vec("( |==|\\||<|>|<lt>|<uuid>|<any lines>|uuid:1|known|---|é){0,5}", 1..5),
    ) {
        let items = lines.iter().map(|line| Item::Line(Line::literal(line.trim_end()))).collect();
        let mut snapshot = with_output("").unwrap();
        snapshot.sections[0].fields = vec![Field { items, ..Field::empty(Key::Stdout) }];
        prop_assert_eq!(LessonSnapshot::parse(&snapshot.as_file()), Ok(snapshot));
    }
}
