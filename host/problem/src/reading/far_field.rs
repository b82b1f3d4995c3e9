//! Refuses waves that never die out along an unbounded axis, which no number of tiles could follow.

use crate::domain::sampling;
use crate::error::Result;
use crate::expr::{Derivative, Leaf};
use crate::ids::{Id, UnknownId};
use crate::problem::Problem;

/// So many scales out, a wave must have turned so many radians, and all else must count for so little beside it.
const FAR: f64 = 1e8;
const RADIANS: f64 = 1e3;
const NEGLIGIBLE: f64 = 1e-4;

pub(super) fn check(problem: &Problem) -> Result<()> {
    let graph = problem.graph();
    let domain = &problem.domain;
    if problem.modes.is_some() || domain.time().is_some_and(|time| domain.axes[time].open.is_none())
    {
        return Ok(());
    }
    for (face, (equation, &residual)) in domain
        .open_faces()
        .flat_map(|face| problem.residuals.entries().map(move |equation| (face, equation)))
    {
        let distance = FAR * domain.axes[face.axis].length();
        let far =
            sampling::held_out(domain, 1).with_coordinate(face.axis, face.outward() * distance);
        let slope = |(unknown, derivative): (UnknownId, Derivative)| {
            let slope = graph.partial(residual, Leaf::Unknown(unknown, derivative));
            if graph.is_given(slope) { graph.values(slope, &far)[0] } else { f64::NAN }
        };
        let wave_terms = [Derivative::Value, Derivative::Second(face.axis, face.axis)]
            .map(|order| (UnknownId::at(equation.position()), order));
        let wavenumber = (slope(wave_terms[0]) / slope(wave_terms[1])).sqrt();
        let rate = |axis: usize| match domain.axes[axis].open {
            _ if axis == face.axis => wavenumber,
            Some(_) => 0.0,
            None => 1.0 / domain.axes[axis].length(),
        };
        let others =
            graph.derivatives_in(&[residual]).into_iter().filter(|term| !wave_terms.contains(term));
        let others: f64 =
            others.map(|term| slope(term).abs() * term.1.axes().map(rate).product::<f64>()).sum();
        if wavenumber.is_finite()
            && wavenumber * distance > RADIANS
            && others < NEGLIGIBLE * slope(wave_terms[0]).abs()
        {
            let place = &problem.equations[equation].place;
            let error = place
                .error(format!("its waves never die out towards {}", domain.describe_face(face)));
            return Err(error.help("end the axis, with an absorbing condition there such as `u_n = i*k*u`; or add damping"));
        }
    }
    Ok(())
}
