//! The Kiosko course: Apache Iceberg with PyIceberg.

mod claims;
mod kiosko;
mod m1_l5_first_table;
mod m1_l6_load_orders;
mod m1_l7_same_total;
mod m2_l2_catalog_row;
mod m2_l3_metadata_file;
mod m2_l4_manifests;
mod m2_l5_data_file;
mod m2_l6_table_on_disk;
mod m2_l7_inspection;
mod m3_time_travel;
pub mod m4_l2_atomic_overwrite;
mod m4_l3_add_country;
mod m4_l4_rename_and_drop;
mod m4_l5_populate_country;
mod m4_l6_old_snapshot;
mod m6_upsert;
mod m7_expire_snapshots;

use lessoncheck::Course;

pub fn course() -> Course {
    Course::new(include_str!("course.toml"))
        .lesson(m1_l5_first_table::lesson())
        .lesson(m1_l6_load_orders::lesson())
        .lesson(m1_l7_same_total::lesson())
        .lesson(m2_l2_catalog_row::lesson())
        .lesson(m2_l3_metadata_file::lesson())
        .lesson(m2_l4_manifests::lesson())
        .lesson(m2_l5_data_file::lesson())
        .lesson(m2_l6_table_on_disk::lesson())
        .lesson(m2_l7_inspection::lesson())
        .lesson(m3_time_travel::lesson())
        .lesson(m4_l2_atomic_overwrite::lesson())
        .lesson(m4_l3_add_country::lesson())
        .lesson(m4_l4_rename_and_drop::lesson())
        .lesson(m4_l5_populate_country::lesson())
        .lesson(m4_l6_old_snapshot::lesson())
        .lesson(m6_upsert::lesson())
        .lesson(m7_expire_snapshots::lesson())
}
