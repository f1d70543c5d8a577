//! Finds a course's compose file, and reads its containers.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use yaml_rust2::Yaml;

use super::dotenv::dotenv;
use super::pages::{files_in, text_of};
use super::{CourseSurvey, InitDraft};
use crate::text::regex;

pub type ComposeVariables = BTreeMap<String, String>;

#[derive(Default)]
pub struct Compose {
    pub containers: Vec<Container>,
    /// The folder of the compose file, which may be above the course's folder.
    pub folder: PathBuf,
    /// The files under `folder`, relative to it.
    pub files: Vec<PathBuf>,
    /// The variables of the `.env` file beside the compose file.
    pub variables: ComposeVariables,
    /// The secrets found in real `.env` files, as opposed to example files. They may not be meant for
    /// sharing.
    private: Vec<String>,
}

pub struct Container {
    pub name: String,
    /// The image's name without its tag. Empty for a container that is only built.
    pub image: String,
    pub env: ComposeVariables,
    /// The published ports, as (port on the host, port in the container).
    pub ports: Vec<(u16, u16)>,
    pub aliases: Vec<String>,
    /// The mounts, as (path on the host, path in the container).
    pub volumes: Vec<(String, String)>,
    /// The entrypoint and the command, joined by spaces.
    pub command: String,
}

impl Compose {
    /// Reads the compose file nearest the top of the course's folder, or else one that a page shows, or
    /// else one up to three folders above.
    pub fn find(survey: &CourseSurvey, draft: &mut InitDraft) -> Self {
        let is_compose = |file: &&PathBuf| {
            let name = file.file_name().unwrap_or_default().to_string_lossy();
            regex!(r"^(?:docker-)?compose\.ya?ml$").is_match(&name)
        };
        let of_file = |file: PathBuf| {
            Some((file.display().to_string(), text_of(&file)?, file.parent()?.to_path_buf()))
        };
        let shown = || {
            survey.pages.iter().find_map(|found| {
                let text = found
                    .page
                    .settings_shown()
                    .find(|text| regex!(r"(?m)^services:").is_match(text))?;
                Some((found.page.name.clone(), text, survey.folder.into()))
            })
        };
        let above = || {
            let mut folder = dunce::canonicalize(survey.folder).ok()?;
            (0..3).find_map(|_| {
                // A course ends at the top of its repository.
                (!folder.join(".git").exists() && folder.pop()).then_some(())?;
                let files: Vec<PathBuf> =
                    folder.read_dir().ok()?.flatten().map(|it| it.path()).collect();
                of_file(files.iter().filter(is_compose).min()?.clone())
            })
        };
        let own =
            survey.files.iter().find(is_compose).and_then(|file| of_file(survey.folder.join(file)));
        let Some((name, text, folder)) = own.or_else(shown).or_else(above) else {
            return Self::default();
        };
        match crate::yaml::load(&text) {
            Ok(document) => Self::read(&document, folder.join("."), draft),
            Err((line, cause)) => {
                draft.doubts.push(format!(
                    "{name}:{}: the compose file {cause}, so no service was taken from it",
                    line.max(1)
                ));
                Self::default()
            }
        }
    }

    fn read(document: &Yaml, folder: PathBuf, draft: &mut InitDraft) -> Self {
        let mut private = Vec::new();
        let variables = dotenv(&folder, ".env", &mut private);
        let mut reader = ContainerReader {
            variables: &variables,
            folder: &folder,
            unset: Vec::new(),
            private: &mut private,
        };
        let containers: Vec<Container> = entries(&document["services"])
            .into_iter()
            .map(|(name, it)| reader.container(name, it))
            .collect();
        draft.doubt(reader.unset, |names| format!("the compose file needs {names}, and no example or committed file gives that. Add it to the `env` of each service that needs it"));
        // The passwords of the course's own local servers give access to nothing else, so they are not
        // private.
        let values = containers.iter().flat_map(|it| &it.env);
        let own =
            values.filter(|(name, _)| name.starts_with("MINIO_") || name.starts_with("POSTGRES_"));
        own.for_each(|(_, value)| private.retain(|secret| secret != value));
        Self { containers, files: files_in(&folder), folder, variables, private }
    }

    /// Whether `value` must stay out of `course.toml`, which gets committed.
    pub fn is_private(&self, value: &str) -> bool {
        self.private.iter().any(|secret| value.contains(secret))
    }

    /// The text of the nearest file of this name.
    pub fn text_of(&self, name: &str) -> Option<String> {
        text_of(&self.folder.join(self.files.iter().find(|file| file.ends_with(name))?))
    }
}

struct ContainerReader<'a> {
    variables: &'a ComposeVariables,
    folder: &'a Path,
    /// The variables that have no value.
    unset: Vec<String>,
    private: &'a mut Vec<String>,
}

