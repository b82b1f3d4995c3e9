//! Divides the place of an integral or a maximum into pieces of leaves, on each of which the body is smooth, or is
//! cut by surfaces that a rule can follow.

use hcpinn_problem::Affine;
use hcpinn_problem::expr::{Interval, MeshPlace};
use hcpinn_problem::mesh::affine::{difference, length};
use rayon::prelude::*;

use super::cut_simplex::{Barycentric, CutSimplex, Level, steepest_edge};
use super::piece::{Cut, Piece, barycentric};
use super::pointwise::{Sample, Solution};
use super::reduction::{Reduction, neutral};

/// A section lies this far below its plane, beside the mesh, and so in no face: for an integral, and for a search.
const INTEGRAL_OFFSET: f64 = 1e-11;
const SEARCH_OFFSET: f64 = 3e-9;
/// How often a piece is split, in which a surface may only graze a side, and in which something may lie wholly hidden.
const SPLITS_FOR_A_SLIVER: usize = 2;
const SPLITS_FOR_THE_HIDDEN: usize = 24;
/// How many pieces may be split, for one integral or maximum.
const MOST_SPLITS: usize = 4000;
/// The work of a cut rule grows as the fourth power of its levels.
const MOST_LEVELS: usize = 5;
/// What a piece needs.
enum Finding {
    Nothing,
    Rule(Piece),
    Simplices(Piece),
    /// With whether a rule on it might miss something of any size.
    Splitting(Piece, bool),
}

/// One reduction of one solution.
#[derive(Clone, Copy)]
pub struct Division<'a> {
    pub reduction: &'a Reduction,
    pub solution: &'a Solution<'a>,
    /// It then takes other points.
    pub is_check: bool,
}

/// What is left of the splits, and whether something may have been missed for lack of them.
pub struct Allowance {
    splits: usize,
    pub has_run_out: bool,
}

impl Default for Allowance {
    fn default() -> Self {
        Self { splits: MOST_SPLITS, has_run_out: false }
    }
}

impl Allowance {
    pub fn none() -> Self {
        Self { splits: 0, has_run_out: false }
    }
}

