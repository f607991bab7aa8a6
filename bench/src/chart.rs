//! Draws the headline ratios as an SVG bar chart.

use std::fmt::Write;

use crate::harness::Row;

const SHOWN: [&str; 10] = [
    "decode weather",
    "decode tick",
    "decode order",
    "decode evolved",
    "decode projection",
    "decode order, owned",
    "encode weather",
    "encode tick",
    "encode order",
    "read file, null",
];

pub fn draw(rows: &[Row]) -> String {
    const LEFT: f64 = 160.0;
    const TOP: usize = 44;
    const PITCH: usize = 24;
    let bar = |name| Some((name, rows.iter().find(|row| row.name == name)?.speed_up()?));
    let bars: Vec<_> = SHOWN.into_iter().filter_map(bar).collect();
    let unit = 420.0 / bars.iter().map(|(_, ratio)| *ratio).fold(1.0, f64::max);
    let bottom = TOP + PITCH * bars.len();
    let mut svg = format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" width="640" height="{}" font-family="sans-serif" font-size="13" fill="#222">
<rect width="100%" height="100%" fill="#fff"/>
<text x="12" y="24" font-size="15" font-weight="bold">Times faster than the fastest other Avro crate</text>
"##,
        bottom + 26
    );
    for (index, (name, ratio)) in bars.into_iter().enumerate() {
        let (top, width) = (TOP + PITCH * index, ratio * unit);
        let baseline = top + 13;
        _ = writeln!(
            svg,
            r#"<text x="{}" y="{baseline}" text-anchor="end">{name}</text>"#,
            LEFT - 8.0
        );
        _ = writeln!(
            svg,
            r##"<rect x="{LEFT}" y="{top}" width="{width:.0}" height="17" fill="#2a6fb0"/>"##
        );
        _ = writeln!(
            svg,
            r#"<text x="{:.0}" y="{baseline}">{ratio:.1}x</text>"#,
            LEFT + width + 6.0
        );
    }
    let peer = LEFT + unit;
    _ = writeln!(
        svg,
        r##"<path d="M{peer:.0} {}V{bottom}" stroke="#e8a33d" stroke-width="2"/>"##,
        TOP - 6
    );
    _ = writeln!(
        svg,
        r#"<text x="{peer:.0}" y="{}" text-anchor="middle">that crate</text>"#,
        bottom + 16
    );
    svg + "</svg>\n"
}
