//! What code in the sandbox cannot do, and that the same code can do it outside.
//!
//! Every file and server that these pages reach for is the test's own.

use std::io::Write;
use std::net::TcpListener;

use crate::support::*;

fn outside_then_inside(site: &Site) -> [String; 2] {
    ["", " --sandbox"].map(|flag| site.json(&format!("verify c{flag}")).statuses())
}

/// The port of a server on loopback that greets everyone.
fn greeter() -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    std::thread::spawn(move || {
        listener.incoming().flatten().for_each(|mut peer| _ = peer.write_all(b"hello"))
    });
    port
}

#[test]
#[ignore = "needs bubblewrap"]
fn the_callers_files_can_be_neither_read_nor_changed_unless_they_are_opened() {
    let site = Site::with(&[("mine/note", "private\n")]);
    let note = site.path("mine/note").display().to_string();
    let own_page = site.path("c/p.md").display().to_string();
    site.write(
        "c/p.md",
        sh(&format!("cat {note}"), "private")
            + &sh(&format!("test -e {own_page} && echo seen"), "seen"),
    );
    assert_eq!(outside_then_inside(&site), ["pass pass", "error fail"]);
    site.write("c/course.toml", "sandbox = true\n[sandbox-allows]\nread = ['../mine']");
    assert_eq!(
        site.json("verify c").says("lets sandboxed code read ../mine").statuses(),
        "pass fail"
    );

    site.write("c/p.md", py(&format!("print(open('{note}', 'a').write('x'))"), "1"));
    site.run("verify c").exits(1).says("Read-only").says("this ran in the sandbox");
    site.write("c/course.toml", "sandbox = true");
    site.run("update c").exits(1);
    assert_eq!(site.read("mine/note"), "private\n");
    for settings in ["", "sandbox = true\n[sandbox-allows]\nwrite = ['../mine']"] {
        site.write("c/course.toml", settings);
        site.run("verify c").exits(0);
    }
    assert_eq!(site.read("mine/note"), "private\nxx");
}

#[test]
#[ignore = "needs bubblewrap"]
fn the_system_and_its_python_are_read_only() {
    let code = "import os, sys\nplaces = '/', '/usr', '/etc', '/dev', '/proc/sys', sys.prefix + '/lib'\n\
        print([place for place in places if not os.statvfs(place).f_flag & os.ST_RDONLY])";
    assert_eq!(outside_then_inside(&Site::with(&[("c/p.md", &py(code, "[]"))])), ["fail", "pass"]);
}

#[test]
#[ignore = "needs bubblewrap"]
fn the_callers_server_is_out_of_reach_and_the_pages_own_is_not() {
    let call = |port: u16| {
        format!("import socket\nprint(socket.create_connection(('localhost', {port})).recv(5))")
    };
    let site = Site::with(&[("c/p.md", &py(&call(greeter()), "b'hello'"))]);
    assert_eq!(outside_then_inside(&site), ["pass", "error"]);
    site.write("c/course.toml", "[sandbox-allows]\nnetwork = true");
    site.run("verify c --sandbox").exits(0).says("use the network");

    let serve = "python -c \"import socket; s = socket.create_server(('localhost', 8181)); open('up', 'w'); \
        s.accept()[0].send(b'hello')\" &\nuntil [ -e up ]; do sleep 0.05; done";
    verify_page(&[sh(serve, ""), py(&call(8181), "b'hello'"), sh("wait", "")], "--sandbox")
        .exits(0);
}

#[test]
#[ignore = "needs bubblewrap"]
fn no_process_outlives_its_page() {
    let site = Site::with(&[
        ("c/course.toml", "[sandbox-allows]\nwrite = ['../shared']"),
        ("shared/lock", ""),
    ]);
    let (lock, stop) = (site.path("shared/lock"), site.path("shared/stop"));
    // It leaves its process group, and holds a lock for as long as it lives.
    let holder = format!(
        "import fcntl, os, time\nheld = open({lock:?})\nfcntl.flock(held, fcntl.LOCK_EX)\nready, say = os.pipe()\n\
        if os.fork() == 0:\n    os.setsid()\n    os.closerange(0, held.fileno())\n    os.write(say, b'.')\n    \
        while os.path.exists({lock:?}) and not os.path.exists({stop:?}):\n        time.sleep(0.05)\n    os._exit(0)\n\
        os.read(ready, 1)\nprint('left')"
    );
    site.write("c/1.md", py(&holder, "left"));
    site.write("c/2.md", sh(&format!("flock -n {lock:?} echo free || echo held"), "free"));
    let is_free = || std::fs::File::open(&lock).unwrap().try_lock().is_ok();
    site.run("verify c --sandbox").exits(0);
    assert!(is_free());
    site.run("verify c").exits(1).says("held");
    assert!(!is_free());
    site.write("shared/stop", "");
    eventually(is_free);
}

