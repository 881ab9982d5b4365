//! Expressions without side effects, and the places that they read.

use super::{Generator, RANDOM_BUFFER_WORDS, RECORD_MEMBERS, Type};

/// Templates of expressions. `$` and a letter is a hole: see [`Generator::fill`].
fn templates(ty: Type) -> &'static [&'static str] {
    match ty {
        Type::Uint => &[
            "($u + $u)",
            "($u - $u)",
            "($u * $u)",
            "($u ^ $u)",
            "($u & $u)",
            "($u | $u)",
            "(~$u)",
            "($u / ($u | 1u))",
            "($u % ($u | 1u))",
            "($u << ($u & 31u))",
            "($u >> ($u & 31u))",
            "min($u, $u)",
            "max($u, $u)",
            "uint($i)",
            "uint($b)",
            "$4[$k]",
            "$2.y",
            "bitfieldExtract($u, int($k), 9)",
            "bitfieldInsert($u, $u, 4, int($k))",
            "bitfieldReverse($u)",
            "uint($f * $f + $f)",
            "uint(dot(vec4($4 & 63u) * $f, vec4($4 & 7u)))",
            "uint((mat2($f, $f, $f, 2.0) * vec2($2 & 15u)).y)",
        ],
        Type::Int => &[
            "($i + $i)",
            "($i - $i)",
            "($i * $i)",
            "(-$i)",
            "($i >> ($u & 31u))",
            "($i / (($i & 255) + 1))",
            "abs($i >> 1)",
            "sign($i)",
            "clamp($i, -9, 100)",
            "int($u)",
            "bitCount($u)",
            "findMSB($u)",
            "$3.z",
            "int(min($f, $f) - $f)",
        ],
        Type::Bool => &[
            "($u < $u)",
            "($i >= $i)",
            "($k == $k)",
            "(($u & 1u) != 0u)",
            "($f > $f)",
            "($b && $b)",
            "($b || $b)",
            "($b ^^ $b)",
            "(!$b)",
            "any(lessThan($4, $4))",
            "all(notEqual($3, $3))",
            "($2 == $2)",
        ],
        Type::Uvec2 => &["uvec2($u, $u)", "($2 + $2)", "($2 * $u)", "$4.wy", "$2.yx", "uvec2($3)"],
        Type::Uvec4 => &[
            "uvec4($u)",
            "uvec4($u, $2, $u)",
            "uvec4($2, $2)",
            "uvec4($3, 1u)",
            "($4 ^ $4)",
            "($4 - $u)",
            "$4.zxxw",
            "mix($4, $4, lessThan($4, $4))",
        ],
        Type::Ivec3 => &[
            "ivec3($i, $i, $i)",
            "ivec3($4.yzw)",
            "($3 * $3)",
            "max($3, $i)",
            "($3 >> 2)",
            "$3.yzx",
        ],
        Type::Array => &["uint[4]($u, $u, $u, $u)", "uint[4](3u, 1u, 4u, 15u)", "$r.list"],
        Type::Record => &["Record($i, $2, $a)"],
    }
}

impl Generator {
    /// An expression whose operators nest about `depth` deep.
    pub(super) fn expression(&mut self, ty: Type, depth: u32) -> String {
        if depth == 0 || self.one_in(5) {
            return self.leaf(ty);
        }
        if self.one_in(10) {
            let condition = self.expression(Type::Bool, depth - 1);
            return format!(
                "({condition} ? {} : {})",
                self.expression(ty, depth - 1),
                self.expression(ty, depth - 1)
            );
        }
        let template = self.pick(templates(ty));
        self.fill(template, depth - 1)
    }

    /// Replaces each hole of a template by an expression.
    pub(super) fn fill(&mut self, template: &str, depth: u32) -> String {
        let mut pieces = template.split('$');
        let mut text = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let (hole, rest) = piece.split_at(1);
            text += &match hole {
                "u" => self.expression(Type::Uint, depth),
                "i" => self.expression(Type::Int, depth),
                "b" => self.expression(Type::Bool, depth),
                "2" => self.expression(Type::Uvec2, depth),
                "3" => self.expression(Type::Ivec3, depth),
                "4" => self.expression(Type::Uvec4, depth),
                "a" => self.expression(Type::Array, depth),
                "r" => self.expression(Type::Record, depth),
                "f" => format!("float({} & 63u)", self.expression(Type::Uint, depth)),
                "k" => self.index(4),
                _ => unreachable!("a template has the hole ${hole}"),
            };
            text += rest;
        }
        text
    }

    fn leaf(&mut self, ty: Type) -> String {
        if !self.one_in(5)
            && let Some(place) = self.place(ty, false)
        {
            return place;
        }
        match ty {
            Type::Uint => format!(
                "{}u",
                self.pick(&[0, 1, 2, 3, 7, 16, 255, 0x8000_0000, u32::MAX, 0x9e37_79b9])
            ),
            Type::Int => format!("({})", self.pick(&[0, 1, -1, 2, -8, 31, i32::MAX])),
            Type::Bool => self.fill("($u > $u)", 0),
            _ => self.fill(templates(ty)[0], 0),
        }
    }

    /// An index below `length`, a power of two.
    fn index(&mut self, length: u32) -> String {
        if self.one_in(3) {
            format!("({} & {}u)", self.leaf(Type::Uint), length - 1)
        } else {
            // Few slots, so that accesses often meet.
            format!("{}u", self.rng.u32(..length.min(8)))
        }
    }

    /// A variable of this type, a part of one, or a word of a buffer.
    pub(super) fn place(&mut self, ty: Type, assigned: bool) -> Option<String> {
        if ty == Type::Uint && self.one_in(3) {
            let buffer = self.pick(&["front", "back"]);
            return Some(format!("{buffer}[{}]", self.index(RANDOM_BUFFER_WORDS as u32)));
        }
        let mut places = Vec::new();
        for variable in self.variables.iter().filter(|variable| variable.assignable || !assigned) {
            add_parts(&variable.name, variable.ty, ty, &mut places);
        }
        (!places.is_empty()).then(|| {
            let place = self.pick(&places);
            self.fill(&place, 0)
        })
    }
}

/// Adds a template for each part of `path`, of type `whole`, that has the type `wanted`.
fn add_parts(path: &str, whole: Type, wanted: Type, places: &mut Vec<String>) {
    let suffixes: &[&str] = match (whole, wanted) {
        _ if whole == wanted => &[""],
        (Type::Uvec2, Type::Uint) => &[".x"],
        (Type::Uvec4 | Type::Array, Type::Uint) => &["[$k]"],
        (Type::Uvec4, Type::Uvec2) => &[".xy", ".wy"],
        (Type::Ivec3, Type::Int) => &[".y"],
        (Type::Record, _) => {
            for (ty, member) in RECORD_MEMBERS {
                add_parts(&format!("{path}.{member}"), ty, wanted, places);
            }
            &[]
        }
        _ => &[],
    };
    places.extend(suffixes.iter().map(|suffix| format!("{path}{suffix}")));
}
