//! Parsing and changing URLs.

use runtime_core::Value;
use url::{Url, form_urlencoded, quirks};

/// The properties of the URL, or null if it is invalid.
pub(super) fn parse(input: &str, base: Option<&str>) -> Value {
    let url = match base {
        Some(base) => Url::parse(base).and_then(|base| base.join(input)),
        None => Url::parse(input),
    };
    url.map_or(Value::Null, |url| properties(&url))
}

/// The properties after an assignment to one. As the standard says, a bad value changes nothing.
pub(super) fn set(href: &str, property: &str, value: &str) -> Option<Value> {
    let mut parsed = Url::parse(href).ok()?;
    let url = &mut parsed;
    match property {
        "protocol" => quirks::set_protocol(url, value).unwrap_or(()),
        "username" => quirks::set_username(url, value).unwrap_or(()),
        "password" => quirks::set_password(url, value).unwrap_or(()),
        "host" => quirks::set_host(url, value).unwrap_or(()),
        "hostname" => quirks::set_hostname(url, value).unwrap_or(()),
        "port" => quirks::set_port(url, value).unwrap_or(()),
        "pathname" => quirks::set_pathname(url, value),
        "search" => quirks::set_search(url, value),
        "hash" => quirks::set_hash(url, value),
        _ => return None,
    }
    Some(properties(url))
}

pub(super) fn parse_query(query: &str) -> Value {
    form_urlencoded::parse(query.as_bytes())
        .map(|(name, value)| Value::from_iter([name.into_owned(), value.into_owned()]))
        .collect()
}

pub(super) fn format_query(pairs: &[Value]) -> Option<String> {
    let mut query = form_urlencoded::Serializer::new(String::new());
    for pair in pairs {
        let [name, value] = pair.as_list()? else { return None };
        query.append_pair(name.as_str()?, value.as_str()?);
    }
    Some(query.finish())
}

fn properties(url: &Url) -> Value {
    let origin = quirks::origin(url);
    let properties = [
        ("href", quirks::href(url)),
        ("origin", &origin),
        ("protocol", quirks::protocol(url)),
        ("username", quirks::username(url)),
        ("password", quirks::password(url)),
        ("host", quirks::host(url)),
        ("hostname", quirks::hostname(url)),
        ("port", quirks::port(url)),
        ("pathname", quirks::pathname(url)),
        ("search", quirks::search(url)),
        ("hash", quirks::hash(url)),
    ];
    Value::map(properties.map(|(name, text)| (name, text.into())))
}
