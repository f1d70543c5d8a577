//! The buckets that a course's readers start with.

use super::compose::{Compose, Container};
use super::pages::groups;
use super::{CourseSurvey, InitDraft};
use crate::course::is_bucket_name;
use crate::text::regex;

pub fn of(compose: &Compose, survey: &CourseSurvey, draft: &mut InitDraft) -> Vec<String> {
    let mut buckets: Vec<String> =
        compose.containers.iter().flat_map(|it| buckets_made_by(&it.command)).collect();
    let copying = compose
        .containers
        .iter()
        .filter(|it| makes_buckets(it) && regex!(" (?:cp|mirror|sync) ").is_match(&it.command));
    draft.doubt(copying.map(|it| format!("`{}`", it.name)), |names| {
            format!("{names} copies files into a bucket, and the service starts empty. If pages need those, use a `prelude`")
        });
    let values = || compose.containers.iter().flat_map(|it| &it.env);
    let listed = values()
        .filter(|(name, _)| *name == "MINIO_DEFAULT_BUCKETS")
        .flat_map(|(_, list)| list.split([',', ';']));
    buckets.extend(listed.filter_map(|bucket| bucket.trim().split(':').next()).map(String::from));
    if buckets.is_empty() && !survey.has("create_bucket(") && !survey.has("make_bucket(") {
        let named = regex!(r"s3a?://([-\w.]+)");
        buckets =
            values().flat_map(|(_, value)| groups(named, value)).chain(survey.all(named)).collect();
        draft.doubt(buckets.clone(), |names| {
            format!("nothing shows how readers get the bucket {names}. It is under `buckets`")
        });
    }
    buckets.retain(|bucket| is_bucket_name(bucket));
    buckets.sort();
    buckets.dedup();
    buckets
}

/// Whether a container only sets up the S3 store. The `buckets` key replaces such a container.
pub fn makes_buckets(container: &Container) -> bool {
    regex!(r"(?:^|/)(?:mc|minio-client|aws-cli)$").is_match(&container.image)
        || (container.command.contains(" mb ") && !container.command.contains("server "))
}

/// The buckets that `command` creates: with `mc mb` or `aws s3 mb`, also in a loop, or with `mkdir` in
/// MinIO's data folder.
fn buckets_made_by(command: &str) -> Vec<String> {
    let lists =
        groups(regex!(r"\bmb +([^;&|\n]+)|\bmkdir +-p +(/(?:data|export)/[^;&|\n]+)"), command);
    let names = lists.iter().flat_map(|list| groups(regex!(r"(?:s3:/|[-\w]+)/([-\w.${}]+)"), list));
    let (looped, mut all): (Vec<String>, Vec<String>) =
        names.partition(|name| name.starts_with('$'));
    if !looped.is_empty() {
        let lists = groups(regex!(r"\bfor \w+ in ([^;\n]+)"), command);
        all.extend(lists.iter().flat_map(|list| list.split_whitespace()).map(String::from));
    }
    all
}
