//! `setup` and the files that a student already has.
