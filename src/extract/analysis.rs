//! A page made ready for the model: its sentences, its people, and the questions worth asking about its candidates.

use smallvec::SmallVec;

use super::page::{Page, Setting};
use super::people::{Cast, Form, Who};
use super::recogniser::Recogniser;
use super::scene::Scene;
use super::sentence::{self, Sentence};
use super::shape::{Candidate, is_beside};
use super::thread::Voice;
use super::words::classes::{CODE, LETTER_GRADE, LISTED, RARE_WORD};
use super::words::key::key_of;
use super::words::{Classes, key};
use crate::directory::{Node, PersonId};

const MOST_LINKS: usize = 64;

pub struct Analysis<'a> {
    pub scene: Scene<'a>,
    pub page: &'a Page,
    pub sentences: Vec<Sentence>,
    pub candidates: Vec<Candidate>,
    pub cast: Cast,
    /// In the order of the text.
    pub questions: Vec<Question>,
    /// The classes of the subject and the file name.
    pub title: Classes,
    /// The sender and the first recipient, where the directory has them.
    pub parties: [Option<PersonId>; 2],
    /// The kinds of candidate on the page that need no context. Several together make a personal record.
    pub evident: Classes,
    /// For each recogniser that is asked about, whether someone here has a role that handles its attribute. Until the
    /// people are found, whether anyone at the site has.
    pub handled: SmallVec<[bool; 32]>,
}

/// Is this candidate a private value of one of these attributes?
#[derive(Debug)]
pub struct Question {
    pub candidate: usize,
    pub sentence: usize,
    /// Indexes of recognisers.
    pub attributes: SmallVec<[usize; 4]>,
    /// Sure to be no fact. It keeps its place in the chain, as that bears on its neighbours.
    pub dismissed: bool,
}

