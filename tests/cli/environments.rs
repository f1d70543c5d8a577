//! The Python environments that are built for a course's requirements.

use std::process::Command;

use serde_json::json;

use crate::package_index::Installer::{Pip, Uv};
use crate::package_index::*;
use crate::support::*;

const TILL: &str = "import till; print(till.value)";

fn tills() -> Index {
    Index::of([release("till", "1", "2024-01-10", "1"), release("till", "2", "2024-03-10", "2")])
}

fn verify(site: &Site, folder: &str) -> Command {
    let mut command = site.command("verify .");
    command.current_dir(site.path(folder)).env("LESSONCHECK_CACHE_DIR", site.path("cache"));
    command
}

#[test]
fn each_local_python_project_has_its_own_which_follows_its_source() {
    let site = Site::new();
    for number in ["1", "2"] {
        site.write_project(number, number);
        site.write(&format!("{number}/course.toml"), "[python]\nrequirements = ['.']");
        site.write(&format!("{number}/p.md"), sh("shop", number));
        Run::of(&mut verify(&site, number)).exits(0).says("setting up Python");
    }
    assert!(!Run::of(&mut verify(&site, "1")).exits(0).stderr.contains("setting up Python"));
    site.write("1/shop/__init__.py", "def main(): print(33)");
    Run::of(&mut verify(&site, "1")).exits(1).says("33");
    site.write("1/shop/template.md", "Dear customer");
    Run::of(&mut verify(&site, "1")).says("setting up Python");
}

#[test]
fn uv_keeps_the_python_pins_and_leaves_pip_as_venv_does() {
    let site = course("requirements = ['till==1']", TILL, "1");
    site.write("pyproject.toml", "[tool.uv]\noverride-dependencies = ['till==2']");
    site.write("q.md", sh("python -m pip freeze", "till==1"));
    tills().run(&site, Uv, "verify .").exits(0).says("Resolved");
}

#[test]
fn python_a_project_is_built_from_a_clean_copy() {
    let site = course("requirements = ['-r shop/requirements.txt']", "import shop.old", "");
    site.write("shop/requirements.txt", ".");
    site.write_project("shop", "1");
    site.write("version.txt", "7");
    site.write("shop/setup.py", "import setuptools; open('../version.txt'); setuptools.setup()");
    site.write("shop/build/lib/shop/old.py", "");
    site.write("shop/shop/old.py", "");
    site.write("q.md", sh("shop", "1"));
    let (cache, before) = (Site::new(), contents(&site.path("")));
    let verify = || Run::of(site.command("verify .").env("LESSONCHECK_CACHE_DIR", cache.path("")));
    verify().exits(0);
    assert!(contents(&site.path("")) == before);
    std::fs::rename(site.path("shop/shop/old.py"), site.path("shop/shop/new.py")).unwrap();
    verify().exits(1).says("No module named 'shop.old'");

    site.write("shop/requirements.txt", "-e .");
    site.write("p.md", py("import shop.new", ""));
    verify().exits(0);
    assert!(!site.path("shop/shop.egg-info").exists());
}

#[test]
fn python_a_matrix_sees_a_new_release_and_says_how_old_it_is_offline() {
    let settings =
        "requirements = ['till==1']\n[environments.pinned]\n[environments.newest]\nwith = ['till']";
    for installer in INSTALLERS {
        let (site, mut index) =
            (course(settings, TILL, "1"), Index::of([release("till", "1", "2024-01-10", "1")]));
        index.run(&site, installer, "verify . --matrix").exits(0);
        index.publish([release("till", "2", "2024-03-10", "2")]);
        let run = index
            .run(&site, installer, "verify . --matrix")
            .exits(1)
            .says("2 in newest, 1 in pinned");
        assert_eq!(run.stderr.matches("setting up Python").count(), 1, "{}", run.stderr);
        assert!(!run.stdout.contains("did not answer"));
        index.stop();
        index
            .run(&site, installer, "verify . --matrix")
            .exits(1)
            .says("newest was not resolved again")
            .says(" old");
    }
}

