//! The narrow features of what a problem gives, whose places are known before it is solved.

use std::collections::VecDeque;

use hcpinn_core::{Binary, Op, Unary};
use hcpinn_problem::expr::{Expr, Interval, Node};
use hcpinn_problem::{Domain, Pieces, Problem};
use rayon::prelude::*;

use super::moving::MovingFeatures;
use super::path::{self, Path};
use super::search::{Parts, Search};
use crate::geometry::{Cloud, Mesh, can_halve, halves_of};

/// A feature's piece reaches this many times its thickness to either side.
const FLANKS: f64 = 2.5;
/// A range is cut into no more pieces than this.
pub const MOST_PIECES: usize = 128;
/// Time may have this many, where a narrow source moves with it.
const MOST_PIECES_OF_A_PATH: usize = 4096;
/// No more cuts than this are made for features.
const MOST_CUTS: usize = 2000;
/// A travelling feature is sought in so many parts of the ranges. It counts from this share of its size, and is unseen
/// from a part's middle while its bounds in the whole part are that many times as wide.
const MOST_STATIONS: usize = 400;
const NOTABLE: f64 = 1e-12;
const UNSEEN: f64 = 4.0;

pub struct Features {
    /// From the inputs, with the fitted parameters at their guesses.
    parts: Parts,
    /// For each operation, the ranged parameters that it depends on.
    ranges: Vec<Vec<usize>>,
    /// Those that can hide a feature which travels along the coordinates as those change.
    travelling: Vec<usize>,
    paths: Vec<Path>,
    /// Whether something that moves with time is narrow beside the whole domain.
    has_a_narrow_path: bool,
    /// Each input's range.
    whole: Vec<Interval>,
    coordinates: Vec<usize>,
}

impl Features {
    pub fn new(problem: &Problem, curves: impl Iterator<Item = Expr>) -> Self {
        let graph = problem.graph();
        let domain = &problem.domain;
        let relations =
            problem.residuals.iter().copied().chain(problem.conditions_on_their_sites());
        let contacts = problem.contacts.iter().flat_map(|contact| contact.relations.clone());
        let relations = relations.chain(problem.start_values());
        let roots = Vec::from_iter(relations.chain(contacts).map(|root| graph.settled(root)));
        let mut parts = graph.known_parts(&roots);
        let is_stepped =
            !problem.starts.is_empty() && domain.dimension() == domain.coordinates() + 1;
        let moving = is_stepped.then(|| MovingFeatures::on_a_grid(problem, &parts)).flatten();
        let has_a_narrow_path =
            moving.is_some_and(|it| it.may_be_narrow(&domain.spans(), |_| None));
        let curves = Vec::from_iter(curves.map(|level| graph.unary(Unary::Sign, level)));
        parts.extend(&curves);
        let program = graph.compile(&parts, &graph.coordinates(domain.dimension()));
        let whole = domain.spans();
        let bounds = program.bounds(&whole);

        // A sum or a product of plain parts is plain. Tiles already meet wherever one coordinate switches.
        let mut can_hide: Vec<bool> = Vec::new();
        let mut ranges: Vec<Vec<usize>> = Vec::new();
        let all = graph.walk(&parts);
        for (op, &part) in program.ops.iter().zip(&all) {
            can_hide.push(match (*op, graph.node(part)) {
                (_, Node::Unary(Unary::Sign, _)) => curves.contains(&part),
                (Op::Unary(Unary::Negate | Unary::Sin | Unary::Cos | Unary::Abs, a), _) => {
                    can_hide[a as usize]
                }
                (Op::Unary(..), _) => true,
                (Op::Binary(Binary::Divide, _, b), _) if bounds[b as usize].width() > 0.0 => true,
                (Op::Binary(Binary::Power | Binary::Atan2, ..), _) => true,
                (Op::Binary(Binary::Add | Binary::Subtract, a, b), _) => {
                    can_hide[a as usize] || can_hide[b as usize]
                }
                (Op::Binary(_, a, b), _) => a == b && can_hide[a as usize],
                _ => false,
            });
            let ranged = domain.coordinates()..domain.dimension();
            let is_searched = can_hide[can_hide.len() - 1];
            ranges.push(
                ranged.filter(|&axis| is_searched && graph.varies_along(part, axis)).collect(),
            );
        }
        let size = |(bounds, can_hide): (&Interval, bool)| {
            if can_hide { bounds.magnitude().min(1.0) } else { 0.0 }
        };
        let curves = (0..all.len()).filter(|&index| curves.contains(&all[index])).collect();
        let sizes = bounds.iter().zip(can_hide).map(size).collect();
        let coordinates = Vec::from_iter(0..domain.coordinates());
        let travels = |&index: &usize| {
            !ranges[index].is_empty()
                && coordinates.iter().any(|&axis| graph.varies_along(all[index], axis))
        };
        let travelling = Vec::from_iter((0..all.len()).filter(travels));
        let paths = if travelling.is_empty() { Vec::new() } else { Path::all_in(problem) };
        Self {
            parts: Parts { program, sizes, curves },
            ranges,
            travelling,
            paths,
            has_a_narrow_path,
            whole,
            coordinates,
        }
    }

