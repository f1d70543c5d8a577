mod forms;
mod layers;
mod readings;

use proptest::prelude::*;

use super::*;
use crate::expect::NewLine;

fn markdown(text: &str) -> Page {
    Page::parse("p.md", text).unwrap()
}

fn plain(text: &str) -> Page {
    Page::parse("p.txt", text).unwrap()
}

fn error(text: &str) -> String {
    Page::parse("p.md", text).unwrap_err().to_string()
}

fn pairs(page: &Page) -> Vec<(&str, Option<&str>)> {
    page.steps
        .iter()
        .map(|step| (step.code.as_str(), step.block.as_ref().map(|block| block.text.as_str())))
        .collect()
}

const ONE: [(&str, Option<&str>); 1] = [("print(1)", Some("1"))];

#[test]
fn a_lead_in_pairs_any_fence() {
    let lead_ins = [
        "What to expect:",
        "**Output**",
        "### EXPECTED OUTPUT",
        "**What\u{a0}to expect** (it varies):",
        "Run it.\n_output:_",
    ];
    for lead_in in lead_ins {
        for tag in ["", "json", "python"] {
            let page = markdown(&format!(
                "```python\nprint(1)\n```\n\n## Next\n\n{lead_in}\n\n```{tag}\n1\n```\n"
            ));
            assert_eq!(pairs(&page), ONE, "{lead_in} {tag}");
        }
    }
}

#[test]
fn an_output_tag_pairs_without_a_lead_in() {
    for tag in ["output", "error", "text", "plaintext", ""] {
        let page = markdown(&format!("```python\nprint(1)\n```\nIt prints:\n```{tag}\n\n1\n```"));
        assert_eq!(pairs(&page), ONE, "{tag}");
        assert_eq!((page.steps[0].line, page.steps[0].block.as_ref().unwrap().span.line), (2, 7));
    }
}

#[test]
fn two_codes_then_two_outputs_pair_in_order() {
    let page = markdown("```py\nz\n```\n```py\na\n```\n```sh\nb\n```\n```\n1\n```\n```\n2\n```\n");
    assert_eq!(pairs(&page), [("z", None), ("a", Some("1")), ("b", Some("2"))]);
}

#[test]
fn language_tags_and_titles_are_recognised() {
    for tag in ["py", "python3", "{.python}", "Python", "python title=\"x.py\" {1-3}"] {
        let step = &markdown(&format!("```{tag}\npass\n```")).steps[0];
        assert_eq!(
            (step.language, step.file.as_deref()),
            (Language::Python, tag.contains("title").then_some("x.py"))
        );
    }
    for tag in ["sh", "bash", "shell", "console"] {
        assert_eq!(markdown(&format!("```{tag}\nls\n```")).steps[0].language, Language::Shell);
    }
    assert_eq!(markdown("```py\n# a/b.py -- data\n```").steps[0].file.as_deref(), Some("a/b.py"));
    assert_eq!(markdown("```py\n# setup.py is not needed\n```").steps[0].file, None);
}

#[test]
fn fences_are_found_inside_wrappers() {
    let body = "```python\nprint(1)\n```\n\n```text\n1\n```";
    let margin =
        |margin: &str| body.lines().map(|line| format!("{margin}{line}\n")).collect::<String>();
    let pages = [
        format!("1. Run:\n\n{}", margin("   ")),
        margin("> "),
        format!(":::tip\n{body}\n:::"),
        format!("<details>\n<summary>Solution</summary>\n{body}\n</details>"),
        format!("!!! note \"Try\"\n\n{}", margin("    ")),
        format!("- item\n\n  ??? tip\n{}", margin("      ")),
        "=== \"Code\"\n\n    ```python\n    print(1)\n    ```\n\n=== \"Output\"\n\n    ```json\n    1\n    ```".into(),
        "```python\nprint(1)\n```\n<details><summary>Output</summary>\n```json\n1\n```\n</details>".into(),
        body.replace("```", "~~~"),
    ];
    for text in pages {
        assert_eq!(pairs(&markdown(&text)), ONE, "{text}");
    }
    assert_eq!(
        pairs(&markdown("```py\nx\n```\n````text\n```py\n```\n````")),
        [("x", Some("```py\n```"))]
    );
}

