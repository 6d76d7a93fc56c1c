use super::*;
use crate::config::Domains;
use crate::read::{Block, Part, PartKind, Reading, Text};

const MERGER: &str = include_str!("../../corpus/demo/topic.txt");
const ON_IT: &str = "Between us, the Wexcombe merger is going ahead, and the trustees vote in July.";

fn reading(text: &str) -> Reading {
    let blocks = vec![Block::Text(Text { section: String::new(), text: text.into() })];
    Reading {
        parts: vec![Part { name: "body".into(), kind: PartKind::Body, heading: 0, blocks }],
        ..Reading::default()
    }
}

fn lesson(texts: impl IntoIterator<Item = impl AsRef<str>>, side: Side) -> Lesson {
    let mut lesson = Lesson::default();
    (0..).zip(texts).for_each(|(at, text)| lesson.add(Document::new(format!("{at}"), &reading(text.as_ref())), side));
    lesson
}

fn teach(evidence: &mut Evidence, lesson: Lesson) -> Result<Profile, Refusal> {
    let charter = Charter { name: "merger".parse().unwrap(), cost: Cost::default(), learned_by: String::new() };
    evidence.learn(lesson, charter, &Domains::try_from(vec!["quillon.example".to_string()]).unwrap())
}

fn learn(texts: impl IntoIterator<Item = impl AsRef<str>>) -> Profile {
    teach(&mut Evidence::default(), lesson(texts, Side::On)).unwrap()
}

fn find(profile: &Profile, text: &str) -> Option<Match> {
    Topics::new(std::slice::from_ref(profile), String::new()).find(&reading(text)).pop()
}

/// Words that no document has.
fn filler(dice: &mut fastrand::Rng, words: usize) -> String {
    (0..words).map(|_| (0..7).map(|_| dice.lowercase()).chain([' ']).collect::<String>()).collect()
}

#[test]
fn a_passage_is_found_wherever_it_stands_and_length_alone_finds_nothing() {
    let (profile, mut dice) = (learn(MERGER.split("\n\n")), fastrand::Rng::with_seed(1));
    let passage = "Wexcombe has agreed to the merger. Due diligence on the Wexcombe bonds is done, the riverside campus \
                   will be sold, and the trustees will announce the merger once the regulator consents.";
    for _ in 0..40 {
        let [before, after] = [dice.usize(..3000), dice.usize(..3000)].map(|words| filler(&mut dice, words));
        assert!(find(&profile, &format!("{before}{passage} {after}")).is_some_and(|found| !found.is_copy));
    }
    let ordinary = include_str!("../../corpus/demo/queue/reference.eml").repeat(500);
    assert_eq!(find(&profile, &format!("{ordinary} The trustees like the campus. {ordinary}")), None);
}

#[test]
fn the_index_scores_as_the_model_that_was_cross_validated() {
    let (profile, mut dice) = (learn(MERGER.split("\n\n")), fastrand::Rng::with_seed(2));
    let words: Vec<_> = MERGER.split_whitespace().collect();
    let outcomes = (0..200).map(|_| {
        let gap = dice.usize(1..6);
        let text: String = (0..dice.usize(1..200))
            .map(|_| format!("{} {}", words[dice.usize(..words.len())], filler(&mut dice, gap)))
            .collect();
        let example = Document::new("", &reading(&text)).into_example(Side::On, false);
        let is_on = profile.model.score(&example) > profile.threshold(profile.cost);
        assert_eq!(find(&profile, &text).is_some(), is_on, "{text}");
        is_on
    });
    assert!((20..180).contains(&outcomes.filter(|&is_on| is_on).count()), "both outcomes are tried");
}

