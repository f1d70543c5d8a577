//! The Jupyter kernel that a step asks for.

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Kernel {
    /// The kernel's name, as `jupyter kernelspec list` shows it.
    pub name: String,
    /// The kernel's language, in lower case.
    pub language: String,
    /// The name only records which kernel last ran the notebook, so any kernel of the same language will do.
    pub is_only_preferred: bool,
}

impl Kernel {
    const IPYTHON: &str = "python3";

    /// ipykernel, in the course's own Python.
    pub fn ipython() -> Self {
        Self::named(Self::IPYTHON, "python")
    }

    pub fn named(name: &str, language: &str) -> Self {
        Self { name: name.into(), language: language.to_lowercase(), is_only_preferred: false }
    }

    pub fn is_ipython(&self) -> bool {
        self.name == Self::IPYTHON && self.language == "python"
    }
}