#[test]
#[ignore = "needs bubblewrap"]
fn the_sandbox_ends_when_lessoncheck_is_killed() {
    let site = Site::with(&[
        ("c/course.toml", "[sandbox-allows]\nwrite = ['../shared']"),
        ("shared/lock", ""),
    ]);
    let (lock, up) = (site.path("shared/lock"), site.path("shared/up"));
    site.write(
        "c/p.md",
        sh(&format!("setsid flock {lock:?} sh -c 'touch {up:?}; sleep 100' &\nwait"), "never"),
    );
    let mut run = site.command("verify c --sandbox").spawn().unwrap();
    eventually(|| up.exists());
    run.kill().and_then(|()| run.wait()).unwrap();
    eventually(|| std::fs::File::open(&lock).unwrap().try_lock().is_ok() && site.is_temp_empty());
}

#[test]
#[ignore = "needs bubblewrap"]
fn memory_is_limited_for_one_process_and_for_all_together() {
    let take = |mebibytes: u32| {
        format!("import time; held = b'x' * ({mebibytes} << 20); time.sleep(1); print('kept')")
    };
    let steps = [
        py(&format!("# one.py\n{}", take(400)), "kept"),
        sh(&format!("for n in 1 2 3 4; do python -c \"{}\" & done | uniq", take(100)), "kept"),
        py(&format!("# small.py\n{}", take(100)), "kept"),
    ];
    let site = Site::with(&[
        ("c/course.toml", "[sandbox-allows]\nmemory-mib = 200"),
        ("c/p.md", &steps.concat()),
    ]);
    site.run("verify c").exits(0);
    let run = site.json("verify c --sandbox").says("memory limit of 200 MiB");
    assert_eq!(run.statuses(), "error error pass");
}