#[test]
fn a_lightly_edited_copy_is_found_though_it_has_none_of_the_topics_words() {
    let mut dice = fastrand::Rng::with_seed(3);
    let annex = filler(&mut dice, 300);
    let profile = learn(MERGER.split("\n\n").map(String::from).chain([format!("{ON_IT} {annex}")]));
    let annex: Vec<_> = annex.split_whitespace().collect();
    for _ in 0..50 {
        let (start, edited, lead) = (dice.usize(..240), dice.usize(..10), dice.usize(..9));
        let edit =
            |(at, word): (usize, &&str)| if at % 10 == edited { "altered 12".into() } else { word.to_uppercase() };
        let copy: Vec<_> = annex[start..start + 50].iter().enumerate().map(edit).collect();
        assert!(find(&profile, &(filler(&mut dice, lead) + &copy.join("\n> "))).is_some_and(|found| found.is_copy));
        assert_eq!(find(&profile, &annex[start..start + 12].join(" ").repeat(10)), None, "a phrase is no passage");
    }
}

#[test]
fn signatures_disclaimers_and_the_organisations_name_are_not_learned() {
    let letterhead =
        "Office of the Bursar, Old Granary, Fennel Yard, Upper Thrupp, Barsetshire. Founded by royal warrant.";
    let signature = "Yours ever, Ottoline Brack, Comptroller and Keeper of the Muniments";
    let disclaimer = "This e-mail and its attachments are confidential and intended solely for the addressee. If you are \
                      not the intended recipient, any disclosure or copying is strictly prohibited; please notify the \
                      sender immediately and delete all copies from your system.";
    let dress = |(at, text): (usize, &str)| {
        let text = text.replacen(". ", ". Quillon notes this. ", 1);
        format!("{letterhead}\n{text}\n{signature}\n{}", if at == 0 { disclaimer } else { "" })
    };
    let profile = learn(MERGER.split("\n\n").enumerate().map(dress));
    assert_eq!(
        find(&profile, &dress((0, "Lunch is at one. Quillon pays, as Quillon always does."))),
        None,
        "{:?}",
        profile.words
    );
    assert!(find(&profile, ON_IT).is_some());
}

#[test]
fn too_few_and_too_mixed_documents_are_refused() {
    let refusal = |texts: Vec<&str>| teach(&mut Evidence::default(), lesson(texts, Side::On)).unwrap_err().to_string();
    let few = MERGER.split("\n\n").take(9).chain([""]).collect::<Vec<_>>().repeat(2);
    assert!(refusal(few).starts_with("too few documents: 9 can be learned from (11 more are empty"));
    let mixed = include_str!("../../corpus/background/business.txt").split("\n\n").take(25).collect();
    assert!(refusal(mixed).starts_with("the documents are too mixed"));
}

#[test]
fn a_broad_subject_is_kept_with_a_caution_and_no_subject_is_refused() {
    let mut profile = learn(MERGER.split("\n\n"));
    profile.trial.unlike = vec![-1.0; 200];
    let mut scoring = |score: f32| {
        profile.trial.like.iter_mut().skip(6).for_each(|document| document.1 = score);
        (profile.is_too_mixed(), profile.cautions().concat().contains("raise the cost"))
    };
    assert_eq!([1.0, -0.5, -0.9].map(&mut scoring), [(false, false), (false, true), (true, true)]);
}

#[test]
fn a_correction_is_learned_and_what_was_known_stays() {
    let mut evidence = Evidence::default();
    let first = teach(&mut evidence, lesson(MERGER.split("\n\n"), Side::On)).unwrap();
    let (false_alarm, miss) = ("Wexcombe beat us at hockey. Well played, Wexcombe!", "Bondholders gave the waiver.");
    assert!(find(&first, false_alarm).is_some() && find(&first, miss).is_none());
    teach(&mut evidence, lesson([false_alarm], Side::Off)).unwrap();
    let last = teach(&mut evidence, lesson([miss], Side::On)).unwrap();
    assert!(find(&last, false_alarm).is_none() && find(&last, miss).is_some() && find(&last, ON_IT).is_some());
    assert_eq!(last.corrections, 2);
}

#[test]
fn a_dearer_miss_never_means_more_misses_or_fewer_false_alarms() {
    let steps = learn(MERGER.split("\n\n")).trade_offs();
    for [cheap, dear] in steps.array_windows() {
        assert!(
            cheap.misses.count >= dear.misses.count && cheap.background_alarms.count <= dear.background_alarms.count
        );
    }
    assert!(steps[0].misses.count > steps[4].misses.count);
}
