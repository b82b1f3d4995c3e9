//! The degree of a tile along each coordinate.

/// A tile's factorisation costs the cube of its weights, so more coordinates or unknowns get lower degrees.
/// A step in time is cheap to shorten, so time gets a lower one than space. Each order above the second adds one.
pub fn of_a_solution(orders: &[usize], time: Option<usize>, unknowns: usize) -> Vec<usize> {
    let [in_space, in_time] = match (orders.len(), unknowns) {
        (1, _) => [20, 20],
        (2, 1) if time.is_some() => [16, 9],
        (2, 1) => [14, 14],
        (2, 2) => [12, 9],
        (2, _) => [10, 8],
        (3, 1) if time.is_some() => [7, 5],
        (3, 1) => [8, 8],
        (3, _) => [6, 5],
        _ => [4, 4],
    };
    let of_axis = |(axis, &order): (usize, &usize)| {
        (if Some(axis) == time { in_time } else { in_space }) + order.saturating_sub(2)
    };
    orders.iter().enumerate().map(of_axis).collect()
}

/// Two more along an axis, since a symmetric solution has no use for just one. Where the tiles are many or costly, one serves.
pub fn of_the_estimate(degrees: &[usize], time: Option<usize>) -> Vec<usize> {
    let is_costly = |axis: usize| {
        time.is_some() && (degrees.len() > 2 || (degrees.len() == 2 && time == Some(axis)))
    };
    let raised = |(axis, degree): (usize, &usize)| degree + if is_costly(axis) { 1 } else { 2 };
    degrees.iter().enumerate().map(raised).collect()
}

/// The power of the tolerance by which the work grows, for a smooth solution. The error falls as a tile's
/// width to its degree, and the work grows a little faster than the number of tiles.
pub fn work_exponent(degrees: &[usize]) -> f64 {
    degrees.iter().map(|&degree| 1.3 / degree as f64).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn time_gets_a_lower_degree_a_fourth_order_a_higher_and_the_estimate_higher_still() {
        assert_eq!(of_a_solution(&[4, 1], Some(1), 1), [18, 9]);
        assert_eq!(of_the_estimate(&[18, 9], Some(1)), [20, 10]);
        assert_eq!(of_the_estimate(&[20], Some(0)), [22]);
    }
}
