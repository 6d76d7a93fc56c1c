//! Goes through a handbook's sentences in order, and writes the rules for each with what is doubtful about them.

use std::collections::BTreeSet;

use super::compose::{Composed, NO_RECIPIENT, distinct};
use super::context::{Context, may_limit, rider};
use super::document::Sentence;
use super::feedback;
use super::grammar::{Parse, Party, VERBS, definition};
use super::model::{Analysis, Decision, Words};
use super::vocabulary::{ANYTHING, Class, Kind, Token, Vocabulary, phrase_key};
use super::{Corrections, Draft, Status};

/// With no more words left out than this, the sentence's grammar is a better guide than the extracted spans.
const FEW: usize = 4;
/// How many sentences on, in one paragraph, a limit is looked for.
const REACH: usize = 2;

pub struct Writer<'a> {
    vocabulary: Vocabulary<'a>,
    corrections: &'a Corrections,
    context: Context,
}

impl<'a> Writer<'a> {
    pub fn new(vocabulary: Vocabulary<'a>, corrections: &'a Corrections) -> Self {
        Self { vocabulary, corrections, context: Context::default() }
    }

    pub fn write(mut self, sentences: &[(Sentence, Analysis)]) -> Vec<Draft> {
        let mut drafts = Vec::new();
        for paragraph in sentences.chunk_by(|(one, _), (next, _)| one.paragraph == next.paragraph) {
            self.context = Context::default();
            drafts.extend(self.paragraph(paragraph));
        }
        drafts
    }

    fn tokens(&self, text: &str) -> Vec<Token> {
        self.vocabulary.tokens(&Words::of(text))
    }

    fn paragraph(&mut self, sentences: &[(Sentence, Analysis)]) -> Vec<Draft> {
        let (mut drafts, mut is_rider) = (Vec::<Draft>::new(), false);
        for (at, (sentence, analysis)) in sentences.iter().enumerate() {
            if std::mem::take(&mut is_rider) {
                drafts.push(Draft { status: Status::Rider, ..Draft::of(sentence, analysis) });
                continue;
            }
            let next = sentences.get(at + 1).map(|(next, _)| next.text.as_str()).unwrap_or_default();
            let joined = rider(&self.tokens(next), &Words::of(next))
                .map(|rider| format!("{}, {rider}", sentence.text.trim_end_matches('.')));
            let joined =
                joined.filter(|text| Parse::by_grammar(&self.vocabulary, &self.tokens(text), None).left_out.is_empty());
            is_rider = joined.is_some();
            let draft = self.sentence(sentence, joined.as_deref().unwrap_or(&sentence.text), analysis);
            drafts.push(self.corrections.applied(draft));
        }
        for at in 0..drafts.len() {
            let is_open =
                drafts[at].rules.iter().any(|rule| !rule.starts_with("deny")) && drafts[at].status != Status::Corrected;
            let limit = drafts[at + 1..].iter().take(REACH).find(|later| is_open && self.limits(later, &drafts[at]));
            if let Some(problem) = limit.map(|limit| format!("a later sentence may limit it: '{}'", limit.text)) {
                drafts[at].doubt(problem);
            }
        }
        drafts
    }

    fn limits(&self, later: &Draft, earlier: &Draft) -> bool {
        let (tokens, before) = (self.tokens(&later.text), self.tokens(&earlier.text));
        let audiences = |draft: &Draft| {
            let audiences = draft.rules.iter().filter_map(|rule| rule.split_once(" to ")?.1.split(" when ").next());
            audiences
                .flat_map(|names| names.split(", "))
                .filter(|name| *name != "anyone")
                .map(String::from)
                .collect::<Vec<_>>()
        };
        let is_same_audience = audiences(later).iter().any(|name| audiences(earlier).contains(name));
        let is_clear = later.is_whole
            || !later.is_exclusive
                && later.rules.iter().all(|rule| rule.starts_with("allow") && !rule.contains(" to anyone"));
        let stands_alone = later.status == Status::Rider || !later.rules.is_empty() && is_clear && !is_same_audience;
        !stands_alone && may_limit(&self.vocabulary, &tokens, &before)
    }

