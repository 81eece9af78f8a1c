//! Keeps glibc's allocator from holding on to memory. Other allocators need no help.

#![allow(unsafe_code)]

/// By default there are up to eight heaps for each core, and they come to keep buffers of any size.
/// Call this before any thread is started.
pub(crate) fn limit() {
    #[cfg(target_env = "gnu")]
    // SAFETY: this only reads and sets numbers.
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, 2 * libc::sysconf(libc::_SC_NPROCESSORS_ONLN) as i32);
        libc::mallopt(libc::M_MMAP_THRESHOLD, 3 << 20);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 512 << 10);
    }
}

/// Returns to the system what an update has used and freed.
pub(crate) fn trim() {
    #[cfg(target_env = "gnu")]
    // SAFETY: this touches only free memory, under the allocator's own locks.
    unsafe {
        libc::malloc_trim(0);
    }
}
