//! Tells the author of a false block whether `update` would correct it.

use super::{block, is_false, obstacle};
use crate::course::{Entry, Plan};
use crate::page::Step;
use crate::record::{LessonRecord, PlanRecord};
use crate::report::{LessonReport, Report};
use crate::text::{path_argument, program_name, shell_word};

/// No advice is given for longer output: trying the correction would slow the report down, and nobody
/// wants that much written into a page.
const LONGEST_OUTPUT: usize = 64 << 10;

/// Adds a help message to each false block of a page that is on disk.
pub fn advise(report: &mut Report, plan: &Plan, run: &PlanRecord) {
    for (lesson, recorded) in report.lessons.iter_mut().zip(&run.lessons) {
        let entry = &plan.entries[recorded.entry];
        if entry.path.is_some() && lesson.checks.iter().any(is_false) {
            advise_on(lesson, entry, &recorded.record);
        }
    }
}

fn advise_on(lesson: &mut LessonReport, entry: &Entry, record: &LessonRecord) {
    let Ok(folders) = record.path_pattern() else { return };
    let (is_blocked, code) = (obstacle(lesson).is_some(), block::code_of(entry));
    let line_of = |step: &Step| entry.page.line_in_file(step.reported_line());
    for check in lesson.checks.iter_mut().filter(|check| is_false(check) && check.help.is_none()) {
        let place = entry.page.steps.iter().position(|step| Some(line_of(step)) == check.line);
        let Some(runs) = place.and_then(|place| record.steps.get(..=place)) else { continue };
        let (step, run) = (&entry.page.steps[runs.len() - 1], &runs[runs.len() - 1]);
        let Some(block) = &step.block else { continue };
        if is_blocked || run.output.text().len() > LONGEST_OUTPUT {
            continue;
        }
        let correct = |()| block::new_lines(entry, step, block, [(run, &folders); 2], &code);
        check.help = Some(match block::ensure_ran_as_for_a_reader(entry, runs).and_then(correct) {
            Ok(_) => format!(
                "if the output is right, and the same on every run, `{} update {}` corrects the block",
                program_name(),
                shell_word(&path_argument(&entry.page.name))
            ),
            Err(refusal) => {
                format!("this block cannot be corrected for you, because {refusal:#}")
            }
        });
    }
}
