//! `advise`.

use crate::support::{Scratch, example, number};

#[test]
fn the_first_choice_can_be_pasted_and_trains_to_eight_digits() {
    for name in ["diffusion1d", "diffusion2d", "heat"] {
        let scratch = Scratch::new();
        let advice = scratch.run_on_one_thread(&["advise", &example(name), "--json"]).json();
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
    let printed =
        scratch.run(&["advise", &example("poisson1d"), "--set", user_s_b, "--out", "out"]).exits(0);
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
    scratch.run(&["advise", &problem, "--out", "out"]).exits(0);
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
