//! `verify --trust`, as the example jobs run it on a pull request.

use crate::support::*;

fn verify(site: &Site) -> Run {
    let mut command = site.command("verify pages --sandbox --trust ../main --format json");
    Run::of(command.current_dir(site.path("request")).envs([("OPEN", "1"), ("CLOSED", "2")]))
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_request_opens_only_what_the_main_branch_does_and_can_acknowledge() {
    let site = Site::with(&[
        ("main/pages/course.toml", "pass-env = ['OPEN']\nsandbox-allows.read = ['../sets']"),
        ("main/sets/a", "shared"),
        ("private/a", "classified"),
    ]);
    let [shared, private] = ["main/sets/a", "private/a"].map(|name| site.path(name));
    let code = format!(
        "echo $OPEN $CLOSED; cat {} {} 2>/dev/null || true",
        shared.display(),
        private.display()
    );
    let settings = format!(
        "pass-env = ['*']\nsandbox-allows.read = [{:?}]\npython.requirements = ['./absent']\n\
        known = [{{ lesson = 'p', text = 'old', reason = 'later' }}]",
        site.path("private")
    );
    for folder in ["request/pages", "request/pages/new"] {
        site.write(&format!("{folder}/course.toml"), &settings);
        site.write(&format!("{folder}/p.md"), sh(&code, "1\nshared") + &sh("echo new", "old"));
    }
    std::os::unix::fs::symlink("../private", site.path("request/sets")).unwrap();
    assert_eq!(verify(&site).exits(0).statuses(), "pass known pass known");
}

#[test]
fn a_request_cannot_supply_the_project_to_install_or_a_folder_outside() {
    let site = Site::with(&[
        ("main/pages/course.toml", "python.requirements = ['./shop']"),
        ("request/pages/course.toml", ""),
        ("request/pages/p.md", &py("import shop", "")),
    ]);
    site.write_project("request/pages/shop", "1");
    verify(&site).exits(2).says("there is nothing to install at `./shop`");

    std::fs::rename(site.path("request/pages"), site.path("elsewhere")).unwrap();
    std::os::unix::fs::symlink("../elsewhere", site.path("request/pages")).unwrap();
    verify(&site).exits(2).says("must lie in the current folder");
}
