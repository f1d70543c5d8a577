//! Splits shell code into commands and words.
//!
//! A real bash parser would not do: on a page, a placeholder such as `<your-uuid>` is part of a word,
//! and not two redirections.

use std::ops::Range;

use crate::text::{is_among, regex};

const DEEPEST_SUBSTITUTION: usize = 32;
/// Words that only say how the command after them is run.
const PREFIXES: [&str; 6] = ["command", "env", "exec", "nohup", "time", "xargs"];

#[derive(Default)]
pub struct ShellCode<'a> {
    /// All simple commands. A command inside `$( … )` comes before the command that contains it.
    pub commands: Vec<Command<'a>>,
    pub comments: Vec<Word<'a>>,
    /// The operators between top-level commands, that is, outside any bracket, loop or condition.
    pub joints: Vec<Joint<'a>>,
    /// Whether the code is unfinished, so that a terminal would wait for another line.
    pub is_open: bool,
}

#[derive(Default)]
pub struct Command<'a> {
    pub words: Vec<Word<'a>>,
    /// Each operator, such as `2>`, and its target.
    pub redirections: Vec<(&'a str, Word<'a>)>,
    pub range: Range<usize>,
    /// Whether the command reads the previous command's output through a pipe.
    pub is_piped: bool,
}

#[derive(Clone, Copy)]
pub struct Joint<'a> {
    /// `&&`, `||`, `&`, `;` or a line break. The end of the code counts as a line break.
    pub operator: &'a str,
    /// The byte offset at which the command before the operator ends.
    pub after: usize,
}

#[derive(Clone, Copy)]
pub struct Word<'a> {
    /// The word as it is written, with its quotes.
    pub text: &'a str,
    pub start: usize,
}

pub fn parse(code: &str) -> ShellCode<'_> {
    let mut reader =
        ShellParser { code, at: 0, script: ShellCode::default(), heredocs: Vec::new() };
    reader.commands(0);
    reader.script.is_open |= !reader.heredocs.is_empty();
    reader.script
}

/// Whether no command prints anything: each one has its output redirected or is a quiet one, such as `cd`.
pub fn is_silent(code: &str) -> bool {
    parse(code).commands.iter().all(|command| {
        let is_redirected =
            command.redirections.iter().any(|(operator, _)| matches!(*operator, ">" | ">>"));
        is_redirected
            || command.program().is_empty()
            || is_among(&command.program(), "cd chmod cp export ln mkdir mv rm source touch")
    })
}

/// Whether the code surely changes no file, folder or variable, so that later steps do not depend on it.
pub fn only_looks(code: &str) -> bool {
    const VIEWERS: &str = "basename cat cmp cut date df diff dirname du echo false file grep head \
        hexdump jq ls md5sum nl od pwd sha256sum sleep stat strings tail tr true uname wc which whoami";
    let only_looks = |command: &Command| {
        let arguments = command.arguments();
        let has = |flags: &[&str]| {
            arguments.iter().any(|word| flags.iter().any(|flag| word.starts_with(flag)))
        };
        let writes = command.redirections.iter().any(|(operator, target)| {
            let is_a_stream = matches!(target.text, "/dev/null" | "1" | "2" | "&1" | "&2");
            operator.contains('>') && !is_a_stream
        });
        !writes
            && match command.program().as_str() {
                "find" => !has(&["-delete", "-exec", "-ok", "-fprint", "-fls"]),
                "sort" | "tree" => !has(&["-o", "--output"]),
                "printf" => !has(&["-v"]),
                program => {
                    is_among(program, VIEWERS)
                        || arguments[1.min(arguments.len())..] == ["--version"]
                }
            }
    };
    let assigns_in_an_expansion = regex!(r"\$\{[^}]*=|\(\(").is_match(code);
    !assigns_in_an_expansion && parse(code).commands.iter().all(only_looks)
}

impl Command<'_> {
    /// The program and its arguments, unquoted, without `NAME=value` or `env` in front.
    pub fn arguments(&self) -> Vec<String> {
        let is_prefix = |word: &&Word| {
            PREFIXES.contains(&word.text) || regex!(r"^[A-Za-z_][A-Za-z0-9_]*=").is_match(word.text)
        };
        self.words.iter().skip_while(is_prefix).map(Word::unquoted).collect()
    }

    /// The program's name, without its folder.
    pub fn program(&self) -> String {
        let path = self.arguments().into_iter().next().unwrap_or_default();
        path.rsplit('/').next().unwrap_or_default().into()
    }
}

