//! The words of a line that name this machine, its user or a process.

use std::sync::LazyLock;
use std::thread::available_parallelism;

use super::Made;
use crate::expect::varying::ValueType;
use crate::page::Step;
use crate::text::regex;

/// The user's and the host's names, here and in a sandbox.
static NAMES: LazyLock<Vec<String>> = LazyLock::new(|| {
    let in_a_sandbox = ["student", "sandbox"].map(String::from);
    crate::platform::user_and_host().into_iter().chain(in_a_sandbox).collect()
});

/// Finds user and host names, the number of cores and process ids. A name such as `root` is also a
/// common word, so it counts only if the code asks for a name or the line mentions an owner, user or
/// host.
pub fn values(line: &str, step: &Step) -> Vec<Made> {
    let asks = regex!(r"whoami|hostname|uname|getlogin|getpwuid|platform\.node|\.owner\(|\bid -");
    let has_a_name =
        asks.is_match(&step.code) || regex!(r"(?i)\b(?:owner|user|host)").is_match(line);
    let cores = regex!("cpu_count|nproc").is_match(&step.code).then(available_parallelism);
    let cores = cores.and_then(Result::ok).map(|cores| cores.to_string());
    let of_word = |word: regex::Match| {
        let is_a_name = has_a_name
            && NAMES.iter().any(|name| name == word.as_str())
            && !step.code.contains(word.as_str());
        let is_a_number = Some(word.as_str()) == cores.as_deref()
            || regex!(r"(?i)\bpid\W*$").is_match(&line[..word.start()])
                && word.as_str().parse::<u32>().is_ok();
        let kind = if is_a_name { ValueType::Varies } else { ValueType::Number };
        (is_a_name || is_a_number).then(|| (word.range(), kind))
    };
    regex!(r"\w(?:[-\w.]*\w)?").find_iter(line).filter_map(of_word).collect()
}
