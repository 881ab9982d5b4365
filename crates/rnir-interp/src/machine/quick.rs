//! The ordinary case of decoded derefs, loads and stores: all is defined, in bounds and in plain
//! memory. Each gives `None` on anything else, and the general code then starts afresh.

use super::Machine;
use super::access::moved;
use crate::address::Object;
use crate::program::{Source, Transfer};
use crate::scalar::Scalar;

impl Machine<'_, '_> {
    #[inline]
    pub(super) fn quick_member(&self, parent: Source, offset: i64) -> Option<Scalar> {
        let parent = self.fetch(parent);
        let is_memory = !matches!(Object::split(parent.bits).0, Object::Descriptors(_));
        is_memory.then(|| moved(parent, offset))
    }

    #[inline]
    pub(super) fn quick_element(
        &self,
        parent: Source,
        index: Source,
        length: u64,
        stride: u32,
    ) -> Option<Scalar> {
        let index = self.fetch(index).defined().filter(|&index| index < length)?;
        self.quick_member(parent, (index * u64::from(stride)) as i64)
    }

    #[inline]
    pub(super) fn quick_load(&mut self, load: &Transfer) -> Option<()> {
        let (object, mut offset) = Object::split(self.fetch(load.address).defined()?);
        for register in load.scalars.clone() {
            let bits = self.memory(object)?.read(offset, load.component)?.defined()?;
            self.this.registers[register] = Scalar::new(bits);
            if self.settings.watches_races && matches!(object, Object::Common(_)) {
                self.note_access(object.address() | u64::from(offset), false);
            }
            offset = offset.checked_add(load.stride)?;
        }
        Some(())
    }

    /// Only for an invocation's own memory, which has no races and which helpers write too.
    #[inline]
    pub(super) fn quick_store(&mut self, store: &Transfer) -> Option<()> {
        let (Object::Private(number), mut offset) =
            Object::split(self.fetch(store.address).defined()?)
        else {
            return None;
        };
        for source in store.scalars.clone() {
            let scalar = Scalar::new(self.fetch(source).defined()?);
            self.this.memories.get_mut(number)?.write(offset, store.component, scalar)?;
            offset = offset.checked_add(store.stride)?;
        }
        Some(())
    }
}
