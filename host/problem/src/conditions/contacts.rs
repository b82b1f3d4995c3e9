//! Contacts: what holds between two regions, in the place of the unknown's being continuous.

use super::refuse_parameter_derivatives;
use crate::document::Value;
use crate::domain::Domain;
use crate::error::{Result, Text};
use crate::expr::{Derivative, Expr, Leaf};
use crate::scope::Scope;

#[derive(Clone, Debug)]
pub struct Contact {
    /// The two regions' places in `Problem::regions`.
    pub regions: [usize; 2],
    /// Their indicators.
    pub sides: [Expr; 2],
    /// Each left side less its right, on the first side. `Leaf::Outward` is that side's normal, and `Leaf::Jump` the first less the second.
    pub relations: Vec<Expr>,
    /// Its key.
    pub text: Text,
}

impl Contact {
    pub(super) fn read(
        key: &Text,
        regions: [usize; 2],
        value: &Value,
        scope: &Scope,
        domain: &Domain,
    ) -> Result<Self> {
        let graph = &scope.graph;
        let outward_slope = |unknown| {
            graph.sum(scope.space().map(|axis| {
                let slope = graph.leaf(Leaf::Unknown(unknown, Derivative::First(axis)));
                graph
                    .mul(graph.leaf(Leaf::Outward(axis)), graph.div(slope, scope.step_length(axis)))
            }))
        };
        let mut relations = Vec::new();
        for text in value.one_or_many().iter().map(Value::text) {
            let text = text?;
            for written in scope.relation(&text)? {
                let relation = graph.substitute(written, |leaf| {
                    if let Leaf::Normal(unknown) = leaf {
                        Some(outward_slope(unknown))
                    } else {
                        None
                    }
                });
                refuse_parameter_derivatives(graph, relation, domain, &text)?;
                if !graph.leaves(&[relation]).iter().any(|leaf| matches!(leaf, Leaf::Jump(_))) {
                    let error = text.error("a contact must say how far an unknown jumps");
                    return Err(error.help(format!(
                        "write it as in `-k*{0}_n = jump({0})/R`; a perfect contact needs no condition",
                        scope.written_unknowns()[0]
                    )));
                }
                relations.push(relation);
            }
        }
        let leaves = graph.leaves(&relations);
        let jumping = leaves.iter().filter(|leaf| matches!(leaf, Leaf::Jump(_))).count();
        if relations.is_empty() || relations.len() != jumping {
            let error = value.error("a contact takes one relation for each unknown that jumps");
            return Err(error
                .label(format!("relations: {}; unknowns in `jump`: {jumping}", relations.len()))
                .help("add or remove one; `jump(v) = 0` keeps an unknown continuous"));
        }
        let sides = regions.map(|region| scope.regions()[region].indicator);
        Ok(Self { regions, sides, relations, text: key.clone() })
    }
}
