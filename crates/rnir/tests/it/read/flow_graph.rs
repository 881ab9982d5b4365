//! Random graphs of blocks in all the shapes that SPIR-V allows, most of which no GLSL compiler
//! makes, and what they compute.
//!
//! Each block mixes three things into its own number: a phi of its predecessors' numbers, the number
//! of a block that dominates it, and a word at an address that this other block computed. So
//! values and addresses cross every kind of exit.

use std::collections::BTreeSet;
use std::fmt::Write;

use fastrand::Rng;

/// The words of the buffer: the input and result, and then four that the blocks update.
pub const WORDS: usize = 5;

#[derive(Clone)]
enum End {
    Return,
    Branch(usize),
    Conditional([usize; 2]),
    /// The default, and then the targets of 0, 1 and so on.
    Switch(Vec<usize>),
}

#[derive(Clone)]
struct Block {
    end: End,
    merge: Option<String>,
    /// A block that dominates this one, unless it is the entry or cannot be reached.
    above: Option<usize>,
}

impl Block {
    fn successors(&self) -> &[usize] {
        match &self.end {
            End::Return => &[],
            End::Branch(target) => std::slice::from_ref(target),
            End::Conditional(targets) => targets,
            End::Switch(targets) => targets,
        }
    }
}

/// Where a block may branch besides to what follows it.
#[derive(Clone, Default)]
struct Exits {
    of_loop: Vec<usize>,
    of_switch: Vec<usize>,
    /// The blocks that the innermost selection or case ends in.
    joins: Vec<usize>,
    in_continue: bool,
}

/// The graph is built from the end, so the entry is its last block.
pub struct Graph {
    blocks: Vec<Block>,
    rng: Rng,
}

impl Graph {
    pub fn new(seed: u64) -> Self {
        let mut graph = Self { blocks: Vec::new(), rng: Rng::with_seed(seed) };
        let end = graph.add(End::Return, None);
        let start = graph.sequence(3, &Exits::default(), end);
        graph.add(End::Branch(start), None);
        graph.choose_dominators();
        graph
    }

    fn add(&mut self, end: End, merge: Option<String>) -> usize {
        self.blocks.push(Block { end, merge, above: None });
        self.blocks.len() - 1
    }

    fn either(&mut self, mut targets: [usize; 2]) -> End {
        self.rng.shuffle(&mut targets);
        End::Conditional(targets)
    }

    fn sequence(&mut self, depth: u32, exits: &Exits, next: usize) -> usize {
        (0..self.rng.usize(1..4)).fold(next, |next, _| self.statement(depth, exits, next))
    }

    fn statement(&mut self, depth: u32, exits: &Exits, next: usize) -> usize {
        let exit = self.rng.choice([&exits.of_loop[..], &exits.of_switch, &exits.joins].concat());
        match (self.rng.u32(..if depth == 0 { 12 } else { 24 }), exit) {
            (0..6, Some(exit)) => {
                let end = self.either([exit, next]);
                self.add(end, None)
            }
            (6, Some(exit)) if !exits.in_continue => self.add(End::Branch(exit), None),
            (7, _) if depth == 0 && !exits.in_continue => self.add(End::Return, None),
            (12..18, _) => self.selection(depth - 1, exits, next),
            (18..22, _) => self.repetition(depth - 1, exits, next),
            (22.., _) => self.switch(depth - 1, exits, next),
            _ => self.add(End::Branch(next), None),
        }
    }

    fn selection(&mut self, depth: u32, outer: &Exits, next: usize) -> usize {
        let merge = self.add(End::Branch(next), None);
        let mut exits = Exits { joins: vec![merge], ..outer.clone() };
        let mut arm = |this: &mut Self| {
            let join = this.rng.choice(exits.joins.clone()).unwrap();
            let start =
                if this.rng.u32(..4) == 0 { join } else { this.sequence(depth, &exits, join) };
            exits.joins.push(start);
            start
        };
        // Arms may meet in each other, or in code of their own before the merge block.
        for _ in 0..self.rng.usize(..4).saturating_sub(1) {
            arm(self);
        }
        let end = End::Conditional([arm(self), arm(self)]);
        self.add(end, Some(format!("OpSelectionMerge %b{merge} None")))
    }

    fn repetition(&mut self, depth: u32, outer: &Exits, next: usize) -> usize {
        let merge = self.add(End::Branch(next), None);
        let header = self.add(End::Return, None);
        let again = self.either([header, merge]);
        let (end, latch) = if self.rng.u32(..5) == 0 {
            (again, header)
        } else {
            let tests_first = self.rng.bool();
            let mut latch = self.add(if tests_first { End::Branch(header) } else { again }, None);
            if self.rng.bool() {
                latch =
                    self.sequence(depth, &Exits { in_continue: true, ..Exits::default() }, latch);
            }
            let exits = Exits {
                of_loop: vec![merge, latch],
                in_continue: outer.in_continue,
                ..Exits::default()
            };
            let body = self.sequence(depth, &exits, latch);
            (if tests_first { self.either([body, merge]) } else { End::Branch(body) }, latch)
        };
        let merge = Some(format!("OpLoopMerge %b{merge} %b{latch} None"));
        self.blocks[header] = Block { end, merge, above: None };
        header
    }

