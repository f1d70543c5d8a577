//! Which fences Quarto and MyST-NB run, and which may fail, according to their manuals.

use yaml_rust2::Yaml;

use super::options::FenceOptions;
use super::tag::Info;
use crate::page::promise::marks::{Marks, doctest_marks};
use crate::page::source::front_matter::FrontMatter;
use crate::page::source::includes::Includes;
use crate::page::source::lines::IndexedLines;
use crate::text::regex;

/// The files that give Quarto's options to a folder and to a project. The first wins.
const QUARTO_FILES: [&str; 2] = ["_metadata.yml", "_quarto.yml"];

/// The site generator's settings for all cells of a page. A cell's own options override them.
pub struct Site {
    /// Why no cell runs, if the page turns execution off.
    refusal: Option<String>,
    allows_errors: bool,
    has_quarto_cells: bool,
    /// The language of a `{code-cell}` that names none. `None` unless the page is a MyST notebook.
    pub cell_language: Option<String>,
}

/// Whether a line opens a fence that Quarto runs, such as `{python}` or `{r name}`.
pub fn opens_a_quarto_cell(line: &str) -> bool {
    line.contains("```{")
        && regex!(r"^[ \t>]*`{3,}\{(?:python|r|julia|bash|sh|sql)(?:[ ,][^}]*)?\}\s*$")
            .is_match(line)
}

impl Site {
    pub fn of(front: &FrontMatter, lines: &IndexedLines, includes: &Includes) -> Self {
        let header = front.values.clone().unwrap_or(Yaml::Null);
        let myst = |key: &str| &header["mystnb"][key];
        let is_notebook = header["file_format"].as_str() == Some("mystnb")
            || header["jupytext"]["text_representation"]["format_name"].as_str() == Some("myst")
            || !header["kernelspec"].is_badvalue();
        let language = header["kernelspec"]["language"].as_str().unwrap_or("python");

        let mut places = vec![("the front matter", header.clone())];
        let has_quarto_cells = lines.iter().any(opens_a_quarto_cell);
        if has_quarto_cells {
            let load = |file| Some((file, crate::yaml::load(&includes.read(file).ok()?).ok()?));
            places.extend(QUARTO_FILES.into_iter().filter_map(load));
        }
        let quarto = |key: &str| {
            places.iter().find_map(|(place, all)| Some((*place, all["execute"][key].as_bool()?)))
        };
        let refusal = match quarto("eval") {
            Some((place, false)) => Some(format!("{place} has `eval: false`")),
            _ if myst("execution_mode").as_str() == Some("off") => {
                Some("the front matter has `execution_mode: off`".into())
            }
            _ => None,
        };
        let allowances = [myst("execution_allow_errors"), &header["execution"]["allow_errors"]];
        Self {
            refusal,
            has_quarto_cells,
            allows_errors: quarto("error").is_some_and(|(_, is_allowed)| is_allowed)
                || allowances.iter().any(|it| it.as_bool() == Some(true)),
            cell_language: is_notebook.then(|| language.to_lowercase()),
        }
    }

    /// What the page and the fence's own options say about running its code.
    pub fn marks(&self, info: &Info, options: &FenceOptions) -> Marks {
        let setting =
            |name: &str| options.get(name).or(info.attribute(name)).map(str::to_lowercase);
        let switch = |name: &str| setting(name)?.parse::<bool>().ok();
        let has_tag = |tag: &str| {
            let is_separator = |c: char| !c.is_alphanumeric() && !"-_".contains(c);
            options.get("tags").is_some_and(|tags| tags.split(is_separator).any(|it| it == tag))
        };
        let marked = |option: &str| Some(format!("it is marked `{option}`"));
        let is_cell = opens_a_quarto_cell(&format!("```{}", info.text))
            || (info.directive == Some("code-cell") && self.cell_language.is_some());
        // On a page with Quarto cells, the page's settings apply only to cells. Another fence may be the
        // output of a cell that overrides those settings.
        let follows_the_page = is_cell || !self.has_quarto_cells;
        let refusal = match switch("eval") {
            Some(false) => marked("eval: false"),
            _ if setting("test").as_deref() == Some("skip") => marked("test=\"skip\""),
            _ if has_tag("skip-execution") => marked("skip-execution"),
            _ if info.text.starts_with("{{") => Some("its tag has double braces".into()),
            None if follows_the_page => self.refusal.clone(),
            Some(true) | None => None,
        };
        let may_fail = switch("error").unwrap_or(self.allows_errors && follows_the_page)
            || has_tag("raises-exception");
        let marks = doctest_marks(options.get("options").unwrap_or(""));
        Marks {
            skip: refusal
                .map(|cause| format!("{cause}; remove that to have it run"))
                .or(marks.skip),
            may_fail,
            is_error_declared: may_fail,
            is_run_by_its_site: is_cell,
            ..marks
        }
    }
}
