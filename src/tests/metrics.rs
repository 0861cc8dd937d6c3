//! Measures of accuracy against SciPy and scikit-learn.

use crate::eval::statistics::{mcnemar, wilson_interval};
use crate::eval::tradeoff::Tradeoff;

use super::{assert_close, reference};

#[test]
fn intervals_and_p_values_agree_with_scipy() {
    let results = reference("metrics");
    for row in results["wilson"].rows() {
        let found = wilson_interval(row[0] as usize, row[1] as usize).map(|end| end as f32);
        assert_close(&found, [&row[2], &row[3]], 2e-7, "Wilson");
    }
    for row in results["mcnemar"].rows() {
        let pairs = [(true, false), (false, true), (true, true), (false, false)];
        let counts = [row[0] as usize, row[1] as usize, 50, 7];
        let (first, second): (Vec<_>, Vec<_>) =
            pairs.into_iter().zip(counts).flat_map(|(pair, count)| vec![pair; count]).unzip();
        assert_close(&[mcnemar(&first, &second) as f32], [&row[2]], 2e-7, "McNemar");
    }
}

#[test]
fn error_rates_agree_with_scikit_learn() {
    let results = reference("metrics");
    let distances = |name: &str| results[name].iter().copied().collect();
    let tradeoff = Tradeoff::new(distances("mated"), distances("non-mated")).unwrap();
    for row in results["det"].rows() {
        // scikit-learn accepts a distance that equals the threshold.
        let point = tradeoff.at_threshold(row[0].next_up());
        let found = [point.false_positive_rate as f32, point.false_negative_rate as f32];
        assert_close(&found, [&row[1], &row[2]], 1e-6, "DET");
    }
    assert_close(&[tradeoff.equal_error_rate() as f32], &results["eer"], 1e-6, "EER");
}
