//! Facts and `inspect` on tables that PyIceberg wrote in each of the ways that lessons do.

use crate::support::*;

pub const START: &str = "import decimal, glob, json, os, shutil, tempfile, pyarrow as pa, pyarrow.parquet as pq\n\
    from pyiceberg.catalog.sql import SqlCatalog\nfrom pyiceberg.manifest import *\n\
    from pyiceberg.typedef import Record\nfrom pyiceberg.types import *\n\
    rows = pa.table({'id': [1, 2, 3], 'shop': ['a', 'a', 'b'], 'total': [1.5, 2.5, 4.0]})\n\
    def create(schema=rows.schema, name='c', at=os.getcwd(), uri=None, **properties):\n    \
        catalog = SqlCatalog(name, uri=uri or f'sqlite:///{at}/c.db', warehouse=f'file://{at}/{name}')\n    \
        catalog.create_namespace('n')\n    \
        return catalog.create_table('n.t', schema, properties=properties)\n\
    def add(t, path, rows, partition=Record(), **more):\n    \
        file = DataFile.from_args(**{'content': DataFileContent.DATA, 'file_format': FileFormat.PARQUET, **more}, \
        file_path=os.path.abspath(path), partition=partition, record_count=rows, file_size_in_bytes=os.path.getsize(path))\n    \
        file.spec_id = t.spec().spec_id\n    \
        with t.transaction() as change, change.update_snapshot().fast_append() as append: append.append_data_file(file)\n\
    def edit(t, change):\n    \
        path = t.metadata_location[7:]; metadata = json.load(open(path)); change(metadata); json.dump(metadata, open(path, 'w'))\n";

pub const DELETE_FIRST_ROW: &str = "ids = [{'PARQUET:field_id': str(2147483546 - n)} for n in (0, 1)]\n\
    fields = pa.schema([pa.field('file_path', pa.string(), False, ids[0]), pa.field('pos', pa.int64(), False, ids[1])])\n\
    pq.write_table(pa.table([[t.scan().plan_files()[0].file.file_path], [0]], schema=fields), 'c/n/t/data/gone.parquet')\n\
    meta = ManifestWriterV2._meta.fget\nManifestWriterV2.content = lambda self: ManifestContent.DELETES\n\
    ManifestWriterV2._meta = property(lambda self: {**meta(self), 'content': 'deletes'})\n\
    add(t, 'c/n/t/data/gone.parquet', 1, content=DataFileContent.POSITION_DELETES)";

fn facts(lines: &str) -> String {
    mark(&format!("facts\n['n.t']\n{lines}\n"))
}

fn run(site: &Site, command: &str) -> Run {
    let python = lessoncheck::testing::python(&crate::lessons::course(), &[]).unwrap();
    Run::of(site.command(&format!("{command} p.md --python")).arg(python))
}

fn verified(code: &str, rest: &str) -> Run {
    run(
        &Site::with(&[("p.md", &(py(&format!("{START}{code}"), "") + rest))]),
        "verify --format json",
    )
}

/// Every line of `right` holds after `code`, and no line of `wrong`.
#[track_caller]
fn judged(code: &str, right: &str, wrong: &str) -> Run {
    let sections = [right, wrong].into_iter().filter(|lines| !lines.is_empty());
    let run = verified(code, &sections.map(facts).collect::<String>());
    let statuses =
        ["pass ".repeat(1 + right.lines().count()), "fail ".repeat(wrong.lines().count())];
    assert_eq!(run.statuses(), statuses.concat().trim_end(), "{}", run.stdout);
    run
}

fn written(code: &str) -> Site {
    let site = Site::new();
    pyiceberg(&site.path(""), &[], &format!("{START}{code}"));
    site
}

#[test]
fn a_column_comes_from_its_mapped_name_its_partition_or_its_default() {
    let code = "t = create(rows.schema.append(pa.field('year', pa.int64())))\n\
        pq.write_table(rows, 'a.parquet'); t.add_files([os.path.abspath('a.parquet')])\n\
        t.update_schema().rename_column('total', 'price').add_column('units', LongType(), default_value=5).commit()\n\
        t.update_spec().add_identity('year').commit()\n\
        pq.write_table(rows, 'b.parquet'); add(t, 'b.parquet', 3, Record(2026))";
    judged(
        code,
        "sum.price = 16\nsum.year = 6078\nnulls.year = 3\nsum.units = 30",
        "nulls.price = 6\nnulls.year = 6\nnulls.units = 6",
    );
}

