//! Roles against attributes, read off the rules, with a row for each rule that goes by something other than a role.

use std::fmt;

use serde::Serialize;

use crate::policy::Policy;
use crate::policy::ontology::RoleId;
use crate::policy::rule::{Clause, Condition, Effect, Matter, Term, Test};

#[derive(Debug, Clone, Serialize)]
pub struct Matrix {
    pub revision: String,
    pub attributes: Vec<String>,
    pub roles: Vec<MatrixRow>,
    /// These apply to every role as well.
    pub others: Vec<MatrixRow>,
    /// The conditions that cells refer to, numbered from 1.
    pub notes: Vec<String>,
}

#[derive(Debug, Clone, Serialize)]
pub struct MatrixRow {
    pub who: String,
    pub cells: Vec<Cell>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Cell {
    /// No rule allows it.
    Blank,
    Yes,
    /// With the numbers of the notes.
    If(Vec<usize>),
    /// A rule denies it.
    No,
}

impl fmt::Display for Cell {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Blank => f.pad(""),
            Self::Yes => f.pad("yes"),
            Self::If(notes) => {
                f.pad(&format!("if {}", notes.iter().map(usize::to_string).collect::<Vec<_>>().join(",")))
            }
            Self::No => f.pad("no"),
        }
    }
}

impl Condition {
    /// The roles that it asks the recipient to have one of, and whether it offers no other way.
    fn recipient_roles(&self) -> (Vec<RoleId>, bool) {
        let parts = self.test.parts().iter().filter(|_| !self.negated);
        let roles: Vec<_> = parts
            .filter_map(|test| if let Test::Role(Term::Recipient, roles) = test { Some(roles) } else { None })
            .collect();
        (roles.iter().copied().flatten().copied().collect(), roles.len() == self.test.parts().len())
    }
}

fn goes_by_role(clause: &Clause) -> bool {
    clause.conditions.is_empty() || clause.conditions.iter().any(|condition| condition.recipient_roles().1)
}

impl Policy {
    pub fn matrix(&self) -> Matrix {
        let matters: Vec<_> = self.ontology.attributes().map(Matter::Fact).chain([Matter::Topic]).collect();
        let mut notes = Vec::new();
        let row = |role| MatrixRow {
            who: self.ontology.role_name(role).into(),
            cells: matters.iter().map(|&matter| self.cell(role, matter, &mut notes)).collect(),
        };
        Matrix {
            revision: self.revision.clone(),
            attributes: matters.iter().map(|matter| matter.name(&self.ontology).into()).collect(),
            roles: self.ontology.roles().map(row).collect(),
            others: self.other_rows(&matters),
            notes,
        }
    }

    /// What else a clause needs of someone who has this role, if the role is what it goes by.
    fn remainder(&self, clause: &Clause, role: RoleId) -> Option<String> {
        let is_met = |condition: &Condition| {
            condition.recipient_roles().0.iter().any(|wanted| self.ontology.implied_by(role).contains(wanted))
        };
        let applies = clause.conditions.is_empty() || clause.conditions.iter().any(is_met);
        applies.then(|| clause.text(|condition| !is_met(condition)))
    }

    fn cell(&self, role: RoleId, matter: Matter, notes: &mut Vec<String>) -> Cell {
        let remainders = |effect: Effect| -> Vec<String> {
            let rules = self.access_rules(matter).filter(|rule| rule.effect == effect);
            rules.flat_map(|rule| &rule.clauses).filter_map(|clause| self.remainder(clause, role)).collect()
        };
        let [always, mut allow, mut deny] = [Effect::Always, Effect::Allow, Effect::Deny].map(remainders);
        let is_outright = |remainders: &[String]| remainders.iter().any(String::is_empty);
        let denied = is_outright(&deny);
        if is_outright(&always) || (is_outright(&allow) && deny.is_empty()) {
            return Cell::Yes;
        }
        if denied || allow.is_empty() {
            (allow, deny) = Default::default();
        } else if is_outright(&allow) {
            allow.clear();
        }
        let granted = always.iter().chain(&allow).map(|rest| format!("when {rest}"));
        let mut numbers: Vec<_> =
            granted.chain(deny.iter().map(|rest| format!("not when {rest}"))).map(|note| number(notes, note)).collect();
        numbers.sort_unstable();
        numbers.dedup();
        match (numbers.is_empty(), denied) {
            (true, true) => Cell::No,
            (true, false) => Cell::Blank,
            _ => Cell::If(numbers),
        }
    }

    fn other_rows(&self, matters: &[Matter]) -> Vec<MatrixRow> {
        let mut rows: Vec<MatrixRow> = Vec::new();
        for (effect, start, cell) in [
            (Effect::Always, "always", Cell::Yes),
            (Effect::Allow, "anyone", Cell::Yes),
            (Effect::Deny, "nobody", Cell::No),
        ] {
            for (column, &matter) in matters.iter().enumerate() {
                let is_banned = self.access_rules(matter).any(|rule| {
                    rule.effect == Effect::Deny && rule.clauses.iter().any(|clause| clause.conditions.is_empty())
                });
                let clauses =
                    self.access_rules(matter).filter(|rule| rule.effect == effect).flat_map(|rule| &rule.clauses);
                for clause in clauses.filter(|clause| !goes_by_role(clause)) {
                    let who = format!("{start} when {}", clause.text(|_| true));
                    let at = rows.iter().position(|row| row.who == who).unwrap_or_else(|| {
                        rows.push(MatrixRow { who, cells: vec![Cell::Blank; matters.len()] });
                        rows.len() - 1
                    });
                    rows[at].cells[column] = if is_banned && effect == Effect::Allow { Cell::No } else { cell.clone() };
                }
            }
        }
        rows
    }
}

fn number(notes: &mut Vec<String>, note: String) -> usize {
    1 + notes.iter().position(|known| *known == note).unwrap_or_else(|| {
        notes.push(note);
        notes.len() - 1
    })
}

impl Matrix {
    pub fn sections(&self) -> impl Iterator<Item = &[MatrixRow]> {
        [&self.roles[..], &self.others[..]].into_iter()
    }

    pub fn rows(&self) -> impl Iterator<Item = &MatrixRow> {
        self.sections().flatten()
    }

    /// Each cell spells its conditions out, so that it can be sorted and filtered alone.
    pub fn write_csv(&self, out: impl std::io::Write) -> csv::Result<()> {
        let mut writer = csv::Writer::from_writer(out);
        writer.write_record(std::iter::once("recipient").chain(self.attributes.iter().map(String::as_str)))?;
        let spelt = |cell: &Cell| match cell {
            Cell::If(numbers) => {
                numbers.iter().map(|number| self.notes[number - 1].as_str()).collect::<Vec<_>>().join("; ")
            }
            cell => cell.to_string(),
        };
        for row in self.rows() {
            writer.write_record(std::iter::once(row.who.clone()).chain(row.cells.iter().map(spelt)))?;
        }
        Ok(writer.flush()?)
    }
}
