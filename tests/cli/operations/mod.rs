//! What an administrator relies on: several hosts, failures, upkeep of the store, and seeing what goes on.

mod audit;
mod chaos;
mod dkim;
mod doctor;
mod health;
mod hosts;
mod soak;
mod store;

use std::fs;
use std::net::TcpStream;

use tacit::milter::client::{Client, Reply};
use tacit::milter::{Mail, Path};

use crate::postfix::{CLASSMATE, LECTURER, MARK, message};
use crate::support::Site;
use crate::support::daemon::{Daemon, eventually};
use crate::support::http::{Answer, request};
use crate::support::postfix::free_port;

const METRICS: &str = "metrics.listen = '127.0.0.1:0'";
const CLEAN: &str = "See you at ten.";

/// A daemon whose relay is down, so that its outbox stays as it is.
fn serve(site: &Site) -> Daemon {
    Daemon::start(site, "inet:127.0.0.1:0", free_port())
}

/// Another host's copy of a site.
fn twin_of(site: &Site) -> Site {
    let twin = Site::new();
    twin.write("tacit.key", fs::read(site.path("tacit.key")).unwrap());
    twin
}

fn mail(to: &str, body: &str) -> Mail {
    let path = |address: &str| Path { address: address.into(), parameters: Vec::new() };
    let (sender, recipients) = (path(LECTURER), vec![path(to)]);
    Mail { sender, recipients, queue_id: "4Fq7Xw".into(), bytes: message(body), ..Mail::default() }
}

fn is_deferred(reply: &Reply) -> bool {
    matches!(reply, Reply::Refuse(text) if text.starts_with("451 "))
}

impl Daemon {
    fn socket(&self) -> TcpStream {
        TcpStream::connect(self.address.trim_start_matches("inet:")).unwrap()
    }

    /// Puts a message through the milter, as Postfix would.
    fn judge(&self, mail: &Mail) -> Reply {
        Client::new(self.socket()).unwrap().send(mail).unwrap()
    }

    fn leak(&self) -> Reply {
        self.judge(&mail(CLASSMATE, MARK))
    }

    fn get(&self, path: &str) -> Answer {
        let log = self.log();
        let origin = log.split_once("metrics are at ").unwrap().1.split_once("/metrics").unwrap().0;
        request("GET", &format!("{origin}{path}"), &[], "")
    }

    /// Waits for a line of the metrics.
    #[track_caller]
    fn shows(&self, sample: &str) {
        eventually(sample, || self.get("/metrics").body.lines().any(|line| line == sample).then_some(()));
    }
}
