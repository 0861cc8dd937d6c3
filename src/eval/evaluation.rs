//! Follows probes through a matcher, and keeps a small record of each.

use std::collections::{BTreeMap, HashMap};
use std::sync::atomic::{AtomicUsize, Ordering};

use super::matcher::{Extent, Search};
use super::{Matcher, Summary, limits};
use crate::Error;
use crate::job::{Input, Outcome, stream};
use crate::model::{Digest, Workspace, digest};
use crate::source::{Identity, Record};

/// The least rank to which the cumulative match characteristic runs, if the gallery is that large.
const CURVE_RANKS: usize = 50;

/// Choices about what is measured.
#[derive(Clone, Copy, Debug)]
pub struct Measures {
    /// The k of rank-k.
    pub top: usize,
    /// The false positive identification rate at which FNIR is taken.
    pub fpir: f64,
    /// The number of nearest faces that vote on a probe's person.
    pub voters: usize,
}

impl Default for Measures {
    fn default() -> Self {
        Self { top: 5, fpir: 0.01, voters: 1 }
    }
}

/// One probe in one run.
pub(super) struct Trial {
    pub run: usize,
    set: Option<String>,
    group: Option<String>,
    /// Whether the face has already been counted in another set, as FERET's dup2 are in dup1.
    is_repeat: bool,
    /// `None` if the probe was skipped.
    pub search: Option<Search>,
}

/// The results of one or more runs, such as the repeats of a random split.
pub struct Evaluation {
    measures: Measures,
    runs: usize,
    /// The deepest rank that is known.
    depth: usize,
    trials: Vec<Trial>,
    /// Of the mated and of the non-mated distances, how many are kept and at what stride.
    kept: [usize; 2],
    strides: [usize; 2],
}

impl Evaluation {
    /// An evaluation with no probes yet.
    pub fn new(measures: Measures) -> Self {
        Self { measures, runs: 0, depth: 1, trials: Vec::new(), kept: [0; 2], strides: [1; 2] }
    }

    /// Searches for each of `probes`. `observe` gets each one's template, for [`Matcher::scores`],
    /// in the order of the probes; the run stops at its first error.
    pub fn run<E: From<Error>>(
        &mut self,
        matcher: &Matcher,
        probes: impl Iterator<Item: Input> + Send,
        mut observe: impl FnMut(Outcome<Vec<f32>>) -> Result<(), E>,
    ) -> Result<(), E> {
        let Measures { top, voters, .. } = self.measures;
        let depth = top.max(CURVE_RANKS).min(matcher.members().len());
        // The threads follow the strides only to save work; what is kept is decided here.
        let shared = self.strides.map(AtomicUsize::new);
        let search = |workspace: &mut Workspace, records: &[Record]| {
            let strides = shared.each_ref().map(|stride| stride.load(Ordering::Relaxed));
            matcher.search(records, Extent { depth, voters, strides }, workspace)
        };
        let (start, mut first_sets) = (self.trials.len(), HashMap::new());
        stream(probes, search, |outcome| match outcome {
            Outcome::Done { identity, mut warnings, value } => {
                self.push(&identity, Some(value.search), &mut first_sets);
                for (shared, stride) in shared.iter().zip(self.strides) {
                    shared.store(stride, Ordering::Relaxed);
                }
                warnings.extend(value.warning);
                observe(Outcome::Done { identity, warnings, value: value.template })
            }
            Outcome::Skipped(skip) => {
                self.push(&skip.identity, None, &mut first_sets);
                observe(Outcome::Skipped(skip))
            }
            Outcome::PassedOver => observe(Outcome::PassedOver),
        })?;
        (self.runs, self.depth) = (self.runs + 1, self.depth.max(depth));

        let searches = || self.trials[start..].iter().filter_map(|trial| trial.search.as_ref());
        let problem = if searches().next().is_none() {
            "no probe could be matched".into()
        } else if !searches().any(|search| search.is_mated) {
            format!(
                "no probe has the label of a gallery face, such as {:?}, so none can be right; put \
                 each person's images in a folder named alike on both sides, or give manifests \
                 with a label column",
                matcher.members()[0].label
            )
        } else {
            return Ok(());
        };
        Err(Error::Settings(problem).into())
    }

    fn push(
        &mut self,
        identity: &Identity,
        mut search: Option<Search>,
        first_sets: &mut HashMap<Digest, String>,
    ) {
        let is_repeat = identity.set.as_deref().map(str::to_lowercase).is_some_and(|set| {
            *first_sets.entry(digest(identity.id.as_bytes())).or_insert_with(|| set.clone()) != set
        });
        for (kind, distances) in search.iter_mut().flat_map(|new| &mut new.distances).enumerate() {
            self.kept[kind] += distances.thin(self.strides[kind]);
        }
        let (set, group) = (identity.set.clone(), identity.group.clone());
        self.trials.push(Trial { run: self.runs, set, group, is_repeat, search });
        for (kind, (kept, stride)) in self.kept.iter_mut().zip(&mut self.strides).enumerate() {
            while *kept > limits::DISTANCES {
                *stride *= 2;
                let searches = self.trials.iter_mut().filter_map(|trial| trial.search.as_mut());
                *kept = searches.map(|search| search.distances[kind].thin(*stride)).sum();
            }
        }
    }

    fn distinct(&self) -> impl Iterator<Item = &Trial> {
        self.trials.iter().filter(|trial| !trial.is_repeat)
    }

    fn summarize(&self, trials: &[&Trial]) -> Summary {
        Summary::new(trials, self.measures, self.depth)
    }

    /// The result over all probes. A face that is in several sets counts once.
    pub fn overall(&self) -> Summary {
        self.summarize(&self.distinct().collect::<Vec<_>>())
    }

    /// The overall result, then each probe set's, then each group's.
    pub fn summaries(&self) -> Vec<Summary> {
        let (mut sets, mut groups) = (BTreeMap::<_, Vec<_>>::new(), BTreeMap::<_, Vec<_>>::new());
        for trial in &self.trials {
            if let Some(set) = &trial.set {
                sets.entry(set.to_lowercase()).or_default().push(trial);
            }
            if let (Some(group), false) = (&trial.group, trial.is_repeat) {
                groups.entry(group).or_default().push(trial);
            }
        }
        let sets = sets.into_values().map(|trials| Summary {
            set: trials.iter().filter_map(|trial| trial.set.as_ref()).min().cloned(),
            ..self.summarize(&trials)
        });
        let groups = (groups.into_iter()).map(|(group, trials)| Summary {
            group: Some(group.clone()),
            ..self.summarize(&trials)
        });
        std::iter::once(self.overall()).chain(sets).chain(groups).collect()
    }

    /// Whether each probe, in order, was found at rank 1.
    pub fn hits(&self) -> Vec<bool> {
        let rank = |trial: &Trial| trial.search.as_ref().and_then(|search| search.rank);
        self.distinct().map(|trial| rank(trial) == Some(1)).collect()
    }

    /// Whether there were too many distances to keep, so that EER and DET rest on a sample.
    pub fn is_sampled(&self) -> bool {
        self.strides != [1; 2]
    }
}
