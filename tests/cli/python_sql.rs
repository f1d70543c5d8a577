//! SQL steps, and tables that are compared cell by cell.

use crate::support::{Run, Site, line_of, py, sh, step};

const FILL: &str =
    "CREATE TABLE t (name TEXT, n INTEGER);\nINSERT INTO t VALUES ('a;', 1), ('b', NULL);";
const STYLES: [&str; 7] = [
    "| name | n |\n|---|--:|\n| a; | 1 |\n| b | NULL |",
    "┌─────────┬───────┐\n│  name   │   n   │\n│ varchar │ int32 │\n├─────────┼───────┤\n│ a;      │     1 │\n│ b       │  NULL │\n└─────────┴───────┘",
    "shape: (2, 2)\n┌──────┬──────┐\n│ name ┆ n    │\n│ ---  ┆ ---  │\n│ str  ┆ i32  │\n╞══════╪══════╡\n│ a;   ┆ 1    │\n│ b    ┆ null │\n└──────┴──────┘",
    "+----+----+\n|name|   n|\n+----+----+\n|  a;|   1|\n|   b|NULL|\n+----+----+",
    " name | n\n------+---\n a;   | 1\n b    |\n(2 rows)",
    "name  n\n----  -\na;    1\nb",
    "a;|1\nb|",
];

fn sql(code: &str, output: &str) -> String {
    step("sql", code, output)
}

fn site(settings: &str, parts: &[String]) -> Site {
    Site::with(&[("course.toml", &format!("[sql]\n{settings}")), ("p.md", &parts.concat())])
}

fn verify(settings: &str, parts: &[String]) -> Run {
    site(settings, parts).json("verify p.md")
}

#[test]
fn a_result_may_be_shown_in_any_style_and_no_wrong_cell_passes() {
    for engine in ["engine = 'sqlite'", "engine = 'duckdb'"] {
        let (mut parts, mut statuses) = (vec![sql(FILL, "")], vec!["pass"]);
        for style in STYLES {
            parts.push(sql("SELECT * FROM t", style));
            statuses.push("pass");
            let without_a_row: Vec<&str> =
                style.lines().filter(|row| !row.contains("a;")).collect();
            let renamed = style.contains("name").then(|| style.replace("name", "nome"));
            let wrong =
                [style.replace('1', "7"), style.replace("a;", "c;"), without_a_row.join("\n")];
            for wrong in wrong.into_iter().chain(renamed) {
                parts.push(sql("SELECT * FROM t", &wrong));
                statuses.push("fail");
            }
        }
        let run = verify(engine, &parts).says("in row 1, column `n`, the page has `7`");
        assert_eq!(run.statuses(), statuses.join(" "), "{engine}");
    }
}

#[test]
fn rows_come_in_any_order_unless_the_query_orders_them() {
    let backwards = "| name |\n|---|\n| b |\n| a; |";
    let parts = [
        sql(FILL, ""),
        sql("SELECT name FROM t", backwards),
        sql("SELECT name FROM (SELECT * FROM t ORDER BY name) -- order by", backwards),
        sql("SELECT name FROM t ORDER BY name", backwards),
        sql("SELECT name FROM t", "| name |\n|---|\n| b |\n| b |"),
    ];
    assert_eq!(verify("engine = 'sqlite'", &parts).statuses(), "pass pass pass fail fail");
}

#[test]
fn an_error_points_at_its_line() {
    let parts = [sql("SELECT 1;\n\nSELECT 2,\n  missing;", "")];
    let run = verify("engine = 'duckdb'", &parts).exits(1);
    assert_eq!(run.checks()[0]["fault_line"], line_of(&parts[0], "SELECT 2"));
}

