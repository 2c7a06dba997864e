package dev.plumline.format.debezium;

import static java.util.Objects.requireNonNull;

import dev.plumline.change.Event;
import dev.plumline.config.SourceSpec;
import dev.plumline.format.SourceFormat;
import dev.plumline.format.SourceFormat.Trait;
import dev.plumline.format.json.JsonDocuments;
import dev.plumline.format.json.KafkaKey;
import dev.plumline.message.BadRecordException;
import dev.plumline.message.Envelope;
import dev.plumline.message.Envelope.Edit;
import dev.plumline.message.Envelope.Op;
import dev.plumline.message.JsonDocument;
import dev.plumline.message.JsonValue;
import dev.plumline.schema.SourceShape;
import dev.plumline.value.BadValueException;
import dev.plumline.value.Bytes;
import dev.plumline.value.Converter.JsonKind;
import java.util.HashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The rows that Debezium's transform {@code ExtractNewRecordState} makes of change events. */
public final class DebeziumFlatJson extends ChangeEvents {
  public static final SourceFormat FORMAT =
      new SourceFormat(
          "debezium-flat-json",
          Set.of(Trait.CDC, Trait.LOG_POSITION, Trait.DEBEZIUM),
          JsonDocuments::open,
          DebeziumFlatJson::new);

  private final ConnectJson values = new ConnectJson(true);
  private final ConnectJson keys = new ConnectJson(true);
  private final JsonDocument bareKeys = new JsonDocument();
  private final FlatRow flat = new FlatRow();
  private final boolean files;
  private final TopicTables tables;

  /** The topics whose records say whether they are deletes. */
  private final Set<String> rewritten = new HashSet<>();

  private String topic = "";
  private boolean hasNoOp;
  private boolean tombstone;

  private DebeziumFlatJson(SourceSpec spec) {
    super(spec);
    files = spec.input().readsFiles();
    tables = new TopicTables(files);
  }

  @Override
  public void from(String topic) {
    this.topic = topic;
  }

  @Override
  public @Nullable Envelope read(byte @Nullable [] key, byte @Nullable [] value)
      throws BadRecordException {
    JsonValue row = value == null ? null : values.payload(value);
    tombstone = row == null || row.isNull();
    if (row == null || row.isNull()) {
      // A file keeps no keys.
      return files ? null : tombstone(key);
    }
    flat.part(row.asObject("the record"));
    if (row.added == null && isNoRow(row)) {
      return null;
    }
    String op = op(row);
    DebeziumSource source = tables.complete(topic, DebeziumSource.of(flat.facts));
    turnTo(key, values.rows, source, op);
    return source.envelope(
        switch (op) {
          case "c", "r" -> new Edit(Op.INSERT, row, null);
          case "u" -> new Edit(Op.UPDATE, row, null);
          case "d" -> new Edit(Op.DELETE, row.children() != null ? row : readKey(key), null);
          case "t" -> Edit.TRUNCATE;
          default -> throw unknownOp("__op", op);
        });
  }

  private Envelope tombstone(byte @Nullable [] key) throws BadRecordException {
    JsonValue row = readKey(key);
    RowSchema rows = null;
    String first = null;
    if (row != null && row.is(JsonKind.OBJECT)) {
      row = keys.payload(requireNonNull(key));
      rows = keys.rows;
      first = row.textOf(FIRST_TOPIC);
    }
    DebeziumSource source = tables.ofTombstone(topic, first, flat.facts);
    turnTo(key, rows, source, "d");
    return source.envelope(new Edit(Op.TOMBSTONE, row, null));
  }

  /** The transform lets heartbeats, DDL and transaction markers pass as they are. */
  private boolean isNoRow(JsonValue row) throws BadRecordException {
    // A column of JSON would be a string.
    JsonValue source = row.field("source");
    boolean hasSource = source != null && source.is(JsonKind.OBJECT);
    if (hasSource && row.field("op") != null) {
      throw new BadRecordException(
          "the record is a whole change event, not a flattened one; set source.format: debezium-json");
    }
    return topic.startsWith("__debezium-heartbeat")
        || (hasSource && row.field("ddl") != null)
        || (row.field("data_collections") != null && row.field("event_count") != null);
  }

  private String op(JsonValue row) throws BadRecordException {
    String deleted = flat.facts.textOf("deleted");
    String given = flat.facts.textOf("op");
    hasNoOp = given == null;
    if (deleted != null && !files) {
      rewritten.add(topic);
    }
    if ("true".equals(deleted)) {
      return "d";
    }
    return given != null ? given : hasPlaceholder(row) ? "u" : "c";
  }

  /** Only an update leaves a value unchanged. */
  private static boolean hasPlaceholder(JsonValue row) throws BadRecordException {
    try {
      for (JsonValue field = row.children(); field != null; field = field.next) {
        if (field.kind != null
            && ToastPlaceholder.matches(
                new DebeziumValue(field.kind, field.bytes(), field.from, field.to))) {
          return true;
        }
      }
      return false;
    } catch (BadValueException e) {
      // The value's column will refuse it, by name.
      return false;
    }
  }

  @Override
  @Nullable JsonValue readKey(byte @Nullable [] key) throws BadRecordException {
    return KafkaKey.read(bareKeys, key);
  }

  @Override
  public boolean tombstonesFollowDeletes() {
    return rewritten.contains(topic);
  }

  @Override
  public boolean hidesUpdates() {
    return hasNoOp;
  }

  /** A key's schema describes too little of its table. */
  @Override
  public @Nullable SourceShape shape() {
    return tombstone ? null : super.shape();
  }

  @Override
  public void position(Bytes out) throws BadRecordException {
    if (tombstone) {
      out.append(Event.Change.SNAPSHOT);
      return;
    }
    try {
      super.position(out);
    } catch (BadRecordException e) {
      throw new BadRecordException(
          "the record has no usable __lsn, __file and __pos, or __commit_lsn, which order-by: log-position needs; name them and op in the transform's add.fields");
    }
  }
}
