//! Charts as SVG. Lengths are percentages, so they fit any width and need no script or inline style.

use askama::Template;

use crate::audit::Rate;

/// Stacked columns, one for each day or other period.
#[derive(Template)]
#[template(path = "charts.html", config = "src/console/askama.toml", block = "columns")]
pub struct Columns {
    title: &'static str,
    period: &'static str,
    /// Each is also the tone that it is drawn in.
    series: Vec<&'static str>,
    days: Vec<(String, Vec<u64>)>,
    top: u64,
    boxes: Vec<Block>,
}

struct Block {
    tone: &'static str,
    label: String,
    /// x, y, width and height.
    frame: [String; 4],
}

fn percent(share: f64) -> String {
    format!("{:.2}%", 100.0 * share)
}

/// The least round number that `most` does not pass, and whose half is whole.
fn round_top(most: u64) -> u64 {
    let step = 10u64.pow(most.max(1).ilog10());
    let step = if most / step < 3 && step >= 100 { step / 2 } else { step.max(2) };
    most.max(1).next_multiple_of(step)
}

impl Columns {
    pub fn new(title: &'static str, series: Vec<&'static str>, days: Vec<(String, Vec<u64>)>) -> Self {
        let top = round_top(days.iter().map(|(_, counts)| counts.iter().sum()).max().unwrap_or(0));
        let (slot, mut boxes) = (1.0 / days.len() as f64, Vec::new());
        for (index, (day, counts)) in days.iter().enumerate() {
            let mut y = 1.0;
            for (&tone, &count) in series.iter().zip(counts).filter(|(_, count)| **count > 0) {
                let height = count as f64 / top as f64;
                y -= height;
                let frame = [(index as f64 + 0.14) * slot, y, 0.72 * slot, height].map(percent);
                boxes.push(Block { tone, label: format!("{day}: {count} {tone}"), frame });
            }
        }
        Self { title, period: "Day", series, days, top, boxes }
    }

    pub fn by(self, period: &'static str) -> Self {
        Self { period, ..self }
    }

    /// Whether there is room under every column for its name.
    fn names_each(&self) -> bool {
        self.days.len() <= 6
    }

    fn ticks(&self) -> Vec<&str> {
        let count = self.days.len();
        let places = if self.names_each() { Vec::from_iter(0..count) } else { vec![0, count / 2, count - 1] };
        places.into_iter().filter_map(|place| Some(self.days.get(place)?.0.as_str())).collect()
    }
}

/// A bar for each name.
#[derive(Template)]
#[template(path = "charts.html", config = "src/console/askama.toml", block = "bars")]
pub struct Bars {
    title: &'static str,
    bars: Vec<(String, u64, String)>,
}

impl Bars {
    pub fn new(title: &'static str, counts: Vec<(String, u64)>) -> Self {
        let most = counts.iter().map(|&(_, count)| count).max().unwrap_or(0).max(1);
        let bar = |(name, count)| (name, count, percent(count as f64 / most as f64));
        Self { title, bars: counts.into_iter().map(bar).collect() }
    }
}

/// For each name, a share and the interval around it, on one scale from nought to the whole.
#[derive(Template)]
#[template(path = "charts.html", config = "src/console/askama.toml", block = "intervals")]
pub struct Intervals {
    title: &'static str,
    /// The name and the figures in words, then where the interval starts, its width, and where the share is.
    lines: Vec<(String, String, [String; 3])>,
}

impl Intervals {
    pub fn new(title: &'static str, rates: impl Iterator<Item = (String, Rate)>) -> Self {
        let line = |(name, rate): (String, Rate)| {
            (name, rate.to_string(), [rate.low, rate.high - rate.low, rate.estimate].map(percent))
        };
        Self { title, lines: rates.map(line).collect() }
    }
}
