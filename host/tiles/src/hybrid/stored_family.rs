//! The solutions for all of time and for many instances, as a model stores them.

use hcpinn_model::tiled::{Degrees, Tiled};
use hcpinn_problem::Domain;

use super::Hybrid;
use super::stored::elements_of;
use super::transfer::degrees;
use crate::ranges::Instances;
use crate::refinement::{Course, Family, Moment, Slab, Solution, assemble, separated};

impl Hybrid<'_> {
    /// The courses of a grid's instances, if a family has those. With no ranges, its one probe is the grid.
    pub(super) fn grid_of<'a>(&self, family: &'a Family) -> &'a [Course] {
        match self.whole.superposes.is_empty() {
            true => &family.courses,
            false => &family.courses[self.probes().len().min(family.courses.len())..],
        }
    }

    pub(super) fn separated(&self, solution: &Solution, instances: &Instances) -> Tiled {
        let slab @ Slab { layout, .. } = &solution.slabs[0];
        let domain = &self.stored_domain(solution);
        // A run that failed still leaves a model that opens.
        let unsolved = solution.family.is_none().then(|| self.held(slab));
        let family =
            solution.family.as_deref().or(unsolved.as_ref()).expect("there is one of them");
        let grid = self.grid_of(family);
        let separated = separated(
            domain,
            self.form.timetable.as_ref(),
            (family, grid),
            &slab.least_sizes,
            instances,
        );
        let bare = match &layout.subdivision {
            Some(subdivision) => {
                Tiled::on_mesh(subdivision.clone(), family.degrees.each.clone(), Vec::new())
            }
            None => Tiled {
                elements: elements_of(layout),
                ..assemble(self.statement, vec![(layout, Vec::new())], &[])
            },
        };
        bare.with_time_inserted(domain).with_separated(separated, domain)
    }

    /// The problem's, with the time of this window alone. Where the solution ends in that, it is held until the end of all.
    fn stored_domain(&self, solution: &Solution) -> Domain {
        let mut domain = self.whole.domain.clone();
        if let Some(time) = domain.time().filter(|_| self.form.timetable.is_some()) {
            let axis = &mut domain.axes[time];
            axis.low = self.span().low;
            axis.high = if solution.is_cut_short() { axis.high } else { self.span().high };
        }
        domain
    }

    /// A slab, as if nothing changed it.
    fn held(&self, slab: &Slab) -> Family {
        let unknowns = self.statement.unknowns;
        let field = |unknown: usize| {
            let of_patch = slab.weights[0]
                .iter()
                .flat_map(|it| &it[unknown * it.len() / unknowns..][..it.len() / unknowns]);
            vec![of_patch.copied().collect()]
        };
        Family {
            degrees: Degrees::new(
                self.spaces.dimension,
                degrees(slab).into_iter().map(|degree| degree + 1).collect(),
            ),
            fields: (0..unknowns).map(field).collect(),
            courses: vec![Course(vec![Moment {
                time: f64::NEG_INFINITY,
                order: 0,
                amounts: vec![vec![1.0]; unknowns],
            }])],
            aim: 1.0,
        }
    }
}
