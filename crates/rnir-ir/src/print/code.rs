//! The tree of regions in a body.

use super::Printer;
use crate::{Anchor, Code, DebugRecord, Label, LabelKind, LocationId, Op, Region, Step, Value};

/// Deeper regions are indented no further, so that the text stays linear in the code.
const MAX_INDENT: usize = 32;

impl Printer<'_> {
    pub(super) fn body(&mut self, code: Code, mut depth: usize) {
        for param in code.params() {
            self.values.symbol(self.module, param, code.value_name(param));
        }
        for &var in code.locals() {
            self.indent(depth);
            self.listed(var.into(), |printer| printer.variable(var));
            self.text("\n");
        }
        let records = code.settled_records();
        for step in code.steps(code.root()) {
            match step {
                Step::Enter(region) => {
                    let records = records.at(Anchor::Start(region));
                    depth = self.open_region(code, region, depth, !records.is_empty());
                    self.phis(code, region.label(), depth);
                    self.records(code, records, depth);
                }
                Step::Instruction(inst) if is_implied(code, inst) => {}
                Step::Instruction(inst) => {
                    self.indent(depth);
                    self.listed(inst, |printer| printer.instruction(code, inst));
                    if code.op(inst).exit().is_some_and(|exit| !code.owns(inst, exit)) {
                        return self.text(" <the regions of another construct>\n");
                    }
                    let is_construct = code.op(inst).exit().is_some();
                    self.text(if is_construct { " {\n" } else { "\n" });
                    depth += usize::from(is_construct);
                    if !is_construct {
                        self.records(code, records.at(Anchor::After(inst)), depth);
                    }
                }
                Step::Leave(region) => {
                    if !code.last(region).is_some_and(|last| code.op(last).is_terminator()) {
                        self.line(depth, "<no terminator>\n");
                    }
                    if code.label_kind(region.label()) == LabelKind::Case {
                        depth -= 1;
                        self.line(depth, "}\n");
                    }
                }
                Step::Exit(construct) => {
                    depth -= 1;
                    self.line(depth, "}\n");
                    self.phis(code, code.exit(construct), depth);
                    self.records(code, records.at(Anchor::After(construct)), depth);
                }
            }
        }
    }

    /// Writes what stands before a region, and gives the depth of its instructions.
    fn open_region(
        &mut self,
        code: Code,
        region: Region,
        depth: usize,
        has_records: bool,
    ) -> usize {
        let Some(construct) = code.owner(region.label()) else { return depth };
        let kind = code.label_kind(region.label());
        if kind == LabelKind::Case {
            self.line(depth, "case ");
            let literals = code.case_literals(region);
            self.list(literals, |printer, literal| put!(printer, "{literal}"));
            if code.is_default_case(region) {
                self.text(if literals.is_empty() { "default" } else { ", default" });
            }
            self.text(" {\n");
            return depth + 1;
        }
        let is_empty = !has_records
            && code.phis(region.label()).is_empty()
            && code.first(region).is_some_and(|first| is_implied(code, first));
        if code.regions(construct).first() != Some(&region) && !is_empty {
            let keyword = if kind == LabelKind::Continue { "continue" } else { "else" };
            self.indent(depth - 1);
            put!(self, "}} {keyword} {{\n");
        }
        depth
    }

    fn phis(&mut self, code: Code, label: Label, depth: usize) {
        for &phi in code.phis(label) {
            self.indent(depth);
            self.listed(phi, |printer| printer.instruction(code, phi));
            self.text("\n");
        }
    }

    fn records(&mut self, code: Code, records: &[DebugRecord], depth: usize) {
        for record in records {
            self.indent(depth);
            self.record(code, record);
        }
    }

    /// Writes the line that defines a value.
    fn listed(&mut self, value: Value, write: impl FnOnce(&mut Self)) {
        let start = self.out.len();
        write(self);
        if let Some(listing) = &mut self.listing {
            listing.add_line(value, &self.out[start..]);
        }
    }

    fn line(&mut self, depth: usize, text: &str) {
        self.indent(depth);
        self.text(text);
    }

    fn indent(&mut self, depth: usize) {
        self.out.extend(std::iter::repeat_n("    ", depth.min(MAX_INDENT)));
    }
}

/// Whether the end of its region says all that there is to say about an instruction.
fn is_implied(code: Code, inst: Value) -> bool {
    let is_plain = code.arg_count(inst) == 0
        && code.next(inst).is_none()
        && code.flags(inst).is_empty()
        && code.location_id(inst) == LocationId::NONE;
    let Some(region) = code.region_of(inst).filter(|_| is_plain) else { return false };
    let target = code.natural_successor(region);
    code.op(inst) == target.map_or(Op::Return, Op::Jump)
}
