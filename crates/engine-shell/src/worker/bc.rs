//! `bc`'s arithmetic, exactly. The original works in floating point and only in base ten, so a
//! program that needs more than this has halts the line.

use std::collections::HashMap;

use bashkit::{Builtin, BuiltinContext, ExecResult, Result, async_trait};
use runtime_core::BigInt;

use super::halt::halt;

/// With the backslash and the line feed that end a line which goes on.
const LINE_LENGTH: usize = 70;
const OPTIONS: [&str; 6] = ["-l", "-lq", "-q", "-ql", "--mathlib", "--quiet"];

pub(super) struct Bc;

#[async_trait]
impl Builtin for Bc {
    async fn execute(&self, ctx: BuiltinContext<'_>) -> Result<ExecResult> {
        let scale = if ctx.args.iter().any(|arg| arg.contains('l')) { 20 } else { 0 };
        let is_plain = ctx.args.iter().all(|arg| OPTIONS.contains(&arg.as_str()));
        let program =
            str::from_utf8(ctx.stdin_bytes().unwrap_or_default()).ok().filter(|_| is_plain);
        let printed = program.and_then(|program| run(&program.replace("\\\n", ""), scale)).ok_or_else(|| {
            halt(
                "bc: the program has an error, or needs more than decimal arithmetic, variables \
                 and sqrt on standard input (use python3, awk or printf)",
            )
        })?;
        let length = ctx.env.get("BC_LINE_LENGTH").and_then(|length| length.parse().ok());
        let width = match length {
            Some(0) => usize::MAX,
            Some(length @ 3..) => length - 2,
            _ => LINE_LENGTH - 2,
        };
        let wrapped = |line: &str| {
            let pieces: Vec<_> =
                line.as_bytes().chunks(width).map(String::from_utf8_lossy).collect();
            pieces.join("\\\n") + "\n"
        };
        Ok(ExecResult::ok(printed.lines().map(wrapped).collect::<String>()))
    }
}

/// `None` for anything but arithmetic and assignments, and for an error.
fn run(program: &str, scale: u32) -> Option<String> {
    let (mut names, mut printed) =
        (HashMap::from([("scale", Number::whole(scale))]), String::new());
    let statements =
        program.lines().flat_map(|line| line.split('#').take(1)).flat_map(|line| line.split(';'));
    for statement in statements.map(str::trim).filter(|text| !text.is_empty()) {
        if statement == "quit" {
            break;
        }
        let mut reader = Reader { rest: statement, names: &names };
        let name = reader.name().filter(|_| !reader.eat("==") && reader.eat("="));
        if name.is_none() {
            reader.rest = statement;
        }
        let value = reader.expression(0).filter(|_| reader.rest.trim().is_empty())?;
        match name {
            Some("ibase" | "obase") => return None,
            Some(name) => drop(names.insert(name, value)),
            None => printed += &(value.text() + "\n"),
        }
    }
    Some(printed)
}

/// `digits` over ten to the power of `scale`.
#[derive(Clone)]
struct Number {
    digits: BigInt,
    scale: u32,
}

impl Number {
    fn whole(value: impl Into<BigInt>) -> Self {
        Self { digits: value.into(), scale: 0 }
    }

    /// With this many places, truncated.
    fn at(&self, scale: u32) -> Self {
        let power = BigInt::from(10).pow(scale.abs_diff(self.scale));
        Self {
            digits: if scale < self.scale { &self.digits / power } else { &self.digits * power },
            scale,
        }
    }

    fn times(&self, other: &Self) -> Self {
        Self { digits: &self.digits * &other.digits, scale: self.scale + other.scale }
    }

    fn over(&self, other: &Self, scale: u32) -> Option<Self> {
        Some(Self {
            digits: self.at(scale + other.scale).digits.checked_div(&other.digits)?,
            scale,
        })
    }

