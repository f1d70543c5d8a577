//! The kinds of problem that `check` can name.

use serde::Serialize;

/// A kind of problem. Messages, JSON and [`crate::Mistake`] use the variant's name in kebab case.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Code {
    NoCatalog,
    UnusablePath,
    OtherCatalogName,
    OtherWarehouseName,
    Moved,
    PointsOutside,
    MissingFiles,
    DamagedFile,
    NoTable,
    NotLoaded,
    NotDone,
    LoadedTwice,
    AppendedNotOverwritten,
    SchemaDiffers,
    RowsDiffer,
    HistoryDiffers,
    FactDiffers,
    LeftoverFiles,
    BuiltBySetup,
    NoScript,
    ScriptCrashed,
    OutputDiffers,
    AnswerNotComputed,
    TestFailed,
    TestsNotRun,
}

impl std::fmt::Display for Code {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.serialize(out)
    }
}
