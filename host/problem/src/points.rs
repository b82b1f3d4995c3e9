//! A set of points.

use std::ops::Range;
use std::slice::{ChunksExact, ChunksExactMut};

/// How many points of a long stream are worked on at once.
pub const PART_POINTS: usize = 1 << 15;

#[derive(Clone, Debug, PartialEq)]
pub struct Points {
    dimension: usize,
    coordinates: Vec<f64>,
}

impl Points {
    /// `coordinates` runs point by point.
    pub fn new(dimension: usize, coordinates: Vec<f64>) -> Self {
        assert!(dimension > 0 && coordinates.len().is_multiple_of(dimension));
        Self { dimension, coordinates }
    }

    /// `count` points, whose coordinates are `coordinate(point, axis)`.
    pub fn from_fn(
        dimension: usize,
        count: usize,
        coordinate: impl Fn(usize, usize) -> f64,
    ) -> Self {
        let mut coordinates = Vec::with_capacity(count * dimension);
        for point in 0..count {
            coordinates.extend((0..dimension).map(|axis| coordinate(point, axis)));
        }
        Self::new(dimension, coordinates)
    }

    pub fn dimension(&self) -> usize {
        self.dimension
    }

    pub fn count(&self) -> usize {
        self.coordinates.len() / self.dimension
    }

    pub fn point(&self, index: usize) -> &[f64] {
        &self.coordinates[index * self.dimension..][..self.dimension]
    }

    pub fn iter(&self) -> ChunksExact<'_, f64> {
        self.coordinates.chunks_exact(self.dimension)
    }

    /// The same points, moved along one axis to `value`.
    pub fn with_coordinate(mut self, axis: usize, value: f64) -> Self {
        self.iter_mut().for_each(|point| point[axis] = value);
        self
    }

    /// The points at the places that `keep` accepts.
    pub fn filter(&self, keep: impl Fn(usize) -> bool) -> Self {
        let kept = self.iter().enumerate().filter(|&(index, _)| keep(index));
        Self::new(self.dimension, kept.flat_map(|(_, point)| point).copied().collect())
    }

    pub fn part(&self, places: Range<usize>) -> Self {
        let coordinates =
            &self.coordinates[places.start * self.dimension..places.end * self.dimension];
        Self::new(self.dimension, coordinates.to_vec())
    }

    pub fn parts(&self) -> impl Iterator<Item = Self> {
        let firsts = (0..self.count()).step_by(PART_POINTS);
        firsts.map(|first| self.part(first..self.count().min(first + PART_POINTS)))
    }

    pub fn first(mut self, count: usize) -> Self {
        self.coordinates.truncate(count * self.dimension);
        self
    }

    /// The same points with one more coordinate, which is `value` in all.
    pub fn with_column(&self, value: f64) -> Self {
        Self::from_fn(self.dimension + 1, self.count(), |index, axis| {
            self.point(index).get(axis).copied().unwrap_or(value)
        })
    }

    pub fn iter_mut(&mut self) -> ChunksExactMut<'_, f64> {
        self.coordinates.chunks_exact_mut(self.dimension)
    }

    pub fn append(&mut self, other: &Self) {
        self.extend(&other.coordinates);
    }

    pub fn extend(&mut self, point: &[f64]) {
        assert!(point.len().is_multiple_of(self.dimension));
        self.coordinates.extend_from_slice(point);
    }
}
