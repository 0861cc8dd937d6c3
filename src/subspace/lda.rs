//! lda
