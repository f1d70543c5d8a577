//! `order`: puts a page that creates a table, namespace or file before the pages that use it.

use std::collections::{BTreeSet, HashMap};

use super::pages::{SurveyedPage, groups};
use super::python::modules_in;
use super::{CourseSurvey, InitDraft};
use crate::files::with_slashes;
use crate::text::{has_word, regex};

/// A larger course gets no `order`, since each page is compared with every other.
const MOST_PAGES: usize = 300;

/// A table, a namespace or a file.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Thing {
    /// A table's name, with its namespace if the code gives one.
    Table(String),
    Namespace(String),
    File(String),
}

pub fn work_out(survey: &CourseSurvey, draft: &mut InitDraft) {
    let pages: Vec<&SurveyedPage> = survey.lessons().collect();
    if survey.is_bundled
        || pages.len() > MOST_PAGES
        || pages.iter().any(|it| it.page.front.after.is_some())
    {
        return;
    }
    let made: Vec<BTreeSet<Thing>> = pages.iter().map(|found| made_by(found)).collect();
    let folder = |place: usize| pages[place].path.parent();
    let needs_of = |place: usize| {
        let of_others = made.iter().flatten().filter(|thing| !made[place].contains(thing));
        let tables = opened_by(pages[place]);
        let opened = BTreeSet::from_iter(of_others.filter(|thing| match thing {
            Thing::File(name) => {
                names_file(pages[place], name) && survey.file_named(name).is_none()
            }
            _ => tables.contains(thing),
        }));
        // The first page that creates the thing, preferring pages in the same folder.
        let maker = |thing: &Thing| {
            let makers = (0..pages.len()).filter(|&other| made[other].contains(thing));
            makers.min_by_key(|&other| (folder(other) != folder(place), other))
        };
        BTreeSet::from_iter(opened.into_iter().filter_map(maker))
    };
    let needs: Vec<BTreeSet<usize>> = (0..pages.len()).map(needs_of).collect();
    let pairs = needs
        .iter()
        .enumerate()
        .flat_map(|(place, needs)| needs.iter().map(move |&it| (place, it)));
    let unmet = pairs.filter(|&(place, need)| need > place || folder(need) != folder(place));
    let folders =
        BTreeSet::from_iter(unmet.flat_map(|(place, need)| [folder(place), folder(need)]));

    let (mut order, mut waiting) =
        (Vec::new(), Vec::from_iter((0..pages.len()).filter(|&it| folders.contains(&folder(it)))));
    let name = |place: usize| with_slashes(&pages[place].path);
    while !waiting.is_empty() {
        let is_free = |place: &usize| needs[*place].iter().all(|need| !waiting.contains(need));
        let next = waiting.iter().position(is_free).unwrap_or_else(|| {
            draft.doubts.push(format!(
                "{} and another page each open what the other makes. Check `order`",
                name(waiting[0])
            ));
            0
        });
        order.push(name(waiting.remove(next)));
    }
    draft.set_list("order", order);
}

fn made_by(found: &SurveyedPage) -> BTreeSet<Thing> {
    let tables = regex!(concat!(
        r#"(?i)\b(?:create_table(?:_if_not_exists|_transaction)?\(\s*(?:identifier\s*=\s*)?|saveAsTable\()["']([\w.]+)["']"#,
        r#"|writeTo\(["']([\w.]+)["']\)(?:\s*\\?\s*\.\w+\([^()]*\))*?\s*\\?\s*\.create"#,
        r"|\bCREATE\s+(?:OR\s+REPLACE\s+)?(?:TABLE|VIEW)\s+(?:IF\s+NOT\s+EXISTS\s+)?([\w.]+)[\s(]",
    ));
    let namespaces = regex!(concat!(
        r#"(?i)\bcreate_namespace(?:_if_not_exists)?\(\s*\(?["']([\w.]+)["']"#,
        r"|\bCREATE\s+(?:DATABASE|NAMESPACE|SCHEMA)\s+(?:IF\s+NOT\s+EXISTS\s+)?([\w.]+)",
    ));
    let files = regex!(concat!(
        r#"(?:\.(?:to|write)_(?:csv|parquet|json|avro)\(\s*|\bwrite_table\([^(),]+,\s*|\bTO\s+)["']([^"'\n]+\.\w+)["']"#,
        r#"|\bopen\(\s*["']([^"'\n]+\.\w+)["'],\s*["'][wx]|(?m:^%%writefile +| >+ *)([\w./]+\.[a-z]{2,7})(?:\s|$)"#,
    ));
    let last = |name: &str, parts: usize, sign: char| {
        name.rmatch_indices(sign).nth(parts - 1).map_or(name, |(at, _)| &name[at + 1..]).to_string()
    };
    let code = &with_constants(&found.code);
    let saved = found.page.steps.iter().filter_map(|step| step.file.clone());
    (groups(tables, code).into_iter().map(|name| Thing::Table(last(&name, 2, '.'))))
        .chain(
            groups(namespaces, code).into_iter().map(|name| Thing::Namespace(last(&name, 1, '.'))),
        )
        .chain(
            groups(files, code)
                .into_iter()
                .chain(saved)
                .map(|name| Thing::File(last(&name, 1, '/'))),
        )
        .collect()
}

/// `code` with its string constants inlined: a variable that is set to a plain string is replaced by
/// that string in arguments, assignments and f-strings.
fn with_constants(code: &str) -> String {
    let constants = regex!(r#"(?m)^(\w+) *= *["']([-\w./]+)["']"#).captures_iter(code);
    let constants: HashMap<&str, &str> = constants.map(|it| it.extract::<2>().1.into()).collect();
    let replaced = regex!(r#"\{(\w+)\}|([(=] *)(\w+)( *[,)])|\bf(["'])"#).replace_all(
        code,
        |found: &regex::Captures| {
            let value = |group: usize| constants.get(found.get(group)?.as_str());
            match (value(1), value(3), found.get(5)) {
                (Some(text), ..) => text.to_string(),
                (_, Some(text), _) => format!("{}'{text}'{}", &found[2], &found[4]),
                (.., quote) => quote.map_or(&found[0], |it| it.as_str()).into(),
            }
        },
    );
    replaced.into_owned()
}

/// The tables and namespaces that a page's code names.
fn opened_by(found: &SurveyedPage) -> BTreeSet<Thing> {
    let tables = regex!(concat!(
        r"(?i)\b(?:FROM|JOIN|INTO|UPDATE|TABLE(?:\s+IF\s+NOT\s+EXISTS)?)\s+([\w.]+)",
        r#"|(?:table\w*|writeTo)\(\s*(?:identifier\s*=\s*)?["']([\w.]+)["']"#,
    ));
    let code = with_constants(&found.code);
    let code = regex!(r"(?m)^\s*from [\w.]+ import ").replace_all(&code, "");
    let mut all = BTreeSet::new();
    for name in groups(tables, &code) {
        // A name may start with a catalog, and end with a table of metadata such as `snapshots`.
        let parts: Vec<&str> = name.split('.').collect();
        all.extend(
            parts
                .windows(2)
                .flat_map(|it| [Thing::Table(it.join(".")), Thing::Namespace(it[0].into())]),
        );
        all.insert(Thing::Table(name));
    }
    all
}

fn names_file(found: &SurveyedPage, name: &str) -> bool {
    let module = name.strip_suffix(".py");
    has_word(&found.code, name) || modules_in(&found.code).any(|it| Some(it) == module)
}