    /// As `reveal`, and then finer still along the path of a source that moves with time.
    pub fn resolve(
        &self,
        domain: &Domain,
        mesh: &mut Mesh,
        bounds: &[Interval],
        uncut: Option<usize>,
    ) -> bool {
        let along_the_paths = |mesh: &mut Mesh| {
            Vec::from_iter(self.paths.iter().flat_map(|path| path.resolve(domain, mesh, bounds)))
        };
        // By itself, the search leaves long slivers in the source's tails. So a copy first shows where to grade.
        if !self.paths.is_empty() {
            let mut copy = mesh.clone();
            self.reveal(domain, &mut copy, bounds, uncut);
            let passed = along_the_paths(&mut copy);
            if copy.flattened(bounds).0.len() > mesh.flattened(bounds).0.len() {
                path::grade(domain, mesh, bounds, &passed);
            }
        }
        let is_done = self.reveal(domain, mesh, bounds, uncut);
        along_the_paths(mesh);
        is_done
    }

    /// Whether some of the data vary with both the place and the time.
    pub fn has_a_path(&self) -> bool {
        !self.paths.is_empty()
    }

    /// Halves tiles until their points see every feature. Returns false if that needs a cut along `uncut`.
    pub fn reveal(
        &self,
        domain: &Domain,
        mesh: &mut Mesh,
        bounds: &[Interval],
        uncut: Option<usize>,
    ) -> bool {
        let mut cuts = 0;
        let mut is_done = true;
        loop {
            let before = cuts;
            mesh.refine(bounds, &mut |tile| {
                let mut axes = self.hidden_in(tile);
                axes.retain(|&axis| can_halve(domain, tile, axis));
                is_done &= uncut.is_none_or(|axis| !axes.contains(&axis));
                cuts += axes.len();
                Mesh::halved(if is_done { &axes } else { &[] }, tile)
            });
            if cuts == before || cuts > MOST_CUTS || !is_done {
                return is_done;
            }
        }
    }

    /// Whether some of these tiles hide a feature still, as where there are too many to resolve.
    pub fn hides_in(&self, domain: &Domain, tiles: &[Vec<Interval>]) -> bool {
        let hides = |tile: &Vec<Interval>| {
            self.hidden_in(tile).iter().any(|&axis| can_halve(domain, tile, axis))
        };
        (tiles.len() > MOST_CUTS && tiles.par_iter().any(hides))
            || (self.has_a_narrow_path && self.loses_the_path(tiles))
    }

    /// Whether a search along the way has given up, in some tile or in time.
    fn loses_the_path(&self, tiles: &[Vec<Interval>]) -> bool {
        let (time, mut flanks) = (self.coordinates.len(), Vec::new());
        self.resolve_along(time, &mut flanks);
        let is_unsure = |tile: &Vec<Interval>| {
            self.hidden_on_the_way([tile, &self.whole[time..]].concat()).is_none()
        };
        self.travelling.is_empty()
            || flanks.len() >= MOST_PIECES_OF_A_PATH
            || tiles.par_iter().any(is_unsure)
    }

    /// The axes along which a tile must be halved for its points to see all that is in it.
    pub fn hidden_in(&self, tile: &[Interval]) -> Vec<usize> {
        if self.parts.sizes.iter().all(|&size| size == 0.0) {
            return Vec::new();
        }
        let region = [tile, &self.whole[tile.len()..]].concat();
        let along_the_way = || self.hidden_on_the_way(region.clone()).unwrap_or_default();
        // What has travelled on is seen by no samples at the ends, however small the tile is. So each end is searched by itself.
        let at_an_end = |is_high: bool| {
            let end = |span: &Interval| Interval::of([if is_high { span.high } else { span.low }]);
            let ends = Vec::from_iter(self.whole[tile.len()..].iter().map(end));
            self.hidden_at_the_ends(&[tile, &ends].concat())
        };
        match self.travelling.is_empty() {
            true => self.hidden_at_the_ends(&region).unwrap_or_default(),
            false => at_an_end(false).or_else(|| at_an_end(true)).unwrap_or_else(along_the_way),
        }
    }