#[test]
#[ignore = "needs bubblewrap"]
fn steps_behave_as_they_do_outside() {
    let steps = [
        sh(
            "echo $PWD ~ $(whoami); mkdir /tmp/a; cd /tmp/a; export N=4",
            "/lessoncheck/work /lessoncheck/home student",
        ),
        py("# n.py\nimport os\nprint(os.environ['N'], os.listdir())", "4 ['n.py']"),
        sh("yes | head -1", "y"),
        sh("cat <uuid>.txt", ""),
        sh("sleep 600", ""),
        py("# bad.py\n\n1 / 0", ""),
        sh("sleep 600 &", ""),
    ];
    let run = verify_page(&steps, "--sandbox --timeout 3");
    assert_eq!(run.statuses(), "pass pass pass error error error pass");
    run.says("must fit exactly one file")
        .says("timed out")
        .says(r#"p.md\", line 30"#)
        .says("left a background process");
}

#[test]
#[ignore = "needs bubblewrap"]
fn tmp_is_part_of_the_state_and_its_tables_are_judged() {
    let create = "import os, pyarrow as pa\nfrom pyiceberg.catalog.sql import SqlCatalog\nos.mkdir('/tmp/warehouse')\n\
        catalog = SqlCatalog('c', uri='sqlite:////tmp/warehouse/c.db', warehouse='file:///tmp/warehouse')\n\
        catalog.create_namespace('shop')\nrows = pa.table({'n': [1, 2]})\ncatalog.create_table('shop.t', rows.schema).append(rows)";
    let facts = mark("facts\n['shop.t']\nrows = 2\nsum.n = 4\nfiles = { data = 1 }\n");
    let later = format!(
        "---\nafter: a\n---\n{}",
        sh("ls /tmp/warehouse; rm -r /tmp/warehouse", "c.db\nshop")
    );
    let alone =
        format!("---\nafter: []\n---\n{}", sh("test -e /tmp/warehouse || echo none", "none"));
    let midway = mark("facts here\n['shop.t']\nrows = 2\n") + &py("print(1)", "1");
    let site = Site::with(&[
        ("a.md", &(py(create, "") + &midway + &facts)),
        ("b.md", &later),
        ("c.md", &later),
        ("d.md", &alone),
    ]);
    let python = lessoncheck::testing::python(&crate::lessons::course(), &[]).unwrap();
    let run =
        Run::of(site.command("verify . --sandbox --jobs 1 --format json --python").arg(python));
    assert_eq!(run.statuses(), "pass pass pass pass fail pass pass pass pass", "{}", run.stdout);
}

#[test]
#[ignore = "needs bubblewrap"]
fn lessoncheck_follows_no_link_that_a_page_made() {
    let site = Site::with(&[("mine/a.py", "mine")]);
    site.run("setup m1-l6 --dir mine").exits(0);
    let mine = site.path("mine").display().to_string();
    let settings = "[warehouse]\ncatalog = 'kiosko'\nfile = 'kiosko_catalog.db'\nfolder = 'w'";
    site.write("c/course.toml", settings);
    let links = sh(&format!("ln -s {mine} out; ln -s out/kiosko_catalog.db; ln -s out/a.py"), "");
    let facts = mark("facts\n['kiosko.fact_orders']\nrows = 0\n");
    site.write("c/1.md", links + &facts);
    site.write("c/2.md", py("# a.py\nprint(1)", "1") + &py("# out/a.py\nprint(1)", "1"));
    let run = site.json("verify c --sandbox").says("kiosko_catalog.db is outside this folder");
    assert_eq!(run.says("would be saved outside").statuses(), "pass skipped pass error");
    assert_eq!(site.read("mine/a.py"), "mine");

    site.write("c/course.toml", "data = ['link']");
    std::os::unix::fs::symlink(&mine, site.path("c/link")).unwrap();
    site.run("verify c --sandbox").exits(2).says("leads out of the course's folder");
}

#[test]
#[ignore = "needs bubblewrap"]
fn the_whole_course_has_the_same_verdicts_inside() {
    let site = Site::new();
    let outside = site.at_a_desk("--engine script").exits(0);
    for (flags, is_forked) in [("--sandbox", true), ("--sandbox --strict", false)] {
        let inside = site.at_a_desk(flags).exits(0);
        assert_eq!(inside.lessons("forked").contains("true"), is_forked);
        assert_eq!(inside.verdicts(), outside.verdicts());
    }
}

#[test]
fn without_a_working_bubblewrap_no_python_or_shell_runs() {
    let site = Site::with(&[("c/course.toml", "sandbox = true")]);
    site.write("c/p.md", sh(&format!("echo > {}", site.path("ran").display()), "1"));
    let python = Run::of(
        std::process::Command::new("python3").args(["-c", "import sys; print(sys.executable)"]),
    );
    let run = |command: &str| {
        let mut command = site.command(&format!("{command} c --python"));
        Run::of(command.arg(python.stdout.trim()).env("PATH", site.path("bin")))
            .exits(2)
            .says("apt-get install bubblewrap")
    };
    run("verify").says("bwrap is not on PATH");
    site.write("fake", "#!/bin/sh\necho 'bwrap: no namespaces here' >&2; exit 1");
    let install = "mkdir bin; cp fake bin/bwrap; chmod +x bin/bwrap; ln -s $(command -v bash) bin";
    Run::of(std::process::Command::new("sh").args(["-c", install]).current_dir(site.path("")))
        .exits(0);
    run("update").says("bwrap: no namespaces here");
    assert!(!site.path("ran").exists());
}

#[test]
#[ignore = "needs bubblewrap"]
fn its_own_host_name_resolves_with_the_network_open_or_closed() {
    // Read from the file, so that no name server is ever asked.
    let page = sh("grep -w $(uname -n) /etc/hosts | head -1 | cut -d' ' -f1", "127.0.0.1");
    for is_open in [false, true] {
        let settings = format!("sandbox = true\n[sandbox-allows]\nnetwork = {is_open}");
        Site::with(&[("course.toml", &settings), ("p.md", &page)]).run("verify p.md").exits(0);
    }
}
