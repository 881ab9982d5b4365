//! What follows an instruction's operands in parentheses: flags, constant indices and the fields
//! of a texture operation.

use rnir_ir::spv::{BuiltIn, GroupOperation, OperandKind, Scope};
use rnir_ir::{Access, AluOp, AtomicOp, Flags, Index, Op, Qualifiers, Tex};

use super::instruction::{Args, Parts};
use super::types::numeric_type;
use super::{Kind, Parsed, Parser};

impl Parser<'_> {
    pub(super) fn fields(&mut self, op: Op, args: Args) -> Parsed<Parts> {
        let (mut flags, mut values) = (Flags::empty(), [0; 8]);
        self.parenthesized(|parser| {
            if parser.second().text != "=" {
                return Ok(parser.flag(&mut flags));
            }
            let Some((position, index)) = parser.find_index(op)? else { return Ok(false) };
            parser.advance();
            parser.advance();
            values[position] = parser.index_value(index)?;
            Ok(true)
        })?;
        let op = match op {
            Op::Intrinsic(intrinsic, _) => {
                Op::Intrinsic(intrinsic, self.module.intern_indices(&values))
            }
            Op::Custom(id, _) => Op::Custom(id, self.module.intern_indices(&values)),
            _ => op,
        };
        Ok(Parts { op, args, flags })
    }

    /// Where the constant index that the next token names stands, and which kind it is.
    fn find_index(&self, op: Op) -> Parsed<Option<(usize, Index)>> {
        Ok(match op {
            Op::Intrinsic(intrinsic, _) => Index::from_name(self.token.text)
                .and_then(|index| Some((intrinsic.index_position(index)?, index))),
            Op::Custom(id, _) if matches!(self.token.kind, Kind::Word | Kind::String) => {
                let (name, custom) = (self.token.name()?, self.module.custom_intrinsic(id));
                let is_named = |&index: &_| Some(self.module.text(index)) == name.as_deref();
                custom.indices.iter().position(is_named).map(|position| (position, Index::Base))
            }
            _ => None,
        })
    }

    /// The value of a constant index: terms with `+` between them, each a number or a name.
    fn index_value(&mut self, index: Index) -> Parsed<u32> {
        let mut value = 0;
        self.separated("+", |parser| {
            value |= match index {
                _ if parser.token.is_number() => parser.integer()?,
                Index::WriteMask => parser.swizzle()?.mask().into(),
                _ => {
                    parser.word(&format!("a value of `{}`", index.name()), |it| named(index, it))?
                }
            };
            Ok(())
        })?;
        Ok(value)
    }

    pub(super) fn tex_fields(&mut self, mut tex: Tex, args: Args) -> Parsed<Parts> {
        let mut flags = Flags::empty();
        let truth =
            |parser: &mut Self| parser.word("true or false", |word| word.parse::<bool>().ok());
        self.parenthesized(|parser| {
            Ok(parser.flag(&mut flags)
                || parser.field("dim", &mut tex.dim, Self::dim)?
                || parser
                    .field("texel", &mut tex.texel, |it| it.word("a number type", numeric_type))?
                || parser.field("arrayed", &mut tex.is_array, truth)?
                || parser.field("shadow", &mut tex.is_shadow, truth)?
                || parser.switch("sparse", &mut tex.is_sparse, true)
                || parser.field("component", &mut tex.component, Self::integer::<u8>)?
                || parser.field("gather_offsets", &mut tex.gather_offsets, |parser| {
                    parser.tuple::<_, 4>(|parser| parser.tuple::<i8, 2>(Self::integer))
                })?
                || parser.count("texture_index", &mut tex.texture_index)?
                || parser.count("sampler_index", &mut tex.sampler_index)?
                || parser.count("texture_array_size", &mut tex.texture_array_size)?
                || parser.switch("can_speculate", &mut tex.can_speculate, true)
                || parser.switch("sign_extend", &mut tex.sign_extend, Some(true))
                || parser.switch("zero_extend", &mut tex.sign_extend, Some(false))
                || parser.field("access", &mut tex.access, |parser| {
                    parser.index_value(Index::Access).map(Access::from_bits_retain)
                })?
                || parser.field("scope", &mut tex.scope, |it| it.index_value(Index::Scope))?
                || parser.count("backend_flags", &mut tex.backend_flags)?)
        })?;
        Ok(Parts { op: Op::Tex(self.module.intern_tex(tex)), args, flags })
    }
}

/// The value that a word stands for in a constant index.
fn named(index: Index, word: &str) -> Option<u32> {
    use super::attributes::flag;
    Some(match index {
        Index::Access | Index::SrcAccess => flag::<Access>(word)?.bits(),
        Index::Interpolation => flag::<Qualifiers>(word)?.bits(),
        Index::Scope | Index::SrcScope | Index::ExecutionScope => Scope::from_name(word)?.0,
        Index::Semantics | Index::UnequalSemantics => {
            OperandKind::MemorySemantics.enumerant_named(word)?.value()
        }
        Index::AtomicOp => AtomicOp::from_name(word)?.number(),
        Index::ReductionOp => AluOp::from_name(word)?.number(),
        Index::GroupOperation => GroupOperation::from_name(word)?.0,
        Index::BuiltIn => BuiltIn::from_name(word)?.0,
        _ => return None,
    })
}