impl Word<'_> {
    pub fn unquoted(&self) -> String {
        let words = shlex::split(self.text).filter(|words| words.len() == 1);
        words.map_or_else(|| self.text.into(), |mut words| words.remove(0))
    }

    pub fn range(&self) -> Range<usize> {
        self.start..self.start + self.text.len()
    }
}

struct ShellParser<'a> {
    code: &'a str,
    at: usize,
    script: ShellCode<'a>,
    /// The delimiters of the here-documents whose bodies start on the next line.
    heredocs: Vec<String>,
}

impl<'a> ShellParser<'a> {
    fn rest(&self) -> &'a str {
        &self.code[self.at..]
    }

    fn take(&mut self, pattern: &regex::Regex) -> Option<Word<'a>> {
        let word = Word { text: pattern.find(self.rest())?.as_str(), start: self.at };
        self.at += word.text.len();
        Some(word)
    }

    /// Reads commands up to the end of the code or, inside a substitution, up to its closing `)`.
    fn commands(&mut self, depth: usize) {
        let mut command = Command::default();
        let (mut brackets, mut compounds, mut awaits_command) = (0_usize, 0_usize, false);
        let (mut is_closed, mut is_in_test) = (depth == 0, false);
        // Where the last command ended, unless an operator has followed it.
        let mut after = None;
        loop {
            self.take(regex!(r"\A(?:[ \t]|\\\n)+"));
            let start = self.at;
            if self.rest().is_empty() {
                break;
            } else if let Some(comment) = self.take(regex!(r"\A#.*")) {
                self.script.comments.push(comment);
                continue;
            } else if let Some(operator) = self.redirection() {
                self.take(regex!(r"\A[ \t]+"));
                let target = self.word(depth);
                if matches!(operator, "<<" | "<<-") && !target.text.is_empty() {
                    self.heredocs.push(target.unquoted());
                }
                command.redirections.push((operator, target));
            } else if let Some(end) = self.take(regex!(r"\A(?:&&|\|\||\|&|[<>]\(|[|;&()\n])")) {
                let is_piped = command.is_piped && command.range.is_empty();
                self.finish(std::mem::take(&mut command));
                command.is_piped = matches!(end.text, "|" | "|&") || is_piped;
                awaits_command |= matches!(end.text, "&&" | "||" | "|" | "|&");
                let before = std::mem::replace(&mut after, (end.text == ")").then_some(self.at));
                if let Some(after) = before
                    && matches!(end.text, "&&" | "||" | "&" | ";" | "\n")
                    && depth + brackets + compounds == 0
                    && !is_in_test
                {
                    self.script.joints.push(Joint { operator: end.text, after });
                }
                match end.text {
                    "(" | "<(" | ">(" => brackets += 1,
                    ")" if brackets == 0 && depth > 0 && compounds == 0 => {
                        is_closed = true;
                        break;
                    }
                    ")" => brackets = brackets.saturating_sub(1),
                    "\n" => self.skip_heredocs(),
                    _ => {}
                }
                continue;
            } else {
                let word = self.word(depth);
                awaits_command = false;
                let opens_function = word.text == "{"
                    && command.words.first().is_some_and(|first| first.text == "function");
                let keyword =
                    if command.range.is_empty() || opens_function { word.text } else { "" };
                is_in_test = (is_in_test || keyword == "[[") && word.text != "]]";
                after = Some(self.at);
                match keyword {
                    "if" | "while" | "until" | "for" | "case" | "{" => compounds += 1,
                    "fi" | "done" | "esac" | "}" => compounds = compounds.saturating_sub(1),
                    _ => {}
                }
                if regex!(r"^(?:if|while|until|then|else|elif|do|fi|done|esac|[!{}])$")
                    .is_match(keyword)
                {
                    continue;
                }
                command.words.push(word);
            }
            after = Some(self.at);
            command.range =
                if command.range.is_empty() { start } else { command.range.start }..self.at;
        }
        self.finish(command);
        if depth == 0
            && let Some(after) = after
        {
            self.script.joints.push(Joint { operator: "\n", after });
        }
        self.script.is_open |= !is_closed || awaits_command || brackets + compounds > 0;
    }

    fn finish(&mut self, command: Command<'a>) {
        if !command.range.is_empty() {
            self.script.commands.push(command);
        }
    }

    fn redirection(&mut self) -> Option<&'a str> {
        if placeholder().is_match(self.rest())
            || self.rest().starts_with("<(")
            || self.rest().starts_with(">(")
        {
            return None;
        }
        let operator = regex!(r"\A(?:&>>?|[0-9]?(?:<<<|<<-|<<|>>|>&|<&|>\||<>|[<>]))");
        let after_digit = self.rest().strip_prefix(|c: char| c.is_ascii_digit());
        if after_digit.is_some_and(|rest| placeholder().is_match(rest)) {
            return None;
        }
        Some(self.take(operator)?.text)
    }

    fn word(&mut self, depth: usize) -> Word<'a> {
        let (start, mut is_quoted) = (self.at, false);
        while let Some(next) = self.rest().chars().next() {
            if self.rest().starts_with("$(")
                && !self.rest().starts_with("$((")
                && depth < DEEPEST_SUBSTITUTION
            {
                self.at += 2;
                self.commands(depth + 1);
            } else if self
                .take(regex!(r"\A(?s:\\.|\$\{[^{}\n]*\}|\$\(\([^\n]*?\)\)|`[^`]*`)"))
                .is_some()
            {
                continue;
            } else if !is_quoted && next == '\'' {
                let quoted = self.take(regex!(r"\A'[^']*'?")).map_or("", |word| word.text);
                self.script.is_open |= quoted.len() == 1 || !quoted.ends_with('\'');
            } else if !is_quoted && " \t\n;|&()<>".contains(next) {
                if self.take(placeholder()).is_none() {
                    break;
                }
            } else {
                is_quoted ^= next == '"';
                // An escape was consumed above, so a backslash gets here only as the code's last character.
                self.script.is_open |= next == '\\';
                self.at += next.len_utf8();
            }
        }
        self.script.is_open |= is_quoted;
        Word { text: &self.code[start..self.at], start }
    }

    fn skip_heredocs(&mut self) {
        for end in std::mem::take(&mut self.heredocs) {
            let mut lines = std::iter::from_fn(|| self.take(regex!(r"\A(?:.*\n|.+)")));
            let is_ended = lines.any(|line| line.text.trim() == end);
            self.script.is_open |= !is_ended;
        }
    }
}

