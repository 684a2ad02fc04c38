//! The part of a visible unit's input that its other cells say little about.
//!
//! A root that acts mostly on one column holds part of that column's noise, and so part of its weak correlations.

use crate::math::slices::mean_and_variance;
use crate::net::{NetState, Unit, UnitParameters};

/// A parent that adds a smaller share to a unit's noise variance is left out.
const LEAST_SHARE: f64 = 0.1;

/// For each visible unit, its centred input from the roots of whose variance their other children leave over half
/// unknown. The precision is that of this input and the unit's noise together.
pub(super) fn own_parents(net: &NetState) -> Vec<UnitParameters> {
    let moments: Vec<(f64, f64)> =
        (0..net.width(1)).map(|index| mean_and_variance(net.outputs_of(Unit::new(1, index)))).collect();
    let mut curvatures = vec![0.0; net.width(1)];
    for unit in net.layer(0) {
        unit.parents.iter().for_each(|link| curvatures[link.unit] += unit.precision * link.weight.powi(2));
    }
    let of_unit = |unit: &UnitParameters| {
        let (mut own, mut total_variance) = (UnitParameters::new(0.0, 1.0), unit.precision.recip());
        for link in unit.parents.iter().filter(|link| net.layer(1)[link.unit].parents.is_empty()) {
            let ((mean, variance), curvature) = (moments[link.unit], unit.precision * link.weight.powi(2));
            if curvature * variance >= LEAST_SHARE && (curvatures[link.unit] - curvature) * variance < 1.0 {
                own = own.parent(link.unit, link.weight);
                own.bias -= link.weight * mean;
                total_variance += link.weight.powi(2) * variance;
            }
        }
        own.precision = total_variance.recip();
        own
    };
    net.layer(0).iter().map(of_unit).collect()
}
