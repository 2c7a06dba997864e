package dev.plumline.decode;

import static java.util.Objects.requireNonNull;

import dev.plumline.change.Event;
import dev.plumline.change.JobFailure;
import dev.plumline.change.Origin;
import dev.plumline.config.SourceSpec;
import dev.plumline.config.TableSpec;
import dev.plumline.db.Waits;
import dev.plumline.format.Dialect;
import dev.plumline.format.SourceFormat.Trait;
import dev.plumline.format.ValueEncoding;
import dev.plumline.format.cdc.QueryValues;
import dev.plumline.message.BadRecordException;
import dev.plumline.message.Envelope;
import dev.plumline.message.Envelope.Edit;
import dev.plumline.message.Envelope.Op;
import dev.plumline.message.JsonDocument;
import dev.plumline.message.JsonValue;
import dev.plumline.message.Message;
import dev.plumline.message.RejectContext;
import dev.plumline.message.Rejects;
import dev.plumline.schema.Column;
import dev.plumline.schema.Feed;
import dev.plumline.schema.Plan;
import dev.plumline.schema.Routing;
import dev.plumline.schema.SourceTable;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Turns messages into changes and rejects, and counts what it sees. One thread uses a decoder. */
public final class Decoder {
  /** The parts of a line's first record. Each further one has {@link #partsPerRecord}. */
  private static final int PARTS_OF_FIRST = 1 << 21;

  private static final int MOST_EARLY_TRUNCATES = 100;

  private final SourceSpec source;
  private final boolean cdc;
  private final Dialect dialect;
  private final SourceSpec.@Nullable SessionZone mysqlZone;
  private final Router router;
  private final @Nullable Partitions partitions;

  private final FollowedTables tables;
  private final Truncation truncation;
  private final boolean takesAll;
  private final int partsPerRecord;

  private final JsonDocument flatRow = new JsonDocument();
  private final List<Event.Change> vacated = new ArrayList<>();

  private final List<Event> held = new ArrayList<>();
  private final Deque<Early> early = new ArrayDeque<>();

  // Totals for the metrics, which no tally resets.
  long records;
  long skipped;

  private long talliedRecords;
  private long talliedSkipped;
  private long furtherRows;
  private long oldestMillis;
  private boolean exhausted;

  /** The source table of the record at hand. */
  private SourceTable from = new SourceTable("", null, null, null);

  /** A truncate that was read before its table was made, perhaps from rows that are older. */
  private record Early(
      FollowedTable table, SourceTable source, Message.Json message, long interval) {}

  /** One of so many decoders. */
  public record Subtask(int index, int count) {}

  /** The only decoder, for tables that stay as they were planned. */
  public Decoder(Plan plan) {
    this(plan, Shapes.PLANNED, new Subtask(0, 1));
  }

  public Decoder(Plan plan, Shapes shapes, Subtask subtask) {
    takesAll = plan.takesAll();
    truncation = new Truncation(plan.job().source().input(), subtask.count());
    source = plan.job().source();
    cdc = Formats.of(source).has(Trait.CDC);
    dialect = Formats.of(source).dialect().apply(source);
    dialect.tellWaitsTo(Waits.of(plan.job()));
    mysqlZone = source.input().mysqlZone();
    tables = new FollowedTables(plan, dialect, shapes, subtask, held::add);
    router = new Router(tables, plan.job().tables().stream().anyMatch(TableSpec::template));
    partitions = plan.job().upstream() == null ? null : new Partitions(shapes);
    partsPerRecord = dialect.mostRows() + 1;
  }

  /**
   * Throws {@link SetupException} for a routing or field option that cannot work.
   *
   * @param queryColumns the columns of a jdbc source, which must fit its tables; else empty
   */
  public static void validate(Plan plan, List<Column> queryColumns) {
    Routing routing = new Routing(plan);
    plan.feeds().forEach(feed -> FeedMapping.check(plan, feed));
    if (!queryColumns.isEmpty()) {
      for (Feed feed : routing.planned(Message.QUERY_TOPIC)) {
        new FeedMapping(plan, feed).checkQuery(queryColumns.stream().map(Column::name).toList());
      }
    }
  }

