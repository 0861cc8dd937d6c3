//! The page, built from the top down.

use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::{Chart, Picture, legible};

/// Tells the browser to refuse everything but the page's own styles and images.
const POLICY: &str = "default-src 'none'; img-src data:; style-src 'unsafe-inline'";

/// A report under construction. Each method adds to its end.
#[derive(Clone, Debug)]
pub struct Page {
    title: String,
    command: String,
    body: String,
    /// A script and its styles.
    extras: Option<[&'static str; 2]>,
}

impl Page {
    /// Starts a page that shows the command that made it, given as its words.
    pub fn new(title: &str, command: impl IntoIterator<Item: AsRef<str>>) -> Self {
        let words: Vec<_> = command.into_iter().map(|word| quote(word.as_ref())).collect();
        Self {
            title: legible(title),
            command: legible(&words.join(" ")),
            body: String::new(),
            extras: None,
        }
    }

    /// Whether a file that starts with `head` is such a page.
    pub fn is_start_of_one(head: &[u8]) -> bool {
        let blank = Self::new("", [""]).finish();
        blank.split_once(POLICY).is_some_and(|(start, _)| head.starts_with(start.as_bytes()))
    }

    pub(super) fn push(&mut self, markup: Markup) -> &mut Self {
        self.body.push_str(&markup.0);
        self.body.push('\n');
        self
    }

    /// Starts a section.
    pub fn heading(&mut self, text: &str) -> &mut Self {
        self.push(html! { h2 { (legible(text)) } })
    }

    /// Adds a paragraph.
    pub fn paragraph(&mut self, text: &str) -> &mut Self {
        self.push(html! { p { (legible(text)) } })
    }

    /// Adds charts, side by side where there is room.
    pub fn charts(&mut self, charts: &[Chart]) -> &mut Self {
        self.push(html! {
            .charts {
                @for chart in charts {
                    // plotters escapes the text that it draws.
                    figure aria-label=(chart.title()) { (PreEscaped(chart.to_svg())) }
                }
            }
        })
    }

    /// Adds a table. A column in which most cells start as a number is aligned to the right.
    pub fn table(
        &mut self,
        header: impl IntoIterator<Item: AsRef<str>>,
        rows: impl IntoIterator<Item: IntoIterator<Item: AsRef<str>>>,
    ) -> &mut Self {
        fn texts(cells: impl IntoIterator<Item: AsRef<str>>) -> Vec<String> {
            cells.into_iter().map(|cell| legible(cell.as_ref())).collect()
        }
        let (header, rows): (_, Vec<_>) = (texts(header), rows.into_iter().map(texts).collect());
        let is_number = |cell: &&String| {
            cell.trim_start_matches(['-', '+', '<', ' ']).starts_with(|c: char| c.is_ascii_digit())
        };
        let numbers =
            |column| rows.iter().filter_map(|row| row.get(column)).filter(is_number).count();
        let numeric: Vec<_> = (0..header.len()).map(|at| 2 * numbers(at) >= rows.len()).collect();
        let class = |column| (numeric.get(column) == Some(&true)).then_some("number");
        self.push(html! {
            .table tabindex="0" {
                table {
                    thead { tr {
                        @for (column, cell) in header.iter().enumerate() {
                            th class=[class(column)] { (cell) }
                        }
                    } }
                    tbody { @for row in &rows { tr {
                        @for (column, cell) in row.iter().enumerate() {
                            td class=[class(column)] { (cell) }
                        }
                    } } }
                }
            }
        })
    }

    /// Adds a bar for each named value, on one scale from zero.
    pub fn bars<'a>(
        &mut self,
        bars: impl IntoIterator<Item = (&'a str, f64)>,
        unit: &str,
    ) -> &mut Self {
        let bars: Vec<_> = bars.into_iter().collect();
        let longest = bars.iter().map(|bar| bar.1).fold(f64::MIN_POSITIVE, f64::max);
        self.push(html! {
            .bars {
                @for (name, value) in bars {
                    span { (legible(name)) }
                    .bar style=(format!("width: {:.1}%", 100.0 * value / longest)) {}
                    span.number { (format!("{value:.1} ")) (legible(unit)) }
                }
            }
        })
    }

    /// Adds a titled row of images, which wraps where it must.
    pub fn strip(&mut self, title: &str, pictures: &[Picture]) -> &mut Self {
        self.push(html! {
            h3 { (legible(title)) }
            .strip { @for picture in pictures { (picture) } }
        })
    }

    /// Gives the page the one script that it may run, and more styles.
    pub(super) fn with_script(&mut self, script: &'static str, styles: &'static str) -> &mut Self {
        self.extras = Some([script, styles]);
        self
    }

    /// The HTML document.
    pub fn finish(self) -> String {
        // No text in the page can foresee the hash of the page. So one hash marks the script as the
        // page's own, and another is the secret under which the script keeps what it stores.
        let hash = |purpose| blake3::Hash::from(blake3::derive_key(purpose, self.body.as_bytes()));
        let script = self.extras.map(|[script, _]| (script, ["nonce", "name", "secret"].map(hash)));
        let policy = script.map_or(POLICY.into(), |(_, [nonce, ..])| {
            format!("{POLICY}; script-src 'nonce-{nonce}'")
        });
        let document = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    meta http-equiv="Content-Security-Policy" content=(policy);
                    title { (self.title) }
                    meta name="generator" content="coeface";
                    style {
                        (PreEscaped(include_str!("style.css")))
                        @if let Some([_, styles]) = self.extras { (PreEscaped(styles)) }
                    }
                }
                body {
                    h1 { (self.title) }
                    pre { code { (self.command) } }
                    (PreEscaped(self.body))
                    footer { "Made by coeface " (env!("CARGO_PKG_VERSION")) }
                    @if let Some((script, [nonce, name, secret])) = script {
                        script nonce=(nonce) data-name=(name) data-secret=(secret) { (PreEscaped(script)) }
                    }
                }
            }
        };
        document.into_string()
    }
}

/// Quotes a word so that a POSIX shell reads it back unchanged.
fn quote(word: &str) -> String {
    let plain = |character: char| character.is_alphanumeric() || "-_./,:=+@%".contains(character);
    if !word.is_empty() && word.chars().all(plain) {
        return word.to_owned();
    }
    format!("'{}'", word.replace('\'', r"'\''"))
}
