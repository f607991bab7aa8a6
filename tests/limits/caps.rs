//! The caps that the other tests rely on.

use crate::confine::{confined, confined_to};

#[test]
#[should_panic(expected = "memory allocation of")]
fn the_cap_on_memory_holds() {
    confined(|| drop(std::hint::black_box(vec![1u8; 300 << 20])));
}

#[test]
#[should_panic(expected = "signal")]
fn the_cap_on_time_holds() {
    confined_to(1, 256, || {
        loop {
            std::hint::spin_loop();
        }
    });
}
