//! Reads `[domain]`, the ranges under `[parameters]`, and which axes are periodic.

use std::sync::Arc;

use crate::document::inputs::{RESERVED, coordinates, ranged, varying_range};
use crate::document::{Kind, Table, Value};
use crate::domain::{Axis, Domain, Open, Role};
use crate::error::{Result, Text, quoted_list};
use crate::expr::{Geometry, Interval};
use crate::format;
use crate::scope::Scope;

/// A range narrower than this, beside its bounds, has too few floats in it to sample.
const NARROWEST: f64 = 1e-10;

impl Domain {
    pub(super) fn read(top: Table, scope: &Scope) -> Result<Self> {
        let table = top.table("domain")?;
        let coordinates = coordinates(table)?.into_iter().map(|entry| (entry, Role::Bounded));
        let ranged =
            ranged(top.table("parameters")?)?.into_iter().map(|entry| (entry, Role::Parameter));
        let axes = coordinates.chain(ranged).map(|((name, value), role)| {
            let signal = varying_range(value).filter(|_| role == Role::Parameter);
            read_axis(name, signal.unwrap_or(value), role, scope)
        });
        let mut domain =
            Self { axes: axes.collect::<Result<_>>()?, geometry: geometry(table)?, shape: None };
        for name in top.table("conditions")?.get("periodic").map_or(&[][..], Value::one_or_many) {
            domain.make_periodic(&name.text()?)?;
        }
        if let Some(range) = table.get(Geometry::RADIUS)
            && domain.radius().is_some_and(|radius| domain.axes[radius].low < 0.0)
        {
            return Err(range.error("a radius cannot be negative").help("start its range at 0"));
        }
        let (shape, regions) = super::shape::read(top, scope, &domain)?;
        domain.shape = shape.map(Arc::new);
        if let Some(regions) = regions {
            scope.regions.get_or_init(|| Arc::new(regions));
        }
        if let Some(face) = domain.open_faces().find(|face| domain.is_shaped(face.axis))
            && let Some(range) = table.get(&domain.axes[face.axis].name)
        {
            let error = range.error("a shape cannot be cut from an unbounded axis");
            return Err(error.help("for the outside of a circle or a sphere, use a `geometry` with `r = [1, inf]`; or give this axis finite ends"));
        }
        Ok(domain)
    }

    fn make_periodic(&mut self, name: &Text) -> Result<()> {
        let coordinates = || {
            self.axes
                .iter()
                .filter(|axis| axis.role != Role::Parameter)
                .map(|axis| axis.name.as_str())
        };
        let axis = coordinates().position(|known| known == name.value.trim()).ok_or_else(|| {
            let error = name.error(format!("`{}` is not a coordinate", name.value));
            error.help(format!("list the periodic ones among {}", quoted_list(coordinates())))
        })?;
        if self.axes[axis].open.is_some() {
            let error =
                name.error(format!("`{}` is unbounded, so it cannot be periodic", name.value));
            return Err(error.help("give it the range of one period"));
        }
        self.axes[axis].role = Role::Periodic;
        Ok(())
    }
}

pub(super) fn geometry(table: Table) -> Result<Geometry> {
    let Some(value) = table.get("geometry") else { return Ok(Geometry::Cartesian) };
    let geometry = value.choice("geometry", Geometry::NAMES)?;
    if geometry != Geometry::Cartesian
        && table.get(Geometry::RADIUS).is_none()
        && table.mesh().is_none()
    {
        let error = value.error("this geometry needs a coordinate `r`");
        return Err(error.help("name the radius `r`, as in `r = [0, 1]`"));
    }
    Ok(geometry)
}

pub(super) fn read_axis(name: &Text, range: &Value, role: Role, scope: &Scope) -> Result<Axis> {
    let (Kind::List(_), [low, high]) = (&range.kind, range.one_or_many()) else {
        let error = range.error(format!("expected the range of `{}`", name.value));
        let fallback = format!(
            "write `{} = [low, high]`, with points in decimals; a constant is one number under [parameters]",
            name.value
        );
        return Err(error.suggest(&name.value, RESERVED, fallback));
    };
    let bound = |value: &Value| match &value.kind {
        Kind::Text(text)
            if !scope.declares("inf") && text.trim_start_matches(['+', '-']) == "inf" =>
        {
            Ok(if text.starts_with('-') { f64::NEG_INFINITY } else { f64::INFINITY })
        }
        _ => value.constant(scope),
    };
    let mut axis =
        Axis { name: name.value.clone(), low: bound(low)?, high: bound(high)?, role, open: None };
    if axis.low < axis.high && axis.length().is_infinite() && role != Role::Parameter {
        let bounds = [axis.low, axis.high];
        let origin = bounds.into_iter().find(|bound| bound.is_finite()).unwrap_or(0.0);
        let scale = if origin == 0.0 { 1.0 } else { libm::ldexp(1.0, libm::ilogb(origin)) };
        axis.open = bounds.iter().any(|bound| bound.is_infinite()).then(|| Open {
            ends: bounds.map(f64::is_infinite),
            origin,
            scale,
            horizons: Interval::ANY,
        });
        axis.show(1.0);
    }
    let refuse = |why: &str, help: &str| {
        Err(range.error(format!("the range of `{}` is {why}", axis.name)).help(help))
    };
    if axis.low > axis.high {
        refuse(
            "reversed",
            &format!(
                "put the lower bound first: `[{}, {}]`",
                format::exact(axis.high),
                format::exact(axis.low)
            ),
        )
    } else if axis.low == axis.high {
        refuse("empty", "widen it, or make this a constant under [parameters]")
    } else if axis.low.is_infinite() || axis.high.is_infinite() {
        refuse(
            "not finite",
            "only a coordinate may be unbounded; give a parameter two finite numbers",
        )
    } else if axis.length() < NARROWEST * axis.low.abs() {
        refuse(
            "too narrow for its distance from zero",
            "measure this coordinate from the start of its range",
        )
    } else if !(1e-100..=1e100).contains(&axis.length()) {
        refuse(
            "too long or too short to differentiate twice",
            "choose units that put its length between 1e-100 and 1e100",
        )
    } else {
        Ok(axis)
    }
}
