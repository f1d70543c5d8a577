//! `grade`, and a course of pages with no Rust.

use lessoncheck::testing::{Engine, Student};

use crate::support::*;

const FORMULA: &str = "=HYPERLINK(1);<b>&\u{1b}[2J";

fn files_after(lessons: &[&str]) -> Vec<(String, Vec<u8>)> {
    let mut student = Student::new(&crate::lessons::course(), Engine::Script, "home-").unwrap();
    lessons.iter().for_each(|id| student.follow(id).unwrap());
    let files = contents(&student.folder()).into_iter();
    files.filter_map(|(path, bytes)| Some((path.display().to_string(), bytes?))).collect()
}

fn class() -> Site {
    let (site, right) = (Site::new(), files_after(&["m1-l5", "m1-l6"]));
    let twice = files_after(&["m1-l5", "m1-l6", "m1-l6"]);
    for (folder, files) in [("ann/course", &right), (FORMULA, &twice)] {
        files.iter().for_each(|(name, bytes)| site.write(&format!("{folder}/{name}"), bytes));
    }
    zip(
        &site,
        "bo.zip",
        right.iter().map(|(name, bytes)| (format!("bo/{name}").replace('/', "\\"), bytes.clone())),
    );
    site.run("setup m2-l5 --dir cy").exits(0);
    zip(&site, "escapes.zip", [("../../escaped".into(), vec![1])]);
    site.write("damaged.zip", "PK");
    site.write("huge/notes.py", "");
    std::fs::File::create(site.path("huge/film")).unwrap().set_len(1 << 30).unwrap();
    site
}

#[test]
fn every_folder_gets_a_row_and_only_own_work_scores() {
    let site = class();
    let grade = |format: &str| {
        let folders = format!("ann bo.zip cy {FORMULA} escapes.zip damaged.zip huge absent");
        site.run(&format!(
            "grade {folders} --lesson m1-l5 --lesson m1-l6 --weight m1-l6=2 --format {format}"
        ))
    };
    let book = grade("json").exits(0).json();
    let students = items(&book["students"]);
    assert_eq!(column(&students, "score"), "3.0 3.0 0.0 1.0 0.0 0.0 0.0 0.0", "{book:#}");
    assert_eq!(students[0]["max_score"], 3.0);
    assert_eq!(students[0]["shares_tables_with"], serde_json::json!(["bo.zip"]));
    assert_eq!(students[2]["lessons"][1]["diagnoses"][0]["code"], "built-by-setup");
    assert_eq!(column(&items(&book["common_mistakes"]), "code"), "built-by-setup loaded-twice");
    for (student, cause) in
        students[4..].iter().zip(["outside its folder", "zip file", "256 MiB", "no such"])
    {
        assert!(student["error"].as_str().unwrap().contains(cause), "{student}");
    }
    assert!(site.is_temp_empty());

    for (format, shown) in [
        ("text", "2J"),
        ("csv", "\"'=HYPERLINK(1);<b>&^[[2J\",1,3"),
        ("html", "&#60;b&#62;"),
        ("junit", "&lt;b&gt;&amp;"),
        ("junit", "name=\"shares_tables_with\" value=\"bo.zip\""),
    ] {
        assert!(!grade(format).exits(0).says(shown).stdout.contains('\u{1b}'));
    }
    site.write("José/notes.txt", "");
    assert!(site.run("grade José --format csv").exits(0).stdout.starts_with("\u{feff}\"folder"));
    grade("gradescope").exits(2).says("one folder");
    let results = site.run("grade ann --format gradescope").exits(0).json();
    assert_eq!(
        (results["score"].as_f64(), results["tests"][2]["status"].as_str()),
        (Some(2.0), Some("failed"))
    );
}

#[test]
#[ignore = "needs bubblewrap"]
fn scripts_alone_are_graded_in_the_sandbox() {
    let class = Site::new();
    let slips = [
        ("ann", "Path.cwd()", "Path('/Users/ann/shop')"),
        ("bo", "Path.cwd()", "Path.cwd()"),
        ("cy", "Lima\": \"Peru", "Lima\": \"Chile"),
    ];
    for (student, right, typed) in slips {
        let own = Site::new();
        own.type_scripts("m4-l5", &[(right, typed)]);
        let code = own
            .read("populate_country.py")
            .replace("{here}", if student == "ann" { "/Users/ann/shop" } else { "{here}" });
        class.write(
            &format!("{student}/work/populate_country.py"),
            format!("\u{feff}{}", code.replace('\n', "\r\n")),
        );
    }
    let book = class.json("grade ann bo cy --lesson m4-l5 --run").exits(0).json();
    assert_eq!(column(&items(&book["students"]), "score"), "1.0 1.0 0.0", "{book:#}");
    Run::of(class.command("grade ann --run").env("PATH", "")).exits(2).says("bubblewrap");
}

