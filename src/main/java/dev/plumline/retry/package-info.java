/**
 * Feeds rejects through the job's rules again, beside a running job or without one. It runs in the
 * command's own process, needs no Flink cluster, and prints nothing.
 */
package dev.plumline.retry;
