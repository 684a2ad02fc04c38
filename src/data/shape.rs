//! Fits a column's scale to its values, so that hidden units stand for dependence alone.
//!
//! A map to normal scores bends a straight line between two uniform columns, and closes the gaps between
//! clusters. So the scale stays straight unless the values have atoms, or skew or heavy tails that are not those of clusters.

use super::Range;
use super::scale::{Knot, Spline};
use crate::math::gaussian;
use crate::math::slices::mean_and_variance;

/// An atom holds this share of the values, and this many more than three times its neighbours on the grid.
const ATOM_SHARE: f64 = 0.02;
const ATOM_EXCESS: f64 = 5.0;
/// How far L-skewness, and L-kurtosis above the normal's, may go on a straight scale, besides two standard
/// errors. There a curved one gains about 0.05 nats a cell.
const STRAIGHT_SKEW: f64 = 0.11;
const STRAIGHT_KURTOSIS: f64 = 0.06;
/// A valley has under this share of the density of the peaks on either side, which each hold this many values.
const VALLEY_DEPTH: f64 = 0.5;
const VALUES_PER_PEAK: f64 = 20.0;
/// With a larger L-skewness or excess of L-kurtosis, clusters too differ so much in spread that a straight scale suits none.
const CLUSTERED_RATIO: f64 = 0.4;
/// Knots are at least this far apart in state, and this many values apart. Closer ones follow noise.
const KNOT_SPACING: f64 = 0.4;
const VALUES_PER_PIECE: f64 = 5.0;
/// The count lent to the empty stretch beside an atom, so that a new value there has a density.
const EMPTY_COUNT: f64 = 0.25;

/// A column's observed values, without gross outliers.
pub(super) struct Shape<'a> {
    sorted: &'a [f64],
    step: f64,
    ties: Vec<Tie>,
}

/// A distinct value.
#[derive(Clone, Copy)]
struct Tie {
    value: f64,
    count: f64,
    is_atom: bool,
}

/// A place for a knot, with the count of values below it.
#[derive(Clone, Copy)]
struct Edge {
    value: f64,
    below: f64,
    is_of_atom: bool,
}

impl<'a> Shape<'a> {
    /// Of at least one value.
    pub fn of(sorted: &'a [f64], step: f64) -> Self {
        let tie = |run: &[f64]| Tie { value: run[0], count: run.len() as f64, is_atom: false };
        let mut ties: Vec<Tie> = sorted.chunk_by(|a, b| a == b).map(tie).collect();
        for at in 0..ties.len() {
            let Tie { value, count, .. } = ties[at];
            let around = &ties[at.saturating_sub(1)..ties.len().min(at + 2)];
            let neighbours = around
                .iter()
                .filter(|other| other.value != value && (other.value - value).abs() < 1.5 * step);
            let usual = neighbours.map(|other| other.count).fold(0.0, f64::max);
            ties[at].is_atom = ties.len() > 1
                && count >= ATOM_SHARE * sorted.len() as f64
                && count > 3.0 * usual + ATOM_EXCESS;
        }
        Self { sorted, step, ties }
    }

    /// The values that are far commoner than their neighbours.
    pub fn atoms(&self) -> Vec<f64> {
        self.ties.iter().filter(|tie| tie.is_atom).map(|tie| tie.value).collect()
    }

    /// An atom at either end is a floor or a cap.
    pub fn piles(&self) -> Range {
        let end = |tie: Tie, open: f64| if tie.is_atom { tie.value } else { open };
        Range {
            lower: end(self.ties[0], f64::NEG_INFINITY),
            upper: end(self.ties[self.ties.len() - 1], f64::INFINITY),
        }
    }

