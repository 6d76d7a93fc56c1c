//! Resolves the conditions of one clause against the ontology, and refuses those that cannot mean what was intended.

use super::{Compiler, Mistake};
use crate::config::Domains;
use crate::directory::{address, parse_date};
use crate::policy::rule::{Clause, Comparison, Condition, Definition, Link, MOST_VARIABLES, Measure, Term, Test};
use crate::policy::syntax::token::one_line;
use crate::policy::syntax::{Phrase, Predicate, Word};
use crate::source::unknown;

const STATES: [&str; 5] = ["known", "unknown", "inside", "outside", "unusual"];
const MOST_CONDITIONS: usize = 64;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Sort {
    Person,
    Thing,
}

/// The variables of one clause, each with what the first relation that it is in makes it.
#[derive(Default)]
struct Variables<'a>(Vec<(&'a str, Sort)>);

pub(super) fn is_variable(word: &str) -> bool {
    word.starts_with(char::is_uppercase)
}

/// Each use of a variable in these phrases.
pub(super) fn variables_in<'a>(phrases: &[Phrase<'a>]) -> Vec<&'a str> {
    let words = phrases.iter().flat_map(|phrase| match &phrase.predicate {
        Predicate::Is(others) => [&[phrase.subject][..], others].concat(),
        Predicate::Related { object, .. } => vec![phrase.subject, *object],
        Predicate::Holds | Predicate::Compare(..) => Vec::new(),
        _ => vec![phrase.subject],
    });
    words
        .filter_map(|word| if let Word::Bare(word) = word { is_variable(word).then_some(word) } else { None })
        .collect()
}

fn party(word: &str) -> Option<Term> {
    Term::PARTIES.into_iter().find(|(name, _)| *name == word).map(|(_, term)| term)
}

impl<'a> Variables<'a> {
    fn sort(&self, term: &Term) -> Sort {
        match term {
            Term::Course | Term::Topic | Term::Thing(_) => Sort::Thing,
            Term::Variable(variable) => self.0[*variable].1,
            _ => Sort::Person,
        }
    }

