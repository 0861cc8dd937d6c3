//! The public test files: the conformance suite, and files from many encoders.

use std::path::Path;

use super::*;
use crate::codec::{Fault, Resolution};

#[test]
#[ignore = "needs ../shared/formats"]
fn public_files_give_openjpegs_planes_at_every_reduction() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/formats/jpeg2000");
    let manifest = std::fs::read_to_string(folder.join("manifest.tsv")).unwrap();
    let mut compared = 0;
    for line in manifest.lines().skip(1) {
        let name = line.split('\t').next().unwrap();
        let file = std::fs::read(folder.join(name)).unwrap();
        if name.contains("truncated") {
            assert_eq!(describe(&file).unwrap_err().fault, Fault::Truncated);
            continue;
        }
        let description = describe(&file).unwrap_or_else(|error| panic!("{name}: {error}"));
        if line.contains("+HT") {
            let error = decode(&file, Request::exact(Components::Luma, 0), |_| ()).unwrap_err();
            assert!(error.fault == Fault::Unsupported && error.detail.contains("HTJ2K"), "{name}");
            let luma = openjpeg::luma(&file, Resolution::Reduced(0)).unwrap();
            assert_eq!(luma.samples.dim(), (description.height, description.width));
            continue;
        }
        // The finest levels of the large files would take minutes, and hold nothing new.
        let finest = (file.len().max(description.width * description.height / 4) / 100_000)
            .checked_ilog(4)
            .map_or(0, |n| n + 1);
        for reduction in finest as u8.. {
            let outcome = decode(&file, Request::exact(Components::All, reduction), |image| {
                assert_equals_openjpeg(image, &file, reduction, name);
                if reduction > 5 {
                    return;
                }
                let theirs = openjpeg::rgb(&file, Resolution::Reduced(reduction)).unwrap();
                for (ours, theirs) in image.rgb().iter().zip(&theirs) {
                    let difference = largest_difference(&ours.samples, &theirs.samples);
                    assert!(
                        difference < 2.0 || image.view.colour.is_indexed(),
                        "{name}: colours off by {difference}"
                    );
                }
            });
            if let Err(error) = outcome {
                assert!(error.fault == Fault::Unavailable && reduction > 0, "{name}: {error}");
                break;
            }
            compared += 1;
        }
    }
    assert!(compared > 300, "{compared}");
}
