//! Rules as data, with every name resolved. The engine interprets these, and the tools read them.

use std::ops::Range;

use jiff::civil::Date;

use super::Verdict;
use super::ontology::{AttributeId, Ontology, RelationId, RoleId};
use crate::config::Domains;
use crate::directory::Toward;
use crate::read::UnreadReason;

pub const MOST_VARIABLES: usize = 6;

#[derive(Debug, Clone)]
pub struct Rule {
    /// Its label, or else its file and line.
    pub name: String,
    /// As written, on one line.
    pub text: String,
    pub origin: Origin,
    pub monitor: bool,
    pub effect: Effect,
    pub matters: Vec<Matter>,
    /// The rule applies if any of these holds.
    pub clauses: Vec<Clause>,
    pub because: Option<String>,
}

/// Which of the policy's sources something was read from, and which bytes.
#[derive(Debug, Clone)]
pub struct Origin {
    pub source: usize,
    pub span: Range<usize>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Effect {
    Always,
    Allow,
    Deny,
    Verdict(Verdict, Occasion),
    /// With the names of the purposes.
    Release(Vec<String>),
    Protect,
    NeverNotify,
}

impl Effect {
    pub fn is_access(&self) -> bool {
        matches!(self, Self::Always | Self::Allow | Self::Deny)
    }

    pub fn is_verdict(&self) -> bool {
        matches!(self, Self::Verdict(..))
    }

    /// A rule that lets mail through must be sure of its conditions. One that stops mail gets the benefit of the doubt.
    pub fn standard(&self) -> Standard {
        match self {
            Self::Always | Self::Allow | Self::Release(_) => Standard::Surely,
            Self::Verdict(verdict, Occasion::Violation | Occasion::Unread) if !verdict.stops() => Standard::Surely,
            _ => Standard::Possibly,
        }
    }
}

/// How a condition counts when it is about someone or something unknown.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Standard {
    Surely,
    Possibly,
}

impl Standard {
    /// Something is surely not so if it is not possibly so, and the other way round.
    pub fn flipped_if(self, negated: bool) -> Self {
        if (self == Self::Surely) == negated { Self::Possibly } else { Self::Surely }
    }
}

/// What a verdict rule is about.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Occasion {
    Violation,
    /// A fact that is sent, allowed or not.
    Disclosure,
    Unread,
    Message,
}

impl Occasion {
    pub const ALL: [Self; 4] = [Self::Violation, Self::Disclosure, Self::Unread, Self::Message];

    pub fn name(self) -> &'static str {
        match self {
            Self::Violation => "violation",
            Self::Disclosure => "disclosure",
            Self::Unread => "unread",
            Self::Message => "message",
        }
    }
}

/// What a recipient is being sent.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Matter {
    Fact(AttributeId),
    /// Text on a learned topic.
    Topic,
    Unread(UnreadReason),
    Message,
}

impl Matter {
    pub fn name(self, ontology: &Ontology) -> &str {
        match self {
            Self::Fact(attribute) => ontology.attribute_name(attribute),
            Self::Unread(reason) => REASONS.iter().find(|(_, known)| *known == reason).map_or("", |(name, _)| name),
            Self::Topic => "topic",
            Self::Message => "message",
        }
    }
}

pub const REASONS: [(&str, UnreadReason); 7] = [
    ("encrypted", UnreadReason::Encrypted),
    ("damaged", UnreadReason::Damaged),
    ("unsupported", UnreadReason::Unsupported),
    ("over_limit", UnreadReason::OverLimit),
    ("timed_out", UnreadReason::TimedOut),
    ("image", UnreadReason::Image),
    ("media", UnreadReason::Media),
];

/// A named condition, or the `unless` of one rule.
#[derive(Debug, Clone, Default)]
pub struct Definition {
    pub name: Option<(String, Origin)>,
    pub clauses: Vec<Clause>,
}

/// Conditions that must all hold.
#[derive(Debug, Clone, Default)]
pub struct Clause {
    /// As written, after the audience if there is one.
    pub conditions: Vec<Condition>,
    /// The names of the variables.
    pub variables: Vec<String>,
    /// The same conditions in the order that is quickest to prove.
    pub steps: Vec<Step>,
}

impl Clause {
    /// The wanted conditions, as they could be written after `when`.
    pub fn text(&self, wanted: impl Fn(&Condition) -> bool) -> String {
        let texts: Vec<_> =
            self.conditions.iter().filter(|condition| wanted(condition)).map(|condition| &*condition.text).collect();
        texts.join(" and ")
    }
}

