//! `[env]`: the variables that a reader's container or settings give the pages.

use super::compose::Compose;
use super::services::{Servers, is_the_readers};
use super::{CourseSurvey, InitDraft};
use crate::course::ServiceKind;
use crate::files::with_slashes;
use crate::text::regex;

pub fn work_out(
    survey: &CourseSurvey,
    compose: &Compose,
    servers: &Servers,
    draft: &mut InitDraft,
) {
    let read = survey.all(regex!(r#"\b(?:environ\[|environ\.get\(|getenv\()["'](\w+)["']"#));
    let is_for_clients = |name: &str| {
        name.starts_with("PYICEBERG_")
            || (name.starts_with("AWS_") && servers.first(ServiceKind::Minio).is_some())
    };
    let of_the_reader =
        compose.containers.iter().filter(|it| is_the_readers(it)).flat_map(|it| &it.env);
    let of_the_reader =
        of_the_reader.filter(|(name, _)| is_for_clients(name) || read.contains(name));
    let of_dotenv = compose.variables.iter().filter(|(name, _)| read.contains(name));
    // An absolute path is left out, since it exists only in the container.
    for (name, value) in of_dotenv
        .chain(of_the_reader)
        .filter(|(_, value)| !value.starts_with('/') && !compose.is_private(value))
    {
        draft.env.insert(name.clone(), servers.with_ports(value));
    }
    add_catalogs(survey, servers, draft);

    let needed = survey.all(regex!(r#"\benviron\[["'](\w+)["']\] *(?:[^= ]|==|$)"#));
    let set = survey.all(regex!(r#"\benviron\[["'](\w+)["']\] *=[^=]|\bexport +(\w+)="#));
    let is_unset = |name: &String| {
        !set.contains(name)
            && !draft.env.contains_key(name)
            && !["HOME", "PATH", "USER"].contains(&&**name)
    };
    let unset: Vec<String> = needed.into_iter().filter(is_unset).collect();
    draft.doubt(unset, |names| {
        format!("the code reads the variable {names}. Set it under [env], or name it in `pass-env`")
    });
}

/// Sets variables that configure each catalog which the pages load by name alone. A reader would have
/// that configuration in their own settings.
fn add_catalogs(survey: &CourseSurvey, servers: &Servers, draft: &mut InitDraft) {
    let mut names =
        survey.all(regex!(r#"\bload_catalog\(\s*(?:(?:name\s*=\s*)?["'](\w+)["']\s*)?\)"#));
    names.extend(survey.has("load_catalog()").then(|| "default".into()));
    if names.is_empty() || survey.has("PYICEBERG_") || survey.has(".pyiceberg.yaml") {
        return;
    }
    if let Some(file) = survey.file_named(".pyiceberg.yaml") {
        let home = with_slashes(&std::path::Path::new("${PWD}").join(file).with_file_name(""));
        draft.env.insert("PYICEBERG_HOME".into(), home.trim_end_matches('/').into());
        draft.data.insert(with_slashes(file));
        return;
    }
    let mut properties = Vec::new();
    if let Some(rest) = servers.first(ServiceKind::IcebergRest) {
        properties.push(("URI", rest.endpoint()));
        if let Some(store) = servers.first(ServiceKind::Minio) {
            properties.push(("S3__ENDPOINT", store.endpoint()));
            let keys = ["S3__ACCESS_KEY_ID", "S3__SECRET_ACCESS_KEY"]
                .into_iter()
                .zip(store.keys().map(String::from));
            if !draft.env.contains_key("AWS_ACCESS_KEY_ID") {
                properties.extend(keys);
            }
        }
    } else {
        properties.extend([
            ("URI", "sqlite:///${PWD}/catalog.db".into()),
            ("WAREHOUSE", "file://${PWD}/warehouse".into()),
        ]);
        draft.requirements.push(super::python::USUAL_PYICEBERG.into());
        draft.doubt(names.clone(), |names| {
            format!("nothing shows what the catalog {names} is, so [env] makes it one in SQLite")
        });
    }
    for name in names {
        let start = format!("PYICEBERG_CATALOG__{}__", name.to_uppercase());
        if !draft.env.contains_key(&format!("{start}URI")) {
            draft.env.extend(
                properties.iter().map(|(key, value)| (format!("{start}{key}"), value.clone())),
            );
        }
    }
}
