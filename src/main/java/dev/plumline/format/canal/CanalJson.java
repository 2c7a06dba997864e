package dev.plumline.format.canal;

import static java.util.Objects.requireNonNull;

import dev.plumline.format.Dialect;
import dev.plumline.format.SourceFormat;
import dev.plumline.format.SourceFormat.Trait;
import dev.plumline.format.TargetColumn;
import dev.plumline.format.cdc.MysqlValues;
import dev.plumline.format.json.JsonDocuments;
import dev.plumline.format.json.KafkaKey;
import dev.plumline.message.BadRecordException;
import dev.plumline.message.Envelope;
import dev.plumline.message.Envelope.Edit;
import dev.plumline.message.Envelope.Op;
import dev.plumline.message.JsonDocument;
import dev.plumline.message.JsonValue;
import dev.plumline.message.Rejects;
import dev.plumline.schema.SourceShape;
import dev.plumline.value.BadValueException;
import dev.plumline.value.Bytes;
import dev.plumline.value.Converter.JsonKind;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Canal's flat messages: any number of rows, with every value a string. */
public final class CanalJson implements Dialect {
  public static final SourceFormat FORMAT =
      new SourceFormat(
          "canal-json", Set.of(Trait.CDC), JsonDocuments::open, source -> new CanalJson());

  private final JsonDocument document = new JsonDocument();
  private final MysqlValues mysql = new MysqlValues();
  private final CanalShapes shapes = new CanalShapes();
  private @Nullable JsonValue message;
  private @Nullable JsonValue data;
  private @Nullable JsonValue old;
  private @Nullable JsonValue types;
  private long made;

  @Override
  public @Nullable Envelope read(byte @Nullable [] key, byte @Nullable [] value)
      throws BadRecordException {
    JsonValue root = document.readMessage(value);
    if (root == null) {
      return null;
    }
    String type = root.textOf("type");
    message = root;
    data = root.given("data");
    old = root.given("old");
    types = root.object("mysqlType");
    made = root.digitsOf("ts");
    JsonValue ddl = root.field("isDdl");
    if (type == null || (ddl == null && old == null && root.field("data") == null)) {
      throw Rejects.notInFormat("canal-json", "type and data");
    }
    List<Edit> edits =
        type.equals("TRUNCATE")
            ? List.of(Edit.TRUNCATE)
            : ddl != null && ddl.isTrue() ? List.of() : edits(type);
    return edits.isEmpty()
        ? null
        : new Envelope(
            root.textOf("database"), null, root.textOf("table"), root.digitsOf("es"), edits);
  }

  private List<Edit> edits(String type) throws BadRecordException {
    Op op =
        switch (type) {
          case "INSERT", "INIT" -> Op.INSERT;
          case "UPDATE" -> Op.UPDATE;
          case "DELETE" -> Op.DELETE;
          default -> null;
        };
    // Some writers of this format put a deleted row in old.
    if (op == Op.DELETE && old != null && hasNoRow(data)) {
      data = old;
      old = null;
    }
    if (op == null && data == null) {
      return List.of();
    }
    if (data == null || !data.is(JsonKind.ARRAY) || (old != null && !old.is(JsonKind.ARRAY))) {
      throw Rejects.notInFormat("canal-json", "arrays of rows in data and old");
    }
    List<Edit> edits = new ArrayList<>();
    JsonValue earlier = old != null && op == Op.UPDATE ? old.children() : null;
    for (JsonValue row = data.children(); row != null; row = row.next) {
      if (op == null) {
        throw new BadRecordException(
            "type " + Rejects.quoted(type) + " is no row change of Canal's");
      }
      edits.add(
          new Edit(
              op,
              row.asObject("a row of data"),
              earlier == null || earlier.isNull() ? null : earlier.asObject("a row of old")));
      earlier = earlier == null ? null : earlier.next;
    }
    return edits;
  }

  private static boolean hasNoRow(@Nullable JsonValue rows) throws BadRecordException {
    JsonValue first = rows != null && rows.is(JsonKind.ARRAY) ? rows.children() : rows;
    return first == null || (first.isNull() && first.next == null);
  }

  @Override
  public @Nullable SourceShape shape() throws BadRecordException {
    return types == null || types.children() == null ? null : shapes.of(types);
  }

  @Override
  public List<String> keyFields() throws BadRecordException {
    return KafkaKey.listed(message, "pkNames");
  }

  @Override
  public Stored store(JsonValue value, TargetColumn column, Bytes out)
      throws BadValueException, BadRecordException {
    if (!value.is(JsonKind.STRING)) {
      return MysqlValues.storeTyped(value, column, out);
    }
    return mysql.store(value, types == null ? null : types.given(value.name), column, out);
  }

  @Override
  public boolean oldRowsAreDifferences() {
    return true;
  }

  /** Canal stamps {@code ts} in the binlog's order, before it deals the rows out to partitions. */
  @Override
  public long clock() {
    return made;
  }

  @Override
  public int mostRows() {
    return 4095;
  }

  @Override
  public String keyChangeAdvice() {
    return "Have Canal partition by table, not by key (canal.mq.partitionHash)";
  }

  @Override
  public byte[] only(Edit edit) {
    JsonValue rows = requireNonNull(data);
    Bytes message = new Bytes();
    byte[] whole = document.bytes();
    int copied = 0;
    for (JsonValue array :
        Stream.of(rows, old)
            .filter(Objects::nonNull)
            .sorted(Comparator.comparingInt(node -> node.from))
            .toList()) {
      JsonValue kept = array == rows ? edit.row() : edit.old();
      message.append(whole, copied, array.from);
      if (kept == null) {
        message.append("null");
      } else {
        message.append('[').append(whole, kept.from, kept.to).append(']');
      }
      copied = array.to;
    }
    return message.append(whole, copied, whole.length).toArray();
  }
}