#[test]
fn decimals_add_up_exactly_and_types_read_as_pyiceberg_prints_them() {
    let code = "big = pa.array([decimal.Decimal('12345678901234567890.01')] * 2, pa.decimal128(38, 2))\n\
        inner = pa.array([{'at': 0}, None], pa.struct([('at', pa.timestamp('us', 'UTC'))]))\n\
        rows = pa.table({'d': big, 'f': pa.array([b'ab'] * 2, pa.binary(2)), 's': inner})\ncreate(rows.schema).append(rows)";
    let schema = |kind: &str| {
        format!(
            "schema = ['d: optional decimal(38, 2)', 'f: optional fixed[2]', 's: optional struct<4: at: optional {kind}>']"
        )
    };
    judged(
        code,
        &format!("sum.d = 24691357802469135780.02\nnulls.'s.at' = 1\n{}", schema("timestamptz")),
        &format!("sum.d = 24691357802469135780.03\nnulls.s = 0\n{}", schema("timestamp")),
    );
}

#[test]
fn every_key_about_layout_can_hold_and_fail() {
    let code = "t = create(owner='ann'); t.update_spec().add_identity('shop').commit(); t.append(rows)\n\
        first = t.current_snapshot().snapshot_id\n\
        t.manage_snapshots().create_tag(first, 'v1').create_branch(first, 'audit').commit(); t.append(rows, branch='audit')";
    judged(
        code,
        "format-version = 2\npartitioning = ['shop']\npartitions = 2\nsnapshots = 2\nbranches = ['main', 'audit']\ntags = ['v1']\n\
        properties.owner = 'ann'\nlive.data = 2\nlive.deletes = 0\nat.audit.rows = 6\nat.v1.sum.total = 8",
        "format-version = 1\npartitioning = []\npartitions = 1\nsnapshots = 1\nbranches = ['main']\ntags = []\n\
        properties.owner = 'bob'\nlive.data = 4\nlive.deletes = 1\nat.audit.rows = 3\nat.v2.rows = 3",
    );
    verified("", &facts("at.v1.history = []")).exits(2).says("under `at`");
    let tree = written(code)
        .run("inspect")
        .exits(0)
        .says("shop=a: 1 data file")
        .says("branch audit: snapshot")
        .says("tag v1");
    assert!(!tree.stdout.lines().any(|line| line.contains(" data file") && line.contains("[old]")));
}

#[test]
fn position_deletes_take_rows_away_and_are_named() {
    let code = format!("t = create(); t.append(rows)\n{DELETE_FIRST_ROW}");
    judged(
        &code,
        "rows = 2\nsum.id = 5\nlive.deletes = 1\nfiles.data = 1\nfiles.deletes = 1",
        "rows = 3",
    );
    written(&code)
        .run("inspect")
        .exits(0)
        .says("n.t  2 rows")
        .says("2 rows in all")
        .says("position delete file gone.parquet");
}

#[test]
fn facts_here_are_judged_where_they_stand() {
    let here = |rows: usize| mark(&format!("facts here\n['n.t']\nrows = {rows}\n"));
    let rest = [here(3), here(6), py("t.append(rows)\n1 / 0", ""), here(6)].concat();
    assert_eq!(
        verified("t = create(); t.append(rows)", &rest).statuses(),
        "pass error pass fail pass"
    );
    let page =
        format!("{}\n{}", page("m1-l6"), mark("facts here\n['kiosko.fact_orders']\nrows = 41\n"));
    Site::with(&[("m1-l6.md", &page)])
        .run("verify . --engine native")
        .exits(1)
        .says("expected 41; found 40");
}

#[test]
fn tables_are_found_in_the_temp_folder_and_with_no_catalog() {
    judged("create(at=tempfile.mkdtemp()).append(rows)", "rows = 3", "rows = 0");
    let twice = "t = create(uri='sqlite:///:memory:'); t.append(rows); t.append(rows)\n";
    judged(twice, "rows = 6", "rows = 3").says("chosen by being the newest");
    let hinted = format!("{twice}open('c/n/t/metadata/version-hint.text', 'w').write('1')");
    judged(&hinted, "rows = 3", "rows = 6").says("chosen by its version hint");
    let again = format!("{twice}create(uri='sqlite:///:memory:').append(rows.slice(2))");
    judged(&again, "rows = 1", "rows = 6");
    verified("t = create(); t.catalog.drop_table('n.t')", &facts("rows = 0"))
        .exits(1)
        .says("has no table n.t");
}

