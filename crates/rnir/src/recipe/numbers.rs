//! The values of `--set-spec-const-default-value`, which spirv-opt reads as C does.

use crate::{BaseType, Constant, Module, PassError, SpecValue, Specialization, Type};

/// Each id with the text of its value. What that means depends on the constant: `010` is 8 for an
/// integer, and 10 for a float. `bits=0x3f800000` gives the bits of any type.
#[derive(Clone, Debug)]
pub struct SpecDefaults(Vec<(u32, String)>);

impl SpecDefaults {
    pub fn parse(pairs: &str) -> Result<Self, String> {
        const EXPECTED: &str = "expected pairs of ID:VALUE";
        if pairs.trim().is_empty() {
            return Err(EXPECTED.into());
        }
        let parse = |pair: &str| {
            let (id, text) = pair.split_once(':').ok_or(EXPECTED)?;
            let id = integer(id).and_then(|id| id.try_into().ok()).ok_or(EXPECTED)?;
            let is_value = [Type::BOOL, Type::I32, Type::F64].map(|ty| value(text, ty).is_some());
            if !is_value.contains(&true) {
                return Err(format!("expected true, false or a number, found `{text}`"));
            }
            Ok((id, text.to_owned()))
        };
        pairs.split_whitespace().map(parse).collect::<Result<_, String>>().map(Self)
    }

    pub fn apply(&self, module: &mut Module) -> Result<bool, PassError> {
        let mut values = Specialization::new();
        for spec in module.constants() {
            let Constant::Spec { id: Some(id), .. } = module.constant(spec) else { continue };
            let Some((_, text)) = self.0.iter().rfind(|&&(given, _)| given == id) else { continue };
            let ty = module.constant_type(spec);
            let misfit = || {
                let ty = module.type_text(ty);
                let reason = format!("constant {id} is a {ty}, and cannot hold {text}");
                PassError::new("set-spec-defaults", reason)
            };
            values = values.set(id, value(text, ty).ok_or_else(misfit)?);
        }
        crate::set_spec_defaults(module, &values)
    }
}

fn value(text: &str, ty: Type) -> Option<SpecValue> {
    if let Some(bits) = text.strip_prefix("bits=") {
        let mask = u64::MAX >> (64 - ty.bits());
        let bits = u64::try_from(integer(bits)?).ok()?;
        return Some(SpecValue::Bits(if ty == Type::BOOL {
            (bits != 0).into()
        } else {
            bits & mask
        }));
    }
    let is_hexadecimal = text.contains(['x', 'X']);
    Some(match (ty.base(), integer(text)) {
        (BaseType::Float, _) if is_hexadecimal => {
            SpecValue::Float(hexf_parse::parse_hexf64(text, false).ok()?)
        }
        // Rounding to 64 bits first could give another float.
        (BaseType::Float, _) if ty.bits() == 32 => text.parse::<f32>().ok()?.into(),
        (BaseType::Float, _) => SpecValue::Float(text.parse().ok()?),
        (BaseType::Bool, None) => SpecValue::Bool(text.parse().ok()?),
        // Hexadecimal digits spell the bits of a signed integer, so `0xffffffff` is -1.
        (BaseType::Int, Some(number)) if is_hexadecimal && number >> ty.bits() == 0 => {
            SpecValue::Bits(number as u64)
        }
        (_, number) => SpecValue::Int(number?),
    })
}

/// A decimal, octal or hexadecimal integer, with any sign.
pub fn integer(text: &str) -> Option<i128> {
    let digits = text.strip_prefix(['-', '+']).unwrap_or(text);
    let (digits, radix) = match digits.as_bytes() {
        [b'0', b'x' | b'X', ..] => (&digits[2..], 16),
        [b'0', ..] => (digits, 8),
        _ => (digits, 10),
    };
    let magnitude = i128::from(u64::from_str_radix(digits, radix).ok()?);
    Some(if text.starts_with('-') { -magnitude } else { magnitude })
}
