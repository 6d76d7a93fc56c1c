//! Who gets in, and what every route does for those who should not.

use rustix::process::Signal;
use tacit::console::{Access, routes};

use super::{STAFF, office};
use crate::postfix::{CLASS, GRADEBOOK, Setup, message};
use crate::support::Site;
use crate::support::http::{Session, form, request};

/// Stated apart from the table of routes, so that a slip there fails here.
fn holders(path: &str) -> Option<&'static [&'static str]> {
    match path.split('/').nth(1).unwrap() {
        "queue" | "marks" | "unusual" => Some(&["rita"]),
        "policy" => Some(&["edda"]),
        "record" | "audit" => Some(&["abel"]),
        "topics" => Some(&["sven"]),
        "dashboard" | "sign-out" => Some(&["rita", "edda", "abel", "sven"]),
        "" | "assets" | "choose" | "sign-in" => None,
        other => panic!("say who may use /{other}"),
    }
}

#[test]
fn every_route_refuses_no_session_the_wrong_role_and_a_forged_form() {
    let office = office();
    office.send(&[CLASS], &message(GRADEBOOK));
    let id = office.site.waiting("hold");
    let sessions = ["rita", "edda", "abel", "sven"].map(|person| (person, office.session(person)));
    let (stranger, release) = (office.session("ravi"), [("action", "release"), ("id", &id)]);
    for route in routes() {
        let (method, url) = (route.method.as_str(), office.daemon.page(&route.path.replace("{id}", &id)));
        let url = url.replace(['{', '}'], "");
        let ask = |headers: &[&str], csrf: &str| {
            request(method, &url, headers, &form(&[release[0], release[1], ("csrf", csrf)]))
        };
        let anonymous = ask(&[], "");
        assert!(anonymous.header("content-security-policy").starts_with("default-src 'none'; "), "{url}");
        assert_eq!(anonymous.header("x-content-type-options"), "nosniff");
        if method == "POST" {
            for elsewhere in ["Sec-Fetch-Site: same-site", "Origin: http://other.example", "Origin: null"] {
                for (_, session) in &sessions {
                    assert_eq!(ask(&[&session.cookie, elsewhere], &session.csrf).status, 403, "{url} {elsewhere}");
                }
            }
        }
        assert_eq!(route.access == Access::Public, holders(route.path).is_none(), "{url}");
        let Some(holders) = holders(route.path) else { continue };
        for refused in [anonymous, ask(&["Cookie: tacit-session=made-up"], "")] {
            let to_sign_in = refused.status == 303 && refused.header("location").starts_with("/sign-in?next=");
            assert!(if method == "GET" { to_sign_in } else { refused.status == 403 }, "{method} {url}: {refused:?}");
        }
        for (person, session) in &sessions {
            if !holders.contains(person) {
                assert_eq!(ask(&[&session.cookie], &session.csrf).status, 403, "{person}: {method} {url}");
            } else if method == "POST" {
                assert_eq!(["", &stranger.csrf].map(|csrf| ask(&[&session.cookie], csrf).status), [403; 2], "{url}");
            } else {
                let status = ask(&[&session.cookie], "").status;
                assert!([200, 404].contains(&status), "{person}: {url} gives {status}");
            }
        }
    }
    assert_eq!(office.site.waiting("hold"), id);
}

#[test]
fn a_link_goes_only_to_a_work_address_with_rights_and_works_once() {
    let office = office();
    let ask = |address| {
        let fields = form(&[("address", address), ("next", "//other.example/")]);
        request("POST", &office.daemon.page("/sign-in"), &[], &fields)
    };
    let answers = ["praman@example.edu", "nobody@example.edu", "Rita@home.example"].map(ask);
    assert!(answers.iter().all(|answer| answer.status == 200 && answer.body == answers[0].body));
    let link = office.mailed_link("rita@example.edu");
    assert_eq!(office.settled().0.len(), 1);

    assert_eq!(request("GET", &link, &[], "").header("set-cookie"), "", "a scanner's visit signs nobody in");
    let entered = request("POST", &link, &[], "");
    assert_eq!(entered.header("location"), "/");
    assert!(entered.header("set-cookie").ends_with("; Path=/; HttpOnly; SameSite=Lax"), "{entered:?}");
    let again = request("POST", &link, &[], "");
    assert!(again.header("location") == "/sign-in" && !again.header("set-cookie").contains("session"));

    let late = office.link("rita");
    office.site.query("UPDATE tickets SET due_at = due_at - 15 * 60000 RETURNING id");
    assert_eq!(request("POST", &late, &[], "").header("location"), "/sign-in");
    assert!(office.site.run(&["console", "link", "praman"]).exits(2).stderr.contains("none of the roles"));
}

#[test]
fn asking_for_links_is_limited_by_person_and_by_client() {
    let office = office();
    let ask = |number| {
        let (claim, address) = (format!("X-Forwarded-For: 192.0.2.{number}"), format!("rita+{number}@example.edu"));
        request("POST", &office.daemon.page("/sign-in"), &[&claim], &form(&[("address", &address)])).status
    };
    assert_eq!((0..32).map(ask).collect::<Vec<_>>(), [[200; 30].as_slice(), &[429; 2]].concat());
    office.mailed_link("rita@example.edu");
    assert_eq!(office.settled().0.len(), 5);
}

#[test]
fn a_session_ends_on_signing_out_and_with_the_role() {
    let office = office();
    let [rita, ravi] = ["rita", "ravi"].map(|person| office.session(person));
    let is_in = |session: &Session| session.get("/queue").status == 200;
    assert!(is_in(&rita) && is_in(&ravi));
    rita.post("/sign-out", &[]);
    assert!(!is_in(&rita) && is_in(&ravi));
    office.site.configure("[console]\nreviewer_roles = ['registrar']");
    office.daemon.signal(Signal::HUP);
    office.daemon.logs("reloaded");
    assert!(!is_in(&ravi) && is_in(&office.session("radler")));

    office.site.configure("[console]\nreviewer_roles = ['registar']");
    office.daemon.signal(Signal::HUP);
    office.daemon.logs("unknown role `registar`; did you mean `registrar`?");
}

#[test]
fn behind_https_the_cookie_is_secure_and_links_ignore_the_host_header() {
    let (site, settings) = (Site::new(), "[console]\nurl = 'https://Privacy.example.edu/'");
    site.configure("[console]\nurl = 'privacy.example.edu/tacit'");
    assert!(site.run(&["held", "list"]).exits(2).stderr.contains("tacit.toml:3: \"privacy.example.edu/tacit\" is not"));

    let office = Setup { people: STAFF, tacit: settings, ..Setup::default() }.start();
    request("POST", &office.daemon.page("/sign-in"), &[], &form(&[("address", "rita@example.edu")]));
    let link = office.mailed_link("rita@example.edu");
    let entered =
        request("POST", &office.daemon.page(link.strip_prefix("https://privacy.example.edu").unwrap()), &[], "");
    let cookie = entered.header("set-cookie");
    assert!(cookie.starts_with("__Host-tacit-session=") && cookie.contains("; Secure"), "{cookie}");
}
