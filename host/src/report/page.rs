//! An HTML page. Every method escapes its text, so that users' words stay words.

use hcpinn_problem::table::{Cell, Table};

/// The width of a figure that takes a whole row.
pub const WIDE: f64 = 1200.0;
/// Every rule is under the class `hcpinn`, so that it can stand in another's page.
pub const STYLE: &str = include_str!("style.css");
/// The words that the style sheet colours.
const STATUSES: [&str; 5] = ["converged", "approximate", "failed", "reproduced", "differs"];

pub fn escape(text: &str) -> String {
    // XML has no way to write these.
    let text = text.replace(|letter: char| letter < ' ' && !"\t\n\r".contains(letter), "\u{fffd}");
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

/// A plot with its caption.
pub struct Figure {
    pub caption: String,
    pub width: f64,
    pub height: f64,
    /// The name and the colour of each series.
    pub legend: Vec<(String, usize)>,
    /// The markup inside the `svg` element.
    pub drawing: String,
}

pub struct Page(String);

impl Page {
    pub fn new(title: &str) -> Self {
        let title = escape(title);
        Self(format!(
            "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n\
            <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
            <title>{title}</title>\n<style>\n{STYLE}</style>\n</head>\n<body class=\"hcpinn\">\n<h1>{title}</h1>\n"
        ))
    }

    pub fn heading(&mut self, text: &str) {
        self.0 += &format!("<h2>{}</h2>\n", escape(text));
    }

    /// `class` is one of the style sheet's.
    pub fn paragraph(&mut self, class: &'static str, text: &str) {
        self.0 += &format!("<p class=\"{class}\">{}</p>\n", escape(text));
    }

    pub fn code(&mut self, text: &str) {
        self.0 += &format!("<pre>{}</pre>\n", escape(text));
    }

    /// Neighbours of one name share it.
    pub fn facts(&mut self, facts: &[(&str, String)]) {
        // A browser would break a line at the minus of an exponent.
        let value = |(_, value): &(&str, String)| match value.split_once(" ± ") {
            Some((value, error)) => {
                format!("<dd>{} <span>± {}</span></dd>", escape(value), escape(error))
            }
            None => format!("<dd>{}</dd>", escape(value)),
        };
        let group = |alike: &[(&str, String)]| {
            let values = String::from_iter(alike.iter().map(value));
            format!("<div><dt>{}</dt>{values}</div>\n", escape(alike[0].0))
        };
        let groups = String::from_iter(facts.chunk_by(|a, b| a.0 == b.0).map(group));
        self.0 += &format!("<dl>\n{groups}</dl>\n");
    }

    pub fn table(&mut self, table: &Table) {
        let cell = |cell: &Cell| {
            let text = cell.rounded();
            let class = if STATUSES.contains(&text.as_str()) {
                format!(" class=\"{text}\"")
            } else {
                String::new()
            };
            format!("<td{class}>{}</td>", escape(&text))
        };
        let head: String =
            table.columns.iter().map(|name| format!("<th>{}</th>", escape(name))).collect();
        let rows: String = table
            .rows
            .iter()
            .map(|row| format!("<tr>{}</tr>\n", row.iter().map(cell).collect::<String>()))
            .collect();
        self.0 += &format!("<div class=\"table\"><table>\n<tr>{head}</tr>\n{rows}</table></div>\n");
    }

    /// Sets figures side by side, as far as the window allows.
    pub fn figures(&mut self, figures: impl IntoIterator<Item = Figure>) {
        self.0 += "<div class=\"figures\">\n";
        for Figure { caption, width, height, legend, drawing } in figures {
            let key = |(name, colour): &(String, usize)| {
                format!("<li style=\"--key:var(--series-{colour})\">{}</li>", escape(name))
            };
            let caption = escape(&caption);
            let legend = legend.iter().map(key).collect::<String>();
            let class = if width == WIDE { "wide" } else { "narrow" };
            self.0 += &format!(
                "<figure class=\"{class}\"><figcaption>{caption}</figcaption>\n\
                 <svg viewBox=\"0 0 {width} {height}\" role=\"img\" aria-label=\"{caption}\">\n{drawing}</svg>\
                 <ul>{legend}</ul></figure>\n"
            );
        }
        self.0 += "</div>\n";
    }

    /// Left out if it has no figures.
    pub fn section(&mut self, heading: &str, figures: Vec<Figure>) {
        if !figures.is_empty() {
            self.heading(heading);
            self.figures(figures);
        }
    }

    pub fn finish(self) -> String {
        self.0 + "</body>\n</html>\n"
    }
}
