//! A solution on a mesh: on each leaf, a polynomial of some total degree in the leaf's reference coordinates.
//!
//! Its functions are products of √(2a + 1)·P_a(2ξ − 1) along each axis, by total degree and then by the first axis's.

use std::array::from_fn;
use std::ops::Range;
use std::sync::{Arc, LazyLock};

use hcpinn_problem::Affine;
use hcpinn_problem::expr::Program;
use hcpinn_problem::mesh::affine::dot;

use super::{Elements, Materials, Node, Patch, Subdivision, Tiled, Tiling};

pub const HIGHEST_DEGREE: usize = 13;

#[derive(Clone)]
pub struct Polynomials {
    pub subdivision: Arc<Subdivision>,
    pub degrees: Degrees,
}

/// The total degree of each patch's polynomials.
#[derive(Clone)]
pub struct Degrees {
    pub each: Vec<usize>,
    /// For each patch and for the end, how many functions all the earlier ones have.
    starts: Vec<usize>,
}

impl Degrees {
    pub fn new(dimension: usize, each: Vec<usize>) -> Self {
        assert!(each.iter().all(|&degree| degree <= HIGHEST_DEGREE));
        let mut starts = vec![0];
        for (patch, &degree) in each.iter().enumerate() {
            starts.push(starts[patch] + function_count(dimension, degree));
        }
        Self { each, starts }
    }

    /// Of all the patches.
    pub fn functions(&self) -> usize {
        self.starts[self.each.len()]
    }

    /// Where one patch's stand among those.
    pub fn functions_of(&self, patch: usize) -> Range<usize> {
        self.starts[patch]..self.starts[patch + 1]
    }

    pub fn highest(&self) -> usize {
        self.each.iter().copied().max().unwrap_or(0)
    }
}

/// An unknown and its derivatives by the coordinates, as far as they were asked for.
#[derive(Clone, Copy, Default)]
pub struct Jet {
    pub value: f64,
    pub gradient: [f64; 3],
    pub hessian: [[f64; 3]; 3],
}

/// How many polynomials there are of up to this degree.
pub fn function_count(dimension: usize, degree: usize) -> usize {
    (1..=dimension).fold(1, |count, axis| count * (degree + axis) / axis)
}

/// Each function's degree along each axis. Those of a lower total degree come first.
pub fn indices(dimension: usize) -> &'static [[usize; 3]] {
    static INDICES: LazyLock<[Vec<[usize; 3]>; 3]> = LazyLock::new(|| {
        let pairs = (0..=HIGHEST_DEGREE)
            .flat_map(|total| (0..=total).map(move |first| (first, total - first)));
        let triples = pairs.clone().flat_map(|(a, rest)| (0..=rest).map(move |b| [a, b, rest - b]));
        let singles = (0..=HIGHEST_DEGREE).map(|a| [a, 0, 0]);
        [singles.collect(), pairs.map(|(a, b)| [a, b, 0]).collect(), triples.collect()]
    });
    &INDICES[dimension - 1]
}

/// The functions along one axis, by the order of their derivative and then by their degree.
pub fn legendre<const ORDERS: usize>(
    place: f64,
    degree: usize,
    order: usize,
) -> [[f64; HIGHEST_DEGREE + 1]; ORDERS] {
    static NORMS: LazyLock<[f64; HIGHEST_DEGREE + 1]> =
        LazyLock::new(|| from_fn(|degree| ((2 * degree + 1) as f64).sqrt()));
    let mut table = [[0.0; HIGHEST_DEGREE + 1]; ORDERS];
    table[0][0] = 1.0;
    for n in 0..degree {
        let (odd, before) =
            ((2 * n + 1) as f64, |row: &[f64]| if n > 0 { row[n - 1] } else { 0.0 });
        table[0][n + 1] = (odd * (2.0 * place - 1.0) * table[0][n] - n as f64 * before(&table[0]))
            / (n + 1) as f64;
        for times in 1..=order {
            table[times][n + 1] = before(&table[times]) + 2.0 * odd * table[times - 1][n];
        }
    }
    for row in &mut table[..=order] {
        row[..=degree].iter_mut().zip(*NORMS).for_each(|(entry, norm)| *entry *= norm);
    }
    table
}