#[test]
fn prompts_run_one_by_one() {
    let shell =
        markdown("```console\n$ cd x\n$ echo a \\\n  b\na b\n$ cat <<END\n> c\n> END\nc\n```");
    assert_eq!(
        pairs(&shell),
        [("cd x", Some("")), ("echo a \\\n  b", Some("a b")), ("cat <<END\nc\nEND", Some("c"))]
    );
    assert_eq!(
        pairs(&markdown("```sh\n$ cd x\n$ ls\n```\n```\na\n```")),
        [("cd x\nls", Some("a"))]
    );
    let python = markdown("```pycon\n>>> if 1:\n...     2\n...\n2\n>>> f()\n...\nend\n```");
    assert_eq!(
        pairs(&python),
        [("if 1:\n    2\n", Some("2")), ("f()", Some("...\nend"))]
            .map(|(code, block)| (code.trim_end(), block))
    );
    assert_eq!(python.steps[1].block.as_ref().unwrap().span.line, 7);
    assert_eq!(pairs(&markdown("```pycon\n>>> 1 + 1\n```")), [("1 + 1", Some(""))]);
}

#[test]
fn what_is_not_run_is_listed() {
    let page = markdown(concat!(
        "```output\nalone\n```\n```py\nx\n```\n```\n├── a\n```\n```mermaid\ngraph TD\n```\n```ruby\nputs 1\n```\n```\n1\n```\n",
        "```sh\npip install \\\n x\nuv add y\nsudo ls\napt update\necho 'sudo; pip install'\n```\n```sh\npython -m pip install z\n```\n```\nok\n```",
    ));
    assert_eq!(pairs(&page), [("x", None), ("\n\n\n\n\necho 'sudo; pip install'", None)]);
    assert_eq!(
        page.not_run.iter().map(|item| item.line).collect::<Vec<_>>(),
        [8, 11, 20, 22, 23, 24, 28]
    );
    assert_eq!(page.unjudged.iter().map(|item| item.line).collect::<Vec<_>>(), [2, 14, 17, 31]);
}

#[test]
fn an_unclosed_fence_names_its_opening_line() {
    for text in [
        "text\n\n```python\nx\n",
        "text\n\n```python\nx\n\n```text\n1\n```\n",
        "text\n\n> ```python\n> x\n\nend",
    ] {
        assert!(error(text).starts_with("p.md:3: this fence is never closed"), "{text}");
    }
}

#[test]
fn a_file_name_cannot_leave_the_folder() {
    for name in ["../x.py", "/tmp/x.py", "a/../../x.py", "C:\\x.py", "~/x.py"] {
        assert!(
            error(&format!("```py\n# {name}\n```")).contains("p.md:2: the file name"),
            "{name}"
        );
    }
}

#[test]
fn directives_mark_the_next_step() {
    let page = markdown(concat!(
        "<!-- lessoncheck: page loose -->\n<!-- a note -->\n<!-- lessoncheck: setup shell\ntouch x\n-->\n",
        "<!-- lessoncheck: fails -->\n```py\na\n```\n<!-- lessoncheck: any-order, known see the tracker -->\n```\n1\n```\n",
        "<!-- lessoncheck: ignore -->\n```py\nb\n```\n<!-- lessoncheck: skip needs a network -->\n```py\nc\n```\n",
        "<!-- lessoncheck: claim \"it fails\" raises KeyError\n{}[1]\n-->\n<!-- lessoncheck: facts\n[\"a.b\"]\n-->",
    ));
    assert_eq!(pairs(&page), [("touch x", None), ("a", Some("1")), ("c", None)]);
    assert!(page.steps[0].hidden && page.steps[0].line == 4);
    let known = page.steps[1].marks.known.clone();
    assert_eq!(Vec::from_iter(known.iter().map(|known| &known.reason)), ["see the tracker"]);
    assert_eq!(
        page.steps[1].marks,
        Marks {
            fails: true,
            spacing: crate::expect::Spacing::Loose,
            any_order: true,
            known,
            ..Marks::default()
        }
    );
    assert_eq!(page.steps[2].marks.skip.as_deref(), Some("needs a network"));
    assert_eq!((page.claims[0].raises.as_deref(), page.facts[0].line), (Some("KeyError"), 26));
}

