//! A mesh and the polynomials on it, as tensors. `docs/files.md` describes them.

use std::collections::HashMap;
use std::sync::Arc;

use hcpinn_problem::{ElementMesh, Problem};

use super::stored::weights_name;
use super::stored_separated::{self, of_degrees, read_degrees};
use super::{Polynomials, Subdivision, Tiled};
use crate::tensors::{self, Tensors, of_bytes, of_doubles};

const MESH: &str = "mesh";
const SPLITS: &str = "splits";

/// All have the first one's leaves and degrees, which are these.
pub fn write(each: &[&Tiled], on: &Polynomials, metadata: HashMap<String, String>) -> Vec<u8> {
    let mut all = vec![
        of_bytes(MESH, on.subdivision.mesh().to_gmsh()),
        of_bytes(SPLITS, on.subdivision.splits()),
    ];
    if let Some(separated) = &each[0].separated {
        all.extend(stored_separated::tensors(separated));
        return tensors::serialize(&all, metadata);
    }
    all.push(of_degrees(&on.degrees));
    for (mode, Tiled { weights, .. }) in each.iter().enumerate() {
        all.push(of_doubles(&weights_name(mode), &[weights.len()], weights));
    }
    tensors::serialize(&all, metadata)
}

/// It is stored with its scale applied.
pub fn read_mesh(tensors: &Tensors) -> Option<ElementMesh> {
    ElementMesh::from_gmsh(tensors.bytes(MESH)?, MESH, 1.0).ok()
}

/// `None` unless the leaves fill the problem's mesh, and each has its finite weights.
pub fn read(tensors: &Tensors, problem: &Problem, mode: usize) -> Option<Tiled> {
    let (domain, mesh) = (&problem.domain, problem.domain.mesh()?);
    let subdivision = Arc::new(Subdivision::with_splits(mesh.clone(), tensors.bytes(SPLITS)?)?);
    let leaves = subdivision.leaves().len();
    let degrees = read_degrees(tensors, mesh.dimension, leaves)?;
    if domain.dimension() > mesh.dimension {
        let bare = Tiled::on_mesh(subdivision, degrees.each, Vec::new()).with_time_inserted(domain);
        return Some(
            bare.with_separated(stored_separated::read(tensors, problem, leaves)?, domain),
        );
    }
    let (_, weights) = tensors.finite(&weights_name(mode))?;
    let fits = weights.len() == problem.unknowns().len() * degrees.functions();
    fits.then(|| Tiled::on_mesh(subdivision, degrees.each, weights))
}
