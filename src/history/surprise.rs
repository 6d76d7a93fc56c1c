//! How unlikely it is that the sender means each recipient.

use std::sync::LazyLock;

use super::evidence::evidence;
use super::letter::Letter;
use super::network::Network;
use super::sent::{Salt, Sent};

/// What `cargo bench -- slips` fits.
pub const SHIPPED_WEIGHTS: &[u8] = include_bytes!("../../corpus/surprise.bin");
static SHIPPED: LazyLock<Vec<Network>> = LazyLock::new(|| Network::all_from(SHIPPED_WEIGHTS));

/// A sender with fewer messages than this is new, and their recipients' surprise stays under a half.
pub const FEWEST_MESSAGES: usize = 20;
/// The recipients of a larger message are judged in groups, so that the cost grows only with their number.
const GROUP: usize = 128;

#[derive(Debug, Default, Clone, Copy, PartialEq)]
pub struct Doubt {
    pub surprise: f32,
    /// The id of a contact who may have been meant.
    pub rival: Option<u64>,
}

/// One for each recipient. `past` is oldest first.
pub fn doubts(past: &[Sent], letter: &Letter<'_>, salt: &Salt) -> Vec<Doubt> {
    doubts_by(&SHIPPED, past, letter, salt)
}

pub fn doubts_by(networks: &[Network], past: &[Sent], letter: &Letter<'_>, salt: &Salt) -> Vec<Doubt> {
    // Sorted, look-alikes share a group, and the order of the envelope tells nothing.
    let mut distinct = letter.to.clone();
    distinct.sort_by(|one, other| one.address.cmp(&other.address));
    distinct.dedup_by(|one, other| one.address == other.address);
    let trust = if past.len() < FEWEST_MESSAGES { (past.len() + 1) as f32 / (2 * FEWEST_MESSAGES) as f32 } else { 1.0 };
    let judge = |group: &[_]| {
        let evidence = evidence(past, &Letter { to: group.into(), ..*letter }, salt);
        let features: Vec<_> = evidence.iter().map(|evidence| evidence.features).collect();
        let mut scores = vec![0.0; group.len()];
        for network in networks {
            scores.iter_mut().zip(network.run(&features)).for_each(|(sum, pass)| *sum += pass.score);
        }
        let chances = scores.into_iter().map(|sum| trust / (1.0 + (-sum / networks.len() as f32).exp()));
        chances.zip(evidence).map(|(surprise, evidence)| Doubt { surprise, rival: evidence.rival })
    };
    let doubts: Vec<_> = distinct.chunks(GROUP).flat_map(judge).collect();
    letter.to.iter().map(|to| doubts[distinct.partition_point(|other| other.address < to.address)]).collect()
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::*;
    use crate::history::{Addressee, Place};

    fn text(rng: &mut Rng, most: usize) -> String {
        let pieces = ["ann", "Bo", "é", "李", " ", ".", "@", ":", "\n", "> ", "To:", "Re:", "wrote:", "x.example"];
        (0..rng.usize(..most)).map(|_| pieces[rng.usize(..pieces.len())]).collect()
    }

    fn addressees(rng: &mut Rng, most: usize) -> Vec<Addressee<'static>> {
        let one = |rng: &mut Rng| Addressee { address: text(rng, 6).into(), names: [""; 2], place: Place::Outside };
        (0..rng.usize(1..most)).map(|_| one(rng)).collect()
    }

    #[test]
    fn any_message_gets_surprises_from_0_to_1_that_do_not_depend_on_the_order_of_its_recipients() {
        let (mut rng, salt) = (Rng::with_seed(1), Salt::new([1; 32]));
        for round in 0..40 {
            let sent = |_| Sent {
                to: addressees(&mut rng, 5).iter().map(|to| to.contact(&salt)).collect(),
                wording: salt.wording(&text(&mut rng, 5), &text(&mut rng, 600)),
                ..Sent::default()
            };
            let past: Vec<_> = (0..round).map(sent).collect();
            let (subject, body) = (text(&mut rng, 9), text(&mut rng, 2000));
            let to = addressees(&mut rng, if round % 20 == 0 { 3 * GROUP } else { 6 });
            let mut letter = Letter { subject: &subject, body: &body, to };
            let mut forwards = doubts(&past, &letter, &salt);
            let most = if round < FEWEST_MESSAGES { 0.5 } else { 1.0 };
            assert!(forwards.iter().all(|doubt| doubt.surprise > 0.0 && doubt.surprise <= most), "{forwards:?}");
            letter.to.reverse();
            forwards.reverse();
            assert_eq!(doubts(&past, &letter, &salt), forwards);
        }
    }
}
