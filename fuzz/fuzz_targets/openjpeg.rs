#![no_main]

libfuzzer_sys::fuzz_target!(|file: &[u8]| coeface_fuzz::check_fence(file));
