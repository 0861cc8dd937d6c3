//! The parsers of coeface, compiled without the crate's heavy dependencies, and the checks that
//! the targets make.

#![allow(dead_code, unused_imports, reason = "some items serve only modules that are left out")]

#[path = "../../src/codec/mod.rs"]
pub mod codec;
#[path = "../../src/container/mod.rs"]
pub mod container;
#[path = "../../src/limits.rs"]
mod limits;
#[path = "../../src/pixel"]
mod pixel {
    pub mod jpeg2000;
}
#[path = "../../src/plane.rs"]
pub mod plane;
#[path = "../../src/simd.rs"]
mod simd;
#[path = "../../src/transform"]
mod transform {
    pub mod block_dct;
    pub mod lifting;
}

use codec::{Components, Request, Resolution};

/// Larger images are only described: they are slow, and reach no further code.
pub const MOST_SAMPLES: usize = 1 << 18;

/// What matching, `--method coefficients` and `export` ask for.
pub fn requests() -> [Request; 6] {
    let matching = |samples| Request {
        components: Components::Luma,
        resolution: Resolution::AtLeast(samples),
        tolerance: 4.0,
    };
    [
        matching(1),
        matching(8),
        Request::exact(Components::Luma, 0),
        Request::exact(Components::All, 0),
        Request::exact(Components::All, 2),
        Request::exact(Components::One(1), 1),
    ]
}

/// Sends a file through the fence and, if it passes, through OpenJPEG.
pub fn check_fence(file: &[u8]) {
    use codec::jpeg2000::{Checked, describe};

    let Ok(Checked { codestream, .. }) = Checked::new(file) else { return };
    // Without the bytes that were left out, the budget may no longer suffice.
    let is_over_budget = |error: &codec::DecodeError| error.fault == codec::Fault::TooLarge;
    let again = Checked::new(&codestream);
    if again.as_ref().is_err_and(is_over_budget) {
        return;
    }
    assert!(again.unwrap().codestream == codestream, "a second pass changes the codestream");
    let image = describe(&codestream).unwrap();
    assert!(image.warnings.is_empty(), "{:?}", image.warnings);
    if image.width * image.height * image.components <= MOST_SAMPLES / 4 {
        _ = pixel::jpeg2000::rgb(file, Resolution::Reduced(0));
    }
    if image.width * image.height * image.components <= 16 * MOST_SAMPLES {
        _ = pixel::jpeg2000::luma(file, Resolution::AtLeast(1 + file.len() % 16));
    }
}

/// Defines a fuzz target for the decoder in module `$codec`. Each input is decoded twice in one
/// batch, on either side of a cut copy. Nothing may panic, and the two must come out the same.
#[macro_export]
macro_rules! decoder_target {
    ($codec:ident) => {
        libfuzzer_sys::fuzz_target!(|file: &[u8]| {
            use $crate::codec::{Components, SparseLuma, $codec};

            let Ok(image) = $codec::describe(file) else { return };
            if image.width * image.height * image.components > $crate::MOST_SAMPLES {
                return;
            }
            let batch = [file, &file[..file.len() * 7 / 8], file];
            let mut decoder = $codec::Decoder::default();
            // Two requests for each input keep runs short; the length picks the second.
            let requests = $crate::requests();
            for request in [requests[0], requests[1 + file.len() % (requests.len() - 1)]] {
                let is_whole = request == $crate::codec::Request::exact(request.components, 0);
                let mut results = [None, None, None];
                decoder.decode(&batch, &request, &mut |index, decoded| {
                    let planes = decoded.map(|decoded| match request.components {
                        Components::One(component) => vec![decoded.component(component)],
                        Components::Luma => {
                            if is_whole {
                                _ = decoded.sparse_luma(&mut SparseLuma::default());
                            }
                            vec![decoded.luma().samples]
                        }
                        Components::All => {
                            if is_whole {
                                decoded.arrays();
                            }
                            decoded.rgb().map(|plane| plane.samples).to_vec()
                        }
                    });
                    assert!(results[index].replace(planes).is_none(), "a file came twice");
                });
                assert!(results.iter().all(Option::is_some), "a file was left out");
                // NaN is unequal to itself, so this also refuses samples that are not numbers.
                assert!(results[0] == results[2], "one file gave two results");
            }
        });
    };
}