fn course_of_pages(path: Option<&str>) {
    let connect = "import os, pyarrow as pa\nfrom pyiceberg.catalog.sql import SqlCatalog\n\
        catalog = SqlCatalog('z', uri='sqlite:///z.db', warehouse=f'file://{os.getcwd()}/lake')\nrows = pa.table({'n': [1, 2]})";
    let create = "# create.py\nfrom zoo import *\ncatalog.create_namespace('z')\ncatalog.create_table('z.animals', rows.schema).append(rows)";
    let add = "# add.py\nfrom zoo import *\nt = catalog.load_table('z.animals'); t.append(rows); print(t.scan().count())";
    let rows = |count: u8| mark(&format!("facts\n['z.animals']\nrows = {count}\n"));
    let site = Site::with(&[
        ("c/course.toml", "[lessons.b]\nweight = 5"),
        ("c/a.md", &[py(&format!("# zoo.py\n{connect}"), ""), py(create, ""), rows(2)].concat()),
        ("c/b.md", &(py(add, "4") + &rows(4))),
        ("c/c.md", &(py("# look.py\nprint(1)", "1") + &rows(4))),
        ("me/add.py", add),
    ]);
    let python = lessoncheck::testing::python(&crate::lessons::course(), &[]).unwrap();
    let run = |arguments: &str| {
        let mut command = site.command(&format!("{arguments} --course c --python"));
        Run::of(command.arg(&python).envs(path.map(|path| ("PATH", path))))
    };
    run("check b --dir me").exits(1).says("setup b --dir me --course c");
    run("setup b --dir me").exits(0);
    run("setup b --dir me").exits(2).says("--force");
    run("setup b --dir me --force").exits(0).says("Moved lake, z.db");
    assert!(
        site.path("me/zoo.py").exists()
            && !site.path("me/create.py").exists()
            && site.read("me/add.py") == add
    );
    run("check b --dir me").exits(1).says("rows: 2");
    run("check b --dir me --run").exits(0).says("All good");
    Run::of(std::process::Command::new(&python).arg("add.py").current_dir(site.path("me")))
        .exits(0);
    run("check b --dir me").exits(0).says("All good");
    run("check c --dir me").exits(0).says("was not seen");
    let student = &run("grade me --format json").exits(0).json()["students"][0];
    assert_eq!([&student["score"], &student["max_score"]], [5.0, 6.0], "{student:#}");
}

#[test]
fn a_lesson_that_is_not_begun_skipped_or_done_twice_is_told_from_one_that_is_done() {
    let scripts = [
        (
            "a",
            "catalog.create_namespace('z'); t = catalog.create_table('z.t', rows.schema); t.append(rows)",
            2,
        ),
        ("b", "t.append(pa.table({'n': [3]}))", 3),
        ("c", "t.delete('n = 3')", 2),
    ];
    let site = Site::new();
    for (id, code, rows) in scripts {
        let facts = mark(&format!("facts\n['z.t']\nrows = {rows}\n"));
        site.write(&format!("c/{id}.md"), py(code, "") + &facts);
    }
    let mut code = "import os, pyarrow as pa\nfrom pyiceberg.catalog.sql import SqlCatalog\nrows = pa.table({'n': [1, 2]})\n".to_string();
    for done in ["a", "abb", "abc"] {
        code += &format!(
            "os.mkdir('{done}'); catalog = SqlCatalog('z', uri='sqlite:///{done}/z.db', warehouse=f'file://{{os.getcwd()}}/{done}/w')\n"
        );
        code.extend(done.bytes().flat_map(|id| [scripts[usize::from(id - b'a')].1, "\n"]));
    }
    pyiceberg(&site.path(""), &[], &code);
    let book = site.json("grade a abb abc --course c").exits(0).json();
    let marks =
        items(&book["students"]).into_iter().map(|it| column(&items(&it["lessons"]), "status"));
    assert_eq!(Vec::from_iter(marks), ["pass fail fail", "pass fail fail", "pass pass pass"]);
    site.run("check b --dir a --course c").exits(1).says("[not-done]");
    site.run("check c --dir a --course c").exits(1).says("Do lesson b first");
    site.run("check b --dir abb --course c").exits(1).says("made again");
}

