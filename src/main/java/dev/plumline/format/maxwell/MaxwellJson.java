package dev.plumline.format.maxwell;

import static java.util.Objects.requireNonNull;

import dev.plumline.change.Event;
import dev.plumline.format.Dialect;
import dev.plumline.format.SourceFormat;
import dev.plumline.format.SourceFormat.Trait;
import dev.plumline.format.TargetColumn;
import dev.plumline.format.cdc.LogPositions;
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
import dev.plumline.value.BadValueException;
import dev.plumline.value.Bytes;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Maxwell's messages: one row in {@code data}, and the changed columns' earlier values in {@code
 * old}.
 */
public final class MaxwellJson implements Dialect {
  public static final SourceFormat FORMAT =
      new SourceFormat(
          "maxwell-json",
          Set.of(Trait.CDC, Trait.LOG_POSITION),
          JsonDocuments::open,
          source -> new MaxwellJson());

  private static final Pattern NO_ROW = Pattern.compile("(bootstrap|database|table)-.*|heartbeat");

  private final JsonDocument document = new JsonDocument();
  private @Nullable JsonValue root;
  private byte @Nullable [] key;

  @Override
  public @Nullable Envelope read(byte @Nullable [] key, byte @Nullable [] value)
      throws BadRecordException {
    JsonValue message = document.readMessage(value);
    root = message;
    this.key = key;
    if (message == null) {
      return null;
    }
    String type = message.textOf("type");
    if (type == null) {
      throw Rejects.notInFormat("maxwell-json", "type");
    }
    Edit edit =
        switch (type) {
          case "insert", "bootstrap-insert" -> new Edit(Op.INSERT, message.object("data"), null);
          case "update" -> new Edit(Op.UPDATE, message.object("data"), message.object("old"));
          case "delete" -> new Edit(Op.DELETE, message.object("data"), null);
          case "truncate", "table-truncate" -> Edit.TRUNCATE;
          default -> {
            if (!NO_ROW.matcher(type).matches()) {
              throw new BadRecordException(
                  "type " + Rejects.quoted(type) + " is none of Maxwell's; check source.format");
            }
            yield null;
          }
        };
    if (edit == null) {
      return null;
    }
    long millis = Math.min(message.digitsOf("ts"), Long.MAX_VALUE / 1000) * 1000;
    return new Envelope(
        message.textOf("database"), null, message.textOf("table"), millis, List.of(edit));
  }

  /** Its Kafka key has the database, the table, and each key column after "pk.". */
  @Override
  public List<String> keyFields() throws BadRecordException {
    List<String> listed = KafkaKey.listed(root, "primary_key_columns");
    return !listed.isEmpty()
        ? listed
        : KafkaKey.fields(key).stream()
            .filter(name -> name.startsWith("pk."))
            .map(name -> name.substring("pk.".length()))
            .toList();
  }

  @Override
  public Stored store(JsonValue value, TargetColumn column, Bytes out)
      throws BadValueException, BadRecordException {
    return MysqlValues.storeTyped(value, column, out);
  }

  @Override
  public boolean oldRowsAreDifferences() {
    return true;
  }

  @Override
  public void position(Bytes out) throws BadRecordException {
    JsonValue message = requireNonNull(root);
    String field = "position (Maxwell's output_binlog_position)";
    String position = Objects.requireNonNullElse(message.textOf("position"), "");
    if ("bootstrap-insert".equals(message.textOf("type"))) {
      out.append(Event.Change.SNAPSHOT);
      if (position.isEmpty()) {
        return;
      }
    }
    int colon = position.lastIndexOf(':');
    String offset = position.substring(colon + 1);
    if (colon < 0 || !offset.matches("[0-9]{1,18}")) {
      throw Rejects.noPosition(field);
    }
    LogPositions.binlog(position.substring(0, colon), field, out);
    out.appendSortable(Long.parseLong(offset));
    // The last row of a transaction has no xoffset.
    long row = message.digitsOf("xoffset");
    out.appendSortable(row < 0 ? Long.MAX_VALUE : row);
  }
}
