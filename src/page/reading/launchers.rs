//! Recognises commands that start a container or an interactive program, which only a reader can use.

use crate::syntax::shell::Command;
use crate::text::{is_among, regex};

const CONTAINERS: &str = "docker docker-compose podman podman-compose nerdctl";
/// Clients that give a prompt unless an option tells them what to run.
const CLIENTS: &str =
    "spark-sql spark-shell pyspark trino trino-cli beeline sql-client.sh psql mysql";
/// Programs that give a prompt unless they get a file or code to run.
const INTERPRETERS: &str = "python python3 ipython bash sh zsh";
/// Database shells whose first argument is a database, and whose second is SQL.
const DATABASES: &str = "duckdb sqlite3";

pub fn uses_a_container(command: &Command) -> bool {
    is_among(&command.program(), CONTAINERS)
}

pub fn serves_notebooks(command: &Command) -> bool {
    let words = command.arguments().join(" ") + " ";
    words.contains("jupyter")
        && regex!(r"^(?:(?:uv|poetry|pipenv) run (?:\S+ )*|uvx |python[0-9.]* -m )?jupyter[- ]?(?:lab|notebook|server|console) (?:-|\S*[./]|$)").is_match(&words)
        && !words.contains(" --version")
}

/// Whether the command starts an interactive program, locally or in a container. The lines under such a
/// command are typed into that program.
pub fn opens_a_prompt(command: &Command) -> bool {
    let has_input =
        command.is_piped || command.redirections.iter().any(|(sign, _)| sign.contains('<'));
    let words = command.arguments();
    let names: Vec<&str> = words.iter().filter_map(|word| word.rsplit('/').next()).collect();
    let is_inside =
        uses_a_container(command) && names.iter().any(|word| is_among(word, "exec run"));
    let mut starts = 0..if is_inside { names.len() } else { names.len().min(1) };
    !has_input && starts.any(|start| gives_a_prompt(names[start], &words[start + 1..]))
}

fn gives_a_prompt(program: &str, arguments: &[String]) -> bool {
    let has_work = || {
        let work = regex!(
            r"^(?:-[A-Za-z]{0,3}[cefliV]|--?(?:command|execute|file|list|version|help|cmd|init))(?:=|$)"
        );
        arguments.iter().any(|word| work.is_match(word))
    };
    let operands = || arguments.iter().filter(|word| !word.starts_with('-')).count();
    let has_sql = || arguments.iter().any(|word| word.contains([' ', ';']));
    (is_among(program, CLIENTS) && !has_work())
        || (is_among(program, DATABASES) && !has_work() && !has_sql() && operands() <= 1)
        || (is_among(program, INTERPRETERS) && arguments.is_empty())
}
