//! Turns a parsed rule into a graph of nodes, with its names and opcodes checked.

use bitflags::Flags as _;
use rnir_ir::{AluOp, float_to_bits};

use crate::pass::unknown;
use crate::rules::parse::{self, Expr, Literal};
use crate::rules::table::Needs;

/// Both orders of each are tried, so the work doubles with every one.
const MAX_COMMUTATIVE: u32 = 8;

/// A node's position in its rule. Equal expressions share one.
pub type NodeId = usize;

#[derive(Clone, Debug, PartialEq)]
pub enum Node {
    Literal(Literal),
    Undef,
    Variable(usize),
    Constant(usize),
    Splat(usize),
    Named(usize, NodeId),
    Bits(usize),
    Component(NodeId, u32),
    /// With the bit size of a conversion that states one, as `u2f32` does.
    Alu(AluOp, Option<u32>, Vec<NodeId>),
    Custom(String, Vec<NodeId>),
}

pub struct Rule {
    pub(super) nodes: Vec<Node>,
    /// The pattern's nodes come first, and it is the last of them.
    pub(super) pattern: NodeId,
    pub(super) replacement: NodeId,
    pub(super) condition: Option<NodeId>,
    pub(super) names: Vec<String>,
    pub(super) needs: Needs,
    /// `approx`: it is one way to compute an operation, and so holds under every restriction.
    pub(super) is_approximation: bool,
    /// `precise`: nothing may rewrite what it makes.
    pub(super) is_precise: bool,
    pub(super) commutative: u32,
    made: Vec<AluOp>,
}

impl Rule {
    pub(super) fn compile(parsed: &parse::Rule) -> Result<Self, String> {
        if !matches!(parsed.pattern, Expr::Call(..)) {
            return Err("a pattern starts with an opcode or an intrinsic".into());
        }
        let mut compiler = Compiler { binds: true, ..Compiler::default() };
        let pattern = compiler.node(&parsed.pattern)?;
        if compiler.commutative > MAX_COMMUTATIVE {
            return Err(format!("a pattern has at most {MAX_COMMUTATIVE} commutative opcodes"));
        }
        compiler.binds = false;
        let replacement = compiler.node(&parsed.replacement)?;
        let made = std::mem::take(&mut compiler.made);
        let condition = parsed.condition.as_ref().map(|it| compiler.node(it)).transpose()?;
        let (mut needs, mut is_approximation, mut is_precise) = (Needs::empty(), false, false);
        for need in &parsed.needs {
            match (need.as_str(), Needs::from_name(&need.to_uppercase())) {
                (_, Some(need)) => needs |= need,
                ("approx", _) => is_approximation = true,
                ("precise", _) => is_precise = true,
                _ => {
                    let known = Needs::FLAGS.iter().map(|flag| flag.name().to_lowercase());
                    let known = known.chain(["approx", "precise"].map(String::from));
                    return Err(unknown("need", need, known));
                }
            }
        }
        let Compiler { nodes, names, commutative, .. } = compiler;
        Ok(Self {
            nodes,
            pattern,
            replacement,
            condition,
            names,
            needs,
            is_approximation,
            is_precise,
            commutative,
            made,
        })
    }

    /// The opcode that it replaces, unless that is an intrinsic.
    pub fn root(&self) -> Option<AluOp> {
        if let Node::Alu(op, ..) = self.nodes[self.pattern] { Some(op) } else { None }
    }

    /// The opcodes in its replacement.
    pub fn made(&self) -> impl Iterator<Item = AluOp> {
        self.made.iter().copied()
    }
}

#[derive(Default)]
struct Compiler {
    nodes: Vec<Node>,
    names: Vec<String>,
    /// The names that the replacement gives to its own parts.
    aliases: Vec<(String, NodeId)>,
    /// Whether this is the pattern, which alone introduces variables.
    binds: bool,
    commutative: u32,
    made: Vec<AluOp>,
}

