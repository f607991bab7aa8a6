fn main() -> Result<(), avro_serde_cli::Error> {
    avro_serde_cli::Config::default().build(["schemas"], "schemas.rs")
}