#[test]
fn a_wrong_directive_is_an_error() {
    let cases = [
        ("<!-- lessoncheck: skpi x -->", "did you mean `skip`"),
        ("<!-- lesoncheck: skip x -->", "did you mean `lessoncheck`"),
        ("<!-- lessoncheck: known -->", "needs a reason"),
        ("<!-- lessoncheck: loose -->", "none follows"),
        ("<!-- lessoncheck: setup ruby\nx\n-->", "unknown set-up language"),
        ("<!-- lessoncheck: claim it fails\nx\n-->", "write a claim as"),
        ("<!-- lessoncheck: setup\nx", "never closed"),
    ];
    for (text, message) in cases {
        let error = error(&format!("\n{text}"));
        assert!(error.starts_with("p.md:2:") && error.contains(message), "{error}");
    }
}

#[test]
fn front_matter_names_the_lesson() {
    for header in [
        "---\nlesson: a\nafter: [b, 2]\ntags: [x]\n---",
        "+++\nlesson = 'a'\nafter = ['b', 2]\n\n+++",
    ] {
        let page = markdown(&format!("{header}\n[Home](/)\n\n# The `title`\n```py\nx\n```"));
        assert_eq!(
            (page.front.lesson.as_deref(), page.front.after),
            (Some("a"), Some(vec!["b".into(), "2".into()]))
        );
        assert_eq!((page.titles[0].as_str(), page.steps[0].line), ("The title", 10));
    }
    assert!(error("---\ntitle: a\nafter: [\n---").contains("not YAML"));
    assert_eq!(pairs(&markdown("---\n```py\nx\n```\n---")), [("x", None)]);
}

#[test]
fn saved_forms_read_like_the_clean_page_and_round_trip() {
    let clean = "# Café — menu\n\n```python\nprint('é')\n```\n\nOutput:\n\n```\né\n```\n";
    let utf16 = |bytes: fn(u16) -> [u8; 2], text: &str| {
        text.encode_utf16().flat_map(bytes).collect::<Vec<u8>>()
    };
    let forms = [
        clean.replace('\n', "\r\n").into_bytes(),
        clean.replace('\n', "\r").into_bytes(),
        format!("\u{feff}{}", clean.trim_end()).into_bytes(),
        utf16(u16::to_le_bytes, &format!("\u{feff}{clean}")),
        utf16(u16::to_be_bytes, &format!("\u{feff}{clean}")),
    ];
    for bytes in forms {
        let page = Page::from_bytes("p.md", &bytes).unwrap();
        assert_eq!(pairs(&page), [("print('é')", Some("é"))]);
        assert_eq!(page.encoding.encode(&page.with_blocks(&[])).unwrap(), bytes);
    }
    assert!(
        format!("{:#}", Page::from_bytes("p.md", b"\xc3\xa9\xc3\xa9\n\xff").unwrap_err())
            .starts_with("p.md:2: ")
    );
    assert!(Page::from_bytes("p.md", b"PAR1\0binary data").is_err());
}

const PLAIN: &str = "Home › Course

Counting things

Next →

This lesson shows you how to count the things that are in a list, and what that prints.

Step 1 — Count

# count.py
things = [
    1,

    2,
]

def show():
    print(len(things))

    print('done')

show()

What to expect (on any machine):

2

total(things) = 3

first rows:
  a

That is all there is to it.

Now list the folder:

ls -a \\
   .

Output:
count.py

Diagram: the flow

flowchart TB
    A --> B
";

