//! The running service: the milter, the console, the outbox and the record, started, reloaded and stopped together.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use tokio::runtime::Handle;
use tokio::task::{JoinHandle, spawn_blocking};
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;
use tracing::{error, info, warn};

use crate::config::Config;
use crate::console::{Console, Listener};
use crate::directory::{Stamp, Watch};
use crate::gate::{DEADLINE, Gate, Live};
use crate::health::Health;
use crate::hold::{Desk, Recorder};
use crate::milter::{self, HostPort, Listen, Server};
use crate::screen::Snapshot;
use crate::{publish, revise, topic};

/// How long a stop waits for the relay, and then for the database.
const GRACE: Duration = Duration::from_secs(15);

pub struct Daemon {
    started_with: Arc<Config>,
    desk: Arc<Desk>,
    gate: Arc<Gate>,
    server: Server<Gate>,
    watch: Watch,
    recorder: Task,
    learner: Task,
    audits: Task,
    courier: Option<Task>,
    console: Option<Task>,
    health: Task,
    topics: JoinHandle<()>,
}

struct Task(CancellationToken, JoinHandle<()>);

impl Task {
    async fn stop(self, name: &str) {
        self.0.cancel();
        if timeout(GRACE, self.1).await.is_err() {
            warn!("{name} did not finish in time");
        }
    }
}

impl Daemon {
    /// Starts the milter and the console. Nothing is sent until [`Self::start_sending`].
    pub async fn start(mut config: Config) -> Result<Self> {
        let listener = listen_for_browsers(&mut config.console.listen).await;
        let desk = Arc::new(Desk::new(config.clone().into())?);
        // Clean mail needs no database, so a failure stops nothing. The watch on it logs the cause.
        if desk.store().probe(&mut None).await.is_ok() {
            topic::catch_up(desk.store(), &config).await;
        }
        let (live, watch) = load(config, publish::first_snapshot).await?;
        let config = Arc::clone(&live.config);
        publish::remember(&config, &live.snapshot.policy);
        let stop = CancellationToken::new();
        let (recorder, writing) = Recorder::new(Arc::clone(&desk), stop.clone());
        let gate = Arc::new(Gate::new(live, Arc::clone(&desk), recorder, Handle::current()));
        let server = Server::start(&config.milter, Arc::clone(&gate));
        let server = server.with_context(|| format!("cannot listen on {}", config.milter.listen))?;
        tokio::spawn(revise::note(Arc::clone(&desk), gate.live(), revise::FROM_FILES));
        let console = listener.map(|listener| {
            let (console, stop) = (Console::new(Arc::clone(&desk), Arc::clone(&gate)), CancellationToken::new());
            info!("the console is at http://{}/", config.console.listen);
            Task(stop.clone(), tokio::spawn(listener.serve(console, stop)))
        });
        let health = Health::new(Arc::clone(&desk), Arc::clone(&gate), server.load(), server.address());
        let end_audits = CancellationToken::new();
        Ok(Self {
            audits: Task(end_audits.clone(), tokio::spawn(Arc::clone(&desk).keep_audits(end_audits))),
            console,
            learner: learn(Arc::clone(&desk), Arc::clone(&gate)),
            health: watch_health(health.into(), config.metrics.listen.as_ref()).await,
            topics: tokio::spawn(topic::follow(Arc::clone(&desk), Arc::clone(&gate))),
            started_with: config,
            desk,
            gate,
            server,
            watch,
            recorder: Task(stop, tokio::spawn(writing)),
            courier: None,
        })
    }

    pub fn start_sending(&mut self) {
        let stop = CancellationToken::new();
        self.courier = Some(Task(stop.clone(), tokio::spawn(Arc::clone(&self.desk).run(stop))));
    }

    pub fn address(&self) -> &Listen {
        self.server.address()
    }

    pub fn has_console(&self) -> bool {
        self.console.is_some()
    }

    pub fn live(&self) -> Arc<Live> {
        self.gate.live()
    }

    pub fn desk(&self) -> &Desk {
        &self.desk
    }

