//! Even samples of each probe's distances, which grow sparser as probes add up.
//!
//! A sample at one stride holds the sample at twice that stride. So what is left at the end does
//! not depend on the order of the probes.

/// Of a list of distances, those whose place equals `salt` modulo `stride`, a power of two.
#[derive(Clone, Debug)]
pub struct Thinned {
    stride: usize,
    salt: usize,
    kept: Box<[f32]>,
}

impl Thinned {
    /// Samples a list of `len` distances, and computes only those that it keeps.
    pub fn new(len: usize, stride: usize, salt: usize, distance: impl Fn(usize) -> f32) -> Self {
        Self { stride, salt, kept: (salt % stride..len).step_by(stride).map(distance).collect() }
    }

    /// Widens the stride to `stride`, and returns how many distances are left.
    pub fn thin(&mut self, stride: usize) -> usize {
        if stride > self.stride {
            let kept = self.kept.iter().copied().skip(self.salt % stride / self.stride);
            self.kept = kept.step_by(stride / self.stride).collect();
            self.stride = stride;
        }
        self.kept.len()
    }

    pub fn distances(&self) -> &[f32] {
        &self.kept
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn thinning_late_gives_what_thinning_early_does() {
        for (salt, len) in (0..40).zip((0..).step_by(3)) {
            let sample = |stride| Thinned::new(len, stride, salt, |place| place as f32);
            let mut late = sample(1);
            assert_eq!(late.distances().len(), len);
            for stride in [2, 8, 16, 256] {
                late.thin(stride);
                assert_eq!(late.distances(), sample(stride).distances());
            }
        }
    }
}
