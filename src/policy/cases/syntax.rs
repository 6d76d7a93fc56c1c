//! The grammar of `*.cases`.

use std::str::FromStr;

use nom::Parser;
use nom::branch::alt;
use nom::combinator::{cut, map_opt, opt, value};
use nom::multi::many0;
use nom::sequence::preceded;

use crate::policy::Verdict;
use crate::policy::syntax::token::{Expected, Parsed, after, called, end, figure, keyword, list, name, quoted, word};
use crate::policy::syntax::{Word, bare_or_quoted, verdict};

#[derive(Debug)]
pub struct Line<'a> {
    pub text: &'a str,
    pub says: Says<'a>,
}

#[derive(Debug)]
pub enum Says<'a> {
    Case(&'a str),
    Given(Vec<Given<'a>>),
    Today(&'a str),
    Sends(Sending<'a>),
    Expect(Expectation<'a>),
}

#[derive(Debug)]
pub struct Given<'a> {
    pub person: &'a str,
    pub stated: Stated<'a>,
    pub from: Option<&'a str>,
    pub until: Option<&'a str>,
}

#[derive(Debug)]
pub enum Stated<'a> {
    /// Roles, `inside` or `outside`.
    Is(Vec<&'a str>),
    At(&'a str),
    In(&'a str),
    Consents {
        attributes: Vec<&'a str>,
        recipient: Word<'a>,
    },
    Related {
        relation: &'a str,
        object: Word<'a>,
    },
}

#[derive(Debug)]
pub struct Sending<'a> {
    pub sender: Place<'a>,
    pub content: Vec<Content<'a>>,
    pub to: Vec<Place<'a>>,
    pub bcc: Vec<Place<'a>>,
    pub exposed_before: usize,
    pub unusual: bool,
}

/// Someone's address.
#[derive(Debug, Clone, Copy)]
pub struct Place<'a> {
    pub who: Word<'a>,
    pub at_home: bool,
    pub surprise: f32,
}

#[derive(Debug, Clone)]
pub enum Content<'a> {
    Message,
    Unread(&'a str),
    Topic(&'a str),
    Fact { attribute: &'a str, owner: Whose<'a>, course: Option<Word<'a>>, confidence: Option<f32> },
}

#[derive(Debug, Clone, Copy)]
pub enum Whose<'a> {
    /// A person, or a stranger by their address.
    One(Word<'a>),
    Unknown(u16),
}

#[derive(Debug)]
pub enum Expectation<'a> {
    Verdict { monitor: bool, verdict: Verdict, by: Vec<Word<'a>> },
    Denied(Vec<Place<'a>>),
    Purposes(Vec<&'a str>),
}

pub fn line(text: &str) -> Parsed<'_, Line<'_>> {
    let givens = (given, many0(after("and", given))).map(|(first, more)| std::iter::once(first).chain(more).collect());
    let mut says = alt((
        after("case", quoted).map(Says::Case),
        after("given", givens).map(Says::Given),
        after("today", date).map(Says::Today),
        after("expect", expectation).map(Says::Expect),
        sending.map(Says::Sends),
    ));
    let (rest, says) = says.parse(text)?;
    end(rest, &[]).map(|(rest, ())| (rest, Line { text, says }))
}

fn date(input: &str) -> Parsed<'_, &str> {
    called("a date", figure).parse(input)
}

fn given(input: &str) -> Parsed<'_, Given<'_>> {
    let someone = || bare_or_quoted("a name");
    let standing = || alt((after("at", quoted).map(Stated::At), after("in", quoted).map(Stated::In)));
    let consents = (after("to", list(name("an attribute"))), after("for", someone()));
    let stated = alt((
        after("is", alt((standing(), list(called("a role", word)).map(Stated::Is)))),
        standing(),
        after("consents", consents).map(|(attributes, recipient)| Stated::Consents { attributes, recipient }),
        (name("a relation"), cut(someone())).map(|(relation, object)| Stated::Related { relation, object }),
    ));
    let (rest, (person, stated)) = (someone().map(Word::text), stated).parse(input)?;
    let (rest, (from, until)) = match stated {
        Stated::Consents { .. } | Stated::Related { .. } => {
            (opt(after("from", date)), opt(after("until", date))).parse(rest)?
        }
        _ => (rest, (None, None)),
    };
    Ok((rest, Given { person, stated, from, until }))
}

fn place(input: &str) -> Parsed<'_, Place<'_>> {
    let parts = (bare_or_quoted("a person, or an address in quotation marks"), opt(after("at", keyword("home"))));
    parts.map(|(who, home)| Place { who, at_home: home.is_some(), surprise: 0.0 }).parse(input)
}

fn recipient(input: &str) -> Parsed<'_, Place<'_>> {
    let parts = (place, opt(after("with", preceded(keyword("surprise"), number))));
    parts.map(|(place, surprise)| Place { surprise: surprise.unwrap_or_default(), ..place }).parse(input)
}

fn number<T: FromStr>(input: &str) -> Parsed<'_, T> {
    called("a number", map_opt(figure, |number| number.parse().ok())).parse(input)
}

fn sending(input: &str) -> Parsed<'_, Sending<'_>> {
    let (rest, (sender, _)) = (place, keyword("sends")).parse(input).map_err(|error| {
        let starters = ["case", "given", "today", "expect"];
        let slip = word(input).is_ok_and(|(_, first)| crate::source::nearest(first, starters).is_some());
        if slip { nom::Err::Failure(Expected::keywords(input, &starters)) } else { error }
    })?;
    let (rest, (content, to, bcc)) =
        cut((list(content), after("to", list(recipient)), opt(after("bcc", list(recipient))))).parse(rest)?;
    let (rest, exposed) = opt(after("after", preceded(keyword("exposing"), number))).parse(rest)?;
    let (rest, unusual) = opt(after("while", keyword("unusual"))).parse(rest)?;
    let (bcc, exposed_before) = (bcc.unwrap_or_default(), exposed.unwrap_or_default());
    Ok((rest, Sending { sender, content, to, bcc, exposed_before, unusual: unusual.is_some() }))
}

fn content(input: &str) -> Parsed<'_, Content<'_>> {
    let count = opt(map_opt(figure, |count| count.parse().ok())).map(|count| Whose::Unknown(count.unwrap_or(1)));
    let owner = alt(((count, keyword("unknown")).map(|(count, _)| count), bare_or_quoted("a person").map(Whose::One)));
    let confidence = opt(after("with", preceded(keyword("confidence"), number)));
    let fact = (name("an attribute"), after("of", owner), opt(after("in", bare_or_quoted("a course"))), confidence)
        .map(|(attribute, owner, course, confidence)| Content::Fact { attribute, owner, course, confidence });
    let topic = after("topic", bare_or_quoted("a topic's name")).map(|name| Content::Topic(name.text()));
    alt((
        value(Content::Message, keyword("message")),
        topic,
        after("unread", name("a reason")).map(Content::Unread),
        fact,
    ))
    .parse(input)
}

fn expectation(input: &str) -> Parsed<'_, Expectation<'_>> {
    let verdict = (opt(keyword("monitor")), verdict, opt(after("by", list(bare_or_quoted("a rule's name"))))).map(
        |(monitor, verdict, by)| Expectation::Verdict {
            monitor: monitor.is_some(),
            verdict,
            by: by.unwrap_or_default(),
        },
    );
    let purposes = alt((value(Vec::new(), keyword("none")), list(name("a purpose"))));
    alt((
        verdict,
        after("denied", list(place)).map(Expectation::Denied),
        after("purposes", purposes).map(Expectation::Purposes),
    ))
    .parse(input)
}
