//! A forked script behaves as a fresh one.

use crate::support::*;

const PRELOAD: &str = "[python]\npreload = ['xml.dom.minidom', 'decimal', 'random', 'tempfile']";
/// Only the fork server's children have this class before they import it.
#[cfg(target_os = "linux")]
const IS_FORKED: &str = "any(kind.__name__ == 'Decimal' for kind in object.__subclasses__())";

fn both_ways(steps: &[String]) -> [Run; 2] {
    let site = Site::with(&[("course.toml", PRELOAD), ("p.md", &steps.concat())]);
    [site.at_a_desk("p.md"), site.at_a_desk("p.md --no-fork")]
}

#[test]
#[cfg(target_os = "linux")]
fn scripts_are_forked_unless_that_could_show() {
    let probe = |start: &str| py(&format!("# probe.py\n{start}\nprint({IS_FORKED})"), "True");
    assert_eq!(both_ways(&[probe("")]).map(|run| run.statuses()), ["pass", "fail"]);
    let reasons = [
        sh("export A=1", ""),
        sh("touch .pyiceberg.yaml", ""),
        py("# decimal.py", ""),
        sh("touch ~/.rc", ""),
    ];
    for reason in reasons {
        assert_eq!(both_ways(&[reason.clone(), probe("")])[0].statuses(), "pass fail", "{reason}");
    }
    assert_eq!(both_ways(&[probe("import os; os.environ['A'] = '1'")])[0].statuses(), "fail");
}

#[test]
fn a_forked_script_sees_what_a_fresh_one_sees() {
    let steps = [
        py(
            "# a.py\nimport os, sys\nprint(__name__, sys.argv, os.listdir(), __file__ == os.path.abspath('a.py'))",
            "__main__ ['a.py'] ['a.py'] True",
        ),
        py(
            "# b.py\nimport atexit, threading, time\natexit.register(print, 'exit')\nthreading.Timer(0.2, print, ['thread']).start()",
            "thread\nexit",
        ),
        py(
            "# c.py\nkept_open = open('f', 'w')\nkept_open.write('flushed')\nclass Last:\n    def __del__(self): print('deleted')\nlast = Last()",
            "deleted",
        ),
        py(
            "# d.py\nimport os, tempfile\nprint(open('f').read(), tempfile.gettempdir() == os.path.abspath('../tmp'))",
            "flushed True",
        ),
        py(
            "# e.py\nimport xml.dom\nprint(hasattr(xml.dom, 'minidom'))\nfrom xml.dom import minidom\nprint(xml.dom.minidom is minidom)",
            "False\nTrue",
        ),
        py("# f.py\nimport random\nopen('r', 'w').write(str(random.random()))", ""),
        py("# g.py\nimport random\nprint(open('r').read() == str(random.random()))", "False"),
        py("# h.py\nimport sys\nsys.exit(7)", ""),
    ];
    for run in both_ways(&steps) {
        assert_eq!(
            run.says("exited with status 7").statuses(),
            "pass pass pass pass pass pass pass error"
        );
    }
}

#[test]
fn a_submodule_that_was_not_imported_is_missing() {
    let text = edited("m1-l6", "import pyarrow.parquet as pq\n\nfrom raw", "\nfrom raw").replacen(
        "pq.write_table",
        "pa.parquet.write_table",
        1,
    );
    let run = Site::with(&[("m1-l6.md", &text)])
        .at_a_desk("m1-l6.md")
        .exits(1)
        .says("has no attribute 'parquet'");
    assert_eq!(run.with_status("error")[0]["fault_line"], line_of(&text, "pa.parquet"));
}

#[test]
#[cfg(target_os = "linux")]
fn a_module_that_cannot_load_is_left_out_and_the_others_are_forked() {
    let site = Site::with(&[
        ("course.toml", "[python]\npreload = ['no_such_module', 'decimal']"),
        ("p.md", &py(&format!("print({IS_FORKED})"), "True")),
    ]);
    site.at_a_desk("p.md").exits(0).says("cannot be imported: no_such_module");
}

#[test]
fn what_a_preloaded_module_prints_as_it_loads_is_still_compared() {
    let site = Site::with(&[
        ("course.toml", "[python]\npreload = ['this']"),
        ("p.md", &py("import this\nprint(1)", "1")),
    ]);
    site.at_a_desk("p.md").exits(1).says("The Zen of Python");
}

#[test]
#[cfg(target_os = "linux")]
fn nothing_is_forked_in_ci_with_strict_or_in_update() {
    let probe = py(&format!("print({IS_FORKED})"), "False");
    let site = Site::with(&[("course.toml", PRELOAD), ("p.md", &probe)]);
    let run = |arguments: &str| {
        let mut command = site.command(arguments);
        Run::of(command.env_remove("CI").env("LESSONCHECK_CACHE_DIR", site.path(".cache")))
    };
    assert_eq!(run("verify p.md --cache --format json").exits(1).lessons("forked"), "true");
    // None of these takes the result that the forked run left in the cache.
    assert_eq!(
        run("verify p.md --cache --format json --strict").exits(0).lessons("forked"),
        "false"
    );
    let mut in_ci = site.command("verify p.md --cache");
    Run::of(in_ci.env("LESSONCHECK_CACHE_DIR", site.path(".cache"))).exits(0);
    run("update p.md").exits(0).says("nothing to change");
}

#[test]
#[cfg(target_os = "linux")]
fn an_error_in_a_fork_is_confirmed_afresh_on_the_same_state() {
    let code = format!("open('new', 'x')\nassert not {IS_FORKED}\nprint(open('old').read())");
    let site = Site::with(&[
        ("course.toml", PRELOAD),
        ("1.md", &py("open('old', 'w').write('kept')", "4")),
        ("2.md", &py(&code, "kept")),
    ]);
    assert_eq!(site.at_a_desk(".").exits(0).lessons("forked"), "true false");
}

#[test]
#[cfg(target_os = "linux")]
fn a_preloaded_generator_is_seeded_anew_for_each_script() {
    let draw = "import numpy.random\nnumber = str(numpy.random.random())";
    let steps = py(&format!("# a.py\n{draw}\nopen('n', 'w').write(number)"), "")
        + &py(&format!("# b.py\n{draw}\nprint(open('n').read() == number)"), "False");
    let settings = "[python]\nrequirements = ['numpy']\npreload = ['numpy.random']";
    let run = Site::with(&[("course.toml", settings), ("p.md", &steps)]).at_a_desk("p.md");
    assert_eq!(run.exits(0).lessons("forked"), "true");
}

#[test]
fn a_script_that_writes_a_packages_settings_before_importing_it_is_not_forked() {
    let code = "import os\nopen(os.path.expanduser('~/.rc'), 'w')\nprint(1)";
    assert_eq!(both_ways(&[py(code, "1")])[0].lessons("forked"), "false");
}

#[test]
fn the_whole_course_has_the_same_verdicts_both_ways() {
    let site = Site::new();
    let forked = site.at_a_desk("--engine script").exits(0);
    let fresh = site.at_a_desk("--engine script --strict").exits(0);
    assert_eq!(forked.lessons("forked").contains("true"), cfg!(target_os = "linux"));
    assert!(!fresh.lessons("forked").contains("true"));
    assert_eq!(forked.verdicts(), fresh.verdicts());
}
