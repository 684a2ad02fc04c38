//! The numbers by which a chain is watched.

use super::NetState;

impl NetState {
    /// Named values for a [`Trace`](crate::diagnostics::Trace): `lp__` (the joint log density),
    /// `depth`, `edges`, and for each layer N `width.N`, `ln_precision.N` (the mean over its units)
    /// and the structure prior's hyperparameters, such as `alpha.N`. It costs as much as
    /// [`ln_joint`](Self::ln_joint).
    pub fn trace_values(&self) -> Vec<(String, f64)> {
        let whole =
            [("lp__", self.ln_joint()), ("depth", self.depth() as f64), ("edges", self.edge_count() as f64)];
        let mut values: Vec<_> = whole.into_iter().map(|(name, value)| (name.into(), value)).collect();
        for layer in 0..=self.depth() {
            let (units, prior) = (self.layer(layer), self.structure_prior());
            let width = (layer > 0).then_some(("width", units.len() as f64));
            let noise = (
                "ln_precision",
                units.iter().map(|unit| unit.precision.ln()).sum::<f64>() / units.len() as f64,
            );
            let own = if prior.allows_parents(layer) { prior.hyperparameters(layer) } else { Vec::new() };
            values.extend(
                width
                    .into_iter()
                    .chain([noise])
                    .chain(own)
                    .map(|(name, value)| (format!("{name}.{layer}"), value)),
            );
        }
        values
    }
}
