//! What one cell is: a label, a person or a value.

use super::{Headings, RowOwner};
use crate::extract::people::{Circle, Fit, Names, given_names};
use crate::extract::scene::Scene;
use crate::extract::shape::Candidate;
use crate::extract::words::classes::*;
use crate::extract::words::key::key_of;
use crate::extract::words::{Classes, Kind, Token};
use crate::read::Row;

const LONGEST_LABEL: usize = 60;
const LONGEST_NAME: usize = 80;
const MOST_NAMESAKES: usize = 256;

/// Reads cells one at a time into buffers that it keeps, since a sheet has millions.
pub(super) struct Cells<'a> {
    pub scene: Scene<'a>,
    pub tokens: Vec<Token>,
    pub candidates: Vec<Candidate>,
    circle: Option<Circle>,
}

pub(super) fn person_headings() -> Classes {
    PERSON_HEADING | NAME_HEADING | GIVEN_HEADING | FAMILY_HEADING
}

pub(super) fn has_digit(text: &str) -> bool {
    text.bytes().any(|byte| byte.is_ascii_digit())
}

/// A name without the `12.` or `12)` of a numbered list.
fn unnumbered(text: &str) -> &str {
    let rest = text.trim_start_matches(|digit: char| digit.is_ascii_digit());
    rest.strip_prefix(['.', ')']).filter(|_| rest.len() < text.len()).map_or(text, str::trim_start)
}

/// Exports write a whole number as `4417203.0` once its column has a gap.
fn without_zero_fraction(text: &str) -> &str {
    let whole = text.trim_end_matches('0').strip_suffix(['.', ',']);
    whole.filter(|whole| text.len() - whole.len() <= 3).unwrap_or(text)
}

impl<'a> Cells<'a> {
    pub fn new(scene: Scene<'a>) -> Self {
        Self { scene, tokens: Vec::new(), candidates: Vec::new(), circle: None }
    }

    fn tag(&mut self, text: &str) {
        self.tokens.clear();
        self.scene.lexicon().tag(text, 0, &mut self.tokens);
    }

    /// Fills `tokens` and `candidates`.
    pub fn load(&mut self, text: &str) {
        self.tag(if text == "#DIV/0!" { "" } else { text });
        self.candidates.clear();
        self.scene.shapes().find(text, &self.tokens, 0..self.tokens.len(), &mut self.candidates);
    }

    /// The classes of a heading. A note of its scale, as in `Exam (max 100)`, does not make it a column of maximums.
    pub fn classes(&mut self, text: &str) -> Classes {
        let text = &text[..text.floor_char_boundary(2 * LONGEST_LABEL)];
        match text.split_once(['(', '[', '<']) {
            Some((head, note)) if !head.is_empty() && has_digit(note) => {
                let contrary = self.scene.vocabulary.recognisers.iter().map(|own| own.not_headings).collect();
                self.word_classes(head) | self.word_classes(text).without(contrary)
            }
            _ => self.word_classes(text),
        }
    }

    /// However the words are run together: `FirstName`, `quiz2`, `student_id`.
    fn word_classes(&mut self, text: &str) -> Classes {
        let (mut spaced, mut copied, mut letter) = (String::new(), 0, ' ');
        for (at, next) in text.char_indices() {
            if next.is_uppercase() && letter.is_lowercase() || next.is_ascii_digit() && letter.is_alphabetic() && at > 1
            {
                spaced.extend([&text[std::mem::replace(&mut copied, at)..at], " "]);
            }
            letter = next;
        }
        spaced.extend((copied > 0).then(|| &text[copied..]));
        let (mut classes, mut settled) = (Classes::NONE, Classes::NONE);
        for text in [text, &spaced].into_iter().take(1 + usize::from(copied > 0)) {
            self.tag(text);
            for token in &self.tokens {
                classes |= token.classes;
                // One plain word settles it: "annual" leaves "annual salary" in no doubt.
                if token.is(self.scene.vocabulary.headings) {
                    let plainly = self
                        .scene
                        .vocabulary
                        .recognisers
                        .iter()
                        .filter(|own| token.is(own.headings) && !token.is(own.weak_headings));
                    settled |= plainly.map(|own| own.weak_headings).collect();
                }
            }
        }
        classes.without(settled)
    }

    pub fn is_label(&mut self, text: &str) -> bool {
        let headings = self.scene.vocabulary.headings | person_headings();
        text.len() <= LONGEST_LABEL
            && text.starts_with(|first: char| !first.is_ascii_digit())
            && self.classes(text).has(headings)
            && !self.is_listed(text)
    }

