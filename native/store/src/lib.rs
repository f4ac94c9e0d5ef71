//! Disk, the three clouds and Hadoop behind one trait.