fn placeholder() -> &'static regex::Regex {
    regex!(r"\A<[a-z](?:[^<>|;&#\n]{0,200}[^<>|;&#\s])?>")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn commands_are_found_past_quotes_comments_and_here_documents() {
        let code = "A=1 /bin/ls 'a; b' 1<id>.txt 2>&1 # c; d\nif x; then y \"$(z \")\")\" | w; fi\ncat <<E\nrm\nE\nv";
        let script = parse(code);
        let programs: Vec<String> = script.commands.iter().map(Command::program).collect();
        assert_eq!(programs, ["ls", "x", "z", "y", "w", "cat", "v"]);
        assert_eq!(script.commands[0].arguments(), ["/bin/ls", "a; b", "1<id>.txt"]);
        assert_eq!((script.comments[0].text, script.is_open), ("# c; d", false));
        assert!(script.commands[4].is_piped && !script.commands[3].is_piped);
    }

    #[test]
    fn an_unfinished_command_is_open() {
        for code in
            ["a \\", "a |", "a &&\n", "'a", "\"a", "a $(b", "for a in b", "f() {", "(a", "a <<E\nb"]
        {
            assert!(parse(code).is_open, "{code}");
        }
        for code in ["echo for", "echo \"it's\"", "a # it's", "echo $((1 << 2))", "a <<< b", "a &"]
        {
            assert!(!parse(code).is_open, "{code}");
        }
    }

    #[test]
    fn code_only_looks_if_none_of_its_commands_can_change_anything() {
        for code in
            ["ls -la a/<uuid>.json 2>&1 | sort", "find . -name x 2>/dev/null", "python3 --version"]
        {
            assert!(only_looks(code), "{code}");
        }
        for code in [
            "echo 1 > a",
            "ls; rm a",
            "echo $(touch a)",
            "find . -delete",
            "sort -o a b",
            "cd a",
            "A=1",
            "echo ${A:=1}",
            "echo $((A++))",
            "python3 a.py",
            "ls | xargs rm",
            "cat >> a <<EOF\n1\nEOF",
        ] {
            assert!(!only_looks(code), "{code}");
        }
    }
}
