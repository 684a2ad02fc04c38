//! Gibbs updates of the edges between existing units.

use rand::seq::SliceRandom;
use rand::{Rng, RngExt};

use super::regression::Regression;
use super::{Report, Sampler};
use crate::error::{Error, Result, check};
use crate::math::parallel::{self, Scratch, Stream, refill};
use crate::math::relax::Gaussian;
use crate::math::slices::add_scaled;
use crate::net::{AffinityScan, Link, NetState, Parts, Products, Regressions, UnitParameters};

/// Children whose dense rows of weights are held at once.
const BATCH: usize = 256;
/// The groups into which children and parents are divided, when a batch has at least `GROUPED_PAIRS` pairs.
const GROUPS: usize = 8;
const GROUPED_PAIRS: usize = 8_192;
/// Warm-up thins the scans until they visit about this many pairs for each edge. Fewer make a sweep cheaper, and edges slower to change.
const PAIRS_PER_EDGE: f64 = 12.0;
/// Scans of fewer pairs than this are too cheap to thin.
const FREE_PAIRS: f64 = 16_384.0;

/// Draws every edge to a parent that has other children, with its weight and the child's bias
/// integrated out. A new edge's weight is drawn. One that stays keeps its weight, since a fresh draw
/// would undo the over-relaxation in [`Parameters`](super::Parameters).
///
/// If the weight's conditional is N(L/P, 1/P) and its prior N(μ, 1/ρ), the edge's odds are the
/// prior's times √(ρ/P) exp(L²/2P − ρμ²/2).
///
/// **Cost.** A scan takes one matrix product, rows × children × parents, and then never touches the
/// rows. On a sparse net, warm-up lowers the share of steps that scan, so that the cost follows the
/// number of edges.
///
/// **Source.** The Gibbs step of Adams, Wallach and Ghahramani (2010), collapsed as in `docs/sampler.md`.
#[derive(Debug, Clone)]
pub struct Edges {
    scan_probability: f64,
    buffers: Scratch<Buffers>,
}

#[derive(Default)]
struct Buffers {
    order: Vec<usize>,
    /// Each parent and its number of children, in random order.
    parents: Vec<(usize, usize)>,
    /// The prior's odds, by number of other children.
    odds: Vec<f64>,
    children: Vec<Child>,
}

/// One child while its edges are open.
struct Child {
    index: usize,
    unit: UnitParameters,
    weights: Vec<Option<f64>>,
    /// Each parent's centred product with the residual.
    residual_products: Vec<f64>,
    /// The regression's `target`, less Σ w ū.
    offset: f64,
    rng: Stream,
    report: Report,
}

impl Default for Edges {
    fn default() -> Self {
        Self { scan_probability: 1.0, buffers: Scratch::default() }
    }
}

impl Sampler for Edges {
    fn step(&mut self, net: &mut NetState, rng: &mut dyn Rng) -> Result<Report> {
        if net.frozen().pin_edges() || !rng.random_bool(self.scan_probability) {
            return Ok(Report::default());
        }
        let mut report = Report::default();
        for layer in 0..net.depth() {
            report += net.update_layer(layer, Products::AllPairs, |layer, units| {
                self.buffers.0.scan(layer, units, rng)
            })?;
        }
        Ok(report)
    }

    fn warm_up_step(&mut self, net: &mut NetState, _progress: f64, rng: &mut dyn Rng) -> Result<Report> {
        let pairs: usize = (0..net.depth()).map(|layer| net.width(layer) * net.width(layer + 1)).sum();
        self.scan_probability =
            ((PAIRS_PER_EDGE * net.edge_count() as f64 + FREE_PAIRS) / pairs as f64).min(1.0);
        self.step(net, rng)
    }

    fn moves(&self) -> Parts {
        Parts::STRUCTURE | Parts::BIASES
    }

    fn save_adaptation(&self, saved: &mut Vec<f64>) {
        saved.push(self.scan_probability);
    }

    fn restore_adaptation(&mut self, saved: &mut &[f64]) -> Result<()> {
        let &probability = saved.split_off_first().ok_or(Error::WrongLength {
            what: "saved values",
            expected: 1,
            found: 0,
        })?;
        self.scan_probability = check::that(
            probability > 0.0 && probability <= 1.0,
            "the probability of an edge scan",
            probability,
            "above 0 and at most 1",
        )?;
        Ok(())
    }
}

