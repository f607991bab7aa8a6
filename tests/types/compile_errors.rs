//! What the derive refuses, and where it points.

#[test]
fn mistakes_are_refused_at_their_token_with_the_fix() {
    trybuild::TestCases::new().compile_fail("tests/ui/*.rs");
}
