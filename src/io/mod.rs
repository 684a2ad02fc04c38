//! Files and pictures, each behind a cargo feature.
