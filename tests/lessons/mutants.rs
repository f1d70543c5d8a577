//! Changes every expected block in every small way, and requires that no changed page passes.

use lessoncheck::testing::LessonRun;
use regex::Regex;

pub fn check(id: &str, run: &LessonRun) -> Result<(), String> {
    assert!(run.proves(run.page()), "the page itself must pass");
    let lines: Vec<String> = run.page().lines().map(String::from).collect();
    let mut tried = 0;
    for start in (0..lines.len()).filter(|&index| lines[index] == "```text").map(|fence| fence + 1)
    {
        let end = start + lines[start..].iter().position(|line| line == "```").unwrap();
        for mutant in mutants(&lines[start..end]) {
            tried += 1;
            if run.proves(&[&lines[..start], &mutant, &lines[end..]].concat().join("\n")) {
                return Err(format!(
                    "this wrong block at line {} passes:\n{}",
                    start + 1,
                    mutant.join("\n")
                ));
            }
        }
    }
    assert!(tried > 0, "the page has no block to mutate");
    if std::env::var_os("LESSONCHECK_COUNT_MUTANTS").is_some() {
        eprintln!("{id}: {tried} mutants, all caught");
    }
    Ok(())
}

fn mutants(block: &[String]) -> Vec<Vec<String>> {
    let word = Regex::new("<[^<>]*>|[0-9]+|[A-Za-z]+").unwrap();
    let mut all = Vec::new();
    for (index, line) in block.iter().enumerate() {
        let mut add = |change: &dyn Fn(&mut Vec<String>)| {
            let mut mutant = block.to_vec();
            change(&mut mutant);
            all.extend((mutant != block).then_some(mutant));
        };
        add(&|lines| drop(lines.remove(index)));
        add(&|lines| lines.insert(index, line.clone()));
        add(&|lines| lines.swap(index, (index + 1).min(block.len() - 1)));
        for found in word.find_iter(line) {
            let other = match found.as_str().parse::<u64>() {
                Ok(number) => (number + 1).to_string(),
                Err(_) => "Wrong".into(),
            };
            add(&|lines| lines[index].replace_range(found.range(), &other));
        }
    }
    all
}
