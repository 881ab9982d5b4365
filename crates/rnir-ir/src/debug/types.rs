//! The source types of variables and of their parts.

use super::DebugOp;
use crate::{BaseType, DebugId, Module};

/// How many names and qualifiers of a type are looked through.
const MAX_ALIASES: usize = 32;

/// A source type, less the dimensions that an index has already taken from it.
#[derive(Clone, Copy)]
struct SourceType {
    node: DebugId,
    dimensions_taken: usize,
}

/// Source types.
impl Module {
    /// A part of a source variable as the source spells it, such as `light.colour[2]`.
    pub fn source_name(&self, variable: DebugId, part: &[u32]) -> String {
        let name = self.debug_node(variable).text(0);
        let mut text = name.map_or("", |name| self.text(name)).to_owned();
        let mut ty = self.type_operand(variable, 1);
        for &index in part {
            let member = ty.and_then(|ty| self.debug_node(self.member(ty, index)?).text(0));
            text += &member.map_or(format!("[{index}]"), |name| format!(".{}", self.text(name)));
            ty = ty.and_then(|ty| self.part_of(ty, index));
        }
        text
    }

    /// The kind of number that a part of a source variable is made of. The IR's constants have none.
    pub fn source_base_type(&self, variable: DebugId, part: &[u32]) -> Option<BaseType> {
        let whole = self.type_operand(variable, 1)?;
        let ty = part.iter().try_fold(whole, |ty, &index| self.part_of(ty, index))?;
        let mut inward =
            std::iter::successors(Some(ty), |&ty| self.part_of(ty, 0)).take(MAX_ALIASES);
        let basic = inward.find(|ty| self.debug_node(ty.node).op == DebugOp::TYPE_BASIC)?;
        // DWARF's encodings, as the set numbers them.
        match self.debug_node(basic.node).number(2)? {
            2 => Some(BaseType::Bool),
            3 => Some(BaseType::Float),
            4 | 5 => Some(BaseType::Int),
            6 | 7 => Some(BaseType::Uint),
            _ => None,
        }
    }

    fn type_operand(&self, user: DebugId, position: usize) -> Option<SourceType> {
        let aliased = |&id: &DebugId| match self.debug_node(id).op {
            DebugOp::TYPEDEF => self.debug_node(id).node(1),
            DebugOp::TYPE_QUALIFIER | DebugOp::TYPE_TEMPLATE => self.debug_node(id).node(0),
            _ => None,
        };
        let aliases = std::iter::successors(self.debug_node(user).node(position), aliased);
        Some(SourceType { node: aliases.take(MAX_ALIASES).last()?, dimensions_taken: 0 })
    }

    fn member(&self, ty: SourceType, index: u32) -> Option<DebugId> {
        const FIRST_MEMBER: usize = 9;
        let node =
            Some(self.debug_node(ty.node)).filter(|node| node.op == DebugOp::TYPE_COMPOSITE)?;
        // Methods are listed among them.
        let members =
            (FIRST_MEMBER..node.operands.len()).filter_map(|position| node.node(position));
        members.filter(|&id| self.debug_node(id).op == DebugOp::TYPE_MEMBER).nth(index as usize)
    }

    fn part_of(&self, ty: SourceType, index: u32) -> Option<SourceType> {
        let node = self.debug_node(ty.node);
        match node.op {
            DebugOp::TYPE_ARRAY if ty.dimensions_taken + 2 < node.operands.len() => {
                Some(SourceType { dimensions_taken: ty.dimensions_taken + 1, ..ty })
            }
            DebugOp::TYPE_ARRAY | DebugOp::TYPE_VECTOR | DebugOp::TYPE_MATRIX => {
                self.type_operand(ty.node, 0)
            }
            _ => self.type_operand(self.member(ty, index)?, 1),
        }
    }
}
