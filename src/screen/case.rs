//! What is found of an application.

use crate::source::Identity;

/// What was found of an application. They are in order of how soon an examiner should see them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Finding {
    /// The same photograph stands under another label.
    PhotoReused,
    /// The face matches a person with another label, in the register or the batch.
    OtherIdentity,
    /// The label is in the register, and the face does not pass for that person.
    Mismatch,
    /// There is no usable face, or the file is bad.
    Unusable,
    /// The label is not in the register.
    New,
    /// The label is in the register, and the face passes for that person.
    Confirmed,
}

impl Finding {
    /// The name used in output.
    pub fn name(self) -> &'static str {
        ["photo reused", "other identity", "mismatch", "unusable", "new", "confirmed"]
            [self as usize]
    }

    /// Whether an examiner has to look at the application.
    pub fn needs_examiner(self) -> bool {
        self < Self::New
    }
}

/// The face that a finding is about.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Counterpart {
    /// Which face it is, and whose.
    pub identity: Identity,
    /// Whether it is another application, and not a face of the register.
    pub is_in_batch: bool,
    /// Its distance from the applicant's.
    pub distance: f32,
}

/// One finding.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Row {
    /// What was found.
    pub finding: Finding,
    /// The nearest face of the person concerned, if there is one.
    pub counterpart: Option<Box<Counterpart>>,
    /// The greatest distance that would pass, where the finding rests on one.
    pub threshold: Option<f32>,
    /// The grounds, in words.
    pub reason: String,
}

/// An application and its findings.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Case {
    /// The photograph, and the label that is claimed with it.
    pub application: Identity,
    /// First the one that says whether the claim holds, and then any about other labels.
    pub rows: Vec<Row>,
}
