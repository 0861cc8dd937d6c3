//! The report of a benchmark.

use super::Page;
use coeface::Stage;
use coeface::bench::{Comparison, Timing};

impl Page {
    /// Adds each route's time by stage.
    pub fn stages(&mut self, Comparison { timings, .. }: &Comparison) -> &mut Self {
        let spent = |timing: &Timing, stage| {
            timing.stages.iter().find(|one| one.0 == stage).map(|one| one.1)
        };
        let ran = |&stage: &Stage| timings.iter().any(|timing| spent(timing, stage).is_some());
        let row = |name: &str, time: &dyn Fn(&Timing) -> Option<f64>| {
            let cells = timings
                .iter()
                .map(|one| time(one).map_or("–".into(), |time| format!("{time:.1}")));
            std::iter::once(name.to_owned()).chain(cells).collect::<Vec<_>>()
        };
        let rows = Stage::ALL
            .into_iter()
            .filter(ran)
            .map(|stage| row(stage.name(), &|one| spent(one, stage)));
        let header = std::iter::once("Stage").chain(timings.iter().map(|one| one.route.name()));
        self.heading("Microseconds per image")
            .table(header, rows.chain([row("total", &|timing| Some(timing.total))]))
            .paragraph(
                "The compressed route stops at the quantized coefficients (entropy). The pixel \
                 route decodes in full by OpenJPEG or jpeg-decoder (decode), and the pixel-reduced \
                 route tells them to decode at a reduced size. The files are in memory, and each \
                 route's best round is shown.",
            );
        self.bars(timings.iter().map(|one| (one.route.name(), one.total)), "µs")
    }
}