    /// The row's headings, if it is a header: no people, few figures, and words that tables are headed by.
    pub fn header(&mut self, row: Row<'_>) -> Option<Headings> {
        let cells = row.cells();
        let is_year = |text: &str| text.len() == 4 && text.starts_with("20");
        let figures = cells
            .clone()
            .filter(|(_, text)| {
                text.starts_with(|first: char| !first.is_alphabetic() && !"#%/(".contains(first)) && !is_year(text)
            })
            .count();
        let first = cells.clone().next()?.1;
        let long_number = |text: &str| text.bytes().filter(u8::is_ascii_digit).count() > 4 && !text.contains(' ');
        let unlike = |(_, text): (u32, &str)| long_number(text) || text.len() > 2 * LONGEST_LABEL;
        if cells.clone().all(|(_, text)| text == first) || cells.clone().any(unlike) {
            return None;
        }
        // "Name, 1, 2, 3, Total" heads a table; "Midterm, 74, 81" does not.
        let numbered =
            cells.len() > 3 && cells.clone().any(|(_, text)| text == "1") && self.classes(first).has(person_headings());
        if figures * 2 >= cells.len() && !numbered || !cells.clone().any(|(_, text)| self.is_label(text)) {
            return None;
        }
        let of_people =
            cells.clone().any(|(_, text)| self.is_listed(text) || self.is_person(text) && !self.is_label(text));
        (!of_people).then(|| self.headings(row))
    }

    /// The classes of each cell of a row that is known to be a header.
    pub fn headings(&mut self, row: Row<'_>) -> Headings {
        Headings(row.cells().map(|(column, text)| (column, self.classes(text))).collect())
    }

    fn is_listed(&mut self, text: &str) -> bool {
        self.identified(text).is_some() || matches!(self.name(text), Some(Fit::Full(_)))
    }

    /// Whether the cell is a full name, or else identifies someone in the directory.
    pub fn is_person(&mut self, text: &str) -> bool {
        self.identified(text).is_some() || self.is_full_name(text)
    }

    pub fn is_full_name(&mut self, text: &str) -> bool {
        match self.name(text) {
            Some(Fit::Full(_) | Fit::Initialled(_)) => true,
            Some(Fit::Stranger) => self.has_given_name(),
            _ => false,
        }
    }

    /// Of the cell that was looked at last.
    pub fn has_given_name(&self) -> bool {
        self.tokens.iter().any(|token| token.is(given_names()))
    }

    /// The name that fills the cell, but for a note in brackets.
    pub fn name(&mut self, text: &str) -> Option<Fit> {
        let text = unnumbered(text);
        if text.len() > LONGEST_NAME || !text.starts_with(char::is_alphabetic) {
            return None;
        }
        self.tag(text);
        self.tokens.first()?;
        let name = Names { scene: self.scene, text, tokens: &self.tokens }.at(0, self.tokens.len())?;
        let rest = &self.tokens[name.tokens.end..];
        let aside = rest.first().is_none_or(|next| {
            matches!(next.kind, Kind::Mark('(' | '<' | '[' | '*' | '.')) || rest.len() <= 2 && name.fit != Fit::Partial
        });
        // "Lindgren, Pat" reads as two names, where the directory lacks her.
        let reversed = matches!(rest, [comma, given, ..] if comma.is_mark(',') && given.is(given_names() | RARE_WORD) && rest.len() <= 4);
        if reversed && !matches!(name.fit, Fit::Full(_)) { Some(Fit::Stranger) } else { aside.then_some(name.fit) }
    }

    /// The person whose number, address or login this is.
    pub fn identified(&self, text: &str) -> Option<RowOwner> {
        let directory = self.scene.directory;
        let person = if text.len() > LONGEST_NAME {
            None
        } else if text.contains('@') {
            directory.by_address(text)
        } else {
            let login =
                || directory.by_id(text).filter(|_| text.len() >= 4 && self.scene.lexicon().label(text).is_empty());
            self.scene.index.listed.identifies(without_zero_fraction(text)).or_else(login)
        };
        person.map(RowOwner::Listed)
    }

    /// Whom a cell of a column of names means. A row such as "Average" is nobody's.
    pub fn named(&mut self, text: &str) -> Option<RowOwner> {
        let scene = self.scene;
        let fit = self.name(text);
        let people = match &fit {
            Some(Fit::Full(people) | Fit::Initialled(people)) => people.as_slice(),
            Some(Fit::Partial) if self.tokens.len() == 1 => scene.index.names.bearers(self.tokens[0].key),
            _ => &[],
        };
        let circle = self.circle.get_or_insert_with(|| Circle::of_envelope(&scene));
        if let Some(person) = circle.choose(&scene, &people[..people.len().min(MOST_NAMESAKES)]) {
            return Some(RowOwner::Listed(person));
        }
        self.tag(text);
        let stands_for_someone = |token: &Token| {
            token.is(RARE_WORD)
                || !matches!(token.kind, Kind::Word | Kind::Mark(_))
                || token.len() == 1 && token.is_capitalised()
        };
        let name_like = fit.is_some() || self.tokens.iter().any(stands_for_someone);
        (name_like && !self.tokens.iter().any(|token| token.is(SUMMARY_LABEL)))
            .then(|| RowOwner::Stranger(key_of(text)))
    }
}
