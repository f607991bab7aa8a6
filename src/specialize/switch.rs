//! Turns the shortcuts off, so that tests can compare them with the general path.

#[cfg(feature = "shortcut_switch")]
thread_local! {
    static IS_ENABLED: std::cell::Cell<bool> = const { std::cell::Cell::new(true) };
}

/// Whether shortcuts may be taken. Without the `shortcut_switch` feature, this is a constant.
#[inline(always)]
pub(crate) fn is_enabled() -> bool {
    #[cfg(feature = "shortcut_switch")]
    return IS_ENABLED.get();
    #[cfg(not(feature = "shortcut_switch"))]
    true
}

/// Runs `run` on this thread with every shortcut turned off, and the fast paths for columns too.
///
/// This is for tests: the results must be the same, only slower. The `shortcut_switch` feature
/// that provides it slows every read and write, so leave it out of production builds.
///
/// ```
/// let schema = r#"{"type": "array", "items": "int"}"#.parse()?;
/// let read = || avro_serde::from_slice::<Vec<i32>>(&[4, 2, 4, 0], &schema);
/// assert_eq!(avro_serde::without_shortcuts(read)?, read()?);
/// # Ok::<(), avro_serde::Error>(())
/// ```
#[cfg(feature = "shortcut_switch")]
pub fn without_shortcuts<T>(run: impl FnOnce() -> T) -> T {
    struct Restore(bool);

    impl Drop for Restore {
        fn drop(&mut self) {
            IS_ENABLED.set(self.0);
        }
    }

    let _outer = Restore(IS_ENABLED.replace(false));
    run()
}
