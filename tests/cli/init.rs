//! What `init` works out of a course's world.

use crate::support::*;

/// What it wrote, and what it said. With no PATH it finds no sandbox, on every machine.
fn init(site: &Site, folder: &str) -> (toml::Table, Run) {
    let run = Run::of(site.command(&format!("init {folder}")).env("PATH", "")).exits(0);
    (site.read(&format!("{folder}/course.toml")).parse().unwrap(), run)
}

fn settings_for(files: &[(&str, &str)]) -> toml::Table {
    init(&Site::with(files), ".").0
}

#[test]
fn a_page_comes_after_the_one_that_makes_what_it_opens() {
    let pairs = [
        ("catalog.create_table('shop.tills', schema)", "catalog.load_table('shop.tills')"),
        ("name = 'shop'\ncatalog.create_namespace(name)", "catalog.create_table('shop.tills', s)"),
        (
            "db.sql('CREATE TABLE lake.shop.tills (n int)')",
            "db.sql('SELECT * FROM shop.tills.files')",
        ),
        ("frame.to_csv('out/tills.csv')", "pd.read_csv('out/tills.csv')"),
    ];
    for (makes, opens) in pairs.map(|(makes, opens)| (py(makes, ""), py(opens, ""))) {
        let wrong_way = settings_for(&[("a.md", &opens), ("b.md", &makes)]);
        assert_eq!(wrong_way["order"].to_string(), r#"["b.md", "a.md"]"#, "{makes}");
        let apart =
            settings_for(&[("1/a.md", &makes), ("2/a.md", &opens), ("3/a.md", &py("x", ""))]);
        assert_eq!(apart["order"].to_string(), r#"["1/a.md", "2/a.md"]"#);
        assert!(!settings_for(&[("a.md", &makes), ("b.md", &opens)]).contains_key("order"));
    }
    let import = [("a.md", &*py("from shop.tills import x", "")), ("b.md", &py(pairs[0].0, ""))];
    assert!(!settings_for(&import).contains_key("order"));
}

#[test]
fn the_engine_of_the_sql_is_the_one_that_the_pages_are_about() {
    let engine = |prose: &str, sql: &str| {
        let settings = settings_for(&[("a.md", &format!("{prose}\n\n{}", step("sql", sql, "")))]);
        settings.get("sql").map(|table| table.to_string())
    };
    let of_duckdb = engine("DuckDB is like SQLite. DuckDB reads files.", "FROM read_csv('a.csv');");
    assert_eq!(of_duckdb.unwrap(), r#"{ engine = "duckdb" }"#);
    let of_spark = engine("Spark, or Trino.", "CREATE TABLE a.b (n int) USING iceberg;");
    assert_eq!(of_spark.unwrap(), r#"{ connection = "spark" }"#);
    assert_eq!(engine("Spark, or DuckDB.", "SELECT 1;"), None);
}

#[test]
fn tabs_and_typed_ids_are_set_and_what_is_left_is_named() {
    let tab =
        |label: &str, tag: &str| format!("=== \"{label}\"\n\n    ```{tag}\n    ls\n    ```\n\n");
    let code = "open('absent.csv'); open('made.csv', 'w')\nscan(snapshot_id=5500000000000000001, v='{{ version }}')";
    let page = [
        tab("Scala", "scala"),
        tab("Bash", "sh"),
        tab("Zsh", "sh"),
        py(code, "4100000000000000017"),
    ];
    let (settings, run) = init(&Site::with(&[("a.md", &page.concat())]), ".");
    assert_eq!(settings["tabs"].to_string(), r#"["Bash"]"#);
    assert_eq!(settings["example-values"].as_bool(), Some(true));
    run.says("reads absent.csv, which")
        .says("has 5500000000000000001 from")
        .says("has {{ version }}");
}

const COMPOSE: &str = r#"
x-keys: &keys
  AWS_ACCESS_KEY_ID: ${LAKE_USER}
  AWS_SECRET_ACCESS_KEY: ${LAKE_PASSWORD:-sesame-seed}
services:
  desk:
    image: quay.io/jupyter/base-notebook:2025-01-06
    environment: { <<: *keys, JUPYTER_TOKEN: x }
    volumes: ["./out:/home/jovyan/out"]
  catalog:
    image: tabulario/iceberg-rest:1.6.0
    environment: [CATALOG_S3_ENDPOINT=http://lake:9000, "CATALOG_JDBC_PASSWORD=${NOT_SET}"]
  store:
    image: quay.io/minio/minio@sha256:00
    container_name: lake
    ports: ["127.0.0.1:19000:9000"]
    environment: { MINIO_ROOT_USER: $LAKE_USER }
  setup:
    image: minio/mc
    entrypoint: sh -c "mc alias set my http://store:9000 a b; mc mb --ignore-existing my/shop my/raw; for b in gold; do mc mb my/$$b; done; mc cp a my/raw"
    env_file: secret.env
  metastore:
    build: hive
  search:
    image: trinodb/trino:470
"#;

#[test]
fn services_and_what_reaches_them_come_from_the_compose_file() {
    let code = "load_catalog('lake'); connect('http://localhost:19000', 'http://lake:9000')\n\
        read('/home/jovyan/data/tills.csv', '/home/jovyan/data/absent.csv'); write('/home/jovyan/out/a')";
    let site = Site::with(&[
        ("compose.yaml", &COMPOSE.replace('\n', "\r\n")),
        (".env.example", "LAKE_USER='ann'\n"),
        ("pages/a.md", &py(code, "1")),
        ("pages/files/tills.csv", ""),
    ]);
    let (_, run) = init(&site, "pages");
    run.says("`metastore`, `search` (trinodb/trino)")
        .says("needs NOT_SET, `secret.env` for `setup`")
        .says("`setup` copies files")
        .says("reads /home/jovyan/data/absent.csv");
    let written = r#"format = 1
data = ["files"]

[env]
AWS_ACCESS_KEY_ID = "ann"
AWS_SECRET_ACCESS_KEY = "sesame-seed"
PYICEBERG_CATALOG__LAKE__S3__ENDPOINT = "http://127.0.0.1:19000"
PYICEBERG_CATALOG__LAKE__URI = "http://127.0.0.1:8181"

[replace]
"/home/jovyan/data/" = "files/"
"/home/jovyan/out" = "/tmp/out"
"lake:9000" = "lake:19000"

[services.catalog]
kind = "iceberg-rest"
env = { CATALOG_JDBC_STRICT__MODE = "false", CATALOG_S3_ENDPOINT = "http://lake:19000" }

[services.store]
kind = "minio"
port = 19000
buckets = ["gold", "raw", "shop"]
aliases = ["lake"]
env = { MINIO_ROOT_USER = "ann" }

[warehouse]
uri = "http://127.0.0.1:8181"
properties = { "s3.endpoint" = "http://127.0.0.1:19000" }
"#;
    assert_eq!(site.read("pages/course.toml"), written);
}

#[test]
fn a_private_dotenv_is_not_read_and_a_useless_or_broken_compose_file_is_named() {
    let page = py("connect('s3://shop')", "1");
    let files = [
        ("compose.yml", COMPOSE),
        (".env", "LAKE_USER=private"),
        (".gitignore", ".env"),
        ("a.md", &page),
    ];
    let site = Site::with(&files);
    init(&site, ".").1.says("needs LAKE_USER");
    assert!(!site.read("course.toml").contains("private"));

    let reads = py("connect('s3://shop', os.environ['MAPS_TOKEN'], os.environ['SHOP'])", "1");
    let site = Site::with(&[
        files[0],
        (".env", "LAKE_USER=ann\nMAPS_TOKEN=private\nSHOP=north"),
        ("a.md", &reads),
    ]);
    let (settings, run) = init(&site, ".");
    assert_eq!(settings["env"]["SHOP"].as_str(), Some("north"));
    assert!(!run.says("the variable MAPS_TOKEN").stdout.contains("private"));

    let (settings, run) = init(&Site::with(&[files[0], ("a.md", &py("print(1)", "1"))]), ".");
    assert!(!settings.contains_key("services"));
    run.says("no page seems to use");
    init(&Site::with(&[("compose.yml", "services:\n  a: [\n"), files[3]]), ".")
        .1
        .says("compose.yml:3");
}

#[test]
fn pages_that_use_spark_and_never_make_it_get_a_prelude() {
    let start = "spark-sql --conf spark.sql.catalog.shop=org.apache.iceberg.spark.SparkCatalog \\\n  \
        --conf spark.sql.catalog.shop.type=hadoop --conf spark.sql.catalog.shop.warehouse=$PWD/lake";
    let page = sh(start, "") + &py("spark.table('shop.a.b').show()", "");
    let site = Site::with(&[("a.md", &page), ("b.md", &py("x = 1", "")), ("prelude.py", "mine")]);
    let (settings, _) = init(&site, ".");
    assert_eq!(settings["lessons"].to_string(), r#"{ a = { prelude = ["prelude2.py"] } }"#);
    assert!(settings["spark"]["jars"][0].to_string().contains("iceberg-spark-runtime-3.5"));
    assert!(site.read("prelude2.py").contains(r#"shop.warehouse", os.path.abspath("lake"))"#));
    assert_eq!(site.read("prelude.py"), "mine");

    let pinned = settings_for(&[("a.md", &(sh("pip install pyspark==4.0.1", "") + &page))]);
    assert!(pinned["spark"]["jars"][0].to_string().contains("iceberg-spark-runtime-4.0_2.13"));
    assert_eq!(pinned["python"]["requirements"].to_string(), r#"["pyspark==4.0.1"]"#);

    let package = "org.apache.iceberg:iceberg-spark-runtime-3.4_2.12:1.6.1";
    let own = format!(
        "import pyspark\nspark = builder.config('spark.jars.packages', '{package}').getOrCreate()"
    );
    let settings = settings_for(&[("a.md", &py(&own, "1"))]);
    assert_eq!(settings["spark"].to_string(), format!(r#"{{ packages = ["{package}"] }}"#));
    assert_eq!(settings["python"]["requirements"].to_string(), r#"["pyspark==3.4.*"]"#);
    assert!(!settings.contains_key("prelude"));
}

#[test]
fn python_a_file_that_no_output_shows_is_the_newest_of_its_form() {
    let write = |text: &str, age: u8| {
        let code = format!(
            "import os, uuid\nname = f'{{uuid.uuid4()}}-m0.avro'\nprint('{text}', file=open(name, 'w'), flush=True)\nos.utime(name, ({age}, {age}))"
        );
        py(&code, "")
    };
    let read = py("print(open('0b9c3f6e-58a1-4c1d-9e0f-3a7d2b6c8e41-m0.avro').read())", "new");
    let site = Site::with(&[("a.md", &[write("old", 1), write("new", 2), read].concat())]);
    site.run("verify .").exits(1).says("no output above shows it");
    init(&site, ".").1.says("the newest file of that form");
    site.run("verify . --strict").exits(0);
}

#[test]
fn slow_imports_are_preloaded_once_several_pages_have_them() {
    let page = py("import pandas", "");
    let pages = ["a.md", "b.md", "c.md"].map(|name| (name, page.as_str()));
    assert_eq!(settings_for(&pages)["python"]["preload"].to_string(), r#"["pandas"]"#);
    assert!(settings_for(&pages[..2])["python"].get("preload").is_none());
}
