//! The forms that authors write code and output in.

use super::*;

/// Each step as `code => block`, then each skipped and each illustrating line.
fn reading(page: &Page) -> String {
    let step = |step: &Step| {
        let block = step.written_block().map(|block| format!(" => {}", block.text));
        let values: String = step.values.iter().map(|value| format!(" ~ {}", value.text)).collect();
        let skip = if step.marks.skip.is_some() { "skip " } else { "" };
        format!(
            "{skip}{}{}{values}",
            step.code.lines().next().unwrap_or(""),
            block.unwrap_or_default()
        )
    };
    let skipped = page.unjudged.iter().map(|item| format!("skipped {}", item.line));
    let shown = page.not_run.iter().map(|item| format!("shown {}", item.line));
    page.steps.iter().map(step).chain(skipped).chain(shown).collect::<Vec<_>>().join(" | ")
}

#[track_caller]
fn read_as(cases: &[(&str, &str)]) {
    for (text, expected) in cases {
        assert_eq!(reading(&markdown(text)), *expected, "\n{text}");
    }
}

const CODE: &str = "```python\nprint(7)\n```\n";

#[track_caller]
fn after_code(cases: &[(&str, &str)]) {
    for (rest, expected) in cases {
        read_as(&[(&format!("{CODE}\n{rest}"), &format!("print(7){expected}"))]);
    }
}

#[test]
fn fences_are_read_inside_tags_directives_and_admonitions() {
    read_as(&[
        (
            "<A>\n  <B x=\"1\">\n      ```py\n      f()\n      ```\n\n      Output:\n\n      ```json\n      7\n      ```\n  </B>\n</A>",
            "f() => 7",
        ),
        ("<img src=\"a.png\">\n```pycon\n>>> f()\n7\n```", "f() => 7"),
        (
            "!!! Tip inline \"A\"\n\n    !!! NOTE\n        ```\n        >>> f()\n        7\n        ```",
            "f() => 7",
        ),
        (
            "`````{tab-set}\n````{tab-item} A\n```{doctest}\n>>> f()\n7\n```\n````\n`````",
            "f() => 7 | shown 1 | shown 2",
        ),
        (
            ":::{code-cell} ipython3\n:tags: [a]\n\nf()\n:::\n:::{code-block} text\n7\n:::",
            "f() => 7",
        ),
        ("```{code-cell}\n---\ntags: [skip-execution]\n---\nf()\n```", "skip f()"),
        ("```{python}\n#| eval: false\nf()\n```", "skip #| eval: false"),
        ("---\nexecute:\n  eval: false\n---\n```{python}\nf()\n```", "skip f()"),
        ("~~~\nf()\n~~~\n{: .language-python}\n\n~~~\n7\n~~~\n{: .output}", "f() => 7"),
        ("{% highlight python %}\nf()\n{% endhighlight %}\n```\n7\n```", "f() => 7"),
        ("<!--\n```py\nf()\n```\n-->", "shown 1"),
    ]);
    let options = markdown("```{code-block} python\n:caption: a.py\n:linenos:\n\nf()\n```");
    assert_eq!((options.steps[0].line, options.steps[0].file.as_deref()), (5, Some("a.py")));
}