  /**
   * Passes on the message's changes and rejects.
   *
   * @throws JobFailure for an unknown field under {@code unknown-fields: fail}
   */
  public void decode(Message message, Consumer<Event> out) {
    if (message instanceof Message.End) {
      exhausted = true;
      passOnEarlyTruncates(out);
      return;
    }
    records++;
    // Events are held back so that a failure downstream is never blamed on the record.
    try {
      if (message instanceof Message.Json json) {
        turnTo(json);
        decodeEnvelope(json, dialect.read(json.key(), json.value()));
      } else if (message instanceof Message.Typed typed) {
        decodeEnvelope(typed, dialect.readTyped(typed));
      } else if (message instanceof Message.Retried retried) {
        turnTo(retried);
        decodeEnvelope(retried, dialect.reread(retried.key(), retried.record(), retried.raw()));
      } else if (message instanceof Message.Fields fields) {
        decodeFields(fields);
      } else if (message instanceof Message.Unreadable bad) {
        rejectWhole(bad, bad.reason());
      }
    } catch (JobFailure | CancellationException e) {
      throw e;
    } catch (BadRecordException e) {
      rejectWhole((Message.Data) message, e.reason());
    } catch (RuntimeException | StackOverflowError e) {
      rejectWhole((Message.Data) message, Rejects.unforeseen(e));
    }
    tables.scratch.shrink();
    if (held.size() > 1) {
      furtherRows +=
          Math.max(
              0, held.stream().filter(event -> !(event instanceof Event.Reshaped)).count() - 1);
    }
    passOn(out);
  }

  private void passOn(Consumer<Event> out) {
    for (int i = 0; i < held.size(); i++) {
      out.accept(held.get(i));
    }
    held.clear();
  }

  /** Passes on the truncates whose tables have been made since they were read. */
  public void passOnEarlyTruncates(Consumer<Event> out) {
    early.removeIf(this::isSettled);
    passOn(out);
  }

  private boolean isSettled(Early truncate) {
    Message.Json message = truncate.message();
    try {
      turnTo(message);
      Envelope envelope = requireNonNull(dialect.read(message.key(), message.value()));
      from = truncate.source();
      TableDecoder decoder = truncate.table().decoder(sample(message, Edit.TRUNCATE));
      // Without keys there is no state from which the rows of an earlier commit could be sent
      // again.
      if (decoder != null
          && (decoder.feed.target().merges() || truncate.interval() == tables.interval())) {
        truncate(
            truncate.table(),
            decoder,
            new RecordValues(message.place(), envelope, dialect),
            message);
      }
      return decoder != null;
    } catch (BadRecordException e) {
      rejectIn(truncate.table(), message, e);
      return true;
    }
  }

  /** Notes a truncate for a table that is yet to be made. */
  private void keepEarly(FollowedTable table, Message.Data message) {
    if (message instanceof Message.Json json && truncation.mayOvertake(table.entry())) {
      if (early.size() == MOST_EARLY_TRUNCATES) {
        early.removeFirst();
      }
      early.add(new Early(table, from, json, tables.interval()));
    }
  }

  /** Takes back what the record has given so far. Failing instead would fail every restart too. */
  private void rejectWhole(Message.Data message, String reason) {
    held.removeIf(event -> !(event instanceof Event.Reshaped));
    vacated.clear();
    // The topic tells a plain record's table; a CDC record would have had to say.
    Router.Route route = !cdc || takesAll ? router.route(message.place().topic(), null) : null;
    if (route != null && route.tables().isEmpty()) {
      skip(route);
    } else if (route != null && route.tables().size() == 1) {
      rejectIn(route.tables().get(0), message, new BadRecordException(reason));
    } else {
      held.add(reject(null, message, reason, message.text()));
    }
  }

