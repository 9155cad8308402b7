//! The ratios that have a goal, as a bar chart.

/// A label, a ratio and its goal.
pub(crate) type Bar = (String, f64, f64);

const LABELS: f64 = 440.0;
/// The width of a factor of ten.
const DECADE: f64 = 140.0;
const ROW: usize = 20;

fn place(ratio: f64) -> f64 {
    LABELS + (ratio.clamp(0.01, 10.0).log10() + 2.0) * DECADE
}

pub(crate) fn svg(bars: &[Bar]) -> String {
    let (width, height, even) = (place(10.0) + 30.0, ROW * (bars.len() + 3), place(1.0));
    let mut parts = vec![
        format!(r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" font-family="sans-serif" font-size="12">"#),
        r#"<rect width="100%" height="100%" fill="white"/>"#.into(),
        r#"<text x="10" y="16">Our time over the peer's. Left of 1 is faster; the black tick is the goal, and orange misses it.</text>"#.into(),
    ];
    for tick in [0.01, 0.1, 1.0, 10.0] {
        let (x, bottom) = (place(tick), height - ROW);
        parts.push(format!(r#"<path d="M{x} 26V{bottom}" stroke="silver"/><text x="{x}" y="{}" text-anchor="middle">{tick}</text>"#, bottom + 14));
    }
    for (index, (label, ratio, goal)) in bars.iter().enumerate() {
        let (y, end, colour) = (
            32 + ROW * index,
            place(*ratio),
            if ratio <= goal { "steelblue" } else { "darkorange" },
        );
        parts.push(format!(
            r#"<text x="{}" y="{}" text-anchor="end">{label}</text><rect x="{:.1}" y="{y}" width="{:.1}" height="13" fill="{colour}"/><path d="M{:.1} {}v17" stroke="black" stroke-width="2"/>"#,
            LABELS - 8.0, y + 11, end.min(even), (end - even).abs().max(1.0), place(*goal), y - 2,
        ));
    }
    parts.join("\n") + "\n</svg>\n"
}
