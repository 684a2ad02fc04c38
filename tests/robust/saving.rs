//! Values survive serde exactly, and loading makes the checks that construction does.

use cibp::net::{Hyperpriors, Network, UnitParameters};
use cibp::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::support::{assert_names, mixed_data, mixed_table, one_factor, portrait, rng};

type Net = DeepBeliefNet<CascadingIbp, Activation>;

fn net() -> Net {
    let mut net =
        DeepBeliefNet::builder(mixed_data(30)).activation(Activation::Rectified).build(&mut rng(1)).unwrap();
    net.warm_up(&mut Sweep::default(), 10, &mut rng(2)).unwrap();
    net
}

fn posterior() -> Posterior<Activation> {
    let mut posterior = Posterior::new();
    posterior.keep(&net()).unwrap();
    posterior
}

fn reloaded<T: Serialize + DeserializeOwned>(value: &T) -> T {
    serde_json::from_str(&serde_json::to_string(value).unwrap()).unwrap()
}

fn altered<T: Serialize + DeserializeOwned>(
    value: &T,
    place: &str,
    change: impl Fn(&mut Value),
) -> serde_json::Result<T> {
    let mut saved = serde_json::to_value(value).unwrap();
    change(saved.pointer_mut(place).unwrap_or_else(|| panic!("there is no {place}")));
    serde_json::from_value(saved)
}

#[track_caller]
fn assert_refused<T: Serialize + DeserializeOwned>(value: &T, faults: &[(&str, Value, &str)]) {
    for (place, bad, cause) in faults {
        let loaded = altered(value, place, |saved| *saved = bad.clone());
        assert_names(loaded.err().unwrap_or_else(|| panic!("{bad} at {place} was loaded")), cause);
    }
}

#[test]
fn a_loaded_net_goes_on_exactly_as_the_saved_one() {
    let mut net = net();
    net.freeze(Parts::HYPERPARAMETERS);
    net.freeze_unit(Unit::new(1, 0), Parts::BIASES).unwrap();
    net.set_inverse_temperature(0.75).unwrap();
    let mut loaded = reloaded(&net);
    for net in [&mut net, &mut loaded] {
        net.step(&mut Sweep::default().repeated(20), &mut rng(3)).unwrap();
    }
    assert_eq!(portrait(&loaded), portrait(&net));
}

#[test]
fn networks_posteriors_and_settings_survive() {
    assert_eq!(reloaded(&net().network()), net().network());
    let answers = |posterior: Posterior<_>| posterior.impute(&mixed_table(9), &mut rng(1)).unwrap().mean();
    assert_eq!(answers(reloaded(&posterior())), answers(posterior()));
    let fenced = Dataset::from_matrix(&one_factor(30, 1, 1).insert_row(0, 1e9)).unwrap();
    assert!(fenced.columns()[0].fences().1.is_some() && reloaded(&fenced).schema() == fenced.schema());
    assert!(reloaded(&Posterior::<Sigmoid>::new()).is_empty());
    assert_eq!(reloaded(&Fit::new().chains(3).draws(7)), Fit::new().chains(3).draws(7));
    assert_eq!(reloaded(&ColumnSpec::pixels(255)), ColumnSpec::pixels(255));
}

#[test]
fn choices_of_activation_survive_in_readable_and_compact_formats() {
    let child = UnitParameters::new(0.0, 1.0).parent(0, 1.0).parent(1, 2.0);
    let parents = [1, 0].map(|choice| UnitParameters::new(0.0, 1.0).with_activation(choice));
    let choices = [Activation::Step, Activation::Identity];
    let network = Network::with_choices(vec![vec![child], parents.into()], choices).unwrap();
    assert_eq!(network.unit_activation(Unit::new(1, 0)), Some(&Activation::Identity));
    assert_eq!(reloaded(&network), network);
    assert_eq!(postcard::from_bytes(&postcard::to_stdvec(&network).unwrap()), Ok(network.clone()));
    assert_refused(&network, &[("/layers/1/0/activation", json!(2), "no activation 2")]);
}

#[test]
fn a_network_stored_by_version_1_loads_without_a_frame() {
    let unit = |parents: &[(usize, f64)]| (0.5, 2.0, parents.to_vec());
    let activation = ("Rectified", [0.0, 0.0, 0.25, 3.0], Activation::Rectified);
    let compact =
        (vec![activation], vec![vec![unit(&[(0, 3.0)])], vec![unit(&[])]], "the caller's next field");
    let readable = json!({
        "activations": [{ "name": "Rectified", "outputs": activation.1, "activation": "Rectified" }],
        "layers": [
            [{ "bias": 0.5, "precision": 2.0, "parents": [{ "unit": 0, "weight": 3.0 }] }],
            [{ "bias": 0.5, "precision": 2.0, "parents": [] }],
        ],
    });
    let top = UnitParameters::new(0.5, 2.0);
    let expected =
        Network::new(vec![vec![top.clone().parent(0, 3.0)], vec![top]], [Activation::Rectified]).unwrap();
    assert_eq!(serde_json::from_value::<Network<Activation>>(readable).unwrap(), expected);
    assert_eq!(postcard::from_bytes(&postcard::to_stdvec(&compact).unwrap()), Ok((expected, compact.2)));
}

