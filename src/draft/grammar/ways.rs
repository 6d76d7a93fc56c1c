//! Conditions in the rule language, as alternatives that each need all of their own.

/// Stands for the sender or the recipient, until it is known which.
pub const WHO: &str = "@";
/// A sentence with more alternatives than this loses the rest, which only narrows what it allows.
pub const MOST_WAYS: usize = 48;

#[derive(Debug, Clone, PartialEq)]
pub struct Ways(pub Vec<Vec<String>>);

impl Default for Ways {
    /// Always met.
    fn default() -> Self {
        Self(vec![Vec::new()])
    }
}

impl Ways {
    pub fn one(condition: impl Into<String>) -> Self {
        Self::all([condition.into()])
    }

    pub fn all(conditions: impl IntoIterator<Item = String>) -> Self {
        let each = |joined: String| joined.split(" and ").map(String::from).collect::<Vec<_>>();
        Self(vec![conditions.into_iter().flat_map(each).collect()])
    }

    pub fn any(alternatives: impl IntoIterator<Item = Self>) -> Self {
        Self(alternatives.into_iter().flat_map(|ways| ways.0).take(MOST_WAYS).collect())
    }

    pub fn and(&self, other: &Self) -> Self {
        let both = |one: &Vec<String>, other: &Vec<String>| {
            one.iter().chain(other.iter().filter(|condition| !one.contains(condition))).cloned().collect()
        };
        Self(self.0.iter().flat_map(|one| other.0.iter().map(move |other| both(one, other))).take(MOST_WAYS).collect())
    }

    pub fn about(mut self, who: &str) -> Self {
        self.0.iter_mut().flatten().for_each(|condition| *condition = condition.replace(WHO, who));
        self
    }

    pub fn is_always_met(&self) -> bool {
        self.0.iter().any(Vec::is_empty)
    }
}
