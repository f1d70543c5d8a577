//! A class as a school's site gives it: one row for each student, whatever they uploaded.

use lessoncheck::testing::{Engine, Student};
use serde_json::Value;

use crate::support::*;

fn work(lessons: &[&str], folder: &str) -> Members {
    let mut student = Student::new(&crate::lessons::course(), Engine::Native, "home-").unwrap();
    lessons.iter().for_each(|id| student.follow(id).unwrap());
    let files = contents(&student.folder()).into_iter();
    files
        .filter_map(|(path, bytes)| Some((format!("{folder}{}", path.display()), bytes?)))
        .collect()
}

fn both(folder: &str) -> Members {
    work(&["m1-l5", "m1-l6"], folder)
}

fn tarred(members: Members) -> Vec<u8> {
    let packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    let mut archive = tar::Builder::new(packed);
    for (name, bytes) in members {
        let mut header = tar::Header::new_gnu();
        header.set_size(bytes.len() as u64);
        archive.append_data(&mut header, name, &bytes[..]).unwrap();
    }
    archive.into_inner().unwrap().finish().unwrap()
}

fn rows(site: &Site, arguments: &str) -> Vec<Value> {
    let run = site.json(&format!("grade {arguments} --lesson m1-l5 --lesson m1-l6")).exits(0);
    assert!(site.is_temp_empty());
    items(&run.json()["students"])
}

fn named(name: &str, bytes: Vec<u8>) -> (String, Vec<u8>) {
    (name.into(), bytes)
}

#[test]
fn moodles_download_has_a_row_and_a_page_for_each_student() {
    let site = Site::new();
    let of = |student: &str| format!("{student}_assignsubmission_file_/");
    let members = [
        both(&of("Ann Lee_11")),
        vec![
            named("Ann Lee_11_assignsubmission_onlinetext_/onlinetext.html", b"hi".into()),
            named(&(of("Ann Lee_12") + "hw.zip"), zipped(work(&["m1-l5"], "hw/"))),
            named(&(of("José <b>_13") + "hw.tar.gz"), tarred(both("./"))),
            named("Zoe_14_assignsubmission_file_hw.zip", zipped(both(""))),
            named(&(of("Zz_15") + ".DS_Store"), vec![1]),
        ],
    ];
    zip(&site, "class.zip", members.concat());
    site.write("class.tar.gz", tarred(members.concat()));
    members.concat().iter().for_each(|(name, bytes)| site.write(&format!("class/{name}"), bytes));
    for class in ["class.zip", "class.tar.gz", "class"] {
        let rows = rows(&site, &format!("{class} --feedback pages"));
        assert_eq!(column(&rows, "name"), "Ann Lee Ann Lee José <b> Zoe Zz", "{class}");
        assert_eq!(column(&rows, "id"), "11 12 13 14 15");
        assert_eq!(column(&rows, "score"), "2.0 1.0 2.0 2.0 0.0");
    }
    assert_eq!(site.path("pages").read_dir().unwrap().count(), 5);
    assert!(site.read("pages/Ann_Lee_12.html").contains("nothing has been loaded"));
    assert!(site.read("pages/José__b__13.html").contains("José &#60;b&#62; (13)"));
    site.run("grade class.zip --format csv").says("\"Zoe\",14");
    site.run("grade class --feedback class/pages").exits(2).says("only to be read");
    site.run("grade class.zip --format gradescope").exits(2).says("one student");
}

#[test]
fn canvass_download_takes_each_students_newest_upload() {
    let site = Site::new();
    let members = vec![
        named("leeann_31_901_hw.zip", zipped(work(&["m1-l5"], ""))),
        named("leeann_31_950_hw-1.zip", zipped(both("hw/"))),
        named("leeann_31_902_picture.png", vec![1]),
        named("wubo_LATE_32_903_work.zip", zipped(work(&["m1-l5"], ""))),
        named("yucy_33_text.html", b"sorry".into()),
    ];
    members.iter().for_each(|(name, bytes)| site.write(name, bytes));
    let loose = Vec::from_iter(members.iter().map(|(name, _)| name.as_str())).join(" ");
    zip(&site, "submissions.zip", members);
    for class in ["submissions.zip", &loose] {
        let rows = rows(&site, class);
        assert_eq!(
            [column(&rows, "name"), column(&rows, "score")],
            ["leeann wubo yucy", "2.0 1.0 0.0"]
        );
        assert_eq!(rows[0]["notes"][0], "hw-1.zip was graded, and the older hw.zip was not.");
    }
}

#[test]
fn one_students_folders_and_uploads_are_one_row_and_an_unnamed_class_is_refused() {
    let site = Site::new();
    zip(&site, "ann/hw.zip", work(&["m1-l5"], ""));
    zip(&site, "ann/hw-1.zip", both(""));
    zip(&site, "bo.zip", [both("work/"), work(&["m1-l5"], "old_try/")].concat());
    site.write(
        "cy.tgz",
        tarred([both("cy/"), vec![named("cy/sales_2024_01_a.csv", vec![1])]].concat()),
    );
    zip(&site, "all.zip", [both("ann/"), both("bo/")].concat());
    zip(&site, "di.zip", [work(&["m1-l5"], "week1/"), both("week2/")].concat());
    let rows = rows(&site, "ann bo.zip cy.tgz all.zip di.zip");
    assert_eq!(column(&rows, "score"), "2.0 2.0 2.0 0.0 2.0", "{rows:#?}");
    assert!(rows[0]["notes"][0].as_str().unwrap().starts_with("hw-1.zip was graded"));
    assert!(rows[3]["error"].as_str().unwrap().contains("several students"));
}

/// A zip whose one file says that it has so many MiB.
fn claiming(name: &str, mebibytes: u32) -> Vec<u8> {
    let mut bytes = zipped([named(name, vec![0; 100])]);
    let entry = bytes.windows(4).position(|start| start == b"PK\x01\x02").unwrap();
    bytes[entry + 24..entry + 28].copy_from_slice(&(mebibytes << 20).to_le_bytes());
    bytes
}

#[test]
fn the_limits_hold_for_each_student_and_for_the_whole_archive() {
    let site = Site::new();
    let deep = format!("Deep_1_assignsubmission_file_/{}a.py", "d/".repeat(40));
    let members = vec![
        named(&deep, vec![1]),
        named("Escape_2_assignsubmission_file_/../../a.py", vec![1]),
        named("Fine_3_assignsubmission_file_/hw.zip", zipped(both(""))),
        named("Huge_4_assignsubmission_file_/hw.zip", claiming("film", 300)),
        named("Torn_5_assignsubmission_file_/hw.tar.gz", tarred(both(""))[..900].into()),
    ];
    zip(&site, "class.zip", members);
    let found = rows(&site, "class.zip");
    assert_eq!(column(&found, "score"), "0.0 0.0 2.0 0.0 0.0");
    for (row, cause) in
        [(0, "32 levels"), (1, "outside its folder"), (3, "256 MiB"), (4, "hw.tar.gz")]
    {
        assert!(found[row]["error"].as_str().unwrap().contains(cause), "{}", found[row]);
    }

    let large = (0..6)
        .map(|id| named(&format!("Big_{id}_assignsubmission_file_/hw.zip"), claiming("film", 200)));
    zip(&site, "large.zip", large);
    assert_eq!(
        column(&rows(&site, "large.zip"), "error"),
        "it holds more than the limit of 1024 MiB"
    );
}
