//! Reads what a problem says of its mesh's regions, and refuses what a mesh cannot go with.

use std::sync::Arc;

use crate::document::{MESH, SCALE, Table};
use crate::domain::{Domain, Region, Regions, Role, Set, Shape, Surfaces, TIME, spelling};
use crate::error::{Error, Place, Result, Text, quoted_list};
use crate::mesh::ElementMesh;
use crate::problem::Problem;
use crate::scope::Scope;

fn not_with_a_mesh(place: &Place, what: &str, help: &str) -> Error {
    place.error(format!("a mesh cannot go with {what}")).help(help)
}

pub(super) fn read(
    top: Table,
    scope: &Scope,
    the_box: &Domain,
) -> Result<Option<(Shape, Regions)>> {
    let table = top.table("domain")?;
    let Some((key, file)) = table.get(MESH).zip(table.mesh()) else { return Ok(None) };
    let is_allowed =
        |key: &Text| [MESH, SCALE, "geometry", "epoch", TIME].contains(&key.value.as_str());
    if let Some((key, _)) = table.0.iter().find(|(key, _)| !is_allowed(key)) {
        return Err(key.error(format!("a mesh cannot go with `{}`", key.value)).suggest(
            &key.value,
            [SCALE, "geometry"],
            "remove it: the mesh gives the coordinates of space and the whole shape",
        ));
    } else if let Some(periodic) = top.table("conditions")?.get("periodic")
        && the_box.axes.iter().any(|axis| axis.role == Role::Periodic)
    {
        return Err(not_with_a_mesh(
            &periodic.place,
            "a periodic axis",
            "set a condition on each end",
        ));
    } else if the_box.radius().is_some_and(|radius| the_box.axes[radius].low < 0.0) {
        let error = key.error("this mesh reaches a negative radius");
        return Err(error.help("mesh only the half with x ≥ 0, since its x is `r`"));
    }
    let regions = read_regions(top.table("regions")?, &file.mesh, &key.place, scope, the_box)?;
    Ok(Some((Shape::of_mesh(file.mesh.clone(), &key.place, &scope.graph, the_box), regions)))
}

/// Those that the file lists come first, and each covers the earlier ones. The mesh's others cover nothing.
fn read_regions(
    table: Table,
    mesh: &ElementMesh,
    key: &Place,
    scope: &Scope,
    the_box: &Domain,
) -> Result<Regions> {
    let mut listed = Vec::new();
    for (name, value) in table.0 {
        for shaping in ["inside", "void", "repeat"] {
            if let Some(value) = value.table()?.get(shaping) {
                let help =
                    "a region of a mesh is one of its physical groups: draw it in the CAD model";
                return Err(not_with_a_mesh(&value.place, &format!("`{shaping}`"), help));
            }
        }
        listed.push(region_named(mesh, name)?);
    }
    let last_listed = |group: &Vec<usize>| listed.iter().rposition(|it| group.contains(it));
    let region_of_group = Vec::from_iter(mesh.groups.iter().map(last_listed));
    let region = |name: &str, place: &Place, is_in: Vec<bool>| Region {
        name: Text { value: spelling(name), place: place.clone() },
        is_void: false,
        indicator: scope.graph.in_groups(&is_in),
        written: Set::EVERYTHING,
        uncovered: Set::EVERYTHING,
    };
    let mut list = Vec::new();
    for (index, (name, _)) in table.0.iter().enumerate() {
        if !region_of_group.contains(&Some(index)) {
            let error = name.error(format!("the region `{}` is covered by later ones", name.value));
            return Err(
                error.help("a later region covers an earlier one: move it down, or remove it")
            );
        }
        let is_in = region_of_group.iter().map(|&found| found == Some(index));
        list.push(region(&name.value, &name.place, is_in.collect()));
    }
    for (index, name) in mesh.regions.iter().enumerate().filter(|(at, _)| !listed.contains(at)) {
        let is_in = Vec::from_iter(mesh.groups.iter().map(|group| group.contains(&index)));
        list.extend(is_in.contains(&true).then(|| region(name, key, is_in)));
    }
    let surfaces = Surfaces { list: Vec::new(), axes: the_box.axes.clone(), polygon: None };
    let surfaces = Arc::new(surfaces);
    Ok(Regions { list, surfaces, solid: Set::EVERYTHING, rest: None, region_of_group })
}

fn region_named(mesh: &ElementMesh, name: &Text) -> Result<usize> {
    let exact = mesh.regions.iter().position(|known| *known == name.value);
    let found = exact.or_else(|| mesh.regions.iter().position(|it| spelling(it) == name.value));
    let body = if mesh.dimension == 2 { "Surface" } else { "Volume" };
    let Some(region) = found else {
        let known = || mesh.regions.iter().map(String::as_str);
        let fallback = match known().next() {
            Some(_) => format!("its regions are {}", quoted_list(known())),
            None => format!(
                "it names none: add `Physical {body}(\"{}\") = {{1}};` to the geometry, and mesh it again",
                name.value
            ),
        };
        let error = name.error(format!("the mesh has no region `{}`", name.value));
        return Err(error.suggest(&name.value, known(), fallback));
    };
    if !mesh.groups.iter().any(|group| group.contains(&region)) {
        let error = name.error(format!("the mesh's region `{}` has no elements", name.value));
        return Err(error.help(crate::scope::EMPTY_GROUP));
    }
    Ok(region)
}

impl Problem {
    pub(super) fn check_relations_on_a_mesh(&self) -> Result<()> {
        let Some(shape) = self.domain.shape.as_ref().filter(|shape| shape.mesh.is_some()) else {
            return Ok(());
        };
        if let Some((name, _)) =
            self.outputs.iter().find(|(_, it)| self.graph().highest_order(*it) > 2)
        {
            let what = format!("a derivative above the second, as in the output `{name}`");
            return Err(not_with_a_mesh(
                &shape.place,
                &what,
                "use the equation to write it in lower ones",
            ));
        }
        Ok(())
    }
}
