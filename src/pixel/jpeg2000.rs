//! jpeg2000
