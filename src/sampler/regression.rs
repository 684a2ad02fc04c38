//! One unit's Bayesian linear regression on its parents, from the layer's moments alone.

use crate::math::relax::Gaussian;
use crate::net::{Link, Parts, Regressions, UnitParameters};

/// The conditional of one unit's weights, with its bias integrated out unless that is frozen.
///
/// The weights' log density is then quadratic: the prior, the centred regression, and the term
/// `−anchor · (target − Σ w ū)² / 2`, which is all that is left of the bias.
#[derive(Clone, Copy)]
pub(super) struct Regression<'a> {
    layer: &'a Regressions<'a>,
    child: usize,
    /// Tempered.
    pub precision: f64,
    /// The precision with which the rows and the bias's prior hold Σ w ū near `target`. It is A in `docs/sampler.md`.
    pub anchor: f64,
    /// The unit's mean state, less the bias's prior mean or its frozen value.
    pub target: f64,
}

impl<'a> Regression<'a> {
    pub fn new(layer: &'a Regressions<'a>, child: usize, unit: &UnitParameters) -> Self {
        let precision = layer.power * unit.precision;
        let (of_mean, mean) = (precision * layer.rows as f64, layer.moments.child_means[child]);
        let (anchor, target) = if layer.frozen(child).contains(Parts::BIASES) {
            (of_mean, mean - unit.bias)
        } else {
            ((of_mean.recip() + layer.priors.bias_precision.recip()).recip(), mean - layer.priors.bias_mean)
        };
        Self { layer, child, precision, anchor, target }
    }

    /// Σ w ū.
    pub fn mean_input(&self, parents: &[Link]) -> f64 {
        parents.iter().map(|link| link.weight * self.layer.moments.parent_means[link.unit]).sum()
    }

    /// One weight's conditional.
    ///
    /// With the weight at `weight`, `residual_product` is the parent's centred product with the residual, and
    /// `offset` is `target − Σ w ū`.
    #[inline]
    pub fn one_weight(
        &self,
        parent: usize,
        weight: f64,
        prior_precision: f64,
        residual_product: f64,
        offset: f64,
    ) -> Gaussian {
        let moments = self.layer.moments;
        let mean = moments.parent_means[parent];
        let from_rows = self.precision * moments.parent_squares[parent] + self.anchor * mean * mean;
        let linear = prior_precision * self.layer.weights.mean()
            + self.precision * residual_product
            + self.anchor * mean * offset;
        Gaussian { precision: prior_precision + from_rows, linear: linear + from_rows * weight }
    }

    /// The centred product of one parent with the residual.
    pub fn residual_product(&self, parent: usize, parents: &[Link]) -> f64 {
        let gram = self.layer.moments.gram(parent);
        let term = |link: &Link| link.weight * gram[link.unit];
        // Four sums hide the latency of each addition.
        let (fours, rest) = parents.as_chunks::<4>();
        let sums =
            fours.iter().fold([0.0; 4], |sums, links| std::array::from_fn(|at| sums[at] + term(&links[at])));
        self.layer.moments.cross(self.child)[parent]
            - sums.into_iter().chain(rest.iter().map(term)).sum::<f64>()
    }

    /// The conditional of the bias given these weights, unless it is frozen.
    pub fn bias(&self, parents: &[Link]) -> Option<Gaussian> {
        let (of_mean, priors) = (self.precision * self.layer.rows as f64, &self.layer.priors);
        let fitted = self.layer.moments.child_means[self.child] - self.mean_input(parents);
        let conditional = Gaussian {
            precision: of_mean + priors.bias_precision,
            linear: of_mean * fitted + priors.bias_precision * priors.bias_mean,
        };
        (!self.layer.frozen(self.child).contains(Parts::BIASES)).then_some(conditional)
    }

    /// Runs a move of the weights that integrates the bias out. The bias keeps its gap from its
    /// conditional mean, which is independent of the weights.
    pub fn carrying_bias(&self, unit: &mut UnitParameters, move_weights: impl FnOnce(&mut Vec<Link>)) {
        let mean = |parents: &[Link]| self.bias(parents).map_or(0.0, |bias| bias.linear / bias.precision);
        let before = mean(&unit.parents);
        move_weights(&mut unit.parents);
        unit.bias = Some(unit.bias + (mean(&unit.parents) - before))
            .filter(|bias| bias.is_finite())
            .unwrap_or(unit.bias);
    }

    /// The sum over rows of the squared residual.
    pub fn squared_error(&self, unit: &UnitParameters) -> f64 {
        let moments = self.layer.moments;
        let (mean, squares) = (moments.child_means[self.child], moments.child_squares[self.child]);
        // Each pair of parents is counted once, by the later of the two.
        let explained = |(at, link): (usize, &Link)| {
            link.weight
                * (2.0 * self.residual_product(link.unit, &unit.parents[..at])
                    - link.weight * moments.parent_squares[link.unit])
        };
        let centred = squares - unit.parents.iter().enumerate().map(explained).sum::<f64>();
        centred.max(0.0)
            + self.layer.rows as f64 * (mean - unit.bias - self.mean_input(&unit.parents)).powi(2)
    }
}
