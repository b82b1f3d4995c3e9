//! A figure as an SVG file, with its caption, its legend and its style inside.

use super::frame::DIGIT;
use super::page::{Figure, STYLE, escape};

const LINE: f64 = 18.0;

impl Figure {
    pub fn stand_alone(&self) -> String {
        let Self { caption, width, height, legend, drawing } = self;
        let words = caption.split(' ').map(|word| (format!("{word} "), escape(word) + " "));
        let keys = legend.iter().map(|(name, colour)| {
            let key = format!("<tspan style=\"fill:var(--series-{colour})\">●</tspan>");
            (format!("● {name}  "), format!("{key} {}\u{2003}", escape(name)))
        });
        let [above, below] = [wrapped(words, *width), wrapped(keys, *width)];
        let text = |rows: &[String], class: &str, top: f64| {
            String::from_iter((1..).zip(rows).map(|(number, row)| {
                let (x, y) = (width / 2.0, top + LINE * f64::from(number) - 3.0);
                format!("<text class=\"{class}\" x=\"{x}\" y=\"{y}\">{}</text>\n", row.trim_end())
            }))
        };
        let top = LINE * above.len() as f64;
        let whole = top + height + LINE * below.len() as f64 + 4.0;
        format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" class=\"hcpinn\" width=\"{width}\" height=\"{whole}\" \
             viewBox=\"0 0 {width} {whole}\" role=\"img\" aria-label=\"{}\">\n<style>\n{STYLE}</style>\n\
             {}<g transform=\"translate(0 {top})\">\n{drawing}</g>\n{}</svg>\n",
            escape(caption),
            text(&above, "caption", 0.0),
            text(&below, "legend", top + height),
        )
    }
}

/// SVG breaks no lines by itself. Each piece is its text, and its markup.
fn wrapped(pieces: impl Iterator<Item = (String, String)>, width: f64) -> Vec<String> {
    let mut rows = Vec::<String>::new();
    let mut room = 0.0;
    for (text, markup) in pieces {
        let length = DIGIT * text.chars().count() as f64;
        match rows.last_mut().filter(|_| length <= room) {
            Some(row) => *row += &markup,
            None => {
                rows.push(markup);
                room = width;
            }
        }
        room -= length;
    }
    rows
}

#[cfg(test)]
mod tests {
    use super::super::Plot;

    #[test]
    fn users_text_stays_text_and_long_text_takes_more_rows() {
        let picture = |caption: &str| {
            let plot = Plot::new(caption, "<x>", "").line("<a>", [(0.0, 0.0), (1.0, 1.0)]);
            plot.line("b & \u{1}c", [(0.0, 1.0), (1.0, 0.0)]).draw().stand_alone()
        };
        let short = picture("\"<u>\"");
        assert!(["<x>", "<a>", "<u>", "& ", "\u{1}"].iter().all(|raw| !short.contains(raw)));
        assert!(short.contains("&quot;&lt;u&gt;&quot;") && short.contains("b &amp; \u{fffd}c"));
        let rows = |svg: &str| svg.matches("class=\"caption\"").count();
        assert_eq!([rows(&short), rows(&picture(&"word ".repeat(25)))], [1, 3]);
    }
}
