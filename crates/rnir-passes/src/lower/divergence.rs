//! `divergence`: marks the values that may differ within a subgroup.
//!
//! ```text
//! %0 = load_deref @id             =>  %0 = load_deref @id (divergent)
//! %1 = load_deref @count              %1 = load_deref @count
//! %2 = iadd %0, %1                    %2 = iadd %0, %1 (divergent)
//! ```
//!
//! It needs nothing, but takes parameters and the results of calls as divergent. It counts on
//! invocations meeting again after each construct and at each continue region. Any later edit makes
//! the marks stale.

use crate::pass::PassInfo;
use rnir_ir::analysis::AccessQualifiers;
use rnir_ir::spv::BuiltIn;
use rnir_ir::{
    Access, Builder, Divergence, Flags, Index, Intrinsic, Label, LabelKind, Modes, Module, Op,
    Qualifiers, TexOp, Value,
};

pub(crate) const PASSES: &[PassInfo] = &[PassInfo::new(
    "divergence",
    "Marks the values that may differ within a subgroup",
    |module, _| Ok(analyze_divergence(module)),
)];

/// Sets [`Flags::DIVERGENT`] on each value that may differ between the invocations of a subgroup
/// that compute it together, and on each construct that they may leave or run apart. It clears the
/// flag elsewhere, and tells whether any changed.
pub fn analyze_divergence(module: &mut Module) -> bool {
    let mut qualifiers = AccessQualifiers::default();
    module.for_each_body(|b| {
        let values: Vec<Value> = b.params().chain(b.definitions()).collect();
        let mut graph = Dependences { values: b.bound(), edges: Vec::new(), sources: Vec::new() };
        let mut crossed = vec![smallvec::SmallVec::new(); b.label_bound()];
        for &value in &values {
            graph.add_value(b, value, &mut qualifiers);
            if let Op::Jump(label) = b.op(value) {
                graph.add_jump(b, value, label, &mut crossed);
            }
        }
        let (divergent, mut progress) = (graph.spread(b.label_bound()), false);
        for value in values {
            let is_marked = !b.ty(value).is_void() || b.op(value).exit().is_some();
            let mut flags = b.flags(value);
            flags.set(Flags::DIVERGENT, is_marked && divergent[node(value)]);
            progress |= flags != b.flags(value);
            b.set_flags(value, flags);
        }
        progress
    })
}

/// What makes what divergent. Its nodes are a body's values, and then its labels: invocations
/// reach a divergent label by different jumps, or in different rounds of a loop.
struct Dependences {
    values: usize,
    edges: Vec<(usize, usize)>,
    /// The nodes that are divergent whatever the others are.
    sources: Vec<usize>,
}

/// For the exit of each construct, the labels that jumps from inside it reach outside it.
type Crossed = [smallvec::SmallVec<[Label; 3]>];

fn node(value: Value) -> usize {
    value.index().expect("constants and variables are uniform, and have no node")
}

impl Dependences {
    fn label(&self, label: Label) -> usize {
        self.values + label.index()
    }

    fn follows(&mut self, value: Value, causes: impl Iterator<Item = Value>) {
        self.edges.extend(causes.filter_map(Value::index).map(|cause| (cause, node(value))));
    }

    fn add_value(&mut self, b: &Builder, value: Value, qualifiers: &mut AccessQualifiers) {
        match b.op(value) {
            Op::Phi(label) => {
                self.follows(value, b.phi_sources(value));
                self.edges.push((self.label(label), node(value)));
            }
            Op::If(exit) | Op::Switch(exit) | Op::Loop(exit) => {
                self.follows(value, b.args(value));
                // Those that break early miss the jumps that the others take further on.
                self.edges
                    .extend([(node(value), self.label(exit)), (self.label(exit), node(value))]);
                for label in b.regions(value).iter().map(|region| region.label()) {
                    match b.label_kind(label) {
                        LabelKind::Case => self.edges.push((node(value), self.label(label))),
                        LabelKind::Continue => self.edges.push((self.label(label), node(value))),
                        _ => {}
                    }
                }
            }
            Op::Intrinsic(Intrinsic::LoadDeref, _)
                if qualifiers
                    .of_address(b.code(), b.arg(value, 0))
                    .contains(Qualifiers::VOLATILE) =>
            {
                self.sources.push(node(value));
            }
            _ => match rule(b, value) {
                Uniformity::Divergent => self.sources.push(node(value)),
                Uniformity::Follows(first) => self.follows(value, b.args(value).skip(first)),
            },
        }
    }

