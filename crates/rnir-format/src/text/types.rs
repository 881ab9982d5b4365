//! Types and their declarations.

use rnir_ir::spv::{Dim, ImageFormat};
use rnir_ir::{
    ArrayType, BaseType, BlockKind, ImageType, Length, Member, PointerType, StructType, Type,
};

use super::{Parsed, Parser, define, look_up};

/// A scalar, vector or matrix: `bool`, `u8`, `f32x4`, `f16x3x2`.
pub(super) fn numeric_type(word: &str) -> Option<Type> {
    let mut parts = word.split('x');
    let (base, bits) = match parts.next()?.split_at_checked(1)? {
        ("b", "ool") => (BaseType::Bool, "1"),
        ("u", bits) => (BaseType::Uint, bits),
        ("i", bits) => (BaseType::Int, bits),
        ("f", bits) => (BaseType::Float, bits),
        _ => return None,
    };
    let vector =
        Type::try_vector(base, bits.parse().ok()?, parts.next().unwrap_or("1").parse().ok()?)?;
    match (parts.next(), parts.next()) {
        (None, _) => Some(vector),
        (Some(columns), None) => Type::try_matrix(vector, columns.parse().ok()?),
        _ => None,
    }
}

impl Parser<'_> {
    pub(super) fn at_type(&self) -> bool {
        self.token.is_symbol('$')
            || matches!(self.token.text, "void" | "array" | "ptr" | "image" | "sampler" | "sampled")
            || numeric_type(self.token.text).is_some()
    }

    pub(super) fn ty(&mut self) -> Parsed<Type> {
        let first = self.token;
        let ty = self.nested(Self::unchecked_type)?;
        first.answers_for(self.validator.check_type(&self.module, ty))?;
        Ok(ty)
    }

    fn unchecked_type(&mut self) -> Parsed<Type> {
        if !self.at_type() {
            return Err(self.expected("a type"));
        }
        let first = self.advance();
        if self.awaited_structs.contains_key(first.text) {
            return Err(
                first.fault(format!("only a pointer can name {first} above its declaration"))
            );
        }
        match first.text {
            _ if first.is_symbol('$') => look_up(&self.types, first, "type that is declared above"),
            "array" => self.array(),
            "ptr" => self.pointer(),
            "image" => self.image(),
            "sampler" => Ok(self.module.sampler_type()),
            "sampled" => {
                self.expect("<")?;
                let image = self.ty()?;
                self.expect(">")?;
                Ok(self.module.sampled_image_type(image))
            }
            word => Ok(numeric_type(word).unwrap_or(Type::VOID)),
        }
    }

    /// The entries that may follow a type's two parameters, and the closing bracket.
    fn options(&mut self, entry: impl FnMut(&mut Self) -> Parsed<bool>) -> Parsed {
        if self.take(",") { self.entries(">", entry) } else { self.expect(">") }
    }

    fn array(&mut self) -> Parsed<Type> {
        self.expect("<")?;
        let mut array = ArrayType::new(self.ty()?, Length::Runtime);
        self.expect(",")?;
        if self.token.is_symbol('@') {
            array.length = Length::Spec(self.constant(Type::VOID)?);
        } else if !self.take("runtime") {
            array.length = Length::Known(self.integer()?);
        }
        self.options(|parser| {
            Ok(parser.count("stride", &mut array.stride)?
                || parser.annotation(&mut array.annotations)?)
        })?;
        Ok(self.module.array_type(array))
    }

    fn pointer(&mut self) -> Parsed<Type> {
        self.expect("<")?;
        let modes = self.flag_set("a mode")?;
        self.expect(",")?;
        let pointee = if self.token.is_symbol('$') {
            let symbol = self.advance();
            *self.types.entry(symbol.text).or_insert_with(|| {
                self.awaited_structs.insert(symbol.text, symbol);
                self.module.add_struct(StructType::default())
            })
        } else {
            self.ty()?
        };
        let mut pointer = PointerType::new(pointee, modes);
        self.options(|parser| parser.count("stride", &mut pointer.stride))?;
        Ok(self.module.pointer_type(pointer))
    }

    fn image(&mut self) -> Parsed<Type> {
        self.expect("<")?;
        let texel = self.word("the type of a texel", numeric_type)?;
        self.expect(",")?;
        let mut image = ImageType::new(texel, self.dim()?);
        self.options(|parser| {
            Ok(parser.switch("depth", &mut image.depth, Some(true))
                || parser.switch("maybe_depth", &mut image.depth, None)
                || parser.switch("arrayed", &mut image.arrayed, true)
                || parser.switch("multisampled", &mut image.multisampled, true)
                || parser.switch("storage", &mut image.storage, true)
                || parser.field("format", &mut image.format, |parser| {
                    parser.enumerant("an image format", ImageFormat::from_name, ImageFormat)
                })?)
        })?;
        Ok(self.module.image_type(image))
    }

    pub(super) fn dim(&mut self) -> Parsed<Dim> {
        self.word("a dimension, such as 2D or Cube", Dim::from_name)
    }

    /// What follows `type`.
    pub(super) fn type_declaration(&mut self) -> Parsed {
        let symbol = self.symbol('$')?;
        self.expect("=")?;
        let ty = if self.at_type() {
            self.ty()?
        } else {
            let (generic, _) = self.generic()?;
            self.module.generic_type(generic)
        };
        symbol.answers_for(self.validator.check_type(&self.module, ty))?;
        if self.awaited_structs.contains_key(symbol.text) {
            return Err(symbol.fault(format!("{symbol} is no struct, and is used above")));
        }
        define(&mut self.types, symbol, ty)
    }

    /// What follows `struct`.
    pub(super) fn struct_declaration(&mut self) -> Parsed {
        let symbol = self.symbol('$')?;
        let mut definition = StructType::default();
        definition.name = self.debug_name(symbol)?;
        self.parenthesized(|parser| {
            Ok(parser.switch("block", &mut definition.block, BlockKind::Interface)
                || parser.switch("buffer_block", &mut definition.block, BlockKind::Buffer)
                || parser.annotation(&mut definition.annotations)?)
        })?;
        self.expect("{")?;
        while !self.take("}") {
            definition.members.push(self.member()?);
            if !self.take(",") {
                self.end_of_line()?;
            }
        }
        if self.awaited_structs.remove(symbol.text).is_some() {
            self.module.define_struct(self.types[symbol.text], definition);
        } else {
            define(&mut self.types, symbol, self.module.add_struct(definition))?;
        }
        symbol.answers_for(self.validator.check_type(&self.module, self.types[symbol.text]))
    }

    fn member(&mut self) -> Parsed<Member> {
        if !self.at_type() {
            return Err(self.token.is_not("the type of a member, or `}`"));
        }
        let mut member = Member::new(self.ty()?);
        if !self.at_end_of_line() && !matches!(self.token.text, "(" | ",") {
            member.name = Some(self.name()?);
        }
        self.parenthesized(|parser| {
            Ok(parser.count("offset", &mut member.offset)?
                || parser.count("matrix_stride", &mut member.matrix_stride)?
                || parser.switch("row_major", &mut member.row_major, true)
                || parser.attribute(&mut member.attributes)?)
        })?;
        Ok(member)
    }
}
