//! The shared library: JNI and C exports.
