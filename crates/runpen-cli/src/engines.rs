//! `runpen engines`.

use runpen::{ENGINES, EngineInfo, Stream};
use serde::Serialize;

use crate::failure::{Failure, Result};
use crate::report::print_json;
use crate::terminal::print;

#[derive(Serialize)]
struct Row {
    name: &'static str,
    language: &'static str,
    reach: &'static str,
    available: bool,
    about: String,
}

impl Row {
    fn new(engine: &EngineInfo) -> Self {
        let name = engine.name;
        let about = engine.about;
        let (available, about) = match engine.is_compiled_in() {
            #[cfg(feature = "subprocess")]
            true if engine.reach == runpen::Reach::Host => {
                match runpen::subprocess::pool(engine.language).probe() {
                    Ok((program, held)) => (true, format!("{}, held by {held}", program.display())),
                    Err(error) => (false, format!("{about} ({error})")),
                }
            }
            true => (true, about.into()),
            false => (false, format!("{about} (build with the feature `{name}`)")),
        };
        Self {
            name,
            language: engine.language.name(),
            reach: engine.reach.name(),
            available,
            about,
        }
    }
}

pub(crate) fn list(json: bool) -> Result<i32> {
    let rows: Vec<_> = ENGINES.iter().map(Row::new).collect();
    if json {
        return print_json(&rows).map(|()| 0);
    }
    let line = |[name, language, reach, available, about]: [&str; 5]| {
        format!("{name:<12}{language:<12}{reach:<11}{available:<11}{about}\n")
    };
    let mut table = line(["ENGINE", "LANGUAGE", "REACH", "AVAILABLE", "ABOUT"]);
    for row in &rows {
        table += &line([
            row.name,
            row.language,
            row.reach,
            if row.available { "yes" } else { "no" },
            &row.about,
        ]);
    }
    print(Stream::Stdout, table.as_bytes()).map(|()| 0).map_err(Failure::output)
}