/// Takes from a question the attributes that are not worth asking about, or dismisses it.
pub type Sieve<'s> = &'s dyn Fn(&Analysis<'_>, &mut Question);

/// The candidates of a page, with those of the site's own patterns put over the others.
pub fn candidates(scene: &Scene<'_>, page: &Page) -> Vec<Candidate> {
    let (shapes, mut candidates) = (scene.shapes(), Vec::with_capacity(page.tokens.len() / 16));
    for passage in &page.passages {
        shapes.find(&page.text, &page.tokens, passage.tokens.clone(), &mut candidates);
    }
    for (pattern, kind) in scene.vocabulary.recognisers.iter().filter_map(|recogniser| recogniser.pattern.as_ref()) {
        let mut others = std::mem::take(&mut candidates).into_iter().peekable();
        for found in pattern.find_iter(&page.text) {
            let start = page.tokens.partition_point(|token| token.bytes().end <= found.start());
            let tokens = start..page.tokens.partition_point(|token| token.bytes().start < found.end());
            if tokens.is_empty()
                || page.passage_of(start).tokens.end < tokens.end
                || candidates.last().is_some_and(|last: &Candidate| last.tokens.end > start)
            {
                continue;
            }
            candidates.extend(std::iter::from_fn(|| others.next_if(|other| other.tokens.end <= start)));
            // A match inside a longer value, such as a card number, must not hide it.
            if others.peek().is_some_and(|other| {
                other.tokens.start < start || other.tokens.start < tokens.end && other.tokens.end > tokens.end
            }) {
                continue;
            }
            let same = others.next_if(|other| other.tokens == tokens);
            while others.next_if(|other| other.tokens.end <= tokens.end).is_some() {}
            let plain = Candidate { tokens, kinds: Classes::NONE, size: f64::NAN, listing: None, outline: key::EMPTY };
            let candidate = same.unwrap_or(plain);
            candidates.push(Candidate { kinds: candidate.kinds | *kind, ..candidate });
        }
        candidates.extend(others);
    }
    candidates
}

impl<'a> Analysis<'a> {
    /// `None` when there is nothing to ask, which is so for most mail.
    pub fn of(scene: Scene<'a>, page: &'a Page, voices: &[Voice], sift: Sieve<'_>) -> Option<Self> {
        let candidates = candidates(&scene, page);
        if candidates.is_empty() {
            return None;
        }
        let sentences = sentence::split(page);
        let titles = sentences.iter().filter(|sentence| page.passages[sentence.passage].setting.is_title());
        let first_recipient = scene.envelope.recipients.first().and_then(|address| scene.directory.by_address(address));
        let mut analysis = Self {
            scene,
            page,
            title: titles.take(3).map(|sentence| sentence.classes).collect(),
            parties: [scene.envelope.sender_in(scene.directory), first_recipient],
            sentences,
            candidates,
            cast: Cast::default(),
            questions: Vec::new(),
            evident: Classes::NONE,
            handled: scene.index.handled.iter().copied().collect(),
        };
        // Finding the people costs more than all before it, so first see whether it could matter.
        let mut questions = analysis.ask();
        questions.iter_mut().for_each(|question| sift(&analysis, question));
        questions.retain(|question| !question.attributes.is_empty());
        questions.iter().find(|question| !question.dismissed)?;
        analysis.cast = Cast::of(scene, page, voices, &analysis.sentences, &analysis.candidates);
        for (attribute, recogniser) in scene.vocabulary.recognisers.iter().enumerate() {
            if questions.iter().any(|question| question.attributes.contains(&attribute)) {
                analysis.handled[attribute] = analysis.is_handled(recogniser);
            }
        }
        for Question { candidate, sentence, attributes, .. } in &mut questions {
            attributes.retain(|&mut attribute| analysis.wants(attribute, &analysis.candidates[*candidate], *sentence));
        }
        questions.retain(|question| !question.attributes.is_empty() && !analysis.is_name(question));
        analysis.evident = questions.iter().map(|question| analysis.evident_kinds(question)).collect();
        analysis.questions = questions;
        analysis.mark_signatures();
        (!analysis.questions.is_empty()).then_some(analysis)
    }

    fn ask(&self) -> Vec<Question> {
        let (mut questions, mut sentence) = (Vec::new(), 0);
        for (number, candidate) in self.candidates.iter().enumerate() {
            while self.sentences[sentence].tokens.end <= candidate.tokens.start {
                sentence += 1;
            }
            let recognisers = self.scene.vocabulary.recognisers.iter().enumerate();
            let possible = recognisers.filter(|(_, own)| candidate.is_reference() || candidate.kinds.has(own.kinds()));
            let attributes: SmallVec<_> =
                possible.map(|(at, _)| at).filter(|&at| self.wants(at, candidate, sentence)).collect();
            let names_thing = || {
                candidate.kinds.has(CODE)
                    && self.scene.index.things.contains_key(&key_of(self.page.text_of(&candidate.tokens)))
            };
            if !attributes.is_empty() && self.page.passage_of(candidate.tokens.start).screened && !names_thing() {
                questions.push(Question { candidate: number, sentence, attributes, dismissed: false });
            }
        }
        questions
    }

    /// Whether the ontology has the model consider this candidate for this attribute.
    fn wants(&self, attribute: usize, candidate: &Candidate, sentence: usize) -> bool {
        let recogniser = self.recogniser(attribute);
        let kinds = self.scene.kinds(candidate, recogniser);
        let headed = || self.heading(candidate).has(recogniser.context);
        let in_context = || {
            // File names are full of serial numbers, so only their own words give them context.
            if self.page.passages[self.sentences[sentence].passage].setting == Setting::FileName {
                return self.sentences[sentence].classes.has(recogniser.context);
            }
            // Where the site's numbers have a known outline, one of another needs words to announce it.
            let unlike = recogniser.sure.has(LISTED) && self.scene.index.listed.lists(recogniser.attribute);
            self.handled[attribute] && !unlike || self.around(sentence, 1).has(recogniser.context) || headed()
        };
        let beside_cue = || is_beside(&self.page.tokens, candidate.tokens.clone(), recogniser.context) || headed();
        (candidate.size <= recogniser.largest || candidate.size.is_nan())
            && (kinds.has(recogniser.anywhere)
                || kinds.has(recogniser.in_context) && in_context()
                || kinds.has(recogniser.beside_cue) && beside_cue())
    }

    fn evident_kinds(&self, question: &Question) -> Classes {
        let recognisers = question.attributes.iter().map(|&at| self.recogniser(at));
        recognisers.map(|own| self.scene.kinds(&self.candidates[question.candidate], own) & own.anywhere).collect()
    }

    fn is_handled(&self, recogniser: &Recogniser) -> bool {
        let has_role = |who: &Who| match who {
            Who::Listed(people) => {
                people.iter().take(4).any(|&(person, _)| self.scene.may_have_any(person, &recogniser.handled_by))
            }
            _ => false,
        };
        let related = |person: PersonId| {
            let mut links = self.scene.directory.links(Node::Person(person)).take(MOST_LINKS);
            links.any(|(relation, other)| {
                recogniser.handled_between.contains(&relation) && self.parties[0].map(Node::Person) == Some(other)
            })
        };
        self.cast.entities.iter().any(|entity| {
            has_role(&entity.who) || !recogniser.handled_between.is_empty() && entity.likeliest().is_some_and(related)
        })
    }

    /// "Parkinson" in "Ed Parkinson" is no disease, and neither the "C" of "Dan C" nor a signed initial is a grade.
    fn is_name(&self, question: &Question) -> bool {
        let candidate = &self.candidates[question.candidate];
        let tokens = &self.sentences[question.sentence].tokens;
        let signs = || {
            let author = self.cast.entities[self.cast.speakers(self.voice(question.sentence)).author].certainly();
            let last = tokens.end == self.page.passage_of(tokens.start).tokens.end
                && tokens.start > self.page.passage_of(tokens.start).tokens.start;
            last && author.is_some_and(|author| {
                self.scene.directory.person(author).given_name().starts_with(self.page.text_of(&candidate.tokens))
            })
        };
        candidate.kinds == LETTER_GRADE && tokens.len() <= 2 && signs()
            || self.name_over(candidate).is_some_and(|(form, length, who)| {
                let listed = matches!(who, Who::Listed(_));
                length > candidate.tokens.len() && listed
                    || candidate.kinds == RARE_WORD && (listed || form == Form::Vocative)
            })
    }

    /// The form, length and bearer of a name that covers this candidate.
    pub fn name_over(&self, candidate: &Candidate) -> Option<(Form, usize, &Who)> {
        let mention = &self.cast.mentions[self.cast.mention_from(candidate.tokens.start + 1).checked_sub(1)?];
        let covers =
            mention.tokens.end >= candidate.tokens.end && (mention.form.is_name() || mention.form == Form::Doubtful);
        covers.then(|| (mention.form, mention.tokens.len(), &self.cast.entities[mention.entity].who))
    }

    fn mark_signatures(&mut self) {
        let (page, cast) = (self.page, &self.cast);
        sentence::mark_signatures(page, &mut self.sentences, |sentence| {
            let author = cast.speakers(page.passages[sentence.passage].voice).author;
            let first = cast.mentions.get(cast.mention_from(sentence.tokens.start));
            first.is_some_and(|name| {
                name.tokens.start == sentence.tokens.start && name.entity == author && name.form.is_name()
            })
        });
    }

    /// The classes of a sentence, of those within `reach` of it, and of the title.
    pub fn around(&self, sentence: usize, reach: usize) -> Classes {
        let near = &self.sentences[sentence.saturating_sub(reach)..self.sentences.len().min(sentence + reach + 1)];
        self.title | near.iter().map(|sentence| sentence.classes).collect()
    }

    /// The classes of the heading of the candidate's column.
    pub fn heading(&self, candidate: &Candidate) -> Classes {
        match self.page.passage_of(candidate.tokens.start).setting {
            Setting::Cell { heading, .. } => heading,
            _ => Classes::NONE,
        }
    }

    pub fn voice(&self, sentence: usize) -> usize {
        self.page.passages[self.sentences[sentence].passage].voice
    }

    pub fn recogniser(&self, index: usize) -> &'a Recogniser {
        &self.scene.vocabulary.recognisers[index]
    }
}
