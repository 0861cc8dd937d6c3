//! A chart's axes: their extent and their ticks.

use std::ops::Range;

use plotters::coord::ranged1d::{KeyPointHint, NoDefaultFormatting, Ranged, ValueFormatter};

/// The most intervals between ticks; more labels would collide on a telephone.
const MOST_INTERVALS: f64 = 6.0;

/// Values beyond this size, or on a logarithmic axis below its inverse, are not drawn.
const LARGEST: f64 = 1e100;

/// What an axis shows. It spans the data, out to round numbers.
#[derive(Clone, Debug)]
pub struct Axis {
    pub(super) label: String,
    logarithmic: bool,
    included: Vec<f64>,
}

impl Axis {
    /// An axis with evenly spaced values.
    pub fn linear(label: &str) -> Self {
        Self { label: super::legible(label), logarithmic: false, included: Vec::new() }
    }

    /// An axis with evenly spaced ratios. It cannot show zero or less.
    pub fn logarithmic(label: &str) -> Self {
        Self { logarithmic: true, ..Self::linear(label) }
    }

    /// Stretches the axis to `value`, such as 0 for times, whatever the data.
    pub fn including(mut self, value: f64) -> Self {
        self.included.push(value);
        self
    }

    pub(super) fn shows(&self, value: f64) -> bool {
        value.abs() <= LARGEST && (!self.logarithmic || value >= LARGEST.recip())
    }

    /// Fits the axis to the values that are drawn.
    pub(super) fn scale(&self, values: impl Iterator<Item = f64>) -> Scale {
        let all = values.chain(self.included.iter().copied());
        let values: Vec<_> = all.filter(|&value| self.shows(value)).collect();
        let low = values.iter().copied().reduce(f64::min).unwrap_or(1.0);
        let high = values.iter().copied().reduce(f64::max).unwrap_or(1.0);
        let ticks = if self.logarithmic {
            logarithmic_ticks(low, high)
        } else {
            linear_ticks(low, high, values.iter().all(|value| value.fract() == 0.0))
        };
        Scale { logarithmic: self.logarithmic, ticks }
    }
}

/// The run of `candidates`, which ascend, that just encloses `low..=high`; at least two of them.
fn enclosing(candidates: impl Iterator<Item = f64>, low: f64, high: f64) -> Vec<f64> {
    // Rounding to decimal makes 3 x 0.1 equal to a datum of 0.3, and print as it.
    let round = |value: f64| format!("{value:.11e}").parse().unwrap_or(value);
    let candidates: Vec<f64> = candidates.map(round).collect();
    let first = candidates.partition_point(|&tick| tick <= low) - 1;
    let last = candidates.partition_point(|&tick| tick < high);
    let margin = usize::from(first == last);
    candidates[first - margin..=last + margin].to_vec()
}

/// Steps of 1, 2 or 5 times a power of ten. Whole numbers, such as ranks, get whole steps.
fn linear_ticks(low: f64, high: f64, whole: bool) -> Vec<f64> {
    let size = low.abs().max(high.abs()).max(LARGEST.recip());
    let span = if high - low > 1e-6 * size { high - low } else { size / 10.0 };
    let least = (span / MOST_INTERVALS).max(if whole { 1.0 } else { 0.0 });
    let power = 10_f64.powf(least.log10().floor());
    let step = [1.0, 2.0, 5.0].into_iter().find(|step| step * power >= least).unwrap_or(10.0);
    let [first, last] = [low, high].map(|end| (end / (step * power)).round() as i64);
    enclosing((first - 2..=last + 2).map(|index| index as f64 * step * power), low, high)
}

/// 1, 2 and 5 in each decade if there is room, and otherwise powers of ten.
fn logarithmic_ticks(low: f64, high: f64) -> Vec<f64> {
    let decades = (high / low).log10();
    let steps: &[f64] = if decades <= 2.0 { &[1.0, 2.0, 5.0] } else { &[1.0] };
    let stride = (decades / MOST_INTERVALS).ceil().max(1.0);
    let [first, last] = [low, high].map(|end| (end.log10() / stride).round() as i32);
    let powers = (first - 2..=last + 2).map(|index| 10_f64.powf(f64::from(index) * stride));
    enclosing(powers.flat_map(|power| steps.iter().map(move |step| step * power)), low, high)
}

/// An axis fitted to its data, in the form that plotters draws.
pub(super) struct Scale {
    logarithmic: bool,
    pub ticks: Vec<f64>,
}

impl Ranged for Scale {
    type FormatOption = NoDefaultFormatting;
    type ValueType = f64;

    fn map(&self, &value: &f64, (from, to): (i32, i32)) -> i32 {
        let Range { start, end } = self.range();
        let [start, end, value] =
            [start, end, value].map(|value| if self.logarithmic { value.ln() } else { value });
        from + ((value - start) / (end - start) * f64::from(to - from)).round() as i32
    }

    fn key_points<Hint: KeyPointHint>(&self, hint: Hint) -> Vec<f64> {
        if hint.weight().allow_light_points() { Vec::new() } else { self.ticks.clone() }
    }

    fn range(&self) -> Range<f64> {
        self.ticks[0]..self.ticks[self.ticks.len() - 1]
    }
}

impl ValueFormatter<f64> for Scale {
    fn format(value: &f64) -> String {
        let (plain, scientific) = (value.to_string(), format!("{value:e}"));
        if plain.len() > scientific.len().max(6) { scientific } else { plain }
    }
}
