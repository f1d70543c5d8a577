//! The paths in a SQLite file: a catalog's rows, its namespaces' properties, and any other text.

use std::path::Path;

use anyhow::{Result, ensure};
use rusqlite::Connection;

use super::renaming::Renaming;

const COLUMNS: &str = "
SELECT own.name, columns.name FROM sqlite_master AS own, pragma_table_info(own.name) AS columns
WHERE own.type = 'table' AND own.rootpage > 0 AND own.name NOT GLOB 'sqlite_*'";

pub fn rewrite(file: &Path, renaming: &Renaming) -> Result<()> {
    let connection = Connection::open(file)?;
    let columns: Vec<(String, String)> = connection
        .prepare(COLUMNS)?
        .query_map([], |row| Ok((row.get(0)?, row.get(1)?)))?
        .collect::<Result<_, _>>()?;
    for (table, column) in columns {
        let [table, column] = [table, column].map(|it| format!("\"{}\"", it.replace('"', "\"\"")));
        let of_blobs = format!(
            "SELECT 1 FROM {table} WHERE typeof({column}) = 'blob' AND instr({column}, CAST(? AS BLOB))"
        );
        let update = format!(
            "UPDATE {table} SET {column} = replace({column}, ?1, ?2) WHERE instr({column}, ?1)"
        );
        for spelling in renaming.plain_spellings() {
            ensure!(
                !connection.prepare(&of_blobs)?.exists([&spelling.old])?,
                "the bytes in {table}.{column} hold the path of the folder where the earlier lessons ran"
            );
            connection.execute(&update, [&spelling.old, &spelling.new])?;
        }
    }
    // Without a `VACUUM`, the file's free pages would keep the old paths.
    connection.execute_batch("VACUUM")?;
    connection.close().map_err(|(_, error)| error)?;
    renaming.check_spellings(&std::fs::read(file)?)
}
