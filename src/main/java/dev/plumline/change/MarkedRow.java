package dev.plumline.change;

import org.jspecify.annotations.Nullable;

/**
 * The row of a merged table that a rejected record is about, and the record's place among its
 * others. The fields are those of {@link Event.Change}.
 *
 * @param form the fingerprint of how its key and order were written
 * @param order null if that could not be read
 */
public record MarkedRow(
    String feed,
    long keyspace,
    long form,
    byte[] key,
    byte @Nullable [] order,
    long file,
    Origin origin,
    int part) {
  public static final StoredJson<MarkedRow> FORMAT = new StoredJson<>("A marker", MarkedRow.class);

  /** A change to it, at the record's place. */
  public Event.Change change(int table, boolean delete, byte[] cells) {
    byte[] known = order == null ? new byte[0] : order;
    return new Event.Change(table, keyspace, delete, key, known, file, origin, part, cells, 0);
  }
}
