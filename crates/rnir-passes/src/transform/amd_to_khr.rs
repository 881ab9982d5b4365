//! `amd-to-khr`: the instructions of three AMD extensions become core and Khronos ones.
//!
//! ```text
//! %0 = FMin3AMD %a, %b, %c    =>    %0 = fmin %a, %b
//!                                   %1 = fmin %0, %c
//! ```

use rnir_ir::spv::{BuiltIn, Capability, Class, Opcode, Scope};
use rnir_ir::{
    AluOp, Builder, Flags, Generic, Intrinsic, Modes, Module, Op, Operand, Qualifiers, Stage, Type,
    Value,
};

use super::support::{add_capability, bodies, set_extension};
use crate::pass::PassInfo;

pub(crate) const PASSES: &[PassInfo] = &[PassInfo::new(
    "amd-to-khr",
    "Replaces AMD's ballot, trinary and GCN instructions by Khronos' own",
    |module, _| Ok(amd_to_khr(module)),
)];

const BALLOT: &str = "SPV_AMD_shader_ballot";
const TRINARY: &str = "SPV_AMD_shader_trinary_minmax";
const GCN: &str = "SPV_AMD_gcn_shader";

/// Replaces the instructions of `SPV_AMD_shader_ballot`, `SPV_AMD_shader_trinary_minmax` and
/// `SPV_AMD_gcn_shader`, and removes those extensions. A module that changes becomes at least
/// SPIR-V 1.3, which has subgroups.
pub fn amd_to_khr(module: &mut Module) -> bool {
    let mut progress = module.lower_instructions(replace);
    let has_group_operation = bodies(module).any(|code| {
        code.walk(code.root()).any(|inst| match code.op(inst) {
            Op::Generic(id) => module.generic(id).opcode.info().is_some_and(|info| {
                info.class() == Class::Group && info.capabilities().contains(&Capability::GROUPS)
            }),
            _ => false,
        })
    });
    // In Vulkan, only this extension brings the capability that such operations need.
    if !has_group_operation && set_extension(module, BALLOT, false) {
        module.target.capabilities.retain(|&capability| capability != Capability::GROUPS);
        progress = true;
    }
    progress |= set_extension(module, TRINARY, false) | set_extension(module, GCN, false);
    if progress {
        module.target.version = module.target.version.max((1, 3));
    }
    progress
}

fn replace(b: &mut Builder, inst: Value) -> Option<Value> {
    let Op::Generic(id) = b.op(inst) else { return None };
    let (mut generic, args) = (b.module().generic(id).clone(), b.args(inst).collect::<Vec<_>>());
    let Some(set) = generic.set else {
        generic.opcode = group_operation(generic.opcode)?;
        add_capability(b.module_mut(), Capability::GROUP_NON_UNIFORM_ARITHMETIC);
        let op = Op::Generic(b.module_mut().intern_generic(generic));
        return Some(b.emit(op, b.ty(inst), b.flags(inst), &args));
    };
    let &Operand::Literal(number) = generic.operands.first()? else { return None };
    let (ty, shapes): (_, Vec<Type>) =
        (b.ty(inst), args.iter().map(|&it| b.ty(it).shape()).collect());
    let fits = |expected: &[Type]| {
        ty.is_numeric() && shapes.iter().copied().eq(expected.iter().map(|ty| ty.shape()))
    };
    let result = match (b.module().text(set), number) {
        (TRINARY, 1..=9) if fits(&[ty, ty, ty]) && ty.bits() >= 16 => trinary(b, number - 1, &args),
        (GCN, 1) if fits(&[Type::VEC3]) => cube_face(b, args[0])[0],
        (GCN, 2) if fits(&[Type::VEC3]) => cube_face(b, args[0])[1],
        (GCN, 3) => clock(b, ty),
        (BALLOT, 1) if fits(&[ty, Type::UVEC4]) => {
            let own = invocation(b);
            let (in_quad, quad) = (b.iand(own, 3u32), b.iand(own, !3u32));
            let offset = b.vector_extract(args[1], in_quad);
            let other = b.iadd(quad, offset);
            read_if_active(b, args[0], other)
        }
        (BALLOT, 2) if fits(&[ty, Type::UVEC3]) => {
            // The three masks work on the number within a group of 32.
            let (own, masks) = (invocation(b), args[1]);
            let kept = b.ior(masks.x(), !31u32);
            let other = b.iand(own, kept);
            let other = b.ior(other, masks.y());
            let other = b.ixor(other, masks.z());
            read_if_active(b, args[0], other)
        }
        (BALLOT, 3) if fits(&[ty, ty, Type::U32]) => {
            let own = invocation(b);
            let is_written = b.ieq(own, args[2]);
            b.select(is_written, args[1], args[0])
        }
        (BALLOT, 4) if fits(&[Type::U64]) || fits(&[Type::U32]) => count_below(b, args[0]),
        _ => return None,
    };
    Some(result).filter(|&result| b.ty(result).same_shape(ty))
}

