//! How each piece of one file fares on a GPU, and what in that file excuses it.

use std::collections::HashSet;

use super::file_parts::{FileParts, Piece};
use super::part::Excuse;
use crate::verdict::judgement::Verdict;
use crate::verdict::platform::Platform;
use crate::verdict::service::{Service, service};

/// What a package serves is a fact of its files, so it is also worked out without the policy.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum WithPolicy {
    Yes,
    No,
}

pub(super) struct Finding<'a> {
    pub file: &'a FileParts<'a>,
    pub piece: &'a Piece<'a>,
    /// `Native`, `Jit` or `No`.
    pub verdict: Verdict,
    pub excuse: Option<Excuse>,
}

impl Finding<'_> {
    pub fn counts_as(&self, verdict: Verdict) -> bool {
        self.verdict == verdict && self.excuse.is_none()
    }

    /// Whether it shows that something of the package runs.
    pub fn is_of_use(&self) -> bool {
        self.verdict != Verdict::No && matches!(self.excuse, None | Some(Excuse::Optional))
    }
}

/// The number of kernels that count as `verdict`.
pub(super) fn weight_of(findings: &[Finding<'_>], verdict: Verdict) -> u64 {
    findings.iter().filter(|found| found.counts_as(verdict)).map(|found| found.piece.weight()).sum()
}

pub(super) fn findings_in<'a>(
    file: &'a FileParts<'a>,
    platform: Platform,
    policy: WithPolicy,
) -> Vec<Finding<'a>> {
    let is_obstructed = platform.obstacle(file.cpu, file.toolkit).is_some();
    let service_of = |piece: &'a Piece<'a>| {
        if is_obstructed { Service::Nothing } else { service(piece.container, platform) }
    };
    let services: Vec<(&Piece<'_>, Service<'_>)> =
        file.pieces.iter().map(|piece| (piece, service_of(piece))).collect();
    let is_beside_the_code = |piece: &Piece<'_>| piece.is_among_data && file.has_registered_code;
    let is_optional = |piece: &Piece<'_>| policy == WithPolicy::Yes && piece.is_optional_on(platform.gpu);

    let code = || services.iter().filter(|(piece, _)| !is_beside_the_code(piece));
    let running = || code().filter(|(_, service)| service.runs()).map(|(piece, _)| *piece);
    let namespaces_that_run: HashSet<Option<&str>> = running().map(|piece| piece.namespace).collect();
    let a_picked_image_runs = running().any(Piece::is_picked);
    let some_own_code_runs = running().any(|piece| piece.is_own);
    let lacks_own_code = code().any(|(piece, service)| {
        piece.is_own && !service.runs() && !piece.is_gpu_specific() && !is_optional(piece)
    });

    let excuse = |piece: &Piece<'_>, service: Service<'_>| match service {
        _ if is_beside_the_code(piece) => Some(Excuse::Data),
        _ if service.runs() && lacks_own_code && !some_own_code_runs => Some(Excuse::Stranded),
        Service::Native(_) => None,
        Service::Nothing if piece.is_gpu_specific() && namespaces_that_run.contains(&piece.namespace) => {
            Some(Excuse::GpuSpecific)
        }
        Service::Nothing if piece.is_picked() && a_picked_image_runs => Some(Excuse::Alternative),
        _ if !piece.is_own && file.picks_by_gpu && some_own_code_runs && !lacks_own_code => {
            Some(Excuse::LinkedIn)
        }
        _ if is_optional(piece) => Some(Excuse::Optional),
        _ => None,
    };
    let finding = |&(piece, service): &(&'a Piece<'a>, Service<'_>)| Finding {
        file,
        piece,
        verdict: service.verdict(),
        excuse: excuse(piece, service),
    };
    services.iter().map(finding).collect()
}