#[test]
fn python_either_installer_asks_only_the_index_that_pip_is_given() {
    let (private, other) = (tills(), Index::of([release("till", "3", "2024-05-10", "3")]));
    let (own, more) = (private.url("simple"), other.url("simple"));
    for installer in INSTALLERS {
        let site = course("requirements = ['till']", TILL, "2");
        let verify = |settings: &str, variables: &[(&str, &str)]| {
            site.write(".config/pip/pip.conf", settings);
            let mut command = on_a_bare_machine(&site, installer, "verify .");
            Run::of(command.env("XDG_CONFIG_HOME", site.path(".config")).envs(variables.to_vec()))
        };
        let asked = other.requests();
        verify(&format!("[global]\nindex-url = {more}\n[install]\nindex_url = {own}\n"), &[])
            .exits(0);
        let for_other = format!("[global]\nindex-url = {more}\n");
        verify(&for_other, &[("PIP_INDEX_URL", &own)]).exits(0);
        verify(&for_other, &[("PIP_NO_INDEX", "1")]).exits(2).says("cannot install till");
        assert_eq!(other.requests(), asked, "{installer:?}");
        verify(&format!("[global]\nindex-url = {more}\nextra-index-url =\n    {own}\n"), &[])
            .exits(1)
            .says("till 3");

        site.write("course.toml", format!("python.requirements = ['till', '-i {own}']"));
        verify(&for_other, &[]).exits(0);
    }
}

#[test]
fn python_either_installer_keeps_the_pins_of_the_courses_files() {
    let releases = |name| ["1", "2"].map(|version| release(name, version, "2024-01-10", version));
    let index = Index::of(["a", "b", "c", "d", "e"].into_iter().flat_map(releases));
    let code = "import a, b, c, d, e; print(a.value, b.value, c.value, d.value, e.value)";
    let site =
        course("requirements = ['-r \"my pins/main.txt\"', '-r tool.py']", code, "1 1 1 1 1");
    let main = format!(
        "-r more.txt\n-c limits.txt\nb\nc @ {}/c-1-py3-none-any.whl\nd==2 ; os_name == 'x'\nd==1 ; os_name != 'x'\n",
        index.url("files")
    );
    site.write("my pins/main.txt", main);
    site.write("my pins/limits.txt", "b<2");
    site.write("tool.py", "# /// script\n# dependencies = ['e<2']\n# ///\n");
    for installer in INSTALLERS {
        site.write("my pins/more.txt", "a (==1)");
        index.run(&site, installer, "verify .").exits(0).says("a 1, b 1, c 1, d 1, e 1");
        index.run(&site, installer, "verify . --with b==2").exits(1).says("1 2 1 1 1");
        site.write("my pins/more.txt", "a==2 \\\n  ; os_name != 'x'");
        index.run(&site, installer, "verify .").exits(1).says("2 1 1 1 1");
    }
    index.run(&site, Uv, "verify . --report json=tool.py").exits(2).says("requirement");
}

#[test]
fn python_hashes_are_checked_beside_requirements_that_have_none() {
    let index =
        Index::of([release("till", "1", "2024-01-10", "1"), release("a", "1", "2024-01-10", "1")]);
    let digest = "import hashlib, sys, urllib.request as r; print(hashlib.sha256(r.urlopen(sys.argv[1]).read()).hexdigest())";
    let wheel = index.url("files/till-1-py3-none-any.whl");
    let right = Run::of(Command::new("python3").args(["-c", digest, &wheel])).exits(0).stdout;
    for installer in INSTALLERS {
        let site = course("requirements = ['-r r.txt', 'a']", &format!("import a\n{TILL}"), "1");
        for (hash, code) in [("0".repeat(64), 2), (right.clone(), 0)] {
            site.write("r.txt", format!("till==1 \\\n    --hash=sha256:{hash}"));
            index.run(&site, installer, "verify .").exits(code).says(if code == 0 {
                "ok"
            } else {
                "ash"
            });
        }
    }
}

#[test]
fn python_pins_that_need_another_python_name_it() {
    let needed = format!("3.{}", base_python().1 + 1);
    let index = Index::of([
        release("till", "1", "2024-01-10", "1"),
        with(release("till", "2", "2024-03-10", "2"), "python", json!(format!(">={needed}"))),
        with(release("till", "3", "2024-05-10", "3"), "python", json!(">=3.99")),
    ]);
    let site = course("requirements = ['till==2']", TILL, "2");
    for (installer, version) in [(Uv, needed.clone()), (Pip, format!(">={needed}"))] {
        let run = index
            .run(&site, installer, "verify .")
            .exits(2)
            .says(&format!("need Python {version},"));
        assert!(!run.stderr.contains("network"), "{}", run.stderr);
    }
}