impl ContainerReader<'_> {
    fn container(&mut self, name: String, service: &Yaml) -> Container {
        let field = |key: &str| {
            entries(service)
                .into_iter()
                .find(|(own, _)| own == key)
                .map_or(&Yaml::BadValue, |(_, it)| it)
        };
        let mut env = ComposeVariables::new();
        for file in self.texts(field("env_file")) {
            let of_file = dotenv(self.folder, &file, self.private);
            self.unset.extend(of_file.is_empty().then(|| format!("`{file}` for `{name}`")));
            env.extend(of_file);
        }
        for (name, value) in entries(field("environment")) {
            env.extend(self.text(value).map(|value| (name, value)));
        }
        for pair in self.texts(field("environment")) {
            let (name, value) = pair
                .split_once('=')
                .map_or((&*pair, self.variables.get(&pair).map(String::as_str)), |(name, it)| {
                    (name, Some(it))
                });
            env.extend(value.map(|value| (name.into(), value.into())));
        }
        let mut aliases =
            [self.texts(field("container_name")), self.texts(field("hostname"))].concat();
        for (_, network) in entries(field("networks")) {
            aliases.extend(self.texts(&network["aliases"]));
        }
        let port = |(outer, inner): (String, String)| {
            Some((outer.parse().ok()?, inner.trim_end_matches("/tcp").parse().ok()?))
        };
        // A command may use variables of its own shell, and is only searched for buckets and ports. So
        // its unset variables are not reported.
        let unset = self.unset.len();
        let words =
            [field("entrypoint"), field("command")].into_iter().flat_map(items).filter_map(scalar);
        let command = Vec::from_iter(words.map(|word| self.filled(&word))).join(" ");
        self.unset.truncate(unset);
        let image = self.texts(field("image")).concat();
        Container {
            image: regex!(r"(?::[^/]*|@.*)$").replace(&image, "").into(),
            ports: self
                .pairs(field("ports"), "published", true)
                .into_iter()
                .filter_map(port)
                .collect(),
            volumes: self.pairs(field("volumes"), "source", false),
            command,
            name,
            env,
            aliases,
        }
    }

    /// Reads a list of ports or volumes as (host, container) pairs. An item is either a mapping with
    /// the keys `outer` and `target`, or text with colons. Of text with three parts, the last two are
    /// taken if `is_at_the_end`, and otherwise the first two.
    fn pairs(&mut self, list: &Yaml, outer: &str, is_at_the_end: bool) -> Vec<(String, String)> {
        let pair = |item: &Yaml| match self.text(item) {
            Some(text) => {
                let parts: Vec<&str> = text.split(':').collect();
                let mut pairs = parts.windows(2).map(|pair| (pair[0].into(), pair[1].into()));
                if is_at_the_end { pairs.next_back() } else { pairs.next() }
            }
            None => self.text(&item[outer]).zip(self.text(&item["target"])),
        };
        list.as_vec().into_iter().flatten().filter_map(pair).collect()
    }

    fn texts(&mut self, value: &Yaml) -> Vec<String> {
        items(value).iter().filter_map(|item| self.text(item)).collect()
    }

    /// A scalar with its variables expanded. `None` if a variable is unset, since a wrong value would
    /// go unnoticed.
    fn text(&mut self, value: &Yaml) -> Option<String> {
        let before = self.unset.len();
        let text = self.filled(&scalar(value)?);
        (self.unset.len() == before).then_some(text)
    }

    fn filled(&mut self, text: &str) -> String {
        let variable = regex!(r"\$(?:\$|(\w+)|\{(\w+)(?::?-([^}]*)|:?\?[^}]*)?\})");
        let filled = variable.replace_all(text, |found: &regex::Captures| {
            let Some(name) = found.get(1).or(found.get(2)).map(|it| it.as_str()) else {
                return "$".to_string();
            };
            let value =
                self.variables.get(name).map(String::as_str).or(found.get(3).map(|it| it.as_str()));
            let value = value.or((name == "PWD").then_some("."));
            self.unset.extend(value.is_none().then(|| name.into()));
            value.unwrap_or("").into()
        });
        filled.into_owned()
    }
}

/// The items of a list, or any other value as a single item.
fn items(value: &Yaml) -> &[Yaml] {
    value.as_vec().map_or(std::slice::from_ref(value), Vec::as_slice)
}

fn scalar(value: &Yaml) -> Option<String> {
    match value {
        Yaml::String(text) | Yaml::Real(text) => Some(text.clone()),
        Yaml::Integer(number) => Some(number.to_string()),
        Yaml::Boolean(truth) => Some(truth.to_string()),
        _ => None,
    }
}

/// A mapping's own entries, followed by those that `<<` merges into it.
fn entries(mapping: &Yaml) -> Vec<(String, &Yaml)> {
    let own =
        mapping.as_hash().into_iter().flatten().filter_map(|(key, it)| Some((scalar(key)?, it)));
    let (merged, mut all): (Vec<_>, Vec<_>) = own.partition(|(key, _)| key == "<<");
    let merged = merged.into_iter().flat_map(|(_, it)| items(it));
    for (key, value) in merged.flat_map(entries) {
        if all.iter().all(|(own, _)| *own != key) {
            all.push((key, value));
        }
    }
    all
}
