//! `update` and `import`.

use crate::support::*;

/// Prints a new UUID each time.
const NEW_UUID: &str = "printf '%08x-0000-4000-8000-%012x' $$ $RANDOM";

fn updated(text: &str) -> String {
    let site = Site::with(&[("p.md", text)]);
    site.run("update p.md").exits(0);
    site.run("verify p.md").exits(0);
    let new = site.read("p.md");
    site.run("update p.md").exits(0).says("nothing to change");
    new
}

#[test]
fn only_the_false_value_changes() {
    let code = format!("{NEW_UUID}; echo ' has 40'; {NEW_UUID}; echo; echo kept");
    assert_eq!(
        updated(&sh(&code, "<your-uuid> has 41\n...\nkept  ")),
        sh(&code, "<your-uuid> has 40\n...\nkept  ")
    );
}

#[test]
fn new_values_of_the_run_become_placeholders() {
    let code = format!(
        "{NEW_UUID}; echo; echo $PWD/x; mktemp; date '+%F %T'; echo 2020-01-02 03:04:05; touch f; ls -l"
    );
    let new = "<uuid>\n<path>/x\n<path>\n<timestamp>\n2020-01-02 03:04:05\ntotal <size>\n-rw-r--r-- ... <size> <timestamp> f";
    assert_eq!(updated(&sh(&code, "old")).replace("r--. ", "r-- "), sh(&code, new));
}

#[test]
fn a_fence_in_new_output_lengthens_the_blocks_own() {
    assert!(updated(&sh("echo '```'", "old")).ends_with("````text\n```\n````\n"));
}

#[test]
fn an_empty_block_and_a_bare_prompt_are_filled() {
    assert_eq!(
        updated("- item\n  ```console\n  $ echo a\n  $ echo b\n  b\n  ```"),
        "- item\n  ```console\n  $ echo a\n  a\n  $ echo b\n  b\n  ```"
    );
    assert_eq!(updated("```sh\necho a\n```\n```\n```\n"), "```sh\necho a\n```\n```\na\n```\n");
}

