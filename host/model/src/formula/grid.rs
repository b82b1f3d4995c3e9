//! A grid of points within one patch, on which a solution is evaluated one axis at a time.

use hcpinn_problem::points::Points;

#[derive(Clone)]
pub struct Grid {
    /// The places along each input. The last one runs fastest.
    pub axes: Vec<Vec<f64>>,
}

impl Grid {
    pub fn count(&self) -> usize {
        self.axes.iter().map(Vec::len).product()
    }

    pub fn point(&self, mut index: usize) -> Vec<f64> {
        let mut point = vec![0.0; self.axes.len()];
        for (value, places) in point.iter_mut().zip(&self.axes).rev() {
            *value = places[index % places.len()];
            index /= places.len();
        }
        point
    }

    pub fn middle(&self) -> impl Iterator<Item = f64> {
        self.axes.iter().map(|places| (places[0] + places[places.len() - 1]) / 2.0)
    }

    /// Writes its points into some rows of this `width`, from one of their columns on.
    pub fn write(&self, rows: &mut [f64], width: usize, first: usize) {
        let mut run = self.count();
        for (axis, places) in self.axes.iter().enumerate() {
            run /= places.len();
            for (rows, &place) in rows.chunks_mut(run * width).zip(places.iter().cycle()) {
                rows.chunks_mut(width).for_each(|row| row[first + axis] = place);
            }
        }
    }

    /// Those of several, one after another.
    pub fn points(grids: &[&Self], inputs: usize) -> Points {
        let mut rows = Vec::new();
        for grid in grids {
            let start = rows.len();
            rows.resize(start + grid.count() * inputs, 0.0);
            grid.write(&mut rows[start..], inputs, 0);
        }
        Points::new(inputs, rows)
    }
}
