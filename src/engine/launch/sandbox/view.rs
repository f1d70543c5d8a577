//! The files that a sandbox can see, as arguments for bubblewrap.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::course::Allowed;

const SYSTEM: [&str; 7] = ["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32"];
/// The name prefixes of the entries of `/etc` that programs need. Other entries may hold a secret.
const SETTINGS: &str = "R alternatives ca-certificates.conf crypto-policies fonts gai.conf java ld.so. \
    locale localtime magic mime.types nsswitch.conf os-release protocols python services terminfo \
    timezone";
const CERTIFICATES: [&str; 6] = [
    "/etc/ssl/certs",
    "/etc/ssl/cert.pem",
    "/etc/ssl/openssl.cnf",
    "/etc/pki/tls/certs",
    "/etc/pki/ca-trust",
    "/etc/ca-certificates",
];

/// The mounts, by their path inside the sandbox. A folder sorts ahead of its contents, which is the
/// order that they must be mounted in.
#[derive(Default)]
pub struct View(BTreeMap<PathBuf, MountKind>);

enum MountKind {
    /// A bind mount: bubblewrap's option, and the path outside the sandbox.
    Shows(&'static str, PathBuf),
    Link(PathBuf),
    Empty,
}

impl View {
    /// The system's programs and libraries. The caller's own folders are hidden if they lie among those.
    pub fn of_the_system(course: &Path) -> Self {
        let mut view = Self::default();
        let is_needed = |path: &PathBuf| {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            SETTINGS.split_whitespace().any(|start| name.starts_with(start))
        };
        let settings = Path::new("/etc").read_dir().into_iter().flatten().flatten();
        let mut paths: Vec<PathBuf> =
            SYSTEM.iter().chain(&CERTIFICATES).map(PathBuf::from).collect();
        paths.extend(settings.map(|entry| entry.path()).filter(is_needed));
        view.read_only(&paths);
        let cache = crate::files::cache_folder().ok();
        let own = [std::env::home_dir(), Some(".".into()), Some(course.join(".")), cache];
        for folder in own.iter().flatten().filter_map(|folder| dunce::canonicalize(folder).ok()) {
            // A deep folder such as `/usr/src/app` is the user's own, but `/usr/bin` must stay visible.
            if view.shows(&folder) && folder.components().count() > 3 {
                view.0.insert(folder, MountKind::Empty);
            }
        }
        view
    }

    pub fn add(&mut self, option: &'static str, real: &Path, seen: &Path) {
        self.0.insert(seen.into(), MountKind::Shows(option, real.into()));
    }

    /// Mounts each of `paths` that exists read-only, at the same path as outside.
    pub fn read_only(&mut self, paths: &[PathBuf]) {
        for path in paths.iter().filter(|path| path.exists()).collect::<BTreeSet<_>>() {
            if self.shows(path) {
                continue;
            }
            // Keep a symlink as a symlink, since a program finds its libraries relative to its real path.
            match (path.is_symlink(), dunce::canonicalize(path)) {
                (true, Ok(real)) => {
                    self.0.insert(path.clone(), MountKind::Link(real.clone()));
                    self.read_only(&[real]);
                }
                _ => self.add("--ro-bind", path, path),
            }
        }
    }

    pub fn open(&mut self, allowed: &Allowed, course: &Path) -> Result<()> {
        for (option, folders) in [("--ro-bind", &allowed.read), ("--bind", &allowed.write)] {
            for folder in folders {
                let cannot =
                    || format!("`{folder}` under [sandbox-allows] in course.toml cannot be opened");
                let real = dunce::canonicalize(course.join(folder)).with_context(cannot)?;
                let is_own = Path::new("/tmp").starts_with(&real) || real.starts_with("/proc");
                ensure!(!is_own, "{}: the sandbox has its own", cannot());
                self.add(option, &real, &real);
                if Path::new(folder).is_absolute() {
                    self.read_only(&[folder.into()]);
                }
            }
        }
        if allowed.network {
            self.read_only(&["/etc/resolv.conf".into()]);
        }
        Ok(())
    }

    /// Whether an existing mount or symlink already makes the host's `path` visible at the same path.
    fn shows(&self, path: &Path) -> bool {
        match path.ancestors().find_map(|folder| self.0.get_key_value(folder)) {
            Some((seen, MountKind::Shows(_, real))) => seen == real,
            Some((_, MountKind::Link(_))) => true,
            Some((_, MountKind::Empty)) | None => false,
        }
    }

    /// The entries directly under `/tmp` that are mounted or have a mount inside them.
    pub fn folders_in_tmp(&self) -> BTreeSet<PathBuf> {
        let is_in_tmp = |folder: &&Path| folder.parent() == Some(Path::new("/tmp"));
        self.0.keys().filter_map(|path| path.ancestors().find(is_in_tmp)).map(Into::into).collect()
    }

    pub fn arguments(mut self) -> Vec<OsString> {
        // `/tmp` is part of a lesson's state. A tmpfs keeps the mount points that bubblewrap creates
        // out of it.
        for folder in self.folders_in_tmp() {
            self.0.entry(folder).or_insert(MountKind::Empty);
        }
        let mut words: Vec<OsString> = ["--proc", "/proc", "--dev", "/dev"].map(Into::into).into();
        // `/proc` is read-only too: in a sandbox that root starts, a page could change the kernel's
        // settings there.
        let mut sealed = ["/proc", "/dev", "/"].map(PathBuf::from).to_vec();
        for (seen, place) in self.0 {
            match place {
                MountKind::Shows(option, real) => words.extend([option.into(), real.into()]),
                MountKind::Link(real) => words.extend(["--symlink".into(), real.into()]),
                MountKind::Empty => {
                    words.push("--tmpfs".into());
                    sealed.push(seen.clone());
                }
            }
            words.push(seen.into());
        }
        words.extend(sealed.into_iter().flat_map(|folder| ["--remount-ro".into(), folder.into()]));
        words
    }
}
