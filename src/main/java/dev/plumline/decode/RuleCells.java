package dev.plumline.decode;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.plumline.change.Cells;
import dev.plumline.config.TableSpec.OnDelete;
import dev.plumline.format.ValueEncoding.Stored;
import dev.plumline.message.BadRecordException;
import dev.plumline.message.Envelope.Op;
import dev.plumline.schema.Column;
import dev.plumline.schema.Feed;
import dev.plumline.schema.RowRules;
import dev.plumline.schema.Target;
import dev.plumline.value.Bytes;
import java.time.Instant;
import java.util.List;

/** Adds to a change the cells that its feed's {@link RowRules} call for. */
final class RuleCells {
  private static final byte[] TRUE = "true".getBytes(US_ASCII);
  private static final byte[] FALSE = "false".getBytes(US_ASCII);
  private static final byte[] COMMIT_TIME = RowRules.COMMIT_TIME.getBytes(US_ASCII);

  /** The place of the mark column, which no field fills; or -1. */
  final int mark;

  private final Feed feed;
  private final FeedMapping mapping;
  private final OnDelete onDelete;
  private final int[] version;
  private final int[] deleteVersion;
  private final int snapshot;
  private final int upsert;
  private final Bytes value = new Bytes();

  RuleCells(Feed feed, FeedMapping mapping) {
    this.feed = feed;
    this.mapping = mapping;
    RowRules rules = feed.target().rules();
    List<Column> columns = feed.target().columns();
    onDelete = rules.onDelete();
    mark = rules.mark() == null ? -1 : columns.indexOf(rules.mark());
    version = rules.version().stream().mapToInt(columns::indexOf).toArray();
    deleteVersion = rules.deleteVersion().stream().mapToInt(columns::indexOf).toArray();
    snapshot = rules.snapshot().map(columns::indexOf).orElse(-1);
    upsert = rules.upsert().map(columns::indexOf).orElse(-1);
  }

  /** For a record that gives a row. */
  void addToUpsert(RecordValues values, RowFields row, Op op, Bytes cells)
      throws BadRecordException {
    if (upsert >= 0) {
      append(cells, upsert, TRUE);
    }
    if (mark >= 0 && marksWithFlag()) {
      append(cells, mark, FALSE);
    } else if (mark >= 0) {
      Cells.appendNull(cells, mark);
    }
    if (snapshot >= 0 && values.isSnapshot()) {
      values.read(mapping.columns[version[0]], row, op, value);
      append(cells, snapshot, value.toArray());
    }
  }

  /** The cells of a delete, from those of its key. */
  byte[] ofDelete(RecordValues values, RowFields row, Op op, byte[] key) throws BadRecordException {
    if (version.length == 0 && !onDelete.soft()) {
      return key;
    }
    Bytes cells = new Bytes().append(key);
    addVersion(values, row, op, cells);
    Target target = feed.target();
    if (onDelete == OnDelete.MARK) {
      requireMark();
      append(cells, mark, marksWithFlag() ? TRUE : time(values));
    }
    for (int place = 0; onDelete == OnDelete.CLEAR && place < mapping.columns.length; place++) {
      if (!target.key().contains(place)) {
        Cells.appendNull(cells, place);
      }
    }
    return cells.toArray();
  }

  private void addVersion(RecordValues values, RowFields row, Op op, Bytes cells)
      throws BadRecordException {
    for (int i = 0; i < version.length; i++) {
      if (values.read(mapping.columns[version[i]], row, op, value) == Stored.VALUE) {
        Cells.append(cells, deleteVersion[i], value.array(), 0, value.length());
      } else {
        Cells.appendNull(cells, deleteVersion[i]);
      }
    }
  }

  private void requireMark() throws BadRecordException {
    if (mark < 0) {
      throw new BadRecordException(
          "the delete cannot be marked, since %s has no column %s; add it as a boolean or a timestamp"
              .formatted(feed.id(), feed.spec().markColumn()));
    }
  }

  private boolean marksWithFlag() {
    return mapping.columns[mark].target().is("bool");
  }

  /** An exported row is written before its commit, so it takes the time at which it was read. */
  private byte[] time(RecordValues values) throws BadRecordException {
    if (values.millis() <= 0 && feed.spec().export() == null) {
      return COMMIT_TIME;
    }
    long millis = values.millis() > 0 ? values.millis() : System.currentTimeMillis();
    values.store(Instant.ofEpochMilli(millis).toString(), mapping.columns[mark], value);
    return value.toArray();
  }

  private static void append(Bytes cells, int place, byte[] stored) {
    Cells.append(cells, place, stored, 0, stored.length);
  }
}
