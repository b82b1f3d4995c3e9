//! Writes the solve of a small linear system by Givens's rotations, which need no pivots, and so no branches.

use crate::stepper::code::{Builder, Index, Slice};

/// Each of so many rows has its right side last, which becomes the solution.
pub fn solve<'a>(builder: &'a Builder, system: Slice<'a>, count: usize) {
    let width = count + 1;
    builder.each(count, |pivot| {
        builder.between(pivot + 1, count, |row| {
            let [a, b] = [pivot, row].map(|it| system.at(it * width + pivot).kept());
            let size = (a.abs() + b.abs()).kept();
            let [a, b] =
                [(a, 1.0), (b, 0.0)].map(|(it, idle)| (-size).if_less(0.0, it / size, idle).kept());
            let length = (a * a + b * b).sqrt();
            let [cosine, sine] = [a, b].map(|it| (it / length).kept());
            builder.between(pivot, width, |column| {
                let [upper, lower] = [pivot, row].map(|it| system.at(it * width + column).kept());
                system.set(pivot * width + column, cosine * upper + sine * lower);
                system.set(row * width + column, cosine * lower - sine * upper);
            });
        });
    });
    builder.each(count, |done| {
        let row = Index::from(count - 1) - done;
        let found = (system.at(row * width + count) / system.at(row * width + row)).kept();
        system.set(row * width + count, found);
        builder.between(0, row, |above| {
            system.set(
                above * width + count,
                system.at(above * width + count) - system.at(above * width + row) * found,
            )
        });
    });
}
