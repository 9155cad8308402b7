//! Warns of secrets in the build's environment. The build script of `rustpython-vm` copies all of
//! it into the executable, and nothing that depends on that crate can prevent it.

const SECRET_WORDS: [&str; 5] = ["CREDENTIAL", "KEY", "PASSWORD", "SECRET", "TOKEN"];

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let names = std::env::vars_os().map(|(name, _)| name.to_string_lossy().into_owned());
    let secrets: Vec<_> = names
        .filter(|name| SECRET_WORDS.iter().any(|word| name.to_uppercase().contains(word)))
        .collect();
    if !secrets.is_empty() {
        println!(
            "cargo::warning=rustpython-vm copies its build's environment into the executable, and \
             this one has {}. Before you share the executable, run `cargo clean -p rustpython-vm` \
             and build without them",
            secrets.join(", ")
        );
    }
}
