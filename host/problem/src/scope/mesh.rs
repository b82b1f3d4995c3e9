//! What names and places mean on a mesh: a value in each region, a named surface, a contact and a plane.

use std::collections::BTreeMap;

use super::{Location, Named, Scope, with_normal};
use crate::domain::{Domain, Regions, may_be_nonzero, spelling};
use crate::error::{Error, Place, Result, Text};
use crate::expr::{Expr, Leaf, MeshPlace, OverMesh};
use crate::mesh::{Across, Affine, ElementMesh};

pub(crate) const EMPTY_GROUP: &str = "check that the physical group's entities are still there after any boolean operation; and in format 2.2, write the mesh without `-save_all`";

/// Each as an element and its face.
type Faces = Vec<(usize, usize)>;

pub(crate) fn only_planes(place: &Place) -> Error {
    place
        .error("on a mesh, an equation names only a plane across an axis, such as `z = 0`")
        .help("make any other surface a physical group of the mesh, and write its name; for a point, use `at`")
}

impl Scope {
    /// As expressions spell them.
    pub(crate) fn mesh_surfaces(&self) -> Vec<String> {
        let mesh = self.graph.mesh();
        mesh.iter().flat_map(|mesh| &mesh.surfaces).map(|it| spelling(&it.name)).collect()
    }

    /// A condition's key, with the names in it that the mesh gives as expressions spell them.
    pub(crate) fn respelt(&self, key: &Text) -> Text {
        let Some(mesh) = self.graph.mesh() else { return key.clone() };
        let names = || mesh.regions.iter().chain(mesh.surfaces.iter().map(|it| &it.name));
        let respelt = |part: &str| {
            let word = part.trim_end_matches(['|', ',']).trim();
            let is_named = !word.is_empty() && names().any(|name| name == word);
            if is_named { part.replacen(word, &spelling(word), 1) } else { part.to_owned() }
        };
        let value = match names().any(|name| *name == key.value) {
            true => spelling(&key.value),
            false => key.value.split_inclusive(['|', ',']).map(respelt).collect(),
        };
        Text { value, place: key.place.clone() }
    }

    /// Refuses a named surface that has no faces, or some that are not the solid's.
    pub(super) fn check_surface(mesh: &ElementMesh, surface: usize, place: &Place) -> Result<()> {
        let surface = &mesh.surfaces[surface];
        let error =
            |what: &str| place.error(format!("the mesh's surface `{}` {what}", surface.name));
        if surface.has_loose_faces {
            Err(error("is not all on the solid's elements").help(
                "join it to the body with `BooleanFragments`, and give every body a physical group, since Gmsh saves only those",
            ))
        } else if surface.faces.is_empty() {
            Err(error("has no elements").help(EMPTY_GROUP))
        } else {
            Ok(())
        }
    }

    /// For each group of the mesh, whether it is in a region.
    pub(super) fn groups_of(&self, mesh: &ElementMesh, region: usize) -> Vec<bool> {
        let indicator = self.regions()[region].indicator;
        let is_in = |group| !self.graph.is_zero(self.graph.in_group(indicator, group));
        (0..mesh.groups.len()).map(is_in).collect()
    }

    /// The first region's faces that the second lies against.
    pub(super) fn faces_between(&self, mesh: &ElementMesh, regions: [usize; 2]) -> Faces {
        let [near, far] = regions.map(|region| self.groups_of(mesh, region));
        let is_between = |&(element, face): &(usize, usize)| match mesh.across(element, face) {
            Across::Element(other, _) => {
                near[mesh.elements[element].group] && far[mesh.elements[other].group]
            }
            Across::Border(_) => false,
        };
        mesh.faces().filter(is_between).collect()
    }

