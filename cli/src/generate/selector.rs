//! The names and patterns by which an option chooses types and fields.

use std::cell::{Cell, OnceCell};

/// A full name, `namespace.*` or `*`. It remembers whether it has matched, for one run.
#[derive(Clone, Debug)]
pub struct Selector {
    text: String,
    has_matched: Cell<bool>,
    /// A full name that ends with the text, to suggest if nothing matches.
    suggestion: OnceCell<String>,
}

impl Selector {
    pub fn new(text: &str) -> Self {
        Self { text: text.to_owned(), has_matched: Cell::new(false), suggestion: OnceCell::new() }
    }

    pub fn is_everything(&self) -> bool {
        self.text == "*"
    }

    /// Whether this is `name`, or a pattern that covers it.
    pub fn covers(&self, name: &str) -> bool {
        match self.text.strip_suffix('*').filter(|it| it.is_empty() || it.ends_with('.')) {
            Some(prefix) => self.record(name.starts_with(prefix)),
            None => self.names(name),
        }
    }

    /// Whether this is exactly `name`.
    pub fn names(&self, name: &str) -> bool {
        if name.strip_suffix(&self.text).is_some_and(|rest| rest.ends_with('.')) {
            self.suggestion.get_or_init(|| name.to_owned());
        }
        self.record(name == self.text)
    }

    fn record(&self, matches: bool) -> bool {
        self.has_matched.set(self.has_matched.get() || matches);
        matches
    }

    /// Fails if nothing has matched. `option` says what this selector was given for.
    pub fn check_matched(&self, option: std::fmt::Arguments<'_>) -> Result<(), String> {
        let hint = match self.suggestion.get() {
            _ if self.has_matched.get() => return Ok(()),
            Some(name) => format!(": give the full name, such as {name:?}"),
            None => String::new(),
        };
        Err(format!("{:?} matches nothing that {option} applies to{hint}", self.text))
    }
}

/// `name` within `namespace`.
pub fn full_name(namespace: Option<&str>, name: &str) -> String {
    namespace.map_or_else(|| name.to_owned(), |namespace| format!("{namespace}.{name}"))
}
