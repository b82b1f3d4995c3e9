//! `trial.constraints = "soft"`, and `training.penalty`.

use serde_json::Value as Json;

use crate::support::{
    Scratch, assert_close, assert_converged, assert_warns, example, number, sets,
};

const SOFT: &str = "trial.constraints=soft";
const ROD: &str = "equation = 'u_xx = 2'\ndomain.x = [0, 1]\nconditions = { 'x = 0' = 'u = 1', 'x = 1' = 'u_x = 3' }
network = { inputs = 'raw', hidden = [7] }\ntraining.points = 9\ntrial.constraints = 'soft'\n";

fn kernel(scratch: &Scratch, overrides: &[&str]) -> Json {
    let arguments = [&["kernel", "p.toml", "--json", "--out", "k"], &sets(overrides)[..]];
    scratch.run_on_one_thread(&arguments.concat()).json()
}

#[test]
fn the_loss_gains_the_penalty_times_each_condition_s_square() {
    let scratch = Scratch::new();
    let [light, heavy] = [1, 101].map(|penalty| {
        let overrides =
            [&*format!("training.penalty={penalty}"), "training.stages=[]"].map(String::from);
        number(&scratch.solve_text(ROD, &[&overrides[0], &overrides[1]])["loss"])
    });
    let gaps = [scratch.at("x=0", "u") - 1.0, scratch.at("x=1", "u_x") - 3.0];
    assert_close(&[heavy - light], &[100.0 * (gaps[0] * gaps[0] + gaps[1] * gaps[1])], 1e-12);
}

#[test]
fn kr_has_the_conditions_rows_and_predicts_gradient_descent() {
    let scratch = Scratch::new();
    scratch.write("p.toml", ROD);
    let overrides =
        ["training.penalty=30", "training.stages=[{optimizer='sgd',steps=100,rate=1e-6}]"];
    let [light, heavy] = [&["training.penalty=1"][..], &overrides].map(|set| kernel(&scratch, set));
    assert_eq!(heavy["kn"], heavy["kt"]);
    assert_eq!(heavy["kr_equations"], light["kr_equations"]);
    let trace = |summary: &Json, key: &str| number(&summary[key]["trace"]);
    let conditions = 30.0 * trace(&light, "kr_conditions");
    assert_close(
        &[trace(&heavy, "kr_conditions"), trace(&heavy, "kr")],
        &[conditions, conditions + trace(&light, "kr_equations")],
        1e-12,
    );
    let spectra = scratch.table("k/spectrum.csv");
    let count = |column| spectra.cells(column).into_iter().filter(|cell| !cell.is_empty()).count();
    assert_eq!(["kn", "kr", "kr_equations", "kr_conditions"].map(count), [9, 11, 9, 2]);

    let prediction = scratch.table("k/prediction.csv");
    let at = prediction.numbers("step").iter().position(|&step| step == 100.0).unwrap();
    let predicted = prediction.numbers("loss");
    let loss = number(&scratch.solve("p.toml", &overrides)["loss"]);
    assert_close(&[predicted[0] - loss], &[predicted[0] - predicted[at]], 0.02);
}

#[test]
fn the_verdict_counts_the_conditions_that_are_missed() {
    let scratch = Scratch::new();
    let summary = scratch.solve(&example("poisson1d"), &[SOFT]);
    assert_converged(&summary, 1e-10);
    assert_eq!(summary["method"], "soft-constrained network");
    // The equation is met, and the conditions hardly count.
    let neglected = [
        SOFT,
        "training.penalty=1e-12",
        "training.points=100",
        "training.stages=[{optimizer='lm',steps=12}]",
    ];
    for name in ["poisson1d", "diffusion2d"] {
        let summary = scratch.solve(&example(name), &neglected);
        assert!(
            summary["verdict"] == "failed" && number(&summary["relative_l2_error"]) > 0.05,
            "{summary:#}"
        );
    }
}

#[test]
fn neither_a_system_nor_an_offset_hides_an_error() {
    let system =
        "unknowns = ['u', 'w']\nequation = ['u_xx = u + 0.3*w + f', 'w_xx = w - 0.3*u + g']
parameters = { f = '-101*sin(10*x) - 0.3*x', g = '0.3*sin(10*x) - x' }\ndomain.x = [0, 1]
conditions.boundary = ['u = sin(10*x)', 'w = x']";
    let offset = "equation = 'u_xx = -1e-2*sin(10*x)'\ndomain.x = [0, 1]\nconditions.boundary = 'u = 300 + 1e-4*sin(10*x)'";
    let scratch = Scratch::new();
    for (text, level, amplitude) in [(system, 0.0, 1.0), (offset, 300.0, 1e-4)] {
        let summary =
            scratch.solve_text(text, &[SOFT, "training.stages=[{optimizer='lm',steps=25}]"]);
        let error = ((scratch.at("x=0.15", "u") - level) / amplitude - libm::sin(1.5)).abs();
        assert!(error < 5.0 * number(&summary["estimated_max_error"]), "{error}: {summary:#}");
    }
}

#[test]
fn a_key_that_can_have_no_effect_is_named() {
    let scratch = Scratch::new();
    scratch.refuses(&format!("{ROD}trial.b = 'x'"), "soft constraints have no use for `b`");
    scratch.refuses(&ROD.replace("'soft'", "'sfot'"), "did you mean `soft`?");
    scratch
        .run(&["advise", &example("poisson1d"), "--set", SOFT])
        .exits(2)
        .says("no B to advise on");
    let summary =
        scratch.solve(&example("poisson1d"), &["training.penalty=5", "training.stages=[]"]);
    assert_warns(&summary, "`training.penalty` has no effect");
}
