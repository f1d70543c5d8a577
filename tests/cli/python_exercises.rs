//! Exercises as their author meets them: `verify` proves that they can be solved, and test something.

use crate::support::*;

pub const SOLUTION: &str = "def total(prices):\n    return round(sum(prices), 2)";
pub const STARTER: &str = "def total(prices):\n    return 0";

pub fn test(head: &str, code: &str) -> String {
    mark(&format!("{head}\n{code}\n"))
}

/// Worth 4 points, of which the starter would earn 1.
pub fn till() -> String {
    let tested =
        |head, assertion| test(head, &format!("from till import total\nassert {assertion}"));
    [
        mark("starter till.py") + &py(STARTER, ""),
        mark("exercise till.py") + &py(SOLUTION, ""),
        tested("test \"adds up\"", "total([1, 2]) == 3"),
        tested("test \"an empty basket\"", "total([]) == 0"),
        tested("hidden-test \"whole cents\" points 2", "total([0.1, 0.2]) == 0.3, 'round it'"),
    ]
    .concat()
}

#[test]
fn the_solution_passes_each_test_and_an_unsolved_file_fails_one() {
    let run = verify_page(&[till()], "--strict").exits(0);
    let checks = run.checks();
    assert_eq!(column(&checks, "kind"), "step test test test test test");
    assert_eq!(
        column(&checks[1..3], "name"),
        "an empty till.py fails the starter of till.py fails"
    );
    assert!(!run.stdout.contains("0.1, 0.2"));
}

#[test]
fn a_wrong_solution_fails_with_its_values_and_a_hidden_test_keeps_its_code() {
    let run =
        verify_page(&[till().replace("round(sum(prices), 2)", "sum(prices) * 2")], "").exits(1);
    let failed = run.with_status("fail");
    assert_eq!(failed[0]["reason"], "`total([1, 2]) == 3` is false, where `total([1, 2])` is 6");
    assert_eq!(failed[1]["reason"], "round it (it got 0.6000000000000001)");
    assert!(!run.stdout.contains("0.1, 0.2"));
}

#[test]
fn tests_that_an_unsolved_file_passes_fail_the_page() {
    let solution = mark("exercise till.py") + &py(SOLUTION, "");
    let starter = mark("starter till.py") + &py(STARTER, "");
    for (page, names) in [
        (solution.clone(), "an empty till.py fails"),
        (solution.clone() + &test("test \"a\"", "import till"), "an empty till.py fails"),
        (
            solution + &starter + &test("test \"a\"", "import till\nassert till.total([]) == 0"),
            "the starter of till.py fails",
        ),
    ] {
        assert_eq!(column(&verify_page(&[page], "").exits(1).with_status("fail"), "name"), names);
    }
}

#[test]
fn each_test_has_its_own_copy_and_later_code_stays_out_of_the_file() {
    let page = [
        mark("exercise till.py") + &py(SOLUTION, ""),
        py("print(total([4]))", "4"),
        test(
            "test \"a\"",
            "import os, till\nassert 'print' not in open('till.py').read()\nos.remove('till.py')",
        ),
        test("test \"b\"", "from till import total"),
        mark("exercise count.sh") + &sh("echo 3 > count", ""),
        test(
            "test \"c\"",
            "assert open('count').read() == '3\\n' and 'echo' in open('count.sh').read()",
        ),
    ];
    verify_page(&page, "--strict").exits(0);
}

#[test]
fn an_exercise_in_a_package_imports_as_its_tests_do() {
    let page = [
        py(&format!("# shop/till.py\n{SOLUTION}"), ""),
        mark("exercise shop/bill.py") + &py("from shop.till import total\nDUE = total([2])", ""),
        test("test \"a\"", "from shop.bill import DUE"),
    ];
    verify_page(&page, "--strict").exits(0);
}

#[test]
fn a_directive_that_is_out_of_place_names_its_line() {
    let solution = mark("exercise till.py") + &py(SOLUTION, "");
    let one = test("test \"a\"", "import till");
    for (page, said) in [
        (one.clone(), "p.md:1: a test needs an `exercise` above it"),
        (py("1", "") + &mark("exercise till.py"), "p.md:4: a fence with the code of till.py"),
        (
            solution.clone() + &mark("starter til.py") + &py("", ""),
            "p.md:6: this page has no `exercise til.py`",
        ),
        (solution.repeat(2), "p.md:6: till.py is an exercise of this page already"),
        (solution.clone() + &one.repeat(2), "p.md:9: another test is called \"a\""),
        (solution.clone() + &test("test \"a\" points some", "1"), "p.md:6: write `test"),
        (solution.replace("till.py", "../till.py"), "p.md:1: the file name `../till.py` leads out"),
        (
            solution.clone() + &test("test \"a\"", "# a --> b\nassert 0"),
            "p.md:6: this test has `-->` in it",
        ),
        (solution.replace("till.py", "till"), "p.md:1: name one file"),
    ] {
        verify_page(&[page], "").exits(2).says(said);
    }
}
