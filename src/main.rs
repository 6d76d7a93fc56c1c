//! The `tacit` binary. The commands are in `tacit::cli`.

fn main() -> std::process::ExitCode {
    tacit::cli::main()
}
