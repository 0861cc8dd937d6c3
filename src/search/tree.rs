//! A kd-tree on a few axes. Distance along those is never more than the whole distance, so the
//! tree yields every row that can matter, and those are measured in full.

use std::num::NonZero;

use kiddo::{ImmutableKdTree, Manhattan, QueryResultItem, SquaredEuclidean};

use super::Metric;
use super::ranking::Ranking;
use super::rows::Rows;

/// A million rows make a tree about fifteen levels deep, which cannot split on many more.
pub(super) const AXES: usize = 8;

/// Rows from which the variances are estimated.
const SAMPLE: usize = 1024;

pub(super) struct Tree {
    /// In `f64`, where no square of an `f32` overflows or underflows.
    points: ImmutableKdTree<f64, AXES>,
    axes: Axes,
}

/// The axes of most variance. Shorter vectors repeat theirs: splits on padding would divide nothing.
struct Axes {
    chosen: Vec<usize>,
    metric: Metric,
    dimensions: usize,
}

impl Axes {
    fn new(rows: Rows, metric: Metric) -> Self {
        let mut moments = vec![(0.0, 0.0); rows.dimensions];
        for vector in rows.sample(SAMPLE) {
            let scale = metric.point_scale(vector);
            for ((sum, squares), &value) in moments.iter_mut().zip(vector) {
                *sum += f64::from(value) * scale;
                *squares += (f64::from(value) * scale).powi(2);
            }
        }
        let count = rows.count.clamp(1, SAMPLE) as f64;
        let spread = |axis: usize| moments[axis].1 - moments[axis].0.powi(2) / count;
        let mut chosen: Vec<usize> = (0..rows.dimensions).collect();
        chosen.sort_by(|&a, &b| spread(b).total_cmp(&spread(a)));
        chosen.truncate(AXES);
        Self { chosen, metric, dimensions: rows.dimensions }
    }

    fn point(&self, vector: &[f32]) -> [f64; AXES] {
        let scale = self.metric.point_scale(vector);
        let mut point = [0.0; AXES];
        for (coordinate, &axis) in point.iter_mut().zip(self.chosen.iter().cycle()) {
            *coordinate = f64::from(vector[axis]) * scale;
        }
        point
    }

    /// The radius, in the tree's own measure, that holds every row at `distance` or less.
    fn radius(&self, distance: f32) -> f64 {
        let repeats = AXES.div_ceil(self.chosen.len().max(1)) as f64;
        let reach = self.metric.reach(distance, self.dimensions);
        repeats * if self.metric == Metric::L1 { reach } else { reach * reach }
    }
}

impl Tree {
    pub fn new(rows: Rows, metric: Metric) -> Self {
        let axes = Axes::new(rows, metric);
        let entry = |row| (u32::try_from(row).expect("under 2^32 rows"), axes.point(rows.get(row)));
        let entries: Vec<_> = (0..rows.count).map(entry).collect();
        let points = ImmutableKdTree::new_from_entries(&entries).expect("buckets grow as needed");
        Self { points, axes }
    }

    /// Calls `visit` with every row at `distance` or less, and some others, each with its distance
    /// in the tree's own measure.
    fn candidates(&self, query: &[f32], distance: f32, mut visit: impl FnMut(usize, f64)) {
        let (point, radius) = (self.axes.point(query), self.axes.radius(distance));
        let visit =
            |found: QueryResultItem<(), u32, f64>| visit(found.item as usize, found.distance);
        let around = self.points.query(&point);
        match self.axes.metric {
            Metric::L1 => around.within::<Manhattan<f64>>(radius).unsorted().visit(visit),
            _ => around.within::<SquaredEuclidean<f64>>(radius).unsorted().visit(visit),
        }
    }

    /// Fills a ranking of `most` rows.
    pub fn search(&self, rows: Rows, query: &[f32], most: usize, ranking: &mut Ranking) {
        let Some(most) = NonZero::new(most.min(self.points.size())) else { return };
        let distance = |row| self.axes.metric.distance(query, rows.get(row));
        // Any `most` rows bound the search, and those nearest in the tree bound it well.
        let point = self.axes.point(query);
        let seeds = self.points.query(&point).nearest_n::<SquaredEuclidean<f64>>(most).execute();
        let bound = seeds.iter().map(|seed| distance(seed.item as usize)).fold(0.0, f32::max);
        self.candidates(query, bound.min(ranking.limit()), |row, partial| {
            if partial <= self.axes.radius(ranking.limit()) {
                ranking.offer(row, distance(row));
            }
        });
    }
}
