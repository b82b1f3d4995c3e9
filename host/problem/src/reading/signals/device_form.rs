//! A problem with signals, parted into its fields and the numbers that they exchange with all else.

use crate::domain::TIME;
use crate::error::{Error, Result, Text};
use crate::expr::{Derivative, Expr, Graph, Leaf};
use crate::ids::{Id, UnknownId};
use crate::problem::Problem;

pub struct DeviceForm {
    /// The fields' problem, as `in_space` makes it. Its relations are local: they read each total and each unknown of time
    /// alone as a further fitted value. Such an unknown has an idle equation there.
    pub fields: Problem,
    /// What each of those further values stands for.
    pub exchanged: Vec<Expr>,
    /// The unknowns of time alone, each with its equation.
    pub lumped: Vec<(UnknownId, Expr)>,
    /// What is followed, and then what each sensor reads.
    pub observed: Vec<Expr>,
}

impl Problem {
    /// It must have signals.
    pub fn device_form(&self) -> Result<DeviceForm> {
        let signals = self.signals.as_ref().expect("it has signals");
        let mut document = self.document.clone();
        let domain = document.entries_mut().iter_mut().filter(|(key, _)| key.value == "domain");
        domain.for_each(|(_, it)| it.entries_mut().sort_by_key(|(key, _)| key.value == TIME));
        let written = Self::read(document, &[], None)?;
        let followed = signals.followed.iter().map(|name| Text::standalone("outputs", name));
        let texts = followed.chain(signals.sensors.iter().map(|sensor| sensor.reads.clone()));
        let observed = texts.map(|text| written.scope.expression(&text)).collect::<Result<_>>()?;
        let what = if written.is_unbounded() {
            "an unbounded axis"
        } else {
            "initial values that are not plainly those of its equations"
        };
        let mut fields = written.in_space().ok_or_else(|| self.beyond_a_device(what))?;
        let lumped = fields.take_lumped_equations();
        let (graph, time) = (fields.graph(), fields.domain.coordinates());
        let in_contacts = fields.contacts.iter().flat_map(|contact| contact.relations.clone());
        let of_fields = fields.residuals.iter().copied().filter(|&it| fields.varies_in_space(it));
        let mismatches = fields.conditions.iter().map(|set| set.mismatch);
        let leaves = graph.leaves(&Vec::from_iter(of_fields.chain(mismatches).chain(in_contacts)));
        let is_exchanged = |leaf: &Leaf| match leaf {
            Leaf::Unknown(unknown, _) => lumped.iter().any(|found| found.0 == *unknown),
            _ => matches!(leaf, Leaf::Nonlocal(_)),
        };
        let leaves = Vec::from_iter(leaves.into_iter().filter(is_exchanged));
        let exchanged = Vec::from_iter(leaves.iter().map(|&leaf| graph.leaf(leaf)));
        if exchanged.iter().any(|&root| fields.varies_in_space(root)) {
            return Err(self.beyond_a_device("a nonlocal term that varies from place to place"));
        }
        let first = fields.fitted.len();
        let values = [self.fitted_values(), vec![1.0; leaves.len()]].concat();
        fields.scope.graph.set_fitted(values);
        fields.rewrite(&|graph: &Graph, root| {
            graph.substitute(root, |leaf| {
                Some(graph.leaf(Leaf::Fitted(first + leaves.iter().position(|&it| it == leaf)?)))
            })
        });
        fields.conditions.retain(|set| lumped.iter().all(|found| found.0 != set.unknown));
        let graph = &fields.scope.graph;
        let mut idle =
            lumped.iter().map(|found| graph.leaf(Leaf::Unknown(found.0, Derivative::First(time))));
        for residual in fields.residuals.iter_mut().filter(|it| graph.is_zero(**it)) {
            *residual = idle.next().unwrap_or(*residual);
        }
        Ok(DeviceForm { fields, exchanged, lumped, observed })
    }

    pub fn varies_in_space(&self, root: Expr) -> bool {
        self.inputs_of(root).into_iter().any(|axis| self.domain.axes[axis].is_spatial())
    }

    /// Leaves zeros in their places. An equation goes to the unknown whose highest rate it holds, and else to one that it holds at all.
    fn take_lumped_equations(&mut self) -> Vec<(UnknownId, Expr)> {
        let (graph, time) = (self.graph(), self.domain.coordinates());
        let is_lumped = |&it: &UnknownId| time == 0 || graph.is_uniform(it, 0);
        let mut unknowns = Vec::from_iter(self.unknowns().ids().filter(is_lumped));
        let mut left =
            Vec::from_iter(self.residuals.iter().copied().filter(|&it| !self.varies_in_space(it)));
        let mut pairs = Vec::new();
        for order in [Some(2), Some(1), Some(0), None] {
            unknowns.retain(|&unknown| {
                let holds = |&root: &Expr| {
                    let term = |order| (unknown, Derivative::Value.with_order(time, order));
                    order.is_none_or(|order| graph.derivatives_in(&[root]).contains(&term(order)))
                };
                let found = left.iter().position(holds).map(|at| (unknown, left.remove(at)));
                pairs.extend(found);
                found.is_none()
            });
        }
        pairs.sort_by_key(|pair| pair.0.position());
        let zero = graph.constant(0.0);
        let taken = self.residuals.iter_mut().filter(|it| pairs.iter().any(|pair| pair.1 == **it));
        taken.for_each(|residual| *residual = zero);
        pairs
    }

    /// For a problem with signals that has something which no reduced model takes.
    pub fn beyond_a_device(&self, what: &str) -> Error {
        let also = self.signals.as_ref().and_then(|signals| signals.linear.as_ref().err());
        let also = also.map(|obstacle| format!(" together with {obstacle}")).unwrap_or_default();
        let error = self.equations.iter().take(1).fold(
            Error::input(format!("a problem with signals cannot have {what}{also}")),
            |error, text| error.at(&text.place),
        );
        error.help("a device's fields obey `c*u_t = div(flux) + source` on a bounded shape; for one known course of the signals, make each a table: `{ table = \"log.csv\" }`")
    }
}
