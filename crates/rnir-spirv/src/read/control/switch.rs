//! Switches.

use rnir_ir::{Label, Region, Value};

use super::blocks::{BlockId, Role};
use super::{Next, unstructured};
use crate::read::declarations::literal;
use crate::read::error::{error, operands};
use crate::read::{Context, Result};

/// A block that a switch goes to, with the selectors that lead there.
struct Case {
    target: BlockId,
    literals: smallvec::SmallVec<[u64; 2]>,
    is_default: bool,
    /// Whether the target has code for the case, and is no break or continue.
    is_own: bool,
}

impl Context<'_> {
    #[inline(never)]
    pub(super) fn read_switch(&mut self, header: BlockId, words: &[u32]) -> Result<Next> {
        let at = self.at;
        let (merge, control) = self
            .selection_merge(header)?
            .ok_or_else(|| error!(Invalid, "the switch has no OpSelectionMerge"))?;
        let (selector, mut cases) = self.cases(words)?;
        let switch = self.body.create_switch(selector);
        self.place(switch);
        self.body.set_control_words(switch, control);
        let exit = self.body.exit(switch);
        self.claim(merge, exit)?;
        for case in &mut cases {
            let block = &mut self.scratch.blocks[case.target];
            case.is_own = block.role == Role::Plain && block.arrived == 0;
            if case.is_own {
                block.role = Role::Case;
                self.record_edge(header, case.target, switch);
            }
        }

        // A case that is fallen into is read right after the one that falls.
        for first in &cases {
            if first.is_own && self.scratch.blocks[first.target].predecessors > 1 {
                continue;
            }
            let mut next = Some((first, self.body.add_case(switch, &[], false)));
            while let Some((case, region)) = next {
                self.body.set_case(region, &case.literals, case.is_default);
                self.read_case(header, case, region)?;
                next = self.fallen_into(&cases)?;
            }
        }
        self.at = at;
        if cases.iter().any(|case| self.scratch.blocks[case.target].role == Role::Case) {
            return Err(unstructured("a case is reached from outside its switch"));
        }
        self.after_construct(merge, exit)
    }

    /// The selector, and the cases in the order of their blocks.
    fn cases(&mut self, words: &[u32]) -> Result<(Value, Vec<Case>)> {
        operands!([selector, default, ref pairs @ ..] = words);
        let literal_words = self.literal_words(selector, pairs)?;
        let selector = self.typed(selector)?;
        let mut targets = vec![(self.block(default)?, None)];
        for pair in pairs.chunks(literal_words + 1) {
            operands!([ref number @ .., target] = pair);
            targets.push((self.block(target)?, Some(literal(selector.ty, number)?)));
        }
        targets.sort_by_key(|&(target, _)| target);
        let cases = targets.chunk_by(|a, b| a.0 == b.0).map(|same| Case {
            target: same[0].0,
            literals: same.iter().filter_map(|&(_, literal)| literal).collect(),
            is_default: same[0].1.is_none(),
            is_own: false,
        });
        Ok((selector.value, cases.collect()))
    }

    fn read_case(&mut self, header: BlockId, case: &Case, region: Region) -> Result {
        let flow = self.scratch.joins.start_flow();
        self.fill(region, |this| match case.is_own {
            true => this.arrive(case.target, Some(region.label())),
            false => this.branch(header, case.target),
        })?;
        self.scratch.joins.end_flow(flow);
        Ok(())
    }

    /// Adds the region of a case that the current one falls into, and returns its label.
    pub(super) fn fall_into(&mut self, switch: Value, target: BlockId) -> Label {
        let region = self.body.add_case(switch, &[], false);
        self.scratch.joins.fallthrough = Some((target, region));
        region.label()
    }

    /// The case that the one just read falls into.
    fn fallen_into<'c>(&mut self, cases: &'c [Case]) -> Result<Option<(&'c Case, Region)>> {
        let Some((target, region)) = self.scratch.joins.fallthrough.take() else { return Ok(None) };
        match cases.binary_search_by_key(&target, |case| case.target) {
            Ok(position) if cases[position].is_own => Ok(Some((&cases[position], region))),
            _ => Err(unstructured("a case falls into a case of another switch")),
        }
    }
}
