//! `setup` and the files that a student already has.

use std::process::{Command, Stdio};

use crate::python_tables::{DELETE_FIRST_ROW, START};
use crate::support::*;

/// A name that JSON must escape, and whose length is not the temp folder's.
const HOME: &str = "José's \"shop\"";
const CARELESS: &str = "import glob, os, pathlib\n\
    for path in pathlib.Path().rglob('*.csv'): path.unlink()\n\
    assert os.listdir() == [], os.listdir()\n\
    open('.env', 'w').write('theirs'); os.mkdir('.git'); open('.git/HEAD', 'w').write('theirs')\n\
    open('new.txt', 'w').write('theirs')";

#[derive(Clone, Copy, PartialEq)]
enum Way {
    Unconfined,
    Sandboxed,
}

/// A course in `folder`, whose lesson `b` starts from what `code` makes, and a student with files.
fn course(folder: &str, code: &str) -> Site {
    let site = Site::new();
    site.write(&format!("{folder}/a.md"), py(code, ""));
    site.write(&format!("{folder}/b.md"), py("print(1)", "1"));
    for name in ["mine.csv", ".env", ".git/HEAD", "lessoncheck-backup-1/old.csv"] {
        site.write(&format!("{HOME}/{name}"), "mine");
    }
    site
}

fn setup(site: &Site, way: Way, arguments: &str) -> Command {
    let python = lessoncheck::testing::python(&crate::lessons::course(), &[]).unwrap();
    let mut command = site.command(&format!("setup {arguments} --python"));
    command.arg(python).current_dir(site.path(HOME));
    match way {
        Way::Unconfined => command.env("PATH", ""),
        Way::Sandboxed => command.arg("--sandbox"),
    };
    command
}

fn careless_lessons(way: Way) {
    let site = course("c", CARELESS);
    let mut before = contents(&site.path(HOME));
    Run::of(&mut setup(&site, way, "b --course ../c")).exits(0).says("Your own .env, .git stayed");
    before.insert("new.txt".into(), Some(b"theirs".into()));
    assert_eq!(contents(&site.path(HOME)), before);

    site.write("c/a.md", py(&format!("{CARELESS}\n1 / 0"), ""));
    Run::of(&mut setup(&site, way, "b --course ../c --force")).exits(2).says("nothing was changed");
    assert_eq!(contents(&site.path(HOME)), before);
}

#[test]
fn the_lessons_python_never_meets_the_students_files() {
    careless_lessons(Way::Unconfined);
}

#[test]
#[ignore = "needs bubblewrap"]
fn the_lessons_python_never_meets_the_students_files_in_the_sandbox() {
    careless_lessons(Way::Sandboxed);
}

#[test]
fn no_file_moves_while_python_runs_and_an_interrupt_leaves_all_as_it_was() {
    let site = course("c", "");
    let sign = site.path("running");
    site.write("c/a.md", py(&format!("import time\nopen({sign:?}, 'w'); time.sleep(600)"), ""));
    let before = contents(&site.path(HOME));
    let mut command = setup(&site, Way::Unconfined, "b --course ../c");
    let mut running = command.stderr(Stdio::null()).spawn().unwrap();
    eventually(|| sign.exists());
    let meanwhile = contents(&site.path(HOME));
    signal("INT", running.id());
    assert_eq!(running.wait().unwrap().code(), Some(130));
    assert!(before.iter().all(|(path, bytes)| meanwhile.get(path) == Some(bytes)));
    assert_eq!(contents(&site.path(HOME)), before);
}

