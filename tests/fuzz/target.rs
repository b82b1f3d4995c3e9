//! The fuzzer's one target. `HCPINN_PARSER` names the parser.

#![no_main]

use std::sync::LazyLock;

static PARSER: LazyLock<fn(&[u8])> = LazyLock::new(|| {
    let wanted = std::env::var("HCPINN_PARSER").unwrap_or_default();
    let parser = hcpinn::internals::PARSERS.into_iter().find(|parser| parser.0 == wanted);
    parser.expect("HCPINN_PARSER names a parser").1
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| PARSER(bytes));
