use hcpinn::{Export, Problem, Verdict};

const FIN: &str = r#"
equation = "u_xx = m^2 * u"
domain.x = [0, 1]
conditions = { "x = 0" = "u = 1", "x = 1" = "u_x = 0" }
parameters.m = [0.5, 4]
"#;

fn main() -> Result<(), hcpinn::Error> {
    let solution = Problem::parse(FIN)?.set("training.seed=3")?.solve()?;
    assert_eq!(solution.verdict, Verdict::Converged);

    // The heat that a fin with m = 2 draws from its base is 2·tanh 2.
    let flux = solution.model.eval(&["-u_x"], &[[0.0, 2.0]])?[0][0];
    assert!((flux - 1.928_055_160_151_634).abs() < 1e-9);

    let [_, _, kr] = solution.model.kernels(&[[0.2, 1.0], [0.5, 2.0], [0.9, 3.0]])?;
    println!("Kr's eigenvalues are {:?}", kr.eigenvalues);

    for (name, bytes) in solution.model.export(Export::C, "fin")? {
        println!("{name} has {} bytes", bytes.len());
    }
    Ok(())
}
