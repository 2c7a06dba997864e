package dev.plumline.fold;

import dev.plumline.change.ByteReader;
import dev.plumline.change.Event.Change;
import dev.plumline.change.Origin;
import dev.plumline.format.Dialect;
import dev.plumline.value.Bytes;
import java.util.Arrays;
import java.util.function.BiConsumer;

/**
 * Gives versions to records that go by their arrival from Kafka.
 *
 * <p>A message that changes a key is in the new key's partition. So the delete of the old key races
 * with that key's own records, and arrival says nothing of their order. Where such a pair meets,
 * the producer's clock decides, if the messages have one. Any other record is the key's latest,
 * whatever its clock says.
 *
 * <p>A version is: any clock, as {@link Change#CLOCK} tells; the count of arrival; and one more
 * byte for the delete of an old key.
 */
final class KeyChanges {
  private final Layers latest = new Layers();
  private final ByteReader reader = new ByteReader();
  private final Bytes version = new Bytes();
  private final Versions versions;
  private final BiConsumer<Change, Origin> inDoubt;

  /** {@code inDoubt} hears of each change that nothing orders against the record of an origin. */
  KeyChanges(Versions versions, BiConsumer<Change, Origin> inDoubt) {
    this.versions = versions;
    this.inDoubt = inDoubt;
  }

  static String warning(String table, Dialect dialect) {
    return "%s: a key was changed, and the old key has records in another Kafka partition, in an order that is not known, so its row may be wrong; the log names them. %s"
        .formatted(table, dialect.keyChangeAdvice());
  }

  Bytes version(Change change, Folded before) {
    byte[] clock = change.order();
    byte[] row = before.bytes();
    version.clear().append(clock);
    if (latest.over(row, before.from(), row.length).next()) {
      reader.over(row).skip(latest.versionFrom);
      if (row[latest.versionFrom] == Change.CLOCK) {
        reader.skip(1);
        reader.skip(reader.varintAsInt());
      }
      int clockTo = reader.position();
      reader.skip(reader.varintAsInt());
      boolean raced =
          (change.vacates() || reader.position() < latest.versionTo)
              && !change.origin().source().equals(before.origin().source())
              && !before.origin().equals(Folded.NOTHING.origin());
      int order = Arrays.compareUnsigned(clock, 0, clock.length, row, latest.versionFrom, clockTo);
      boolean told = clock.length > 0 && order != 0;
      if (raced && !told) {
        inDoubt.accept(change, before.origin());
      }
      if (order < 0 && !(raced && told)) {
        version.clear().append(row, latest.versionFrom, clockTo);
      }
    }
    version.appendSortable(versions.nextArrival());
    return change.vacates() ? version.append(0) : version;
  }
}
