//! The Jupyter kernel that a step asks for.

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Kernel {
    /// As `jupyter kernelspec list` has it.
    pub name: String,
    /// In lower case.
    pub language: String,
    /// The page only says where it last ran, so another kernel for its language will do.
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
