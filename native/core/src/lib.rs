//! Options, paths, planning and reading. Knows no JVM.
