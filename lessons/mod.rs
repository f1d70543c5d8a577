//! The Kiosko course: Apache Iceberg with PyIceberg.

mod claims;
pub mod kiosko;
pub mod m1_l5_first_table;
pub mod m1_l6_load_orders;
pub mod m1_l7_same_total;
pub mod m2_l2_catalog_row;
pub mod m2_l3_metadata_file;
pub mod m2_l4_manifests;
pub mod m2_l5_data_file;
pub mod m2_l6_table_on_disk;
pub mod m2_l7_inspection;
pub mod m3_time_travel;
pub mod m4_l2_atomic_overwrite;
pub mod m4_l3_add_country;
pub mod m4_l4_rename_and_drop;
pub mod m4_l5_populate_country;
pub mod m4_l6_old_snapshot;
pub mod m5_evolve_partitions;
pub mod m5_partitions;
pub mod m6_upsert;
pub mod m7_expire_snapshots;
pub mod m8_audit_branch;
pub mod m8_compact_files;
pub mod m8_rollback;
pub mod m9_duckdb;
pub mod m9_notebook;

use lessoncheck::{Course, Lesson};

pub fn course() -> Course {
    all().into_iter().fold(Course::new(include_str!("course.toml")), Course::lesson)
}

pub fn all() -> Vec<Lesson> {
    vec![
        m1_l5_first_table::lesson(),
        m1_l6_load_orders::lesson(),
        m1_l7_same_total::lesson(),
        m2_l2_catalog_row::lesson(),
        m2_l3_metadata_file::lesson(),
        m2_l4_manifests::lesson(),
        m2_l5_data_file::lesson(),
        m2_l6_table_on_disk::lesson(),
        m2_l7_inspection::lesson(),
        m3_time_travel::lesson(),
        m4_l2_atomic_overwrite::lesson(),
        m4_l3_add_country::lesson(),
        m4_l4_rename_and_drop::lesson(),
        m4_l5_populate_country::lesson(),
        m4_l6_old_snapshot::lesson(),
        m5_partitions::lesson(),
        m5_evolve_partitions::lesson(),
        m6_upsert::lesson(),
        m7_expire_snapshots::lesson(),
        m8_audit_branch::lesson(),
        m8_rollback::lesson(),
        m8_compact_files::lesson(),
        m9_notebook::lesson(),
        m9_duckdb::lesson(),
    ]
}
