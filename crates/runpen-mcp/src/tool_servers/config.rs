//! How to reach a tool server: from a command line, or from the usual `mcpServers` file.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::Value as Json;

use crate::Error;

/// Lists the files whose servers started this process. A file often names runpen itself, which
/// would otherwise start itself without end.
const PARENTS_VARIABLE: &str = "RUNPEN_MCP_CONFIGS";
const MAX_FILE_BYTES: u64 = 16 << 20;
/// Programs that run the server which a later word names.
const LAUNCHERS: &[&str] = &[
    "bash", "bun", "bunx", "deno", "dlx", "docker", "env", "exec", "node", "npx", "pipx", "pnpm",
    "python", "run", "sh", "tsx", "uv", "uvx",
];
/// Keys of other clients that mean nothing here.
const PASSED_OVER: &[&str] = &[
    "alwaysAllow",
    "autoApprove",
    "description",
    "timeout",
    "trust",
    "startup_timeout_sec",
    "tool_timeout_sec",
    "gallery",
    "version",
    "icon",
    "dev",
];

/// One tool server.
#[derive(Clone)]
pub struct ServerConfig {
    pub(super) name: String,
    /// Whether it was given no name, so that its tools are shown without one.
    pub(super) is_inline: bool,
    pub(super) transport: Transport,
    pub(super) include: Option<Vec<String>>,
    pub(super) exclude: Vec<String>,
}

runpen::opaque_debug!(ServerConfig);

#[derive(Clone)]
pub(super) enum Transport {
    Stdio {
        program: String,
        args: Vec<String>,
        env: BTreeMap<String, String>,
        cwd: Option<PathBuf>,
    },
    Http {
        url: String,
        headers: http::HeaderMap,
    },
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Entry {
    #[serde(rename = "type", alias = "transport", alias = "transportType")]
    kind: Option<String>,
    command: Option<String>,
    #[serde(default)]
    args: Vec<String>,
    #[serde(default)]
    env: BTreeMap<String, Json>,
    cwd: Option<String>,
    #[serde(alias = "httpUrl", alias = "serverUrl")]
    url: Option<String>,
    #[serde(default)]
    headers: BTreeMap<String, String>,
    #[serde(default)]
    disabled: bool,
    enabled: Option<bool>,
    #[serde(alias = "enabledTools", alias = "allowedTools", alias = "tools")]
    include_tools: Option<Vec<String>>,
    #[serde(default, alias = "disabledTools")]
    exclude_tools: Vec<String>,
}

impl ServerConfig {
    /// A stdio server, from a line that is split into words as a shell would split it. Guests call its
    /// tools by their plain names. Where one is taken, the namespace is its script's or package's name.
    ///
    /// # Errors
    ///
    /// If the line is empty or has an open quote.
    pub fn from_command(line: &str) -> Result<Self, Error> {
        let words = shlex::split(line).filter(|words| !words.is_empty());
        let mut args = words.ok_or_else(|| Error::Invalid(format!("{line:?} is not a command")))?;
        let name = derive_name(&args);
        let program = args.remove(0);
        let transport = Transport::Stdio { program, args, env: BTreeMap::new(), cwd: None };
        Ok(Self { name, is_inline: true, transport, include: None, exclude: Vec::new() })
    }

    /// The servers of an `mcpServers` file. It has none if one of its own servers started this process.
    ///
    /// # Errors
    ///
    /// If the file cannot be read, or as [`Self::from_json`].
    pub fn from_file(path: &Path) -> Result<Vec<Self>, Error> {
        let invalid = |cause: String| Error::Invalid(format!("{}: {cause}", path.display()));
        let read = |file| std::io::read_to_string(std::io::Read::take(file, MAX_FILE_BYTES));
        let text =
            std::fs::File::open(path).and_then(read).map_err(|it| invalid(it.to_string()))?;
        let json = serde_json::from_str(text.trim_start_matches('\u{feff}'));
        let json = json.map_err(|error| invalid(format!("it is not JSON: {error}")))?;
        let mut servers = Self::from_json(&json).map_err(|error| invalid(error.to_string()))?;

        let real = path.canonicalize().unwrap_or(path.into()).display().to_string();
        let parents = std::env::var(PARENTS_VARIABLE).unwrap_or_default();
        if parents.lines().any(|parent| parent == real) {
            return Ok(Vec::new());
        }
        for server in &mut servers {
            if let Transport::Stdio { env, .. } = &mut server.transport {
                env.insert(PARENTS_VARIABLE.into(), format!("{parents}{real}\n"));
            }
        }
        Ok(servers)
    }

