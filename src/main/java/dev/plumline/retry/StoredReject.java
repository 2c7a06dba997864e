package dev.plumline.retry;

import dev.plumline.message.RejectContext;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * A reject with its note.
 *
 * @param id its {@code rejected_at}
 * @param table empty if it belongs to none
 * @param noted false if what follows {@code raw} was told from the reject alone
 * @param context null for a row that the database refused
 * @param edited whether a reader's record has been changed since
 * @param deletes whether a refused row was to remove the stored one first
 * @param live whether it was to leave a row
 */
record StoredReject(
    Instant id,
    String table,
    String origin,
    String reason,
    String record,
    byte @Nullable [] raw,
    boolean noted,
    @Nullable RejectContext context,
    boolean edited,
    boolean deletes,
    boolean live) {}
