//! Keeps a running daemon's topics as the store has them, whichever host or person changed them.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use tokio::task::spawn_blocking;
use tracing::{error, info, warn};

use super::Catalogue;
use crate::config::Config;
use crate::gate::{Gate, Live};
use crate::hold::Desk;
use crate::publish;
use crate::screen::Snapshot;
use crate::store::Store;

const LOOK_EVERY: Duration = Duration::from_secs(2);

/// Before a start, which reads this host's copy. If it fails, [`follow`] tries again and says why.
pub async fn catch_up(store: &Store, config: &Config) {
    if let Ok(catalogue) = Catalogue::fetch(store).await {
        let _ = catalogue.keep_copy(config);
    }
}

/// Never ends.
pub async fn follow(desk: Arc<Desk>, gate: Arc<Gate>) {
    let mut failing = false;
    loop {
        // The watch on the database says when it is down, and the topics stay as they are meanwhile.
        let renewed = if desk.store().is_down() { Ok(()) } else { renew(desk.store(), &gate).await };
        if let (Err(error), false) = (&renewed, failing) {
            error!("the topics stay as they were: {error:#}");
        }
        failing = renewed.is_err();
        tokio::time::sleep(LOOK_EVERY).await;
    }
}

/// Puts the store's topics live, unless they are.
pub async fn renew(store: &Store, gate: &Arc<Gate>) -> Result<()> {
    if store.topic_stamp().await? == gate.live().snapshot.topics.stamp {
        return Ok(());
    }
    let _alone = gate.revising.lock().await;
    let (catalogue, gate) = (Catalogue::fetch(store).await?, Arc::clone(gate));
    let swap = move || {
        let old = gate.live();
        if let Err(error) = catalogue.keep_copy(&old.config) {
            warn!("no copy of the topics was kept: {error:#}");
        }
        let snapshot =
            Snapshot { topics: catalogue.index().into(), ..publish::refreshed_snapshot(&old.snapshot, &old.config)? };
        gate.swap(Live { snapshot, config: Arc::clone(&old.config) });
        info!("the topics were read again");
        Ok(())
    };
    spawn_blocking(swap).await?
}