#[test]
fn a_python_course_may_lie_in_the_students_folder_with_its_data() {
    let site = course(&format!("{HOME}/c"), "open('sum.txt', 'w').write(open('in/n.csv').read())");
    site.write(&format!("{HOME}/c/course.toml"), "data = ['in']");
    site.write(&format!("{HOME}/c/in/n.csv"), "7");
    site.write(&format!("{HOME}/c/solved/t/metadata/v1.metadata.json"), "{}");
    site.write(&format!("{HOME}/.local/t/metadata/v1.metadata.json"), "{}");
    let before = contents(&site.path(HOME));
    for arguments in ["b --course c", "b --course c --force"] {
        let said = Run::of(&mut setup(&site, Way::Unconfined, arguments)).exits(0).stdout;
        assert!(!said.contains("Moved") && !said.contains("stayed"), "{said}");
    }
    assert_eq!(site.read(&format!("{HOME}/sum.txt")), "7");
    let after = contents(&site.path(HOME));
    assert!(before.iter().all(|(path, bytes)| after.get(path) == Some(bytes)));
}

fn tables_at_the_students_path(way: Way) {
    let lesson = format!(
        "{START}t = create(); t.append(rows); t.overwrite(rows)\n\
        t.catalog.create_namespace('o', {{'location': os.path.abspath('other')}})\n\
        odd = pa.table({{'año': [1, 2], 'price': [decimal.Decimal('-1.50')] * 2}})\n\
        u = t.catalog.create_table('o.u', odd.schema, properties={{'write.avro.compression-codec': 'bzip2'}})\n\
        u.update_spec().add_identity('año').add_identity('price').commit(); u.append(odd)\n\
        json.dump({{'at': os.getcwd()}}, open('settings.json', 'w')); open('at.txt', 'w').write(os.getcwd())\n\
        os.symlink(os.path.abspath('at.txt'), 'link')\n{DELETE_FIRST_ROW}"
    );
    let site = course("c", &lesson);
    Run::of(&mut setup(&site, way, "b --course ../c")).exits(0);
    assert!(site.is_temp_empty());
    let student = "import json\ncatalog, here = connect('c', 'c.db', 'c'), os.getcwd()\n\
        assert json.load(open('settings.json'))['at'] == open('link').read() == here\n\
        assert catalog.load_namespace_properties('o')['location'] == here + '/other'\n\
        for name in 'n.t', 'o.u':\n    \
            t = catalog.load_table(name); t.append(t.scan().to_arrow())\n    \
            for snapshot in t.snapshots():\n        \
                print(len(t.scan(snapshot_id=snapshot.snapshot_id).to_arrow()), end=' ')\n        \
                for manifest in snapshot.manifests(t.io):\n            \
                    files = [entry.data_file for entry in manifest.fetch_manifest_entry(t.io, False)]\n            \
                    sizes = [(it.file_path, it.file_size_in_bytes) for it in files]\n            \
                    for path, size in sizes + [(manifest.manifest_path, manifest.manifest_length)]:\n                \
                        assert here in path and os.path.getsize(path.removeprefix('file://')) == size, path\n\
        print(*t.scan(row_filter='price < 0').to_arrow()['price'].unique())";
    assert_eq!(pyiceberg(&site.path(HOME), &[], student), "3 0 3 2 4 2 4 -1.50\n");
    assert!(site.is_temp_empty());
    Run::of(site.command("inspect").arg(HOME)).exits(0);
}

#[test]
fn python_reads_and_appends_to_the_tables_at_the_students_path() {
    tables_at_the_students_path(Way::Unconfined);
}

#[test]
#[ignore = "needs bubblewrap"]
fn python_reads_and_appends_to_the_tables_that_the_sandbox_made() {
    tables_at_the_students_path(Way::Sandboxed);
}

#[test]
fn what_python_left_and_cannot_work_in_the_students_folder_is_refused() {
    let in_temp = format!("{START}create(at=tempfile.mkdtemp(), uri='sqlite:///c.db')");
    for (code, cause) in [
        ("import os, pickle\npickle.dump(os.getcwd(), open('at.bin', 'wb'))", "at.bin cannot be"),
        (
            "import os, urllib.parse as p\nopen('at.txt', 'w').write(p.quote_plus(os.getcwd()))",
            "at.txt cannot be",
        ),
        (&in_temp, "files of n.t outside their working folder"),
    ] {
        let site = course("c", code);
        let before = contents(&site.path(HOME));
        let run = Run::of(&mut setup(&site, Way::Unconfined, "b --course ../c"));
        run.exits(2).says("nothing was changed").says(cause);
        assert_eq!(contents(&site.path(HOME)), before);
    }
}

