package dev.plumline.retry;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.plumline.change.Event;
import dev.plumline.change.JobFailure;
import dev.plumline.config.TableSpec.OnDelete;
import dev.plumline.decode.Decoder;
import dev.plumline.decode.Formats;
import dev.plumline.decode.RefusedRow;
import dev.plumline.decode.Shapes;
import dev.plumline.format.SourceFormat.Trait;
import dev.plumline.format.csv.CsvRows;
import dev.plumline.message.BadRecordException;
import dev.plumline.message.JsonValue;
import dev.plumline.message.Message;
import dev.plumline.message.RejectContext;
import dev.plumline.message.Utf8Check;
import dev.plumline.schema.Feed;
import dev.plumline.schema.Feeds;
import dev.plumline.schema.Plan;
import dev.plumline.schema.Target;
import dev.plumline.source.file.FileInput;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.flink.util.function.FunctionUtils;

/** Takes rejects through the job's own decoder again, which may change tables as the job would. */
final class Rereader {
  private static final String ONLY_EXPORTED =
      "its row belongs in an export, and retry writes no files; feed the record to the job again, and delete the reject";
  private static final String NO_LONGER_REMOVES =
      "it removes a row, which on-delete no longer allows; run sync, or mend the row yourself and delete the reject";
  private static final String TRUNCATE =
      "it is a truncate, which would now remove newer rows too; run sync, or mend the table yourself and delete the reject";

  private final Plan plan;
  private final Shapes shapes;

  /** By name, in their newest shapes. */
  private final Map<String, Feed> known = new LinkedHashMap<>();

  private Decoder decoder;
  private Feeds<Feed> numbered;
  private boolean reshaped;

  Rereader(Plan plan, Shapes shapes) {
    this.plan = plan;
    this.shapes = shapes;
    plan.feeds().forEach(feed -> known.put(feed.name(), feed));
    decoder = new Decoder(plan, shapes, new Decoder.Subtask(0, 1));
    numbered = new Feeds<>(plan, feed -> feed);
  }

  /** The job with its tables as the last rejects were read for them. */
  Plan plan() {
    return plan.with(known.values());
  }

  /** Reads them all under one shape of each table. */
  List<Retrial> read(List<StoredReject> rejects) {
    List<Retrial> read;
    do {
      reshaped = false;
      decoder.passCheckpoint();
      read = rejects.stream().map(this::read).toList();
    } while (reshaped);
    return read;
  }

  /** Whether the source's records are rows of text. */
  boolean flat() {
    return Formats.of(plan.job().source()).has(Trait.CSV);
  }

  private Retrial read(StoredReject reject) {
    RejectContext context = reject.context();
    if (UnnotedRejects.ofExport(reject)) {
      return Retrial.declined(reject, ONLY_EXPORTED);
    } else if (!reject.noted() && reject.reason().startsWith("the source table was truncated")) {
      return Retrial.declined(reject, TRUNCATE);
    } else if (!reject.noted() && context != null && flat()) {
      return Retrial.declined(
          reject,
          "the names of its fields were not kept; write the record as a JSON object by column name");
    }
    try {
      Retrial read = context == null ? readRow(reject) : readRecord(reject, context);
      if (!read.parts().stream().allMatch(part -> part.target().loads())) {
        return Retrial.declined(reject, ONLY_EXPORTED);
      }
      return !reject.noted() && reject.live() && read.parts().stream().anyMatch(Rereader::mayDelete)
          ? Retrial.declined(
              reject,
              "it was not kept whether it adds a row or deletes one; run sync, or mend the row yourself and delete the reject")
          : read;
    } catch (BadRecordException e) {
      return Retrial.flawed(reject, e.reason());
    }
  }

  /** A tombstone and a row that waited to be deleted look like a row that has only its key. */
  private static boolean mayDelete(Retrial.Part part) {
    Target target = part.target();
    return target.keyless()
        || (target.merges()
            && !part.change().delete()
            && target.keyNames().containsAll(part.values().keySet())
            && target.tableColumns().size() > target.key().size());
  }

  private Retrial readRow(StoredReject reject) throws BadRecordException {
    JsonValue row = RefusedRow.parse(reject.record());
    Set<String> fields = new HashSet<>();
    for (JsonValue field = row.children(); field != null; field = field.next) {
      fields.add(field.name);
    }
    // Of a table's several entries, it is of the one whose columns it has. A delete has none.
    Optional<Feed> found =
        known.values().stream()
            .filter(feed -> feed.id().equals(reject.table()))
            .max(
                Comparator.comparingLong(
                        (Feed feed) ->
                            feed.target().columns().stream()
                                .filter(column -> fields.contains(column.name()))
                                .count())
                    .thenComparing(Rereader::removesRows));
    if (found.isEmpty()) {
      return Retrial.declined(reject, "the job does not load " + reject.table() + " now");
    }
    Feed feed = found.get();
    if (reject.deletes() && !removesRows(feed)) {
      return Retrial.declined(reject, NO_LONGER_REMOVES);
    }
    Event.Change change = new RefusedRow(plan, feed).read(reject.record(), reject.live());
    return new Retrial(reject, List.of(new Retrial.Part(feed, change, true)), null, false, true);
  }

