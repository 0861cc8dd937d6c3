//! wavelet
