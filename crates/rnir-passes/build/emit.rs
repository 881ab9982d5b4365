//! Writes rules as the tables and the `match` that `src/rules/table.rs` includes.

use std::collections::BTreeMap;

use crate::parse::{Expr, Rule};

pub fn tables(rules: &[Rule]) -> Result<String, String> {
    let mut by_opcode: BTreeMap<&str, Vec<(&Rule, &[Expr])>> = BTreeMap::new();
    for rule in rules {
        let Expr::Call(opcode, operands) = &rule.pattern else {
            return Err(format!("{}: a pattern starts with an opcode", rule.source));
        };
        by_opcode.entry(opcode).or_default().push((rule, operands));
    }
    let (mut nodes, mut records, mut sources, mut arms) = (vec![], vec![], vec![], vec![]);
    for (opcode, group) in by_opcode {
        if group.len() > 128 {
            return Err(format!("a set of candidates holds 128 rules, and `{opcode}` has more"));
        }
        let patterns: Vec<_> = group.iter().map(|&(_, operands)| operands).collect();
        arms.push(format!("{} => ({}, {})", variant(opcode), records.len(), filter(&patterns)));
        for (rule, _) in group {
            let mut writer = RuleWriter {
                nodes: &mut nodes,
                names: Vec::new(),
                variables: Vec::new(),
                binds: true,
            };
            records.push(writer.rule(rule).map_err(|error| format!("{}: {error}", rule.source))?);
            sources.push(format!("{:?}", rule.source));
        }
    }
    let table = |name: &str, ty: &str, rows: &[String]| {
        format!("pub static {name}: [{ty}; {}] = [\n{}];\n", rows.len(), rows.join(",\n"))
    };
    Ok(format!(
        "{}{}#[cfg(test)]\n{}\
         fn dispatch(op: AluOp, kinds: [OperandKind; 3], equal: [bool; 2]) -> (usize, u128) {{\n\
         match op {{\n{},\n_ => (0, 0),\n}}\n}}\n",
        table("NODES", "Node", &nodes),
        table("RULES", "Rule", &records),
        table("SOURCES", "&str", &sources),
        arms.join(",\n"),
    ))
}

/// An expression that gives a bit for each of the patterns that the operands' kinds allow.
fn filter(patterns: &[&[Expr]]) -> String {
    let set = |holds: &dyn Fn(&[Expr]) -> bool| {
        patterns.iter().rev().fold(0u128, |set, operands| set << 1 | u128::from(holds(operands)))
    };
    let all = set(&|_| true);
    let mut factors = Vec::new();
    for position in 0..3 {
        let kind_at = |operands: &[Expr]| operands.get(position).and_then(kind);
        let any = set(&|operands| kind_at(operands).is_none());
        let kinds = patterns.iter().filter_map(|operands| kind_at(operands));
        let arms: BTreeMap<_, _> = kinds
            .map(|kind| (kind.clone(), any | set(&|other| kind_at(other).as_ref() == Some(&kind))))
            .collect();
        if any != all {
            let arms: String =
                arms.iter().map(|(kind, set)| format!("{kind} => {set:#x}, ")).collect();
            factors.push(format!("(match kinds[{position}] {{ {arms}_ => {any:#x} }})"));
        }
    }
    for position in 0..2 {
        let unequal = set(&|operands| match operands.get(position..position + 2) {
            Some([first @ Expr::Variable(_), second]) => first != second,
            _ => true,
        });
        if unequal != all {
            factors.push(format!("(if equal[{position}] {{ {all:#x} }} else {{ {unequal:#x} }})"));
        }
    }
    if factors.is_empty() { format!("{all:#x}") } else { factors.join(" & ") }
}

/// The `OperandKind` of value that a pattern needs, unless it takes any.
fn kind(pattern: &Expr) -> Option<String> {
    match pattern {
        Expr::Variable(_) | Expr::Splat(_) | Expr::Component(..) => None,
        Expr::Literal(_) | Expr::Undef | Expr::Constant(_) => Some("OperandKind::Constant".into()),
        Expr::Named(_, inner) => kind(inner),
        Expr::Call(opcode, _) => Some(format!("OperandKind::Alu({})", variant(opcode))),
    }
}

fn variant(opcode: &str) -> String {
    let capitalized = |word: &str| word[..1].to_uppercase() + &word[1..];
    format!("AluOp::{}", opcode.split('_').map(capitalized).collect::<String>())
}

struct RuleWriter<'a> {
    nodes: &'a mut Vec<String>,
    names: Vec<&'a str>,
    /// The slot of each variable that has been written.
    variables: Vec<usize>,
    /// Whether this is the pattern, which alone introduces names.
    binds: bool,
}

impl<'a> RuleWriter<'a> {
    fn rule(&mut self, rule: &'a Rule) -> Result<String, String> {
        let pattern = self.list(std::slice::from_ref(&rule.pattern))?;
        self.binds = false;
        let count = |slot| self.variables.iter().filter(|&&other| other == slot).count();
        let repeated = self.variables.iter().copied().find(|&slot| count(slot) > 1);
        let replacement = self.list(std::slice::from_ref(&rule.replacement))?;
        let condition = match &rule.condition {
            Some(condition) => Some(self.list(std::slice::from_ref(condition))?),
            None => None,
        };
        let needs: String = rule
            .needs
            .iter()
            .map(|need| format!(".union(Needs::{})", need.to_uppercase()))
            .collect();
        let once = rule.needs.iter().any(|need| need == "once");
        Ok(format!(
            "Rule {{ pattern: {pattern}, replacement: {replacement}, condition: {condition:?}, \
             needs: Needs::empty(){needs}, repeated: {repeated:?}, \
             signature: Signature::asked_by({pattern}, {once}) }}"
        ))
    }

    /// Writes neighbouring nodes, and returns the position of the first.
    fn list(&mut self, exprs: &'a [Expr]) -> Result<usize, String> {
        let nodes = exprs.iter().map(|expr| self.node(expr)).collect::<Result<Vec<_>, _>>()?;
        self.nodes.extend(nodes);
        Ok(self.nodes.len() - exprs.len())
    }

    fn node(&mut self, expr: &'a Expr) -> Result<String, String> {
        Ok(match expr {
            Expr::Literal(literal) => format!("Node::Literal(Literal::{literal:?})"),
            Expr::Component(..) => return Err("only a `RuleSet` can name components".into()),
            Expr::Undef => "Node::Undef".into(),
            Expr::Variable(name) => {
                let slot = self.slot(name)?;
                self.variables.push(slot);
                format!("Node::Variable({slot})")
            }
            Expr::Constant(name) => format!("Node::Constant({})", self.slot(name)?),
            Expr::Splat(name) => format!("Node::Splat({})", self.slot(name)?),
            Expr::Named(name, inner) => {
                let inner = self.list(std::slice::from_ref(inner))?;
                format!("Node::Named({}, {inner})", self.slot(name)?)
            }
            Expr::Call(name, operands) => match (name.as_str(), &operands[..]) {
                ("bits", [Expr::Variable(name)]) => format!("Node::Bits({})", self.slot(name)?),
                _ => {
                    let first = self.list(operands)?;
                    format!("Node::Alu({}, {first}, {})", variant(name), operands.len())
                }
            },
        })
    }

    fn slot(&mut self, name: &'a str) -> Result<usize, String> {
        if self.binds && !self.names.contains(&name) {
            self.names.push(name);
        }
        let slot = self.names.iter().position(|&known| known == name);
        slot.ok_or_else(|| format!("the pattern does not bind `{name}`"))
    }
}
