//! Who uses each value, found on demand.

use super::Body;
use crate::Value;

/// A snapshot of the users of every instruction, phi, parameter and variable in a body.
///
/// It does not follow edits. Debug builds panic when it is asked after one, so gather what you
/// need first.
#[derive(Clone, Debug)]
pub struct Uses {
    /// Each use as (value, user), sorted by value and then in tree order.
    used: Vec<Value>,
    users: Vec<Value>,
    #[cfg(debug_assertions)]
    revision: u64,
}

impl Uses {
    /// The instructions and phis that have the value as an argument, once for each time, in tree
    /// order. Uses of constants are not recorded.
    #[track_caller]
    #[cfg_attr(not(debug_assertions), expect(unused_variables))]
    pub fn users(&self, body: &Body, value: Value) -> &[Value] {
        #[cfg(debug_assertions)]
        assert_eq!(
            self.revision, body.revision,
            "the body has changed since its uses were gathered"
        );
        let start = self.used.partition_point(|&used| used < value);
        let end = self.used.partition_point(|&used| used <= value);
        &self.users[start..end]
    }

    /// How often the value is an argument.
    #[track_caller]
    pub fn count(&self, body: &Body, value: Value) -> usize {
        self.users(body, value).len()
    }
}

impl Body {
    /// Gathers the users of every value.
    pub fn uses(&self) -> Uses {
        let all = self.definitions().flat_map(|user| self.args(user).map(move |used| (used, user)));
        let mut pairs: Vec<_> = all.filter(|(used, _)| !used.is_constant()).collect();
        pairs.sort_by_key(|&(used, _)| used);
        let (used, users) = pairs.into_iter().unzip();
        Uses {
            used,
            users,
            #[cfg(debug_assertions)]
            revision: self.revision,
        }
    }
}
