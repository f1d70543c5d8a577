//! A byte order mark, else UTF-8 or the `encoding` key. Nothing is guessed.

use encoding_rs::{SHIFT_JIS, WINDOWS_1250};

use crate::support::*;

#[test]
fn another_encoding_is_refused_until_the_key_names_it() {
    let polish = format!("# Title\r\n{}", sh("printf '\\305\\202\\n'", "ł"));
    let utf16: Vec<u8> = polish.encode_utf16().flat_map(u16::to_be_bytes).collect();
    let forms =
        [("windows-1250", WINDOWS_1250.encode(&polish).0.to_vec(), 6), ("utf-16be", utf16, 1)];
    for (name, bytes, line) in forms {
        let site = Site::new();
        site.write("p.md", &bytes);
        site.write("marked.md", format!("\u{feff}{polish}"));
        for command in ["verify .", "update .", "list p.md"] {
            site.run(command).exits(2).says(&format!("p.md:{line}: ")).says("`encoding = ");
        }
        site.run("init").exits(0).says("`encoding = ");
        site.run("list .").exits(2);
        site.write("course.toml", format!("encoding = '{name}'"));
        assert_eq!(site.json("verify .").exits(0).statuses(), "pass pass");
    }
}

#[test]
fn an_unknown_encoding_names_its_line() {
    let site = Site::with(&[("course.toml", "\nencoding = 'ansi'"), ("p.md", &sh("echo 1", "1"))]);
    site.run("verify .").exits(2).says("course.toml:2: unknown `encoding`");
}

#[test]
fn an_included_file_has_the_encoding_of_the_pages() {
    let site = Site::with(&[("p.md", &sh("--8<-- \"a.sh\"", "197 130"))]);
    site.write("a.sh", WINDOWS_1250.encode("true\necho $(printf ł | od -An -tu1)").0);
    site.run("verify .").exits(2).says("a.sh:2: ").says("`encoding = ");
    site.write("course.toml", "encoding = 'windows-1250'");
    site.run("verify . --strict").exits(0);
}

#[test]
fn update_keeps_every_other_byte_and_refuses_what_does_not_fit() {
    // These two bytes are a second spelling of ≒, which an encoder never writes.
    let page = |code: &str, block: &str| {
        [b"\x87\x90\r\n\r\n", &*SHIFT_JIS.encode(&sh(code, block)).0].concat()
    };
    let site = Site::with(&[("course.toml", "encoding = 'shift_jis'")]);
    site.write("p.md", page("echo 表 2", "表 1"));
    site.run("update .").exits(0);
    assert_eq!(std::fs::read(site.path("p.md")).unwrap(), page("echo 表 2", "表 2"));

    // Shift-JIS has no é, and would store ¥ as a backslash.
    for code in [r"printf 'total \303\251\n'", r"printf 'total \302\245\n'"] {
        site.write("p.md", page(code, "total 1"));
        site.run("update .").exits(1).says("does not fit in Shift_JIS");
        assert_eq!(std::fs::read(site.path("p.md")).unwrap(), page(code, "total 1"));
    }
}

#[test]
fn update_does_not_rewrite_a_utf8_page_in_the_encoding_of_the_key() {
    let text = sh("echo é 1", "é 2");
    let site = Site::with(&[("course.toml", "encoding = 'windows-1252'"), ("p.md", &text)]);
    site.run("update p.md").exits(1).says("may be in UTF-8");
    assert_eq!(site.read("p.md"), text);
}

#[test]
fn a_text_file_in_another_encoding_stops_the_run_only_if_it_is_a_page() {
    let site = Site::with(&[("p.md", &sh("echo 1", "1"))]);
    site.write("cities.txt", b"Bogot\xe1\n");
    site.run("verify .").exits(0);
    site.write("cities.txt", b"echo Bogot\xe1\n\nWhat to expect:\n\nLima\n");
    site.run("verify .").exits(2).says("cities.txt:1: ");
}
