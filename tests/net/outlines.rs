//! Outlines and verdicts of default fits.

use cibp::diagnostics::{Doubt, Problem, Summary};
use cibp::net::{Network, UnitParameters};
use cibp::outline::{Outline, Place};
use cibp::prelude::*;
use cibp::sampler::{HiddenStates, Parameters};
use cibp::unit::Behaviour;

use crate::support::*;

const LOADING: f64 = 0.8;

/// Each column of `causes` gets so many children, of alternating sign.
fn children(causes: &DMatrix<f64>, each: usize, rng: &mut StdRng) -> DMatrix<f64> {
    DMatrix::from_fn(causes.nrows(), each * causes.ncols(), |row, child| {
        [LOADING, -LOADING][child % each % 2] * causes[(row, child / each)] + 0.6 * normal(rng)
    })
}

fn noise(rows: usize, columns: usize, rng: &mut StdRng) -> DMatrix<f64> {
    DMatrix::from_vec(rows, columns, normals(rows * columns, rng))
}

fn outline_of(rows: &DMatrix<f64>, rng: &mut StdRng) -> cibp::Result<Outline> {
    fitted(&Dataset::from_matrix(rows)?, rng)?.outline()
}

fn columns_of(outline: &Outline, cause: usize) -> Vec<&str> {
    outline.causes[cause].effects.iter().map(|(name, _)| name.as_str()).collect()
}

/// An effect's standard error is about 0.03, and a score's correlation with its cause is 0.93 ± 0.005. The margins are five of each.
#[test]
fn planted_layers_come_back_with_their_effects_and_scores() -> cibp::Result<()> {
    let mut rng = StdRng::seed_from_u64(1);
    let lower = children(&noise(800, 2, &mut rng), 3, &mut rng);
    let mut rows = children(&lower, 4, &mut rng).insert_column(24, 0.0);
    rows.set_column(24, &noise(800, 1, &mut rng).column(0));
    let outline = outline_of(&rows, &mut rng)?;
    assert!(outline.widths == [6, 2] && outline.uncaused == ["24"] && outline.is_settled(), "{outline}");
    assert_eq!(columns_of(&outline, 1), ["4", "5", "6", "7"]);
    let places: Vec<Place> = outline.causes[7].children.iter().map(|child| child.place).collect();
    assert_eq!(places, [3, 4, 5].map(Place::Cause));
    for (at, child) in outline.causes.iter().flat_map(|cause| cause.children.iter().enumerate()) {
        let is_near = (child.effect - [LOADING, -LOADING][at % 2]).abs() < 0.15;
        assert!(
            is_near && child.lower < child.effect && child.effect < child.upper && child.support == 1.0,
            "{child:?}"
        );
    }
    let scores = outline.scores(&rows)?;
    assert!((0..6).all(|cause| scores.column(cause).normalize().dot(&lower.column(cause).normalize()) > 0.9));
    assert_eq!(outline.scores(&DMatrix::from_element(1, 25, NAN))?, DMatrix::zeros(1, 8));
    Ok(())
}

/// Copies of a net whose columns have a variance of 1. A linear unit drives the first five by 0.8, and a step unit the
/// next five. The last column has 0.4 of the first unit and 0.7 of the second.
fn known_posterior(rng: &mut StdRng) -> cibp::Result<Posterior> {
    let column = |effects: [f64; 2]| {
        let noise = 1.0 - effects[0].powi(2) - effects[1].powi(2);
        // The step's output has a standard deviation of a half.
        UnitParameters::new(0.0, noise.recip()).parent(0, effects[0]).parent(1, 2.0 * effects[1])
    };
    let visible =
        [vec![column([LOADING, 0.0]); 5], vec![column([0.0, LOADING]); 5], vec![column([0.4, 0.7])]];
    let hidden = [0, 1].map(|choice| UnitParameters::new(0.0, 1.0).with_activation(choice));
    let network = Network::with_choices(
        vec![visible.concat(), hidden.into()],
        [Activation::Identity, Activation::Step],
    )?;
    let data = Dataset::from_matrix_as(DMatrix::zeros(1, 11), ColumnSpec::raw())?;
    let (net, mut posterior) =
        (DeepBeliefNet::builder(data).start_from(network).build(rng)?, Posterior::new());
    (0..16).try_for_each(|_| posterior.keep(&net))?;
    Ok(posterior)
}

/// An effect's Monte Carlo error is under 0.005, and the margin is six of them.
#[test]
fn a_known_net_gives_its_behaviours_and_a_column_s_second_cause() -> cibp::Result<()> {
    let outline = known_posterior(&mut StdRng::seed_from_u64(9))?.outline()?;
    let behaviours: Vec<_> = outline.causes.iter().map(|cause| cause.behaviour).collect();
    assert_eq!(behaviours, [Some(Behaviour::Continuous), Some(Behaviour::NearlyBinary)], "{outline}");
    assert_eq!(columns_of(&outline, 0), ["0", "1", "2", "3", "4", "10"]);
    assert_eq!(columns_of(&outline, 1), ["5", "6", "7", "8", "9", "10"]);
    for (cause, (effect, is_main)) in outline.causes.iter().zip([(0.4, false), (0.7, true)]) {
        let last = &cause.children[5];
        assert!(last.is_main == is_main && (last.effect - effect).abs() < 0.03, "{last:?}");
    }
    Ok(())
}