    /// Mail goes on meanwhile, and after an error goes on as before. Gives the policy's new revision.
    pub async fn reload(&mut self, mut config: Config) -> Result<String> {
        let old = &self.started_with;
        let fixed = |milter: &milter::Settings| (milter.listen.clone(), milter.max_connections, milter.memory_mb);
        let same_socket = fixed(&config.milter) == fixed(&old.milter) && config.metrics == old.metrics;
        let asked = std::mem::replace(&mut config.console.listen, old.console.listen.clone());
        let same_console = asked.port == 0 || asked == old.console.listen;
        if !same_socket || !same_console || config.store != old.store || config.limits != old.limits {
            warn!("where tacit listens, its bounds, [store] and [limits] change only at a restart");
        }
        let _alone = self.gate.revising.lock().await;
        let (live, watch) = load(config, publish::next_snapshot).await?;
        publish::remember(old, &live.snapshot.policy);
        let revision = live.snapshot.policy.revision().into();
        self.gate.swap(live);
        revise::note(Arc::clone(&self.desk), self.live(), revise::FROM_FILES).await;
        self.watch = watch;
        Ok(revision)
    }

    /// Returns when it is time for [`Self::renew_directory`].
    pub async fn directory_changed(&mut self) {
        self.watch.changed().await;
    }

    /// Mail goes on meanwhile, and after an error goes on as before.
    pub async fn renew_directory(&self) -> Result<()> {
        let (_alone, gate) = (self.gate.revising.lock().await, Arc::clone(&self.gate));
        let renew = move || {
            // Holding the old one to the end also keeps a message from being the one to free it.
            let old = gate.live();
            let snapshot = publish::refreshed_snapshot(&old.snapshot, &old.config)?;
            gate.swap(Live { snapshot, config: Arc::clone(&old.config) });
            Ok(())
        };
        spawn_blocking(renew).await?
    }

    /// Does now what would otherwise be done within seconds.
    pub async fn renew_topics(&self) -> Result<()> {
        topic::renew(self.desk.store(), &self.gate).await
    }

    /// In this order, because what the outbox is sending passes through the milter, which adds to the record.
    pub async fn stop(self) -> Result<()> {
        self.topics.abort();
        if let Some(console) = self.console {
            console.stop("the console").await;
        }
        if let Some(courier) = self.courier {
            courier.stop("the outbox").await;
        }
        spawn_blocking(move || self.server.stop(DEADLINE)).await?;
        self.learner.stop("the senders' history").await;
        self.recorder.stop("the record").await;
        self.audits.stop("the audit's sample").await;
        self.health.stop("the watch on the database").await;
        Ok(())
    }
}

fn learn(desk: Arc<Desk>, gate: Arc<Gate>) -> Task {
    let stop = CancellationToken::new();
    Task(stop.clone(), tokio::spawn(async move { gate.history.run(&gate, desk.store(), stop).await }))
}

/// Mail matters more than the console, so a port that is taken stops only that.
async fn listen_for_browsers(address: &mut HostPort) -> Option<Listener> {
    let bound = Listener::bind(address).await;
    let (listener, bound) =
        bound.inspect_err(|error| error!("no console: cannot listen on {address}: {error}")).ok()?;
    *address = bound;
    Some(listener)
}

/// Nor does mail stop for the port of the metrics.
async fn watch_health(health: Arc<Health>, address: Option<&HostPort>) -> Task {
    let stop = CancellationToken::new();
    if let Some(address) = address {
        match Listener::bind(address).await {
            Ok((listener, bound)) => {
                info!("metrics are at http://{bound}/metrics");
                tokio::spawn(listener.answer(Arc::clone(&health).router(), stop.clone()));
            }
            Err(error) => error!("no metrics: cannot listen on {address}: {error}"),
        }
    }
    Task(stop.clone(), tokio::spawn(health.watch(stop)))
}

async fn load(config: Config, snapshot: fn(&Config) -> Result<Snapshot>) -> Result<(Live, Watch)> {
    let load = move || {
        let stamp = Stamp::of(&config);
        let live = Live { snapshot: snapshot(&config)?, config: config.into() };
        live.config.console.check_roles(&live.snapshot.ontology).map_err(anyhow::Error::msg)?;
        live.config.audit.check_types(&live.snapshot.ontology).map_err(anyhow::Error::msg)?;
        let watch = Watch::start(&live.config, &live.snapshot.ontology, stamp)?;
        Ok((live, watch))
    };
    spawn_blocking(load).await?
}
