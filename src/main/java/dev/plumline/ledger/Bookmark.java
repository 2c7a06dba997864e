package dev.plumline.ledger;

import dev.plumline.change.Positions;
import java.util.Set;

/**
 * How far the source had been read at a checkpoint.
 *
 * @param whole whether it has every position, and not only those that moved since the one before
 * @param unfinishedExports the tables that had rows in export files that were not yet closed
 */
public record Bookmark(boolean whole, Positions positions, Set<String> unfinishedExports) {}
