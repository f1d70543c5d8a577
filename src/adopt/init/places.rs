//! `[replace]` for the folders of a reader's machine or container, and for addresses of data.

use std::path::Path;

use super::compose::Compose;
use super::services::{Servers, is_the_readers};
use super::{CourseSurvey, InitDraft};
use crate::files::with_slashes;
use crate::text::regex;

pub fn work_out(
    survey: &CourseSurvey,
    compose: &Compose,
    servers: &Servers,
    draft: &mut InitDraft,
) {
    let is_data = |path: &str| {
        regex!(r"\.(?:csv|tsv|parquet|jsonl?|avro|orc|xlsx|gz|zip|jar)$").is_match(path)
    };
    let own_copy =
        |path: &str| if is_data(path) { survey.file_named(path.rsplit('/').next()?) } else { None };
    let readers = compose.containers.iter().filter(|it| is_the_readers(it));
    let mounted: Vec<&String> =
        readers.flat_map(|it| &it.volumes).map(|(_, inner)| inner).collect();
    let (mut missing, mut foreign) = (Vec::new(), Vec::new());
    for path in survey.all(regex!(r#"(?:["' =]|file:(?://)?)(/[-\w.]+/[-\w./]*)"#)) {
        let (folder, name) = path.rsplit_once('/').unwrap_or_default();
        let mount = mounted
            .iter()
            .filter(|mount| Path::new(&path).starts_with(mount))
            .max_by_key(|it| it.len());
        if let Some(file) = own_copy(&path) {
            let own = with_slashes(file);
            let (from, to) = match own.strip_suffix(name).filter(|it| !it.is_empty()) {
                // Replacing the whole folder also covers file names that the code builds at run time.
                Some(own)
                    if draft.replace.get(&format!("{folder}/")).is_none_or(|it| it == own) =>
                {
                    (format!("{folder}/"), own)
                }
                _ => (path.clone(), &*own),
            };
            draft.data.insert(to.trim_end_matches('/').into());
            draft.replace.insert(from, to.into());
        } else if regex!(r"/bin/python[0-9.]*$").is_match(&path) && !path.starts_with("/usr/bin/") {
            draft.replace.insert(path, "python3".into());
        } else if regex!("^/(?:tmp|dev|proc|etc|usr|bin)/").is_match(&path) {
        } else if is_data(&path) {
            missing.push(path);
        } else if let Some(mount) = mount.map(|it| it.trim_end_matches('/')) {
            // In the sandbox, /tmp is part of a lesson's state.
            draft
                .replace
                .insert(mount.into(), format!("/tmp/{}", mount.rsplit('/').next().unwrap_or("")));
        } else if regex!("^/(?:home|Users|opt|content|workspace|app|mnt)/").is_match(&path) {
            foreign.push(path);
        }
    }
    let example =
        missing.first().and_then(|path| path.rsplit_once('/')).map_or("", |it| it.0).to_string();
    draft.doubt(missing, |paths| {
        format!("the code reads {paths}, and no such file is here. Put yours in `data/`, name that under `data`, and add `\"{example}/\" = \"data/\"` under [replace]")
    });
    draft.doubt(foreign, |paths| {
        format!("the code names {paths}, outside the lesson's folder. [replace] can move that")
    });

    // These functions accept a path as well as a URL, so a local copy can replace the URL.
    for address in survey.all(regex!(r#"\b(?:read_\w+\(\s*|FROM\s+)["'](https?://[^"'\s]+)["']"#)) {
        if let Some(file) = own_copy(&address).map(with_slashes) {
            draft.data.insert(file.clone());
            draft.replace.insert(address, file);
        }
    }
    let addresses = survey.all(regex!(r#"["' ]((?:https?|s3a?|thrift)://[-\w.:]+[^"'\s]*)"#));
    let addresses = addresses.iter().filter(|it| !draft.replace.contains_key(*it));
    let hosts = addresses.map(|it| Vec::from_iter(it.split('/').take(3)).join("/"));
    let hosts: Vec<String> = hosts.filter(|host| !servers.serves(host)).collect();
    draft.doubt(hosts, |hosts| {
        format!("the code names {hosts}. Start a server under [services], put a file in its place with [replace], or open the network under [sandbox-allows]")
    });
}