    fn switch(&mut self, depth: u32, outer: &Exits, next: usize) -> usize {
        let merge = self.add(End::Branch(next), None);
        let (mut targets, mut following) = (Vec::new(), merge);
        for _ in 0..self.rng.usize(1..4) {
            let end = if self.rng.bool() { following } else { merge };
            let exits = Exits { of_switch: vec![merge], joins: vec![end], ..outer.clone() };
            following = self.sequence(depth, &exits, end);
            targets.extend(vec![following; self.rng.usize(1..3)]);
        }
        targets.extend(self.rng.choice([&[merge][..], &outer.of_loop].concat()));
        self.rng.shuffle(&mut targets);
        self.add(End::Switch(targets), Some(format!("OpSelectionMerge %b{merge} None")))
    }

    /// The blocks that the entry reaches without passing through one.
    fn reachable(&self, avoided: Option<usize>) -> BTreeSet<usize> {
        let (mut seen, mut pending) = (BTreeSet::new(), vec![self.blocks.len() - 1]);
        while let Some(block) = pending.pop() {
            if Some(block) != avoided && seen.insert(block) {
                pending.extend(self.blocks[block].successors());
            }
        }
        seen
    }

    fn choose_dominators(&mut self) {
        let all = self.reachable(None);
        let mut dominators = vec![Vec::new(); self.blocks.len()];
        for &above in &all {
            for &below in all.difference(&self.reachable(Some(above))).filter(|&&b| b != above) {
                dominators[below].push(above);
            }
        }
        for (block, dominators) in self.blocks.iter_mut().zip(dominators) {
            // The nearest have the lowest numbers, and are the likeliest to lie in a closed region.
            block.above = self.rng.choice(&dominators[..dominators.len().min(5)]).copied();
        }
    }

    /// The code of `%main`.
    pub fn assembly(&self) -> String {
        let (entry, live) = (self.blocks.len() - 1, self.reachable(None));
        let mut text = format!("OpBranch %b{entry}\n");
        for (n, block) in self.blocks.iter().enumerate().rev() {
            let mut line = |line: std::fmt::Arguments| writeln!(text, "{line}").unwrap();
            line(format_args!("%b{n} = OpLabel"));
            if let Some(above) = block.above {
                let parents =
                    live.iter().filter(|&&from| self.blocks[from].successors().contains(&n));
                let sources: String = parents.map(|from| format!(" %v{from} %b{from}")).collect();
                line(format_args!(
                    "%phi{n} = OpPhi %uint{sources}  %old{n} = OpLoad %uint %p{above}
                     %s{n} = OpIAdd %uint %phi{n} %old{n}  %t{n} = OpIMul %uint %s{n} %u29
                     %w{n} = OpBitwiseXor %uint %t{n} %v{above}  %v{n} = OpIAdd %uint %w{n} %u{}
                     OpStore %p{above} %phi{n}",
                    n % 32
                ));
            } else {
                line(format_args!("%v{n} = OpCopyObject %uint %x"));
            }
            line(format_args!(
                "%h{n} = OpUMod %uint %v{n} %u7  %i{n} = OpShiftRightLogical %uint %h{n} %u1
                 %j{n} = OpIAdd %uint %i{n} %u1  %p{n} = OpAccessChain %Word %data %u0 %j{n}
                 %c{n} = OpULessThan %bool %h{n} %u3  {}",
                block.merge.as_deref().unwrap_or_default()
            ));
            match &block.end {
                End::Return => line(format_args!("OpStore %out %v{n}  OpReturn")),
                End::Branch(to) => line(format_args!("OpBranch %b{to}")),
                End::Conditional([a, b]) => {
                    line(format_args!("OpBranchConditional %c{n} %b{a} %b{b}"))
                }
                End::Switch(targets) => {
                    let cases = targets[1..].iter().enumerate();
                    let cases: String = cases.map(|(at, to)| format!(" {at} %b{to}")).collect();
                    line(format_args!("OpSwitch %h{n} %b{}{cases}", targets[0]));
                }
            }
        }
        text
    }

    /// The buffer after a run, unless that takes long.
    pub fn run(&self, mut buffer: [u32; WORDS]) -> Option<[u32; WORDS]> {
        let mut numbers = vec![0u32; self.blocks.len()];
        let (mut n, mut previous) = (self.blocks.len() - 1, buffer[0]);
        for _ in 0..2000 {
            if let Some(above) = self.blocks[n].above {
                let word = &mut buffer[numbers[above] as usize % 7 / 2 + 1];
                let sum = previous.wrapping_add(std::mem::replace(word, previous));
                previous = (sum.wrapping_mul(29) ^ numbers[above]).wrapping_add(n as u32 % 32);
            }
            numbers[n] = previous;
            let choice = previous as usize % 7;
            n = match &self.blocks[n].end {
                End::Return => {
                    buffer[0] = previous;
                    return Some(buffer);
                }
                End::Branch(to) => *to,
                End::Conditional(targets) => targets[usize::from(choice >= 3)],
                End::Switch(targets) => *targets.get(choice + 1).unwrap_or(&targets[0]),
            };
        }
        None
    }
}
