//! A part: a node that has been classified by its own markup and words, but not yet by its neighbours.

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
    /// The start of an unknown element. If it `is_open`, the parts that follow are inside it.
    Element {
        is_open: bool,
    },
    /// Code in a language that is not run.
    Foreign(String),
    /// Text that may hold code or output but cannot be read, with the reason.
    Unreadable(String),
    /// Text that is certainly neither code nor output, with the reason.
    Illustration(String),
    /// The opening or closing line of a fence that holds ordinary page content.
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
    /// Whether this kind is transparent: the parts above and below it still count as neighbours.
    pub fn is_transparent(&self) -> bool {
        matches!(
            self,
            Self::Comment | Self::Wrapper | Self::Hidden(_) | Self::Image | Self::Element { .. }
        )
    }

    pub fn is_text(&self) -> bool {
        matches!(self, Self::Prose | Self::Heading(_) | Self::LeadIn(_))
    }
}
