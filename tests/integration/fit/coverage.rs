//! How often the 95% intervals hold the truth. `RETRYSIM_CASES=500` gives the figures of docs/fit.md.

use super::*;

#[test]
fn the_intervals_cover_the_truth() {
    let cases: u32 = std::env::var("RETRYSIM_CASES").map_or(30, |cases| cases.parse().unwrap());
    let names = [
        "rate",
        "run length",
        "poison",
        "transient",
        "first wait",
        "key skew",
        "outage start",
        "outage length",
    ];
    let (mut covered, mut miscounted, mut wrong_cap) = ([0; 8], 0, 0);
    for seed in 0..cases {
        let mut rows = simulate(&[
            &format!("seed={seed}"),
            "duration=4min",
            "queue={ workers = 30, ordering = 'keyed' }",
            "traffic.keys=100000",
            "traffic.key_skew=0.5",
            "retry.backoff.jitter=20%",
            "outage={ at = '100s', lasts = '20s' }",
        ]);
        rows.retain(|row| row.start >= 30.0);
        let first = rows.iter().map(|row| row.start).fold(f64::MAX, f64::min);
        let fit = fit(&csv(&rows, &format!("{USUAL},key")));
        let (rates, outage) = (
            fit.failures.rates,
            fit.failures.outages.iter().max_by_key(|it| it.lasts.value as u32).unwrap(),
        );
        let figures = [
            (fit.arrivals.per_second.unwrap(), 10.0),
            (fit.lengths.as_ref().unwrap().succeeded.mean, 0.2),
            (rates.poison, 0.03),
            (rates.transient, 0.1),
            (fit.waits.after[0].mean, 1.0),
            (fit.keys.unwrap().skew, 0.5),
            (outage.at, 100.0 - first),
            (outage.lasts, 20.0),
        ];
        for (covered, (figure, truth)) in covered.iter_mut().zip(figures) {
            *covered += u32::from(figure.covers(truth));
        }
        miscounted += u32::from(fit.failures.outages.len() != 1);
        wrong_cap += u32::from(fit.endings.max_attempts != Some(4));
    }
    println!("of {cases}: {:?}", names.iter().zip(covered).collect::<Vec<_>>());
    println!("{miscounted} with other than one outage, {wrong_cap} with the wrong cap");
    // Three standard errors below 94%.
    let least = 0.94 * f64::from(cases) - 3.0 * (0.94 * 0.06 * f64::from(cases)).sqrt();
    assert!(covered.iter().all(|&count| f64::from(count) >= least));
    assert!(miscounted <= 1 + cases / 30 && wrong_cap == 0);
}
