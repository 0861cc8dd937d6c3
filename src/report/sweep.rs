//! The report of a sweep across bitrates.

use super::accuracy::{curves, name, percent, rank1};
use super::{Axis, Chart, Page, Picture};
use coeface::eval::sweep::{Codec, Compression, Measured, Point, Sweep, Times};
use coeface::{Domain, Method};

fn decimal(value: impl Into<Option<f64>>, places: usize) -> String {
    value.into().map_or("–".into(), |value| format!("{value:.places$}"))
}

fn rate_axis() -> Axis {
    Axis::logarithmic("Bits per pixel")
}

/// The charts of a sweep.
#[derive(Clone, Copy)]
struct Charts<'a>(&'a Sweep);

impl<'a> Charts<'a> {
    fn method_name(self, method: usize) -> String {
        let settings = &self.0.design.methods[method];
        let is_unweighted =
            settings.method == Method::Coefficients && settings.parameters.unweighted;
        format!("{}{}", settings.method, if is_unweighted { ", unweighted" } else { "" })
    }

    /// A codec's points by rising rate.
    fn points_of(self, codec: Codec) -> Vec<&'a Point> {
        let mut points: Vec<_> =
            self.0.points.iter().filter(|at| at.compression.codec == codec).collect();
        points.sort_by(|a, b| a.compression.bpp.total_cmp(&b.compression.bpp));
        points
    }

    fn against_rate(
        self,
        mut chart: Chart,
        method: usize,
        value: fn(&Measured) -> Option<f64>,
    ) -> Chart {
        for &codec in &self.0.design.codecs {
            for &domain in &self.0.design.domains {
                let points = self.points_of(codec).into_iter().map(|point| {
                    let value = point.measured(method, domain).and_then(value);
                    (point.compression.bpp, value.unwrap_or(f64::NAN))
                });
                let name = format!("{}, {} domain", codec.title(), domain.name());
                match domain {
                    Domain::Compressed => chart.line(&name, points),
                    Domain::Pixel => chart.dashed_line(&name, points),
                };
            }
        }
        chart
    }

    fn nrr_chart(self, method: usize) -> Chart {
        let title = format!("NRR of {}", self.method_name(method));
        // All methods share one scale, so that their charts can be compared by eye.
        let cells = self.0.points.iter().flat_map(|point| &point.cells);
        let all = cells.filter_map(|cell| cell.result.as_ref().ok()?.nrr[0]).chain([0.9, 1.0]);
        let y = all.fold(Axis::linear("Rank-1 / rank-1 uncompressed"), Axis::including);
        self.against_rate(Chart::new(&title, rate_axis(), y), method, |cell| cell.nrr[0])
    }

    /// A row of NRR at each rate for each codec, domain and method, so that methods are neighbours.
    fn nrr_rows(self) -> Vec<Vec<String>> {
        let (Sweep { design, baselines, .. }, mut rows) = (self.0, Vec::new());
        for &codec in &design.codecs {
            let points = self.0.points.iter().filter(|at| at.compression.codec == codec);
            for &domain in &design.domains {
                rows.extend(baselines.iter().enumerate().map(|(method, baseline)| {
                    let (name, rank1) = (self.method_name(method), baseline.summaries[0].rank1);
                    let key = [codec.title().into(), domain.name().into(), name, percent(rank1)];
                    let nrr = |point: &Point| point.measured(method, domain)?.nrr[0];
                    key.into_iter().chain(points.clone().map(|at| decimal(nrr(at), 3))).collect()
                }));
            }
        }
        rows
    }

    fn time_chart(self, method: usize) -> Chart {
        let title = format!("Time of {}", self.method_name(method));
        let y = Axis::linear("Microseconds per probe").including(0.0);
        self.against_rate(Chart::new(&title, rate_axis(), y), method, |cell| Some(cell.times.total))
    }

    fn psnr_chart(self) -> Chart {
        let mut chart = Chart::new("Image quality", rate_axis(), Axis::linear("PSNR, dB"));
        for &codec in &self.0.design.codecs {
            let rates = self.points_of(codec).into_iter().map(|point| &point.compression);
            chart.line(
                codec.title(),
                rates.filter(|at| at.is_reached()).map(|at| (at.bpp, at.psnr)),
            );
        }
        chart
    }

    /// The curves without compression, and at each codec's lowest rate.
    fn curves(self, method: usize) -> [Chart; 2] {
        let mut lines = vec![("uncompressed".to_owned(), &self.0.baselines[method].summaries[0])];
        for &codec in &self.0.design.codecs {
            for &domain in &self.0.design.domains {
                lines.extend(self.points_of(codec).into_iter().find_map(|point| {
                    let (bpp, summary) =
                        (point.compression.bpp, &point.measured(method, domain)?.summaries[0]);
                    Some((
                        format!("{} at {bpp} bpp, {} domain", codec.title(), domain.name()),
                        summary,
                    ))
                }));
            }
        }
        curves(&format!(" of {}", self.method_name(method)), &lines)
    }
}

fn example(compression: &Compression) -> Picture {
    let Compression { bpp, actual_bpp, psnr, quality, example, .. } = compression;
    if !compression.is_reached() {
        return Picture::missing(&format!("{bpp} bpp: unreachable\nnearest {actual_bpp:.3}"));
    }
    let quality = quality.map_or(String::new(), |quality| format!("\nquality {quality}"));
    Picture::grey(&format!("{bpp} bpp\n{psnr:.1} dB{quality}"), example)
}

