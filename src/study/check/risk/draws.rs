//! The mean of a figure over random waits and run lengths, where rare draws may decide it.
//!
//! Each draw is uniform from 0 to 1. Points are taken from a mix of densities that lean toward short
//! or long times (exponential tilting), and weighted back. They lie on shifted Kronecker sequences,
//! so the result is the same every time, and the shifts give its error.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use crate::sort;

const SHIFTS: usize = 8;
/// It stops at this standard error, relative to the result.
const PRECISION: f64 = 0.005;
/// Leanings are tried as far as draws that have e to the minus this as their chance.
const RAREST: f64 = 40.0;
/// The part of the points that does not lean, which bounds every weight.
const UPRIGHT: f64 = 0.1;

/// The density of a draw u is in proportion to exp(-`slope` x its width x u).
#[derive(Clone, Copy)]
struct Leaning {
    slope: f64,
    /// Its part of the points.
    part: f64,
    /// The log of the density where every draw is at the end that it leans to.
    log_peak: f64,
}

/// The mean, the variance and the log of the peak of the density in proportion to exp(-`rate` x u).
fn moments(rate: f64) -> (f64, f64, f64) {
    if rate < 1e-3 {
        return (0.5 - rate / 12.0, 1.0 / 12.0, rate / 2.0 - rate * rate / 24.0);
    }
    let (mass, rest) = (-(-rate).exp_m1(), (-rate).exp());
    (1.0 / rate - rest / mass, 1.0 / (rate * rate) - rest / (mass * mass), (rate / mass).ln())
}

/// Turns a uniform draw into one whose density is in proportion to exp(-`rate` x u).
fn lean(uniform: f64, rate: f64) -> f64 {
    match rate {
        0.0 => uniform,
        ..0.0 => 1.0 - lean(1.0 - uniform, -rate),
        _ => (-(uniform * (-rate).exp_m1()).ln_1p() / rate).min(1.0),
    }
}

/// Leanings one standard deviation apart, each with a part for what it seems to add to the mean.
fn leanings(widths: &[f64], figure: &dyn Fn(&[f64]) -> f64) -> Vec<Leaning> {
    let upright = figure(&vec![0.5; widths.len()]);
    let (mut all, mut best) = (vec![Leaning { slope: 0.0, part: upright, log_peak: 0.0 }], upright);
    let variance = |slope: f64| -> f64 {
        widths.iter().map(|width| width * width * moments(slope * width).1).sum()
    };
    for sign in [1.0, -1.0].into_iter().filter(|_| variance(0.0) > 0.0) {
        let mut slope = 0.0;
        loop {
            slope += 1.0 / variance(slope).sqrt();
            let (mut middle, mut log_peak, mut rarity) = (Vec::new(), 0.0, 0.0);
            for width in widths {
                let (mean, _, peak) = moments(slope * width);
                middle.push(if sign > 0.0 { mean } else { 1.0 - mean });
                (log_peak, rarity) = (log_peak + peak, rarity + peak - slope * width * mean);
            }
            // The figure is a chance, so rarer draws add no more than their own.
            if rarity > RAREST || (-rarity).exp() < best / 100.0 {
                break;
            }
            let part = figure(&middle) * (-rarity).exp();
            best = best.max(part);
            all.push(Leaning { slope: sign * slope, part, log_peak });
        }
    }
    let total: f64 = all.iter().map(|it| it.part).sum();
    for leaning in &mut all {
        leaning.part = if total > 0.0 { (1.0 - UPRIGHT) * leaning.part / total } else { 0.0 };
    }
    all[0].part += if total > 0.0 { UPRIGHT } else { 1.0 };
    all.retain(|leaning| leaning.part > 0.03);
    let kept: f64 = all.iter().map(|it| it.part).sum();
    all.into_iter().map(|it| Leaning { part: it.part / kept, ..it }).collect()
}

/// The square roots of the primes, whose multiples fill a cube evenly. The widest draws get the first.
fn strides(widths: &[f64]) -> Vec<f64> {
    let is_prime = |number: &u32| (2..=number.isqrt()).all(|factor| !number.is_multiple_of(factor));
    let mut order: Vec<_> = (0..widths.len()).collect();
    sort::falling(&mut order, |&index| widths[index]);
    let mut strides = vec![0.0; widths.len()];
    for (index, prime) in order.into_iter().zip((2..).filter(is_prime)) {
        strides[index] = f64::from(prime).sqrt();
    }
    strides
}

