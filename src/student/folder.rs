//! Problems with the folder as a whole: no catalog, another name, paths that lead elsewhere.

use std::path::Path;

use anyhow::{Result, bail};

use super::StudentFolder;
use super::code::Code;
use super::diagnosis::Diagnosis;
use super::no_catalog::no_catalog;
use super::symptoms::broken_file;
use crate::course::{Lesson, Settings};
use crate::warehouse::{
    CatalogRow, FileError, Layout, Placement, Warehouse, is_unanswered, read_catalog,
};

/// A folder's catalog, as far as it can be opened.
pub enum Opened {
    Catalog(Warehouse),
    /// The tables are there, under this other catalog name.
    Renamed(Warehouse, String),
    Absent {
        is_empty: bool,
    },
    Damaged(FileError),
}

pub fn open(student: &StudentFolder) -> Result<Opened> {
    if let Some(settings) = student.course.on_servers() {
        return open_servers(student, settings);
    }
    if !student.course.has_tables() {
        return Ok(Opened::Absent { is_empty: false });
    }
    let Some(layout) = &student.course.layout else {
        return Ok(
            match Warehouse::open(&student.path, None).map_err(anyhow::Error::downcast::<FileError>)
            {
                Ok(warehouse) => Opened::Catalog(warehouse.without_strays()),
                Err(Ok(file_error)) => Opened::Damaged(file_error),
                Err(Err(_)) => Opened::Absent { is_empty: false },
            },
        );
    };
    let file = student.path.join(&layout.file);
    if student.is_handed_in && file.is_symlink() {
        bail!(FileError::Outside(layout.file.clone()));
    }
    let catalog = match read_catalog(&file).map_err(anyhow::Error::downcast::<FileError>) {
        Ok(catalog) => catalog,
        Err(Ok(FileError::Missing(_))) => return Ok(Opened::Absent { is_empty: false }),
        Err(Ok(file_error @ FileError::Damaged(..))) => return Ok(Opened::Damaged(file_error)),
        Err(error) => return Err(error.map_or_else(|other| other, Into::into)),
    };
    let open = |name: &str| {
        Ok::<_, anyhow::Error>(
            Warehouse::open_file(&student.path, &file, Some(name))?.without_strays(),
        )
    };
    Ok(match catalog.tables.first() {
        None if catalog.namespaces.is_empty() => Opened::Absent { is_empty: true },
        Some(row) if catalog.tables.iter().all(|row| row.catalog != layout.catalog) => {
            Opened::Renamed(open(&row.catalog)?, row.catalog.clone())
        }
        _ => Opened::Catalog(open(&layout.catalog)?),
    })
}

/// The catalog that the student has running, at the address that the course gives it.
fn open_servers(student: &StudentFolder, settings: &Settings) -> Result<Opened> {
    if student.is_handed_in || !student.course.has_tables() {
        return Ok(Opened::Absent { is_empty: false });
    }
    let remote = settings.remote()?;
    let remote = remote.as_ref().map(|remote| (remote, None));
    match Warehouse::search(&student.path, &[], settings.layout(), remote) {
        Ok(warehouse) => Ok(Opened::Catalog(warehouse.without_strays())),
        Err(error) if is_unanswered(&error) => {
            Err(error
                .context("this course keeps its tables on servers; start yours, and check again"))
        }
        Err(error) if matches!(error.downcast_ref(), Some(FileError::Missing(_))) => {
            Ok(Opened::Absent { is_empty: false })
        }
        Err(error) => Err(error),
    }
}

impl Opened {
    pub fn warehouse(&self) -> Option<&Warehouse> {
        match self {
            Self::Catalog(warehouse) | Self::Renamed(warehouse, _) => Some(warehouse),
            Self::Absent { .. } | Self::Damaged(_) => None,
        }
    }

    /// The problems with the catalog and with where its tables lie, found before any fact about `tables`
    /// is judged.
    pub fn diagnose(
        &self,
        student: &StudentFolder,
        lesson: &Lesson,
        tables: &[&str],
    ) -> Result<Vec<Diagnosis>> {
        let warehouse = match self {
            Self::Absent { is_empty } => return Ok(vec![no_catalog(student, lesson, *is_empty)]),
            Self::Damaged(file_error) => {
                return Ok(broken_file("", file_error)
                    .map(|found| found.fixed_by_setup(student, lesson, ""))
                    .into_iter()
                    .collect());
            }
            Self::Catalog(warehouse) | Self::Renamed(warehouse, _) => warehouse,
        };
        let mut found = Vec::new();
        if student.course.on_servers().is_some() {
            return Ok(found);
        }
        let other_name = match self {
            Self::Renamed(_, name) => Some(name.clone()),
            _ => catalog_of_missing_table(student, warehouse, tables),
        };
        if let Some((name, layout)) = other_name.zip(student.course.layout.as_ref()) {
            let wanted = &layout.catalog;
            let cause = "`load_catalog` was given another name. One catalog file keeps each name's tables apart, so the lessons' code does not see them.";
            let message = format!(
                "Your tables are under the catalog name \"{name}\", and the lessons use \"{wanted}\"."
            );
            let diagnosis = Diagnosis::new(
                Code::OtherCatalogName,
                message,
                format!("catalog \"{name}\""),
                format!("catalog \"{wanted}\""),
                cause,
            );
            found.push(diagnosis.fixed_by_setup(
                student,
                lesson,
                &format!("Write load_catalog(\"{wanted}\", …) in your code and"),
            ));
        }
        let rows = warehouse.tables().iter().filter(|row| tables.contains(&row.name().as_str()));
        let misplaced: Vec<Diagnosis> = rows
            .filter_map(|row| misplaced(student, lesson, warehouse, row).transpose())
            .collect::<Result<_>>()?;
        found.extend(misplaced.into_iter().take(1));
        Ok(found)
    }
}

