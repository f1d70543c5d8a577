use super::*;

fn listed(entries: &[&str], folder: &Path) -> Result<Requirements> {
    let mut all = Requirements::default();
    entries.iter().try_for_each(|entry| all.read(entry, &[folder]))?;
    Ok(all)
}

fn texts(all: &Requirements) -> Vec<&str> {
    all.list.iter().map(|it| it.text.as_str()).collect()
}

fn folder_with(files: &[(&str, &str)]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        std::fs::create_dir_all(folder.path().join(name).parent().unwrap()).unwrap();
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    folder
}

fn merged(base: &[&str], overrides: &[&str]) -> Vec<String> {
    let [base, overrides] = [base, overrides].map(|it| listed(it, Path::new("/nowhere")).unwrap());
    texts(&base.replaced_by(&overrides)).into_iter().map(Into::into).collect()
}

#[test]
fn an_override_replaces_the_pin_and_keeps_its_extras() {
    let all = merged(&["py-ice[sql] (==2)", "arrow==1"], &["Py_Ice==1", "new"]);
    assert_eq!(all, ["arrow==1", "py-ice[sql]==1", "new"]);
}

#[test]
fn overrides_do_not_replace_each_other() {
    let both = ["x==3; os_name == 'nt'", "x==4; os_name != 'nt'"];
    assert_eq!(merged(&both, &["x>=1", "x<2"]), ["x>=1", "x<2"]);
    assert_eq!(merged(&["./a", "git+https://a"], &["./b", "git+https://b"]).len(), 4);
}

#[test]
fn only_a_place_on_this_machine_is_local() {
    for (requirement, path) in [
        (".", Some(".")),
        (".[test]", Some(".")),
        ("libs/shop ; python_version > '3'", Some("libs/shop")),
        ("shop @ file:///a/b", Some("/a/b")),
        ("shop-1-py3-none-any.whl", Some("shop-1-py3-none-any.whl")),
        ("shop.tools[a]==1.0", None),
        ("shop @ https://a/b.whl", None),
    ] {
        assert_eq!(Requirement::new(requirement).local_path(), path, "{requirement}");
    }
}

#[test]
fn files_are_followed_and_edited_only_where_a_pin_is_replaced() {
    let main = "\u{feff}# pins \\\r\n-r more.txt\r\na==1 \\\r\n  --hash=sha256:00 # why\r\n-i https://x/#y\r\n";
    let folder =
        folder_with(&[("d/r.txt", main), ("d/more.txt", "-c c.txt\nb"), ("d/c.txt", "b<2")]);
    let all = listed(&["-r d/r.txt"], folder.path()).unwrap();
    assert_eq!(texts(&all), ["b<2", "b", "a==1"]);
    assert_eq!((all.names().join(" "), all.files.len()), ("b a".into(), 3));
    assert_eq!(all.list[2].hashes, ["sha256:00"]);
    assert_eq!(all.options, [("index-url".into(), "https://x/#y".into())]);

    let with = |text: &str| {
        all.replaced_by(&Requirements::of_packages(&[text], &[folder.path()]).unwrap())
    };
    assert_eq!(with("c").files_to_point_at().unwrap().len(), 1);
    assert_eq!(with("b==2").files_to_point_at(), None);
    assert_eq!(texts(&with("b==2")), ["a==1", "b==2"]);
}

#[test]
fn a_file_that_cannot_be_followed_is_named_with_its_line() {
    let script = "print()\n# /// script\n# dependencies = 1\n# ///\n";
    let private = "[project]\ndependencies = ['a']\n[[tool.uv.index]]\nurl = 'https://x'";
    let files =
        [("a", "-r b"), ("b", "x\n-r gone"), ("c", "-r c"), ("s.py", script), ("p.toml", private)];
    let folder = folder_with(&files);
    for (entry, cause) in [
        ("-r a", "b:2: cannot read"),
        ("-r c", "c:1: more than 100 files"),
        ("-r s.py", "s.py:3: "),
        ("-r p.toml", "where packages come from"),
        ("--target x", "is not a requirement"),
        ("a --pre", "is not a requirement"),
    ] {
        let error = format!("{:#}", listed(&[entry], folder.path()).unwrap_err());
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn the_value_of_an_option_is_no_package() {
    let read = |line: &str| PipArguments::of(&shlex::split(line).unwrap());
    let all = read("--progress-bar off six -Uqr r.txt --script=a.py --no-deps rich --novel word");
    assert_eq!(all.packages, ["six", "rich"]);
    assert_eq!(Vec::from_iter(all.values_of("requirement script")), ["r.txt", "a.py"]);
    assert_eq!(all.unclear, [("novel".into(), "word".into())]);
}

#[test]
fn only_one_exact_version_is_a_pin() {
    let entries =
        ["a==1.2", "b[x] (==2); os_name == 'nt'", "c==3.4.*", "d; os_name == 'nt'", "e>=1"];
    let all = listed(&entries, Path::new("/nowhere")).unwrap();
    assert_eq!(
        ["a", "b", "c", "d", "e"].map(|name| all.pins(name)),
        [true, true, false, false, false]
    );
}
