//! Options that several commands share.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use coeface::search::{Metric, Strategy};
use coeface::{Align, Domain, Labels, Method, Parameters, Settings};

/// A parser for one of `choices`, by name.
fn choice<T: Copy + Send + Sync + 'static>(
    choices: &'static [(&'static str, T)],
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(choices.iter().map(|choice| choice.0))
        .map(|name| choices.iter().find(|choice| choice.0 == name).expect("a possible value").1)
}

/// The method, and how it is applied.
#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub struct ModelOptions {
    /// How faces are recognised (default local)
    #[arg(long, help_heading = "Model options")]
    pub method: Option<Method>,
    #[command(flatten)]
    pub tuning: Tuning,
}

/// All that shapes a model but its method.
#[derive(clap::Args)]
#[command(next_help_heading = "Model options", about = None, long_about = None)]
pub struct Tuning {
    /// The distance between templates (default l2)
    #[arg(long, value_parser = choice(&[("l2", Metric::L2), ("l1", Metric::L1), ("cosine", Metric::Cosine)]))]
    pub metric: Option<Metric>,
    /// The decoders (default compressed)
    #[arg(long)]
    pub domain: Option<Domain>,
    /// Whether to look for the face (default auto for local, eigenfaces, lda and ica; else none)
    #[arg(long, value_parser = choice(&[("auto", Align::Auto), ("none", Align::None)]))]
    pub align: Option<Align>,
    /// The length of a template (default: the method's own)
    #[arg(long, value_name = "N")]
    pub dims: Option<usize>,
    /// The labels that training takes for people (default manifest; folder for experiments)
    #[arg(long)]
    pub labels: Option<Labels>,
    /// How the gallery is searched; the results are the same
    #[arg(long, default_value = "auto", value_parser = choice(&[("auto", Strategy::Auto), ("kdtree", Strategy::KdTree), ("scan", Strategy::Scan)]))]
    pub search: Strategy,
    #[command(flatten)]
    pub parameters: Parameters,
}

impl Tuning {
    /// `base`, with whatever the user chose in its place.
    pub fn over(&self, base: Settings) -> Settings {
        let has_parameters = self.parameters != Parameters::default();
        Settings {
            metric: self.metric.unwrap_or(base.metric),
            domain: self.domain.unwrap_or(base.domain),
            align: self.align.or(base.align),
            dims: self.dims.or(base.dims),
            labels: self.labels.unwrap_or(base.labels),
            parameters: if has_parameters { self.parameters.clone() } else { base.parameters },
            ..base
        }
    }
}

impl ModelOptions {
    /// `base`, with whatever the user chose in its place.
    pub fn over(&self, base: Settings) -> Settings {
        self.tuning.over(Settings { method: self.method.unwrap_or(base.method), ..base })
    }
}
