//! Cases for an examiner: an applicant beside each face that was found, with a verdict and a note.

use maud::{Markup, html};

use super::{Page, Picture, legible};

/// One face of a case.
#[derive(Clone, Debug, Default)]
pub struct Card {
    pub id: String,
    pub label: String,
    /// The name and the cell of each of its other columns.
    pub columns: Vec<[String; 2]>,
    /// What was found of it, such as `mismatch`.
    pub findings: Vec<&'static str>,
    pub distance: Option<f32>,
    pub threshold: Option<f32>,
    pub reason: String,
    pub picture: Option<Picture>,
}

/// The face in question, and then those that it is to be compared with.
#[derive(Clone, Debug)]
pub struct Case {
    pub cards: Vec<Card>,
    /// Whether an examiner should see it before the others.
    pub is_suspicious: bool,
}

impl Case {
    fn findings(&self) -> Vec<&'static str> {
        distinct(self.cards.iter().flat_map(|card| card.findings.iter().copied()))
    }
}

fn distinct(names: impl Iterator<Item = &'static str>) -> Vec<&'static str> {
    let mut distinct = Vec::new();
    for name in names {
        if !distinct.contains(&name) {
            distinct.push(name);
        }
    }
    distinct
}

fn card(card: &Card) -> Markup {
    let Card { id, label, columns, findings, distance, threshold, reason, picture } = card;
    html! {
        figure.card {
            @match picture {
                Some(picture) => (picture.image()),
                None => .missing { "It cannot be read" },
            }
            figcaption {
                .label { (legible(label)) }
                @if !findings.is_empty() { .finding { (findings.join(", ")) } }
                @if let Some(distance) = distance {
                    div {
                        (format!("distance {distance:.4}"))
                        @if let Some(threshold) = threshold { (format!(", threshold {threshold:.4}")) }
                    }
                }
                @if !reason.is_empty() { div { (legible(reason)) } }
                dl { @for [name, cell] in columns { dt { (legible(name)) } dd { (legible(cell)) } } }
                .id { (legible(id)) }
                @if let Some(remark) = picture.as_ref().map(Picture::caption).filter(|it| !it.is_empty()) {
                    .remark { (remark) }
                }
            }
        }
    }
}

impl Page {
    /// Adds `cases`, and the script with which an examiner gives each one of the `verdicts`.
    pub fn cases(&mut self, cases: &[Case], verdicts: [&str; 3]) -> &mut Self {
        let findings: Vec<_> = cases.iter().map(Case::findings).collect();
        let count = |name| findings.iter().filter(|own| own.contains(&name)).count();
        let cases = html! {
            @for ((number, case), findings) in (1..).zip(cases).zip(&findings) {
                article.case.suspicious[case.is_suspicious] tabindex="-1" data-findings=(findings.join(";")) {
                    h2 { (number) ". " (findings.join(", ")) }
                    .cards { @for face in &case.cards { (card(face)) } }
                    .judgement {
                        @for (key, verdict) in (1..).zip(verdicts) {
                            button value=(verdict) aria-pressed="false" { kbd { (key) } " " (verdict) }
                        }
                        textarea rows="1" placeholder="Note" aria-label="Note" autocomplete="off" {}
                    }
                }
            }
        };
        self.push(html! {
            nav {
                select #finding aria-label="Finding" autocomplete="off" {
                    option value="" { "All findings" }
                    @for name in distinct(findings.iter().flatten().copied()) {
                        option value=(name) { (name) " (" (count(name)) ")" }
                    }
                }
                select #verdict aria-label="Verdict" autocomplete="off" {
                    option value="" { "Any verdict" }
                    option value="none" { "No verdict yet" }
                    @for verdict in verdicts { option { (verdict) } }
                }
                input #search type="search" placeholder="Search" aria-label="Search" autocomplete="off";
                output #status aria-live="polite" {}
                button #download { "Download CSV" }
            }
            p.keys {
                "Keys: " kbd { "j" } " and " kbd { "k" } " next and previous case, " kbd { "1" } " to "
                kbd { "3" } " verdict, " kbd { "n" } " note, " kbd { "z" } " zoom, " kbd { "/" }
                " search, " kbd { "Esc" } " back."
            }
            main { (cases) }
            dialog #zoom aria-label="The photographs, enlarged" {
                .cards {}
                p { "Click a photograph to magnify all at that place. " button { "Close" } }
            }
        });
        self.with_script(include_str!("review.js"), include_str!("review.css"))
    }
}
