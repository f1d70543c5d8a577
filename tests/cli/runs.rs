//! What decides whether a lesson runs, and what its run may show.

use crate::support::*;

#[test]
fn no_other_user_can_look_into_the_temp_folder() {
    verify_page(&[sh("ls -ld .. | cut -c1-10", "drwx------")], "").exits(0);
}

#[test]
fn python_shows_no_part_of_a_secret_however_it_is_clipped_or_escaped() {
    let long = format!("zq{}", r"zqzq\-".repeat(31));
    let steps = [
        py("import json, os, urllib.parse\nt = os.environ['SHOP_TOKEN']\nprint({1: t})", "x"),
        py("print(json.dumps(t), urllib.parse.quote(t), os.environ['SHOP_KEY'])", "x"),
        py("' ' * 8100 + t  # => 'x'", ""),
        py("raise KeyError(t)", ""),
        sh("printf '%q\\n' \"$SHOP_TOKEN\"", "x"),
    ];
    let claim = mark("claim \"is empty\"\nimport os\nassert os.environ['SHOP_TOKEN'] == ''\n");
    let site = Site::with(&[
        ("course.toml", "pass-env = ['SHOP_*']"),
        ("a.md", &format!("It is empty.\n\n{claim}")),
        ("b.md", &steps.concat()),
    ]);
    let variables = [("SHOP_TOKEN", long.as_str()), ("SHOP_KEY", &long[..12])];
    let run = Run::of(site.command("verify . --format json").envs(variables)).exits(1);
    assert_eq!(run.checks()[0]["status"], "fail");
    assert!(!run.stdout.contains("zq") && run.stdout.contains("******"), "{}", run.stdout);
}
