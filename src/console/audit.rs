//! The auditor's pages: the worklist, a message with its finding, and the report.

use askama::Template;
use axum::extract::Path;
use axum::response::Response;
use clap::ValueEnum;
use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::chart::{Bars, Columns, Intervals};
use super::content::Content;
use super::guard::User;
use super::page::{self, Failure, Fields, Page, Result, aside, download, go};
use super::{Access, Console, State};
use crate::audit::{self, Auditor, Audits, Finding, Gap, Item, Report, Stage, Type, Worklist};
use crate::gate::Live;
use crate::notify::{Notice, count, one_line, sentence};
use crate::screen::{Context, screen};

#[derive(Template)]
#[template(path = "audit.html", config = "src/console/askama.toml")]
struct WorklistPage<'a> {
    user: &'a User,
    auditor: Auditor<'a>,
    worklist: &'a Worklist,
    done: usize,
    next: Option<&'a Item>,
    gap: Option<Gap>,
}

#[derive(Template)]
#[template(path = "audit_message.html", config = "src/console/askama.toml")]
struct MessagePage {
    user: User,
    item: Item,
    subject: String,
    statement: String,
    content: Content,
    /// What the directory says of the sender, and of each recipient.
    sender: String,
    recipients: Vec<(String, String)>,
}

#[derive(Template)]
#[template(path = "audit_report.html", config = "src/console/askama.toml")]
struct ReportPage {
    user: User,
    report: Report,
    types: Vec<Type>,
    spending: Columns,
    bars: [Bars; 2],
    rates: Intervals,
}

impl From<audit::Error> for Failure {
    fn from(error: audit::Error) -> Self {
        use audit::Error::*;
        let text = sentence(&error.to_string());
        match error {
            Unknown(_) => Self::NotFound(text),
            OwnMail | OwnMailLeft => Self::Forbidden(text),
            StillOpen(_) | NotOpen | NothingGathered => Self::Conflict(text),
            Store(_) => Self::Fault(text),
        }
    }
}

impl User {
    fn auditor<'a>(&'a self, live: &'a Live) -> Auditor<'a> {
        Auditor { name: self.id.clone(), id: Some(&self.id), directory: &live.snapshot.directory }
    }
}

fn day(time: &Timestamp) -> String {
    time.to_zoned_datetime(TimeZone::system()).strftime("%-d %b").to_string()
}

impl Console {
    fn audits<'a>(&'a self, live: &'a Live) -> Audits<'a> {
        Audits::new(self.desk.store(), &live.config)
    }

    /// Once for each worklist. The mail quotes nothing from the messages.
    pub(super) async fn tell_auditors(&self) -> anyhow::Result<()> {
        let live = self.live();
        // The notice waits for whoever is made an auditor later.
        if !live.config.console.has_auditor(&live.snapshot) {
            return Ok(());
        }
        let Worklist { items, gathering, due, .. } = self.audits(&live).worklist(Timestamp::now()).await?;
        let is_untouched = !items.is_empty() && items.iter().all(|item| item.finding.is_none());
        if !is_untouched || !self.desk.store().take_round("audit", gathering.began).await? {
            return Ok(());
        }
        let (settings, directory) = (&live.config.console, &live.snapshot.directory);
        let text = format!(
            "A sample of the mail that was delivered on trust has been drawn. Please inspect it before {}, when it is \
             deleted:\n\n    {}\n",
            page::minute(due),
            settings.link("/audit")
        );
        let notice =
            Notice { subject: format!("For audit: {}", count(items.len(), "message")), text, ..Notice::default() };
        let auditors = directory.people().filter(|&id| settings.rights(&live.snapshot, id).contains(&Access::Audit));
        let at_work = |id| directory.person(id).emails().find(|address| live.config.domains.has_address(address));
        for address in auditors.filter_map(at_work).collect::<Vec<_>>() {
            self.desk.mail(Some(address), &notice).await?;
        }
        Ok(())
    }
}

pub async fn worklist(console: State, user: User) -> Result {
    let live = console.live();
    let (worklist, auditor) = (&console.audits(&live).worklist(Timestamp::now()).await?, user.auditor(&live));
    let (done, next) =
        (worklist.items.iter().filter(|item| item.finding.is_some()).count(), worklist.left_for(&auditor).next());
    Page::new(
        "Audit",
        &WorklistPage {
            user: &user,
            worklist,
            done,
            next,
            auditor: user.auditor(&live),
            gap: Gap::of(&live.config, &live.snapshot),
        },
    )
}

