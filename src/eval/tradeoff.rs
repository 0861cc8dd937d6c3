//! The trade-off between false positives and false negatives (ISO/IEC 19795-1).
//!
//! - For verification (FMR and FNMR), give the distances of same-person pairs and of other pairs.
//! - For open-set identification (FPIR and FNIR), give each enrolled probe's distance to its own
//!   person, infinite if somebody else came first, and each stranger's distance to its nearest.

/// The errors made by accepting every distance below a threshold.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct OperatingPoint {
    /// The least distance that is refused.
    pub threshold: f32,
    /// The share of non-mated distances that are accepted.
    pub false_positive_rate: f64,
    /// The share of mated distances that are refused.
    pub false_negative_rate: f64,
}

/// Mated and non-mated distances, sorted.
#[derive(Clone, Debug)]
pub struct Tradeoff {
    mated: Vec<f32>,
    non_mated: Vec<f32>,
}

/// Sorts as `f32::total_cmp` does. There are millions, and plain integers compare faster.
fn sort(distances: &mut [f32]) {
    let keys: &mut [i32] = bytemuck::cast_slice_mut(distances);
    let flip_negative = |key: &mut i32| *key ^= (*key >> 31) & i32::MAX;
    keys.iter_mut().for_each(flip_negative);
    keys.sort_unstable();
    keys.iter_mut().for_each(flip_negative);
}

impl Tradeoff {
    /// `None` unless there are distances of both kinds. One that is not finite is never accepted.
    pub fn new(mut mated: Vec<f32>, mut non_mated: Vec<f32>) -> Option<Self> {
        for distances in [&mut mated, &mut non_mated] {
            for distance in distances.iter_mut().filter(|distance| !distance.is_finite()) {
                *distance = f32::INFINITY;
            }
            sort(distances);
        }
        (!mated.is_empty() && !non_mated.is_empty()).then_some(Self { mated, non_mated })
    }

    /// The errors at one threshold.
    pub fn at_threshold(&self, threshold: f32) -> OperatingPoint {
        let accepted = |distances: &[f32]| distances.partition_point(|&value| value < threshold);
        let refused = self.mated.len() - accepted(&self.mated);
        OperatingPoint {
            threshold,
            false_positive_rate: accepted(&self.non_mated) as f64 / self.non_mated.len() as f64,
            false_negative_rate: refused as f64 / self.mated.len() as f64,
        }
    }

    /// The most lenient point whose false positive rate is at most `rate`. `None` if the rate is
    /// below one in the number of non-mated distances, which are then too few to show it.
    pub fn at_false_positive_rate(&self, rate: f64) -> Option<OperatingPoint> {
        // The margin keeps 0.29 x 100 from rounding down to 28.
        let allowed = (rate * self.non_mated.len() as f64 * (1.0 + 1e-12)) as usize;
        (allowed > 0).then(|| self.allowing(allowed))
    }

    fn allowing(&self, false_positives: usize) -> OperatingPoint {
        self.at_threshold(self.non_mated.get(false_positives).copied().unwrap_or(f32::INFINITY))
    }

    /// The rate at which both errors are equal, on the line between the two thresholds around it.
    pub fn equal_error_rate(&self) -> f64 {
        let excess = |point: OperatingPoint| point.false_negative_rate - point.false_positive_rate;
        // The rates change only at a distance, so the crossing follows one of them.
        let last_before = |distances: &[f32]| {
            let count = distances.partition_point(|&value| excess(self.at_threshold(value)) > 0.0);
            distances[..count].last().copied().unwrap_or(f32::NEG_INFINITY)
        };
        let threshold = last_before(&self.mated).max(last_before(&self.non_mated));
        let (before, after) =
            (self.at_threshold(threshold), self.at_threshold(threshold.next_up()));
        if excess(after) > 0.0 {
            // Distances that are never accepted keep the rates from meeting.
            return after.false_negative_rate;
        }
        let along = excess(before) / (excess(before) - excess(after));
        before.false_positive_rate
            + along * (after.false_positive_rate - before.false_positive_rate)
    }

    /// The detection error trade-off curve: up to `steps + 1` points, evenly spread over the
    /// logarithm of the false positive rate.
    pub fn curve(&self, steps: usize) -> Vec<OperatingPoint> {
        let count = self.non_mated.len() as f64;
        let allowed = |step| count.powf(step as f64 / steps.max(1) as f64).round() as usize;
        let mut points: Vec<_> = (0..=steps).map(|step| self.allowing(allowed(step))).collect();
        points.dedup();
        points
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn equal_error_rate(mated: &[f32], non_mated: &[f32]) -> f64 {
        Tradeoff::new(mated.to_vec(), non_mated.to_vec()).unwrap().equal_error_rate()
    }

    #[test]
    fn the_equal_error_rate_runs_from_separated_to_reversed() {
        assert_eq!(equal_error_rate(&[1.0, 2.0], &[3.0, 4.0]), 0.0);
        assert_eq!(equal_error_rate(&[1.0, 2.0, 3.0, 5.0], &[4.0, 6.0, 7.0, 8.0]), 0.25);
        assert_eq!(equal_error_rate(&[1.0; 3], &[1.0; 5]), 0.5);
        assert_eq!(equal_error_rate(&[3.0, 4.0], &[1.0, 2.0]), 1.0);
        assert_eq!(equal_error_rate(&[1.0, f32::NAN], &[f32::INFINITY]), 0.5);
    }

    #[test]
    fn a_false_positive_rate_is_never_exceeded_nor_extrapolated() {
        let strangers = (1..=100).map(|distance| distance as f32).collect();
        let tradeoff = Tradeoff::new(vec![0.5, 1.5, 30.0, f32::INFINITY], strangers).unwrap();
        let rates = |rate| {
            let point = tradeoff.at_false_positive_rate(rate)?;
            Some([point.false_positive_rate, point.false_negative_rate])
        };
        assert_eq!(rates(0.001), None);
        assert_eq!(rates(0.015), Some([0.01, 0.5]));
        assert_eq!(rates(0.29), Some([0.29, 0.5]));
        assert_eq!(rates(1.0), Some([1.0, 0.25]));
        let curve: Vec<_> = tradeoff.curve(2).iter().map(|at| at.false_positive_rate).collect();
        assert_eq!(curve, [0.01, 0.1, 1.0]);
        assert!(Tradeoff::new(vec![1.0], Vec::new()).is_none());
    }
}
