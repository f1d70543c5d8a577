//! Parses the arguments of `pip install`. A requirements file uses the same options.

use lexopt::Arg;

use crate::text::is_among;

/// The options of pip, uv and Poetry that take a value.
const WITH_A_VALUE: &str = "requirement constraint editable index-url extra-index-url find-links hash \
    abi allow-insecure-host bounds branch build-constraint cache-dir cert client-cert color config-file \
    config-setting config-settings default-index directory exclude-newer exists-action extra extras \
    global-option group implementation index index-strategy install-option keyring-provider link-mode \
    log marker no-binary only-binary optional override package platform prefix prerelease progress-bar \
    project proxy python python-platform python-version reinstall-package report \
    requirements-from-script resolution resume-retries retries rev root root-user-action script source \
    src tag target timeout torch-backend trusted-host upgrade-package upgrade-strategy use-deprecated \
    use-feature with channel name";

/// The options that take no value. Any option that starts with `no-` counts as one too.
const ALONE: &str = "upgrade quiet verbose active all-extras allow-prereleases break-system-packages \
    check-build-dependencies compile compile-bytecode dev disable-pip-version-check dry-run exact \
    force-reinstall frozen ignore-installed ignore-requires-python isolated lock locked native-tls \
    offline pre prefer-binary raw refresh reinstall require-hashes require-virtualenv strict system \
    use-pep517 user yes";

/// Short and alternative option names, as `alias:usual-name`.
const ALIASES: &str = "r:requirement requirements:requirement c:constraint constraints:constraint \
    e:editable i:index-url default-index:index-url f:find-links p:python t:target C:config-settings \
    E:extras G:group P:upgrade-package U:upgrade q:quiet v:verbose I:ignore-installed D:dev n:no-cache y:yes";

#[derive(Debug, Default, PartialEq)]
pub struct PipArguments {
    pub packages: Vec<String>,
    /// Each option's long name, without leading dashes, and its value. The value of a flag is empty.
    pub options: Vec<(String, String)>,
    /// Each unknown option that is followed by a word, and that word, which may be a value or a package.
    pub unclear: Vec<(String, String)>,
}

impl PipArguments {
    pub fn of(words: &[String]) -> Self {
        let (mut all, mut parser) = (Self::default(), lexopt::Parser::from_args(words));
        let text = |word: std::ffi::OsString| word.to_string_lossy().into_owned();
        while let Ok(Some(argument)) = parser.next() {
            let (name, is_long) = match argument {
                Arg::Value(word) => {
                    all.packages.push(text(word));
                    continue;
                }
                Arg::Short(letter) => (usual_name(&letter.to_string()), false),
                Arg::Long(name) => (usual_name(name), true),
            };
            let value = if is_among(&name, WITH_A_VALUE) {
                parser.value().ok()
            } else {
                is_long.then(|| parser.optional_value()).flatten()
            };
            let is_known = value.is_some() || is_among(&name, ALONE) || name.starts_with("no-");
            if !is_known
                && let Some(mut rest) = parser.try_raw_args()
                && let Some(word) = rest.next_if(|word| !word.to_string_lossy().starts_with('-'))
            {
                all.unclear.push((name.clone(), text(word)));
            }
            all.options.push((name, value.map(text).unwrap_or_default()));
        }
        all
    }

    pub fn values_of<'a>(&'a self, names: &'a str) -> impl Iterator<Item = &'a String> {
        self.options.iter().filter(|(name, _)| is_among(name, names)).map(|(_, value)| value)
    }
}

fn usual_name(name: &str) -> String {
    let mut aliases = ALIASES.split_whitespace().filter_map(|pair| pair.split_once(':'));
    aliases.find(|(alias, _)| *alias == name).map_or(name, |(_, usual)| usual).into()
}