    /// The servers of such a file's content, or of the object under its `mcpServers`. In any text,
    /// `${NAME}` and `${NAME:-default}` stand for this process's variables.
    ///
    /// # Errors
    ///
    /// Names the server and what is wrong with it. A key that is not known is an error, since a
    /// misspelt filter would hide no tool.
    pub fn from_json(json: &Json) -> Result<Vec<Self>, Error> {
        let entries =
            ["mcpServers", "servers"].iter().find_map(|key| json.get(key)).unwrap_or(json);
        let entries = entries.as_object().filter(|all| all.values().all(Json::is_object));
        let entries = entries.ok_or_else(|| {
            Error::Invalid("expected an object of servers by name, under \"mcpServers\"".into())
        })?;
        let server = |(name, entry): (&String, &Json)| {
            let invalid = |cause| Error::Invalid(format!("the server {name:?}: {cause}"));
            Self::from_entry(name, entry.clone()).map_err(invalid).transpose()
        };
        entries.iter().filter_map(server).collect()
    }

    fn from_entry(name: &str, mut entry: Json) -> Result<Option<Self>, String> {
        if let Json::Object(keys) = &mut entry {
            keys.retain(|key, _| !PASSED_OVER.contains(&&**key));
        }
        let entry: Entry = serde_path_to_error::deserialize(entry).map_err(|it| it.to_string())?;
        if entry.disabled || entry.enabled == Some(false) {
            return Ok(None);
        }
        let expand = |text: &str| expand(text, |name| std::env::var(name).ok());
        let transport = match (entry.command, entry.url) {
            _ if entry.kind.as_deref() == Some("sse") => {
                return Err(
                    "the SSE transport is not supported: give its streamable HTTP URL".into()
                );
            }
            (Some(program), None) => {
                let variable = |(name, value): (String, Json)| {
                    Ok((name, value.as_str().map_or_else(|| Ok(value.to_string()), expand)?))
                };
                Transport::Stdio {
                    program: expand(&program)?,
                    args: entry.args.iter().map(|arg| expand(arg)).collect::<Result<_, _>>()?,
                    env: entry.env.into_iter().map(variable).collect::<Result<_, String>>()?,
                    cwd: entry.cwd.as_deref().map(expand).transpose()?.map(PathBuf::from),
                }
            }
            (None, Some(url)) => {
                let header = |(name, value): (&String, &String)| {
                    let parsed =
                        name.parse::<http::HeaderName>().ok().zip(expand(value)?.parse().ok());
                    parsed.ok_or_else(|| format!("the header {name:?} is invalid"))
                };
                let url = expand(&url)?;
                if !["http://", "https://"].iter().any(|scheme| url.starts_with(scheme)) {
                    return Err("its `url` must start with http:// or https://".into());
                }
                Transport::Http {
                    url,
                    headers: entry.headers.iter().map(header).collect::<Result<_, _>>()?,
                }
            }
            _ => return Err("it needs either a `command` or a `url`".into()),
        };
        let Entry { include_tools: include, exclude_tools: exclude, .. } = entry;
        Ok(Some(Self { name: name.into(), is_inline: false, transport, include, exclude }))
    }