#[test]
fn python_and_sql_share_a_connection_or_a_file() {
    let count = sql("SELECT count(*) AS n FROM t", "| n |\n|---|\n| 2 |");
    let connect = py("import sqlite3\ndb = sqlite3.connect('shop.db')", "");
    let read = py("print(db.execute('select count(*) from t').fetchone())", "(2,)");
    let parts = [connect, sql(FILL, ""), count, read];
    for settings in ["connection = 'db'", "engine = 'sqlite'\ndatabase = 'shop.db'"] {
        assert_eq!(verify(settings, &parts).statuses(), "pass pass pass pass");
    }
    verify("connection = 'other'", &parts).exits(1).says("has made the connection `other`");
    let run = Site::with(&[("p.md", &parts[2])]).json("verify p.md --strict").says("[sql]");
    assert_eq!(run.statuses(), "skipped skipped");
}

/// DuckDB aborts a Python that ends while another thread still holds the connection.
#[test]
fn no_thread_outlives_its_statement() {
    let connect = py("import sqlite3, threading, time\ndb = sqlite3.connect(':memory:')", "");
    let slow_threads = py("threading.setprofile(lambda *_: time.sleep(0.05))", "");
    let count = py("print(threading.active_count())", "1");
    let parts = [connect, slow_threads, sql("CREATE TABLE t (n int)", ""), count];
    assert_eq!(verify("connection = 'db'", &parts).statuses(), "pass pass pass pass");
}

#[test]
fn rows_that_the_printer_left_out_are_no_wildcard() {
    let table = |rows: &str| format!("┌───┐\n│ n │\n╞═══╡\n{rows}\n└───┘");
    let print = |rows: &str| format!("cat <<'END'\n{}\ndone\nEND", table(rows));
    let page = |rows: &str, after: &str| format!("{}\n{after}", table(rows).replace('─', "──"));
    let cut = "│ 1 │\n│ … │\n│ 9 │";
    let parts = [
        sh(&print(cut), &page(cut, "done")),
        sh(&print(cut), &page(cut, "undone")),
        sh(&print("│ 1 │\n│ 5 │\n│ 9 │"), &page(cut, "done")),
    ];
    assert_eq!(crate::support::verify_page(&parts, "").statuses(), "pass fail fail");
}

#[test]
fn update_keeps_the_style_and_lines_the_columns_up() {
    let query = "SELECT 'a longer name' AS name, 12345 AS n";
    let parts = [sql(query, STYLES[0]), sql(query, STYLES[3]), sql(query, STYLES[4])];
    let site = site("engine = 'sqlite'", &parts);
    site.run("update p.md").exits(0);
    let tables = [
        "| name          | n     |\n|---------------|------:|\n| a longer name | 12345 |",
        "+-------------+-----+\n|         name|    n|\n+-------------+-----+\n|a longer name|12345|\n+-------------+-----+",
        " name          | n\n---------------+-------\n a longer name | 12345\n(1 rows)",
    ];
    assert_eq!(site.read("p.md"), tables.map(|table| sql(query, table)).concat());
}

#[test]
fn a_table_of_ids_passes_every_time_after_update() {
    let site = Site::new();
    // Each step takes the next seed, so every run of this test draws the same ids.
    let code = format!(
        "import random\nwith open({:?}, 'a') as seeds: seeds.write('x'); random.seed(seeds.tell())\n{}",
        site.path("seeds"),
        "ids = [str(random.randrange(2 ** 63, 10 ** 19)), str(random.randrange(10 ** 15, 10 ** random.randint(16, 19)))]\n\
        width = max(map(len, ids))\nrule = '+' + '-' * width + '+'\n\
        print(rule, f'|{\"id\":>{width}}|', rule, *(f'|{it:>{width}}|' for it in ids), rule, sep='\\n')"
    );
    site.write("p.md", py(&code, "+--+\n|id|\n+--+\n| 1|\n+--+"));
    site.run("update p.md").exits(0);
    site.write("p.md", site.read("p.md").repeat(100));
    assert_eq!(site.json("verify p.md --strict").exits(0).with_status("pass").len(), 100);
}

#[test]
fn two_labelled_values_can_be_said_to_differ() {
    let parts = ["1 2", "1 1"].map(|values| sh(&format!("echo {values}"), "<int:a> <int:b!a>"));
    assert_eq!(crate::support::verify_page(&parts, "").statuses(), "pass fail");
}