    /// A label is divergent if a jump leaves a divergent construct on its way there.
    fn add_jump(&mut self, b: &Builder, jump: Value, label: Label, crossed: &mut Crossed) {
        let regions = b.region_of(jump).into_iter().flat_map(|region| b.ancestors(region));
        let around = regions.filter_map(|region| b.owner(region.label()));
        for construct in around.take_while(|&construct| Some(construct) != b.owner(label)) {
            let known = &mut crossed[b.exit(construct).index()];
            if known.contains(&label) {
                return;
            }
            known.push(label);
            self.edges.push((node(construct), self.label(label)));
        }
    }

    fn spread(mut self, labels: usize) -> Vec<bool> {
        self.edges.sort_unstable();
        let mut divergent = vec![false; self.values + labels];
        while let Some(cause) = self.sources.pop() {
            if !std::mem::replace(&mut divergent[cause], true) {
                let edges = &self.edges[self.edges.partition_point(|&(from, _)| from < cause)..];
                self.sources.extend(
                    edges.iter().take_while(|&&(from, _)| from == cause).map(|&(_, to)| to),
                );
            }
        }
        divergent
    }
}

enum Uniformity {
    Divergent,
    /// Divergent if one of the arguments from this position on is.
    Follows(usize),
}

fn rule(b: &Builder, value: Value) -> Uniformity {
    let is_uniform = match b.op(value) {
        Op::Intrinsic(intrinsic, _) => return intrinsic_rule(b, value, intrinsic),
        Op::Tex(id) => {
            let tex = b.module().tex(id);
            let is_own_pixel =
                tex.op == TexOp::ImageLoad && tex.dim == rnir_ir::spv::Dim::SUBPASS_DATA;
            !is_own_pixel && !tex.access.contains(Access::VOLATILE)
        }
        Op::Custom(id, _) => match b.module().custom_intrinsic(id).divergence {
            Divergence::AfterFirst => return Uniformity::Follows(1),
            divergence => divergence == Divergence::Sources,
        },
        Op::Param(_) | Op::Call(_) | Op::Generic(_) => false,
        _ => true,
    };
    if is_uniform { Uniformity::Follows(0) } else { Uniformity::Divergent }
}

fn intrinsic_rule(b: &Builder, inst: Value, intrinsic: Intrinsic) -> Uniformity {
    let index = |index| b.index(inst, index);
    // What the table cannot say, since it depends on an index or on the address.
    let is_per_invocation = match intrinsic {
        _ if index(Index::Access) & Access::VOLATILE.bits() != 0 => true,
        Intrinsic::LoadDeref => !is_common_memory(b, b.arg(inst, 0)),
        Intrinsic::LoadSystemValue => !is_uniform_built_in(BuiltIn(index(Index::BuiltIn))),
        _ => index(Index::ClusterSize) != 0 || index(Index::GroupOperation) != 0,
    };
    match intrinsic.divergence() {
        Divergence::Sources if !is_per_invocation => Uniformity::Follows(0),
        Divergence::AfterFirst if !is_per_invocation => Uniformity::Follows(1),
        _ => Uniformity::Divergent,
    }
}

/// Whether invocations that read this address together get one value.
fn is_common_memory(b: &Builder, address: Value) -> bool {
    let common = Modes::UNIFORM
        | Modes::UBO
        | Modes::SSBO
        | Modes::PUSH_CONSTANT
        | Modes::SHARED
        | Modes::GLOBAL
        | Modes::CONSTANT;
    let attributes = b.deref_root(address).as_var().map(|var| &b.module().variable(var).attributes);
    let built_in = attributes.and_then(|found| found.built_in);
    b.modes(address).must_be(common) || built_in.is_some_and(is_uniform_built_in)
}

fn is_uniform_built_in(built_in: BuiltIn) -> bool {
    use BuiltIn as B;
    matches!(
        built_in,
        B::NUM_WORKGROUPS
            | B::WORKGROUP_SIZE
            | B::WORKGROUP_ID
            | B::SUBGROUP_SIZE
            | B::NUM_SUBGROUPS
            | B::SUBGROUP_ID
            | B::DEVICE_INDEX
            | B::PATCH_VERTICES
            | B::LAUNCH_SIZE_KHR
    )
}
