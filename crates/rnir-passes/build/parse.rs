//! Reads a file of rules.

use std::collections::HashMap;

#[derive(Clone, PartialEq)]
pub enum Expr {
    /// A number, or a name for one, as the Rust that spells its `Literal`.
    Literal(String),
    Undef,
    Variable(String),
    /// `#name`
    Constant(String),
    /// `~name`
    Splat(String),
    /// `name:pattern`
    Named(String, Box<Expr>),
    Call(String, Vec<Expr>),
}

pub struct Rule {
    /// The file, line and text.
    pub source: String,
    pub pattern: Expr,
    pub replacement: Expr,
    pub condition: Option<Expr>,
    pub needs: Vec<String>,
}

/// The parameters and body of each `let`.
type Definitions = HashMap<String, (Vec<Expr>, Expr)>;

pub fn file(path: &str, text: &str) -> Result<Vec<Rule>, String> {
    let (mut rules, mut definitions) = (Vec::new(), Definitions::new());
    for (line, number) in text.lines().zip(1..) {
        let at = |error| format!("{path}:{number}: {error}");
        let line = line.split("//").next().unwrap_or_default().trim();
        if let Some(definition) = line.strip_prefix("let ") {
            let (name, definition) =
                Parser { rest: definition, definitions: &definitions }.definition().map_err(at)?;
            definitions.insert(name, definition);
        } else if !line.is_empty() {
            for variant in variants(line).map_err(at)? {
                let mut parser = Parser { rest: &variant, definitions: &definitions };
                rules.push(parser.rule(at(variant.clone())).map_err(at)?);
            }
        }
    }
    Ok(rules)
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
            return Ok(leaf(word));
        }
        let mut operands = vec![self.expr()?];
        while !self.eat(")") {
            self.expect(",")?;
            operands.push(self.expr()?);
        }
        match self.definitions.get(word) {
            None => Ok(Expr::Call(word.into(), operands)),
            Some((parameters, body)) if parameters.len() == operands.len() => {
                Ok(substitute(body, parameters, &operands))
            }
            Some((parameters, _)) => Err(format!("`{word}` takes {} operands", parameters.len())),
        }
    }

    fn word(&mut self) -> Result<&'a str, String> {
        let rest = self.rest.trim_start();
        let end = rest.find(|c: char| !c.is_alphanumeric() && !"_.-".contains(c));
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

fn leaf(word: &str) -> Expr {
    Expr::Literal(match word {
        "undef" => return Expr::Undef,
        "true" | "false" => format!("Bool({word})"),
        "int_min" => "IntMin".into(),
        "int_max" => "IntMax".into(),
        _ if word.starts_with(char::is_alphabetic) => return Expr::Variable(word.into()),
        _ if word.contains('.') => format!("Float({word})"),
        _ => format!("Int({word})"),
    })
}

fn substitute(body: &Expr, parameters: &[Expr], operands: &[Expr]) -> Expr {
    match (body, parameters.iter().position(|parameter| parameter == body)) {
        (_, Some(position)) => operands[position].clone(),
        (Expr::Call(name, inner), _) => {
            let inner = inner.iter().map(|expr| substitute(expr, parameters, operands));
            Expr::Call(name.clone(), inner.collect())
        }
        _ => body.clone(),
    }
}
