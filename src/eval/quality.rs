//! What compression costs, in the image and in recognition.

use crate::plane::Plane;

/// The mean squared difference between two planes of one size.
pub fn mean_squared_error(original: &Plane, decoded: &Plane) -> f64 {
    assert_eq!(original.dim(), decoded.dim(), "the planes must have one size");
    let squares = original.iter().zip(decoded).map(|(a, b)| f64::from(a - b).powi(2));
    squares.sum::<f64>() / original.len() as f64
}

/// The peak signal-to-noise ratio of samples from 0 to 255, in decibels; infinite for no error.
pub fn psnr(mean_squared_error: f64) -> f64 {
    10.0 * (255.0 * 255.0 / mean_squared_error).log10()
}

/// The normalized recognition rate: rank-1 with compression over rank-1 without it, for one method
/// and split. The definition is this project's, as the paper gives none. `None` if nothing was
/// recognised without compression.
pub fn normalized_recognition_rate(compressed: f64, uncompressed: f64) -> Option<f64> {
    (uncompressed > 0.0).then(|| compressed / uncompressed)
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;

    #[test]
    fn an_error_of_a_tenth_of_the_peak_is_twenty_decibels() {
        let original = array![[100.0, 200.0]];
        assert_eq!(psnr(mean_squared_error(&original, &array![[125.5, 174.5]])), 20.0);
        assert_eq!(psnr(mean_squared_error(&original, &original)), f64::INFINITY);
    }

    #[test]
    fn a_rate_needs_a_baseline_to_be_normalized() {
        assert_eq!(normalized_recognition_rate(0.25, 0.5), Some(0.5));
        assert_eq!(normalized_recognition_rate(0.25, 0.0), None);
    }
}
