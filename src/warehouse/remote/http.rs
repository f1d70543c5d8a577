//! An HTTP client for one server, with limits on time and size. It follows no redirect and uses no proxy.

use std::cell::OnceCell;
use std::io::{Read, Write};
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, bail, ensure};
use reqwest::StatusCode;
use reqwest::blocking::{Client, RequestBuilder, Response};
use url::Url;

use super::Remote;
use crate::text::clip;
use crate::warehouse::view::Unsupported;

const TRIES: u32 = 3;
const LONGEST_PAUSE: Duration = Duration::from_secs(5);

pub struct Endpoint {
    pub url: Url,
    pub client: Client,
    timeout: Duration,
    pub secrets: Vec<String>,
    /// Why an earlier call got no complete reply. Later calls fail at once with the same message, so
    /// that they do not each wait for the timeout.
    silence: OnceCell<String>,
}

/// A reply whose HTTP status is not a success.
#[derive(Debug)]
pub struct ErrorReply {
    status: StatusCode,
    /// The protocol's name for the error: Iceberg's `type`, or S3's `Code`. Empty if it has none.
    kind: String,
    message: String,
}

impl std::fmt::Display for ErrorReply {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(&self.message)
    }
}

impl std::error::Error for ErrorReply {}

pub fn has_status(error: &anyhow::Error, codes: &[u16]) -> bool {
    error.downcast_ref().is_some_and(|it: &ErrorReply| codes.contains(&it.status.as_u16()))
}

/// Whether `error` is a 404 whose error name starts with one of `kinds`, so that the server itself says
/// that the resource does not exist. Any other 404 may come from a proxy or a wrong address, and proves
/// nothing.
pub fn is_not_found(error: &anyhow::Error, kinds: &[&str]) -> bool {
    error.downcast_ref().is_some_and(|refusal: &ErrorReply| {
        refusal.status == StatusCode::NOT_FOUND
            && kinds.iter().any(|kind| refusal.kind.starts_with(kind))
    })
}

fn client(url: &Url, tunnel: Option<&Path>, timeout: Duration) -> Result<Client> {
    let builder = Client::builder().no_proxy().redirect(reqwest::redirect::Policy::none());
    let builder = builder.timeout(timeout).tls_built_in_root_certs(url.scheme() == "https");
    Ok(crate::platform::through(builder, tunnel).build()?)
}

/// The HTTP status of a `GET` of `url`, or `None` if no reply comes.
pub fn status_of(url: &Url, tunnel: Option<&Path>) -> Option<u16> {
    let client = client(url, tunnel, Duration::from_secs(2)).ok()?;
    Some(client.get(url.clone()).send().ok()?.status().as_u16())
}

impl Endpoint {
    pub fn new(url: &Url, remote: &Remote) -> Result<Self> {
        Ok(Self {
            url: url.clone(),
            client: client(url, remote.tunnel_to(url)?, remote.timeout)?,
            timeout: remote.timeout,
            secrets: remote.secrets(),
            silence: OnceCell::new(),
        })
    }

    /// Sends `request`, copies a reply of at most `most` bytes to `body`, and returns its length. The
    /// request is retried if the server is busy or has a temporary error.
    pub fn fetch(
        &self,
        request: impl Fn() -> RequestBuilder,
        most: u64,
        body: &mut dyn Write,
    ) -> Result<u64> {
        if let Some(cause) = self.silence.get() {
            bail!("{cause}");
        }
        let mut tries = 0;
        loop {
            tries += 1;
            let deadline = Instant::now() + self.timeout;
            let reply = request().timeout(self.timeout).send();
            let reply =
                reply.map_err(|error| self.give_up(error.without_url().into(), deadline))?;
            let status = reply.status();
            if status.is_success() {
                return copy(reply, most, deadline, body)
                    .map_err(|error| self.give_up(error, deadline));
            }
            if tries == TRIES || ![429, 500, 502, 503, 504].contains(&status.as_u16()) {
                return Err(self.refusal(reply, deadline).into());
            }
            let wanted = reply.headers().get("retry-after");
            let wanted = wanted.and_then(|seconds| seconds.to_str().ok()?.parse().ok());
            let pause = wanted.map_or(Duration::from_millis(200) * tries, Duration::from_secs);
            std::thread::sleep(pause.min(LONGEST_PAUSE));
        }
    }

    fn give_up(&self, error: anyhow::Error, deadline: Instant) -> anyhow::Error {
        if error.is::<Unsupported>() {
            return error;
        }
        let cause = match Instant::now() >= deadline {
            true => format!("no whole reply came within {} s", self.timeout.as_secs_f64()),
            false => self.without_secrets(&error.root_cause().to_string()),
        };
        anyhow!("{}", self.silence.get_or_init(|| format!("{}: {cause}", self.url)))
    }

    fn refusal(&self, reply: Response, deadline: Instant) -> ErrorReply {
        let (status, mut body) = (reply.status(), Vec::new());
        let _ = copy(reply, 64 << 10, deadline, &mut body);
        let json: serde_json::Value = serde_json::from_slice(&body).unwrap_or_default();
        let text = String::from_utf8_lossy(&body);
        let of_s3 = crate::text::regex!("<Code>([^<]*)<").captures(&text);
        let of_s3 = of_s3.as_ref().map(|found| &found[1]);
        let said = json["error"]["message"].as_str().or(json["error"].as_str()).or(of_s3);
        let said = said.map(|said| format!(": {}", clip(&self.without_secrets(said), 200)));
        let advice = match status.as_u16() {
            401 | 403 | 419 => "; check the token or the keys under [warehouse.properties]",
            300..=399 => "; a redirect is not followed",
            _ => "",
        };
        ErrorReply {
            status,
            kind: json["error"]["type"].as_str().or(of_s3).unwrap_or_default().into(),
            message: format!("{} answered {status}{}{advice}", self.url, said.unwrap_or_default()),
        }
    }

    fn without_secrets(&self, text: &str) -> String {
        starred(text, &self.secrets)
    }
}

/// Replaces each secret with `***`. The longest goes first, since a shorter secret may be a part of it.
fn starred(text: &str, secrets: &[String]) -> String {
    let mut secrets: Vec<&String> = secrets.iter().collect();
    secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
    secrets.into_iter().fold(text.into(), |text, secret| text.replace(secret, "***"))
}

fn copy(mut reply: Response, most: u64, deadline: Instant, body: &mut dyn Write) -> Result<u64> {
    let (mut buffer, mut total) = (vec![0; 64 << 10], 0);
    loop {
        let length = reply.read(&mut buffer)?;
        if length == 0 {
            return Ok(total);
        }
        total += length as u64;
        ensure!(
            total <= most,
            Unsupported(format!("a reply past the limit of {} MiB", most >> 20))
        );
        ensure!(Instant::now() < deadline, "it timed out");
        body.write_all(&buffer[..length])?;
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_secret_that_starts_with_another_is_starred_whole() {
        let secrets = ["sesame".into(), "sesame-seed".into()];
        assert_eq!(super::starred("no sesame-seed, no sesame", &secrets), "no ***, no ***");
    }
}
