//! Draws control flow. The IR is a tree, so the picture is boxes inside boxes.

mod svg;

use rnir_ir::Listing;

use crate::{Code, FunctionId, Label, LabelKind, Module, Op, Region, Value};

/// A picture of every function, with its instructions, as an SVG document.
pub fn graph(module: &Module) -> String {
    let listing = module.listing();
    let functions = module.functions().map(|id| {
        let title = listing.signature(id).unwrap_or_default();
        let body = module.code(id).map(|code| Outliner { code, id, listing: &listing }.function());
        Frame { kind: "function", title, arms: body.into_iter().collect() }
    });
    svg::draw(&functions.collect::<Vec<_>>())
}

/// A function or a construct.
struct Frame<'l> {
    /// The name of its style.
    kind: &'static str,
    title: &'l str,
    arms: Vec<Arm<'l>>,
}

/// A region.
struct Arm<'l> {
    caption: String,
    steps: Vec<Segment<'l>>,
}

/// One of the things that a region runs in turn.
enum Segment<'l> {
    /// Straight-line code: each line with the name of its style.
    Block(Vec<(&'static str, &'l str)>),
    Construct(Frame<'l>),
}

struct Outliner<'l> {
    code: Code<'l>,
    id: FunctionId,
    listing: &'l Listing,
}

impl<'l> Outliner<'l> {
    fn function(&self) -> Arm<'l> {
        let mut arm = Arm { caption: String::new(), steps: Vec::new() };
        self.code.locals().iter().for_each(|&var| self.line(&mut arm, var.into()));
        self.region(arm, self.code.root())
    }

    fn region(&self, mut arm: Arm<'l>, region: Region) -> Arm<'l> {
        self.phis(&mut arm, region.label());
        for inst in self.code.instructions(region) {
            match self.code.op(inst).exit() {
                Some(exit) => {
                    arm.steps.push(Segment::Construct(self.construct(inst)));
                    self.phis(&mut arm, exit);
                }
                None => self.line(&mut arm, inst),
            }
        }
        arm
    }

    fn construct(&self, construct: Value) -> Frame<'l> {
        let mut arms = Vec::new();
        for (position, &region) in self.code.regions(construct).iter().enumerate() {
            let arm = Arm { caption: self.caption(region, position), steps: Vec::new() };
            let arm = self.region(arm, region);
            // An empty case still keeps its selectors from the default.
            if !arm.steps.is_empty() || self.code.label_kind(region.label()) == LabelKind::Case {
                arms.push(arm);
            }
        }
        let kind = match self.code.op(construct) {
            Op::If(_) => "if",
            Op::Loop(_) => "loop",
            _ => "switch",
        };
        Frame { kind, title: self.listing.line(self.id, construct).unwrap_or(kind), arms }
    }

    fn caption(&self, region: Region, position: usize) -> String {
        match self.code.label_kind(region.label()) {
            LabelKind::Arm => ["then", "else"][position].into(),
            LabelKind::Continue => "continue".into(),
            LabelKind::Case => {
                let literals = self.code.case_literals(region).iter().map(u64::to_string);
                let default = self.code.is_default_case(region).then(|| "default".into());
                format!("case {}", literals.chain(default).collect::<Vec<_>>().join(", "))
            }
            _ => String::new(),
        }
    }

    fn phis(&self, arm: &mut Arm<'l>, label: Label) {
        self.code.phis(label).iter().for_each(|&phi| self.line(arm, phi));
    }

    fn line(&self, arm: &mut Arm<'l>, value: Value) {
        let Some(text) = self.listing.line(self.id, value) else { return };
        let style = match self.code.op(value) {
            Op::Phi(_) | Op::Variable(_) => "phi",
            Op::Tex(_) => "texture",
            Op::Intrinsic(..) | Op::Call(_) => "effect",
            op if op.is_terminator() => "jump",
            _ => "plain",
        };
        match arm.steps.last_mut() {
            Some(Segment::Block(lines)) => lines.push((style, text)),
            _ => arm.steps.push(Segment::Block(vec![(style, text)])),
        }
    }
}
