//! Reads `[conditions]` as a whole: which entry holds where, and whether any contradict each other.

use super::relation::read_all;
use super::{Condition, Form, SITE_POINTS, sites};
use crate::document::{Table, Value};
use crate::domain::{Domain, Site, sampling};
use crate::error::{Result, Text};
use crate::expr::{Derivative, Expr, Graph, Leaf};
use crate::scope::Scope;

const BOUNDARY: &str = "boundary";
const PERIODIC: &str = "periodic";
/// The conditions by axis, the low face first and a value before a slope; then those on borders.
pub(crate) fn read(
    table: Table,
    scope: &Scope,
    domain: &Domain,
    residuals: &[Expr],
) -> Result<Vec<Condition>> {
    let graph = &scope.graph;
    let mut conditions = Vec::new();
    let mut parts: Vec<Vec<Condition>> = Vec::new();
    for (key, relations) in
        table.0.iter().filter(|(key, _)| ![BOUNDARY, PERIODIC].contains(&key.value.as_str()))
    {
        if !key.value.contains('=') {
            let error = key
                .error(format!("unknown key `{}`", key.value))
                .label("neither a face nor `boundary`");
            return Err(error.suggest(&key.value, [BOUNDARY, PERIODIC], sites::listed(domain)));
        }
        let (sites, part) = sites::read(key, scope, domain)?;
        for site in sites {
            let found = read_all(relations, &site, scope, domain)?;
            match part {
                Some(part) => {
                    parts.push(found.into_iter().map(|set| set.only_on(part, graph)).collect())
                }
                None => conditions.extend(found),
            }
        }
    }
    if let Some(relations) = table.get(BOUNDARY) {
        for site in outer_sites(relations, domain)? {
            let mut found = read_all(relations, &site, scope, domain)?;
            found.retain(|new| !replaces(&conditions, new, graph));
            conditions.extend(found);
        }
    }
    for (index, on_part) in parts.iter().enumerate() {
        parts[..index]
            .iter()
            .try_for_each(|earlier| refuse_overlap(earlier, on_part, graph, domain))?;
        let Some(part) = on_part.first().and_then(|set| set.part) else { continue };
        for set in conditions.iter_mut().filter(|set| replaces(on_part, set, graph)) {
            *set = set.clone().only_on(graph.not(part), graph);
        }
    }
    conditions.extend(parts.into_iter().flatten());
    conditions.extend(symmetry(&conditions, scope, domain, residuals));
    conditions.sort_by_key(|condition| {
        let is_value = matches!(condition.form, Ok(Form { slope: None, .. }));
        match condition.site {
            Site::Face(face) => (0, face.axis, face.is_high, !is_value),
            Site::Border(index) => (1, index, false, !is_value),
            Site::Point(_) => (2, 0, false, false),
        }
    });
    (0..conditions.len())
        .try_for_each(|index| check_count(index, &conditions, scope, domain, residuals))?;
    Ok(conditions)
}

/// What `boundary` stands for.
fn outer_sites(relations: &Value, domain: &Domain) -> Result<Vec<Site>> {
    let is_outer = |site: &Site| match *site {
        Site::Face(face) => !domain.axes[face.axis].is_time() && !domain.is_within(face),
        _ => true,
    };
    let outer =
        Vec::from_iter(domain.sites().chain(domain.open_faces().map(Site::Face)).filter(is_outer));
    if outer.is_empty() {
        let error = relations.error("`boundary` is nowhere, as the domain has no faces in space");
        return Err(error.help(sites::listed(domain)));
    }
    Ok(outer)
}

/// Whether those of some conditions that stand on another's site are about its unknown. Two that couple
/// the same unknowns, as tractions do, are about one each.
fn replaces(others: &[Condition], other: &Condition, graph: &Graph) -> bool {
    let choices = |set: &Condition| {
        let held = graph.derivatives_in(&[set.relation]);
        let order = held.iter().map(|found| found.1.order()).max();
        let highest = held.into_iter().filter(|found| Some(found.1.order()) == order);
        let others = highest.map(|found| found.0).filter(|&unknown| unknown != set.unknown);
        Vec::from_iter([set.unknown].into_iter().chain(others))
    };
    let mut each = Vec::from_iter(others.iter().filter(|set| set.site == other.site).map(choices));
    each.sort_by_key(Vec::len);
    let mut taken = Vec::new();
    for choices in each {
        taken.extend(choices.into_iter().find(|unknown| !taken.contains(unknown)));
    }
    taken.contains(&other.unknown)
}

