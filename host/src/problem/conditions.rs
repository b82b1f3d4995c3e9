//! Reads `[conditions]`: where, then what.

use super::document::{Table, Value};
use super::{Domain, Face, unsupported};
use crate::error::{Error, Result, Text, quoted_list};
use crate::expr::{Derivative, Expr, Graph, Leaf, Node, Scope};

const BOUNDARY: &str = "boundary";
const PERIODIC: &str = "periodic";
const SUPPORTED: &str =
    "give the value, as in `u = 0`; a face that starts an axis may add the slope";

/// On a face, u or its derivative along that face's axis equals the data.
#[derive(Clone, Debug)]
pub struct Condition {
    pub face: Face,
    pub derivative: Derivative,
    /// As written; only its values on the face count.
    pub data: Expr,
    pub text: Text,
}

impl Condition {
    /// What this condition constrains, for a function of the coordinates.
    pub fn applied_to(&self, graph: &Graph, function: Expr) -> Expr {
        graph.derivative(function, self.derivative)
    }

    /// "`u = 0` on x = 1".
    pub fn describe(&self, domain: &Domain) -> String {
        format!("`{}` on {}", self.text.value.trim(), domain.describe_face(self.face))
    }
}

/// The conditions by axis, the low face first, and a face's value before its slope.
pub(super) fn read(table: Table, scope: &Scope, domain: &Domain) -> Result<Vec<Condition>> {
    let mut conditions = Vec::new();
    for (key, relations) in table.0.iter().filter(|(key, _)| key.value != BOUNDARY) {
        if key.value == PERIODIC {
            return Err(unsupported(relations, "periodic axes", SUPPORTED));
        }
        add(&mut conditions, relations, read_face(key, scope, domain)?, scope, domain)?;
    }
    if let Some(relations) = table.get(BOUNDARY) {
        if domain.axes.iter().all(|axis| axis.is_time()) {
            let error =
                relations.place.error("`boundary` is on no face, as the domain has only time");
            return Err(error.help(faces_help(domain)));
        }
        let is_open = |face: &Face| {
            !domain.axes[face.axis].is_time() && conditions.iter().all(|set| set.face != *face)
        };
        for face in domain.faces().filter(is_open).collect::<Vec<_>>() {
            add(&mut conditions, relations, face, scope, domain)?;
        }
    }
    conditions.sort_by_key(|condition| {
        (condition.face.axis, condition.face.is_high, condition.derivative)
    });
    conditions.iter().try_for_each(|condition| check_slope(condition, &conditions, domain))?;
    Ok(conditions)
}

fn add(
    conditions: &mut Vec<Condition>,
    relations: &Value,
    face: Face,
    scope: &Scope,
    domain: &Domain,
) -> Result<()> {
    for relation in relations.one_or_many() {
        if relation.number().is_some() {
            return Err(relation.expected(
                "a relation",
                &format!("\"{} = {}\"", scope.unknown(), relation.place.text()),
            ));
        }
        let new = read_relation(relation, face, scope)?;
        if let Some(old) =
            conditions.iter().find(|old| (old.face, old.derivative) == (face, new.derivative))
        {
            let error = new.text.place.error(format!(
                "two conditions set the same thing on {}",
                domain.describe_face(face)
            ));
            return Err(error
                .label(format!("`{}` is already set there", old.text.value))
                .help("keep one of them"));
        }
        conditions.push(new);
    }
    Ok(())
}

fn faces_help(domain: &Domain) -> String {
    let faces: Vec<_> =
        domain.faces().map(|face| format!("\"{}\"", domain.describe_face(face))).collect();
    format!("the faces are {}", quoted_list(faces.iter().map(String::as_str)))
}

fn read_face(key: &Text, scope: &Scope, domain: &Domain) -> Result<Face> {
    if !key.value.contains('=') {
        let error = key
            .place
            .error(format!("unknown key `{}`", key.value))
            .label("neither a face nor `boundary`");
        return Err(error.suggest(&key.value, [BOUNDARY, PERIODIC], faces_help(domain)));
    }
    let no_face = || -> Error {
        key.place
            .error(format!("`{}` is not a face of the domain", key.value))
            .help(faces_help(domain))
    };
    let (left, right) = scope.relation(key)?;
    let (axis, position) = match (scope.graph.node(left), scope.graph.node(right)) {
        (Node::Leaf(Leaf::Input(axis)), Node::Constant(bits))
        | (Node::Constant(bits), Node::Leaf(Leaf::Input(axis))) => (axis, f64::from_bits(bits)),
        _ => return Err(no_face()),
    };
    let is_there = |face: &Face| {
        face.axis == axis && (domain.position(*face) - position).abs() <= domain.axes[axis].slack()
    };
    domain.faces().find(is_there).ok_or_else(no_face)
}

fn read_relation(relation: &Value, face: Face, scope: &Scope) -> Result<Condition> {
    let (graph, text) = (&scope.graph, relation.text()?);
    let (left, right) = scope.relation(&text)?;
    let slope = Derivative::First(face.axis);
    let outward = graph.scale(face.outward(), graph.leaf(Leaf::Unknown(slope)));
    let mismatch =
        graph.substitute(graph.sub(left, right), |leaf| (leaf == Leaf::Normal).then_some(outward));

    let mut leaves = graph.leaves(&[mismatch]);
    leaves.retain(|leaf| !matches!(leaf, Leaf::Input(_)));
    let (leaf, derivative) = match Vec::from_iter(leaves)[..] {
        [] => {
            let error = text
                .place
                .error(format!("this condition says nothing about `{}`", scope.unknown()));
            return Err(error.help(format!("for example, `{} = 0`", scope.unknown())));
        }
        [leaf @ Leaf::Unknown(derivative)] if [Derivative::Value, slope].contains(&derivative) => {
            (leaf, derivative)
        }
        [Leaf::Unknown(Derivative::Value), Leaf::Unknown(other)] if other == slope => {
            return Err(unsupported(relation, "Robin conditions", SUPPORTED));
        }
        _ => {
            let error = text
                .place
                .error("a condition can hold only the unknown and its derivative across the face");
            return Err(error.help(SUPPORTED));
        }
    };
    let coefficient = graph.partial(mismatch, leaf);
    if !graph.is_known(coefficient) {
        return Err(unsupported(relation, "nonlinear conditions", SUPPORTED));
    }
    let rest = graph.substitute(mismatch, |other| (other == leaf).then(|| graph.constant(0.0)));
    Ok(Condition { face, derivative, data: graph.div(graph.neg(rest), coefficient), text })
}

/// A slope is taken only as an initial value: beside a value, and with the far face free.
fn check_slope(condition: &Condition, all: &[Condition], domain: &Domain) -> Result<()> {
    let count_on = |face| all.iter().filter(|other| other.face == face).count();
    let place = &condition.text.place;
    if condition.derivative == Derivative::Value {
        Ok(())
    } else if count_on(condition.face) == 1 {
        Err(place.error("this version does not support Neumann conditions").help(SUPPORTED))
    } else if count_on(condition.face.opposite()) > 0 {
        let far = domain.describe_face(condition.face.opposite());
        let error = place.error(format!(
            "too many conditions along `{}`",
            domain.axes[condition.face.axis].name
        ));
        Err(error.help(format!(
            "a value and a slope here settle the axis; remove the slope, or leave {far} free"
        )))
    } else {
        Ok(())
    }
}
