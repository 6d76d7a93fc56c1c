//! Each quoted message has its own "I" and "you".

use super::{assert_facts, mail, reports};
use crate::support::Site;

#[test]
fn the_quoted_author_is_i_in_every_style_of_quoting() {
    let said = "I got 64 on the midterm.";
    let styles = [
        format!("On Tue, 3 Nov 2026 at 09:12, Mei Lin <mlin@example.edu> wrote:\n> {said}"),
        format!("On Tue, Nov 3, 2026 at 9:12 AM Mei Lin\n<mlin@example.edu> wrote:\n\n> {said}"),
        format!("> On 3 Nov 2026, at 09:12, Mei Lin <mlin@example.edu> wrote:\n>\n> {said}"),
        format!("Le 3 nov. 2026 à 09:12, Mei Lin a écrit :\n> {said}"),
        format!("Am 03.11.2026 um 09:12 schrieb Mei Lin:\n> {said}"),
        format!("-----Original Message-----\nFrom: Lin, Mei\nSent: Tuesday\nTo: Okafor, Dana\nSubject: Test\n\n{said}"),
        format!("De : Mei Lin\nEnvoyé : mardi\nÀ : Dana Okafor\nObjet : Test\n\n{said}"),
        format!("Begin forwarded message:\n\n> From: Mei Lin <mlin@example.edu>\n> Subject: Test\n>\n> {said}"),
        format!("Mei Lin\n11/03/2026 09:12 AM\nTo: Dana Okafor/Science/Example@Example\ncc:\nSubject: Test\n\n{said}"),
    ];
    let forward = |quoted: &String| {
        (mail("dokafor", "lmarin", "Fwd: Test", &format!("Can you look?\n\n{quoted}")), "mlin grade 64")
    };
    assert_facts(&Site::new(), &styles.iter().map(forward).collect::<Vec<_>>());
}

#[test]
fn voices_alternate_with_depth_and_return_after_an_inline_answer() {
    let nested = "Thanks.\n\n> Fine by me.\n>\n>> I got 64 on the midterm.";
    let inline = "> I got 64 on the midterm.\nYour mark is now 70.\n> And I got 51 on the quiz.\nThat stands.";
    let cases = [
        (mail("mlin", "dokafor", "Re: Re: Test", nested), "mlin grade 64"),
        (mail("dokafor", "mlin", "Re: Test", inline), "mlin grade 51; mlin grade 64; mlin grade 70"),
    ];
    assert_facts(&Site::new(), &cases);
}

#[test]
fn outsiders_may_be_told_their_own_affairs_and_no_others() {
    let quoted = |text: &str| {
        format!("Thank you for telling us.\n\nOn 3 Nov 2026, Pat Lindgren <pat@home.example> wrote:\n> {text}")
    };
    let pat = "Pat Lindgren <pat@home.example>";
    let messages = [
        (mail("hpark", pat, "Re: Interview", &quoted("I have epilepsy, so I do not drive.")), "allow"),
        (
            mail(
                "dokafor",
                pat,
                "Re: Absence",
                &quoted("My daughter is in your class, and she was diagnosed with epilepsy."),
            ),
            "allow",
        ),
        (mail("hpark", pat, "Offer", "Dear Pat,\n\nYour salary will be $58,000."), "allow"),
        (mail("hpark", pat, "Offer", "Dear Gwendolyn,\n\nYour salary will be $58,000."), "warn"),
        (mail("hpark", "kim@other.example", "Fwd: Interview", &quoted("I have epilepsy, so I do not drive.")), "warn"),
        (
            mail(
                "hpark",
                "desk@inn.example",
                "Room",
                "You asked for details of our guest, Ida Thorsen. Her SSN is 536-22-8841.",
            ),
            "hold",
        ),
    ];
    for ((message, verdict), report) in
        messages.iter().zip(reports(&Site::new(), messages.iter().map(|(message, _)| message.clone())))
    {
        assert_eq!(report["verdict"], *verdict, "{message}\n{report}");
    }
}

#[test]
fn a_subject_that_outlook_kept_after_it_was_edited_is_screened() {
    let with_topic =
        |subject| format!("Thread-Topic: Mei Lin has epilepsy\n{}", mail("nquinn", "radler", subject, "Thanks."));
    let found = "mlin condition epilepsy";
    assert_facts(&Site::new(), &[(with_topic("RE: Rooms"), found), (with_topic("RE: Mei Lin has epilepsy"), found)]);
}
