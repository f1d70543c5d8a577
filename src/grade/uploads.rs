//! The names that Moodle and Canvas give to the files in a download of a whole class.

use crate::text::regex;

/// The student who handed a file in, as their school's site knows them.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Uploader {
    pub name: String,
    pub id: String,
}

#[derive(Debug, PartialEq)]
pub struct Upload {
    pub by: Uploader,
    /// The name that the student gave the file. It is empty for a Moodle folder.
    pub file: String,
    /// Canvas's serial number of the file, which is higher for a later upload. It is 0 if there is none.
    pub serial: u64,
    /// Whether the name is certainly a site's. That is true of Moodle's form, while a student's own file
    /// may match Canvas's form by chance.
    pub is_sure: bool,
}

impl Upload {
    /// Parses the name of a file or a folder. `None` if it has neither Moodle's form nor Canvas's.
    pub fn of(name: &str) -> Option<Self> {
        let moodle = regex!(r"^(.+?)_([0-9]+)_assignsubmission_[a-z]+_?(.*)$");
        // A text or a link that was typed into Canvas has no serial number.
        let canvas =
            regex!(r"^([^_]+?)(?:_(?i:late))?_([0-9]+)_(?:([0-9]+)_(.+)|(?:text|link)\.html)$");
        let uploader =
            |found: &regex::Captures| Uploader { name: found[1].into(), id: found[2].into() };
        if let Some(found) = moodle.captures(name) {
            return Some(Self {
                by: uploader(&found),
                file: found[3].into(),
                serial: 0,
                is_sure: true,
            });
        }
        let found = canvas.captures(name)?;
        let serial = found.get(3).and_then(|serial| serial.as_str().parse().ok()).unwrap_or(0);
        let file = found.get(4).map_or(name, |file| file.as_str()).into();
        Some(Self { by: uploader(&found), file, serial, is_sure: false })
    }
}

/// The name without the number that a site or a browser gives a second copy, and that number.
pub fn without_counter(name: &str) -> (String, u32) {
    match regex!(r"^(.+?)(?:-([0-9]{1,2})| ?\(([0-9]{1,2})\))((?:\.tar)?\.\w+)$").captures(name) {
        Some(found) => {
            let counter = found.get(2).or(found.get(3)).and_then(|it| it.as_str().parse().ok());
            (format!("{}{}", &found[1], &found[4]), counter.unwrap_or(0))
        }
        None => (name.into(), 0),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_sites_name_gives_the_student_and_their_own_name_for_the_file() {
        for (name, read) in [
            ("José Pérez_4021_assignsubmission_file_", "José Pérez|4021|"),
            ("Ann Lee_7_assignsubmission_file", "Ann Lee|7|"),
            ("Ann Lee_7_assignsubmission_file_m1_l5.py", "Ann Lee|7|m1_l5.py"),
            ("leeann_LATE_31_9001_week_1_2_till.py", "leeann|31|week_1_2_till.py"),
            ("leeann_31_text.html", "leeann|31|leeann_31_text.html"),
        ] {
            let Upload { by, file, .. } = Upload::of(name).unwrap();
            assert_eq!(format!("{}|{}|{file}", by.name, by.id), read);
        }
        assert_eq!(["till.py", "m1_l5_table.py", "lab_1_a.py"].map(Upload::of), [None, None, None]);
        assert_eq!(without_counter("hw (2).tar.gz"), ("hw.tar.gz".into(), 2));
    }
}
