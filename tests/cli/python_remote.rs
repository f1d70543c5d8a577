//! Facts and `inspect` through a REST catalog and S3. Every server here is the test's own.

use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};

use crate::support::*;

const TOKEN: &str = "open-sesame";
const SERVER: &str = include_str!("../catalog_server.py");
/// Real tables whose paths are in S3, and whose files are in the folder `lake`.
const WRITE: &str = "from pyiceberg.catalog.sql import SqlCatalog\nfrom pyiceberg.io.pyarrow import PyArrowFileIO\n\
    parse = PyArrowFileIO.parse_location\n\
    PyArrowFileIO.parse_location = staticmethod(lambda at, *more: parse(os.path.abspath(at[5:]), *more))\n\
    catalog = SqlCatalog('c', uri='sqlite://', warehouse='s3://lake')\ncatalog.create_namespace('n')\n\
    rows = pa.table({'id': [1, 2, 3]})\n\
    for name in 'abc': catalog.create_table(f'n.{name}', rows.schema).append(rows)";

struct Lake {
    site: Site,
    server: Child,
    /// The server names this address wherever it can.
    elsewhere: TcpListener,
}

impl Drop for Lake {
    fn drop(&mut self) {
        self.server.kill().and_then(|()| self.server.wait()).unwrap();
        assert!(self.elsewhere.accept().is_err(), "an address that the user never gave was called");
    }
}

fn settings(port: u16) -> String {
    format!(
        "pass-env = ['LAKE_TOKEN']\n[warehouse]\nuri = 'http://127.0.0.1:{port}'\n\
        [warehouse.properties]\ntoken = '${{LAKE_TOKEN}}'\n's3.endpoint' = 'http://127.0.0.1:{port}'\n"
    )
}

fn tables() -> Site {
    let facts =
        "facts\n['n.c']\nrows = 3\nsum.id = 7\nfiles.metadata = 2\n['n.missing']\nrows = 0\n";
    let site = Site::with(&[("server.py", SERVER), ("p.md", &(sh("echo 1", "1") + &mark(facts)))]);
    pyiceberg(&site.path(""), &[], WRITE);
    site
}

fn lake(manner: &str) -> Lake {
    let (site, port, elsewhere) =
        (tables(), free_port(), TcpListener::bind("127.0.0.1:0").unwrap());
    elsewhere.set_nonblocking(true).unwrap();
    site.write("elsewhere", format!("http://{}", elsewhere.local_addr().unwrap()));
    site.write("course.toml", settings(port));
    let mut server = Command::new("python3");
    server.args(["server.py", &port.to_string(), manner]).current_dir(site.path(""));
    let server = server.stderr(Stdio::null()).spawn().unwrap();
    eventually(|| TcpStream::connect(("127.0.0.1", port)).is_ok());
    Lake { site, server, elsewhere }
}

fn run(site: &Site, token: &str, arguments: &str) -> Run {
    let mut command = site.command(&format!("{arguments} --format json"));
    Run::of(command.env("LAKE_TOKEN", token).env("LESSONCHECK_CACHE_DIR", site.path("cache")))
}

#[test]
fn facts_and_inspect_read_every_page_of_a_listing_and_are_never_cached() {
    let Lake { site, .. } = &lake("well");
    for _ in 0..2 {
        let run = run(site, TOKEN, "verify p.md --cache").says("has no table n.missing");
        assert_eq!([run.statuses(), run.lessons("cached")], ["pass pass fail pass fail", "false"]);
    }
    let tables = items(&run(site, TOKEN, "inspect").exits(0).json()["tables"]);
    assert_eq!(["name", "rows"].map(|field| column(&tables, field)), ["n.a n.b n.c", "3 3 3"]);

    site.write("course.toml", site.read("course.toml").replace("token = '", "credential = 'me:"));
    std::fs::remove_file(find(&site.path("lake/n/c"), "data/")).unwrap();
    run(site, TOKEN, "inspect").exits(1).says("s3://lake/n/c/data/").says("is missing");
    assert_eq!(run(site, TOKEN, "verify p.md").statuses(), "pass fail fail pass fail");
    let without_store: Vec<String> = site
        .read("course.toml")
        .lines()
        .filter(|line| !line.contains("s3."))
        .map(Into::into)
        .collect();
    site.write("course.toml", without_store.join("\n"));
    let run = run(site, TOKEN, "verify p.md").says("nothing was contacted");
    assert_eq!(run.statuses(), "pass skipped skipped skipped fail");
}

