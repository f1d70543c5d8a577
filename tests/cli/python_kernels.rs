//! What only a real kernel gets right, and kernels of other languages.

use serde_json::{Value, json};

use crate::cells::*;
use crate::support::{Run, Site, step};

fn display(data: Value) -> Value {
    json!({"data": data, "metadata": {}, "output_type": "display_data"})
}

fn on_kernel(name: &str, language: &str, cells: &[Value]) -> String {
    let mut notebook: Value = serde_json::from_str(&notebook(cells)).unwrap();
    notebook["metadata"]["kernelspec"] = json!({"name": name, "language": language});
    format!("{notebook:#}")
}

#[test]
fn a_cell_runs_inside_the_kernels_event_loop_and_cannot_end_it() {
    let cells = [
        printing("import asyncio, sys\nasync def f(): return 1\nprint(asyncio.run(f()))", "1"),
        cell("n = 5\nsys.exit(3)", &[error("SystemExit", "3")]),
        cell("n", &[result("5")]),
        cell("open('s.py', 'w').write('1 / 0')\n%run s.py", &[]),
        cell("class A:\n    def __repr__(self): raise KeyError(1)\nA()", &[]),
    ];
    assert_eq!(verify(&cells).says("running event loop").statuses(), "error pass pass error error");
}

#[test]
fn what_is_compared_is_what_is_left_after_clearing_and_updates() {
    let clears = "for n in range(3):\n    print(n)\n    clear_output(wait=True)";
    let named = |shown: &str| {
        cell("handle = display('a', display_id=True)", &[display(json!({"text/plain": shown}))])
    };
    let cells = [
        cell("from IPython.display import clear_output", &[]),
        printing(clears, "2"),
        printing(clears, "0\n1\n2"),
        named("'b'"),
        cell("handle.update('b')", &[]),
        named("'a'"),
        cell("handle.update('c')", &[]),
    ];
    let site = Site::with(&[("n.ipynb", &notebook(&cells))]);
    assert_eq!(site.json("verify .").statuses(), "pass pass fail pass pass fail pass");
    site.run("update .").exits(0);
    site.run("verify . --strict").exits(0);
    let saved: Value = serde_json::from_str(&site.read("n.ipynb")).unwrap();
    assert_eq!(saved["cells"][2]["outputs"], cells[1]["outputs"]);
}

#[test]
fn json_is_compared_as_a_value_with_the_rules_for_ids() {
    let shows = |value: Value| {
        let code = "import uuid\nfrom IPython.display import JSON\nJSON({'id': str(uuid.uuid4()), 'rows': [1, 2]})";
        cell(
            code,
            &[display(
                json!({"application/json": value, "text/plain": "<IPython.core.display.JSON object>"}),
            )],
        )
    };
    let id = |first: u8| format!("{first}f8fad5b-d9cb-469f-a165-70867728950e");
    let cells = [
        shows(json!({"rows": [1, 2], "id": id(0)})),
        shows(json!({"id": id(1), "rows": [2, 1]})),
        shows(json!({"id": "none", "rows": [1, 2]})),
    ];
    assert_eq!(verify(&cells).statuses(), "pass fail fail");
}

#[test]
fn input_gets_the_answer_that_the_cell_stores() {
    let asks = |stored: &str| printing("print(int(input('Crates? ')) * 12)", stored);
    assert_eq!(
        verify(&[asks("Crates?  3\n36"), asks("Crates? 3\n37"), asks("36")]).statuses(),
        "pass fail skipped"
    );
}

#[test]
fn a_figure_belongs_to_its_own_cell() {
    let figure =
        display(json!({"image/png": "", "text/plain": "<Figure size 640x480 with 1 Axes>"}));
    let cells = [
        cell("import matplotlib.pyplot as plt\nplt.plot([1]);", &[figure]),
        printing("print(plt.get_fignums())", "[]"),
    ];
    let site = Site::with(&[
        ("n.ipynb", &notebook(&cells)),
        ("course.toml", "[python]\nrequirements = ['matplotlib']"),
    ]);
    let run = site.json("verify .").exits(0);
    assert_eq!(run.checks().last().unwrap()["status"], "pass");
}

#[test]
fn update_leaves_a_cell_that_builds_on_a_skipped_one_or_now_shows_html() {
    let html = "from IPython.display import HTML\nHTML('<b>2</b>')";
    let cells = [
        cell("crates = [1]", &[]),
        tagged("skip-execution", cell("crates.append(2)", &[])),
        cell("crates", &[result("[1, 2]")]),
        cell(html, &[result("1")]),
        cell(html, &[]),
    ];
    let site = Site::with(&[("n.ipynb", &notebook(&cells))]);
    assert_eq!(site.json("verify .").statuses(), "pass skipped fail fail partial");
    site.run("update .").exits(1).says("is skipped").says("only Jupyter can save");
    assert_eq!(site.read("n.ipynb"), notebook(&cells));
}

#[test]
fn a_kernel_that_is_slow_to_end_costs_no_cell() {
    let cells = [printing("import atexit, time\natexit.register(time.sleep, 600)\nprint(1)", "1")];
    Site::with(&[("n.ipynb", &notebook(&cells))]).run("verify . --timeout 4 --strict").exits(0);
}