/// The density of the mix of all leanings.
fn density(leanings: &[Leaning], widths: &[f64], draws: &[f64]) -> f64 {
    let above_least: f64 = widths.iter().zip(draws).map(|(width, draw)| width * draw).sum();
    let below_most: f64 = widths.iter().zip(draws).map(|(width, draw)| width * (1.0 - draw)).sum();
    let each = leanings.iter().map(|&Leaning { slope, part, log_peak }| {
        let distance = if slope > 0.0 { above_least } else { below_most };
        part * (log_peak - slope.abs() * distance).exp()
    });
    each.sum()
}

/// The points of one leaning under one shift, and their weighted sum.
struct Sequence {
    leaning: Leaning,
    shift: Vec<f64>,
    done: usize,
    sum: Vec<f64>,
}

/// The mean of each part of a chance, and the standard error of their sum.
///
/// `widths` says how much time each draw adds from one end to the other. It takes at most about
/// `most_points` points. The errors under different seeds are independent.
pub(super) fn mean(
    widths: &[f64],
    most_points: usize,
    seed: u64,
    parts: &dyn Fn(&[f64]) -> Vec<f64>,
) -> (Vec<f64>, f64) {
    let leanings = leanings(widths, &|draws| parts(draws).iter().sum());
    let (strides, mut rng) = (strides(widths), Xoshiro256PlusPlus::seed_from_u64(seed));
    let mut sequences: Vec<_> = (leanings.iter().cycle().take(SHIFTS * leanings.len()))
        .map(|&leaning| {
            let shift = widths.iter().map(|_| rng.random()).collect();
            Sequence { leaning, shift, done: 0, sum: Vec::new() }
        })
        .collect();
    let (mut draws, mut points) = (vec![0.0; widths.len()], (most_points / SHIFTS).clamp(2, 32));
    loop {
        for Sequence { leaning, shift, done, sum } in &mut sequences {
            while (*done as f64) < leaning.part * points as f64 {
                for (index, draw) in draws.iter_mut().enumerate() {
                    // Folding the sequence joins its ends, which makes it converge faster.
                    let plain = (shift[index] + *done as f64 * strides[index]).fract();
                    *draw = lean((2.0 * plain - 1.0).abs(), leaning.slope * widths[index]);
                }
                let density = density(&leanings, widths, &draws);
                let parts = parts(&draws);
                sum.resize(parts.len(), 0.0);
                sum.iter_mut().zip(parts).for_each(|(sum, part)| *sum += part / density);
                *done += 1;
            }
        }
        let total = |group: &[Sequence], part: usize| -> f64 {
            group.iter().map(|it| it.leaning.part * it.sum[part] / it.done as f64).sum()
        };
        let all = || 0..sequences[0].sum.len();
        let means: Vec<_> = all().map(|part| total(&sequences, part) / SHIFTS as f64).collect();
        let mean: f64 = means.iter().sum();
        let each =
            sequences.chunks(leanings.len()).map(|group| all().map(|part| total(group, part)));
        let squares: f64 = each.map(|parts| (parts.sum::<f64>() - mean).powi(2)).sum();
        let error = (squares / (SHIFTS * (SHIFTS - 1)) as f64).sqrt();
        if error <= PRECISION * mean || 2 * points * SHIFTS > most_points {
            return (means, error);
        }
        points *= 2;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_corner_of_the_cube_has_the_volume_of_its_simplex_however_small() {
        // Six draws add up to less than x, for x up to 1, with chance x^6 / 6!.
        for (limit, from_top) in [(1.0, false), (0.1, true), (0.01, false)] {
            let inside = |draws: &[f64]| {
                let sum: f64 = draws.iter().sum();
                vec![f64::from(if from_top { 6.0 - sum } else { sum } < limit)]
            };
            let (means, error) = mean(&[1.0; 6], 8_192, 1, &inside);
            let (found, truth) = (means[0], f64::powi(limit, 6) / 720.0);
            assert!(
                (found - truth).abs() < 4.0 * error && error < 0.03 * truth,
                "{found} ± {error}"
            );
        }
    }
}
