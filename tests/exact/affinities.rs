//! Every kernel is exact under priors that know which units an edge joins.

use cibp::prelude::*;
use cibp::prior::{Affinity, BetaBernoulli, BinaryMatrix, DistanceDependence, EdgePattern, Tilted};
use cibp::sampler::{Births, Edges, Shears};

use crate::models::*;

geweke_tests! {
    passed == true;
    confirmatory_sweep: 3_000, on(adaptive(sized(3, 4)).prior(confirmatory())), Sweep::default();
    confirmatory_factors_alone: 2_000, on(sized(3, 4).prior(Tilted::new(BetaBernoulli::new(2, 4.0, 2.0)?.fixed(), pattern()))), Sweep::default();
    distance_dependent_sweep: 3_000, on(adaptive(sized(3, 4)).prior(distance_dependent())), Sweep::default();
    distance_dependent_paper_sweep: 3_000, on(sized(3, 4).prior(distance_dependent())).steps(10), Sweep::paper();
    distance_dependent_births: 3_000, on(sized(3, 4).prior(distance_dependent())).steps(20), Births::default();
    distance_dependent_edges: 3_000, on(sized(3, 4).prior(distance_dependent())), Edges::default();
    distance_dependent_shears: 3_000, on(sized(3, 4).prior(distance_dependent()).activation(Identity)).steps(10), Shears::default();
}

geweke_tests! {
    passed == false;
    edges_that_ignore_the_affinity: 2_000, on(sized(3, 4).prior(ignored())), Edges::default();
    births_that_ignore_the_affinity: 3_000, on(sized(3, 4).prior(ignored())).steps(20), Births::default();
}

fn pattern() -> EdgePattern {
    EdgePattern::default().factor([0], [3]).factor([2, 3], [])
}

fn confirmatory() -> Tilted<CascadingIbp, EdgePattern> {
    Tilted::new(CascadingIbp::per_layer([ibp(1.8, 1.4).fixed(), ibp(0.5, 1.0)]).unwrap(), pattern())
}

fn distance_dependent() -> Tilted<Ibp, DistanceDependence> {
    Tilted::distance_dependent_ibp(1.3, 4, |unit, earlier| [1.0, 0.05, 0.0][unit - earlier - 1]).unwrap()
}

/// Nets are drawn with the affinity, but kernels are told that it is 1.
#[derive(Debug, Clone)]
struct Ignored(Tilted<Ibp, DistanceDependence>);

impl Affinity for Ignored {
    fn ln_factor(&self, _edges: &BinaryMatrix) -> f64 {
        0.0
    }

    fn redraw(&self, edges: BinaryMatrix, rng: &mut dyn Rng) -> Option<BinaryMatrix> {
        cibp::prior::StructurePrior::affinity(&self.0)?.redraw(edges, rng)
    }
}

fn ignored() -> Tilted<Ibp, Ignored> {
    Tilted::new(*distance_dependent().base(), Ignored(distance_dependent()))
}
