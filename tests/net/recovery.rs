//! Planted structure is found from the data alone. The bars are requirements, not significance tests.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicUsize, Ordering};

use cibp::net::{Network, UnitParameters};
use cibp::prelude::*;
use cibp::prior::Structure;

use crate::planted::planted;

const ROWS: usize = 2_000;
const DRAWS: usize = 256;

fn sigmoid_posterior(rows: &DMatrix<f64>, sweeps: u64, rng: &mut StdRng) -> cibp::Result<Posterior> {
    let model = DeepBeliefNet::builder(Dataset::from_matrix(rows)?);
    Fit::new()
        .sweeps(sweeps)
        .warm_up_share(0.25)
        .draws(DRAWS)
        .start_with(model, Sweep::default(), rng)?
        .finish()?
        .posterior()
}

/// The children of each first-layer unit that has two or more.
fn families(structure: &Structure) -> Vec<BTreeSet<usize>> {
    let families = (0..structure.width(1)).map(|unit| structure.children(1, unit).collect::<BTreeSet<_>>());
    families.filter(|family| family.len() >= 2).collect()
}

/// Of the edges, with units paired off one to one, the largest overlaps first.
fn f1(truth: &Structure, found: &Structure) -> f64 {
    let (mut truth, mut found) = (families(truth), families(found));
    let edges: usize = truth.iter().chain(&found).map(BTreeSet::len).sum();
    let mut matched = 0;
    while let Some((overlap, a, b)) = (0..truth.len())
        .flat_map(|a| (0..found.len()).map(move |b| (a, b)))
        .map(|(a, b)| (truth[a].intersection(&found[b]).count(), a, b))
        .max()
    {
        matched += overlap;
        truth.swap_remove(a);
        found.swap_remove(b);
    }
    2.0 * matched as f64 / edges as f64
}

fn ancestors(structure: &Structure, layer: usize, unit: usize) -> BTreeSet<(usize, usize)> {
    let line = |parent| ancestors(structure, layer + 1, parent).into_iter().chain([(layer + 1, parent)]);
    structure.parents(layer, unit).flat_map(line).collect()
}

fn pairs(count: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..count).flat_map(|a| (0..a).map(move |b| (a, b)))
}

fn recovers(hidden: usize, tops: usize, sweeps: u64, seed: u64) -> cibp::Result<()> {
    let mut rng = StdRng::seed_from_u64(seed);
    let net = planted(hidden, tops, &mut rng);
    let (truth, rows) = (net.structure(), net.simulate(ROWS, &mut rng)?);
    let posterior = sigmoid_posterior(&rows, sweeps, &mut rng)?;
    let edges =
        posterior.networks().map(|draw| f1(&truth, &draw.structure())).sum::<f64>() / posterior.len() as f64;

    let shared = posterior
        .query()
        .draws(DRAWS)
        .dependence(&(0..rows.ncols()).collect::<Vec<_>>(), &mut rng)?
        .shared_ancestor;
    let (mut both, mut either) = (0, 0);
    for (a, b) in pairs(rows.ncols()) {
        let (is_so, is_found) =
            (!ancestors(&truth, 0, a).is_disjoint(&ancestors(&truth, 0, b)), shared[(a, b)] > 0.5);
        both += 2 * usize::from(is_so && is_found);
        either += usize::from(is_so) + usize::from(is_found);
    }
    let relatives = both as f64 / either as f64;
    println!("F1 of edges {edges:.3}, of shared ancestors {relatives:.3}");
    assert!(edges >= 0.9 && relatives >= 0.9, "F1 of edges {edges}, of shared ancestors {relatives}");
    Ok(())
}

#[test]
fn one_hidden_layer() -> cibp::Result<()> {
    recovers(6, 0, 800, 1)
}

#[test]
fn two_hidden_layers() -> cibp::Result<()> {
    // Weak edges join the two groups in a fair share of draws, and they come and go slowly.
    recovers(8, 2, 3_000, 2)
}

#[test]
fn noise_shares_no_ancestors() -> cibp::Result<()> {
    let mut rng = StdRng::seed_from_u64(3);
    let rows = DMatrix::from_fn(ROWS, 12, |_, _| rng.sample(rand_distr::StandardNormal));
    let shared = Fit::new()
        .draws(DRAWS)
        .run(&Dataset::from_matrix(&rows)?, &mut rng)?
        .posterior()?
        .dependence(&(0..12).collect::<Vec<_>>(), &mut rng)?
        .shared_ancestor;
    let average = pairs(12).map(|pair| shared[pair]).sum::<f64>() / pairs(12).count() as f64;
    println!("a pair shares an ancestor with probability {average:.4}");
    assert!(average < 0.05, "{average}");
    Ok(())
}

/// For each unit of a hidden layer, the children of whose variance it explains a tenth, if there are two or more.
fn strong_families(net: &NetState, layer: usize) -> BTreeSet<Vec<usize>> {
    let family = |index: usize| {
        let variance = net.outputs(layer).column(index).variance();
        let is_strong = |&(child, weight): &(Unit, f64)| {
            weight * weight * variance >= 0.1 * net.states(layer - 1).column(child.index).variance()
        };
        net.children(Unit::new(layer, index))
            .filter(is_strong)
            .map(|(child, _)| child.index)
            .collect::<Vec<_>>()
    };
    (0..net.width(layer)).map(family).filter(|family| family.len() >= 2).collect()
}

/// A start that splits a cause into twins leaves about a third of the chains wrong throughout.
#[test]
fn the_default_fit_draws_the_planted_families() -> cibp::Result<()> {
    let mut rng = StdRng::seed_from_u64(4);
    let truth = planted(6, 1, &mut rng);
    let mut run = Fit::new().start(&Dataset::from_matrix(&truth.simulate(1_000, &mut rng)?)?, &mut rng)?;
    let expected: BTreeSet<Vec<usize>> =
        families(&truth.structure()).into_iter().map(Vec::from_iter).collect();
    let right = AtomicUsize::new(0);
    while run.advance_with(|_, net| {
        _ = right.fetch_add(usize::from(strong_families(net, 1) == expected), Ordering::Relaxed)
    })? {}
    let (right, draws) = (right.into_inner(), run.posterior()?.len());
    println!("{right} of {draws} draws have exactly the planted families");
    assert!(10 * right >= 9 * draws, "{right} of {draws}");
    Ok(())
}

/// Both give the same distribution, but a second layer needs 28 edges for it and not 48.
#[test]
fn a_general_factor_beside_its_groups_moves_above_them() -> cibp::Result<()> {
    const GROUPS: usize = 4;
    let mut rng = StdRng::seed_from_u64(5);
    let column = |index: usize| UnitParameters::new(0.0, 2.0).parent(index / 6, 0.5).parent(GROUPS, 0.5);
    let layers = vec![(0..6 * GROUPS).map(column).collect(), vec![UnitParameters::new(0.0, 1.0); GROUPS + 1]];
    let beside = Network::new(layers, [Activation::Identity])?;
    let data = Dataset::from_matrix(&beside.simulate(500, &mut rng)?)?;
    let mut net = Fit::default_model(data).start_from(beside).build(&mut rng)?;
    net.settle(&mut rng)?;
    assert_eq!(strong_families(&net, 1).len(), GROUPS + 1);
    net.step(&mut Sweep::default().repeated(4_000), &mut rng)?;
    let groups: BTreeSet<Vec<usize>> =
        (0..GROUPS).map(|group| (6 * group..6 * group + 6).collect()).collect();
    assert_eq!(strong_families(&net, 1), groups);
    Ok(())
}