  private static boolean removesRows(Feed feed) {
    return feed.spec().onDelete() == OnDelete.REMOVE;
  }

  private Retrial readRecord(StoredReject reject, RejectContext context) throws BadRecordException {
    List<Retrial.Part> parts = new ArrayList<>();
    String flaw = null;
    boolean complete = true;
    boolean truncates = false;
    for (Event event : decode(message(reject, context))) {
      if (event instanceof Event.Reshaped news) {
        numbered.put(news.table(), news.feed());
        Feed before = known.put(news.feed().name(), news.feed());
        reshaped |= before == null || !before.target().equals(news.feed().target());
      } else if (event instanceof Event.Change change) {
        Feed feed = numbered.get(change.table());
        // The record's other tables have had it.
        if (context.feed() == null || context.feed().equals(feed.name())) {
          parts.add(new Retrial.Part(feed, change, true));
        }
      } else if (event instanceof Event.Truncate) {
        truncates = true;
      } else if (event instanceof Event.Reject again && concerns(again, context)) {
        flaw = flaw == null ? again.reason() : flaw;
        complete &= !again.markers().isEmpty();
        for (Event.Marker marker : again.markers()) {
          complete &= marker.complete();
          parts.add(
              new Retrial.Part(
                  numbered.get(marker.change().table()), marker.change(), marker.ordered()));
        }
      }
    }
    if (truncates) {
      return Retrial.declined(reject, TRUNCATE);
    }
    return parts.isEmpty() && flaw == null
        ? Retrial.declined(reject, "the record is no row change, or its table no longer takes it")
        : new Retrial(reject, parts, flaw, false, complete);
  }

  /** Whether a new reject is of the feed that the stored one is of. */
  private static boolean concerns(Event.Reject again, RejectContext context) {
    byte[] note = again.note() == null ? null : again.note().context();
    String feed =
        note == null
            ? null
            : FunctionUtils.uncheckedFunction(RejectContext.FORMAT::fromBytes).apply(note).feed();
    return context.feed() == null || feed == null || feed.equals(context.feed());
  }

  private List<Event> decode(Message message) throws BadRecordException {
    List<Event> events = new ArrayList<>();
    try {
      decoder.decode(message, events::add);
      return events;
    } catch (JobFailure e) {
      if (e.getCause() != null) {
        throw e;
      }
      // What would stop the job, as unknown-fields: fail does, leaves the decoder half way.
      decoder = new Decoder(plan, shapes, new Decoder.Subtask(0, 1));
      numbered = new Feeds<>(plan, feed -> feed);
      throw new BadRecordException(String.valueOf(e.getMessage()));
    }
  }

  private Message message(StoredReject reject, RejectContext context) throws BadRecordException {
    byte[] raw = reject.raw();
    // The record only shows bytes that are no text, with stand-ins that must not be loaded.
    boolean asItCame = raw != null && !reject.edited();
    byte[] text = raw != null && asItCame ? transcoded(raw) : reject.record().getBytes(UTF_8);
    Message.Place place = context.place();
    if (context.kind() == RejectContext.Kind.UNREADABLE
        && !reject.edited()
        && !(asItCame && reject.reason().contains("source.encoding") && Utf8Check.isValid(text))) {
      throw new BadRecordException(reject.reason());
    }
    if (place.header() != null) {
      return CsvRows.reread(place, place.header(), text, plan.job().source());
    } else if (context.kind() == RejectContext.Kind.TOMBSTONE) {
      return new Message.Json(place, reject.edited() ? text : context.key(), null);
    } else if (context.kind() == RejectContext.Kind.TYPED) {
      return new Message.Retried(place, null, reject.record().getBytes(UTF_8), raw);
    }
    return asItCame
        ? new Message.Json(place, context.key(), text)
        : new Message.Retried(place, context.key(), text, raw);
  }

  /** Reads a file's bytes in the encoding that the job has now. */
  private byte[] transcoded(byte[] raw) {
    if (Utf8Check.isValid(raw) || !(plan.job().source().input() instanceof FileInput files)) {
      return raw;
    }
    try {
      return Charset.forName(files.encoding())
          .newDecoder()
          .decode(ByteBuffer.wrap(raw))
          .toString()
          .getBytes(UTF_8);
    } catch (CharacterCodingException e) {
      return raw;
    }
  }
}