#[test]
fn plain_text_is_split_by_its_own_shape() {
    let page = plain(PLAIN);
    let blocks: Vec<_> = page
        .steps
        .iter()
        .map(|step| (step.line, step.last_line(), step.block.as_ref().unwrap().text.as_str()))
        .collect();
    assert_eq!(
        blocks,
        [(11, 23, "2\n\ntotal(things) = 3\n\nfirst rows:\n  a"), (38, 39, "count.py")]
    );
    assert_eq!((page.titles[0].as_str(), page.not_run.len()), ("Counting things", 1));
    assert_eq!(page.steps[1].language, Language::Shell);
}

#[test]
fn plain_code_with_a_typo_is_still_code() {
    assert_eq!(
        pairs(&plain("x = 1\n\nprint x y\n\nOutput:\n\n1")),
        [("x = 1\n\nprint x y", Some("1"))]
    );
}

#[test]
fn a_plain_block_that_lost_its_lines_is_empty() {
    assert_eq!(
        pairs(&plain("print(1)\n\nWhat to expect:\n\nStep 2 — Go on")),
        [("print(1)", Some(""))]
    );
}

#[test]
fn other_text_files_are_no_lessons() {
    assert!(!plain("pyarrow==27.0.0\n\nproject(x)\n").is_lesson());
    assert!(!markdown("# Notes\n\n```json\n{}\n```").is_lesson());
}

#[test]
fn phrases_are_found_in_prose_only() {
    let page = markdown(
        "```py\n# it fails\n```\n\nFirst line.\nWith `int64`, *it\nfails* at once, and it’s over.",
    );
    assert_eq!(page.find_phrase("it fails"), Some(6));
    assert_eq!(page.find_phrase("with int64 ... it's over"), Some(6));
    assert_eq!(page.find_phrase("it fail"), None);
    assert_eq!(page.find_phrase("over ... int64"), None);
}

fn replaced(page: &Page, lines: &[&str]) -> String {
    let lines = lines.iter().map(|text| NewLine { kept: None, text: text.to_string() }).collect();
    page.with_blocks(&[(page.steps[0].block.as_ref().unwrap(), lines)])
}

#[test]
fn new_lines_take_the_margin_and_line_ends_of_the_block() {
    let quoted = markdown("> ```py\r\n> x\r\n> ```\r\n> ```\r\n> old\r\n> ```");
    assert_eq!(
        replaced(&quoted, &["a", "", "```"]),
        "> ```py\r\n> x\r\n> ```\r\n> ````\r\n> a\r\n>\r\n> ```\r\n> ````"
    );
    assert_eq!(
        replaced(&markdown("```py\nx\n```\n```\n```\n"), &["```"]),
        "```py\nx\n```\n````\n```\n````\n"
    );
    assert_eq!(
        replaced(&markdown("```{doctest}\n>>> f()\nold\n```"), &["a", "", "b"]),
        "```{doctest}\n>>> f()\na\n<BLANKLINE>\nb\n```"
    );
    assert_eq!(replaced(&plain("f()\n\nOutput:"), &["1"]), "f()\n\nOutput:\n\n1");
}

fn page_text() -> impl Strategy<Value = String> {
    let lines = [
        "",
        "",
        "",
        "```",
        "```python",
        "~~~",
        "> ```sh",
        "    ```",
        "!!! note",
        "=== \"Output\"",
        "---",
        "a: [",
        "$ ls \\",
        ">>> f(",
        "... )",
        "Output:",
        "What to expect (é):",
        "# x.py",
        "print(1)",
        "x = \"\"\"",
        "  y",
        "ls -a",
        "40 rows",
        "Step 1 — Go",
        "<details>",
        "<!--",
        "-->",
        "<!-- lessoncheck: loose -->",
        "This is a sentence of the prose, and it is long.",
        "• item",
        "├── a",
        "\t- é",
        "flowchart TB",
        "pip install x",
    ];
    prop::collection::vec(prop::sample::select(lines.to_vec()), 0..24)
        .prop_map(|lines| lines.join("\n"))
}

