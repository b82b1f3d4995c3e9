//! Expressions at points whose leaves are known.

use std::borrow::Cow;
use std::cell::LazyCell;

use hcpinn_problem::expr::{Derivative, Expr, Graph, Leaf, Nonlocal, Over, Program};
use hcpinn_problem::ids::Id;
use hcpinn_problem::mesh::Located;
use hcpinn_problem::mesh::affine::padded;
use hcpinn_problem::points::Points;
use hcpinn_problem::{Across, Affine, ElementMesh};

use crate::tiled::{Amounts, Jet, Polynomials, Subdivision, Tiled};

/// Points that one pass over a program serves.
const BATCH: usize = 64;

pub struct Solution<'a> {
    pub polynomials: &'a Polynomials,
    tiled: &'a Tiled,
    /// Any, for its time and its ranged parameters.
    pub point: &'a [f64],
    /// If it is separated: by unknown, the amounts there.
    amounts: Vec<Vec<f64>>,
    /// The values of the integrals and maxima that are known so far.
    pub reductions: Vec<f64>,
}

/// A point of a leaf.
#[derive(Clone, Copy)]
pub struct Sample {
    pub leaf: usize,
    /// In its reference figure.
    pub point: [f64; 3],
    /// The leaf's tangent map there, whose origin is the place.
    pub map: Affine,
    /// The element's face that has the normal and the jump. By default it is the nearest.
    pub face: Option<usize>,
}

/// An unknown, or a derivative of it by time or by ranged parameters.
type Channel = (usize, Derivative);

impl<'a> Solution<'a> {
    pub fn new(tiled: &'a Tiled, point: &'a [f64]) -> Self {
        let polynomials = tiled.mesh.as_ref().expect("its problem has a mesh");
        let mut solution =
            Self { polynomials, tiled, point, amounts: Vec::new(), reductions: Vec::new() };
        let unknowns = tiled.separated.as_ref().map_or(0, |separated| separated.unknowns.len());
        let values = Vec::from_iter((0..unknowns).map(|unknown| (unknown, Derivative::Value)));
        solution.amounts = solution.amounts_of(&values);
        solution
    }

    /// None unless it is separated.
    fn amounts_of(&self, channels: &[Channel]) -> Vec<Vec<f64>> {
        let Some(separated) = &self.tiled.separated else { return Vec::new() };
        let table = LazyCell::new(|| {
            let wanted = Vec::from_iter(channels.iter().map(|channel| channel.1));
            Amounts::new(separated, &Points::new(self.point.len(), self.point.to_vec()), &wanted)
        });
        let of_channel = |&(unknown, by): &Channel| match self.amounts.get(unknown) {
            Some(known) if by == Derivative::Value => known.clone(),
            _ => table.at(0, unknown, by),
        };
        channels.iter().map(of_channel).collect()
    }

    pub fn subdivision(&self) -> &Subdivision {
        &self.polynomials.subdivision
    }

    pub fn mesh(&self) -> &ElementMesh {
        self.subdivision().mesh()
    }

    fn sample_at(&self, found: Located, place: [f64; 3]) -> Sample {
        let subdivision = self.subdivision();
        let (leaf, point) = subdivision.locate(found.element, found.point);
        let map = subdivision.map(leaf, subdivision.figure(leaf).clamp(point));
        Sample { leaf, point, map: Affine { origin: place, ..map }, face: None }
    }

    /// `amounts` are those of the channels.
    fn jets(
        &self,
        sample: &Sample,
        (channels, amounts): (&[Channel], &[Vec<f64>]),
        order: usize,
        jets: &mut [Jet],
    ) {
        let each =
            channels.iter().enumerate().map(|(index, &(unknown, _))| match &self.tiled.separated {
                Some(separated) => {
                    Cow::Owned(separated.polynomial(sample.leaf, unknown, &amounts[index]))
                }
                None => Cow::Borrowed(self.polynomials.weights_of(
                    &self.tiled.weights,
                    sample.leaf,
                    unknown,
                )),
            });
        self.polynomials.jets(each, (sample.leaf, sample.point, &sample.map), order, jets);
    }

