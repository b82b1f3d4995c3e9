//! Reads where a condition is set on a mesh: a named surface or a plane, or a part of one.

use crate::domain::{Domain, Site, may_be_nonzero};
use crate::error::{Result, Text};
use crate::expr::Expr;
use crate::mesh::{Across, ElementMesh};
use crate::scope::{Location, Named, Scope, named_by, only_planes};

/// The sites that a key names, and which part of them. `listed` names all the sites, as a help.
pub(super) fn read(
    key: &Text,
    Location { relations, part, named }: Location,
    (scope, domain, mesh): (&Scope, &Domain, &ElementMesh),
    listed: String,
) -> Result<(Vec<Site>, Option<Expr>)> {
    let graph = &scope.graph;
    let refuse =
        |why: &str, help: &str| Err(key.error(format!("`{}` {why}", key.value)).help(help));
    let mut sites = match relations[..] {
        [] => Vec::from_iter(domain.sites()),
        [relation] => {
            let plane = Location::position(graph, relation);
            match plane.ok_or_else(|| only_planes(&key.place))? {
                plane @ (axis, _) if axis < mesh.dimension => domain.mesh_plane(plane).0,
                _ => named_by(relation, graph, domain),
            }
        }
        _ => {
            return refuse(
                "is a point or a line, where a mesh takes no condition",
                "set it on a small named surface, or on a plane of symmetry",
            );
        }
    };
    match named {
        Some((Named::MeshSurface(surface), _)) => {
            let is_inner =
                |&(at, face): &(usize, usize)| matches!(mesh.across(at, face), Across::Element(..));
            if mesh.surfaces[surface].faces.iter().any(is_inner) {
                return refuse(
                    "lies inside the solid, where no condition can stand",
                    "between two regions, write a contact such as `\"die | spreader\"`; or keep only faces of the boundary in that physical group",
                );
            }
            let is_named = |site: &Site| {
                domain.mesh_border(site).is_some_and(|border| border.surfaces.contains(&surface))
            };
            sites.retain(is_named);
        }
        None if !relations.is_empty() => {}
        _ => {
            let help = format!(
                "name a surface or a plane, and then any part of it, as in `\"z = 0, x < 1\"`; {listed}"
            );
            return refuse("is not a surface that a condition can stand on", &help);
        }
    }
    if let Some(part) = part {
        if (0..mesh.groups.len())
            .any(|it| domain.fixed_axes(graph, graph.in_group(part, it)).is_none())
        {
            return refuse("is a part that can move", "compare coordinates with constants");
        }
        sites.retain(|site| {
            let faces = domain.mesh_border(site).into_iter().flat_map(|border| &border.faces);
            matches!(site, Site::Face(_))
                || may_be_nonzero(graph, mesh, part, faces.map(|&(at, face)| (at, Some(face))))
        });
    }
    if sites.is_empty() { refuse("is nowhere on the boundary", &listed) } else { Ok((sites, part)) }
}
