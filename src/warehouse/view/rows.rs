//! A table's rows, and what can be counted or added up in them.

use std::collections::BTreeMap;

use anyhow::{Context, Result, anyhow};
use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef};

use super::cells::each_row;
use super::scan::TableScan;
use super::schema::Field;
use super::{DataFile, Table, Total};
use crate::warehouse::{Column, Row, Value};

impl Table {
    /// The number of rows, counted in the data files and not taken from the manifests.
    pub fn row_count(&self) -> Result<usize> {
        let files = self.data_files()?;
        if self.delete_files()?.is_empty() {
            return files.iter().map(|file| Ok(self.parquet(file)?.row_count)).sum();
        }
        let scan = TableScan::new(self, &[])?;
        files.iter().map(|file| scan.count(file)).sum()
    }

    /// Visits the named columns of each row, without holding all rows in memory.
    pub fn scan(&self, names: &[&str], mut visit: impl FnMut(&Row)) -> Result<()> {
        let column = |name: &&str| {
            let field = self.path(name)?.pop().map(Field::column);
            field
                .map(|column| Column { name: name.to_string(), ..column })
                .context("a name is empty")
        };
        let columns: Vec<Column> = names.iter().map(column).collect::<Result<_>>()?;
        self.batches(names, &mut |_, arrays, rows| each_row(&columns, &arrays, rows, &mut visit))
    }

    /// All rows, in the order PyIceberg reads them.
    pub fn rows(&self) -> Result<Vec<Row>> {
        let (columns, mut rows) = (self.columns(), Vec::new());
        let names: Vec<&str> = columns.iter().map(|column| column.name.as_str()).collect();
        self.scan(&names, |row| rows.push(row.clone()))?;
        Ok(rows)
    }

    /// The sum of a column. Nulls add nothing.
    pub fn sum(&self, column: &str) -> Result<f64> {
        Ok(self.total(column)?.number())
    }

    /// The sum of a column for each value of the column `by`.
    pub fn sums_by(&self, column: &str, by: &str) -> Result<BTreeMap<String, f64>> {
        let mut sums: BTreeMap<String, Total> = BTreeMap::new();
        let mut holds_numbers = true;
        self.scan(&[column, by], |row| {
            let number = row[column].number();
            holds_numbers &= number.is_some() || row[column] == Value::Null;
            sums.entry(row[by].to_string()).or_default().add(number.unwrap_or(0.0))
        })?;
        anyhow::ensure!(holds_numbers, "`{column}` of {} does not hold numbers", self.name());
        Ok(sums.into_iter().map(|(group, total)| (group, total.number())).collect())
    }

    pub(crate) fn total(&self, column: &str) -> Result<Total> {
        let mut total = Total::default();
        self.batches(&[column], &mut |_, arrays, _| {
            total
                .add_all(&arrays[0])
                .map_err(|_| anyhow!("`{column}` of {} does not hold numbers", self.name()))
        })?;
        Ok(total)
    }

    pub(crate) fn null_count(&self, column: &str) -> Result<usize> {
        let mut nulls = 0;
        self.batches(&[column], &mut |_, arrays, _| {
            nulls += arrays[0].null_count();
            Ok(())
        })?;
        Ok(nulls)
    }

    /// Visits the named columns a batch at a time, with their file and their number of rows.
    pub(in crate::warehouse) fn batches(
        &self,
        names: &[&str],
        visit: &mut BatchVisitor,
    ) -> Result<()> {
        let paths: Vec<Vec<&Field>> =
            names.iter().map(|name| self.path(name)).collect::<Result<_>>()?;
        let scan = TableScan::new(self, &paths.iter().map(|path| path[0]).collect::<Vec<_>>())?;
        for file in self.data_files()? {
            scan.read(&file, &mut |arrays, rows| {
                let members =
                    arrays.into_iter().zip(&paths).map(|(array, path)| member(array, path));
                visit(&file, members.collect::<Result<_>>()?, rows)
            })?;
        }
        Ok(())
    }

    fn path(&self, name: &str) -> Result<Vec<&Field>> {
        self.schema().path(name).with_context(|| format!("{} has no column `{name}`", self.name()))
    }
}

type BatchVisitor<'a> = dyn FnMut(&DataFile, Vec<ArrayRef>, usize) -> Result<()> + 'a;

/// The values of the nested field at the end of `path`. `array` is the column of the path's first
/// field. A value is null wherever an enclosing struct is null.
fn member(array: ArrayRef, path: &[&Field]) -> Result<ArrayRef> {
    path[1..].iter().try_fold(array, |array, field| {
        let inner =
            array.as_struct().column_by_name(&field.name).context("a struct lacks a member")?;
        let is_null = (0..array.len()).map(|row| Some(array.is_null(row))).collect();
        Ok(arrow_select::nullif::nullif(inner, &is_null)?)
    })
}
