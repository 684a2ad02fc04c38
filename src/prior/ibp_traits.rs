//! The IBP as a prior over matrices, and over a net's one hidden layer.

use rand::Rng;

use super::{BinaryMatrix, ChildCounts, Ibp, Limits, MatrixPrior, PriorError, StructurePrior};
use crate::math::draw;

impl MatrixPrior for Ibp {
    fn draw<R: Rng + ?Sized>(
        &self,
        customers: usize,
        limits: &Limits,
        rng: &mut R,
    ) -> Result<BinaryMatrix, PriorError> {
        limits.check_customers(customers)?;
        let dishes = self.draw_dish_count(customers, rng);
        limits.check(dishes.min(1), dishes, dishes)?;
        self.draw_columns(customers, dishes, &mut 0, limits, rng)
    }

    fn draw_own_dishes<R: Rng + ?Sized>(&self, customers: usize, _other_dishes: usize, rng: &mut R) -> usize {
        draw::poisson(self.new_dish_rate(customers), rng)
    }

    fn expected_dishes(&self, customers: usize) -> f64 {
        self.alpha() * self.exposure(customers)
    }

    fn expected_parents(&self) -> f64 {
        self.alpha()
    }

    fn children_per_edge(&self, customers: usize) -> f64 {
        self.urn().takers_per_edge(customers)
    }
}

impl StructurePrior for Ibp {
    fn edge_odds(&self, _layer: usize, width: usize, other_children: usize) -> f64 {
        self.urn().odds(width, other_children)
    }

    fn birth_rate(&self, _layer: usize, width: usize, _parents: usize) -> f64 {
        self.new_dish_rate(width)
    }

    fn ln_layer(&self, _layer: usize, width: usize, children: &[usize]) -> f64 {
        self.ln_dishes(width, children)
    }

    fn allows_parents(&self, layer: usize) -> bool {
        layer == 0
    }

    fn seat(
        &self,
        _layer: usize,
        width: usize,
        children: &[usize],
        taken: &mut Vec<usize>,
        rng: &mut dyn Rng,
    ) -> usize {
        self.urn().take_dishes(width, children, taken, rng);
        self.draw_own_dishes(width, children.len(), rng)
    }

    fn draw_shared(&mut self, rng: &mut dyn Rng) -> bool {
        self.alpha.redraw(rng) && self.beta.redraw(rng)
    }

    fn update(&mut self, counts: &ChildCounts, rng: &mut dyn Rng) {
        self.update_given(counts, 0..1, rng);
    }

    fn ln_hyperprior(&self, _layers: usize) -> f64 {
        self.alpha.ln_prior() + self.beta.ln_prior()
    }

    fn set_hyperparameter(&mut self, layer: usize, name: &str, value: f64) -> Result<(), PriorError> {
        match (layer, name) {
            (0, "alpha") => {
                self.alpha.set("alpha", Self::three_parameter(value, self.beta(), self.discount())?.alpha())
            }
            (0, "beta") => {
                self.beta.set("beta", Self::three_parameter(self.alpha(), value, self.discount())?.beta())
            }
            _ => PriorError::no_hyperparameter(layer, name),
        }
    }

    fn hyperparameters(&self, layer: usize) -> Vec<(&'static str, f64)> {
        if layer == 0 { vec![("alpha", self.alpha()), ("beta", self.beta())] } else { Vec::new() }
    }

    fn as_ibp(&self, layer: usize) -> Option<&Ibp> {
        self.allows_parents(layer).then_some(self)
    }
}