#[derive(Debug, Clone)]
pub struct Condition {
    pub text: String,
    pub negated: bool,
    pub test: Test,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Test {
    /// The audience of a rule. It takes in only those who are known to fit one of its entries.
    Among(Vec<Test>),
    Role(Term, Vec<RoleId>),
    Known(Term),
    Inside(Term),
    /// The recipient has an address in the organisation, and this is not it.
    PrivateAddress,
    At(Term, Domains),
    /// Has one of these addresses, or is on one of these lists.
    In(Term, Vec<String>),
    /// Is one of these.
    Same(Term, Vec<Term>),
    Related(Link),
    Consents,
    Compare(Measure, Comparison, f32),
    Today(Comparison, Date),
    /// An index among the definitions.
    Holds(usize),
}

#[derive(Debug, Clone, PartialEq)]
pub struct Link {
    pub subject: Term,
    pub relation: RelationId,
    pub transitive: bool,
    pub object: Term,
}

impl Link {
    /// The end that it is followed from, and the end that it leads to.
    pub fn ends(&self, toward: Toward) -> (&Term, &Term) {
        match toward {
            Toward::Object => (&self.subject, &self.object),
            Toward::Subject => (&self.object, &self.subject),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Term {
    Sender,
    Recipient,
    Owner,
    /// The thing that the message ties the fact to.
    Course,
    /// The topic that is being decided. In a rule about anything else, any of the message's topics.
    Topic,
    Variable(usize),
    /// By id.
    Person(String),
    Thing(String),
    /// `anyone` or `anything`, at one end of a relation.
    Any,
}

impl Term {
    pub const PARTIES: [(&str, Self); 5] = [
        ("sender", Self::Sender),
        ("recipient", Self::Recipient),
        ("owner", Self::Owner),
        ("course", Self::Course),
        ("topic", Self::Topic),
    ];

    pub fn party_name(&self) -> Option<&'static str> {
        Self::PARTIES.iter().find(|(_, party)| party == self).map(|(name, _)| *name)
    }
}

impl Test {
    /// A named condition keeps its meaning in an audience. Any other entry has to be sure.
    pub fn standard_in_audience(&self, standard: Standard) -> Standard {
        if matches!(self, Self::Holds(_)) { standard } else { Standard::Surely }
    }

    /// Everyone and everything that it is directly about.
    pub fn terms(&self) -> Vec<&Term> {
        match self {
            Self::Among(tests) => tests.iter().flat_map(Self::terms).collect(),
            Self::Role(term, _) | Self::Known(term) | Self::Inside(term) | Self::At(term, _) | Self::In(term, _) => {
                vec![term]
            }
            Self::PrivateAddress | Self::Compare(Measure::Surprise, ..) => vec![&Term::Recipient],
            Self::Same(term, others) => others.iter().chain([term]).collect(),
            Self::Related(link) => vec![&link.subject, &link.object],
            Self::Consents => vec![&Term::Owner, &Term::Recipient],
            Self::Compare(Measure::Confidence, ..) => vec![&Term::Owner],
            Self::Compare(..) | Self::Today(..) | Self::Holds(_) => Vec::new(),
        }
    }

    pub fn variables(&self) -> Vec<usize> {
        let variable = |term: &Term| if let Term::Variable(variable) = term { Some(*variable) } else { None };
        self.terms().into_iter().filter_map(variable).collect()
    }

    /// The entries of an audience, or else the test itself.
    pub fn parts(&self) -> &[Test] {
        if let Self::Among(tests) = self { tests } else { std::slice::from_ref(self) }
    }
}

/// Every test that these clauses depend on, through any named conditions.
pub fn tests_under<'a>(clauses: &'a [Clause], definitions: &'a [Definition]) -> Vec<&'a Test> {
    let (mut tests, mut next, mut seen) = (Vec::new(), vec![clauses], foldhash::HashSet::default());
    while let Some(clauses) = next.pop() {
        for test in clauses.iter().flat_map(|clause| &clause.conditions).flat_map(|condition| condition.test.parts()) {
            if let Test::Holds(inner) = test
                && seen.insert(*inner)
            {
                next.push(&definitions[*inner].clauses);
            }
            tests.push(test);
        }
    }
    tests
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Measure {
    Recipients,
    OutsideRecipients,
    OutsideDomains,
    Owners,
    ExposedOwners,
    ExposedOwnersInHour,
    Violations,
    Confidence,
    Surprise,
    /// 1 or 0. It is written `sender is unusual`.
    UnusualSender,
}

impl Measure {
    pub const ALL: [Self; 9] = [
        Self::Recipients,
        Self::OutsideRecipients,
        Self::OutsideDomains,
        Self::Owners,
        Self::ExposedOwners,
        Self::ExposedOwnersInHour,
        Self::Violations,
        Self::Confidence,
        Self::Surprise,
    ];

    /// Whether it runs from 0 to 1, where the others count.
    pub fn is_fraction(self) -> bool {
        matches!(self, Self::Confidence | Self::Surprise)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Recipients => "recipients",
            Self::OutsideRecipients => "outside_recipients",
            Self::OutsideDomains => "outside_domains",
            Self::Owners => "owners",
            Self::ExposedOwners => "exposed_owners",
            Self::Confidence => "confidence",
            Self::ExposedOwnersInHour => "exposed_owners_in_hour",
            Self::Violations => "violations",
            Self::Surprise => "surprise",
            Self::UnusualSender => "unusual_sender",
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Comparison {
    AtMost,
    AtLeast,
    Unequal,
    Less,
    More,
    Equal,
}

impl Comparison {
    /// Each before any whose symbol starts its own.
    pub const ALL: [Self; 6] = [Self::AtMost, Self::AtLeast, Self::Unequal, Self::Less, Self::More, Self::Equal];

    pub fn symbol(self) -> &'static str {
        match self {
            Self::AtMost => "<=",
            Self::AtLeast => ">=",
            Self::Unequal => "!=",
            Self::Less => "<",
            Self::More => ">",
            Self::Equal => "=",
        }
    }

    pub fn holds<T: PartialOrd>(self, left: T, right: T) -> bool {
        match self {
            Self::AtMost => left <= right,
            Self::AtLeast => left >= right,
            Self::Unequal => left != right,
            Self::Less => left < right,
            Self::More => left > right,
            Self::Equal => left == right,
        }
    }
}

#[derive(Debug, Clone)]
pub enum Step {
    /// Tests a condition, by its index, whose variables are all bound.
    Test(usize),
    /// Starts the conditions that share variables, which run up to step `end`. If one of `about` is unknown, then so
    /// are they all.
    Open { about: Vec<Term>, end: usize },
    /// Follows the relation of the condition at `index`, from the end that is bound.
    Follow { index: usize, link: Link, toward: Toward },
}
