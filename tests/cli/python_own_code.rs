//! `check --run` on a course with no tables: what passes, what does not, and where a file may be.

use crate::support::*;

const COUNT: &str = "orders = [3, 4]\nprint('orders:', len(orders))\nprint('units:', sum(orders))";
const COUNTED: &str = "orders: 2\nunits: 7";

/// A course `c` whose lesson `a` has this page, and an empty folder `me`.
pub fn course(page: &str) -> Site {
    Site::with(&[
        ("c/a.md", page),
        ("c/b.md", &py("# next.py\nprint(1 + 1)", "2")),
        ("me/notes.txt", ""),
    ])
}

fn counting() -> Site {
    course(&py(&format!("# count.py\n{COUNT}"), COUNTED))
}

pub fn check(site: &Site, arguments: &str) -> Run {
    let mut command = site.command(format!("check --course c --dir me {arguments}").trim());
    Run::of(command.env("LESSONCHECK_CACHE_DIR", site.path("cache")))
}

#[track_caller]
fn run(site: &Site, file: &str, code: &str, exit: i32, said: &str) {
    site.write(&format!("me/{file}"), code);
    check(site, "a --run").exits(exit).says(said);
}

#[test]
fn a_debug_line_does_no_harm_and_a_guess_or_typed_answer_is_flagged() {
    let site = counting();
    let with = |line: &str| COUNT.replace("print('units", &format!("{line}\nprint('units"));
    run(&site, "count.py", &with("print('appending...'); print()"), 0, "also prints lines");
    run(&site, "count.py", &format!("'''\n{COUNTED}\n'''\n{COUNT}"), 0, "All good");
    run(&site, "count.py", &with("print('debug'); orders.pop()"), 1, "Found:    units: 3");
    let every = "print('orders:', 1 + 1)\nfor units in range(10):\n    print('units:', units)";
    run(&site, "count.py", every, 1, "`units: 6` beside `units: 7`");
    run(&site, "count.py", "print('orders: 2\\nunits: 7')", 1, "typed out");
    run(&site, "count.py", &COUNT.replace("sum(orders)", "7"), 1, "typed out");
    run(&site, "count.py", &format!("print('before'); print('units:', 0)\n{COUNT}"), 0, "All good");
    let blocks =
        "for units in range(10):\n    print('orders:', 1 + 1, '\\nunits:', units, '\\n--')";
    run(&site, "count.py", blocks, 1, "a line too many");
    run(&site, "count.py", "# to do", 1, "count.py has no code");
}

#[test]
fn a_value_that_is_typed_into_a_variable_is_not_computed() {
    let site = course(&py("# mean.py\nprint('mean:', (70 + 94) / 2)", "mean: 82.0"));
    run(&site, "mean.py", "mean = 82.0\nprint('mean:', mean)", 1, "typed out");
    run(
        &site,
        "mean.py",
        "mean = (94 + 70) / 2  # 82.0\nassert mean == 82.0\nprint(f'mean: {mean}')",
        0,
        "All good",
    );
}

#[test]
fn an_id_must_be_one_of_the_runs() {
    let make = "import uuid\nid = uuid.uuid4()\n";
    let code = format!("# id.py\n{make}open(f'{{id}}.parquet', 'w')\nprint('wrote', id)");
    let site = course(&py(&code, "wrote <uuid>"));
    run(&site, "id.py", &code, 0, "All good");
    run(&site, "id.py", &format!("{make}print('wrote', id)"), 1, "not one of this run's");
    // Here the page's own id is in no file.
    site.write("c/a.md", py(&format!("# id.py\n{make}print('wrote', id)"), "wrote <uuid>"));
    check(&site, "a --run").exits(0);
    run(
        &site,
        "id.py",
        "print('wrote 0b8f6a52-7c1e-4d3a-9f10-2b6c8d4e5a77')",
        1,
        "not one of this run's",
    );
}

#[test]
fn questions_in_other_words_get_the_pages_answers_in_order() {
    let code =
        "# ask.py\nname = input('Name: ')\nunits = int(input('Units: '))\nprint(name, units * 2)";
    let site = course(&py(code, "Name: Ann\nUnits: 4\nAnn 8"));
    run(&site, "ask.py", &code.replace("Name: ", "Who? ").replace("'Units: '", ""), 0, "All good");
    run(&site, "ask.py", &code.replace("Name: ", "Who? ").replace("* 2", "* 3"), 1, "Ann 12");
    run(
        &site,
        "ask.py",
        &code.replace("name = input('Name: ')", "print('Name: ', end=''); name = input()"),
        0,
        "All good",
    );
    run(&site, "ask.py", &format!("{code}\ninput()"), 1, "more typed input");
}

