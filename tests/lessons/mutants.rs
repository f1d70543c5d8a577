//! Changes every expected block in every small way, and requires that no changed page passes.

use anyhow::{Result, bail};
use lessoncheck::testing::{Engine, LessonRun};
use regex::Regex;
use serde_json::Value;

/// A wrong block, and the page that has it.
type Mutant = (Vec<String>, String);

pub fn check(id: &str) -> Result<()> {
    // Only this engine compares every line.
    let run = LessonRun::new(&crate::lessons::course(), id, Engine::Script, None)?;
    assert!(run.proves(run.page()), "the page itself must pass");
    let all = match serde_json::from_str(run.page()) {
        Ok(notebook) => of_notebook(&notebook),
        Err(_) => of_markdown(run.page()),
    };
    assert!(!all.is_empty(), "the page has no block to mutate");
    if let Some((block, _)) = all.iter().find(|(_, page)| run.proves(page)) {
        bail!("this wrong block passes:\n{}", block.join("\n"));
    }
    if std::env::var_os("LESSONCHECK_COUNT_MUTANTS").is_some() {
        eprintln!("{id}: {} mutants, all caught", all.len());
    }
    Ok(())
}

fn of_markdown(page: &str) -> Vec<Mutant> {
    let blocks = Regex::new(r"(?s:```text\n(.*?)\n```)|What to expect:\n\n(\|.*(?:\n\|.*)*)");
    let mut all = Vec::new();
    for found in blocks.unwrap().captures_iter(page) {
        let block = found.get(1).or(found.get(2)).unwrap();
        let lines: Vec<String> = block.as_str().lines().map(String::from).collect();
        for mutant in mutants(&lines) {
            let text = [&page[..block.start()], &mutant.join("\n"), &page[block.end()..]].concat();
            all.push((mutant, text));
        }
    }
    all
}

fn of_notebook(notebook: &Value) -> Vec<Mutant> {
    let mut all = Vec::new();
    for cell in 0..notebook["cells"].as_array().unwrap().len() {
        for place in ["text", "data/text~1plain"] {
            let pointer = format!("/cells/{cell}/outputs/0/{place}");
            let Some(Value::Array(stored)) = notebook.pointer(&pointer) else { continue };
            let lines: Vec<String> =
                stored.iter().map(|line| line.as_str().unwrap().trim_end().into()).collect();
            for mutant in mutants(&lines) {
                let mut changed = notebook.clone();
                *changed.pointer_mut(&pointer).unwrap() = mutant.join("\n").into();
                all.push((mutant, format!("{changed:#}")));
            }
        }
    }
    all
}

fn mutants(block: &[String]) -> Vec<Vec<String>> {
    let word = Regex::new("<[^<>]*>|[0-9]+|[A-Za-z]+").unwrap();
    // What a rule covers: a placeholder, a wildcard, or a notebook's id. The text beside it counts.
    let forgiven = Regex::new(r"<[^<>]*>|\.\.\.|[0-9]{15,}").unwrap();
    // A table's borders may be drawn in any way.
    let is_border =
        |line: &str| line.contains("--") && line.trim_matches(['|', '-', ':']).is_empty();
    let mut all = Vec::new();
    for (index, line) in block.iter().enumerate().filter(|(_, line)| !is_border(line)) {
        let mut add = |change: &dyn Fn(&mut Vec<String>)| {
            let mut mutant = block.to_vec();
            change(&mut mutant);
            all.extend((mutant != block).then_some(mutant));
        };
        add(&|lines| drop(lines.remove(index)));
        add(&|lines| lines.insert(index, line.clone()));
        add(&|lines| lines.swap(index, (index + 1).min(block.len() - 1)));
        for found in word.find_iter(line) {
            // A notebook's snapshot id stands for any other, so it becomes a word.
            let other = match found.as_str().parse::<u32>() {
                Ok(number) => (number + 1).to_string(),
                Err(_) => "Wrong".into(),
            };
            add(&|lines| lines[index].replace_range(found.range(), &other));
        }
        for span in forgiven.find_iter(line) {
            for (edge, text) in
                [(span.start(), "Q"), (span.start(), "Q "), (span.end(), "Q"), (span.end(), " Q")]
            {
                add(&|lines| lines[index].insert_str(edge, text));
            }
        }
    }
    all
}