#[derive(Debug, Clone)]
struct Curve(fn(f64) -> f64);

impl UnitActivation for Curve {
    fn output(&self, x: f64) -> f64 {
        self.0(x)
    }
}

/// An angle, its sine and its cosine. The first two correlate by ±0.8, and the third follows both more closely, along curves.
#[test]
fn curves_join_their_cause_whatever_the_sign_of_the_line_beside_them() -> cibp::Result<()> {
    let copy = |parent, weight| UnitParameters::new(0.0, 400.0).parent(parent, weight);
    for sign in [1.0, -1.0] {
        let layers = vec![
            vec![copy(0, 1.0), copy(1, sign), copy(2, 1.0)],
            (0..3).map(|choice| copy(0, 1.3).with_activation(choice)).collect(),
            vec![UnitParameters::new(0.0, 1.0)],
        ];
        let network = Network::with_choices(layers, [Curve(|x| x), Curve(f64::sin), Curve(f64::cos)])?;
        let model = DeepBeliefNet::builder(Dataset::from_matrix_as(DMatrix::zeros(1, 3), ColumnSpec::raw())?);
        let mut posterior = Posterior::new();
        posterior.keep(&model.start_from(network).build(&mut StdRng::seed_from_u64(1))?)?;
        let outline = posterior.outline()?;
        assert!(outline.widths == [1] && outline.uncaused.is_empty(), "{outline}");
        let [_, sine, cosine] = &outline.causes[0].children[..] else { panic!("{outline}") };
        assert!(sign * sine.effect > 0.7 && !sine.is_curved && cosine.is_curved, "{outline}");
    }
    Ok(())
}

#[cfg(feature = "threads")]
#[test]
fn the_thread_count_changes_no_bit_of_an_outline_or_a_misfit() -> cibp::Result<()> {
    let mut rng = StdRng::seed_from_u64(10);
    let (posterior, rows) = (known_posterior(&mut rng)?, noise(300, 11, &mut rng));
    let on_threads = |threads: usize| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().expect("the pool starts");
        pool.install(|| {
            let misfits = posterior.query().misfits(&rows, &mut StdRng::seed_from_u64(1))?;
            Ok::<_, cibp::Error>((posterior.outline()?, misfits))
        })
    };
    let alone = on_threads(1)?;
    assert!(alone.1.len() >= 25 && alone == on_threads(3)?);
    Ok(())
}

/// A cause needs a correlation of 0.15, which is four standard errors here: a false alarm in about 3e-3 of seeds.
#[test]
fn noise_of_any_shape_has_no_cause() -> cibp::Result<()> {
    let mut rng = StdRng::seed_from_u64(2);
    let rows =
        noise(700, 9, &mut rng).map_with_location(|_, column, x| [x, x.exp(), x.round().abs()][column % 3]);
    let outline = outline_of(&rows, &mut rng)?;
    assert!(outline.causes.is_empty() && outline.uncaused.len() == 9, "{outline}");
    Ok(())
}

fn parabola_among_noise(rng: &mut StdRng) -> DMatrix<f64> {
    let mut rows = noise(500, 6, rng);
    rows.row_iter_mut().for_each(|mut row| row[4] = row[1].powi(2) + 0.2 * row[4]);
    rows
}

#[test]
fn a_cause_that_correlations_cannot_see_is_outlined() -> cibp::Result<()> {
    let mut rng = StdRng::seed_from_u64(3);
    let run = Fit::new().run(&Dataset::from_matrix(&parabola_among_noise(&mut rng))?, &mut rng)?;
    let outline = run.posterior()?.outline()?;
    assert!(outline.widths == [1] && columns_of(&outline, 0) == ["1", "4"], "{outline}");
    assert!(outline.causes[0].children.iter().any(|child| child.is_curved));
    Ok(())
}

#[test]
fn an_exclusive_or_among_noise_has_one_cause() -> cibp::Result<()> {
    let mut rng = StdRng::seed_from_u64(11);
    let mut rows = noise(600, 6, &mut rng);
    rows.row_iter_mut().for_each(|mut row| row[3] = f64::from(row[0] * row[4] > 0.0));
    let outline = Fit::new().run(&Dataset::from_matrix(&rows)?, &mut rng)?.posterior()?.outline()?;
    println!("{outline}");
    assert!(outline.widths == [1] && columns_of(&outline, 0) == ["0", "3", "4"], "{outline}");
    Ok(())
}

