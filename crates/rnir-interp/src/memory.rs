//! Bytes that know whether they are defined.

use std::collections::BTreeMap;

use rnir_ir::Type;

use crate::scalar::{Origin, Scalar};

/// The bytes that a scalar takes in memory, where a bool is a word.
pub(crate) fn scalar_size(ty: Type) -> u32 {
    if ty.bits() == 1 { 4 } else { ty.bits() / 8 }
}

/// A buffer or a variable. It is little-endian.
#[derive(Clone, Debug, Default)]
pub(crate) struct Memory {
    bytes: Vec<u8>,
    undefined: Vec<Option<Origin>>,
    /// The type last written at each offset, in memory that outlives the run.
    written: Option<BTreeMap<u32, Type>>,
}

impl Memory {
    /// Memory that the user gave and gets back.
    pub fn given(bytes: &[u8]) -> Self {
        Self {
            bytes: bytes.into(),
            undefined: vec![None; bytes.len()],
            written: Some(BTreeMap::new()),
        }
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub fn into_bytes(self) -> Vec<u8> {
        self.bytes
    }

    pub fn outlives_the_run(&self) -> bool {
        self.written.is_some()
    }

    /// Makes it so many uninitialized bytes.
    pub fn reset(&mut self, size: u32) {
        self.bytes.clear();
        self.bytes.resize(size as usize, 0);
        self.undefined.clear();
        self.undefined.resize(size as usize, Some(Origin::UNINITIALIZED));
    }

    /// The scalar at an offset, if it is in bounds.
    #[inline]
    pub fn read(&self, offset: u32, ty: Type) -> Option<Scalar> {
        let start = offset as usize;
        match ty.bits() {
            32 => self.read_sized::<4>(start),
            64 => self.read_sized::<8>(start),
            16 => self.read_sized::<2>(start),
            8 => self.read_sized::<1>(start),
            _ => self
                .read_sized::<4>(start)
                .map(|word| Scalar { bits: (word.bits != 0).into(), ..word }),
        }
    }

    /// Writes a scalar, if it is in bounds.
    #[inline]
    pub fn write(&mut self, offset: u32, ty: Type, scalar: Scalar) -> Option<()> {
        let start = offset as usize;
        match scalar_size(ty) {
            4 => self.write_sized::<4>(start, scalar),
            8 => self.write_sized::<8>(start, scalar),
            2 => self.write_sized::<2>(start, scalar),
            _ => self.write_sized::<1>(start, scalar),
        }?;
        if let Some(written) = &mut self.written {
            written.insert(offset, ty);
        }
        Some(())
    }

    #[inline]
    fn read_sized<const N: usize>(&self, start: usize) -> Option<Scalar> {
        let mut bytes = [0; 8];
        bytes[..N].copy_from_slice(self.bytes.get(start..start + N)?);
        let undefined = self.undefined.get(start..start + N)?.iter().find_map(|&origin| origin);
        Some(Scalar { bits: u64::from_le_bytes(bytes), undefined })
    }

    #[inline]
    fn write_sized<const N: usize>(&mut self, start: usize, scalar: Scalar) -> Option<()> {
        self.bytes.get_mut(start..start + N)?.copy_from_slice(&scalar.bits.to_le_bytes()[..N]);
        self.undefined.get_mut(start..start + N)?.fill(scalar.undefined);
        Some(())
    }

    /// The offsets and types of the scalars that the run wrote.
    pub fn written(&self) -> impl Iterator<Item = (u32, Type)> {
        self.written.iter().flatten().map(|(&offset, &ty)| (offset, ty))
    }

    pub fn undefined(&self) -> impl Iterator<Item = Origin> {
        self.undefined.iter().flatten().copied()
    }
}
