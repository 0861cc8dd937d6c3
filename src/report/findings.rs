//! A paper's claims beside what was measured.

use super::Page;
use coeface::eval::reproduce::{Claimed, Finding};

impl Page {
    /// Adds a table of findings.
    pub fn findings(&mut self, findings: &[Finding]) -> &mut Self {
        let rows = findings.iter().map(|finding| {
            let decimals = finding.decimals();
            let claimed = finding.claim.map_or("–".into(), |claim| match claim.claimed {
                Claimed::Figure(figure) => format!("{figure:.decimals$}"),
                Claimed::Words(words) => words.into(),
            });
            let verdict = finding.claim.map_or("–", |claim| claim.verdict.name()).into();
            [
                finding.experiment.clone(),
                format!("{:.decimals$}", finding.measured),
                claimed,
                verdict,
            ]
        });
        self.heading("Measured beside claimed")
            .paragraph(
                "A claimed rate holds unless it lies above the 95% interval of the measured one. \
                 A lead of less than a point, either way, is unclear.",
            )
            .table(["Experiment", "Measured", "Claimed", "Verdict"], rows)
    }
}
