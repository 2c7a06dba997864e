package dev.plumline.decode;

import dev.plumline.change.Event;
import dev.plumline.config.SourceSpec;
import dev.plumline.config.TableSpec;
import dev.plumline.message.BadRecordException;
import dev.plumline.message.Message;
import dev.plumline.schema.Feed;

/**
 * Decides what a source's truncate does to a table.
 *
 * @param readers how many read the source
 */
record Truncation(SourceSpec.Input input, int readers) {
  /**
   * Whether it is applied. An appended table keeps its rows.
   *
   * @param shared whether other source tables are known to go to the table too
   * @throws BadRecordException if it must not be, or if older and newer cannot be told apart
   */
  boolean applies(Feed feed, Message.Place place, boolean shared) throws BadRecordException {
    if (!feed.spec().evolve().contains(TableSpec.Evolve.TRUNCATE)) {
      throw refusal(feed, "a truncate is applied only under evolve: [truncate]");
    }
    if (!feed.target().removes()) {
      return false;
    }
    if (feed.spec().share().withOthers()) {
      throw refusal(feed, "the table's other entries have no order against it");
    }
    if (feed.target().rules().keeps()) {
      throw refusal(feed, "stored-rows: keep changes no stored row");
    }
    if (shared
        || feed.fields().containsValue("$table")
        || feed.fields().containsValue("$schema")
        || feed.fields().containsValue("$database")) {
      throw refusal(feed, "the table holds rows of other source tables too");
    }
    // Without keys there is no state that keeps positions, or from which to send newer rows again.
    boolean keyed = feed.target().merges();
    if (keyed && feed.spec().byLogPosition()) {
      return true;
    }
    if (place.file() == Event.Change.BY_ARRIVAL && !input.keepsOrder(place.topic())) {
      throw refusal(
          feed,
          "its order against the records of other partitions is not known (%s a topic with one partition)"
              .formatted(
                  keyed ? "that needs order-by: log-position, or" : "a table without a key needs"));
    }
    if (!keyed && input.readsFiles() && !input.bounded() && readers > 1) {
      throw refusal(
          feed,
          "its order is not known for a table without a key while files are read in parallel");
    }
    return true;
  }

  /** Whether an entry's truncate may be read ahead of rows that are older. */
  boolean mayOvertake(TableSpec entry) {
    return entry.evolve().contains(TableSpec.Evolve.TRUNCATE)
        && (entry.byLogPosition() || (input.readsFiles() && readers > 1));
  }

  static BadRecordException beforeKey(String table) {
    return refusal(table, "no record has yet told the table's key");
  }

  private static BadRecordException refusal(Feed feed, String why) {
    return refusal(feed.target().id(), why);
  }

  private static BadRecordException refusal(String table, String why) {
    return new BadRecordException(
        "the source table was truncated, but %s; remove the rows from %s yourself, or with sync"
            .formatted(why, table));
  }
}
