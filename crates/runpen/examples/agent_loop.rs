//! An agent's tool loop: the model gets the tools' stubs, writes code, reads the result, and goes on.

use runpen::{EvalArgs, Language, Tool, ToolError, Value};

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Lookup {
    /// The customer's number.
    customer: u32,
}

/// Stands in for a language model: it makes a mistake, reads the error, and corrects it.
fn model(transcript: &str) -> &'static str {
    if transcript.contains("no such customer") {
        "sum(sum(tools.get_orders(customer=n)) for n in (1, 2))"
    } else {
        "import tools\ntools.get_orders(customer=0)"
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let orders =
        Tool::typed("get-orders", "A customer's order totals.", async |Lookup { customer }| {
            match customer {
                1 => Ok(vec![10, 20]),
                2 => Ok(vec![12]),
                _ => Err(ToolError::new("no such customer")),
            }
        });
    let workspace = runpen::builder().tool(orders).build()?;

    let mut transcript =
        format!("Total all orders, in Python, with:\n{}", workspace.tool_stubs(Language::Python));
    let mut answer = None;
    for _turn in 0..3 {
        let call = EvalArgs::new(model(&transcript)).session("conversation-1");
        let result = workspace.eval(Language::Python, call).await?;
        transcript += &(result.stdout_text() + result.stderr_text());
        answer = result.value;
        if answer.is_some() {
            break;
        }
    }
    workspace.close().await;
    println!("{transcript}");
    assert_eq!(answer, Some(Value::Int(42)));
    Ok(())
}
