//! The results of `rnir run` for people: buffers by the names and types that the shader gives them.

use std::io::Write;

use anyhow::Result;
use rnir::interp::{Outputs, StageValues};
use rnir::{Lanes, Layout, Modes, Module, Qualifiers, Specialization, Type};

use super::reply::{grouped, number};

pub fn print(out: &mut dyn Write, module: &Module, outputs: &Outputs) -> Result<()> {
    // So that every array but a runtime one has a length.
    let module = &rnir::specialized(module, &Specialization::new().freeze_rest())?;
    for (binding, bytes) in outputs.buffers() {
        let declared = module.globals().iter().map(|&var| module.variable(var)).find(|variable| {
            variable.mode().intersects(Modes::UBO | Modes::SSBO)
                && (variable.set.unwrap_or(0), variable.binding)
                    == (binding.set, Some(binding.binding))
        });
        let read_only = |variable: &rnir::Variable| {
            variable.mode() == Modes::UBO
                || variable.attributes.qualifiers.contains(Qualifiers::NON_WRITABLE)
        };
        match declared {
            Some(variable) if read_only(variable) => {}
            Some(variable) => {
                writeln!(out, "{binding}")?;
                Buffer { out, module, bytes }.print(
                    "",
                    Layout::of(module.innermost_element(variable.ty())),
                    0,
                )?;
            }
            None => writeln!(out, "{binding}\n  hex {}", hex::encode(bytes))?,
        }
    }
    for (index, item) in outputs.stage_outputs().iter().enumerate() {
        if item.discarded {
            writeln!(out, "outputs {index}: discarded")?;
        }
        print_values(out, &format!("outputs {index}"), &item.values)?;
        for (strip, vertices) in item.strips.iter().enumerate() {
            for (vertex, values) in vertices.iter().enumerate() {
                print_values(
                    out,
                    &format!("outputs {index} strip {strip} vertex {vertex}"),
                    values,
                )?;
            }
        }
    }
    Ok(())
}

fn print_values(out: &mut dyn Write, heading: &str, values: &StageValues) -> Result<()> {
    for (index, (name, scalars)) in grouped(values).into_iter().enumerate() {
        if index == 0 {
            writeln!(out, "{heading}")?;
        }
        let words: Vec<_> =
            scalars.iter().map(|scalar| scalar.as_ref().map_or("?".into(), word)).collect();
        writeln!(out, "  {name}: {}", words.join(" "))?;
    }
    Ok(())
}

fn word(scalar: &Lanes) -> String {
    number(scalar, 0).to_string().replace('"', "")
}

struct Buffer<'a> {
    out: &'a mut dyn Write,
    module: &'a Module,
    bytes: &'a [u8],
}

impl Buffer<'_> {
    /// Prints a line for each scalar, vector, column and array of scalars.
    fn print(&mut self, path: &str, layout: Layout, offset: usize) -> Result<()> {
        let (module, ty) = (self.module, layout.ty());
        let members = module.as_struct(ty).map(|definition| &definition.members);
        let size = self.bytes.len();
        let count = module.part_count(ty).unwrap_or(if module.as_array(ty).is_some() {
            size as u32
        } else {
            0
        });
        let parts = (0..count).map_while(|index| layout.part(module, index).ok());
        let parts = parts.map(|(within, part)| (offset + within as usize, part));
        let parts = parts.take_while(|&(offset, _)| members.is_some() || offset < size);
        match module.part_type(ty, 0) {
            None if members.is_none() => self.print_line(path, ty, [offset].into_iter()),
            Some(part) if members.is_none() && part.is_scalar() => {
                self.print_line(path, part, parts.map(|(offset, _)| offset))
            }
            _ => parts.enumerate().try_for_each(|(index, (offset, part))| {
                let path = match members
                    .map(|members| members[index].name.map(|name| module.text(name)))
                {
                    Some(Some(name)) if !name.is_empty() => format!("{path}.{name}"),
                    Some(_) => format!("{path}.{index}"),
                    None => format!("{path}[{index}]"),
                };
                self.print(&path, part, offset)
            }),
        }
    }

    fn print_line(
        &mut self,
        path: &str,
        ty: Type,
        offsets: impl Iterator<Item = usize>,
    ) -> Result<()> {
        let ty = if ty.is_scalar() { ty } else { Type::U64 };
        let scalar = |offset: usize| {
            let bytes = self.bytes.get(offset..offset + ty.bits().div_ceil(8) as usize)?;
            Some(Lanes::splat(
                ty,
                bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte)),
            ))
        };
        let words: Vec<_> = offsets.map_while(scalar).map(|scalar| word(&scalar)).collect();
        Ok(writeln!(self.out, "  {}: {ty:?} {}", path.trim_start_matches('.'), words.join(" "))?)
    }
}
