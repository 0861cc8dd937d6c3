//! block_dct
