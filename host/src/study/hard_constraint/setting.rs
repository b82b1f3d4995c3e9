//! The paper's problems and its network.

use crate::runs::Case;

pub const WIDTH: usize = 500;
/// The inner points of an even grid of 100.
pub const LINE_POINTS: usize = 98;

/// Why a condition number, or anything ranked by it, need not agree with the paper's.
pub const ROUNDING_NOISE: &str = "the kernel is singular to rounding, so a λ_min over all its eigenvalues is the noise of \
    the paper's f32; ours is the least eigenvalue above the rounding floor of f64";

/// An equation and its solution. Each is posed on the unit box, with zero on the boundary.
#[derive(Clone, Copy)]
pub struct Equation {
    name: &'static str,
    text: &'static str,
    exact: &'static str,
    pub dimension: usize,
}

pub const POISSON: Equation = Equation {
    name: "poisson1d",
    text: "u_xx = pi^2 * sin(pi*x)",
    exact: "-sin(pi*x)",
    dimension: 1,
};
pub const DIFFUSION: [Equation; 3] = [
    Equation {
        name: "diffusion1d",
        text: "-u_xx = pi^2/2 * (9*sin(3*pi*x) - sin(pi*x))",
        exact: "sin(pi*x) * cos(2*pi*x)",
        dimension: 1,
    },
    Equation {
        name: "diffusion2d",
        text: "-laplacian(u) + u = (2*pi^2 + 1) * sin(pi*x) * sin(pi*y)",
        exact: "sin(pi*x) * sin(pi*y)",
        dimension: 2,
    },
    Equation {
        name: "diffusion3d",
        text: "-laplacian(u) + u = (3*pi^2 + 1) * sin(pi*x) * sin(pi*y) * sin(pi*z)",
        exact: "sin(pi*x) * sin(pi*y) * sin(pi*z)",
        dimension: 3,
    },
];

impl Equation {
    /// The problem with the paper's kind of network, on an even grid.
    pub fn case(self, hidden: &[usize], points: usize, overrides: Vec<String>) -> Case {
        let Self { name, text, exact, dimension } = self;
        let domain: String =
            ["x", "y", "z"][..dimension].iter().map(|axis| format!("{axis} = [0, 1]\n")).collect();
        let file = format!(
            "equation = \"{text}\"\nexact = \"{exact}\"\n\n[domain]\n{domain}\n[conditions]\nboundary = \"u = 0\"\n\n\
             [network]\nhidden = {hidden:?}\ninputs = \"raw\"\ninit = \"pytorch\"\n\n\
             [training]\nprecision = \"f32\"\npoints = {points}\nsampling = \"uniform\"\n"
        );
        Case::built_in(name, &file, overrides)
    }
}