impl Buffers {
    /// A parent's count ties its edges together, and a child's weights tie its own. So in each
    /// round every group of children takes a different group of parents, and the groups run in parallel.
    fn scan(
        &mut self,
        layer: &Regressions<'_>,
        units: &mut [UnitParameters],
        rng: &mut dyn Rng,
    ) -> Result<Report> {
        let (prior, counts) = (layer.net.structure_prior(), layer.net.child_counts().of_parents(layer.layer));
        let most_edges = layer.net.limits().edges - (layer.net.edge_count() - counts.iter().sum::<usize>());
        self.odds.clear();
        self.odds.push(0.0);
        for others in 1..units.len() {
            let odds = prior.edge_odds(layer.layer, units.len(), others);
            self.odds.push(check::that(odds >= 0.0, "the prior's odds of an edge", odds, "at least 0")?);
        }
        // Storage order depends on the chain's history, so it cannot be the order of the scan.
        self.order.clear();
        self.order.extend((0..units.len()).filter(|&child| !layer.frozen(child).pin_edges()));
        self.order.shuffle(rng);
        self.parents.clear();
        self.parents.extend(counts.iter().copied().enumerate());
        self.parents.shuffle(rng);

        let (seed, can_fill_up) = (rng.next_u64(), units.len() * counts.len() > most_edges);
        let affinity = if layer.layer == 0 { prior.affinity() } else { None };
        let mut affinity = affinity.map(|affinity| AffinityScan::new(affinity, units, counts.len()));
        let mut report = Report::default();
        for batch in self.order.chunks(BATCH) {
            self.children.resize_with(self.children.len().max(batch.len()), Child::empty);
            let children = &mut self.children[..batch.len()];
            for (child, &index) in children.iter_mut().zip(batch) {
                (child.index, child.unit) = (index, std::mem::take(&mut units[index]));
            }
            let pairs = batch.len() * counts.len();
            let cost = 6 * pairs
                + children.iter().map(|child| child.unit.parents.len()).sum::<usize>()
                    * (20 + counts.len() / 6);
            // The limit on edges ties all pairs together, if it can be reached. So does an affinity.
            let groups =
                if pairs >= GROUPED_PAIRS && !can_fill_up && affinity.is_none() { GROUPS } else { 1 };
            let (children_each, parents_each) = (batch.len().div_ceil(groups), counts.len().div_ceil(groups));
            let rounds = counts.len().div_ceil(parents_each).max(batch.len().div_ceil(children_each));

            parallel::each(children.chunks_mut(children_each), cost / 2, |group| {
                group.iter_mut().for_each(|child| child.open(layer, seed))
            });
            for round in 0..rounds {
                let room = if can_fill_up {
                    most_edges - self.parents.iter().map(|parent| parent.1).sum::<usize>()
                } else {
                    usize::MAX / 2
                };
                let shares = padded(self.parents.chunks_mut(parents_each), rounds);
                let (early, late) = children.split_at_mut((round * children_each).min(batch.len()));
                let rotated = padded(late.chunks_mut(children_each), rounds - round)
                    .chain(early.chunks_mut(children_each).map(Some));
                let jobs = rotated.zip(shares).filter_map(|(group, parents)| group.zip(parents));
                let visit = |(group, parents): (&mut [Child], &mut [_]),
                             mut affinity: Option<&mut AffinityScan<'_>>| {
                    group.iter_mut().fold(room, |room, child| {
                        child.visit(layer, parents, &self.odds, affinity.as_deref_mut(), room)
                    });
                };
                match &mut affinity {
                    Some(affinity) => jobs.for_each(|job| visit(job, Some(affinity))),
                    None => parallel::each(jobs, cost / rounds, |job| visit(job, None)),
                }
            }
            parallel::each(children.chunks_mut(children_each), 2 * pairs, |group| {
                group.iter_mut().for_each(|child| child.close(layer))
            });
            for child in children {
                units[child.index] = std::mem::take(&mut child.unit);
                report += child.report;
            }
        }
        Ok(report)
    }
}

