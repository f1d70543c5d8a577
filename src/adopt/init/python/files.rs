//! The files in and around a course that list its requirements. Paths start at the course's folder.

use std::path::{Path, PathBuf};

use crate::adopt::init::compose::Compose;
use crate::adopt::init::pages::{CourseSurvey, text_of};
use crate::course::requirements::{Declared, is_installable};
use crate::text::{has_word, is_among, regex};

const USUAL_NAME: &str = "requirements.txt";

/// The file or the project that an install line on `page` names.
pub fn named(survey: &CourseSurvey, page: &Path, name: &Path) -> Option<PathBuf> {
    let name: PathBuf = name.components().collect();
    let starts = page.ancestors().skip(1).map(Into::into).chain(above(survey.folder));
    let real = |path: &Path| dunce::canonicalize(survey.folder.join(path)).ok();
    let top = real(&above(survey.folder).pop().unwrap_or_default());
    let is_there = |path: &PathBuf| {
        let is_inside =
            |(place, top): (PathBuf, &PathBuf)| place.starts_with(top) && is_installable(&place);
        real(path).zip(top.as_ref()).is_some_and(is_inside)
    };
    let mut paths = starts.map(|start: PathBuf| start.join(&name).components().collect());
    paths.find(is_there).or_else(|| survey.file_named(&name.to_string_lossy()).map(Into::into))
}

/// The requirements files that readers would install from without being told: the course's own, or else
/// those of its nearest sub-folders. With `looks_above`, a file above the course is the last resort.
pub fn usual(survey: &CourseSurvey, compose: &Compose, looks_above: bool) -> Vec<PathBuf> {
    let is_usual = |file: &&PathBuf| file.ends_with(USUAL_NAME);
    let nearest = survey.files.iter().find(is_usual).map(|file| file.components().count());
    if let Some(depth) = nearest {
        let as_near =
            survey.files.iter().filter(is_usual).filter(|it| it.components().count() == depth);
        return as_near.cloned().collect();
    }
    let declares = |file: &PathBuf| {
        text_of(&survey.folder.join(file))
            .is_some_and(|text| regex!(r"(?m)^dependencies *=").is_match(&text))
    };
    let of_image = compose.files.iter().find(is_usual).and_then(|file| {
        let is_its_folder = |up: &PathBuf| {
            dunce::canonicalize(survey.folder.join(up)).ok()
                == dunce::canonicalize(&compose.folder).ok()
        };
        Some(above(survey.folder).into_iter().find(is_its_folder)?.join(file))
    });
    let mut further =
        of_repository(survey).filter(|it| survey.folder.join(it).is_file()).chain(of_image);
    let own = Some(PathBuf::from("pyproject.toml")).filter(declares);
    Vec::from_iter(if own.is_none() && looks_above { further.next() } else { own })
}

/// The scripts that a page speaks of, and that list their own requirements.
pub fn scripts(survey: &CourseSurvey) -> Vec<PathBuf> {
    let is_one = |file: &&PathBuf| {
        let stem = file.file_stem().unwrap_or_default().to_string_lossy();
        file.extension().is_some_and(|it| it == "py")
            && text_of(&survey.folder.join(file))
                .is_some_and(|code| !matches!(Declared::of_script("", &code), Ok(None)))
            && survey.pages.iter().any(|found| has_word(&found.page.source, &stem))
    };
    survey.files.iter().filter(is_one).cloned().collect()
}

/// The paths of the files that may hold pins for the course. Those above its folder need not exist.
pub fn all(survey: &CourseSurvey) -> impl Iterator<Item = PathBuf> {
    survey.files.iter().cloned().chain(of_repository(survey)).filter(|file| {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        regex!(r"(?:requirements|constraints)[^.]*\.txt$").is_match(&file.to_string_lossy())
            || is_among(
                &name,
                "uv.lock poetry.lock pylock.toml Pipfile environment.yml environment.yaml",
            )
    })
}

/// The path of a `requirements.txt` in each folder above the course, whether or not it exists.
fn of_repository(survey: &CourseSurvey) -> impl Iterator<Item = PathBuf> {
    above(survey.folder).into_iter().map(|up| up.join(USUAL_NAME))
}

/// `..`, `../..` and so on, up to the nearest folder that has `.git` or a compose file. Empty if no
/// such folder is within three levels, since nothing then shows that a folder above belongs to the
/// course.
fn above(folder: &Path) -> Vec<PathBuf> {
    let real = dunce::canonicalize(folder).unwrap_or_default();
    let is_top = |folder: &Path| {
        let has_compose = || {
            let mut entries = folder.read_dir().into_iter().flatten().flatten();
            entries.any(|it| regex!(r"compose\.ya?ml$").is_match(&it.file_name().to_string_lossy()))
        };
        folder.join(".git").exists() || has_compose()
    };
    let levels = real.ancestors().take(4).position(is_top).unwrap_or(0);
    (1..=levels).map(|count| PathBuf::from_iter(vec![".."; count])).collect()
}
