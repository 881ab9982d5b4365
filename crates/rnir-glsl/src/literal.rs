//! The values of number and string tokens.

use rnir_ir::{BaseType, Type, float_to_bits};

/// The type and the bits of a number, or what is wrong with it.
pub fn number(text: &str) -> Result<(Type, u64), &'static str> {
    let hexadecimal = text.strip_prefix("0x").or_else(|| text.strip_prefix("0X"));
    let marks: &[char] = if hexadecimal.is_some() { &['.', 'p', 'P'] } else { &['.', 'e', 'E'] };
    match (hexadecimal, text.contains(marks)) {
        (Some(digits), true) => hexadecimal_float(digits),
        (Some(digits), false) => integer(digits, 16),
        (None, true) => decimal_float(text),
        (None, false) if text.ends_with(['f', 'F']) => {
            Err("a float needs a decimal point or an exponent")
        }
        (None, false) => integer(text, if text.starts_with('0') { 8 } else { 10 }),
    }
}

fn integer(text: &str, radix: u32) -> Result<(Type, u64), &'static str> {
    let length = text.find(|digit: char| !digit.is_digit(radix.max(10))).unwrap_or(text.len());
    let (digits, suffix) = text.split_at(length);
    let (base, size) = match suffix.strip_prefix(['u', 'U']) {
        Some(size) => (BaseType::Uint, size),
        None => (BaseType::Int, suffix),
    };
    let bits = match size {
        "" => 32,
        "l" | "L" => 64,
        "s" | "S" => 16,
        _ => return Err("an integer may end in `u`, `l`, `ul`, `s` or `us`"),
    };
    const TOO_LARGE: &str = "it has more bits than its type";
    let value = u64::from_str_radix(digits, radix).map_err(|error| match error.kind() {
        std::num::IntErrorKind::PosOverflow => TOO_LARGE,
        std::num::IntErrorKind::Empty => "it has no digits",
        _ => "an integer that starts with 0 is octal",
    })?;
    if value.unbounded_shr(bits) == 0 {
        Ok((Type::scalar(base, bits), value))
    } else {
        Err(TOO_LARGE)
    }
}

/// The text of a float before its suffix, and the type that the suffix says.
fn split_suffix(text: &str) -> (&str, Type) {
    let rest = text.strip_suffix(['f', 'F']).unwrap_or(text);
    let sized = |letters: [char; 2]| rest.strip_suffix(letters).filter(|_| rest.len() < text.len());
    match (sized(['l', 'L']), sized(['h', 'H'])) {
        (Some(digits), _) => (digits, Type::F64),
        (_, Some(digits)) => (digits, Type::F16),
        _ => (rest, Type::F32),
    }
}

const NO_FLOAT: &str = "a float is digits with a point or an exponent, and then `f`, `lf` or `hf`";

fn decimal_float(text: &str) -> Result<(Type, u64), &'static str> {
    let (digits, ty) = split_suffix(text);
    Ok((ty, float_to_bits(digits.parse().map_err(|_| NO_FLOAT)?, ty.bits())))
}

fn hexadecimal_float(text: &str) -> Result<(Type, u64), &'static str> {
    let (text, ty) = split_suffix(text);
    let (digits, exponent) = text.split_once(['p', 'P']).ok_or(NO_FLOAT)?;
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let significand =
        u128::from_str_radix(&[whole, fraction].concat(), 16).map_err(|_| NO_FLOAT)?;
    let exponent = exponent.parse::<i16>().map_err(|_| NO_FLOAT)?;
    let exponent = i32::from(exponent) - 4 * fraction.len() as i32;
    // Two steps, since the power alone may lie outside the range of a double.
    let value = significand as f64 * 2f64.powi(exponent / 2) * 2f64.powi(exponent - exponent / 2);
    Ok((ty, float_to_bits(value, ty.bits())))
}

/// The text of a string token, without its quotes and with its escapes replaced, unless one is wrong.
pub fn string(spelling: &str) -> Option<String> {
    let (mut text, mut rest) = (String::new(), &spelling[1..spelling.len() - 1]);
    while let Some((plain, escape)) = rest.split_once('\\') {
        text.push_str(plain);
        let mut letters = escape.chars();
        let letter = letters.next()?;
        if letter == 'x' || letter.is_ascii_digit() {
            let (radix, digits, most) =
                if letter == 'x' { (16, letters.as_str(), usize::MAX) } else { (8, escape, 3) };
            let length =
                digits.chars().take(most).take_while(|digit| digit.is_digit(radix)).count();
            text.push(u8::from_str_radix(&digits[..length], radix).ok()?.into());
            rest = &digits[length..];
            continue;
        }
        text.push(match letter {
            'a' => '\x07',
            'b' => '\x08',
            'f' => '\x0c',
            'n' => '\n',
            'r' => '\r',
            't' => '\t',
            'v' => '\x0b',
            other => other,
        });
        rest = letters.as_str();
    }
    Some(text + rest)
}
