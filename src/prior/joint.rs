//! Draws and log probabilities of whole structures, for any [`StructurePrior`].

use rand::Rng;
use rand::seq::SliceRandom;

use super::seating::seat_unit;
use super::{BinaryMatrix, Ibp, Labelling, Limits, PriorError, Structure, StructurePrior};

/// One forward draw of a prior's hyperparameters and then a structure, through the trait alone.
///
/// On success the prior's layers are open to match the structure. Repeating the call until it succeeds
/// draws from the joint prior restricted to the limits and to the hyperparameters' bounds.
///
/// A layer that [follows an IBP](StructurePrior::as_ibp) costs time linear in its edges. Any other is
/// [seated](StructurePrior::seat) unit by unit, which costs its width times that of the next.
///
/// # Errors
/// If the draw breaks a limit or a hyperparameter's bound, or there is no visible unit, or the prior's
/// fixed structure has another number of them.
pub fn draw_structure(
    prior: &mut dyn StructurePrior,
    visible: usize,
    limits: &Limits,
    mut rng: &mut (impl Rng + ?Sized),
) -> Result<Structure, PriorError> {
    let rng: &mut dyn Rng = &mut rng;
    limits.check_customers(visible)?;
    prior.close_layers(0);
    if !prior.draw_shared(rng) {
        return Err(PriorError::HyperparameterBound { layer: None });
    }
    if let Some(structure) = prior.fixed_structure().cloned() {
        if structure.width(0) != visible {
            return Err(PriorError::WrongRows { layer: 0, width: visible, rows: structure.width(0) });
        }
        let widest = structure.hidden_widths().into_iter().max().unwrap_or(0);
        limits.check(structure.depth(), widest, structure.edge_count())?;
        (0..=structure.depth()).try_for_each(|layer| open(prior, layer, rng))?;
        return Ok(structure);
    }
    let mut layers = Vec::new();
    let (mut width, mut edges) = (visible, 0_usize);
    while width > 0 {
        let layer = layers.len();
        open(prior, layer, rng)?;
        if !prior.allows_parents(layer) {
            break;
        }
        if let Some(&ibp) = prior.as_ibp(layer) {
            let parents = ibp.draw_dish_count(width, rng);
            edges = edges.saturating_add(parents);
            limits.check(layer + parents.min(1), parents, edges)?;
            layers.push(Layer::Counted { ibp, children: width, parents });
            width = parents;
        } else {
            let matrix = seat_layer(prior, layer, width, &mut edges, limits, rng)?;
            width = matrix.ncols();
            layers.push(Layer::Seated(matrix));
        }
    }
    let matrices = layers.into_iter().map(|layer| match layer {
        Layer::Seated(matrix) => Ok(matrix),
        Layer::Counted { ibp, children, parents } => {
            edges -= parents;
            ibp.draw_columns(children, parents, &mut edges, limits, rng)
        }
    });
    let mut matrices = matrices.collect::<Result<Vec<_>, _>>()?;
    if let Some(affinity) = prior.affinity() {
        affinity.start(visible)?;
        matrices.resize(matrices.len().max(1), BinaryMatrix::new(visible));
        let drawn = affinity.redraw(std::mem::take(&mut matrices[0]), rng);
        matrices[0] = drawn.ok_or(PriorError::ForbiddenStructure)?;
        limits.check(0, 0, matrices.iter().map(BinaryMatrix::count_ones).sum())?;
    }
    Structure::from_matrices(visible, matrices)
}

/// A layer of a draw in progress.
enum Layer {
    Seated(BinaryMatrix),
    /// Its edges wait until every width is known, so that an endless cascade fails fast. Until then each
    /// parent counts as one edge.
    Counted {
        ibp: Ibp,
        children: usize,
        parents: usize,
    },
}

fn open(prior: &mut dyn StructurePrior, layer: usize, rng: &mut dyn Rng) -> Result<(), PriorError> {
    prior.open_layer(layer, rng).then_some(()).ok_or(PriorError::HyperparameterBound { layer: Some(layer) })
}

fn seat_layer(
    prior: &dyn StructurePrior,
    layer: usize,
    width: usize,
    edges: &mut usize,
    limits: &Limits,
    rng: &mut dyn Rng,
) -> Result<BinaryMatrix, PriorError> {
    let mut columns: Vec<Vec<usize>> = Vec::new();
    let (mut children, mut taken) = (Vec::new(), Vec::new());
    for unit in 0..width {
        let check_size = |parents: usize, own_edges: usize| {
            *edges = edges.saturating_add(own_edges);
            limits.check(layer + parents.min(1), parents, *edges)
        };
        seat_unit(prior, layer, unit + 1, &mut children, &mut taken, check_size, rng)?;
        columns.resize_with(children.len(), Vec::new);
        taken.iter().for_each(|&parent| columns[parent].push(unit));
    }
    // The order of arrival would tell on the columns; the labelled probability assumes none.
    columns.shuffle(rng);
    Ok(BinaryMatrix::from_sorted_columns(width, columns))
}

impl Structure {
    /// The log probability that `prior`, at its present hyperparameters, draws exactly this structure,
    /// with the units of each hidden layer in uniformly random order.
    ///
    /// It sums [`Labelling::Labelled`] over layers, and includes the top layer's probability of having no
    /// parents. There is no left-ordered form, since units with the same children can have different parents.
    pub fn ln_pmf_labelled(&self, prior: &dyn StructurePrior) -> f64 {
        self.ln_probability(prior, Labelling::Labelled)
    }

    /// [`ln_pmf_labelled`](Self::ln_pmf_labelled) without each layer's −ln J!. This is the structure's
    /// term in a net's log density, where a layer is an unordered set of units.
    pub fn ln_density_unordered(&self, prior: &dyn StructurePrior) -> f64 {
        self.ln_probability(prior, Labelling::Unordered)
    }

    fn ln_probability(&self, prior: &dyn StructurePrior, labelling: Labelling) -> f64 {
        let ln_indicator = |holds: bool| if holds { 0.0 } else { f64::NEG_INFINITY };
        if let Some(fixed) = prior.fixed_structure() {
            return ln_indicator(fixed == self);
        }
        let counts = self.child_counts();
        let ln_layer = |layer: usize| {
            if prior.allows_parents(layer) {
                prior.ln_layer(layer, self.width(layer), counts.of_parents(layer))
            } else {
                ln_indicator(layer == self.depth())
            }
        };
        let ln_symmetry: f64 = self.matrices().iter().map(|matrix| matrix.ln_symmetry(labelling)).sum();
        let none = BinaryMatrix::new(self.width(0));
        let ln_affinity =
            prior.affinity().map_or(0.0, |own| own.ln_factor(self.matrices().first().unwrap_or(&none)));
        (0..=self.depth()).map(ln_layer).sum::<f64>() + ln_affinity - ln_symmetry
    }
}
