//! Many growable lists in one allocation.

/// A list in a [`Pool`]. It owns room for its length rounded up to a power of two.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct List {
    pub start: u32,
    pub len: u32,
}

/// The items of many lists. Room that a list leaves behind is regained only by compaction.
#[derive(Clone, Debug)]
pub(crate) struct Pool<T>(Vec<T>);

impl<T> Default for Pool<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T: Copy> Pool<T> {
    #[inline]
    pub fn add(&mut self, items: &[T]) -> List {
        let start = self.0.len();
        if let Some(&filler) = items.first() {
            if start == 0 {
                self.0 = Vec::with_capacity(32);
            }
            self.0.extend_from_slice(items);
            self.0.resize(start + items.len().next_power_of_two(), filler);
        }
        List { start: start as u32, len: items.len() as u32 }
    }

    #[inline]
    pub fn push(&mut self, list: &mut List, item: T) {
        let (start, len) = (list.start as usize, list.len as usize);
        if len == 0 || len.is_power_of_two() {
            let end = self.0.len();
            if end == 0 {
                self.0 = Vec::with_capacity(32);
            }
            if len == 0 {
                self.0.push(item);
            } else {
                self.0.extend_from_within(start..start + len);
                self.0.resize(end + 2 * len, item);
            }
            list.start = end as u32;
        } else {
            self.0[start + len] = item;
        }
        list.len += 1;
    }

    #[inline]
    pub fn get(&self, list: List) -> &[T] {
        &self.0[list.start as usize..][..list.len as usize]
    }

    #[inline]
    pub fn get_mut(&mut self, list: List) -> &mut [T] {
        &mut self.0[list.start as usize..][..list.len as usize]
    }

    pub fn retain(&mut self, list: &mut List, keep: impl FnMut(usize, T) -> bool) {
        list.len = retain(self.get_mut(*list), keep) as u32;
    }
}

/// Moves the items to keep to the front, in order, and counts them.
pub(crate) fn retain<T: Copy>(items: &mut [T], mut keep: impl FnMut(usize, T) -> bool) -> usize {
    let mut kept = 0;
    for index in 0..items.len() {
        if keep(index, items[index]) {
            items[kept] = items[index];
            kept += 1;
        }
    }
    kept
}
