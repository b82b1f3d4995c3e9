//! Interpolation on a sparse set of Leja points, which grows where the last points changed it most.

use std::collections::{BTreeMap, BTreeSet};
use std::f64::consts::PI;

use hcpinn_algebra::dot;
use hcpinn_model::designs::{Interpolant, Interpolants};
use hcpinn_problem::Axis;

const MOST_NODES: usize = 65;
const CANDIDATES: u32 = 2048;
/// A positive range whose ends differ by more than this factor is taken in its logarithm, where power laws are straight.
const WIDE: f64 = 1.3;

/// With no products yet.
pub fn basis_for(ranges: &[Axis]) -> Interpolants {
    let mut nodes = vec![0.0, 1.0, -1.0];
    let mut candidates = Vec::from_iter(
        (1..CANDIDATES)
            .map(|at| libm::cos(PI * f64::from(at) / f64::from(CANDIDATES)))
            .map(|x| (x, x * (x * x - 1.0))),
    );
    while nodes.len() < MOST_NODES {
        let next =
            candidates.iter().max_by(|a, b| a.1.abs().total_cmp(&b.1.abs())).map_or(0.0, |it| it.0);
        candidates.iter_mut().for_each(|(x, product)| *product *= *x - next);
        nodes.push(next);
    }
    let is_logarithmic =
        ranges.iter().map(|axis| axis.low > 0.0 && axis.high > WIDE * axis.low).collect();
    Interpolants { nodes, is_logarithmic, ..Interpolants::default() }
}

pub fn node_of(basis: &Interpolants, orders: &[usize]) -> Vec<f64> {
    orders.iter().map(|&order| basis.nodes[order]).collect()
}

/// Each product at a place.
pub fn products(basis: &Interpolants, place: &[f64]) -> Vec<f64> {
    let highest = basis.orders.iter().flatten().copied().max().unwrap_or(0);
    let along = |&x: &f64| {
        Vec::from_iter((0..=highest).map(|order| {
            basis.nodes[..order].iter().map(|node| x - node).product::<f64>() / basis.divisor(order)
        }))
    };
    let along = Vec::from_iter(place.iter().map(along));
    basis
        .orders
        .iter()
        .map(|orders| orders.iter().zip(&along).map(|(&order, values)| values[order]).product())
        .collect()
}

/// Of the values themselves; and of their logarithms, if they have one sign. `at_nodes` has the products at each node.
pub fn interpolants(at_nodes: &[Vec<f64>], values: &[f64]) -> Vec<Interpolant> {
    let signs = [0.0, 1.0, -1.0]
        .into_iter()
        .filter(|&sign| sign == 0.0 || values.iter().all(|value| sign * value > 0.0));
    let interpolant = |sign: f64| {
        let mut amounts = Vec::new();
        for (products, &value) in at_nodes.iter().zip(values) {
            amounts.push(
                if sign == 0.0 { value } else { libm::log(sign * value) }
                    - dot(&amounts, &products[..amounts.len()]),
            );
        }
        Interpolant { sign, amounts }
    };
    signs.map(interpolant).collect()
}

/// With only the first so many products, if there are fewer of those.
pub fn value(Interpolant { sign, amounts }: &Interpolant, products: &[f64]) -> f64 {
    let sum = dot(&amounts[..products.len()], products);
    if *sign == 0.0 { sum } else { sign * libm::exp(sum) }
}

/// The orders to solve next: some that promise most, going by the `changes` that their neighbours made, and some of the lowest.
pub fn next_orders(
    basis: &Interpolants,
    changes: &[f64],
    [promising, lowest]: [usize; 2],
) -> Vec<Vec<usize>> {
    let known = BTreeMap::from_iter(basis.orders.iter().zip(changes.iter().copied()));
    let moved = |orders: &[usize], along: usize, by: isize| {
        Some(
            [&orders[..along], &[orders[along].checked_add_signed(by)?], &orders[along + 1..]]
                .concat(),
        )
    };
    let above = basis
        .orders
        .iter()
        .flat_map(|orders| (0..orders.len()).filter_map(|along| moved(orders, along, 1)));
    let promise = |orders: Vec<usize>| {
        let mut logarithms = Vec::new();
        for (along, below) in
            (0..orders.len()).filter_map(|along| Some((along, moved(&orders, along, -1)?)))
        {
            // An even or an odd function leaves every other change at zero.
            let before = moved(&below, along, -1)
                .filter(|it| it[along] > 0)
                .map_or(0.0, |it| 0.1 * known[&it.clone()]);
            logarithms.push(libm::log(known.get(&below)?.max(before).max(1e-16)));
        }
        Some((logarithms.iter().sum::<f64>() / logarithms.len() as f64, orders))
    };
    let is_new = |orders: &Vec<usize>| {
        !known.contains_key(orders) && orders.iter().all(|&order| order < basis.nodes.len())
    };
    let is_admissible = |orders: &Vec<usize>| {
        (0..orders.len())
            .filter_map(|along| moved(orders, along, -1))
            .all(|below| known.contains_key(&below))
    };
    let mut all = Vec::from_iter(
        BTreeSet::from_iter(above)
            .into_iter()
            .filter(is_new)
            .filter(is_admissible)
            .filter_map(promise),
    );
    all.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut rest = all.split_off(promising.min(all.len()));
    rest.sort_by_key(|it| it.1.iter().sum::<usize>());
    all.into_iter().chain(rest.into_iter().take(lowest)).map(|it| it.1).collect()
}