    /// A sample's element and face, and its reference point in that element.
    fn face_of(&self, sample: &Sample) -> (usize, usize, [f64; 3]) {
        let leaf = &self.subdivision().leaves()[sample.leaf];
        let point = leaf.affine.apply(sample.point);
        let nearest = || self.subdivision().figure(sample.leaf).nearest_face(point);
        (leaf.element, sample.face.unwrap_or_else(nearest), point)
    }

    /// An unknown at the same place, in the element across a sample's face.
    fn beyond(&self, sample: &Sample, unknown: usize) -> f64 {
        let (element, face, _) = self.face_of(sample);
        let Across::Element(other, _) = self.mesh().across(element, face) else { return f64::NAN };
        let (place, mut jets) = (sample.map.origin, [Jet::default()]);
        let sample = self.sample_at(self.mesh().in_element(other, place), place);
        let channels = &[(unknown, Derivative::Value)];
        self.jets(&sample, (channels, &self.amounts_of(channels)), 0, &mut jets);
        jets[0].value
    }
}

pub struct Pointwise {
    program: Program,
    inputs: Vec<Input>,
    /// What it reads, and the highest derivative of those in space.
    channels: Vec<Channel>,
    order: usize,
}

enum Input {
    Coordinate(usize),
    Group,
    Normal(usize),
    /// Each by its channel, with a derivative in space or with its unknown.
    Term(usize, Derivative),
    Jump(usize, usize),
    Reduction(usize),
    /// `at`: the coordinates of the other point, and what is read there.
    Elsewhere(Box<[Pointwise; 2]>),
}

impl Pointwise {
    /// `reductions` are the leaves of the integrals and the maxima, in the order of their values.
    pub fn new(graph: &Graph, roots: &[Expr], reductions: &[Expr]) -> Self {
        let nonlocal = |leaf: Expr| {
            if let Some(index) = reductions.iter().position(|&known| known == leaf) {
                return Some(Input::Reduction(index));
            }
            let (_, Nonlocal { body, over: Over::Point(held) }) =
                graph.nonlocals_in(&[leaf]).pop()?
            else {
                unreachable!("a `Formula` takes the lines and the scans")
            };
            let coordinates = graph.coordinates(graph.mesh()?.dimension).into_iter();
            let place = Vec::from_iter(coordinates.map(|it| graph.placed(it, &held)));
            let both = [&place[..], &[body]].map(|roots| Self::new(graph, roots, reductions));
            Some(Input::Elsewhere(Box::new(both)))
        };
        let space = graph.mesh().map_or(0, |mesh| mesh.dimension);
        let (mut channels, mut order) = (Vec::new(), 0);
        let mut channel = |new: Channel| {
            channels.iter().position(|&old| old == new).unwrap_or_else(|| {
                channels.push(new);
                channels.len() - 1
            })
        };
        let input = |leaf: Leaf| {
            let input = match leaf {
                Leaf::Input(axis) => Input::Coordinate(axis),
                Leaf::Group => Input::Group,
                Leaf::Outward(axis) => Input::Normal(axis),
                Leaf::Unknown(unknown, by) => {
                    let [inside, outside] = [true, false].map(|is_in| {
                        Derivative::of(by.axes().filter(|&axis| (axis < space) == is_in))
                    });
                    order = order.max(inside.order().min(2));
                    Input::Term(channel((unknown.position(), outside)), inside)
                }
                Leaf::Jump(unknown) => Input::Jump(
                    channel((unknown.position(), Derivative::Value)),
                    unknown.position(),
                ),
                _ => nonlocal(graph.leaf(leaf))?,
            };
            Some((graph.leaf(leaf), input))
        };
        let leaves = graph.leaves(roots).into_iter().filter(|it| !matches!(it, Leaf::Fitted(_)));
        let (leaves, inputs): (Vec<_>, Vec<_>) = leaves.filter_map(input).unzip();
        Self { program: graph.compile(roots, &leaves), inputs, channels, order }
    }

    pub fn count(&self) -> usize {
        self.program.outputs.len()
    }

    pub fn reads_an_unknown(&self) -> bool {
        !self.channels.is_empty() || self.inputs.iter().any(|it| matches!(it, Input::Elsewhere(_)))
    }

