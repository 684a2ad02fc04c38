//! serde: round trips, and validation on load.

use std::fmt::Debug;

use cibp::prior::{
    BetaBernoulli, BinaryMatrix, CascadingIbp, FixedStructure, Ibp, IbpStack, Limits, StickBreaking,
    Structure, StructurePrior,
};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::support::rng;

fn assert_round_trip<T: Serialize + DeserializeOwned + PartialEq + Debug>(value: &T) {
    assert_eq!(&postcard::from_bytes::<T>(&postcard::to_stdvec(value).unwrap()).unwrap(), value);
    assert_eq!(&serde_json::from_str::<T>(&serde_json::to_string(value).unwrap()).unwrap(), value);
}

/// Changes one field of the saved form, and checks that loading says `why` it is wrong.
fn assert_refused<T: Serialize + DeserializeOwned + Debug>(value: &T, field: &str, bad: Value, why: &str) {
    let mut saved = serde_json::to_value(value).unwrap();
    *saved.pointer_mut(field).unwrap() = bad;
    let message = serde_json::from_value::<T>(saved).unwrap_err().to_string();
    assert!(message.contains(why), "{message}");
}

fn opened_cascade() -> CascadingIbp {
    let mut cascade =
        CascadingIbp::per_layer([Ibp::new(3.0, 2.0).unwrap(), Ibp::one_parameter(0.5).unwrap()]).unwrap();
    let rng = &mut rng(1);
    assert!((0..3).all(|layer| cascade.open_layer(layer, rng)));
    cascade
}

#[test]
fn every_prior_and_value_round_trips() {
    let discounted = Ibp::three_parameter(2.0, -0.1, 0.3).unwrap();
    assert_round_trip(&discounted);
    assert_round_trip(&BetaBernoulli::new(7, 2.0, 3.0).unwrap());
    assert_round_trip(&CascadingIbp::shared(discounted));
    assert_round_trip(&opened_cascade());
    assert_round_trip(&IbpStack::from_cascade(4, opened_cascade()));
    assert_round_trip(&[StickBreaking::ordered(2.0).unwrap(), StickBreaking::rounds(2.0, 3.0).unwrap()]);
    assert_round_trip(&BinaryMatrix::from_columns(3, [vec![], vec![0, 2]]).unwrap());
    let structure = IbpStack::new(3, 9.0, 1.0).unwrap().draw(4, &Limits::default(), &mut rng(2)).unwrap();
    assert_round_trip(&FixedStructure::new(structure));
}

#[test]
fn loading_applies_the_checks_of_the_constructors() {
    assert_refused(&Ibp::default(), "/alpha/value", json!(-1.0), "alpha is -1.0");
    assert_refused(&Ibp::default(), "/beta/prior/Gamma/bound", json!(0.5), "beta is 1.0");
    assert_refused(&Ibp::default(), "/beta/prior/Gamma/shape", json!(0.0), "shape is 0.0");
    assert_refused(&BetaBernoulli::new(7, 2.0, 3.0).unwrap(), "/columns", json!(0), "columns is 0");
    assert_refused(&StickBreaking::ordered(2.0).unwrap(), "/Ordered/alpha", json!(0.0), "alpha is 0.0");
    assert_refused(&opened_cascade(), "/PerLayer/given", json!([]), "no layer");
    assert_refused(&opened_cascade(), "/PerLayer/open/0/0", json!(1e9), "alpha is 1000000000.0");
    assert_refused(&opened_cascade(), "/PerLayer/open/2/1", json!(2.0), "beta is 2.0");

    let structure = Structure::from_matrices(2, [BinaryMatrix::from_columns(2, [[1]]).unwrap()]).unwrap();
    assert_refused(&structure, "/matrices/0/columns/0", json!([2]), "row 2 is outside");
    assert_refused(&structure, "/matrices/0/columns/0", json!([]), "has no child");
    assert_refused(&structure, "/visible", json!(3), "has 3 units");
}