impl Division<'_> {
    /// Each leaf, or each face of a leaf, in which the body takes part.
    pub fn leaves(&self) -> Vec<Piece> {
        let (subdivision, mesh) = (self.solution.subdivision(), self.solution.mesh());
        let whole = |leaf: usize| Piece {
            leaf,
            figure: subdivision.figure(leaf),
            map: Affine::IDENTITY,
            face: None,
            share: 1.0,
            splits: 0,
            cuts: Vec::new(),
        };
        let in_face = |leaf: usize, of_element: usize| {
            let (figure, affine) = (subdivision.figure(leaf), &subdivision.leaves()[leaf].affine);
            let face = figure.faces().iter().position(|(_, corners)| {
                let corners = corners.iter().map(|&it| affine.apply(figure.corners()[it]));
                figure.face_holding(&Vec::from_iter(corners)) == Some(of_element)
            })?;
            let (mut map, (face_figure, _)) = (figure.face_map(face), figure.faces()[face]);
            map.columns[2] = Affine::IDENTITY.columns[2];
            map.columns[face_figure.dimension()] = figure.face_normal(face);
            Some(Piece { figure: face_figure, map, face: Some((face, of_element)), ..whole(leaf) })
        };
        let mut pieces = match &self.reduction.place {
            MeshPlace::Faces(faces) => Vec::from_iter(faces.iter().flat_map(|&(element, face)| {
                subdivision.leaves_of(element).filter_map(move |leaf| in_face(leaf, face))
            })),
            _ => (0..subdivision.leaves().len()).map(whole).collect(),
        };
        let group = |piece: &Piece| mesh.elements[subdivision.leaves()[piece.leaf].element].group;
        pieces.retain(|piece| !self.reduction.is_left_out[group(piece)]);
        pieces
    }

    /// The parts of these pieces that count, each fit for a rule.
    pub fn resolved(&self, mut pending: Vec<Piece>, allowance: &mut Allowance) -> Vec<Piece> {
        let mut resolved = Vec::new();
        while !pending.is_empty() {
            let findings = pending.into_par_iter().with_min_len(32).map(|it| self.examine(it));
            let findings: Vec<Finding> = findings.collect();
            pending = Vec::new();
            for finding in findings {
                match finding {
                    Finding::Nothing => {}
                    Finding::Rule(piece) => resolved.push(piece),
                    Finding::Simplices(piece) => pending.extend(piece.simplices()),
                    Finding::Splitting(piece, _) if allowance.splits > 0 => {
                        allowance.splits -= 1;
                        pending.extend(piece.children());
                    }
                    Finding::Splitting(piece, may_hide) => {
                        allowance.has_run_out |= may_hide;
                        resolved.push(piece);
                    }
                }
            }
        }
        resolved
    }

    fn section(&self) -> Option<(usize, f64)> {
        let MeshPlace::Section(axis, at) = self.reduction.place else { return None };
        let share = if self.reduction.is_search { SEARCH_OFFSET } else { INTEGRAL_OFFSET };
        let offset =
            share * self.solution.mesh().bounds.diagonal() + 16.0 * f64::EPSILON * at.abs();
        Some((axis, at - if self.is_check { 2.0 * offset } else { offset }))
    }

    fn examine(&self, mut piece: Piece) -> Finding {
        let (reduction, mesh) = (self.reduction, self.solution.mesh());
        let leaf = &self.solution.subdivision().leaves()[piece.leaf];
        let in_element = piece.map.then(&leaf.affine);
        let mut bounds =
            mesh.bounds_of(leaf.element, piece.figure, &in_element).spans(mesh.dimension);
        if self.section().is_some_and(|(axis, at)| !bounds[axis].contains(at)) {
            return Finding::Nothing;
        }
        bounds.extend(
            self.solution.point[mesh.dimension..reduction.inputs]
                .iter()
                .map(|&at| Interval::of([at])),
        );
        bounds.push(Interval::of([mesh.elements[leaf.element].group as f64]));
        let mut survey = reduction.switches.survey(&bounds);
        if survey.values == Some(Interval::of([neutral(reduction.is_search)])) {
            return Finding::Nothing;
        }
        survey.levels.sort_unstable();
        survey.levels.dedup();
        let levels =
            survey.levels.into_iter().chain(reduction.surveyed_levels..reduction.levels.len());
        let levels =
            Vec::from_iter(self.section().map(|_| None).into_iter().chain(levels.map(Some)));
        let vertices = piece.figure.corners().len();
        if !levels.is_empty() && vertices > piece.figure.dimension() + 1 {
            return Finding::Simplices(piece);
        }
        piece.cuts.clear();
        // The zeros of a level with a kink may all lie close beside that, and the cut rule finds them from there.
        let mut plain = Vec::new();
        for level in levels {
            let follows_a_kink =
                piece.is_cut() && level.is_some_and(|it| reduction.levels[it].has_kinks);
            let (cut, changes_sign) = self.cut(&piece, level);
            let is_slight = level.is_some_and(|it| reduction.levels[it].is_kink_in_the_solution);
            plain.extend((changes_sign && !follows_a_kink && !is_slight).then(|| cut.clone()));
            piece.cuts.extend((changes_sign || follows_a_kink).then_some(cut));
        }
        if self.section().is_some() && piece.cuts.first().is_none_or(|cut| cut.level.is_some()) {
            return Finding::Nothing;
        }
        // The solution is a polynomial, which hides nothing.
        let may_be_closed = |cut: &Cut| !cut.is_monotone(vertices) && self.is_given(cut.level);
        let may_hide = !survey.steep.is_empty()
            || piece.cuts.len() > MOST_LEVELS
            || plain.iter().any(may_be_closed);
        let may_graze =
            |cut: &Cut| !(cut.parts_the_vertices(vertices) && cut.is_monotone(vertices));
        let most_splits = match () {
            _ if may_hide => SPLITS_FOR_THE_HIDDEN,
            _ if plain.iter().any(may_graze) => SPLITS_FOR_A_SLIVER,
            _ => 0,
        };
        piece.cuts.truncate(MOST_LEVELS);
        if piece.splits < most_splits {
            Finding::Splitting(piece, may_hide)
        } else {
            Finding::Rule(piece)
        }
    }

    pub fn sample(&self, piece: &Piece, point: [f64; 3]) -> Sample {
        let point = piece.map.apply(point);
        let map = self.solution.subdivision().map(piece.leaf, point);
        Sample { leaf: piece.leaf, point, map, face: piece.face.map(|(_, of_element)| of_element) }
    }

    fn level_at(&self, piece: &Piece, level: Option<usize>, points: &[[f64; 3]]) -> Vec<f64> {
        let samples = Vec::from_iter(points.iter().map(|&point| self.sample(piece, point)));
        match (level, self.section()) {
            (Some(level), _) => self.reduction.levels[level].level.values(self.solution, &samples),
            (None, plane) => {
                let (axis, at) = plane.unwrap_or_default();
                samples.iter().map(|sample| sample.map.origin[axis] - at).collect()
            }
        }
    }

    fn is_given(&self, level: Option<usize>) -> bool {
        level.is_none_or(|level| !self.reduction.levels[level].level.reads_an_unknown())
    }

    /// A level in a simplex, and whether it changes its sign there.
    fn cut(&self, piece: &Piece, level: Option<usize>) -> (Cut, bool) {
        let (figure, vertices) = (piece.figure, piece.figure.corners().len());
        let parts = if self.is_given(level) {
            3
        } else {
            self.solution.polynomials.degrees.each[piece.leaf] + 2
        };
        let probes = figure.lattice(parts + usize::from(self.is_check));
        let values = self.level_at(piece, level, &[figure.nodes(), &probes].concat());
        let mut cut = Cut { level, net: [[0.0; 4]; 4], is_quadratic: false };
        (0..vertices).for_each(|vertex| cut.net[vertex][vertex] = values[vertex]);
        for (&[a, b], middle) in figure.edges().iter().zip(&values[vertices..]) {
            cut.net[a][b] = 2.0 * middle - (values[a] + values[b]) / 2.0;
            cut.net[b][a] = cut.net[a][b];
        }
        let net = cut.net[..vertices].iter().flat_map(|row| &row[..vertices]);
        let range = Interval::of(net.chain(&values).copied().filter(|value| value.is_finite()));
        let mut probed = probes.iter().zip(&values[figure.nodes().len()..]);
        cut.is_quadratic = probed.all(|(&at, value)| {
            (cut.quadratic(barycentric(at)) - value).abs() <= 1e-13 * range.width()
        });
        // Any surface but a section may lie in a face, which rounding would put on both sides of it.
        let rounding = if level.is_some() { 1e-11 * range.width() } else { 0.0 };
        (cut, range.low < -rounding && range.high > rounding)
    }

    /// Points of a piece that is cut, with their shares of it. `nodes` are a rule on [0, 1].
    pub fn cut_rule(&self, piece: &Piece, nodes: &[(f64, f64)]) -> Vec<(Sample, f64)> {
        let levels = Vec::from_iter(piece.cuts.iter().map(|cut| {
            move |point @ [_, x, y, z]: Barycentric| match cut.is_quadratic {
                true => cut.quadratic(point),
                false => self.level_at(piece, cut.level, &[[x, y, z]])[0],
            }
        }));
        let levels = Vec::from_iter(levels.iter().map(|level| level as Level));
        let (corners, section) = (piece.figure.corners(), self.section());
        let vertices = Vec::from_iter(0..corners.len());
        let edge = steepest_edge(&vertices, if section.is_some() { &levels[..1] } else { &levels });
        let way = piece.map.apply_to_vector(difference(corners[edge[1]], corners[edge[0]]));
        let simplex = CutSimplex { vertices, edge, levels: &levels, is_surface: section.is_some() };
        let with_sample = |([_, x, y, z], share): (Barycentric, f64)| {
            let sample = self.sample(piece, [x, y, z]);
            let slope = section.map_or(1.0, |(axis, _)| sample.map.apply_to_vector(way)[axis]);
            (sample, share / slope.abs())
        };
        simplex.rule(nodes).into_iter().map(with_sample).collect()
    }

    /// What a piece's volume or area would be, if it were stretched everywhere as it is at a sample.
    pub fn measure(&self, piece: &Piece) -> impl Fn(&Sample) -> f64 {
        let figure = self.solution.subdivision().figure(piece.leaf);
        let (share, normal) = (piece.share, piece.face.map(|(face, _)| figure.face_normal(face)));
        move |Sample { map, .. }| match normal {
            Some(normal) => share * length(map.apply_to_normal(normal)),
            None => share * figure.measure() * map.determinant().abs(),
        }
    }
}
