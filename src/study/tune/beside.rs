//! What is shown beside the answer, and the simulations that this takes.

use super::advice;
use super::candidate::Settings;
use super::ladder::Ladder;
use super::simulation::Depth;
use super::table::{self, Role};
use super::trials::{Id, Trials};
use crate::study::Error;

/// The table has at most this many of a search's best trade-offs.
const MOST_OF_FRONT: usize = 6;

/// The fields are those of [`Tuning`](super::Tuning).
pub(super) struct Beside {
    pub own: Option<Id>,
    pub table: Vec<(Id, Role)>,
    pub front: Vec<Id>,
    pub by_cap: Vec<Id>,
    pub case: usize,
    pub deciding: Settings,
}

impl Beside {
    /// With a `ladder`, the answer is from the default search, which may try any cap. Without one,
    /// only the candidates that were asked for are shown.
    pub fn of(
        trials: &mut Trials,
        answer: Id,
        ladder: Option<&Ladder>,
        alternatives: &[(Id, Role)],
    ) -> Result<Self, Error> {
        let by_cap = match ladder {
            Some(ladder) => table::caps_charted(trials, ladder, answer)?,
            None => table::same_but_for_cap(trials, answer),
        };
        let around = table::around(&by_cap, answer);
        let is_own = |id: &Id| {
            advice::changes(&trials.cases.draft, &trials.candidates[*id].settings).is_empty()
        };
        let own = match [answer].iter().chain(&by_cap).copied().find(is_own) {
            None if trials.check(&Vec::new(), 0).is_ok() => trials.screen(Vec::new())?,
            own => own,
        };
        trials.simulate(&around.iter().copied().chain(own).collect::<Vec<_>>(), Depth::Sample)?;
        trials.simulate(&own.into_iter().chain([answer]).collect::<Vec<_>>(), Depth::Full)?;

        let front = table::front(trials, answer);
        let apart = own.filter(|own| !around.contains(own)).map(|own| (own, Role::Own));
        let mut table: Vec<_> =
            apart.into_iter().chain(around.iter().map(|&id| (id, Role::Cap))).collect();
        table.extend(alternatives);
        if ladder.is_none() {
            let mut others = front.clone();
            others.retain(|id| {
                !by_cap.contains(id) && Some(*id) != own && trials.candidates[*id].flaw.is_none()
            });
            let stride = others.len().div_ceil(MOST_OF_FRONT).max(1);
            table.extend(others.into_iter().step_by(stride).map(|id| (id, Role::Front)));
        }
        let below = around.iter().copied().take_while(|&id| id != answer).last();
        let ruled_out = below.filter(|&id| trials.candidates[id].flaw.is_some()).unwrap_or(answer);
        let case = trials.candidates[ruled_out].case;
        Ok(Self { own, table, front, by_cap, case, deciding: deciding(trials, ruled_out) })
    }
}

/// The circumstances of a candidate's worst case, less those that make no difference to whether
/// closed forms rule it out.
fn deciding(trials: &Trials, id: Id) -> Settings {
    let (cases, candidate) = (trials.cases, &trials.candidates[id]);
    let all: Settings =
        cases.settings(candidate.case).map(|(key, value)| (key.into(), value.into())).collect();
    let matters = |key: usize| {
        let first = candidate.case - cases.place(candidate.case, key) * cases.stride(key);
        let mut others =
            (0..cases.varies[key].values.len()).map(|place| first + place * cases.stride(key));
        others.any(|case| trials.fits_closed_forms(&candidate.settings, case))
    };
    let some: Settings =
        (all.iter().enumerate()).filter(|(key, _)| matters(*key)).map(|it| it.1.clone()).collect();
    if some.is_empty() { all } else { some }
}
