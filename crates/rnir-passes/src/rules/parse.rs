//! Reads a file of rules. The build script includes this for the optimizer's rules, and
//! `RuleSet` calls it for all others, so it uses nothing but the standard library.

use std::collections::HashMap;

/// The most parts of one line, once its abbreviations are spelt out, and how deep they may nest.
const MAX_PARTS: usize = 2000;
const MAX_DEPTH: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Literal {
    Bool(bool),
    Int(i64),
    IntMin,
    IntMax,
    Float(f64),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Expr {
    Literal(Literal),
    Undef,
    Variable(String),
    /// `#name`
    Constant(String),
    /// `~name`
    Splat(String),
    /// `name:pattern`
    Named(String, Box<Expr>),
    /// `expression.x`
    Component(Box<Expr>, u32),
    /// An opcode, or with an `@` a user's intrinsic.
    Call(String, Vec<Expr>),
}

impl Expr {
    pub fn operands(&self) -> &[Self] {
        match self {
            Self::Named(_, inner) | Self::Component(inner, _) => std::slice::from_ref(inner),
            Self::Call(_, operands) => operands,
            _ => &[],
        }
    }

    /// The same expression of what `map` makes of each operand.
    fn map(&self, mut map: impl FnMut(&Self) -> Result<Self, String>) -> Result<Self, String> {
        Ok(match self {
            Self::Named(name, inner) => Self::Named(name.clone(), Box::new(map(inner)?)),
            Self::Component(inner, lane) => Self::Component(Box::new(map(inner)?), *lane),
            Self::Call(name, operands) => {
                Self::Call(name.clone(), operands.iter().map(map).collect::<Result<_, _>>()?)
            }
            _ => self.clone(),
        })
    }

    /// The number of its parts, and how deep they nest.
    fn size(&self) -> (usize, usize) {
        let sizes = self.operands().iter().map(Self::size);
        sizes.fold((1, 1), |(parts, depth), inner| (parts + inner.0, depth.max(inner.1 + 1)))
    }

    fn within_limits(self) -> Result<Self, String> {
        let (parts, depth) = self.size();
        if parts > MAX_PARTS || depth > MAX_DEPTH {
            return Err("the expression is too large: name what repeats, as in `t:fneg(a)`".into());
        }
        Ok(self)
    }

    /// It with each call of a definition replaced by that one's body.
    pub fn spelt_out(&self, definitions: &Definitions) -> Result<Self, String> {
        self.map(|operand| operand.spelt_out(definitions))?.expanded(definitions)
    }

    fn expanded(self, definitions: &Definitions) -> Result<Self, String> {
        let Self::Call(name, operands) = &self else { return Ok(self) };
        match definitions.get(name) {
            None => Ok(self),
            Some((parameters, body)) if parameters.len() == operands.len() => {
                substitute(body, parameters, operands)?.within_limits()
            }
            Some((parameters, _)) => Err(format!("`{name}` takes {} operands", parameters.len())),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Rule {
    /// The file, line and text.
    pub source: String,
    pub pattern: Expr,
    pub replacement: Expr,
    pub condition: Option<Expr>,
    pub needs: Vec<String>,
}

/// The parameters and body of each `let`.
pub type Definitions = HashMap<String, (Vec<Expr>, Expr)>;

#[derive(Clone, Debug)]
pub struct File {
    pub rules: Vec<Rule>,
    /// What each `let @name` says that an intrinsic computes.
    pub meanings: Definitions,
}

pub fn file(path: &str, text: &str) -> Result<File, String> {
    let mut file = File { rules: Vec::new(), meanings: Definitions::new() };
    let mut definitions = Definitions::new();
    for (line, number) in text.trim_start_matches('\u{feff}').lines().zip(1..) {
        let at = |error| format!("{path}:{number}: {error}");
        let line = line.split("//").next().unwrap_or_default().trim().replace('\t', " ");
        if let Some(rest) = line.strip_prefix("let ") {
            let mut parser = Parser { rest, definitions: &definitions, depth: 0 };
            let (name, (parameters, body)) = parser.definition().map_err(at)?;
            if name.starts_with('@') {
                let body = body.spelt_out(&file.meanings).map_err(at)?;
                file.meanings.insert(name, (parameters, body));
            } else {
                definitions.insert(name, (parameters, body));
            }
        } else if !line.is_empty() {
            for variant in variants(&line).map_err(at)? {
                let mut parser = Parser { rest: &variant, definitions: &definitions, depth: 0 };
                file.rules.push(parser.rule(at(variant.clone())).map_err(at)?);
            }
        }
    }
    Ok(file)
}

/// The line once for each choice in its `{x y z}` lists, which move in step.
fn variants(line: &str) -> Result<Vec<String>, String> {
    let pieces: Vec<&str> = line.split(['{', '}']).collect();
    let lists = || pieces.iter().skip(1).step_by(2).map(|list| list.split_whitespace().count());
    let count = lists().next().unwrap_or(1);
    if lists().any(|len| len != count) {
        return Err("the lists differ in length".into());
    }
    let variant = |choice| {
        let pieces = pieces.iter().enumerate().filter_map(|(index, &piece)| match index % 2 {
            0 => Some(piece),
            _ => piece.split_whitespace().nth(choice),
        });
        pieces.collect()
    };
    Ok((0..count).map(variant).collect())
}

struct Parser<'a> {
    rest: &'a str,
    definitions: &'a Definitions,
    depth: usize,
}

impl<'a> Parser<'a> {
    fn rule(&mut self, source: String) -> Result<Rule, String> {
        let pattern = self.expr()?;
        self.expect("=>")?;
        let replacement = self.expr()?;
        let condition = self.eat("if ").then(|| self.expr()).transpose()?;
        let mut needs = Vec::new();
        if self.eat("[") {
            while !self.eat("]") {
                needs.push(self.word()?.into());
            }
        }
        self.end()?;
        Ok(Rule { source, pattern, replacement, condition, needs })
    }

    fn definition(&mut self) -> Result<(String, (Vec<Expr>, Expr)), String> {
        let Expr::Call(name, parameters) = self.expr()? else {
            return Err("expected a new name with parameters".into());
        };
        self.expect("=")?;
        let body = self.expr()?;
        self.end()?;
        Ok((name, (parameters, body)))
    }

    fn expr(&mut self) -> Result<Expr, String> {
        if self.depth == MAX_DEPTH {
            return Err("the expression nests too deep".into());
        }
        self.depth += 1;
        let mut expr = self.whole()?;
        self.depth -= 1;
        if self.eat(".") {
            let word = self.word()?;
            let lane = (0..).zip(["x", "y", "z", "w"]).find(|&(_, letter)| letter == word);
            let (lane, _) = lane.ok_or_else(|| format!("`{word}` is no component"))?;
            expr = Expr::Component(Box::new(expr), lane);
        }
        expr.within_limits()
    }

    fn whole(&mut self) -> Result<Expr, String> {
        if self.eat("#") {
            return Ok(Expr::Constant(self.word()?.into()));
        }
        if self.eat("~") {
            return Ok(Expr::Splat(self.word()?.into()));
        }
        let word = self.word()?;
        if self.eat(":") {
            return Ok(Expr::Named(word.into(), Box::new(self.expr()?)));
        }
        if !self.eat("(") {
            return leaf(word);
        }
        let mut operands = vec![self.expr()?];
        while !self.eat(")") {
            self.expect(",")?;
            operands.push(self.expr()?);
        }
        Expr::Call(word.into(), operands).expanded(self.definitions)
    }

    fn word(&mut self) -> Result<&'a str, String> {
        let rest = self.rest.trim_start();
        let is_number = rest.starts_with(|c: char| c.is_ascii_digit() || c == '-');
        let marks = if is_number { ".-" } else { "_@" };
        let end = rest.find(|c: char| !c.is_ascii_alphanumeric() && !marks.contains(c));
        let (word, rest) = rest.split_at(end.unwrap_or(rest.len()));
        self.rest = rest;
        if word.is_empty() { Err(format!("expected a word at `{rest}`")) } else { Ok(word) }
    }

    fn eat(&mut self, token: &str) -> bool {
        self.rest.trim_start().strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn expect(&mut self, token: &str) -> Result<(), String> {
        if self.eat(token) { Ok(()) } else { Err(format!("expected `{token}` at `{}`", self.rest)) }
    }

    fn end(&self) -> Result<(), String> {
        match self.rest.trim() {
            "" => Ok(()),
            rest => Err(format!("expected the end of the line at `{rest}`")),
        }
    }
}

fn leaf(word: &str) -> Result<Expr, String> {
    Ok(Expr::Literal(match word {
        "undef" => return Ok(Expr::Undef),
        "true" | "false" => Literal::Bool(word == "true"),
        "int_min" => Literal::IntMin,
        "int_max" => Literal::IntMax,
        "infinity" => Literal::Float(f64::INFINITY),
        _ if word.starts_with(char::is_alphabetic) => return Ok(Expr::Variable(word.into())),
        _ => match word.strip_prefix("0x") {
            Some(digits) => u64::from_str_radix(digits, 16).ok().map(|it| Literal::Int(it as i64)),
            None if word.contains('.') => word.parse().ok().map(Literal::Float),
            None => word.parse().ok().map(Literal::Int),
        }
        .ok_or_else(|| format!("`{word}` is no number"))?,
    }))
}

fn substitute(body: &Expr, parameters: &[Expr], operands: &[Expr]) -> Result<Expr, String> {
    match parameters.iter().position(|parameter| parameter == body) {
        Some(position) => Ok(operands[position].clone()),
        None => body.map(|inner| substitute(inner, parameters, operands)),
    }
}
