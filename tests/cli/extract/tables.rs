//! A table gives the same facts however it is laid out.

use super::{assert_facts, mail};
use crate::support::Site;

fn attached(sender: &str, name: &str, kind: &str, content: &str) -> String {
    format!(
        "From: {sender}@example.edu\nTo: radler@example.edu\nSubject: File\nContent-Type: multipart/mixed; boundary=b\n\n--b\n\nAttached.\n\
         --b\nContent-Type: {kind}; charset=utf-8\nContent-Disposition: attachment; filename={name}\n\n{content}\n--b--\n"
    )
}

const MARKS: &str = "jkeller grade 58; mlin grade 74; praman grade 87";

#[test]
fn a_gradebook_reads_alike_in_every_layout() {
    let sheets = [
        "Student,Midterm\nPriya Raman,87\nMei Lin,74\nJonas Keller,58",
        "Biology, autumn\n\nName;Mark\nRAMAN, Priya;87\nLIN, Mei;74\nKELLER, Jonas;58\nAverage;73",
        "Last name,First name,Days late,Quiz2\nRaman,Priya,0,87\nLin,Mei,2,74\nKeller,Jonas,1,58",
        "FirstName,LastName,Seat,FinalGrade\nPriya,Raman,12,87\nMei,Lin,13,74\nJonas,Keller,14,58",
        "Student,Exam\n,/100\nPriya Raman,87\nMei Lin,74\nJonas Keller,58",
        "Name,Priya Raman,Mei Lin,Jonas Keller\nMidterm,87,74,58",
        ",Priya Raman,Mei Lin,Jonas Keller\nMidterm,87,74,58",
        "Name,Mark,,Name,Mark\nPriya Raman,87,,Jonas Keller,58\nMei Lin,74,,,",
        "Name,Room,Name,Mark\nPriya Raman,1,Cell biology,87\nMei Lin,2,Cell biology,74\nJonas Keller,3,Genetics,58",
        "Name,Exam (max 100)\nPriya Raman,87\nMei Lin,74\nJonas Keller,58\nTom Becker,#DIV/0!",
        "Username,Midterm Points Grade <Numeric MaxPoints:100 Weight:30>\npraman,87\nmlin,74\njkeller,58",
        "Name,Mark\n1. Priya Raman,87\n2. Mei Lin,74\n3) Jonas Keller,58",
        "Name,Mark\nPriya Raman,８７\nＭｅｉ Ｌｉｎ,７４\nJonas Keller,58",
        "Priya Raman,87\nMei Lin,74\nJonas Keller,58",
        "Raman,Priya,87\nLin,Mei,74\nKeller,Jonas,58",
        "Email,Marker,Score\npraman@example.edu,Luis Marin,87\nmlin@example.edu,Luis Marin,74\njkeller@example.edu,Dana Okafor,58",
        "\"name,score\"\n\"Priya Raman,87\"\n\"Mei Lin,74\"\n\"Jonas Keller,58\"",
    ];
    let typed = [
        "Name           Midterm\nPriya Raman    87\nMei Lin        74\nJonas Keller   58",
        "| Name | Midterm |\n|---|---|\n| Priya Raman | 87 |\n| Mei Lin | 74 |\n| Jonas Keller | 58 |",
        "> Name\tMidterm\n> Priya Raman\t87\n> Mei Lin\t74\n> Jonas Keller\t58",
    ];
    let html = "<table><tr><th rowspan=2>Student<th colspan=2>Midterm<tr><th>Room<th>Mark\
                <tr><td>Priya Raman<td>12<td>87<tr><td>Mei Lin<td>12<td>74<tr><td>Jonas Keller<td>14<td>58</table>";
    let sheets = sheets.iter().map(|sheet| attached("dokafor", "list.csv", "text/csv", sheet));
    let typed =
        typed.iter().map(|table| mail("dokafor", "radler", "List", &format!("Here you are.\n\n{table}\n\nDana")));
    let all = sheets.chain(typed).chain([attached("dokafor", "list.html", "text/html", html)]);
    assert_facts(&Site::new(), &all.map(|message| (message, MARKS)).collect::<Vec<_>>());
}

#[test]
fn columns_go_by_heading_content_and_whose_rows_they_are() {
    let sheet = |sender, content| attached(sender, "list.csv", "text/csv", content);
    let cases = [
        (
            sheet("dokafor", "No,Mark\n4417203,87\n9990001,45"),
            "? grade 45; ? student_id 9990001; praman grade 87; praman student_id 4417203",
        ),
        (
            sheet("hpark", "Employee,Grade,Hours,Hourly rate,Start date\nOmar Haddad,5,37.5,31.20,1999-04-01"),
            "ohaddad salary 31.20",
        ),
        (
            sheet("hpark", "Name,Office phone,Home phone\nOmar Haddad,416-555-0100,416-555-0177"),
            "ohaddad personal_phone 416-555-0177",
        ),
        (
            sheet("nquinn", "Patient,Diagnosis,Medication\nTom Becker,asthma,Zorbaxin\nMei Lin,none,n/a"),
            "tbecker condition asthma; tbecker medication Zorbaxin",
        ),
        (
            sheet("dokafor", "Name,Group,Notes\nMei Lin,2,needs a quiet room because of her epilepsy\nTom Becker,3,"),
            "mlin condition epilepsy",
        ),
        (
            sheet("hpark", "Surname,Thorsen\nGiven name,Ida\nDate of birth,1990-02-11\nSIN,130 692 544"),
            "? birth_date 1990-02-11; ? national_id 130 692 544",
        ),
        (
            sheet("dokafor", "Student,Cell diagram (10231),Current Score\n  Points Possible,20,\nMei Lin,14,74"),
            "mlin grade 14; mlin grade 74",
        ),
        (sheet("dokafor", "Name,Group,Room\nPriya Raman,1,214\nMei Lin,2,216"), ""),
        (sheet("dokafor", "Team,Solved,Score\nRed Pandas,7,94\nNull Pointers,6,81"), ""),
        (attached("dokafor", "seating.csv", "text/csv", "Name,Exam,Paper\nPriya Raman,1,B\nMei Lin,2,C"), ""),
        (sheet("dokafor", "Name,A1\nOut of,20\nWeight,10\nMei Lin,17\nMean,17"), "mlin grade 17"),
        (sheet("dokafor", "Section,Instructor,Students,Average\nA,Dana Okafor,48,71.2\nB,Luis Marin,46,69.5"), ""),
        (sheet("hpark", "Name,Expense,Amount\nOmar Haddad,taxi,$41.00"), ""),
    ];
    assert_facts(&Site::new(), &cases);
}

#[test]
fn a_number_exported_as_a_decimal_still_names_its_owner() {
    let site = Site::new();
    site.write("a.eml", attached("dokafor", "list.csv", "text/csv", "ID,Mark\n4417203.0,87\n6093452.0,74"));
    site.run(&["check", "a.eml", "--to", "lmarin@example.edu"]).exits(0);
    let shown = site.run(&["check", "a.eml", "--to", "mlin@example.edu"]).exits(1).stdout;
    assert!(shown.contains("grade of praman"), "{shown}");
}

#[test]
fn a_number_in_exponent_form_is_one_value() {
    let sheet = "Name,Mark\nPriya Raman,8.7E+01\nMei Lin,7.4e1\nJonas Keller,5.800000e+01";
    let marks = "jkeller grade 5.800000e+01; mlin grade 7.4e1; praman grade 8.7E+01";
    assert_facts(&Site::new(), &[(attached("dokafor", "list.csv", "text/csv", sheet), marks)]);
}
