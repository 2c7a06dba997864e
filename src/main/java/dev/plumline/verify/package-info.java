/**
 * Compares the job's tables with {@code upstream}, and mends them, beside a running job or without
 * one. It runs in the command's own process, needs no Flink cluster, and prints nothing.
 */
package dev.plumline.verify;
