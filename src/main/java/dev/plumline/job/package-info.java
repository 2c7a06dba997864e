/**
 * Checks a job, decides where it starts, and wires its operators; {@code Launch} is the diagram. It
 * is the same on a cluster and in a local run, and prints nothing.
 */
package dev.plumline.job;
