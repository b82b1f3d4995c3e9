//! Errors that name the cause, show the place and suggest the fix.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

pub type Result<T> = std::result::Result<T, Error>;

/// Stands in a file's text for bytes that could not be decoded.
pub const UNREADABLE: char = char::REPLACEMENT_CHARACTER;
pub const SAVE_AS_UTF_8: &str = "save the file as UTF-8: in Notepad, choose that encoding under Save As; in Excel, \"CSV UTF-8\"";

/// A named text that errors can point into.
#[derive(Debug)]
pub struct Source {
    pub name: String,
    pub text: String,
    /// Its line in the file, of which it may be a part.
    pub first_line: usize,
}

impl Source {
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Arc<Self> {
        Arc::new(Self { name: name.into(), text: text.into(), first_line: 1 })
    }

    pub fn place(self: &Arc<Self>, bytes: Range<usize>) -> Place {
        Place { source: self.clone(), bytes }
    }
}

#[derive(Clone, Debug)]
pub struct Place {
    source: Arc<Source>,
    bytes: Range<usize>,
}

impl Place {
    pub fn error(&self, message: impl Into<String>) -> Error {
        Error::input(message).at(self)
    }

    /// Whether both are the same stretch of the same text.
    pub(crate) fn is_same_as(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.source, &other.source) && self.bytes == other.bytes
    }

    /// "points.csv:3".
    pub fn file_and_line(&self) -> String {
        let before = self.source.text.bytes().take(self.bytes.start);
        format!(
            "{}:{}",
            self.source.name,
            self.source.first_line + before.filter(|&byte| byte == b'\n').count()
        )
    }

    pub fn text(&self) -> &str {
        self.source.text.get(self.bytes.clone()).unwrap_or_default()
    }
}

/// A string from the user, with where it was written.
#[derive(Clone, Debug)]
pub struct Text {
    pub value: String,
    pub place: Place,
}

impl Text {
    /// A string that is a source of its own, such as a command-line argument.
    pub fn standalone(name: &str, value: &str) -> Self {
        Self { value: value.into(), place: Source::new(name, value).place(0..value.len()) }
    }

    pub fn error(&self, message: impl Into<String>) -> Error {
        self.place.error(message)
    }

    /// Where these bytes of the value were written; the whole string where escapes hide that.
    pub fn place_of(&self, bytes: Range<usize>) -> Place {
        let Some(offset) = self.place.text().find(&self.value) else { return self.place.clone() };
        let start = self.place.bytes.start + offset;
        self.place.source.place(start + bytes.start..start + bytes.end)
    }
}

/// Whose fault an error is, which decides the exit code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    Input,
    Surroundings,
    Interrupted,
}

#[derive(Clone, Debug)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug)]
struct Details {
    fault: Fault,
    message: String,
    place: Option<Place>,
    label: Option<String>,
    help: Option<String>,
}

impl Error {
    fn new(fault: Fault, message: String) -> Self {
        Self(Box::new(Details { fault, message, place: None, label: None, help: None }))
    }

    pub fn input(message: impl Into<String>) -> Self {
        Self::new(Fault::Input, message.into())
    }

    pub fn surroundings(message: impl Into<String>) -> Self {
        Self::new(Fault::Surroundings, message.into())
    }

    pub fn interrupted() -> Self {
        Self::new(Fault::Interrupted, "interrupted".into())
    }

    pub fn at(mut self, place: &Place) -> Self {
        self.0.place = Some(place.clone());
        self
    }

    /// Adds the words that stand under the place.
    pub fn label(mut self, label: impl Into<String>) -> Self {
        self.0.label = Some(label.into());
        self
    }

    /// Puts some words before its message.
    pub(crate) fn within(mut self, circumstance: &str) -> Self {
        self.0.message = format!("{circumstance}, {}", self.0.message);
        self
    }

    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.0.help = Some(help.into());
        self
    }

    /// Suggests the known word nearest to a misspelt one, or else gives the `fallback` help.
    pub fn suggest<'a>(
        self,
        word: &str,
        known: impl IntoIterator<Item = &'a str>,
        fallback: impl Into<String>,
    ) -> Self {
        match nearest(word, known) {
            Some(name) => self.help(format!("did you mean `{name}`?")),
            None => self.help(fallback),
        }
    }

    /// The cause and the fix on one line, for a table.
    pub fn brief(&self) -> String {
        let Details { message, label, help, .. } = &*self.0;
        [Some(message), label.as_ref(), help.as_ref()]
            .into_iter()
            .flatten()
            .cloned()
            .collect::<Vec<_>>()
            .join("; ")
    }

    pub fn fault(&self) -> Fault {
        self.0.fault
    }
}

/// The known word that `word` is most likely a misspelling of.
pub fn nearest<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word = word.to_lowercase();
    let length = word.chars().count();
    let scored =
        known.into_iter().filter(|name| name.len().abs_diff(word.len()) <= 8).map(|name| {
            let shares_stem =
                length.min(name.len()) >= 4 && (name.starts_with(&word) || word.starts_with(name));
            let distance = strsim::osa_distance(&word, &name.to_lowercase());
            (if shares_stem { distance.min(1) } else { distance }, name)
        });
    scored
        .filter(|&(distance, _)| distance <= length / 3)
        .min_by_key(|found| found.0)
        .map(|found| found.1)
}

/// "`a`, `b`, `c`".
pub fn quoted_list<'a>(words: impl IntoIterator<Item = &'a str>) -> String {
    words.into_iter().map(|word| format!("`{word}`")).collect::<Vec<_>>().join(", ")
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Details { message, place, label, help, .. } = &*self.0;
        let mut group = Group::with_title(Level::ERROR.primary_title(message));
        if let Some(Place { source, bytes }) = place {
            let bytes = if source.text.get(bytes.clone()).is_some() { bytes.clone() } else { 0..0 };
            let mark = AnnotationKind::Primary.span(bytes).label(label.as_deref());
            group = group.element(
                Snippet::source(&source.text)
                    .line_start(source.first_line)
                    .path(&source.name)
                    .annotation(mark),
            );
        }
        let group = group.elements(help.as_ref().map(|help| Level::HELP.message(help)));
        f.write_str(&Renderer::plain().render(&[group]))
    }
}

impl std::error::Error for Error {}
