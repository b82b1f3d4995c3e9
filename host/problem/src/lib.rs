//! What a user states: expressions, and the problem file that holds them. Also what every other part
//! of hcpinn speaks in: errors that show their place, points, tables and numbers as text.
//!
//! Each of these uses only those before it: `mesh`, `expr`, `domain`, `scope` (names, and the parser),
//! `document`, `settings` and `conditions`, `problem`, `interfaces` and `lowering`, `reading`.

mod conditions;
mod document;
mod domain;
pub mod error;
pub mod expr;
pub mod format;
pub mod ids;
mod interfaces;
mod lowering;
pub mod mesh;
pub mod points;
mod problem;
mod reading;
mod scope;
mod settings;
pub mod table;

pub use conditions::{Condition, Contact, Form, NONLOCAL};
pub use document::{Value, choose, split_assignment};
pub use domain::{
    Axis, BorderKind, Domain, Face, MOST_INPUTS, Normal, Open, Polygon, Region, Role, Shape, Site,
    sampling,
};
pub use interfaces::{Conservation, Pieces, find_jump, scan_lines};
pub use lowering::{Kirchhoff, Lowering};
pub use mesh::{Across, Affine, Element, ElementMesh, Figure};
pub use problem::{EIGENVALUE, Fitted, MOST_UNKNOWNS, Modes, Problem, Signals, UnknownFunction};
pub use reading::{Designs, DeviceForm, TableFile};
pub use scope::{Definition, Location, Scope, normal};
pub use settings::{
    ACTIVATIONS, Boundary, Budget, Init, Inputs, Method, Network, PointSource, Precision, Stage,
    Training, TrialSettings, check_size,
};