#[test]
fn types_and_duckdbs_footers_count() {
    let boxed = |kind: &str, rows: &str, footer: &str| {
        format!("┌───┐\n│ a │\n│ {kind} │\n{rows}└───┘\n{footer}")
    };
    let cut = "├───┤\n│ 0 │\n│ · │\n│ 99 │\n";
    let parts = [
        sql("FROM range(100) t(a)", &boxed("int64", cut, "  100 rows\n  (2 shown)")),
        sql("SELECT 1 a WHERE false", &boxed("int32", "", "  0 rows")),
        sql("SELECT 0.1::double + 0.2::double a", "0.30000000000000004"),
        sql("FROM range(100) t(a)", &boxed("int64", cut, "  101 rows\n  (2 shown)")),
        sql("FROM range(100) t(a)", &boxed("varchar", cut, "")),
        sql("SELECT '3.10' a", "3.1"),
        sql("FROM range(100) t(a)", &boxed("int32", cut, "")),
        sql("FROM range(100) t(a)", &boxed("date", cut, "")),
        sql("FROM range(100) t(a)", &boxed("int64", cut, "  100 rows\n  (3 shown)")),
        sql(
            "FROM range(100) t(a)",
            &boxed("int64", &format!("{cut}├───┤\n│ 100 rows  2 columns │\n"), ""),
        ),
        sql("FROM range(100) t(a)", &boxed("counter", cut, "")),
    ];
    assert_eq!(
        verify("engine = 'duckdb'", &parts).statuses(),
        "pass pass pass fail fail fail fail fail fail fail partial"
    );
}

#[test]
fn what_spark_prints_as_it_starts_is_no_part_of_a_block() {
    let code = "print(':: loading settings :: url = jar:file:/x'); print('spark', 3)";
    let noise = "24/01/02 03:04:05 WARN NativeCodeLoader: Unable to load";
    let parts = ["spark 3", &format!("{noise}\nspark 3"), &format!("{noise}\nspark 4")]
        .map(|block| py(code, block));
    assert_eq!(crate::support::verify_page(&parts, "").statuses(), "pass pass fail");
}

#[test]
fn spark_may_log_in_any_step_of_a_page_that_uses_it() {
    let step = py("print(3)", "24/01/02 03:04:05 WARN WindowExec: No Partition Defined\n3");
    let status = |first: &str| {
        crate::support::verify_page(&["Spark is fast.\n".into(), py(first, ""), step.clone()], "")
            .statuses()
    };
    assert_eq!(["spark = 1", "frame = 1"].map(status), ["pass pass", "pass fail"]);
}

#[test]
fn the_size_of_a_table_that_is_cut_short_is_compared() {
    let table = "┌───┬───┐\n│ a ┆ … │\n╞═══╪═══╡\n│ 1 ┆ … │\n└───┴───┘";
    let shown = |printed: &str, written: &str| {
        sh(&format!("echo '{printed}{table}'"), &format!("{written}{}", table.replace('─', "──")))
    };
    let [nine, ten] = ["shape: (1, 9)\n", "shape: (1, 10)\n"];
    let parts = [shown(nine, nine), shown(nine, ten), shown("", nine)];
    assert_eq!(crate::support::verify_page(&parts, "").statuses(), "pass fail partial");
}

#[test]
fn a_clients_own_words_around_results_and_errors_do_not_count() {
    let two = |last: u8| format!(" a\n---\n 1\n(1 row)\n\n b\n---\n {last}\n(1 row)");
    let counted =
        |rows: u8| format!("+---+\n| a |\n+---+\n| 1 |\n+---+\n{rows} row in set (0.00 sec)");
    let twice = "INSERT INTO u VALUES (1), (1);";
    let parts = [
        sql("CREATE TABLE u (a UNIQUE);", ""),
        sql("SELECT 1 a; SELECT 2 b;", &two(2)),
        sql("SELECT 1 a;", &counted(1)),
        sql(twice, "Runtime error: UNIQUE constraint failed: u.a (19)"),
        sql("SELECT * FROM v;", "Error: no such table: v"),
        sql("SELECT 1 a; SELECT 2 b;", &two(3)),
        sql("SELECT 1 a;", &counted(2)),
        sql(twice, "Runtime error: UNIQUE constraint failed: u.b (19)"),
    ];
    let statuses = verify("engine = 'sqlite'", &parts).statuses();
    assert_eq!(statuses, "pass pass pass pass pass fail fail error");
}

