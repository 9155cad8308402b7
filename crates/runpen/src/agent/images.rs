//! The images of a call: the files that it wrote, and those in its value.

use std::borrow::Cow;
use std::path::PathBuf;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use runtime_core::{Collect, Collected, Value};

use super::cut::shorten;

/// The files that come back as images, for [`CallOptions::collect`](crate::CallOptions::collect).
/// It takes more files than are shown, so that the model can be told of the rest.
pub const IMAGES: Collect = Collect::new(&["png", "jpg", "jpeg"], 100, 4 << 20);
const MAX_SHOWN: usize = 8;

/// An image for the model.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Image {
    /// Its guest path, unless it was in the value.
    pub path: Option<PathBuf>,
    /// Such as `image/png`.
    pub mime_type: &'static str,
    /// Its content.
    pub data: Vec<u8>,
}

impl Image {
    /// A few words to put before it: its path, or what stands for it in the value.
    pub fn label(&self, index: usize) -> String {
        match &self.path {
            Some(path) => shorten(&path.to_string_lossy(), 120).into(),
            None => format!("image {}", index + 1),
        }
    }

    /// Its content in base64.
    pub fn base64(&self) -> String {
        STANDARD.encode(&self.data)
    }
}

#[derive(Default)]
pub(super) struct Gallery {
    pub(super) images: Vec<Image>,
    pub(super) notes: Vec<String>,
}

impl Gallery {
    pub(super) fn add_files(&mut self, files: &[Collected]) {
        let mut left_out = Vec::new();
        for Collected { path, content, .. } in files {
            let is_shown = content.as_deref().is_some_and(|data| {
                mime_type(data)
                    .is_none_or(|kind| self.add(Some(path.clone()), kind, data).is_some())
            });
            if !is_shown {
                left_out.push(path);
            }
        }
        if let [first, others @ ..] = &left_out[..] {
            let first = shorten(&first.to_string_lossy(), 120).into_owned();
            let which = match others.len() {
                0 => format!("{first} is"),
                more if files.len() < IMAGES.max_files => format!("{first} and {more} more are"),
                more => format!("{first} and at least {more} more are"),
            };
            self.notes.push(format!("{which} not shown: {}", bounds()));
        }
    }

    /// `value` with a few words in place of each image, or `None` if it has none.
    pub(super) fn take_from(&mut self, value: &Value) -> Option<Value> {
        if let Some((kind, data)) = image_in(value) {
            return Some(match self.add(None, kind, &data) {
                Some(index) => format!("<image {}>", index + 1).into(),
                None => format!("<an image that is not shown: {}>", bounds()).into(),
            });
        }
        match value {
            Value::List(items) => {
                let replaced = self.replacements(items.iter())?;
                Some(Value::List(replaced))
            }
            Value::Map(entries) => {
                let replaced = self.replacements(entries.values())?;
                Some(Value::map(entries.keys().cloned().zip(replaced)))
            }
            _ => None,
        }
    }

    fn replacements<'v>(
        &mut self,
        items: impl Iterator<Item = &'v Value> + Clone,
    ) -> Option<Vec<Value>> {
        let mut rest = items.clone().enumerate();
        let (at, first) = rest.find_map(|(at, item)| Some((at, self.take_from(item)?)))?;
        let after = rest.map(|(_, item)| self.take_from(item).unwrap_or_else(|| item.clone()));
        Some(items.take(at).cloned().chain([first]).chain(after).collect())
    }

    /// The image's index, if there is room for it. One that is both saved and shown is here once.
    fn add(
        &mut self,
        path: Option<PathBuf>,
        mime_type: &'static str,
        data: &[u8],
    ) -> Option<usize> {
        if let Some(known) = self.images.iter().position(|image| image.data == data) {
            return Some(known);
        }
        let bytes = data.len() + self.images.iter().map(|image| image.data.len()).sum::<usize>();
        (self.images.len() < MAX_SHOWN && bytes as u64 <= IMAGES.max_bytes).then(|| {
            self.images.push(Image { path, mime_type, data: data.into() });
            self.images.len() - 1
        })
    }
}

fn bounds() -> String {
    let bytes = bytesize::ByteSize(IMAGES.max_bytes);
    format!("a call can show {} images, of {bytes} in all", MAX_SHOWN)
}

/// The image that `value` is: its bytes, or an image or resource as a tool gives one.
fn image_in(value: &Value) -> Option<(&'static str, Cow<'_, [u8]>)> {
    let content = match value {
        Value::Bytes(_) => value,
        Value::Map(_) => match value["type"].as_str()? {
            "image" => &value["data"],
            "resource" => &value["resource"]["blob"],
            _ => return None,
        },
        _ => return None,
    };
    let data: Cow<'_, [u8]> = match content {
        Value::Bytes(data) => data.into(),
        Value::String(text) => STANDARD.decode(text).ok()?.into(),
        _ => return None,
    };
    Some((mime_type(&data)?, data))
}

/// The kind comes from the content, since a client may reject a whole result for one false image.
fn mime_type(data: &[u8]) -> Option<&'static str> {
    Some(match data {
        [0x89, b'P', b'N', b'G', b'\r', b'\n', 0x1a, b'\n', ..] => "image/png",
        [0xff, 0xd8, 0xff, ..] => "image/jpeg",
        [b'G', b'I', b'F', b'8', b'7' | b'9', b'a', ..] => "image/gif",
        [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => "image/webp",
        _ => return None,
    })
}
