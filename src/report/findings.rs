//! A paper's claims beside what was measured.

use super::Page;
use crate::eval::reproduce::{Claimed, Finding};

impl Page {
    /// Adds a table of findings.
    pub fn findings(&mut self, findings: &[Finding]) -> &mut Self {
        let rows = findings.iter().map(|finding| {
            let claimed = finding.claim.map_or("–".into(), |claim| match claim.claimed {
                Claimed::Figure(figure) => format!("{figure:.2}"),
                Claimed::Words(words) => words.into(),
            });
            let verdict = finding.verdict().unwrap_or("–").into();
            [finding.experiment.clone(), format!("{:.2}", finding.measured), claimed, verdict]
        });
        self.heading("Measured beside claimed")
            .paragraph(
                "A claimed rate holds unless it lies above the 95% interval of the measured one.",
            )
            .table(["Experiment", "Measured", "Claimed", "Verdict"], rows)
    }
}