fn group_operation(opcode: Opcode) -> Option<Opcode> {
    Some(match opcode {
        Opcode::GROUP_I_ADD_NON_UNIFORM_AMD => Opcode::GROUP_NON_UNIFORM_I_ADD,
        Opcode::GROUP_F_ADD_NON_UNIFORM_AMD => Opcode::GROUP_NON_UNIFORM_F_ADD,
        Opcode::GROUP_F_MIN_NON_UNIFORM_AMD => Opcode::GROUP_NON_UNIFORM_F_MIN,
        Opcode::GROUP_U_MIN_NON_UNIFORM_AMD => Opcode::GROUP_NON_UNIFORM_U_MIN,
        Opcode::GROUP_S_MIN_NON_UNIFORM_AMD => Opcode::GROUP_NON_UNIFORM_S_MIN,
        Opcode::GROUP_F_MAX_NON_UNIFORM_AMD => Opcode::GROUP_NON_UNIFORM_F_MAX,
        Opcode::GROUP_U_MAX_NON_UNIFORM_AMD => Opcode::GROUP_NON_UNIFORM_U_MAX,
        Opcode::GROUP_S_MAX_NON_UNIFORM_AMD => Opcode::GROUP_NON_UNIFORM_S_MAX,
        _ => return None,
    })
}

/// The set has the minimum, the maximum and the median, each of floats, unsigned and signed integers.
fn trinary(b: &mut Builder, position: u32, args: &[Value]) -> Value {
    use AluOp::{Fmax, Fmin, Imax, Imin, Umax, Umin};
    let (min, max) = [(Fmin, Fmax), (Umin, Umax), (Imin, Imax)][position as usize % 3];
    let mut pick = |op, x: Value, y: Value| b.alu(op, &[x.into(), y.into()]);
    let op = if position / 3 == 1 { max } else { min };
    let first = pick(op, args[0], args[1]);
    if position / 3 < 2 {
        return pick(op, first, args[2]);
    }
    let greater = pick(max, args[0], args[1]);
    let rest = pick(min, greater, args[2]);
    pick(max, first, rest)
}

/// The number of the face of a cube that a direction meets, and the coordinates on that face.
fn cube_face(b: &mut Builder, direction: Value) -> [Value; 2] {
    let [x, y, z] = [0, 1, 2].map(|axis| b.channel(direction, axis));
    let [minus_x, minus_y, minus_z] = [x, y, z].map(|it| b.fneg(it));
    let [size_x, size_y, size_z] = [x, y, z].map(|it| b.fabs(it));
    // Each axis gives a face, its two coordinates and the distance to it.
    let mut face = |first: f32, along: Value, size: Value, sides: [[Value; 2]; 2]| {
        let is_negative = b.flt(along, 0.0);
        let front = b.vec4(first, sides[0][0], sides[0][1], size);
        let back = b.vec4(first + 1.0, sides[1][0], sides[1][1], size);
        b.select(is_negative, back, front)
    };
    let on_x = face(0.0, x, size_x, [[minus_z, minus_y], [z, minus_y]]);
    let on_y = face(2.0, y, size_y, [[x, z], [x, minus_z]]);
    let on_z = face(4.0, z, size_z, [[x, minus_y], [minus_x, minus_y]]);
    let y_leads = b.fge(size_y, size_x);
    let leader = b.select(y_leads, on_y, on_x);
    let z_leads = b.fge(size_z, leader.w());
    let leader = b.select(z_leads, on_z, leader);
    let width = b.fmul(leader.w(), 2.0);
    let centred = b.fdiv(leader.swizzle("yz"), width);
    [b.channel(leader, 0), b.fadd(centred, 0.5)]
}

fn clock(b: &mut Builder, ty: Type) -> Value {
    let module = b.module_mut();
    add_capability(module, Capability::SHADER_CLOCK_KHR);
    set_extension(module, "SPV_KHR_shader_clock", true);
    let read = Generic::new(Opcode::READ_CLOCK_KHR, [Operand::Arg(Type::U32)]);
    let (op, scope) = (module.intern_generic(read), module.const_u32(Scope::SUBGROUP.0));
    b.emit(Op::Generic(op), ty, Flags::empty(), &[scope])
}

fn subgroup_input(b: &mut Builder, built_in: BuiltIn, ty: Type) -> Value {
    add_capability(b.module_mut(), Capability::GROUP_NON_UNIFORM_BALLOT);
    let var = b.built_in(built_in, Modes::INPUT, ty);
    if b.stage() == Some(Stage::FRAGMENT) {
        b.module_mut().variable_mut(var).attributes.qualifiers |= Qualifiers::FLAT;
    }
    b.load(var)
}

fn invocation(b: &mut Builder) -> Value {
    subgroup_input(b, BuiltIn::SUBGROUP_LOCAL_INVOCATION_ID, Type::U32)
}

/// The value in another invocation, or zero if that is not active.
fn read_if_active(b: &mut Builder, value: Value, other: Value) -> Value {
    let (ty, yes) = (b.ty(value), b.imm(true));
    let active = b.intrinsic(Intrinsic::Ballot, Type::UVEC4, &[yes], &[]);
    let is_active = b.intrinsic(Intrinsic::BallotBitExtract, Type::BOOL, &[active, other], &[]);
    let theirs = b.intrinsic(Intrinsic::Shuffle, ty, &[value, other], &[]);
    let zero = b.module_mut().const_null(ty);
    b.select(is_active, theirs, zero)
}

/// The bits of a mask that are set for the invocations below this one.
fn count_below(b: &mut Builder, mask: Value) -> Value {
    let below = subgroup_input(b, BuiltIn::SUBGROUP_LT_MASK, Type::UVEC4);
    let low = b.convert(mask, rnir_ir::BaseType::Uint, rnir_ir::BaseType::Uint, 32);
    let low = b.iand(low, below.x());
    let count = b.bit_count(low, 32);
    if b.ty(mask).bits() == 32 {
        return count;
    }
    // Vulkan counts the bits of 32-bit integers only.
    let high = b.ushr(mask, 32u32);
    let high = b.u2u(high, 32);
    let high = b.iand(high, below.y());
    let more = b.bit_count(high, 32);
    b.iadd(count, more)
}