/// Exactly `len` items: those of `items`, then `None`s.
fn padded<T>(items: impl Iterator<Item = T>, len: usize) -> impl Iterator<Item = Option<T>> {
    items.map(Some).chain(std::iter::repeat_with(|| None)).take(len)
}

impl Child {
    fn empty() -> Self {
        let (unit, rng, report) = (UnitParameters::default(), parallel::stream(0, 0), Report::default());
        Self { index: 0, unit, weights: Vec::new(), residual_products: Vec::new(), offset: 0.0, rng, report }
    }

    fn open(&mut self, layer: &Regressions<'_>, seed: u64) {
        (self.rng, self.report) = (parallel::stream(seed, self.index), Report::default());
        self.residual_products.clear();
        self.residual_products.extend_from_slice(layer.moments.cross(self.index));
        refill(&mut self.weights, self.residual_products.len(), None);
        for link in &self.unit.parents {
            self.weights[link.unit] = Some(link.weight);
            add_scaled(&mut self.residual_products, -link.weight, layer.moments.gram(link.unit));
        }
        let regression = Regression::new(layer, self.index, &self.unit);
        self.offset = regression.target - regression.mean_input(&self.unit.parents);
    }

    /// Draws the edges from these parents, with `room` for that many more. Gives the room that is left.
    fn visit(
        &mut self,
        layer: &Regressions<'_>,
        parents: &mut [(usize, usize)],
        prior_odds: &[f64],
        mut affinity: Option<&mut AffinityScan<'_>>,
        mut room: usize,
    ) -> usize {
        let regression = Regression::new(layer, self.index, &self.unit);
        self.report += Report::gibbs(parents.len());
        for (parent, count) in parents {
            let old = self.weights[*parent];
            let others = *count - usize::from(old.is_some());
            let prior_precision = layer.weights.draw_precision(old, &mut self.rng);
            let prior_term = prior_precision * layer.weights.mean().powi(2);
            let conditional @ Gaussian { precision, linear } = regression.one_weight(
                *parent,
                old.unwrap_or(0.0),
                prior_precision,
                self.residual_products[*parent],
                self.offset,
            );
            let (mut odds, uniform) = (prior_odds[others], self.rng.random::<f64>());
            if others > 0
                && let Some(affinity) = affinity.as_deref_mut()
            {
                let ln_odds = affinity.ln_odds(self.index, *parent);
                if !ln_odds.is_finite() {
                    continue;
                }
                odds *= ln_odds.exp();
            }
            // Most pairs have little evidence, and a bound of e² on its exponential factor (55 > e⁴) rules them out with no exp or square root.
            let is_hopeless = linear * linear < 4.0 * precision
                && uniform * uniform * precision > 55.0 * odds * odds * prior_precision;
            let is_on = others == 0
                || !is_hopeless && {
                    let evidence = (prior_precision / precision).sqrt()
                        * (0.5 * (linear * linear / precision - prior_term)).exp();
                    uniform < (1.0 - uniform) * odds * evidence
                };
            if is_on == old.is_some() {
                continue;
            }
            if is_on && room == 0 {
                self.report.limit_hits += 1;
                continue;
            }
            let new = if is_on { conditional.draw(&mut self.rng) } else { None };
            let change = new.unwrap_or(0.0) - old.unwrap_or(0.0);
            add_scaled(&mut self.residual_products, -change, layer.moments.gram(*parent));
            self.offset -= change * layer.moments.parent_means[*parent];
            if new.is_some() != old.is_some()
                && let Some(affinity) = affinity.as_deref_mut()
            {
                affinity.flip(self.index, *parent);
            }
            self.weights[*parent] = new;
            room = room + *count - others - usize::from(new.is_some());
            *count = others + usize::from(new.is_some());
            self.report.edges_added += u64::from(new.is_some());
            self.report.edges_removed += u64::from(old.is_some());
        }
        room
    }

    fn close(&mut self, layer: &Regressions<'_>) {
        Regression::new(layer, self.index, &self.unit).carrying_bias(&mut self.unit, |parents| {
            let link = |(unit, weight): (usize, &Option<f64>)| weight.map(|weight| Link { unit, weight });
            parents.clear();
            parents.extend(self.weights.iter().enumerate().filter_map(link));
        });
    }
}
