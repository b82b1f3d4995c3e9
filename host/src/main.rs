/// It keeps freed memory and asks for huge pages. Without that, a fifth of a short run is page faults.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    hcpinn::internals::main()
}