    /// A scale on which the values are about standard normal, or just standardised.
    pub fn spline(&self, bounds: Range) -> Spline {
        let (mean, spread) = self.mean_and_spread();
        let (skew, kurtosis) = self.shape_ratios(mean, spread);
        let has_atoms = self.ties.iter().any(|tie| tie.is_atom);
        let [most_skew, most_kurtosis] = self.straight_ratios();
        let is_far_from_normal = skew > most_skew || kurtosis > most_kurtosis;
        if (has_atoms || is_far_from_normal)
            && let Some(spline) = self.normal_scores(bounds, spread, 0.0)
            && (has_atoms || skew.max(kurtosis) > CLUSTERED_RATIO || !self.has_valley(&spline.knots))
        {
            spline
        } else {
            Spline::straight(mean, spread)
        }
    }

    /// Normal scores, if the tails are far lighter than the normal's. Beyond the data they rise no faster than a straight
    /// scale, or a value just past a sharp end would be absurd.
    pub fn spline_for_light_tails(&self, bounds: Range) -> Option<Spline> {
        let (mean, spread) = self.mean_and_spread();
        let is_light = self.shape_ratios(mean, spread).1 < -self.straight_ratios()[1];
        is_light.then(|| self.normal_scores(bounds, spread, spread))?
    }

    fn mean_and_spread(&self) -> (f64, f64) {
        let (mean, sd) = mean_and_sd(self.sorted);
        (mean, [sd, mean.abs(), 1.0].into_iter().find(|&spread| spread > 0.0).unwrap_or(1.0))
    }

    /// How far the two [ratios](Self::shape_ratios) may go on a straight scale, with two standard errors.
    fn straight_ratios(&self) -> [f64; 2] {
        let error = (self.sorted.len() as f64).sqrt().recip();
        [STRAIGHT_SKEW + 0.86 * error, STRAIGHT_KURTOSIS + 0.6 * error]
    }

    /// Whether the density between two of these knots is far below that on both sides.
    fn has_valley(&self, knots: &[Knot]) -> bool {
        let count = |piece: &[Knot]| {
            self.sorted.len() as f64 * (gaussian::cdf(piece[1].state) - gaussian::cdf(piece[0].state))
        };
        let density = |piece: &[Knot]| count(piece) / (piece[1].value - piece[0].value);
        let peak = |knots: &[Knot]| {
            knots.windows(2).filter(|piece| count(piece) >= VALUES_PER_PEAK).map(density).fold(0.0, f64::max)
        };
        (1..knots.len())
            .any(|at| density(&knots[at - 1..]) < VALLEY_DEPTH * peak(&knots[..at]).min(peak(&knots[at..])))
    }

    /// The size of the L-skewness, and the L-kurtosis above the normal's (Hosking 1990). A stray value moves them little.
    fn shape_ratios(&self, mean: f64, spread: f64) -> (f64, f64) {
        const NORMAL_KURTOSIS: f64 = 0.1226;
        let (n, mut moments) = (self.sorted.len() as f64, [0.0; 3]);
        for (rank, value) in self.sorted.iter().enumerate() {
            let (x, t) = ((value - mean) / spread, (2.0 * rank as f64 + 1.0) / n - 1.0);
            let legendre = [t, 1.5 * t * t - 0.5, (2.5 * t * t - 1.5) * t];
            moments.iter_mut().zip(legendre).for_each(|(moment, weight)| *moment += weight * x);
        }
        ((moments[1] / moments[0]).abs(), moments[2] / moments[0] - NORMAL_KURTOSIS)
    }

    /// The places between distinct values, and the total count.
    fn edges(&self, bounds: Range) -> (Vec<Edge>, f64) {
        let (mut edges, mut below, half) = (Vec::new(), 0.0, 0.5 * self.step);
        for (at, tie) in self.ties.iter().enumerate() {
            let previous = self.ties[..at].last();
            let touches = previous.is_some_and(|other| tie.value - other.value < 1.5 * self.step);
            if tie.is_atom
                && tie.value > bounds.lower
                && !(touches && previous.is_some_and(|other| other.is_atom))
            {
                below += if touches { 0.0 } else { EMPTY_COUNT };
                edges.push(Edge { value: tie.value - half, below, is_of_atom: true });
            } else if !tie.is_atom
                && let Some(other) = previous.filter(|other| !other.is_atom)
            {
                edges.push(Edge {
                    value: other.value + 0.5 * (tie.value - other.value),
                    below,
                    is_of_atom: false,
                });
            }
            below += tie.count;
            if tie.is_atom && tie.value < bounds.upper {
                edges.push(Edge { value: tie.value + half, below, is_of_atom: true });
                below += if self.ties.get(at + 1).is_some_and(|next| next.value - tie.value < 1.5 * self.step)
                {
                    0.0
                } else {
                    EMPTY_COUNT
                };
            }
        }
        (edges, below)
    }

