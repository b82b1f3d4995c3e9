//! Holds some moments' fields back, so that the bases can take them in a batch at a time.

use super::basis::Basis;
use super::family::Course;

/// A product of matrices takes this many multiply-adds of the allowances, for each solution and each entry of a basis.
const WORK_AN_ENTRY: f64 = 2.0;

#[derive(Default)]
pub struct Intake(Vec<Waiting>);

struct Waiting {
    course: usize,
    moment: usize,
    /// By unknown, each with its tolerance.
    fields: Vec<(Vec<f64>, f64)>,
}

impl Intake {
    /// For the last moment of one of the courses, which has no amounts until it is emptied. Returns whether it is full.
    pub fn hold(
        &mut self,
        (courses, course): (&[Course], usize),
        fields: Vec<(Vec<f64>, f64)>,
    ) -> bool {
        self.0.push(Waiting { course, moment: courses[course].0.len() - 1, fields });
        self.0.len() >= Basis::BATCH
    }

    /// Into a basis for each unknown. Returns the work of that.
    pub fn empty(&mut self, bases: &mut [Basis], courses: &mut [Course]) -> f64 {
        for (unknown, basis) in bases.iter_mut().enumerate() {
            let all = self.0.iter_mut().map(|it| std::mem::take(&mut it.fields[unknown])).collect();
            for (Waiting { course, moment, .. }, amounts) in
                self.0.iter().zip(basis.take_in_all(all))
            {
                courses[*course].0[*moment].amounts.push(amounts);
            }
        }
        let entries: usize = bases.iter().flat_map(|basis| &basis.fields).map(Vec::len).sum();
        WORK_AN_ENTRY * (std::mem::take(&mut self.0).len() * entries) as f64
    }
}