    /// `text` is the sentence with any rider.
    fn sentence(&mut self, sentence: &Sentence, text: &str, analysis: &Analysis) -> Draft {
        let (mut draft, words) = (Draft::of(sentence, analysis), Words::of(text));
        let mut tokens = self.vocabulary.tokens(&words);
        let continues = self.context.name_offices(&mut tokens);
        let is_definition = self.learn(&tokens, &words);
        let mut parse = Parse::by_grammar(&self.vocabulary, &tokens, self.context.last.as_ref());
        parse.clauses.iter_mut().for_each(|clause| clause.continues |= continues);
        let names_matter = parse
            .clauses
            .iter()
            .any(|clause| clause.matter.is_some() && (clause.is_denial() || !clause.recipients.is_empty()));
        let is_worded_as_rule = tokens
            .iter()
            .any(|token| token.is(&[Class::May, Class::Must, Class::Not, Class::Likewise, Class::Entitled]));
        draft.is_whole = parse.left_out.is_empty() && !parse.clauses.is_empty();
        draft.is_policy |= names_matter && is_worded_as_rule && parse.words_left_out() <= FEW;
        if draft.is_policy && !is_definition {
            self.fill(&mut draft, (sentence, analysis), (&tokens, &words), parse);
        }
        self.context.pass(&self.vocabulary, &tokens, !draft.rules.is_empty(), draft.is_whole || is_definition);
        draft
    }

    /// A handbook's own definition of a term stands for the rest of it.
    fn learn(&mut self, tokens: &[Token], words: &Words<'_>) -> bool {
        let Some((term, attributes)) = definition(&self.vocabulary, tokens) else { return false };
        let is_noun = |token: &Token| token.is_unknown() || token.name(Kind::Attribute).is_some();
        let term_tokens: Vec<_> = tokens.iter().filter(|token| term.contains(&token.words.start)).collect();
        let covered =
            |names: &str| BTreeSet::from_iter(names.split(',').flat_map(|name| self.vocabulary.covered(name)));
        let meant = covered(&attributes.join(","));
        let known = term_tokens
            .first()
            .and_then(|token| token.name(Kind::Attribute))
            .filter(|_| term_tokens.len() == 1)
            .map(covered);
        let is_settled = known.is_some_and(|known| known == meant || known.len() == 1 && !known.is_subset(&meant));
        let (term, meaning) = (words.quote(term), distinct(attributes).join(", "));
        let is_free = !is_settled && !meaning.contains(ANYTHING) && !self.corrections.has_phrase(&phrase_key(term));
        term_tokens.into_iter().all(is_noun) && (!is_free || self.vocabulary.define(term, &meaning).is_ok())
    }

