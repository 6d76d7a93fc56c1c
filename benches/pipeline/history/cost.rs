//! What history adds to a message, on the mail path and off it.

use std::hint::black_box;
use std::time::Duration;
use std::{fs, thread};

use jiff::Timestamp;
use tacit::history::{History, MOST_MESSAGES, Seen, doubts};
use tacit::screen::{Context, screen};
use tacit::store::Store;

use super::enron;

/// Of all threads, since the database has its own. Linux brings a thread's figure up to date when it sleeps.
fn cpu_time() -> Duration {
    thread::sleep(Duration::from_millis(1));
    let threads = fs::read_dir("/proc/self/task").unwrap().flatten();
    let figures = threads.flat_map(|thread| fs::read_to_string(thread.path().join("schedstat")));
    figures.map(|text| Duration::from_nanos(text.split(' ').next().unwrap().parse().unwrap())).sum()
}

fn cpu_for_each(count: usize, work: impl FnOnce()) -> Duration {
    let start = cpu_time();
    work();
    (cpu_time() - start) / count as u32
}

pub fn run() {
    let Some(streams) = enron::streams() else { return };
    let ((_folder, config, snapshot), runtime) = (super::site(), tokio::runtime::Runtime::new().unwrap());
    let store = runtime.block_on(Store::open(&config.store, &config.folder)).unwrap();
    let (history, snapshot) = (History::new(store.key()), &snapshot);
    let mut mail =
        Vec::from_iter(streams.iter().filter(|stream| stream.owner.is_some()).flat_map(|it| &it.mail).cloned());
    fastrand::Rng::with_seed(5).shuffle(&mut mail);
    let screened = |mail: &enron::Mail| screen(snapshot, &mail.envelope, mail.reading.clone(), &Context::now());
    let row = |what: &str, time: Duration| println!("| {what} | {time:.1?} |");
    println!("| Work | CPU for each message |\n| --- | --: |");
    let (reports, mut lessons) = (Vec::from_iter(mail.iter().map(screened)), Vec::new());
    let learning = cpu_for_each(mail.len(), || {
        for (enron::Mail { envelope, .. }, report) in mail.iter().zip(&reports) {
            black_box(report.turns_on_past(snapshot, envelope));
            lessons.extend(history.lesson(&config.history, Seen { snapshot, envelope, report }, Timestamp::now()));
        }
    });
    row("Learning, on the mail path", learning);
    for (senders, batch) in [(10, 1000), (1000, 1000), (1000, 100), (1000, 10)] {
        let mut lessons = lessons.clone();
        lessons.iter_mut().enumerate().for_each(|(number, it)| it.sender = format!("sender{}", number % senders));
        let writing = cpu_for_each(lessons.len(), || {
            for (lesson, count) in lessons.into_iter().zip(1usize..) {
                history.learn(lesson);
                if count.is_multiple_of(batch) {
                    runtime.block_on(history.flush(&store, &mut Vec::new())).unwrap();
                }
            }
        });
        row(&format!("Writing, in batches of {batch} from {} senders", senders.min(batch)), writing);
    }
    let (longest, salt) = (&streams.iter().max_by_key(|stream| stream.mail.len()).unwrap().mail, enron::salt());
    let (past, later) = longest.split_at(MOST_MESSAGES);
    let past = Vec::from_iter(past.iter().map(|mail| mail.sent(&salt)));
    let weigh = |mail: &enron::Mail| _ = black_box(doubts(&past, &mail.letter(&mail.envelope.recipients), &salt));
    row("Surprise, against 1,000 messages", cpu_for_each(later.len(), || later.iter().for_each(weigh)));
}
