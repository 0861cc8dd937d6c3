//! galleries
