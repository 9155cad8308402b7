//! An agent's tool loop: the model is offered the tools, calls one, reads the reply, and goes on.

use runpen::agent::Agent;
use runpen::{Tool, ToolError};
use serde_json::{Value, json};

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Lookup {
    /// The customer's number.
    customer: u32,
}

async fn get_orders(Lookup { customer }: Lookup) -> Result<Vec<u32>, ToolError> {
    match customer {
        1 => Ok(vec![10, 20]),
        2 => Ok(vec![12]),
        _ => Err(ToolError::new("no such customer")),
    }
}

/// Stands in for a language model: it makes a mistake, reads the error, and corrects it.
fn model(_tools: &[Value], replies: &[String]) -> Option<(&'static str, Value)> {
    let code = match replies.last() {
        None => "tools.get_orders(customer=0)",
        Some(reply) if reply.contains("no such customer") => {
            "sum(sum(tools.get_orders(customer=n)) for n in (1, 2))"
        }
        Some(_) => return None,
    };
    Some(("run_code", json!({"code": code})))
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), runpen::Error> {
    let orders = Tool::typed("get-orders", "A customer's order totals.", get_orders);
    let agent = Agent::new(runpen::builder().tool(orders.returns::<Vec<u32>>()).build()?);

    let tools: Vec<_> = agent.tools().await.iter().map(|tool| tool.to_anthropic()).collect();
    let mut replies = Vec::new();
    while let Some((name, arguments)) = model(&tools, &replies) {
        replies.push(agent.call(name, arguments).await.text);
    }
    assert_eq!(replies[1], "value: 42");
    Ok(())
}
