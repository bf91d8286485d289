//! A set of macros.

use std::collections::HashSet;

use indexmap::IndexMap;

use crate::plan::pass::Pass;
use crate::request::args::Flag;

/// The macros of one pass: the compiler's own by name, then those of `-D` in their order.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Defines(IndexMap<String, String>);

impl Defines {
    /// A macro's replacement text, quotes included.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }

    /// Each name with its replacement text. A function-like macro's name ends in its parameters.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(name, value)| (name.as_str(), value.as_str()))
    }

    pub(super) fn set(&mut self, name: impl Into<String>, value: impl ToString) {
        self.0.insert(name.into(), value.to_string());
    }

    /// Defines each name as 1.
    pub(super) fn enable(&mut self, names: &[&str]) {
        for &name in names {
            self.set(name, 1);
        }
    }

    /// The compiler's macros in the order of their names, changed by the user's `-D` and `-U`.
    pub(super) fn followed_by(mut self, pass: &Pass<'_>) -> Self {
        self.0.sort_keys();
        self.changed_by(&users_macros(pass))
    }

    /// The macros that a compiler says that it gives its preprocessor. The flags of `pass` tell which of them are the user's.
    pub(in crate::plan) fn as_given(macros: &[Macro], pass: &Pass<'_>) -> Self {
        let users: HashSet<String> = users_macros(pass).iter().map(Macro::name).collect();
        let (users, own): (Vec<Macro>, Vec<Macro>) =
            macros.iter().cloned().partition(|found| users.contains(&found.name()));
        let mut defines = Self::default().changed_by(&own);
        defines.0.sort_keys();
        defines.changed_by(&users)
    }

    fn changed_by(self, macros: &[Macro]) -> Self {
        // Removal from an ordered map takes linear time, so `-U` leaves a hole instead.
        let mut by_name: IndexMap<String, Option<Definition>> = IndexMap::new();
        for (head, body) in self.0 {
            let definition = Definition { head, body };
            by_name.insert(definition.name().to_owned(), Some(definition));
        }
        for change in macros {
            let definition = match change {
                Macro::Defined(text) => Some(Definition::parse(text)),
                Macro::Undefined(_) => None,
            };
            by_name.insert(change.name(), definition);
        }
        Self(by_name.into_values().flatten().map(|definition| (definition.head, definition.body)).collect())
    }
}

/// The value of a `-D`, such as `NAME=1`, or of a `-U`.
#[derive(Clone, Debug)]
pub(in crate::plan) enum Macro {
    Defined(String),
    Undefined(String),
}

impl Macro {
    fn name(&self) -> String {
        let (Self::Defined(text) | Self::Undefined(text)) = self;
        Definition::parse(text).name().to_owned()
    }
}

fn users_macros(pass: &Pass<'_>) -> Vec<Macro> {
    let mut macros = Vec::new();
    for arg in pass.flags.iter() {
        let change = match arg.flag {
            Flag::Define => Macro::Defined,
            Flag::Undefine => Macro::Undefined,
            _ => continue,
        };
        let items = if pass.is_nvccs_own { arg.items() } else { vec![arg.value.clone()] };
        macros.extend(items.iter().map(|item| change(item.to_string_lossy().into_owned())));
    }
    macros
}

struct Definition {
    /// The name, with the parameters if there are any.
    head: String,
    body: String,
}

impl Definition {
    /// Reads the value of `-D`.
    fn parse(text: &str) -> Self {
        let (head, body) = text.split_once('=').unwrap_or((text, "1"));
        // The preprocessor ends a definition at a line break.
        let body = body.lines().next().unwrap_or_default();
        Self { head: head.trim().to_owned(), body: body.trim().to_owned() }
    }

    fn name(&self) -> &str {
        self.head.split('(').next().unwrap_or_default().trim()
    }
}
