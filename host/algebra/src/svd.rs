//! The singular value decomposition, by one-sided Jacobi rotations (Hestenes' method).

use super::{dot, norm};

const MOST_SWEEPS: usize = 30;

/// Each pair is a column of A = UΣVᵀ and a column of some B. They become those of UΣ and of BV, the largest singular value
/// first. Values far under `negligible` are not told apart.
pub fn orthogonalise(pairs: &mut [[Vec<f64>; 2]], negligible: f64) {
    for _ in 0..MOST_SWEEPS {
        let mut has_turned = false;
        for last in 1..pairs.len() {
            let (earlier, [b, ..]) = pairs.split_at_mut(last) else { continue };
            for a in earlier {
                let [aa, ab, bb] = [dot(&a[0], &a[0]), dot(&a[0], &b[0]), dot(&b[0], &b[0])];
                if ab * ab <= 1e-28 * aa * bb
                    || aa.max(bb) < 1e-6 * negligible * negligible
                    || aa.min(bb) < 1e-60
                {
                    continue;
                }
                has_turned = true;
                let ratio = (bb - aa) / (2.0 * ab);
                let tangent = ratio.signum() / (ratio.abs() + libm::hypot(1.0, ratio));
                let cosine = 1.0 / libm::hypot(1.0, tangent);
                for (x, y) in a.iter_mut().flatten().zip(b.iter_mut().flatten()) {
                    (*x, *y) = (cosine * (*x - tangent * *y), cosine * (*y + tangent * *x));
                }
            }
        }
        if !has_turned {
            break;
        }
    }
    pairs.sort_by(|a, b| norm(&b[0]).total_cmp(&norm(&a[0])));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shear_has_the_golden_ratio_and_its_inverse() {
        let mut pairs = [[vec![1.0, 0.0], vec![1.0, 0.0]], [vec![1.0, 1.0], vec![0.0, 1.0]]];
        orthogonalise(&mut pairs, 0.0);
        let golden = (1.0 + 5f64.sqrt()) / 2.0;
        for ([image, v], value) in pairs.iter().zip([golden, 1.0 / golden]) {
            assert!((norm(image) - value).abs() < 1e-15);
            hcpinn_testing::assert_close(image, &[v[0] + v[1], v[1]], 1e-14);
        }
    }
}
