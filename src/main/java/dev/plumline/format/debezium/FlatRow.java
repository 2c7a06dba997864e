package dev.plumline.format.debezium;

import dev.plumline.message.BadRecordException;
import dev.plumline.message.JsonDocument;
import dev.plumline.message.JsonValue;
import dev.plumline.value.Converter.JsonKind;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Parts a flattened row from the fields that the transform added, and makes of those an object like
 * a change event's {@code source}.
 */
final class FlatRow {
  private static final String PREFIX = "__";

  /** What is read of the added fields, by the names that a change event has for it. */
  private static final String KNOWN =
      "op deleted connector db schema table ts_ms snapshot lsn file pos row commit_lsn change_lsn event_serial_no";

  /** By an added field's name: the node that stands for it in {@link #facts}. */
  private final Map<String, JsonValue> nodes = new HashMap<>();

  /** The known ones among the added fields of the last row, without their prefix. */
  final JsonValue facts;

  FlatRow() {
    JsonDocument none = new JsonDocument();
    facts = new JsonValue(none);
    facts.kind = JsonKind.OBJECT;
    facts.indexed = true;
    for (String name : KNOWN.split(" ", -1)) {
      JsonValue node = new JsonValue(none);
      node.rename(name);
      nodes.put(PREFIX + name, node);
      nodes.put(PREFIX + "source_" + name, node);
    }
  }

  static boolean isAdded(String name) {
    return name.startsWith(PREFIX);
  }

  /** Moves a row's added fields from its children to {@link JsonValue#added}. */
  void part(JsonValue row) throws BadRecordException {
    facts.first = null;
    row.added = null;
    JsonValue kept = null;
    JsonValue next;
    for (JsonValue field = row.children(); field != null; field = next) {
      next = field.next;
      if (!isAdded(field.name)) {
        kept = field;
        continue;
      }
      if (kept == null) {
        row.first = next;
      } else {
        kept.next = next;
      }
      field.next = row.added;
      row.added = field;
      note(field, nodes.get(field.name));
    }
  }

  /** {@code __ts_ms} is when the connector saw the change, so the source's own time wins. */
  private void note(JsonValue field, @Nullable JsonValue node) throws BadRecordException {
    if (node == null) {
      return;
    }
    if (facts.field(node.name) == null) {
      node.next = facts.first;
      facts.first = node;
    } else if (field.name.equals("__ts_ms")) {
      return;
    }
    node.kind = field.kind;
    node.content = field.bytes();
    node.from = field.from;
    node.to = field.to;
  }
}