    /// Point by point. A place outside the mesh has no values, unless it `extrapolates`.
    pub fn at_places(
        &self,
        solution: &Solution,
        places: &[[f64; 3]],
        extrapolates: bool,
    ) -> Vec<f64> {
        let mesh = solution.mesh();
        let needs_no_leaf = |input: &Input| {
            matches!(input, Input::Coordinate(_) | Input::Reduction(_))
                || matches!(input, Input::Elsewhere(both) if !both[0].reads_the_leaf())
        };
        let is_anywhere = self.inputs.iter().all(needs_no_leaf);
        let sample = |&place: &[f64; 3]| match () {
            _ if is_anywhere => {
                let map = Affine { origin: place, ..Affine::IDENTITY };
                Some(Sample { leaf: 0, point: [0.0; 3], map, face: None })
            }
            _ if extrapolates => Some(solution.sample_at(mesh.nearest(place)?, place)),
            _ => Some(solution.sample_at(mesh.located(place)?, place)),
        };
        let samples = Vec::from_iter(places.iter().map(sample));
        let found = Vec::from_iter(samples.iter().flatten().copied());
        let mut values = self.values(solution, &found).into_iter();
        let entries =
            samples.iter().flat_map(|it| std::iter::repeat_n(it, self.program.outputs.len()));
        entries.map(|sample| sample.and_then(|_| values.next()).unwrap_or(f64::NAN)).collect()
    }

    fn reads_the_leaf(&self) -> bool {
        !self.inputs.iter().all(|input| matches!(input, Input::Coordinate(_)))
    }

    /// Point by point.
    pub fn values(&self, solution: &Solution, samples: &[Sample]) -> Vec<f64> {
        let outputs = self.program.outputs.len();
        let mut values = Vec::with_capacity(samples.len() * outputs);
        let (mut jets, mut slots) = (Vec::new(), Vec::new());
        let (count, amounts) = (self.channels.len(), solution.amounts_of(&self.channels));
        for batch in samples.chunks(BATCH) {
            jets.resize(batch.len() * count, Jet::default());
            for (sample, jets) in batch.iter().zip(jets.chunks_mut(count.max(1))) {
                solution.jets(sample, (&self.channels, &amounts), self.order, jets);
            }
            slots.resize(batch.len() * self.program.ops.len(), 0.0);
            self.program.run(batch.len(), &mut slots, |input, lanes| match &self.inputs[input] {
                Input::Elsewhere(both) => lanes.copy_from_slice(&elsewhere(both, solution, batch)),
                input => {
                    for (lane, (value, sample)) in lanes.iter_mut().zip(batch).enumerate() {
                        *value = input.at(solution, sample, &jets[lane * count..]);
                    }
                }
            });
            for lane in 0..batch.len() {
                let of = |output| self.program.output(output, batch.len(), &slots)[lane];
                values.extend((0..outputs).map(of));
            }
        }
        values
    }
}

fn elsewhere([place, body]: &[Pointwise; 2], solution: &Solution, samples: &[Sample]) -> Vec<f64> {
    let count = if place.inputs.is_empty() { 1 } else { samples.len() };
    let places =
        Points::new(place.program.outputs.len(), place.values(solution, &samples[..count]));
    let places = Vec::from_iter(places.iter().map(padded));
    body.at_places(solution, &places, false).repeat(samples.len() / count)
}

impl Input {
    fn at(&self, solution: &Solution, sample: &Sample, jets: &[Jet]) -> f64 {
        let mesh = solution.mesh();
        match *self {
            Self::Coordinate(axis) if axis < mesh.dimension => sample.map.origin[axis],
            Self::Coordinate(axis) => solution.point[axis],
            Self::Group => {
                mesh.elements[solution.subdivision().leaves()[sample.leaf].element].group as f64
            }
            Self::Normal(axis) => {
                let (element, face, point) = solution.face_of(sample);
                mesh.unit_normal(element, face, point)[axis]
            }
            Self::Term(channel, Derivative::Value) => jets[channel].value,
            Self::Term(channel, Derivative::First(axis)) => jets[channel].gradient[axis],
            Self::Term(channel, Derivative::Second(a, b)) => jets[channel].hessian[a][b],
            Self::Jump(channel, unknown) => jets[channel].value - solution.beyond(sample, unknown),
            Self::Reduction(index) => solution.reductions[index],
            Self::Term(..) | Self::Elsewhere(_) => f64::NAN,
        }
    }
}
