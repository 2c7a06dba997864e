/**
 * Follows the target's tables while a job runs: reads their shapes again for the decoders and the
 * committer. It knows the work schema, and nothing of Flink.
 */
package dev.plumline.follow;