/// The pages under `tests/clients`, which `tests/sql_clients.py` wrote by running each client.
fn pages_of_real_clients(engine: &str, change: impl Fn(&str) -> String) -> Vec<serde_json::Value> {
    let folder =
        std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/clients").join(engine);
    let (site, block) = (Site::new(), regex::Regex::new(r"(?s)```text\n(.*?)\n```").unwrap());
    for file in folder.read_dir().unwrap().map(|entry| entry.unwrap()) {
        let text = std::fs::read_to_string(file.path()).unwrap();
        let changed = |found: &regex::Captures| format!("```text\n{}\n```", change(&found[1]));
        site.write(file.file_name().to_str().unwrap(), &*block.replace_all(&text, changed));
    }
    let mut checks = site.json("verify .").checks();
    checks.retain(|check| check["kind"] == "block");
    assert!(checks.len() > 20);
    checks
}

#[test]
fn what_the_real_clients_print_is_true_and_with_another_digit_false() {
    // The first digit that is no part of a client's own words, such as a line's number.
    let digit = regex::Regex::new(r"near line [0-9]+|int[0-9]+|\(19\)|([0-9])").unwrap();
    let with_another_digit = |block: &str| match digit.captures_iter(block).find_map(|it| it.get(1))
    {
        Some(found) => {
            let other = if found.as_str() == "9" { "8" } else { "9" };
            [&block[..found.start()], other, &block[found.end()..]].concat()
        }
        None => block.replace("below", "above"),
    };
    for engine in ["sqlite", "duckdb"] {
        for check in pages_of_real_clients(engine, str::to_string) {
            assert_eq!(check["status"], "pass", "{check:#}");
        }
        for check in pages_of_real_clients(engine, with_another_digit) {
            assert!(check["status"] == "fail" || check["status"] == "error", "{check:#}");
        }
    }
}

#[test]
fn a_number_has_the_digits_of_the_engines_own_client() {
    let statuses = |engine: &str| {
        let blocks = ["0.3", "0.30000000000000004", "0.30"]
            .map(|it| sql("SELECT CAST(0.1 AS DOUBLE) + 0.2 a", it));
        let whole = ["3.0", "3", "| a |\n|---|\n| 3 |", " a\n---\n 3\n(1 row)"]
            .map(|it| sql("SELECT 6 / 2.0 a", it));
        verify(&format!("engine = '{engine}'"), &[&blocks[..], &whole].concat()).statuses()
    };
    assert_eq!(statuses("sqlite"), "pass pass fail pass fail fail pass");
    assert_eq!(statuses("duckdb"), "fail pass fail pass fail fail pass");
}

#[test]
fn no_row_or_column_is_lost_in_a_clients_layout() {
    let boxed = |rows: &str| format!("┌───┐\n│ a │\n├───┤\n{rows}\n└───┘");
    let long = "SELECT 'ab' || 'cdefghijklmnopqrstuvwxyz' a";
    let described =
        |title: &str, kind: &str| format!("┌───┐\n│ {title} │\n│   │\n│ a {kind} │\n└───┘");
    let parts = [
        sql("CREATE TABLE t (a INT); DESCRIBE t;", &described("t", "integer")),
        sql("DESCRIBE t;", &described("u", "integer")),
        sql("DESCRIBE t;", &described("t", "integer not null")),
        sql(long, &boxed("│ ab │\n│ cdefghijklmnopqrstuvwxyz │")),
        sql("SELECT 1 a, 2 b", "| a | … | b |\n|---|---|---|\n| 1 | … | 2 |"),
        sql("SELECT 1; SELECT 2;", "2\n1"),
        sql("SELECT 1; SELECT 2;", "1"),
        sql("SELECT 1; SELECT 2;", "1\n2\n3"),
        sql("VALUES (1), (NULL), (2) ORDER BY 1 NULLS FIRST", "1\n\n2"),
        sql("SELECT 1 a UNION ALL SELECT NULL", &boxed("│ 1 │")),
        sql("SELECT 1 a WHERE false", "1"),
    ];
    assert_eq!(
        verify("engine = 'duckdb'", &parts).statuses(),
        format!("pass{}", " fail".repeat(10))
    );
}

