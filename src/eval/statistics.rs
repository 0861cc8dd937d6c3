//! How far a measured rate can be trusted.

use std::f64::consts::LN_2;

/// The normal distribution's 97.5th percentile.
const Z_95: f64 = 1.959_963_984_540_054;

/// Wilson's 95% score interval for a share, `[low, high]`. It takes the trials as independent, so
/// it is somewhat narrow where one person gives several probes.
pub fn wilson_interval(successes: usize, trials: usize) -> [f64; 2] {
    if trials == 0 {
        return [0.0, 1.0];
    }
    let low = |successes: usize| {
        let (hits, trials) = (successes as f64, trials as f64);
        let spread = (hits * (trials - hits) / trials + Z_95 * Z_95 / 4.0).sqrt();
        (hits + Z_95 * (Z_95 / 2.0 - spread)) / (trials + Z_95 * Z_95)
    };
    [low(successes), 1.0 - low(trials - successes)]
}

/// McNemar's exact test: the two-sided p-value for two systems being equally accurate, given
/// whether each was right on each of the same probes.
pub fn mcnemar(first: &[bool], second: &[bool]) -> f64 {
    assert_eq!(first.len(), second.len(), "both systems must see the same probes");
    let only = |a: &[bool], b: &[bool]| a.iter().zip(b).filter(|&(&a, &b)| a && !b).count();
    let (wins, losses) = (only(first, second), only(second, first));
    let trials = wins + losses;
    // Binomial terms are kept as logarithms, because 2^-trials soon underflows.
    let mut log_term = -(trials as f64) * LN_2;
    let mut tail = log_term.exp();
    for count in 1..=wins.min(losses) {
        log_term += ((trials + 1 - count) as f64 / count as f64).ln();
        tail += log_term.exp();
    }
    (2.0 * tail).min(1.0)
}

/// The sample standard deviation, if there are two values or more.
pub fn standard_deviation(values: &[f64]) -> Option<f64> {
    (values.len() > 1).then(|| ndarray::aview1(values).std(1.0))
}

/// The mean; NaN if there are no values.
pub fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    ndarray::Array1::from_iter(values).mean().unwrap_or(f64::NAN)
}
