//! What inspections and violations of one type cost the organisation, all in one unit of its choosing.

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Stakes {
    /// Of one inspection.
    pub cost: usize,
    /// The loss from a violation that an inspection finds, in that cycle and all later ones.
    pub inside: f64,
    /// The same for one that is reported from outside.
    pub outside: f64,
    /// That a violation which no inspection found is reported from outside.
    pub outside_chance: f64,
    /// The sender chooses it, and could as well have chosen another such type.
    pub is_claim: bool,
}

impl Stakes {
    /// What a violation that no inspection finds loses, on average.
    pub fn missed(&self) -> f64 {
        self.outside_chance * self.outside
    }

    /// What is saved by finding a violation first.
    pub fn saving(&self) -> f64 {
        self.missed() - self.inside
    }
}
