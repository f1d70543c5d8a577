//! What `init` works out of a course's requirements.

use std::process::Command;

use crate::support::*;

/// The requirements that it wrote, each behind a bar, and what it said.
fn init(files: &[(&str, &str)], folder: &str) -> (String, Run) {
    let site = Site::with(files);
    let run = site.run(&format!("init {folder}")).exits(0);
    let settings: toml::Table = site.read(&format!("{folder}/course.toml")).parse().unwrap();
    let listed = settings.get("python").and_then(|it| it["requirements"].as_array());
    (listed.into_iter().flatten().map(|it| format!("|{}", it.as_str().unwrap())).collect(), run)
}

fn page(install: &str, code: &str) -> String {
    sh(install, "") + &py(code, "1")
}

#[test]
fn only_packages_are_taken_from_an_install_line() {
    let install = "pip install --progress-bar off six\nuv add --script a.py rich\npip install -qr r.txt --novel word";
    let (listed, run) = init(&[("a.md", &page(install, "1")), ("r.txt", "x==1")], ".");
    assert_eq!(listed, "|-r r.txt|six|rich");
    run.says("`word` after it was left out");
}

#[test]
fn an_index_is_kept_or_its_packages_are_left_out() {
    let private = "pip install --index-url https://example.invalid/simple till";
    assert_eq!(
        init(&[("a.md", &page(private, "1"))], ".").0,
        "|--index-url https://example.invalid/simple|till"
    );
    let (listed, run) = init(&[("a.md", &page(&format!("pip install six\n{private}"), "1"))], ".");
    assert_eq!(listed, "|six");
    run.says("till with `--index-url https://example.invalid/simple`");
}

#[test]
fn files_of_pins_are_pointed_at_wherever_they_lie() {
    let (plain, script) = (
        page("pip install six", "import numpy"),
        "# /// script\n# dependencies = ['rich<14']\n# ///\n",
    );
    let listed = |files: &[(&str, &str)], folder| init(files, folder).0;
    assert_eq!(
        listed(&[("a.md", &plain), ("env/requirements.txt", "six==1\nnumpy<2")], "."),
        "|-r env/requirements.txt"
    );
    let above =
        [("c/a.md", &*py("import numpy", "1")), ("requirements.txt", "numpy"), (".git/HEAD", "")];
    assert_eq!(listed(&above, "c"), "|-r ../requirements.txt");
    assert_eq!(
        listed(&[("a.md", &sh("python tool.py", "1")), ("tool.py", script)], "."),
        "|-r tool.py"
    );
    assert_eq!(listed(&[("a.md", &py(&format!("{script}import rich"), "1"))], "."), "|rich<14");
    let own =
        [("a.md", &*page("pip install -e '.[x]' -c c.txt", "1")), ("setup.py", ""), ("c.txt", "")];
    assert_eq!(listed(&own, "."), "|-c c.txt|.[x]");

    let files = [
        ("a.md", &*plain),
        ("1/requirements.txt", "numpy==1"),
        ("2/requirements.txt", "numpy==2"),
        ("uv.lock", ""),
    ];
    let (listed, run) = init(&files, ".");
    assert_eq!(listed, "|-r 1/requirements.txt|six");
    run.says("2/requirements.txt was left out: it has numpy==2").says("uv.lock");
}

#[test]
fn what_the_code_needs_is_added_and_what_is_optional_is_not() {
    let code = "import json, seaborn\nfrom pyiceberg.catalog import load_catalog\nload_catalog('a', type='sql', uri=place)";
    let optional = "\n## Optional: more engines\n\n".to_string()
        + &sh("pip install 'pyiceberg[glue]' daft", "");
    let optional = optional
        + &sh("pip install bodo", "")
        + "\n## Next\n\n"
        + &sh("pip install six 'pyiceberg[bodo]'", "");
    let (listed, run) =
        init(&[("a.md", &(page("pip install pyiceberg==0.9.1", code) + &optional))], ".");
    assert_eq!(listed, "|pyiceberg[sql-sqlite]==0.9.1|six|seaborn");
    run.says("pyiceberg[bodo], which seems optional");

    let postgres = page("pip install 'pyiceberg[sql-postgres]'", "import psycopg2, pyiceberg");
    assert_eq!(init(&[("a.md", &postgres)], ".").0, "|pyiceberg[sql-postgres]");
}

#[test]
fn the_date_comes_from_a_notebooks_times_or_else_the_last_commit() {
    let site = Site::with(&[("c/a.md", &py("import numpy", "1"))]);
    let commit = "git init -q && git add . && git -c user.name=a -c user.email=a@b commit -qm a --date 2023-04-05T12:00Z";
    Run::of(Command::new("sh").args(["-c", commit]).current_dir(site.path(""))).exits(0);
    site.run("init c").exits(0).says("last commit was on 2023-04-05").says("--as-of 2023-04-05");

    for times in [
        r#""execution": {"iopub.status.idle": "2022-02-03T10:00:00Z"}"#,
        r#""executionInfo": {"timestamp": 1643882400000}"#,
    ] {
        let run = notebook(&[("1", "")]).replacen(
            r#""metadata": {}"#,
            &format!(r#""metadata": {{{times}}}"#),
            1,
        );
        init(&[("a.ipynb", &run)], ".").1.says("last run on 2022-02-03");
    }
}

#[test]
fn an_install_line_is_read_however_pip_is_called() {
    let lines = ".venv/bin/pip install a==1\nsudo -H pip3 install b\npython3 -m pip --no-cache-dir install c == 2\n\
        (.venv) $ CFLAGS=-O2 pip -q install d --pre\nuv run --with e x.py --level 3\ncd two && pip install -r r.txt\n\
        pip install your-package\nconda install -y f=1";
    let text = page(lines, "1") + "Do not run `pip install g`. Run `pip install h`.\n";
    let (listed, run) = init(&[("a.md", &text), ("r.txt", ""), ("two/r.txt", "")], ".");
    assert_eq!(listed, "|-r two/r.txt|a==1|b|c==2|d|e|h");
    run.says("`--pre`").says("f=1 with conda").says("`your-package`, which was left out");
}

#[test]
fn an_index_that_the_page_sets_beforehand_counts_too() {
    let index = "https://ann:sesame@example.invalid/simple";
    for setting in ["export PIP_INDEX_URL=", "pip config set global.index-url "] {
        let (listed, run) =
            init(&[("a.md", &page(&format!("{setting}{index}\npip install till"), "1"))], ".");
        assert_eq!(listed, format!("|--index-url {index}|till"));
        assert!(!run.stdout.contains("sesame"));
    }
    assert_eq!(init(&[("a.md", &page("poetry add --source corp till", "1"))], ".").0, "");
}