fn catalog_of_missing_table(
    student: &StudentFolder,
    warehouse: &Warehouse,
    tables: &[&str],
) -> Option<String> {
    let missing = tables.iter().find(|table| warehouse.row(table).is_err())?;
    let all = read_catalog(&student.path.join(&student.course.layout.as_ref()?.file)).ok()?;
    Some(all.tables.into_iter().find(|row| row.name() == *missing)?.catalog)
}

fn misplaced(
    student: &StudentFolder,
    lesson: &Lesson,
    warehouse: &Warehouse,
    row: &CatalogRow,
) -> Result<Option<Diagnosis>> {
    let here = format!("paths inside {}", warehouse.folder().display());
    let layout = student.course.layout.as_ref();
    let (file, folder) =
        layout.map_or(("", "the warehouse"), |layout| (&layout.file, &layout.folder));
    let above_warehouse = |path: &str| {
        path.split_once(&format!("/{folder}/")).map_or(path, |(above, _)| above).to_string()
    };
    let other_name = || other_warehouse(student, lesson, warehouse, row, layout?);
    Ok(match warehouse.placement(row) {
        Placement::Here => other_name(),
        Placement::Moved(_) | Placement::Outside(_) if student.is_handed_in => other_name(),
        Placement::Remote => bail!(
            "{} cannot be checked: {}",
            row.name(),
            FileError::Remote(row.metadata_location.clone())
        ),
        Placement::Moved(old) => {
            let old = above_warehouse(&old);
            let cause = "The folder was moved, renamed, or brought from another computer. Iceberg remembers full paths, so PyIceberg cannot open the tables here.";
            let diagnosis = Diagnosis::new(
                Code::Moved,
                format!("This folder used to be at {old}."),
                format!("paths inside {old}"),
                here,
                cause,
            );
            // Moving back helps only on the same system, and if nothing was written here since.
            let can_go_back = Path::new(&old).is_absolute()
                && warehouse.tables().iter().all(|row| warehouse.placement(row) != Placement::Here);
            let first = if can_go_back {
                format!("Move the folder back to {old}. Or, to stay here,")
            } else {
                String::new()
            };
            Some(diagnosis.fixed_by_setup(student, lesson, &first))
        }
        Placement::Outside(other) => {
            let other = above_warehouse(&other);
            let cause = "This folder is a copy, or the warehouse path was set to another place. Iceberg remembers full paths, so code that runs here reads and changes the files there.";
            let diagnosis = Diagnosis::new(
                Code::PointsOutside,
                format!("The catalog here points at files in {other}."),
                format!("paths inside {other}"),
                here,
                cause,
            );
            let first = match Path::new(&other).join(file).is_file() {
                true => {
                    format!("Go on working in {other}. Or, to give this folder files of its own,")
                }
                false => {
                    format!("Make `warehouse=` in your code lead to {folder} in this folder, and")
                }
            };
            Some(diagnosis.fixed_by_setup(student, lesson, &first))
        }
    })
}

fn other_warehouse(
    student: &StudentFolder,
    lesson: &Lesson,
    warehouse: &Warehouse,
    row: &CatalogRow,
    layout: &Layout,
) -> Option<Diagnosis> {
    let path = warehouse.table(&row.name()).ok()?.folder().ok()?;
    let (own, wanted) = (path.split('/').next()?, &layout.folder);
    let message = format!("Your tables are in the folder {own}, and the lessons use {wanted}.");
    let cause = "`warehouse=` in your code names another folder. Later pages look for the files under the lessons' name.";
    let found = (own != wanted).then(|| {
        Diagnosis::new(Code::OtherWarehouseName, message, own.into(), wanted.clone(), cause)
    })?;
    Some(found.fixed_by_setup(
        student,
        lesson,
        &format!("Write {wanted} in place of {own} in your code, and"),
    ))
}

/// A diagnosis if the folder's path has `#` or `?`. PyIceberg reads a path as a URL, and cuts it short
/// there.
pub fn unusable_path(student: &StudentFolder) -> Option<Diagnosis> {
    if student.is_handed_in {
        return None;
    }
    let path = dunce::canonicalize(&student.path)
        .or_else(|_| std::path::absolute(&student.path))
        .ok()?
        .display()
        .to_string();
    let message = format!(
        "PyIceberg cannot work in {path}, because of the `{}` in it.",
        path.chars().find(|c| "#?".contains(*c))?
    );
    let cause =
        "PyIceberg reads the path as a web address, and drops everything from that character on.";
    let diagnosis = Diagnosis::new(
        Code::UnusablePath,
        message,
        path,
        "a path with no `#` or `?`".into(),
        cause,
    );
    Some(diagnosis.fixed_by(
        "Choose a folder with no such character in its path, and do the lessons there.".into(),
        None,
    ))
}
