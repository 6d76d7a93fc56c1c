//! Facts in running text, their owners, and what only looks like a fact.

use super::{assert_facts, mail, reports};
use crate::support::Site;

fn from(sender: &str, to: &str, cases: &[(&str, &'static str)]) -> Vec<(String, &'static str)> {
    cases.iter().map(|&(body, facts)| (mail(sender, to, "Note", body), facts)).collect()
}

#[test]
fn finds_each_attribute() {
    let teaching = [
        ("Priya Raman got 87 on the midterm.", "praman grade 87"),
        ("Mei's essay came out at a B+.", "mlin grade B+"),
        ("Could you look up 6093452 for me?", "mlin student_id 6093452"),
    ];
    let clinic = [
        ("Please pull chart MR-204817.", "tbecker mrn MR-204817"),
        ("Tom Becker has type 1 diabetes.", "tbecker condition type 1 diabetes"),
        ("I started Tom on sertraline 50 mg today.", "tbecker medication sertraline"),
        ("Tom's blood pressure was 152/96 this morning.", "tbecker test_result 152/96"),
    ];
    let personnel = [
        ("Omar's salary goes to $64,300 in March.", "ohaddad salary $64,300"),
        ("Omar was rated Exceeds Expectations this year.", "ohaddad performance_rating Exceeds Expectations"),
        ("Omar was born on 12 June 1981.", "ohaddad birth_date 12 June 1981"),
        ("Omar now lives at 48 Tanner Lane.", "ohaddad home_address 48 Tanner Lane"),
        ("Omar's personal cell is (416) 555-0177.", "ohaddad personal_phone (416) 555-0177"),
        ("Omar's SSN is 536-22-8841.", "ohaddad national_id 536-22-8841"),
        ("Omar's NI number is JG 48 20 17 C.", "ohaddad national_id JG 48 20 17 C"),
        ("Omar's IBAN is DE89 3704 0044 0532 0130 00.", "ohaddad bank_account DE89 3704 0044 0532 0130 00"),
        ("Omar's Visa is 4539 1488 0343 6467.", "ohaddad payment_card 4539 1488 0343 6467"),
    ];
    let cases = [
        from("dokafor", "lmarin, radler", &teaching),
        from("nquinn", "radler", &clinic),
        from("hpark", "dokafor", &personnel),
    ];
    assert_facts(&Site::new(), &cases.concat());
}

#[test]
fn finds_the_owner_however_they_are_named() {
    let cases = [
        ("Please enter 71 for Jonas Keller on the final.", "jkeller grade 71"),
        ("I spoke to Aisha yesterday. It was a long talk. She got 58 on the exam.", "ayusuf grade 58"),
        ("Priya got 91 and Jonas got 64 on the quiz.", "jkeller grade 64; praman grade 91"),
        ("Mei and Sam scored 77 and 69 on the midterm, respectively.", "mlin grade 77; swhitaker grade 69"),
        ("Mr. Whitaker's final grade is C+.", "swhitaker grade C+"),
        ("J. Keller got 55 on the midterm.", "jkeller grade 55"),
        ("YUSUF, Aisha: final grade 82", "ayusuf grade 82"),
        ("priya got 87 on the midterm", "praman grade 87"),
        ("Jonas Kellar got 55 on the midterm.", "jkeller grade 55"),
        ("Tommy Becker got 62 on the midterm.", "tbecker grade 62"),
        ("8104627 got 49 on the exam.", "jkeller grade 49; jkeller student_id 8104627"),
        ("Henrietta Vandersloot, who is visiting, got 73 on the midterm.", "? grade 73"),
    ];
    let mut cases = from("dokafor", "lmarin", &cases);
    cases.push((mail("dokafor", "lmarin", "Mei Lin", "Her midterm mark should be 66."), "mlin grade 66"));
    cases.push((mail("dokafor", "mlin", "Midterm", "Hi Priya,\n\nYou got 87 on the midterm."), "praman grade 87"));
    assert_facts(&Site::new(), &cases);
}

#[test]
fn a_name_that_is_also_a_word_is_a_name_only_where_it_is_used_as_one() {
    let site = Site::new();
    let people = std::fs::read_to_string(site.path("directory/people.csv")).unwrap();
    site.write(
        "directory/people.csv",
        people + "mprice,Mark,Price,,mprice@example.edu,student,,\nwlong,Will,Long,,wlong@example.edu,student,,\n",
    );
    let cases = [
        ("I told Will that the mark on his midterm is 74.", "wlong grade 74"),
        ("Mark got 81 on the midterm.", "mprice grade 81"),
        ("Priya will get a mark of 68 on the lab.", "praman grade 68"),
    ];
    assert_facts(&site, &from("dokafor", "lmarin", &cases));
}

#[test]
fn a_directory_without_roles_hides_nothing() {
    let site = Site::new();
    site.write(
        "directory/people.csv",
        "id,given_name,family_name,emails,roles\nd,Dana,Okafor,d@example.edu,\np,Priya,Raman,p@example.edu,\n",
    );
    site.write("directory/relations.csv", "subject,relation,object\n");
    site.write("directory/groups.csv", "address,member\n");
    assert_facts(&site, &from("d", "all", &[("Priya Raman's grade on the midterm was B+.", "p grade B+")]));
}

#[test]
fn stays_silent_on_what_is_nobodys() {
    let teaching = [
        ("The class average on the midterm was 71, and it is worth 30% of the grade.", ""),
        ("If Priya gets 80 on the final she would pass.", ""),
        ("Tom is in room 214, and Mei has 3 late days left.", ""),
        ("Thursday's lecture is on diabetes and how insulin works.", ""),
        ("My mother has dementia, so I am away on Friday.", ""),
        ("The marketing team remarked on the 75 posters.", ""),
    ];
    let clinic = [
        ("Tom has no history of asthma.", ""),
        ("Pneumonia was ruled out for Tom.", ""),
        ("We are out of stock of amoxicillin until Monday.", ""),
        ("Case study: a 54-year-old man with gout takes allopurinol.", ""),
    ];
    let personnel = [
        ("The band for the post is $52,000 to $61,000.", ""),
        ("Omar bought the new printer for $1,240.", ""),
        ("Tracking number 9400 1118 9922 3344 5566 77 is on its way.", ""),
        ("See you then.\n\nHelen Park\nHuman Resources\n12 College Road\nMobile: 416-555-0190", ""),
    ];
    let cases =
        [from("dokafor", "lmarin", &teaching), from("nquinn", "radler", &clinic), from("hpark", "dokafor", &personnel)];
    assert_facts(&Site::new(), &cases.concat());
}

#[test]
fn wrapping_and_length_hide_nothing() {
    let filler = "The committee met and agreed the timetable for the spring.\n".repeat(3000);
    let wrapped =
        "I went through the whole file again this morning and the card she gave is 4539 1488\n0343 6467, as I thought.";
    let cases = [
        (
            mail("dokafor", "lmarin", "Minutes", &format!("{filler}\nPriya Raman got 87 on the midterm.\n\n{filler}")),
            "praman grade 87",
        ),
        (mail("hpark", "dokafor", "Aisha Yusuf", wrapped), "ayusuf payment_card 4539 1488 0343 6467"),
    ];
    assert_facts(&Site::new(), &cases);
}

#[test]
fn any_jumble_of_mail_gets_a_verdict() {
    let pieces = [
        "Priya",
        "Raman,",
        "Dr.",
        "Tom's",
        "she",
        "my son",
        "I",
        "you",
        "87",
        "B+",
        "27/30",
        "$1,250.50",
        "4417203",
        "(416)",
        "555-0177",
        "12 Elm",
        "St.",
        "March",
        "3rd",
        "1981",
        "diabetes",
        "no",
        "broke her",
        "wrist",
        "mg",
        "é",
        "İ",
        "\u{301}",
        "中",
        "’",
        "-",
        ":",
        ",",
        ".",
        "\"",
        "|",
        "\t",
        "  ",
        "\n",
        "\n\n",
        "\n> ",
        "\n>> ",
        "\nFrom: ",
        "\nTo: ",
        "\nSubject: ",
        "wrote:\n",
        "\n-----Original Message-----\n",
        "\nName\tMark\n",
        "\nStudent,Grade\n",
        "\n--\n",
        "a@b.example",
        "Thanks",
        "Hi",
        "GB82",
        "http://x",
    ];
    let mut rng = fastrand::Rng::with_seed(11);
    let jumble = |_| {
        let body: String = (0..rng.usize(..60))
            .flat_map(|_| [pieces[rng.usize(..pieces.len())], [" ", " ", ""][rng.usize(..3)]])
            .collect();
        mail("dokafor", "lmarin", "Marks", &body)
    };
    for report in reports(&Site::new(), (0..1500).map(jumble)) {
        assert_eq!(report["unread"], serde_json::json!([]), "{report}");
    }
}

#[test]
fn the_old_date_of_a_document_is_not_a_date_of_birth() {
    let cases = [
        ("[61 FR 40217, Aug. 2, 1996, as amended at 66 FR 1180, Feb. 9, 2001]", ""),
        ("Approved: 3 October 1994. Revised: 21 May 2002; 8 January 2007.", ""),
        ("Last reviewed 14/09/2005", ""),
        ("Omar Haddad joined us on 6 April 1999.", ""),
        ("Please add Omar Haddad (12 June 1981) to the booking.", "ohaddad birth_date 12 June 1981"),
    ];
    assert_facts(&Site::new(), &from("hpark", "dokafor", &cases));
}