    /// Its samples have each ranged parameter at the ends of its part of the region.
    fn hidden_at_the_ends(&self, region: &[Interval]) -> Option<Vec<usize>> {
        let search = Search {
            parts: &self.parts,
            region,
            axes: &self.coordinates,
            terms: &|_| Vec::new(),
            seeks_peaks: false,
        };
        search
            .outliers()
            .next()
            .map(|outlier| search.narrow_axes(&outlier))
            .filter(|axes| !axes.is_empty())
    }

    /// A feature may pass through a tile. So the ranges are halved until their middles show about as much of it as any values do.
    /// `None` if that takes too many parts.
    fn hidden_on_the_way(&self, whole: Vec<Interval>) -> Option<Vec<usize>> {
        let mut pending = VecDeque::from_iter((!self.travelling.is_empty()).then_some(whole));
        for _ in 0..MOST_STATIONS {
            let Some(region) = pending.pop_front() else { return Some(Vec::new()) };
            let mut middle = region.clone();
            middle[self.coordinates.len()..]
                .iter_mut()
                .for_each(|span| *span = Interval::of([span.middle()]));
            let [all, there] = [&region, &middle].map(|inputs| self.parts.program.bounds(inputs));
            let is_notable = |&&part: &&usize| all[part].width() > NOTABLE * self.parts.sizes[part];
            let notable = Vec::from_iter(self.travelling.iter().filter(is_notable));
            let unseen =
                notable.iter().filter(|&&&part| all[part].width() > UNSEEN * there[part].width());
            let share = |axis: &&usize| region[**axis].width() / self.whole[**axis].width();
            match unseen
                .flat_map(|&&part| &self.ranges[part])
                .max_by(|a, b| share(a).total_cmp(&share(b)))
            {
                Some(&axis) => pending.extend(halves_of(&region, axis, region[axis].middle())),
                None if notable.is_empty() => {}
                None => {
                    if let found @ Some(_) = self.hidden_at_the_ends(&middle) {
                        return found;
                    }
                }
            }
        }
        None
    }

    /// Gives each narrow feature along a parameter's range a separate piece.
    pub fn resolve_along(&self, axis: usize, breaks: &mut Vec<f64>) {
        let size = |(&size, ranges): (&f64, &Vec<usize>)| f64::from(ranges.contains(&axis)) * size;
        let parts = Parts {
            sizes: self.parts.sizes.iter().zip(&self.ranges).map(size).collect(),
            program: self.parts.program.clone(),
            curves: Vec::new(),
        };
        let axes = [&self.coordinates[..], &[axis]].concat();
        let mut region = self.whole.clone();
        let most = if self.has_a_narrow_path { MOST_PIECES_OF_A_PATH } else { MOST_PIECES };
        let mut piece = 0;
        while piece <= breaks.len()
            && breaks.len() < most
            && parts.sizes.iter().any(|&size| size > 0.0)
        {
            let Interval { low, high } = self.whole[axis];
            let ends = [&[low], &breaks[..], &[high]].concat();
            region[axis] = Interval { low: ends[piece], high: ends[piece + 1] };
            let terms = &|_: &Cloud| Vec::new();
            let search =
                Search { parts: &parts, region: &region, axes: &axes, terms, seeks_peaks: true };
            let outlier = search.outliers().find(|found| search.narrow_axes(found).contains(&axis));
            let Some(feature) = outlier.map(|outlier| search.thickness(&outlier, axis)) else {
                piece += 1;
                continue;
            };
            let mut cuts =
                [-FLANKS, FLANKS].map(|side| feature.middle() + side * feature.width()).to_vec();
            cuts.retain(|&cut| {
                (cut - ends[piece]).min(ends[piece + 1] - cut) > feature.width() / 2.0
            });
            breaks.splice(
                piece..piece,
                if cuts.is_empty() { vec![region[axis].middle()] } else { cuts },
            );
        }
    }
}

/// Boxes of the coordinates, as small as it takes for a few points in each to see all that the problem's data hold.
pub fn resolving_boxes(problem: &Problem) -> Vec<Vec<Interval>> {
    let domain = &problem.domain;
    let bounds = domain.bounds();
    let mut mesh = Mesh::along(
        &Pieces::of(problem).map_or(vec![Vec::new(); bounds.len()], |pieces| pieces.planes),
        &bounds,
    );
    Features::new(problem, std::iter::empty()).resolve(domain, &mut mesh, &bounds, None);
    mesh.flattened(&bounds).0
}
