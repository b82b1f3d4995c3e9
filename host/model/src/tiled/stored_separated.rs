//! A separated solution as tensors, and the patches' degrees. `docs/files.md` describes them.

use hcpinn_problem::Problem;

use super::polynomials::HIGHEST_DEGREE;
use super::stored::{breaks_name, degree_of, read_breaks};
use super::{Along, Degrees, Expansion, Separated};
use crate::tensors::{Tensor, Tensors, of_bytes, of_doubles};

const DEGREES: &str = "degrees";

/// Of an unknown's fields, and of their amounts.
fn names(unknown: usize) -> [String; 2] {
    ["fields", "amounts"].map(|name| format!("{name}.{}", unknown + 1))
}

/// `range` counts the ranged parameters, and time has none.
fn name_of_breaks(range: Option<usize>) -> String {
    range.map_or("times".into(), breaks_name)
}

pub fn of_degrees(degrees: &Degrees) -> Tensor {
    of_bytes(DEGREES, degrees.each.iter().map(|&degree| degree as u8).collect())
}

pub fn read_degrees(tensors: &Tensors, dimension: usize, patches: usize) -> Option<Degrees> {
    let each = Vec::from_iter(tensors.bytes(DEGREES)?.iter().copied().map(usize::from));
    let fits = each.len() == patches && each.iter().all(|&degree| degree <= HIGHEST_DEGREE);
    (fits && (1..=3).contains(&dimension)).then(|| Degrees::new(dimension, each))
}

pub fn tensors(separated: &Separated) -> Vec<Tensor> {
    let Separated { degrees, along, unknowns } = separated;
    let mut all = vec![of_degrees(degrees)];
    let times = usize::from(along[0].axis.is_time());
    for (index, Along { breaks, .. }) in
        along.iter().enumerate().filter(|(_, it)| !it.breaks.is_empty())
    {
        all.push(of_doubles(&name_of_breaks(index.checked_sub(times)), &[breaks.len()], breaks));
    }
    for (unknown, Expansion { fields, amounts }) in unknowns.iter().enumerate() {
        let (rank, [of_fields, of_amounts]) = (separated.rank(unknown), names(unknown));
        all.push(of_doubles(&of_fields, &[rank, degrees.functions()], fields));
        all.push(of_doubles(
            &of_amounts,
            &Vec::from_iter(along.iter().map(Along::functions).chain([rank])),
            amounts,
        ));
    }
    all
}

pub fn is_in(tensors: &Tensors) -> bool {
    tensors.tensors.contains_key(&names(0)[0])
}

/// `None` unless every number is finite, and the shapes agree.
pub fn read(tensors: &Tensors, problem: &Problem, patches: usize) -> Option<Separated> {
    let domain = &problem.domain;
    let inputs = Vec::from_iter(Along::inputs(domain));
    let degrees = read_degrees(tensors, domain.dimension() - inputs.len(), patches)?;
    let (_, counts) = tensors.tensors.get(&names(0)[1])?.shape().split_last()?;
    (counts.len() == inputs.len() && !inputs.is_empty()).then_some(())?;
    let along = |(&input, &functions): (&usize, &usize)| {
        let axis = domain.axes[input].clone();
        let breaks =
            read_breaks(tensors, &name_of_breaks(input.checked_sub(domain.coordinates())), &axis)?;
        Some(Along { input, axis, degree: degree_of(functions, breaks.len() + 1)?, breaks })
    };
    let expansion = |unknown: usize| {
        let [of_fields, of_amounts] = names(unknown);
        let (&[rank, functions], fields) = tensors.finite(&of_fields)? else { return None };
        let (shape, amounts) = tensors.finite(&of_amounts)?;
        (functions == degrees.functions() && shape.strip_suffix(&[rank]) == Some(counts))
            .then_some(Expansion { fields, amounts })
    };
    Some(Separated {
        along: inputs.iter().zip(counts).map(along).collect::<Option<_>>()?,
        unknowns: (0..problem.unknowns().len()).map(expansion).collect::<Option<_>>()?,
        degrees,
    })
}