impl Page {
    /// Adds all that a sweep found.
    pub fn sweep(&mut self, sweep: &Sweep) -> &mut Self {
        let methods = || 0..sweep.baselines.len();
        self.paragraph(if sweep.design.probes_only {
            "Only the probes are compressed. The method coefficients needs coefficients on both \
             sides, so in the compressed domain its training set and gallery are encoded at the \
             codec's finest setting."
        } else {
            "The training set, the gallery and the probes are compressed alike."
        });
        self.heading("Recognition and image quality").paragraph(
            "The normalized recognition rate (NRR) is rank-1 with compression over rank-1 on the \
             uncompressed images, for the same method and split. In the compressed domain a method \
             starts from the quantized coefficients; in the pixel domain, from a full decode by \
             OpenJPEG or jpeg-decoder. Rates count whole files, and one is reached if the set's \
             mean is within 6% of it. PSNR is that of the set's mean squared error.",
        );
        let charts = methods().map(|method| Charts(sweep).nrr_chart(method));
        self.charts(&charts.chain([Charts(sweep).psnr_chart()]).collect::<Vec<_>>());
        let key = ["Codec", "Domain", "Method", "Uncompressed rank-1, %"].map(String::from);
        let rates = sweep.design.rates.iter().map(|bpp| format!("NRR at {bpp} bpp"));
        self.table(key.into_iter().chain(rates), Charts(sweep).nrr_rows());
        for &codec in &sweep.design.codecs {
            let original = Picture::grey("Uncompressed", &sweep.example);
            let rates =
                Charts(sweep).points_of(codec).into_iter().rev().map(|at| example(&at.compression));
            self.strip(codec.title(), &std::iter::once(original).chain(rates).collect::<Vec<_>>());
        }

        self.heading("Time").paragraph(
            "From a file in memory to its nearest gallery face, on one thread: the best of at least \
             three rounds, with nothing else of the sweep running. The pixel domain decodes at \
             full size; the bench command also times decoding at a reduced size.",
        );
        self.charts(&methods().map(|method| Charts(sweep).time_chart(method)).collect::<Vec<_>>());
        self.paragraph("The search alone, by a kd-tree and by a scan. Both find the same faces.");
        let search = sweep.baselines.iter().enumerate().map(|(method, baseline)| {
            let (model, Times { kd_tree, scan, .. }) = (&baseline.model, baseline.times);
            [
                Charts(sweep).method_name(method),
                model.dims().to_string(),
                decimal(kd_tree, 2),
                decimal(scan, 2),
            ]
        });
        self.table(["Method", "Dimensions", "kd-tree, µs", "Scan, µs"], search);

        for method in methods() {
            self.sweep_of(sweep, method);
        }
        match &sweep.eigenfaces {
            Some(model) => self.eigenfaces(model),
            None => self,
        }
    }

    fn sweep_of(&mut self, sweep: &Sweep, method: usize) {
        let baseline = &sweep.baselines[method];
        let overall = &baseline.summaries[0];
        self.heading(&format!("Results of {}", Charts(sweep).method_name(method)));
        self.paragraph(&format!(
            "Uncompressed, rank-1 is {} and EER is {}, in per cent with the 95% interval. McNemar's p \
             compares each row with that result on the same probes; below 0.05, the difference is \
             unlikely to be chance.",
            rank1(overall),
            percent(overall.eer)
        ));
        let (mut rows, mut parts, mut failures) = (Vec::new(), Vec::new(), Vec::new());
        for Point { compression: at, cells } in &sweep.points {
            for cell in cells.iter().filter(|cell| cell.method == method) {
                let (codec, domain) = (at.codec.title(), cell.domain.name());
                let key = [codec.to_owned(), at.bpp.to_string(), domain.to_owned()];
                let figures = match &cell.result {
                    Ok(Measured { summaries, nrr, mcnemar, times, .. }) => {
                        let by_part = summaries.iter().zip(nrr).skip(1);
                        parts.extend(by_part.map(|(part, &nrr)| {
                            [&key[..], &[name(part), rank1(part), decimal(nrr, 3)]].concat()
                        }));
                        let all = &summaries[0];
                        let (nrr, mcnemar) = (decimal(nrr[0], 3), decimal(*mcnemar, 3));
                        [rank1(all), nrr, mcnemar, percent(all.eer), decimal(times.total, 1)]
                    }
                    Err(cause) => {
                        let mut figures = [(); 5].map(|()| percent(None));
                        if at.is_reached() {
                            failures.push(format!(
                                "{codec} at {} bpp, {domain} domain: {cause}.",
                                at.bpp
                            ));
                        } else {
                            figures[0] = "unreachable".into();
                        }
                        figures
                    }
                };
                rows.push([&key[..], &[decimal(at.actual_bpp, 3)], &figures].concat());
            }
        }
        let key = ["Codec", "bpp", "Domain"];
        let figures = ["Actual bpp", "Rank-1, %", "NRR", "McNemar's p", "EER, %", "µs per probe"];
        self.table(key.iter().chain(&figures), rows);
        for failure in failures {
            self.paragraph(&failure);
        }
        if !parts.is_empty() {
            let uncompressed = baseline.summaries[1..].iter().map(|part| {
                let none = || percent(None);
                vec!["uncompressed".to_owned(), none(), none(), name(part), rank1(part), none()]
            });
            self.table(
                key.iter().chain(&["Probes", "Rank-1, %", "NRR"]),
                uncompressed.chain(parts),
            );
        }
        self.charts(&Charts(sweep).curves(method));
    }
}
