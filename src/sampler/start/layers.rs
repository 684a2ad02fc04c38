//! One layer of a start, from the correlations in the layer below.

use faer::{Mat, MatRef};
use rand::{Rng, RngExt};

use crate::math::components::{Centred, Components, product, varimax};
use crate::math::groups::Groups;
use crate::math::slices::mean_and_variance;
use crate::net::UnitParameters;

/// A layer this wide, in which this many components stand out, has no few causes to find.
const MANY_COLUMNS: usize = 256;
const MANY_COMPONENTS: usize = 64;
const MOST_COMPONENTS: usize = 128;
/// Each start takes up to this share more components than stand out, so that chains begin at different widths.
const MOST_SURPLUS: f64 = 0.4;
/// In a wider layer the shared proportions keep units at the activation that they began with, and a bent one can pass for linear.
const MOST_FACTORS: usize = 48;
/// The rows needed to tell each column's own noise.
const ROWS_PER_COLUMN: usize = 4;
/// Groups for each column below them, and the groups that each column is joined to.
const GROUPS_PER_COLUMN: f64 = 0.4;
const PARENT_GROUPS: usize = 6;
/// A component is joined to the columns whose loadings are this many standard errors from 0.
const LOADING_ERRORS: f64 = 4.0;
/// The standard deviation of a new unit's states: enough to reach the bends of the built-in activations.
const STATE_SD: f64 = 1.5;

/// A new layer.
pub(super) struct Parents {
    /// The direction, among the units below, that each is to follow.
    pub directions: Mat<f64>,
    /// Whether they are the few factors of a factor analysis, and so should begin as linear units.
    pub are_factors: bool,
}

/// Joins the units, whose states are `below`, to at most `room` parents by edges of weight 0.
pub(super) fn connect(
    units: &mut [UnitParameters],
    below: MatRef<'_, f64>,
    room: usize,
    rng: &mut dyn Rng,
) -> Option<Parents> {
    let is_wide = units.len() >= MANY_COLUMNS && room > MANY_COMPONENTS;
    let most = room.min(below.nrows() / 2).min(if is_wide { MANY_COMPONENTS } else { MOST_COMPONENTS });
    let mut data = (most > 0).then(|| Centred::of(below))?;
    let is_tall = units.len() < MANY_COLUMNS && below.nrows() >= ROWS_PER_COLUMN * units.len();
    let factors = is_tall.then(|| data.equalise_noise()).flatten();
    let surplus = if is_wide { 0.0 } else { rng.random_range(0.0..MOST_SURPLUS) };
    let Components { mut basis, clear, leftovers } = data.components(most, surplus, rng)?;

    let (directions, strengths) = if is_wide && basis.ncols() == MANY_COMPONENTS {
        let groups = Groups::of(&data, room.min((GROUPS_PER_COLUMN * units.len() as f64) as usize), rng);
        for (unit, covariances) in units.iter_mut().zip(groups.covariances.row_iter()) {
            let mut nearest: Vec<usize> = (0..covariances.ncols()).collect();
            nearest.select_nth_unstable_by(PARENT_GROUPS, |&a, &b| {
                covariances[b].abs().total_cmp(&covariances[a].abs())
            });
            nearest[..PARENT_GROUPS].iter().for_each(|&group| _ = unit.replace_weight(group, Some(0.0)));
        }
        (groups.members, groups.covariances)
    } else {
        // Rotated with the rest, a surplus component would split a cause into twins, which a chain can hardly join again.
        let rotated = varimax(basis.subcols(0, clear).to_owned())?;
        basis.subcols_mut(0, clear).copy_from(rotated);
        let scores = product(data.columns.as_ref(), basis.as_ref());
        for (parent, (loadings, scores)) in basis.col_iter().zip(scores.col_iter()).enumerate() {
            let size = scores.squared_norm_l2() * below.nrows() as f64 / LOADING_ERRORS.powi(2);
            let joined = units
                .iter_mut()
                .zip(loadings.iter().zip(&leftovers))
                .filter(|(_, (loading, left))| loading.powi(2) * size > **left);
            joined.for_each(|(unit, _)| _ = unit.replace_weight(parent, Some(0.0)));
        }
        let factor = |column: usize| factors.as_ref().map_or(1.0, |factors| factors[column]);
        (
            Mat::from_fn(basis.nrows(), basis.ncols(), |column, parent| {
                factor(column) * basis[(column, parent)]
            }),
            basis,
        )
    };
    // Every parent needs a child.
    for (parent, strengths) in strengths.col_iter().enumerate() {
        let strongest =
            (0..units.len()).max_by(|&a, &b| strengths[a].abs().total_cmp(&strengths[b].abs()))?;
        units[strongest].replace_weight(parent, Some(0.0));
    }
    Some(Parents { are_factors: is_tall && directions.ncols() <= MOST_FACTORS, directions })
}

/// The standardised scores of the rows, one direction after another.
pub(super) fn states_along(below: MatRef<'_, f64>, directions: MatRef<'_, f64>) -> Vec<f64> {
    let (scores, mut states) =
        (product(below, directions), Vec::with_capacity(below.nrows() * directions.ncols()));
    for scores in (0..scores.ncols()).map(|direction| scores.col_as_slice(direction)) {
        let (mean, variance) = mean_and_variance(scores);
        // A rectifier should pass the longer tail.
        let skew: f64 = scores.iter().map(|score| (score - mean).powi(3)).sum();
        let scale = (STATE_SD / variance.sqrt().max(1e-12)).copysign(skew);
        states.extend(scores.iter().map(|score| scale * (score - mean)));
    }
    states
}
