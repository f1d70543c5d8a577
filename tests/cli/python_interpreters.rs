//! What every interpreter must do. A new one gets a row here.

use crate::support::*;

/// The same few steps in one language.
struct Row {
    tag: &'static str,
    settings: &'static str,
    /// Keeps 6, for `shows_42` to multiply by 7.
    keeps: &'static str,
    shows_42: &'static str,
    /// Fails in its second line, with `message`.
    fails: &'static str,
    message: &'static str,
    never_ends: &'static str,
    /// Kills the process that runs it, if its language can.
    dies: Option<&'static str>,
    shows_1: &'static str,
}

const PYTHON: Row = Row {
    tag: "python",
    settings: "",
    keeps: "n = 6",
    shows_42: "print(n * 7)",
    fails: "m = 1\nraise ValueError('no stock')",
    message: "ValueError: no stock",
    never_ends: "while True: pass",
    dies: Some("import os; os.kill(os.getpid(), 9)"),
    shows_1: "print(1)",
};
const IPYTHON: Row =
    Row { settings: "[kernels]\npython = 'python3'", shows_42: "!echo {n * 7}", ..PYTHON };
const SHELL: Row = Row {
    tag: "sh",
    settings: "",
    keeps: "n=6",
    shows_42: "echo $((n * 7))",
    fails: "m=1\nsh -c 'echo no stock >&2; exit 2'",
    message: "no stock",
    never_ends: "while :; do sleep 1; done",
    dies: Some("kill -9 $$"),
    shows_1: "echo 1",
};
const SQLITE: Row = Row {
    tag: "sql",
    settings: "[sql]\nengine = 'sqlite'",
    keeps: "CREATE TABLE t AS SELECT 6 AS n;",
    shows_42: "SELECT n * 7 FROM t;",
    fails: "CREATE TABLE IF NOT EXISTS u (n INT);\nDROP TABLE stock;",
    message: "no such table: stock",
    never_ends: "WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n FROM r) SELECT count(*) FROM r;",
    dies: None,
    shows_1: "SELECT 1;",
};
const DUCKDB: Row = Row {
    settings: "[sql]\nengine = 'duckdb'",
    message: "Catalog Error: Table with name stock does not exist!",
    ..SQLITE
};
const R: Row = Row {
    tag: "r",
    settings: "[kernels]\nr = 'ir'",
    keeps: "n <- 6",
    shows_42: "cat(n * 7)",
    fails: "m <- 1\nstop('no stock', call. = FALSE)",
    message: "Error: no stock",
    never_ends: "while (TRUE) {}",
    dies: Some("tools::pskill(Sys.getpid(), 9)"),
    shows_1: "cat(1)",
};

impl Row {
    fn verify(&self, steps: &[(&str, &str)], options: &str) -> Run {
        let page = String::from_iter(steps.iter().map(|(code, block)| step(self.tag, code, block)));
        Site::with(&[("course.toml", self.settings), ("p.md", &page)])
            .json(format!("verify p.md {options}").trim())
    }

    fn does_it_all(&self, options: &str) {
        let (keeps, shows) = ((self.keeps, ""), (self.shows_42, "42"));
        let other_message = self.message.replace("stock", "stick");
        let steps = [
            keeps,
            shows,
            (self.shows_42, "43"),
            (self.fails, ""),
            (self.fails, self.message),
            shows,
        ];
        let run =
            self.verify(&steps, options).exits(1).says(self.message.rsplit(": ").next().unwrap());
        assert_eq!(run.statuses(), "pass pass fail error pass pass");
        self.verify(&[(self.fails, &other_message)], options).exits(1);
        // Of another kernel's error, only the step is known.
        assert_eq!(run.checks()[3]["fault_line"], if self.tag == "r" { 17 } else { 18 });

        let run =
            self.verify(&[keeps, (self.never_ends, ""), shows], &format!("--timeout 5 {options}"));
        assert_eq!(run.says("timed out after 5 s").statuses(), "pass error pass");

        if let Some(dies) = self.dies {
            let run = self.verify(&[(dies, ""), (self.shows_1, "1"), (self.shows_1, "2")], options);
            assert_eq!(run.says("killed by signal 9").statuses(), "error pass fail");
        }
    }
}

#[test]
fn python() {
    PYTHON.does_it_all("");
}

#[test]
fn ipykernel() {
    IPYTHON.does_it_all("");
}

#[test]
fn bash() {
    SHELL.does_it_all("");
}

#[test]
fn sqlite() {
    SQLITE.does_it_all("");
}

#[test]
fn duckdb() {
    DUCKDB.does_it_all("");
}

#[test]
#[ignore = "needs R's kernel"]
fn r() {
    R.does_it_all("");
}

#[test]
#[ignore = "needs bubblewrap and R's kernel"]
fn each_does_the_same_in_the_sandbox() {
    [PYTHON, IPYTHON, SHELL, SQLITE, R].iter().for_each(|row| row.does_it_all("--sandbox"));
}
