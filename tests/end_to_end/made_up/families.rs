//! Made-up families of parts. Each must give, at any design, what a solve with those fixed values gives.

use super::draw::Draw;
use crate::export::MODEL;
use crate::support::{Scratch, number};

/// Each parameter's usual value, and the widest range that it may take.
const PARAMETERS: [(&str, f64, [f64; 2]); 7] = [
    ("length", 2.0, [1.6, 3.0]),
    ("height", 1.0, [0.8, 1.5]),
    ("layer", 0.3, [0.15, 0.5]),
    ("heater", 0.5, [0.3, 1.1]),
    ("feature", 0.2, [0.1, 0.24]),
    ("contrast", 4.0, [0.5, 20.0]),
    ("film", 2.0, [0.5, 8.0]),
];
/// So many of those are dimensions of every part.
const DIMENSIONS: usize = 4;
const OUTPUTS: [&str; 3] = ["probe", "heated", "average"];

/// A base under a layer of another material, heated along part of its bottom and cooled everywhere else.
fn part(draw: &mut Draw) -> String {
    let is_in_time = draw.chance(0.2);
    let (x, geometry) = if draw.chance(0.25) { ("r", "cylindrical") } else { ("x", "cartesian") };
    let y = if x == "r" { "z" } else { "y" };
    let void = draw
        .one_of(&[
            None,
            Some(format!("{x} > length - 2*feature and {y} > height - feature").as_str()),
            Some(format!("({x} - 1.2)^2 + ({y} - height)^2 < feature^2").as_str()),
        ])
        .flatten()
        .map(|inside| format!("gap = {{ inside = '{inside}', void = true }}"));
    let conductivity = if draw.chance(0.3) { "k*(1 + 0.3*T)" } else { "k" };
    let drift = if draw.chance(0.2) { format!(" - (film - 2)*T_{y}/4") } else { String::new() };
    let contact = draw.chance(0.25).then_some("'base | top' = '-k*T_n = 10*jump(T)'");
    let contact = contact.filter(|_| conductivity == "k");
    let (rate, time, start, at) = match is_in_time {
        true => ("T_t", "t = [0, 1]", "'t = 0' = 'T = 0'", "at(OUTPUT, t = 1)"),
        false => ("0", "", "", "OUTPUT"),
    };
    let outputs = [
        format!("at(T, {x} = 0.7, {y} = 0.6)"),
        format!("mean(T, {y} = 0, {x} < heater)"),
        "mean(T)".into(),
    ];
    let each = OUTPUTS.iter().zip(outputs);
    let outputs =
        each.map(|(name, output)| format!("{name} = '{}'\n", at.replace("OUTPUT", &output)));
    format!(
        "unknowns = ['T']\nequation = 'div({conductivity}*grad(T)){drift} = {rate}'
        [domain]\ngeometry = '{geometry}'\n{x} = [0, 'length']\n{y} = [0, 'height']\n{time}
        [regions]\ntop = {{ k = 1 }}\nbase = {{ inside = '{y} < layer', k = 'contrast' }}\n{}
        [conditions]\n'{y} = 0, {x} < heater' = '{conductivity}*T_n = 1'
        boundary = '-{conductivity}*T_n = film*T'\n{start}\n{}\n[outputs]\n{}",
        void.unwrap_or_default(),
        contact.unwrap_or_default(),
        String::from_iter(outputs),
    )
}

/// Whether it had a good verdict.
fn keeps_its_promises(seed: u64) -> bool {
    let (draw, scratch) = (&mut Draw::new(seed), Scratch::new());
    let part = part(draw);
    let dimension = draw.between(0.0, DIMENSIONS as f64) as usize;
    let mut ranges = Vec::new();
    for (index, &(name, usual, [least, most])) in PARAMETERS.iter().enumerate() {
        if index == dimension || (ranges.len() < 2 && draw.chance(0.25)) {
            ranges.push((name, [draw.between(least, usual), draw.between(usual, most)]));
        }
    }
    let with = |values: &[(&str, String)]| {
        let each = PARAMETERS.iter().map(|(name, usual, _)| {
            let given = values.iter().find(|value| value.0 == *name);
            format!("{name} = {}\n", given.map_or(usual.to_string(), |value| value.1.clone()))
        });
        format!("{part}[parameters]\n{}", String::from_iter(each))
    };
    let text =
        with(&Vec::from_iter(ranges.iter().map(|(name, ends)| (*name, format!("{ends:?}")))));
    let summary = scratch.solve_text(&text, &["training.tolerance=1e-3"]);
    if summary["verdict"] == "failed" {
        println!("seed {seed} failed: {}\n{text}", summary["advice"]);
        return false;
    }
    for _ in 0..2 {
        let within = |&(name, [low, high]): &(&'static str, [f64; 2])| {
            (name, (low + (high - low) * draw.between(-0.3, 1.3)).clamp(low, high).to_string())
        };
        let design = Vec::from_iter(ranges.iter().map(within));
        let fixed = Scratch::new().solve_text(&with(&design), &["training.tolerance=1e-5"]);
        let at =
            Vec::from_iter(design.iter().map(|(name, value)| format!("{name}={value}"))).join(",");
        for name in OUTPUTS {
            let found = scratch.run(&["eval", MODEL, "--at", &at, "--column", name]).table();
            let error = (found.numbers(name)[0] - number(&fixed["outputs"][name])).abs();
            let allowed: f64 =
                [&summary, &fixed].map(|it| number(&it["output_errors"][name])).iter().sum();
            assert!(
                error <= allowed,
                "seed {seed}: at {at}, {name} is off by {error:.1e}, over {allowed:.1e}\n{text}"
            );
        }
    }
    true
}

#[test]
fn a_made_up_family_agrees_with_its_designs() {
    assert!(keeps_its_promises(0));
}

#[test]
#[ignore = "takes minutes; `tests/run --slow` runs it"]
fn many_families_agree_with_their_designs() {
    let failed = Vec::from_iter((1..25).filter(|&seed| !keeps_its_promises(seed)));
    assert!(failed.len() <= 2, "{failed:?}");
}
