//! dual_tree