#[test]
fn a_session_is_known_by_its_prompts() {
    read_as(&[
        ("```plaintext\n>>> f()\n7\n```", "f() => 7"),
        ("```anything\n(venv) ann@box:~/shop$ ls\na\n```", "ls => a"),
        ("```\n% ls\n% Total\n```", "ls => % Total"),
        ("```\nPython 3.12.1 (main)\n>>> f()\n7\n```", "f() => 7"),
        ("```python\nx = 7\n>>> x\n7\n```", "x = 7 | x => 7"),
        (
            "```\n$ python3\nPython 3\n>>> 7\n7\n>>> exit()\n$ ls\na\n```",
            "7 => 7 | ls => a | shown 2 | shown 6",
        ),
        ("```\n$ ls\na\n$ cat a\n```\nOutput:\n```\nb\n```", "ls => a | cat a => b"),
        ("```\nsqlite> select 1;\n1\n```", "skipped 2"),
        ("```\nC:\\shop>dir\na\n```", "skipped 2"),
    ]);
    after_code(&[("```\n$ 4.50\n```", " => $ 4.50")]);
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
fn output_is_read_in_each_of_its_forms() {
    after_code(&[
        ("```json\n{\"a\": 7}\n```", " => {\"a\": 7}"),
        ("```csv\na,7\n```", " => a,7"),
        ("```\n┌───┐\n├───┤\n└───┘\n```", " => ┌───┐\n├───┤\n└───┘"),
        ("    7", " => 7"),
        ("| n |\n|---|\n| 7 |", " => | n |\n|---|\n| 7 |"),
        ("::: {.cell-output .cell-output-stdout}\n    7\n:::", " => 7"),
        ("```python\n[7, 'a']\n```", " => [7, 'a']"),
        ("```python\nshop.Table\nid: int64\n```", " => shop.Table\nid: int64"),
        ("```python\n7 rows of 2\n```", " => 7 rows of 2"),
        ("```sh\n7 rows\n```", " => 7 rows"),
        ("```\n[secondary_label Output]\n7\n```", " => 7"),
        ("```\n--- Output ---\n7\n\nProcess finished with exit code 0\n```", " => 7"),
        ("```python\nprnit(\n```", " | prnit("),
        ("```python\nPoint(x=7)\n```", " => Point(x=7)"),
        ("```python\narray([7])\n```", " => array([7])"),
        ("```python\n# 7\n```", " => 7"),
        ("```\n## a\n## b\n```", " => a\nb"),
        ("That call then renders as:\n\n    7", " => 7"),
    ]);
}

#[test]
fn what_may_be_output_and_is_not_compared_is_skipped() {
    after_code(&[
        ("You should see:\n\n> 7", " | skipped 5"),
        ("That prints `7`.", " | skipped 5"),
        ("`7`", " | skipped 5"),
        ("If you forget the call, you will see:\n\n```\n7\n```", " | skipped 8"),
        ("> 7", " | skipped 5"),
        ("→ `7`", " | skipped 5"),
        ("Expected: `7`", " | skipped 5"),
        ("Out[1]: 7", " | skipped 5"),
        ("<samp>7</samp>", " | skipped 5"),
        ("Try it.\n\n$ echo 7\n7", " | skipped 7"),
        ("Run it:\n\n```\npython a.py\n```", " | skipped 8"),
        ("### Expected output\n\n<pre>\n7\n</pre>", " | skipped 7"),
        ("Output:\n\n![seven](7.png)\n\n```yaml\na: 1\n```", " | skipped 5 | shown 10"),
        ("```yaml\na: 7\n```", " | skipped 6"),
        ("Some words.\n\n```json\n7\n```", " | skipped 8"),
        ("Now `out.csv` contains:\n\n```\n7\n```", " | skipped 8"),
        ("```rust\nf();\n```\nOutput:\n```\n7\n```", " | skipped 6 | skipped 10"),
        ("| ```\n| 7\n| ```", " | skipped 5"),
        ("The general syntax is:\n\n```\nprint(<value>) ...\n```", " | skipped 8"),
    ]);
    read_as(&[
        ("The following prints `7`:\n\n```py\nf()\n```", "f() | skipped 1"),
        ("```py\n# Output: 7\nx = 1\n```", "# Output: 7 | skipped 2"),
        ("| Code | Result |\n|---|---|\n| `1 + 1` | `3` |\n\n```py\nf()\n```", "f() | skipped 1"),
        ("```py\n%timeit f()\n```", "skip %timeit f()"),
        ("Try it.\n\n>>> 3 + 4\n7\n\n```mermaid\n```", "skipped 3 | shown 7"),
        ("```py\nt.drop()\n```\nNow `t.scan()` gives:\n```\n7\n```", "t.drop() | skipped 6"),
        ("```py\ndef f():\n    '''\n    >>> f()\n    7\n    '''\n```", "def f(): | skipped 4"),
    ]);
    assert_eq!(reading(&markdown("```mermaid\n```\n\nOutput:\n\n7")), "skipped 4 | shown 2");
}

#[test]
fn illustrations_promise_nothing() {
    after_code(&[
        ("Create `a.csv` with these rows:\n\n```\n1,2\n```", " | shown 8"),
        ("```text title=\"a.csv\"\n1,2\n```", " | shown 6"),
        ("The settings are:\n\n```json\n{}\n```", " | shown 8"),
        ("The folder:\n\n```\nshop\n└── a\n```", " | shown 8"),
        ("```python\nx = ____\n```", " | shown 6"),
        ("```\n?\n```", " | shown 6"),
        ("Now open:\n\n```\nhttp://localhost:8000\n```", " | shown 8"),
        ("<!-- lessoncheck: ignore -->\nOutput: whatever you typed", " | shown 6"),
        ("Some words.\n\n    This is only a paragraph that is indented.", ""),
    ]);
    read_as(&[("```sh\ncat a.csv\n```\n`a.csv` contains:\n```\n1\n```", "cat a.csv => 1")]);
}

#[test]
fn a_comment_promises_a_value_and_a_remark_nothing() {
    let cases = [
        ("print(n)  # 40", "40"),
        ("print(n)  # 40 rows", "40 rows"),
        ("print(n)  # True, since it is", "True, since it is"),
        ("print('Rows:', n)  # Rows: many", "Rows: many"),
        ("n + 1  # => forty", "forty"),
        ("m = n + 1  # [1, 'a']", "[1, 'a']"),
        ("print(n)\n#> a\n#> b", "a\nb"),
        ("f()\n\n# Output:\n# a\n#  b", "a\n b"),
        ("s = 'ab'\nprint(s.upper())  # AB", "AB"),
        ("print(n)  # This will print 40", "40"),
        ("print(n)\n# should be 40", "40"),
        ("print(n)\n## 40", "40"),
        ("n += 1  # n is now 40", "40"),
        ("print(n)\n\n\"\"\"Output:\n40\n\"\"\"", "40"),
        ("s = 'red fox'\nprint(s.title())  # Red Fox", "Red Fox"),
        ("print(n)  # total: 40", "40"),
        ("print(n)  # 👉 40", "40"),
        ("# prints 40\nprint(n)", "40"),
        ("print(n)\n\n# 40", "40"),
        ("print(n)\n# a", "a"),
        ("type(n)  # int", "int"),
        ("f()  # should give: KeyError", "KeyError"),
        ("f()  # error", "error"),
        ("print(n)  # prints 4 on the screen", "4"),
        ("print(n)  # [1, 2, 4] after sorting", "[1, 2, 4]"),
        ("print('a'.upper())  # \"B C\" in capitals", "\"B C\""),
        ("print(t)  # prints 5 rows of the table", ""),
        ("print(s.split(','))  # ',' is the separator", ""),
        ("f()  # int", ""),
        ("s = ['red', 'fox']\nshop.stock(s)  # red fox", ""),
        ("print(n)\n# Now count them\nn = 1", ""),
        ("print(n)  # Debug", ""),
        ("print(total)  # Total", ""),
        ("n += 1  # m is 40", ""),
        ("def f():\n    g()  # KeyError", ""),
        ("print(n)  # add the two crates", ""),
        ("print(n)  # prints the total of the rows", ""),
        ("print(n)  # (1)!", ""),
        ("print(n)\n# print(1)", ""),
        ("print('# 40')", ""),
        ("n = 40  # 41", ""),
        ("a = f()  # 1\nb = g()  # 2", ""),
        ("f(\n  1,  # 40\n)", ""),
        ("n = f()  # O(1)", ""),
    ];
    for (code, value) in cases {
        let page = markdown(&format!("```python\n{code}\n```"));
        let values: Vec<&str> =
            page.steps[0].values.iter().map(|value| value.text.as_str()).collect();
        assert_eq!(values.concat(), value, "{code}");
    }
    read_as(&[
        ("```sh\nwc -l <a  # => 3\n```", "wc -l <a  # => 3 ~ 3"),
        ("```sh\nwc -l <a\n# prints 3\n```", "wc -l <a ~ 3"),
        ("```pycon\n>>> 6 * 7  # 42\n```", "6 * 7  # 42 ~ 42"),
        ("```sh\nls\necho $n  # 3\n```", "ls | skipped 3"),
    ]);
}

#[test]
fn comments_under_a_prompt_are_output_or_remarks() {
    let cases = [
        (">>> 1 + 1\n# 2", "1 + 1 => 2"),
        (">>> 1 + 1\n2\n# now the next sum\n>>> 3\n3", "1 + 1 => 2 | 3 => 3"),
        (">>> x = 1\n# now look at it\n>>> x\n1", "x = 1 | x => 1"),
        (">>> x = 1 + 1\n# 3", "x = 1 + 1  # 3 ~ 3"),
        (
            ">>> f('# it is the end')\n1\n# it is the end",
            "f('# it is the end') => 1\n# it is the end",
        ),
    ];
    for (session, expected) in cases {
        read_as(&[(&format!("```pycon\n{session}\n```"), expected)]);
    }
}

#[test]
fn prose_under_code_can_name_it_or_promise_its_exception() {
    after_code(&[
        ("This raises a `KeyError`.", " ~ KeyError"),
        ("This may raise a `KeyError`.", ""),
    ]);
    read_as(&[("```py\ndef f(): g()\n```\nThis raises a `KeyError`.", "def f(): g()")]);
    let page = markdown(&format!("{CODE}Save this as `a.py` and run it:\n```sh\npython a.py\n```"));
    assert_eq!(page.steps[0].file.as_deref(), Some("a.py"));
}

#[test]
fn snippets_are_read_inside_the_course_and_nowhere_else() {
    let top = tempfile::tempdir().unwrap();
    let course = top.path().join("course");
    std::fs::create_dir_all(course.join("docs")).unwrap();
    std::fs::write(top.path().join("secret.py"), "secret()").unwrap();
    std::fs::write(course.join("a.py"), "one()\n# --8<-- [start:b]\ntwo()\n# --8<-- [end:b]")
        .unwrap();
    std::fs::write(course.join("more.md"), CODE).unwrap();
    let cases = [
        ("```python\n--8<-- \"a.py:b\"\n```", "two()"),
        ("```python\n{!../a.py!}\n```", "one()"),
        ("```{literalinclude} /a.py\n:lines: 3-3\n```", "two()"),
        ("```py file=../a.py\n```", "one()"),
        ("{* a.py hl[1] *}", "one()"),
        ("```python\n--8<-- \"../../secret.py\"\n```", "skipped 2"),
        ("```python\n--8<-- \"a.py:c\"\n```", "skipped 2"),
        ("--8<-- \"more.md\"", "skipped 1"),
    ];
    for (text, expected) in cases {
        std::fs::write(course.join("docs/p.md"), text).unwrap();
        let page = Page::read(
            &course.join("docs/p.md"),
            crate::page::Origin { course: Some(&course), ..Default::default() },
        )
        .unwrap();
        assert_eq!(reading(&page), expected, "{text}");
    }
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
