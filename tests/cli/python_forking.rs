//! A forked script behaves as a fresh one.

use crate::support::*;

const PRELOAD: &str = "[python]\npreload = ['xml.dom.minidom', 'decimal', 'random', 'tempfile']";
/// Only the fork server's children have this class before they import it.
const IS_FORKED: &str = "any(kind.__name__ == 'Decimal' for kind in object.__subclasses__())";

fn both_ways(steps: &[String]) -> [Run; 2] {
    let site = Site::with(&[("course.toml", PRELOAD), ("p.md", &steps.concat())]);
    [site.json("verify p.md"), site.json("verify p.md --no-fork")]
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
        .json("verify m1-l6.md")
        .exits(1)
        .says("has no attribute 'parquet'");
    assert_eq!(run.with_status("error")[0]["fault_line"], line_of(&text, "pa.parquet"));
}

#[test]
fn a_preload_that_cannot_load_changes_no_verdict() {
    let site = Site::with(&[
        ("course.toml", "[python]\npreload = ['no_such_module']"),
        ("p.md", &py("print(1)", "1")),
    ]);
    site.run("verify p.md").exits(0);
}

#[test]
fn the_whole_course_passes_strictly_both_ways() {
    let site = Site::new();
    let forked = site.json("verify --engine script --strict").exits(0);
    let fresh = site.json("verify --engine script --strict --no-fork").exits(0);
    let verdicts = |run: &Run| ["kind", "line", "status"].map(|field| column(&run.checks(), field));
    assert_eq!(verdicts(&forked), verdicts(&fresh));
}
