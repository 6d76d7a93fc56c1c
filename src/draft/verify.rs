//! Tries drafts against the site's policy: whether they load, what they clash with, and whether they add anything.

use super::compose::distinct;
use super::english::read_back;
use super::{Draft, Drafter, Status, Threshold};
use crate::policy::Policy;

/// Denials go last, as they must also leave alone what the handbook itself allows.
pub fn verify(site: &Drafter<'_>, threshold: Threshold, drafts: &mut [Draft]) {
    let denies = |draft: &&mut Draft| draft.rules.iter().any(|rule| rule.starts_with("deny"));
    let (mut denials, mut grants): (Vec<_>, Vec<_>) =
        drafts.iter_mut().filter(|it| !it.rules.is_empty()).partition(denies);
    grants.iter_mut().for_each(|draft| verify_one(site, threshold, draft, site.policy));
    let granted =
        distinct(grants.iter().filter(|draft| draft.is_whole && draft.loads).flat_map(|draft| draft.rules.clone()));
    let wider = site.policy.propose(&granted.join("\n"), site.config, site.today);
    denials
        .iter_mut()
        .for_each(|draft| verify_one(site, threshold, draft, wider.as_ref().map_or(site.policy, |wider| &wider.new)));
}

fn verify_one(site: &Drafter<'_>, threshold: Threshold, draft: &mut Draft, policy: &Policy) {
    draft.reading = draft.rules.iter().filter_map(|rule| read_back(rule, policy.ontology())).collect();
    let proposal = match policy.propose(&draft.rules.join("\n"), site.config, site.today) {
        Ok(proposal) => proposal,
        Err(problems) => {
            draft.status = Status::Doubtful;
            return problems.0.iter().for_each(|problem| draft.doubt(format!("it does not load: {}", problem.cause)));
        }
    };
    (draft.loads, draft.in_force, draft.cases) = (true, proposal.is_in_force(), proposal.cases());
    proposal.conflicts().into_iter().for_each(|conflict| draft.doubt(conflict));
    let rivals = if draft.is_exclusive { Vec::from_iter(proposal.rivals(site.config)) } else { Vec::new() };
    if !rivals.is_empty() {
        draft.doubt(format!("the sentence allows it to nobody else, unlike {}", rivals.join(", ")));
    }
    if draft.problems.is_empty() && draft.confidence < threshold.get() {
        draft.problems.push("its confidence is below the threshold".into());
    }
    draft.verified = draft.problems.is_empty();
    draft.status = match draft.status {
        Status::Corrected if draft.verified => Status::Corrected,
        _ if draft.verified => Status::Verified,
        _ => Status::Doubtful,
    };
}