#[test]
fn invalid_data_is_refused() {
    assert_refused(
        &mixed_data(30),
        &[
            ("/columns", json!([]), "0 columns"),
            ("/columns/1/name", json!("length"), "two columns are named"),
            ("/columns/0/kind", json!("Binary"), "its own kind"),
            ("/columns/0/coding/Spline/tail_slopes/0", json!(0.0), "spread"),
            ("/columns/0/coding/Spline/knots", json!([]), "number of knots"),
            ("/columns/0/coding/Spline/knots", json!([[1.0, 0.0], [0.0, 1.0]]), "above the one before"),
            ("/columns/0/coding/Spline/step", json!(-1.0), "step"),
            ("/columns/2/coding/Ordered/cuts", json!([]), "number of cuts"),
            ("/columns/3/coding/Unordered/levels", json!([]), "number of levels"),
            ("/columns/3/labels", json!(["a"]), "number of labels"),
            ("/cells", json!([1.0, 2.0, 0.0, 0.0, 1.0]), "cells"),
            ("/cells/119", json!(3.0), "not one of the column's levels"),
        ],
    );
}

#[test]
fn an_invalid_net_is_refused() {
    assert_refused(
        &net(),
        &[
            ("/net/activations", json!([]), "number of activations"),
            ("/net/activations/0/activation", json!("Sigmoid"), "Rectified was saved"),
            ("/net/prior/PerLayer/open", json!([]), "open layers"),
            ("/net/limits/depth", json!(0), "past the limit"),
            ("/net/inverse_temperature", json!(2.0), "inverse temperature"),
            ("/net/next_id", json!(0), "name is reused"),
            ("/net/next_id", json!(u64::MAX), "unit names"),
            ("/net/global_priors/bias_precision", json!(-1.0), "bias_precision"),
            ("/net/layers/0/units/0/bias", json!(1e300), "joint log density"),
            ("/net/layers", json!([]), "number of layers"),
            ("/net/layers/1/states", json!([0.0]), "states"),
            ("/net/layers/1/frozen", json!([]), "frozen parts"),
            ("/net/layers/0/states/0", json!(50.0), "does not match its cell"),
            ("/net/layers/0/units/0/precision", json!(0.0), "precision 0"),
            ("/net/layers/0/units/0/parents", json!([{ "unit": 999, "weight": 1.0 }]), "no parent 999"),
        ],
    );
}

#[test]
fn invalid_networks_posteriors_and_settings_are_refused() {
    assert_refused::<Network<_>>(&net().network(), &[("/layers/1", json!([]), "no parent")]);
    assert_refused(
        &posterior(),
        &[
            ("/draws/0/layers", json!([]), "number of layers"),
            ("/draws/0/layers", json!([[{ "bias": 0.0, "precision": 1.0, "parents": [] }]]), "visible units"),
            ("/draws/0/exemplars", json!([]), "exemplars"),
            ("/draws/0/exemplars/0", json!(1e300), "state inf"),
        ],
    );
    assert_refused(&Fit::new(), &[("/chains", json!(0), "chains"), ("/warm_up_share", json!(1.5), "1.5")]);
    assert_refused(&Hyperpriors::default(), &[("/1/center", json!(-1.0), "weight_precision")]);
}

#[test]
fn another_machines_last_bits_are_tolerated_and_other_scales_are_not() {
    let shifted_by = |shift: f64| move |saved: &mut Value| *saved = json!(saved.as_f64().unwrap() + shift);
    for place in ["/columns/0/coding/Spline/knots/0/0", "/columns/2/coding/Ordered/cuts/0"] {
        let (mut merged, elsewhere) = (posterior(), altered(&posterior(), place, shifted_by(1e-14)).unwrap());
        merged.merge(&elsewhere).unwrap();
        assert_eq!(merged.len(), 2);
        let other_data = altered(&posterior(), place, shifted_by(1e-3)).unwrap();
        assert_names(merged.merge(&other_data).unwrap_err(), "another kind, scale");
        altered(&net(), &format!("/data{place}"), shifted_by(1e-14)).unwrap();
    }
}