    /// A name that has these values in some regions.
    pub(super) fn by_group(
        &self,
        mesh: &ElementMesh,
        regions: &Regions,
        name: &Text,
        values: &[(usize, Expr)],
        elsewhere: Option<Expr>,
    ) -> Result<Expr> {
        let mut groups_by_value = BTreeMap::new();
        for (group, &region) in regions.region_of_group.iter().enumerate() {
            let given = values.iter().find(|&&(of, _)| Some(of) == region);
            let value = given.map(|&(_, value)| value).or(elsewhere).ok_or_else(|| {
                let key = &name.value;
                let holder = region.map(|region| &regions.list[region].name.value);
                match holder.or(mesh.groups[group].first().map(|&it| &mesh.regions[it])) {
                    Some(holder) => name
                        .error(format!("`{key}` has no value in the region `{holder}`"))
                        .help(format!("add `{} = {{ {key} = ... }}` under [regions], or `{key} = ...` under [parameters] for every region that has none", spelling(holder))),
                    None => name
                        .error(format!("`{key}` has no value in the elements that are in no physical group"))
                        .help(format!("add `{key} = ...` under [parameters]")),
                }
            })?;
            groups_by_value.entry(value).or_insert_with(|| vec![false; mesh.groups.len()])[group] =
                true;
        }
        let graph = &self.graph;
        let each = groups_by_value.into_iter();
        Ok(graph.sum(each.map(|(value, groups)| graph.gate(graph.in_groups(&groups), value))))
    }
}

/// Integrals and maxima over a mesh.
pub(super) struct MeshSpace<'a> {
    pub scope: &'a Scope,
    pub domain: &'a Domain,
    pub mesh: &'a ElementMesh,
    pub is_search: bool,
}

