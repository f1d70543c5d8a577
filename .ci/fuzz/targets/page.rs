#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| lessoncheck_fuzz::fuzzing::page(bytes));