pub async fn draw(console: State, user: User) -> Result<Response> {
    console.audits(&console.live()).draw(&user.id, Timestamp::now()).await?;
    Ok(go("/audit", "The worklist is drawn."))
}

pub async fn close(console: State, user: User, fields: Fields) -> Result<Response> {
    let (live, number) = (console.live(), fields.get("cycle").parse().unwrap_or(0));
    Ok(go("/audit/report", console.audits(&live).close(number, &user.auditor(&live), Timestamp::now()).await?))
}

pub async fn message(console: State, user: User, Path(id): Path<String>) -> Result {
    let (live, reader) = (console.live(), console.gate.reader());
    let (item, bytes) = console.audits(&live).open(&id, &user.auditor(&live)).await?;
    let (statement, envelope) = (item.of.statement(&live.snapshot.ontology), item.envelope.clone());
    let read = move || {
        let report = screen(&live.snapshot, &envelope, reader.message(&bytes), &Context::now());
        let subject = report.reading.headings.first().map(|heading| one_line(&heading.subject));
        (subject.unwrap_or_default(), Content::new(&live.snapshot, &report))
    };
    let (subject, content) = aside(read).await?;
    let recipients = item.envelope.recipients.iter().map(|address| (address.clone(), console.who(address))).collect();
    let sender = console.who(&item.envelope.sender);
    Page::new(format!("Audit of {id}"), &MessagePage { user, item, subject, statement, content, sender, recipients })
}

pub async fn original(console: State, user: User, Path(id): Path<String>) -> Result<Response> {
    let live = console.live();
    let (item, bytes) = console.audits(&live).open(&id, &user.auditor(&live)).await?;
    Ok(download(&format!("{}.eml", item.id), "application/octet-stream", bytes))
}

/// Goes on to the next message that has no finding, and after the last back to the worklist.
pub async fn judge(console: State, user: User, Path(id): Path<String>, fields: Fields) -> Result<Response> {
    let finding = Finding::from_str(fields.get("finding"), false);
    let finding = finding.map_err(|_| Failure::Invalid("Say whether it was proper or a violation.".into()))?;
    let live = console.live();
    let (audits, auditor) = (console.audits(&live), user.auditor(&live));
    let item = audits.judge(&id, &auditor, finding, fields.optional("note").as_deref()).await?;
    let worklist = audits.worklist(Timestamp::now()).await?;
    let next = worklist.left_for(&auditor).find(|next| next.delivered >= item.delivered);
    let path = next.map_or("/audit".into(), |next| format!("/audit/messages/{}", next.id));
    let (found, left) =
        (if item.is_violation() { "a violation" } else { "proper" }, worklist.left_for(&auditor).count());
    Ok(go(&path, format!("The last message is recorded as {found}. You have {left} to go.")))
}

pub async fn report(console: State, user: User) -> Result {
    let live = console.live();
    let report = console.audits(&live).report().await?;
    let drawn = report.cycles.iter().filter(|line| line.stage != Stage::Gathering).map(|line| {
        let amounts = [line.totals.spent, line.budget.saturating_sub(line.totals.spent)];
        (format!("No. {}", line.cycle), amounts.map(|amount| amount as u64).into())
    });
    let lines = || report.types.iter().map(|line| (line.of.label(), line));
    let weights = lines().map(|(name, line)| (name, (100.0 * line.weight).ceil() as u64));
    let spent = lines().map(|(name, line)| (name, line.totals.spent as u64));
    let page = ReportPage {
        spending: Columns::new("Spending", vec!["spent", "unspent"], drawn.collect()).by("Cycle"),
        bars: [Bars::new("Weights for the next draw", weights.collect()), Bars::new("Spent, by type", spent.collect())],
        rates: Intervals::new(
            "Violation rate, with its 95% interval",
            lines().filter_map(|(name, line)| Some((name, line.rate?))),
        ),
        types: Type::all(&live.snapshot.ontology).into_iter().collect(),
        user,
        report,
    };
    Page::new("Audit report", &page)
}

pub async fn report_from_outside(console: State, user: User, fields: Fields) -> Result<Response> {
    let live = console.live();
    let of =
        Type::named(fields.get("type"), &live.snapshot.ontology).map_err(|cause| Failure::Invalid(sentence(&cause)))?;
    console
        .audits(&live)
        .report_from_outside(of, &user.id, fields.optional("note").as_deref(), Timestamp::now())
        .await?;
    Ok(go("/audit/report", "The violation is recorded. It moves the weights when the cycle closes."))
}