  private void skip(Router.Route route) {
    skipped++;
    router.countUntaken(route);
  }

  private void turnTo(Message.Data message) throws BadRecordException {
    if (message.text().length > Message.MAX_BYTES) {
      throw new BadRecordException("the record is larger than the limit of 16 MiB");
    }
    dialect.from(message.place().topic());
  }

  private void decodeEnvelope(Message.Data message, @Nullable Envelope said)
      throws BadRecordException {
    if (said == null) {
      skipped++;
      return;
    }
    Envelope envelope = partitions == null ? said : partitions.rooted(said);
    RecordValues values = new RecordValues(message.place(), envelope, dialect);
    boolean tombstone = envelope.edits().get(0).op() == Op.TOMBSTONE;
    deliver(
        message,
        envelope,
        (table, decoder) -> {
          if (Partitions.truncatesPart(said, envelope)) {
            rejectIn(table, message, Partitions.truncated(said));
            return true;
          }
          if (envelope.edits().get(0).op() == Op.TRUNCATE) {
            return truncate(table, decoder, values, message);
          }
          // A tombstone is no row, so there is nothing to append.
          boolean takes =
              (!tombstone || decoder.feed.target().merges()) && decodeRows(table, values, message);
          String doubt = dialect.doubt();
          if (doubt != null) {
            table.counts.warn("source.format", unused -> doubt);
          }
          return takes;
        });
  }

  /** False if the table keeps its rows. */
  private boolean truncate(
      FollowedTable table, TableDecoder decoder, RecordValues values, Message.Data message) {
    try {
      if (!truncation.applies(
          decoder.feed, values.place(), router.isShared(table, decoder.feed.source()))) {
        return false;
      }
      held.add(decoder.truncate(values, firstPart(values.place(), 1)));
      table.counts.records++;
      if (decoder.feed.spec().export() != null) {
        table.counts.warn(
            "truncate",
            unused -> "the table was truncated, and its export has no delete for those rows");
      }
    } catch (BadRecordException e) {
      rejectIn(table, message, e);
    }
    return true;
  }

  private void decodeFields(Message.Fields message) throws BadRecordException {
    deliver(
        message,
        null,
        (table, decoder) -> {
          try {
            Envelope envelope =
                Envelope.plain(Op.INSERT, flatRow(message, names(message, decoder)));
            ValueEncoding encoding =
                message.bitStrings().isEmpty() && mysqlZone == null
                    ? ValueEncoding.TEXT
                    : new QueryValues(names(message, decoder), message.bitStrings(), mysqlZone);
            return decodeRows(
                table, new RecordValues(message.place(), envelope, encoding), message);
          } catch (BadRecordException e) {
            rejectIn(table, message, e);
          }
          return true;
        });
  }

  /** Gives a record to one table, and says whether that took it. */
  private interface Delivery {
    boolean to(FollowedTable table, TableDecoder decoder) throws BadRecordException;
  }

  private void deliver(Message.Data message, @Nullable Envelope envelope, Delivery delivery)
      throws BadRecordException {
    Router.Route route = router.route(message.place().topic(), envelope);
    from = route.source();
    boolean found = false;
    boolean taken = false;
    for (int i = 0; i < route.tables().size(); i++) {
      FollowedTable table = route.tables().get(i);
      TableDecoder decoder = table.ready();
      try {
        decoder = decoder != null ? decoder : table.decoder(firstRow(table, message, envelope));
      } catch (BadRecordException e) {
        rejectIn(table, message, e);
        taken = true;
        continue;
      }
      boolean truncate = envelope != null && envelope.edits().get(0).op() == Op.TRUNCATE;
      if (decoder == null && truncate && table.awaitsKey()) {
        rejectIn(table, message, Truncation.beforeKey(table.id()));
        taken = true;
      } else if (decoder == null && truncate && table.entry().creates()) {
        keepEarly(table, message);
        found = true;
      }
      found |= decoder != null;
      taken |= decoder != null && delivery.to(table, decoder);
    }
    if (!taken && found) {
      skipped++;
    } else if (!taken) {
      skip(route);
    }
  }

