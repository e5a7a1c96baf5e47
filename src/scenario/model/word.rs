//! Enums whose values a scenario file gives as words.

/// An enum with a word for each value.
pub(crate) trait Word: Copy + 'static {
    /// Every value, in the order of [`WORDS`](Self::WORDS).
    const VALUES: &[Self];
    const WORDS: &[&str];

    /// The word for this value.
    fn word(self) -> &'static str;
}

/// Declares an enum, with each value's word beside it.
macro_rules! words {
    ($(#[$doc:meta])* $name:ident { $($value:ident = $word:literal),+ $(,)? }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $name {
            $(#[doc = $word] $value),+
        }

        impl $crate::scenario::Word for $name {
            const VALUES: &[Self] = &[$(Self::$value),+];
            const WORDS: &[&str] = &[$($word),+];

            fn word(self) -> &'static str {
                Self::WORDS[self as usize]
            }
        }
    };
}
pub(crate) use words;