    /// `sort` is what a name in quotation marks is taken for.
    fn any_term(&self, word: Word<'a>, sort: Sort) -> Result<Term, Mistake<'a>> {
        match word {
            Word::Quoted(name) if sort == Sort::Thing => Ok(Term::Thing(name.into())),
            Word::Quoted(name) if name.contains('@') => {
                Err((name, "a person is named by id; for an address, write `is in \"address\"`".into()))
            }
            Word::Quoted(name) => Ok(Term::Person(name.into())),
            Word::Bare(name) if is_variable(name) => {
                let position = self.0.iter().position(|(known, _)| *known == name);
                position.map(Term::Variable).ok_or_else(|| (name, format!("no relation says who or what `{name}` is")))
            }
            Word::Bare(name) => {
                party(name).ok_or_else(|| (name, unknown("party", name, Term::PARTIES.map(|(name, _)| name))))
            }
        }
    }

    fn term(&self, word: Word<'a>, sort: Sort) -> Result<Term, Mistake<'a>> {
        let term = self.any_term(word, sort)?;
        let name = word.text();
        match (self.sort(&term), sort) {
            (Sort::Person, Sort::Thing) => {
                Err((name, format!("`{name}` is a person, but a thing such as a course goes here")))
            }
            (Sort::Thing, Sort::Person) => Err((name, format!("`{name}` is a thing, but a person goes here"))),
            _ => Ok(term),
        }
    }

    fn end(&self, word: Word<'a>, sort: Sort) -> Result<Term, Mistake<'a>> {
        if matches!(word, Word::Bare("anyone" | "anything")) { Ok(Term::Any) } else { self.term(word, sort) }
    }
}

impl<'a> Compiler<'a> {
    /// `extra` holds the audience and the `unless`, which have no variables. Reports every mistake that it finds.
    pub(super) fn clause(&mut self, phrases: &[Phrase<'a>], extra: [&Option<Condition>; 2]) -> Option<Clause> {
        if let Some(phrase) = phrases.get(MOST_CONDITIONS) {
            return self.keep(Err((phrase.text, format!("a rule may have at most {MOST_CONDITIONS} conditions"))));
        }
        let variables = self.variables(phrases);
        let written: Vec<_> = (phrases.iter())
            .map(|phrase| {
                let condition = self.condition(phrase, &variables);
                self.keep(condition)
            })
            .collect();
        let written = written.into_iter().collect::<Option<Vec<_>>>()?;
        self.keep(check_variables(phrases, &variables))?;

        let [audience, unless] = extra.map(Option::clone);
        let offset = usize::from(audience.is_some());
        let conditions = audience.into_iter().chain(written).chain(unless).collect();
        let planned = Clause::plan(conditions, variables.0.iter().map(|(name, _)| name.to_string()).collect());
        let cause = "nothing ties this to the sender, the recipient, the owner or the course";
        self.keep(planned.map_err(|index| (phrases[index - offset].text, cause.into())))
    }

    fn object_sort(&self, relation: &str) -> Sort {
        let of_things = self.ontology.relation(relation).is_ok_and(|id| !self.ontology.is_between_people(id));
        if of_things { Sort::Thing } else { Sort::Person }
    }

    fn variables(&self, phrases: &[Phrase<'a>]) -> Variables<'a> {
        let mut variables = Variables::default();
        let ends = phrases.iter().filter_map(|phrase| match phrase.predicate {
            Predicate::Related { relation, object, .. } => Some((phrase.subject, relation, object)),
            _ => None,
        });
        // A misspelt relation says nothing of its variables, so the others are asked first.
        let (sound, misspelt): (Vec<_>, Vec<_>) = ends.partition(|end| self.ontology.relation(end.1).is_ok());
        for (subject, relation, object) in sound.into_iter().chain(misspelt) {
            for (word, sort) in [(subject, Sort::Person), (object, self.object_sort(relation))] {
                if let Word::Bare(name) = word
                    && is_variable(name)
                    && variables.0.iter().all(|(known, _)| *known != name)
                {
                    variables.0.push((name, sort));
                }
            }
        }
        variables
    }

    fn condition(&mut self, phrase: &Phrase<'a>, variables: &Variables<'a>) -> Result<Condition, Mistake<'a>> {
        let (subject, mut negated) = (phrase.subject, phrase.negated);
        let person = || variables.term(subject, Sort::Person);
        let test = match &phrase.predicate {
            Predicate::Is(words) => {
                negated ^= matches!(words[..], [Word::Bare("unknown" | "outside")]);
                self.is(subject, words, variables)?
            }
            Predicate::At(words) => at(person()?, words)?,
            Predicate::In(lists) => {
                Test::In(person()?, lists.iter().map(|list| list_address(list)).collect::<Result<_, _>>()?)
            }
            Predicate::Consents if person()? == Term::Owner => Test::Consents,
            Predicate::Consents => {
                return Err((phrase.text, "only the owner can consent: write `owner consents`".into()));
            }
            Predicate::Compare(comparison, figure) => compare(subject.text(), *comparison, figure)?,
            Predicate::Holds => self.named(subject.text())?,
            &Predicate::Related { relation, transitive, object } => {
                let id = self.ontology.relation(relation).map_err(|cause| (relation, cause))?;
                let subject = variables.end(subject, Sort::Person)?;
                let object = variables.end(object, self.object_sort(relation))?;
                // One step is enough to show that there is anyone at all.
                let transitive = transitive && subject != Term::Any && object != Term::Any;
                self.related(phrase, Link { subject, relation: id, transitive, object })?
            }
        };
        Ok(Condition { text: one_line(phrase.text), negated, test })
    }

    fn related(&mut self, phrase: &Phrase<'a>, link: Link) -> Result<Test, Mistake<'a>> {
        if link.subject == link.object {
            return Err((phrase.text, "the two ends of a relation must differ".into()));
        }
        let negated_chain = link.transitive && phrase.negated;
        let test = Test::Related(link);
        if !negated_chain {
            return Ok(test);
        }
        // Datalog must finish following a chain before it can say that there is none.
        let text = one_line(phrase.text).trim_start_matches("not").trim().into();
        let clause =
            test.variables().is_empty().then(|| Clause::plan(vec![Condition { text, negated: false, test }], vec![]));
        let cause = "`not` and `+` cannot be used together with a variable; name the condition with `define`";
        let clause = clause.and_then(Result::ok).ok_or((phrase.text, cause.into()))?;
        self.definitions.push(Definition { name: None, clauses: vec![clause] });
        Ok(Test::Holds(self.definitions.len() - 1))
    }

    fn is(&self, subject: Word<'a>, words: &[Word<'a>], variables: &Variables<'a>) -> Result<Test, Mistake<'a>> {
        let term = variables.any_term(subject, Sort::Person)?;
        let is_term = |word: &Word<'_>| match *word {
            Word::Bare(name) => party(name).is_some() || variables.0.iter().any(|(known, _)| *known == name),
            Word::Quoted(_) => true,
        };
        match words {
            [Word::Bare("known" | "unknown")] => Ok(Test::Known(term)),
            [Word::Bare("inside" | "outside")] => Ok(Test::Inside(variables.term(subject, Sort::Person)?)),
            [Word::Bare("unusual")] if term == Term::Sender => {
                Ok(Test::Compare(Measure::UnusualSender, Comparison::Equal, 1.0))
            }
            [Word::Bare(word @ "unusual")] => Err((word, "only the sender can be unusual".into())),
            _ if words.iter().all(is_term) => {
                let others = words.iter().map(|&word| variables.term(word, variables.sort(&term)));
                Ok(Test::Same(term.clone(), others.collect::<Result<_, _>>()?))
            }
            _ => {
                let roles = words.iter().map(|word| {
                    let name = word.text();
                    self.ontology.role(name).ok_or_else(|| (name, self.not_a_role(name, is_term(word))))
                });
                Ok(Test::Role(variables.term(subject, Sort::Person)?, roles.collect::<Result<_, _>>()?))
            }
        }
    }

    fn not_a_role(&self, name: &str, is_term: bool) -> String {
        if is_term || STATES.contains(&name) {
            format!("`{name}` cannot be in a list with others; join the conditions with `or`")
        } else if self.names.contains_key(name) {
            format!("`{name}` is a named condition, so it stands alone: `when {name}`")
        } else {
            unknown("role", name, self.ontology.role_names().chain(STATES))
        }
    }

    fn named(&self, name: &'a str) -> Result<Test, Mistake<'a>> {
        match self.names.get(name) {
            Some(&definition) => Ok(Test::Holds(definition)),
            None if self.ontology.role(name).is_some() => Err((
                name,
                format!("`{name}` is a role; say whose, as in `sender is {name}`, and list roles with commas"),
            )),
            None if party(name).is_some() => {
                Err((name, format!("say something of the {name}, as in `{name} is known`")))
            }
            None => Err((name, unknown("condition", name, self.names.keys().copied()))),
        }
    }

    /// The list after `to`, `of` or `notify`, or before `may`, which is about `term`. `anyone` needs no condition.
    pub(super) fn audience(&mut self, term: &Term, words: &[Word<'a>]) -> Option<Condition> {
        let entries: Vec<_> = words.iter().map(|&word| self.audience_entry(term.clone(), word)).collect();
        let entries: Vec<_> = entries.into_iter().filter_map(|entry| self.keep(entry)).collect();
        let tests = entries.into_iter().collect::<Option<Vec<_>>>().filter(|tests| !tests.is_empty())?;
        let shown = words.iter().map(|word| match word {
            Word::Bare(name) => name.to_string(),
            Word::Quoted(place) => format!("{} \"{place}\"", if place.contains('@') { "in" } else { "at" }),
        });
        let who = term.party_name()?;
        let text = format!("{who} is {}", shown.collect::<Vec<_>>().join(", "));
        Some(Condition { text, negated: false, test: Test::Among(tests) })
    }

    fn audience_entry(&self, term: Term, word: Word<'a>) -> Result<Option<Test>, Mistake<'a>> {
        Ok(Some(match word {
            Word::Bare("anyone") => return Ok(None),
            Word::Bare("owner") => Test::Same(term, vec![Term::Owner]),
            Word::Bare("sender") => Test::Same(term, vec![Term::Sender]),
            Word::Quoted(list) if list.contains('@') && !list.starts_with('@') => {
                Test::In(term, vec![list_address(list)?])
            }
            Word::Quoted(_) => at(term, &[word])?,
            Word::Bare(name) => match (self.ontology.role(name), self.names.get(name)) {
                (Some(role), _) => Test::Role(term, vec![role]),
                (None, Some(&definition)) => Test::Holds(definition),
                (None, None) => {
                    let known = self.ontology.role_names().chain(self.names.keys().copied());
                    return Err((name, unknown("role", name, known.chain(["anyone", "owner", "sender"]))));
                }
            },
        }))
    }
}

/// A variable that is used once constrains nothing, so a slip in its name would quietly widen the rule.
fn check_variables<'a>(phrases: &[Phrase<'a>], variables: &Variables<'a>) -> Result<(), Mistake<'a>> {
    if let Some(&(name, _)) = variables.0.get(MOST_VARIABLES) {
        return Err((name, format!("a rule may have at most {MOST_VARIABLES} variables")));
    }
    let uses = variables_in(phrases);
    let once: Vec<_> =
        uses.iter().copied().filter(|name| uses.iter().filter(|other| *other == name).count() == 1).collect();
    let shadows = |name: &&&str| party(&name.to_lowercase()).is_some_and(|term| term != Term::Course);
    if let Some(name) = uses.iter().find(shadows) {
        return Err((name, format!("`{name}` would be a variable; did you mean `{}`?", name.to_lowercase())));
    }
    let Some(&name) = once.last() else { return Ok(()) };
    Err(match crate::source::nearest(name, uses.iter().copied().filter(|other| *other != name)) {
        Some(meant) => (name, format!("the variable `{name}` is used only once; did you mean `{meant}`?")),
        None => (
            name,
            format!(
                "the variable `{name}` is used only once; write `anyone` or `anything`, or \"{name}\" if it is a name"
            ),
        ),
    })
}

fn list_address(list: &str) -> Result<String, Mistake<'_>> {
    address::checked(list).map(String::from).map_err(|cause| (list, cause))
}

fn at<'a>(term: Term, words: &[Word<'a>]) -> Result<Test, Mistake<'a>> {
    if matches!((&term, words), (Term::Recipient, [Word::Bare("private_address")])) {
        return Ok(Test::PrivateAddress);
    }
    let domain = |word: &Word<'a>| match *word {
        Word::Quoted(domain) => Ok(domain.trim_start_matches('@').to_string()),
        Word::Bare(word) => {
            Err((word, "expected a domain in quotation marks, or `recipient is at private_address`".into()))
        }
    };
    let domains = Domains::try_from(words.iter().map(domain).collect::<Result<Vec<_>, _>>()?);
    Ok(Test::At(term, domains.map_err(|cause| (words[0].text(), cause))?))
}

fn compare<'a>(name: &'a str, comparison: Comparison, figure: &'a str) -> Result<Test, Mistake<'a>> {
    if name == "today" {
        return Ok(Test::Today(comparison, parse_date(figure).map_err(|cause| (figure, cause))?));
    }
    let measure = Measure::ALL.into_iter().find(|measure| measure.name() == name);
    let known = Measure::ALL.map(Measure::name).into_iter().chain(["today"]);
    let measure = measure.ok_or_else(|| (name, unknown("count", name, known)))?;
    match (measure, figure.parse::<f32>()) {
        (_, Ok(number @ 0.0..=1.0)) if measure.is_fraction() => Ok(Test::Compare(measure, comparison, number)),
        _ if measure.is_fraction() => Err((figure, format!("{name} runs from 0 to 1"))),
        (_, Ok(number)) if figure.parse::<u32>().is_ok() => Ok(Test::Compare(measure, comparison, number)),
        _ => Err((figure, format!("`{figure}` is not a whole number"))),
    }
}
