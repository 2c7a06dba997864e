package dev.plumline.format.debezium;

import static java.util.Objects.requireNonNull;

import dev.plumline.change.Event;
import dev.plumline.config.SourceSpec;
import dev.plumline.format.Dialect;
import dev.plumline.format.TargetColumn;
import dev.plumline.format.json.KafkaKey;
import dev.plumline.message.BadRecordException;
import dev.plumline.message.Envelope;
import dev.plumline.message.Envelope.Edit;
import dev.plumline.message.Envelope.Op;
import dev.plumline.message.JsonValue;
import dev.plumline.message.Rejects;
import dev.plumline.schema.SourceShape;
import dev.plumline.value.BadValueException;
import dev.plumline.value.Bytes;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What Debezium's change events mean, whatever they are written in. */
abstract class ChangeEvents implements Dialect {
  /** The field in which Debezium's topic router gives a key its first topic. */
  static final String FIRST_TOPIC = "__dbz__physicalTableIdentifier";

  /** Fields that mark DDL and notifications, and a heartbeat's only fields. */
  private static final Set<String> NO_ROW = Set.of("ddl", "tableChanges", "aggregate_type");

  private static final Set<String> HEARTBEAT = Set.of("ts_ms", "ts_us", "ts_ns");

  private final DebeziumValues values;
  private @Nullable RowSchema rows;
  private byte @Nullable [] key;
  private @Nullable DebeziumSource source;
  private @Nullable String op;

  ChangeEvents(SourceSpec spec) {
    values = new DebeziumValues(spec.debezium());
  }

  /** As {@link KafkaKey#read}. */
  abstract @Nullable JsonValue readKey(byte @Nullable [] key) throws BadRecordException;

  DebeziumSource readSource(JsonValue origin) throws BadRecordException {
    return DebeziumSource.of(origin);
  }

  /** Turns to a message, and gives what {@link #read} does. */
  final @Nullable Envelope envelope(
      byte @Nullable [] key, JsonValue payload, @Nullable RowSchema rows)
      throws BadRecordException {
    this.key = key;
    this.rows = rows;
    if (payload.isNull()) {
      return null;
    }
    Edit edit = edit(payload.asObject("the record"));
    if (edit == null) {
      return null;
    }
    JsonValue origin = payload.object("source");
    if (origin == null) {
      source = null;
      return new Envelope(null, null, null, 0, List.of(edit));
    }
    source = readSource(origin);
    return source.envelope(edit);
  }

  /** Turns to a message that has no envelope, and has told these in another way. */
  final void turnTo(
      byte @Nullable [] key, @Nullable RowSchema rows, DebeziumSource source, String op) {
    this.key = key;
    this.rows = rows;
    this.source = source;
    this.op = op;
  }

  private @Nullable Edit edit(JsonValue payload) throws BadRecordException {
    op = payload.textOf("op");
    if (op == null) {
      if (isNoRowChange(payload)) {
        return null;
      }
      throw Rejects.notInFormat("a Debezium change event", "op");
    }
    return switch (op) {
      case "c", "r" -> new Edit(Op.INSERT, payload.object("after"), null);
      case "u" -> new Edit(Op.UPDATE, payload.object("after"), payload.object("before"));
      case "d" -> {
        JsonValue before = payload.object("before");
        boolean named = before != null && before.children() != null;
        yield new Edit(Op.DELETE, named ? before : readKey(key), null);
      }
      case "t" -> Edit.TRUNCATE;
      // PostgreSQL's logical decoding messages.
      case "m" -> null;
      default -> throw unknownOp("op", op);
    };
  }

  static BadRecordException unknownOp(String field, String op) {
    return new BadRecordException(
        field + " " + Rejects.quoted(op) + " is not one of c, u, d, r and t; check source.format");
  }

  private static boolean isNoRowChange(JsonValue payload) throws BadRecordException {
    boolean heartbeat = true;
    for (JsonValue field = payload.children(); field != null; field = field.next) {
      if (NO_ROW.contains(field.name)) {
        return true;
      }
      heartbeat &= HEARTBEAT.contains(field.name);
    }
    String transaction = payload.textOf("status");
    return heartbeat || "BEGIN".equals(transaction) || "END".equals(transaction);
  }

  @Override
  public @Nullable SourceShape shape() {
    return rows == null ? null : rows.shape(source == null ? "" : source.connector());
  }

  @Override
  public List<String> keyFields() throws BadRecordException {
    return KafkaKey.names(readKey(key)).stream().filter(name -> !name.equals(FIRST_TOPIC)).toList();
  }

  @Override
  public Stored store(JsonValue value, TargetColumn column, Bytes out) throws BadValueException {
    return values.convert(
        rows == null ? null : rows.fields.get(value.name),
        source == null ? "" : source.connector(),
        column,
        new DebeziumValue(requireNonNull(value.kind), value.bytes(), value.from, value.to),
        out);
  }

  @Override
  public void position(Bytes out) throws BadRecordException {
    // Early releases, and a transform of later ones, give a snapshot's rows as creates.
    if ("r".equals(op) || ("c".equals(op) && source != null && source.inSnapshot())) {
      out.append(Event.Change.SNAPSHOT);
      if (source == null || !source.hasPosition()) {
        return;
      }
    }
    if (source == null) {
      throw Rejects.noPosition("source");
    }
    source.position(out);
  }
}
