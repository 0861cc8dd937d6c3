//! Regularised whitening: principal axes, damped where faces vary most.
//!
//! The strongest axes of a gallery hold light, pose and expression, so damping them leaves more of
//! the distance to identity.

use ndarray::{Array1, Array2, ArrayView2, Axis, concatenate};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::pca::Pca;
use crate::linalg::{product, symmetric_eigen};

/// Axes of a template, unless the caller asks for another number.
const AXES: usize = 256;
/// Damping sets in at the variance that each axis would have if the samples spread evenly over as
/// many axes as they can, but over no more than this.
const WIDEST_SPREAD: usize = 500;
/// How much harder the variation within a person is damped than that of the whole gallery.
const WITHIN_PERSON: f32 = 3.0;

/// Returns a mean and a matrix with a column for each axis. A template is `(x - mean) * matrix`,
/// scaled to unit length.
///
/// `features` has a row for each of at least one face, and `people` may say who each is. However
/// few the faces, there are as many axes as asked for, up to the length of a row.
pub fn fit(
    features: ArrayView2<f32>,
    people: Option<&[usize]>,
    axes: Option<usize>,
) -> (Array1<f32>, Array2<f32>) {
    let (count, len) = features.dim();
    let axes = axes.unwrap_or(AXES).min(len);
    let pca = Pca::fit_span(features, axes);
    let total = features.var_axis(Axis(0), 0.0).sum();
    let knee = total / count.min(WIDEST_SPREAD) as f32;
    let mut matrix = &pca.axes * &pca.variances.mapv(|variance| damping(variance, knee));
    if let Some(people) = people {
        let coordinates = product((&features - &pca.mean).view(), matrix.view());
        if let Some(damper) = within_person_damper(coordinates, people) {
            matrix = product(matrix.view(), damper.view());
        }
    }
    let spare = spare_axes(pca.axes.view(), axes);
    // The mean of a few faces is those faces. Drawn towards zero, it leaves them a direction.
    let distinct = (pca.axes.ncols() + 1) as f32;
    let mean = pca.mean * (distinct / (distinct + 1.0));
    (mean, concatenate![Axis(1), matrix, spare].as_standard_layout().into_owned())
}

/// The gain of an axis: 1 well below `knee`, and that of whitening well above it.
fn damping(variance: f32, knee: f32) -> f32 {
    if knee > 0.0 { (1.0 + variance.max(0.0) / knee).sqrt().recip() } else { 1.0 }
}

/// A square matrix that damps the directions in which one person's images differ, if any do.
fn within_person_damper(mut coordinates: Array2<f32>, people: &[usize]) -> Option<Array2<f32>> {
    let mut rows: Vec<usize> = (0..people.len()).collect();
    rows.sort_by_key(|&row| people[row]);
    let mut freedom = 0;
    for images in rows.chunk_by(|&a, &b| people[a] == people[b]) {
        let mean = coordinates.select(Axis(0), images).mean_axis(Axis(0))?;
        for &row in images {
            coordinates.row_mut(row).scaled_add(-1.0, &mean);
        }
        freedom += images.len() - 1;
    }
    if freedom == 0 || coordinates.is_empty() {
        return None;
    }
    let scatter = product(coordinates.t(), coordinates.view());
    let knee = scatter.diag().sum() / freedom.min(coordinates.ncols()) as f32 / WITHIN_PERSON;
    let (values, vectors) = symmetric_eigen(scatter.mapv(f64::from).view());
    let vectors = vectors.mapv(|value| value as f32);
    let damped = &vectors * &values.mapv(|value| damping(value as f32, knee));
    // Turning back keeps the principal axes in order, which a tree on the first few relies on.
    Some(product(damped.view(), vectors.t()))
}

/// Random axes at right angles to `principal`, to make up `axes` in all.
///
/// They keep what a small gallery does not span (Achlioptas, 2003), so that a stranger lies far
/// from all its faces, and faces that are enrolled later differ from each other. At their scale, a
/// full set would preserve lengths; as the gallery grows, they count for less.
fn spare_axes(principal: ArrayView2<f32>, axes: usize) -> Array2<f32> {
    let mut generator = ChaCha8Rng::seed_from_u64(0);
    let size = (axes as f32).sqrt().recip();
    let shape = (principal.nrows(), axes - principal.ncols());
    let random =
        Array2::from_shape_simple_fn(shape, || if generator.random() { size } else { -size });
    let spanned = product(principal, product(principal.t(), random.view()).view());
    random - spanned
}

#[cfg(test)]
mod tests {
    use ndarray::{ArrayView1, s};

    use super::*;

    const LEN: usize = 400;

    /// Rows that, like descriptors, have much in common.
    fn rows(count: usize, seed: u64) -> Array2<f32> {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        Array2::from_shape_simple_fn((count, LEN), || random.random::<f32>())
    }

    fn distance(fitted: &(Array1<f32>, Array2<f32>), rows: [ArrayView1<f32>; 2]) -> f32 {
        let [left, right] = rows.map(|row| {
            let template = (&row - &fitted.0).dot(&fitted.1);
            &template / template.pow2().sum().sqrt()
        });
        (left - right).pow2().sum().sqrt()
    }

    #[test]
    fn tiny_galleries_keep_a_copy_near_and_a_stranger_far() {
        let faces = rows(4, 1);
        let copy = &faces.row(0) + &rows(1, 2).row(0) * 0.02;
        for members in [&[0][..], &[0, 1], &[0, 1, 2], &[0; 50]] {
            let fitted = fit(faces.select(Axis(0), members).view(), Some(members), None);
            assert_eq!(fitted.1.dim(), (LEN, AXES));
            assert!(distance(&fitted, [faces.row(0), copy.view()]) < 0.1, "{members:?}");
            assert!(distance(&fitted, [faces.row(0), faces.row(3)]) > 0.7, "{members:?}");
        }
    }

    #[test]
    fn the_strongest_direction_is_damped() {
        let mut faces = rows(100, 3);
        faces.column_mut(0).mapv_inplace(|value| value * 100.0);
        let (_, matrix) = fit(faces.view(), None, Some(120));
        let gain = |input: usize| matrix.row(input).pow2().sum().sqrt();
        assert!(3.0 * gain(0) < gain(1), "{} against {}", gain(0), gain(1));
    }

    #[test]
    fn labels_damp_what_varies_within_a_person() {
        let people: Vec<_> = (0..60).map(|row| row % 20).collect();
        let mut faces = rows(20, 4).select(Axis(0), &people);
        faces.slice_mut(s![.., ..5]).scaled_add(10.0, &rows(60, 5).slice(s![.., ..5]));
        let [unlabelled, labelled] = [None, Some(&people[..])].map(|people| {
            distance(&fit(faces.view(), people, None), [faces.row(0), faces.row(20)])
        });
        assert!(labelled < 0.7 * unlabelled, "{labelled} against {unlabelled}");
    }
}