#[test]
fn an_endless_loop_is_found_at_its_line() {
    let site = counting();
    site.write("me/count.py", "import time\n\nwhile True: time.sleep(9)\n");
    check(&site, "a --run --timeout 3").exits(1).says("count.py:3 was still running");
}

#[test]
fn a_claim_of_the_page_tests_the_students_function() {
    let claim = mark("claim \"adds up\"\nfrom till import total\nassert total([4, 5]) == 9\n");
    let site = course(&format!(
        "It adds up.\n\n{}{claim}",
        py("# till.py\ndef total(p):\n    return sum(p)", "")
    ));
    run(&site, "till.py", "", 1, "has no code");
    run(&site, "till.py", "def total(p):\n    return 3", 1, "where `total([4, 5])` is 3");
    run(&site, "till.py", "def total(p):\n    return p[0] + p[1]", 0, "All good");
    site.write("c/a.md", py("# till.py\ndef total(p):\n    return sum(p)", ""));
    assert_eq!(check(&site, "a --run --format json").json()["status"], "partial");
    run(&site, "till.py", "def total(p):\n    return sum(p)", 0, "All good");
}

#[test]
fn the_pages_own_code_sets_the_standard_where_the_page_is_false() {
    let site = course(&py(&format!("# count.py\n{COUNT}"), "orders: 2\nunits: 8"));
    run(&site, "count.py", COUNT, 0, "The page is wrong");
    run(&site, "count.py", &COUNT.replace("4]", "6]"), 1, "Expected: units: 7");
    site.write(
        "c/a.md",
        py(&format!("# count.py\n{COUNT}"), COUNTED) + &py("orders.gone()", "done"),
    );
    run(&site, "count.py", &format!("{COUNT}\norders.gone()"), 0, "The page is wrong");
    run(&site, "count.py", &format!("{COUNT}\norders.other()"), 1, "count.py:4 stopped");
}

#[test]
fn a_script_is_found_in_another_folder_or_asked_for() {
    let site = counting();
    site.write("me/count.parquet", "");
    run(
        &site,
        "other/count.py",
        "import antigravity_of_another_project",
        1,
        "--file other/count.py",
    );
    site.write("me/old_try/count.py", COUNT.replace("sum", "max"));
    site.write("me/module1/orders.py", "orders = [3, 4]");
    run(
        &site,
        "module1/count.py",
        &COUNT.replace("orders = [3, 4]", "from orders import orders"),
        0,
        "module1/count.py was taken",
    );

    let site = counting();
    site.write("me/count.parquet", "");
    check(&site, "a --run").exits(1).says("Found:    no such file");
    run(&site, "mine.py", COUNT, 1, "--run --dir me --course c --file mine.py");
    check(&site, "a --run --file mine.py").exits(0).says("All good");
    run(&site, "count (1).py", COUNT, 1, "Your count (1).py has nearly that name");
    let (first, rest) = COUNT.split_once('\n').unwrap();
    site.write(
        "me/work.ipynb",
        notebook(&[(&format!("%pip list\n{first}"), ""), (rest, ""), ("1 / 0", "")]),
    );
    check(&site, "a --run --file me/work.ipynb").exits(1).says("Cell 3 of me/work.ipynb stopped");
    site.write("me/one.py", first);
    site.write("me/two.py", rest);
    check(&site, "a --run --file one.py two.py").exits(0);
    check(&site, "a --run --file absent.py").exits(2).says("absent.py cannot be read");
}

#[test]
fn a_course_with_no_tables_has_no_word_of_catalogs_and_remembers_a_run_until_the_script_changes() {
    let site = counting();
    let states = || {
        let report = check(&site, "--format json").exits(0).json();
        format!("{} {}", column(&items(&report["progress"]), "state"), report["next"]["id"])
    };
    let said = check(&site, "a").exits(1).says("not done yet").stdout + &check(&site, "").stdout;
    assert!(
        !said.contains("catalog") && !said.contains("setup") && !said.contains("is right"),
        "{said}"
    );
    assert_eq!(states(), "not-yet not-yet \"a\"");
    site.write("me/orders.py", "orders = [3, 4]");
    site.write("me/count.py", COUNT.replace("orders = [3, 4]", "from orders import orders"));
    assert_eq!(states(), "ready not-yet \"a\"");
    let before = contents(&site.path("me"));
    check(&site, "a --run").exits(0);
    assert_eq!(states(), "done not-yet \"b\"");
    assert!(before == contents(&site.path("me")));
    site.write("me/orders.py", "orders = []");
    assert_eq!(states(), "ready not-yet \"a\"");
}

