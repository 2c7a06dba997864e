/**
 * Follows the target's tables while a job runs: reads their shapes again for the decoders and the
 * committer. It knows the work schema, and nothing of Flink.
 */
@NullMarked
package dev.plumline.follow;

import org.jspecify.annotations.NullMarked;