    fn apply(&self, operator: &str, other: &Self, scale: u32) -> Option<Self> {
        let widest = self.scale.max(other.scale);
        let (a, b) = (self.at(widest).digits, other.at(widest).digits);
        Some(match operator {
            "+" => Self { digits: a + b, scale: widest },
            "-" => Self { digits: a - b, scale: widest },
            "*" => self.times(other).at((self.scale + other.scale).min(scale.max(widest))),
            "/" => self.over(other, scale)?,
            "%" => self.apply("-", &self.over(other, scale)?.times(other), scale)?,
            "^" => {
                let exponent = i32::try_from(other.at(0).digits).ok()?;
                let count = exponent.unsigned_abs();
                let power =
                    Self { digits: self.digits.pow(count), scale: self.scale.checked_mul(count)? };
                match exponent < 0 {
                    true => Self::whole(1).over(&power, scale)?,
                    false => power.at(power.scale.min(scale.max(self.scale))),
                }
            }
            "!=" => Self::whole(a != b),
            _ => Self::whole(operator.contains(if a < b {
                '<'
            } else if a > b {
                '>'
            } else {
                '='
            })),
        })
    }

    fn text(&self) -> String {
        let places = self.scale as usize;
        let digits = format!("{:0>places$}", self.digits.magnitude().to_string());
        let (whole, fraction) = digits.split_at(digits.len() - places);
        let sign = if self.digits < BigInt::ZERO { "-" } else { "" };
        match places {
            _ if self.digits == BigInt::ZERO => "0".into(),
            0 => format!("{sign}{whole}"),
            _ => format!("{sign}{whole}.{fraction}"),
        }
    }
}

/// From the loosest to the tightest.
const OPERATORS: [&[&str]; 4] =
    [&["==", "!=", "<=", ">=", "<", ">"], &["+", "-"], &["*", "/", "%"], &["^"]];

struct Reader<'p, 'n> {
    rest: &'p str,
    names: &'n HashMap<&'p str, Number>,
}

impl<'p> Reader<'p, '_> {
    fn eat(&mut self, token: &str) -> bool {
        self.rest.trim_start().strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn take(&mut self, wanted: impl Fn(char) -> bool) -> &'p str {
        let rest = self.rest.trim_start();
        let taken;
        (taken, self.rest) = rest.split_at(rest.find(|c| !wanted(c)).unwrap_or(rest.len()));
        taken
    }

    fn name(&mut self) -> Option<&'p str> {
        let starts = self.rest.trim_start().starts_with(|c: char| c.is_ascii_lowercase());
        starts.then(|| self.take(|c| c.is_ascii_alphanumeric() || c == '_'))
    }

    fn scale(&self) -> Option<u32> {
        u16::try_from(self.names["scale"].at(0).digits).ok().map(u32::from)
    }

    fn expression(&mut self, level: usize) -> Option<Number> {
        let Some(operators) = OPERATORS.get(level) else { return self.operand() };
        let mut value = self.expression(level + 1)?;
        while let Some(operator) = operators.iter().find(|operator| self.eat(operator)) {
            let right = self.expression(if *operator == "^" { level } else { level + 1 })?;
            value = value.apply(operator, &right, self.scale()?)?;
        }
        Some(value)
    }

    fn operand(&mut self) -> Option<Number> {
        if self.eat("-") {
            return self.operand().map(|value| Number { digits: -value.digits, ..value });
        } else if self.eat("(") {
            return self.expression(0).filter(|_| self.eat(")"));
        }
        match self.name() {
            Some("sqrt") => {
                let value = self.operand().filter(|value| value.digits >= BigInt::ZERO)?;
                let scale = self.scale()?.max(value.scale);
                Some(Number { digits: value.at(2 * scale).digits.sqrt(), scale })
            }
            Some(name) => self.names.get(name).cloned(),
            None => {
                let text = self.take(|c| c.is_ascii_digit() || c == '.');
                let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
                Some(Number {
                    digits: format!("{whole}{fraction}").parse().ok()?,
                    scale: fraction.len() as u32,
                })
            }
        }
    }
}
