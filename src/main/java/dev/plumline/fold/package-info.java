/**
 * Keeps the latest value of each column of each key. {@link dev.plumline.fold.Fold} is the rule,
 * with no Flink in it. Knows nothing of the database or of commits.
 */
package dev.plumline.fold;
