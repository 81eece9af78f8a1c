use std::cell::{Cell, OnceCell};

use memchr::memmem;

/// Text to match in, with what several patterns may want to know of it, each worked out once.
pub(crate) struct Haystack<'a> {
    pub(crate) text: &'a [u8],
    is_ascii: OnceCell<bool>,
    folds_simply: OnceCell<bool>,
    buffer: Cell<Option<&'a mut Vec<u8>>>,
    folded: OnceCell<&'a [u8]>,
}

impl<'a> Haystack<'a> {
    pub(crate) fn new(text: &'a [u8], buffer: &'a mut Vec<u8>) -> Self {
        let buffer = Cell::new(Some(buffer));
        Self {
            text,
            is_ascii: OnceCell::new(),
            folds_simply: OnceCell::new(),
            buffer,
            folded: OnceCell::new(),
        }
    }

    pub(super) fn is_ascii(&self) -> bool {
        *self.is_ascii.get_or_init(|| self.text.is_ascii())
    }

    /// Whether the text lacks the Kelvin sign and the long s, which match `k` and `s`.
    pub(super) fn folds_simply(&self) -> bool {
        let lacks = |character: &str| memmem::find(self.text, character.as_bytes()).is_none();
        *self.folds_simply.get_or_init(|| self.is_ascii() || (lacks("\u{212a}") && lacks("\u{17f}")))
    }

    /// The text with ASCII letters in lower case. Every offset stays the same.
    pub(super) fn folded(&self) -> &'a [u8] {
        self.folded.get_or_init(|| {
            let buffer = self.buffer.take().expect("this runs once");
            buffer.clear();
            buffer.extend(self.text.iter().map(u8::to_ascii_lowercase));
            buffer
        })
    }
}
