//! `strftime` in the C locale, with glibc's flags, widths and conversions.

use super::{Tm, Zone};

/// The longest directive that is understood, with its flags and width.
pub const MAX_DIRECTIVE_BYTES: usize = 64;
/// A wider field never fits, so that one directive is never much work.
const MAX_WIDTH: usize = 1 << 20;

const DAYS: [&str; 7] =
    ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];
const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];

/// Appends the formatted time to `out`. Returns `false` if that would grow past `max_bytes`.
pub fn strftime(
    mut format: &[u8],
    time: &Tm,
    zone: &Zone,
    out: &mut Vec<u8>,
    max_bytes: usize,
) -> bool {
    while !format.is_empty() {
        match format_first(format, time, zone, out) {
            Some(used) if out.len() <= max_bytes => format = &format[used..],
            _ => return false,
        }
    }
    true
}

/// Appends the first directive or character of `format` to `out`, and returns its length in
/// `format`. `None` if the field is too wide to hold.
pub fn format_first(format: &[u8], time: &Tm, zone: &Zone, out: &mut Vec<u8>) -> Option<usize> {
    if !format.starts_with(b"%") {
        out.extend(format.first());
        return Some(format.len().min(1));
    }
    let mut directive = Directive::parse(&format[..format.len().min(MAX_DIRECTIVE_BYTES)]);
    if directive.width > MAX_WIDTH {
        return None;
    }
    match directive.convert(time, zone) {
        Some(Field::Text(text)) => directive.put_text(text.as_bytes(), out),
        Some(Field::Number { value, digits }) => directive.put_number(value, digits, out),
        Some(Field::Offset(seconds)) => {
            directive.put_text(if seconds < 0 { b"-" } else { b"+" }, out);
            let minutes = seconds.abs() / 60;
            directive.put_number(minutes / 60 * 100 + minutes % 60, directive.width.max(4), out);
        }
        Some(Field::Format(parts)) => {
            let mut text = Vec::new();
            strftime(parts.as_bytes(), time, zone, &mut text, usize::MAX);
            directive.put_text(&text, out);
        }
        Some(Field::Nothing) => {}
        None => directive.put_text(&format[..directive.length], out),
    }
    Some(directive.length)
}

/// `%`, flags, a width, `E` or `O`, and a conversion.
#[derive(Default)]
struct Directive {
    padding: Padding,
    case: Case,
    /// The flag `#`.
    swap_case: bool,
    width: usize,
    modifier: Option<u8>,
    conversion: Option<u8>,
    length: usize,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Padding {
    #[default]
    Usual,
    None,
    Spaces,
    Zeros,
}

#[derive(Clone, Copy, Default)]
enum Case {
    #[default]
    Kept,
    Upper,
    Lower,
}

enum Field {
    Text(String),
    Number { value: i64, digits: usize },
    Offset(i64),
    Format(&'static str),
    Nothing,
}

impl Directive {
    fn parse(format: &[u8]) -> Self {
        let mut directive = Self::default();
        let mut rest = format[1..].iter().copied().peekable();
        while let Some(flag) = rest.next_if(|byte| b"-_0^#".contains(byte)) {
            match flag {
                b'-' => directive.padding = Padding::None,
                b'_' => directive.padding = Padding::Spaces,
                b'0' => directive.padding = Padding::Zeros,
                b'^' => directive.case = Case::Upper,
                _ => directive.swap_case = true,
            }
        }
        while let Some(digit) = rest.next_if(u8::is_ascii_digit) {
            directive.width = (directive.width * 10 + usize::from(digit - b'0')).min(MAX_WIDTH + 1);
        }
        directive.modifier = rest.next_if(|byte| b"EO".contains(byte));
        directive.conversion = rest.next();
        directive.length = format.len() - rest.len();
        directive
    }

