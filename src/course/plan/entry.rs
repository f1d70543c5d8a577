//! One lesson as it will run: its page, joined with its module and its settings.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, ensure};

use crate::course::facts::declared;
use crate::course::{Acknowledgement, Aspect, Claim, Fact, Lesson, Prelude, Settings, Sql, id};
use crate::expect::Strictness;
use crate::page::{Marks, Page, Step};
use crate::snapshot::{LessonSnapshot, SnapshotFile};

#[derive(Clone)]
pub struct Entry {
    pub id: String,
    pub page: Page,
    /// The page's file; `None` for a page that is compiled in.
    pub path: Option<PathBuf>,
    pub module: Option<Arc<Lesson>>,
    pub settings: Arc<Settings>,
    /// The declared prerequisites, as indexes into the plan. An error in any of them blocks this lesson.
    pub after: Vec<usize>,
    /// The plan index of the previous page, in `order` or in the same folder, whose working folder this
    /// lesson takes over.
    pub follows: Option<usize>,
    /// Whether the lesson is reported. An unselected lesson runs only for the state that it leaves.
    pub is_selected: bool,
    pub facts: Vec<Fact>,
    /// The claims that apply to the page, each reduced to the statements that are checked there.
    pub claims: Vec<Claim>,
    pub known: Vec<Acknowledgement>,
    /// `None` in a course that keeps no snapshots.
    pub snapshot: Option<SnapshotFile>,
    /// A crash in this lesson is acknowledged, so its claims and later lessons run despite the crash.
    pub is_known_to_crash: bool,
    /// Paths to copy into the working folder before the lesson runs, relative to the course's folder.
    pub data: Vec<String>,
    pub preludes: Vec<Prelude>,
    /// The arguments of `verify` that select this lesson alone.
    pub arguments: Vec<String>,
}

impl Entry {
    pub(super) fn new(
        id: String,
        page: Page,
        module: Option<Arc<Lesson>>,
        settings: Arc<Settings>,
    ) -> Self {
        let (after, facts, claims, known, data) = Default::default();
        Self {
            arguments: vec![id.clone()],
            id,
            page,
            path: None,
            module,
            settings,
            after,
            follows: None,
            is_selected: false,
            facts,
            claims,
            known,
            snapshot: None,
            is_known_to_crash: false,
            data,
            preludes: Vec::new(),
        }
    }

    pub(super) fn bundled(lesson: &Arc<Lesson>, settings: Arc<Settings>) -> Result<Self> {
        ensure!(
            !lesson.page.trim().is_empty(),
            "{}: lesson {} has a module but no page",
            lesson.page_name,
            lesson.id
        );
        Ok(Self::new(
            lesson.id.clone(),
            Page::parse(&lesson.page_name, &lesson.page)?,
            Some(lesson.clone()),
            settings,
        ))
    }

    pub fn title(&self) -> &str {
        self.page.titles.first().unwrap_or(&self.id)
    }

    /// A warning if a published lesson's page has fewer blocks than its module has steps. The script
    /// engine alone would not notice a lost block.
    pub(super) fn missing_blocks(&self) -> Option<String> {
        let found = self.page.steps.iter().filter_map(Step::written_block).count();
        let usual = self.module.as_ref().filter(|module| !module.is_companion)?.steps.len();
        (found < usual).then(|| format!("{}: lesson {} has {usual} expected blocks, and only {found} were found; see `list --blocks`", self.page.name, self.id))
    }

    /// The lesson's stored snapshot, if it exists and can be read.
    pub fn held_to(&self) -> Option<&LessonSnapshot> {
        self.snapshot.as_ref()?.snapshot()
    }

    pub fn keep_snapshot_in(&mut self, folder: &Path) {
        self.snapshot = Some(SnapshotFile::read(folder, &self.id));
        self.is_known_to_crash = self.held_to().is_some_and(LessonSnapshot::has_known_crash);
    }

    /// Whether the lesson has a snapshot, a fact, a claim, or expected output that is not marked `skip`.
    pub fn has_something_to_compare(&self) -> bool {
        let is_compared = |step: &Step| {
            step.marks.skip.is_none() && (step.written_block().is_some() || !step.values.is_empty())
        };
        self.page.steps.iter().any(is_compared)
            || self.snapshot.is_some()
            || !self.facts.is_empty()
            || self.claims.iter().any(|claim| claim.is_stated_on(&self.page))
    }

    pub fn sql(&self) -> Option<&Sql> {
        let is_own = |module: &Arc<Lesson>| self.path.is_none() || module.page.contains("```sql");
        self.settings.sql(self.module.as_ref().is_some_and(is_own))
    }

