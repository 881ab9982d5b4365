//! One more variant of a shader that has specialization constants.

use std::time::Duration;

use anyhow::Result;
use rnir::{Constant, Module, SpecValue, Specialization, Specializer};

use crate::timed;

const VARIANTS: u32 = 8;

/// Prints the time of a variant over all shaders that have constants, if any has.
pub fn time<'a>(shaders: impl Iterator<Item = &'a [u8]>, rounds: u32) -> Result<()> {
    let (mut count, mut preparing, mut making) = (0, Duration::ZERO, Duration::ZERO);
    for bytes in shaders {
        let module = rnir::read(bytes)?;
        let variants: Vec<_> = (0..VARIANTS).map(|number| variant(&module, number)).collect();
        if variants[0].values().len() == 0 {
            continue;
        }
        let specializer = timed(&mut preparing, || Specializer::new(module))?;
        let round = |_| {
            let mut time = Duration::ZERO;
            let mut make = |values| timed(&mut time, || specializer.specialize(values).map(drop));
            variants.iter().try_for_each(&mut make).map(|()| time)
        };
        making += (0..rounds)
            .map(round)
            .try_fold(Duration::MAX, |best, time| time.map(|it| it.min(best)))?;
        count += 1;
    }
    if count > 0 {
        let [preparing, making] =
            [preparing, making / VARIANTS].map(|time| time.as_secs_f64() * 1e3);
        println!(
            "\n{count} shaders have constants: {preparing:.2} ms to prepare, {making:.2} ms for a variant of each"
        );
    }
    Ok(())
}

/// Flips some of the bools. Numbers keep their defaults, since they may size arrays.
fn variant(module: &Module, number: u32) -> Specialization {
    module.constants().fold(Specialization::new(), |values, constant| {
        match module.constant(constant) {
            Constant::Spec { id: Some(id), default } => {
                let is_flipped = module.constant_type(constant) == rnir::Type::BOOL
                    && number >> (id % 3) & 1 == 1;
                values.set(id, SpecValue::Bits(default ^ u64::from(is_flipped)))
            }
            _ => values,
        }
    })
}