    /// Whether its filters let guests have the tool `name`.
    pub(super) fn offers(&self, name: &str) -> bool {
        let is_in = |patterns: &Vec<String>| patterns.iter().any(|pattern| matches(pattern, name));
        self.include.as_ref().is_none_or(is_in) && !is_in(&self.exclude)
    }
}

/// `*` stands for any text.
pub(super) fn matches(pattern: &str, name: &str) -> bool {
    let Some((first, rest)) = pattern.split_once('*') else { return pattern == name };
    let (middle, last) = rest.rsplit_once('*').unwrap_or(("", rest));
    let between = name.strip_prefix(first).and_then(|name| name.strip_suffix(last));
    let skip = |text: &'_ str, part| text.find(part).map(|at| at + str::len(part));
    between.is_some_and(|text| {
        middle
            .split('*')
            .try_fold(0, |done, part| Some(done + skip(&text[done..], part)?))
            .is_some()
    })
}

fn expand(mut text: &str, variable: impl Fn(&str) -> Option<String>) -> Result<String, String> {
    let mut expanded = String::new();
    while let Some((before, rest)) = text.split_once("${")
        && let Some((inside, after)) = rest.split_once('}')
    {
        let (name, default) = inside.split_once(":-").map_or((inside, None), |(a, b)| (a, Some(b)));
        let name = name.strip_prefix("env:").unwrap_or(name);
        let value = variable(name).filter(|value| default.is_none() || !value.is_empty());
        let value = value.or(default.map(String::from));
        expanded += before;
        expanded += &value.ok_or_else(|| format!("the variable {name} is not set"))?;
        text = after;
    }
    Ok(expanded + text)
}

/// Only a word that names a script or a package, since the others may hold a secret.
fn derive_name(words: &[String]) -> String {
    let name_in = |word: &String| {
        let file = word.rsplit('/').next()?.split(['.', '@', ':']).next()?;
        let is_launcher = LAUNCHERS.contains(&file.trim_end_matches(|c: char| c.is_ascii_digit()));
        let is_name = file.starts_with(|c: char| c.is_ascii_alphabetic())
            && file.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
        (is_name && !is_launcher).then(|| file.replace('-', "_"))
    };
    let follows_no_option = |&(at, _): &(usize, _)| {
        at == 0
            || !words[at - 1].starts_with('-')
            || ["-y", "--yes", "-m", "-u"].contains(&&*words[at - 1])
    };
    let mut candidates = words.iter().enumerate().filter(follows_no_option);
    candidates.find_map(|(_, word)| name_in(word)).unwrap_or_else(|| "server".into())
}

/// Adds a number to each derived name that another server has.
pub(super) fn number_derived_names(servers: &mut [ServerConfig]) {
    let given = servers.iter().filter(|server| !server.is_inline);
    let mut taken: HashSet<_> =
        given.map(|it| it.name.replace(|c: char| !c.is_ascii_alphanumeric(), "_")).collect();
    for server in servers.iter_mut().filter(|server| server.is_inline) {
        let base = server.name.clone();
        for number in 2.. {
            if taken.insert(server.name.clone()) {
                break;
            }
            server.name = format!("{base}_{number}");
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};
    use serde_json::json;

    use super::*;

    #[test]
    fn a_command_is_named_after_its_script_or_package() {
        for (line, name) in [
            ("npx -y @modelcontextprotocol/server-memory@1.2", "server_memory"),
            ("/usr/bin/python3.11 -u tools/crm.py --key abc", "crm"),
            ("env TOKEN=abc uvx mcp-server-git", "mcp_server_git"),
            ("node --key secret", "server"),
        ] {
            assert_eq!(ServerConfig::from_command(line).unwrap().name, name);
        }
    }

    #[test]
    fn a_bad_entry_is_named_with_its_cause() {
        for (entry, cause) in [
            (json!({}), "`command` or a `url`"),
            (json!({"command": "x", "excludeTool": ["a"]}), "excludeTool"),
            (json!({"command": "x", "args": "a"}), "args"),
            (json!({"url": "http://a", "type": "sse"}), "SSE"),
            (
                json!({"url": "http://a", "headers": {"k": "${RUNPEN_NO_SUCH}"}}),
                "RUNPEN_NO_SUCH is not set",
            ),
        ] {
            let error =
                ServerConfig::from_json(&json!({"mcpServers": {"crm": entry}})).unwrap_err();
            assert!(
                error.to_string().contains("crm") && error.to_string().contains(cause),
                "{error}"
            );
        }
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn a_value_is_never_expanded_again(before in "[a}é ]{0,4}", value in "[$a{}:-]{1,6}") {
            let variable = |name: &str| (name == "a").then(|| value.clone());
            let expanded = expand(&format!("{before}${{a}}${{b:-c}}${{env:a}}"), variable);
            prop_assert_eq!(expanded, Ok(format!("{before}{value}c{value}")));
        }

        #[test]
        fn patterns_match_as_trying_every_split_does(pattern in "[aé*]{0,6}", name in "[aé]{0,6}") {
            fn slowly(pattern: &[char], name: &[char]) -> bool {
                match pattern {
                    [] => name.is_empty(),
                    ['*', rest @ ..] => (0..=name.len()).any(|at| slowly(rest, &name[at..])),
                    [first, rest @ ..] => name.first() == Some(first) && slowly(rest, &name[1..]),
                }
            }
            let chars = |text: &str| text.chars().collect::<Vec<_>>();
            prop_assert_eq!(matches(&pattern, &name), slowly(&chars(&pattern), &chars(&name)));
        }
    }
}
