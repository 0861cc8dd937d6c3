//! Progress for experiments, which read one file many times but should name it once.

use std::collections::HashSet;

use coeface::Outcome;

use crate::cli::output::Progress;

#[derive(Default)]
pub struct Notices {
    pub progress: Progress,
    /// What has been said, each with whether it was of a skip.
    named: HashSet<(String, bool)>,
}

impl Notices {
    pub fn see<T>(&mut self, outcome: &Outcome<T>) {
        let is_news = match outcome {
            Outcome::Done { identity, warnings, .. } => {
                warnings.is_empty() || self.named.insert((identity.id.clone(), false))
            }
            Outcome::Skipped(skip) => self.named.insert((skip.to_string(), true)),
            Outcome::PassedOver => true,
        };
        if is_news {
            self.progress.see(outcome);
        }
    }
}