#[test]
fn nan_in_the_file_and_a_marker_with_no_space_are_read() {
    let cells = [printing("print(1)", "1"), cell("#NBVAL_SKIP\n1 / 0", &[])];
    let text = notebook(&cells).replacen("\"metadata\": {}", "\"metadata\": {\"n\": NaN}", 1);
    assert_eq!(Site::with(&[("n.ipynb", &text)]).json("verify .").statuses(), "pass skipped");
}

/// A kernel whose language shouts its code back.
const SHOUTER: &str = "from ipykernel.kernelapp import IPKernelApp
from ipykernel.kernelbase import Kernel
class Shouter(Kernel):
    implementation = implementation_version = banner = ''
    async def do_execute(self, code, silent, *_, **__):
        self.send_response(self.iopub_socket, 'stream', {'name': 'stdout', 'text': code.upper()})
        return {'status': 'ok', 'execution_count': 1}
IPKernelApp.launch_instance(kernel_class=Shouter)";

#[test]
fn any_installed_kernel_runs_its_notebooks_and_fences_and_a_missing_one_is_named() {
    let spec = |code: &str| {
        json!({"argv": ["python", "-c", code, "-f", "{connection_file}"], "language": "shout"})
            .to_string()
    };
    let cells = [printing("a", "A"), printing("b", "b")];
    let fences = [
        step("shout", "a", "A"),
        step("shout", "b\n#> B\nc\n#> B", ""),
        step("scala", "1", "1"),
        step("lisp", "1", "1"),
        step("lisp", "1", "1"),
    ];
    let site = Site::with(&[
        ("share/kernels/loud/kernel.json", &spec(SHOUTER)),
        (
            "share/kernels/broken/kernel.json",
            &spec("raise SystemExit('no licence')").replace("shout", "lisp"),
        ),
        (
            "c/course.toml",
            "[python]\nrequirements = ['ipykernel']\n[kernels]\nshout = 'loud'\nscala = 'absent'\nlisp = 'broken'",
        ),
        ("c/a.ipynb", &on_kernel("loud", "shout", &cells)),
        ("c/b.ipynb", &on_kernel("unheard-of", "whisper", &cells)),
        ("c/c.md", &fences.concat()),
    ]);
    let run =
        Run::of(site.command("verify c --format json").env("JUPYTER_PATH", site.path("share")));
    let run = run.says("kernel `unheard-of`").says("kernel `absent`").says("no licence");
    assert_eq!(run.statuses(), "pass fail skipped skipped pass pass fail skipped error blocked");
    site.run("verify c/b.ipynb").exits(2).says("each block was skipped");
}

#[test]
#[ignore = "needs R's kernel"]
fn an_r_notebook_and_r_fences_are_judged() {
    let value = |text: &str| display(json!({"text/plain": text, "text/html": "x"}));
    let cells = [
        printing("n <- c(1, 2, 6)\nprint(sum(n))", "[1] 9"),
        cell("mean(n)", &[value("[1] 3")]),
        cell("max(n)", &[value("[1] 7")]),
    ];
    let fences = [
        step("r", "n <- c(1, 2, 6)\nsum(n)", "[1] 9"),
        step("{r}", "mean(n)", "## [1] 3"),
        step("R", "max(n)", "[1] 7"),
        step("r", "min(n)\n#> [1] 1", ""),
        step("r", "min(n)\n#> [1] 2", ""),
        step("r", "stop('no', call. = FALSE)\n#> Error: no\nmin(n)", "[1] 1"),
    ];
    let site = Site::with(&[
        ("a.ipynb", &on_kernel("ir", "R", &cells)),
        ("b.md", &fences.concat()),
        ("course.toml", "[kernels]\nr = 'ir'"),
    ]);
    let run = site.json("verify .").exits(1);
    let statuses =
        |status: &str| run.with_status(status).iter().filter(|it| it["kind"] != "step").count();
    assert_eq!(["pass", "fail", "skipped", "error"].map(statuses), [7, 3, 0, 0], "{}", run.stdout);
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_kernel_in_the_sandbox_has_a_network_of_its_own() {
    let outside = std::fs::read_link("/proc/self/ns/net").unwrap();
    let code = format!("import os\nprint(os.readlink('/proc/self/ns/net') == {outside:?})");
    let site = Site::with(&[("n.ipynb", &notebook(&[printing(&code, "False")]))]);
    site.run("verify . --sandbox --strict").exits(0);
    site.run("verify .").exits(1);
}

#[test]
fn a_notebook_runs_on_the_kernel_and_client_of_an_old_course() {
    let pins = "python.requirements = ['ipykernel==6.15.1', 'jupyter-client==7.3.4']";
    let cells =
        crate::support::notebook(&[("print(1)", "1\n"), ("print(2)", "3\n"), ("x = 1\n1 / 0", "")]);
    let run = Site::with(&[("course.toml", pins), ("a.ipynb", &cells)]).json("verify .").exits(1);
    assert_eq!(run.statuses(), "pass fail error");
    assert!(run.checks()[2]["excerpt"].as_str().unwrap().contains("1 / 0"));
}
