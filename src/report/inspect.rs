//! What `inspect` shows: each table's chain of files as a tree.

use super::style::{BOLD, DIM, GREEN, RED, YELLOW, paint};
use crate::text::{count, inert_line};
use crate::warehouse::FileKind;
use crate::warehouse::survey::{FileState, Link, SnapshotSurvey, Survey, TableSurvey};

struct TreeNode(String, Vec<TreeNode>);

pub fn text(survey: &Survey) -> String {
    let mut text = String::new();
    for catalog in &survey.catalogs {
        let mut children: Vec<TreeNode> = survey
            .tables
            .iter()
            .filter(|one| one.catalog_file == catalog.path)
            .map(table)
            .collect();
        if children.is_empty() {
            children.push(leaf(catalog.problem.as_deref().unwrap_or("no tables")));
        }
        text += &(paint(BOLD, &catalog.path) + "\n");
        draw(&children, "", &mut text);
    }
    let loose: Vec<TreeNode> =
        survey.tables.iter().filter(|one| one.chosen_by.is_some()).map(table).collect();
    if !loose.is_empty() {
        text += &(paint(BOLD, "in no catalog") + "\n");
        draw(&loose, "", &mut text);
    }
    text
}

fn draw(nodes: &[TreeNode], margin: &str, text: &mut String) {
    for (index, TreeNode(label, children)) in nodes.iter().enumerate() {
        let (branch, below) = if index + 1 == nodes.len() {
            ("└── ", "    ")
        } else {
            ("├── ", "│   ")
        };
        text.extend([margin, branch, label, "\n"]);
        draw(children, &format!("{margin}{below}"), text);
    }
}

fn leaf(text: &str) -> TreeNode {
    TreeNode(inert_line(text), Vec::new())
}

fn table(table: &TableSurvey) -> TreeNode {
    let rows = table.rows.map_or("rows unknown".into(), |rows| count(rows as usize, "row"));
    let format = table
        .format_version
        .map(|version| format!(", {}, format {version}", count(table.snapshots, "snapshot")));
    let found = match table.chosen_by {
        Some(reason) => format!("metadata chosen by {reason}"),
        None => format!("catalog {}", table.catalog),
    };
    let label = format!(
        "{}  {}",
        paint(BOLD, &table.name),
        inert_line(&format!("{rows}{}, {found}", format.unwrap_or_default()))
    );
    let columns = table.columns.iter().map(|column| {
        leaf(&format!(
            "{}: {}: {} {}",
            column.id,
            column.name,
            if column.required { "required" } else { "optional" },
            column.kind
        ))
    });
    let mut children: Vec<TreeNode> = table
        .stored_in
        .iter()
        .map(|folder| {
            leaf(&format!("its paths lead to {folder}; only files in this folder are read"))
        })
        .collect();
    if !table.columns.is_empty() {
        children.push(TreeNode("schema".into(), columns.collect()));
    }
    let partitions = table
        .partitions
        .iter()
        .map(|one| leaf(&format!("{}: {}", one.name, count(one.data_files, "data file"))));
    if !table.partitioned_by.is_empty() {
        children.push(TreeNode(
            inert_line(&format!("partitioned by {}", table.partitioned_by.join(", "))),
            partitions.collect(),
        ));
    } else if !table.partitions.is_empty() {
        children.push(TreeNode("no longer partitioned".into(), partitions.collect()));
    }
    if table.branches.len() > 1 || !table.tags.is_empty() {
        for (kind, refs) in [("branch", &table.branches), ("tag", &table.tags)] {
            children.extend(
                refs.iter().map(|(name, id)| leaf(&format!("{kind} {name}: snapshot {id}"))),
            );
        }
    }
    for (index, metadata) in table.metadata_files.iter().enumerate() {
        let snapshots = if index == 0 { &table.history[..] } else { &[] };
        children.push(TreeNode(file(metadata).0, snapshots.iter().map(snapshot).collect()));
    }
    children
        .extend(table.statistics_files.iter().map(|link| file_of_kind(link, "statistics file")));
    children.extend(table.stray_files.iter().map(file));
    TreeNode(label, children)
}

fn snapshot(snapshot: &SnapshotSurvey) -> TreeNode {
    let counts = [
        (snapshot.added_rows, "added"),
        (snapshot.deleted_rows, "deleted"),
        (snapshot.total_rows, "in all"),
    ];
    let counts: Vec<String> = counts
        .iter()
        .filter_map(|(rows, what)| Some(format!(", {} {what}", count((*rows)? as usize, "row"))))
        .collect();
    let current =
        if snapshot.current { format!("  {}", paint(GREEN, "[current]")) } else { String::new() };
    let mut list = file(&snapshot.manifest_list);
    if snapshot.inherited_manifests > 0 {
        list.1.push(leaf(&format!(
            "{} of earlier snapshots",
            count(snapshot.inherited_manifests, "manifest")
        )));
    }
    TreeNode(
        format!("snapshot {}: {}{}{current}", snapshot.id, snapshot.operation, counts.concat()),
        vec![list],
    )
}

fn file(link: &Link) -> TreeNode {
    match link.deletes {
        Some("vector") => file_of_kind(link, "deletion vector"),
        Some(kind) => file_of_kind(link, &format!("{kind} delete file")),
        None => file_of_kind(link, &FileKind::of(&link.path).to_string()),
    }
}

fn file_of_kind(link: &Link, kind: &str) -> TreeNode {
    let style = match link.state {
        FileState::Live => GREEN,
        FileState::Old => DIM,
        FileState::Stray | FileState::Outside | FileState::Unreadable => YELLOW,
        FileState::Missing | FileState::Damaged => RED,
    };
    // Show only the path below the table's `data` or `metadata` folder: the file's name, after its
    // partition's folder if it has one.
    let inside =
        ["/data/", "/metadata/"].iter().find_map(|folder| Some(link.path.rsplit_once(folder)?.1));
    let name =
        if link.state == FileState::Outside { &link.path } else { inside.unwrap_or(&link.path) };
    let rows = link.rows.map(|rows| {
        format!(", {}{}", count(rows as usize, "row"), if link.removed { " removed" } else { "" })
    });
    let label = inert_line(&format!("{kind} {name}{}", rows.unwrap_or_default()));
    let problem =
        if link.state == FileState::Missing { None } else { link.problem.as_deref().map(leaf) };
    TreeNode(
        format!("{label}  {}", paint(style, format!("[{:?}]", link.state).to_lowercase())),
        problem
            .into_iter()
            .chain(link.note.as_deref().map(leaf))
            .chain(link.files.iter().map(file))
            .collect(),
    )
}
