//! Finds faces that a gallery holds twice.