impl Tiled {
    /// `degrees` are by leaf. `weights` are by leaf, then by unknown, and then by function.
    pub fn on_mesh(subdivision: Arc<Subdivision>, degrees: Vec<usize>, weights: Vec<f64>) -> Self {
        let (dimension, count) = (subdivision.mesh().dimension, subdivision.leaves().len());
        assert_eq!(degrees.len(), count);
        let degrees = Degrees::new(dimension, degrees);
        let patch = |leaf| Patch { bounds: subdivision.bounds(leaf), material: 0 };
        let no_levels = Program {
            inputs: dimension,
            ops: Vec::new(),
            outputs: Vec::new(),
            tables: Arc::default(),
            mesh: None,
        };
        Self {
            tiling: Tiling {
                nodes: (0..count).map(|leaf| Node::Tile(leaf..leaf + 1)).collect(),
                patches: (0..count).map(patch).collect(),
            },
            materials: Materials(no_levels),
            degrees: vec![degrees.highest(); dimension],
            breaks: Vec::new(),
            weights,
            elements: Elements::Hybrid,
            mesh: Some(Polynomials { subdivision, degrees }),
            separated: None,
        }
    }
}

impl Polynomials {
    /// One unknown's share of all the weights, on one leaf.
    pub fn weights_of<'a>(&self, weights: &'a [f64], leaf: usize, unknown: usize) -> &'a [f64] {
        let (functions, unknowns) =
            (self.degrees.functions_of(leaf), weights.len() / self.degrees.functions());
        &weights[unknowns * functions.start + unknown * functions.len()..][..functions.len()]
    }

    /// Fills in a jet, up to an order, for each of some polynomials on a leaf. `map` is the leaf's at that reference point.
    pub fn jets(
        &self,
        each: impl Iterator<Item = impl AsRef<[f64]>>,
        (leaf, point, map): (usize, [f64; 3], &Affine),
        order: usize,
        jets: &mut [Jet],
    ) {
        let indices = indices(self.subdivision.mesh().dimension);
        let [x, y, z] = point.map(|place| legendre::<3>(place, self.degrees.each[leaf], order));
        let inverse = if order > 0 { map.inverse().columns } else { Affine::IDENTITY.columns };
        for (weights, jet) in each.zip(jets) {
            let terms = weights.as_ref().iter().zip(indices);
            let derivative = |[i, j, k]: [usize; 3]| -> f64 {
                terms.clone().map(|(weight, &[a, b, c])| weight * x[i][a] * y[j][b] * z[k][c]).sum()
            };
            jet.value = derivative([0; 3]);
            if order > 0 {
                let slopes = [[1, 0, 0], [0, 1, 0], [0, 0, 1]].map(derivative);
                jet.gradient = inverse.map(|column| dot(column, slopes));
            }
            if order > 1 {
                let orders = |i, j| from_fn(|axis| usize::from(axis == i) + usize::from(axis == j));
                let bends = self.bends_of_map(leaf, point, jet.gradient);
                let second: [[f64; 3]; 3] =
                    from_fn(|i| from_fn(|j| derivative(orders(i, j)) - bends[i][j]));
                jet.hessian = transformed(second, inverse);
            }
        }
    }

    /// ∇u·∂²x/∂ξ_i∂ξ_j, which is what the map's own curvature adds to the second derivatives by ξ.
    fn bends_of_map(&self, leaf: usize, point: [f64; 3], gradient: [f64; 3]) -> [[f64; 3]; 3] {
        let leaf = &self.subdivision.leaves()[leaf];
        let second =
            self.subdivision.mesh().second_derivatives(leaf.element, leaf.affine.apply(point));
        transformed(second.map(|row| row.map(|bend| dot(gradient, bend))), leaf.affine.columns)
    }
}

/// Cᵀ·M·C.
fn transformed(matrix: [[f64; 3]; 3], columns: [[f64; 3]; 3]) -> [[f64; 3]; 3] {
    columns.map(|left| columns.map(|right| dot(left, matrix.map(|row| dot(row, right)))))
}
