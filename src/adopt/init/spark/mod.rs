//! What pages on Spark assume: a session, its jars, and the `%%sql` of the usual image.

mod conf;
mod jars;

use toml_edit::{Array, InlineTable, value};

use super::compose::Compose;
use super::pages::SurveyedPage;
use super::services::Servers;
use super::sql::has_sql;
use super::{CourseSurvey, InitDraft};
use crate::course::requirements::Requirements;
use crate::page::Language;
use crate::syntax::names::Names;
use crate::text::regex;
use conf::Conf;

/// Returns the name and the code of a prelude, if pages need one.
pub fn work_out(
    survey: &CourseSurvey,
    compose: &Compose,
    servers: &Servers,
    required: &Requirements,
    runs_sql: bool,
    draft: &mut InitDraft,
) -> Option<(String, String)> {
    let has_spark = runs_sql
        || survey.has("spark.")
        || compose.containers.iter().any(|it| it.image.contains("spark"));
    let uses_magic = |found: &SurveyedPage| {
        has_spark
            && regex!(r"(?m)^%%?sql\b").is_match(&found.code)
            && !found.code.contains("load_ext ")
    };
    let of_the_image = Conf::of_the_image(compose, servers);
    let needs_prelude = |found: &&SurveyedPage| {
        let steps = found.page.steps.iter().filter(|step| step.language == Language::Python);
        let names: Vec<Names> = steps.map(|step| Names::of(&step.code)).collect();
        let is_bound = names.iter().any(|it| it.bound.iter().any(|it| it.name == "spark"));
        let is_used = (runs_sql && has_sql(found))
            || names.iter().any(|it| it.read.iter().any(|it| it.0 == "spark"));
        let is_bare =
            found.code.contains("getOrCreate") && !found.code.contains("spark.sql.catalog.");
        uses_magic(found) || (is_used && !is_bound) || (is_bare && !of_the_image.is_empty())
    };
    let needy: Vec<&SurveyedPage> = survey.lessons().filter(needs_prelude).collect();
    let conf =
        if needy.is_empty() { None } else { Some(of_the_image.with_the_pages(survey, draft)) };
    jars::work_out(survey, required, servers, conf.as_ref(), draft);
    let mut code = conf?.session();
    if needy.iter().any(|found| uses_magic(found)) {
        code = format!("{code}\n{}", include_str!("sql_magic.py"));
    }
    Some((name_prelude(survey, &needy, draft), code))
}

/// Picks an unused file name for the prelude, and enters it in the draft. Spark takes seconds to start,
/// so only the `needy` pages get the prelude, unless they are more than half of the lessons.
fn name_prelude(survey: &CourseSurvey, needy: &[&SurveyedPage], draft: &mut InitDraft) -> String {
    let mut names =
        std::iter::once("prelude.py".into()).chain((2..).map(|it| format!("prelude{it}.py")));
    let name: String =
        names.find(|name| survey.folder.join(name).symlink_metadata().is_err()).unwrap_or_default();
    if 2 * needy.len() > survey.lessons().count() {
        draft.set_list("prelude", vec![name.clone()]);
    } else {
        for id in needy.iter().flat_map(|found| &found.lesson) {
            draft.table("lessons")[id] =
                value(InlineTable::from_iter([("prelude", Array::from_iter([&name]))]));
        }
    }
    name
}