    pub fn has_blank_facts(&self) -> bool {
        self.facts.iter().any(|fact| fact.aspect == Aspect::Blank)
    }

    /// For a fact that is judged midway through the page: the index of the step after it, which is the
    /// number of steps if none follows. `None` for any other fact.
    pub fn step_after(&self, fact: &Fact) -> Option<usize> {
        if !fact.is_midway {
            return None;
        }
        let line = fact.line?;
        Some(self.page.steps.iter().take_while(|step| step.line < line).count())
    }

    /// Whether some fact is judged just before the step at `next`.
    pub fn pauses_before(&self, next: usize) -> bool {
        self.facts.iter().any(|fact| self.step_after(fact) == Some(next))
    }

    /// The lessons whose state this one starts from.
    pub fn parents(&self) -> impl Iterator<Item = usize> {
        self.after.iter().copied().chain(self.follows)
    }

    pub fn strictness(&self, marks: &Marks) -> Strictness {
        Strictness {
            spacing: marks.spacing,
            dots: marks.dots,
            rounding: marks.rounding,
            any_order: marks.any_order,
            query: marks.query,
            placeholders: self.settings.compiled_placeholders.clone(),
        }
    }

    /// The index of the step that a `skip` entry names.
    pub fn step_named_by(&self, skip: &Acknowledgement) -> Option<usize> {
        self.page.steps.iter().position(|step| match &skip.code {
            Some(code) if skip.whole => step.code == *code && step.marks.skip.is_none(),
            _ => names_step(skip, step),
        })
    }

    /// Gathers what the module, the page and the settings say about this lesson.
    pub(super) fn complete(&mut self) -> Result<()> {
        if self.sql().is_none() {
            self.page.set_sql_aside();
        }
        self.facts = self.module.iter().flat_map(|module| module.facts.clone()).collect();
        for hidden in &self.page.facts {
            self.facts.extend(declared::parse(&self.page.name, hidden)?);
        }
        let retired = self.settings.retired.iter().map(|entry| entry.get_ref());
        let retired: Vec<_> = retired.filter(|entry| id::same(&entry.lesson, &self.id)).collect();
        let of_module = self.module.as_ref().map_or(&[][..], |module| &module.claims);
        self.claims = super::claims::of_page(of_module, &self.page, &retired)?;
        self.claims.extend(self.page.claims.iter().map(Claim::from_page));
        for (place, exercise) in self.page.exercises.iter().enumerate() {
            self.claims.extend(Claim::of_exercise(place, exercise));
        }

        let settings = self.settings.clone();
        if let Some(folder) = settings.snapshot_folder()?
            && self.path.is_some()
        {
            self.keep_snapshot_in(&folder);
        }
        let known = settings.known.iter().map(|entry| entry.get_ref());
        self.known = known.filter(|known| id::same(&known.lesson, &self.id)).cloned().collect();
        for (place, skip) in settings.skip.iter().map(|entry| entry.get_ref()).enumerate() {
            if id::same(&skip.lesson, &self.id) {
                let orphan = || {
                    settings.orphan(
                        "skip",
                        place,
                        format!("this `skip` names no step of {}", self.page.name),
                    )
                };
                let step = self.step_named_by(skip).ok_or_else(orphan)?;
                self.page.steps[step].marks.skip = Some(skip.reason.clone());
            }
        }

        // A lesson with a parent finds the course's data in the state that it starts from.
        let shared = if self.parents().next().is_none() { &settings.data[..] } else { &[] };
        let mut data = Vec::new();
        for path in shared
            .iter()
            .chain(settings.lesson(&self.id).into_iter().flat_map(|lesson| &lesson.data))
        {
            if !settings.root.join(path.get_ref()).exists() {
                return Err(settings
                    .error(path, format!("the data path `{}` does not exist", path.get_ref())));
            }
            data.push(path.get_ref().clone());
        }
        self.data = data;
        self.preludes = Prelude::all(&settings, &self.id, self.page.has_ipython())?;
        Ok(())
    }
}

fn names_step(skip: &Acknowledgement, step: &Step) -> bool {
    let block = step.written_block();
    let holds_line = |line| {
        (step.line..=step.last_line()).contains(&line)
            || block.is_some_and(|block| (block.span.line..=block.last_line()).contains(&line))
    };
    let holds_text = |text: &String| {
        step.code.contains(text) || block.is_some_and(|block| block.text.contains(text))
    };
    skip.line.is_some_and(holds_line)
        || skip.text.as_ref().or(skip.code.as_ref()).is_some_and(holds_text)
}
