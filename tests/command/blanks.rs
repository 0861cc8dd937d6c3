//! Galleries from which nothing can be learnt.

use crate::support::{run_on, write};

/// Thirty flat JPEG files, made to differ by a comment.
fn flat_files(level: impl Fn(u8) -> u8) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for number in 0..30 {
        let mut file = Vec::new();
        let encoder = jpeg_encoder::Encoder::new(&mut file, 90);
        encoder.encode(&[level(number); 64 * 80], 64, 80, jpeg_encoder::ColorType::Luma).unwrap();
        file.splice(2..2, [0xFF, 0xFE, 0, 3, number]);
        write(folder.path().join(format!("{}/{number}.jpg", number % 27)), file);
    }
    folder
}

#[test]
fn flat_images_panic_under_no_method() {
    let (grey, shades) = (flat_files(|_| 128), flat_files(|number| 8 * number));
    run_on("match --method coefficients", &[&grey.path(), &grey.path()]).exits(2).says("blank");
    let methods = "compact local coefficients eigenfaces lda ica dct dct-pca wavelet-pca dtcwt-kpca glcm gltdm";
    for method in methods.split(' ') {
        for faces in [grey.path(), shades.path()] {
            let run = run_on(&format!("match --format csv --method {method}"), &[&faces, &faces]);
            assert!(run.status <= 2 && !run.stderr.contains("panic"), "{method}: {}", run.stderr);
            assert!(!run.stdout.contains("NaN"), "{method}: {}", run.stdout);
        }
    }
}