impl MeshSpace<'_> {
    pub fn over(&self, place: MeshPlace, body: Expr) -> Expr {
        self.scope.graph.over_mesh(
            body,
            OverMesh { place, is_search: self.is_search, dimension: self.mesh.dimension },
        )
    }

    /// The body already takes no part outside the location's part.
    pub fn reduced(&self, body: Expr, location: Option<&Location>, place: &Place) -> Result<Expr> {
        let Self { scope, mesh, .. } = *self;
        let graph = &scope.graph;
        let part = location.and_then(|location| location.part).unwrap_or(graph.constant(1.0));
        if graph.reads_along(&[body], mesh.dimension) {
            let error = place.error(
                "on a mesh, what this takes in cannot read other times, or other values of a range",
            );
            return Err(error.help("put that outside it, as in `at(mean(T), t = 5)`"));
        }
        let plane = match location.map_or(&[][..], |location| &location.relations) {
            [] => None,
            &[relation] => {
                let plane =
                    Location::position(graph, relation).filter(|plane| plane.0 < mesh.dimension);
                let plane = plane.ok_or_else(|| only_planes(place))?;
                Some((plane.0, self.domain.mesh_plane(plane).1))
            }
            _ => return Err(only_planes(place)),
        };
        let mut faces = match (location.and_then(|it| it.named.as_ref()).map(|it| it.0), plane) {
            (Some(Named::Contact(regions)), _) => scope.faces_between(mesh, regions),
            (Some(Named::MeshSurface(surface)), _) => self.faces_of(surface, body, place)?,
            (_, Some(plane)) => return self.section(plane, body, part, place),
            _ => {
                self.refuse_nowhere(part, (0..mesh.elements.len()).map(|it| (it, None)), place)?;
                return Ok(self.over(MeshPlace::Volume, scope.refuse_normal(body, place)?));
            }
        };
        faces.retain(|&face| plane.is_none_or(|plane| self.lies_in(face, plane)));
        self.refuse_nowhere(part, faces.iter().map(|&(at, face)| (at, Some(face))), place)?;
        Ok(self.over_faces(faces, body))
    }

    fn refuse_nowhere(
        &self,
        part: Expr,
        places: impl Iterator<Item = (usize, Option<usize>)>,
        place: &Place,
    ) -> Result<()> {
        if may_be_nonzero(&self.scope.graph, self.mesh, part, places) {
            return Ok(());
        }
        Err(place.error("this is over a part that is nowhere").help(format!(
            "check it against the mesh, which after its `scale` reaches from {} to {}",
            self.domain.describe_point(&self.mesh.bounds.low[..self.mesh.dimension]),
            self.domain.describe_point(&self.mesh.bounds.high[..self.mesh.dimension])
        )))
    }

    fn lies_in(&self, (element, face): (usize, usize), (axis, at): (usize, f64)) -> bool {
        self.mesh.plane_of(element, face).is_some_and(|(across, place)| {
            across == axis && (place - at).abs() <= self.mesh.plane_slack()
        })
    }

    pub fn over_faces(&self, faces: Faces, body: Expr) -> Expr {
        let graph = &self.scope.graph;
        let normal = (0..self.mesh.dimension).map(|axis| (axis, graph.leaf(Leaf::Outward(axis))));
        let body = with_normal(self.scope, body, Some(&Vec::from_iter(normal)));
        self.over(MeshPlace::Faces(faces.into()), body)
    }

    /// One inside the solid has two sides, so it takes only what is the same on both.
    fn faces_of(&self, surface: usize, body: Expr, place: &Place) -> Result<Faces> {
        let Self { scope, mesh, .. } = *self;
        let graph = &scope.graph;
        let has_normal = scope.refuse_normal(body, place).is_err();
        let may_jump = graph.differs_by_group(body) || graph.highest_order(body) > 0;
        let group = |element: usize| mesh.elements[element].group;
        let side = |&(element, face): &(usize, usize)| match mesh.across(element, face) {
            Across::Element(other, _)
                if has_normal || (may_jump && group(other) != group(element)) =>
            {
                let name = &mesh.surfaces[surface].name;
                Err(place
                    .error(format!("`{name}` lies inside the solid, so this differs between its two sides"))
                    .help("name the regions on both sides, as in `integral(k*T_n, die | spreader)`, or a plane, as in `z = 0.01`"))
            }
            Across::Element(other, its_face) if group(other) < group(element) => {
                Ok((other, its_face))
            }
            _ => Ok((element, face)),
        };
        mesh.surfaces[surface].faces.iter().map(side).collect()
    }

    /// All that the solid has of a plane. It is read from below, or else from above.
    fn section(&self, plane: (usize, f64), body: Expr, part: Expr, place: &Place) -> Result<Expr> {
        let Self { scope, domain, mesh, is_search } = *self;
        let (graph, (axis, at)) = (&scope.graph, plane);
        let range = &domain.axes[axis];
        let is_an_end =
            [range.low, range.high].iter().any(|end| (end - at).abs() <= mesh.plane_slack());
        let spans_it = |&element: &usize| {
            let bounds = mesh.bounds_of(element, mesh.elements[element].figure, &Affine::IDENTITY);
            bounds.low[axis] < at + mesh.plane_slack()
                && at - mesh.plane_slack() < bounds.high[axis]
        };
        let near = Vec::from_iter((0..mesh.elements.len()).filter(spans_it));
        self.refuse_nowhere(part, near.iter().map(|&element| (element, None)), place)?;
        // The part may lie above an inner face, and not below it.
        let has_part_below = |element: usize, face: usize| match mesh.across(element, face) {
            Across::Element(other, _) => {
                !graph.is_zero(graph.in_group(part, mesh.elements[other].group))
            }
            Across::Border(_) => false,
        };
        let is_missed = |&(element, face): &(usize, usize)| {
            self.lies_in((element, face), plane)
                && (is_an_end || mesh.face_centre(element, face).1[axis] < 0.0)
                && !has_part_below(element, face)
        };
        let faces = mesh.faces().filter(|(element, _)| near.binary_search(element).is_ok());
        let faces = Vec::from_iter(faces.filter(is_missed));
        let on_faces = (!faces.is_empty()).then(|| self.over_faces(faces, body));
        let upwards = with_normal(scope, body, Some(&[(axis, graph.constant(1.0))]));
        let below = (!is_an_end).then(|| self.over(MeshPlace::Section(axis, at), upwards));
        let joined = on_faces.into_iter().chain(below).reduce(|a, b| match is_search {
            false => graph.add(a, b),
            true => graph.max(a, b),
        });
        joined.ok_or_else(|| {
            let error = place.error("this plane only touches the mesh");
            error.help("move it into the solid; for a point, use `at`")
        })
    }
}
