//! An HTML page. Every method escapes its text, so that users' words stay words.

pub fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

/// A plot with its caption.
pub struct Figure {
    pub caption: String,
    pub width: f64,
    pub height: f64,
    /// The markup inside the `svg` element.
    pub drawing: String,
}

pub struct Page(String);

impl Page {
    pub fn new(title: &str) -> Self {
        let (title, style) = (escape(title), include_str!("style.css"));
        Self(format!(
            "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n\
            <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
            <title>{title}</title>\n<style>\n{style}</style>\n</head>\n<body>\n<h1>{title}</h1>\n"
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

    pub fn facts(&mut self, facts: &[(&str, String)]) {
        let fact = |(name, value): &(&str, String)| {
            format!("<div><dt>{}</dt><dd>{}</dd></div>\n", escape(name), escape(value))
        };
        self.0 += &format!("<dl>\n{}</dl>\n", facts.iter().map(fact).collect::<String>());
    }

    /// Sets figures side by side, as far as the window allows.
    pub fn figures(&mut self, figures: impl IntoIterator<Item = Figure>) {
        self.0 += "<div class=\"figures\">\n";
        for Figure { caption, width, height, drawing } in figures {
            let caption = escape(&caption);
            self.0 += &format!(
                "<figure><figcaption>{caption}</figcaption>\n\
                <svg viewBox=\"0 0 {width} {height}\" role=\"img\" aria-label=\"{caption}\">\n{drawing}</svg></figure>\n"
            );
        }
        self.0 += "</div>\n";
    }

    pub fn finish(self) -> String {
        self.0 + "</body>\n</html>\n"
    }
}
