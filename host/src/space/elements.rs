//! The elements of a problem's mesh as cells: whole, or as triangles on its surface or in a plane.

use std::collections::BTreeMap;

use hcpinn_problem::mesh::affine::{difference, mean, scaled, sum};
use hcpinn_problem::points::Points;
use hcpinn_problem::{Affine, ElementMesh, Figure, Problem};

use super::solid::INWARDS;
use super::{Mesh, Solid};

/// Elements are halved until about this many would span the mesh's diagonal, but at most so many times.
const PARTS: f64 = 28.0;
const MOST_HALVINGS: usize = 4;
/// A plane through a point is moved this share of the way into the point's element, and so misses every node.
const INTO_THE_ELEMENT: f64 = 1e-5;

/// What a point is to every element that has it: some nodes of the mesh, each with the bits of its weight.
type Identity = Vec<(usize, u64)>;

/// Gathers points of the elements, which neighbours in one region share.
pub struct ElementPoints<'a> {
    pub mesh: &'a ElementMesh,
    /// The time and the ranged parameters of all of them.
    beyond_space: &'a [f64],
    region_of_group: Vec<Option<usize>>,
    originals_by_identity: BTreeMap<Identity, usize>,
    numbers: BTreeMap<(usize, Option<usize>), usize>,
    /// These three are as in `Solid`.
    pub points: Points,
    pub read_at: Points,
    originals: Vec<usize>,
}

/// `from`, moved a share of the way to `to`.
fn towards(from: [f64; 3], to: [f64; 3], share: f64) -> [f64; 3] {
    sum(from, scaled(share, difference(to, from)))
}

/// The maps of a figure's parts, after so many halvings.
fn parts_of(figure: Figure, halvings: usize) -> Vec<Affine> {
    (0..halvings).fold(vec![Affine::IDENTITY], |parts, _| {
        parts.iter().flat_map(|part| figure.children().iter().map(|it| it.then(part))).collect()
    })
}

impl<'a> ElementPoints<'a> {
    /// The other inputs are as in `held`.
    pub fn of(problem: &'a Problem, held: &'a [f64]) -> Option<Self> {
        let (mesh, graph) = (problem.domain.mesh()?, problem.graph());
        let number = problem.scope.region_number();
        let region =
            |group| (graph.as_constant(graph.in_group(number, group))? as usize).checked_sub(1);
        Some(Self {
            mesh,
            beyond_space: &held[mesh.dimension..],
            region_of_group: (0..mesh.groups.len()).map(region).collect(),
            originals_by_identity: BTreeMap::new(),
            numbers: BTreeMap::new(),
            points: Points::new(held.len(), Vec::new()),
            read_at: Points::new(held.len(), Vec::new()),
            originals: Vec::new(),
        })
    }

    pub fn region_of(&self, element: usize) -> Option<usize> {
        self.region_of_group[self.mesh.elements[element].group]
    }

    /// The number of a reference point whose coordinates are short binary fractions, so that its weights are exact.
    pub fn node(&mut self, element: usize, point: [f64; 3]) -> usize {
        self.number(element, point, self.identity(element, point))
    }

    fn identity(&self, element: usize, point: [f64; 3]) -> Identity {
        let element = &self.mesh.elements[element];
        let weights = element.corners.iter().zip(element.figure.corner_weights(point));
        let weights = weights.filter(|&(_, weight)| weight != 0.0);
        let mut identity = Vec::from_iter(weights.map(|(&node, weight)| (node, weight.to_bits())));
        identity.sort_unstable();
        identity
    }

    fn number(&mut self, element: usize, point: [f64; 3], identity: Identity) -> usize {
        let next = self.originals_by_identity.len();
        let original = *self.originals_by_identity.entry(identity).or_insert(next);
        let (mesh, next) = (self.mesh, self.originals.len());
        *self.numbers.entry((original, self.region_of(element))).or_insert_with(|| {
            let inner = towards(point, mesh.elements[element].figure.centre(), INWARDS);
            let whole = |point| {
                [&mesh.map(element, point).origin[..mesh.dimension], self.beyond_space].concat()
            };
            self.points.extend(&whole(point));
            self.read_at.extend(&whole(inner));
            self.originals.push(original);
            next
        })
    }

    /// Those of each figure. All elements are halved as often, so that neighbours still meet node to node.
    fn parts(&self) -> [Vec<Affine>; 6] {
        let Self { mesh, .. } = *self;
        let size = |element: usize| {
            mesh.bounds_of(element, mesh.elements[element].figure, &Affine::IDENTITY).diagonal()
        };
        let count = mesh.elements.len();
        let parts =
            PARTS * (0..count).map(size).sum::<f64>() / count as f64 / mesh.bounds.diagonal();
        let halvings = (0..MOST_HALVINGS).take_while(|done| f64::from(1 << done) < parts).count();
        Figure::ALL.map(|figure| parts_of(figure, halvings))
    }