#[test]
fn packed_or_checksummed_metadata_from_the_lessons_python_earns_no_point() {
    let lesson = format!(
        "{START}import gzip\nt = create(uri='sqlite://'); t.append(rows); os.chdir('c/n/t/metadata')\n\
        text = open(t.metadata_location[7:], 'rb').read()\n\
        open('v1.gz.metadata.json', 'wb').write(gzip.compress(text))\n\
        open('.v1.gz.metadata.json.crc', 'w'); open('version-hint.text', 'w').write('1')"
    );
    let site = course("c", "");
    site.write("c/a.md", py(&lesson, "") + &mark("facts\n['n.t']\nrows = 3\n"));
    Run::of(&mut setup(&site, Way::Unconfined, "b --course ../c")).exits(0);
    let graded = Run::of(site.command("grade --course c --lesson a --format json").arg(HOME));
    assert_eq!(graded.exits(0).says("built-by-setup").json()["students"][0]["score"], 0.0);
}

#[test]
fn what_python_makes_joins_a_folder_that_the_student_has() {
    let makes =
        "import os; os.mkdir('raw')\nfor name in 'ab': open(f'raw/{name}', 'w').write('theirs')";
    let site = course("c", makes);
    site.write(&format!("{HOME}/raw/a"), "mine");
    Run::of(&mut setup(&site, Way::Unconfined, "b --course ../c"))
        .exits(0)
        .says("Your own raw/a stayed");
    assert_eq!(["a", "b"].map(|name| site.read(&format!("{HOME}/raw/{name}"))), ["mine", "theirs"]);
}

#[test]
fn python_tables_are_replaced_and_the_files_in_their_folder_stay() {
    for top in ["shop", ".shop"] {
        let place = format!("at=os.path.abspath('{top}/lake'), uri='sqlite:///{top}/c.db'");
        let site = course("c", &format!("{START}os.mkdir('{top}'); create({place}).append(rows)"));
        let own = [format!("{HOME}/{top}/mine.py"), format!("{HOME}/{top}/lake/notes.txt")];
        own.iter().for_each(|file| site.write(file, "mine"));
        let run = |arguments| Run::of(&mut setup(&site, Way::Unconfined, arguments));
        run("b --course ../c").exits(0);
        run("b --course ../c").exits(2).says("--force");
        run("b --course ../c --force").exits(0).says(&format!("Moved {top}/c.db, {top}/lake/c "));
        assert!(own.iter().all(|file| site.read(file) == "mine"));
        Run::of(site.command("inspect").arg(HOME)).exits(0).says("n.t");
    }
}

#[test]
fn python_catalogs_move_with_their_tables_and_another_project_stays() {
    let code = "create(); os.mkdir('prod'); create(at=os.path.abspath('prod')).append(rows)";
    let site = course("c", &format!("{START}{code}"));
    let run = |arguments| Run::of(&mut setup(&site, Way::Unconfined, arguments));
    run("b --course ../c").exits(0);
    let [prod, thesis] = ["prod", "thesis"].map(|name| site.path(&format!("{HOME}/{name}")));
    std::fs::rename(&prod, &thesis).unwrap();
    let before = contents(&thesis);
    run("b --course ../c --force").exits(0).says("Moved c, c.db to");
    run("b --course ../c --force").exits(0).says("Moved c, c.db, prod to");
    assert!(before == contents(&thesis));
    Run::of(site.command("inspect").arg(prod)).exits(0).says("3 rows");
}
