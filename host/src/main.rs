fn main() -> std::process::ExitCode {
    hcpinn::internals::main()
}