#[test]
fn work_is_found_in_a_backup_an_upload_and_below_an_empty_catalog() {
    let (site, right) = (Site::new(), files_after(&["m1-l5", "m1-l6"]));
    for folder in ["ann", "cy/work"] {
        right.iter().for_each(|(name, bytes)| site.write(&format!("{folder}/{name}"), bytes));
    }
    site.run("setup m1-l7 --force --dir ann").exits(0);
    site.write("bo/comments.txt", "");
    let files = contents(&site.path("ann")).into_iter();
    zip(
        &site,
        "bo/upload.zip",
        files.filter_map(|(path, bytes)| Some((path.display().to_string(), bytes?))),
    );
    site.run("setup m1-l5 --dir cy").exits(0);
    for _ in 0..2 {
        site.run("setup m1-l7 --force --dir di").exits(0);
    }
    let run = site.json("grade ann bo cy di --weight m1-l5=0.1 --weight m1-l6=0.2").exits(0);
    let students = items(&run.says("not graded").json()["students"]);
    assert_eq!(column(&students, "score"), "0.3 0.3 0.3 0.0");
    assert_eq!(students[2]["shares_tables_with"], serde_json::json!(["ann", "bo"]));
    site.run("grade ann --weight m1-l7=2").exits(2).says("not graded");
}

#[test]
fn a_shell_script_is_read_as_a_terminal_shows_its_commands() {
    let site = Site::with(&[("c/a.md", &(sh("printf 40", "40") + &sh("echo 1", "1")))]);
    for (script, exit, said) in [
        ("printf 40\n\nif true\nthen echo 1\nfi\n", 0, "All good"),
        ("printf 401\n", 1, "output-differs"),
        ("printf 40\ncat absent\n", 1, "a.sh:2 stopped"),
    ] {
        site.write("me/a.sh", script);
        site.run("check a --run --dir me --course c").exits(exit).says(said);
    }
}

#[test]
fn a_course_of_pages_has_check_setup_and_grade() {
    course_of_pages(Some(""));
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_course_of_pages_is_set_up_in_the_sandbox_where_there_is_one() {
    course_of_pages(None);
}

#[test]
fn a_hand_in_with_very_deep_paths_is_refused_and_the_others_are_graded() {
    let site = Site::new();
    let deep = |top: &str, levels: usize| format!("{top}/{}a.py", "d/".repeat(levels - 2));
    zip(&site, "deep.zip", (0..20).map(|top| (deep(&top.to_string(), 1500), vec![1])));
    zip(&site, "tools.zip", [(deep("node_modules", 1500), vec![1]), (deep("own", 32), vec![1])]);
    site.write(&format!("deep/{}", deep("own", 33)), "");
    site.write(&format!("shallow/{}", deep("own", 32)), "");
    let book = site.json("grade deep.zip tools.zip deep shallow --lesson m1-l5").exits(0).json();
    let refused = "it has a path deeper than the limit of 32 levels";
    assert_eq!(column(&items(&book["students"]), "error"), [refused, "null"].repeat(2).join(" "));
}

#[test]
fn tables_in_a_hidden_folder_are_checked_and_graded() {
    let code = "import os, pyarrow as pa\nfrom pyiceberg.catalog.sql import SqlCatalog\nos.mkdir('.ice')\n\
        catalog = SqlCatalog('z', uri='sqlite:///.ice/z.db', warehouse=f'file://{os.getcwd()}/.ice/w')\n\
        rows = pa.table({'n': [1, 2]}); catalog.create_namespace('z'); catalog.create_table('z.t', rows.schema).append(rows)";
    let page = py(code, "") + &mark("facts\n['z.t']\nsum.n = 3\n");
    let site = Site::with(&[("c/a.md", &page), ("ann/notes", ""), ("bo/notes", "")]);
    pyiceberg(&site.path("ann"), &[], code);
    pyiceberg(&site.path("bo"), &[], &format!("{code}\ncatalog.drop_table('z.t')"));
    site.run("check a --course c --dir ann").exits(0).says("All good");
    site.run("check a --course c --dir bo").exits(1).says("no table z.t");
    let files = contents(&site.path("ann")).into_iter();
    let members =
        files.filter_map(|(path, bytes)| Some((format!("hw/{}", path.display()), bytes?)));
    zip(&site, "ann.zip", members);
    let book = site.json("grade ann ann.zip bo --course c").exits(0).json();
    assert_eq!(column(&items(&book["students"]), "score"), "1.0 1.0 0.0", "{book:#}");
}
