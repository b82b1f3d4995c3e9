//! What a Rust export takes of the core, so as to need no more than libm. It is the core's own source, and so gives its bits.

use hcpinn_core::SOURCES;

pub const LIBM: &str = "libm = \"0.2.8\"";

pub fn integers() -> String {
    module(&SOURCES[..1], "pub use self::integer::*;\n")
}

pub fn floats() -> String {
    module(&SOURCES[1..], include_str!("templates/support.rs.in"))
}

fn module(sources: &[(&str, &str)], top: &str) -> String {
    let indented = |text: &str| -> String {
        text.lines().map(|line| format!("    {line}").trim_end().to_owned() + "\n").collect()
    };
    let inner = |(name, source): &(&str, &str)| {
        let code = source
            .split("#[cfg(test)]")
            .next()
            .unwrap_or(source)
            .trim_end()
            .replace("crate::", "super::");
        format!("\nmod {name} {{\n{}}}\n", indented(&code))
    };
    let body = top.to_owned() + &sources.iter().map(inner).collect::<String>();
    format!(
        "\n/// Part of hcpinn-core, under its licences: MIT or Apache-2.0.\npub mod support {{\n{}}}\n",
        indented(&body)
    )
}
