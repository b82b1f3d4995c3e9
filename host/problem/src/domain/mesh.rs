//! A mesh as a shape: its borders as sites, and which points it holds.

use std::sync::Arc;

use super::{Border, BorderKind, Domain, Face, Level, Shape, Site};
use crate::error::Place;
use crate::expr::{Expr, Graph, Interval, Leaf, is_name};
use crate::format;
use crate::mesh::{Affine, Bounds, ElementMesh, MeshBorder};

/// A plane whose place was typed to six digits may miss the mesh's by this much, beside the box.
const NEAR: f64 = 2e-6;

/// The name of a physical group as an expression spells it: `hot face` is `hot_face`, and `1st` is `group_1st`.
pub(crate) fn spelling(name: &str) -> String {
    let is_kept = |letter: char| is_name(&format!("a{letter}"));
    let word = name.trim().replace(|letter| !is_kept(letter), "_");
    if is_name(&word) { word } else { format!("group_{word}") }
}

impl Shape {
    pub(crate) fn of_mesh(
        mesh: Arc<ElementMesh>,
        key: &Place,
        graph: &Graph,
        the_box: &Domain,
    ) -> Self {
        let level = Level::new(graph, graph.constant(1.0), the_box);
        let border = |MeshBorder { surfaces, plane, .. }: &MeshBorder| {
            let plane = plane.map(|(axis, at)| {
                let at = if at.abs() < mesh.plane_slack() { 0.0 } else { at };
                format!("{} = {}", the_box.axes[axis].name, format::rounded(at, 8))
            });
            let named = surfaces.first().map(|&surface| spelling(&mesh.surfaces[surface].name));
            let name = named.or(plane).unwrap_or("the unnamed faces".into());
            Border { name, kind: BorderKind::Mesh, level: level.clone(), bounding: None }
        };
        let lengths = the_box.axes[..mesh.dimension].iter().map(|axis| axis.length());
        Self {
            axes: (0..mesh.dimension).collect(),
            polygon: None,
            curves: Vec::new(),
            composite: None,
            borders: mesh.borders.iter().map(border).collect(),
            faces: the_box.faces().filter(|face| face.axis >= mesh.dimension).collect(),
            filled: (mesh.volume() / lengths.product::<f64>()).min(1.0),
            place: key.clone(),
            mesh: Some(mesh),
        }
    }
}

impl Bounds {
    pub fn spans(&self, dimension: usize) -> Vec<Interval> {
        (0..dimension).map(|axis| Interval { low: self.low[axis], high: self.high[axis] }).collect()
    }
}

impl Domain {
    pub fn mesh(&self) -> Option<&Arc<ElementMesh>> {
        self.shape.as_ref()?.mesh.as_ref()
    }

    pub(crate) fn mesh_border(&self, site: &Site) -> Option<&MeshBorder> {
        let &Site::Border(index) = site else { return None };
        Some(&self.mesh()?.borders[index])
    }

    /// The face of the box that a flat border of a mesh faces the same way as.
    pub(crate) fn facing_of_mesh(&self, site: &Site) -> Option<Face> {
        let (mesh, border) = self.mesh().zip(self.mesh_border(site))?;
        let (axis, _) = border.plane?;
        let mut each =
            border.faces.iter().map(|&(at, face)| mesh.face_centre(at, face).1[axis] > 0.0);
        let is_high = each.next()?;
        each.all(|other| other == is_high).then_some(Face { axis, is_high })
    }

    /// Whether a site is a mesh's edge along the axis of a rod, which is no boundary.
    pub(crate) fn is_mesh_on_the_axis(&self, site: &Site) -> bool {
        let plane = self.mesh_border(site).and_then(|border| border.plane);
        plane.is_some_and(|(axis, at)| {
            Some(axis) == self.radius() && at.abs() < NEAR * self.axes[axis].length()
        })
    }

    /// The borders of a mesh in the plane that an axis and a place name, and where that plane really is.
    pub(crate) fn mesh_plane(&self, (axis, value): (usize, f64)) -> (Vec<Site>, f64) {
        let place_of = |site: &Site| {
            self.mesh_border(site)?.plane.filter(|&(across, _)| across == axis).map(|(_, at)| at)
        };
        let places = self.sites().filter_map(|site| place_of(&site));
        let nearest = places.min_by(|a, b| (a - value).abs().total_cmp(&(b - value).abs()));
        let at = nearest.filter(|at| (at - value).abs() < NEAR * self.axes[axis].length());
        let (at, slack) = (at.unwrap_or(value), self.mesh().map_or(0.0, |it| it.plane_slack()));
        let is_in_it =
            |site: &Site| place_of(site).is_some_and(|place| (place - at).abs() <= slack);
        (self.sites().filter(is_in_it).collect(), at)
    }
}

/// Whether an expression may be other than zero in some elements, or on a face of each. It goes by bounds.
pub(crate) fn may_be_nonzero(
    graph: &Graph,
    mesh: &ElementMesh,
    root: Expr,
    places: impl IntoIterator<Item = (usize, Option<usize>)>,
) -> bool {
    let mut inputs = graph.coordinates(mesh.dimension);
    inputs.push(graph.leaf(Leaf::Group));
    let others = graph.leaves(&[root]).into_iter().map(|leaf| graph.leaf(leaf));
    inputs.extend(Vec::from_iter(others.filter(|leaf| !inputs.contains(leaf))));
    let program = graph.compile(&[root], &inputs);
    places.into_iter().any(|(element, face)| {
        let figure = mesh.elements[element].figure;
        let bounds = match face {
            Some(face) => mesh.bounds_of(element, figure.faces()[face].0, &figure.face_map(face)),
            None => mesh.bounds_of(element, figure, &Affine::IDENTITY),
        };
        let mut spans = bounds.spans(mesh.dimension);
        spans.push(Interval::of([mesh.elements[element].group as f64]));
        spans.resize(program.inputs, Interval::ANY);
        program.bounds(&spans)[program.outputs[0] as usize].magnitude() != 0.0
    })
}