  /** A record's first row, for a table that may not be there yet. */
  private Sample firstRow(FollowedTable table, Message.Data message, @Nullable Envelope envelope)
      throws BadRecordException {
    if (envelope != null) {
      return sample(message, envelope.edits().get(0));
    }
    Message.Fields fields = (Message.Fields) message;
    List<String> names =
        fields.names().isEmpty() && table.entry().creates() ? table.positions() : fields.names();
    return sample(
        message, new Edit(Op.INSERT, names.isEmpty() ? null : flatRow(fields, names), null));
  }

  private Sample sample(Message.Data message, Edit edit) {
    Origin origin = message.place().origin();
    return message instanceof Message.Fields fields
        ? new Sample(from, origin, null, fields.shape(), edit.op(), edit.row())
        : new Sample(from, origin, dialect, null, edit.op(), edit.row());
  }

  private void rejectIn(FollowedTable table, Message.Data message, BadRecordException why) {
    String owner = tables.keepCounts(table) ? table.name() : null;
    table.counts.records++;
    held.add(reject(owner, message, why.reason(), message.text()));
  }

  private static List<String> names(Message.Fields message, TableDecoder table) {
    return message.names().isEmpty() ? table.mapping.positions : message.names();
  }

  private JsonValue flatRow(Message.Fields message, List<String> names) throws BadRecordException {
    @Nullable String[] values = message.values();
    if (!message.names().isEmpty()) {
      return flatRow.readRow(names, values);
    }
    List<Integer> pick = source.csv().pick();
    int wanted = pick.isEmpty() ? names.size() : Collections.max(pick) + 1;
    if (pick.isEmpty() ? values.length != wanted : values.length < wanted) {
      throw new BadRecordException(
          "the row has %d fields, but %d are expected; check the delimiter (source.csv.delimiter), and list a column for each field in columns"
              .formatted(values.length, wanted));
    }
    return flatRow.readRow(
        names,
        pick.isEmpty() ? values : pick.stream().map(at -> values[at]).toArray(String[]::new));
  }

  /**
   * False if the table ignores the record. Keys may shift within one message, so all the old keys
   * go before any row comes.
   */
  private boolean decodeRows(FollowedTable table, RecordValues values, Message.Data message)
      throws BadRecordException {
    table.counts.records++;
    if (table.present().ignores(values.envelope().edits().get(0))) {
      return false;
    }
    if (values.millis() > 0 && (oldestMillis == 0 || values.millis() < oldestMillis)) {
      oldestMillis = values.millis();
    }
    int start = held.size();
    long dropped = table.counts.dropped;
    while (!decodeUnderOneShape(table, values, message)) {
      held.subList(start, held.size()).removeIf(event -> !(event instanceof Event.Reshaped));
      vacated.clear();
      table.counts.dropped = dropped;
      start = held.size();
    }
    if (!vacated.isEmpty()) {
      held.addAll(start, vacated);
      vacated.clear();
    }
    return true;
  }

  /** False if the table turned out to have changed. */
  private boolean decodeUnderOneShape(
      FollowedTable table, RecordValues values, Message.Data message) throws BadRecordException {
    List<Edit> edits = values.envelope().edits();
    long bytes = 0;
    for (int i = 0; i < edits.size(); i++) {
      Sample row = sample(message, edits.get(i));
      try {
        Event.Change change = decodeRow(table, values, i, row);
        if (change == null) {
          return false;
        }
        held.add(change);
        bytes += change.cells().length;
      } catch (BadRecordException e) {
        if (table.changedForReject(row)) {
          return false;
        }
        byte[] text = edits.size() == 1 ? message.text() : dialect.only(edits.get(i));
        held.add(marked(reject(table.name(), message, e.reason(), text), table, values, i));
        bytes += text.length;
      }
      Rejects.limitGrowth(bytes);
    }
    return true;
  }

