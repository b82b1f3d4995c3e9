//! The cells of a grid that lie in a problem's solid, and their outer faces.

use hcpinn_problem::Problem;
use hcpinn_problem::points::Points;

use super::cut::cut;
use super::{ElementPoints, GridLine, Mesh, Solid, Surfaces};

/// A place this close to a plane, beside the whole line, gives way to it.
const SAME_PLACE: f64 = 1e-9;
/// The corners of each face, in order round it.
const BOX_FACES: &[&[usize]] =
    &[&[0, 2, 6, 4], &[1, 3, 7, 5], &[0, 1, 5, 4], &[2, 3, 7, 6], &[0, 1, 3, 2], &[4, 5, 7, 6]];
const TETRAHEDRON_FACES: &[&[usize]] = &[&[0, 1, 2], &[0, 1, 3], &[0, 2, 3], &[1, 2, 3]];

/// It has a place on every plane of the solid, so no layer is missed, however thin. A curved piece may be.
/// Triangles on a mesh come from its elements, and take only their axes from the grid.
pub struct Grid<'a> {
    problem: &'a Problem,
    surfaces: Surfaces,
    lines: Vec<GridLine>,
}

impl<'a> Grid<'a> {
    pub fn new(problem: &'a Problem, lines: &[GridLine]) -> Self {
        let surfaces = Surfaces::of(problem);
        let with_planes = |&GridLine { axis, ref places }: &GridLine| {
            let planes = &surfaces.planes[axis];
            let gap = SAME_PLACE * problem.domain.axes[axis].length();
            let is_kept = |&(index, &place): &(usize, &f64)| {
                let next = planes.get(planes.partition_point(|&plane| plane < place - gap));
                [0, places.len() - 1].contains(&index) || next.is_none_or(|&at| at > place + gap)
            };
            let kept = places.iter().enumerate().filter(is_kept).map(|(_, place)| place);
            let mut places = Vec::from_iter(kept.chain(planes).copied());
            places.sort_by(f64::total_cmp);
            GridLine { axis, places }
        };
        Self { problem, lines: lines.iter().map(with_planes).collect(), surfaces }
    }

    pub fn point_count(&self) -> usize {
        self.lines.iter().map(|line| line.places.len()).product()
    }

    /// Boxes if all the surfaces are planes across an axis, and else simplices. The other inputs are as in `held`.
    pub fn cells(&self, held: &[f64]) -> Solid {
        if self.problem.domain.mesh().is_some() {
            return self.simplices(held);
        }
        let (mesh, inner) = self.filled(Mesh::of_boxes, held);
        Solid::by_regions(self.problem, mesh, &inner)
    }

    pub fn simplices(&self, held: &[f64]) -> Solid {
        let is_in_space =
            self.lines.iter().all(|line| self.problem.domain.axes[line.axis].is_spatial());
        match (ElementPoints::of(self.problem, held).filter(|_| is_in_space), &self.lines[..]) {
            (Some(points), [_, _]) if points.mesh.dimension == 2 => points.surface(),
            (Some(points), [first, second]) => points.section([first.axis, second.axis], held),
            _ => {
                let (mesh, inner) = self.filled(Mesh::of_simplices, held);
                Solid::by_regions(self.problem, mesh, &inner)
            }
        }
    }

    /// Triangles over the outside of a solid in three coordinates.
    pub fn surface(&self, held: &[f64]) -> Solid {
        if let Some(points) = ElementPoints::of(self.problem, held) {
            return points.surface();
        }
        let (mesh, inner) = self.filled(Mesh::of_boxes, held);
        let faces = if mesh.corners == 8 { BOX_FACES } else { TETRAHEDRON_FACES };
        let corners = |face: usize| {
            let cell = &mesh.connectivity[face / faces.len() * mesh.corners..];
            faces[face % faces.len()].iter().map(|&corner| cell[corner])
        };
        // The least corner, the greatest and their sum tell a face from every other.
        let identity = |face: usize| {
            corners(face).fold([usize::MAX, 0, 0], |[least, greatest, sum], corner| {
                [least.min(corner), greatest.max(corner), sum + corner]
            })
        };
        let all = 0..mesh.cells().len() * faces.len();
        let mut all = Vec::from_iter(all.map(|face| (identity(face), face)));
        all.sort_unstable();
        let mut connectivity = Vec::new();
        let mut of_triangles = Points::new(inner.dimension(), Vec::new());
        for run in all.chunk_by(|(a, _), (b, _)| a == b) {
            let &[(_, face)] = run else { continue };
            let corners = Vec::from_iter(corners(face));
            for side in corners[1..].windows(2) {
                connectivity.extend([corners[0], side[0], side[1]]);
                of_triangles.extend(inner.point(face / faces.len()));
            }
        }
        let mut surface = Mesh { connectivity, corners: 3, ..mesh };
        surface.keep(&vec![true; of_triangles.count()]);
        Solid::by_regions(self.problem, surface, &of_triangles)
    }

    /// The cells in the solid, and a point in each that is surely in its region.
    fn filled(&self, flat: fn(&[GridLine], &[f64]) -> Mesh, held: &[f64]) -> (Mesh, Points) {
        let (mut mesh, inner, is_inside) = if self.surfaces.are_planes() {
            let mesh = flat(&self.lines, held);
            let middles = mesh.middles();
            let is_inside = self.problem.domain.in_shape(&middles);
            (mesh, middles, is_inside)
        } else {
            cut(self.problem, &self.surfaces, &self.lines, held)
        };
        mesh.keep(&is_inside);
        (mesh, inner.filter(|cell| is_inside[cell]))
    }
}
