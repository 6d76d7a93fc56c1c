//! The `tacit` binary. The commands are in `tacit::cli`.

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    tacit::cli::main()
}