#[test]
fn a_server_that_does_not_answer_well_judges_nothing() {
    for (manner, token, cause) in [
        ("well", "wrong-token", "401 Unauthorized: *** is not known"),
        ("500", TOKEN, "500 Internal Server Error: out of order"),
        ("endless", TOKEN, "no whole reply came within 3 s"),
        ("no-catalog", TOKEN, "404 Not Found: no route"),
        ("redirect", TOKEN, "a redirect is not followed"),
    ] {
        let Lake { site, .. } = &lake(manner);
        let run = run(site, token, "verify p.md --timeout 3").exits(2);
        assert!(
            run.stdout.replace("Bearer ", "").contains(cause) && !run.stdout.contains(token),
            "{}",
            run.stdout
        );
        assert_eq!(run.statuses(), "pass error error error error");
    }
    run(&lake("circles").site, TOKEN, "inspect").exits(2).says("never ends");
}

#[test]
fn a_catalog_or_a_store_that_is_down_is_exit_2_with_the_report() {
    let Lake { site, .. } = &lake("well");
    let whole = site.read("course.toml");
    for (key, statuses) in
        [("uri", "error error error error"), ("'s3.endpoint'", "error error error fail")]
    {
        let down = settings(free_port());
        let lines = whole
            .lines()
            .zip(down.lines())
            .map(|(up, down)| if up.starts_with(key) { down } else { up });
        site.write("course.toml", lines.collect::<Vec<_>>().join("\n"));
        assert_eq!(run(site, TOKEN, "verify p.md").exits(2).statuses(), format!("pass {statuses}"));
    }
}

#[test]
fn a_store_that_does_not_answer_well_is_not_taken_for_missing_files() {
    for (manner, cause) in [("wrong-keys", "InvalidAccessKeyId"), ("no-store", "404 Not Found")] {
        let Lake { site, .. } = &lake(manner);
        let verified = run(site, TOKEN, "verify p.md").exits(2).says(cause);
        assert_eq!(verified.statuses(), "pass error error error fail");
        run(site, TOKEN, "inspect").exits(2).says(cause);
    }
}

#[test]
fn the_call_for_a_token_has_the_headers_the_audience_and_the_resource() {
    let Lake { site, .. } = &lake("tenants");
    let settings = site.read("course.toml").replace("token = ", "credential = ");
    let properties = ["audience = 'lake'\n", "resource = 'urn:n'\n", "'header.Realm' = 'north'\n"];
    site.write("course.toml", settings.clone() + &properties.concat());
    run(site, TOKEN, "inspect").exits(0);
    site.write("course.toml", settings + &properties[..2].concat());
    run(site, TOKEN, "inspect").exits(2).says("401");
}

fn served(sandbox: bool) {
    let (site, port) = (tables(), free_port());
    let service = format!(
        "[services.lake]\nrun = 'python3 server.py {port} well'\nready = 'http://127.0.0.1:{port}/v1/config'"
    );
    let top = format!("sandbox = {sandbox}\ndata = ['lake', 'server.py']\n");
    site.write("course.toml", top + &settings(port) + &service);
    let leaks =
        sh("echo $LAKE_TOKEN | tee token", "x") + &py("import os; os.environ['LAKE_TOKEN']", "x");
    site.write("p.md", leaks + &mark("facts here\n['n.a']\nrows = 3\n") + &site.read("p.md"));
    for cached in ["false", "true"] {
        let run = run(&site, TOKEN, "verify p.md --cache");
        assert_eq!(
            [run.statuses(), run.lessons("cached")],
            ["fail fail pass pass pass fail pass fail", cached]
        );
        assert!(!run.stdout.contains(TOKEN));
    }
    let mut stored = contents(&site.path("cache")).into_values().flatten();
    assert!(!stored.any(|bytes| String::from_utf8_lossy(&bytes).contains(TOKEN)));
    site.run("verify p.md").exits(2).says("course.toml:4: the variable LAKE_TOKEN is not set");
}

#[test]
fn a_catalog_that_is_a_service_is_cached_without_its_secret() {
    served(false);
}

#[test]
#[ignore = "needs bubblewrap"]
fn facts_reach_a_catalog_in_the_sandbox() {
    served(true);
}

#[test]
fn check_reads_the_catalog_that_a_student_has_running() {
    let lake = lake("well");
    let site = &lake.site;
    let page = |rows: u8| sh("echo 1", "1") + &mark(&format!("facts\n['n.c']\nrows = {rows}\n"));
    site.write("p.md", page(3));
    site.write("me/notes.txt", "");
    let student = |arguments: &str| run(site, TOKEN, &format!("{arguments} --course . --dir me"));
    student("check p").exits(0).says("\"status\": \"pass\"");
    site.write("p.md", page(4));
    let said = student("check p").exits(1).says("rows-differ").says("Drop the table").stdout;
    assert!(!said.contains("setup"));
    student("check p --run").exits(2).says("a server that it does not start");
    Run::of(site.command("setup p --course . --dir me").env("LAKE_TOKEN", TOKEN))
        .exits(2)
        .says("uses servers");
    run(site, TOKEN, "grade me --course .").exits(2).says("no hand-in holds");
    site.write("course.toml", settings(free_port()));
    student("check p").exits(2).says("start yours");
}
