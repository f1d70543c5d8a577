//! The answers that a shell transcript shows are typed into the program that asks.

use crate::support::*;

const SCRIPTS: &str = r#"cat > eggs.sh <<'END'
echo ran >> log
read -p "Crates? " n
read -n1 -p "Brown? " key; echo
echo "Name?"
read name
read -p "Size [1]: " size
echo "$((n * 12)) $key $name ${size:-1}"
END
echo 'import readline; print(input("A: ") + input("A: "))' > edits.py
echo 'import getpass; print(getpass.getpass())' > secret.py"#;
const EGGS: &str = "$ bash eggs.sh\nCrates? 3\nBrown? y\nName?\nMo\nSize [1]:\n36 y Mo 1";

fn statuses(session: &str, options: &str) -> String {
    let statuses =
        verify_page(&[sh(SCRIPTS, ""), step("console", session, "")], options).statuses();
    statuses.strip_prefix("pass ").unwrap().into()
}

#[test]
fn each_answer_is_typed_at_its_prompt_and_the_program_runs_once_on_its_state() {
    assert_eq!(statuses(&format!("{EGGS}\n$ cat log\nran"), ""), "pass pass");
    let edits = |last: &str| format!("$ python edits.py\nA: x\nA: y\n{last}\n");
    assert_eq!(statuses(&(edits("xy") + &edits("yx")), ""), "pass fail");
    let reads = "$ read -p 'n: ' n; echo ok\nn: 7\nok\n$ echo $n\n7\n$ read -p 'm: ' m; exit\nm: 1\n$ echo 1\n1";
    assert_eq!(statuses(reads, ""), "pass pass pass pass");
}

#[test]
fn a_block_that_does_not_show_the_answers_is_no_pass_and_not_false() {
    for session in
        ["$ bash eggs.sh\n36 y Mo 1", "$ grep tea\ncoffee", "$ python secret.py\nPassword: a\na"]
    {
        assert_eq!(statuses(session, ""), "skipped", "{session}");
    }
}

#[test]
fn a_line_that_nothing_asks_for_may_be_false_output() {
    let session = "$ echo Start; read; echo done\nStart\nLoaded 500 records\ndone";
    assert_eq!(statuses(session, ""), "partial");
}

#[test]
fn update_keeps_the_answers() {
    let page = |last: &str| {
        sh(SCRIPTS, "") + &step("console", &format!("$ python edits.py\nA: x\nA: y\n{last}"), "")
    };
    let site = Site::with(&[("p.md", &page("xz"))]);
    site.run("update p.md").exits(0);
    assert_eq!(site.read("p.md"), page("xy"));
}

#[test]
#[ignore = "needs bubblewrap"]
fn answers_are_typed_in_the_sandbox_too() {
    assert_eq!(statuses(EGGS, "--sandbox"), "pass");
}