#[test]
fn a_name_that_two_catalogs_have_needs_its_catalog() {
    let rest = facts("rows = 3") + &mark("facts\n['d.n.t']\nrows = 0\n");
    let run = verified("create().append(rows); create(name='d')", &rest);
    assert_eq!(run.says("say which: c.n.t or d.n.t").statuses(), "pass fail pass");
}

#[test]
fn what_is_sound_and_cannot_be_read_is_skipped_and_what_is_broken_fails() {
    for (code, status, cause) in [
        (
            "open('a.orc', 'w'); add(t, 'a.orc', 1, file_format=FileFormat.ORC)",
            "skipped",
            "ORC is not supported",
        ),
        (
            "edit(t, lambda it: it.update({'format-version': 4}))",
            "skipped",
            "format version 4 is not supported",
        ),
        (
            "edit(t, lambda it: it['schemas'][0]['fields'][0].update(type='geometry'))",
            "skipped",
            "the type geometry",
        ),
        ("edit(t, lambda it: it.pop('location'))", "fail", "is damaged: missing field `location`"),
        ("os.remove(glob.glob('c/n/t/data/*')[0])", "fail", "is missing"),
    ] {
        let run = verified(&format!("t = create(); t.append(rows)\n{code}"), &facts("sum.id = 6"));
        assert_eq!(run.says(cause).statuses(), format!("pass {status}"));
    }
}

#[test]
fn update_fills_an_empty_section_and_changes_no_written_fact() {
    let code = "import random\ncreate().append(rows.set_column(2, 'total', [[random.random(), None, 1.0]]))";
    let site = Site::with(&[("p.md", &(py(&format!("{START}{code}"), "") + &facts("")))]);
    run(&site, "verify --strict").exits(1).says("`update` fills it in");
    run(&site, "update").exits(0).says("filled in 1 facts section");
    let text = site.read("p.md");
    assert!(
        text.contains("['n.t']\nrows = 3\n") && text.contains("sum.id = 6\nnulls.total = 1\n"),
        "{text}"
    );
    run(&site, "verify --strict").exits(0);
    site.write("p.md", text.replace("rows = 3", "rows = 4") + &facts(""));
    run(&site, "update").exits(1).says("a fact fails");
    assert!(site.read("p.md").ends_with(&facts("")));
}

#[test]
fn inspect_takes_a_tables_folder_or_one_metadata_file_wherever_they_were_moved() {
    let site =
        written("t = create(); t.append(rows); t.append(rows); shutil.move('c/n/t', 'copy')");
    site.run("inspect copy").exits(0).says("copy  6 rows").says("chosen by being the newest");
    std::fs::rename(
        find(&site.path("copy"), "00001-"),
        site.path("copy/metadata/v2.metadata.json"),
    )
    .unwrap();
    site.run("inspect copy/metadata/v2.metadata.json").exits(0).says("copy  3 rows");
}

#[test]
fn inspect_finds_nothing_wrong_with_what_engines_really_leave() {
    let code = "from datetime import *\nt = create(**{'format-version': '1'}); t.update_spec().add_identity('shop').commit(); t.append(rows)\n\
        old = glob.glob('c/n/t/data/*/*'); t.overwrite(rows); t.update_spec().remove_field('shop').commit()\n\
        t.maintenance.expire_snapshots().by_id(t.snapshots()[0].snapshot_id).commit(); list(map(os.remove, old))\n\
        open('c/n/t/metadata/.v1.metadata.json.crc', 'w'); open('c/n/t/metadata/a.stats', 'w')\n\
        manifest = t.current_snapshot().manifests(t.io)[0].manifest_path[7:]; whole = open(manifest, 'rb').read()\n\
        open(manifest, 'wb').write(whole[:4] + b'\\x02\\x02k\\x02v' + whole[4:])\n\
        edit(t, lambda it: it.update(statistics=[{'statistics-path': t.location() + '/metadata/a.stats'}]))";
    judged(code, "rows = 3\npartitioning = []\nfiles.metadata = 6", "rows = 6");
    let tree = written(code)
        .run("inspect")
        .exits(0)
        .says("statistics file a.stats  [live]")
        .says("and reads whole");
    assert!(!tree.stdout.contains(".crc"));
}

#[test]
fn text_has_no_sum_and_a_small_exact_one_is_not_rounded_away() {
    let code = "rows = pa.table({'s': ['1', '2'], 'i': [1, 2], 'f': [9000000000.1, 0.2], \
        'd': pa.array([decimal.Decimal('0.0000003'), None], pa.decimal128(20, 10))})\n\
        create(rows.schema).append(rows)";
    judged(
        code,
        "sum.d = 0.0000003\nsum.f = 9000000000.3",
        "sum.s = 3\nsum.d = 0\nsum.i = 3.0000004",
    );
}

