//! `--method neural` and `export faces`.

#[cfg(feature = "neural")]
mod converters;
mod crops;
#[cfg(feature = "neural")]
mod networks;
#[cfg(feature = "neural")]
mod onnx;

#[cfg(feature = "neural")]
pub use self::networks::tiny;

#[cfg(not(feature = "neural"))]
#[test]
fn a_build_without_the_feature_says_so() {
    crate::support::run("dedupe corpora/demo --same person --method neural --network x.onnx")
        .exits(2)
        .says("without the Cargo feature `neural`");
}