#[test]
fn encoding_and_line_ends_are_kept() {
    let text = |value: &str| {
        format!(
            "# Café\r\n\r\n> ```sh\r\n> echo é 2\r\n> ```\r\n> ```\r\n> é {value}\r\n> ```\nlast"
        )
    };
    let encodings: [fn(&str) -> Vec<u8>; 3] = [
        |text| format!("\u{feff}{text}").into(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| encoding_rs::WINDOWS_1252.encode(text).0.into(),
    ];
    for encode in encodings {
        let site = Site::with(&[("course.toml", "encoding = 'windows-1252'")]);
        site.write("p.md", encode(&text("1")));
        site.run("update p.md").exits(0);
        assert_eq!(std::fs::read(site.path("p.md")).unwrap(), encode(&text("2")));
    }
}

#[test]
fn what_cannot_be_trusted_is_left_alone() {
    let site = Site::new();
    let touch = format!("echo >> {}; echo new", site.path("p.md").display());
    let cases = [
        (sh("echo took $$ ms", "took 1 ms"), 1, "a value differs between two runs"),
        (sh("echo new", "old") + &sh("false", ""), 1, "a step did not finish"),
        (sh("echo warned >&2", "careful"), 1, "the step printed nothing"),
        (sh("cat missing | wc -l", "40"), 1, "a command complained"),
        (
            mark("known on purpose") + &sh("echo new", "old"),
            0,
            "nothing to change, but for 1 block acknowledged",
        ),
        (sh(&touch, "old"), 2, "the page changed while its code ran"),
    ];
    for (text, exit, cause) in cases {
        site.write("p.md", &text);
        site.run("update p.md").exits(exit).says(cause);
        assert_eq!(site.read("p.md").trim_end(), text.trim_end());
    }
}

#[test]
fn a_stable_block_is_corrected_beside_one_that_is_not() {
    let site = Site::with(&[("p.md", &(sh("echo $$", "1") + &sh("echo new", "old")))]);
    site.run("update p.md --dry-run").exits(1).says("-old\n+new");
    assert!(site.read("p.md").contains("old"));
    site.run("update p.md").exits(1).says("p.md:5: left alone").says("`known`");
    assert_eq!(site.read("p.md"), sh("echo $$", "1") + &sh("echo new", "new"));
}

#[test]
fn plain_text_is_updated_unless_it_would_be_misread() {
    let text = |code: &str, block: &str| {
        format!("Title\n\n{code}\n\nWhat to expect:\n\n{block}\n\nThat is the end of the lesson.\n")
    };
    let site = Site::with(&[("p.txt", &text("echo new", "old"))]);
    site.run("update p.txt").exits(0);
    assert_eq!(site.read("p.txt"), text("echo new", "new"));
    site.write("p.txt", text(r"printf 'a\n\nThis is a line that reads as prose.'", "old"));
    site.run("update p.txt").exits(1).says("`import`");
    site.write("q.txt", text("echo a", "a\n\nAnd this"));
    site.run("update q.txt").exits(1).says("may be prose");
    site.run("import p.txt").exits(0);
    site.run("update p.md").exits(0);
    site.run("import p.txt").exits(2).says("p.md exists already");
    site.run("import p.md --out again").exits(2).says("is Markdown already");
}

#[test]
#[cfg(unix)]
fn a_link_and_the_files_mode_survive() {
    use std::os::unix::fs::PermissionsExt;
    let site = Site::with(&[("real.md", &sh("echo new", "old"))]);
    std::fs::set_permissions(site.path("real.md"), std::fs::Permissions::from_mode(0o640)).unwrap();
    std::os::unix::fs::symlink("real.md", site.path("p.md")).unwrap();
    site.run("update p.md").exits(0);
    assert!(site.path("p.md").is_symlink() && !site.read("real.md").contains("old"));
    assert_eq!(site.path("real.md").metadata().unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn only_what_is_surely_output_of_a_step_that_ended_as_shown_is_written_in_python() {
    let goes_on = "ValueError: bad\nand on";
    let traceback = "Traceback (most recent call last):\n  ...\nValueError: bad";
    let cases = [
        (py("print('new')", "") + "\n```csv\napples,3\n```\n", "nothing like"),
        (py("raise ValueError('bad')", goes_on), "shows it going on"),
        (sh("python3 -c \"raise ValueError('bad')\"", goes_on), "shows it going on"),
        (sh("python3 -c \"raise KeyError('bad')\"", traceback), "another exception"),
        (py("print('fine')", traceback), "none was raised"),
        (py("print('fine')", "NameError: x"), "none was raised"),
        (sh("echo disk at 91 >&2; echo ok", "disk at 90\nok"), "comes from stderr"),
        (
            py("print('id:', None)", "id: <snapshot_id>"),
            "prints `None` where the block has `<snapshot_id>`",
        ),
        (py("print(None)", "<int>"), "prints `None` where the block has `<int>`"),
    ];
    for (text, cause) in cases {
        let site = Site::with(&[("p.md", &text)]);
        site.run("update p.md").exits(1).says(cause);
        assert_eq!(site.read("p.md"), text);
    }
    let raises =
        |message: &str| py("raise ValueError('worse')", &traceback.replace("bad", message));
    assert_eq!(updated(&raises("bad")), raises("worse"));
}

#[test]
fn the_listing_of_a_file_is_not_taken_for_output() {
    let listing = "\nCreate `orders.csv` with these contents:\n\n```\nid\n1\n```\n";
    let text = |last: &str| sh("echo earlier", "") + listing + &sh("echo new", last);
    assert_eq!(updated(&text("old")), text("new"));
}

#[test]
fn values_that_may_not_last_and_prose_that_quotes_an_old_one_get_a_warning() {
    for (text, warning) in [
        (sh("date +%F", "2020-01-01"), "looks like today's date"),
        (sh("echo took 0.00s", "took long"), "`0.00s` looks like a time taken"),
        (
            sh("echo 3245 bytes", "3273 bytes") + "\nIt has 3,273.",
            "no longer has 3273, and the prose still does at line 8",
        ),
        (
            sh("echo a.csv 2.5K; echo end", "a.csv 1.1K") + "\nIt is small (1.1K).",
            "no longer has 1.1, and the prose still does at line 9",
        ),
    ] {
        Site::with(&[("p.md", &text)]).run("update p.md").exits(0).says(warning);
    }
}

#[test]
#[cfg(unix)]
fn the_owner_is_kept_and_a_broken_hard_link_is_named() {
    use std::os::unix::fs::MetadataExt;
    let site = Site::with(&[("p.md", &sh("echo new", "old"))]);
    std::fs::hard_link(site.path("p.md"), site.path("other")).unwrap();
    // Only root can give it away. Anyone else is its owner before and after.
    let _ = std::os::unix::fs::chown(site.path("p.md"), Some(4321), Some(4321));
    let owner = || site.path("p.md").metadata().map(|found| (found.uid(), found.gid())).unwrap();
    let before = owner();
    site.run("update p.md").exits(0).says("p.md: it was a hard link");
    assert_eq!(owner(), before);
}

#[test]
fn an_authors_own_text_under_code_is_left_alone() {
    let prints_table = sh(r"printf '| name | n |\n|---|---|\n| a | 1 |\n'", "");
    let table =
        |rows: &str| format!("{prints_table}\n{}\n", rows.replacen('\n', "\n|---|---|\n", 1));
    let session = |lines: &str| step("console", &format!("$ {lines}\n$ echo 3\n3"), "");
    for text in [
        table("| Option | Meaning |\n| -v | says more |"),
        table("| name | Meaning |\n| n | how many |"),
        session("echo 2\nNow print the next number:"),
        table("| name | n |\n| The name of the shop | How many it sold |"),
        sh("echo 2", "run this first"),
        sh("echo total 40", "total 41   <- the one that we want"),
        sh("echo total 40", "total 40   -- one for each order"),
        sh("echo total 40", "total 41   (one for each order)"),
        sh("echo total 40", "total 40\n\nYours may differ if you loaded twice.")
            .replace("```text", "Output:\n```text"),
        session("echo 2\n2\nThat was easy, so go on"),
        sh("echo new", "") + "```json\n{\"debug\": true}\n```\n",
    ] {
        let site = Site::with(&[("p.md", &text)]);
        site.run("update p.md").exits(1).says("nothing like");
        assert_eq!(site.read("p.md"), text);
    }
    assert!(updated(&table("| name | n |\n| b | 2 |")).contains("| a "));
    assert!(updated(&table("| title | n |\n| a | 1 |")).contains("| name "));
    assert_eq!(
        updated(&session("echo we sold 4 hats\nwe sold 3 hats")),
        session("echo we sold 4 hats\nwe sold 4 hats")
    );
}

#[test]
fn lines_that_two_runs_print_in_another_order_are_filled_in_under_any_order() {
    let site = Site::new();
    // The second run lists the two files the other way round.
    let seen = site.path("seen").display().to_string();
    let code = format!(
        "a=$({NEW_UUID}); if [ -e {seen} ]; then set 1 0; else set 0 1; fi; touch {seen}\n\
        echo $a-m$1.avro; echo $a-m$2.avro"
    );
    site.write("p.md", mark("any-order") + &sh(&code, "old"));
    site.run("update p.md").exits(0);
    assert_eq!(site.read("p.md"), mark("any-order") + &sh(&code, "<uuid>-m0.avro\n<uuid>-m1.avro"));
}

#[test]
fn verify_advises_update_only_where_it_would_act() {
    let advises = |text: String| {
        Site::with(&[("p.md", &text)]).run("verify p.md").exits(1).stdout.contains("update p.md")
    };
    assert!(advises(sh("echo new", "old")));
    assert!(!advises(sh("true", "old")));
    assert!(!advises(sh("echo none", "<int>")));
    assert!(!advises(sh("echo new", "old") + &sh("false", "")));
}

#[test]
fn output_that_builds_on_typed_input_is_left_alone() {
    let text = sh("cat > names", "") + &sh("grep -c . names || true", "2");
    let site = Site::with(&[("p.md", &text)]);
    site.run("update p.md").exits(1).says("the step at line 2 read past the end of its input");
    assert_eq!(site.read("p.md"), text);
}