    /// `None` for a directive that means nothing, which is copied.
    fn convert(&mut self, time: &Tm, zone: &Zone) -> Option<Field> {
        let conversion = self.conversion?;
        self.choose_style(conversion);
        let refusing: &[u8] = match self.modifier {
            Some(b'E') => b"aAbBhdDeFgGHIjklmMSUVwW",
            Some(_) => b"aAcDFxXY",
            None => b"",
        };
        if refusing.contains(&conversion) {
            return None;
        }
        let number = |digits: usize, value| Field::Number { value, digits: digits.max(self.width) };
        let name = |names: &[&str], index: i32, letters: usize| {
            Field::Text(names.get(index as usize).unwrap_or(&"?").chars().take(letters).collect())
        };
        let [hour, weekday, year_day] = [time.hour, time.weekday, time.year_day].map(i64::from);
        let since_monday = (weekday + 6).rem_euclid(7);
        Some(match conversion {
            b'a' => name(&DAYS, time.weekday, 3),
            b'A' => name(&DAYS, time.weekday, usize::MAX),
            b'b' | b'h' => name(&MONTHS, time.month, 3),
            b'B' => name(&MONTHS, time.month, usize::MAX),
            b'c' => Field::Format("%a %b %e %H:%M:%S %Y"),
            b'C' => number(1, time.full_year().div_euclid(100)),
            b'd' | b'e' => number(2, time.day.into()),
            b'D' | b'x' => Field::Format("%m/%d/%y"),
            b'F' => Field::Format("%Y-%m-%d"),
            b'g' => number(2, time.iso_week().0.rem_euclid(100)),
            b'G' => number(1, time.iso_week().0),
            b'H' | b'k' => number(2, hour),
            b'I' | b'l' => number(2, (hour + 11).rem_euclid(12) + 1),
            b'j' => number(3, year_day + 1),
            b'm' => number(2, i64::from(time.month) + 1),
            b'M' => number(2, time.minute.into()),
            b'n' => Field::Text("\n".into()),
            b'p' | b'P' => Field::Text(if hour < 12 { "AM" } else { "PM" }.into()),
            b'r' => Field::Format("%I:%M:%S %p"),
            b'R' => Field::Format("%H:%M"),
            b's' => Field::Number { value: zone.mktime(time), digits: 1 },
            b'S' => number(2, time.second.into()),
            b't' => Field::Text("\t".into()),
            b'T' | b'X' => Field::Format("%H:%M:%S"),
            b'u' => number(1, since_monday + 1),
            b'U' => number(2, (year_day - weekday + 7) / 7),
            b'V' => number(2, time.iso_week().1),
            b'w' => number(1, weekday),
            b'W' => number(2, (year_day - since_monday + 7) / 7),
            b'y' => number(2, time.full_year().rem_euclid(100)),
            b'Y' => number(1, time.full_year()),
            b'z' if time.is_dst < 0 => Field::Nothing,
            b'z' => Field::Offset(time.offset.into()),
            b'Z' if time.zone.is_empty() && time.is_dst >= 0 => Field::Text(zone.name(time)),
            b'Z' => Field::Text(time.zone.clone()),
            b'%' => Field::Text("%".into()),
            _ => return None,
        })
    }

    /// Applies what a conversion implies about case and padding.
    fn choose_style(&mut self, conversion: u8) {
        match conversion {
            b'b' | b'h' if self.swap_case => self.case = Case::Upper,
            b'B' if self.swap_case && self.modifier != Some(b'E') => self.case = Case::Upper,
            b'a' | b'A' if self.swap_case && self.modifier.is_none() => self.case = Case::Upper,
            b'p' | b'Z' if self.swap_case => self.case = Case::Lower,
            b'P' => self.case = Case::Lower,
            b'e' | b'k' | b'l' if self.padding == Padding::Usual => self.padding = Padding::Spaces,
            _ => {}
        }
    }

    fn put_text(&self, text: &[u8], out: &mut Vec<u8>) {
        let filler = if self.padding == Padding::Zeros { b'0' } else { b' ' };
        out.resize(out.len() + self.width.saturating_sub(text.len()), filler);
        out.extend(text.iter().map(|byte| match self.case {
            Case::Kept => *byte,
            Case::Upper => byte.to_ascii_uppercase(),
            Case::Lower => byte.to_ascii_lowercase(),
        }));
    }

    fn put_number(&self, value: i64, digits: usize, out: &mut Vec<u8>) {
        let text = value.to_string();
        let missing = digits.saturating_sub(text.len());
        let text = match self.padding {
            Padding::None => text,
            Padding::Spaces => " ".repeat(missing) + &text,
            Padding::Usual | Padding::Zeros => {
                let (sign, magnitude) = text.split_at(usize::from(value < 0));
                [sign, &"0".repeat(missing), magnitude].concat()
            }
        };
        self.put_text(text.as_bytes(), out);
    }
}