#[test]
fn the_place_that_an_error_quotes_must_be_in_the_statement() {
    let shown = |quoted: &str| {
        format!("Parse error: no such column: b\n  {quoted}\n         ^--- error here")
    };
    let parts = ["SELECT b;", "SELECT b FROM t;"].map(|quoted| sql("SELECT b;", &shown(quoted)));
    assert_eq!(verify("engine = 'sqlite'", &parts).statuses(), "pass fail");
}

#[test]
fn results_may_stand_under_their_queries_in_one_fence() {
    let fence = |last: u8| {
        sql(
            &format!(
                "SELECT 1, 'it''s';\n1   it's\n\n-- More.\nSELECT 2 a;\n+-+\n|a|\n+-+\n|{last}|\n+-+\nSELECT 4;"
            ),
            "",
        )
    };
    let mistyped = sql("SELECT 1;\nSELEC 2;", "");
    assert_eq!(
        verify("engine = 'sqlite'", &[fence(2), fence(3), mistyped]).statuses(),
        "pass pass pass pass fail pass error"
    );
    let site = site("engine = 'sqlite'", &[sql("SELECT 1, 2;\n1|3", "")]);
    site.run("update p.md").exits(0);
    assert_eq!(site.read("p.md"), sql("SELECT 1, 2;\n1|2", ""));
}

#[test]
fn a_markdown_table_may_have_types_under_its_names() {
    let parts = ["int32", "varchar"].map(|kind| {
        sql("SELECT 4 berth", "") + &format!("\n| berth |\n| {kind} |\n|---|\n| 4 |\n\n")
    });
    assert_eq!(verify("engine = 'duckdb'", &parts).statuses(), "pass fail");
}

#[test]
fn a_command_that_chooses_a_style_is_passed_over_and_any_other_is_reported() {
    let parts = [
        sql(".headers on\n.mode column\nSELECT 1 a;", "a\n-\n1"),
        sql(".import a.csv t", ""),
        sql("EXPLAIN QUERY PLAN SELECT 1;", "QUERY PLAN\n`--SCAN CONSTANT ROW"),
    ];
    assert_eq!(verify("engine = 'sqlite'", &parts).statuses(), "pass skipped pass skipped");
}

#[test]
fn a_list_shows_the_spaces_of_a_text_and_a_table_cannot() {
    let shows = |value: &str, block: &str| sql(&format!("SELECT 1 n, {value} a, 2 m"), block);
    let parts = [
        shows("'  x '", "1|  x |2"),
        shows("'  x '", "| n | a | m |\n|---|---|---|\n| 1 | x | 2 |"),
        shows("'x'", "1 | x | 2"),
        shows("'  x '", "1|x|2"),
        shows("'x'", "1|  x|2"),
    ];
    assert_eq!(verify("engine = 'sqlite'", &parts).statuses(), "pass pass pass fail fail");
}

#[test]
fn update_keeps_a_lists_separator() {
    let page = |n: u8| sql("SELECT 'a,b', 2 UNION ALL SELECT 'c', 3", &format!("\"a,b\",{n}\nc,3"));
    let site = site("engine = 'sqlite'", &[page(7)]);
    site.run("update p.md").exits(0);
    assert_eq!(site.read("p.md"), page(2));
}
