//! The console, in a browser and over plain HTTP, with a real Postfix behind it.

mod access;
mod audit;
mod demo;
mod handbook;
mod policy;
mod record;
mod review;
mod topics;
mod unusual;

use crate::postfix::{Office, Setup};
use crate::support::browser::Browser;
use crate::support::daemon::eventually;
use crate::support::http::Session;
use crate::support::smtp::Delivery;

/// One person for each right, and a second reviewer.
const STAFF: &str = "\
rita,Rita,Vance,,rita@example.edu;rita@home.example,faculty;mail_reviewer,,
ravi,Ravi,Shah,,ravi@example.edu,mail_reviewer,,
edda,Edda,Stone,,edda@example.edu,policy_editor,,
abel,Abel,Frost,,abel@example.edu,auditor,,
sven,Sven,Aho,,sven@example.edu,topic_supervisor,,
";

fn office() -> Office {
    Setup { people: STAFF, ..Setup::default() }.start()
}

impl Office {
    /// The command cannot know which port the daemon was given.
    fn link(&self, person: &str) -> String {
        let link = self.site.run(&["console", "link", person]).exits(0).stdout;
        self.daemon.page(link[link.find("/sign-in/").unwrap()..].trim())
    }

    #[track_caller]
    fn mailed_link(&self, address: &str) -> String {
        let is_link = |mail: &Delivery| mail.to == [address] && mail.has("Subject: Sign in");
        let text = eventually("a sign-in link", || self.postfix.deliveries().into_iter().find(is_link)).text();
        text.split_whitespace().find(|word| word.contains("/sign-in/")).unwrap().into()
    }

    fn session(&self, person: &str) -> Session {
        Session::enter(&self.link(person))
    }

    fn browser(&self, person: &str) -> Browser {
        let browser = Browser::start();
        browser.open(&self.link(person));
        browser.press("Continue");
        browser.sees("Sign out");
        browser
    }
}
