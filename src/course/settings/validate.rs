//! Refuses values in `course.toml` that have the right type but are not valid.

use std::collections::HashSet;

use anyhow::Result;
use toml::Spanned;

use super::{Settings, Sql};
use crate::course::service::is_variable;
use crate::course::spark::{Spark, is_artifact};
use crate::course::toml_file::TomlSource;
use crate::files::stays_inside;

/// The newest format that this release reads.
const FORMAT: u32 = 1;

impl Settings {
    pub(super) fn validate(&self, source: TomlSource) -> Result<()> {
        fn require<T>(
            source: TomlSource,
            value: &Spanned<T>,
            holds: impl Fn(&T) -> bool,
            cause: &str,
        ) -> Result<()> {
            if holds(value.get_ref()) {
                Ok(())
            } else {
                Err(source.error(value.span().start, cause))
            }
        }
        if let Some(format) = &self.format {
            require(
                source,
                format,
                |&format| format <= FORMAT,
                "this format needs a newer lessoncheck",
            )?;
        }
        if let Some(timeout) = &self.timeout {
            require(
                source,
                timeout,
                |&seconds| seconds > 0.0 && seconds < 1e9,
                "`timeout` must be a number of seconds above 0",
            )?;
        }
        if let Some(sql) = &self.sql {
            let is_one = |sql: &Sql| {
                if sql.connection.is_some() {
                    sql.engine.is_none() && sql.database.is_none()
                } else {
                    sql.engine.is_some()
                }
            };
            require(
                source,
                sql,
                is_one,
                "give either `engine`, with or without `database`, or `connection`",
            )?;
            require(
                source,
                sql,
                |sql| sql.database.as_deref().is_none_or(stays_inside),
                "`database` must be inside the working folder",
            )?;
        }
        if let Some(spark) = &self.spark {
            let are_artifacts =
                |it: &Spark| it.jars.iter().chain(&it.packages).all(|it| is_artifact(it));
            require(
                source,
                spark,
                are_artifacts,
                "write each jar and package as `group:artifact:version`",
            )?;
        }
        let mut ports = HashSet::new();
        for (name, service) in &self.services {
            let checked = service.get_ref().validate(name);
            checked.map_err(|error| source.error(service.span().start, error))?;
            if let Some(port) = service
                .get_ref()
                .all_ports()
                .collect::<HashSet<_>>()
                .into_iter()
                .find(|it| !ports.insert(*it))
            {
                return Err(source
                    .error(service.span().start, format!("two services have the port {port}")));
            }
        }
        for path in
            self.data.iter().chain(self.lessons.values().flat_map(|lesson| &lesson.get_ref().data))
        {
            require(
                source,
                path,
                |path| stays_inside(path),
                "a data path must lead to a place inside the course's folder",
            )?;
        }
        if let Some(folder) = &self.snapshots {
            let cause = "`snapshots` must be a folder inside the course's";
            require(source, folder, |folder| stays_inside(folder), cause)?;
        }
        for lesson in self.lessons.values() {
            require(
                source,
                lesson,
                |it| it.weight.is_none_or(|weight| (0.0..1e9).contains(&weight)),
                "`weight` must be a number from 0 up",
            )?;
        }
        for (name, value) in &self.env {
            let is_valid = |value: &String| is_variable(name, value);
            require(source, value, is_valid, "this cannot be the name and value of a variable")?;
        }
        for entry in &self.retired {
            require(source, entry, |entry| !entry.reason.trim().is_empty(), "`reason` is empty")?;
            require(source, entry, |entry| !entry.text.trim().is_empty(), "`text` is empty")?;
        }
        for entry in self.known.iter().chain(&self.skip) {
            if let Some(flaw) = entry.get_ref().flaw() {
                return Err(source.error(entry.span().start, flaw));
            }
        }
        Ok(())
    }
}
