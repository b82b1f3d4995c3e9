//! Tiles as tensors. `docs/files.md` describes them.

use std::collections::HashMap;

use hcpinn_problem::expr::Interval;
use hcpinn_problem::{Axis, Problem};

use super::{Elements, Materials, Node, Patch, Tiled, Tiling, stored_separated};
use crate::tensors::{self, Tensors, of_doubles};

const MOST_FUNCTIONS: usize = 100;

/// The tensor of a mode's weights, counted from 0. Any other solution is as the first.
pub(super) fn weights_name(mode: usize) -> String {
    if mode == 0 { "weights".into() } else { format!("weights.{}", mode + 1) }
}

pub(super) fn breaks_name(range: usize) -> String {
    format!("breaks.{}", range + 1)
}

/// All have the first one's tiles.
pub fn write(each: &[&Tiled], unknowns: usize, metadata: HashMap<String, String>) -> Vec<u8> {
    let tiled = each[0];
    let Tiling { nodes, patches } = &tiled.tiling;
    let node = |node: &Node| match *node {
        Node::Cut { axis, at, high } => [axis as f64, at, high as f64],
        Node::Tile(ref patches) => [-1.0, patches.start as f64, patches.end as f64],
    };
    let mut tensors = Vec::new();
    tensors.push(of_doubles(
        "nodes",
        &[nodes.len(), 3],
        &Vec::from_iter(nodes.iter().flat_map(node)),
    ));
    let ends =
        patches.iter().flat_map(|patch| &patch.bounds).flat_map(|bounds| [bounds.low, bounds.high]);
    tensors.push(of_doubles(
        "bounds",
        &[patches.len(), patches[0].bounds.len(), 2],
        &Vec::from_iter(ends),
    ));
    let materials = patches.iter().map(|patch| f64::from(patch.material));
    tensors.push(of_doubles("materials", &[patches.len()], &Vec::from_iter(materials)));
    if let Some(separated) = &tiled.separated {
        tensors.extend(stored_separated::tensors(separated));
        return tensors::serialize(&tensors, metadata);
    }
    let shape = [vec![patches.len(), unknowns], tiled.counts()].concat();
    for (mode, solution) in each.iter().enumerate() {
        tensors.push(of_doubles(&weights_name(mode), &shape, &solution.weights));
    }
    for (range, breaks) in tiled.breaks.iter().enumerate().filter(|(_, breaks)| !breaks.is_empty())
    {
        tensors.push(of_doubles(&breaks_name(range), &[breaks.len()], breaks));
    }
    tensors::serialize(&tensors, metadata)
}

/// `None` unless every number is finite, and every index is of something that is there.
pub fn read(
    tensors: &Tensors,
    problem: &Problem,
    materials: Materials,
    elements: Elements,
    mode: usize,
) -> Option<Tiled> {
    let tiling = read_tiling(tensors, problem.domain.coordinates())?;
    let count = tiling.patches.len();
    let (degrees, breaks, weights) = Default::default();
    let bare = Tiled {
        tiling,
        materials,
        degrees,
        breaks,
        weights,
        elements,
        mesh: None,
        separated: None,
    };
    if stored_separated::is_in(tensors) {
        return Some(
            bare.with_separated(stored_separated::read(tensors, problem, count)?, &problem.domain),
        );
    }
    let (shape, weights) = tensors.finite(&weights_name(mode))?;
    let functions = shape.strip_prefix(&[count, problem.unknowns().len()])?;
    let coordinates = problem.domain.coordinates();
    let ranged = problem.domain.axes[coordinates..].iter().enumerate();
    let breaks = ranged
        .map(|(range, axis)| read_breaks(tensors, &breaks_name(range), axis))
        .collect::<Option<Vec<_>>>()?;
    let pieces = std::iter::repeat_n(1, coordinates).chain(breaks.iter().map(|of| of.len() + 1));
    let degrees = functions
        .iter()
        .zip(pieces)
        .map(|(&count, pieces)| degree_of(count, pieces))
        .collect::<Option<_>>()?;
    (functions.len() == problem.domain.dimension()).then_some(Tiled {
        degrees,
        breaks,
        weights,
        ..bare
    })
}

/// From how many functions so many pieces have together.
pub(super) fn degree_of(functions: usize, pieces: usize) -> Option<usize> {
    let fits =
        functions.is_multiple_of(pieces) && (2..=MOST_FUNCTIONS).contains(&(functions / pieces));
    fits.then(|| functions / pieces - 1)
}

pub(super) fn read_breaks(tensors: &Tensors, name: &str, axis: &Axis) -> Option<Vec<f64>> {
    let breaks = tensors.finite(name).map_or(Vec::new(), |(_, values)| values);
    [&[axis.low], &breaks[..], &[axis.high]].concat().is_sorted_by(|a, b| a < b).then_some(breaks)
}

fn read_tiling(tensors: &Tensors, coordinates: usize) -> Option<Tiling> {
    let (&[length, 3], nodes) = tensors.finite("nodes")? else { return None };
    let (shape, ends) = tensors.finite("bounds")?;
    let numbers = tensors.finite("materials")?.1;
    let count = numbers.len();
    let fits = shape == [count, coordinates, 2]
        && count.min(length) > 0
        && ends.chunks(2).all(|ends| ends[0] < ends[1]);
    fits.then_some(())?;
    let node = |(index, &[axis, second, third]): (usize, &[f64; 3])| match third as usize {
        end if axis < 0.0 => {
            (second as usize <= end && end <= count).then_some(Node::Tile(second as usize..end))
        }
        high => ((axis as usize) < coordinates && index + 1 < high && high < length)
            .then_some(Node::Cut { axis: axis as usize, at: second, high }),
    };
    let patch = |(ends, material): (&[f64], f64)| Patch {
        bounds: ends.chunks(2).map(|ends| Interval { low: ends[0], high: ends[1] }).collect(),
        material: material as u32,
    };
    Some(Tiling {
        nodes: nodes.as_chunks().0.iter().enumerate().map(node).collect::<Option<_>>()?,
        patches: ends.chunks(2 * coordinates).zip(numbers).map(patch).collect(),
    })
}
