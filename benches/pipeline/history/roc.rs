//! ROC curves, their areas, and a picture of them.

/// From the origin to (1, 1): the shares of innocent and of guilty events that reach each score.
pub struct Curve(Vec<(f32, f32)>);

impl Curve {
    pub fn of(innocent: &[f32], guilty: &[f32]) -> Self {
        let labelled = innocent.iter().map(|&score| (score, false)).chain(guilty.iter().map(|&score| (score, true)));
        let mut all = Vec::from_iter(labelled);
        all.sort_by(|one, other| other.0.total_cmp(&one.0));
        let (mut counts, mut points) = ([0.0; 2], vec![(0.0, 0.0)]);
        for tied in all.chunk_by(|one, next| one.0 == next.0) {
            tied.iter().for_each(|&(_, is_guilty)| counts[usize::from(is_guilty)] += 1.0);
            points.push((counts[0] / innocent.len() as f32, counts[1] / guilty.len() as f32));
        }
        Self(points)
    }

    pub fn area(&self) -> f32 {
        self.0.windows(2).map(|pair| (pair[1].0 - pair[0].0) * (pair[0].1 + pair[1].1) / 2.0).sum()
    }

    pub fn caught_at(&self, false_alarms: f32) -> f32 {
        self.0.iter().take_while(|point| point.0 <= false_alarms).last().map_or(0.0, |point| point.1)
    }
}

pub fn picture(curves: &[(&str, Curve)]) -> String {
    let at = |&(x, y): &(f32, f32)| ((60.0 + 400.0 * x).round(), (420.0 - 400.0 * y).round());
    let mut svg = String::from(
        r##"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 480 475" width="480" font-family="sans-serif" font-size="13">
<title>ROC curves of the three representations</title>
<rect width="480" height="475" fill="#fff"/>
<path d="M60 420L460 20" stroke="#999" stroke-dasharray="2 4"/>
<text x="260" y="463" text-anchor="middle">Innocent events flagged</text>
<text transform="translate(16 220) rotate(-90)" text-anchor="middle">Exfiltration events flagged</text>
"##,
    );
    for percent in (0..=100).step_by(25) {
        let (x, y) = at(&(percent as f32 / 100.0, percent as f32 / 100.0));
        svg += &format!("<path d=\"M{x} 20V420M60 {y}H460\" stroke=\"#ddd\"/>\n");
        svg += &format!("<text x=\"{x}\" y=\"440\" text-anchor=\"middle\">{percent}%</text>\n");
        svg += &format!("<text x=\"54\" y=\"{y}\" dy=\"4\" text-anchor=\"end\">{percent}%</text>\n");
    }
    let styles = [("#b45309", "3 3"), ("#047857", "9 4"), ("#1d4ed8", "none")];
    for (((name, curve), (colour, dashes)), y) in curves.iter().zip(styles).zip((350..).step_by(24)) {
        let mut points = Vec::from_iter(curve.0.iter().map(at).map(|(x, y)| format!("{x} {y}")));
        points.dedup();
        let stroke = format!("fill=\"none\" stroke=\"{colour}\" stroke-width=\"2.5\" stroke-dasharray=\"{dashes}\"");
        svg += &format!("<path d=\"M{}M250 {y}h30\" {stroke}/>\n", points.join(" "));
        svg += &format!("<text x=\"288\" y=\"{y}\" dy=\"4\">{name}, AUC {:.3}</text>\n", curve.area());
    }
    svg + "</svg>\n"
}
