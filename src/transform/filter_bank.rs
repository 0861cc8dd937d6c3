//! filter_bank
