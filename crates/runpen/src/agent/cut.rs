//! Fitting text into a reply. Text is measured as JSON spells it, since that is how it is sent.

use std::borrow::Cow;

fn width(c: char) -> usize {
    match c {
        '"' | '\\' | '\n' | '\r' | '\t' => 2,
        '\0'..' ' => 6,
        _ => c.len_utf16(),
    }
}

/// The size of `text`, or some size above `max` if it is larger.
pub(super) fn size(text: &str, max: usize) -> usize {
    text.chars().take(max.saturating_add(1)).map(width).sum()
}

/// How many bytes of `chars` fit in `room`.
fn fitting(chars: impl Iterator<Item = char>, mut room: usize) -> usize {
    let fits = |c: &char| room.checked_sub(width(*c)).map(|left| room = left).is_some();
    chars.take_while(fits).map(char::len_utf8).sum()
}

/// The start of `text`.
pub(super) fn shorten(text: &str, room: usize) -> Cow<'_, str> {
    match size(text, room) <= room {
        true => text.into(),
        false => format!("{}...", &text[..fitting(text.chars(), room.saturating_sub(3))]).into(),
    }
}

/// The head and tail of `text` in `room`, with a marker between them that ends in `remark`.
pub(super) fn head_and_tail<'t>(text: &'t str, room: usize, remark: &str) -> Cow<'t, str> {
    if size(text, room) <= room {
        return text.into();
    }
    let marker = |count: usize| format!("\n[... {count} characters cut{remark} ...]\n");
    // The marker counts, unless that would leave little else.
    let marker_size = size(&marker(text.len()), usize::MAX);
    let room = if room >= 2 * marker_size { room - marker_size } else { room };
    let (head, rest) = text.split_at(fitting(text.chars(), room / 2));
    let (gap, tail) = rest.split_at(rest.len() - fitting(rest.chars().rev(), room / 2));
    format!("{head}{}{tail}", marker(gap.chars().count())).into()
}

/// Divides `room` evenly, and gives what the small ones do not need to the large ones.
pub(super) fn shares<const N: usize>(sizes: [usize; N], mut room: usize) -> [usize; N] {
    let mut by_size: [usize; N] = std::array::from_fn(|index| index);
    by_size.sort_by_key(|&index| sizes[index]);
    let mut shares = [0; N];
    for (done, index) in by_size.into_iter().enumerate() {
        shares[index] = sizes[index].min(room / (N - done));
        room -= shares[index];
    }
    shares
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn what_is_kept_fits_as_json_and_the_rest_is_counted(text in "[a\"\n\u{1}é😀]{0,600}", room in 100..900usize) {
            let kept = head_and_tail(&text, room, "");
            prop_assert!(serde_json::to_string(&kept).unwrap().encode_utf16().count() <= room + 2);
            let (head, count, tail) = match kept.split_once("\n[... ") {
                Some((head, rest)) => {
                    let (count, tail) = rest.split_once(" characters cut ...]\n").unwrap();
                    (head, count.parse().unwrap(), tail)
                }
                None => (&*kept, 0, ""),
            };
            prop_assert!(text.starts_with(head) && text.ends_with(tail));
            prop_assert_eq!(head.chars().count() + count + tail.chars().count(), text.chars().count());
        }

        #[test]
        fn shares_use_the_room_and_no_more(sizes in [0..500usize, 0..500, 0..500], room in 0..1200usize) {
            prop_assert_eq!(shares(sizes, room).iter().sum::<usize>(), room.min(sizes.iter().sum()));
        }
    }
}
