//! Reports as one self-contained HTML page. It runs no script and loads nothing, and all the text
//! given to it stays text.
//!
//! ```
//! use coeface::report::{Axis, Chart, Page};
//!
//! let mut chart = Chart::new("Quality", Axis::logarithmic("bpp"), Axis::linear("PSNR, dB"));
//! chart.line("JPEG", [(0.5, 28.7), (1.0, 32.5)]);
//! let mut page = Page::new("Bitrates", ["coeface", "sweep", "my faces"]);
//! page.heading("Results").charts(&[chart]).table(["bpp", "PSNR"], [["1.0", "32.5"]]);
//! assert!(page.finish().contains("coeface sweep 'my faces'"));
//! ```

mod accuracy;
mod axis;
mod chart;
mod findings;
mod page;
mod picture;
mod stages;
mod sweep;
#[cfg(test)]
mod tests;

pub use self::axis::Axis;
pub use self::chart::Chart;
pub use self::page::{Page, Pair};
pub use self::picture::Picture;

/// Replaces the characters that XML forbids, and those that reorder the text around them.
fn legible(text: &str) -> String {
    let hidden = |character: char| {
        character.is_control()
            || matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
            || matches!(character, '\u{fffe}' | '\u{ffff}')
    };
    text.replace(hidden, "\u{fffd}")
}
