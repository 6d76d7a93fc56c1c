//! The web console: pages rendered on the server, with their assets in the binary.
//!
//! A page is a handler that returns a [`page::Page`], and a line in [`routes`]. That line gives it its access check,
//! its protection against forged requests and, if wanted, its tab.

mod assets;
mod audit;
mod chart;
mod choose;
mod content;
mod dashboard;
mod digest;
mod guard;
mod limit;
mod marks;
mod message;
mod page;
mod policy;
mod queue;
mod record;
mod server;
mod settings;
mod sign_in;
mod topics;
mod unusual;
mod upload;

use std::sync::Arc;
use std::time::Duration;

use axum::handler::Handler;
use axum::http::Method;
use axum::routing::{self, MethodRouter};
pub use digest::send_digest;
pub use server::Listener;
pub use settings::{Access, Settings};
pub use sign_in::sign_in_link;
use tracing::error;

use crate::gate::{Gate, Live};
use crate::hold::Desk;

const CHORES: Duration = Duration::from_secs(60);

/// Every route that there is.
pub fn routes() -> Vec<Route> {
    use Access::*;
    vec![
        get("/", Public, sign_in::home),
        get("/assets/{name}", Public, assets::serve),
        get("/choose/{token}", Public, choose::show),
        post("/choose/{token}", Public, choose::act),
        get("/sign-in", Public, sign_in::form),
        post("/sign-in", Public, sign_in::mail_link),
        get("/sign-in/{secret}", Public, sign_in::confirm),
        post("/sign-in/{secret}", Public, sign_in::enter),
        post("/sign-out", SignedIn, sign_in::leave),
        get("/queue", Review, queue::list).tab("Queue"),
        post("/queue", Review, queue::settle),
        get("/queue/{id}", Review, message::show),
        post("/queue/{id}", Review, message::settle),
        get("/queue/{id}/original", Review, message::original),
        post("/marks/{id}", Review, marks::mark),
        get("/marks", Review, marks::export),
        post("/marks/{id}/topic", Review, topics::correct),
        get("/topics", Supervise, topics::list).tab("Topics"),
        post("/topics", Supervise, topics::learn),
        get("/topics/{id}", Supervise, topics::show),
        post("/topics/{id}", Supervise, topics::change),
        post("/topics/{id}/documents", Supervise, topics::teach),
        get("/unusual", Review, unusual::list).tab("Unusual"),
        post("/unusual/{id}", Review, unusual::close),
        get("/dashboard", SignedIn, dashboard::show).tab("Dashboard"),
        get("/policy", Edit, policy::show).tab("Policy"),
        post("/policy", Edit, policy::work),
        get("/policy/history", Edit, policy::history),
        get("/policy/handbook", Edit, policy::handbook::show),
        post("/policy/handbook", Edit, policy::handbook::work),
        post("/policy/handbook/start", Edit, policy::handbook::start),
        get("/policy/handbook/export", Edit, policy::handbook::export),
        get("/record", Audit, record::show).tab("Record"),
        post("/record", Audit, record::verify),
        get("/record/incidents", Audit, record::incidents),
        get("/record/disclosures", Audit, record::disclosures),
        get("/audit", Audit, audit::worklist).tab("Audit"),
        post("/audit/draw", Audit, audit::draw),
        post("/audit/close", Audit, audit::close),
        get("/audit/messages/{id}", Audit, audit::message),
        post("/audit/messages/{id}", Audit, audit::judge),
        get("/audit/messages/{id}/original", Audit, audit::original),
        get("/audit/report", Audit, audit::report),
        post("/audit/outside", Audit, audit::report_from_outside),
    ]
}

pub struct Route {
    pub method: Method,
    pub path: &'static str,
    pub access: Access,
    tab: Option<&'static str>,
    handler: MethodRouter<Arc<Console>>,
}

fn get<T: 'static>(path: &'static str, access: Access, handler: impl Handler<T, Arc<Console>>) -> Route {
    Route { method: Method::GET, path, access, tab: None, handler: routing::get(handler) }
}

fn post<T: 'static>(path: &'static str, access: Access, handler: impl Handler<T, Arc<Console>>) -> Route {
    Route { method: Method::POST, path, access, tab: None, handler: routing::post(handler) }
}

impl Route {
    fn tab(self, label: &'static str) -> Self {
        Self { tab: Some(label), ..self }
    }
}

struct Tab {
    label: &'static str,
    path: &'static str,
    access: Access,
}

/// What every handler can reach.
pub struct Console {
    desk: Arc<Desk>,
    gate: Arc<Gate>,
    tabs: Vec<Tab>,
    limits: sign_in::Limits,
    benches: policy::handbook::Benches,
}

/// A handler's first argument.
type State = axum::extract::State<Arc<Console>>;

impl Console {
    pub fn new(desk: Arc<Desk>, gate: Arc<Gate>) -> Self {
        let tab = |Route { tab, path, access, .. }| Some(Tab { label: tab?, path, access });
        Self {
            desk,
            gate,
            tabs: routes().into_iter().filter_map(tab).collect(),
            limits: sign_in::Limits::default(),
            benches: Default::default(),
        }
    }

    /// Never ends.
    async fn do_chores(&self) {
        loop {
            if let Err(error) = self.desk.prepare_search().await {
                error!(%error, "cannot read the queue");
            }
            if let Err(error) = digest::send_if_due(&self.desk, &self.live().config.console).await {
                error!(%error, "cannot mail the reviewers' digest");
            }
            if let Err(error) = self.tell_auditors().await {
                error!("cannot tell the auditors of their worklist: {error:#}");
            }
            tokio::time::sleep(CHORES).await;
        }
    }

    fn live(&self) -> Arc<Live> {
        self.gate.live()
    }
}