#[test]
#[ignore = "needs Python 3.10 beside a newer one, in LESSONCHECK_OLDER_PYTHON"]
fn with_uv_the_python_that_the_releases_support_is_used() {
    let index = Index::of([
        with(release("old", "1", "2024-01-10", "1"), "python", json!("<3.11")),
        with(release("new", "1", "2024-01-10", "1"), "python", json!(">=3.11")),
        release("any", "1", "2022-01-10", "1"),
    ]);
    let verify = |arguments: &str, is_first: bool, has_it: &str| {
        let site = course("", "import sys; print(sys.version_info[1] == 10)", has_it);
        let mut command = index.command(&site, Uv, &format!("verify . {arguments}"));
        Run::of(with_the_older_python(&mut command, is_first)).exits(0)
    };
    verify("--with new", true, "False");
    verify("--with old --as-of 2024-12-01", false, "True");
    verify("--with old", false, "True");
    verify("--with any --as-of 2022-06-01", false, "True");
    verify("--with any --as-of 2024-12-01", true, "True");
}

#[test]
fn python_as_of_takes_the_releases_of_that_day() {
    let settings = "requirements = ['till']\nas-of = 2024-03-09\n[environments.then]\n[environments.newest]\nwith = ['till']";
    let (site, index) = (course(settings, TILL, "1"), tills());
    index.run(&site, Uv, "verify .").exits(0).says("till 1 (as of 2024-03-09)");
    index
        .run(&site, Uv, "verify . --as-of 2024-03-10")
        .exits(1)
        .says("--engine script --as-of 2024-03-10");
    index
        .run(&site, Uv, "verify . --matrix")
        .exits(1)
        .says("2 in newest, 1 in then")
        .says("--with till --as-of 20");
    index.download("till-2", &site, "links");
    Run::of(index.command(&site, Uv, "verify .").env("PIP_FIND_LINKS", "links"))
        .exits(2)
        .says("files have no date");
    index.run(&site, Uv, "verify . --with till==2").exits(2).says("no pin is newer");
    index.run(&site, Uv, "verify . --as-of 9.3.2024").exits(2).says("such as 2024-05-31");
    index.run(&site, Pip, "verify .").exits(2).says("needs uv");
    let undated =
        Run::of(index.command(&site, Uv, "verify .").env("PIP_INDEX_URL", index.url("undated")));
    undated.exits(2).says("upload times");
}

#[test]
fn python_every_report_has_each_version_and_a_snapshot_says_which_changed() {
    let shop = with(release("shop", "1", "2024-01-01", "0"), "requires", json!(["till"]));
    let (site, mut index) =
        (course("requirements = ['shop']\nas-of = '2024-02-01'", TILL, ""), tills());
    index.publish([shop]);
    index.run(&site, Uv, "snapshot .").exits(0);
    for format in ["json", "junit", "github", "markdown", "html"] {
        let run = index
            .run(&site, Uv, &format!("verify . --as-of 2024-04-01 --format {format}"))
            .exits(1);
        let all = if format == "json" { r#""till": "2""# } else { "till 2" };
        run.says("since the snapshot was recorded: till 1 → 2").says(all);
    }
    site.write("p.md", py(&format!("{TILL}; print()\nprint(5)"), ""));
    index.run(&site, Uv, "verify .").exits(1).says("no package has changed");
}

#[test]
fn python_bytecode_is_compiled_beside_the_run_and_not_by_the_installer() {
    let (site, index) = (course("requirements = ['till']", "", ""), tills());
    let has_it = "import importlib.util, os, time\nfile = importlib.util.find_spec('till').cached\n\
        while not os.path.exists(file): time.sleep(0.05)\nprint('compiled')";
    site.write("p.md", py(has_it, "compiled"));
    let run = index.run(&site, Uv, "verify .").exits(0);
    assert!(!run.stderr.contains("Bytecode"), "{}", run.stderr);
}

#[test]
fn python_a_snapshot_is_the_same_before_and_after_bytecode() {
    let index = Index::of([release("till", "1", "2024-01-10", "1 is 1")]);
    let compiles = "import till; compile(open(till.__file__).read(), till.__file__, 'exec')";
    let site = course("requirements = ['till']", &format!("{compiles}\n{TILL}"), "");
    index.run(&site, Uv, "snapshot .").exits(0).says("| True");
    assert!(!site.read("snapshots/p.snap").contains("Warning"));
}

#[test]
fn python_an_edit_to_the_users_constraints_or_links_gives_a_new_environment() {
    let (site, index) = (course("requirements = ['till']", TILL, "1"), tills());
    for (pin, code) in [("till==1", 0), ("till==2", 1)] {
        site.write("limits.txt", pin);
        Run::of(index.command(&site, Uv, "verify p.md").env("PIP_CONSTRAINT", "limits.txt"))
            .exits(code);
    }
    site.write("course.toml", "python.requirements = ['till', '-f links', '--no-index']");
    for (value, code) in [("1", 0), ("22", 1)] {
        Index::of([release("till", "1", "2024-01-10", value)]).download("till-1", &site, "links");
        index.run(&site, Uv, "verify p.md").exits(code);
    }
}
