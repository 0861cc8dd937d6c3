//! The main paper's claims: no loss of recognition, and less time.

use super::{Claimed, Finding, Reproduction};
use crate::eval::split::Split;
use crate::eval::statistics::mean;
use crate::eval::sweep::{Design, Measured, Sweep};
use crate::eval::{Dataset, Observer, Plan, Protocol};
use crate::job::Domain;
use crate::{Error, Method, Parameters, Settings};

/// The least NRR that we take for "will not deteriorate".
const LEAST_NRR: f64 = 0.95;
const SIGNIFICANCE: f64 = 0.05;

/// The places of the two readings among the sweep's methods.
const WEIGHTED: usize = 0;
const UNWEIGHTED: usize = 1;

pub fn run(
    dataset: &Dataset,
    plan: Option<Plan>,
    observe: Observer,
) -> Result<Reproduction, Error> {
    let plan = match plan {
        Some(plan) => plan,
        None => {
            Protocol::Split(Split::of(1..=dataset.most_images()? / 2)).plans(dataset)?.remove(0)
        }
    };
    let readings = [false, true].map(|unweighted| Settings {
        method: Method::Coefficients,
        uncalibrated: true,
        parameters: Parameters { unweighted, ..Parameters::default() },
        ..Settings::default()
    });
    let sweep = Sweep::run(dataset, &plan, Design::new(readings.into()), observe)?;
    Ok(Reproduction { findings: findings(&sweep), sweep: Some(sweep) })
}

fn findings(sweep: &Sweep) -> Vec<Finding> {
    let baseline = &sweep.baselines[WEIGHTED];
    let mut findings =
        vec![Finding::new("uncompressed, rank-1 %", 100.0 * baseline.summaries[0].rank1)];
    let mut significant_losses = 0;
    for point in &sweep.points {
        let at = &point.compression;
        let rate = format!("{} at {} bpp", at.codec.title(), at.bpp);
        if !at.is_reached() {
            findings.push(Finding::new(format!("{rate}, unreachable: nearest bpp"), at.actual_bpp));
        }
        for (name, method, domain) in [
            ("decompressed", WEIGHTED, Domain::Pixel),
            ("weighted", WEIGHTED, Domain::Compressed),
            ("unweighted", UNWEIGHTED, Domain::Compressed),
        ] {
            let Some(cell) = point.measured(method, domain) else { continue };
            let Some(nrr) = cell.nrr[0] else { continue };
            let mut finding = Finding::new(format!("{rate}, {name}, NRR"), nrr);
            if domain == Domain::Compressed {
                significant_losses += u32::from(nrr < 1.0 && cell.mcnemar < SIGNIFICANCE);
                finding =
                    finding.claiming(Claimed::Words("no loss: 0.95 or more"), nrr >= LEAST_NRR);
            }
            findings.push(finding);
        }
    }
    findings.push(
        Finding::new("losses that McNemar's test finds at 5%, cells", significant_losses.into())
            .claiming(Claimed::Words("no change: 0"), significant_losses == 0),
    );

    let faster = |experiment: String, ratio: f64| {
        Finding::new(experiment, ratio).claiming(Claimed::Words("faster: above 1"), ratio > 1.0)
    };
    for &codec in &sweep.design.codecs {
        let points = sweep.points.iter().filter(|point| point.compression.codec == codec);
        let pairs = points.filter_map(|point| {
            let [ours, theirs] =
                [Domain::Compressed, Domain::Pixel].map(|it| point.measured(WEIGHTED, it));
            Some([ours?, theirs?])
        });
        let means = |figure: fn(&Measured) -> f64| {
            [0, 1].map(|side| mean(pairs.clone().map(|pair| figure(pair[side]))))
        };
        if pairs.clone().next().is_some() {
            let [ours, theirs] = means(|cell| 100.0 * cell.summaries[0].rank1);
            findings.push(Finding::lead(
                &format!("{}, weighted over decompressed", codec.title()),
                ours,
                theirs,
            ));
            let [ours, theirs] = means(|cell| cell.times.total);
            findings.push(faster(
                format!("{}, speed over a full decode, ratio", codec.title()),
                theirs / ours,
            ));
        }
    }
    let ratio = baseline.times.scan / baseline.times.kd_tree;
    findings.push(faster("kd-tree's speed over a scan, ratio".into(), ratio));
    findings
}
