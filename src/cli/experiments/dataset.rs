//! The options that prepare and divide a dataset.

use std::path::Path;

use coeface::eval::{Dataset, Plan, Protocol, Split};

use super::notices::Notices;
use crate::cli::options::Role;

#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub struct DatasetOptions {
    /// Which of each person's images train and enrol, such as 1-5 or 2,4,6 (default: as the
    /// manifest's set column says)
    #[arg(long, value_name = "IMAGES")]
    pub split: Option<Split>,
    /// First move the manifest's eyes to fixed points, crop to 128x128, mask and equalise
    #[arg(long)]
    pub preprocess: bool,
}

impl DatasetOptions {
    pub fn protocol(&self) -> Protocol {
        self.split.clone().map_or(Protocol::Sets, Protocol::Split)
    }

    pub fn open(&self, path: &Path, notices: &mut Notices) -> anyhow::Result<Dataset> {
        notices.progress.begin("reading", None);
        let dataset =
            Dataset::open(Role::Gallery.origin(path), &mut |outcome| notices.see(outcome))?;
        Ok(if self.preprocess { dataset.preprocessed()? } else { dataset })
    }

    /// How the faces were divided and prepared, for a report.
    pub fn describe(&self, protocol: &Protocol, plan: &Plan) -> String {
        let Plan { training, gallery, probes, withheld } = plan;
        let [training, gallery, probes] = [training, gallery, probes].map(Vec::len);
        let mut text = format!(
            "Protocol: {protocol}. Faces: {training} in the training set, {gallery} in the gallery, \
             {probes} as probes."
        );
        if !withheld.is_empty() {
            text += &format!(" Left out of training, being probes too: {}.", withheld.len());
        }
        if self.preprocess {
            text += " Each face was first aligned by its eyes, cropped to 128x128, masked and \
                     equalised.";
        }
        text
    }
}

/// The protocol's plans. The faces that they keep out of training are named.
pub fn plans(
    protocol: &Protocol,
    dataset: &Dataset,
    notices: &Notices,
) -> anyhow::Result<Vec<Plan>> {
    let plans = protocol.plans(dataset)?;
    for &face in plans.iter().flat_map(|plan| &plan.withheld) {
        let id = &dataset.identity(face).id;
        notices
            .progress
            .note(format_args!("warning: {id}: it is also a probe, so it does not train"));
    }
    Ok(plans)
}
