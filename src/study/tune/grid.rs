//! The search that `--vary` and `--minimize` ask for: the best of some given candidates.

use super::candidate::{Candidate, NEGLIGIBLE};
use super::simulation::Depth;
use super::trials::{Id, Trials};
use crate::measure::metrics::LATENCY_MEAN_SECONDS;
use crate::study::Error;
use crate::study::vary::Space;

/// The variant to recommend, or else the nearest miss, with its candidate; `None` if none reads.
pub(super) fn search(trials: &mut Trials, space: &Space) -> Result<Option<(usize, Id)>, Error> {
    let mut variants = Vec::new();
    for variant in 0..space.count() {
        let settings = space.settings(variant).map(|(key, value)| (key.into(), value.into()));
        variants.extend(trials.screen(settings.collect())?.map(|id| (variant, id)));
    }
    loop {
        let sound = |trials: &Trials| -> Vec<(usize, Id)> {
            let sound = variants.iter().filter(|it| trials.candidates[it.1].flaw.is_none());
            let hazards = |it: &(usize, Id)| trials.candidates[it.1].hazards.len();
            let fewest = sound.clone().map(hazards).min();
            sound.filter(|it| Some(hazards(it)) == fewest).copied().collect()
        };
        let before = sound(trials);
        trials.simulate(&before.iter().map(|it| it.1).collect::<Vec<_>>(), Depth::Sample)?;
        if sound(trials) != before {
            continue;
        }
        match cheapest(trials, &before) {
            Some(best) if trials.confirm(best.1)? => return Ok(Some(best)),
            Some(_) => {}
            None => break,
        }
    }
    let distance = |it: &(usize, Id)| trials.candidates[it.1].distance();
    Ok(variants.into_iter().reduce(|a, b| if distance(&b) < distance(&a) { b } else { a }))
}

/// Of those that cost as good as the least, the one with the lowest cap, and then the fastest.
fn cheapest(trials: &Trials, variants: &[(usize, Id)]) -> Option<(usize, Id)> {
    let mean = |it: &(usize, Id), metric| trials.candidates[it.1].mean(metric).unwrap_or(0.0);
    let least = variants.iter().map(|it| mean(it, trials.minimize)).reduce(f64::min)?;
    let rank = |it: &(usize, Id)| {
        let Candidate { cap, .. } = trials.candidates[it.1];
        (cap.unwrap_or(u32::MAX), mean(it, LATENCY_MEAN_SECONDS), mean(it, trials.minimize))
    };
    let tied =
        variants.iter().filter(|it| mean(it, trials.minimize) <= least + NEGLIGIBLE * least.abs());
    tied.copied().reduce(|a, b| if rank(&b) < rank(&a) { b } else { a })
}
