//! The faces of a layout's tiles, cut into pieces that each lie against one neighbour or against nothing.

use hcpinn_model::tiled::Node;
use hcpinn_problem::expr::Interval;
use hcpinn_problem::points::Points;

use crate::geometry::Layout;
use crate::statement::{Contact, Place, Relations, Statement};

/// A piece of a tile's face.
#[derive(Clone)]
pub struct Piece {
    /// Flat along the axis.
    pub bounds: Vec<Interval>,
    pub axis: usize,
    /// Whether the tile's outward normal points up the axis.
    pub is_high: bool,
}

/// A piece that two tiles share, as the first of them sees it.
pub struct Join<'a> {
    pub piece: Piece,
    pub patches: [usize; 2],
    pub degree: usize,
    pub contact: Option<&'a Contact>,
}

pub struct Faces<'a> {
    pub joins: Vec<Join<'a>>,
    /// By patch, each with its conditions.
    pub boundary: Vec<Vec<(Piece, &'a Relations)>>,
}

impl Piece {
    pub fn sign(&self) -> f64 {
        if self.is_high { 1.0 } else { -1.0 }
    }
}

impl Join<'_> {
    /// An unknown has weights of its own on each side of a contact.
    pub fn is_open(&self, unknown: usize) -> bool {
        self.contact.is_some_and(|contact| contact.is_open[unknown])
    }

    /// Which of its sets of weights an unknown has, on one side. With `unknown` past the last, how many there are.
    pub fn slot(&self, unknown: usize, side: usize) -> usize {
        let before = (0..unknown).filter(|&earlier| self.is_open(earlier)).count();
        unknown + before + usize::from(side > 0 && self.is_open(unknown))
    }
}

impl<'a> Faces<'a> {
    /// `None` if some piece of the boundary has no condition.
    pub fn new(
        statement: &'a Statement,
        contacts: &'a [Contact],
        layout: &Layout,
        degrees: &[usize],
    ) -> Option<Self> {
        let mut faces = Self { joins: Vec::new(), boundary: vec![Vec::new(); degrees.len()] };
        for (index, patch) in layout.patches().iter().enumerate() {
            for (axis, is_high) in
                (0..patch.bounds.len()).flat_map(|axis| [(axis, false), (axis, true)])
            {
                let mut bounds = patch.bounds.clone();
                bounds[axis] =
                    Interval::of([if is_high { bounds[axis].high } else { bounds[axis].low }]);
                for (piece, neighbour) in pieces(layout, Piece { bounds, axis, is_high }) {
                    match neighbour {
                        Some(other) if is_high => {
                            faces.joins.push(join(contacts, layout, degrees, piece, [index, other]))
                        }
                        Some(_) => {}
                        None => {
                            let conditions = conditions(statement, layout, index, &piece)?;
                            faces.boundary[index].push((piece, conditions));
                        }
                    }
                }
            }
        }
        Some(faces)
    }
}

/// The parts of a face, each with the patch beyond it. One with nothing beyond it stays whole.
fn pieces(layout: &Layout, face: Piece) -> Vec<(Piece, Option<usize>)> {
    let place = face.bounds[face.axis].low;
    let whole = layout.bounds[face.axis];
    let mut found = Vec::new();
    let mut pending =
        Vec::from_iter((whole.low < place && place < whole.high).then(|| (0, face.clone())));
    while let Some((node, mut piece)) = pending.pop() {
        match layout.tiling.nodes[node] {
            Node::Tile(ref patches) => found.push((piece, patches.clone().next())),
            Node::Cut { axis, at, high } => {
                let span = piece.bounds[axis];
                let is_above =
                    span.low > at || (span.low == at && (axis != face.axis || face.is_high));
                if !is_above && span.high > at {
                    let mut upper = piece.clone();
                    (piece.bounds[axis].high, upper.bounds[axis].low) = (at, at);
                    pending.push((high, upper));
                }
                pending.push((if is_above { high } else { node + 1 }, piece));
            }
        }
    }
    if found.iter().all(|(_, neighbour)| neighbour.is_none()) { vec![(face, None)] } else { found }
}

fn join<'a>(
    contacts: &'a [Contact],
    layout: &Layout,
    degrees: &[usize],
    piece: Piece,
    patches: [usize; 2],
) -> Join<'a> {
    let bounds = patches.map(|patch| &layout.patches()[patch].bounds);
    // A piece resolves as much as the tile whose whole face it is.
    let is_whole = |side: &usize| {
        (0..piece.bounds.len())
            .all(|axis| axis == piece.axis || bounds[*side][axis] == piece.bounds[axis])
    };
    let of_side = |side: usize| degrees[patches[side]];
    let degree = (0..2).filter(is_whole).map(of_side).max().unwrap_or(of_side(0).min(of_side(1)));
    let middles = Points::from_fn(piece.bounds.len(), 2, |side, axis| bounds[side][axis].middle());
    for contact in contacts {
        match contact.sides.evaluate(&middles)[..] {
            [1.0, _, _, 1.0] => return Join { piece, patches, degree, contact: Some(contact) },
            [_, 1.0, 1.0, _] => {
                let piece = Piece { is_high: false, ..piece };
                return Join {
                    piece,
                    patches: [patches[1], patches[0]],
                    degree,
                    contact: Some(contact),
                };
            }
            _ => {}
        }
    }
    Join { piece, patches, degree, contact: None }
}

fn conditions<'a>(
    statement: &'a Statement,
    layout: &Layout,
    patch: usize,
    piece: &Piece,
) -> Option<&'a Relations> {
    let patch = &layout.patches()[patch];
    let place = piece.bounds[piece.axis].low;
    let middle = Vec::from_iter(piece.bounds.iter().map(|span| span.middle()));
    let border = std::cell::LazyCell::new(|| {
        statement.geometry.border_in_face(&patch.bounds, piece.axis, place)
    });
    let holds = |site: &Place| match site {
        Place::Plane(plane) => {
            (plane.axis, plane.position) == (piece.axis, place)
                && plane.side_of(patch, &middle).is_some()
        }
        Place::Curve(curve) => *border == Some(*curve),
        Place::Point(_) => false,
    };
    statement.conditions.iter().find(|(site, _)| holds(site)).map(|(_, relations)| relations)
}
