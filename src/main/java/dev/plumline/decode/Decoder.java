package dev.plumline.decode;

import dev.plumline.change.Event;
import dev.plumline.change.JobFailure;
import dev.plumline.config.SourceSpec;
import dev.plumline.config.TableSpec;
import dev.plumline.db.Waits;
import dev.plumline.format.Dialect;
import dev.plumline.format.ValueEncoding;
import dev.plumline.format.cdc.QueryValues;
import dev.plumline.message.BadRecordException;
import dev.plumline.message.Envelope;
import dev.plumline.message.Envelope.Edit;
import dev.plumline.message.Envelope.Op;
import dev.plumline.message.JsonDocument;
import dev.plumline.message.JsonValue;
import dev.plumline.message.Message;
import dev.plumline.message.Rejects;
import dev.plumline.schema.Column;
import dev.plumline.schema.Feed;
import dev.plumline.schema.Plan;
import dev.plumline.schema.Routing;
import java.util.Collections;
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
  private final SourceSpec source;
  private final boolean cdc;
  private final Dialect dialect;
  private final SourceSpec.@Nullable SessionZone mysqlZone;
  private final Router router;
  private final @Nullable Partitions partitions;

  private final FollowedTables tables;
  private final RecordEvents events;
  private final SourceTruncates truncates;
  private final boolean takesAll;

  private final JsonDocument flatRow = new JsonDocument();

  // Totals for the metrics, which no tally resets.
  long records;
  long skipped;

  private long talliedRecords;
  private long talliedSkipped;
  private long furtherRows;
  private boolean exhausted;

  /** One of so many decoders. */
  public record Subtask(int index, int count) {}

  public Decoder(Plan plan, Shapes shapes, Subtask subtask) {
    takesAll = plan.takesAll();
    source = plan.job().source();
    cdc = source.cdc();
    dialect = Formats.of(source).dialect().apply(source);
    dialect.tellWaitsTo(Waits.of(plan.job()));
    mysqlZone = source.input().mysqlZone();
    events = new RecordEvents(dialect);
    tables = new FollowedTables(plan, dialect, shapes, subtask, events::add);
    router = new Router(tables, plan.job().tables().stream().anyMatch(TableSpec::template));
    partitions = plan.job().upstream() == null ? null : new Partitions(shapes);
    truncates =
        new SourceTruncates(new Truncation(source.input(), subtask.count()), dialect, events);
  }

  /**
   * Throws {@link SetupException} for a field option that cannot work.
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
      truncates.endInput();
      return;
    }
    records++;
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
    furtherRows += events.further();
    events.passOn(out);
  }

  /** Passes on the truncates whose tables have been made since they were read. */
  public void passOnEarlyTruncates(Consumer<Event> out) {
    truncates.applyEarly();
    events.passOn(out);
  }

  List<SavedTruncate> saveEarlyTruncates() {
    return truncates.saveEarly();
  }

  /** Has it wait again, if the job still leads it to the same table. */
  void restore(SavedTruncate saved) {
    Message.Json message = saved.message();
    try {
      turnTo(message);
      Router.Route route =
          router.route(saved.topic(), dialect.read(message.key(), message.value()));
      route.tables().stream()
          .filter(table -> table.id().equals(saved.table()))
          .forEach(table -> truncates.restoreEarly(table, route.source(), message));
    } catch (BadRecordException e) {
      rejectWhole(message, e.reason());
    }
  }

  /** Takes back what the record has given so far. Failing instead would fail every restart too. */
  private void rejectWhole(Message.Data message, String reason) {
    events.takeBack();
    // The topic tells a plain record's table; a CDC record would have had to say.
    Router.Route route = !cdc || takesAll ? router.route(message.place().topic(), null) : null;
    if (route != null && route.tables().isEmpty()) {
      skip(route);
    } else if (route != null && route.tables().size() == 1) {
      events.rejectIn(route.tables().get(0), message, new BadRecordException(reason));
    } else {
      events.rejectUnowned(message, reason);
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
            events.rejectIn(table, message, Partitions.truncated(said));
            return true;
          }
          if (envelope.edits().get(0).op() == Op.TRUNCATE) {
            return truncates.apply(table, decoder, values, message);
          }
          boolean takes =
              (!tombstone || decoder.takesTombstones())
                  && events.decodeRows(table, values, message);
          String doubt = dialect.doubt();
          if (doubt != null) {
            table.counts.warn("source.format", unused -> doubt);
          }
          return takes;
        });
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
            return events.decodeRows(
                table, new RecordValues(message.place(), envelope, encoding), message);
          } catch (BadRecordException e) {
            events.rejectIn(table, message, e);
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
    events.from = route.source();
    boolean found = false;
    boolean taken = false;
    for (int i = 0; i < route.tables().size(); i++) {
      FollowedTable table = route.tables().get(i);
      TableDecoder decoder = table.ready();
      try {
        decoder = decoder != null ? decoder : table.decoder(firstRow(table, message, envelope));
      } catch (BadRecordException e) {
        events.rejectIn(table, message, e);
        taken = true;
        continue;
      }
      boolean truncate = envelope != null && envelope.edits().get(0).op() == Op.TRUNCATE;
      if (decoder == null && truncate && table.awaitsKey()) {
        events.rejectIn(table, message, Truncation.beforeKey(table.id()));
        taken = true;
      } else if (decoder == null && truncate && table.entry().creates()) {
        truncates.keepEarly(table, message);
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
      return events.sample(message, envelope.edits().get(0));
    }
    Message.Fields fields = (Message.Fields) message;
    List<String> names =
        fields.names().isEmpty() && table.entry().creates() ? table.positions() : fields.names();
    return events.sample(
        message, new Edit(Op.INSERT, names.isEmpty() ? null : flatRow(fields, names), null));
  }

  private static List<String> names(Message.Fields message, TableDecoder table) {
    return message.names().isEmpty() ? table.mapping.positions : message.names();
  }

  private JsonValue flatRow(Message.Fields message, List<String> names) throws BadRecordException {
    if (!message.names().isEmpty()) {
      return flatRow.readRow(message);
    }
    @Nullable String[] values = message.values();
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
            events.takeOldestMillis(),
            last && exhausted,
            byTable,
            router.takeSources(),
            furtherRows);
    furtherRows = 0;
    talliedRecords = records;
    talliedSkipped = skipped;
    return tally;
  }

  /** Has each table looked at again, before its next record. */
  public void passCheckpoint() {
    tables.nextInterval();
    truncates.nextInterval();
  }

  Set<String> tableIds() {
    return tables.counts().keySet();
  }

  void showCounts(BiConsumer<String, DecodeCounts> to) {
    tables.showCounts(to);
  }
}
