//! Derivatives as they are written: as a suffix, like `u_xt`, or by `diff`.

use super::{Differentiation, Scope};
use crate::error::{Error, Place, Result, quoted_list};
use crate::expr::{Derivative, Expr, Leaf};

impl Scope {
    /// The place of each unknown that `name` starts with, and what follows its `_`.
    pub(super) fn suffixes_of<'a>(&self, name: &'a str) -> impl Iterator<Item = (usize, &'a str)> {
        let unknowns = self.written.iter().enumerate();
        unknowns.filter_map(|(index, unknown)| {
            Some((index, name.strip_prefix(unknown)?.strip_prefix('_')?))
        })
    }

    /// The ways to read a suffix as a run of up to six coordinates, the shortest first.
    pub(super) fn readings(&self, suffix: &str) -> Vec<Vec<usize>> {
        let mut complete = Vec::new();
        let mut partial = vec![(Vec::new(), suffix)];
        for _ in 0..6 {
            for (axes, rest) in std::mem::take(&mut partial) {
                for (axis, coordinate) in self.inputs.iter().enumerate() {
                    match rest.strip_prefix(coordinate) {
                        Some("") => complete.push([axes.as_slice(), &[axis]].concat()),
                        Some(rest) => partial.push(([axes.as_slice(), &[axis]].concat(), rest)),
                        None => {}
                    }
                }
            }
        }
        complete
    }

    pub(super) fn derivative_named(
        &self,
        unknown: usize,
        suffix: &str,
        place: &Place,
    ) -> Result<Expr> {
        let name = format!("{}_{suffix}", self.written[unknown]);
        match self.readings(suffix).as_slice() {
            [] if suffix == "n" => Ok(self.of_unknown(unknown, Leaf::Normal)),
            [] => {
                let coordinates =
                    quoted_list(self.inputs[..self.coordinates].iter().map(String::as_str));
                Err(place
                    .error(format!("unknown name `{name}`"))
                    .label(format!("`{suffix}` is not a run of coordinates"))
                    .help(format!("[domain] has {coordinates}; add a coordinate there, or `{name} = 1.0` under [parameters]")))
            }
            [_, other, ..] if other.len() <= 2 => Err(place
                .error(format!("`{name}` can be read as two different derivatives"))
                .help("write it with `diff`, or rename a coordinate")),
            [axes, ..] if axes.len() > Derivative::HIGHEST => Err(too_high(place)),
            [axes, ..] => Ok(self.of_unknown(unknown, |part| {
                Leaf::Unknown(part, Derivative::of(axes.iter().copied()))
            })),
        }
    }

    pub(super) fn differentiate(
        &self,
        root: Expr,
        axis: usize,
        order: usize,
        place: &Place,
    ) -> Result<Expr> {
        if order.saturating_add(self.graph.highest_order(root)) > Derivative::HIGHEST {
            return Err(too_high(place));
        }
        (0..order).try_fold(root, |argument, _| {
            let result = self.graph.along(argument, axis).ok_or_else(|| {
                if self.graph.nonlocals_in(&[argument]).is_empty() {
                    let error =
                        place.error("an outward derivative or a normal cannot be differentiated");
                    error.help("name a coordinate after the `_`")
                } else if self.graph.has_a_search(argument) {
                    let error = place.error("a maximum or a minimum cannot be differentiated");
                    error.help("take the derivative inside it, or at one place with `at`")
                } else {
                    let error =
                        place.error("this differentiates an integral whose limits or jumps move");
                    error.help("write the derivative out, by Leibniz's rule")
                }
            })?;
            if self.frequency.as_ref().is_some_and(|frequency| frequency.axis == axis) {
                return Ok(result);
            }
            let result = self.graph.with_its_jumps(result, argument, axis);
            let arguments = self.solved_parts(argument, place)?;
            let used = arguments.into_iter().zip(self.solved_parts(result, place)?);
            self.differentiations.borrow_mut().extend(used.map(|(argument, result)| {
                Differentiation { argument, axis, result, place: place.clone(), rate: None }
            }));
            Ok(result)
        })
    }
}

fn too_high(place: &Place) -> Error {
    place.error("a derivative of the fifth order or higher").label("derivatives go up to the fourth order")
        .help("write it as a system, with a derivative of `u` as one more unknown: `unknowns = [\"u\", \"w\"]` and `u_xx = w`")
}