#[test]
#[cfg(unix)]
fn an_environment_in_the_students_folder_is_used_if_it_has_the_right_packages() {
    let site = course(&py("# count.py\nimport shop\nprint(shop.UNITS)", "7"));
    site.write("c/course.toml", "python.requirements = ['lessoncheck-test-shop==2']");
    site.write("me/count.py", "import shop\nprint(shop.UNITS)");
    let make = ["-m", "venv", "--without-pip", "me/.venv"];
    Run::of(std::process::Command::new("python3").args(make).current_dir(site.path(""))).exits(0);
    let version = site.path("me/.venv/lib").read_dir().unwrap().next().unwrap().unwrap().path();
    let packages = format!("{}/site-packages", version.display());
    site.write(&format!("{packages}/shop.py"), "UNITS = 7");
    site.write(&format!("{packages}/lessoncheck_test_shop-2.dist-info/METADATA"), "");
    let before = contents(&site.path("me"));
    check(&site, "a --run").exits(0).says("Your .venv has the packages");
    assert!(before == contents(&site.path("me")));

    site.write("c/course.toml", "python.requirements = ['lessoncheck-test-shop==3', '--no-index']");
    check(&site, "a --run").exits(2).says("lessoncheck-test-shop==3");
}

#[test]
fn a_query_is_found_among_others_and_typed_rows_are_not_its_result() {
    let site = Site::new();
    let check = || site.run("check m9-duckdb --run");
    check().exits(1).says("You have no m9-duckdb.sql yet");
    let view = "CREATE VIEW o AS FROM 'kiosko_warehouse/kiosko/fact_orders/data/*.parquet';";
    let sums = |by| {
        format!("SELECT {by}, round(sum(revenue), 2) AS revenue FROM o GROUP BY 1 ORDER BY 1;")
    };
    site.write(
        "m9-duckdb.sql",
        [view, "DESCRIBE o;", &sums("store_id"), &sums("product_id")].join("\n"),
    );
    check().exits(0).says("All good");
    site.write(
        "m9-duckdb.sql",
        "FROM (VALUES ('S01', 38.30), ('S02', 38.80), ('S03', 29.05)) t(store_id, revenue);",
    );
    check().exits(1).says("typed out");
}

#[test]
fn an_id_that_the_page_has_a_reader_copy_may_be_the_pages_or_that_of_the_students_own_run() {
    let make = "# ids.py\nimport os, random; os.mkdir('metadata')\nid = random.randrange(10**18, 9 * 10**18)\nopen(f'metadata/snap-{id}', 'w').write('kept')\nprint('made', id)";
    let read = |id: &str| format!("if True:\n    print(open('metadata/snap-%d' % {id}).read())");
    for (shown, settings) in
        [("<snapshot_id:first>", ""), ("4719003826451170392", "example-values = true")]
    {
        let site = course(&(py(make, &format!("made {shown}")) + &py(&read(shown), "kept")));
        site.write("c/course.toml", settings);
        for id in [shown, "1234567890123456789"] {
            run(&site, "ids.py", &format!("{make}\n{}", read(id)), 0, "All good: 2 checks");
        }
        run(&site, "ids.py", &format!("{make}\n{}\n1 / 0", read(shown)), 1, "ids.py:8 stopped");
    }
}

#[test]
fn a_script_that_a_later_lesson_adds_to_still_earns_the_earlier_and_another_program_does_not() {
    let site = counting();
    let grown = format!("{}\nprint('most:', max(orders))", COUNT.replace("4]", "4, 5]"));
    site.write("c/b.md", py(&format!("# count.py\n{grown}"), "orders: 3\nunits: 12\nmost: 5"));
    run(&site, "count.py", &grown, 0, "as lesson b has it");
    let other = "import string\nfor letter in string.ascii_uppercase[:2]:\n    print('a letter of the alphabet:', letter)";
    site.write(
        "c/b.md",
        py(
            &format!("# count.py\n{other}"),
            "a letter of the alphabet: A\na letter of the alphabet: B",
        ),
    );
    run(&site, "count.py", other, 1, "output-differs");
}
