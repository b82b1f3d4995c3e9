//! What is done when one network's training stalls, and that what the user has fixed is left alone.

use std::collections::BTreeSet;

use crate::support::{Scratch, assert_converged};

/// It asks for one network, and fixes neither its points nor its size.
const ONE_NETWORK: &str = "network.activation=tanh";

/// A front that is too thin for the first points.
const FRONT: &str = "equation = 'u_xx = diff(g, x, 2)'\nexact = 'g'\ndomain.x = [-1, 1]\nconditions.boundary = 'u = g'\nparameters.g = 'tanh(60*x)'";

/// How many different values a column of the history has.
fn values_of(scratch: &Scratch, column: &str) -> usize {
    BTreeSet::from_iter(scratch.table("out/history.csv").cells(column)).len()
}

#[test]
fn points_and_neurons_are_added_unless_they_are_fixed() {
    let scratch = Scratch::new();
    assert_converged(&scratch.solve_text(FRONT, &[ONE_NETWORK, "training.tolerance=1e-9"]), 1e-6);
    assert!(values_of(&scratch, "points") > 1 && values_of(&scratch, "weights") > 1);
    let cases = [
        ("training.points=128", "points"),
        ("network.hidden=[8,8]", "weights"),
        ("training.adapt=false", "points"),
        ("training.adapt=false", "weights"),
    ];
    for (setting, column) in cases {
        scratch.solve_text(FRONT, &[setting, "training.tolerance=1e-4"]);
        assert_eq!(values_of(&scratch, column), 1, "{setting}");
    }
}
