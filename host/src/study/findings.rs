//! What a study found, and the files that say so.

use hcpinn_problem::error::Result;
use hcpinn_problem::table::Table;
use serde_json::{Value as Json, json};

use super::Study;
use super::claims::Claim;
use crate::files::{self, Folder};
use crate::report::{Figure, Page};

/// Every file that a study may write. They are checked to be ours before any work.
pub const FILES: [&str; 16] = [
    "claims.csv",
    "summary.json",
    "report.html",
    "runs.csv",
    "correlations.csv",
    "metrics.csv",
    "pairwise_cka.csv",
    "seeds.csv",
    "kernels.csv",
    "losses.csv",
    "prediction.csv",
    "scores.csv",
    "normality.csv",
    "spectra.csv",
    "drift.csv",
    "accuracy.csv",
];

#[derive(Default)]
pub struct Findings {
    /// What was run, with the choices that are ours.
    setting: String,
    /// Whether the sizes were the paper's, so that its claims can be judged.
    is_full_scale: bool,
    claims: Vec<Claim>,
    tables: Vec<(&'static str, Table)>,
    sections: Vec<(String, Vec<Figure>)>,
}

impl Findings {
    pub fn new(setting: String, is_full_scale: bool) -> Self {
        Self { setting, is_full_scale, ..Self::default() }
    }

    pub fn claims(&mut self, claims: impl IntoIterator<Item = Claim>) {
        self.claims.extend(claims);
    }

    pub fn table(&mut self, file: &'static str, table: Table) {
        assert!(FILES.contains(&file), "{file} is not listed");
        self.tables.push((file, table));
    }

    pub fn figures(&mut self, heading: &str, figures: impl IntoIterator<Item = Figure>) {
        self.sections.push((heading.into(), figures.into_iter().collect()));
    }

    fn status(&self, claim: &Claim) -> &'static str {
        match (self.is_full_scale, claim.holds) {
            (false, _) => "not-run",
            (true, true) => "reproduced",
            (true, false) => "differs",
        }
    }

    /// Adds every file but the summary. Returns that, and the claims in short.
    pub fn write(
        self,
        folder: &mut Folder,
        study: &Study,
        is_quick: bool,
    ) -> Result<(Json, Table)> {
        let claims = Table::of(&self.claims)
            .column("claim", |claim| claim.claim.as_str())
            .column("published", |claim| claim.published.as_str())
            .column(
                "measured",
                |claim| if self.is_full_scale { claim.measured.as_str() } else { "" },
            )
            .column("status", |claim| self.status(claim))
            .column("rule", |claim| claim.rule.as_str())
            .column(
                "reason",
                |claim| if self.status(claim) == "differs" { claim.cause } else { "" },
            )
            .finish();
        folder.add("claims.csv", files::to_csv(&claims))?;
        for (file, table) in &self.tables {
            folder.add(file, files::to_csv(table))?;
        }
        let count =
            |status| self.claims.iter().filter(|claim| self.status(claim) == status).count();
        let summary = json!({
            "study": study.name,
            "quick": is_quick,
            "reproduced": count("reproduced"),
            "differs": count("differs"),
            "not_run": count("not-run"),
        });

        let mut page = Page::new(&format!("study {}", study.name));
        page.paragraph("plain", &format!("{}. {}", study.about, self.setting));
        if !self.is_full_scale {
            page.paragraph("note", "These sizes are smaller than the full ones, so no claim is judged. Leave out --quick for that.");
        }
        page.heading("Claims");
        page.table(&claims);
        for (heading, figures) in self.sections {
            page.heading(&heading);
            page.figures(figures);
        }
        folder.add("report.html", page.finish())?;
        Ok((summary, claims.select(|column| !["rule", "reason"].contains(&column))))
    }
}