fn refuse_overlap(
    earlier: &[Condition],
    later: &[Condition],
    graph: &Graph,
    domain: &Domain,
) -> Result<()> {
    let Some(new) = later.iter().find(|new| replaces(earlier, new, graph)) else { return Ok(()) };
    let both = graph.product(earlier[0].part.into_iter().chain(new.part));
    let points = sampling::held_out_on(domain, &new.site, SITE_POINTS);
    let Some(index) = graph.values(both, &points).iter().position(|&both| both > 0.0) else {
        return Ok(());
    };
    let error = new.text.error(format!("two parts of {} overlap", domain.describe_site(&new.site)));
    Err(error
        .label(format!(
            "`{}` is set too at {}",
            earlier[0].text.value,
            domain.describe_point(points.point(index))
        ))
        .help("make their inequalities exclude each other"))
}

/// u_r = 0 at the centre of a rod or a sphere, for each unknown that diffuses and is left free there.
fn symmetry(
    written: &[Condition],
    scope: &Scope,
    domain: &Domain,
    residuals: &[Expr],
) -> Vec<Condition> {
    let Some(face) =
        domain.centre().filter(|face| !domain.has_angle() && !domain.is_shaped(face.axis))
    else {
        return Vec::new();
    };
    let graph = &scope.graph;
    let site = Site::Face(face);
    let axis = face.axis;
    let is_free = |unknown| !written.iter().any(|set| set.site == site && set.unknown == unknown);
    let held = graph.derivatives_in(residuals).into_iter();
    let diffusing = held
        .filter(|&(unknown, order)| order == Derivative::Second(axis, axis) && is_free(unknown));
    let zero = graph.constant(0.0);
    let slope = |unknown| graph.leaf(Leaf::Unknown(unknown, Derivative::First(axis)));
    diffusing
        .map(|(unknown, _)| Condition {
            site: site.clone(),
            unknown,
            mismatch: slope(unknown),
            relation: slope(unknown),
            part: None,
            form: Ok(Form { slope: Some((axis, zero)), data: zero }),
            text: Text::standalone("geometry", &format!("{}_r = 0", scope.unknowns()[unknown])),
            is_implied: true,
        })
        .collect()
}

/// Refuses a condition that sets what an earlier one has set, or that one equation has no room for.
fn check_count(
    index: usize,
    all: &[Condition],
    scope: &Scope,
    domain: &Domain,
    residuals: &[Expr],
) -> Result<()> {
    let new = &all[index];
    let site = domain.describe_site(&new.site);
    let place = &new.text.place;
    let beside =
        Vec::from_iter(all[..index].iter().filter(|old| {
            (&old.site, old.unknown, old.part) == (&new.site, new.unknown, new.part)
        }));
    let sets_the_same = |old: &&&Condition| matches!((old.form, new.form), (Ok(old), Ok(new)) if old.slope == new.slope);
    if let Some(old) = beside.iter().find(sets_the_same) {
        let error =
            place.error(format!("two conditions contradict or repeat each other on {site}"));
        return Err(error
            .label(format!("`{}` is already set there", old.text.value))
            .help("keep one of them"));
    }
    let Some(old) = beside.first().filter(|_| scope.unknowns().len() == 1) else { return Ok(()) };
    let held = scope.graph.derivatives_in(residuals);
    let order = held.iter().map(|found| found.1.order()).max().unwrap_or(0);
    let help = match new.site {
        // How many each side can take depends on the signs of the terms, which the verdict goes by.
        _ if order > 2 && beside.len() < order => return Ok(()),
        Site::Face(face) if beside.len() == 1 => {
            let far = Site::Face(face.opposite());
            if all.iter().all(|other| other.site != far) {
                return Ok(());
            }
            format!(
                "two conditions here settle the axis; remove one, or leave {} free",
                domain.describe_site(&far)
            )
        }
        Site::Point(_) => return Ok(()),
        _ => "keep one of them".to_owned(),
    };
    Err(place
        .error(format!("too many conditions on {site}"))
        .label(format!("this may contradict `{}`", old.text.value))
        .help(help))
}
