//! The `runpen` command.

fn main() {
    std::process::exit(runpen_cli::main(std::env::args_os()));
}
