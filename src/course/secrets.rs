//! Tells which values of the variables under `pass-env` are secrets.
//!
//! Not every value can be treated as a secret: a page that prints a passed region or folder would then
//! be called false.

use super::is_passed;
use crate::text::regex;
use crate::warehouse::remote::last_word;

pub fn passed_secrets(rules: &[String]) -> Vec<String> {
    let mut secrets = Vec::new();
    for (name, value) in std::env::vars_os() {
        let name = name.to_string_lossy();
        if is_passed(rules, &name) {
            secrets.extend(secrets_in(&name, value.to_string_lossy().trim()));
        }
    }
    secrets.sort();
    secrets.dedup();
    secrets
}

pub fn secrets_in(name: &str, value: &str) -> Vec<String> {
    let mut secrets = Vec::new();
    if is_named_like_a_secret(name) || is_random(value) {
        secrets.push(value);
        // Code often prints only the second half of `Bearer token` or `client:secret`.
        if regex!(r"^[-\w.]+[: ][^\s/]\S*$").is_match(value) {
            secrets.push(last_word(value));
        }
    }
    // `https://user:password@host` and `https://token@host`, also several in a list.
    for login in regex!(r"://([^\s/:]*)(?::([^\s/]+))?@").captures_iter(value) {
        match login.get(2) {
            Some(password) => secrets.push(password.as_str()),
            None if is_random(&login[1]) => secrets.extend(login.get(1).map(|it| it.as_str())),
            None => {}
        }
    }
    // People also paste a password with an unescaped `/`. If only digits precede the `/`, they are a port.
    let pasted = regex!(r"://[^\s/:]*:([^\s/]*[^\s/0-9][^\s/]*/[^\s,]*)@").captures_iter(value);
    secrets.extend(pasted.map(|login| login.extract::<1>().1[0]));
    // `?token=…` in an address, and `password=…` in a connection string or among options.
    for pair in regex!(r"([-\w.]+)=([^\s&;]+)").captures_iter(value) {
        let (_, [name, value]) = pair.extract();
        // As a variable, `PWD` is the working folder. In ODBC's strings it is the password.
        if is_named_like_a_secret(name) || name.eq_ignore_ascii_case("pwd") {
            secrets.push(value);
        }
    }
    secrets.retain(|secret| !secret.is_empty());
    let decoded: Vec<String> = secrets.iter().filter_map(|it| percent_decoded(it)).collect();
    secrets.into_iter().map(String::from).chain(decoded).collect()
}

fn is_named_like_a_secret(name: &str) -> bool {
    let secret = regex!(concat!(
        r"(?i)token|secret|password|passwd|passphrase|credential|key$|key[-_.](?:id|[0-9]+)$",
        r"|(?:^|[-_.])(?:auth|authorization|cookie|pass|pat|sig|signature|jwt)$|[-_.]pwd$",
    ));
    // These names refer to a column, a model's setting or a secret's location, and not to a secret itself.
    let harmless = regex!(concat!(
        r"(?i)(?:primary|foreign|partition|sort|join)_key$|^tokenizers_|max_tokens$",
        r"|_(?:file|path|dir|url|uri|endpoint)$",
    ));
    secret.is_match(name) && !harmless.is_match(name)
}

/// Whether a value is one word with a long run of mixed letters and digits, as generated tokens are.
fn is_random(value: &str) -> bool {
    let is_mixed =
        |run: &str| run.contains(|c: char| c.is_ascii_digit()) && run.contains(char::is_alphabetic);
    regex!(r"^\w[-\w.+=]*$").is_match(value)
        && regex!("[A-Za-z0-9]{20,}").find_iter(value).any(|run| is_mixed(run.as_str()))
}

/// `text` without its percent escapes, if it has any. A password is escaped in a URL, but a library may
/// print it decoded.
fn percent_decoded(text: &str) -> Option<String> {
    if !text.contains('%') {
        return None;
    }
    // The decoder is for form data, where `+`, `&` and `=` are special. In a password they are literal.
    let form = text.replace('+', "%2B").replace('&', "%26").replace('=', "%3D");
    url::form_urlencoded::parse(form.as_bytes()).next().map(|(decoded, _)| decoded.into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_is_told_by_its_name_its_shape_or_its_place_in_an_address() {
        let cases: [(&str, &str, &[&str]); 17] = [
            ("SHOP_TOKEN", "open sesame now", &["open sesame now"]),
            ("PGPASSWORD", "hunter22", &["hunter22"]),
            ("DB_PASS", "hunter22", &["hunter22"]),
            ("SHOP_AUTH", "Bearer abcdef", &["Bearer abcdef", "abcdef"]),
            ("SHOP", "sk_a1b2c3d4e5f6g7h8i9j0k1", &["sk_a1b2c3d4e5f6g7h8i9j0k1"]),
            ("HTTPS_PROXY", "http://ann:p%40ss+1@proxy:3128", &["p%40ss+1", "p@ss+1"]),
            ("PIP_EXTRA_INDEX_URL", "https://a:first@x/ https://b:sec@nd@y", &["first", "sec@nd"]),
            ("SHOP_DB", "host=db user=ann password=hunter22", &["hunter22"]),
            ("SHOP_URL", "https://shop/a?page=2&api_key=abcdef", &["abcdef"]),
            ("SHOP_DB", "Server=db;Uid=ann;Pwd=hunter22;", &["hunter22"]),
            ("SHOP_DB", "postgres://ann:hun/ter22@db/shop", &["hun/ter22"]),
            ("SHOP_URL", "https://shop:8443/users/ann@home", &[]),
            ("HTTPS_PROXY", "http://proxy:3128", &[]),
            ("SHOP_DB", "postgres://postgres@db/shop", &[]),
            ("SHOP_SORT_KEY", "customer_id", &[]),
            ("SHOP_TOKEN_FILE", "/run/a1b2c3d4e5f6g7h8i9j0k1", &[]),
            ("GIT_AUTHOR_NAME", "Ann Author", &[]),
        ];
        for (name, value, secrets) in cases {
            assert_eq!(secrets_in(name, value), secrets, "{name}={value}");
        }
    }
}
