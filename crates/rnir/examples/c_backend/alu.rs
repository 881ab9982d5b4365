//! The C for each ALU opcode, in which `$0` stands for the first operand.

use rnir::{AluClass, AluOp};

/// An expression for the bits of the result, given those of the operands.
pub fn expression(op: AluOp, operands: &[String], is_bool: bool) -> Option<String> {
    let mut text = template(op, is_bool)?.to_string();
    for (position, bits) in operands.iter().enumerate() {
        let is_float = op.operand_class(position) == AluClass::Float;
        let operand = if is_float { format!("as_float({bits})") } else { bits.clone() };
        text = text.replace(&format!("${position}"), &operand);
    }
    Some(if op.result_class() == AluClass::Float { format!("as_bits({text})") } else { text })
}

/// Where SPIR-V leaves a result undefined, these give one without undefined behaviour in C.
fn template(op: AluOp, is_bool: bool) -> Option<&'static str> {
    use AluOp::*;
    Some(match op {
        Bcsel => "$0 ? $1 : $2",
        Fadd | Iadd => "$0 + $1",
        Fsub | Isub => "$0 - $1",
        Fmul | Imul => "$0 * $1",
        Fneg | Ineg => "-$0",
        Flt | Ult => "$0 < $1",
        Fge | Uge => "$0 >= $1",
        Feq | Ieq => "$0 == $1",
        Fneu | Ine => "$0 != $1",

        Udiv => "$1 ? $0 / $1 : 0",
        Umod => "$1 ? $0 % $1 : 0",
        Idiv => "$1 ? sign($0) / sign($1) : 0",
        Irem => "$1 ? sign($0) % sign($1) : 0",
        Imod => "$1 ? (sign($0) % sign($1) + sign($1)) % sign($1) : 0",
        Iabs => "llabs(sign($0))",
        Isign => "(sign($0) > 0) - (sign($0) < 0)",
        Ilt => "sign($0) < sign($1)",
        Ige => "sign($0) >= sign($1)",
        Imin => "MIN(sign($0), sign($1))",
        Imax => "MAX(sign($0), sign($1))",
        Umin => "MIN($0, $1)",
        Umax => "MAX($0, $1)",
        Iclamp => "MIN(MAX(sign($0), sign($1)), sign($2))",
        Uclamp => "MIN(MAX($0, $1), $2)",
        UaddCarry => "$0 + $1 < $0",
        UsubBorrow => "$0 < $1",
        UmulHigh => "(uint64_t)$0 * $1 >> 32",
        ImulHigh => "sign($0) * sign($1) >> 32",

        Iand => "$0 & $1",
        Ior => "$0 | $1",
        Ixor => "$0 ^ $1",
        Inot if is_bool => "!$0",
        Inot => "~$0",
        Ishl => "$0 << ($1 & 31)",
        Ushr => "$0 >> ($1 & 31)",
        Ishr => "sign($0) >> ($1 & 31)",
        BitfieldInsert => "($0 & ~(mask($3) << ($2 & 31))) | ($1 & mask($3)) << ($2 & 31)",
        UbitfieldExtract => "$0 >> ($1 & 31) & mask($2)",
        IbitfieldExtract => "$2 ? sign($0 << ((32 - $1 - $2) & 31)) >> ((32 - $2) & 31) : 0",
        BitfieldReverse => "reverse($0)",
        BitCount => "__builtin_popcount($0)",
        FindLsb => "__builtin_ffs($0) - 1",
        UfindMsb => "highest_bit($0)",
        IfindMsb => "highest_bit($0 ^ sign($0) >> 31)",

        I2f => "(float)sign($0)",
        U2f => "(float)$0",
        F2i | F2u => "fabsf($0) < 0x1p32f ? (int64_t)$0 : 0",
        Fdiv => "$0 / $1",
        Fmod => "$0 - $1 * floorf($0 / $1)",
        Ffma => "fmaf($0, $1, $2)",
        Fneo => "islessgreater($0, $1)",
        Fltu => "!($0 >= $1)",
        Fgeu => "!($0 < $1)",
        Fequ => "!islessgreater($0, $1)",
        Fabs => "fabsf($0)",
        Fsign => "($0 > 0) - ($0 < 0)",
        Ffloor => "floorf($0)",
        Fceil => "ceilf($0)",
        Ftrunc => "truncf($0)",
        Fround | FroundEven => "rintf($0)",
        Ffract => "$0 - floorf($0)",
        Fsqrt => "sqrtf($0)",
        Frsq => "1 / sqrtf($0)",
        Fexp => "expf($0)",
        Fexp2 => "exp2f($0)",
        Flog => "logf($0)",
        Flog2 => "log2f($0)",
        Fpow => "powf($0, $1)",
        Fsin => "sinf($0)",
        Fcos => "cosf($0)",
        Fmin | Nmin => "fminf($0, $1)",
        Fmax | Nmax => "fmaxf($0, $1)",
        Fclamp | Nclamp => "fminf(fmaxf($0, $1), $2)",
        Flrp => "$0 * (1 - $2) + $1 * $2",
        Fstep => "$1 >= $0",
        _ => return None,
    })
}
