//! Using a stored model with the settings of the day.

use super::extractor::Extractor;
use super::{Model, Parameters, Settings};
use crate::Error;
use crate::job::View;

impl Model {
    /// The model under `wanted` settings. They may differ from its own only in what leaves
    /// templates comparable; any other difference is named. A model that runs a network loads it
    /// here, from where it last was unless `wanted` names another place.
    pub fn adopt(mut self, wanted: &Settings) -> Result<Self, Error> {
        let own = &self.settings;
        let preset = match &self.extractor {
            Extractor::Neural(network) => Some(network.preset()),
            _ => None,
        };
        // The network is told by its hash, and not by its path.
        let options = |settings: &Settings| Parameters {
            network: None,
            preset: None,
            ..settings.parameters.clone()
        };
        let names_network = wanted.parameters.network != own.parameters.network
            && wanted.parameters.network.is_some();
        let differences = [
            ("--method", own.method != wanted.method),
            ("--metric", own.metric != wanted.metric),
            ("--domain", own.domain != wanted.domain && own.view() == View::Coefficients),
            ("--align", own.view() != wanted.view()),
            ("--dims", wanted.dims != own.dims && wanted.dims != Some(self.dims())),
            ("--labels", own.labels != wanted.labels),
            ("--network", names_network && preset.is_none()),
            ("--preset", preset.zip(wanted.parameters.preset).is_some_and(|(a, b)| a != b)),
            ("an option of the method", options(own) != options(wanted)),
        ];
        if let Some((option, _)) = differences.into_iter().find(|&(_, differs)| differs) {
            return Err(Error::Settings(format!(
                "{option} conflicts with the gallery, which was made by --method {}; leave it \
                 out, or enrol into a new gallery",
                own.method
            )));
        }
        if let Extractor::Neural(network) = &mut self.extractor {
            let named = wanted.parameters.network.as_deref().filter(|_| names_network);
            *network = network.reopen(named.unwrap_or(network.path())).map_err(Error::Settings)?;
            // Retraining under these settings must find the same file, from any folder.
            self.settings.parameters.network = Some(network.path().to_owned());
        }
        self.settings.domain = wanted.domain;
        Ok(self)
    }
}