    fn fill(
        &mut self,
        draft: &mut Draft,
        (sentence, analysis): (&Sentence, &Analysis),
        (tokens, words): (&[Token], &Words<'_>),
        exact: Parse,
    ) {
        let guesses: Vec<_> =
            analysis.guesses.iter().filter(|guess| !draft.is_whole && feedback::is_needed(guess, tokens)).collect();
        let parse =
            if draft.is_whole { exact } else { self.best_effort(&feedback::assuming(tokens, &guesses), analysis) };
        let mut composed = Composed::default();
        for mut clause in parse.clauses.clone() {
            composed.problems.extend(self.context.resolve(&self.vocabulary, sentence, &mut clause));
            // A denial that has lost its recipient or its limits would stop nearly everything.
            let is_general =
                clause.matter.as_ref().is_some_and(|matter| matter.attributes.iter().all(|name| name == ANYTHING));
            let is_blind = clause.is_denial()
                && !parse.left_out.is_empty()
                && (is_general || clause.recipients.iter().all(Party::is_anyone));
            match is_blind && clause.matter.is_some() && clause.excepted_parties.is_empty() {
                true => composed.is_default = true,
                false => composed.add(&self.vocabulary, &clause),
            }
        }
        (draft.rules, draft.is_exclusive) = (distinct(composed.rules), composed.is_exclusive);
        let has_matter =
            parse.clauses.iter().any(|clause| clause.matter.as_ref().is_some_and(|it| !it.attributes.is_empty()));
        draft.status = match () {
            () if !draft.rules.is_empty() => Status::Doubtful,
            () if composed.is_default => Status::ByDefault,
            () if has_matter && guesses.iter().any(|guess| guess.is_party) => Status::Doubtful,
            () => Status::Unenforceable,
        };
        draft.unmatched = distinct(guesses.iter().map(|guess| words.quote(guess.words.clone()).to_owned()));
        let mut problems: Vec<_> = guesses.iter().map(|guess| feedback::unmatched(guess, words)).collect();
        match draft.status {
            Status::ByDefault if draft.is_whole => problems.clear(),
            Status::ByDefault => {
                problems.push("a `deny` is needed only if it takes back what another rule allows".into())
            }
            Status::Unenforceable if !self.tells(tokens, analysis) => problems = vec![not_mail(draft)],
            Status::Unenforceable if problems.is_empty() => problems = composed.problems,
            Status::Unenforceable => {}
            _ => {
                problems.extend(feedback::dropped(&parse.left_out, &guesses, analysis, tokens, words));
                problems.extend(parse.ambiguous.iter().map(|it| {
                    format!("'{}' may share the limit of its neighbour in the list", words.quote(it.clone()))
                }));
                problems.extend(composed.problems.into_iter().chain(disagreement(&parse, analysis)));
                if guesses.iter().any(|guess| guess.is_party) {
                    problems.retain(|problem| problem != NO_RECIPIENT);
                }
                problems.extend(
                    parse.is_uneven().then(|| "a limit in one of its clauses may be meant for another too".into()),
                );
                if problems.is_empty() && !draft.is_whole {
                    problems.push("it is too involved to be checked word for word".into());
                }
            }
        }
        let explained = 1.0 - parse.words_left_out() as f32 / words.len() as f32;
        draft.confidence = if draft.rules.is_empty() {
            0.0
        } else {
            explained.powi(2) * (0.8 + 0.19 * analysis.extraction.likelihood)
        };
        distinct(problems).into_iter().for_each(|problem| draft.doubt(problem));
    }

    /// Whether any extracted action is one of telling or being told.
    fn tells(&self, tokens: &[Token], analysis: &Analysis) -> bool {
        let mut verbs = analysis.extraction.statements.iter().map(|statement| statement.verb);
        verbs.any(|verb| tokens.iter().any(|token| token.words.contains(&verb) && token.is(&VERBS)))
    }

    fn best_effort(&self, tokens: &[Token], analysis: &Analysis) -> Parse {
        let by_grammar = Parse::by_grammar(&self.vocabulary, tokens, self.context.last.as_ref());
        let by_spans = Parse::by_spans(&self.vocabulary, tokens, &analysis.extraction.statements);
        let reach = |parse: &Parse| {
            parse.clauses.iter().filter(|it| it.matter.is_some()).map(|it| 1 + it.recipients.len()).sum::<usize>()
        };
        let is_close = by_grammar.words_left_out() <= FEW.max(tokens.len() / 3);
        if is_close && reach(&by_grammar) >= reach(&by_spans) { by_grammar } else { by_spans }
    }
}

fn not_mail(draft: &Draft) -> String {
    let actions = distinct(draft.components.iter().map(|component| format!("'{}'", component.action)));
    format!(
        "tacit governs who is mailed what, not {}",
        if actions.is_empty() { "this".into() } else { actions.join(", ") }
    )
}

/// The extractor is a second opinion on whether the sentence allows or forbids.
fn disagreement(parse: &Parse, analysis: &Analysis) -> Option<String> {
    let statements = &analysis.extraction.statements;
    let is_forbidden =
        !statements.is_empty() && statements.iter().all(|statement| statement.decision == Decision::Deny);
    (is_forbidden && parse.clauses.iter().all(|clause| !clause.is_denial()))
        .then(|| "it allows, but the language model reads the sentence as forbidding".into())
}
