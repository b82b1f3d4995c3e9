use hcpinn_core::Dual;
use hcpinn_testing::seeded;
use proptest::prelude::*;

use super::{Definition, Scope};
use crate::error::{Result, Text};
use crate::expr::{Derivative, Expr, Geometry};
use crate::points::Points;

fn scope(coordinates: &[&str]) -> Scope {
    Scope::new(
        coordinates.iter().map(|&name| name.into()).collect(),
        Vec::new(),
        vec!["u".into()],
        Geometry::Cartesian,
    )
}

fn read(scope: &Scope, text: &str) -> Result<Expr> {
    scope.expression(&Text::standalone("test", text))
}

#[test]
fn operators_bind_as_in_mathematics() {
    let cases = [
        ("-2^2", -4.0),
        ("2^3^2", 512.0),
        ("2**-1", 0.5),
        ("2^-1*4", 2.0),
        ("8/4/2", 1.0),
        ("1 - 2 - 3", -4.0),
        ("2*-3 + +1", -5.0),
        ("1e-3*1E+3 + .5 + 2.", 3.5),
        ("max(1, 5, 3) - min(2, 4)", 3.0),
        ("ln(e) + cos(pi)", 0.0),
        ("−3² × cos(π)", 9.0),
    ];
    let scope = scope(&["x"]);
    for (text, expected) in cases {
        assert_eq!(scope.graph.as_constant(read(&scope, text).unwrap()), Some(expected), "{text}");
    }
}

#[test]
fn derivatives_have_many_spellings() {
    let scope = scope(&["r", "theta", "t"]);
    for (a, b) in [
        ("u_rtheta", "u_thetar"),
        ("u_tt", "diff(u, t, 2)"),
        ("u_ttheta", "diff(u_t, theta)"),
        ("laplacian(u)", "u_rr + u_thetatheta"),
        ("diff(r*u_r, r)", "u_r + r*u_rr"),
    ] {
        assert_eq!(read(&scope, a).unwrap(), read(&scope, b).unwrap(), "{a}");
    }
}

#[test]
fn a_declared_name_wins_over_a_built_in_one() {
    let mut scope = scope(&["x"]);
    scope.declare("e", Definition::Expression(Text::standalone("test", "2*u_max")));
    scope.declare("u_max", Definition::Number(4.0));
    assert_eq!(scope.graph.as_constant(read(&scope, "e").unwrap()), Some(8.0));
}

#[test]
fn mistakes_are_named() {
    let cases = [
        ("2x", "`2*x`"),
        ("(x + 1", "never closed"),
        ("x + 1)", "closes nothing"),
        ("x +", "ends too early"),
        ("", "ends too early"),
        ("sinn(x)", "did you mean `sin`"),
        ("x(1 - x)", "`x*(...)`"),
        ("sin(x, 2)", "wrong arguments"),
        ("diff(u, 2)", "needs a coordinate"),
        ("u_xxxxx", "fifth order"),
        ("diff(u, x, 6)", "`u_xx = w`"),
        ("x < 1", "goes in an `if`"),
        ("diff(u_xx, x, 3)", "fifth order"),
        ("uxx", "`u_xx`"),
        ("u_y", "not a run of coordinates"),
        ("u''", "`u_xx`"),
        ("np.sin(x)", "no prefix"),
        ("0,5", "decimals with a point"),
        ("1.2.3", "not a valid number"),
        ("x + 1/0", "`1/0` is inf"),
        (&"(".repeat(100_000), "levels deep"),
        (&format!("{}exp(sin(x*x)){}", "diff(x*".repeat(60), ", x, 2)".repeat(60)), "operations"),
    ];
    for (text, expected) in cases {
        let message = read(&scope(&["x"]), text).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
    assert!(read(&scope(&["x", "xx"]), "u_xx").unwrap_err().to_string().contains("two different"));
}

#[test]
fn blame_names_the_innermost_term() {
    let scope = scope(&["x"]);
    let root = read(&scope, "1 + 2*sqrt(x - 1) + log(x)").unwrap();
    let blame = |root, x| scope.graph.blame(root, &scope.graph.coordinates(1), &[x]);
    assert_eq!(blame(root, 0.5).unwrap(), "`sqrt(x - 1)` is not a number (NaN)");
    assert_eq!(blame(root, 1.0), None);
    let slope = scope.graph.derivative(root, Derivative::First(0));
    assert_eq!(blame(slope, 1.0).unwrap(), "a derivative of `sqrt(x - 1)` is infinite");
}

/// Expressions in x and y that are finite and smooth almost everywhere.
fn any_expression() -> impl Strategy<Value = String> {
    let forms = "-A | sin(A) | cos(A) | tan(tanh(A)) | asin(sin(A)/2) | acos(cos(A)/2) | atan(A) | sinh(sin(A)) \
        | cosh(cos(A)) | exp(sin(A)) | log(2 + sin(A)) | sqrt(2 + cos(A)) | abs(A + 0.123) | erf(A) | erfc(A) \
        | A + B | A - B | A*B | A/(2 + sin(B)) | (2 + sin(A))^cos(B) | A^3 | (2 + sin(A))^-1.5 \
        | atan2(A, 2 + sin(B)) | min(A, B + 0.123) | max(A, B + 0.123)";
    let leaves = prop::sample::select(vec!["x", "y", "0.7"]).prop_map(String::from);
    leaves.prop_recursive(4, 16, 2, |inner| {
        (prop::sample::select(forms.split('|').collect::<Vec<_>>()), inner.clone(), inner)
            .prop_map(|(form, a, b)| format!("({})", form.replace('A', &a).replace('B', &b)))
    })
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn symbolic_derivatives_match_the_core(text in any_expression(), x in -1.0..1.0, y in -1.0..1.0) {
        let scope = scope(&["x", "y"]);
        let graph = &scope.graph;
        let root = read(&scope, &text).unwrap();
        let program = graph.compile(&[root], &graph.coordinates(2));
        let point = Dual::variables([x, y]);
        let mut scratch = vec![point[0]; program.ops.len()];
        let core = program.tape().unwrap().run(&point, &mut scratch).unwrap().next().unwrap();

        let symbolic = |derivative| graph.values(graph.derivative(root, derivative), &Points::new(2, vec![x, y]))[0];
        prop_assert_eq!(symbolic(Derivative::Value), core.value);
        for (derivative, expected) in [
            (Derivative::First(1), core.gradient[1]),
            (Derivative::Second(0, 0), core.hessian[0][0]),
            (Derivative::Second(0, 1), core.hessian[0][1]),
        ] {
            prop_assert!((symbolic(derivative) - expected).abs() <= 1e-10 * (1.0 + expected.abs()));
        }
    }

    #[test]
    fn any_text_gives_a_value_or_a_printable_error(text in "([-+*/^(),=. xu_e0-9π²é\n]|sin|diff|max|u_x){0,16}") {
        if let Err(error) = read(&scope(&["x"]), &text) {
            prop_assert!(error.to_string().contains("help: "));
        }
    }
}
