//! One line of progress at the bottom of a terminal. We avoid indicatif: it links libm, which slows every start.

use console::{Term, truncate_str};

/// It is cleared when it is dropped.
pub(crate) struct StatusLine(Term);

impl StatusLine {
    /// `None` unless standard error is a terminal that can clear a line.
    pub fn open() -> Option<Self> {
        let terminal = Term::stderr();
        if terminal.is_term() && !console::is_dumb() { Some(Self(terminal)) } else { None }
    }

    pub fn show(&self, text: &str) {
        // A line that wraps could not be cleared.
        let (_, columns) = self.0.size();
        self.clear();
        let _ = self.0.write_str(&truncate_str(text, usize::from(columns).saturating_sub(1), ""));
    }

    pub fn clear(&self) {
        let _ = self.0.clear_line();
    }
}

impl Drop for StatusLine {
    fn drop(&mut self) {
        self.clear();
    }
}
