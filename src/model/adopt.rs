//! Using a stored model with the settings of the day.

use super::recipe::View;
use super::{Model, Settings};
use crate::Error;

impl Model {
    /// The model under `wanted` settings. They may differ from its own only in what leaves
    /// templates comparable; any other difference is named.
    pub fn adopt(self, wanted: &Settings) -> Result<Self, Error> {
        let own = &self.settings;
        let differences = [
            ("--method", own.method != wanted.method),
            ("--metric", own.metric != wanted.metric),
            ("--domain", own.domain != wanted.domain && own.view() == View::Coefficients),
            ("--align", own.view() != wanted.view()),
            ("--dims", wanted.dims != own.dims && wanted.dims != Some(self.dims())),
            ("--labels", own.labels != wanted.labels),
            ("an option of the method", own.parameters != wanted.parameters),
        ];
        if let Some((option, _)) = differences.into_iter().find(|&(_, differs)| differs) {
            return Err(Error::Settings(format!(
                "{option} conflicts with the gallery, which was made by --method {}; leave it \
                 out, or enrol into a new gallery",
                own.method
            )));
        }
        let settings = Settings { domain: wanted.domain, ..self.settings };
        Ok(Self { settings, ..self })
    }
}
