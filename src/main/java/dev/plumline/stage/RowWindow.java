package dev.plumline.stage;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.plumline.change.Cells;
import dev.plumline.change.Event;
import dev.plumline.change.Origin;
import dev.plumline.change.Receipt;
import dev.plumline.change.Receipt.StagedColumn;
import dev.plumline.db.Server;
import dev.plumline.fold.KeyForm;
import dev.plumline.ledger.StagingName;
import dev.plumline.schema.Column;
import dev.plumline.schema.Feed;
import dev.plumline.schema.Plan;
import dev.plumline.schema.Target;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * One table's rows on their way to staging, and what the commit must know about them. {@link
 * StagingSql} has the columns.
 */
final class RowWindow {
  // The places of a staged row's values.
  private static final int SOURCE = 2;
  private static final int DELETE = 4;
  private static final int NULLS = 6;

  private final Target target;
  private final Receipt.Staged.Shape shape;
  private final Server server;
  private final boolean keyed;
  private final long after;
  private final Cells cells;
  private final byte[] bits;
  private final boolean[] valued;
  private final boolean[] nulled;
  private final boolean[] absent;
  private final boolean[] stale;
  private CopyText text = new CopyText();
  private String source = "";
  private byte[] sourceBytes = new byte[0];
  private long deletes;
  private long live;
  private long unstageable;

  RowWindow(Plan plan, Target target, Receipt.Staged.Shape shape, long after) {
    this.target = target;
    this.shape = shape;
    server = plan.server();
    keyed = StagingSql.keyed(plan, target);
    this.after = after;
    int columns = target.columns().size();
    cells = new Cells(columns);
    bits = new byte[columns];
    valued = new boolean[columns];
    nulled = new boolean[columns];
    absent = new boolean[columns];
    stale = new boolean[columns];
  }

  static Receipt.Staged.Shape shapeOf(Plan plan, Feed feed) {
    return new Receipt.Staged.Shape(
        feed.revision(), feed.target().keyNames(), KeyForm.of(plan, feed).fingerprint());
  }

  void merge(Event.Row row) {
    begin(row.origin());
    text.add(row.delete());
    text.add(row.live());
    deletes += row.delete() ? 1 : 0;
    add(row.cells(), row.live());
    if (keyed) {
      text.add(StagingSql.key(row.key()));
      addStale(row.live() ? row.stale() : null);
    }
    text.endRow();
  }

  private void addStale(@Nullable BitSet places) {
    boolean any = false;
    for (int column = 0; places != null && column < bits.length; column++) {
      boolean isStale = places.get(column) && !cells.absent(column);
      bits[column] = (byte) (isStale ? '1' : '0');
      stale[column] |= isStale;
      any |= isStale;
    }
    addBits(any);
  }

  private void addBits(boolean any) {
    if (any) {
      text.add(bits, 0, bits.length);
    } else {
      text.addNull();
    }
  }

  void append(Event.Change change) {
    begin(change.origin());
    text.add(Math.max(0, change.file()));
    text.add(change.part());
    add(change.cells(), true);
    if (target.keyless()) {
      text.add(change.delete());
      text.add(!change.delete());
      deletes += change.delete() ? 1 : 0;
      live -= change.delete() ? 1 : 0;
    }
    text.endRow();
  }

  private void begin(Origin origin) {
    if (!origin.source().equals(source)) {
      source = origin.source();
      sourceBytes = server.storable(source).getBytes(UTF_8);
    }
    text.beginRow();
    text.add(after);
    text.add(sourceBytes, 0, sourceBytes.length);
    text.add(origin.number());
  }

  private void add(byte[] encoded, boolean isLive) {
    cells.over(encoded);
    boolean anyNull = false;
    for (int column = 0; isLive && column < bits.length; column++) {
      bits[column] = '0';
      if (cells.hasValue(column)) {
        valued[column] = true;
      } else if (cells.absent(column)) {
        absent[column] = true;
      } else {
        nulled[column] = true;
        bits[column] = '1';
        anyNull = true;
      }
    }
    addBits(anyNull);
    for (int column = 0; column < bits.length; column++) {
      if (cells.hasValue(column)) {
        text.add(encoded, cells.from(column), cells.to(column));
      } else {
        text.addNull();
      }
    }
    live += isLive ? 1 : 0;
  }

  /**
   * Turns rows, given by their places with a reason each, into rejects. A merged one leaves its
   * key, so that a delete still holds and a later commit knows of the refusal.
   */
  List<Event.Reject> remove(Map<Integer, String> reasons) {
    List<Event.Reject> rejects = new ArrayList<>();
    CopyText all = text;
    text = new CopyText();
    for (int row = 0; row < all.rows(); row++) {
      List<@Nullable String> values = all.values(row);
      String reason = reasons.get(row);
      if (reason != null) {
        String origin = values.get(SOURCE) + values.get(SOURCE + 1);
        var note = new Event.Note(0, Long.MAX_VALUE, 0, null);
        boolean isDelete = target.keyless() && "f".equals(values.get(values.size() - 1));
        rejects.add(
            new Event.Reject(
                target.id(),
                origin,
                reason,
                json(values),
                null,
                isDelete ? null : note,
                List.of()));
        live -= isDelete ? 0 : 1;
        unstageable++;
        if (!target.merges()) {
          continue;
        }
        values.set(DELETE + 1, "f");
        IntStream.range(0, bits.length)
            .filter(column -> !target.key().contains(column))
            .filter(column -> !target.columns().get(column).hidden())
            .forEach(column -> values.set(NULLS + 1 + column, null));
      }
      text.beginRow();
      values.subList(1, values.size()).forEach(text::add);
      text.endRow();
    }
    return rejects;
  }

  private String json(List<@Nullable String> values) {
    ObjectNode record = JsonNodeFactory.instance.objectNode();
    String given = values.get(NULLS);
    for (int column = 0; column < bits.length; column++) {
      String value = values.get(NULLS + 1 + column);
      if (value != null || (given != null && given.charAt(column) == '1')) {
        record.put(target.columns().get(column).name(), value);
      }
    }
    return record.toString();
  }

  CopyText text() {
    return text;
  }

  /** Lets the text go to disk, and come back. Its last row does not stay on the heap either. */
  void setText(CopyText rows) {
    text = rows;
    cells.over(new byte[0]);
  }

  Target target() {
    return target;
  }

  List<StagedColumn> columns() {
    List<StagedColumn> columns = new ArrayList<>();
    for (int i = 0; i < bits.length; i++) {
      Column column = target.columns().get(i);
      columns.add(
          new StagedColumn(
              column.name(), column.type().name(), valued[i], nulled[i], absent[i], stale[i]));
    }
    return columns;
  }

  Receipt.Staged receipt(StagingName staging, long firstId) {
    return new Receipt.Staged(
        target.id(),
        target.rules().share().number(),
        staging.toString(),
        after,
        firstId,
        firstId + text.rows() - 1,
        deletes,
        live,
        keyed,
        unstageable,
        columns(),
        shape);
  }
}
