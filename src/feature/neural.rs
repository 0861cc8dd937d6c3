//! A face-embedding network.