impl Compiler {
    fn node(&mut self, expr: &Expr) -> Result<NodeId, String> {
        let alias = |name: &str| self.aliases.iter().rfind(|(known, _)| known == name);
        let node = match (expr, self.binds) {
            (Expr::Literal(literal), _) => Node::Literal(*literal),
            (Expr::Variable(name), _) if let Some(&(_, node)) = alias(name) => return Ok(node),
            (Expr::Variable(name), _) => Node::Variable(self.slot(name)?),
            (Expr::Undef, true) => Node::Undef,
            (Expr::Constant(name), true) => Node::Constant(self.slot(name)?),
            (Expr::Splat(name), true) => Node::Splat(self.slot(name)?),
            (Expr::Undef | Expr::Constant(_) | Expr::Splat(_), false) => {
                return Err("only a pattern can have `#`, `~` or `undef`".into());
            }
            (Expr::Named(name, inner), true) => Node::Named(self.slot(name)?, self.node(inner)?),
            (Expr::Named(name, inner), false) => {
                let node = self.node(inner)?;
                self.aliases.push((name.clone(), node));
                return Ok(node);
            }
            (Expr::Component(inner, lane), false) => Node::Component(self.node(inner)?, *lane),
            (Expr::Component(..), true) => return Err("a pattern cannot name a component".into()),
            (Expr::Call(name, operands), _) => self.call(name, operands)?,
        };
        // 0.0 equals -0.0, so floats are not shared.
        let is_float = matches!(node, Node::Literal(Literal::Float(_)));
        let known = self.nodes.iter().position(|known| !is_float && *known == node);
        Ok(known.unwrap_or_else(|| {
            self.nodes.push(node);
            self.nodes.len() - 1
        }))
    }

    fn call(&mut self, name: &str, operands: &[Expr]) -> Result<Node, String> {
        if let ("bits", [Expr::Variable(name)], false) = (name, operands, self.binds) {
            return Ok(Node::Bits(self.slot(name)?));
        }
        let operands: Vec<_> = operands.iter().map(|it| self.node(it)).collect::<Result<_, _>>()?;
        if let Some(name) = name.strip_prefix('@') {
            return Ok(Node::Custom(name.into(), operands));
        }
        let sized = [8, 16, 32, 64].into_iter().find_map(|bits| {
            let op = AluOp::from_name(name.strip_suffix(&bits.to_string())?)?;
            op.is_conversion().then_some((op, Some(bits)))
        });
        let (op, bits) = (AluOp::from_name(name).map(|op| (op, None)).or(sized))
            .ok_or_else(|| unknown("opcode", name, AluOp::ALL.iter().map(|op| op.name())))?;
        if let Some(arity) = op.arity().filter(|&arity| arity != operands.len()) {
            return Err(format!("`{name}` takes {arity} operands"));
        }
        match self.binds {
            true => self.commutative += u32::from(op.is_commutative()),
            false => self.made.push(op),
        }
        Ok(Node::Alu(op, bits, operands))
    }

    fn slot(&mut self, name: &str) -> Result<usize, String> {
        if self.binds && !self.names.iter().any(|known| known == name) {
            self.names.push(name.into());
        }
        let slot = self.names.iter().position(|known| known == name);
        slot.ok_or_else(|| format!("the pattern does not bind `{name}`"))
    }
}

/// The bits of a literal at a size, if it exists there.
pub fn literal_bits(literal: Literal, size: u32) -> Option<u64> {
    let mask = u64::MAX.unbounded_shr(64 - size);
    match literal {
        Literal::Bool(truth) => (size == 1).then_some(truth.into()),
        Literal::Int(number) => {
            let fits = matches!(number.unbounded_shr(size), 0 | -1);
            fits.then_some(number as u64 & mask)
        }
        Literal::IntMin => Some(mask ^ mask >> 1),
        Literal::IntMax => Some(mask >> 1),
        Literal::Float(number) => (size >= 16).then(|| float_to_bits(number, size)),
    }
}
