//! A separated solution whose tiles change from one window of time to the next.
//!
//! A patch then lasts only through its window. The k-th field is each window's k-th on that window's patches, and so is its amount.

use hcpinn_problem::Domain;
use hcpinn_problem::points::Points;

use super::{Along, Degrees, Expansion, Separated, Tiled, Tiling};

impl Tiled {
    /// From a separated solution with no ranges for each window. The last lasts until the domain's end.
    pub fn in_turn(mut windows: Vec<Self>, domain: &Domain) -> Self {
        let each = Vec::from_iter(windows.iter_mut().filter_map(|it| it.separated.take()));
        let Along { input, degree, .. } = each[0].along[0];
        let starts = Vec::from_iter(each.iter().map(|window| window.along[0].axis.low));
        let breaks = each.iter().zip(&starts).flat_map(|(window, start)| {
            std::iter::once(start).chain(&window.along[0].breaks).copied()
        });
        let axis = domain.axes[input].clone();
        let separated = Separated {
            degrees: Degrees::new(
                domain.coordinates() - 1,
                each.iter().flat_map(|window| &window.degrees.each).copied().collect(),
            ),
            along: vec![Along { input, axis, degree, breaks: breaks.skip(1).collect() }],
            unknowns: (0..each[0].unknowns.len()).map(|unknown| joined(&each, unknown)).collect(),
        };
        let tilings = Vec::from_iter(windows.iter().map(|window| &window.tiling).zip(starts));
        let tiling = Tiling::stacked(&tilings, input);
        Self { tiling, ..windows.swap_remove(0) }.with_separated(separated, domain)
    }
}

/// A window that has fewer fields than another is filled up with zeros.
fn joined(windows: &[Separated], unknown: usize) -> Expansion {
    let rank = windows.iter().map(|window| window.rank(unknown)).max().unwrap_or(0);
    let filled = |numbers: &[f64], count: usize| {
        Vec::from_iter(numbers.iter().copied().chain(std::iter::repeat(0.0)).take(count))
    };
    let field = |field: usize| {
        windows.iter().flat_map(move |window| {
            let count = window.degrees.functions();
            filled(window.unknowns[unknown].fields.get(field * count..).unwrap_or(&[]), count)
        })
    };
    let amounts = |window: &Separated| {
        let (amounts, count) = (&window.unknowns[unknown].amounts, window.rank(unknown));
        let functions = 0..window.along[0].functions();
        Vec::from_iter(functions.flat_map(|it| filled(&amounts[it * count..][..count], rank)))
    };
    Expansion {
        fields: (0..rank).flat_map(field).collect(),
        amounts: windows.iter().flat_map(amounts).collect(),
    }
}

impl Separated {
    /// That of time, if the tiles change with it.
    pub(super) fn axis_of_windows(&self, tiling: &Tiling) -> Option<&Along> {
        let time = self.along.first().filter(|along| along.axis.is_time())?;
        (tiling.patches[0].bounds[time.input].high < time.axis.high).then_some(time)
    }

    /// The points, each moved into its patch's window. The amounts just beyond that are those of other fields.
    pub(super) fn within_windows(
        &self,
        tiling: &Tiling,
        points: &Points,
        patches: &[usize],
    ) -> Option<Points> {
        let Along { input, axis, .. } = self.axis_of_windows(tiling)?;
        Some(Points::from_fn(points.dimension(), points.count(), |index, column| {
            let (value, window) =
                (points.point(index)[column], tiling.patches[patches[index]].bounds[*input]);
            match column == *input {
                true if value >= window.high && window.high < axis.high => window.high.next_down(),
                true if value < window.low && window.low > axis.low => window.low,
                _ => value,
            }
        }))
    }
}