    /// Triangles over a mesh in two coordinates, or over the outside of one in three.
    pub(super) fn surface(mut self) -> Solid {
        let Self { mesh, .. } = self;
        let of_face = |&(element, face): &(usize, usize)| {
            let figure = mesh.elements[element].figure;
            (element, figure.faces()[face].0, figure.face_map(face))
        };
        let whole = |element: usize| (element, mesh.elements[element].figure, Affine::IDENTITY);
        let polygons = match mesh.dimension {
            2 => Vec::from_iter((0..mesh.elements.len()).map(whole)),
            _ => mesh.borders.iter().flat_map(|border| &border.faces).map(of_face).collect(),
        };
        let parts = self.parts();
        let mut triangles = Vec::new();
        for (element, figure, onto) in polygons {
            for part in &parts[figure as usize] {
                let corners = figure.corners().iter().map(|&corner| onto.apply(part.apply(corner)));
                let corners = Vec::from_iter(corners.map(|corner| self.node(element, corner)));
                let sides = corners[1..].windows(2);
                triangles.extend(sides.map(|side| (element, [corners[0], side[0], side[1]])));
            }
        }
        self.into_solid((0..mesh.dimension).collect(), &triangles)
    }

    /// Triangles where a mesh in three coordinates meets the plane along two axes, through a point.
    pub(super) fn section(mut self, axes: [usize; 2], through: &[f64]) -> Solid {
        let Self { mesh, .. } = self;
        let axis = 3 - axes[0] - axes[1];
        let at = mesh.locate(mesh.place_of(through)).map_or(
            through[axis] + INWARDS * mesh.bounds.diagonal(),
            |(element, point)| {
                let figure = mesh.elements[element].figure;
                let inner = towards(figure.clamp(point), figure.centre(), INTO_THE_ELEMENT);
                mesh.map(element, inner).origin[axis]
            },
        );
        let parts = self.parts();
        let mut triangles = Vec::new();
        for (element, figure) in mesh.elements.iter().map(|it| it.figure).enumerate() {
            let bounds = mesh.bounds_of(element, figure, &Affine::IDENTITY);
            if (bounds.low[axis]..=bounds.high[axis]).contains(&at) {
                for part in &parts[figure as usize] {
                    let cut = self.cut_part(element, part, axis, at);
                    triangles.extend(cut.into_iter().map(|triangle| (element, triangle)));
                }
            }
        }
        self.points = self.points.with_coordinate(axis, through[axis]);
        for (_, triangle) in &mut triangles {
            let [a, b, c] = triangle.map(|point| axes.map(|axis| self.points.point(point)[axis]));
            if (b[0] - a[0]) * (c[1] - a[1]) < (b[1] - a[1]) * (c[0] - a[0]) {
                triangle.swap(1, 2);
            }
        }
        self.into_solid(axes.into(), &triangles)
    }

    /// The plane crosses each face of the part in a segment, and each segment makes a triangle with their middle.
    fn cut_part(&mut self, element: usize, part: &Affine, axis: usize, at: f64) -> Vec<[usize; 3]> {
        let figure = self.mesh.elements[element].figure;
        let corners = Vec::from_iter(figure.corners().iter().map(|&corner| part.apply(corner)));
        let height = |&corner: &[f64; 3]| self.mesh.map(element, corner).origin[axis] - at;
        let heights = Vec::from_iter(corners.iter().map(height));
        let mut ends = Vec::new();
        for (_, face) in figure.faces() {
            for (&from, &to) in face.iter().zip(face.iter().cycle().skip(1)) {
                if (heights[from] > 0.0) != (heights[to] > 0.0) {
                    let share = heights[from] / (heights[from] - heights[to]);
                    let point = towards(corners[from], corners[to], share);
                    let mut identities = [from, to].map(|end| self.identity(element, corners[end]));
                    identities.sort_unstable();
                    ends.push((point, self.number(element, point, identities.concat())));
                }
            }
        }
        if ends.is_empty() {
            return Vec::new();
        }
        let middle = mean(ends.iter().map(|&(point, _)| point));
        // No other part has this point.
        let middle = self.number(element, middle, vec![(usize::MAX, self.originals.len() as u64)]);
        ends.as_chunks()
            .0
            .iter()
            .map(|&[(_, first), (_, second)]| [middle, first, second])
            .collect()
    }

    /// Each triangle is its element and its points.
    fn into_solid(self, axes: Vec<usize>, triangles: &[(usize, [usize; 3])]) -> Solid {
        let regions = triangles.iter().map(|&(element, _)| self.region_of(element)).collect();
        let connectivity = triangles.iter().flat_map(|&(_, points)| points).collect();
        let Self { points, read_at, originals, .. } = self;
        Solid { mesh: Mesh { axes, points, corners: 3, connectivity }, regions, read_at, originals }
    }
}
