//! Yes or no, at a known rate of false matches.

mod pairs;
mod rule;

pub use self::rule::Policy;
pub(crate) use self::rule::{CROWD, Rule};

/// Whether two faces are taken for one person.
///
/// ```
/// use coeface::source::{Record, Source};
/// use coeface::{Decision, Model, Settings};
///
/// let model = Model::train(Source::open("corpora/demo/gallery")?, &Settings::default(), |_| {})?;
/// let face = |name| std::fs::read(format!("corpora/orl/{name}.jp2")).map(|it| Record::new(name, "", it));
/// let distance = model.distance(&[face("s2/6")?, face("s2/7")?])?;
/// assert_eq!(Decision::of(distance, model.threshold(0.01, 1)), Decision::Match);
/// # Ok::<_, Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decision {
    /// They are nearer than strangers come, except at the chosen rate.
    Match,
    /// They are not that near. They may still be one person.
    NotFound,
    /// The model was calibrated on too few people to tell how near strangers come.
    Undecided,
}

impl Decision {
    /// The decision on a `distance`, given a [`Model::threshold`](crate::Model::threshold) or that of an
    /// [`Answer`](crate::gallery::Answer).
    pub fn of(distance: f32, threshold: Option<f32>) -> Self {
        match threshold {
            Some(threshold) if distance <= threshold => Self::Match,
            Some(_) => Self::NotFound,
            None => Self::Undecided,
        }
    }

    /// The name used in output.
    pub fn name(self) -> &'static str {
        ["match", "not found", "undecided"][self as usize]
    }
}
