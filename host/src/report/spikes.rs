//! Keeps a singular point, such as a sharp corner's stress, from taking all of a map's colours.

use hcpinn_algebra::statistics::extent;

/// The share of a map's area, at each end of its values, that is too small to see.
const SPECK: f64 = 5e-4;
/// The colours keep to the rest if its range is between these shares of the whole. Below them it may be only an error.
const WORTH_IT: std::ops::Range<f64> = 1e-3..0.5;

/// The range of all but the spikes, if there are any. Each cell is its value and its area.
pub fn range_without_spikes(
    mut cells: Vec<(f64, f64)>,
    values: impl Iterator<Item = f64>,
) -> Option<[f64; 2]> {
    cells.retain(|cell| cell.0.is_finite());
    cells.sort_by(|a, b| a.0.total_cmp(&b.0));
    let speck = SPECK * cells.iter().map(|cell| cell.1).sum::<f64>();
    let past_the_speck = |cells: &mut dyn Iterator<Item = &(f64, f64)>| {
        let mut area = 0.0;
        cells
            .map(|cell| {
                area += cell.1;
                (cell.0, area)
            })
            .find(|cell| cell.1 > speck)
            .map(|cell| cell.0)
    };
    let ends = [past_the_speck(&mut cells.iter())?, past_the_speck(&mut cells.iter().rev())?];
    let (low, high) = extent(values);
    WORTH_IT.contains(&((ends[1] - ends[0]) / (high - low))).then_some(ends)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Over a unit disc, in rings that crowd towards its middle.
    fn range_of(function: fn(f64) -> f64) -> Option<[f64; 2]> {
        let radii = Vec::from_iter((0..2000).map(|ring| libm::exp(-0.005 * f64::from(ring))));
        let cells = radii.iter().map(|&r| (function(r), r * r)).collect();
        range_without_spikes(cells, radii.iter().copied().map(function))
    }

    #[test]
    fn only_a_spike_on_something_else_is_cut_off() {
        let [low, high] = range_of(|r| 1.0 / r.sqrt()).unwrap();
        assert!(low == 1.0 && (high * SPECK.sqrt().sqrt() - 1.0).abs() < 1e-2, "{high}");
        assert_eq!(range_of(|r| libm::exp(-30.0 * r * r)), None);
        assert_eq!(range_of(|r| libm::exp(-1e3 * r) + 1e-9 * r), None);
    }
}
