package dev.plumline.decode;

import dev.plumline.change.Event;
import dev.plumline.config.TableSpec;
import dev.plumline.message.BadRecordException;
import dev.plumline.schema.Destination;
import dev.plumline.schema.Feed;
import dev.plumline.schema.SourceTable;
import java.io.Closeable;
import java.io.Serializable;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The target's tables as they are now, for one decoder. A {@link BadRecordException} says why a
 * table can take no record for the time being. As it stands, this keeps to the plan.
 */
public interface Shapes extends Closeable {
  /** Makes one for each of a job's decoders. */
  interface Factory extends Serializable {
    Shapes open();
  }

  /** The source table that this one is a partition of; else itself. */
  default SourceTable root(SourceTable source) {
    return source;
  }

  /** The table that an entry's name stands for. */
  default Optional<Destination> locate(TableSpec entry, SourceTable source) {
    return Optional.empty();
  }

  /**
   * The feed of a destination that has none yet; empty if the table is not there, or if its key is
   * for the source to tell and this row cannot.
   */
  default Optional<Feed> open(Destination destination, Sample row) throws BadRecordException {
    return Optional.empty();
  }

  /** The very same feed if its table has not changed; empty if the table is gone. */
  default Optional<Feed> current(Feed feed) throws BadRecordException {
    return Optional.of(feed);
  }

  /** Null if the destination's entry allows no DDL. */
  default @Nullable Fitter fitter(Destination destination, Consumer<String> warn) {
    return null;
  }

  /** The names of the other source tables than this one that commits have noted for a table. */
  default List<String> otherSources(String table, SourceTable source) {
    return List.of();
  }

  /** Whether any table has come or gone since the last call. */
  default boolean tablesChanged() {
    return false;
  }

  /**
   * The markers that were {@link Event.Settled} since the last call, after the shapes that their
   * rows need. Those have no number.
   */
  default List<Event> settled() {
    return List.of();
  }

  /** Any thread may call this, to end a wait. */
  @Override
  default void close() {}
}