proptest! {
    #![proptest_config(crate::seeded(1500))]

    #[test]
    fn no_parser_panics_and_lines_stay_on_the_page(text in page_text(), name in "p\\.(md|txt)") {
        if let Ok(page) = Page::parse(&name, &text) {
            prop_assert_eq!(page.with_blocks(&[]), text.clone());
            prop_assert!(page.steps.iter().all(|step| step.line <= text.lines().count() + 1));
        }
    }

    #[test]
    fn import_keeps_steps_and_blocks(text in page_text()) {
        if let Ok(page) = Page::parse("p.txt", &text) && page.is_plain() {
            let imported = markdown(&page.to_markdown().unwrap());
            prop_assert_eq!(pairs(&imported), pairs(&page));
        }
    }
}

#[test]
fn looser_lead_ins_announce_output_or_the_command_that_runs_the_code() {
    for words in [
        "You should see the following output:",
        "This prints:",
        "### Expected result",
        "What to expect when you run it:",
    ] {
        assert_eq!(
            pairs(&markdown(&format!("```py\nprint(1)\n```\n\n{words}\n\n```sh\n1\n```"))),
            ONE,
            "{words}"
        );
        assert_eq!(
            markdown(&format!("```py\nprint(1)\n```\n\n{words}\n\n```sh\npython a.py\n```"))
                .steps
                .len(),
            2,
            "{words}"
        );
    }
    assert_eq!(pairs(&markdown("```py\nprint(1)\n```\n```json title=\"Output\"\n1\n```")), ONE);
    assert_eq!(
        pairs(&plain(
            "print(1)\n\nYou should see:\n\n1\n\nStep 2\n\nForty rows read, forty rows confirmed."
        )),
        ONE
    );
    assert_eq!(
        pairs(&plain("    print(1)\n\nOutput:\n\n    1\n\nForty rows read, forty rows confirmed.")),
        ONE
    );
}

#[test]
fn a_promise_that_cannot_be_compared_is_kept() {
    for rest in [
        "**Output:** `3`",
        "What to expect:\n\n> 3",
        "Output:\n\n3\n\n```py\ny\n```",
        "## Next\n\n```\n3\n```",
    ] {
        assert_eq!(markdown(&format!("```py\nx\n```\n\n{rest}")).unjudged.len(), 1, "{rest}");
    }
    let page =
        markdown("```py\na\n```\n```py\nb\n```\nOutput:\n```\n1\n```\nThe file is:\n```\nx,y\n```");
    assert_eq!((pairs(&page), page.unjudged.len()), (vec![("a", None), ("b", Some("1"))], 1));
}

#[test]
fn other_ways_to_write_a_session_are_read() {
    let comments = markdown("```console\n$ echo '> a'\n> a\n# Next\n$ head f\n# Title\n$ ls\n```");
    assert_eq!(
        pairs(&comments),
        [("echo '> a'", Some("> a")), ("head f", Some("# Title")), ("ls", Some(""))]
    );
    for text in ["In [1]: f()\nOut[1]: a\n\nb", "$ python3\n>>> f()\na\n<BLANKLINE>\nb"] {
        assert_eq!(pairs(&markdown(&format!("```\n{text}\n```"))), [("f()", Some("a\n\nb"))]);
    }
    assert!(markdown("```pycon\n>>> f()  # doctest: +SKIP\n```").steps[0].marks.skip.is_some());
    let named = markdown(
        "{/* lessoncheck: fails */}\n\nSave this as `a.py`:\n```py\nx\n```\n```sh\ncd a && pip install b\n```",
    );
    assert_eq!((named.steps[0].file.as_deref(), named.steps[0].marks.fails), (Some("a.py"), true));
    assert_eq!(named.steps[1].code, "cd a && : ");
    let numbered = markdown("```console\n$ cat <<EOF1\n> a\n> EOF1\na\n```");
    assert_eq!(pairs(&numbered), [("cat <<EOF1\na\nEOF1", Some("a"))]);
}