#[test]
fn a_fit_that_never_moves_its_structure_is_called_out_and_what_it_misses_is_named() -> cibp::Result<()> {
    let mut rng = StdRng::seed_from_u64(4);
    let model = Fit::default_model(Dataset::from_matrix(&parabola_among_noise(&mut rng))?);
    let run = Fit::new()
        .sweeps(300)
        .start_with(model, HiddenStates::default().then(Parameters::default()), &mut rng)?
        .finish()?;
    let summary = run.summary();
    let verdict = summary.verdict.as_ref().expect("a run has a verdict");
    assert!(!summary.converged() && verdict.outline_doubts.contains(&Doubt::StructureNeverMoved));
    assert!(
        matches!(&verdict.misfits[..], [only] if only.columns == ["1", "4"] && !only.is_linear),
        "{verdict}"
    );
    assert!(summary.to_string().contains(r#"the net misses the non-linear dependence of "1" and "4""#));
    assert!(Summary::of(&run.traces()).problems.contains(&Problem::StructureNeverMoved));
    Ok(())
}

#[test]
fn an_ordinary_fit_has_settled_and_a_short_one_has_not() -> cibp::Result<()> {
    let mut rng = StdRng::seed_from_u64(5);
    let data = Dataset::from_matrix(&children(&noise(400, 2, &mut rng), 4, &mut rng))?;
    let verdict = |sweeps, rng: &mut StdRng| {
        Ok::<_, cibp::Error>(
            Fit::new().sweeps(sweeps).run(&data, rng)?.summary().verdict.expect("a run has a verdict"),
        )
    };
    let (long, short) = (verdict(600, &mut rng)?, verdict(30, &mut rng)?);
    assert!(
        long.predictions_have_settled() && long.outline_has_settled() && long.misfits.is_empty(),
        "{long}"
    );
    let too_short = Doubt::TooShort { sweeps: 30 };
    assert!(
        short.prediction_doubts.contains(&too_short) && short.outline_doubts.contains(&too_short),
        "{short}"
    );
    Ok(())
}

/// With 300 hidden cells a column, the true skill has a standard error of 0.03, and the margin is four of them.
#[test]
fn estimated_skill_is_that_on_the_hidden_cells() -> cibp::Result<()> {
    let mut rng = StdRng::seed_from_u64(6);
    let mut truth = children(&noise(1_500, 1, &mut rng), 4, &mut rng).insert_column(4, 0.0);
    truth.set_column(4, &noise(1_500, 1, &mut rng).column(0));
    let gaps = truth.map_with_location(|row, column, cell| if row % 5 == column { NAN } else { cell });
    let filled = Fit::new().sweeps(300).run(&Dataset::from_matrix(&gaps)?, &mut rng)?.imputation(0.9)?;
    for skill in filled.skill() {
        let hidden = truth
            .column(skill.column)
            .iter()
            .skip(skill.column)
            .step_by(5)
            .map(|cell| cell * cell)
            .sum::<f64>()
            .sqrt();
        let actual = 1.0 - (filled.mean() - &truth).column(skill.column).norm() / hidden;
        assert!(skill.cells == 300 && (skill.skill - actual).abs() < 0.12, "{skill:?} against {actual}");
    }
    Ok(())
}

#[cfg(feature = "pictures")]
#[test]
fn names_stay_text_in_drawings() -> cibp::Result<()> {
    let mut rng = StdRng::seed_from_u64(7);
    let (rows, names) =
        (children(&noise(200, 1, &mut rng), 3, &mut rng), ["<script>", "a\"b\\N", "two\nlines"]);
    let table = names
        .iter()
        .zip(rows.column_iter())
        .fold(Table::new(), |table, (name, cells)| table.numbers(*name, cells.iter().copied()));
    let outline = fitted(&Dataset::from_table(&table)?, &mut rng)?.outline()?;
    assert!(outline.to_svg().contains("&lt;script&gt;") && !outline.to_svg().contains("<script"));
    assert!(outline.to_dot().contains(r#"[label="a\"b\\N"]"#) && outline.to_string().contains(r"two\nlines"));
    Ok(())
}

/// The check allows for the number of pairs, so a false alarm comes in under 1e-2 of seeds.
#[test]
fn neither_many_levels_nor_many_gaps_make_a_misfit() -> cibp::Result<()> {
    let mut rng = StdRng::seed_from_u64(8);
    let rows = noise(600, 4, &mut rng).map_with_location(|row, column, x| match column {
        0 | 1 => (1e4 * x.abs()).floor() % 100.0,
        2 if row >= 5 => NAN,
        _ => x,
    });
    let data =
        Dataset::from_matrix_with(rows, |column| (column < 2).then(|| ColumnKind::Categorical.into()))?;
    assert_eq!(fitted(&data, &mut rng)?.query().misfits(&data, &mut rng)?, []);
    Ok(())
}