#[test]
fn inspect_lists_unpartitioned_files_and_notices_a_swapped_one() {
    let site = written(
        "t = create(); t.append(rows); t.update_spec().add_identity('shop').commit(); t.append(rows)",
    );
    site.run("inspect").exits(0).says("unpartitioned: 1 data file");
    std::fs::copy(find(&site.path(""), "shop=a"), find(&site.path(""), "shop=b")).unwrap();
    site.run("inspect").exits(1).says("it has 2 rows where its manifest says 1");
}

#[test]
fn unsigned_numbers_add_up_also_beside_a_delete_and_inside_a_struct() {
    let code = format!(
        "columns = {{f'u{{bits}}': pa.array([1, 2, 4], getattr(pa, f'uint{{bits}}')()) for bits in (8, 16, 32, 64)}}\n\
        rows = pa.table({{**columns, 's': pa.StructArray.from_arrays(columns.values(), names=list(columns))}})\n\
        t = create(rows.schema); t.append(rows)\n{DELETE_FIRST_ROW}\nt.append(rows)"
    );
    let sums = |total: u8| {
        let names = ["u8", "u16", "u32", "u64", "'s.u32'", "'s.u64'"];
        names.map(|name| format!("sum.{name} = {total}")).join("\n")
    };
    judged(&code, &sums(13), &sums(14));
}

#[test]
fn any_codec_and_any_partition_name_is_read() {
    let code = "rows = rows.rename_columns(['número', '1st shop', 'total'])\n\
        t = create(rows.schema, **{'write.avro.compression-codec': 'bzip2', 'write.parquet.compression-codec': 'brotli'})\n\
        t.update_spec().add_identity('número').add_identity('1st shop').commit(); t.append(rows)";
    judged(code, "sum.total = 8\npartitions = 3", "sum.total = 9\npartitions = 2");
}

#[test]
fn partition_statistics_are_no_data_and_no_manifest() {
    let code = "create().append(rows)\n\
        for end in 'parquet', 'avro': open(f'c/n/t/metadata/partition-stats-1-a.{end}', 'w')";
    judged(code, "files.data = 1\nfiles.manifest = 1\nfiles.other = 2", "files.data = 2");
}

#[test]
fn a_stale_version_hint_is_followed_past_packed_metadata() {
    let code = "import gzip\nt = create(uri='sqlite://'); t.append(rows); t.append(rows)\n\
        names = 'v1.metadata.json', 'v2.gz.metadata.json', 'v3.metadata.json.gz'\n\
        for old, new in zip(sorted(glob.glob('c/n/t/metadata/*.json')), names):\n    \
            text = open(old, 'rb').read(); os.remove(old)\n    \
            open(f'c/n/t/metadata/{new}', 'wb').write(gzip.compress(text) if 'gz' in new else text)\n\
        open('c/n/t/metadata/version-hint.text', 'w').write('1')";
    judged(code, "rows = 6", "rows = 0");
}

#[test]
fn a_hidden_or_deep_catalog_is_found_and_says_which_tables_are_dropped() {
    for folder in [".iceberg", ".local/share/app/lake"] {
        let create = format!(
            "os.makedirs('{folder}'); t = create(uri='sqlite:///{folder}/c.db'); t.append(rows)\n\
            SqlCatalog('other', uri='sqlite:///other.db').create_namespace('o')\n\
            os.mkdir('{folder}/copy'); shutil.copy('{folder}/c.db', '{folder}/copy')\n"
        );
        judged(&(create.clone() + "t.append(rows)"), "rows = 6", "rows = 3");
        judged(&(create + "t.catalog.drop_table('n.t')"), "", "rows = 3");
    }
}

#[test]
fn a_deeper_catalog_that_shares_only_a_namespace_is_no_copy() {
    let code = "SqlCatalog('other', uri='sqlite:///other.db').create_namespace('n')\n\
        os.mkdir('prod'); t = create(uri='sqlite:///prod/c.db'); t.append(rows)\n";
    judged(&format!("{code}t.catalog.drop_table('n.t')"), "", "rows = 3");
}

#[test]
fn inspect_finds_hidden_tables_and_none_that_were_thrown_away() {
    let site = written(
        "for at in '.cache', '.Trash-1000', '.git': os.mkdir(at); create(at=os.path.abspath(at), uri='sqlite://')",
    );
    let tables = items(&site.json("inspect").exits(0).json()["tables"]);
    assert_eq!(column(&tables, "name"), ".cache.c.n.t");
}