  /** Null if the table turned out to have changed, or was changed for it. */
  private Event.@Nullable Change decodeRow(
      FollowedTable table, RecordValues values, int index, Sample row) throws BadRecordException {
    Edit edit = values.envelope().edits().get(index);
    int first = firstPart(values.place(), values.envelope().edits().size());
    TableDecoder decoder = table.present();
    if (table.changedToFit(row, List.of()) || table.changedFor(row, decoder.over(edit))) {
      return null;
    }
    try {
      return decoder.decode(values, edit, first, first + 1 + index, vacated);
    } catch (BadRecordException e) {
      if (!decoder.widens()) {
        throw e;
      }
    }
    if (table.changedToFit(row, decoder.misfits(values))) {
      return null;
    }
    // No column is to be widened, so the row is rounded or refused as it is without evolve.
    decoder.mapping.setExact(false);
    try {
      return decoder.decode(values, edit, first, first + 1 + index, vacated);
    } finally {
      decoder.mapping.setExact(true);
    }
  }

  /**
   * The lowest of the parts that are set aside for a record, which needs one more than it has rows.
   */
  private int firstPart(Message.Place place, int rowCount) throws BadRecordException {
    if (place.part() == 0) {
      return 0;
    }
    long first = PARTS_OF_FIRST + (place.part() - 1L) * partsPerRecord;
    if (rowCount >= partsPerRecord || first + partsPerRecord > Integer.MAX_VALUE) {
      throw new BadRecordException(
          "too many rows share one line; put each record on a line of its own");
    }
    return (int) first;
  }

  /** The text is the message's, or that of one of its rows. */
  private Event.Reject reject(
      @Nullable String feed, Message.Data message, String reason, byte[] text) {
    String owner = feed == null ? null : TableSpec.Share.tableOf(feed);
    Origin origin = message.place().origin();
    byte[] raw = message.raw();
    byte[] bytes = raw == null ? text : raw;
    byte[] shown = raw == null || Rejects.shows(text, raw) ? dialect.shown(bytes) : null;
    Event.Reject reject =
        shown == null
            ? Rejects.of(owner, origin, reason, text, raw)
            : Rejects.of(owner, origin, reason, shown, bytes);
    return reject.with(RejectContext.note(feed, message), List.of());
  }

  /** Adds the markers of the record's row that it is about. */
  private Event.Reject marked(
      Event.Reject reject, FollowedTable table, RecordValues values, int row) {
    List<Edit> edits = values.envelope().edits();
    Event.Note note = requireNonNull(reject.note());
    try {
      int first = firstPart(values.place(), edits.size());
      return reject.with(
          note, table.present().markers(values, edits.get(row), first, first + 1 + row, note.id()));
    } catch (BadRecordException e) {
      return reject;
    }
  }

  /** Whether any message has come since the last tally. */
  boolean sawAny() {
    return records > talliedRecords;
  }

  /**
   * What has been seen since the last tally. Only the {@code last} one says that {@link
   * Message.End} has come, so each reader says it once.
   */
  public Event.Tally takeTally(boolean last) {
    Map<String, Event.TableTally> byTable = new LinkedHashMap<>();
    tables.counts().values().forEach(counts -> counts.takeInto(byTable));
    Event.Tally tally =
        new Event.Tally(
            records - talliedRecords,
            skipped - talliedSkipped,
            oldestMillis,
            last && exhausted,
            byTable,
            router.takeSources(),
            furtherRows);
    furtherRows = 0;
    talliedRecords = records;
    talliedSkipped = skipped;
    oldestMillis = 0;
    return tally;
  }

  /** Has each table looked at again, before its next record. */
  public void passCheckpoint() {
    tables.nextInterval();
  }

  Set<String> tableIds() {
    return tables.counts().keySet();
  }

  void showCounts(BiConsumer<String, DecodeCounts> to) {
    tables.showCounts(to);
  }
}
