//! `advise`.

use crate::support::{Scratch, assert_close, example, number};

#[test]
#[ignore = "takes seconds; `tests/run --slow` runs it"]
fn the_first_choice_can_be_pasted_and_trains_to_eight_digits() {
    for name in ["diffusion1d", "heat"] {
        let scratch = Scratch::new();
        let advice =
            scratch.run_on_one_thread(&["advise", &example(name), "--json", "--seeds", "2"]).json();
        let problem = std::fs::read_to_string(example(name)).unwrap();
        scratch.write("advised.toml", problem + advice["trial"].as_str().unwrap());
        let summary = scratch.solve("advised.toml", &[]);
        assert!(number(&summary["relative_l2_error"]) < 1e-8, "{advice:#}{summary:#}");
    }
}

#[test]
fn a_user_s_b_of_the_wrong_order_ranks_below_every_right_one() {
    let scratch = Scratch::new();
    let user_s_b = "trial.b=x^2*(1 - x)";
    let printed = scratch
        .run(&["advise", &example("poisson1d"), "--set", user_s_b, "--seeds", "2", "--out", "out"])
        .exits(0);
    assert!(printed.stdout.contains("[trial]"));
    let table = scratch.table("out/candidates.csv");
    let place = table.cells("b").iter().position(|&b| b == "x^2*(1 - x)").unwrap();
    let reasons = table.cells("reason");
    assert!(reasons[place..].iter().all(|reason| reason.contains("at a face, not 1")));
    assert!(reasons[0].contains("pilot"));
}

#[test]
fn each_candidate_s_expression_gives_its_kernel() {
    let scratch = Scratch::new();
    let problem = example("microwire");
    scratch.run(&["advise", &problem, "--seeds", "2", "--out", "out"]).exits(0);
    let table = scratch.table("out/candidates.csv");
    for (b, rank) in table.cells("b").into_iter().zip(table.numbers("kr_effective_rank")) {
        let summary =
            scratch.run(&["kernel", &problem, "--json", "--set", &format!("trial.b={b}")]).json();
        assert!((number(&summary["kr"]["effective_rank"]) - rank).abs() < 1e-9, "{b}");
    }
}

#[test]
fn with_no_axis_for_a_family_the_built_b_remains() {
    let scratch = Scratch::new();
    scratch.write(
        "decay.toml",
        "equation = 'u_t = -u'\ndomain.t = [0, 1]\nconditions.'t = 0' = 'u = 1'",
    );
    assert_eq!(
        scratch.run(&["advise", "decay.toml", "--json"]).json()["trial"],
        "[trial]\nb = \"t*0.05/(t + 0.05)\"\n"
    );
}

#[test]
fn a_b_comes_before_the_built_one_only_if_it_wins_on_the_file_s_own_stages() {
    let scratch = Scratch::new();
    // With the first B, N would be a constant.
    scratch.write(
        "layers.toml",
        "equation = 'u_xx = diff(diff(f, x), x)'\nparameters.f = 'tanh(30*x)*tanh(30*(1 - x))'\ndomain.x = [0, 1]
conditions.boundary = 'u = 0'\ntrial.b = 'f'\nnetwork.hidden = [4]\ntraining.points = 40
training.stages = [{ optimizer = 'lbfgs', steps = 30 }]",
    );
    let advise = |more: &[&str]| {
        let call = ["advise", "layers.toml", "--seeds", "6", "--out", "advice", "--json"];
        scratch.run_on_one_thread(&[&call, more].concat()).json()
    };
    let advice = advise(&[]);
    assert!(advice["best"] == "yours" && advice["is_clear"] == true, "{advice:#}");
    let pilots: f64 =
        scratch.table("advice/candidates.csv").cells("pilot_error")[0].parse().unwrap();
    let errors = (0..6).map(|seed| {
        number(
            &scratch.solve("layers.toml", &[&format!("training.seed={seed}")])["estimated_error"],
        )
    });
    assert_close(&[libm::pow(pilots, 6.0)], &[errors.product()], 1e-9);

    let advice = advise(&[
        "--set",
        "parameters.f=x*(1 - x)*exp(x)",
        "--set",
        "trial.b=x*(1 - x)*(1 + x/100)",
    ]);
    assert!(advice["best"] == "built" && advice["is_clear"] == false, "{advice:#}");
    assert_eq!(advice["finding"], "Over 6 seeds, nothing is clearly better than the built B.");
    scratch.run(&["verify", "advice"]).exits(0);
}
