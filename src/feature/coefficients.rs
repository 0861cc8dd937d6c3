//! The main paper's feature: the quantized integers of the luma, as the entropy decoder left them.
//!
//! Steps and band gains are not applied to a face. Training folds them into the projection weights
//! (see [`Extractor::scales`]); only a file whose steps differ from the training set's has its
//! integers multiplied, by the ratio of the two.

use std::str::FromStr;

use ndarray::Array1;
use serde::{Deserialize, Serialize};

use crate::codec::{Band, SparseLuma};

/// Marks a position that has no column among the features.
const UNUSED: u32 = u32::MAX;

/// Choices for the `coefficients` method.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// Give every integer the same weight, as the paper's text does. Steps must then be equal.
    pub unweighted: bool,
    /// The coefficients to keep, if not all.
    pub preselection: Option<Preselection>,
}

/// A choice of coefficients made before PCA.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Preselection {
    /// This many of the coarsest subbands, or of the first DCT frequencies in zig-zag order.
    Bands(usize),
    /// This many coefficients that vary most over the training set.
    Variance(usize),
}

impl FromStr for Preselection {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.split_once(':').map(|(kind, count)| (kind, count.parse())) {
            Some(("bands", Ok(count @ 1..))) => Ok(Self::Bands(count)),
            Some(("variance", Ok(count @ 1..))) => Ok(Self::Variance(count)),
            _ => Err("write bands:N or variance:N, with N from 1"),
        }
    }
}

/// Turns a face's coefficients into a sparse row of features.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Extractor {
    unweighted: bool,
    /// The column of each position. Those that are zero all through the training set would get no
    /// weight from PCA, so they have none.
    columns: Vec<u32>,
    /// The band of each column.
    column_bands: Vec<u32>,
    /// Step times gain of each band, as folded into the weights.
    band_scales: Vec<f32>,
}

fn scale(band: &Band) -> f32 {
    band.step * band.gain
}

/// Sums over the training set for one position.
#[derive(Clone, Copy, Default)]
struct Moments {
    band: Option<u32>,
    sum: f64,
    squares: f64,
}

/// The `count` positions whose `variance` is largest, in increasing order.
pub fn most_varied(
    mut positions: Vec<usize>,
    count: usize,
    variance: impl Fn(usize) -> f64,
) -> Vec<usize> {
    positions.sort_by(|&a, &b| variance(b).total_cmp(&variance(a)));
    positions.truncate(count);
    positions.sort_unstable();
    positions
}

impl Extractor {
    /// Chooses the columns from `faces`, of which there is at least one, all of one layout.
    /// The steps of `bands` are those that will be folded into the weights.
    pub fn train(faces: &[&SparseLuma], bands: &[Band], options: Options) -> Self {
        let mut moments = vec![Moments::default(); faces[0].layout.len];
        for face in faces {
            for term in &face.terms {
                let band = &face.bands[term.band as usize];
                let weight = if options.unweighted { 1.0 } else { scale(band) };
                let value = f64::from(term.index) * f64::from(weight);
                let moments = &mut moments[term.position as usize];
                moments.band = Some(term.band);
                moments.sum += value;
                moments.squares += value * value;
            }
        }
        let band_of = |position: usize| moments[position].band.unwrap_or_default();
        let mut kept: Vec<usize> =
            (0..moments.len()).filter(|&p| moments[p].band.is_some()).collect();
        match options.preselection {
            Some(Preselection::Bands(count)) => {
                kept.retain(|&p| usize::from(bands[band_of(p) as usize].order) < count);
            }
            Some(Preselection::Variance(count)) => {
                let scatter =
                    |p: usize| moments[p].squares - moments[p].sum.powi(2) / faces.len() as f64;
                kept = most_varied(kept, count, scatter);
            }
            None => {}
        }
        let mut columns = vec![UNUSED; moments.len()];
        for (column, &position) in (0..).zip(&kept) {
            columns[position] = column;
        }
        Self {
            unweighted: options.unweighted,
            columns,
            column_bands: kept.into_iter().map(band_of).collect(),
            band_scales: bands.iter().map(scale).collect(),
        }
    }

    /// The number of features.
    pub(crate) fn len(&self) -> usize {
        self.column_bands.len()
    }

    /// What each feature must be multiplied by to be on the scale of pixels, if it is weighted.
    pub fn scales(&self) -> Option<Array1<f32>> {
        let scales = self.column_bands.iter().map(|&band| self.band_scales[band as usize]);
        (!self.unweighted).then(|| scales.collect())
    }

    /// Whether the integers of `face` can be compared with the training set's.
    pub fn accepts_steps(&self, face: &SparseLuma) -> bool {
        !self.unweighted || face.bands.iter().map(scale).eq(self.band_scales.iter().copied())
    }

    /// Appends the column and value of each non-zero feature of a face of the trained layout.
    pub fn describe(&self, face: &SparseLuma, row: &mut Vec<(u32, f32)>) {
        let ratios: Vec<f32> =
            face.bands.iter().zip(&self.band_scales).map(|(band, own)| scale(band) / own).collect();
        row.reserve(face.terms.len());
        for term in &face.terms {
            let column = self.columns[term.position as usize];
            if column != UNUSED {
                row.push((column, term.index as f32 * ratios[term.band as usize]));
            }
        }
    }
}
