//! The Python environments that are built for a course's requirements.

use std::process::Command;

use crate::support::*;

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
}

#[test]
fn uv_keeps_the_python_pins_and_leaves_pip_as_venv_does() {
    let page = sh("python -m pip show six | grep ^Version", "Version: 1.15.0");
    let site = Site::with(&[
        ("c/course.toml", "[python]\nrequirements = ['six==1.15.0']"),
        ("c/pyproject.toml", "[tool.uv]\noverride-dependencies = ['six==1.16.0']"),
        ("c/p.md", &page),
    ]);
    let install = "python3 -m venv tools && tools/bin/pip install -q uv && mkdir bin && ln -s ../tools/bin/uv bin";
    Run::of(Command::new("sh").args(["-c", install]).current_dir(site.path(""))).exits(0);
    let path = format!("{}:{}", site.path("bin").display(), std::env::var("PATH").unwrap());
    Run::of(verify(&site, "c").env("PATH", path)).exits(0).says("Resolved");
}
