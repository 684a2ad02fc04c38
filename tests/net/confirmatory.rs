//! Fits under required and forbidden edges.

use cibp::net::{Network, UnitParameters};
use cibp::prelude::*;
use cibp::prior::{BetaBernoulli, EdgePattern, PriorError, Tilted};

/// The first factor also drives column 5, which the pattern forbids it. The loading of column 2 is 16 standard errors.
#[test]
fn a_fit_keeps_to_the_pattern_and_learns_the_free_edges() -> cibp::Result<()> {
    let mut rng = StdRng::seed_from_u64(1);
    let mut visible: Vec<_> =
        (0..6).map(|column| UnitParameters::new(0.0, 3.0).parent(column / 3, 1.0)).collect();
    visible[5] = visible[5].clone().parent(0, 0.5);
    let planted = Network::new(vec![visible, vec![UnitParameters::new(0.0, 1.0); 2]], [Identity])?;
    let model =
        DeepBeliefNet::builder(Dataset::from_matrix(&planted.simulate(200, &mut rng)?)?).activation(Identity);
    let pattern = EdgePattern::default().factor([0, 1], [4, 5]).factor([4, 5], [0, 1]);

    let two_factors = model.clone().prior(Tilted::new(BetaBernoulli::new(2, 1.0, 1.0)?, pattern.clone()));
    let run = Fit::new().sweeps(400).start_with(two_factors, Sweep::default(), &mut rng)?.finish()?;
    for network in run.posterior()?.networks() {
        let edges = network.structure().matrices()[0].clone();
        let units = pattern.units_in(&edges).unwrap();
        assert!(
            edges.ncols() == 2 && edges.get(2, units[0]) && edges.get(3, units[1]) && !edges.get(5, units[0])
        );
    }

    let impossible = [(2, EdgePattern::default().factor([0], [0])), (1, pattern)];
    for (room, pattern) in impossible {
        let refusal =
            model.clone().prior(Tilted::new(BetaBernoulli::new(room, 1.0, 1.0)?, pattern)).build(&mut rng);
        assert!(matches!(refusal, Err(cibp::Error::Prior(PriorError::ForbiddenStructure))));
    }
    Ok(())
}
