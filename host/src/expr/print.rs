//! Writes an expression as the parser reads it.

use hcpinn_core::{Binary, Unary};

use super::{BINARY_NAMES, Expr, Graph, Leaf, Node, UNARY_NAMES};
use crate::format::{exact, name_of};

/// How tightly a piece of text holds together.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Binding {
    Sum,
    Product,
    Power,
    Atom,
}

impl Graph {
    /// The text of a small expression in the coordinates. A shared part is written at each use.
    pub fn print(&self, expr: Expr, coordinates: &[&str]) -> String {
        self.print_within(expr, Binding::Sum, coordinates)
    }

    fn print_within(&self, expr: Expr, needed: Binding, coordinates: &[&str]) -> String {
        use Binding::{Atom, Power, Product, Sum};
        let part = |expr, needed| self.print_within(expr, needed, coordinates);
        let (binding, text) = match self.node(expr) {
            Node::Constant(bits) => {
                (if f64::from_bits(bits) < 0.0 { Sum } else { Atom }, exact(f64::from_bits(bits)))
            }
            Node::Leaf(Leaf::Input(axis)) => (Atom, coordinates[axis].to_owned()),
            Node::Leaf(leaf) => unreachable!("{leaf:?} is not a coordinate"),
            Node::Unary(Unary::Negate, a) => (Sum, format!("-{}", part(a, Power))),
            Node::Unary(function, a) => {
                (Atom, format!("{}({})", name_of(function, UNARY_NAMES), part(a, Sum)))
            }
            Node::Binary(function, a, b) => {
                let name = name_of(function, BINARY_NAMES);
                match function {
                    Binary::Add | Binary::Subtract => {
                        (Sum, format!("{} {name} {}", part(a, Sum), part(b, Product)))
                    }
                    Binary::Multiply if self.as_constant(b).is_some() => {
                        (Product, format!("{}*{}", part(b, Product), part(a, Product)))
                    }
                    Binary::Multiply => {
                        (Product, format!("{}*{}", part(a, Product), part(b, Product)))
                    }
                    Binary::Divide => (Product, format!("{}/{}", part(a, Product), part(b, Power))),
                    Binary::Power => (Power, format!("{}^{}", part(a, Atom), part(b, Atom))),
                    _ => (Atom, format!("{name}({}, {})", part(a, Sum), part(b, Sum))),
                }
            }
        };
        if binding < needed { format!("({text})") } else { text }
    }
}
