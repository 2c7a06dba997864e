package dev.plumline.decode;

import dev.plumline.change.Event;
import dev.plumline.change.JobFailure;
import dev.plumline.config.SourceSpec;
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
import dev.plumline.message.Rejects;
import dev.plumline.schema.Column;
import dev.plumline.schema.Plan;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Turns messages into changes and rejects, and counts what it sees. What a message gives never
 * depends on the messages before it. One thread uses a decoder.
 */
public final class Decoder {
  /** The parts of a line's first record. Each further one has {@link #partsPerRecord}. */
  private static final int PARTS_OF_FIRST = 1 << 21;

  private final SourceSpec source;
  private final boolean cdc;
  private final Dialect dialect;
  private final SourceSpec.@Nullable SessionZone mysqlZone;
  private final Router router;

  private final TableDecoder[] tables;
  private final int partsPerRecord;
  private final TableDecoder.Scratch scratch = new TableDecoder.Scratch();
  private final JsonDocument flatRow = new JsonDocument();
  private final List<Event.Change> vacated = new ArrayList<>();

  private final List<Event> held = new ArrayList<>();

  // Totals for the metrics, which no tally resets.
  long records;
  long skipped;

  private long talliedRecords;
  private long talliedSkipped;
  private long oldestMillis;
  private boolean exhausted;

  public Decoder(Plan plan) {
    source = plan.job().source();
    cdc = Formats.of(source).has(Trait.CDC);
    dialect = Formats.of(source).dialect().apply(source);
    mysqlZone = source.input().mysqlZone();
    router = new Router(plan);

    tables = new TableDecoder[plan.feeds().size()];
    for (int number = 0; number < tables.length; number++) {
      tables[number] = new TableDecoder(plan, number, dialect, scratch);
    }
    partsPerRecord = dialect.mostRows() + 1;
  }

  /**
   * Throws {@link SetupException} for a routing or field option that cannot work.
   *
   * @param queryColumns the columns of a jdbc source, which must fit its tables; else empty
   */
  public static void validate(Plan plan, List<Column> queryColumns) {
    Decoder decoder = new Decoder(plan);
    if (!queryColumns.isEmpty()) {
      for (int number : decoder.router.route(Message.QUERY_TOPIC, null)) {
        decoder.tables[number].mapping.checkQuery(queryColumns.stream().map(Column::name).toList());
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
      return;
    }
    records++;
    // Events are held back so that a failure downstream is never blamed on the record.
    try {
      if (message instanceof Message.Json json) {
        decodeJson(json);
      } else if (message instanceof Message.Fields fields) {
        decodeFields(fields);
      } else if (message instanceof Message.Unreadable bad) {
        rejectWhole(bad, bad.reason());
      }
    } catch (JobFailure e) {
      throw e;
    } catch (BadRecordException e) {
      rejectWhole((Message.Data) message, e.reason());
    } catch (RuntimeException | StackOverflowError e) {
      rejectWhole((Message.Data) message, Rejects.unforeseen(e));
    }
    scratch.shrink();
    for (int i = 0; i < held.size(); i++) {
      out.accept(held.get(i));
    }
    held.clear();
  }

  /** Takes back what the record has given so far. Failing instead would fail every restart too. */
  private void rejectWhole(Message.Data message, String reason) {
    held.clear();
    vacated.clear();
    // The topic tells a plain record's table; a CDC record would have had to say.
    boolean told = !cdc || tables[0].feed.takesAll();
    int[] route = router.route(message.place().topic(), null);
    if (told && route.length == 0) {
      skipped++;
    } else if (told && route.length == 1) {
      tables[route[0]].counts.records++;
      held.add(reject(tables[route[0]], message.place(), reason, message.text()));
    } else {
      held.add(Rejects.of(null, message.place().origin(), reason, message.text()));
    }
  }

  private void decodeJson(Message.Json message) throws BadRecordException {
    Message.Place place = message.place();
    if (message.text().length > Message.MAX_BYTES) {
      throw new BadRecordException("the record is larger than the limit of 16 MiB");
    }
    Envelope envelope = dialect.read(message.key(), message.value());
    boolean taken = false;
    if (envelope != null) {
      RecordValues values = new RecordValues(place, envelope, dialect);
      for (int number : router.route(place.topic(), envelope)) {
        // A tombstone is no row, so there is nothing to append.
        if (tables[number].feed.target().merges() || envelope.edits().get(0).op() != Op.TOMBSTONE) {
          taken = true;
          decodeRows(tables[number], values, message);
        }
      }
    }
    if (!taken) {
      skipped++;
    }
  }

  private void decodeFields(Message.Fields message) {
    int[] route = router.route(message.place().topic(), null);
    if (route.length == 0) {
      skipped++;
    }
    for (int number : route) {
      TableDecoder table = tables[number];
      try {
        Envelope envelope = Envelope.plain(Op.INSERT, flatRow(message, table));
        ValueEncoding encoding =
            message.bitStrings().isEmpty() && mysqlZone == null
                ? ValueEncoding.TEXT
                : new QueryValues(names(message, table), message.bitStrings(), mysqlZone);
        decodeRows(table, new RecordValues(message.place(), envelope, encoding), message);
      } catch (BadRecordException e) {
        table.counts.records++;
        held.add(reject(table, message.place(), e.reason(), message.text()));
      }
    }
  }

  private static List<String> names(Message.Fields message, TableDecoder table) {
    return message.names().isEmpty() ? table.mapping.positions : message.names();
  }

  private JsonValue flatRow(Message.Fields message, TableDecoder table) throws BadRecordException {
    List<String> names = names(message, table);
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

  /** Keys may shift within one message, so all the old keys go before any row comes. */
  private void decodeRows(TableDecoder table, RecordValues values, Message.Data message)
      throws BadRecordException {
    table.counts.records++;
    if (values.millis() > 0 && (oldestMillis == 0 || values.millis() < oldestMillis)) {
      oldestMillis = values.millis();
    }
    List<Edit> edits = values.envelope().edits();
    int start = held.size();
    long bytes = 0;
    for (int i = 0; i < edits.size(); i++) {
      Event row = decodeRow(table, values, i, message);
      held.add(row);
      bytes +=
          row instanceof Event.Change change
              ? change.cells().length
              : ((Event.Reject) row).record().length();
      Rejects.limitGrowth(bytes);
    }
    if (!vacated.isEmpty()) {
      held.addAll(start, vacated);
      vacated.clear();
    }
  }

  private Event decodeRow(
      TableDecoder table, RecordValues values, int index, Message.Data message) {
    List<Edit> edits = values.envelope().edits();
    try {
      int first = firstPart(values.place(), edits.size());
      return table.decode(values, edits.get(index), first, first + 1 + index, vacated);
    } catch (BadRecordException e) {
      byte[] text = edits.size() == 1 ? message.text() : dialect.only(edits.get(index));
      return reject(table, values.place(), e.reason(), text);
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

  private Event.Reject reject(TableDecoder table, Message.Place place, String reason, byte[] text) {
    return Rejects.of(table.feed.id(), place.origin(), reason, text);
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
    for (TableDecoder table : tables) {
      table.counts.takeInto(byTable);
    }
    Event.Tally tally =
        new Event.Tally(
            records - talliedRecords,
            skipped - talliedSkipped,
            oldestMillis,
            last && exhausted,
            byTable,
            router.takeSources());
    talliedRecords = records;
    talliedSkipped = skipped;
    oldestMillis = 0;
    return tally;
  }

  DecodeCounts counts(int table) {
    return tables[table].counts;
  }
}