    /// `None` if there are too few values for a knot.
    fn normal_scores(&self, bounds: Range, spread: f64, least_slope: f64) -> Option<Spline> {
        let (edges, total) = self.edges(bounds);
        let state = |edge: &Edge| gaussian::quantile(edge.below / total);
        let are_apart = |low: &Edge, high: &Edge| {
            high.below - low.below >= VALUES_PER_PIECE && state(high) - state(low) >= KNOT_SPACING
        };
        let inner: Vec<&Edge> = edges
            .iter()
            .filter(|edge| edge.is_of_atom || edge.below.min(total - edge.below) >= VALUES_PER_PIECE)
            .collect();
        let mut chosen: Vec<&Edge> = Vec::new();
        for (at, &edge) in inner.iter().enumerate() {
            let has_room = chosen.last().is_none_or(|last| are_apart(last, edge));
            if edge.is_of_atom || at + 1 == inner.len() {
                chosen.pop_if(|last| !has_room && !last.is_of_atom);
                chosen.push(edge);
            } else if has_room {
                chosen.push(edge);
            }
        }
        let knots: Vec<Knot> =
            chosen.iter().map(|edge| Knot { value: edge.value, state: state(edge) }).collect();
        let (first, last) = (*knots.first()?, *knots.last()?);
        let lower = self.tail_slope(first, -1.0, bounds).or_else(|| chord(first, knots.iter()));
        let upper = self.tail_slope(last, 1.0, bounds).or_else(|| chord(last, knots.iter().rev()));
        let [lower, upper] = [lower, upper].map(|slope| slope.unwrap_or(spread).max(least_slope));
        Some(Spline::new(knots, lower, upper))
    }

    /// The slope that gives the values beyond an end knot their mean, unless there are none but a pile.
    fn tail_slope(&self, end: Knot, sign: f64, bounds: Range) -> Option<f64> {
        let is_pile = |tie: &Tie| tie.is_atom && (tie.value <= bounds.lower || tie.value >= bounds.upper);
        let beyond = self.ties.iter().filter(|tie| sign * (tie.value - end.value) > 0.0 && !is_pile(tie));
        let (count, excess) = beyond.fold((0.0, 0.0), |(count, sum), tie| {
            (count + tie.count, sum + tie.count * (tie.value - end.value).abs())
        });
        let z = sign * end.state;
        let normal_excess = gaussian::ln_density(z, 0.0, 1.0).exp() / gaussian::cdf(-z) - z;
        Some(excess / count / normal_excess).filter(|&slope| slope > 0.0)
    }
}

/// The mean slope over the outer unit of state, from `end` to one of the `inward` knots.
fn chord<'k>(end: Knot, inward: impl Iterator<Item = &'k Knot>) -> Option<f64> {
    let mut slope = None;
    for knot in inward.filter(|knot| knot.value != end.value) {
        slope = Some((knot.value - end.value) / (knot.state - end.state));
        if (knot.state - end.state).abs() >= 1.0 {
            break;
        }
    }
    slope
}

/// Safe from overflow and underflow in the squares.
pub(super) fn mean_and_sd(values: &[f64]) -> (f64, f64) {
    let size = values.iter().fold(f64::MIN_POSITIVE, |size, value| value.abs().max(size));
    let (mean, variance) = mean_and_variance(&values.iter().map(|value| value / size).collect::<Vec<_>>());
    (mean * size, variance.sqrt() * size)
}
