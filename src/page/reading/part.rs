//! A node, once its own words have been read. Its neighbours play no part yet.

use crate::page::markup::node::Node;
use crate::page::promise::language::Language;

pub type Part = Node<Kind>;

#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    Prose,
    Heading(usize),
    LeadIn(LeadIn),
    Comment,
    Code(Language),
    /// Code that the site runs and does not show.
    Hidden(Language),
    /// Code in a notebook.
    Cell,
    /// Output that is not compared, for this reason.
    Uncompared(String),
    /// Commands at a prompt, each with its output.
    Session,
    Output,
    /// A line under plain output that is either more of it or a heading.
    OutputOrHeading,
    /// A fence with no language.
    Untagged,
    Indented,
    /// JSON or CSV, which a program may print and may read.
    Data(String),
    /// YAML and the like, which a program more often reads.
    Settings(String),
    /// A table of the page's own markup.
    Table,
    Image,
    /// The start of an element that is not known. If it `is_open`, the parts that follow are in it.
    Element {
        is_open: bool,
    },
    /// Code in a language that is not run.
    Foreign(String),
    /// It may hold code or output and cannot be read, for this reason.
    Unreadable(String),
    /// It is surely neither code nor output, for this reason.
    Illustration(String),
    /// A fence around more of the page.
    Wrapper,
}

/// Words that announce output.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LeadIn {
    /// "What to expect:".
    Sure,
    /// "You should see:", which code may follow too.
    Likely,
    /// A section called "Output", which may just as well be about printing.
    Heading,
}

impl Kind {
    /// Whether the parts above and below it are neighbours all the same.
    pub fn parts_nothing(&self) -> bool {
        matches!(
            self,
            Self::Comment | Self::Wrapper | Self::Hidden(_) | Self::Image | Self::Element { .. }
        )
    }

    pub fn is_text(&self) -> bool {
        matches!(self, Self::Prose | Self::Heading(_) | Self::LeadIn(_))
    }
}
