/**
 * Puts rows and rejects into staging tables, and says where they are. Only {@code DirectAppend}
 * writes to a target table, and it leaves the commit to the committer.
 */
package dev.plumline.stage;
