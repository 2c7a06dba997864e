/**
 * Reads a job file of any dialect into a checked {@code JobSpec}. It connects to no database or
 * broker.
 */
package dev.plumline.jobfile;
