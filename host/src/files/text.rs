//! Turns a file's bytes into text, in whichever encoding it was saved.

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use hcpinn_problem::error::{Error, Result};

/// The detector is slow, and learns nothing from plain ASCII, so it sees only so many other lines.
const SAMPLE_LINES: usize = 1000;

/// The text, with no byte-order mark and with `\n` at the end of each line.
pub(super) fn decode(bytes: &[u8], name: &str) -> Result<String> {
    let searched = if bytes.is_ascii() { &[] } else { bytes };
    let lines = searched.split_inclusive(|byte| b"\r\n".contains(byte));
    let sample = Vec::from_iter(lines.filter(|line| !line.is_ascii()).take(SAMPLE_LINES));
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(&sample.concat(), true);
    // A byte-order mark overrules the guess.
    let (text, ..) = detector.guess(None, Utf8Detection::Allow).decode(bytes);
    if text.contains('\0') {
        let message = format!("`{name}` is not a text file, or is UTF-16 with no byte-order mark");
        return Err(Error::input(message).help(
            "check that it is the right file, and save it as UTF-8; from a spreadsheet, as CSV",
        ));
    }
    let text = text.trim_start_matches('\u{feff}').trim_end_matches('\u{1a}');
    Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
}

#[cfg(test)]
mod tests {
    use encoding_rs::{SHIFT_JIS, WINDOWS_1251, WINDOWS_1252};

    use super::*;

    #[test]
    fn what_excel_and_notepad_save_is_read() {
        let cases = [
            (WINDOWS_1252, "Größe;Preis in €\n1;2\n"),
            (WINDOWS_1252, "x,T (°C)\n1,2\n"),
            (WINDOWS_1252, "equation = \"u_xx = x²\"\n"),
            (WINDOWS_1252, "equation = \"u_xx = 2×x² + 3·x³\"\n"),
            (WINDOWS_1252, "x;t\n\u{a0}0,5\u{a0};1\n"),
            (WINDOWS_1252, "x,class\n1,café"),
            (WINDOWS_1251, "время;температура\n1;2\n"),
            (SHIFT_JIS, "時間,温度の測定\n1,2\n"),
        ];
        for (code_page, text) in cases {
            let windows = text.replace('\n', "\r\n");
            let marked = format!("\u{feff}{windows}");
            let files: [Vec<u8>; 5] = [
                code_page.encode(&windows).0.into(),
                marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
                marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
                marked.into(),
                windows.into(),
            ];
            files.iter().for_each(|file| assert_eq!(decode(file, "file").unwrap(), text));
        }
    }

    #[test]
    fn utf_16_with_no_mark_is_refused_by_name() {
        let refusal = decode(b"x\0\n\x001\0", "file").unwrap_err().to_string();
        assert!(refusal.contains("UTF-16 with no byte-order mark") && refusal.contains("as UTF-8"));
    }
}
