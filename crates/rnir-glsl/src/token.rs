//! Tokens, and runs of them.

use crate::names::Symbol;
use crate::source_map::Place;

macro_rules! token_kinds {
    ($($punctuator:ident = $text:literal,)*) => {
        /// What a token is. Keywords are identifiers until the parser looks them up.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Kind {
            Identifier,
            /// Digits and what may follow them, not yet known to be well formed.
            Number,
            /// Text in double quotes, which are part of its spelling.
            String,
            /// A character that starts no token. It is an error only if it reaches the parser.
            Stray,
            /// The end of the source, of a directive or of a macro's argument.
            End,
            /// Where a macro's replacement ends, among the tokens that wait to be scanned again.
            EndOfMacro,
            $($punctuator,)*
        }

        impl Kind {
            /// The spelling of a punctuator.
            pub fn text(self) -> Option<&'static str> {
                match self {
                    $(Self::$punctuator => Some($text),)*
                    _ => None,
                }
            }
        }
    };
}

token_kinds! {
    LeftParen = "(", RightParen = ")", LeftBracket = "[", RightBracket = "]",
    LeftBrace = "{", RightBrace = "}",
    Dot = ".", Comma = ",", Colon = ":", Semicolon = ";", Question = "?",
    Plus = "+", Minus = "-", Star = "*", Slash = "/", Percent = "%",
    Not = "!", Tilde = "~", And = "&", Or = "|", Xor = "^",
    AndAnd = "&&", OrOr = "||", XorXor = "^^", ShiftLeft = "<<", ShiftRight = ">>",
    Less = "<", Greater = ">", LessEqual = "<=", GreaterEqual = ">=", Equal = "==", NotEqual = "!=",
    Increment = "++", Decrement = "--",
    Assign = "=", PlusAssign = "+=", MinusAssign = "-=", StarAssign = "*=", SlashAssign = "/=",
    PercentAssign = "%=", AndAssign = "&=", OrAssign = "|=", XorAssign = "^=",
    ShiftLeftAssign = "<<=", ShiftRightAssign = ">>=",
    Hash = "#", HashHash = "##",
}

impl Kind {
    /// How tightly a binary operator binds, from 1 up. Other tokens have 0.
    pub fn precedence(self) -> u8 {
        match self {
            Self::OrOr => 1,
            Self::XorXor => 2,
            Self::AndAnd => 3,
            Self::Or => 4,
            Self::Xor => 5,
            Self::And => 6,
            Self::Equal | Self::NotEqual => 7,
            Self::Less | Self::Greater | Self::LessEqual | Self::GreaterEqual => 8,
            Self::ShiftLeft | Self::ShiftRight => 9,
            Self::Plus | Self::Minus => 10,
            Self::Star | Self::Slash | Self::Percent => 11,
            _ => 0,
        }
    }

    /// The binary operator of a compound assignment.
    pub fn compound_operator(self) -> Option<Self> {
        Some(match self {
            Self::PlusAssign => Self::Plus,
            Self::MinusAssign => Self::Minus,
            Self::StarAssign => Self::Star,
            Self::SlashAssign => Self::Slash,
            Self::PercentAssign => Self::Percent,
            Self::AndAssign => Self::And,
            Self::OrAssign => Self::Or,
            Self::XorAssign => Self::Xor,
            Self::ShiftLeftAssign => Self::ShiftLeft,
            Self::ShiftRightAssign => Self::ShiftRight,
            _ => return None,
        })
    }
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct TokenFlags: u8 {
        /// White space or a comment comes before it.
        const AFTER_SPACE = 1;
        /// It is the first token of its line.
        const STARTS_LINE = 2;
        /// It names a macro, but was met in that macro's own replacement, and so stays for good.
        const FINAL = 4;
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub kind: Kind,
    pub flags: TokenFlags,
    /// The bytes that it takes in the source, saturated. Only messages use it.
    pub length: u16,
    /// The spelling, unless it is a punctuator.
    pub symbol: Symbol,
    /// Where it is written, as a position of the source map.
    pub position: u32,
    /// The use of a macro that it is in the replacement of, or 0.
    pub expansion: u32,
}

impl Token {
    pub fn place(self) -> Place {
        let end = self.position + u32::from(self.length);
        Place { start: self.position, end, expansion: self.expansion }
    }
}

/// A run of the preprocessor's output, by the numbers of its first and last token.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Span {
    pub first: u32,
    pub last: u32,
}

impl Span {
    pub fn of(token: usize) -> Self {
        Self { first: token as u32, last: token as u32 }
    }

    /// The span that covers both.
    pub fn to(self, other: Self) -> Self {
        Self { first: self.first.min(other.first), last: self.last.max(other.last) }
    }
}
