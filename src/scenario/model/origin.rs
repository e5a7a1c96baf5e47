//! Where something was written, so that an error can point at it.

use std::ops::Range;
use std::sync::Arc;

/// A scenario file, or one `KEY=VALUE` from the command line.
#[derive(Debug)]
pub(crate) struct Text {
    pub name: String,
    pub content: String,
    pub is_override: bool,
}

/// A range of bytes in a text. An empty range stands for the text as a whole.
#[derive(Clone, Debug)]
pub(crate) struct Origin {
    pub text: Arc<Text>,
    pub span: Range<usize>,
}

impl Origin {
    pub fn within(&self, span: Range<usize>) -> Self {
        Self { text: self.text.clone(), span }
    }
}
